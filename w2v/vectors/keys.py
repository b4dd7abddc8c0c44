"""What a key is."""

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
