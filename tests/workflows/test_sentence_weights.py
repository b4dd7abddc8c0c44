"""The weights of SentenceVectors, and its use in scikit-learn."""

import pickle

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from w2v import KeyedVectors, SentenceVectors


def test_sentence_vectors_follow_their_formulas():
    wv = KeyedVectors.from_arrays(["the", "cat", "Dog"], np.eye(3, dtype="f4"), np.array([90, 9, 1]))
    texts = ["The cat, the Dog!", "the the", "", "unknown"]
    means = SentenceVectors(wv, weighting="mean").fit_transform(texts)
    assert means.tolist() == [[0.5, 0.25, 0.25], [1, 0, 0], [0, 0, 0], [0, 0, 0]]
    weights = {
        "tfidf": 1 + np.log(5 / np.array([3, 2, 2])),
        "sif": 1e-3 / (1e-3 + np.array([0.9, 0.09, 0.01])),
    }
    for weighting, word_weights in weights.items():
        transformer = SentenceVectors(wv, weighting=weighting).fit(texts)
        found = transformer.transform([["the", "cat", "the", "Dog"]])
        np.testing.assert_allclose(found[0], word_weights * [0.5, 0.25, 0.25], rtol=1e-6)
    many = SentenceVectors(wv, weighting="sif").fit_transform(["cat Dog", "the cat", "Dog"] * 20)
    assert np.linalg.matrix_rank(many, 1e-5) == 2


def test_the_transformer_in_a_pipeline_and_a_grid_search(labelled):
    texts, labels = labelled
    grid = {"sentencevectors__vector_size": [1, 16], "sentencevectors__weighting": ["mean", "tfidf"]}
    pipeline = make_pipeline(SentenceVectors(), LogisticRegression())
    found = GridSearchCV(pipeline, grid, cv=2).fit(texts[:900], labels[:900])
    assert found.best_params_["sentencevectors__vector_size"] == 16
    assert pickle.loads(pickle.dumps(found)).score(texts, labels) > 0.95
