"""Rank correlation. Importing scipy.stats for it would take longer than an evaluation does."""

from collections.abc import Sequence

import numpy as np


def ranks(values: Sequence[float] | np.ndarray) -> np.ndarray:
    """Return each value's rank, from 1. Equal values share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    last_ranks = np.cumsum(counts)
    mean_ranks = last_ranks - (counts - 1) / 2
    return mean_ranks[places]


def spearman(first: Sequence[float] | np.ndarray, second: Sequence[float] | np.ndarray) -> float:
    """Return Spearman's correlation of two equally long lists, or NaN if either has only one distinct value."""
    first_ranks = ranks(first)
    second_ranks = ranks(second)
    if len(first_ranks) < 2 or not np.ptp(first_ranks) or not np.ptp(second_ranks):
        return float("nan")
    return float(np.corrcoef(first_ranks, second_ranks)[0, 1])
