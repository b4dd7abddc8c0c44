"""Keys, and where they stand in a list."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from w2v.corpus.aliases import Key

__all__ = ["INTEGERS", "SCALAR_KEY_TYPES", "Key", "Neighbours", "first_rows_by_key", "rows_by_key"]

Neighbours: TypeAlias = list[tuple[Key, float]]
"""Keys with their scores, best first."""

INTEGERS = (int, np.integer)
SCALAR_KEY_TYPES = (str, bytes, *INTEGERS)


def rows_by_key(keys: Sequence[Key]) -> dict[Key, int]:
    """Return each key's position. Of equal keys, the last counts."""
    return dict(zip(keys, range(len(keys)), strict=True))


def first_rows_by_key(keys: Sequence[Key]) -> dict[Key, int]:
    """Return each key's position. Of equal keys, the first counts."""
    return dict(zip(reversed(keys), reversed(range(len(keys))), strict=True))
