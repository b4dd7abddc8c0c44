"""Keeping the arrays that have a row for each key in step with the keys, which programs filter and reorder."""

import operator
from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np


def source_rows(old_keys: Sequence[Hashable], new_keys: Sequence[Hashable]) -> np.ndarray:
    """For each new key, its row among the old keys, or -1. A key that was renamed in place keeps its row."""
    if old_keys == new_keys:
        return np.arange(len(new_keys))
    old_rows = {key: row for row, key in enumerate(old_keys) if key is not None}
    rows = np.array([old_rows.get(key, -1) for key in new_keys], np.int64)
    in_place = np.arange(len(rows))
    nothing_moved = ((rows == in_place) | (rows < 0)).all()
    if nothing_moved and len(old_keys) <= len(new_keys):
        rows[: len(old_keys)] = in_place[: len(old_keys)]
    return rows


def take_rows(array: np.ndarray, rows: np.ndarray, fill: float = 0) -> np.ndarray:
    """A copy of these rows. The row -1 is filled with `fill`."""
    found = rows >= 0
    if found.all():
        return array[rows]
    taken = np.full((len(rows), *array.shape[1:]), fill, array.dtype)
    taken[found] = array[rows[found]]
    return taken


def first_numbers(array: np.ndarray) -> np.ndarray:
    """A view of one value of each row."""
    return array if array.ndim == 1 else array[:, 0]


def is_mapped(array: np.ndarray) -> bool:
    return isinstance(array, np.memmap) and array.filename is not None


class KeyOrder:
    """The keys as they were at one time."""

    def __init__(self, keys: Sequence[Hashable]) -> None:
        self.keys = list(keys)

    @cached_property
    def rows(self) -> dict[Hashable, int]:
        return {key: row for row, key in enumerate(self.keys)}

    def fill(self, row: int, key: Hashable) -> None:
        """A preallocated row has been given its key."""
        if self.keys[row : row + 1] == [None]:
            self.keys[row] = key
            self.__dict__.pop("rows", None)


class Layout:
    """The keys that an array's rows belonged to when the two last agreed.

    A program that moves keys may or may not move the array's rows too. If the number of keys changed, the array's
    length tells which. Otherwise the `marks` do: they are one value of each row, as it was.
    """

    def __init__(self, order: KeyOrder, array: np.ndarray | None = None) -> None:
        self.order = order
        self.marks: np.ndarray | None = None
        if not isinstance(array, np.ndarray) or not array.size or len(array) != len(order.keys):
            return
        if array.ndim == 1 or not is_mapped(array):  # reading a column of a mapped matrix would read the whole file
            self.marks = np.array(first_numbers(array))

    def note_change(self, array: np.ndarray, rows: int | np.ndarray) -> None:
        """These rows were given new values, which is no sign of a new order."""
        if self.marks is not None and len(self.marks) == len(array):
            self.marks = self.marks.astype(array.dtype, copy=False)
            self.marks[rows] = first_numbers(array)[rows]

    def in_old_order(self, matrix: np.ndarray) -> np.ndarray:
        """The matrix, or if its rows have only been moved about in place, a copy with them moved back."""
        if self.marks is None or len(matrix) != len(self.marks) or not isinstance(matrix, np.ndarray):
            return matrix
        now = np.array(first_numbers(matrix))
        moved = np.flatnonzero(now != self.marks)
        if not len(moved) or not (now == self.marks[moved[0]]).any():
            return matrix
        places_now = moved[np.argsort(now[moved])]
        places_before = moved[np.argsort(self.marks[moved])]
        if not np.array_equal(now[places_now], self.marks[places_before]):
            return matrix
        rows = np.arange(len(matrix))
        rows[places_before] = places_now
        return matrix[rows]

    def _was_left_behind(self, array: np.ndarray, n_keys: int, moved: np.ndarray) -> bool:
        """Whether the array is still in the old order, judged by the rows whose keys have moved."""
        if len(array) != len(self.order.keys):
            return False
        if len(array) != n_keys:
            return True
        if self.marks is None:
            return not isinstance(array, np.ndarray) or (is_mapped(array) and array.flags.c_contiguous)
        now = first_numbers(array)[moved]
        before = self.marks[moved]
        if before.dtype.kind == "O":
            return all(map(operator.is_, now, before))
        return np.array_equal(now, before, equal_nan=now.dtype.kind == before.dtype.kind == "f")

    def sources(self, array: np.ndarray, keys: list[Hashable]) -> np.ndarray | None:
        """For each key, its row in the array or -1; None if the array already has the keys' order and length."""
        if len(array) == len(keys) and self.order.keys == keys:
            return None
        in_place = np.arange(len(keys))
        rows = source_rows(self.order.keys, keys)
        if self._was_left_behind(array, len(keys), np.flatnonzero(rows != in_place)):
            return rows
        if len(array) == len(keys):
            return None
        return np.where(in_place < len(array), in_place, -1)

    def source(self, array: np.ndarray, key: Hashable, row: int, n_keys: int) -> int:
        """What `sources` gives for the one key that is now in `row`, without going through the others."""
        old_keys = self.order.keys
        if row < len(old_keys) and old_keys[row] == key:
            return row
        old_row = self.order.rows.get(key)
        if old_row is not None and self._was_left_behind(array, n_keys, np.array([row, old_row])):
            return old_row
        return row
