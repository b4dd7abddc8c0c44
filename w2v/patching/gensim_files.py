"""Files under the patch: opening the pickles that w2v refuses, and keeping those that `save` would replace."""

import functools
import glob
import importlib
import logging
import os
import pickle
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

from w2v.files import FormatError, PathLike, is_local_file, reading
from w2v.formats import gensim_pickle, native
from w2v.formats.models import SIGNATURE_BYTES
from w2v.formats.saveable import Saveable
from w2v.hub import fetched
from w2v.patching.replaced import REPLACED

logger = logging.getLogger(__name__)


def _signature(path: PathLike) -> bytes:
    with reading(fetched(path)) as stream:
        return stream.read(SIGNATURE_BYTES)


def is_pickle(path: PathLike) -> bool:
    """Return whether a file is a pickle, as those that gensim saves are."""
    return gensim_pickle.recognises(_signature(path))


def _gensims_class(ours: type[Saveable]) -> type[Saveable]:
    """Return gensim's own class for one of w2v's, or for a program's subclass of one."""
    kind = ours.schema.kind
    module = next(module for module, names in REPLACED.items() if kind in names)
    return cast(type[Saveable], vars(importlib.import_module(f"gensim.models.{module}"))[kind])


class _BaseUnpickler(pickle.Unpickler):
    """Gives a program's subclass the base that it had when gensim saved it, since its state fits no other."""

    def find_class(self, module: str, name: str) -> object:
        found = super().find_class(module, name)
        if isinstance(found, type) and issubclass(found, Saveable):
            return _gensims_class(found)
        return found


def _opened_by_gensim(cls: type[Saveable], path: str, mmap: str | None) -> Saveable:
    theirs = _gensims_class(cls)
    if cls.schema.kind in REPLACED["phrases"] and cls.__module__.startswith("w2v."):
        return theirs.load(path, mmap=mmap)  # only these bring old files up to date in `load` itself
    with reading(path) as stream:
        model = _BaseUnpickler(stream, encoding="latin1").load()
    save_load = importlib.import_module("gensim.utils").SaveLoad
    if not isinstance(model, save_load):
        raise FormatError(f"{path} holds a {type(model).__name__}, and not a model that gensim saved")
    model._load_specials(path, mmap, *save_load._adapt_by_suffix(path))
    return cast(Saveable, model)


def load_through_gensim(
    cls: type[Saveable], fname: PathLike, mmap: str | None, our_load: Callable[[str], Saveable]
) -> Saveable:
    """Unpickle a file, which can run code, and convert the model by way of the file that today's gensim writes."""
    their_model = _opened_by_gensim(cls, os.path.expanduser(fetched(fname)), mmap)
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "model")
        their_model.save(path)
        try:
            return our_load(path)
        except FormatError as error:
            if not cls.__module__.startswith("w2v."):  # gensim's model would lack the subclass's methods
                raise FormatError(
                    f"{fname} holds objects that only gensim can open; use `w2v run --keep {cls.schema.kind}`"
                ) from error
    logger.warning("%s holds objects that only gensim can open, so this model runs on gensim", fname)
    return their_model


def _keep_original(path: Path) -> None:
    """Copy a file of gensim's, with the arrays that it keeps beside it, to a name under which gensim can open it."""
    prefix = "gensim-"
    number = 1
    while path.with_name(prefix + path.name).exists():
        number += 1
        prefix = f"gensim{number}-"
    for part in [*path.parent.glob(f"{glob.escape(path.name)}.*.np[yz]"), path]:
        shutil.copy2(part, part.with_name(prefix + part.name))
    kept = path.with_name(prefix + path.name)
    logger.warning("%s is being replaced by a .w2v file, which gensim cannot open; the original is now %s", path, kept)


def _holds_pickle(target: PathLike) -> bool:
    try:
        return is_pickle(target)
    except (OSError, FormatError):  # nothing could open it, and `save` reports a path that cannot be written
        return False


def protect_gensims_files(undo: ExitStack) -> None:
    """Make `save` keep a file of gensim's that it replaces. `undo` gets the step back."""
    our_save = Saveable.save

    @functools.wraps(our_save)
    def save(self: Saveable, fname_or_handle: PathLike | IO[bytes], *args: object, **kwargs: object) -> None:
        if is_local_file(fname_or_handle) and _holds_pickle(fname_or_handle):
            _keep_original(Path(fname_or_handle).expanduser())
        our_save(self, fname_or_handle, *args, **kwargs)  # type: ignore[arg-type]

    undo.callback(setattr, Saveable, "save", our_save)
    Saveable.save = save  # type: ignore[method-assign]


def extend_gensims_load(undo: ExitStack) -> None:
    """Make `SaveLoad.load` open a `.w2v` file, and gensim's own classes say why they cannot."""
    save_load = importlib.import_module("gensim.utils").SaveLoad
    their_load = vars(save_load)["load"]

    @functools.wraps(their_load.__func__)
    def load(cls: type, fname: PathLike, mmap: str | None = None) -> object:
        if not is_local_file(fname) or is_pickle(fname) or not native.recognises(_signature(fname)):
            return their_load.__func__(cls, fname, mmap)
        if cls is save_load:
            return Saveable.load(fname, mmap)
        raise FormatError(
            f"{fname} is a .w2v file, which gensim's own {cls.__name__} cannot open; "
            "load it with w2v.load, or run without --keep, or make the file again with the same --keep"
        )

    undo.callback(setattr, save_load, "load", their_load)
    save_load.load = classmethod(load)
