"""Walks have node2vec's exact probabilities, and depend on nothing but their seed and epoch."""

import pickle

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import chi2

import w2v
from w2v.corpus.drawn import DrawnCorpus
from w2v.corpus.encoded import END
from w2v.graphs import walks as walks_module

BIASES = [(1, 1), (0.25, 0.25), (4, 0.5), (0.1, 4), (3, 1), (1e-3, 1e3), (1e3, 1e3), (1e9, 1e9), (1, 1e-6), (1e9, 1)]


def random_matrix(directed, weighted, n_nodes=9):
    """It has self-loops, a leaf, an isolated node and, if directed, a dead end."""
    random = np.random.default_rng(3)
    matrix = (random.random((n_nodes, n_nodes)) < 0.55) * 1.0
    if weighted:
        matrix *= random.choice([0.05, 1, 2, 30], matrix.shape)
    matrix[-2:] = 0
    matrix[:, -2:] = 0
    matrix[0, -2] = 1
    return matrix if directed else np.triu(matrix) + np.triu(matrix, 1).T


def exact_steps(matrix, previous, node, p, q):
    biases = np.where(matrix[previous] > 0, 1, 1 / q)
    biases[previous] = 1 / p
    weights = matrix[node] * biases
    return weights / weights.sum()


def count_triples(corpus, n_nodes):
    tokens = corpus.tokens
    ids = (tokens & ~END).astype(np.int64)
    is_inside = (tokens[:-2] < END) & (tokens[1:-1] < END)
    counts = np.zeros((n_nodes,) * 3)
    np.add.at(counts, (ids[:-2][is_inside], ids[1:-1][is_inside], ids[2:][is_inside]), 1)
    return counts


def assert_fit(observed, expected):
    assert not observed[expected == 0].any()
    is_large = expected >= 5
    assert observed[~is_large].sum() <= 2 * expected[~is_large].sum() + 10
    statistic = ((observed - expected)[is_large] ** 2 / expected[is_large]).sum()
    assert statistic < chi2.isf(1e-4, is_large.sum())


@pytest.mark.parametrize(("p", "q"), BIASES)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_steps_have_the_exact_probabilities(directed, weighted, p, q):
    matrix = random_matrix(directed, weighted)
    corpus = w2v.Walks(csr_array(matrix), p=p, q=q, walks=3000, walk_length=6).encode(1)

    observed = count_triples(corpus, len(matrix))
    expected = np.zeros_like(observed)
    for previous, node in zip(*np.nonzero(matrix), strict=True):
        if matrix[node].any():
            expected[previous, node] = observed[previous, node].sum() * exact_steps(matrix, previous, node, p, q)
    assert observed.sum() > 50_000
    assert_fit(observed, expected)

    starts = corpus.bounds()[:-1]
    starts = starts[corpus.tokens[starts] < END]
    first_steps = np.zeros_like(matrix)
    np.add.at(first_steps, (corpus.tokens[starts], corpus.tokens[starts + 1] & ~END), 1)
    assert_fit(first_steps, 3000 * matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-9))


@pytest.mark.parametrize(("p", "q"), [(1e9, 1e9), (1, 1e9), (1e-9, 1e-9), (1e9, 1e-9)])
def test_a_hub_with_extreme_biases_does_not_stall(p, q):
    """Trials alone, or a pass over the hub's neighbours for each step, would take hours."""
    leaves = np.arange(1, 100_001)
    star = np.column_stack([np.zeros_like(leaves), leaves])
    tokens = w2v.Walks(star, p=p, q=q, walks=1, walk_length=5).encode(1).tokens.reshape(-1, 5)
    from_leaves = tokens[tokens[:, 0] != 0]
    share_back = (from_leaves[:, 2] == from_leaves[:, 0]).mean()
    assert share_back == pytest.approx((1 / p) / (1 / p + (len(leaves) - 1) / q), abs=1e-3)


def test_walks_end_at_dead_ends_and_start_from_every_node():
    walks = w2v.Walks([("a", "b"), ("b", "c")], directed=True, nodes=["d", "c", "b", "a"], walks=2)
    assert sorted(walks) == sorted(2 * [["a", "b", "c"], ["b", "c"], ["c"], ["d"]])


@pytest.mark.parametrize("directed", [False, True])
def test_threads_parts_and_shards_do_not_change_the_walks(directed, monkeypatch):
    walks = w2v.Walks(csr_array(random_matrix(directed, True)), p=0.5, q=2, walks=50, walk_length=20)
    whole = walks.draw(3, 1)
    monkeypatch.setattr(walks_module, "TASK_TOKENS", 150)
    monkeypatch.setattr(walks_module, "PART_TOKENS", 1000)
    in_parts = walks.draw(3, 4)

    assert isinstance(in_parts, DrawnCorpus)
    assert (in_parts.n_tokens, in_parts.n_sentences) == (whole.n_tokens, whole.n_sentences)
    assert np.array_equal(in_parts.counts, whole.counts)
    assert np.array_equal(in_parts.tokens, whole.tokens)
    assert np.array_equal(in_parts.shard(1, 2).tokens, whole.shard(1, 2).tokens)
    shards = [walks.shard(rank, 3).draw(3, 1).tokens for rank in range(3)]
    assert np.array_equal(np.concatenate(shards), whole.tokens)
    assert list(pickle.loads(pickle.dumps(walks)).of_epoch(3)) == list(whole)


def test_each_epoch_and_seed_has_other_walks():
    matrix = csr_array(random_matrix(False, False))
    walks = w2v.Walks(matrix)
    assert list(walks) == list(walks.of_epoch(0))
    assert sorted(walks) != sorted(walks.of_epoch(1))
    assert sorted(walks) != sorted(w2v.Walks(matrix, seed=2))


@pytest.mark.parametrize("setting", [{"p": 0}, {"q": float("inf")}, {"walks": 0}, {"walk_length": 1}], ids=str)
def test_bad_settings_are_refused(setting):
    with pytest.raises(ValueError, match=f"^{next(iter(setting))} must be"):
        w2v.Walks([(1, 2)], **setting)
