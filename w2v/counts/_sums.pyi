import numpy as np

_Rows = tuple[np.ndarray, np.ndarray, np.ndarray]

def count_documents(tokens: np.ndarray, bounds: np.ndarray, lookup: np.ndarray, n_words: int) -> _Rows: ...
def keep_words(tokens: np.ndarray, lookup: np.ndarray, key: int) -> np.ndarray: ...
def find_positions(words: np.ndarray, first: int, bounds: np.ndarray) -> np.ndarray: ...
def count_neighbours(
    words: np.ndarray,
    positions: np.ndarray,
    bounds: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    n_words: int,
    first: int,
) -> _Rows: ...
