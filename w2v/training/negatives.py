"""The table that negatives are drawn from."""

import numpy as np


def negative_probabilities(counts: np.ndarray, exponent: float) -> np.ndarray:
    """Proportional to count ** exponent. A word that was never counted is never drawn, unless none was."""
    logs = exponent * np.log(np.maximum(counts, 1))
    if (counts > 0).any():
        logs[counts <= 0] = -np.inf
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
    poor = np.flatnonzero(shares < 1)
    rich = np.flatnonzero(shares >= 1)
    if len(poor) and len(rich):
        needed = np.append(0, np.cumsum(1 - shares[poor]))
        spare = np.cumsum(shares[rich] - 1)
        donors = np.searchsorted(spare, needed[:-1], side="right").clip(max=len(rich) - 1)
        substitutes[poor] = rich[donors]

        poor_served = np.searchsorted(needed, spare).clip(max=len(poor))
        overdrawn = needed[poor_served] - spare
        shares[rich] = 1 - overdrawn
        substitutes[rich[:-1]] = rich[1:]
    thresholds = (shares * 2.0**32).clip(0, 2**32 - 1)
    return np.column_stack([thresholds, substitutes]).astype(np.uint32)
