"""The loss that a run reports, and runs whose weights overflow."""

import os

import numpy as np
import pytest

import w2v
from w2v.training.epoch import DivergenceError


@pytest.fixture(scope="module")
def zipf_topics():
    rng = np.random.default_rng(0)
    topics = rng.integers(100, size=(20_000, 1))
    zipf_ranks = (30 ** rng.random((20_000, 20))).astype(int)
    return 30 * topics + zipf_ranks


@pytest.mark.parametrize("workers", [2, 4])
@pytest.mark.parametrize("sg", [0, 1])
def test_the_loss_hardly_depends_on_the_workers(sg, workers, zipf_topics, sentences, monkeypatch):
    """Each worker learns of the others' progress a little late, which shows while the loss falls fast."""
    monkeypatch.setattr("w2v.threads.available_cores", lambda: 4)
    for corpus in zipf_topics, sentences * 10:
        alone = w2v.Word2Vec(corpus, sg=sg, vector_size=20, compute_loss=True, workers=1)
        together = w2v.Word2Vec(corpus, sg=sg, vector_size=20, compute_loss=True, workers=workers)
        assert together.get_latest_training_loss() == pytest.approx(alone.get_latest_training_loss(), rel=0.1)


def test_measuring_the_loss_does_not_change_training(sentences):
    settings = {"sg": 1, "vector_size": 20, "workers": 2, "reproducible": True}
    corpus = sentences * 3  # enough for two workers
    plain = w2v.Word2Vec(corpus, **settings)
    measured = w2v.Word2Vec(corpus, compute_loss=True, **settings)
    assert np.array_equal(plain.wv.vectors, measured.wv.vectors)


def test_overflow_stops_a_classifier_and_pairs(labelled, sentences):
    with pytest.raises(DivergenceError):
        w2v.Classifier(lr=1000, loss="ns").fit(*labelled)
    pairs = [sentence[:2] for sentence in sentences]
    with pytest.raises(DivergenceError):
        w2v.PairModel(pairs, alpha=1000)


def test_a_diverged_model_cannot_be_saved(sentences, tmp_path):
    model = w2v.Word2Vec(alpha=500, sample=0, vector_size=12, workers=1)
    model.build_vocab(sentences)
    with pytest.raises(DivergenceError):
        model.train(sentences, total_examples=1, epochs=5)
    model.wv.vectors[5, 5] = np.nan
    for save in model.save, model.wv.save, model.wv.save_word2vec_format:
        with pytest.raises(ValueError, match="not finite"):
            save(tmp_path / "model")
    assert not os.listdir(tmp_path)
