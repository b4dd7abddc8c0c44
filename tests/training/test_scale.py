"""Training on many threads, and runs that repeat exactly on any number of cores."""

from functools import partial

import numpy as np
import pytest

import w2v
from w2v import FastText, Word2Vec
from w2v.models.classifier import subspace
from w2v.training import checkpoints, sharing, trainer
from w2v.training.workers import WorkerPool

WINDOW_MODELS = {
    "skipgram": partial(Word2Vec, sg=1),
    "cbow, both losses": partial(Word2Vec, hs=1),
    "subwords": partial(FastText, sg=1),
    "positions": partial(FastText, position_weights=True),
    "structured": partial(Word2Vec, sg=1, structured=True),
}
every_model = pytest.mark.parametrize("name", [*WINDOW_MODELS, "pairs"])


def pretend_to_have_cores(monkeypatch, cores):
    monkeypatch.setattr("w2v.threads.available_cores", lambda: cores)


def train_one_epoch(name, corpus, workers, reproducible=False):
    settings = {"vector_size": 20, "epochs": 1, "workers": workers, "reproducible": reproducible}
    if name == "pairs":
        pairs = [sentence[start : start + 2] for sentence in corpus for start in range(len(sentence) - 1)]
        return w2v.PairModel(pairs, **settings)
    return WINDOW_MODELS[name](corpus, sample=0, **settings)


@pytest.mark.parametrize("workers", [2, 4])
@every_model
def test_reproducible_runs_repeat_on_any_number_of_cores(name, workers, corpus_for, purity, monkeypatch):
    results = set()
    for cores in 1, 2, 8, 8:
        pretend_to_have_cores(monkeypatch, cores)
        model = train_one_epoch(name, corpus_for(workers), workers, reproducible=True)
        results.add(model.wv.vectors.tobytes())
    assert len(results) == 1
    assert purity(model.wv) > 0.97


@pytest.mark.parametrize("loss", ["softmax", "hs", "ns", "ova"])
def test_a_reproducible_classifier_repeats(loss, labelled):
    texts, labels = labelled
    texts = texts * 5
    labels = labels * 5
    settings = {"loss": loss, "threads": 4, "reproducible": True, "word_ngrams": 2, "lr": 0.5}
    first = w2v.Classifier(**settings).fit(texts, labels)
    second = w2v.Classifier(**settings).fit(texts, labels)
    assert first.inputs_.tobytes() == second.inputs_.tobytes()
    assert first.score(texts, labels) > 0.97


@every_model
def test_every_model_learns_on_many_threads(name, corpus_for, purity, monkeypatch):
    pretend_to_have_cores(monkeypatch, 64)
    model = train_one_epoch(name, corpus_for(8), workers=8)
    assert purity(model.wv) > 0.97


@pytest.mark.parametrize("reproducible", [False, True])
def test_two_workers_do_not_set_the_top_of_the_tree_swinging(reproducible, monkeypatch):
    pretend_to_have_cores(monkeypatch, 2)
    rng = np.random.default_rng(0)
    zipf_ranks = (1000 ** rng.random((20_000, 50))).astype(int)
    topics = rng.integers(20, size=(20_000, 1))
    corpus = 20 * zipf_ranks + topics
    settings = {"sg": 1, "hs": 1, "negative": 0, "vector_size": 32, "alpha": 0.1, "min_alpha": 0.1, "epochs": 2}

    one = Word2Vec(corpus, workers=1, reproducible=reproducible, **settings)
    two = Word2Vec(corpus, workers=2, reproducible=reproducible, **settings)

    assert two.history[-1]["loss"] == pytest.approx(one.history[-1]["loss"], rel=0.07)


@pytest.fixture
def plans(monkeypatch):
    """Those of the runs that the test starts, on what seem to be eight cores."""
    pretend_to_have_cores(monkeypatch, 8)
    recorded = []

    def recording_pool(plan):
        recorded.append(plan)
        return WorkerPool(plan)

    monkeypatch.setattr(trainer, "WorkerPool", recording_pool)
    return recorded


def short_labelled_texts(n_labels):
    random = np.random.default_rng(0)
    labels = random.integers(n_labels, size=6000).tolist()
    return [f"sign{label} noise{random.integers(50)} noise{random.integers(50)}" for label in labels], labels


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize(("rounds_needed", "workers"), [(10**6, 2), (10, 8)])
def test_a_classifier_with_many_labels_gets_more_than_two_workers_in_a_long_run(
    rounds_needed, workers, class_weight, plans, monkeypatch
):
    monkeypatch.setattr(sharing, "CLASSIFIER_ROUNDS", rounds_needed)
    texts, labels = short_labelled_texts(60)
    model = w2v.Classifier(dim=16, lr=0.5, epochs=10, threads=8, class_weight=class_weight).fit(texts, labels)
    assert {plan.workers for plan in plans} == {workers}
    assert model.score(texts, labels) > 0.99


@pytest.mark.parametrize("loss", ["softmax", "ova"])
@pytest.mark.parametrize("is_narrow", [False, True], ids=["whole rows", "narrow rows"])
def test_a_classifiers_rounds_resume_from_a_checkpoint(is_narrow, loss, plans, monkeypatch, tmp_path):
    monkeypatch.setattr(sharing, "CLASSIFIER_ROUNDS", 10)
    monkeypatch.setattr(checkpoints, "WORK_PER_WRITE", 0)
    if is_narrow:
        monkeypatch.setattr(subspace, "LEAST_TOKENS", 0)
    texts, labels = short_labelled_texts(24)
    path = tmp_path / "checkpoint.w2v"
    model = w2v.Classifier(lr=0.5, epochs=6, loss=loss, threads=4)

    def stop_in_the_fourth_epoch(epochs_done, _tokens):
        if epochs_done > 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.fit(texts, labels, checkpoint=path, progress=stop_in_the_fourth_epoch)
    halfway = w2v.load(path)
    assert halfway.score(texts, labels) > 0.99  # so what the workers' replicas had learnt is in it

    model.fit(texts, labels, checkpoint=path, resume=True)
    assert {(plan.sharing, plan.workers) for plan in plans} == {(sharing.Sharing.ROUNDS, 4)}
    assert model.predictor().inputs.shape[1] == (48 if is_narrow else 100)
    assert len(model.history) == 6
    assert model.history[:3] == halfway.history
    assert model.history[3]["loss"] < model.history[0]["loss"] / 5
    assert model.score(texts, labels) > 0.99
