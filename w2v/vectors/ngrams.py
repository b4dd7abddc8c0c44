"""The n-grams of subword vectors: their buckets and their rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2v.corpus.subwords import Splitter, ngram_buckets
from w2v.kernels.pooling import pool
from w2v.vectors.buckets import bucket_places, grow_buckets, initial_rows
from w2v.vectors.keys import Key
from w2v.vectors.quantized import Matrix
from w2v.vectors.settling import GROWTH

# A familiar spelling has this share of its n-grams in use, and a margin for chance. Half is always enough.
LEAST_FAMILIAR_SHARE = 0.15
TIMES_CHANCE = 3
MOST_TELLING_CHANCE = 0.25


class NgramTable(NamedTuple):
    """The stored buckets and their rows. The pair is replaced as a whole, so that no thread sees half of a change."""

    buckets: np.ndarray | None
    rows: np.ndarray


class Ngrams:
    """The part of `FastTextKeyedVectors` that hashes words' n-grams to buckets, and keeps the buckets' rows.

    Only the buckets that some word uses are stored. The others still have their initial row, which is computed on use.
    """

    min_n: int
    max_n: int
    bucket: int
    _ngrams: NgramTable

    ngram_seed: int | None = 0
    """What decides the initial rows; None if they are zeros."""
    ngram_encoding = "utf-8"
    pruned = False
    """Whether the buckets that are not stored are left out of means, instead of having their initial rows."""
    splitter: Splitter | str | None = None
    """A function that gives a word's pieces in place of its n-grams. In a loaded model, only its name."""

    @property
    def stored_buckets(self) -> np.ndarray | None:
        """The bucket of each row of `stored_ngrams`, in rising order; None if that has them all."""
        return self._ngrams.buckets

    @stored_buckets.setter
    def stored_buckets(self, buckets: np.ndarray | None) -> None:
        self.set_ngrams(buckets, self.stored_ngrams)

    @property
    def stored_ngrams(self) -> np.ndarray:
        """The rows of the buckets that are stored."""
        return self._ngrams.rows

    @stored_ngrams.setter
    def stored_ngrams(self, rows: np.ndarray) -> None:
        self.set_ngrams(self.stored_buckets, rows)

    def set_ngrams(self, buckets: np.ndarray | None, rows: Matrix) -> None:
        """Replace `stored_buckets` and `stored_ngrams` in one step.

        Parameters
        ----------
        buckets : ndarray or None
            The bucket of each row, in rising order; None if there is a row for every bucket.
        rows : ndarray
            The buckets' vectors.
        """
        self._ngrams = NgramTable(buckets, rows)  # type: ignore[arg-type]

    def _buckets_of(self, words: Sequence[Key]) -> tuple[np.ndarray, np.ndarray]:
        """The buckets of all the words' n-grams, and the offset at which each word's start."""
        if isinstance(self.splitter, str):
            raise ValueError(f"this model splits words with {self.splitter}; assign that function to wv.splitter")
        buckets, offsets = ngram_buckets(words, self.min_n, self.max_n, self.bucket, self.ngram_encoding, self.splitter)
        if not self.pruned:
            return buckets, offsets
        return self._only_stored(buckets, offsets)

    def _only_stored(self, buckets: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Some words' buckets and offsets, less the buckets that are not stored."""
        is_kept = bucket_places(buckets, self.stored_buckets, self.bucket) >= 0
        n_kept_before = np.append(0, np.cumsum(is_kept, dtype=np.int64))
        return buckets[is_kept], n_kept_before[offsets]

    def bucket_rows(self, buckets: np.ndarray) -> np.ndarray:
        """Return a copy of some buckets' rows, whether they are stored or not.

        Parameters
        ----------
        buckets : ndarray of int
            The buckets.
        """
        stored, table = self._ngrams
        places = bucket_places(buckets, stored, self.bucket)
        is_stored = places >= 0
        if is_stored.all():
            return table[places]
        rows = initial_rows(buckets, table.shape[1], self.ngram_seed)
        rows[is_stored] = table[places[is_stored]]
        return rows

    def ngram_rows(self, words: Sequence[Key]) -> tuple[np.ndarray, np.ndarray]:
        """Store the buckets that some words use, and say where they are.

        Parameters
        ----------
        words : sequence
            The words.

        Returns
        -------
        rows : ndarray
            The row in `stored_ngrams` of each n-gram, word after word.
        offsets : ndarray
            Where each word's rows start, and where the last word's end.
        """
        buckets, offsets = self._buckets_of(words)
        with GROWTH:
            stored, table = self._ngrams
            places = bucket_places(buckets, stored, self.bucket)
            new_buckets = buckets[places < 0]
            if stored is not None and len(new_buckets):
                stored, table = grow_buckets(stored, table, new_buckets, self.ngram_seed)
                self.set_ngrams(stored, table)
                places = bucket_places(buckets, stored, self.bucket)
            return places, offsets

    def are_spelt_familiarly(self, words: Sequence[Key]) -> np.ndarray:
        """Return whether each word has enough n-grams that the model has seen, as a misspelt word has.

        Any other word's vector is noise, from the n-grams that fall by chance into a bucket in use. If over a quarter
        of the buckets are in use, the two cannot be told apart, and every word passes.

        Parameters
        ----------
        words : sequence of str
            The words, as the preparation spells them.
        """
        stored = self.stored_buckets
        chance = 1 if stored is None else len(stored) / max(self.bucket, 1)
        if chance > MOST_TELLING_CHANCE:
            return np.ones(len(words), bool)
        buckets, offsets = self._buckets_of(words)
        _, stored_offsets = self._only_stored(buckets, offsets)
        shares = np.diff(stored_offsets) / np.maximum(np.diff(offsets), 1)
        return shares >= min(LEAST_FAMILIAR_SHARE + TIMES_CHANCE * chance, 1 / 2)

    def _ngram_sums(self, words: Sequence[Key]) -> tuple[np.ndarray, np.ndarray]:
        """The sum of each word's n-gram rows, and as a column how many they are."""
        buckets, offsets = self._buckets_of(words)
        stored, table = self._ngrams
        places = bucket_places(buckets, stored, self.bucket)
        if places.min(initial=0) < 0:
            distinct, places = np.unique(buckets, return_inverse=True)
            table = self.bucket_rows(distinct)
        sizes = (offsets[1:] - offsets[:-1]).astype(np.float32)
        return pool(table, places, offsets), sizes[:, None]

    def _means(self, words: Sequence[Key], own_rows: Matrix | None = None) -> np.ndarray:
        """The words' vectors. Those that are out of the vocabulary have no own rows."""
        sums, sizes = self._ngram_sums(words)
        if own_rows is None:
            return sums / np.maximum(sizes, 1)
        return (sums + np.asarray(own_rows)) / (sizes + 1)

    def _own_rows_for(self, words: Sequence[Key], vectors: np.ndarray) -> np.ndarray:
        """The own rows that make the words' means these vectors, so that training goes on from there."""
        sums, sizes = self._ngram_sums(words)
        return vectors * (sizes + 1) - sums

    def _check_ngrams(self, vector_size: int) -> None:
        stored, table = self._ngrams
        n_rows = self.bucket if stored is None else len(stored)
        if table.shape != (n_rows, vector_size):
            raise ValueError(f"rows of the shape {table.shape} do not fit the buckets")
        if stored is not None and (np.diff(stored, prepend=-1, append=self.bucket) <= 0).any():
            raise ValueError("the stored buckets are not in order")
