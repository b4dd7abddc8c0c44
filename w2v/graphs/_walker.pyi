import numpy as np

class Walker:
    def __init__(
        self,
        offsets: np.ndarray,
        neighbours: np.ndarray,
        weights: np.ndarray | None,
        directed: bool,
        p: float,
        q: float,
    ) -> None: ...
    def walk(self, starts: np.ndarray, key: int, first_number: int, rows: np.ndarray) -> None: ...

def close_gaps(rows: np.ndarray) -> int: ...
