"""What every class that users save has in common: `save`, `load`, a description, and guidance for gensim's names."""

import logging
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import IO, TYPE_CHECKING, TypeVar, cast

from w2v import gensim_names
from w2v.files import FormatError, PathLike, name_of
from w2v.formats import native
from w2v.formats.facts import as_html
from w2v.formats.fields import Fields
from w2v.formats.models import read_model
from w2v.formats.native import Saved
from w2v.formats.storable import Storable, from_saved, function_name, named_function, to_saved

__all__ = ["Fields", "Saveable", "function_name", "named_function", "restore", "write_model"]

SaveableT = TypeVar("SaveableT", bound="Saveable")
logger = logging.getLogger(__name__)


class Saveable(Storable):
    """An object that can be saved as a `.w2v` file, and loaded from one."""

    def __init_subclass__(cls, kind: str | None = None, **options: object) -> None:
        super().__init_subclass__(kind=kind, **options)
        gensim_names.refuse_unused_hooks(cls, cls.schema.kind)

    if not TYPE_CHECKING:  # to a type checker, this method would make every misspelt name an attribute

        def __getattr__(self, name):
            raise gensim_names.missing_attribute(self, self.schema.kind, name)

    def describe(self) -> dict[str, object]:
        """Return the main facts about this object, as `w2v info` and notebooks show them.

        Returns
        -------
        dict
            Each fact by its name. The first is `kind`, the name of the class.
        """
        return {"kind": type(self).__name__}

    def _repr_html_(self) -> str:
        return as_html(self.describe())

    @cached_property
    def lifecycle_events(self) -> list[dict[str, object]] | None:
        """The notes of `add_lifecycle_event`. w2v adds none by itself."""
        return []

    def add_lifecycle_event(self, event_name: str, log_level: int | None = logging.INFO, **event: object) -> None:
        """Append a note to the attribute `lifecycle_events`, which is saved, unless that has been set to None.

        Parameters
        ----------
        event_name : str
            What happened.
        log_level : int or None, default logging.INFO
            The level at which the note is logged as well. With None it is not.
        **event
            Anything else to note. The date and time are added.
        """
        note = {**event, "datetime": datetime.now().isoformat(), "event": event_name}
        if log_level:
            logger.log(log_level, "%s lifecycle event %s", type(self).__name__, note)
        if self.lifecycle_events is not None:
            self.lifecycle_events.append(note)

    def save(
        self,
        fname_or_handle: PathLike | IO[bytes],
        separately: object = None,
        sep_limit: object = None,
        ignore: Iterable[str] = (),
        pickle_protocol: object = None,
    ) -> None:
        """Write one `.w2v` file. What `load` would refuse is not written.

        Attributes that a program added are saved too, if they are arrays or plain data.

        Parameters
        ----------
        fname_or_handle : path or binary stream
            Where to write. A name that ends in .gz, .bz2 or .xz is compressed.
        separately, sep_limit, pickle_protocol
            gensim's ways to split and pickle a model. They have no effect, since the one file can be mapped.
        ignore : iterable of str
            Attributes to leave out.

        Raises
        ------
        ValueError
            If the object's parts do not fit each other, or a part that it needs is ignored.
        TypeError
            If an added attribute is neither an array nor plain data.
        """
        ignored = [ignore] if isinstance(ignore, str) else list(ignore)
        write_record(fname_or_handle, to_saved(self, ignored))

    @classmethod
    def load(cls: type[SaveableT], fname: PathLike | IO[bytes], mmap: str | None = None) -> SaveableT:
        """Open a file that w2v, gensim 4 or fastText saved. No code in the file is run.

        Parameters
        ----------
        fname : path or binary stream
            The file.
        mmap : {None, "r", "r+", "c"}
            How to map the arrays, in place of reading them. With "r", processes share one copy of the weights.

        Returns
        -------
        object
            What the file holds. If a subclass loads a file of its own kind, this is an object of the subclass.

        Raises
        ------
        FormatError
            If the file is not a model, or is damaged.
        """
        saved = read_model(fname, mmap)
        return cast(SaveableT, from_saved(saved, name_of(fname), cls))


def restore(saved: Saved, name: str) -> Saveable:
    """Return the model, or other whole object, that plain data describes. Messages call its source `name`."""
    restored = from_saved(saved, name)
    if not isinstance(restored, Saveable):
        raise FormatError(f"{name} holds only a {saved.kind}, which is a part of a model")
    return restored


def write_model(target: PathLike | IO[bytes], model: Saveable, **more_fields: object) -> None:
    """Write a `.w2v` file of a model with fields that it does not have itself, such as `checkpoint_state`."""
    saved = to_saved(model)
    saved.state.update(more_fields)
    write_record(target, saved)


def write_record(target: PathLike | IO[bytes], record: Saved) -> None:
    """Write a `.w2v` file, after the code that loads such files has accepted its content."""

    def check(saved: Saved) -> None:
        try:
            from_saved(saved, "it")
        except FormatError as error:
            raise ValueError(f"cannot save this {record.kind}, as the file would not open: {error}") from error

    native.write(target, record, check)
