"""History, early stopping, checkpoints and resuming."""

import itertools
import os
import subprocess
import sys
import time

import numpy as np
import pytest

import w2v
from w2v.training import checkpoints
from w2v.training.workers import WorkerPool

SMALL = {"vector_size": 12, "workers": 1, "epochs": 4}


@pytest.fixture(params=["skipgram", "subwords", "positions", "reproducible", "pairs", "classifier"])
def learn(request, sentences, labelled):
    """Trains a model, given the options of its run, and returns it with its weights."""

    def learn_with(seed=1, size=3000, **options):
        corpus, settings = sentences[:size] * 4, SMALL | {"seed": seed} | options
        if request.param == "classifier":
            model = w2v.Classifier(dim=12, epochs=4, threads=1, word_ngrams=2, seed=seed)
            return model.fit(labelled[0][:size], labelled[1][:size], **options), model.inputs_.tobytes()
        model = {
            "skipgram": lambda: w2v.Word2Vec(corpus, sg=1, hs=1, compute_loss=True, **settings),
            "subwords": lambda: w2v.FastText(corpus, shuffle=True, **settings),
            "positions": lambda: w2v.Word2Vec(corpus, position_weights=True, **settings),
            "reproducible": lambda: w2v.Word2Vec(corpus, **settings | {"workers": 3, "reproducible": True}),
            "pairs": lambda: w2v.PairModel([line[:2] for line in corpus], **settings),
        }[request.param]()
        return model, model.wv.vectors.tobytes()

    return learn_with


class Killed(BaseException):
    pass


def die_after(monkeypatch, saves):
    """Checkpoints come after each third of an epoch, and the run dies after that many."""
    save, advance, done = checkpoints.Checkpoints.save, WorkerPool.advance, itertools.count(1)

    def save_and_die(*arguments):
        save(*arguments)
        if next(done) == saves:
            raise Killed

    def advance_a_third(workers, epoch, *_):
        step = -(-workers.plan.n_chunks // 9) * 3
        advance(workers, epoch, fraction=min((epoch.position + step) / workers.plan.n_chunks, 1))
        return epoch.position == workers.plan.n_chunks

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
    whole, expected = learn()
    with monkeypatch.context() as patch, pytest.raises(Killed):
        die_after(patch, saves)
        learn(checkpoint=tmp_path / "a")
    with pytest.raises(ValueError, match="unfinished run"):
        learn(checkpoint=tmp_path / "a")
    for change, named in ({"seed": 2}, "seed"), ({"size": 2999}, "corpus"):
        with pytest.raises(ValueError, match=f"the {named} changed"):
            learn(checkpoint=tmp_path / "a", resume=True, **change)
    for _ in range(2):  # the second time, the run is already over
        resumed, weights = learn(checkpoint=tmp_path / "a", resume=True)
        assert weights == expected
        assert (resumed.history, resumed.running_training_loss) == (whole.history, whole.running_training_loss)


def test_a_process_that_is_killed_resumes(run, text_file, tmp_path):
    flags = [
        "train",
        text_file,
        "--model",
        "skipgram",
        "--threads",
        1,
        "--dim",
        12,
        "--epochs",
        300,
        "--sample",
        0,
        "-q",
    ]
    run(*flags, "-o", "whole.vec")
    flags += ["-o", "resumed.vec", "--checkpoint", "state.w2v", "--resume"]
    with subprocess.Popen([sys.executable, "-m", "w2v", *map(str, flags)], stderr=subprocess.DEVNULL) as process:
        while not os.path.exists("state.w2v") and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    run(*flags)
    assert (tmp_path / "resumed.vec").read_bytes() == (tmp_path / "whole.vec").read_bytes()


def test_a_checkpoint_replaces_no_other_file(run, text_file, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for path, message in ("notes.txt", "not a checkpoint"), (text_file, "also an input"), ("a.vec", "also an input"):
        assert message in run("train", text_file, "-o", "a.vec", "--checkpoint", path, fails=True)
    assert os.listdir() == ["notes.txt"]


def test_the_history_has_each_epochs_mean_loss(learn):
    history = learn()[0].history
    assert [row["epoch"] for row in history] == [1, 2, 3, 4]
    assert 0 < history[-1]["loss"] < history[0]["loss"]


def test_held_out_loss_is_a_mean_and_changes_nothing(sentences):
    model = w2v.Word2Vec(sg=1, negative=3, sample=0, **SMALL)
    model.build_vocab(sentences)
    assert model.held_out_loss(sentences) == pytest.approx(4 * np.log(2), rel=0.02)
    model.train(sentences[:2000], total_examples=1, epochs=4)
    before = model.wv.vectors.copy()
    assert model.held_out_loss(sentences[2000:]) == pytest.approx(model.history[-1]["loss"], rel=0.05)
    assert np.array_equal(model.wv.vectors, before)


def test_early_stopping_keeps_the_best_epoch():
    noise = np.random.default_rng(0).integers(200, size=(400, 10))
    model = w2v.Word2Vec(noise[:200], sg=1, sample=0, validation=noise[200:], patience=3, **SMALL | {"epochs": 500})
    losses = [row["validation_loss"] for row in model.history]
    assert len(losses) == np.argmin(losses) + 4 < 500
    assert model.held_out_loss(noise[200:]) == min(losses)


def test_the_bar_shows_both_losses(run, text_file):
    printed = run("train", text_file, "-o", "a.w2v", "--model", "cbow", "--validation", text_file)
    latest = w2v.load("a.w2v").history[-1]
    assert f"loss {latest['loss']:.4f}, held out {latest['validation_loss']:.4f}" in printed
