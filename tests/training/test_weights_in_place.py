"""The kernel trains the users' own arrays, whose rows never move, and keeps within each array and each row."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import w2v


@pytest.mark.parametrize("workers", [1, 2])
def test_arrays_taken_before_training_show_each_word_its_own_row(workers, sentences, purity):
    model = w2v.Word2Vec(sentences, sg=1, sample=0, workers=workers)
    inputs = w2v.KeyedVectors.from_arrays(list(model.wv.index_to_key), model.wv.vectors)
    outputs = model.output_vectors
    purities = []

    def look(epochs, tokens):
        purities.extend([purity(inputs), purity(outputs), purity(model.wv)])
        assert model.wv.vectors.flags.c_contiguous

    model.train(sentences * 3, total_examples=1, epochs=3, progress=look)
    assert min(purities) > 0.97
    assert np.shares_memory(inputs.vectors, model.wv.vectors)


def test_measuring_the_loss_on_many_threads_changes_nothing(sentences):
    model = w2v.Word2Vec(sentences, hs=1, sample=0, epochs=1)
    arrays = model.wv.vectors, model.syn1neg, model.syn1
    before = [array.copy() for array in arrays]
    with ThreadPoolExecutor(4) as pool:
        losses = set(pool.map(model.held_out_loss, [sentences] * 12))
    assert len(losses) == 1
    for array, original in zip(arrays, before, strict=True):
        assert np.array_equal(array, original)


@pytest.mark.parametrize("sharing", [{"workers": 1}, {"workers": 2}, {"workers": 4}, {"reproducible": True}], ids=str)
@pytest.mark.parametrize("dim", [1, 3, 17, 100])
def test_nothing_around_an_array_is_read_or_written(build, dim, sharing, sentences, corpus_for, monkeypatch):
    monkeypatch.setattr("w2v.threads.available_cores", lambda: 4)
    model = w2v.Word2Vec(sg=1, vector_size=dim, sample=0, **sharing)
    model.build_vocab(sentences)
    margin = 20
    surroundings = np.full((2, margin + len(model.wv) + margin, dim), np.nan, np.float32)
    inputs, outputs = surroundings[:, margin:-margin]
    inputs[:] = model.wv.vectors
    outputs[:] = model.syn1neg
    model.wv.vectors = inputs
    model.syn1neg = outputs

    model.train(corpus_for(4), total_examples=1, epochs=1)

    assert np.isfinite(inputs).all()
    assert np.isfinite(outputs).all()
    assert outputs.all()
    assert np.isnan(surroundings[:, :margin]).all()
    assert np.isnan(surroundings[:, -margin:]).all()


def test_readers_see_every_row_learn_within_an_epoch():
    walks = np.random.default_rng(0).integers(300, size=(300_000, 20))
    model = w2v.Word2Vec(sg=1, sample=0, workers=1)
    model.build_vocab(walks)
    initial = model.wv.vectors.copy()
    untouched = []

    def look(epochs, tokens):
        if 0.02 < epochs < 1:
            is_untouched = (model.wv.vectors == initial).all(axis=1)
            untouched.append(np.count_nonzero(is_untouched))

    model.train(walks, total_examples=1, epochs=1, progress=look)
    assert not any(untouched)


def test_a_row_that_is_not_finite_does_not_spoil_the_row_before_it(sentences):
    model = w2v.Word2Vec(sentences, sg=1, sample=0, epochs=1)
    word = model.wv.index_to_key[5]
    without_the_word = [sentence for sentence in sentences if word not in sentence]
    loss = model.held_out_loss(without_the_word)
    model.wv.vectors[5] = np.nan
    assert model.held_out_loss(without_the_word) == loss
