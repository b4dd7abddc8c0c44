"""Subsampling of frequent words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from w2v.corpus.encoded import Corpus


def keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """The formula of word2vec's program, not of its paper. As in gensim, a `sample` of 1 or more is a count."""
    if not sample:
        return np.ones(len(counts))
    threshold = sample * counts.sum() if sample < 1 else int(sample * (3 + 5**0.5) / 2)
    ratio = max(threshold, 1e-300) / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1)


def word_lookup(corpus: Corpus, keys: Sequence[Any], keep: np.ndarray) -> np.ndarray:
    """For each of the corpus's ids: its place in `keys`, and the chance to keep it out of 2^31, less one."""
    ids, lookup = corpus.encoder.find(keys), np.tile(np.array([0, -1], np.int32), (len(corpus.counts), 1))
    words = np.flatnonzero((ids >= 0) & (ids < len(corpus.counts)))
    lookup[ids[words], 0], lookup[ids[words], 1] = words, np.ceil(keep[words] * 2.0**31) - 1
    return lookup
