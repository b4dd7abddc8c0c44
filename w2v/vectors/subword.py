"""Vectors made of character n-grams, so that unseen words have one too."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from w2v.corpus.subwords import Splitter, ngram_buckets
from w2v.formats.saveable import Saveable, function_name
from w2v.kernels.matrices import new_matrix, with_random_rows
from w2v.kernels.pooling import pool
from w2v.settings import SettingError, checked
from w2v.vectors import search
from w2v.vectors.keyed import KeyedVectors
from w2v.vectors.layout import Layout, take_rows
from w2v.vectors.quantized import halved, quantize
from w2v.vectors.store import GROWTH

FIRST_BUCKET_NUMBER = 1 << 32  # fresh rows are numbered from here for buckets, and from 0 for words
BLOCK_WORDS = 1 << 16
LOOKUP_WORDS = 16  # a lookup computes this many neighbouring rows, which costs little more than one
WORD_WORTH = 20  # in pruning, a word counts for about as many buckets as it has


class NgramTable(NamedTuple):
    """The stored buckets and their rows. The pair is replaced as a whole, so that no thread sees half of a change."""

    buckets: np.ndarray | None
    rows: np.ndarray


class WordMeans:
    """The matrix `vectors`, or what is needed to compute it as it would have been when this object was made.

    Computing it takes most of the time to open a large model, and lookups can do without it.
    """

    def __init__(self, words: list[Any] | None, own_rows: np.ndarray | None, matrix: np.ndarray | None = None) -> None:
        self.words = words
        """The word of each row; None if a program assigned the matrix."""
        self.own_rows = own_rows
        self.matrix = matrix
        self.blocks: dict[int, np.ndarray] = {}
        """What lookups have computed, by its first row."""


class FastTextKeyedVectors(KeyedVectors, kind="FastTextKeyedVectors"):
    """A word's vector is the mean of its own row, if it has one, and the rows of its n-grams' buckets.

    Only the buckets that some word uses are stored. The others still have their initial row, which is computed on use.
    """

    _transient = (*KeyedVectors._transient, "_ngrams", "_word_means")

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
        self.set_ngrams(np.zeros(0, np.int32), np.zeros((0, vector_size), np.float32))
        self.ngram_seed: int | None = 0
        """None if the initial rows are zeros."""
        self.ngram_encoding = "utf-8"
        self.vectors_vocab_lockf = np.ones(1, np.float32)
        self.vectors_ngrams_lockf = np.ones(1, np.float32)

    @property
    def vectors(self) -> np.ndarray:
        """Each word's mean of its own row and its n-grams' rows. It is computed on first use."""
        means = self._word_means
        if means.matrix is None:
            assert means.words is not None and means.own_rows is not None
            own_rows = means.own_rows
            layout = self._layout_of("vectors_vocab")
            if layout.order.keys == means.words:
                own_rows = layout.in_old_order(own_rows)
            matrix = np.empty(own_rows.shape, np.float32)
            for start in range(0, len(matrix), BLOCK_WORDS):
                rows = slice(start, start + BLOCK_WORDS)
                matrix[rows] = self._means(means.words[rows], own_rows[rows])
            with GROWTH:
                if means.matrix is None:
                    means.matrix = matrix
                    means.blocks = {}
        return means.matrix

    @vectors.setter
    def vectors(self, matrix: np.ndarray) -> None:
        self._word_means = WordMeans(None, None, matrix)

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

    def set_ngrams(self, buckets: np.ndarray | None, rows: np.ndarray) -> None:
        """Replace `stored_buckets` and `stored_ngrams` in one step.

        Parameters
        ----------
        buckets : ndarray or None
            The bucket of each row, in rising order; None if there is a row for every bucket.
        rows : ndarray
            The buckets' vectors.
        """
        self._ngrams = NgramTable(buckets, rows)

    @property
    def vectors_ngrams(self) -> np.ndarray:
        """One row for each bucket. Asking for it stores them all from then on."""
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
        buckets, offsets = self._buckets_of(self.index_to_key)
        return np.split(buckets.astype(np.uint32), offsets[1:-1])

    def _buckets_of(self, words: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        if isinstance(self.splitter, str):
            raise ValueError(f"this model splits words with {self.splitter}; assign that function to wv.splitter")
        buckets, offsets = ngram_buckets(words, self.min_n, self.max_n, self.bucket, self.ngram_encoding, self.splitter)
        if not self.pruned:
            return buckets, offsets
        kept = self._places(buckets, self.stored_buckets) >= 0
        return buckets[kept], np.append(0, np.cumsum(kept))[offsets]

    def _places(self, buckets: np.ndarray, stored: np.ndarray | None) -> np.ndarray:
        """Each bucket's place among those that are stored, or -1."""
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
        stored, table = self._ngrams
        places = self._places(buckets, stored)
        if stored is None or (places >= 0).all():
            return table[places]
        if self.ngram_seed is None:
            rows = new_matrix(len(buckets), table.shape[1])
        else:
            numbers = buckets.astype(np.int64) + FIRST_BUCKET_NUMBER
            rows = with_random_rows(new_matrix(0, table.shape[1]), numbers, self.ngram_seed)
        rows[places >= 0] = table[places[places >= 0]]
        return rows

    def ngram_rows(self, words: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        """Store the buckets that the words use. Returns their rows, and the offsets at which each word's start."""
        buckets, offsets = self._buckets_of(words)
        with GROWTH:
            stored = self.stored_buckets
            if stored is not None and len(new := buckets[self._places(buckets, stored) < 0]):
                every = np.sort(np.concatenate([stored, new]))
                every = every[np.diff(every, prepend=-1) > 0]
                self.set_ngrams(every, self.bucket_rows(every))
            return self._places(buckets, self.stored_buckets), offsets

    def _ngram_sums(self, words: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        """The sum of each word's n-gram rows, and how many they are."""
        buckets, offsets = self._buckets_of(words)
        stored, table = self._ngrams
        places = self._places(buckets, stored)
        if places.min(initial=0) < 0:
            distinct, places = np.unique(buckets, return_inverse=True)
            table = self.bucket_rows(distinct)
        return pool(table, places, offsets), (offsets[1:] - offsets[:-1]).astype(np.float32)[:, None]

    def _means(self, words: Sequence[Any], own_rows: Any = None) -> np.ndarray:
        sums, sizes = self._ngram_sums(words)
        return sums / np.maximum(sizes, 1) if own_rows is None else (sums + np.asarray(own_rows)) / (sizes + 1)

    def adjust_vectors(self) -> None:
        """Have `vectors` follow changes to `vectors_vocab` and the n-grams."""
        with GROWTH:
            rows = self._layout_of("vectors_vocab").sources(self.vectors_vocab, self.index_to_key)
            own_rows = self.vectors_vocab if rows is None else take_rows(self.vectors_vocab, rows)
            words = self._order.keys if self._order.keys == self.index_to_key else list(self.index_to_key)
            self._word_means = WordMeans(words, own_rows)
            self._revision = object()
            if rows is None and words is self._order.keys:  # training has changed the values, and not the order
                self._layouts = self._layouts | {"vectors_vocab": Layout(self._order, own_rows)}

    def recalc_char_ngram_buckets(self) -> None:
        """gensim programs call this to refresh its cache. Here `buckets_word` is always current."""

    def _arrays_by_key(self) -> dict[str, np.ndarray]:
        return super()._arrays_by_key() | {"vectors_vocab": self.vectors_vocab}

    def _has_rows_for(self, n_keys: int) -> bool:
        means = self._word_means
        shape = n_keys, self.vector_size
        if self.vectors_vocab.shape != shape or self.stored_ngrams.shape[1] != self.vector_size:
            return False
        if means.matrix is None:
            return means.own_rows is not None and means.own_rows.shape == shape
        return not isinstance(means.matrix, list) and means.matrix.shape == shape

    def _note_order(self) -> None:
        super()._note_order()
        means = self._word_means
        if means.words is None and means.matrix is not None and len(means.matrix) == len(self):
            self._word_means = WordMeans(self._order.keys, None, means.matrix)

    def _reconcile(self) -> None:
        """A matrix that the program assigned says what the words' vectors are. Any other is computed again."""
        means = self._word_means
        if isinstance(self.vectors_vocab, list):
            self.vectors_vocab = np.asarray(self.vectors_vocab)
        width = self.vectors_vocab.shape[1]
        assigned = means.words is None
        if self.stored_ngrams.shape[1] != width and not len(self.stored_ngrams):
            self.stored_ngrams = np.zeros((0, width), np.float32)
        if self.stored_ngrams.shape[1] != width or (assigned and np.shape(self.vectors)[1:] != (width,)):
            raise ValueError(
                f"vectors, vectors_vocab and vectors_ngrams have {np.shape(self.vectors)[-1]}, {width} and "
                f"{self.stored_ngrams.shape[1]} dimensions; give all three the same, or keep just the words' vectors "
                "with KeyedVectors.from_arrays(wv.index_to_key, wv.vectors)"
            )
        if assigned:
            self._reconcile_with_assigned_vectors()
            return
        self._reconcile_keys(max(len(self), len(self.vectors_vocab), len(self._order.keys)))
        rows = self._layout_of("vectors_vocab").sources(self.vectors_vocab, self.index_to_key)
        if rows is not None and (rows < 0).any():
            raise ValueError(
                f"the key {self.index_to_key[rows.argmin()]!r} has no vector; "
                "each key needs a row, so add one to vectors, or call resize_vectors() for a random one"
            )
        for name, array in self._arrays_by_key().items():
            self._follow(name, array)
        self.vector_size = width
        if means.words != self.index_to_key or not self._has_rows_for(len(self)):
            self._word_means = WordMeans(list(self.index_to_key), self.vectors_vocab)

    def _reconcile_with_assigned_vectors(self) -> None:
        """Words that are new get the own rows that make their means the assigned vectors."""
        own_rows = self.vectors_vocab
        super()._reconcile()
        if self.vectors_vocab is own_rows:
            return
        old_rows = self._layout_of("vectors_vocab").order.rows
        new = [row for row, word in enumerate(self.index_to_key) if word not in old_rows and word is not None]
        if new:
            self.vectors_vocab[new] = self._own_rows([self.index_to_key[row] for row in new], self.vectors[new])

    def _own_rows(self, words: Sequence[Any], vectors: np.ndarray) -> np.ndarray:
        """The own rows that make the words' means these vectors, so that training goes on from there."""
        sums, sizes = self._ngram_sums(words)
        return vectors * (sizes + 1) - sums

    def _append_rows(self, keys: Sequence[Any], vectors: np.ndarray) -> None:
        own_rows = self._own_rows(keys, vectors).astype(self.vectors_vocab.dtype)
        super()._append_rows(keys, vectors)
        self.vectors_vocab = np.concatenate([self.vectors_vocab, own_rows])

    def _append_random_rows(self, keys: Sequence[Any], seed: int) -> None:
        if not len(self.stored_ngrams):
            self.ngram_seed = seed
        self.ngram_rows(keys)
        self.vectors_vocab = with_random_rows(self.vectors_vocab, np.arange(len(self), len(self) + len(keys)), seed)
        self._word_means = WordMeans([*self.index_to_key, *keys], self.vectors_vocab)

    def _set_rows(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        words = [self.index_to_key[row] for row in rows.tolist()]
        own_rows = self._own_rows(words, vectors)
        old_words = self._layout_of("vectors_vocab").order.keys
        if any(old_words[row : row + 1] not in ([word], [None]) for row, word in zip(rows, words, strict=True)):
            self.settle()
        super()._set_rows(rows, vectors)
        self.vectors_vocab = self._with_room(self.vectors_vocab)
        self.vectors_vocab[rows] = own_rows
        self._layout_of("vectors_vocab").note_change(self.vectors_vocab, rows)

    def resize_vectors(self, seed: int = 0) -> None:
        with GROWTH:
            if not len(self.stored_ngrams):
                self.ngram_seed = seed
            rows = self._layout_of("vectors_vocab").sources(self.vectors_vocab, self.index_to_key)
            self.vectors_vocab = self._with_row_for_each_key(self.vectors_vocab, rows, seed)
            self._word_means = WordMeans(list(self.index_to_key), self.vectors_vocab)
            self._follow_listed_keys()
            if rows is not None:
                self.ngram_rows([self.index_to_key[row] for row in np.flatnonzero(rows < 0).tolist()])

    def __contains__(self, key: Any) -> bool:
        return (self.bucket > 0 and isinstance(key, str)) or self.has_index_for(key)

    def _vectors_at(self, rows: list[int]) -> np.ndarray:
        means = self._word_means
        if means.matrix is not None:
            return means.matrix[rows]
        assert means.words is not None and means.own_rows is not None
        return self._means([means.words[row] for row in rows], means.own_rows[rows])

    def _vector_of(self, key: Any) -> np.ndarray:
        row = self.key_to_index.get(key)
        if row is None:
            row = self.get_index(key, -1 if key in self else None)
        if row < 0:
            return self._means([self.prepared_key(key)])[0]
        means = self._word_means
        if means.matrix is not None:
            return means.matrix[row]
        assert means.words is not None and means.own_rows is not None
        start = row - row % LOOKUP_WORDS
        block = means.blocks.get(start)
        if block is None:
            rows = slice(start, start + LOOKUP_WORDS)
            block = self._means(means.words[rows], means.own_rows[rows])
            means.blocks[start] = block
        return block[row - start]

    def _vectors_of_tokens(self, tokens: Sequence[Any]) -> np.ndarray:
        found = super()._vectors_of_tokens(tokens)
        if unknown := [i for i, token in enumerate(tokens) if token not in self.key_to_index]:
            found[unknown] = self._means([tokens[i] for i in unknown])
        return found

    def get_vector(self, word: Any, norm: bool = False) -> np.ndarray:
        """Any string has one. It is zero if the word is unknown and too short for any n-gram."""
        return super().get_vector(word, norm)

    def get_sentence_vector(self, sentence: Sequence[str] | str) -> np.ndarray:
        """The mean of the words' unit vectors, leaving out those that are zero."""
        if isinstance(sentence, str):
            tokenize = self.preparation or str.split
            vectors = search.unit(self.vectors_of(tokenize(sentence), prepare=False))
        else:
            vectors = search.unit(self.vectors_of(sentence))
        kept = np.flatnonzero(vectors.any(axis=1))
        return pool(vectors, kept, np.array([0, len(kept)]), "mean")[0]

    def prune(self, cutoff: int = 0) -> "FastTextKeyedVectors":
        """A copy without the buckets that no word uses, and with at most `cutoff` rows: those that text uses most.

        The words that stay keep their vectors.
        """
        return self.snapshot()._pruned(checked("cutoff", cutoff))

    def _pruned(self, cutoff: int) -> "FastTextKeyedVectors":
        buckets, offsets = self._buckets_of(self.index_to_key)
        counts = self.expandos.get("count", np.ones(len(self)))
        distinct, places = np.unique(buckets, return_inverse=True)
        # A bucket that serves one word adds nothing to that word's own row, so its commonest word does not count.
        each, most = np.repeat(counts, np.diff(offsets)), np.zeros(len(distinct))
        np.maximum.at(most, places, each)
        uses = np.concatenate([counts * WORD_WORTH, np.bincount(places, each, len(distinct)) - most])
        kept = np.sort(np.argsort(-uses, kind="stable")[: cutoff or None])
        words = kept[kept < len(self)]
        kept_buckets = distinct[kept[len(words) :] - len(self)]
        small = copy.copy(self)
        small.expandos = dict(self.expandos)
        small.vectors_lockf = np.ones(1, np.float32)
        small.vectors_vocab_lockf = np.ones(1, np.float32)
        small._reorder(words)
        small.set_ngrams(kept_buckets, self.bucket_rows(kept_buckets))
        small.pruned = True
        small.vectors_vocab = small._own_rows(small.index_to_key, small.vectors).astype(small.vectors.dtype)
        small._note_order()
        return small

    def quantize(self, dsub: int = 2, cutoff: int = 0, norms: bool = True) -> "FastTextKeyedVectors":
        """A copy, pruned to `cutoff` rows, that takes one byte for every `dsub` numbers."""
        small = self.prune(cutoff)
        rows: Any = quantize(np.concatenate([small.vectors_vocab, small.stored_ngrams]), dsub, norms)
        small.vectors_vocab, small.stored_ngrams = rows[: len(small)], rows[len(small) :]
        small._note_order()
        small.adjust_vectors()
        return small

    def _halved(self) -> "FastTextKeyedVectors":
        small = self.snapshot()
        small.expandos = copy.deepcopy(small.expandos)
        small.vectors_vocab = halved(small.vectors_vocab)
        small.stored_ngrams = halved(small.stored_ngrams)
        small._note_order()
        small.adjust_vectors()
        return small

    @classmethod
    def from_rows(
        cls,
        words: list[Any],
        own_rows: Any,
        ngram_rows: Any,
        *,
        buckets: np.ndarray | None,
        min_n: int,
        max_n: int,
        bucket: int,
        counts: np.ndarray,
        pruned: bool = False,
    ) -> "FastTextKeyedVectors":
        wv = object.__new__(cls)
        wv._from_state(
            {
                "vector_size": own_rows.shape[1],
                "index_to_key": words,
                "expandos": {"count": counts},
                "vectors_vocab": own_rows,
                "stored_ngrams": ngram_rows,
                "stored_buckets": buckets,
                "ngram_seed": None,
                "min_n": min_n,
                "max_n": max_n,
                "bucket": bucket,
                "pruned": pruned,
            }
        )
        return wv

    def _snapshot_state(self) -> dict[str, Any]:
        state = super()._snapshot_state()
        state["stored_buckets"], state["stored_ngrams"] = self._ngrams
        if self.splitter:
            state["splitter"] = function_name(self.splitter)
        if (isinstance(self.vectors_vocab, np.ndarray) and self.vectors_vocab.itemsize > 2) or self.splitter:
            state["vectors"] = self.vectors
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Files and older pickles have the n-grams and `vectors` as plain attributes."""
        state = dict(state)
        if "_ngrams" not in state:
            state["_ngrams"] = NgramTable(state.pop("stored_buckets", None), state.pop("stored_ngrams"))
            matrix = state.pop("vectors", None)
            if matrix is None:
                state["_word_means"] = WordMeans(list(state["index_to_key"]), state["vectors_vocab"])
            else:
                state["_word_means"] = WordMeans(None, None, matrix)
        super().__setstate__(state)

    def _from_state(self, state: dict[str, Any]) -> None:
        blank = FastTextKeyedVectors(state["vector_size"], state["min_n"], 0, 0)
        defaults = Saveable._to_state(blank)
        del defaults["key_to_index"]
        self.__setstate__(defaults | state)
        stored, bucket = self.stored_buckets, checked("bucket", self.bucket)
        shapes = self.vectors_vocab.shape, self.stored_ngrams.shape
        if shapes != ((len(self), self.vector_size), (bucket if stored is None else len(stored), self.vector_size)):
            raise ValueError(f"rows of the shapes {shapes} do not fit the words and the buckets")
        if stored is not None and (np.diff(stored, prepend=-1, append=bucket) <= 0).any():
            raise ValueError("the stored buckets are not in order")
        checked("max_n", self.max_n)
        if not self._has_rows_for(len(self)):
            raise ValueError(f"{len(self)} keys of dimension {self.vector_size} come with {self.vectors.shape} vectors")
