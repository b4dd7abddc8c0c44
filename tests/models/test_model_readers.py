"""Calls that only read change nothing, and may run at once with each other and with one call that trains."""

import io
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from w2v import FastText, PairModel, Word2Vec

SETTINGS = {"vector_size": 100, "workers": 1, "epochs": 3}


def saved(model):
    stream = io.BytesIO()
    model.save(stream)
    return stream.getvalue()


@pytest.fixture(params=["Word2Vec", "FastText", "FastText with frozen words"])
def model(request, sentences):
    settings = {"sg": 1, "hs": 1, "sample": 0} | SETTINGS
    model_class = Word2Vec if request.param == "Word2Vec" else FastText
    model = model_class(sentences[:500], **settings)
    if "frozen" in request.param:
        model.wv.freeze(model.wv.index_to_key[:10])
    return model


def readers(model, text):
    return [
        lambda: model.held_out_loss(text),
        lambda: model.score(text).tolist(),
        lambda: model.predict_output_word(text[0]),
        lambda: model.output_vectors.vectors.tolist(),
        lambda: model.wv.most_similar(text[0][0]),
        lambda: saved(model),
        lambda: pickle.loads(pickle.dumps(model)).wv.vectors.tolist(),
    ]


def test_readers_agree_on_many_threads_and_change_nothing(model, sentences):
    before = saved(model)
    calls = readers(model, sentences[:100])
    calls.append(lambda: np.asarray(model.quantize(dsub=50, retrain=sentences[:20]).vectors).tolist())
    expected = [call() for call in calls]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda call: call(), calls * 3)) == expected * 3
    assert saved(model) == before


def test_readers_beside_training_see_each_word_its_own_vector(model, sentences):
    keys = model.wv.index_to_key
    old_views = [model.wv.vectors, model.syn1neg, model.output_vectors.vectors]
    starts = [view.copy() for view in old_views]
    loss = model.held_out_loss(sentences[:100])
    twin = pickle.loads(pickle.dumps(model))
    finished = threading.Event()

    def check_views(*_):
        views = [*old_views, model.wv[keys], model.syn1neg, model.output_vectors.vectors]
        for view, start in zip(views, starts * 2, strict=True):
            assert np.abs(view - start).max() < 0.005

    def read():
        while not finished.is_set():
            for call in readers(model, sentences[:10]):
                call()
            assert model.held_out_loss(sentences[:100]) == pytest.approx(loss, rel=0.02)
            check_views()

    run = {"total_words": 1, "epochs": 4, "start_alpha": 1e-6, "end_alpha": 1e-6}
    with ThreadPoolExecutor(2) as pool:
        tasks = [pool.submit(read) for _ in range(2)]
        try:
            model.train(sentences, progress=check_views, **run)
        finally:
            finished.set()
        for task in tasks:
            task.result()
    twin.train(sentences, **run)
    assert np.array_equal(model.wv.vectors, twin.wv.vectors)
    assert np.array_equal(model.syn1neg, twin.syn1neg)


def test_views_from_before_new_words_keep_their_rows(model, sentences):
    keys = list(model.wv.index_to_key)
    vectors = model.wv.vectors
    outputs = model.output_vectors
    model.build_vocab([["new", "words"]] * 9999, update=True)
    np.testing.assert_allclose(vectors, model.wv[keys], atol=1e-6)
    assert np.array_equal(outputs[keys], model.output_vectors[keys])


def test_a_pair_model_is_measured_from_many_threads(sentences):
    pairs = [words[:2] for words in sentences]
    model = PairModel(pairs, **SETTINGS)
    before = saved(model)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(model.held_out_loss, [pairs] * 16)) == {model.held_out_loss(pairs)}
    assert saved(model) == before


def test_reading_a_pair_model_while_it_trains_leaves_the_result_the_same(sentences):
    pairs = [words[:2] for words in sentences]
    model = PairModel(**SETTINGS)
    views = []

    def read(*_):
        views.append(model.wv.vectors)
        assert np.isfinite(model.held_out_loss(pairs))

    model.learn(pairs, read)
    assert np.array_equal(views[0], PairModel(pairs, **SETTINGS).wv.vectors)


def test_lending_the_arrays_for_reading_changes_no_attribute(model):
    model.wv.add_vectors(["added"], np.ones((1, 100)))
    before = [(owner, dict(vars(owner))) for owner in (model, model.wv)]
    with model.lend_network(writing=False) as network:
        assert len(network.outputs.rows) == len(model.wv)
    for owner, attributes in before:
        assert [name for name, value in attributes.items() if vars(owner)[name] is not value] == []
