"""Which keys a search may return."""

from collections.abc import Hashable, Iterable
from typing import TypeAlias

import numpy as np

from w2v.vectors.keys import INTEGERS, Key
from w2v.vectors.store import VectorStore

Filter: TypeAlias = Iterable[Key] | Hashable
"""One key, several keys, or a boolean mask with a value for each key. None is no filter."""

FLAG_TYPES = (bool, np.bool_)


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
    if isinstance(given, np.ndarray) and given.dtype == bool:
        return _checked_mask(name, given, n_keys)
    items = list(given) if isinstance(given, Iterable) and not wv.is_one_key(given) else [given]
    if items and all(isinstance(item, FLAG_TYPES) for item in items):
        return _checked_mask(name, np.array(items), n_keys)

    advice = f"{name} takes keys, or a boolean mask with a value for each key"
    mask = np.zeros(n_keys, bool)
    unknown_by_type = {}
    for item in items:
        if isinstance(item, FLAG_TYPES) or not isinstance(item, Hashable):
            raise TypeError(f"{advice}, not {item!r:.60}")
        row = wv.key_to_index.get(wv.prepared_key(item))
        if row is None:
            unknown_by_type[type(item)] = item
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
