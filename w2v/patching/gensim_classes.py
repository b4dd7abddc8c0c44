"""The model classes that a patched program finds under gensim's names.

Each is a subclass of w2v's that differs only in `load`, which may unpickle. A program that was written for gensim
trusts its files. One that asks for `w2v.Word2Vec` was promised that no code is run, so that class is never changed.
"""

import inspect
from abc import ABCMeta
from typing import IO, cast

from w2v.files import FormatError, PathLike, TruncatedError, is_path
from w2v.formats.saveable import Saveable
from w2v.formats.storable import blank_object
from w2v.models import doc2vec, fasttext, keyedvectors, phrases, word2vec
from w2v.patching.gensim_files import is_pickle, load_through_gensim

STAND_INS: dict[object, type] = {}
"""For each of w2v's classes, the subclass that gensim's modules give."""


class _StandIn(ABCMeta):
    """Counts all objects of w2v's class as its own, such as the `wv` of a model. A program's subclass does not."""

    def __subclasscheck__(cls, subclass: type) -> bool:
        base = cls.__bases__[0]
        if STAND_INS.get(base) is cls:
            return base in subclass.__mro__  # `issubclass` would ask the subclasses of the base, and so this again
        return super().__subclasscheck__(subclass)


def _stand_in(ours: type[Saveable]) -> type:
    our_load = inspect.getattr_static(ours, "load").__func__

    def load(cls: type[Saveable], fname: PathLike | IO[bytes], mmap: str | None = None) -> Saveable:
        """Open a model. A pickle that w2v refuses is handed to gensim, which can run code from it."""
        try:
            return cast(Saveable, our_load(cls, fname, mmap))
        except TruncatedError:
            raise
        except FormatError:
            if not is_path(fname) or not is_pickle(fname):
                raise
        return load_through_gensim(cls, fname, mmap, lambda path: our_load(cls, path))

    def reduce(self: Saveable) -> str | tuple[object, ...]:
        """Pickle as w2v's own class, so that the pickle opens without the patch."""
        if type(self) is STAND_INS[ours]:
            return blank_object, (ours.schema.kind,), self.__getstate__()
        return ours.__reduce__(self)

    members = {"__module__": __name__, "__doc__": ours.__doc__, "load": classmethod(load), "__reduce__": reduce}
    STAND_INS[ours] = _StandIn(ours.__name__, (ours,), members)
    return STAND_INS[ours]


# Pickle finds the classes by these names, when a program sends one to another process.
Doc2Vec = _stand_in(doc2vec.Doc2Vec)
FastText = _stand_in(fasttext.FastText)
FastTextKeyedVectors = _stand_in(fasttext.FastTextKeyedVectors)
FrozenPhrases = _stand_in(phrases.FrozenPhrases)
KeyedVectors = _stand_in(keyedvectors.KeyedVectors)
Phrases = _stand_in(phrases.Phrases)
Word2Vec = _stand_in(word2vec.Word2Vec)
