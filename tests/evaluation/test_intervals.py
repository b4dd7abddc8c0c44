"""The confidence intervals cover the true value as often as they claim."""

import math

import numpy as np
import pytest

from w2v.evaluation import intervals


def test_the_interval_of_a_rank_correlation():
    pearson = 0.6
    spearman = 6 / np.pi * np.arcsin(pearson / 2)  # of a normal distribution
    samples = np.random.default_rng(0).multivariate_normal([0, 0], [[1, pearson], [pearson, 1]], (600, 50))
    estimates = [intervals.correlation(*sample.T.tolist()) for sample in samples]
    assert 0.93 < np.mean([estimate.low < spearman < estimate.high for estimate in estimates]) < 0.98


def test_the_interval_of_a_rate():
    assert intervals.rate(8, 10) == pytest.approx((0.8, 0.4902, 0.9433), abs=1e-4)


def test_too_little_data_gives_nan():
    assert math.isnan(intervals.rate(0, 0).value)
    assert math.isnan(intervals.correlation([1, 2, 3], [1, 2, 3]).value)
    assert math.isnan(intervals.correlation([1, 2, 3, 4], [1, 1, 1, 1]).value)
