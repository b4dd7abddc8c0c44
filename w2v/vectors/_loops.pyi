import numpy as np

def keep_best(scores: np.ndarray, first_row: int, best: np.ndarray, rows: np.ndarray) -> None: ...
def keep_best_analogies(
    cosines: np.ndarray, triples: np.ndarray, multiply: bool, first_row: int, best: np.ndarray, rows: np.ndarray
) -> None: ...
def sort_best(best: np.ndarray, rows: np.ndarray) -> None: ...
def best_leaves(
    hidden: np.ndarray,
    nodes: np.ndarray,
    children: np.ndarray,
    least: float,
    bonus: float,
    best: np.ndarray,
    rows: np.ndarray,
) -> None: ...
def decode(codes: np.ndarray, centroids: np.ndarray, rows: np.ndarray) -> None: ...
