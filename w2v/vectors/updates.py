"""Adding keys and assigning vectors."""

import copy
import warnings
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from w2v.kernels.matrices import with_random_rows
from w2v.vectors import edits
from w2v.vectors.attributes import AttributeStore
from w2v.vectors.edits import KeyOrder, NotedRows
from w2v.vectors.keys import Key, first_rows_by_key, rows_by_key
from w2v.vectors.quantized import Matrix
from w2v.vectors.settling import GROWTH


def with_room(matrix: Matrix, n_rows: int) -> np.ndarray:
    """Return the matrix or, if it is read-only or has fewer rows, a copy that can be written, padded with zeros."""
    if isinstance(matrix, np.ndarray) and matrix.flags.writeable and len(matrix) >= n_rows:
        return matrix
    missing = max(n_rows - len(matrix), 0)
    return np.pad(np.asarray(matrix), ((0, missing), (0, 0)))


def _take_or_draw(matrix: Matrix, rows: np.ndarray, seed: int) -> np.ndarray:
    """Return a new matrix of these rows. Each -1 gets the random row that belongs to its place."""
    is_known = rows >= 0
    n_known = int(np.count_nonzero(is_known))
    if edits.is_identity(rows[:n_known], n_known):
        return with_random_rows(np.asarray(matrix[:n_known]), np.arange(n_known, len(rows)), seed)
    resized = with_random_rows(np.asarray(matrix[:0]), np.arange(len(rows)), seed)
    resized[is_known] = matrix[rows[is_known]]
    return resized


class WritableStore(AttributeStore):
    """The part of `KeyedVectors` that adds keys and changes vectors."""

    next_index = 0
    """The first of the `count` preallocated rows that `add_vector` has not filled."""

    def __setitem__(self, keys: Key | Iterable[Key], weights: ArrayLike) -> None:
        """Assign to the key that `wv[key]` reads, which `preparation` may decide. Any other key is added as it is."""
        targets = []
        for key in self._keys_for(keys, weights):
            prepared = self.prepared_key(key)
            targets.append(prepared if prepared in self.key_to_index else key)
        self.add_vectors(targets, weights, replace=True)

    def _keys_for(self, keys: Key | Iterable[Key], weights: ArrayLike) -> list[Key]:
        is_new_tuple_key = isinstance(keys, tuple) and np.ndim(weights) == 1
        if is_new_tuple_key or self.is_one_key(keys):
            return [keys]
        return list(keys)

    def _as_rows(self, weights: ArrayLike, n_keys: int) -> np.ndarray:
        shape = (n_keys, self.vectors.shape[1])
        if not n_keys:
            return np.zeros(shape, self.vectors.dtype)
        rows = np.atleast_2d(np.asarray(weights, self.vectors.dtype))
        if rows.shape != shape:
            raise ValueError(f"{n_keys} keys need vectors of shape {shape}, not {rows.shape}")
        return rows

    def _append_keys(self, keys: Sequence[Key]) -> None:
        """The dict comes last, so that a key that another thread finds there has everything else."""
        first = len(self)
        key_to_index = self.key_to_index
        order = self._order.extended_by(keys)
        for name, array in self._other_arrays().items():
            if len(array) == first:
                fill = 1 if name in self._locks else 0
                padding = np.full((len(keys), *array.shape[1:]), fill, array.dtype)
                self._assign_array(name, np.concatenate([array, padding]))
        self.index_to_key.extend(keys)
        key_to_index.update(zip(keys, range(first, first + len(keys)), strict=True))
        self._note(order)

    def _append_random_rows(self, keys: Sequence[Key], seed: int) -> None:
        self.vectors = with_random_rows(self.vectors, np.arange(len(self), len(self) + len(keys)), seed)

    def _append_rows(self, keys: Sequence[Key], vectors: np.ndarray) -> None:
        self.vectors = np.concatenate([self.vectors, vectors])

    def add_keys(self, keys: Sequence[Key], seed: int = 0) -> None:
        """Append keys with fresh random vectors. Other threads may go on reading meanwhile.

        Parameters
        ----------
        keys : sequence
            Distinct keys that are not here yet. Their counts and other attributes start as 0.
        seed : int, default 0
            With a row's number, this decides its vector.
        """
        with GROWTH:
            self.settle()
            self._append_random_rows(keys, seed)
            self._append_keys(keys)

    def set_rows(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        """Assign vectors by row number. A read-only matrix is copied first.

        Parameters
        ----------
        rows : ndarray of int
            The rows, as `key_to_index` gives them.
        vectors : ndarray
            A vector for each.
        """
        matrix = with_room(self.vectors, len(self))
        self._write_rows("vectors", matrix, rows, vectors)
        if matrix is not self.vectors:
            self.vectors = matrix
        self.revision = object()

    def replace_vectors(self, vectors: np.ndarray) -> None:
        """Make a matrix the `vectors` of settled keys. The earlier arrays are left as they are.

        Parameters
        ----------
        vectors : ndarray
            A row for each key. It is not copied.
        """
        self.vectors = vectors
        self.note_change()

    def _write_rows(self, name: str, matrix: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
        """Rows that still belong to their noted keys are noted again, so that their new values look like no edit."""
        matrix[rows] = values
        if name not in self._noted:
            self._noted = self._noted | {name: NotedRows(self._order)}
        noted = self._noted[name]
        has_noted_length = len(matrix) == len(noted.order.keys) == len(self)
        if has_noted_length and all(self._has_not_moved(row, noted.order) for row in rows.tolist()):
            noted.note_rows(matrix, rows)

    def _has_not_moved(self, row: int, order: KeyOrder) -> bool:
        """Whether the row has the key that it had in this order, or that key under a new name."""
        key = self.index_to_key[row]
        earlier_key = order.keys[row]
        if key == earlier_key:
            return True
        return key not in order.rows and earlier_key not in self.key_to_index

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        """Add one key, in the next preallocated row or else at the end, or replace its vector.

        Appending copies the matrix, so give many keys to `add_vectors`, or preallocate rows with `count`.

        Parameters
        ----------
        key : hashable
            The key, which is taken as it is, without any preparation.
        vector : array_like
            Its vector.

        Returns
        -------
        int
            The key's row.

        Raises
        ------
        ValueError
            If the vector has another dimension.
        """
        row = self.next_index
        has_free_row = row < len(self) and self.index_to_key[row] is None
        if key in self.key_to_index or not has_free_row:
            self.add_vectors([key], np.asarray(vector)[None], replace=True)
            return self.key_to_index[key]
        vectors = self._as_rows(vector, 1)
        self.index_to_key[row] = key
        self._note_filled(row)
        self.set_rows(np.array([row]), vectors)
        self.key_to_index[key] = row
        self.next_index = row + 1
        return row

    def add_vectors(
        self,
        keys: Key | Iterable[Key],
        weights: ArrayLike,
        extras: Mapping[str, Sequence[object] | np.ndarray] | None = None,
        replace: bool = False,
    ) -> None:
        """Append keys with their vectors.

        Parameters
        ----------
        keys : hashable or iterable
            One key or several. They are taken as they are, without any preparation.
        weights : array_like
            A vector for each key.
        extras : dict, optional
            For attributes such as "count", a value for each key.
        replace : bool, default False
            Whether keys that are here already get the new vectors. Of a key that is given twice, the last counts
            when replacing, and otherwise the first.

        Raises
        ------
        ValueError
            If the vectors or the extras do not fit the keys. Nothing is changed then.

        Examples
        --------
        >>> wv = KeyedVectors(2)
        >>> wv.add_vectors(["oak", "elm"], [[1, 0], [0, 1]], extras={"count": [7, 3]})
        """
        keys = self._keys_for(keys, weights)
        vectors = self._as_rows(weights, len(keys))
        extras = extras or {}
        for attr, values in extras.items():
            if len(values) != len(keys):
                raise ValueError(f"there are {len(keys)} keys but {len(values)} values of {attr!r}")
        places = rows_by_key(keys) if replace else first_rows_by_key(keys)
        new_keys = [key for key in dict.fromkeys(keys) if key not in self.key_to_index]
        replaced_keys = [key for key in places if key in self.key_to_index] if replace else []
        with GROWTH:
            if new_keys:
                if not self.is_settled():
                    self.settle()
                self._append_rows(new_keys, vectors[[places[key] for key in new_keys]])
                self._append_keys(new_keys)
            if replaced_keys:
                rows = np.array([self.key_to_index[key] for key in replaced_keys], np.int64)
                self.set_rows(rows, vectors[[places[key] for key in replaced_keys]])
        for attr, values in extras.items():
            for key in new_keys + replaced_keys:
                self.set_vecattr(key, attr, values[places[key]])

    def _resizable_matrix(self) -> tuple[str, Matrix]:
        """The matrix in which `resize_vectors` draws rows, and its name."""
        return self._leading_matrix()

    def resize_vectors(self, seed: int = 0) -> None:
        """Give each key that has no row yet a fresh random one, and settle the vectors.

        Parameters
        ----------
        seed : int, default 0
            With a row's number, this decides its vector.
        """
        with GROWTH:
            name, matrix = self._resizable_matrix()
            noted = self._noted_rows(name)
            key_to_index = self.key_to_index
            if len(matrix) == len(noted.order.keys) != len(self):
                key_to_index = noted.order.rows  # a new dict has the rows of the matrix that is yet to be made
            edit = edits.work_out(self.index_to_key, key_to_index, matrix, noted)
            resized: WritableStore = copy.copy(self)
            resized._adopt(edit, name, _take_or_draw(matrix, edit.rows, seed))
            self.replace_with(resized)

    def unit_normalize_all(self) -> None:
        """Scale every vector to length 1. The lengths are lost, so training should not go on afterwards."""
        if not self.is_settled():
            self.settle()
        self.vectors = self.get_normed_vectors().astype(self.vectors.dtype, copy=False)
        self.note_change()

    def init_sims(self, replace: bool = False) -> None:
        """Warn that this method of gensim 3 is not needed.

        Parameters
        ----------
        replace : bool, default False
            Also call `unit_normalize_all`.
        """
        warnings.warn("init_sims is not needed; unit_normalize_all() is replace=True", DeprecationWarning, stacklevel=2)
        if replace:
            self.unit_normalize_all()
