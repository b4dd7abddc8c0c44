"""Search at scale, smaller storage, and sentence vectors."""

import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import w2v
from w2v import KeyedVectors, SentenceVectors
from w2v.files import FormatError
from w2v.vectors import search


def random_vectors(n, dim):
    return KeyedVectors.from_arrays(
        [f"w{i}" for i in range(n)], np.random.default_rng(n).normal(size=(n, dim)).astype("f4")
    )


@pytest.mark.parametrize(("n", "dim", "k"), [(1, 3, 2), (2, 1, 1), (70, 7, 100), (1500, 100, 10), (5000, 33, 3)])
def test_batched_search_and_the_graph_are_exact(build, n, dim, k):
    vectors = random_vectors(n, dim).vectors
    cosines = search.unit(vectors) @ search.unit(vectors).T
    for found in search.nearest(vectors, vectors * 3, k), None:
        if found is None:
            found = search.neighbour_graph(vectors, k)
            np.fill_diagonal(cosines, -np.inf)
            assert found[0].shape == (n, min(k, n - 1))
        np.testing.assert_allclose(found[1], -np.sort(-cosines)[:, : found[0].shape[1]], atol=1e-5)
        np.testing.assert_allclose(found[1], np.take_along_axis(cosines, found[0], 1), atol=1e-5)
        assert np.diff(np.sort(found[0])).all()


def test_rows_that_are_zero_or_not_finite(build):
    vectors = random_vectors(600, 20).vectors
    vectors[3], vectors[500] = 0, np.nan
    for rows, scores in search.neighbour_graph(vectors, 5), search.nearest(vectors, vectors, 5):
        assert (rows[500] == -1).all()
        assert 500 not in rows
        assert not scores[3].any()


def test_searching_only_some_keys():
    wv, words = random_vectors(300, 20), [f"w{i}" for i in range(0, 300, 7)]
    everything = [key for key, _ in wv.most_similar("w7", topn=300)]
    for limits, allowed in [
        ({"only": [*words, "absent"]}, set(words)),
        ({"exclude": words}, set(everything) - set(words)),
        ({"only": words, "exclude": "w14", "restrict_vocab": 30}, {"w0", "w21", "w28"}),
        ({"only": []}, set()),
    ]:
        expected = [key for key in everything if key in allowed][:10]
        assert list(dict(wv.most_similar("w7", **limits))) == expected
        assert list(dict(wv.most_similar_batch(words, **limits)[1])) == expected


def test_the_approximate_index_has_the_recall_that_it_reports(tmp_path):
    wv = random_vectors(4000, 24)
    w2v.ApproximateIndex(wv).save(tmp_path / "a")
    index = pickle.loads(pickle.dumps(w2v.load(tmp_path / "a")))
    found, exact = (wv.most_similar_batch(wv.index_to_key, indexer=indexer) for indexer in (index, None))
    recall = np.mean([len(dict(a).keys() & dict(b).keys()) / 10 for a, b in zip(found, exact, strict=True)])
    assert 0.95 <= recall == pytest.approx(index.recall, abs=0.01)
    assert wv.most_similar("w5", topn=1, indexer=index) == [("w5", pytest.approx(1, abs=1e-5))]
    with pytest.raises(ValueError, match="other vectors"):
        random_vectors(9, 24).most_similar_batch(["w1"], indexer=index)
    content = bytearray((tmp_path / "a").read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(FormatError, match="damaged"):
        w2v.load(tmp_path / "a")


@pytest.mark.parametrize(("bits", "error"), [(16, 1e-3), (8, 0.02)])
def test_fewer_bits(bits, error, run, sentences, tmp_path):
    wv = random_vectors(8000, 40)
    wv.save("a.w2v")
    run("convert", "a.w2v", "b.w2v", "--precision", bits)
    assert (tmp_path / "b.w2v").stat().st_size < (bits / 32 + 0.12) * (tmp_path / "a.w2v").stat().st_size
    small = w2v.load("b.w2v", mmap="r")
    np.testing.assert_allclose(small.most_similar("w1", topn=None), wv.most_similar("w1", topn=None), atol=error)
    np.testing.assert_allclose(small.neighbour_graph(2)[1], wv.neighbour_graph(2)[1], atol=error)
    subwords = w2v.FastText(sentences, vector_size=8, sample=0).wv
    subwords.with_precision(bits).save("c.w2v")
    word = subwords.index_to_key[0]
    np.testing.assert_allclose(w2v.load("c.w2v")[word], subwords[word], atol=error)


def test_sentence_vectors_follow_their_formulas():
    wv = KeyedVectors.from_arrays(["the", "cat", "Dog"], np.eye(3, dtype="f4"), np.array([90, 9, 1]))
    texts = ["The cat, the Dog!", "the the", "", "unknown"]
    assert SentenceVectors(wv).fit_transform(texts).tolist() == [[0.5, 0.25, 0.25], [1, 0, 0], [0, 0, 0], [0, 0, 0]]
    idf, sif = 1 + np.log(5 / np.array([3, 2, 2])), 1e-3 / (1e-3 + np.array([0.9, 0.09, 0.01]))
    for weighting, weights in ("tfidf", idf), ("sif", sif):
        found = SentenceVectors(wv, weighting=weighting).fit(texts).transform([["the", "cat", "the", "Dog"]])
        np.testing.assert_allclose(found[0], weights * [0.5, 0.25, 0.25], rtol=1e-6)
    many = SentenceVectors(wv, weighting="sif").fit_transform(["cat Dog", "the cat", "Dog"] * 20)
    assert np.linalg.matrix_rank(many, 1e-5) == 2


def test_the_transformer_in_a_pipeline_and_a_grid_search(labelled):
    texts, labels = (part[:900] for part in labelled)
    grid = {"sentencevectors__vector_size": [1, 16], "sentencevectors__weighting": ["mean", "tfidf"]}
    found = GridSearchCV(make_pipeline(SentenceVectors(), LogisticRegression()), grid, cv=2).fit(texts, labels)
    assert found.best_params_["sentencevectors__vector_size"] == 16
    assert pickle.loads(pickle.dumps(found)).score(*labelled) > 0.95
