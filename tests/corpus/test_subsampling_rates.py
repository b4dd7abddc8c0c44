"""The probability with which subsampling keeps each word."""

import numpy as np

from w2v.corpus.subsampling import keep_probabilities


def test_frequent_words_are_kept_less_often():
    probabilities = keep_probabilities(np.array([9000, 999, 1]), 1e-3)
    np.testing.assert_allclose(probabilities, [0.034444, 0.110060, 1], atol=1e-6)


def test_a_threshold_of_zero_keeps_everything():
    assert keep_probabilities(np.array([9000, 1]), 0).tolist() == [1, 1]


def test_a_threshold_above_one_is_a_count():
    np.testing.assert_allclose(keep_probabilities(np.array([2600]), 10), 0.11)
