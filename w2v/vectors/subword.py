"""Vectors made of character n-grams, so that unseen words have one too."""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from w2v.corpus.subwords import Splitter, ngram_buckets
from w2v.training.settings import SettingError, checked
from w2v.training.weights import new_matrix, with_random_rows
from w2v.vectors import search
from w2v.vectors.keyed import KeyedVectors
from w2v.vectors.pooling import pool
from w2v.vectors.quantized import halved, quantize
from w2v.vectors.saveable import function_name

FIRST_BUCKET_NUMBER = 1 << 32  # fresh rows are numbered from here for buckets, and from 0 for words
BLOCK_WORDS = 1 << 16
WORD_WORTH = 20  # in pruning, a word counts for about as many buckets as it has


class FastTextKeyedVectors(KeyedVectors, kind="FastTextKeyedVectors"):
    """A word's vector is the mean of its own row, if it has one, and the rows of its n-grams' buckets.

    Only the buckets that some word uses are stored. The others still have their initial row, which is computed on use.
    """

    _transient = (*KeyedVectors._transient, "_lookups_left")
    _lookups_left = 0  # falls with each lookup, until computing all the vectors has become the cheaper way

    pruned = False
    """Instead, the buckets that are not stored are left out of means."""
    splitter: Splitter | str | None = None
    """A function that gives a word's pieces in place of its n-grams. In a loaded model, only its name."""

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
        self.ngram_seed: int | None = 0
        """None if the initial rows are zeros."""
        self.ngram_encoding = "utf-8"
        self.vectors_vocab_lockf = np.ones(1, np.float32)
        self.vectors_ngrams_lockf = np.ones(1, np.float32)

    @cached_property
    def vectors(self) -> np.ndarray:  # type: ignore[override]
        """Computed on first use: it takes most of the time to open a large model, and lookups can do without it."""
        if self.vectors_vocab.shape != (len(self), self.vector_size):
            raise ValueError(f"vectors_vocab has the shape {self.vectors_vocab.shape}, but there are {len(self)} words")
        vectors = np.empty(self.vectors_vocab.shape, np.float32)
        for start in range(0, len(self), BLOCK_WORDS):
            rows = slice(start, start + BLOCK_WORDS)
            vectors[rows] = self._means(self.index_to_key[rows], self.vectors_vocab[rows])
        return vectors

    @property
    def vectors_ngrams(self) -> np.ndarray:
        """One row for each bucket. Asking for it stores them all from then on."""
        if self.pruned:
            raise ValueError("a pruned model has rows for some buckets only; see stored_buckets and stored_ngrams")
        if self.stored_buckets is not None:
            self.vectors_ngrams = self.bucket_rows(np.arange(self.bucket))
        return self.stored_ngrams

    @vectors_ngrams.setter
    def vectors_ngrams(self, rows: np.ndarray) -> None:
        self.stored_ngrams, self.stored_buckets = rows, None

    @property
    def buckets_word(self) -> list[np.ndarray]:
        buckets, offsets = self._buckets_of(self.index_to_key)
        return np.split(buckets.astype(np.uint32), offsets[1:-1])

    def _buckets_of(self, words: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        if isinstance(self.splitter, str):
            raise ValueError(f"this model splits words with {self.splitter}; assign that function to wv.splitter")
        buckets, offsets = ngram_buckets(words, self.min_n, self.max_n, self.bucket, self.ngram_encoding, self.splitter)
        if not self.pruned:
            return buckets, offsets
        kept = self._places(buckets) >= 0
        return buckets[kept], np.append(0, np.cumsum(kept))[offsets]

    def _places(self, buckets: np.ndarray) -> np.ndarray:
        """Each bucket's row in `stored_ngrams`, or -1."""
        stored = self.stored_buckets
        if stored is None or not len(stored):
            return buckets if stored is None else np.full(len(buckets), -1, np.int32)
        if len(buckets) > self.bucket // 64:
            table = np.full(self.bucket, -1, np.int32)
            table[stored] = np.arange(len(stored))
            return table[buckets]
        places = stored.searchsorted(buckets.astype(stored.dtype)).clip(max=len(stored) - 1)
        return np.where(stored[places] == buckets, places, -1).astype(np.int32)

    def bucket_rows(self, buckets: np.ndarray) -> np.ndarray:
        """A copy of these buckets' rows, stored or not."""
        places = self._places(buckets)
        if self.stored_buckets is None or (places >= 0).all():
            return self.stored_ngrams[places]
        rows = new_matrix(len(buckets) * (self.ngram_seed is None), self.vector_size)
        if self.ngram_seed is not None:
            rows = with_random_rows(rows, buckets.astype(np.int64) + FIRST_BUCKET_NUMBER, self.ngram_seed)
        rows[places >= 0] = self.stored_ngrams[places[places >= 0]]
        return rows

    def ngram_rows(self, words: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        """Store the buckets that the words use. Returns their rows, and the offsets at which each word's start."""
        buckets, offsets = self._buckets_of(words)
        if self.stored_buckets is not None and len(new := buckets[self._places(buckets) < 0]):
            every = np.sort(np.concatenate([self.stored_buckets, new]))
            every = every[np.diff(every, prepend=-1) > 0]
            self.stored_ngrams, self.stored_buckets = self.bucket_rows(every), every
        return self._places(buckets), offsets

    def _ngram_sums(self, words: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        """The sum of each word's n-gram rows, and how many they are."""
        buckets, offsets = self._buckets_of(words)
        table, places = self.stored_ngrams, self._places(buckets)
        if places.min(initial=0) < 0:
            distinct, places = np.unique(buckets, return_inverse=True)
            table = self.bucket_rows(distinct)
        return pool(table, places, offsets), (offsets[1:] - offsets[:-1]).astype(np.float32)[:, None]

    def _means(self, words: Sequence[Any], own_rows: Any = None) -> np.ndarray:
        sums, sizes = self._ngram_sums(words)
        return sums / np.maximum(sizes, 1) if own_rows is None else (sums + np.asarray(own_rows)) / (sizes + 1)

    def adjust_vectors(self) -> None:
        """Have `vectors` follow changes to `vectors_vocab` and the n-grams."""
        vars(self).pop("vectors", None)

    def recalc_char_ngram_buckets(self) -> None:
        """gensim programs call this to refresh its cache. Here `buckets_word` is always current."""

    def _append_keys(self, keys: Sequence[Any]) -> None:
        self.vectors = self.vectors  # while they can still be computed
        super()._append_keys(keys)

    def _set_rows(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        """A word gets the own row that makes its mean the given vector, so that training goes on from there."""
        sums, sizes = self._ngram_sums([self.index_to_key[row] for row in rows.tolist()])
        super()._set_rows(rows, vectors)
        self.vectors_vocab = self._with_room(self.vectors_vocab)
        self.vectors_vocab[rows] = vectors * (sizes + 1) - sums

    def resize_vectors(self, seed: int = 0) -> None:
        known = self.vectors_vocab[: len(self)]
        if not len(self.stored_ngrams):
            self.ngram_seed = seed
        self.vectors_vocab = with_random_rows(known, np.arange(len(known), len(self)), seed)
        self.allocate_vecattrs()
        self.adjust_vectors()
        self.ngram_rows(self.index_to_key[len(known) :])

    def _reorder(self, order: np.ndarray) -> None:
        self.vectors = self.vectors
        super()._reorder(order)
        self.vectors_vocab = self.vectors_vocab[order]

    def __contains__(self, key: Any) -> bool:
        return self.has_index_for(key) or (self.bucket > 0 and isinstance(key, str))

    def _vectors_at(self, rows: list[int]) -> np.ndarray:
        if "vectors" in vars(self):
            return self.vectors[rows]
        return self._means([self.index_to_key[row] for row in rows], self.vectors_vocab[rows])

    def _vector_of(self, key: Any) -> np.ndarray:
        if not self.has_index_for(key) and key in self:
            return self._means([key])[0]
        if "vectors" not in vars(self) and self._lookups_left + len(self) // 16 > 0:
            self._lookups_left -= 1
            return self._vectors_at([self.get_index(key)])[0]
        return super()._vector_of(key)

    def vectors_of(self, keys: Sequence[Any]) -> np.ndarray:
        found = super().vectors_of(keys)
        if unknown := [i for i, key in enumerate(keys) if key not in self.key_to_index]:
            found[unknown] = self._means([keys[i] for i in unknown])
        return found

    def get_vector(self, word: Any, norm: bool = False) -> np.ndarray:
        """Any string has one. It is zero if the word is unknown and too short for any n-gram."""
        return super().get_vector(word, norm)

    def get_sentence_vector(self, sentence: Sequence[str] | str) -> np.ndarray:
        """The mean of the words' unit vectors, leaving out those that are zero."""
        vectors = search.unit(self.vectors_of(sentence.split() if isinstance(sentence, str) else sentence))
        kept = np.flatnonzero(vectors.any(axis=1))
        return pool(vectors, kept, np.array([0, len(kept)]), "mean")[0]

    def prune(self, cutoff: int = 0) -> "FastTextKeyedVectors":
        """A copy without the buckets that no word uses, and with at most `cutoff` rows: those that text uses most.

        The words that stay keep their vectors.
        """
        cutoff, (buckets, offsets) = checked("cutoff", cutoff), self._buckets_of(self.index_to_key)
        counts = self.expandos.get("count", np.ones(len(self)))
        distinct, places = np.unique(buckets, return_inverse=True)
        # A bucket that serves one word adds nothing to that word's own row, so its commonest word does not count.
        each, most = np.repeat(counts, np.diff(offsets)), np.zeros(len(distinct))
        np.maximum.at(most, places, each)
        uses = np.concatenate([counts * WORD_WORTH, np.bincount(places, each, len(distinct)) - most])
        kept = np.sort(np.argsort(-uses, kind="stable")[: cutoff or None])
        words, small = kept[kept < len(self)], copy.copy(self)
        vars(small).pop("key_to_index", None)
        small.index_to_key, small.vectors = [self.index_to_key[row] for row in words.tolist()], self.vectors[words]
        small.expandos = {attr: values[words] for attr, values in self.expandos.items()}
        small.stored_buckets, small.pruned = distinct[kept[len(words) :] - len(self)], True
        small.stored_ngrams, small.vectors_vocab = self.bucket_rows(small.stored_buckets), small.vectors.copy()
        small.vectors_lockf = small.vectors_vocab_lockf = np.ones(1, np.float32)
        small._set_rows(np.arange(len(words)), small.vectors)
        return small

    def quantize(self, dsub: int = 2, cutoff: int = 0, norms: bool = True) -> "FastTextKeyedVectors":
        """A copy, pruned to `cutoff` rows, that takes one byte for every `dsub` numbers."""
        small = self.prune(cutoff)
        rows: Any = quantize(np.concatenate([small.vectors_vocab, small.stored_ngrams]), dsub, norms)
        small.vectors_vocab, small.stored_ngrams = rows[: len(small)], rows[len(small) :]
        small.adjust_vectors()
        return small

    def _halved(self) -> "FastTextKeyedVectors":
        small = copy.copy(self)
        small.index_to_key, small.key_to_index, small.expandos = (
            list(self.index_to_key),
            dict(self.key_to_index),
            copy.deepcopy(self.expandos),
        )
        small.vectors_vocab, small.stored_ngrams = halved(self.vectors_vocab), halved(self.stored_ngrams)
        small.adjust_vectors()
        return small

    def _to_state(self) -> dict[str, Any]:
        state = super()._to_state() | ({"splitter": function_name(self.splitter)} if self.splitter else {})
        if (isinstance(self.vectors_vocab, np.ndarray) and self.vectors_vocab.itemsize > 2) or self.splitter:
            return state | {"vectors": self.vectors}
        return {name: value for name, value in state.items() if name != "vectors"}

    def _from_state(self, state: dict[str, Any]) -> None:
        blank = FastTextKeyedVectors(state["vector_size"], state["min_n"], 0, 0)
        del blank.key_to_index, blank.vectors
        vars(self).update(vars(blank) | {"stored_buckets": None} | state)
        stored, bucket = self.stored_buckets, checked("bucket", self.bucket)
        shapes = self.vectors_vocab.shape, self.stored_ngrams.shape
        if shapes != ((len(self), self.vector_size), (bucket if stored is None else len(stored), self.vector_size)):
            raise ValueError(f"rows of the shapes {shapes} do not fit the words and the buckets")
        if stored is not None and (np.diff(stored, prepend=-1, append=bucket) <= 0).any():
            raise ValueError("the stored buckets are not in order")
        checked("max_n", self.max_n)
        if state.get("vectors") is None:
            self.adjust_vectors()
        else:
            super()._from_state(state)
