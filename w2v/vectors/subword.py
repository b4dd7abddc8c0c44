"""Vectors made of character n-grams, so that unseen words have one too."""

import copy
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from w2v.formats.saveable import Fields
from w2v.kernels.pooling import pool
from w2v.settings import SettingError, checked
from w2v.vectors import search
from w2v.vectors.buckets import bucket_places, distinct
from w2v.vectors.description import storage_of
from w2v.vectors.keyed import KeyedVectors
from w2v.vectors.keys import Key
from w2v.vectors.polishing import fitted_pieces
from w2v.vectors.quantized import Matrix, halved, quantize
from w2v.vectors.settling import GROWTH
from w2v.vectors.spelling import not_known
from w2v.vectors.word_means import SubwordStore, WordMeans

WORD_WORTH = 20
"""In pruning, a word counts for about as many buckets as it has."""


class FastTextKeyedVectors(SubwordStore, KeyedVectors, kind="FastTextKeyedVectors"):
    """Vectors that give every word one: the mean of its n-grams' rows and, if it is a key, its own row.

    Parameters
    ----------
    vector_size : int
        The number of dimensions.
    min_n, max_n : int
        The lengths in characters of the shortest and the longest n-grams. With `max_n=0` there are none.
    bucket : int
        The number of buckets that n-grams are hashed to. Only those that are used take memory.
    count : int, default 0
        How many rows to preallocate for `add_vector`.
    dtype : dtype, default float32
        The type of the words' rows.

    Raises
    ------
    SettingError
        If `max_n` is under `min_n`, and not 0.
    """

    unsaved_attributes = ("_ngrams", "_word_means", "_ngram_places")

    def __init__(
        self, vector_size: int, min_n: int, max_n: int, bucket: int, count: int = 0, dtype: DTypeLike = np.float32
    ) -> None:
        super().__init__(vector_size, count, dtype)
        self.min_n = checked("min_n", min_n)
        self.max_n = checked("max_n", max_n)
        if 0 < self.max_n < self.min_n:
            raise SettingError("max_n", f"is under the shortest n-gram, {min_n}; raise it, or make it 0 for no n-grams")
        self.bucket = checked("bucket", bucket) if self.max_n else 0
        self.vectors_vocab = np.zeros((count, vector_size), dtype)
        self.set_ngrams(np.zeros(0, np.int32), np.zeros((0, vector_size), np.float32))
        self.ngram_seed = 0
        self.ngram_encoding = "utf-8"
        self.vectors_vocab_lockf = np.ones(1, np.float32)
        self.vectors_ngrams_lockf = np.ones(1, np.float32)
        """The fraction of its updates that each bucket takes in training, or one fraction for all."""
        self._note(self._order)

    @classmethod
    def from_rows(
        cls,
        words: list[Key],
        own_rows: Matrix,
        ngram_rows: Matrix,
        *,
        buckets: np.ndarray | None,
        min_n: int,
        max_n: int,
        bucket: int,
        counts: np.ndarray,
        pruned: bool = False,
    ) -> "FastTextKeyedVectors":
        """Make vectors of trained rows, which are not copied. Buckets that are not given have rows of zeros.

        Parameters
        ----------
        words : list
            The keys.
        own_rows : ndarray
            A row for each.
        ngram_rows : ndarray
            A row for each of `buckets`.
        buckets : ndarray or None
            The buckets that have rows, in rising order, or None for all.
        min_n, max_n, bucket : int
            As for the constructor.
        counts : ndarray
            How often each word occurs.
        pruned : bool, default False
            Leave the other buckets out of means, instead of counting their zeros.

        Raises
        ------
        ValueError
            If the rows do not fit the words and the buckets.
        """
        fields = {
            "vector_size": own_rows.shape[1],
            "index_to_key": words,
            "expandos": {"count": counts},
            "vectors_vocab": own_rows,
            "stored_buckets": buckets,
            "stored_ngrams": ngram_rows,
            "ngram_seed": None,
            "min_n": min_n,
            "max_n": max_n,
            "bucket": bucket,
            "pruned": pruned,
        }
        wv = object.__new__(cls)
        wv.set_fields(cls.schema.with_defaults(fields))
        return wv

    @property
    def vectors_vocab_lockf(self) -> np.ndarray:
        """The fraction of its updates that each word's own row takes in training, or one fraction for all."""
        return self._locks["vectors_vocab_lockf"]

    @vectors_vocab_lockf.setter
    def vectors_vocab_lockf(self, locks: np.ndarray) -> None:
        self._set_locks("vectors_vocab_lockf", locks)

    @property
    def vectors_ngrams(self) -> np.ndarray:
        """One row for each bucket. Asking for it stores them all from then on. A pruned model raises ValueError."""
        if self.pruned:
            raise ValueError("a pruned model has rows for some buckets only; see stored_buckets and stored_ngrams")
        with GROWTH:
            if self.stored_buckets is not None:
                self.set_ngrams(None, self.bucket_rows(np.arange(self.bucket)))
            return self.stored_ngrams

    @vectors_ngrams.setter
    def vectors_ngrams(self, rows: np.ndarray) -> None:
        if np.shape(rows)[1:] != self.stored_ngrams.shape[1:]:
            _ = self.vectors  # while the old rows are there to compute it from
        self.set_ngrams(None, rows)

    @property
    def buckets_word(self) -> list[np.ndarray]:
        """For each word, the buckets of its n-grams. It is computed on each use."""
        buckets, offsets = self._buckets_of(self.index_to_key)
        return np.split(buckets.astype(np.uint32), offsets[1:-1])

    def recalc_char_ngram_buckets(self) -> None:
        """Do nothing. gensim programs call this to refresh its cache, but here `buckets_word` is always current."""

    def replace_vectors(self, vectors: np.ndarray) -> None:
        own_rows = self._own_rows_for(self.index_to_key, vectors)
        with GROWTH:
            self.vectors = vectors
            self.vectors_vocab = own_rows
            self.note_change()

    def fit_ngrams(self) -> None:
        """Replace the n-grams' rows by those that best predict the words' vectors, which stay as they are.

        Unseen words then get vectors that suit the known ones, however those were made.
        """
        if not self.is_settled():
            self.settle()
        vectors = self.vectors
        buckets, offsets = self._buckets_of(self.index_to_key)
        stored = distinct(buckets)
        places = bucket_places(buckets, stored, self.bucket)
        fitted = copy.copy(self)
        fitted.set_ngrams(stored, fitted_pieces(vectors, places, offsets, len(stored)))
        fitted.ngram_seed = None  # an n-gram that no word has says nothing
        fitted.replace_vectors(vectors)
        self.replace_with(fitted)

    def __contains__(self, key: Key) -> bool:
        return (self.bucket > 0 and isinstance(key, str)) or self.has_index_for(key)

    def get_vector(self, word: Key, norm: bool = False) -> np.ndarray:
        """Return a word's vector, as `wv[word]` does. It is zero for a stop word, and for one without any n-gram.

        Parameters
        ----------
        word : hashable
            Any string, or another key.
        norm : bool, default False
            Scale the vector to length 1.

        Returns
        -------
        ndarray
            A read-only copy, which later training leaves as it is.

        Raises
        ------
        KeyError
            If the word is out of the vocabulary, and is not a string or the model has no n-grams.
        """
        return super().get_vector(word, norm)

    def get_mean_vector(
        self,
        keys: Sequence[Key] | np.ndarray,
        weights: Sequence[float] | np.ndarray | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        if not ignore_missing:
            for key in keys:
                # An unseen word without any known n-gram is missing too, since zeros are near to nothing.
                if isinstance(key, str) and not self.has_index_for(key) and not self.get_vector(key).any():
                    raise KeyError(not_known(self, key))
        return super().get_mean_vector(keys, weights, pre_normalize, post_normalize, ignore_missing)

    def get_sentence_vector(self, sentence: Sequence[str] | str) -> np.ndarray:
        """Return the mean of the words' unit vectors, leaving out those that are zero.

        Parameters
        ----------
        sentence : str or sequence of str
            The words, or a text. That goes through `preparation` or, if there is none, is split at white space.
        """
        if isinstance(sentence, str):
            tokenize = self.preparation or str.split
            vectors = self.vectors_of(tokenize(sentence), prepare=False)
        else:
            vectors = self.vectors_of(sentence)
        unit_vectors = search.unit(vectors)
        not_zero = np.flatnonzero(unit_vectors.any(axis=1))
        return pool(unit_vectors, not_zero, np.array([0, len(not_zero)]), "mean")[0]

    def prune(self, cutoff: int = 0) -> "FastTextKeyedVectors":
        """Return a copy without the buckets that no word uses. The words that stay keep their vectors.

        Parameters
        ----------
        cutoff : int, default 0
            Keep at most this many rows of words and buckets together, those that text uses most, or 0 for all.
        """
        small: FastTextKeyedVectors = self.snapshot()
        small._keep_most_used(checked("cutoff", cutoff))
        return small

    def _most_used(self, cutoff: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the words, and the buckets, that text uses most."""
        buckets, offsets = self._buckets_of(self.index_to_key)
        counts = self.expandos.get("count", np.ones(len(self)))
        used, places = np.unique(buckets, return_inverse=True)
        ngram_counts = np.repeat(counts, np.diff(offsets))
        # A bucket that serves one word adds nothing to that word's own row, so its commonest word does not count.
        greatest_counts = np.zeros(len(used))
        np.maximum.at(greatest_counts, places, ngram_counts)
        bucket_uses = np.bincount(places, ngram_counts, len(used)) - greatest_counts
        uses = np.concatenate([counts * WORD_WORTH, bucket_uses])
        kept = np.sort(np.argsort(-uses, kind="stable")[: cutoff or None])
        is_word = kept < len(self)
        return kept[is_word], used[kept[~is_word] - len(self)]

    def _keep_most_used(self, cutoff: int) -> None:
        word_rows, buckets = self._most_used(cutoff)
        self.vectors_lockf = np.ones(1, np.float32)
        self.vectors_vocab_lockf = np.ones(1, np.float32)
        self._keep_rows(word_rows)
        self.set_ngrams(buckets, self.bucket_rows(buckets))
        self.pruned = True
        self.vectors_vocab = self._own_rows_for(self.index_to_key, self.vectors).astype(self.vectors.dtype)
        self.note_change()

    def quantize(self, dsub: int = 2, cutoff: int = 0, norms: bool = True) -> "FastTextKeyedVectors":
        small = self.prune(cutoff)
        rows = quantize(np.concatenate([small.vectors_vocab, small.stored_ngrams]), dsub, norms)
        small.vectors_vocab = rows[: len(small)]  # type: ignore[assignment]
        small.set_ngrams(small.stored_buckets, rows[len(small) :])
        small.adjust_vectors()
        return small

    def _halved(self) -> "FastTextKeyedVectors":
        small = self.snapshot()
        small.expandos = copy.deepcopy(small.expandos)
        small.vectors_vocab = halved(small.vectors_vocab)
        small.stored_ngrams = halved(small.stored_ngrams)
        small.adjust_vectors()
        return small

    def _storage_facts(self) -> tuple[str, dict[str, object]]:
        facts: dict[str, object] = {}
        if self.bucket:
            lengths = f"{self.min_n} to {self.max_n} characters"
            facts["n-grams"] = f"{lengths}, {len(self.stored_ngrams):,} of {self.bucket:,} buckets"
        return storage_of(self.vectors_vocab), facts

    def _own_fields(self) -> Fields:
        fields = super()._own_fields()
        fields["stored_buckets"], fields["stored_ngrams"] = self._ngrams
        # A small model stays small by leaving the means out, unless a loaded one could not compute them.
        is_small = not isinstance(self.vectors_vocab, np.ndarray) or self.vectors_vocab.itemsize <= 2
        if self.splitter or not is_small:
            fields["vectors"] = self.vectors
        return fields

    def set_fields(self, fields: Fields) -> None:
        self.vectors_vocab = fields["vectors_vocab"]
        self.set_ngrams(fields["stored_buckets"], fields["stored_ngrams"])
        if fields.get("vectors") is None:
            self._word_means = WordMeans(list(fields["index_to_key"]), self.vectors_vocab)
        else:
            self._word_means = WordMeans.given(fields["vectors"])
        super().set_fields(fields)

    def _check_loaded(self) -> None:
        checked("bucket", self.bucket)
        checked("max_n", self.max_n)
        if self.vectors_vocab.shape != (len(self), self.vector_size):
            raise ValueError(f"rows of the shape {self.vectors_vocab.shape} do not fit the words")
        self._check_ngrams(self.vector_size)
        super()._check_loaded()
