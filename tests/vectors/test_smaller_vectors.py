"""Quantised vectors, and those of 16 or 8 bits."""

import numpy as np
import pytest

import w2v
from w2v.vectors.quantized import quantize


@pytest.mark.parametrize("norms", [False, True])
@pytest.mark.parametrize(("dim", "dsub", "error"), [(1, 2, 0.03), (10, 1, 0.03), (10, 2, 0.13), (11, 3, 0.26)])
def test_quantising_picks_the_nearest_centroids(build, dim, dsub, error, norms):
    matrix = np.random.default_rng(0).normal(size=(3001, dim)).astype(np.float32)
    small = quantize(matrix, dsub, norms)
    assert np.linalg.norm(np.asarray(small) - matrix) < error * np.linalg.norm(matrix)
    if not norms:
        distances = ((matrix[:, None, :dsub] - small.centroids[0]) ** 2).sum(axis=2)
        chosen = distances[np.arange(len(matrix)), small.codes[:, 0]]
        np.testing.assert_allclose(chosen, distances.min(axis=1), rtol=1e-3)
    fewer_rows_than_centroids = quantize(matrix[:200], dsub, norms)
    np.testing.assert_allclose(fewer_rows_than_centroids[[5, 7]], matrix[[5, 7]], rtol=1e-5)


@pytest.mark.parametrize("retrain", [False, True])
@pytest.mark.parametrize(("model_class", "cutoff"), [(w2v.Word2Vec, 90), (w2v.FastText, 300)])
def test_quantised_word_vectors(model_class, cutoff, retrain, sentences, purity, tmp_path):
    model = model_class(sentences, sg=1, vector_size=20, sample=0, workers=1)
    before = model.wv.vectors.copy()
    small = model.quantize(cutoff=cutoff, retrain=sentences if retrain else None)
    small.save(tmp_path / "a.w2v")
    loaded = w2v.load(tmp_path / "a.w2v", mmap="r")
    assert np.array_equal(loaded[small.index_to_key], small[small.index_to_key])
    n_buckets = len(loaded.stored_ngrams) if model_class is w2v.FastText else 0
    assert len(loaded) + n_buckets == cutoff
    assert purity(loaded) > 0.97
    assert np.array_equal(model.wv.vectors, before)
    loaded.save_word2vec_format(tmp_path / "a.vec")
    assert w2v.load(tmp_path / "a.vec").index_to_key == loaded.index_to_key
    loaded["new"] = np.ones(20)
    assert loaded["new"].tolist() == [1] * 20


@pytest.mark.parametrize(("bits", "error"), [(16, 1e-3), (8, 0.02)])
def test_fewer_bits(bits, error, random_vectors, run, sentences, tmp_path):
    wv = random_vectors(8000, 40)
    wv.save("a.w2v")
    run("convert", "a.w2v", "b.w2v", "--precision", bits)
    size_ratio = (tmp_path / "b.w2v").stat().st_size / (tmp_path / "a.w2v").stat().st_size
    assert size_ratio < bits / 32 + 0.12
    small = w2v.load("b.w2v", mmap="r")
    np.testing.assert_allclose(small.most_similar("w1", topn=None), wv.most_similar("w1", topn=None), atol=error)
    np.testing.assert_allclose(small.neighbour_graph(2)[1], wv.neighbour_graph(2)[1], atol=error)

    subwords = w2v.FastText(sentences, vector_size=8, sample=0).wv
    subwords.with_precision(bits).save("c.w2v")
    word = subwords.index_to_key[0]
    np.testing.assert_allclose(w2v.load("c.w2v")[word], subwords[word], atol=error)
