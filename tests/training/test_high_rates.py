"""A run that gensim or fastText finishes is finished here too, as well, on any number of threads."""

import logging

import numpy as np
import pytest

import w2v
from w2v.training.workers import WorkerPool

every_thread_count = pytest.mark.parametrize("threads", [1, 2, 8])


@pytest.fixture(autouse=True)
def many_cores(monkeypatch):
    monkeypatch.setattr("w2v.threads.available_cores", lambda: 64)


@pytest.fixture(scope="module")
def two_word_texts():
    """Five labels, of which a quarter are drawn at random, so that the best possible accuracy is 0.8."""
    n_texts = 40_000
    rng = np.random.default_rng(0)
    topics = rng.integers(5, size=n_texts)
    words = 20 * topics[:, None] + rng.integers(20, size=(n_texts, 2))
    is_noise = rng.random(n_texts) < 0.25
    random_labels = rng.integers(5, size=n_texts)
    labels = np.where(is_noise, random_labels, topics)
    texts = [f"w{first} w{second}" for first, second in words.tolist()]
    return texts, labels


@every_thread_count
@pytest.mark.parametrize("loss", ["softmax", "hs", "ns", "ova"])
def test_a_classifier_bears_the_rate_of_fasttexts_tutorial(loss, threads, two_word_texts):
    model = w2v.Classifier(lr=1, loss=loss, dim=20, threads=threads).fit(*two_word_texts)
    assert model.score(*two_word_texts) > 0.79


@every_thread_count
def test_one_vs_all_bears_that_rate_with_hundreds_of_labels(threads):
    rng = np.random.default_rng(0)
    labels = (300 ** rng.random(6000)).astype(int)
    texts = [f"about{label} w{rng.integers(50)} w{rng.integers(50)}" for label in labels]
    model = w2v.Classifier(lr=1, loss="ova", dim=32, epochs=10, threads=threads).fit(texts, labels)
    assert model.score(texts, labels) > 0.95


def test_two_threads_learn_two_labels_as_quickly_as_one():
    """In an undertrained model the output row is still growing, so its length shows how far training has come."""
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=7000)
    words = (5000 ** rng.random((7000, 18))).astype(int)
    telling_words = 10_000 + 2 * rng.integers(40, size=7000) + labels
    words[:, 0] = telling_words
    texts = [" ".join(map(str, row)) for row in words.tolist()]

    def mean_length(threads):
        lengths = []
        for seed in range(24):
            model = w2v.Classifier(loss="hs", dim=16, epochs=3, threads=threads, seed=seed)
            model.fit(texts, labels)
            lengths.append(np.linalg.norm(model.outputs_))
        return np.mean(lengths)

    assert mean_length(2) == pytest.approx(mean_length(1), rel=0.08)


@every_thread_count
@pytest.mark.parametrize("settings", [{"sg": 1}, {"sg": 0}, {"sg": 1, "hs": 1, "negative": 0}], ids=str)
def test_word_vectors_bear_thirty_times_the_usual_rate(settings, threads, sentences, purity):
    # A thread that is held up can end the run at the rate with which the last epoch began. More epochs keep that low.
    model = w2v.Word2Vec(sentences * 4, vector_size=20, sample=0, alpha=0.75, epochs=6, workers=threads, **settings)
    least_purity = 0.85 if threads == 2 else 0.95  # two racing workers vary from 0.93 to 1; chance gives about 0.1
    assert purity(model.wv) > least_purity


def test_a_run_that_starts_badly_is_not_stopped(sentences, purity):
    model = w2v.Word2Vec(sg=1, sample=0, vector_size=12, workers=1)
    model.build_vocab(sentences)
    rng = np.random.default_rng(0)
    model.wv.vectors[:] = rng.normal(0, 9, model.wv.vectors.shape)
    model.syn1neg[:] = rng.normal(0, 9, model.syn1neg.shape)
    model.train(sentences, total_examples=1, epochs=20, start_alpha=1e-5, end_alpha=0.05)
    loss_of_guessing = (1 + model.negative) * np.log(2)
    assert model.history[0]["loss"] > 4 * loss_of_guessing
    assert purity(model.wv) > 0.95


def test_a_rate_too_high_to_learn_anything_is_named(sentences, caplog):
    with caplog.at_level(logging.WARNING):
        w2v.Word2Vec(sentences, sg=1, sample=0, vector_size=12, alpha=1, min_alpha=1, epochs=1)
    assert "lower the learning rate, 1," in caplog.text


def test_cbow_shares_more_negatives_as_the_rate_rises(sentences, monkeypatch):
    """With only as many as one window has, the default model loses four points of its analogy score."""
    densities = []
    start = WorkerPool.__init__

    def note_density(pool, plan):
        densities.append(plan.density)
        start(pool, plan)

    monkeypatch.setattr(WorkerPool, "__init__", note_density)
    for alpha in 0.025, 0.08:
        w2v.Word2Vec(sentences, alpha=alpha, negative=10, epochs=1)

    assert densities[0] <= 10
    assert densities[-1] >= 25
