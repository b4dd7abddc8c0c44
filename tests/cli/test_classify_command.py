"""w2v classify"""

import json
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v.text.preparation import Preparation

SEPARATED = ("a.txt", "--label-separator", "~")


@pytest.fixture
def small_file(tmp_path):
    (tmp_path / "a.txt").write_text("old tree ~ oak elm\nfish ~ cod eel\n" * 10)


def test_train_quantize_test_and_predict(run, labelled, tmp_path):
    texts, labels = labelled
    (tmp_path / "a.txt").write_text("".join(f"{label} ~ {text}\n" for text, label in zip(texts, labels, strict=True)))
    (tmp_path / "new.txt").write_text(f"{texts[0]}\n\n{texts[1]}\n")
    assert "8 labels" in run("classify", "train", *SEPARATED, "-o", "m.w2v", "--lr", 0.5)
    said = run("quantize", "m.w2v", "-o", "m.ftz")
    assert f"Wrote m.ftz, which takes {Path('m.ftz').stat().st_size / 1e6:.2f} MB." in said

    report = json.loads(run("classify", "test", "m.ftz", *SEPARATED, "--json"))
    assert report["texts"] == 3000
    assert report["labels"]["a"]["recall"] > 0.98
    table = run("classify", "test", "m.w2v", *SEPARATED)
    assert table.splitlines()[-1].startswith("all 3,000")
    first, _, third = run("classify", "predict", "m.w2v", "new.txt").splitlines()
    assert [first[0], third[0]] == labels[:2]


def test_the_encoding_is_honoured(run, tmp_path):
    (tmp_path / "a.txt").write_text("a ~ café\nb ~ thé\n", "cp1252")
    run("classify", "train", *SEPARATED, "--encoding", "cp1252", "-o", "m.w2v")
    assert "café" in w2v.load(tmp_path / "m.w2v").words_


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--dim", 0], "--dim must be"), (["--min-count", 100_000], "--min-count drops every word")],
)
def test_a_bad_setting_is_named_by_its_flag(flags, message, run, small_file):
    assert message in run("classify", "train", *SEPARATED, "-o", "m.w2v", *flags, fails=True)


def test_what_a_fasttext_file_cannot_hold_is_refused_before_training(run, small_file, tmp_path, monkeypatch):
    vectors = w2v.KeyedVectors.from_arrays(["oak", "cod"], np.eye(2, 100, dtype=np.float32))
    vectors.preparation = Preparation()
    vectors.save(tmp_path / "v.w2v")
    monkeypatch.setattr(w2v.Classifier, "fit", lambda *_, **__: pytest.fail("it trained"))
    train = ("classify", "train", *SEPARATED, "-o", "m.ftz")
    assert "cannot hold the preparation" in run(*train, "--pretrained", "v.w2v", fails=True)
    assert "holds a space" in run(*train, fails=True)


@pytest.mark.parametrize(
    ("cells", "flags", "warns"),
    [
        (["a", "b", "a; b"], [], True),
        (["a", "b", "a; b"], ["--split-labels", ";"], False),
        (["Paris; France", "Rome; Italy"], [], False),
    ],
)
def test_cells_that_look_like_lists_of_labels_get_a_warning(run, cells, flags, warns, caplog):
    Path("sheet.csv").write_text("text,label\n" + "".join(f"some words,{cell}\n" for cell in cells))
    printed = run("classify", "train", "sheet.csv", "-o", "m.w2v", "--epochs", 1, *flags)
    assert ('--split-labels ";"' in printed + caplog.text) == warns
