"""What a classifier promises besides good scores: refusals change nothing, edits show, and any source reads alike."""

import copy
import io
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import w2v
from w2v import Classifier
from w2v.models.fasttext import save_facebook_model
from w2v.text.preparation import Preparation

SMALL = {"dim": 12, "lr": 0.5, "threads": 1, "bucket": 3000}
TEXTS = ["oak elm", "cod eel", "elm yew", "eel ray"] * 10
LABELS = ["tree", "fish", "tree", "fish"] * 10


@pytest.fixture
def model():
    return Classifier(word_ngrams=2, epochs=20, **SMALL).fit(TEXTS, LABELS)


def saved(model):
    stream = io.BytesIO()
    model.save(stream)
    return stream.getvalue()


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.fit(TEXTS, LABELS[1:]),
        lambda model: model.fit(["a", "b"], ["x", "y"], validation=(["a"], ["z"])),
        lambda model: model.fit(["a", "b"], ["x", "y"], patience=2),
        lambda model: model.fit(["a", "b"], ["x", "y"], progress=interrupt),
        lambda model: model.train(["new words"], ["tree"], validation=(["a"], ["z"])),
        lambda model: model.train(["new words"], ["tree"], progress=interrupt),
        lambda model: model.train(["new words"], ["bird"]),
        lambda model: model.quantize(cutoff=3, retrain=(["a"], ["z"])),
    ],
)
def test_a_call_that_raises_changes_nothing(call, model):
    before = saved(model)
    with pytest.raises((ValueError, KeyboardInterrupt)):
        call(model)
    assert saved(model) == before

    unfitted = clone(model)
    with pytest.raises((ValueError, KeyboardInterrupt)):
        call(unfitted)
    with pytest.raises(NotFittedError):
        unfitted.predict(TEXTS)


@pytest.mark.parametrize(
    "change", [{"dim": 3}, {"loss": "hs"}, {"word_ngrams": 1}, {"max_n": 3}, {"bucket": 9}], ids=str
)
def test_training_on_refuses_arguments_that_only_fit_can_apply(change, model):
    with pytest.raises(ValueError, match=f"{min(change)} was .* call fit"):
        model.set_params(**change).train(TEXTS, LABELS)


def test_arguments_that_could_have_no_effect_are_refused(tmp_path):
    with pytest.raises(ValueError, match="bucket cannot be 0"):
        Classifier(word_ngrams=2, bucket=0).fit(TEXTS, LABELS)
    (tmp_path / "a.txt").write_text("__label__a,b x\n")
    for options in {"split_labels": ","}, {"label_separator": "~", "text_column": "x"}:
        with pytest.raises(ValueError, match="label"):
            w2v.read_labelled(tmp_path / "a.txt", **options)


def test_labels_with_another_prefix_are_not_learnt_as_words(tmp_path):
    (tmp_path / "a.txt").write_text("#a x\n#b x\n" * 30)
    data = w2v.read_labelled(tmp_path / "a.txt", label_prefix="#")
    model = Classifier(**SMALL).fit(data)
    assert (model.words_, model.score(data)) == (["x", "</s>"], 0.5)


def test_the_preparation_of_pretrained_vectors_applies_to_every_text(tmp_path):
    vectors = w2v.KeyedVectors(12)
    vectors.add_vectors(["oak", "elm", "cod", "eel"], np.repeat(np.eye(2, 12), 2, axis=0))
    vectors.preparation = Preparation()
    (tmp_path / "a.txt").write_text("__label__Tree Oak!\n__label__Fish COD,\n" * 20)
    model = Classifier(pretrained=vectors, **SMALL).fit(tmp_path / "a.txt")
    assert sorted(model.words_) == ["</s>", "cod", "eel", "elm", "oak"]
    model.quantize(retrain=tmp_path / "a.txt").save(tmp_path / "a.w2v")
    for same in model, w2v.load(tmp_path / "a.w2v"), pickle.loads(pickle.dumps(model)):
        assert same.predict(["Elm.", "(EEL)"]).tolist() == ["Tree", "Fish"]
        assert same.held_out_loss(["Elm."], ["Tree"]) == same.held_out_loss(["elm"], ["Tree"])
    with pytest.raises(ValueError, match="cannot hold the preparation"):
        save_facebook_model(model, tmp_path / "a.ftz")
    assert model.set_params(pretrained=None).fit(["A", "B"], [0, 1]).preparation is None


def test_threads_read_while_it_trains(labelled):
    model = Classifier(word_ngrams=2, **SMALL | {"dim": 100}).fit(*labelled)
    texts = labelled[0][:50]
    labels = labelled[1][:50]
    before = saved(model)
    with ThreadPoolExecutor(3) as threads:
        assert len(set(threads.map(lambda _: model.held_out_loss(texts, labels), range(12)))) == 1
        assert saved(model) == before

        def train():
            for number in range(4):  # each brings new buckets, so the matrix is replaced
                model.train([f"{text} new{number}" for text in labelled[0]], labelled[1])

        def read(training):
            while not training.done():
                assert model.score(texts, labels) > 0.9
                assert model.held_out_loss(texts, labels) < 0.5

        training = threads.submit(train)
        list(threads.map(read, [training] * 2))
        training.result()


@pytest.mark.parametrize("source", ["fit", "bin", "float64"])
def test_predictions_follow_edits(source, model, tmp_path):
    if source == "bin":
        save_facebook_model(model, tmp_path / "a.bin")
        model = w2v.load(tmp_path / "a.bin")
    if source == "float64":
        model.outputs_ = model.outputs_.astype(np.float64)
    assert model.predict(["oak"]) == "tree"
    model.outputs_ *= -1
    assert model.predict(["oak"]) == "fish"
    model.outputs_ = -model.outputs_
    assert model.predict(["oak"]) == "tree"
    model.words_ = [{"oak": "cod", "cod": "oak"}.get(word, word) for word in model.words_]
    assert model.predict(["oak"]) == "fish"
    model.inputs_ = model.inputs_[:, :7]
    model.outputs_ = model.outputs_[:, :7]
    assert model.wv.vector_size == 7
    loaded = Classifier.load(io.BytesIO(saved(model)))
    np.testing.assert_allclose(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS), atol=1e-6)
    assert loaded.train(TEXTS, LABELS).score(TEXTS, LABELS) == 1


@pytest.mark.parametrize(
    "name", ["words_", "word_counts_", "labels_", "label_counts_", "inputs_", "outputs_", "buckets_"]
)
def test_a_model_whose_parts_do_not_fit_is_not_saved(name, model, tmp_path):
    with pytest.raises(ValueError, match="cannot be ignored"):
        model.save(tmp_path / "a", ignore=[name])
    setattr(model, name, getattr(model, name)[1:])
    for call in model.save, lambda path: save_facebook_model(model, path), lambda _: model.predict(TEXTS):
        with pytest.raises(ValueError, match="need"):
            call(tmp_path / "a")
    assert not (tmp_path / "a").exists()


@pytest.mark.parametrize(
    ("lines", "options"), [("__label__{} so\r{}\n", {}), ("{} ~ so\r{}\r\n", {"label_separator": "~"})]
)
def test_a_carriage_return_inside_a_line_is_a_space(lines, options, tmp_path):
    (tmp_path / "a.txt").write_bytes("".join(map(lines.format, LABELS, TEXTS)).encode())
    data = w2v.read_labelled(tmp_path / "a.txt", **options)
    assert len(data) == len(TEXTS)
    assert Classifier(epochs=20, **SMALL).fit(data).score(TEXTS, LABELS) == 1


def test_every_kind_of_record_gives_the_same_model(model, tmp_path):
    pandas = pytest.importorskip("pandas")
    arrow = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    table = arrow.table({"text": TEXTS, "label": LABELS})
    frame = pandas.DataFrame(table.to_pydict())
    parquet.write_table(table, tmp_path / "a.parquet")
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in table.to_pylist()))
    frame.to_csv(tmp_path / "bare.csv", header=False)
    bare = w2v.read_labelled(tmp_path / "bare.csv", text_column=2, label_column=3, header=False)
    columns = [(table["text"], table["label"]), (frame["text"], frame["label"].astype("category"))]
    expected = model.predict_proba(TEXTS)
    for source in tmp_path / "a.parquet", tmp_path / "a.jsonl", bare, table, frame, *columns:
        assert np.array_equal(clone(model).fit(source).predict_proba(TEXTS), expected)
        assert model.score(source) == 1
    for texts in table["text"], frame["text"], table, frame:
        assert np.array_equal(model.predict_proba(texts), expected)
    assert len(model.predict(arrow.array(["oak", None]))) == 2


def test_score_weighs_texts_as_scikit_learn_does(model):
    true = ["tree", "tree", "bird", "fish"]
    weights = [1, 2, 3, 0.5]
    expected = accuracy_score(true, model.predict(TEXTS[:4]), sample_weight=weights)
    assert model.score(TEXTS[:4], true, sample_weight=weights) == pytest.approx(expected)
    assert make_pipeline(model).score(TEXTS[:4], true, sample_weight=weights) == pytest.approx(expected)
    with pytest.raises(ValueError, match="4 texts"):
        model.score(TEXTS[:4], true, sample_weight=[1])


def test_metadata_routing(model):
    with sklearn.config_context(enable_metadata_routing=True):
        assert make_pipeline(model).score(TEXTS, LABELS) == 1
        asking = clone(model).set_score_request(sample_weight=True)
        noisy = [*LABELS[:-1], "tree"]
        weights = np.append(np.ones(39), 0)
        scores = cross_val_score(asking, TEXTS, noisy, cv=2, params={"sample_weight": weights})
        assert scores.tolist() == [1, 1]
        assert make_pipeline(clone(asking)).fit(TEXTS, LABELS).score(TEXTS, noisy, sample_weight=weights) == 1
    saved(asking.fit(TEXTS, LABELS))


def test_calibration(model):
    assert CalibratedClassifierCV(model, cv=2).fit(TEXTS, LABELS).score(TEXTS, LABELS) == 1


@pytest.mark.parametrize(
    "check", ["check_no_attributes_set_in_init", "check_get_params_invariance", "check_set_params"]
)
def test_scikit_learns_checks_that_need_no_numbers(check):
    getattr(estimator_checks, check)("Classifier", Classifier())


def test_the_constructor_works_under_a_tracer_and_scikit_learn_stays_unimported():
    code = """
import sys, w2v
Classifier = w2v.Classifier
def trace(frame, *_):
    frame.f_locals
    return trace
sys.settrace(trace)
model = Classifier()
sys.settrace(None)
assert vars(model) == model.get_params()
model.fit(["a", "b"], [0, 1]).predict(["a"])
assert "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_copy_trains_without_changing_the_original(model):
    before = saved(model)
    copy.copy(model).train(TEXTS, LABELS)
    assert saved(model) == before


def test_records_and_frames_are_not_taken_for_token_lists(model):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"text": TEXTS, "label": LABELS})
    for texts, advice in [
        (frame.to_dict("records"), "pass the field that holds the text"),
        (list(frame.itertuples(index=False)), "pass the field that holds the text"),
        ([frame[:20], frame[20:]], "make one call for each"),
        ([frame["text"][:20], frame["text"][20:]], "make one call for each"),
        (frame.to_dict("list"), "a list or one column"),
    ]:
        with pytest.raises(TypeError, match=advice):
            model.predict(texts)
        with pytest.raises(TypeError, match=advice):
            clone(model).fit(texts, LABELS)


@pytest.mark.parametrize("dtype", [object, "string"])
def test_a_missing_text_is_empty_in_a_list_as_in_a_column(dtype, model):
    column = pytest.importorskip("pandas").Series(["oak", None, np.nan], dtype=dtype)
    expected = model.predict_proba(["oak", "", ""])
    assert np.array_equal(model.predict_proba(column), expected)
    assert np.array_equal(model.predict_proba(column.tolist()), expected)


def test_retraining_refuses_labels_that_the_model_lacks(model):
    renamed = [label.replace("fish", "Fish") for label in LABELS]
    with pytest.raises(ValueError, match="no label 'Fish'"):
        model.quantize(retrain=(TEXTS, renamed))


@pytest.mark.parametrize(
    "call",
    [
        Classifier.evaluate,
        Classifier.held_out_loss,
        lambda model, data: model.fit(TEXTS, LABELS, validation=data),
        lambda model, data: model.set_params(min_count_label=2).train(data),
    ],
)
def test_many_unknown_labels_are_named(call, model, caplog):
    call(model, (TEXTS, [*LABELS[:-1], "bird"]))
    assert "unknown" not in caplog.text
    call(model, (TEXTS, [label.replace("fish", "Fish") for label in LABELS]))
    assert "20 of these texts' 40 labels are unknown" in caplog.text
    assert "'Fish'; its own labels are 'tree', 'fish'" in caplog.text


def test_a_model_needs_words_or_ngrams():
    with pytest.raises(ValueError, match="min_count drops every word, since the most frequent occurs 20 times"):
        Classifier(min_count=21).fit(TEXTS, LABELS)
    with pytest.raises(ValueError, match="no words"):
        Classifier().fit(["", ""], [0, 1])
    assert Classifier(min_count=21, max_n=3, epochs=20, **SMALL).fit(TEXTS, LABELS).score(TEXTS, LABELS) == 1


def test_measuring_a_loss_keeps_the_models_tables(model):
    predictor = model.predictor()
    with model.lend_network(writing=False):
        pass
    assert model.predictor() is predictor
