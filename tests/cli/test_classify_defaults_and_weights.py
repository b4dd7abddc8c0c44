"""w2v classify train: the settings that it chooses, weights, and --json."""

import json

import numpy as np
import pytest

import w2v

TRAIN = ("classify", "train", "-o", "m.w2v", "-q", "--json")


def write_topics(path, texts_of_label, length):
    """Write texts in which every fifth word tells the label."""
    random = np.random.default_rng(0)
    lines = []
    for label, n_texts in enumerate(texts_of_label):
        words = random.integers(200, size=(n_texts, length))
        words[:, ::5] = 1000 * (label + 1) + words[:, ::5] % 10
        lines += [f"__label__{label} {' '.join(map(str, row))}\n" for row in words.tolist()]
    path.write_text("".join(lines))


@pytest.mark.parametrize(
    ("texts_of_label", "length"), [([300, 200, 100, 50, 20, 20], 15), ([2000, 15], 20), ([100, 20], 150)]
)
def test_the_defaults_learn_every_label_where_fasttexts_do_not(run, tmp_path, texts_of_label, length):
    path = tmp_path / "a.txt"
    write_topics(path, texts_of_label, length)
    run(*TRAIN, path, "--word-ngrams", 2)
    chosen = w2v.load(tmp_path / "m.w2v").evaluate(path)
    fixed = w2v.Classifier(word_ngrams=2).fit(path).evaluate(path)
    assert min(figures["recall"] for figures in chosen.per_label.values()) > 0.9
    assert min(figures["recall"] for figures in fixed.per_label.values()) < 0.6


def test_a_given_flag_stands_and_the_rest_is_reported(run, tmp_path):
    write_topics(tmp_path / "a.txt", [200, 200], 700)
    report = json.loads(run(*TRAIN, "a.txt", "--epochs", 2))
    assert report["chosen"] == ["lr", "dim"]
    assert [report["settings"][name] for name in ("epochs", "lr", "dim")] == [2, 1, 16]
    assert report["sizes"]["texts"] == 400
    assert len(report["history"]) == 2

    report = json.loads(run(*TRAIN, "a.txt", "--epochs", 5, "--lr", 0.1, "--dim", 100))
    assert report["chosen"] == []
    assert w2v.load(tmp_path / "m.w2v").inputs_.shape[1] == 100
    assert "Chose --lr 1.0 --dim 16 " in run("classify", "train", "a.txt", "-o", "m.w2v", "--epochs", 2)


@pytest.mark.parametrize(
    ("flags", "share"),
    [
        ((), 0.25),
        (("--weight-column", "w"), 0.75),
        (("--class-weight", "balanced"), 0.5),
        (("--class-weight", "1=18", "--class-weight", "__label__0=2"), 0.75),
    ],
)
def test_weights(run, tmp_path, flags, share):
    (tmp_path / "a.csv").write_text("text,label,w\n" + "same,0,1\n" * 300 + "same,1,9\n" * 100)
    run(*TRAIN, "a.csv", "--lr", 0.1, "--epochs", 20, *flags)
    assert w2v.load(tmp_path / "m.w2v").predict_proba(["same"])[0, 1] == pytest.approx(share, abs=0.05)


def test_a_weight_for_an_unknown_label_is_refused_even_if_all_labels_have_one(run, tmp_path):
    (tmp_path / "a.csv").write_text("text,label\ngood,hq\nbad,lq\n")
    flags = ["--class-weight", "hq=1", "--class-weight", "lq=1", "--class-weight", "LQ=9"]
    assert "'LQ', which is not one of the labels: hq, lq" in run(*TRAIN, "a.csv", *flags, fails=True)


def test_retraining_takes_a_column_of_weights(run, tmp_path):
    (tmp_path / "a.csv").write_text("text,label,w\n" + "same,0,1\n" * 300 + "same,1,9\n" * 100)
    run(*TRAIN, "a.csv", "--lr", 0.1, "--epochs", 20)
    run("quantize", "m.w2v", "-o", "small.w2v", "--retrain", "a.csv", "--weight-column", "w")
    assert w2v.load(tmp_path / "small.w2v").predict(["same"]).tolist() == ["1"]


def test_a_tiny_set_is_learnt_with_confidence(run, tmp_path):
    (tmp_path / "a.txt").write_text("__label__tree an old oak\n__label__fish an old cod\n__label__tree the elm\n")
    run(*TRAIN, "a.txt")
    assert w2v.load(tmp_path / "m.w2v").predict_proba(["an old cod"])[0, 0] > 0.9
