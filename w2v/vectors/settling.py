"""The keys and the arrays that have a row for each, and bringing them back in step after a program's edits."""

import copy
import threading
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from w2v.vectors import edits
from w2v.vectors.edits import Edit, KeyOrder, NotedRows
from w2v.vectors.keys import Key, rows_by_key
from w2v.vectors.quantized import Matrix

GROWTH = threading.RLock()
"""Held while keys and rows are added, and by a reader that needs them to agree."""

Rows = TypeVar("Rows", bound="KeyedRows")


def attribute_name(attr: str) -> str:
    """Return the name under which an array of `expandos` is noted, and called in messages."""
    return f"expandos[{attr!r}]"


class KeyedRows:
    """As in gensim, the list of keys, the dict and the arrays are independent while a program edits them.

    Whatever needs them to agree calls `settled` or `settle`, which apply the rule in `w2v.vectors.edits`.
    """

    def __init__(self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32) -> None:
        self.vector_size = vector_size
        self.index_to_key: list[Key] = [None] * count
        self.key_to_index = {}
        self.expandos: dict[str, np.ndarray] = {}
        """Other attributes of the keys, such as `count`, each an array."""
        self.revision = object()
        """Replaced when rows may have changed, so that an approximate index knows to compare them again."""
        self._locks = {"vectors_lockf": np.ones(1, np.float32)}
        self._order = KeyOrder(self.index_to_key)
        """The keys when they last agreed with all the rows."""
        self._noted: dict[str, NotedRows] = {}
        """What each array held then, by its name. Copies share this dict and `_locks`, so both are only replaced."""
        self._noted_dict: dict[Key, int] | None = None
        self.vectors: np.ndarray = np.zeros((count, vector_size), dtype)

    @cached_property
    def key_to_index(self) -> dict[Key, int]:
        """Each key's row in `vectors`.

        Loaded vectors build it on first use, as it takes most of the time to open a large mapped file.
        """
        rows = rows_by_key(self._order.keys)
        self._noted_dict = vars(self).setdefault("key_to_index", rows)  # another thread may have been quicker
        return self._noted_dict

    def _dict_if_built(self) -> dict[Key, int] | None:
        """A property would tell this without `vars`, but would slow every lookup."""
        return vars(self).get("key_to_index")

    @property
    def vectors_lockf(self) -> np.ndarray:
        """The fraction of its updates that each row takes in training, or one fraction for all. `freeze` sets it."""
        return self._locks["vectors_lockf"]

    @vectors_lockf.setter
    def vectors_lockf(self, locks: np.ndarray) -> None:
        self._set_locks("vectors_lockf", locks)

    def _set_locks(self, name: str, locks: np.ndarray) -> None:
        """The first locks for each key are noted at once, so that they follow a later edit of the keys."""
        self._locks = self._locks | {name: locks}
        if name not in self._noted and name in self._other_arrays() and self._keys_are_unedited():
            self._noted = self._noted | {name: NotedRows(self._order, np.asanyarray(locks))}

    def __len__(self) -> int:
        return len(self.index_to_key)

    def replace_with(self: Rows, other: Rows) -> None:
        """Take over all that other vectors hold, in one step, so that other threads see all of it or none.

        Parameters
        ----------
        other : KeyedVectors
            Vectors of the same class. The two then share their lists and arrays.
        """
        attributes = vars(other).copy()
        vars(self).update(attributes)
        if "key_to_index" not in attributes:
            vars(self).pop("key_to_index", None)

    def _other_arrays(self) -> dict[str, Matrix]:
        """Besides `vectors`, the arrays that have a row for each key."""
        arrays: dict[str, Matrix] = {}
        for attr, values in self.expandos.items():
            arrays[attribute_name(attr)] = np.asanyarray(values)
        for name, locks in self._locks.items():
            # Locks of any other length are left for training to refuse.
            if np.size(locks) > 1 and len(locks) in (len(self), len(self._order.keys)):
                arrays[name] = np.asanyarray(locks)
        return arrays

    def _assign_array(self, name: str, array: np.ndarray) -> None:
        """Replace one of `_other_arrays`."""
        if name in self._locks:
            self._locks = self._locks | {name: array}
        for attr in self.expandos:
            if attribute_name(attr) == name:
                self.expandos[attr] = array

    def _take_other_rows(self, name: str, array: Matrix, rows: np.ndarray) -> None:
        """Keep these rows of one of `_other_arrays`. New keys get zeros, or as locks ones."""
        fill = 1 if name in self._locks else 0
        self._assign_array(name, edits.take_rows(array, rows, fill))

    def _matrix_if_computed(self) -> Matrix | None:
        return self.vectors

    def _note(self, order: KeyOrder) -> None:
        """Remember that the dict and every array are in this order, which is that of `index_to_key`."""
        noted = {name: NotedRows(order, array) for name, array in self._other_arrays().items()}
        noted["vectors"] = NotedRows(order, self._matrix_if_computed())
        self._noted = noted
        self._order = order
        self._noted_dict = self._dict_if_built()
        self.revision = object()

    def _note_filled(self, row: int) -> None:
        """If this row was preallocated, remember the key that it has been given."""
        self._order.fill(row, self.index_to_key[row])
        for noted in self._noted.values():
            noted.order.fill(row, self.index_to_key[row])

    def _noted_rows(self, name: str) -> NotedRows:
        return self._noted.get(name) or NotedRows(self._order)

    def note_change(self) -> None:
        """Tell the vectors that their rows have new values, as training does after writing into the matrix.

        An approximate index then compares all rows again, and a key that is renamed later is recognised.
        """
        with GROWTH:
            if self.is_settled():
                self._note(self._order)
            else:
                self.revision = object()

    def _keys_are_unedited(self) -> bool:
        return isinstance(self.index_to_key, list) and self.index_to_key == self._order.keys

    def _has_shape(self, n_keys: int) -> bool:
        return not isinstance(self.vectors, list) and self.vectors.shape == (n_keys, self.vector_size)

    def _arrays_are_in_step(self) -> bool:
        if not self._keys_are_unedited() or not self._has_shape(len(self)):
            return False
        if any(noted.order is not self._order for noted in self._noted.values()):
            return False
        return all(len(array) == len(self) for array in self._other_arrays().values())

    def _dict_is_in_step(self) -> bool:
        """Go through the whole dict, once the list is known to be unedited."""
        rows = self._dict_if_built()
        keys = self.index_to_key
        if rows is None:
            return True
        if len(rows) != len(keys):
            return False
        if list(rows) == keys:
            return list(rows.values()) == list(range(len(keys)))
        return all(rows.get(key) == row for row, key in enumerate(keys))

    def is_settled(self) -> bool:
        """Return whether the keys are as they were and every array has a row for each.

        This is quick, because it does not go through `key_to_index` unless another dict has been assigned.
        """
        if not self._arrays_are_in_step():
            return False
        rows = self._dict_if_built()
        if rows is None or (rows is self._noted_dict and len(rows) == len(self)):
            return True
        return self._dict_is_in_step()

    def settled(self: Rows) -> Rows:
        """Return these vectors with one row of every array for each key, in the order of `index_to_key`.

        Each key has the vector that `key_to_index` gives it, unless the list and the matrix were changed together
        and the dict was not. Its count, lock and other rows are those of the earlier key that had this vector or,
        if the vector is new, this name. An array that you have put in the new order yourself stays as it is.

        Returns
        -------
        KeyedVectors
            This object if nothing was edited, and otherwise a copy that shares the arrays that needed no change.

        Raises
        ------
        ValueError
            If a key has no vector, or the edit is ambiguous. The message says what to assign.
        """
        with GROWTH:
            if self._arrays_are_in_step() and self._dict_is_in_step():
                return self
            settled = copy.copy(self)
            KeyedRows._apply_edit(settled)
            return settled

    def settle(self) -> None:
        """Put every array in the order of `index_to_key`, as `settled` describes. Training does this first.

        Raises
        ------
        ValueError
            If a key has no vector, or the edit is ambiguous. Nothing is changed then.
        """
        with GROWTH:
            settled = self.settled()
            if settled is self:
                self._note(self._order)
            else:
                self.replace_with(settled)

    def snapshot(self: Rows) -> Rows:
        """Return a settled copy that keeps its keys while another thread adds some. It shares the rows."""
        with GROWTH:
            snapshot = copy.copy(self.settled())
            KeyedRows._stop_sharing_keys(snapshot)
            return snapshot

    def _stop_sharing_keys(self) -> None:
        self.index_to_key = list(self.index_to_key)
        self.expandos = dict(self.expandos)
        rows = self._dict_if_built()
        if rows is None:
            return
        if len(rows) == len(self) and None not in self.index_to_key:
            del self.key_to_index  # it is built again if it is used
        else:
            self.key_to_index = dict(rows)

    def key_order(self) -> KeyOrder:
        """Return a record of the keys as they are now, for `earlier_rows`.

        A model keeps one beside its own rows for the keys, such as its output vectors.
        """
        with GROWTH:
            if self.is_settled():
                return self._order
            settled: KeyedRows = self.settled()
            return settled._order

    def earlier_rows(self, order: KeyOrder) -> np.ndarray | None:
        """Return the row that each key had at an earlier time, following any key that was renamed.

        Parameters
        ----------
        order : KeyOrder
            What `key_order` returned at that time.

        Returns
        -------
        ndarray or None
            A row for each key of `settled()`, or -1 for a new key. None if every key is where it was.

        Raises
        ------
        ValueError
            If a key has no vector, or the edit is ambiguous.
        """
        return self.key_order().rows_in(order)

    def _leading_matrix(self) -> tuple[str, Matrix]:
        """The matrix that says what the keys' vectors are, and its name."""
        if isinstance(self.vectors, list):
            return "vectors", np.asarray(self.vectors)
        return "vectors", self.vectors

    def _work_out_edit(self) -> Edit:
        name, matrix = self._leading_matrix()
        if matrix.ndim != 2:
            raise ValueError(f"{name} must be a matrix with a row for each key, but has the shape {matrix.shape}")
        return edits.work_out(self.index_to_key, self.key_to_index, matrix, self._noted_rows(name))

    def _apply_edit(self) -> None:
        """Make everything agree with the keys. This replaces attributes, and changes no array, list or dict."""
        edit = self._work_out_edit()
        name, matrix = self._leading_matrix()
        if (edit.rows < 0).any():
            raise ValueError(
                f"the key {edit.order.keys[edit.rows.argmin()]!r} has no row among the {len(matrix)} vectors; add one "
                "to vectors, give its row in key_to_index, or call resize_vectors() for a random one"
            )
        if not edits.is_identity(edit.rows, len(matrix)):
            matrix = matrix[edit.rows]
        self._adopt(edit, name, matrix)

    def _adopt(self, edit: Edit, leading_name: str, matrix: Matrix) -> None:
        """Take the edit's keys and their matrix, and have the other arrays follow."""
        arrays = self._other_arrays()
        arrays.pop(leading_name, None)
        taken = {name: edits.rows_to_take(name, array, self._noted_rows(name), edit) for name, array in arrays.items()}
        self.expandos = dict(self.expandos)
        for name, rows in taken.items():
            if rows is not None:
                self._take_other_rows(name, arrays[name], rows)
        self._take_keys(edit.order, edit.key_to_index)
        self._take_matrix(leading_name, matrix, taken)
        self.vector_size = matrix.shape[1]
        self._note(edit.order)

    def _take_keys(self, order: KeyOrder, key_to_index: dict[Key, int]) -> None:
        if not isinstance(self.index_to_key, list) or self.index_to_key != order.keys:
            self.index_to_key = list(order.keys)
        self.key_to_index = key_to_index

    def _take_matrix(self, name: str, matrix: Matrix, taken: dict[str, np.ndarray | None]) -> None:
        """Assign the leading matrix. `taken` has the rows that were taken of each other array."""
        self.vectors = matrix  # type: ignore[assignment]

    def _keep_rows(self, rows: np.ndarray) -> None:
        """Keep these rows of settled vectors, in this order."""
        keys = [self.index_to_key[row] for row in rows.tolist()]
        order = self._order.followed_by(keys, rows)
        vectors = self.vectors[rows]
        for name, array in self._other_arrays().items():
            self._take_other_rows(name, array, rows)
        self.vectors = vectors
        self.index_to_key = keys
        self.key_to_index = rows_by_key(keys)
        self._note(order)
