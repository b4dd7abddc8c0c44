"""Subsampling of frequent words."""

from collections.abc import Hashable, Sequence

import numpy as np

from w2v.corpus.encoded import Corpus

CERTAIN = 2.0**31
"""A probability of 1, on the scale of the kernels' random numbers."""
COUNT_TO_THRESHOLD = (3 + 5**0.5) / 2
"""gensim's factor for a `sample` that is a count."""


def keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """Return the chance to keep each occurrence of a word, by the formula of word2vec's program and not of its paper.

    As in gensim, a `sample` of 1 or more is a count.
    """
    if not sample:
        return np.ones(len(counts))
    threshold = sample * counts.sum() if sample < 1 else int(sample * COUNT_TO_THRESHOLD)
    ratio = max(threshold, 1e-300) / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1)


def word_lookup(corpus: Corpus, keys: Sequence[Hashable], keep: np.ndarray) -> np.ndarray:
    """Return a row for each of the corpus's ids: its place in `keys`, and its chance in `keep` out of 2^31, less one.

    A token that is not among the keys has the chance -1, and so is never kept.
    """
    n_ids = len(corpus.counts)
    lookup = np.tile(np.array([0, -1], np.int32), (n_ids, 1))
    ids = corpus.encoder.find(keys)
    places = np.flatnonzero((ids >= 0) & (ids < n_ids))
    lookup[ids[places], 0] = places
    lookup[ids[places], 1] = np.ceil(keep[places] * CERTAIN) - 1
    return lookup
