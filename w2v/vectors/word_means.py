"""The words' vectors of a subword model, which are computed from its other rows, and kept in step with them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from w2v.kernels.matrices import with_random_rows
from w2v.vectors.buckets import bucket_places
from w2v.vectors.edits import KeyOrder, NotedRows
from w2v.vectors.keys import Key
from w2v.vectors.ngrams import Ngrams
from w2v.vectors.quantized import Matrix
from w2v.vectors.settling import GROWTH
from w2v.vectors.updates import WritableStore, with_room

BLOCK_WORDS = 1 << 16
LOOKUP_WORDS = 16
"""A lookup computes this many neighbouring rows, which costs little more than one."""


class WordMeans:
    """The matrix `vectors`, or what is needed to compute it as it would have been when this object was made.

    Computing it takes most of the time to open a large model, and lookups can do without it.
    """

    def __init__(self, words: list[Key], own_rows: Matrix, matrix: np.ndarray | None = None) -> None:
        self.words = words
        self.own_rows = own_rows
        self.matrix = matrix
        self.blocks: dict[int, np.ndarray] = {}
        """What lookups have computed, by its first row."""

    @classmethod
    def given(cls, matrix: np.ndarray) -> "WordMeans":
        """Return means that need no computing."""
        return cls([], np.zeros((0, 0)), matrix)


@dataclass(frozen=True, eq=False)
class NgramPlaces:
    """What `ngram_rows` returned, and all that it depended on."""

    words: list[Key]
    hashing: tuple[object, ...]
    stored_buckets: np.ndarray | None
    rows: np.ndarray
    offsets: np.ndarray

    def rows_among(self, stored_buckets: np.ndarray | None, n_buckets: int) -> np.ndarray | None:
        """Return `rows` for a table that stores these buckets, or None if it lacks any of the earlier ones."""
        if self.stored_buckets is None:
            return self.rows if stored_buckets is None else None
        if stored_buckets is not None and np.array_equal(stored_buckets, self.stored_buckets):
            return self.rows
        new_places = bucket_places(self.stored_buckets, stored_buckets, n_buckets)
        if new_places.min(initial=0) < 0:
            return None
        return new_places.astype(np.int32)[self.rows]


class SubwordStore(Ngrams, WritableStore):
    """The part of `FastTextKeyedVectors` that computes `vectors`, and changes the own rows when it is assigned to."""

    vectors_vocab: np.ndarray
    """The words' own rows. `vectors` holds their means with the n-grams."""
    _word_means = WordMeans.given(np.zeros((0, 0)))
    _ngram_places: NgramPlaces | None = None

    @property
    def vectors(self) -> np.ndarray:
        """Each word's mean of its own row and its n-grams' rows. It is computed on first use."""
        means = self._word_means
        matrix = means.matrix
        if matrix is None:
            matrix = self._compute(means)
        noted = self._noted.get("vectors")
        if noted is not None and noted.shape is None and noted.order.keys is means.words:
            noted.note(matrix)
        return matrix

    @vectors.setter
    def vectors(self, matrix: np.ndarray) -> None:
        if self._word_means.matrix is None:
            _ = self.vectors  # the earlier vectors show which keys are renamed
        self._word_means = WordMeans.given(matrix)

    def _compute(self, means: WordMeans) -> np.ndarray:
        own_rows = means.own_rows
        noted = self._noted_rows("vectors_vocab")
        if noted.is_of(own_rows) and noted.order.keys == means.words:
            own_rows = noted.in_noted_order(own_rows)
        matrix = np.empty(own_rows.shape, np.float32)
        for start in range(0, len(matrix), BLOCK_WORDS):
            rows = slice(start, start + BLOCK_WORDS)
            matrix[rows] = self._means(means.words[rows], own_rows[rows])
        with GROWTH:
            if means.matrix is None:  # another thread may have been quicker
                means.matrix = matrix
                means.blocks = {}
            return means.matrix

    def adjust_vectors(self) -> None:
        """Have `vectors` follow changes to `vectors_vocab` and the n-grams.

        Raises
        ------
        ValueError
            If the keys were edited in a way that `settled` refuses.
        """
        with GROWTH:
            order = self._order
            own_rows = self.vectors_vocab
            if not self._keys_are_unedited() or len(own_rows) != len(self):
                # The other arrays stay as they are, since the program may be about to move them itself.
                settled: SubwordStore = self.settled()
                order = settled.key_order()
                own_rows = settled.vectors_vocab
                self._take_keys(order, settled.key_to_index)
            self._word_means = WordMeans(order.keys, own_rows)
            self._noted = self._noted | {"vectors": NotedRows(order)}
            self.note_change()

    def ngram_rows_of_keys(self) -> tuple[np.ndarray, np.ndarray]:
        """Return `ngram_rows` of all the keys of settled vectors. The arrays are shared, and must not be changed.

        They are kept, so that the next run of training need only hash the keys that have been appended since.
        """
        keys = self.index_to_key
        if self.splitter is not None or self.pruned:  # then a word's buckets depend on more than its spelling
            return self.ngram_rows(keys)
        hashing = self.min_n, self.max_n, self.bucket, self.ngram_encoding
        kept = self._ngram_places
        found = None
        if kept is not None and kept.hashing == hashing:
            found = self._extended(kept)
        rows, offsets = found or self.ngram_rows(keys)
        if kept is None or rows is not kept.rows:
            stored = None if self.stored_buckets is None else self.stored_buckets.copy()
            self._ngram_places = NgramPlaces(list(keys), hashing, stored, rows, offsets)
        return rows, offsets

    def _extended(self, kept: NgramPlaces) -> tuple[np.ndarray, np.ndarray] | None:
        """`ngram_rows` of all the keys, or None if keys or buckets have done more than grow since these were kept."""
        keys = self.index_to_key
        new_keys = keys[len(kept.words) :]
        old_keys = keys[: len(kept.words)] if new_keys else keys
        if old_keys != kept.words:
            return None
        new_rows, new_offsets = self.ngram_rows(new_keys)  # first, since it may store more buckets
        old_rows = kept.rows_among(self.stored_buckets, self.bucket)
        if old_rows is None:
            return None
        if not new_keys:
            return old_rows, kept.offsets
        return np.concatenate([old_rows, new_rows]), np.concatenate([kept.offsets, len(old_rows) + new_offsets[1:]])

    def vectors_at(self, rows: list[int]) -> np.ndarray:
        means = self._word_means
        if means.matrix is not None:
            return means.matrix[rows]
        return self._means([means.words[row] for row in rows], means.own_rows[rows])

    def _vector_of(self, key: Key) -> np.ndarray:
        row = self.key_to_index.get(key)
        if row is None:
            row = self.get_index(key, -1 if key in self else None)
        if row < 0 and self.is_stop_word(key):
            return np.zeros(self.vector_size, np.float32)
        if row < 0:
            return self._means([self.prepared_key(key)])[0]
        means = self._word_means
        if means.matrix is not None:
            return means.matrix[row]
        start = row - row % LOOKUP_WORDS
        block = means.blocks.get(start)
        if block is None:
            rows = slice(start, start + LOOKUP_WORDS)
            block = self._means(means.words[rows], means.own_rows[rows])
            means.blocks[start] = block
        return block[row - start]

    def _vectors_of_tokens(self, tokens: Sequence[Key]) -> np.ndarray:
        vectors = super()._vectors_of_tokens(tokens)
        unknown = [
            place
            for place, token in enumerate(tokens)
            if token not in self.key_to_index and not self.is_stop_word(token)
        ]
        if unknown:
            vectors[unknown] = self._means([tokens[place] for place in unknown])
        return vectors

    def _other_arrays(self) -> dict[str, Matrix]:
        own_rows = self.vectors_vocab
        return super()._other_arrays() | {"vectors_vocab": np.asarray(own_rows) if type(own_rows) is list else own_rows}

    def _assign_array(self, name: str, array: np.ndarray) -> None:
        if name == "vectors_vocab":
            self.vectors_vocab = array
        else:
            super()._assign_array(name, array)

    def _matrix_if_computed(self) -> Matrix | None:
        return self._word_means.matrix

    def _note(self, order: KeyOrder) -> None:
        if self._word_means.matrix is None:
            self._word_means.words = order.keys  # the same words, but as the list by which `vectors` knows its note
        super()._note(order)

    def _has_shape(self, n_keys: int) -> bool:
        means = self._word_means
        matrices = (self.vectors_vocab, means.own_rows if means.matrix is None else means.matrix)
        if any(isinstance(matrix, list) or matrix.shape != (n_keys, self.vector_size) for matrix in matrices):
            return False
        return self.stored_ngrams.shape[1] == self.vector_size

    def _means_are_unedited(self) -> bool:
        if self._word_means.matrix is None:
            return True
        return not isinstance(self.vectors, list) and self._noted_rows("vectors").is_unchanged(self.vectors)

    def _leading_matrix(self) -> tuple[str, Matrix]:
        """The own rows lead if the program has edited them and not `vectors`, which is then computed again."""
        own_rows = self._other_arrays()["vectors_vocab"]
        if not self._noted_rows("vectors_vocab").is_unchanged(own_rows) and self._means_are_unedited():
            return "vectors_vocab", own_rows
        return super()._leading_matrix()

    def _resizable_matrix(self) -> tuple[str, Matrix]:
        """New words get random own rows, as in training, unless the program has assigned `vectors`."""
        if self._means_are_unedited():
            return "vectors_vocab", self._other_arrays()["vectors_vocab"]
        return super()._resizable_matrix()

    def _take_matrix(self, name: str, matrix: Matrix, taken: dict[str, np.ndarray | None]) -> None:
        self.vectors_vocab = self._other_arrays()["vectors_vocab"]  # type: ignore[assignment]
        if name == "vectors_vocab":
            self._assign_array(name, matrix)  # type: ignore[arg-type]
        self._check_widths(matrix.shape[1])
        if name == "vectors_vocab":
            self._word_means = WordMeans(self.index_to_key, matrix)
            return
        self._word_means = WordMeans.given(matrix)  # type: ignore[arg-type]
        own_rows_taken = taken["vectors_vocab"]
        if own_rows_taken is not None and (own_rows_taken < 0).any():
            new_rows = np.flatnonzero(own_rows_taken < 0)
            new_words = [self.index_to_key[row] for row in new_rows.tolist()]
            self.vectors_vocab[new_rows] = self._own_rows_for(new_words, matrix[new_rows])

    def _check_widths(self, width: int) -> None:
        if not len(self.stored_ngrams):
            self.stored_ngrams = np.zeros((0, width), np.float32)
        own_width = self.vectors_vocab.shape[1]
        ngram_width = self.stored_ngrams.shape[1]
        if own_width != width or ngram_width != width:
            raise ValueError(
                f"vectors, vectors_vocab and vectors_ngrams have {width}, {own_width} and {ngram_width} dimensions; "
                "give all three the same, or keep just the words' vectors with "
                "KeyedVectors.from_arrays(wv.index_to_key, wv.vectors)"
            )

    def _append_rows(self, keys: Sequence[Key], vectors: np.ndarray) -> None:
        own_rows = self._own_rows_for(keys, vectors).astype(self.vectors_vocab.dtype)
        super()._append_rows(keys, vectors)
        self.vectors_vocab = np.concatenate([self.vectors_vocab, own_rows])

    def _append_random_rows(self, keys: Sequence[Key], seed: int) -> None:
        if not len(self.stored_ngrams):
            self.ngram_seed = seed
        self.ngram_rows(keys)
        self.vectors_vocab = with_random_rows(self.vectors_vocab, np.arange(len(self), len(self) + len(keys)), seed)
        self._word_means = WordMeans([*self.index_to_key, *keys], self.vectors_vocab)

    def set_rows(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        words = [self.index_to_key[row] for row in rows.tolist()]
        own_rows = self._own_rows_for(words, vectors)
        noted_words = self._noted_rows("vectors_vocab").order.keys
        for row, word in zip(rows.tolist(), words, strict=True):
            if row < len(noted_words) and noted_words[row] not in (word, None):
                self.settle()  # the word's own row is still in another place
                break
        super().set_rows(rows, vectors)
        self.vectors_vocab = with_room(self.vectors_vocab, len(self))
        self._write_rows("vectors_vocab", self.vectors_vocab, rows, own_rows)

    def resize_vectors(self, seed: int = 0) -> None:
        with GROWTH:
            if not len(self.stored_ngrams):
                self.ngram_seed = seed
            known_words = self._order.rows
            super().resize_vectors(seed)
            self.ngram_rows([word for word in self.key_to_index if word not in known_words])
