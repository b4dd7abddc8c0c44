"""What a key is."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

Key: TypeAlias = Any
"""What names a vector: a word, or any other hashable value, such as an item's number.

It is not `Hashable`, because a type checker would then refuse `wv.index_to_key[0].upper()`.
"""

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
