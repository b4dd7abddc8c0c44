from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeAlias

import numpy as np

from w2v.vectors import Key

Found: TypeAlias = tuple[list[Hashable], np.ndarray, np.ndarray]

class DictRecord:
    def __init__(self, known: Mapping[Key, int]) -> None: ...
    def matches(self, known: Mapping[Key, int]) -> bool: ...

class Lookup:
    def __init__(self, known: Mapping[Key, int], keeps_unknown: bool) -> None: ...
    def tokens(self, tokens: list[Hashable]) -> Found: ...
    def guesses(
        self, chunks: list[Hashable], pieces: dict[str, str], split: Callable[[list[str]], Iterable[str]]
    ) -> Found: ...

def unit_mean_factors(
    table: np.ndarray, rows: np.ndarray, weights: np.ndarray, ids: np.ndarray, bounds: np.ndarray
) -> np.ndarray: ...
