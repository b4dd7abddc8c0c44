"""Vectors that learn nothing, to measure others against."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.corpus.vocabulary import Vocabulary
from w2v.kernels.matrices import new_matrix, with_random_rows
from w2v.models.base import VectorModel
from w2v.progress import Progress
from w2v.text.opening import prepared_keys

MAX_ONE_HOT_WORDS = 20_000


class OneHot(VectorModel, kind="OneHot"):
    """A column for each of k words; with `drop_first`, k - 1 columns, and the most frequent word is all zeros."""

    def __init__(self, corpus: Any = None, *, drop_first: bool = False, **common: Any) -> None:
        self.vector_size, self.drop_first = None, bool(drop_first)
        super().__init__(corpus, **common)

    def _vectors(self, corpus: Corpus, words: Vocabulary, progress: Progress) -> np.ndarray:
        from w2v.counts import one_hot

        if not self.drop_first < len(words.keys) <= MAX_ONE_HOT_WORDS:
            raise ValueError(
                f"dense one-hot codes are for {1 + self.drop_first} to {MAX_ONE_HOT_WORDS:,} words, and there are "
                f"{len(words.keys):,}; limit the vocabulary, or use the sparse w2v.counts.one_hot"
            )
        return one_hot(words.keys, self.drop_first).toarray()


class RandomVectors(VectorModel, kind="RandomVectors"):
    """A word's vector has the length 1, and depends only on the word, the dimension and the seed."""

    def __init__(self, corpus: Any = None, *, vector_size: int = 100, **common: Any) -> None:
        self.vector_size = vector_size
        super().__init__(corpus, **common)

    def vectors_of(self, words: Iterable[Any]) -> np.ndarray:
        """Of any words, whether the corpus had them or not. They go through its preparation."""
        if isinstance(words, str):
            raise TypeError(f"expected a list of words, not the string {words!r:.60}")
        words = prepared_keys(words, self.wv.preparation, self.wv.key_to_index)
        return self._rows_for(words)

    def _rows_for(self, words: Iterable[Any]) -> np.ndarray:
        digests = (hashlib.blake2b(str(word).encode(errors="surrogatepass"), digest_size=8).digest() for word in words)
        rows = with_random_rows(new_matrix(0, self.vector_size), np.frombuffer(b"".join(digests), "<i8"), self.seed)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def _vectors(self, corpus: Corpus, words: Vocabulary, progress: Progress) -> np.ndarray:
        return self._rows_for(words.keys)
