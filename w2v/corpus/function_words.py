"""Telling function words, such as "the" and "not", from words of content by how they are spread, in any language.

A word of content comes in bursts, where its subject is discussed. A function word is frequent, and is so everywhere.
"""

import numpy as np

from w2v.corpus.aliases import Key
from w2v.corpus.encoded import END, Corpus

CANDIDATES = 400
STRETCH_TOKENS = 1000
MOST_STRETCHES = 4000
FEWEST_STRETCHES = 50
LEAST_BURSTINESS = 0.25
"""Less is mostly noise. If the typical frequent word has no more, the corpus was shuffled."""


def generality(corpus: Corpus) -> dict[Key, float]:
    """Return, for each of the most frequent words, its share of the tokens divided by its burstiness.

    In English Wikipedia this is about 0.005 for "not", 0.001 for "new" and 0.0001 for "city".
    """
    ids = np.argsort(-corpus.counts, kind="stable")[:CANDIDATES]
    shares = corpus.counts[ids] / max(corpus.counts.sum(), 1)
    return dict(zip(corpus.encoder.keys(ids), (shares / _burstiness(corpus, ids)).tolist(), strict=True))


def _burstiness(corpus: Corpus, ids: np.ndarray) -> np.ndarray:
    """Return how much each word's rate varies between stretches of text, or ones if the corpus cannot show that.

    This is the variance of its count beyond a Poisson distribution's, over the square of the mean.
    """
    n_stretches = len(corpus.tokens) // STRETCH_TOKENS
    if n_stretches < FEWEST_STRETCHES:
        return np.ones(len(ids))
    stretches = corpus.tokens[: n_stretches * STRETCH_TOKENS].reshape(n_stretches, STRETCH_TOKENS)
    stretches = stretches[:: n_stretches // MOST_STRETCHES + 1]

    other_words = len(ids)
    column_of = np.full(len(corpus.counts), other_words)
    column_of[ids] = np.arange(len(ids))
    rows = [np.bincount(column_of[stretch & ~END], minlength=other_words + 1) for stretch in stretches]
    counts = np.array(rows)[:, :other_words]
    means = np.maximum(counts.mean(axis=0), 1 / len(stretches))
    burstiness = (counts.var(axis=0) - means) / means**2
    if np.median(burstiness) < LEAST_BURSTINESS:
        return np.ones(len(ids))
    return np.maximum(burstiness, LEAST_BURSTINESS)
