"""A sample holds a corpus's own sentences, as rows of the vocabulary."""

import numpy as np

from w2v.corpus.sources import encode
from w2v.training.sample import LONGEST_SENTENCE, STRETCH_TOKENS, take_sample


def test_a_small_corpus_is_taken_whole_less_unknown_tokens_and_weightless_sentences():
    corpus = encode([["a", "x", "b"], ["x"], ["b", "b"], ["b", "a"]], 1).weighted(np.array([2, 1, 0, 0.5]))
    sample = take_sample(corpus, ["b", "a"], 100, None)
    assert list(sample.weighted()) == [[1, 0], [0, 1]]
    assert sample.weighted().weights.tolist() == [2, 0.5]
    assert list(sample.only(np.array([False, True])).unweighted()) == [[0, 1]]


def test_a_long_line_is_sampled_all_along_and_no_sentence_spans_a_gap():
    n_tokens = 10 * STRETCH_TOKENS
    sample = take_sample(encode([range(n_tokens)], 1), range(n_tokens), 2 * STRETCH_TOKENS, None)
    assert sample.rows.tolist() == [*range(STRETCH_TOKENS), *range(n_tokens // 2, n_tokens // 2 + STRETCH_TOKENS)]
    assert set(sample.lengths) == {LONGEST_SENTENCE}
