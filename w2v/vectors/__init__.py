"""Keyed vectors, and what can be asked of them."""

import importlib
from typing import TYPE_CHECKING

from w2v.vectors.keys import Key, Neighbours

if TYPE_CHECKING:
    from w2v.vectors.keyed import HasVectors, KeyedVectors, VectorsLike, as_vectors, vectors_in
    from w2v.vectors.subword import FastTextKeyedVectors
else:

    def __getattr__(name):  # TRANSITIONAL: until formats no longer imports vectors.summary
        if name not in __all__:
            raise AttributeError(name)
        home = "subword" if name == "FastTextKeyedVectors" else "keyed"
        return getattr(importlib.import_module(f"w2v.vectors.{home}"), name)


__all__ = [
    "FastTextKeyedVectors",
    "HasVectors",
    "Key",
    "KeyedVectors",
    "Neighbours",
    "VectorsLike",
    "as_vectors",
    "vectors_in",
]
