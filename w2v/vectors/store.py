"""Keys, their vectors and their other attributes: looking up and adding."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from w2v.training.weights import with_random_rows
from w2v.vectors import search

INTEGERS = (int, np.integer)
KEY_TYPES = (str, bytes, *INTEGERS)


class VectorStore:
    _searches_left = 8  # through the list of keys, which together cost less than building the dict

    def __init__(self, vector_size: int, count: int = 0, dtype: Any = np.float32, mapfile_path: None = None) -> None:
        self.vector_size = vector_size
        self.index_to_key: list[Any] = [None] * count
        self.key_to_index = {}
        self.next_index = 0
        """The first of the `count` preallocated rows that `add_vector` has not filled."""
        self.vectors: np.ndarray = np.zeros((count, vector_size), dtype)
        self.expandos: dict[str, np.ndarray] = {}
        """Other attributes of the keys, such as `count`, each an array."""

    @cached_property
    def key_to_index(self) -> dict[Any, int]:
        """Loaded vectors build it on first use, as it takes most of the time to open a large mapped file."""
        return dict(zip(self.index_to_key, range(len(self)), strict=True))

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

    def _has_integer_keys(self) -> bool:
        stamp = id(self.key_to_index), len(self.key_to_index)
        if getattr(self, "_key_stamp", None) != stamp:
            self._integer_keys = any(issubclass(kind, INTEGERS) for kind in set(map(type, self.key_to_index)))
            self._key_stamp = stamp
        return self._integer_keys

    def get_index(self, key: Any, default: int | None = None) -> int:
        """The key's row. Unless some keys are integers, an integer is a row number."""
        if "key_to_index" not in vars(self) and isinstance(key, str) and self._searches_left:
            self._searches_left -= 1
            with suppress(ValueError):
                return self.index_to_key.index(key)
        index = self.key_to_index.get(key)
        if index is not None:
            return index
        if isinstance(key, INTEGERS) and 0 <= key < len(self) and not self._has_integer_keys():
            return int(key)
        if default is None:
            raise KeyError(f"Key '{key}' not present")
        return default

    def has_index_for(self, key: Any) -> bool:
        return self.get_index(key, -1) >= 0

    def _vectors_at(self, rows: list[int]) -> np.ndarray:
        return self.vectors[rows]

    def vectors_of(self, keys: Sequence[Any]) -> np.ndarray:
        """A float32 row for each key, of zeros if it has no vector."""
        rows = np.array([self.key_to_index.get(key, -1) for key in keys], np.int64)
        found = np.zeros((len(keys), self.vector_size), np.float32)
        found[rows >= 0] = self._vectors_at(rows[rows >= 0].tolist())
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
        for i, attr in enumerate(list(self.expandos) if attrs is None else attrs):
            old = self.expandos.get(attr, np.zeros(0, int))
            kind = old.dtype if types is None else np.dtype(types[i])
            if len(old) != len(self) or attr not in self.expandos:
                self.expandos[attr] = np.zeros(len(self), kind if kind.kind in "biufc" else object)
                self.expandos[attr][: len(old)] = old[: len(self)]

    def get_vecattr(self, key: Any, attr: str) -> Any:
        return self.expandos[attr][self.get_index(key)]

    def set_vecattr(self, key: Any, attr: str, val: Any) -> None:
        index, kind = self.get_index(key), np.asarray(val).dtype if np.isscalar(val) else np.dtype(object)
        self.allocate_vecattrs([attr], None if attr in self.expandos else [kind])
        values = self.expandos[attr]
        kind = np.result_type(values.dtype, kind) if kind.kind in "biufc" else np.dtype(object)
        self.expandos[attr] = values = values.astype(kind, copy=not values.flags.writeable)
        values[index] = val

    def _append_keys(self, keys: Sequence[Any]) -> None:
        self.key_to_index.update(zip(keys, range(len(self), len(self) + len(keys)), strict=True))
        self.index_to_key.extend(keys)
        self.allocate_vecattrs()

    def _with_room(self, matrix: np.ndarray) -> np.ndarray:
        """The matrix, or if it is read-only or lacks a row for some key, a copy that will do."""
        if len(matrix) < len(self) or not isinstance(matrix, np.ndarray) or not matrix.flags.writeable:
            return np.pad(np.asarray(matrix), ((0, len(self) - len(matrix)), (0, 0)))
        return matrix

    def _set_rows(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        """Assign vectors, making room for keys that have no row yet."""
        self.vectors = self._with_room(self.vectors)
        self.vectors[rows] = vectors

    def add_vector(self, key: Any, vector: Any) -> int:
        """Fill the next preallocated row, or else append one. Returns the key's row."""
        row = self.next_index
        if key in self.key_to_index or row >= len(self) or self.index_to_key[row] is not None:
            self.add_vectors([key], [vector], replace=True)
            return self.key_to_index[key]
        vectors = self._as_rows(vector, 1)
        self.index_to_key[row], self.key_to_index[key], self.next_index = key, row, row + 1
        self._set_rows(np.array([row]), vectors)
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
        # Of a key given twice, the last counts when replacing and the first otherwise.
        pairs = list(enumerate(keys))
        given = {key: i for i, key in (pairs if replace else pairs[::-1]) if replace or key not in self.key_to_index}
        self._append_keys([key for key in dict.fromkeys(keys) if key not in self.key_to_index])
        self._set_rows(np.array([self.key_to_index[key] for key in given], np.int64), vectors[list(given.values())])
        for attr, values in (extras or {}).items():
            for key, i in given.items():
                self.set_vecattr(key, attr, values[i])

    def resize_vectors(self, seed: int = 0) -> None:
        """Give each key that has no row yet a fresh random one."""
        known = self.vectors[: len(self)]
        self.vectors = with_random_rows(known, np.arange(len(known), len(self)), seed)
        self.allocate_vecattrs()

    def _reorder(self, order: np.ndarray) -> None:
        self.index_to_key = [self.index_to_key[row] for row in order.tolist()]
        vars(self).pop("key_to_index", None)
        self.expandos = {attr: values[order] for attr, values in self.expandos.items()}
        self.vectors = self.vectors[order]

    def sort_by_descending_frequency(self) -> None:
        if hasattr(self, "vectors_lockf"):
            raise ValueError("these vectors belong to a model, whose rows must keep their order; sort a copy, "
                             "from vectors_for_all(wv.index_to_key, copy_vecattrs=True)")  # fmt: skip
        if len(self):
            self._reorder(np.argsort(-self.expandos["count"], kind="stable"))
