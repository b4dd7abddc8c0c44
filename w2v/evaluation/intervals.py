"""95% confidence intervals of rates and of rank correlations."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from w2v.vectors.correlation import spearman

Z = 1.96
FEWEST_PAIRS = 4
ALMOST_ONE = 1 - 1e-12  # atanh is infinite at 1


class Estimate(NamedTuple):
    """A value and the ends of its interval."""

    value: float
    low: float
    high: float


UNKNOWN = Estimate(math.nan, math.nan, math.nan)


def rate(hits: int, trials: int) -> Estimate:
    """Return the fraction of trials that were hits, with Wilson's interval."""
    if not trials:
        return UNKNOWN
    centre = hits + Z * Z / 2
    spread = Z * math.sqrt(hits * (trials - hits) / trials + Z * Z / 4)
    padded_trials = trials + Z * Z
    low = max(centre - spread, 0) / padded_trials
    high = min((centre + spread) / padded_trials, 1)
    return Estimate(hits / trials, low, high)


def correlation(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """Return Spearman's correlation, with the interval of Bonett and Wright (2000)."""
    if len(first) < FEWEST_PAIRS:
        return UNKNOWN
    rho = spearman(first, second)
    if math.isnan(rho):
        return UNKNOWN
    centre = math.atanh(rho * ALMOST_ONE)
    spread = Z * math.sqrt((1 + rho * rho / 2) / (len(first) - 3))
    return Estimate(rho, math.tanh(centre - spread), math.tanh(centre + spread))
