"""The scorer keeps sums of the weights between calls. No answer may depend on that."""

import copy
import multiprocessing
import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

import w2v.fasttext
import w2v.threads
from w2v.formats.models import read_model
from w2v.models.classifier import Classifier, predictor, scoring
from w2v.models.classifier.predictor import Packed
from w2v.models.fasttext import save_facebook_model
from w2v.text.preparation import Preparation

TEXTS = ["oak elm ash", "cod eel", "oak yew", "eel ray cod", "owl tit"]
LABELS = ["tree", "fish", "tree", "fish", "bird"]


@pytest.fixture(params=[{"dim": 12}, {"dim": 2, "loss": "hs"}, {"dim": 20, "loss": "ova"}], ids=str)
def model(request):
    model = Classifier(epochs=30, lr=0.5, word_ngrams=2, min_n=2, max_n=3, bucket=300, threads=1, **request.param)
    return model.fit(TEXTS, LABELS)


def afresh(model):
    return copy.deepcopy(model)


def texts_of_many_words(seed):
    draw = random.Random(seed)
    words = [f"{draw.choice(['oak', 'eel', 'a-rather-long-word-'])}{number}" for number in range(60_000)]
    return [
        " ".join(words[int(len(words) ** draw.random()) - 1] + draw.choice(words)[-2:] for _ in range(400))
        for _ in range(150)
    ]


@pytest.mark.parametrize("threads", [1, 4])
def test_a_cache_that_fills_again_and_again_changes_no_answer(threads, model, monkeypatch):
    texts = texts_of_many_words(0)
    expected = afresh(model).predict_proba(texts[::-1])[::-1]
    monkeypatch.setattr(scoring, "LEAST_TABLE_BYTES", 100_000)
    with ThreadPoolExecutor(threads) as pool:
        for found in pool.map(model.predict_proba, [texts] * threads):
            assert np.array_equal(found, expected)


def test_labels_come_from_the_sentence_vectors(model):
    texts = texts_of_many_words(1)[:5] + TEXTS
    model.fitted_ = model.fitted_ | {"loss": "ova"}
    scores = model.sentence_vectors(texts) @ model.outputs_.T
    np.testing.assert_allclose(model.predictor().probabilities(texts), 1 / (1 + np.exp(-scores)), atol=1e-5)


@pytest.mark.parametrize("name", ["inputs_", "outputs_"])
@pytest.mark.parametrize("way", ["at once", "through a kept slice"])
def test_predictions_follow_edits_in_place(way, name, model):
    wrapped = w2v.fasttext.FastTextModel(model=model)
    before = model.predict_proba(TEXTS)
    kept = None
    if way == "through a kept slice":
        kept = getattr(model, name)[:][:, :]
    for _ in range(2):
        wrapped.predict("oak")
        model.sentence_vectors(TEXTS)
        model.predict(TEXTS)
        (getattr(model, name) if kept is None else kept)[...] *= -0.5
        reference = afresh(model)
        np.testing.assert_allclose(model.predict_proba(TEXTS), reference.predict_proba(TEXTS), atol=1e-6)
        assert np.array_equal(model.sentence_vectors(TEXTS), reference.sentence_vectors(TEXTS))
        expected = w2v.fasttext.FastTextModel(model=reference).predict("oak")
        assert wrapped.predict("oak")[1] == pytest.approx(expected[1])
    assert not np.allclose(model.predict_proba(TEXTS), before, atol=1e-3)


def test_sums_are_kept_again_once_an_edit_is_over(model, tmp_path):
    model.outputs_ *= 2
    scorer = model.predictor().scorer()
    model.save(tmp_path / "model.w2v")
    assert model.predictor().scorer() is scorer


def test_an_assigned_array_is_copied_so_that_sums_can_be_kept(model):
    assigned = model.outputs_ * 2
    model.outputs_ = assigned
    assert model.predictor().scorer() is model.predictor().scorer()
    before = model.predict_proba(TEXTS)
    assigned[...] = 0
    assert np.array_equal(afresh(model).predict_proba(TEXTS), before)


def test_no_other_way_to_the_weights_can_edit_them(model):
    fields = model.to_fields()
    arrays = [model.predictor().inputs, model.predictor().outputs, fields["inputs_"], fields["outputs_"]]
    quantized = afresh(model).quantize().inputs_
    for array in [*arrays, quantized.codes, quantized.centroids]:
        with pytest.raises(ValueError, match="read-only"):
            array[...] = 0


@pytest.mark.parametrize("protocol", [4, 5])
def test_an_unpickled_classifier_can_be_edited(protocol, model):
    unpickled = pickle.loads(pickle.dumps(model, protocol))
    unpickled.outputs_[...] = 0
    assert not unpickled.predictor().outputs.any()
    assert model.predictor().outputs.any()


def test_coordinates_are_not_saved_as_the_rows_that_earlier_versions_read(monkeypatch, tmp_path):
    monkeypatch.setattr("w2v.models.classifier.subspace.LEAST_TOKENS", 0)
    model = Classifier(threads=1).fit(TEXTS, LABELS)
    model.save(tmp_path / "model.w2v")
    saved = read_model(tmp_path / "model.w2v").state
    assert saved["coordinates_"].shape[1] == 16
    assert "inputs_" not in saved
    assert np.array_equal(w2v.load(tmp_path / "model.w2v").sentence_vectors(TEXTS), model.sentence_vectors(TEXTS))


def test_the_fasttext_model_takes_raw_texts_and_arrow_columns(model):
    wrapped = w2v.fasttext.FastTextModel(model=model)
    labels, probabilities = wrapped.predict(TEXTS, k=2)
    assert wrapped.predict(pa.chunked_array([TEXTS]), k=2)[0] == labels
    raw_labels, raw_probabilities = wrapped.predict_raw_text(f"{TEXTS[0]}\ncod", 2, 0.0, "strict")
    assert raw_labels == labels[0]
    assert np.array_equal(raw_probabilities, probabilities[0])


def test_the_fasttext_model_follows_training_of_its_classifier(model):
    wrapped = w2v.fasttext.FastTextModel(model=model)
    assert wrapped.predict("oak")[0] == ("__label__tree",)
    model.train(TEXTS * 20, ["fish", "tree", "fish", "tree", "bird"] * 20)
    assert wrapped.predict("oak")[0] == ("__label__fish",)
    model.fit(TEXTS, [1, 2, 1, 2, 3])
    assert wrapped.f.predict("oak\n", 1, 0.0, "strict")[0][1] == "__label__1"


def test_predictions_during_training_see_the_weights_of_the_moment(model):
    with model.lend_network(writing=True) as network:
        before = model.sentence_vectors(TEXTS)
        network.words.rows[...] *= 2
        np.testing.assert_allclose(model.sentence_vectors(TEXTS), 2 * before)


def test_editing_the_word_vectors_leaves_the_classifier_alone(model):
    before = model.predict_proba(TEXTS)
    model.wv["oak"] = np.ones(model.dim)
    assert np.array_equal(afresh(model).predict_proba(TEXTS), before)


@pytest.mark.parametrize("like_fasttext", [False, True])
def test_packed_texts_are_read_as_a_list_is(like_fasttext, model):
    texts = ["oak\nelm", "", "né cod </s> owl", "eel"]
    encoded = [text.encode() for text in texts]
    packed = Packed(np.frombuffer(b"cod" + b"".join(encoded), np.uint8), np.cumsum([3, *map(len, encoded)], dtype="i4"))
    learnt = model.predictor()
    expected = learnt.probabilities([text.replace("\n", " ") for text in texts], like_fasttext)
    assert np.array_equal(learnt.probabilities(packed, like_fasttext), expected)
    for label in range(3):
        best, probability, of_label = learnt.best_and_probability_of(packed, label, like_fasttext)
        np.testing.assert_allclose(of_label, expected[:, label], rtol=1e-5)
        assert np.array_equal(probability, expected.max(axis=1))
        assert np.array_equal(probability, expected[range(len(texts)), best])
    with pytest.raises(ValueError, match="offsets of text 1"):
        learnt.best(Packed(b"oak", np.array([0, 2, 4])))


def test_weights_that_are_not_finite_give_no_label(model):
    model.inputs_[:] = np.nan
    assert model.predict_top(["oak"]) == [[]]


@pytest.mark.parametrize(("limit", "threads", "expected"), [("1", -1, 1), ("3,1", -1, 3), ("", -1, 8), ("1", 4, 4)])
def test_omp_num_threads_limits_only_the_default(limit, threads, expected, model, monkeypatch):
    used = []
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    monkeypatch.setattr(w2v.threads, "available_cores", lambda: 8)
    monkeypatch.setattr(predictor, "map_in_order", lambda function, items, n: used.append(n) or map(function, items))
    model.set_params(threads=threads).predict(TEXTS)
    assert used == [expected]


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_predicts_after_a_fork_in_the_middle_of_predictions(model, monkeypatch):
    monkeypatch.setattr(scoring, "LEAST_TABLE_BYTES", 100_000)
    texts = texts_of_many_words(2)
    expected = afresh(model).predict_proba(texts)
    model.predict(TEXTS)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(model.predict, texts * 5)
        child = multiprocessing.get_context("fork").Process(
            target=lambda: np.testing.assert_array_equal(model.predict_proba(texts), expected), daemon=True
        )
        child.start()
        child.join(60)
    assert child.exitcode == 0


def test_a_preparation_applies_in_every_interface(model):
    expected = model.predictor().probabilities(["oak elm"], like_fasttext=True)
    model.preparation = Preparation()
    wrapped = w2v.fasttext.FastTextModel(model=model)
    raw = "OAK, __label__fish\tElm! </s> cod"
    packed = Packed(raw.encode(), np.array([0, len(raw)]))
    assert np.array_equal(model.predictor().probabilities(packed, like_fasttext=True), expected)
    assert wrapped.predict(raw)[1] == pytest.approx(expected.max())
    assert wrapped.predict([raw, raw])[1][1] == pytest.approx(expected.max())
    assert wrapped.f.predict("Oak, elm.\ncod", 1, 0.0, "strict")[0][0] == pytest.approx(expected.max())


@pytest.mark.parametrize("shift", range(4))
def test_a_mapped_file_need_not_be_aligned(shift, model, tmp_path):
    model.words_ = [word.replace("owl", "owl" + "s" * shift) for word in model.words_]  # which moves the matrices
    save_facebook_model(model, tmp_path / "model.bin")
    mapped = w2v.load(tmp_path / "model.bin", mmap="r")
    np.testing.assert_allclose(mapped.predict_proba(TEXTS), model.predict_proba(TEXTS), atol=1e-6)
