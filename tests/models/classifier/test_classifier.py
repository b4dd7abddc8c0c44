"""The classifier: its maths, the files that it reads, scikit-learn's conventions, quantising and tuning."""

import copy
import csv
import io
import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone, is_classifier
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import GridSearchCV

import w2v
from w2v import Classifier
from w2v.files import FormatError
from w2v.models.fasttext import save_facebook_model
from w2v.training import huffman

SMALL = {"dim": 12, "lr": 0.5, "threads": 1, "bucket": 3000}
every_loss = pytest.mark.parametrize("loss", ["softmax", "hs", "ns", "ova"])


@pytest.fixture(scope="module")
def model(labelled):
    return Classifier(word_ngrams=2, min_n=2, max_n=3, **SMALL).fit(*labelled)


@every_loss
def test_an_epoch_follows_the_expected_gradient(build, loss):
    texts, labels = ["a b b", "c", "", "a c d e", "b d", "e e a"], [["x"], ["y", "z"], ["x"], ["z"], ["w"], ["x", "y"]]
    model = Classifier(loss=loss, dim=9, epochs=1, threads=1).fit(texts, labels).set_params(lr=2e-3)
    inputs, outputs = (np.random.default_rng(0).normal(0, 0.5, m.shape) for m in (model.inputs_, model.outputs_))
    expected, draws = [np.zeros_like(inputs), np.zeros_like(outputs)], model.label_counts_**0.5
    for text, names in zip(texts, labels, strict=True):
        rows = [model.words_.index(word) for word in [*text.split(), "</s>"]]
        hidden, wanted = inputs[rows].mean(axis=0), np.isin(model.labels_, names) / len(names)
        odds = np.exp(outputs @ hidden)
        error = {
            "softmax": wanted - odds / odds.sum(),
            "ova": (wanted > 0) - odds / (1 + odds),
            "ns": wanted - (wanted + 5 * (1 - wanted) * draws / draws.sum()) * odds / (1 + odds),
            "hs": np.zeros(4),
        }[loss]
        for labels_left, nodes, branches in huffman.climb(huffman.build_tree(model.label_counts_), np.arange(4)):
            np.add.at(error, nodes, (loss == "hs") * wanted[labels_left] * (branches - (odds / (1 + odds))[nodes]))
        np.add.at(expected[0], rows, error @ outputs / len(rows))
        expected[1] += np.outer(error, hidden)

    moved, repeats = [0, 0], 1 if loss == "ova" else 600
    for _ in range(repeats):
        model.inputs_, model.outputs_ = inputs.astype("f4"), outputs.astype("f4")
        model.train(texts, labels)
        moved = [moved[0] + (model.inputs_ - inputs), moved[1] + (model.outputs_ - outputs)]
    for change, gradient in zip(moved, expected, strict=True):
        mean_rate = 1e-3
        assert np.linalg.norm(change / mean_rate / repeats - gradient) < 0.06 * np.linalg.norm(gradient)


@every_loss
@pytest.mark.parametrize("threads", [1, 4])
def test_texts_sorted_by_label_are_learnt(loss, threads, labelled, monkeypatch):
    monkeypatch.setattr("w2v.threads.available_cores", lambda: 4)
    labels, texts = zip(*sorted([*zip(labelled[1][:2500], labelled[0], strict=False)] * 4), strict=True)
    model = Classifier(**SMALL | {"threads": threads}, loss=loss, epochs=2).fit(texts, labels)
    assert model.score(labelled[0][2500:], labelled[1][2500:]) > 0.98
    chances = model.predict_proba(labelled[0])
    assert (model.classes_[chances.argmax(axis=1)] == model.predict(labelled[0])).all()
    assert loss in ("ns", "ova") or np.allclose(chances.sum(axis=1), 1, atol=1e-5)


def test_several_labels_and_none(labelled):
    texts = [f"{a} {b}" for a, b in zip(labelled[0], labelled[0][1:], strict=False)] + ["nothing here"] * 300
    labels = [{a, b} for a, b in zip(labelled[1], labelled[1][1:], strict=False)] + [[]] * 300
    model = Classifier(loss="ova", epochs=15, **SMALL).fit(texts, labels)
    assert model.evaluate(texts, labels, k=-1, threshold=0.5).overall["f1"] > 0.9
    assert model.predict_top(["nothing here"], k=-1, threshold=0.5) == [[]]


def test_scores_agree_with_scikit_learn_and_count_unseen_labels(model, labelled):
    true = np.random.default_rng(0).permutation(labelled[1][:200]).tolist()[:100] + labelled[1][100:200]
    true[0] = "z"
    scores = model.evaluate(labelled[0][:200], true)
    theirs = precision_recall_fscore_support(true, model.predict(labelled[0][:200]), zero_division=np.nan)
    np.testing.assert_allclose(
        [list(scores.per_label[label].values()) for label in sorted(set(true))], np.transpose(theirs)
    )
    assert scores.texts == 200


def test_scikit_learn_conventions(labelled):
    numbers = np.array([ord(label) for label in labelled[1]])
    search = GridSearchCV(Classifier(**SMALL), {"lr": [1e-5, 0.5]}, cv=2, scoring="neg_log_loss").fit(
        labelled[0], numbers
    )
    assert search.best_params_ == {"lr": 0.5}
    assert is_classifier(search.best_estimator_)
    assert search.predict(labelled[0][:9]).tolist() == numbers[:9].tolist()
    with pytest.raises(ValueError, match="call fit"):
        clone(search.best_estimator_).predict(["a"])


def test_changing_a_setting_leaves_a_fitted_model_alone(model, labelled):
    changed = copy.deepcopy(model).set_params(max_n=0, min_n=0, loss="hs", dim=3)
    assert np.array_equal(changed.predict_proba(labelled[0][:9]), model.predict_proba(labelled[0][:9]))


def test_each_text_gets_one_answer(model):
    texts = ["", "a\nb", "a\r\nb", "a\0b", ["a", "b"], "a __label__c b", "a b"]
    vectors = model.sentence_vectors(texts)
    assert len(vectors) == len(model.predict(texts)) == 7
    assert (vectors[1:] == vectors[-1]).all()
    assert model.predict([]).shape == (0,)


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ("a text", ["x"], "list or one column"),
        (["a", 3], ["x", "y"], "text 2 is 3"),
        (["a", "b"], ["x"], "2 texts but 1 labels"),
        (["a", "b"], ["x", float("nan")], "label of text 2"),
        (["a", "b"], ["x", "x"], "at least two labels"),
        (["a", "b"], np.eye(2), "list of labels"),
    ],
)
def test_bad_input_is_named(texts, labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Classifier().fit(texts, labels)


def test_pretrained_vectors_carry_words_that_the_texts_lack(sentences):
    vectors = w2v.Word2Vec(sentences, sg=1, vector_size=12, sample=0, workers=1).wv
    words = sorted(vectors.index_to_key)
    model = Classifier(pretrained=vectors, epochs=50, **SMALL).fit(words[::2], [word[0] for word in words[::2]])
    assert model.score(words[1::2], [word[0] for word in words[1::2]]) > 0.9
    with pytest.raises(ValueError, match="dim must be that of"):
        Classifier(pretrained=vectors).fit(words, words)


@pytest.mark.parametrize("form", ["pickle", "w2v", "bin"])
@pytest.mark.parametrize("quantised", [False, True])
def test_a_saved_classifier_predicts_the_same_and_trains_on(form, quantised, model, labelled, tmp_path):
    model, texts = copy.deepcopy(model), [*labelled[0][:50], "never seen"]
    if quantised:
        model.quantize(dsub=5, outputs=True)
    if form == "pickle":
        loaded = pickle.loads(pickle.dumps(model))
    else:
        model.save(tmp_path / "a") if form == "w2v" else save_facebook_model(model, tmp_path / "a")
        loaded = w2v.load(tmp_path / "a", mmap="r")
    np.testing.assert_allclose(loaded.predict_proba(texts), model.predict_proba(texts), atol=1e-6)
    assert loaded.train(*labelled).held_out_loss(*labelled) < model.held_out_loss(*labelled)


def test_pruning_and_retraining(model, labelled):
    plain, retrained = (copy.deepcopy(model).quantize(cutoff=300, retrain=data) for data in (None, labelled))
    assert len(plain.inputs_) == len(retrained.inputs_) == 300
    assert retrained.score(*labelled) > 0.98
    assert retrained.held_out_loss(*labelled) < plain.held_out_loss(*labelled)
    assert retrained.inputs_.codes.shape == (300, 6)


def test_a_small_classifier_is_small():
    Classifier(word_ngrams=2, min_n=3, max_n=6).fit(["one", "two"], [0, 1]).save(stream := io.BytesIO())
    assert len(stream.getvalue()) < 20_000


def test_autotune_meets_a_size(labelled):
    train, held_out = ((labelled[0][part], labelled[1][part]) for part in (slice(600), slice(600, 900)))
    found = w2v.autotune(Classifier(dim=8, lr=0.02, epochs=2, threads=1), train, held_out, 2, "30K", fixed=["dim"])
    save_facebook_model(found.model, stream := io.BytesIO())
    assert len(stream.getvalue()) <= 30_000
    assert found.score == found.model.score(*held_out) == max(score for _, score in found.trials)
    assert found.model.dim == 8


ROWS = [("pos", 'A "fine", film'), ("neg", "This was ~ a BAD movie."), ("pos", "日本語")]


def contents(data):
    texts = [
        " ".join(w for w in line.split() if "__label__" not in w)
        for line in b"".join(data.blocks).decode().splitlines()
    ]
    return [(data.names[data.label_ids[at]], text) for at, text in zip(data.bounds, texts, strict=False) if text]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n\n"])
@pytest.mark.parametrize(
    ("name", "lines", "options"),
    [
        ("a.txt", [f"__label__{label} {text}" for label, text in ROWS], {}),
        ("a.txt", [f"{label} ~ {text}" for label, text in ROWS], {"label_separator": "~"}),
        ("a.csv", ["id,text,label", '1,"A ""fine"", film",pos', f"2,{ROWS[1][1]},neg", "3,日本語, pos"], {}),
        ("a.tsv", ["y\tx", *map("\t".join, ROWS)], {"text_column": "x", "label_column": "y"}),
    ],
)
def test_labelled_text_as_people_keep_it(name, lines, options, ending, tmp_path):
    (tmp_path / name).write_bytes(("\ufeff" + ending.join(lines)).encode())
    assert contents(w2v.read_labelled(tmp_path / name, **options)) == ROWS


@given(st.lists(st.tuples(st.sampled_from(["x", "y z"]), st.text('ab ,"\n\té')), min_size=1), st.sampled_from(",\t;"))
def test_any_table_reads_back(tmp_path_factory, rows, delimiter):
    with open(path := tmp_path_factory.getbasetemp() / "any.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("label", "text"), *rows])
    data = w2v.read_labelled(path, delimiter=delimiter, quoted=True)
    assert len(data) == len(rows)
    assert contents(data) == [(label, " ".join(text.split())) for label, text in rows if text.strip()]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.txt", "__label__a x\n\ny\n", {}, "line 3: no token starts"),
        ("a.txt", "0 ~ x\n1 y\n", {"label_separator": "~"}, "line 2: expected a label"),
        ("a.csv", "body,label\nx,y\n", {}, "column named 'text'"),
        ("a.csv", "text,label\nx,y\nx, y,z\n", {}, "line 3: 3 cells"),
        ("a.csv", 'text,label\n"x\ny",a\nx,\n', {}, "line 4: the label is empty"),
        ("a.jsonl", '{"text": "x", "label": {"a": 1}}\n', {}, "line 1: a label is a string or a number"),
        ("a.jsonl", '{"text": "x", "label": "a"}\n{"text": "y", "label": null}\n', {}, "line 2: the label is empty"),
    ],
)
def test_unclear_files_are_refused(name, content, options, message, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(FormatError, match=message):
        w2v.read_labelled(tmp_path / name, **options)


def test_the_commands(run, labelled, tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"{label} ~ {text}\n" for text, label in zip(*labelled, strict=True)))
    (tmp_path / "new.txt").write_text(f"{labelled[0][0]}\n\n{labelled[0][1]}\n")
    assert "8 labels" in run("classify", "train", "a.txt", "--label-separator", "~", "-o", "m.w2v", "--lr", 0.5)
    run("quantize", "m.w2v", "-o", "m.ftz")
    report = json.loads(run("classify", "test", "m.ftz", "a.txt", "--label-separator", "~", "--json"))
    assert report["texts"] == 3000
    assert report["labels"]["a"]["recall"] > 0.98
    assert run("classify", "test", "m.w2v", "a.txt", "--label-separator", "~").splitlines()[-1].startswith("all 3,000")
    assert [line[0] for line in run("classify", "predict", "m.w2v", "new.txt").splitlines()[::2]] == labelled[1][:2]
    assert "--dim must be" in run(
        "classify", "train", "a.txt", "--label-separator", "~", "-o", "b", "--dim", 0, fails=True
    )
