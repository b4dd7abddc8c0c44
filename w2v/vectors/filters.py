"""Which keys a search may return."""

from collections.abc import Hashable, Iterable
from itertools import compress, repeat
from typing import NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np

from w2v.vectors.edits import KeyOrder
from w2v.vectors.keys import INTEGERS, Key
from w2v.vectors.store import VectorStore

Filter: TypeAlias = Iterable[Key] | Hashable
"""One key, several keys, a boolean mask with a value for each key, or a `KeyFilter`. None is no filter."""

FLAG_TYPES = (bool, np.bool_)
MOST_DIGITS = 20
"""Of an id with leading zeros."""


@runtime_checkable
class _Table(Protocol):
    """A frame of pandas, Arrow or Polars. Iterating over one does not give its cells."""

    @property
    def columns(self) -> object: ...


class Allowed(NamedTuple):
    """The rows that a search may return, in two forms."""

    mask: np.ndarray
    rows: np.ndarray


class KeyFilter:
    """A set of keys that is looked up once, and then serves any number of searches as `only` or `exclude`.

    If the vectors gain or lose keys, as in an update, or it is used with others, it looks its keys up again.

    Parameters
    ----------
    keys : iterable
        The keys. Those that the vectors lack are passed over.

    Examples
    --------
    >>> in_stock = w2v.KeyFilter(["85123A", "71053", "84406B"])
    >>> model.recommend(basket, only=in_stock)  # doctest: +SKIP
    """

    def __init__(self, keys: Iterable[Key]) -> None:
        _refuse_table("a KeyFilter", keys)
        self._keys = [keys] if isinstance(keys, str) else list(keys)
        if any(isinstance(key, FLAG_TYPES) for key in self._keys):
            raise TypeError("a KeyFilter takes keys; give a boolean mask to the search itself")
        self._found: tuple[KeyOrder, Allowed] | None = None

    def __repr__(self) -> str:
        return f"KeyFilter<{len(self._keys)} keys>"

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._keys,)

    def rows_in(self, wv: VectorStore, order: KeyOrder) -> Allowed:
        """Return where the keys are. Searches call it.

        Parameters
        ----------
        wv : KeyedVectors
            The vectors to search.
        order : KeyOrder
            What their `key_order` returns now.
        """
        found = self._found
        if found is None or found[0] is not order or len(found[1].mask) != len(order.keys):
            mask = _mask(wv, "the filter", self._keys, len(order.keys))
            found = (order, Allowed(mask, np.flatnonzero(mask)))
            self._found = found
        return found[1]


def _refuse_table(name: str, given: object) -> None:
    if isinstance(given, _Table):
        raise TypeError(f"{name} takes keys, and not a whole table; give its column of keys, such as table['sku']")


def _refuse_lost_zeros(wv: VectorStore, name: str, unknown: object) -> None:
    """An id that the vectors have with other leading zeros is no unknown item, and must not be passed over."""
    if not isinstance(unknown, str) or not unknown.isdecimal():
        return
    bare = unknown.lstrip("0") or "0"
    for width in range(len(bare), MOST_DIGITS + 1):
        if bare.zfill(width) in wv.key_to_index:
            raise ValueError(
                f"{name} has the id {unknown!r} where the model has {bare.zfill(width)!r}, as happens when ids are "
                "read as numbers or saved by a spreadsheet; export or read them as text everywhere"
            )


def _checked_mask(name: str, mask: np.ndarray, n_keys: int) -> np.ndarray:
    if mask.shape != (n_keys,):
        raise ValueError(f"the mask given as {name} has the shape {mask.shape}, but there are {n_keys} keys")
    return mask


def _key_type_of(item: object) -> type | tuple[type, ...]:
    if isinstance(item, str):
        return str
    if isinstance(item, INTEGERS):
        return INTEGERS
    return type(item)


def _mask(wv: VectorStore, name: str, given: Filter, n_keys: int) -> np.ndarray:
    """Return whether the filter names each key. Keys that are not here are passed over, if they could be keys."""
    if isinstance(given, KeyFilter):
        mask = given.rows_in(wv, wv.key_order()).mask[:n_keys]
        return np.pad(mask, (0, n_keys - len(mask)))  # another thread may be adding keys
    if isinstance(given, np.ndarray) and given.dtype == bool:
        return _checked_mask(name, given, n_keys)
    _refuse_table(name, given)
    items = list(given) if isinstance(given, Iterable) and not wv.is_one_key(given) else [given]
    types = set(map(type, items))
    if items and types.issubset(FLAG_TYPES):
        return _checked_mask(name, np.array(items), n_keys)

    advice = f"{name} takes keys, or a boolean mask with a value for each key"
    mask = np.zeros(n_keys, bool)
    if types <= {str, int}:  # those that are keys as they stand are found without a Python loop
        rows = np.fromiter(map(wv.key_to_index.get, items, repeat(-1)), np.int64, len(items))
        mask[rows[(rows >= 0) & (rows < n_keys)]] = True
        items = list(compress(items, rows < 0))
    unknown_by_type = {}
    for item in items:
        if isinstance(item, FLAG_TYPES) or not isinstance(item, Hashable):
            raise TypeError(f"{advice}, not {item!r:.60}")
        key = wv.prepared_key(item)
        row = wv.key_to_index.get(key)
        if row is None:
            unknown_by_type[type(key)] = key
            if wv.keys_are_ids:
                _refuse_lost_zeros(wv, name, key)
        elif row < n_keys:
            mask[row] = True
    for item in unknown_by_type.values():
        if isinstance(item, str) and mask.any():
            continue  # a line of a file, such as its title, among keys of another type
        if n_keys and not wv.has_keys_of_type(_key_type_of(item)):
            raise TypeError(f"{advice}, but has {item!r:.60} where keys are like {wv.index_to_key[0]!r:.60}")
    return mask


def allowed_mask(wv: VectorStore, n_keys: int, only: Filter, exclude: Filter, rows: slice) -> np.ndarray:
    """Return whether each of the first `n_keys` keys is within `rows`, among `only`, and not among `exclude`."""
    allowed = np.zeros(n_keys, bool)
    allowed[rows] = True
    if only is not None:
        allowed &= _mask(wv, "only", only, n_keys)
    if exclude is not None:
        allowed &= ~_mask(wv, "exclude", exclude, n_keys)
    return allowed


def allowed_rows(wv: VectorStore, order: KeyOrder, only: Filter, exclude: Filter) -> Allowed | None:
    """Return the rows of vectors with this `key_order` that are among `only` and not among `exclude`; None for all."""
    if only is None and exclude is None:
        return None
    if isinstance(only, KeyFilter) and exclude is None:
        return only.rows_in(wv, order)
    mask = allowed_mask(wv, len(order.keys), only, exclude, slice(None))
    return Allowed(mask, np.flatnonzero(mask))
