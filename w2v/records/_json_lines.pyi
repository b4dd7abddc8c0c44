from enum import IntEnum

import numpy as np

class Place(IntEnum):
    LINE = 0
    START = 1
    BRACE = 2
    END = 3
    KIND = 4
    COLUMNS = 5

class Kind(IntEnum):
    PLAIN = 0
    OTHER_TEXT = 1
    NAME_TAKEN = 2
    MALFORMED = 3

def count_lines(block: bytes) -> int: ...
def is_text(block: bytes) -> bool: ...
def find_texts(
    block: bytes, n_lines: int, text_path: tuple[bytes, ...], label_name: bytes, probability_name: bytes
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[int]]: ...

class Splicer:
    def __init__(self, label_name: bytes, probability_name: bytes, labels: list[bytes], as_lists: bool) -> None: ...
    def splice(self, block: bytes, places: np.ndarray, labels: np.ndarray, probabilities: np.ndarray) -> memoryview: ...
