"""Keys, their vectors and their other attributes: looking up and adding."""

import copy
import threading
import warnings
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from w2v.kernels.matrices import with_random_rows
from w2v.text.preparation import Preparation
from w2v.vectors import search
from w2v.vectors.layout import KeyOrder, Layout, source_rows, take_rows

INTEGERS = (int, np.integer)
KEY_TYPES = (str, bytes, *INTEGERS)
LOCK_NAMES = "vectors_lockf", "vectors_vocab_lockf"
GROWTH = threading.RLock()
"""Held while keys and rows are added, and by a reader that has found them to differ in number."""

V = TypeVar("V", bound="VectorStore")


class VectorStore:
    """As in gensim, the list of keys, the dict and the arrays are independent while a program edits them.

    Whatever needs them to agree calls `settled` or `settle`.
    """

    preparation: Preparation | None = None
    """How raw text became these keys, if w2v prepared it. Lookups apply it to a string that is not a key."""

    _order = KeyOrder(())  # until vectors that are being loaded have noted theirs
    _key_types: tuple[Hashable, frozenset[type]] = None, frozenset()

    def __init__(self, vector_size: int, count: int = 0, dtype: Any = np.float32, mapfile_path: None = None) -> None:
        self.vector_size = vector_size
        self.index_to_key: list[Any] = [None] * count
        self.key_to_index = {}
        self.next_index = 0
        """The first of the `count` preallocated rows that `add_vector` has not filled."""
        self.vectors: np.ndarray = np.zeros((count, vector_size), dtype)
        self.expandos: dict[str, np.ndarray] = {}
        """Other attributes of the keys, such as `count`, each an array."""
        self._order = KeyOrder(self.index_to_key)
        """The keys when they last agreed with the rows."""
        self._layouts: dict[str, Layout] = {}
        self._revision = object()
        """Replaced when rows may have changed, so that an approximate index knows to compare them again."""

    @cached_property
    def key_to_index(self) -> dict[Any, int]:
        """Loaded vectors build it on first use, as it takes most of the time to open a large mapped file."""
        keys = self._order.keys
        rows = dict(zip(keys, range(len(keys)), strict=True))
        return self.__dict__.setdefault("key_to_index", rows)  # another thread may have been quicker

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "_order" not in state:
            self._note_order()

    def _arrays_by_key(self) -> dict[str, np.ndarray]:
        """Besides `vectors`, the arrays that have a row for each key."""
        arrays = {f"expandos.{attr}": np.asanyarray(values) for attr, values in self.expandos.items()}
        for name in LOCK_NAMES:
            locks = np.asarray(self.__dict__.get(name, 1))
            # Locks of any other length are left for training to refuse.
            if locks.size > 1 and len(locks) in (len(self), len(self._order.keys)):
                arrays[name] = locks
        return arrays

    def _note_order(self) -> None:
        """Remember that the arrays are in the order of the keys."""
        order = KeyOrder(self.index_to_key)
        self._layouts = {name: Layout(order, array) for name, array in self._arrays_by_key().items()}
        self._order = order
        self._revision = object()

    def _layout_of(self, name: str) -> Layout:
        return self._layouts.get(name) or Layout(self._order)

    def _follow(self, name: str, array: np.ndarray) -> None:
        """Put one of `_arrays_by_key` in the order of the keys. New keys get zeros, or as locks ones."""
        rows = self._layout_of(name).sources(array, self.index_to_key)
        if rows is not None:
            array = take_rows(array, rows, fill=1 if name in LOCK_NAMES else 0)
        self._assign(name, array)

    def _assign(self, name: str, array: np.ndarray) -> None:
        if name.startswith("expandos."):
            self.expandos[name.removeprefix("expandos.")] = array
        else:
            setattr(self, name, array)

    def _dict_is_inverse(self, keys: list[Any]) -> bool:
        if "key_to_index" not in self.__dict__:
            return keys == self._order.keys
        rows = self.key_to_index
        if len(rows) != len(keys):
            return False
        if list(rows) == keys:
            return list(rows.values()) == list(range(len(keys)))
        return all(rows.get(key) == row for row, key in enumerate(keys))

    def _has_rows_for(self, n_keys: int) -> bool:
        return not isinstance(self.vectors, list) and self.vectors.shape == (n_keys, self.vector_size)

    def _is_unedited(self) -> bool:
        """A quick test, which does not go through the dict."""
        keys = self.index_to_key
        if not isinstance(keys, list) or keys != self._order.keys or not self._has_rows_for(len(keys)):
            return False
        return all(self._layout_of(name).sources(array, keys) is None for name, array in self._arrays_by_key().items())

    def settled(self: V) -> V:
        """These vectors, with one row of every array for each key, in the order of `index_to_key`.

        Each key keeps the vector that looking it up gives, and its counts and other attributes.

        Returns
        -------
        KeyedVectors
            This object if nothing was edited, and otherwise a copy that shares the arrays that needed no change.

        Raises
        ------
        ValueError
            If a key has no vector.
        """
        with GROWTH:
            if self._is_unedited() and self._dict_is_inverse(self.index_to_key):
                return self
            settled = copy.copy(self)
            settled.key_to_index = self.key_to_index
            settled.expandos = dict(self.expandos)
            settled._reconcile()
            settled._note_order()
            return settled

    def snapshot(self: V) -> V:
        """Like `settled`, but always a copy, which keeps its keys while another thread adds some. It shares rows."""
        with GROWTH:
            settled = self.settled()
            snapshot = copy.copy(settled)
            snapshot.index_to_key = list(settled.index_to_key)
            snapshot.expandos = dict(settled.expandos)
            key_to_index = snapshot.__dict__.pop("key_to_index", None)  # it is built again if it is used
            if key_to_index is not None and (len(key_to_index) != len(settled) or None in settled.index_to_key):
                snapshot.key_to_index = dict(key_to_index)
            return snapshot

    def settle(self) -> None:
        """Become what `settled` returns. Training calls this first."""
        with GROWTH:
            self.__dict__.update(self.settled().__dict__)
            self._note_order()

    def _reconcile(self) -> None:
        """Make everything agree with the keys. This replaces attributes and changes no array, list or dict."""
        vectors = np.asarray(self.vectors) if isinstance(self.vectors, list) else self.vectors
        if vectors.ndim != 2:
            raise ValueError(f"vectors must be a matrix with a row for each key, but has the shape {vectors.shape}")
        rows = self._reconcile_keys(len(vectors))
        if not np.array_equal(rows, np.arange(len(vectors))):
            vectors = vectors[rows]
        self.vectors = vectors
        self.vector_size = vectors.shape[1]
        for name, array in self._arrays_by_key().items():
            self._follow(name, array)

    def _reconcile_keys(self, n_rows: int) -> np.ndarray:
        """Make the list and the dict agree. Returns each key's row among the `n_rows` of `vectors`."""
        keys = list(self.index_to_key)
        given = self.key_to_index
        old_rows = self._order.rows
        if n_rows == len(keys) != len(self._order.keys) and self._dict_is_inverse(self._order.keys):
            given = {key: row for row, key in enumerate(keys)}  # the list and the rows were edited, and not the dict
        claimed = {given[key] for key in keys if key in given}
        kept = []
        rows = []
        for position, key in enumerate(keys):
            if key in given:
                row = given[key]
            elif position in claimed or (key is not None and key in old_rows):
                continue  # it was deleted from the dict
            else:
                row = position  # it was renamed or appended, or is a preallocated place
            if not 0 <= row < n_rows:
                raise ValueError(
                    f"the key {key!r} has the row {row}, but there are {n_rows} vectors; "
                    "each key needs a row, so add one to vectors, or call resize_vectors() for a random one"
                )
            kept.append(key)
            rows.append(row)
        new_rows = {row: position for position, row in enumerate(rows) if row in claimed}
        aliases = {key: new_rows[row] for key, row in given.items() if row in new_rows}
        if len(kept) != len(self.index_to_key) or not isinstance(self.index_to_key, list):
            self.index_to_key = kept
        self.key_to_index = {key: row for row, key in enumerate(kept) if key is not None}
        for key, row in aliases.items():
            self.key_to_index.setdefault(key, row)
        return np.array(rows, np.int64)

    def key_order(self) -> KeyOrder:
        return KeyOrder(self.settled().index_to_key)

    def earlier_rows(self, order: KeyOrder) -> np.ndarray | None:
        if self.index_to_key == order.keys:
            return None
        return source_rows(order.keys, self.settled().index_to_key)

    def is_settled(self) -> bool:
        return self._is_unedited() and len(self.key_to_index) == len(self)

    def note_change(self) -> None:
        self._revision = object()

    def rows_of(self, keys: Iterable[Any]) -> list[int]:
        return [self.get_index(key, -1) for key in keys]

    def vectors_at(self, rows: list[int]) -> np.ndarray:
        return self._vectors_at(rows)

    def set_rows(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        self._set_rows(rows, vectors)

    def set_vecattrs(self, attr: str, values: np.ndarray) -> None:
        self.settle()
        self.expandos[attr] = values
        self._note_order()

    def replace_with(self: V, other: V) -> None:
        self.__dict__.update(other.__dict__)

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __contains__(self, key: Any) -> bool:
        return self.has_index_for(key)

    def __getitem__(self, key_or_keys: Any) -> np.ndarray:
        if self._is_one_key(key_or_keys):
            return self.get_vector(key_or_keys)
        keys = list(key_or_keys)
        try:
            return self._vectors_at([self.key_to_index[key] for key in keys])
        except KeyError:
            return np.array([self.get_vector(key) for key in keys])

    def __iter__(self) -> Any:
        raise TypeError("KeyedVectors cannot be iterated; use index_to_key or vectors")

    def __setitem__(self, keys: Any, weights: Any) -> None:
        self.add_vectors(keys, weights, replace=True)

    def _is_one_key(self, value: Any) -> bool:
        if isinstance(value, tuple):
            return all(isinstance(part, KEY_TYPES) for part in value) and value in self.key_to_index
        return isinstance(value, KEY_TYPES) or not isinstance(value, Iterable)

    def _has_keys_of(self, kinds: type | tuple[type, ...]) -> bool:
        rows = self.key_to_index
        stamp = id(rows), len(rows)
        known_stamp, types = self._key_types
        if known_stamp != stamp:
            types = frozenset(map(type, list(rows)))
            self._key_types = stamp, types
        return any(issubclass(kind, kinds) for kind in types)

    def prepared_key(self, key: Any) -> Any:
        """What a lookup of `key` looks for.

        Parameters
        ----------
        key : hashable
            A key, or a text such as "King" or "Lady Grey".

        Returns
        -------
        hashable
            For a string that is not a key, what the vectors' `preparation` makes of it. Otherwise `key` itself.
        """
        if self.preparation is None or not isinstance(key, str) or key in self.key_to_index:
            return key
        return " ".join(self.preparation(key)) or key

    def get_index(self, key: Any, default: int | None = None) -> int:
        """The key's row. Unless some keys are integers, an integer is a row number."""
        index = self.key_to_index.get(key)
        if index is None and self.preparation is not None:
            index = self.key_to_index.get(self.prepared_key(key))
        if index is not None:
            return index
        if isinstance(key, INTEGERS) and 0 <= key < len(self) and not self._has_keys_of(INTEGERS):
            return int(key)
        if default is None:
            raise KeyError(f"Key '{key}' not present")
        return default

    def has_index_for(self, key: Any) -> bool:
        return self.get_index(key, -1) >= 0

    def _row_for_each_key(self: V) -> V:
        """What a search goes through: these vectors, or if keys and rows differ in number, the settled ones."""
        return self if len(self.vectors) == len(self.index_to_key) else self.settled()

    def _vectors_at(self, rows: list[int]) -> np.ndarray:
        return self.vectors[rows]

    def vectors_of(self, keys: Sequence[Any], prepare: bool = True) -> np.ndarray:
        """A float32 row for each key, of zeros if it has no vector.

        Parameters
        ----------
        keys : sequence
            The keys to look up.
        prepare : bool, default True
            Whether strings that are not keys go through `preparation`. Pass False for tokens that already have.
        """
        if prepare and self.preparation is not None:
            keys = [self.prepared_key(key) for key in keys]
        return self._vectors_of_tokens(keys)

    def _vectors_of_tokens(self, tokens: Sequence[Any]) -> np.ndarray:
        rows = np.array([self.key_to_index.get(token, -1) for token in tokens], np.int64)
        known = self._vectors_at(rows[rows >= 0].tolist())
        found = np.zeros((len(tokens), known.shape[1]), np.float32)
        found[rows >= 0] = known
        return found

    def _vector_of(self, key: Any) -> np.ndarray:
        return self.vectors[self.get_index(key)]

    def get_vector(self, key: Any, norm: bool = False) -> np.ndarray:
        """A read-only copy, which later training leaves as it is."""
        vector = search.unit(self._vector_of(key)) if norm else np.array(self._vector_of(key))
        vector.setflags(write=False)
        return vector

    word_vec = get_vector

    def get_mean_vector(
        self,
        keys: Sequence[Any] | np.ndarray,
        weights: Sequence[float] | np.ndarray | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """The weighted mean of keys' vectors. An array among the keys is used as it is."""
        if not len(keys):
            raise ValueError("cannot compute mean with no input")
        if weights is not None and len(weights) != len(keys):
            raise ValueError(f"there are {len(keys)} keys but {len(weights)} weights")
        mean, total = np.zeros(self.vectors.shape[1], np.result_type(self.vectors.dtype, np.float32)), 0.0
        for key, weight in zip(keys, [1.0] * len(keys) if weights is None else map(float, weights), strict=True):
            if isinstance(key, np.ndarray):
                mean += weight * key
            elif ignore_missing and key not in self:
                continue
            else:
                mean += weight * self.get_vector(key, norm=pre_normalize)
            total += abs(weight)
        mean /= total or 1
        return search.unit(mean) if post_normalize else mean

    @property
    def norms(self) -> np.ndarray:
        """Computed on each use."""
        return search.norms(self.vectors)

    @norms.setter
    def norms(self, _: object) -> None:
        """gensim programs assign None to drop its cache."""

    def fill_norms(self, force: bool = False) -> None:
        """gensim programs call this to refresh its cache. Here `norms` is always current."""

    def get_normed_vectors(self) -> np.ndarray:
        return search.unit(self.vectors)

    def unit_normalize_all(self) -> None:
        self.vectors = self.get_normed_vectors().astype(self.vectors.dtype, copy=False)

    def init_sims(self, replace: bool = False) -> None:
        warnings.warn("init_sims is not needed; unit_normalize_all() is replace=True", DeprecationWarning, stacklevel=2)
        if replace:
            self.unit_normalize_all()

    def allocate_vecattrs(self, attrs: Sequence[str] | None = None, types: Sequence[Any] | None = None) -> None:
        """Give attributes, by default all, one place for each key."""
        order = self._order if self._order.keys == self.index_to_key else KeyOrder(self.index_to_key)
        for i, attr in enumerate(list(self.expandos) if attrs is None else attrs):
            name = f"expandos.{attr}"
            if attr in self.expandos:
                self._follow(name, np.asarray(self.expandos[attr]))
            else:
                kind = np.dtype(int if types is None else types[i])
                self.expandos[attr] = np.zeros(len(self), kind if kind.kind in "biufc" else object)
            self._layouts = self._layouts | {name: Layout(order, self.expandos[attr])}

    def _attribute_row(self, key: Any, attr: str) -> int:
        """The key's place in an attribute's array, which may still be in an earlier order of the keys."""
        values = np.asanyarray(self.expandos[attr])
        layout = self._layout_of(f"expandos.{attr}")
        return layout.source(values, self.prepared_key(key), self.get_index(key), len(self))

    def get_vecattr(self, key: Any, attr: str) -> Any:
        row = self.key_to_index.get(key)
        keys = self._order.keys
        if row is None or row >= len(keys) or keys[row] != key:
            row = self._attribute_row(key, attr)
        return self.expandos[attr][row]

    def set_vecattr(self, key: Any, attr: str, val: Any) -> None:
        index = self.get_index(key)
        kind = np.asarray(val).dtype if np.isscalar(val) else np.dtype(object)
        has_every_key = attr in self.expandos and len(self.expandos[attr]) == len(self)
        if not has_every_key or self._attribute_row(key, attr) != index:
            self.allocate_vecattrs([attr], [kind])
        values = np.asanyarray(self.expandos[attr])
        kind = np.result_type(values.dtype, kind) if kind.kind in "biufc" else np.dtype(object)
        values = values.astype(kind, copy=not values.flags.writeable)
        values[index] = val
        self.expandos[attr] = values
        self._layout_of(f"expandos.{attr}").note_change(values, index)

    def _append_keys(self, keys: Sequence[Any]) -> None:
        """The dict comes last, so that a key that another thread finds there has everything else."""
        first = len(self)
        key_to_index = self.key_to_index
        for name, array in self._arrays_by_key().items():
            if array.ndim == 1:
                fill = 1 if name in LOCK_NAMES else 0
                self._assign(name, np.concatenate([array, np.full(len(keys), fill, array.dtype)]))
        self.index_to_key.extend(keys)
        key_to_index.update(zip(keys, range(first, first + len(keys)), strict=True))
        self._note_order()

    def add_keys(self, keys: Sequence[Any], seed: int = 0) -> None:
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

    def _append_random_rows(self, keys: Sequence[Any], seed: int) -> None:
        self.vectors = with_random_rows(self.vectors, np.arange(len(self), len(self) + len(keys)), seed)

    def _append_rows(self, keys: Sequence[Any], vectors: np.ndarray) -> None:
        self.vectors = np.concatenate([self.vectors, vectors])

    def _with_room(self, matrix: np.ndarray) -> np.ndarray:
        """The matrix, or if it is read-only or lacks a row for some key, a copy that will do."""
        if len(matrix) < len(self) or not isinstance(matrix, np.ndarray) or not matrix.flags.writeable:
            return np.pad(np.asarray(matrix), ((0, len(self) - len(matrix)), (0, 0)))
        return matrix

    def _set_rows(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        """Assign vectors, making room for keys that have no row yet."""
        matrix = self._with_room(self.vectors)
        matrix[rows] = vectors
        if matrix is not self.vectors:
            self.vectors = matrix
        self._revision = object()

    def add_vector(self, key: Any, vector: Any) -> int:
        """Fill the next preallocated row, or else append one. Returns the key's row."""
        row = self.next_index
        if key in self.key_to_index or row >= len(self) or self.index_to_key[row] is not None:
            self.add_vectors([key], [vector], replace=True)
            return self.key_to_index[key]
        vectors = self._as_rows(vector, 1)
        self.index_to_key[row] = key
        self._set_rows(np.array([row]), vectors)
        self.key_to_index[key] = row
        self.next_index = row + 1
        self._order.fill(row, key)
        return row

    def _as_rows(self, weights: Any, count: int) -> np.ndarray:
        rows = np.atleast_2d(np.asarray(weights, self.vectors.dtype)) if count else self.vectors[:0]
        if rows.shape != (count, self.vectors.shape[1]):
            raise ValueError(f"{count} keys need vectors of shape {(count, self.vectors.shape[1])}, not {rows.shape}")
        return rows

    def add_vectors(self, keys: Any, weights: Any, extras: dict[str, Any] | None = None, replace: bool = False) -> None:
        """Append new keys. Those already here keep their vectors unless `replace` is set."""
        keys = [keys] if self._is_one_key(keys) or (isinstance(keys, tuple) and np.ndim(weights) == 1) else list(keys)
        vectors = self._as_rows(weights, len(keys))
        for attr, values in (extras or {}).items():
            if len(values) != len(keys):
                raise ValueError(f"there are {len(keys)} keys but {len(values)} values of {attr!r}")
        # Of a key given twice, the last counts when replacing and the first otherwise.
        pairs = list(enumerate(keys))
        given = {key: i for i, key in (pairs if replace else pairs[::-1]) if replace or key not in self.key_to_index}
        old = [key for key in given if key in self.key_to_index]
        new = [key for key in dict.fromkeys(keys) if key not in self.key_to_index]
        with GROWTH:
            if new:
                if not self._is_unedited() or len(self.key_to_index) < len(self):
                    self.settle()
                self._append_rows(new, vectors[[given[key] for key in new]])
                self._append_keys(new)
            if old:
                rows = np.array([self.key_to_index[key] for key in old], np.int64)
                self._set_rows(rows, vectors[[given[key] for key in old]])
        for attr, values in (extras or {}).items():
            for key, i in given.items():
                self.set_vecattr(key, attr, values[i])

    def _with_row_for_each_key(self, matrix: np.ndarray, rows: np.ndarray | None, seed: int) -> np.ndarray:
        """A new matrix of these rows of the old one, or for None of its first. The other keys get random rows."""
        if rows is None or np.array_equal(rows[: len(matrix)], np.arange(min(len(matrix), len(rows)))):
            known = matrix[: len(self)]
            return with_random_rows(known, np.arange(len(known), len(self)), seed)
        resized = with_random_rows(matrix[:0], np.arange(len(rows)), seed)
        resized[rows >= 0] = matrix[rows[rows >= 0]]
        return resized

    def resize_vectors(self, seed: int = 0) -> None:
        """Give each key that has no row yet a fresh random one."""
        with GROWTH:
            rows = None
            if len(self._order.keys) == len(self.vectors) != len(self):
                rows = source_rows(self._order.keys, self.index_to_key)
            self.vectors = self._with_row_for_each_key(self.vectors, rows, seed)
            self._follow_listed_keys()

    def _follow_listed_keys(self) -> None:
        """Once `vectors` is in the order of the list, make the dict and the other arrays agree with it."""
        self.key_to_index.update({key: row for row, key in enumerate(self.index_to_key) if key is not None})
        for key in self._order.rows.keys() - set(self.index_to_key):
            self.key_to_index.pop(key, None)
        for name, array in self._arrays_by_key().items():
            self._follow(name, array)
        self._note_order()

    def _reorder(self, order: np.ndarray) -> None:
        """Keep these rows, in this order."""
        for name, array in self._arrays_by_key().items():
            self._assign(name, array[order])
        self.vectors = self.vectors[order]
        self.index_to_key = [self.index_to_key[row] for row in order.tolist()]
        self.key_to_index = {key: row for row, key in enumerate(self.index_to_key)}
        self._note_order()

    def sort_by_descending_frequency(self) -> None:
        """Put the keys in the order of their counts. A model's other rows follow them."""
        if len(self):
            counts = self.settled().expandos["count"]
            self.settle()
            self._reorder(np.argsort(-counts, kind="stable"))
