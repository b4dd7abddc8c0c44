"""Vectors made of character n-grams, so that unseen words have one too."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from w2v.corpus.subwords import ngram_buckets
from w2v.train.settings import SettingError, checked
from w2v.train.weights import with_random_rows
from w2v.vectors._loops import add_bags
from w2v.vectors.keyed import KeyedVectors

FIRST_BUCKET_NUMBER = 1 << 32  # fresh rows are numbered from here for buckets, and from 0 for words


class FastTextKeyedVectors(KeyedVectors, kind="FastTextKeyedVectors"):
    """A word's vector is the mean of its own row, if it has one, and the rows of its n-grams' buckets.

    Only the buckets that some word uses are stored. The others still have their initial row, which is computed on use.
    """

    def __init__(
        self, vector_size: int, min_n: int, max_n: int, bucket: int, count: int = 0, dtype: Any = np.float32
    ) -> None:
        super().__init__(vector_size, count, dtype)
        self.min_n, self.max_n = checked("min_n", min_n), checked("max_n", max_n)
        if 0 < self.max_n < self.min_n:
            raise SettingError("max_n", f"is under the shortest n-gram, {min_n}; raise it, or make it 0 for no n-grams")
        self.bucket = checked("bucket", bucket) if self.max_n else 0
        self.vectors_vocab: np.ndarray = np.zeros((count, vector_size), dtype)
        """The words' own rows. `vectors` holds their means with the n-grams."""
        self.stored_buckets: np.ndarray | None = np.zeros(0, np.int32)
        """The bucket of each row of `stored_ngrams`, in rising order; None if that has them all."""
        self.stored_ngrams: np.ndarray = np.zeros((0, vector_size), np.float32)
        self.ngram_seed = 0
        self.ngram_encoding = "utf-8"
        self.vectors_vocab_lockf = np.ones(1, np.float32)
        self.vectors_ngrams_lockf = np.ones(1, np.float32)

    @property
    def vectors_ngrams(self) -> np.ndarray:
        """One row for each bucket. Asking for it stores them all from then on."""
        if self.stored_buckets is not None:
            self._store(np.arange(self.bucket))
            self.stored_buckets = None
        return self.stored_ngrams

    @vectors_ngrams.setter
    def vectors_ngrams(self, rows: np.ndarray) -> None:
        self.stored_ngrams, self.stored_buckets = rows, None

    @property
    def buckets_word(self) -> list[np.ndarray]:
        buckets, offsets = self._buckets_of(self.index_to_key)
        return np.split(buckets.astype(np.uint32), offsets[1:-1])

    def _buckets_of(self, words: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        return ngram_buckets(words, self.min_n, self.max_n, self.bucket, self.ngram_encoding)

    def bucket_rows(self, buckets: np.ndarray) -> np.ndarray:
        """A copy of these buckets' rows, stored or not."""
        if self.stored_buckets is None:
            return self.stored_ngrams[buckets]
        rows = with_random_rows(self.stored_ngrams[:0], buckets.astype(np.int64) + FIRST_BUCKET_NUMBER, self.ngram_seed)
        if len(self.stored_buckets):
            places = np.searchsorted(self.stored_buckets, buckets.astype(np.int32))
            places = places.clip(max=len(self.stored_buckets) - 1)
            stored = self.stored_buckets[places] == buckets
            rows[stored] = self.stored_ngrams[places[stored]]
        return rows

    def _store(self, buckets: np.ndarray) -> np.ndarray:
        """Make sure that these buckets are stored, and return their rows' numbers."""
        if self.stored_buckets is None:
            return buckets
        known = len(self.stored_buckets)
        every, rows = np.unique(np.concatenate([self.stored_buckets, buckets]), return_inverse=True)
        if len(every) > known:
            self.stored_ngrams, self.stored_buckets = self.bucket_rows(every), every.astype(np.int32)
        return rows[known:].astype(np.int32)

    def ngram_rows(self, words: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        """The rows of `stored_ngrams` that the words use, and the offsets at which each word's start."""
        buckets, offsets = self._buckets_of(words)
        return self._store(buckets), offsets

    def _add_ngrams(self, words: Sequence[Any], sums: np.ndarray) -> np.ndarray:
        """Add each word's n-gram rows to its sum, and return how many rows its mean is taken over."""
        rows, offsets = self.ngram_rows(words)
        add_bags(np.asarray(self.stored_ngrams, np.float32), rows, offsets, sums)
        return (np.diff(offsets)[:, None] + 1).astype(np.float32)

    def adjust_vectors(self) -> None:
        """Recompute `vectors` from `vectors_vocab` and the n-grams."""
        if self.vectors_vocab.shape != (len(self), self.vector_size):
            raise ValueError(f"vectors_vocab has the shape {self.vectors_vocab.shape}, but there are {len(self)} words")
        self.vectors = np.array(self.vectors_vocab, np.float32, order="C")
        self.vectors /= self._add_ngrams(self.index_to_key, self.vectors)

    def recalc_char_ngram_buckets(self) -> None:
        """gensim programs call this to refresh its cache. Here `buckets_word` is always current."""

    def _set_rows(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        """A word gets the own row that makes its mean the given vector, so that training goes on from there."""
        sums = np.zeros(vectors.shape, np.float32)
        sizes = self._add_ngrams([self.index_to_key[row] for row in rows.tolist()], sums)
        super()._set_rows(rows, vectors)
        self.vectors_vocab = self._with_room(self.vectors_vocab)
        self.vectors_vocab[rows] = vectors * sizes - sums

    def resize_vectors(self, seed: int = 0) -> None:
        known = self.vectors_vocab[: len(self)]
        if not len(self.stored_ngrams):
            self.ngram_seed = seed
        self.vectors_vocab = with_random_rows(known, np.arange(len(known), len(self)), seed)
        self.allocate_vecattrs()
        self.adjust_vectors()

    def _reorder(self, order: np.ndarray) -> None:
        super()._reorder(order)
        self.vectors_vocab = self.vectors_vocab[order]

    def __contains__(self, key: Any) -> bool:
        return self.has_index_for(key) or (self.bucket > 0 and isinstance(key, str))

    def _vector_of(self, key: Any) -> np.ndarray:
        if self.has_index_for(key) or key not in self:
            return super()._vector_of(key)
        rows = self.bucket_rows(self._buckets_of([key])[0])
        return rows.sum(axis=0) / np.float32(max(len(rows), 1))

    def get_vector(self, word: Any, norm: bool = False) -> np.ndarray:
        """Any string has one. It is zero if the word is unknown and too short for any n-gram."""
        return super().get_vector(word, norm)

    def get_sentence_vector(self, sentence: Sequence[str] | str) -> np.ndarray:
        """The mean of the words' unit vectors."""
        return self.get_mean_vector(sentence.split() if isinstance(sentence, str) else sentence)

    def _from_state(self, state: dict[str, Any]) -> None:
        blank = FastTextKeyedVectors(state["vector_size"], 0, 0, 0)
        del blank.key_to_index
        vars(self).update(vars(blank) | {"stored_buckets": None} | state)
        if len(self.stored_ngrams) != (self.bucket if self.stored_buckets is None else len(self.stored_buckets)):
            raise ValueError(f"{len(self.stored_ngrams)} n-gram rows do not fit the buckets")
        if state.get("vectors") is None:
            self.adjust_vectors()
        super()._from_state(state | {"vectors": self.vectors})
