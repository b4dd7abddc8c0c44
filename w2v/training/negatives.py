"""Subsampling of frequent words, and the table that negatives are drawn from."""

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


def negative_probabilities(counts: np.ndarray, exponent: float) -> np.ndarray:
    """Proportional to count ** exponent. A word that was never counted is never drawn, unless none was."""
    logs = exponent * np.log(np.maximum(counts, 1))
    logs[(counts <= 0) & (counts > 0).any()] = -np.inf
    weights = np.exp(np.maximum(logs - logs.max(), -200))
    return weights / weights.sum()


def alias_table(probabilities: np.ndarray) -> np.ndarray:
    """Walker's alias table, as uint32 rows of (threshold, substitute).

    To draw, pick a row uniformly; keep its number if 32 random bits are under the threshold, else take the substitute.
    Rows under their fair share are topped up, in order, by those over it. One that gives more than it can spare is
    topped up by the next. Running sums find all these pairs at once.
    """
    shares = probabilities * len(probabilities)
    substitutes = np.arange(len(shares))
    poor, rich = np.flatnonzero(shares < 1), np.flatnonzero(shares >= 1)
    if len(poor) and len(rich):
        needed = np.append(0, np.cumsum(1 - shares[poor]))
        spare = np.cumsum(shares[rich] - 1)
        substitutes[poor] = rich[np.searchsorted(spare, needed[:-1], side="right").clip(max=len(rich) - 1)]
        shares[rich] = 1 - (needed[np.searchsorted(needed, spare).clip(max=len(poor))] - spare)
        substitutes[rich[:-1]] = rich[1:]
    return np.column_stack([(shares * 2.0**32).clip(0, 2**32 - 1), substitutes]).astype(np.uint32)
