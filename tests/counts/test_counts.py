"""Counts and their weightings, against Jurafsky and Martin's tables and against plain loops."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import w2v
from w2v import counts

PLAYS = ["As You Like It", "Twelfth Night", "Julius Caesar", "Henry V"]
TERMS = {"battle": [1, 0, 7, 13], "good": [114, 80, 62, 89], "fool": [36, 58, 1, 4], "wit": [20, 15, 2, 3]}
NEIGHBOURS = [[0, 0, 1, 0, 1], [0, 0, 1, 0, 1], [2, 1, 0, 1, 0], [1, 6, 0, 4, 0]]
WITH_AN_EMPTY_ROW = np.array([*NEIGHBOURS, [0, 0, 0, 0, 0]], float)

corpora = st.lists(st.lists(st.sampled_from("abcdefg"), max_size=12), max_size=8)
matrix_kinds = pytest.mark.parametrize("kind", [list, np.array, sparse.csr_array, sparse.csc_array, sparse.coo_matrix])


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def assert_close(matrix, expected):
    np.testing.assert_allclose(dense(matrix), expected, atol=1e-12)


@pytest.fixture
def plays():
    documents = []
    for play in range(len(PLAYS)):
        uses = Counter({word: row[play] for word, row in TERMS.items()})
        documents.append(list(uses.elements()))
    return documents


def test_the_textbooks_counts(plays):
    table = counts.term_document(plays, vocabulary=TERMS, names=PLAYS)
    assert table.toarray().tolist() == list(TERMS.values())
    assert table["fool", "Twelfth Night"] == 58
    assert counts.bag_of_words(plays[3])["battle"] == 13
    cosines = counts.cosine(table, "columns")
    assert cosines["Julius Caesar", "Henry V"] > cosines["Julius Caesar", "Twelfth Night"]


def test_the_textbooks_tf_idf(plays):
    table = counts.term_document(plays, vocabulary=TERMS, names=PLAYS)
    assert counts.idf([21, 37, 36, 34], 37).round(3).tolist() == [0.246, 0, 0.012, 0.037]
    weighted = counts.tf_idf(table, df=[21, 37, 36, 34], n_documents=37)
    expected = [[0.07, 0, 0.22, 0.28], [0, 0, 0, 0], [0.02, 0.02, 0, 0.01], [0.05, 0.04, 0.02, 0.02]]
    assert weighted.toarray().round(2).tolist() == expected
    frame = weighted[["wit"], PLAYS[:2]].to_pandas()
    assert frame.round(2).to_dict("list") == {"As You Like It": [0.05], "Twelfth Night": [0.04]}


@matrix_kinds
def test_the_textbooks_ppmi(kind):
    found = dense(counts.ppmi(kind(NEIGHBOURS))).round(2)
    assert (found[0, 2], found[2, 0], found[3, 1], found[3, 0]) == (2.25, 1.66, 0.57, 0)


@matrix_kinds
def test_pmi_follows_its_formula(kind):
    numbers = WITH_AN_EMPTY_ROW
    matrix = kind(numbers.tolist())
    contexts = numbers.sum(axis=0) ** 0.75
    with np.errstate(all="ignore"):
        given_word = numbers / numbers.sum(axis=1, keepdims=True)
        bits = np.log2(given_word / (contexts / contexts.sum()))
    for_zero = 0 if sparse.issparse(matrix) else -np.inf
    assert_close(counts.pmi(matrix, 0.75), np.where(numbers, bits, for_zero))
    assert_close(counts.ppmi(matrix, shift=2, smoothing=0.75), np.where(numbers, np.maximum(bits - 1, 0), 0))
    assert_close(matrix, numbers)


@matrix_kinds
def test_term_weights_and_cosines_follow_their_formulas(kind):
    numbers = WITH_AN_EMPTY_ROW
    matrix = kind(numbers.tolist())
    with np.errstate(all="ignore"):
        sublinear = np.where(numbers, 1 + np.log(numbers), 0)
        unit_rows = np.nan_to_num(numbers / np.linalg.norm(numbers, axis=1, keepdims=True))
    assert_close(counts.term_frequency(matrix, "raw"), numbers)
    assert_close(counts.term_frequency(matrix, "1+log(c)", base=np.e), sublinear)
    assert_close(counts.idf(matrix), np.log10([2.5, 2.5, 5 / 3, 5 / 3, 1]))
    assert_close(np.linalg.norm(dense(counts.tf_idf(matrix, normalize=True)), axis=0), 1)
    assert_close(counts.cosine(matrix), unit_rows @ unit_rows.T)
    assert_close(matrix, numbers)


@pytest.mark.parametrize("bad", [[[1, -1]], [[np.nan, 1]], [1, 2]])
def test_what_is_not_counts_is_refused(bad):
    with pytest.raises(ValueError, match="matrix"):
        counts.ppmi(bad)


@given(corpora, st.integers(1, 3))
def test_term_document_keeps_every_document(corpus, min_count):
    table = counts.term_document(iter(corpus), min_count)
    totals = Counter(word for line in corpus for word in line)
    assert set(table.rows) == {word for word in totals if totals[word] >= min_count}
    assert table.toarray().tolist() == [[line.count(word) for line in corpus] for word in table.rows]


@given(corpora, st.sampled_from([1, 2, 5, "all"]), st.sampled_from(["flat", "harmonic"]))
def test_cooccurrence_counts_each_pair_once(corpus, window, weighting):
    vocabulary = ["a", "b", "c", "d", "z"]
    expected = np.zeros((len(vocabulary), len(vocabulary)))
    for line in corpus:
        words = [vocabulary.index(word) for word in line if word in vocabulary]
        for (earlier, first), (later, second) in combinations(enumerate(words), 2):
            distance = later - earlier
            if first != second and (window == "all" or distance <= window):
                expected[first, second] += 1 if weighting == "flat" else 1 / distance
    table = counts.cooccurrence(corpus, window, vocabulary=vocabulary, weighting=weighting)
    np.testing.assert_allclose(table.toarray(), expected + expected.T)


def test_cooccurrence_once_per_sentence():
    table = counts.cooccurrence([list("aabb"), list("abc")], "all", once_per_sentence=True)
    assert (table["a", "b"], table["c", "a"], table["a", "a"]) == (2, 1, 0)


def test_counts_that_spill_are_the_same(monkeypatch):
    walks = (9000 ** np.random.default_rng(0).random((20_000, 12))).astype(int)
    matrix = counts.cooccurrence(walks).array
    vectors = w2v.GloVe(walks, epochs=1, vector_size=4).wv.vectors
    monkeypatch.setenv("W2V_MEMORY_MB", "1")
    assert (counts.cooccurrence(walks).array != matrix).nnz == 0
    assert np.array_equal(w2v.GloVe(walks, epochs=1, vector_size=4, workers=1).wv.vectors, vectors)


def test_one_hot():
    assert counts.one_hot(["a", "b", "c"]).toarray().tolist() == np.eye(3).tolist()
    assert counts.one_hot(["a", "b", "c"], drop_first=True).toarray().tolist() == [[0, 0], [1, 0], [0, 1]]


@pytest.mark.parametrize(("shape", "rank"), [((30, 8), 8), ((8, 30), 3), ((1300, 1100), 40), ((1100, 1300), 4)])
def test_truncated_svd(shape, rank):
    k = 6
    rng = np.random.default_rng(0)
    row_factors = sparse.random(shape[0], rank, 0.3, random_state=rng)
    column_factors = sparse.random(shape[1], rank, 0.3, random_state=rng)
    matrix = sparse.csr_array(row_factors @ sparse.diags(0.7 ** np.arange(rank)) @ column_factors.T)
    exact_left, exact_values, exact_right = np.linalg.svd(matrix.toarray(), full_matrices=False)
    best_approximation = exact_left[:, :k] * exact_values[:k] @ exact_right[:k]

    left, values, right = counts.truncated_svd(matrix, k)

    np.testing.assert_allclose(values, exact_values[:k], atol=1e-4 * exact_values[0])
    np.testing.assert_allclose(left * values @ right.T, best_approximation, atol=1e-3)


def test_a_missing_label_is_reported_with_some_that_there_are():
    table = counts.term_document([["a", "b", "a"], ["b"]], names=["hamlet", "lear"])
    with pytest.raises(KeyError, match=r"no column has the label 'lear.txt'; .* \['hamlet', 'lear'\]"):
        table[["a"], ["lear.txt"]]
    with pytest.raises(KeyError, match="no row has the label 'A'"):
        table["A", "lear"]
