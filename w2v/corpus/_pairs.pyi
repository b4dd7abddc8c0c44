from collections.abc import Iterable
from typing import Any

import numpy as np

from w2v.corpus._encoder import Encoder

def candidates(tokens: np.ndarray, ids: np.ndarray, table: Encoder, connectors: int) -> np.ndarray: ...

class Matcher:
    table: Encoder
    names: list[Any]
    def __init__(self, table: Encoder, connectors: int, names: list[Any]) -> None: ...
    def spans(self, tokens: np.ndarray, ids: np.ndarray) -> np.ndarray: ...
    def join(
        self, sentence: Iterable[Any], number: int = 1, found: list[tuple[int, int]] | None = None
    ) -> list[Any]: ...
