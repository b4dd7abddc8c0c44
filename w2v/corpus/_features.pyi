import numpy as np

from w2v.corpus._encoder import Encoder

class Features:
    def __init__(
        self,
        dictionary: Encoder,
        n_words: int,
        prefix: bytes,
        min_n: int,
        max_n: int,
        word_ngrams: int,
        buckets: int,
        bucket_rows: np.ndarray | None,
        pruned: bool,
    ) -> None: ...
    def of(self, lines: bytes) -> tuple[np.ndarray, np.ndarray]: ...
