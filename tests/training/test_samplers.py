"""Subsampling, the negative table, the Huffman tree and n-gram hashes, against their targets."""

import heapq

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2v import Word2Vec
from w2v.corpus import subsampling
from w2v.corpus.subwords import ngram_buckets
from w2v.models.fasttext import ft_ngram_hashes
from w2v.training import huffman, negatives

counts_lists = st.lists(st.integers(1, 10**9) | st.integers(1, 4), min_size=1, max_size=60).map(np.array)


def test_keep_probabilities():
    kept = subsampling.keep_probabilities(np.array([9000, 999, 1]), 1e-3)
    np.testing.assert_allclose(kept, [0.034444, 0.110060, 1], atol=1e-6)
    assert subsampling.keep_probabilities(np.array([9000, 1]), 0).tolist() == [1, 1]
    np.testing.assert_allclose(subsampling.keep_probabilities(np.array([2600]), 10), 0.11)


@pytest.mark.parametrize("word", ["a", "b", "c"])
def test_the_kernel_keeps_words_at_their_rate(word):
    model = Word2Vec(min_count=1, vector_size=2)
    model.build_vocab_from_freq({"a": 9000, "b": 999, "c": 1})
    kept, read = model.train([[word] * 100_000], total_examples=1, epochs=3)
    assert read == 300_000
    assert kept / read == pytest.approx({"a": 0.034444, "b": 0.110060, "c": 1}[word], rel=0.03 if word != "c" else 0)


@given(counts_lists, st.sampled_from([0.75, 0.5, 1, 0, -0.5, -1, 30, -30]))
def test_the_alias_table_holds_exactly_the_target_probabilities(counts, exponent):
    table = negatives.alias_table(negatives.negative_probabilities(counts, exponent))
    own = table[:, 0] / 2**32
    implied = (own + np.bincount(table[:, 1], 1 - own, len(counts))) / len(counts)
    weights = counts.astype(float) ** exponent
    np.testing.assert_allclose(implied, weights / weights.sum(), atol=1e-8)


@pytest.mark.parametrize("exponent", [0.75, 0, -1])
@pytest.mark.parametrize("sg", [0, 1])
def test_the_kernel_draws_negatives_at_their_rate(build, sg, exponent):
    """With all inputs equal and frozen, a word that is only ever a negative moves in proportion to its draws."""
    counts = {"seen": 1000, "a": 400, "b": 100, "c": 50, "never": 0}
    model = Word2Vec(min_count=0, vector_size=1, sample=0, sg=sg, window=1, ns_exponent=exponent, workers=1)
    model.build_vocab_from_freq(counts)
    model.wv.vectors[:], model.wv.vectors_lockf = 1, np.zeros(1)
    model.train([["seen", "seen"]] * 100_000, total_examples=1, epochs=1, start_alpha=1e-8, end_alpha=1e-8)
    weights = np.array([1000, 400, 100, 50.0]) ** exponent
    drawn = -model.syn1neg[1:, 0] / (0.5 * 1e-8 * 200_000 * 5)
    np.testing.assert_allclose(drawn, [*weights[1:] / weights.sum(), 0], rtol=0.04)


def codes(tree):
    bits = [""] * ((len(tree) + 1) // 2)
    for words, _, branches in huffman.climb(tree, np.arange(len(bits))):
        for word, branch in zip(words, branches, strict=True):
            bits[word] = str(branch) + bits[word]
    return bits


def test_the_tree_breaks_ties_as_fasttext_does():
    assert codes(huffman.build_tree(np.array([5, 3, 2, 1, 1]))) == ["0", "10", "111", "1101", "1100"]


@given(counts_lists)
def test_the_tree_is_an_optimal_prefix_code(counts):
    tree, heap, best = huffman.build_tree(counts), sorted(counts.tolist()), 0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, merged)
        best += merged
    assert huffman.is_tree(tree, len(counts))
    assert len(set(codes(tree))) == len(counts)
    assert sum(len(code) * count for code, count in zip(codes(tree), counts.tolist(), strict=True)) == best


@given(counts_lists, counts_lists)
def test_a_grown_tree_extends_the_old_codes(old, new):
    tree = huffman.build_tree(old)
    grown = huffman.grow_tree(tree, np.concatenate([old, new]))
    assert huffman.is_tree(grown, len(old) + len(new))
    assert all(after.startswith(before) for before, after in zip(codes(tree), codes(grown), strict=False))
    assert len(set(codes(grown))) == len(old) + len(new)
    assert sum(2.0 ** -len(code) for code in codes(grown)) == pytest.approx(1)


def test_ngram_hashes_are_fasttexts():
    expected = [916747, 1991831, 794639, 17187, 369661, 454601, 761685, 960362, 1966012, 1609697]
    assert ft_ngram_hashes("café", 3, 6, 2_000_000) == expected
    assert ft_ngram_hashes("a", 3, 6, 2_000_000) == [1087600]
    assert ft_ngram_hashes("</s>", 3, 6, 2_000_000) == []


@given(st.lists(st.text(max_size=8), max_size=4), st.integers(1, 4), st.integers(0, 3))
def test_ngrams_match_a_plain_reference(words, min_n, extra):
    def fnv(text):
        value = 2166136261
        for byte in text.encode():
            value = (value ^ (byte | 0xFFFFFF00 if byte > 127 else byte)) * 16777619 % 2**32
        return value % 1009

    buckets, offsets = ngram_buckets(words, min_n, min_n + extra, 1009)
    for i, text in enumerate(f"<{word}>" for word in words):
        spans = [(a, a + n) for a in range(len(text)) for n in range(min_n, min_n + extra + 1) if a + n <= len(text)]
        expected = [fnv(text[a:b]) for a, b in spans if (a, b) not in ((0, 1), (len(text) - 1, len(text)))]
        assert buckets[offsets[i] : offsets[i + 1]].tolist() == expected
