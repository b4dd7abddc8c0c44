"""The classifier: its maths, scikit-learn's conventions, quantising and tuning."""

import copy
import io
import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import GridSearchCV

import w2v
from w2v import Classifier
from w2v.models.fasttext import save_facebook_model
from w2v.training import huffman

SMALL = {"dim": 12, "lr": 0.5, "threads": 1, "bucket": 3000}
every_loss = pytest.mark.parametrize("loss", ["softmax", "hs", "ns", "ova"])


@pytest.fixture(scope="module")
def model(labelled):
    return Classifier(word_ngrams=2, min_n=2, max_n=3, **SMALL).fit(*labelled)


def expected_error(loss, scores, wanted, label_counts):
    """The mean gradient of the scores, for a text whose labels are drawn with the probabilities `wanted`."""
    odds = np.exp(scores)
    sigmoid = odds / (1 + odds)
    if loss == "softmax":
        return wanted - odds / odds.sum()
    if loss == "ova":
        return np.where(wanted > 0, 1, 0) - sigmoid
    if loss == "ns":
        noise = label_counts**0.5 / (label_counts**0.5).sum()
        return wanted - (wanted + 5 * (1 - wanted) * noise) * sigmoid
    error = np.zeros(len(scores))
    for labels, nodes, branches in huffman.climb(huffman.build_tree(label_counts), np.arange(len(scores))):
        np.add.at(error, nodes, wanted[labels] * (branches - sigmoid[nodes]))
    return error


@every_loss
def test_an_epoch_follows_the_expected_gradient(build, loss):
    texts = ["a b b", "c", "", "a c d e", "b d", "e e a"]
    labels = [["x"], ["y", "z"], ["x"], ["z"], ["w"], ["x", "y"]]
    mean_rate = 1e-3
    model = Classifier(loss=loss, dim=9, epochs=1, threads=1).fit(texts, labels)
    model.set_params(lr=2 * mean_rate)
    inputs = np.random.default_rng(0).normal(0, 0.5, model.inputs_.shape)
    outputs = np.random.default_rng(0).normal(0, 0.5, model.outputs_.shape)

    input_gradient = np.zeros_like(inputs)
    output_gradient = np.zeros_like(outputs)
    for text, names in zip(texts, labels, strict=True):
        rows = [model.words_.index(word) for word in [*text.split(), "</s>"]]
        hidden = inputs[rows].mean(axis=0)
        wanted = np.isin(model.labels_, names) / len(names)
        error = expected_error(loss, outputs @ hidden, wanted, model.label_counts_)
        np.add.at(input_gradient, rows, error @ outputs / len(rows))
        output_gradient += np.outer(error, hidden)

    repeats = 1 if loss == "ova" else 600  # the others draw their labels
    input_change = np.zeros_like(inputs)
    output_change = np.zeros_like(outputs)
    for _ in range(repeats):
        model.inputs_ = inputs.astype(np.float32)
        model.outputs_ = outputs.astype(np.float32)
        model.train(texts, labels)
        input_change += model.inputs_ - inputs
        output_change += model.outputs_ - outputs
    for change, gradient in (input_change, input_gradient), (output_change, output_gradient):
        assert np.linalg.norm(change / mean_rate / repeats - gradient) < 0.06 * np.linalg.norm(gradient)


@every_loss
@pytest.mark.parametrize("threads", [1, 4])
def test_texts_sorted_by_label_are_learnt(loss, threads, labelled, monkeypatch):
    monkeypatch.setattr("w2v.threads.available_cores", lambda: 4)
    pairs = list(zip(labelled[1], labelled[0], strict=True))
    labels, texts = zip(*sorted(pairs[:2500] * 4), strict=True)
    model = Classifier(**SMALL | {"threads": threads}, loss=loss, epochs=2).fit(texts, labels)
    assert model.score(labelled[0][2500:], labelled[1][2500:]) > 0.98
    chances = model.predict_proba(labelled[0])
    assert (model.classes_[chances.argmax(axis=1)] == model.predict(labelled[0])).all()
    if loss in ("softmax", "hs"):
        np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-5)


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
    theirs = precision_recall_fscore_support(true, model.predict(labelled[0][:200]), average=None, zero_division=np.nan)
    np.testing.assert_allclose(
        [list(scores.per_label[label].values()) for label in sorted(set(true))], np.transpose(theirs)
    )
    assert scores.texts == 200


def test_scikit_learn_conventions(labelled):
    numbers = np.array([ord(label) for label in labelled[1]])
    search = GridSearchCV(Classifier(**SMALL), {"lr": [1e-5, 0.5]}, cv=2, scoring="neg_log_loss")
    search.fit(labelled[0], numbers)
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
    model = copy.deepcopy(model)
    texts = [*labelled[0][:50], "never seen"]
    if quantised:
        model.quantize(dsub=5, outputs=True)
    if form == "pickle":
        loaded = pickle.loads(pickle.dumps(model))
    else:
        save = Classifier.save if form == "w2v" else save_facebook_model
        save(model, tmp_path / "a")
        loaded = w2v.load(tmp_path / "a", mmap="r")
    np.testing.assert_allclose(loaded.predict_proba(texts), model.predict_proba(texts), atol=1e-6)
    assert loaded.train(*labelled).held_out_loss(*labelled) < model.held_out_loss(*labelled)


def test_pruning_and_retraining(model, labelled):
    plain = copy.deepcopy(model).quantize(cutoff=300)
    retrained = copy.deepcopy(model).quantize(cutoff=300, retrain=labelled)
    assert len(plain.inputs_) == len(retrained.inputs_) == 300
    assert retrained.score(*labelled) > 0.98
    assert retrained.held_out_loss(*labelled) < plain.held_out_loss(*labelled)
    assert retrained.inputs_.codes.shape == (300, 6)


def test_a_small_classifier_is_small():
    stream = io.BytesIO()
    Classifier(word_ngrams=2, min_n=3, max_n=6).fit(["one", "two"], [0, 1]).save(stream)
    assert len(stream.getvalue()) < 20_000


def test_autotune_meets_a_size(labelled):
    texts, labels = labelled
    train = (texts[:600], labels[:600])
    held_out = (texts[600:900], labels[600:900])
    found = w2v.autotune(Classifier(dim=8, lr=0.02, epochs=2, threads=1), train, held_out, 2, "30K", fixed=["dim"])
    stream = io.BytesIO()
    save_facebook_model(found.model, stream)
    assert len(stream.getvalue()) <= 30_000
    assert found.score == found.model.score(*held_out) == max(score for _, score in found.trials)
    assert found.model.dim == 8
