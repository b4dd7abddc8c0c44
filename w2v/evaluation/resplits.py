"""The permutation test of a change of meaning: is a word's shift larger than between re-splits of its blocks?

In each block that has the word, its mean context lies in some direction from its mean over both corpora. If nothing
has changed, the old blocks' directions cancel out as well as those of any other choice of as many blocks. The
statistic is the squared length of their sum. A block has one vote, however many times it uses the word.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2v.evaluation.block_contexts import mean_contexts
from w2v.vectors import search

FEWEST_BLOCKS = 4
"""In each corpus. Fewer have too few re-splits to give a small p-value."""
FIRST_RESPLITS = 100
MOST_RESPLITS_AT_ONCE = 20_000
ENOUGH_AS_LARGE = 20
"""Once this many re-splits have given as large a shift, the p-value is known well enough (to about a fifth)."""
FEWEST_RESPLITS = 2000
LEAST_BUDGET = 100_000
RESOLUTION = 20
"""Re-splits go on until the least adjusted p-value that they can give is the false discovery rate over this."""
SLIGHT_EXCESS = 0.25
"""Near blocks may add this share to a statistic by chance. Taking that for dependence would hide real changes."""
TIE_TOLERANCE = 1e-4
LEAST_RESIDUAL = 1e-5
"""A block's mean context that is closer than this to the word's differs from it by rounding only."""


class Design(NamedTuple):
    """What is the same for all words. The old corpus's blocks come first."""

    is_old: np.ndarray
    are_near: np.ndarray
    """For each two blocks, whether they may be parts of one document."""
    drift: np.ndarray
    """The mean context of all the new text, less that of all the old."""


class Evidence(NamedTuple):
    """What the blocks that have a word say about it."""

    agreement: np.ndarray
    """The product of each two blocks' centred directions."""
    n_old: int
    statistic: float
    least_p: float
    """The least p-value that so many independent blocks could give."""
    shift: float
    """1 - the cosine between its mean contexts in the two corpora."""
    noise: float
    """The shift to expect without any change, given how its contexts vary within each corpus."""


class _Dependence(NamedTuple):
    """How the likeness of near blocks inflates one word's statistic."""

    slight_excess: float
    """The part that is subtracted."""
    factor: float
    """How many blocks count as one. The rest of the statistic is divided by this."""


def _without_drift(means: np.ndarray, weights: np.ndarray, is_old: np.ndarray, drift: np.ndarray) -> np.ndarray:
    """Take out as much of a word's shift as the change in the whole text can explain.

    If the new corpus has more about sport, so have the contexts of "and", but not those of "planet". So a word may
    follow the drift fully, in part or not at all, and has not changed for that.
    """
    size = drift @ drift
    if size == 0:
        return means
    signed_shares = np.where(is_old, -weights / weights[is_old].sum(), weights / weights[~is_old].sum())
    followed = min(max(signed_shares @ means @ drift / size, 0), 1)
    half_of_drift = followed * drift / 2
    moved: np.ndarray = means + np.where(is_old[:, None], half_of_drift, -half_of_drift)
    return moved


def _mean_and_reliability(means: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """One corpus's mean context, and the share of its squared length that is not due to sampling.

    A block's product with itself includes its own error, but the product of two different blocks does not. So the
    mean of the latter estimates the squared length without any error.
    """
    shares = weights / weights.sum()
    mean = shares @ means
    own_products = shares**2 @ np.einsum("ij,ij->i", means, means)
    squared_length = mean @ mean
    between_blocks = (squared_length - own_products) / (1 - shares @ shares)
    if between_blocks <= 0:
        return mean, 0.0
    return mean, min(between_blocks / squared_length, 1)


def _dependence(agreement: np.ndarray, n_old: int, are_near: np.ndarray) -> _Dependence | None:
    """Measure how much more near blocks agree than distant ones of the same corpus. None if none are distant.

    Parts of one long document agree whatever the word means. Re-splits part them, but the real split does not. The
    statistic is a sum over pairs of blocks: each block with itself gives what independent blocks would, and the pairs
    of near blocks give the excess.
    """
    n_blocks = len(agreement)
    if_independent = 0.0
    excess = 0.0
    for side, n_others in ((slice(n_old), n_blocks - n_old), (slice(n_old, None), n_old)):
        own = agreement[side, side]
        is_near = are_near[side, side]
        if is_near.all():
            return None
        beyond_distant = own - own[~is_near].mean()
        weight = (n_others / n_blocks) ** 2  # what centring leaves of this side's sum in the statistic
        if_independent += weight * np.trace(beyond_distant)
        excess += weight * (beyond_distant[is_near].sum() - np.trace(beyond_distant))

    if excess <= 0 or if_independent <= 0:
        return _Dependence(0, 1)
    slight = min(excess, SLIGHT_EXCESS * if_independent)
    return _Dependence(slight, 1 + (excess - slight) / if_independent)


def _number_of_resplits(n_old: float, n_new: float) -> float:
    """The binomial coefficient, for numbers of blocks that need not be whole."""
    return math.exp(math.lgamma(n_old + n_new + 1) - math.lgamma(n_old + 1) - math.lgamma(n_new + 1))


def weigh_evidence(sums: np.ndarray, design: Design) -> Evidence | None:
    """Return the evidence in one word's context sums, which have a row for each block. None if too few have it."""
    present = np.flatnonzero(sums[:, -1] > 0)
    is_old = design.is_old[present]
    n_old = int(np.count_nonzero(is_old))
    n_new = len(present) - n_old
    if min(n_old, n_new) < FEWEST_BLOCKS:
        return None
    old = slice(n_old)
    new = slice(n_old, None)
    own_sums = sums[present].astype(np.float64)
    weights = own_sums[:, -1]
    means = _without_drift(mean_contexts(own_sums), weights, is_old, design.drift)

    residuals = means - weights @ means / weights.sum()
    residuals[search.norms(residuals) < LEAST_RESIDUAL] = 0
    directions = search.unit(residuals)
    directions -= directions.mean(axis=0)
    agreement = directions @ directions.T

    dependence = _dependence(agreement, n_old, design.are_near[present][:, present])
    if dependence is None:
        return None
    statistic = float((agreement[old, old].sum() - dependence.slight_excess) / dependence.factor)
    least_p = 1 / _number_of_resplits(n_old / dependence.factor, n_new / dependence.factor)

    old_mean, old_reliability = _mean_and_reliability(means[old], weights[old])
    new_mean, new_reliability = _mean_and_reliability(means[new], weights[new])
    shift = 1 - search.unit(old_mean) @ search.unit(new_mean)
    noise = 1 - math.sqrt(old_reliability * new_reliability)
    return Evidence(agreement.astype(np.float32), n_old, statistic, least_p, float(shift), noise)


def _count_as_large(evidence: Sequence[Evidence], n_resplits: int, random: np.random.Generator) -> np.ndarray:
    """For each word, how many of some random re-splits have a statistic at least as large as the real split's."""
    words_by_blocks = defaultdict(list)
    for word, own in enumerate(evidence):
        words_by_blocks[len(own.agreement)].append(word)
    most_blocks = max(words_by_blocks)
    orders = random.permuted(np.tile(np.arange(most_blocks, dtype=np.int16), (n_resplits, 1)), axis=1)

    counts = np.zeros(len(evidence), np.int64)
    for n_blocks, words in words_by_blocks.items():
        places = orders[orders < n_blocks].reshape(n_resplits, n_blocks)  # a random order of fewer blocks
        for word in words:
            own = evidence[word]
            is_old = (places < own.n_old).astype(np.float32)
            statistics = np.einsum("ij,ij->i", is_old @ own.agreement, is_old)
            counts[word] = np.count_nonzero(statistics >= own.statistic - TIE_TOLERANCE)
    return counts


def p_values(evidence: Sequence[Evidence], fdr: float, random: np.random.Generator) -> np.ndarray:
    """Return for each word the share of re-splits, the real split included, whose statistic is at least its own.

    To stand out among thousands of words, one word needs a p-value of some millionths, and a hundred words need a
    hundred times less. So a word drops out as soon as its p-value is clear, and those that remain share a budget.
    """
    budget = max(RESOLUTION * len(evidence) / fdr, LEAST_BUDGET)
    n_as_large = np.zeros(len(evidence), np.int64)
    n_resplits = np.zeros(len(evidence), np.int64)
    remaining = np.arange(len(evidence))
    n_done = 0
    while len(remaining) and n_done < max(budget / len(remaining), FEWEST_RESPLITS):
        n_more = min(max(2 * n_done, FIRST_RESPLITS), MOST_RESPLITS_AT_ONCE)
        n_as_large[remaining] += _count_as_large([evidence[word] for word in remaining.tolist()], n_more, random)
        n_done += n_more
        n_resplits[remaining] = n_done
        remaining = remaining[n_as_large[remaining] < ENOUGH_AS_LARGE]
    return np.maximum((n_as_large + 1) / (n_resplits + 1), [own.least_p for own in evidence])


def adjusted(p: np.ndarray) -> np.ndarray:
    """Return Benjamini and Hochberg's adjusted p-values: the least false discovery rate that admits each word."""
    from scipy.stats import false_discovery_control

    adjusted_p: np.ndarray = false_discovery_control(p)
    return adjusted_p
