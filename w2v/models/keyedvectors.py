"""gensim's import path for KeyedVectors."""

from w2v.vectors.keyed import KeyedVectors

Word2VecKeyedVectors = KeyedVectors

__all__ = ["KeyedVectors", "Word2VecKeyedVectors"]
