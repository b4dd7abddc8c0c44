"""What every class that users hold has in common: saving, loading, and guidance for code written for gensim."""

import logging
import sys
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import IO, Any, ClassVar, TypeVar

from w2v.files import FormatError, PathLike, name_of
from w2v.formats import native
from w2v.formats.native import Saved
from w2v.text.preparation import Preparation
from w2v.vectors import summary

S = TypeVar("S", bound="Saveable")
logger = logging.getLogger(__name__)

# Methods that gensim calls on itself and w2v does not.
_STORAGE_HOOKS = ("_load_specials", "_save_specials", "_smart_save", "_adapt_by_suffix")


def function_name(function: Any) -> str:
    """How a user's function is saved. One that was not found again is still its name."""
    if isinstance(function, str):
        return function
    return f"{getattr(function, '__module__', '')}:{getattr(function, '__name__', '')}"


def named_function(name: str) -> Any:
    """Nothing is imported: the function is found only if its module already has been. Otherwise, the name."""
    module, _, attribute = name.rpartition(":")
    found = getattr(sys.modules.get(module), "__dict__", {}).get(attribute)
    return found if callable(found) else name


class Saveable:
    _kinds: ClassVar[dict[str, type["Saveable"]]] = {}
    _kind: ClassVar[str]
    _transient: ClassVar[tuple[str, ...]] = ()
    """Attributes that are left out of files."""
    _renamed: ClassVar[Mapping[str, str]] = {}
    """For attributes of gensim 3, what to use instead."""
    _unused_hooks: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, kind: str | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if kind:
            cls._kind, cls._kinds[kind] = kind, cls
        if hooks := [name for name in _STORAGE_HOOKS + cls._unused_hooks if hasattr(cls, name)]:
            raise TypeError(
                f"{cls.__name__} overrides {', '.join(hooks)}, which gensim calls and w2v never would; "
                "do that work in the corpus's __iter__, in a callback, or in build_vocab, train, save or load"
            )

    def __getattr__(self, name: str) -> Any:
        advice = f"; since gensim 4, use {self._renamed[name]}" if name in self._renamed else ""
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}{advice}")

    def _repr_html_(self) -> str:
        return summary.as_html(self)

    def add_lifecycle_event(self, event_name: str, log_level: int | None = logging.INFO, **event: Any) -> None:
        """Append a note to `lifecycle_events`, unless that has been set to None."""
        event = {**event, "datetime": datetime.now().isoformat(), "event": event_name}
        if log_level:
            logger.log(log_level, "%s lifecycle event %s", type(self).__name__, event)
        if vars(self).setdefault("lifecycle_events", []) is not None:
            self.lifecycle_events.append(event)

    def _to_state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).copy().items() if name not in self._transient}

    def _from_state(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def _record(self, ignore: Iterable[str] = ()) -> Saved:
        state = {name: value for name, value in self._to_state().items() if name not in ignore}
        if isinstance(state.get("preparation"), Preparation):
            state["preparation"] = Saved("Preparation", vars(state["preparation"]))
        return Saved(self._kind, {k: v._record(ignore) if isinstance(v, Saveable) else v for k, v in state.items()})

    @classmethod
    def _restore(cls: type[S], saved: Saved, name: str) -> S:
        kind: Any = Preparation if saved.kind == "Preparation" else cls._kinds.get(saved.kind)
        if kind is None:
            raise FormatError(f"{name} holds a {saved.kind}, which this version of w2v does not know")
        restored: Any = object.__new__(cls if getattr(cls, "_kind", None) == saved.kind else kind)
        state: dict[str, Any] = {
            k: Saveable._restore(v, name) if isinstance(v, Saved) else v for k, v in saved.state.items()
        }
        try:
            restored.__init__(**state) if kind is Preparation else restored._from_state(state)
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
            raise FormatError(f"{name} does not hold a whole {saved.kind}: {error}") from error
        return restored

    def save(
        self,
        fname_or_handle: PathLike | IO[bytes],
        separately: object = None,
        sep_limit: object = None,
        ignore: Iterable[str] = (),
        pickle_protocol: object = None,
    ) -> None:
        """Write one `.w2v` file. What `load` would refuse is not written.

        Parameters
        ----------
        fname_or_handle : path or binary stream
            Where to write.
        separately, sep_limit, pickle_protocol
            gensim's ways to split and pickle a model. They have no effect, since the one file can be mapped.
        ignore : iterable of str
            Attributes to leave out.

        Raises
        ------
        ValueError
            If the object's parts do not fit each other, or a part that it needs is ignored.
        """
        ignored = frozenset([ignore] if isinstance(ignore, str) else ignore)
        write_record(fname_or_handle, self._record(ignored))

    @classmethod
    def load(cls: type[S], fname: PathLike | IO[bytes], mmap: str | None = None) -> S:
        """Open a file saved by w2v or by gensim 4. With `mmap="r"`, processes share one copy of the weights."""
        from w2v.formats.models import read_model

        return cls._restore(read_model(fname, mmap), name_of(fname))


def write_record(target: PathLike | IO[bytes], record: Saved) -> None:
    """Write a `.w2v` file, after the code that loads such files has accepted its content."""

    def check(saved: Saved) -> None:
        try:
            Saveable._restore(saved, "it")
        except FormatError as error:
            raise ValueError(f"cannot save this {record.kind}, as the file would not open: {error}") from error

    native.write(target, record, check)
