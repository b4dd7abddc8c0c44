from collections.abc import Hashable, Iterable

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.corpus.aliases import Key

def candidates(tokens: np.ndarray, ids: np.ndarray, table: Encoder, connectors: int) -> np.ndarray: ...

class Matcher:
    table: Encoder
    names: list[str]
    def __init__(self, table: Encoder, connectors: int, names: list[str]) -> None: ...
    def spans(self, tokens: np.ndarray, ids: np.ndarray) -> np.ndarray: ...
    def join(
        self, sentence: Iterable[Hashable], number: int = 1, found: list[tuple[int, int]] | None = None
    ) -> list[Key]: ...
