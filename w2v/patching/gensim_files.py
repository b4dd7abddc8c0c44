"""Letting a patched program open the pickles that w2v refuses, such as those of gensim 3.

The program was written to unpickle its files, so it trusts them. `w2v.load` does not come this way, and runs no code.
"""

import inspect
import logging
import os
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import IO

from w2v.files import FormatError, PathLike, TruncatedError, is_path, reading
from w2v.formats import gensim_pickle
from w2v.formats.models import SIGNATURE_BYTES
from w2v.formats.saveable import Saveable

logger = logging.getLogger(__name__)


def _is_pickle(path: PathLike) -> bool:
    with reading(path) as stream:
        return gensim_pickle.recognises(stream.read(SIGNATURE_BYTES))


def _converted(their_model: Saveable, our_load: Callable[[str], Saveable]) -> Saveable:
    """Return our model for one of gensim's, by way of the file that today's gensim writes."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "model")
        their_model.save(path)
        return our_load(path)


def _extended_load(ours: type[Saveable], theirs: type[Saveable]) -> object:
    """Return a `load` method for our class that asks gensim's class for help."""
    our_load = inspect.getattr_static(ours, "load").__func__

    def load(cls: type[Saveable], fname: PathLike | IO[bytes], mmap: str | None = None) -> Saveable:
        try:
            return our_load(cls, fname, mmap)
        except TruncatedError:
            raise
        except FormatError:
            if not is_path(fname) or not _is_pickle(fname):
                raise
        their_model = theirs.load(os.fspath(fname), mmap=mmap)
        try:
            return _converted(their_model, lambda path: our_load(cls, path))
        except FormatError:
            logger.warning("%s holds objects that only gensim can open, so this model runs on gensim", fname)
            return their_model

    load.__doc__ = our_load.__doc__
    return classmethod(load)


def extend_loading(pairs: Iterable[tuple[object, object]], undo: ExitStack) -> None:
    """Extend the `load` of each of our classes, given in pairs after gensim's. `undo` gets the steps back."""
    loaders = {}
    for theirs, ours in pairs:
        if isinstance(ours, type) and issubclass(ours, Saveable):
            loaders[ours] = _extended_load(ours, theirs)  # type: ignore[arg-type]
    for cls, loader in loaders.items():  # only now, so that no class wraps the new method of its base
        if "load" in vars(cls):
            undo.callback(setattr, cls, "load", vars(cls)["load"])
        else:
            undo.callback(delattr, cls, "load")
        cls.load = loader  # type: ignore[assignment, method-assign]
