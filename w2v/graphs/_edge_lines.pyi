import numpy as np

from w2v.corpus._encoder import Encoder

def scan_edges(
    block: bytes, encoder: Encoder, delimiter: int, width: int, source: int, target: int, weight: int
) -> tuple[np.ndarray, np.ndarray] | None: ...
