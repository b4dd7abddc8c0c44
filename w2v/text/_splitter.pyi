from collections.abc import Callable, Mapping, Sequence

import numpy as np

LETTER: int
DIGIT: int
JOINS_LETTERS: int
JOINS_DIGITS: int
KEPT_MARK: int
REMOVED_MARK: int
FOLDED: int
MAY_END: int
OTHER_SPACE: int
UNDECIDED: int
IRREGULAR: int
BINDS: int
MOST_BYTES: int
NOTHING: int
SEGMENTING: int
SPACING_AND_SEGMENTING: int
FALLBACK: int
SETTLING: int

class Splitter:
    def __init__(self, describe: Callable[[str], tuple[int, bytes]]) -> None: ...
    def needs(self, texts: list[str], label_prefix: str | None = None) -> np.ndarray: ...
    def settle(self, texts: list[str], chunks: Mapping[str, str]) -> tuple[list[bytes], list[str], int, int]: ...
    def lines(
        self, documents: Sequence[str | bytes], keep_empty: bool = False
    ) -> tuple[bytes, np.ndarray, np.ndarray, int, int]: ...
    def line_for_each(
        self, texts: list[str], label_prefix: str | None, chunks: Mapping[str, str], fallback: Callable[[str], bytes]
    ) -> bytes: ...

def expand(
    ids: np.ndarray, bounds: np.ndarray, parts: np.ndarray, part_bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]: ...
