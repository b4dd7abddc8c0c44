"""Confidence intervals for any function of word vectors, from models of random halves of the corpus.

A mean over a random half of the blocks differs from the mean over all of them by as much as that differs from the
truth. So the standard deviation among the halves stands for the standard error. Unlike a bootstrap sample, a half has
no text twice.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from w2v.evaluation.intervals import Estimate
from w2v.settings import RESAMPLING
from w2v.vectors import KeyedVectors

Measure: TypeAlias = Callable[[KeyedVectors], float]


class _Spread(NamedTuple):
    """A value, and how well it is known."""

    value: float
    variance: float
    degrees_of_freedom: float

    def interval(self, confidence: float) -> Estimate:
        from scipy.special import stdtrit

        confidence = RESAMPLING["confidence"].checked(confidence)
        margin = float(stdtrit(self.degrees_of_freedom, (1 + confidence) / 2)) * math.sqrt(self.variance)
        return Estimate(self.value, self.value - margin, self.value + margin)


@dataclass(frozen=True, eq=False, repr=False)
class Resamples:
    """The vectors of a corpus and of random halves of it, which `w2v.resample` returns.

    Attributes
    ----------
    whole : KeyedVectors
        Those of the whole corpus.
    halves : sequence of KeyedVectors
        Those of both halves of each re-split. All have the same words, but each has a space of its own.
    n_blocks : int
        The number of blocks that were split.
    method : str
        Sentences that say what was done and what limits the results, for a paper's section on methods. Those of a pair
        cover both corpora.
    """

    whole: KeyedVectors
    halves: Sequence[KeyedVectors]
    n_blocks: int
    method: str

    def __repr__(self) -> str:
        return f"Resamples<{len(self.whole):,} words, {len(self.halves)} halves of {self.n_blocks} blocks>"

    def interval(self, measure: Measure, confidence: float = 0.95) -> Estimate:
        """Return a measure of the whole corpus's vectors, with its confidence interval.

        Parameters
        ----------
        measure : callable
            Takes `KeyedVectors` and returns a number. It may use cosines and distances, but not single coordinates.
        confidence : float, default 0.95
            How often such an interval should hold the mean of the measure over corpora of this kind and size.

        Returns
        -------
        Estimate
            The `value`, and the `low` and `high` ends.

        Examples
        --------
        >>> resamples.interval(lambda wv: wv.similarity("king", "queen"))  # doctest: +SKIP
        """
        return _spread(self, measure).interval(confidence)


def _spread(resamples: Resamples, measure: Measure) -> _Spread:
    value = float(measure(resamples.whole))
    of_halves = [float(measure(half)) for half in resamples.halves]
    # The two halves of a re-split mirror each other, and more re-splits cannot make up for few blocks.
    n_resplits = len(of_halves) / 2
    degrees_of_freedom = 1 / (1 / n_resplits + 1 / (resamples.n_blocks - 1))
    return _Spread(value, float(np.var(of_halves, ddof=1)), degrees_of_freedom)


class ResampledPair(NamedTuple):
    """The resamples of two corpora of equal size, which `w2v.resample_pair` returns.

    Attributes
    ----------
    old, new : Resamples
        Those of each corpus.
    """

    old: Resamples
    new: Resamples

    def difference(self, measure: Measure, confidence: float = 0.95) -> Estimate:
        """Return a measure of the new corpus less that of the old, with its confidence interval.

        Parameters
        ----------
        measure : callable
            Takes `KeyedVectors` and returns a number.
        confidence : float, default 0.95
            How often such an interval should hold the true difference.

        Returns
        -------
        Estimate
            The `value`, and the `low` and `high` ends.
        """
        old = _spread(self.old, measure)
        new = _spread(self.new, measure)
        variance = old.variance + new.variance
        degrees_of_freedom = min(old.degrees_of_freedom, new.degrees_of_freedom)
        if variance > 0:  # Welch's formula
            old_term = (old.variance / variance) ** 2 / old.degrees_of_freedom
            new_term = (new.variance / variance) ** 2 / new.degrees_of_freedom
            degrees_of_freedom = 1 / (old_term + new_term)
        return _Spread(new.value - old.value, variance, degrees_of_freedom).interval(confidence)
