"""Words as bags of hashed character n-grams (Bojanowski et al. 2017)."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from w2v.corpus._ngrams import hash_ngrams

END_OF_LINE = "</s>"  # fastText's word for a line break, which has no n-grams


def ngram_buckets(
    words: Iterable[Any], min_n: int, max_n: int, buckets: int, encoding: str = "utf-8"
) -> tuple[np.ndarray, np.ndarray]:
    """The buckets of all the words' n-grams, and the offsets at which each word's start."""
    wrapped = []
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"subwords need tokens that are strings, not {word!r:.60}; train without subwords")
        wrapped.append(f"<{word}>".encode(encoding, "surrogateescape") if buckets and word != END_OF_LINE else b"")
    hashes, offsets = hash_ngrams(wrapped, min_n, max_n)
    return (hashes % max(buckets, 1)).astype(np.int32), offsets
