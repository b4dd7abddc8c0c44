"""History, early stopping, checkpoints and resuming."""

import itertools
import math

import numpy as np
import pytest

import w2v
from w2v.training import checkpoints
from w2v.training.epoch import Epoch
from w2v.training.workers import WorkerPool

SMALL = {"vector_size": 12, "workers": 1, "epochs": 4}
WORD_MODELS = {
    "skipgram": (w2v.Word2Vec, {"sg": 1, "hs": 1, "compute_loss": True}),
    "subwords": (w2v.FastText, {"shuffle": True}),
    "positions": (w2v.Word2Vec, {"position_weights": True}),
    "reproducible": (w2v.Word2Vec, {"workers": 3, "reproducible": True}),
    "pairs": (w2v.PairModel, {}),
}


@pytest.fixture(params=[*WORD_MODELS, "classifier"])
def learn(request, sentences, labelled):
    """A function that trains a model, given the options of its run."""
    name = request.param

    def learn_with(seed=1, size=3000, **options):
        if name == "classifier":
            texts, labels = labelled
            model = w2v.Classifier(dim=12, epochs=4, threads=1, word_ngrams=2, seed=seed)
            return model.fit(texts[:size], labels[:size], **options)
        corpus = sentences[:size] * 4  # enough for three workers
        if name == "pairs":
            corpus = [sentence[:2] for sentence in corpus]
        kind, own_settings = WORD_MODELS[name]
        settings = SMALL | own_settings | options
        return kind(corpus, seed=seed, **settings)

    return learn_with


def weights_of(model):
    if isinstance(model, w2v.Classifier):
        return model.inputs_.tobytes()
    return model.wv.vectors.tobytes()


class Killed(BaseException):
    pass


def die_after(monkeypatch, saves):
    """Checkpoints come after each third of an epoch, and the run dies after that many."""
    save = checkpoints.Checkpoints.save
    advance = WorkerPool.advance
    saves_done = itertools.count(1)

    def save_and_die(*arguments):
        save(*arguments)
        if next(saves_done) == saves:
            raise Killed

    def advance_a_third(pool, epoch, *_):
        n_chunks = pool.plan.n_chunks
        a_third = 3 * math.ceil(n_chunks / 9)  # in whole rounds of three workers
        stop = min(epoch.position + a_third, n_chunks)
        advance(pool, epoch, fraction=stop / n_chunks)
        return epoch.position == n_chunks

    monkeypatch.setattr(checkpoints, "WORK_PER_WRITE", 0)
    monkeypatch.setattr(checkpoints.Checkpoints, "save", save_and_die)
    monkeypatch.setattr(WorkerPool, "advance", advance_a_third)


@pytest.mark.parametrize("model", [w2v.Word2Vec, w2v.FastText])
def test_two_reproducible_workers_pause_only_where_it_changes_nothing(model, sentences, monkeypatch):
    """They keep replicas between rounds, so a pause at just any round would merge those sooner."""
    settings = {"vector_size": 12, "workers": 2, "epochs": 1, "sg": 1, "hs": 1, "sample": 0, "reproducible": True}
    corpus = w2v.encode(sentences * 40)
    expected = model(corpus, **settings).wv.vectors.tobytes()
    advance = WorkerPool.advance
    pauses = []

    def advance_with_pauses(workers, epoch, *_):
        while not advance(workers, epoch, deadline=0):
            pauses.append(epoch.position)
        return True

    monkeypatch.setattr("w2v.training.workers.SECONDS_BETWEEN_REPORTS", 0.001)
    monkeypatch.setattr(WorkerPool, "advance", advance_with_pauses)

    assert model(corpus, **settings).wv.vectors.tobytes() == expected
    assert pauses


@pytest.mark.parametrize("saves", [1, 3, 7])
def test_a_resumed_run_gives_the_same_bytes(learn, saves, monkeypatch, tmp_path):
    checkpoint = tmp_path / "checkpoint"
    whole = learn()
    with monkeypatch.context() as patch:
        die_after(patch, saves)
        with pytest.raises(Killed):
            learn(checkpoint=checkpoint)

    with pytest.raises(ValueError, match="unfinished run"):
        learn(checkpoint=checkpoint)
    with pytest.raises(ValueError, match="the seed changed"):
        learn(checkpoint=checkpoint, resume=True, seed=2)
    with pytest.raises(ValueError, match="the corpus changed"):
        learn(checkpoint=checkpoint, resume=True, size=2999)

    for _ in range(2):  # the second time, the run is already over
        resumed = learn(checkpoint=checkpoint, resume=True)
        assert weights_of(resumed) == weights_of(whole)
        assert resumed.history == whole.history
        assert resumed.running_training_loss == whole.running_training_loss


def test_the_history_has_each_epochs_mean_loss(learn):
    history = learn().history
    assert [row["epoch"] for row in history] == [1, 2, 3, 4]
    assert 0 < history[-1]["loss"] < history[0]["loss"]


def test_held_out_loss_is_a_mean_and_changes_nothing(sentences):
    model = w2v.Word2Vec(sg=1, negative=3, sample=0, **SMALL)
    model.build_vocab(sentences)
    loss_of_guessing = (1 + model.negative) * np.log(2)
    assert model.held_out_loss(sentences) == pytest.approx(loss_of_guessing, rel=0.02)

    model.train(sentences[:2000], total_examples=1, epochs=4)
    before = model.wv.vectors.copy()
    assert model.held_out_loss(sentences[2000:]) == pytest.approx(model.history[-1]["loss"], rel=0.05)
    assert np.array_equal(model.wv.vectors, before)


def test_early_stopping_keeps_the_best_epoch():
    noise = np.random.default_rng(0).integers(200, size=(400, 10))
    training, validation = np.split(noise, 2)
    settings = SMALL | {"sg": 1, "sample": 0, "epochs": 500}
    patience = 3

    model = w2v.Word2Vec(training, validation=validation, patience=patience, **settings)

    losses = [row["validation_loss"] for row in model.history]
    best_epoch = np.argmin(losses) + 1
    assert len(losses) == best_epoch + patience
    assert len(losses) < settings["epochs"]
    assert model.held_out_loss(validation) == min(losses)


@pytest.mark.parametrize(("saved_chunks", "chunks", "position"), [(40, 40, 30), (40, 400, 300), (None, 20, 20)])
def test_an_epoch_goes_on_from_the_same_share_in_chunks_of_another_size(saved_chunks, chunks, position):
    saved = Epoch(index=0, number=0, position=30, chunks=saved_chunks).to_saved()
    if saved_chunks is None:
        del saved["chunks"]
    resumed = Epoch.from_saved(saved)
    resumed.cut_into(chunks)
    assert resumed.position == position
