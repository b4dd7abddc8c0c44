"""The kernel trains the users' own arrays, whose rows never move, and keeps within each array and each row."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import w2v
from w2v.training.dealing import Dealing


@pytest.mark.parametrize("workers", [1, 2])
def test_arrays_taken_before_training_show_each_word_its_own_row(workers, sentences, purity):
    model = w2v.Word2Vec(sentences, sg=1, sample=0, workers=workers)
    inputs = w2v.KeyedVectors.from_arrays(list(model.wv.index_to_key), model.wv.vectors)
    outputs = model.output_vectors
    seen = []

    def look(epochs, tokens):
        seen.append(min(purity(inputs), purity(outputs), purity(model.wv)))
        assert model.wv.vectors.flags.c_contiguous

    model.train(sentences * 3, total_examples=1, epochs=3, progress=look)
    assert min(seen) > 0.97
    assert np.shares_memory(inputs.vectors, model.wv.vectors)


def test_measuring_the_loss_on_many_threads_changes_nothing(sentences):
    model = w2v.Word2Vec(sentences, hs=1, sample=0, epochs=1)
    arrays = model.wv.vectors, model.syn1neg, model.syn1
    before = [array.copy() for array in arrays]
    with ThreadPoolExecutor(4) as pool:
        losses = set(pool.map(model.held_out_loss, [sentences] * 12))
    assert len(losses) == 1
    assert all(map(np.array_equal, arrays, before))


@pytest.mark.parametrize("sharing", [{"workers": 1}, {"workers": 2}, {"workers": 4}, {"reproducible": True}], ids=str)
@pytest.mark.parametrize("dim", [1, 3, 17, 100])
def test_nothing_around_an_array_is_read_or_written(build, dim, sharing, sentences, monkeypatch):
    monkeypatch.setattr("w2v.threads.available_cores", lambda: 4)
    model = w2v.Word2Vec(sg=1, vector_size=dim, sample=0, **sharing)
    model.build_vocab(sentences)
    surroundings = np.full((2, 96 + 40, dim), np.nan, np.float32)
    surroundings[:, 20:-20] = model.wv.vectors, model.syn1neg
    model.wv.vectors, model.syn1neg = surroundings[:, 20:-20]

    model.train(sentences * 3, total_examples=1, epochs=1)

    assert np.isfinite(surroundings[:, 20:-20]).all()
    assert surroundings[1, 20:-20].all()
    assert np.isnan(surroundings[:, :20]).all()
    assert np.isnan(surroundings[:, -20:]).all()


def test_dealing_visits_each_item_as_often_as_its_weight():
    lengths = np.array([2, 7, 1, 3, 4])
    weights = np.array([3, 400_000, 0.25, 0, 1])
    visits = np.zeros(5)
    for epoch in range(200):
        dealing = Dealing(lengths, weights, [1, epoch])
        visits += sum(dealing.visits_in(part) for part in range(dealing.n_parts))
    assert dealing.n_parts == 3
    assert (visits / 200).tolist() == [3, 400_000, pytest.approx(0.25, abs=0.1), 0, 1]
    assert np.array_equal(np.bincount(dealing.items_in(1), minlength=5), dealing.visits_in(1))


def test_dealing_shuffles_anew_each_epoch():
    first, second = (Dealing(np.ones(100, int), None, [1, epoch]).items_in(0).tolist() for epoch in (0, 1))
    assert first != second
    assert sorted(first) == sorted(second) == list(range(100))


def test_heavy_weights_take_no_memory(sentences, purity):
    lines = sentences[:300]
    corpus = w2v.Weighted(lines, [6000] * len(lines))
    model = w2v.Word2Vec(vector_size=8, sample=1e-5, workers=1)
    model.build_vocab(corpus)

    tracemalloc.start()
    _, tokens_read = model.train(corpus, total_examples=1, epochs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert tokens_read == 6000 * sum(map(len, lines))
    assert peak < 3 * tokens_read


def test_readers_see_every_row_learn_within_an_epoch():
    walks = np.random.default_rng(0).integers(300, size=(300_000, 20))
    model = w2v.Word2Vec(sg=1, sample=0, workers=1)
    model.build_vocab(walks)
    initial = model.wv.vectors.copy()
    untouched = []

    def look(epochs, tokens):
        if 0.02 < epochs < 1:
            untouched.append(np.count_nonzero((model.wv.vectors == initial).all(axis=1)))

    model.train(walks, total_examples=1, epochs=1, progress=look)
    assert max(untouched, default=0) == 0


def test_a_row_that_is_not_finite_does_not_spoil_the_row_before_it(sentences):
    model = w2v.Word2Vec(sentences, sg=1, sample=0, epochs=1)
    without_the_word = [line for line in sentences if model.wv.index_to_key[5] not in line]
    loss = model.held_out_loss(without_the_word)
    model.wv.vectors[5] = np.nan
    assert model.held_out_loss(without_the_word) == loss
