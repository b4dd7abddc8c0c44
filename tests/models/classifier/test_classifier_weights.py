"""sample_weight and class_weight."""

import pickle

import numpy as np
import pytest

import w2v
from w2v.files import FormatError
from w2v.models.classifier.weighting import visits_per_epoch
from w2v.training.epoch_data import Examples

LOSSES = ["softmax", "hs", "ns", "ova"]
TEXTS = ["same words"] * 400
LABELS = ["common"] * 300 + ["rare"] * 100
FAVOURING_RARE = [1] * 300 + [9] * 100


def classifier(**arguments):
    return w2v.Classifier(dim=8, epochs=20, threads=1, **arguments)


def share_of_rare(model):
    common, rare = model.predict_proba(["same words"])[0]
    return rare / (common + rare)


@pytest.mark.parametrize("loss", LOSSES)
def test_weights_give_what_repeating_the_texts_does(loss):
    repeated = classifier(loss=loss).fit(["same words"] * 1200, ["common"] * 300 + ["rare"] * 900)
    by_text = classifier(loss=loss).fit(TEXTS, LABELS, sample_weight=FAVOURING_RARE)
    by_label = classifier(loss=loss, class_weight={"rare": 9}).fit(TEXTS, LABELS)
    assert share_of_rare(repeated) > 0.7
    assert share_of_rare(by_text) == pytest.approx(share_of_rare(repeated), abs=0.04)
    assert share_of_rare(by_label) == pytest.approx(share_of_rare(repeated), abs=0.04)
    assert by_label.label_counts_.tolist() == [300, 100]
    balanced = classifier(loss=loss, class_weight="balanced").fit(TEXTS, LABELS)
    assert share_of_rare(balanced) == pytest.approx(0.5, abs=0.06)


def test_balanced_counts_the_weights_of_the_texts():
    labels = np.array([0, 0, 0, 1, 1, 2])
    weights = np.array([1.0, 2, 3, 1, 1, 5])
    bounds = np.arange(7)
    visits = visits_per_epoch(Examples(labels, bounds, labels, bounds, weights), "balanced", "abc", "__label__")
    np.testing.assert_allclose(visits, [1 / 3, 2 / 3, 1, 1, 1, 2])


def test_only_ratios_matter_and_a_weight_of_0_removes_a_text():
    plain = classifier().fit(TEXTS, LABELS)
    weighted = classifier().fit(["other text", *TEXTS], ["third", *LABELS], sample_weight=[0] + [1e-9] * 400)
    assert weighted.words_ == plain.words_
    assert weighted.labels_ == plain.labels_
    np.testing.assert_array_equal(weighted.inputs_, plain.inputs_)


def test_class_weight_is_saved_and_serves_later_training(tmp_path):
    model = classifier(class_weight={np.str_("rare"): 9}).fit(TEXTS, LABELS)
    model.save(tmp_path / "m.w2v")
    for again in (w2v.load(tmp_path / "m.w2v"), pickle.loads(pickle.dumps(model))):
        assert again.class_weight == {"rare": 9}
        assert share_of_rare(again.train(TEXTS, LABELS)) > 0.65
        assert share_of_rare(again.quantize(retrain=(TEXTS, LABELS))) > 0.65


def test_sample_weight_reaches_train_quantize_and_autotune():
    plain = classifier().fit(TEXTS, LABELS)
    assert share_of_rare(plain.train(TEXTS, LABELS, sample_weight=FAVOURING_RARE)) > 0.65
    assert share_of_rare(plain.quantize(retrain=(TEXTS, LABELS), sample_weight=FAVOURING_RARE)) > 0.65
    pytest.importorskip("optuna")
    data = (TEXTS, LABELS)
    fixed = ["dim", "epochs", "word_ngrams", "min_n"]
    found = w2v.autotune(classifier(), data, (["same words"], ["rare"]), 0.3, fixed=fixed, sample_weight=FAVOURING_RARE)
    assert share_of_rare(found.model) > 0.6


def test_a_weighted_run_on_long_texts_repeats():
    random = np.random.default_rng(0)
    texts = [" ".join(map(str, random.integers(500, size=400))) for _ in range(200)]
    labels = random.random(200) < 0.2
    model = w2v.Classifier(dim=8, epochs=2, threads=2, reproducible=True, class_weight="balanced")
    first = model.fit(texts, labels).inputs_
    np.testing.assert_array_equal(model.fit(texts, labels).inputs_, first)


@pytest.mark.parametrize(
    ("class_weight", "sample_weight", "message"),
    [
        ("even", None, "'balanced' or a dict"),
        ({"raer": 2}, None, "names 'raer'"),
        ({"rare": -1}, None, "0 or more"),
        ({"rare": 0, "common": 0}, None, "every text the weight 0"),
        (None, [1, 2], "400 texts"),
        (None, [np.nan] * 400, "text 1 is nan"),
        (None, [0] * 400, "every text has the weight 0"),
    ],
)
def test_bad_weights_are_refused(class_weight, sample_weight, message):
    with pytest.raises(ValueError, match=message):
        classifier(class_weight=class_weight).fit(TEXTS, LABELS, sample_weight)


def test_a_column_of_weights(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("text,w,label\noak,2,tree\ncod,0.5,fish\n")
    assert w2v.read_labelled(path, weight_column="w").weights.tolist() == [2, 0.5]
    with pytest.raises(FormatError, match="no column of weights 'weight'"):
        w2v.read_labelled(path, weight_column="weight")
    path.write_text("text,w,label\noak,2,tree\ncod,,fish\n")
    with pytest.raises(FormatError, match="line 3: a weight"):
        w2v.read_labelled(path, weight_column="w")
