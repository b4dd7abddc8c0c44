"""Telling the counts of a corpus from the ranks that stand in for them in vectors that came without any."""

import numpy as np

from w2v.vectors.keyed import KeyedVectors

FEWEST_SURE_RANKS = 20
"""No real counts fall by just 1 for so many keys, and then reach 1."""


def _are_falling_ranks(counts: np.ndarray) -> bool:
    """Whether the counts fall by 1 down to 1, but for keys that were added after them."""
    n_ranked = int(counts[0]) if len(counts) else 0
    if not 0 < n_ranked <= len(counts) or not np.array_equal(counts[:n_ranked], np.arange(n_ranked, 0, -1)):
        return False
    return n_ranked >= FEWEST_SURE_RANKS or not counts[n_ranked:].any()


def real_counts(vectors: KeyedVectors) -> np.ndarray | None:
    """Return how often each key occurred, or None. A .vec file has only the order, which loads as falling counts."""
    counts = vectors.expandos.get("count")
    if counts is None or _are_falling_ranks(counts):
        return None
    return counts
