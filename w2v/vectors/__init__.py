"""Keyed vectors, and what can be asked of them.

`KeyedVectors` is built up in parts, each on the one before: `settling`, `store`, `attributes`, `updates`, `queries`,
`comparisons`, `conversions` and `keyed`. The other modules work on plain arrays and lists.
"""

from w2v.vectors.keyed import HasVectors, KeyedVectors, VectorsLike, as_vectors, vectors_in
from w2v.vectors.keys import Key, Neighbours
from w2v.vectors.subword import FastTextKeyedVectors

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
