"""The rule for vectors that a program has edited, as gensim lets it. Nothing here changes an array.

1. The keys are those of `index_to_key`, and each has the row of the matrix that `key_to_index` gives it, unless the
   list and the matrix were changed together and the dict was left behind (`find_rows`).
2. A key continues the earlier key that had its vector or, if its vector is new, the one that had its name
   (`find_earlier_rows`).
3. Counts, locks and every other array with a row for each key follow the keys, unless the program has put the array
   in the new order itself (`rows_to_take`).

Where the evidence does not decide, these functions raise ValueError and say what to assign. The evidence is a
`NotedRows` for each array, made whenever the keys and the rows are known to agree.
"""

import itertools
import operator
import weakref
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from w2v.vectors.keys import Key, rows_by_key
from w2v.vectors.quantized import Matrix

NO_ROW = -1
COPIED_COLUMNS = 4
"""A row is recognised by this many first numbers, which cost one read of memory and survive narrowing."""
COMPARED_COLUMNS = 16
"""The same for a matrix that need not be copied. Quantised rows need more numbers to tell them apart."""
ID_BLOCK = 1 << 32

_id_blocks = itertools.count()


class KeyOrder:
    """The keys as they were at one time.

    Each key has an id, which stays with it when it is moved or renamed. That links any two orders of the same
    vectors, however many edits lie between them.
    """

    def __init__(self, keys: Sequence[Key]) -> None:
        self.keys = list(keys)
        first_id = next(_id_blocks) * ID_BLOCK
        self.ids = np.arange(first_id, first_id + len(self.keys))

    @cached_property
    def rows(self) -> dict[Key, int]:
        """Each key's row."""
        rows = rows_by_key(self.keys)
        rows.pop(None, None)
        return rows

    def unfilled_rows(self) -> list[int]:
        """Return the rows that were preallocated, and have no key."""
        return [row for row, key in enumerate(self.keys) if key is None]

    def rows_named(self, keys: Sequence[Key]) -> np.ndarray:
        """Return the row of each of these keys, or -1."""
        rows = self.rows
        return np.array([rows.get(key, NO_ROW) for key in keys], np.int64)

    def followed_by(self, keys: Sequence[Key], earlier_rows: np.ndarray) -> "KeyOrder":
        """Return the order in which `keys[i]` continues the key in `earlier_rows[i]`, or is new if that is -1."""
        order = KeyOrder(keys)
        is_known = earlier_rows >= 0
        order.ids[is_known] = self.ids[earlier_rows[is_known]]
        return order

    def extended_by(self, keys: Sequence[Key]) -> "KeyOrder":
        """Return this order with new keys at its end."""
        order = KeyOrder([*self.keys, *keys])
        order.ids[: len(self.keys)] = self.ids
        return order

    def rows_in(self, earlier: "KeyOrder") -> np.ndarray | None:
        """Return each key's row in another order, or -1. Return None if the two have the same rows.

        A key whose id is not there takes the row of its name, or else its own place if that was preallocated,
        unless another key continues that row.
        """
        if self is earlier or np.array_equal(self.ids, earlier.ids):
            return None
        rows = np.full(len(self.keys), NO_ROW)
        _, here, there = np.intersect1d(self.ids, earlier.ids, return_indices=True)
        rows[here] = there
        unmatched = np.flatnonzero(rows < 0)
        if len(unmatched):
            named = earlier.rows_named([self.keys[row] for row in unmatched.tolist()])
            was_preallocated = np.isin(unmatched, earlier.unfilled_rows())
            candidates = np.where((named < 0) & was_preallocated, unmatched, named)
            rows[unmatched] = np.where(np.isin(candidates, there), NO_ROW, candidates)
        if is_identity(rows, len(earlier.keys)):
            return None
        return rows

    def fill(self, row: int, key: Key) -> None:
        """Give a preallocated row its key."""
        if row < len(self.keys) and self.keys[row] is None:
            self.keys[row] = key
            self.rows[key] = row


def is_identity(rows: np.ndarray, n_rows: int) -> bool:
    """Return whether taking these rows of an array of `n_rows` would give the same array."""
    return np.array_equal(rows, np.arange(n_rows))


def take_rows(array: Matrix, rows: np.ndarray, fill: float = 0) -> np.ndarray:
    """Return a copy of these rows. The row -1 is filled with `fill`."""
    found = rows >= 0
    if found.all():
        return array[rows]
    taken = np.full((len(rows), *array.shape[1:]), fill, array.dtype)
    taken[found] = array[rows[found]]
    return taken


def _first_columns(array: Matrix, n_columns: int = COMPARED_COLUMNS) -> np.ndarray:
    """Return the first values of each row, as a matrix, whatever the array's number of dimensions."""
    values = np.asarray(array)
    if values.ndim != 2:
        values = values.reshape(len(values), values.size // max(len(values), 1))
    return values[:, :n_columns]


def _copy_columns(columns: np.ndarray) -> np.ndarray:
    """NumPy copies a short row several times sooner if it takes it for one item."""
    if columns.dtype.kind != "f" or columns.shape[1] < 2 or columns.strides[1] != columns.itemsize:
        return np.array(columns)
    rows = columns.view(f"V{columns.shape[1] * columns.itemsize}")
    return rows.copy().view(columns.dtype)


def _equal_rows(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    if first.dtype.kind == "O" or second.dtype.kind == "O":
        return np.fromiter(map(operator.is_, first[:, 0], second[:, 0]), bool, len(first))
    both_nan = (first != first) & (second != second)
    return ((first == second) | both_nan).all(axis=1)


def _as_bytes(rows: np.ndarray) -> list[bytes]:
    return [row.tobytes() for row in np.ascontiguousarray(rows)]


class NotedRows:
    """What an array held when its rows last agreed with some keys."""

    def __init__(self, order: KeyOrder, array: Matrix | None = None) -> None:
        self.order = order
        self.shape: tuple[int, ...] | None = None
        """None while nothing is known of the array."""
        self._values: Matrix = np.zeros((0, 0))
        self._is_copy = False
        self._array: weakref.ref[Matrix] | None = None
        if array is not None:
            self.note(array)

    def note(self, array: Matrix) -> None:
        """Remember the array, if it has a row for each key."""
        if len(array) != len(self.order.keys):
            return
        # Reading a column of a mapped matrix would read the whole file, and a quantised one cannot change.
        is_mapped = isinstance(array, np.memmap) and array.filename is not None and array.ndim > 1
        self._is_copy = isinstance(array, np.ndarray) and not is_mapped
        self._values = _copy_columns(_first_columns(array, COPIED_COLUMNS)) if self._is_copy else array
        self._array = weakref.ref(array)
        self.shape = array.shape

    def note_rows(self, array: np.ndarray, rows: np.ndarray) -> None:
        """Remember new values of some rows. They are no sign of a new order."""
        values = self._values
        if not isinstance(values, np.ndarray) or not self._is_copy or array.shape != self.shape:
            self.note(array)
            return
        if values.dtype != array.dtype:
            values = values.astype(array.dtype)
            self._values = values
        if len(rows) == 1 and array.ndim <= 2:  # as in a loop over keys, which indexing by an array would slow
            row = rows.item()
            values[row] = array[row, :COPIED_COLUMNS] if array.ndim == 2 else array[row : row + 1]
        else:
            values[rows] = _first_columns(array[rows], COPIED_COLUMNS)
        self._array = weakref.ref(array)

    def is_of(self, array: Matrix) -> bool:
        """Return whether this is the very array that was noted, and not one assigned since."""
        return self._array is not None and self._array() is array

    def comparable(self, array: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """Return the first values of the array's rows, now and as noted, with one width and type."""
        before = _first_columns(self._values)
        now = _first_columns(array, before.shape[1])
        before = before[:, : now.shape[1]]
        if now.dtype.kind == before.dtype.kind == "f":
            narrower = now.dtype if now.itemsize < before.itemsize else before.dtype
            return now.astype(narrower, copy=False), before.astype(narrower, copy=False)
        return now, before

    def matches(self, array: Matrix, rows: np.ndarray, earlier_rows: np.ndarray) -> np.ndarray:
        """Return whether each of these rows holds what the earlier row did. A row that does not exist never does."""
        are_equal = np.zeros(len(rows), bool)
        if self.shape is not None:
            exist = (rows >= 0) & (rows < len(array)) & (earlier_rows >= 0)
            now, before = self.comparable(array)
            are_equal[exist] = _equal_rows(now[rows[exist]], before[earlier_rows[exist]])
        return are_equal

    def is_unchanged(self, array: Matrix) -> bool:
        """Return whether the array has the shape and the rows that were noted."""
        if array.shape != self.shape:
            return False
        return bool(_equal_rows(*self.comparable(array)).all())

    def in_noted_order(self, array: Matrix) -> Matrix:
        """Return the array or, if its rows have only been moved about in place, a copy with them moved back."""
        if not self._is_copy or array.shape != self.shape:
            return array
        now, before = self.comparable(array)
        changed = np.flatnonzero(~_equal_rows(now, before))
        if not len(changed) or not (now[changed] == before[changed[0]]).all(axis=1).any():
            return array
        places = dict(zip(_as_bytes(now[changed]), changed.tolist(), strict=True))
        rows = np.arange(len(array))
        rows[changed] = [places.get(values, NO_ROW) for values in _as_bytes(before[changed])]
        if (rows < 0).any():
            return array
        return array[rows]


@dataclass(frozen=True)
class Edit:
    """What a program has made of the keys."""

    order: KeyOrder
    """The keys now."""
    key_to_index: dict[Key, int]
    """Each key's place in `order`, and the places of any other names that the dict has for them."""
    rows: np.ndarray
    """Each key's row in the matrix as it is now, or -1 if it has none."""
    undecided: list[Key]
    """The keys that may be new or renamed."""


def work_out(keys: Sequence[Key], key_to_index: dict[Key, int], matrix: Matrix, noted: NotedRows) -> Edit:
    """Apply the first two parts of the rule to the list, the dict and the matrix as they are now."""
    keys, rows = find_rows(list(keys), key_to_index, matrix, noted)
    earlier_rows, undecided = find_earlier_rows(keys, rows, matrix, noted)
    return Edit(
        order=noted.order.followed_by(keys, earlier_rows),
        key_to_index=_new_dict(keys, rows, key_to_index, noted.order),
        rows=rows,
        undecided=[keys[place] for place in undecided],
    )


def find_rows(
    keys: list[Key], key_to_index: dict[Key, int], matrix: Matrix, noted: NotedRows
) -> tuple[list[Key], np.ndarray]:
    """Return the keys that stay, and each one's row in the matrix or -1."""
    places = np.arange(len(keys))
    rows = np.array([key_to_index.get(key, NO_ROW) for key in keys], np.int64)
    in_dict = rows >= 0
    disputed = np.flatnonzero(in_dict & (rows != places))
    list_fits_matrix = len(keys) == len(matrix)
    if list_fits_matrix and keys != noted.order.keys and _dict_is_stale(keys, rows, disputed, matrix, noted):
        return keys, places

    rows_in_use = set(key_to_index.values())
    nothing_moved = not len(disputed) and (list_fits_matrix or len(keys) >= len(noted.order.keys))
    stays = np.ones(len(keys), bool)
    for place in np.flatnonzero(~in_dict).tolist():
        key = keys[place]
        was_known = key in noted.order.rows
        if was_known and (place not in rows_in_use or not nothing_moved):
            stays[place] = False  # it was deleted from the dict
        elif nothing_moved:
            rows[place] = place  # it was renamed or appended, or it is a preallocated place
    rows[rows >= len(matrix)] = NO_ROW
    return list(itertools.compress(keys, stays)), rows[stays]


def _dict_is_stale(keys: list[Key], rows: np.ndarray, disputed: np.ndarray, matrix: Matrix, noted: NotedRows) -> bool:
    """Where the list and the dict disagree, the one that leads more keys to their earlier vectors is right."""
    disputed_keys = [keys[place] for place in disputed.tolist()]
    are_listed_twice = [
        row < len(keys) and keys[row] == key for key, row in zip(disputed_keys, rows[disputed].tolist(), strict=True)
    ]
    if all(are_listed_twice):
        return False
    earlier_rows = noted.order.rows_named(disputed_keys)
    for_list = np.count_nonzero(noted.matches(matrix, disputed, earlier_rows))
    for_dict = np.count_nonzero(noted.matches(matrix, rows[disputed], earlier_rows))
    if for_list != for_dict:
        return bool(for_list > for_dict)
    if len(matrix) != len(noted.order.keys):
        return True
    if noted.is_of(matrix) and noted.is_unchanged(matrix):
        return False
    raise ValueError(
        f"index_to_key and key_to_index disagree on the row of {disputed_keys[0]!r}, and the vectors do not show which "
        "is right; if they are in the order of the list, assign "
        "wv.key_to_index = {key: row for row, key in enumerate(wv.index_to_key)}"
    )


def _new_dict(keys: list[Key], rows: np.ndarray, key_to_index: dict[Key, int], earlier: KeyOrder) -> dict[Key, int]:
    """A name that is only in the dict stays, as another name of the listed key that has its row."""
    new_dict = rows_by_key(keys)
    new_dict.pop(None, None)
    unlisted = [name for name in key_to_index if name not in new_dict]
    if not unlisted:
        return new_dict
    places_by_dict = {key_to_index[key]: place for key, place in new_dict.items() if key in key_to_index}
    places_by_row = rows_by_key(rows.tolist())
    for name in unlisted:
        row = key_to_index[name]
        if row in places_by_dict:
            new_dict[name] = places_by_dict[row]
        elif row in places_by_row and name not in earlier.rows:
            new_dict[name] = places_by_row[row]
    return new_dict


def find_earlier_rows(
    keys: list[Key], rows: np.ndarray, matrix: Matrix, noted: NotedRows
) -> tuple[np.ndarray, list[int]]:
    """Return the earlier row that each key continues, or -1, and the places of the keys for which that is in doubt."""
    earlier_keys = noted.order.keys
    if keys == earlier_keys:
        return np.arange(len(keys)), []
    named = noted.order.rows_named(keys)
    places = np.arange(len(keys))
    earlier_rows = np.where(noted.matches(matrix, rows, named), named, NO_ROW)
    nothing_moved = len(keys) >= len(earlier_keys) and bool(((named < 0) | (named == places)).all())
    alike = _match_by_vector(earlier_rows, rows, matrix, noted, nothing_moved)
    some_vectors_are_known = bool((earlier_rows >= 0).any())

    by_name = (earlier_rows < 0) & ~np.isin(named, earlier_rows)
    earlier_rows[by_name] = named[by_name]

    is_continued = np.isin(np.arange(len(earlier_keys)), earlier_rows)
    is_continued[noted.order.unfilled_rows()] = True
    unmatched = np.flatnonzero((earlier_rows < 0) & (rows >= 0))
    if is_continued.all():
        return earlier_rows, []
    if some_vectors_are_known:
        return earlier_rows, [place for place in alike if earlier_rows[place] < 0]
    if nothing_moved and noted.is_of(matrix):  # the matrix was scaled in place, say, and keys renamed in place
        earlier_rows[: len(earlier_keys)] = places[: len(earlier_keys)]
        return earlier_rows, []
    return earlier_rows, unmatched.tolist()


def _match_by_vector(
    earlier_rows: np.ndarray, rows: np.ndarray, matrix: Matrix, noted: NotedRows, nothing_moved: bool
) -> list[int]:
    """Fill in `earlier_rows` for renamed keys. Return the places of those whose vector several earlier keys had."""
    unmatched = np.flatnonzero((earlier_rows < 0) & (rows >= 0))
    free_rows = set(range(len(noted.order.keys))).difference(earlier_rows.tolist())
    if not len(unmatched) or not free_rows or noted.shape is None:
        return []
    now, before = noted.comparable(matrix)
    earlier_vectors = _as_bytes(before)
    n_owners = Counter(earlier_vectors)
    owner_of = {earlier_vectors[row]: row for row in free_rows}
    alike = []
    for place, vector in zip(unmatched.tolist(), _as_bytes(now[rows[unmatched]]), strict=True):
        if nothing_moved and place in free_rows and earlier_vectors[place] == vector:
            earlier_rows[place] = place
            free_rows.remove(place)
        elif vector in owner_of and n_owners[vector] > 1:
            alike.append(place)
        elif owner_of.get(vector) in free_rows:
            earlier_rows[place] = owner_of[vector]
            free_rows.remove(owner_of[vector])
    return alike


def rows_to_take(name: str, array: Matrix, noted: NotedRows, edit: Edit) -> np.ndarray | None:
    """Return each key's row in another array, or -1. Return None if the array is in the keys' order already.

    `name` is the array as a program would write it after "wv.".
    """
    n_keys = len(edit.order.keys)
    n_earlier = len(noted.order.keys)
    advice = f"assign wv.{name} a new array in the order of index_to_key"
    rows = edit.order.rows_in(noted.order)
    if len(array) == n_keys and (rows is None or n_keys != n_earlier):
        return None
    if rows is None:
        rows = np.arange(n_keys)

    if len(array) != n_earlier:
        if not is_identity(rows[:n_earlier], n_earlier):
            raise ValueError(f"{name} has {len(array)} rows for {n_keys} keys, and there were {n_earlier}; {advice}")
        places = np.arange(n_keys)
        return np.where(places < len(array), places, NO_ROW)
    if len(array) == n_keys and not _was_left_behind(array, noted, rows, f"{name} has changed", advice):
        return None
    if edit.undecided:
        raise ValueError(
            f"the vector of {edit.undecided[0]!r} does not show whether it is a new key or which one was renamed; "
            f"{advice}, or rename keys in a step of its own, between two calls of wv.settle()"
        )
    return rows


def _was_left_behind(array: Matrix, noted: NotedRows, rows: np.ndarray, complaint: str, advice: str) -> bool:
    """Judge, by the rows whose keys have moved, whether an array of the right length is still in the old order."""
    moved = np.flatnonzero(rows != np.arange(len(rows)))
    for_old_order = np.count_nonzero(noted.matches(array, moved, moved))
    if for_old_order == len(moved):
        return True
    if not noted.is_of(array):
        return False
    for_new_order = np.count_nonzero(noted.matches(array, moved, rows[moved]))
    if for_old_order == for_new_order:
        raise ValueError(f"{complaint} in place and the keys have moved, so its order is in doubt; {advice}")
    return bool(for_old_order > for_new_order)
