"""Counts and their weightings, against Jurafsky and Martin's tables and against plain loops."""

from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import w2v
from w2v import counts
from w2v.counts import brown

PLAYS = ["As You Like It", "Twelfth Night", "Julius Caesar", "Henry V"]
TERMS = {"battle": [1, 0, 7, 13], "good": [114, 80, 62, 89], "fool": [36, 58, 1, 4], "wit": [20, 15, 2, 3]}
NEIGHBOURS = [[0, 0, 1, 0, 1], [0, 0, 1, 0, 1], [2, 1, 0, 1, 0], [1, 6, 0, 4, 0]]
corpora = st.lists(st.lists(st.sampled_from("abcdefg"), max_size=12), max_size=8)
kinds = pytest.mark.parametrize("kind", [list, np.array, sparse.csr_array, sparse.csc_array, sparse.coo_matrix])


def dense(matrix):
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def test_the_textbooks_tf_idf():
    plays = [[word for word, row in TERMS.items() for _ in range(row[i])] for i in range(4)]
    table = counts.term_document(plays, vocabulary=TERMS, names=PLAYS)
    assert table.toarray().tolist() == list(TERMS.values())
    assert (table["fool", "Twelfth Night"], counts.bag_of_words(plays[3])["battle"]) == (58, 13)
    assert counts.idf([21, 37, 36, 34], 37).round(3).tolist() == [0.246, 0, 0.012, 0.037]
    weighted = counts.tf_idf(table, df=[21, 37, 36, 34], n_documents=37)
    expected = [[0.07, 0, 0.22, 0.28], [0, 0, 0, 0], [0.02, 0.02, 0, 0.01], [0.05, 0.04, 0.02, 0.02]]
    assert weighted.toarray().round(2).tolist() == expected
    assert weighted[["wit"], PLAYS[:2]].to_pandas().round(2).to_dict("list") == {PLAYS[0]: [0.05], PLAYS[1]: [0.04]}
    assert counts.cosine(table, "columns")[PLAYS[2], PLAYS[3]] > counts.cosine(table, "columns")[PLAYS[2], PLAYS[1]]


@kinds
def test_the_textbooks_ppmi(kind):
    found = dense(counts.ppmi(kind(NEIGHBOURS))).round(2)
    assert (found[0, 2], found[2, 0], found[3, 1], found[3, 0]) == (2.25, 1.66, 0.57, 0)


@kinds
def test_weightings_follow_their_formulas(kind):
    c = np.array([*NEIGHBOURS, [0] * 5], float)
    matrix, close = kind(c.tolist()), lambda a, b: np.testing.assert_allclose(dense(a), b, atol=1e-12)
    with np.errstate(all="ignore"):
        smoothed = np.log2(c / c.sum(1, keepdims=True) / (c.sum(0) ** 0.75 / (c.sum(0) ** 0.75).sum()))
        sublinear, unit = np.where(c, 1 + np.log(c), 0), np.nan_to_num(c / np.linalg.norm(c, axis=1, keepdims=True))
    close(counts.ppmi(matrix, shift=2, smoothing=0.75), np.where(c, np.maximum(smoothed - 1, 0), 0))
    close(counts.pmi(matrix, 0.75), np.where(c, smoothed, 0 if sparse.issparse(matrix) else -np.inf))
    close(counts.term_frequency(matrix, "raw"), c)
    close(counts.term_frequency(matrix, "1+log(c)", base=np.e), sublinear)
    close(counts.idf(matrix), np.log10([2.5, 2.5, 5 / 3, 5 / 3, 1]))
    close(np.linalg.norm(dense(counts.tf_idf(matrix, normalize=True)), axis=0), 1)
    close(counts.cosine(matrix), unit @ unit.T)
    close(matrix, c)


@pytest.mark.parametrize("bad", [[[1, -1]], [[np.nan, 1]], [1, 2]])
def test_what_is_not_counts_is_refused(bad):
    with pytest.raises(ValueError, match="matrix"):
        counts.ppmi(bad)


@given(corpora, st.integers(1, 3))
def test_term_document_keeps_every_document(corpus, min_count):
    table, totals = counts.term_document(iter(corpus), min_count), Counter(word for line in corpus for word in line)
    assert set(table.rows) == {word for word in totals if totals[word] >= min_count}
    assert table.toarray().tolist() == [[line.count(word) for line in corpus] for word in table.rows]


@given(corpora, st.sampled_from([1, 2, 5, "all"]), st.sampled_from(["flat", "harmonic"]))
def test_cooccurrence_counts_each_pair_once(corpus, window, weighting):
    table, expected = (
        counts.cooccurrence(corpus, window, vocabulary=["a", "b", "c", "d", "z"], weighting=weighting),
        Counter(),
    )
    for line in corpus:
        for (i, a), (j, b) in combinations(enumerate(word for word in line if word < "e"), 2):
            if a != b and (window == "all" or j - i <= window):
                expected[frozenset((a, b))] += 1 if weighting == "flat" else 1 / (j - i)
    np.testing.assert_allclose(table.toarray(), [[expected[frozenset((a, b))] for b in "abcdz"] for a in "abcdz"])


def test_cooccurrence_once_per_sentence():
    table = counts.cooccurrence([list("aabb"), list("abc")], "all", once_per_sentence=True)
    assert (table["a", "b"], table["c", "a"], table["a", "a"]) == (2, 1, 0)


def test_counts_that_spill_are_the_same(monkeypatch):
    walks = (9000 ** np.random.default_rng(0).random((20_000, 12))).astype(int)
    in_memory = counts.cooccurrence(walks).array, w2v.GloVe(walks, epochs=1, vector_size=4).wv.vectors
    monkeypatch.setenv("W2V_MEMORY_MB", "1")
    assert (counts.cooccurrence(walks).array != in_memory[0]).nnz == 0
    assert np.array_equal(w2v.GloVe(walks, epochs=1, vector_size=4, workers=1).wv.vectors, in_memory[1])


def test_one_hot():
    assert counts.one_hot(["a", "b", "c"]).toarray().tolist() == np.eye(3).tolist()
    assert counts.one_hot(["a", "b", "c"], drop_first=True).toarray().tolist() == [[0, 0], [1, 0], [0, 1]]


@pytest.mark.parametrize(("shape", "rank"), [((30, 8), 8), ((8, 30), 3), ((1300, 1100), 40), ((1100, 1300), 4)])
def test_truncated_svd(shape, rank):
    rng = np.random.default_rng(0)
    left, right = (sparse.random(n, rank, 0.3, random_state=rng) for n in shape)
    matrix = sparse.csr_array(left @ sparse.diags(0.7 ** np.arange(rank)) @ right.T)
    u, values, v = counts.truncated_svd(matrix, 6)
    exact_u, exact, exact_v = np.linalg.svd(matrix.toarray(), full_matrices=False)
    np.testing.assert_allclose(values, exact[:6], atol=1e-4 * exact[0])
    np.testing.assert_allclose(u * values @ v.T, exact_u[:, :6] * exact[:6] @ exact_v[:6], atol=1e-3)


def quality(bigrams, sizes, clusters):
    """The mutual information of neighbouring clusters, up to a constant."""
    cells = ((bigrams[np.ix_(a, b)].sum(), sizes[a].sum() * sizes[b].sum()) for a in clusters for b in clusters)
    return sum(count * np.log(count / product) for count, product in cells if count)


@pytest.mark.parametrize(("n_clusters", "scale"), [(2, 1), (5, 1), (5, 10_000), (12, 1), (40, 1)])
def test_each_brown_merge_is_the_best_by_brute_force(n_clusters, scale):
    rng, n = np.random.default_rng(n_clusters), 18
    bigrams, text = np.zeros((n, n), np.int64), ((n + 1) ** rng.random(400)).astype(int) - 1
    for a, b in pairwise([*text, *range(n)]):
        bigrams[a, b] += scale
    sizes = bigrams.sum(axis=1) + 1
    found = brown.merges(sparse.csr_array(bigrams), sizes, n_clusters, lambda _: None)
    assert len(found) == n - 1
    clusters = {word: [word] for word in range(min(n_clusters, n))}
    for word, merge in enumerate(found, n_clusters):
        clusters |= {word: [word]} if word < n else {}
        options = {
            (a, b): {name: words + clusters[b] * (name == a) for name, words in clusters.items() if name != b}
            for a, b in combinations(sorted(clusters), 2)
        }
        scores = {pair: quality(bigrams, sizes, list(merged.values())) for pair, merged in options.items()}
        assert scores[merge] == pytest.approx(max(scores.values()), abs=1e-7 * scale)
        clusters = options[merge]
    paths = sorted(set(brown.paths(found, n_clusters)))
    assert len(paths) == min(n_clusters, n)
    assert not any(b.startswith(a) for a, b in pairwise(paths))
