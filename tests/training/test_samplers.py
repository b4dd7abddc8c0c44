"""Subsampling in the kernel, the negative table and the Huffman tree, against their targets."""

import heapq

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2v import Word2Vec
from w2v.training import huffman, negatives

large_or_tied_counts = st.integers(1, 10**9) | st.integers(1, 4)
count_arrays = st.lists(large_or_tied_counts, min_size=1, max_size=60).map(np.array)


@pytest.mark.parametrize(("word", "rate", "tolerance"), [("a", 0.034444, 0.03), ("b", 0.110060, 0.03), ("c", 1, 0)])
def test_the_kernel_keeps_words_at_their_rate(word, rate, tolerance):
    model = Word2Vec(min_count=1, vector_size=2)
    model.build_vocab_from_freq({"a": 9000, "b": 999, "c": 1})
    tokens_kept, tokens_read = model.train([[word] * 100_000], total_examples=1, epochs=3)
    assert tokens_read == 300_000
    assert tokens_kept / tokens_read == pytest.approx(rate, rel=tolerance)


@given(count_arrays, st.sampled_from([0.75, 0.5, 1, 0, -0.5, -1, 30, -30]))
def test_the_alias_table_holds_exactly_the_target_probabilities(counts, exponent):
    table = negatives.alias_table(negatives.negative_probabilities(counts, exponent))
    thresholds, aliases = table.T
    drawn_as_itself = thresholds / 2**32
    drawn_as_alias = np.bincount(aliases, 1 - drawn_as_itself, len(counts))
    probabilities = (drawn_as_itself + drawn_as_alias) / len(counts)
    weights = counts.astype(float) ** exponent
    np.testing.assert_allclose(probabilities, weights / weights.sum(), atol=1e-8)


@pytest.mark.parametrize("exponent", [0.75, 0, -1])
@pytest.mark.parametrize("sg", [0, 1])
def test_the_kernel_draws_negatives_at_their_rate(build, sg, exponent):
    """With all inputs equal and frozen, a word that is only ever a negative moves in proportion to its draws."""
    counts = {"seen": 1000, "a": 400, "b": 100, "c": 50, "never": 0}
    model = Word2Vec(min_count=0, vector_size=1, sample=0, sg=sg, window=1, ns_exponent=exponent, workers=1)
    model.build_vocab_from_freq(counts)
    model.wv.vectors[:] = 1
    model.wv.vectors_lockf = np.zeros(1)
    corpus = [["seen", "seen"]] * 100_000
    rate = 1e-8

    model.train(corpus, total_examples=1, epochs=1, start_alpha=rate, end_alpha=rate)

    n_draws = 2 * len(corpus) * model.negative
    change_per_draw = -rate / 2  # every score is about zero, whose sigmoid is a half
    frequencies = model.syn1neg[:, 0] / change_per_draw / n_draws
    weights = np.array([count**exponent if count else 0 for count in counts.values()])
    expected = weights / weights.sum()
    np.testing.assert_allclose(frequencies[1:], expected[1:], rtol=0.04)


def codes_of(tree):
    """Each word's branches from the root down, as a string of bits."""
    n_words = (len(tree) + 1) // 2
    codes = [""] * n_words
    for words, _, branches in huffman.climb(tree, np.arange(n_words)):
        for word, branch in zip(words, branches, strict=True):
            codes[word] = str(branch) + codes[word]
    return codes


def fewest_bits(counts):
    """The length of a text with these counts in an optimal prefix code."""
    heap = sorted(counts)
    bits = 0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, merged)
        bits += merged
    return bits


def test_the_tree_breaks_ties_as_fasttext_does():
    tree = huffman.build_tree(np.array([5, 3, 2, 1, 1]))
    assert codes_of(tree) == ["0", "10", "111", "1101", "1100"]


@given(count_arrays)
def test_the_tree_is_an_optimal_prefix_code(counts):
    tree = huffman.build_tree(counts)
    codes = codes_of(tree)
    bits = sum(len(code) * count for code, count in zip(codes, counts.tolist(), strict=True))
    assert huffman.is_tree(tree, len(counts))
    assert len(set(codes)) == len(counts)
    assert bits == fewest_bits(counts.tolist())


@pytest.mark.parametrize("links", [[-1, 0, 2, 3, 4, -1, 0, 2, 4], [0, 0, -1], [0, -2, -1]])
def test_a_tree_with_two_roots_or_a_shared_branch_is_refused(links):
    with pytest.raises(ValueError, match="damaged"):
        huffman.paths_of(np.array(links, np.int32))


@given(count_arrays, count_arrays)
def test_a_grown_tree_extends_the_old_codes(old_counts, new_counts):
    counts = np.concatenate([old_counts, new_counts])
    old_tree = huffman.build_tree(old_counts)
    tree = huffman.grow_tree(old_tree, counts)
    codes = codes_of(tree)
    assert huffman.is_tree(tree, len(counts))
    assert np.diff(huffman.paths_of(tree).starts).tolist() == [len(code) for code in codes]
    for old_code, code in zip(codes_of(old_tree), codes, strict=False):
        assert code.startswith(old_code)
    assert len(set(codes)) == len(counts)
    assert sum(0.5 ** len(code) for code in codes) == pytest.approx(1)
