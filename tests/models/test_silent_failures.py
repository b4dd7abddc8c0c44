"""Runs of the word models that could finish and be wrong, or lose an error."""

import threading

import numpy as np
import pytest

from w2v import FastText, Word2Vec
from w2v.models.callbacks import CallbackAny2Vec

SMALL = {"vector_size": 12, "workers": 1}


class FailingCorpus:
    """Serves the vocabulary and one epoch, and fails at the end of the next."""

    def __init__(self, sentences):
        self.sentences = sentences
        self.readings = 0

    def __iter__(self):
        yield from self.sentences
        self.readings += 1
        if self.readings == 3:
            raise LookupError("the database went away")


class FailingCallback(CallbackAny2Vec):
    def on_epoch_begin(self, model):
        if model.epochs_done == 1:
            raise LookupError("the database went away")


class AfterALongRun(CallbackAny2Vec):
    """Starts the total loss where a float32 could no longer grow."""

    def on_train_begin(self, model):
        model.running_training_loss = 2.0**40


def test_minus_one_workers_trains(sentences, purity):
    assert purity(Word2Vec(sentences, workers=-1, sample=0).wv) > 0.97


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
@pytest.mark.parametrize("failing", ["corpus", "callback"])
def test_an_error_in_the_second_pass_reaches_the_caller(kind, failing, sentences):
    corpus = sentences * 3
    callbacks = []
    if failing == "corpus":
        corpus = FailingCorpus(corpus)
    else:
        callbacks.append(FailingCallback())
    threads_before = set(threading.enumerate())
    with pytest.raises(LookupError, match="went away"):
        kind(corpus, callbacks=callbacks, vector_size=12, workers=4, epochs=10**6)
    for thread in set(threading.enumerate()) - threads_before:
        assert thread.name.startswith("w2v")  # only the idle pool is left


def test_the_loss_still_grows_after_a_long_run(sentences):
    short = Word2Vec(sentences, compute_loss=True, **SMALL)
    long = Word2Vec(sentences, compute_loss=True, callbacks=[AfterALongRun()], **SMALL)
    assert long.get_latest_training_loss() - 2**40 == pytest.approx(short.get_latest_training_loss(), abs=0.01)


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
def test_no_search_is_stale(kind, sentences):
    model = kind(sentences, **SMALL)
    wv = model.wv
    first, second = wv.index_to_key[:2]
    wv.most_similar(first)

    wv[second] = wv[first] * 3
    assert wv.most_similar(first, topn=1) == [(second, pytest.approx(1))]

    model.train(sentences, total_examples=1, epochs=1)
    nearest, cosine = wv.most_similar(first)[0]
    lengths = np.linalg.norm(wv[first]) * np.linalg.norm(wv[nearest])
    assert cosine == pytest.approx(wv[first] @ wv[nearest] / lengths, abs=1e-6)
