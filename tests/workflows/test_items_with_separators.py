"""A model's item separator holds for its defaults, its scores, its tuning and its output files."""

import json
import random
import string
from pathlib import Path
from unittest import mock

import pytest

import w2v
from w2v.evaluation.scores import NothingCoveredWarning

SPACED_TWICE = "LUNCH BAG  BLACK SKULL."
SMALL = ["--dim", 4, "--epochs", 1]


@pytest.fixture
def baskets(tmp_path):
    path = tmp_path / "baskets.txt"
    path.write_text("whole milk|brown bread|fresh eggs|green tea\n" * 50)
    return path


@pytest.fixture
def model(baskets):
    return w2v.train(baskets, "skipgram", item_separator="|", vector_size=4, sample=0, verbose=False)


def test_sessions_are_split_at_the_models_separator(run, model, baskets):
    [score] = w2v.evaluate(model.wv, next_item=baskets)
    assert (score.value, score.coverage) == (1, 1)
    model.save("a.w2v")
    for flags in ([], ["--shared"]):
        assert json.loads(run("evaluate", "a.w2v", "--next-item", baskets, "--json", *flags))["mean"] == 1


@pytest.mark.parametrize("cell", ["whole milk | green tea", ["whole milk", "green tea"]])
def test_sessions_in_a_column_keep_their_spaces(model, tmp_path, cell):
    path = tmp_path / "held.jsonl"
    path.write_text(json.dumps({"text": cell}) + "\n")
    assert w2v.evaluate(model, next_item=path)[0].coverage == 1


def test_sessions_go_through_the_steps_for_words(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("Cats chase the mice!\n" * 50)
    model = w2v.train(path, "random", stop_words=["the"], verbose=False)
    assert w2v.evaluate(model, next_item=path)[0].coverage == 1


def test_analogies_are_split_at_the_models_separator(run, model, monkeypatch):
    Path("q.txt").write_text(": food\nwhole milk|brown bread|fresh eggs|green tea\n")
    assert w2v.evaluate(model, analogies="q.txt")[0].value == 1
    assert model.wv.evaluate_word_analogies("q.txt")[0] == 1
    model.save("a.w2v")
    monkeypatch.setattr("w2v.cli.neighbours._typed_lines", lambda _: [["whole milk|brown bread|fresh eggs"]])
    assert "green tea" in run("analogy", "a.w2v")


def test_a_score_that_covers_nothing_warns(run, model, caplog):
    with pytest.warns(NothingCoveredWarning, match="0% covered"):
        w2v.evaluate(model, next_item=[["saw", "nail"]])
    model.save("a.w2v")
    Path("held.txt").write_text("saw|nail\n")
    run("evaluate", "a.w2v", "--next-item", "held.txt")
    assert "a.w2v: held@10 is 0% covered" in caplog.text


def test_tune_splits_sessions_at_the_separator(run):
    pytest.importorskip("optuna")
    Path("a.txt").write_text("milk|bread|eggs\n" * 50)
    fixed = ["--window", 2, "--negative", 2, "--ns-exponent", 0.5, "--sample", 0, "--lr", 0.02, *SMALL]
    printed = run("tune", "a.txt", "-o", "a.w2v", "--item-separator", "|", "--next-item", "a.txt", "--json", *fixed)
    assert json.loads(printed)["trials"][0]["score"] == 1


def test_tuning_stops_at_once_if_nothing_is_covered(run, baskets):
    pytest.importorskip("optuna")
    judge = mock.Mock(side_effect=lambda model: w2v.evaluate(model, next_item=[["saw", "nail"]])[0].value)
    with pytest.raises(ValueError, match="0% covered"):
        w2v.tune(baskets, judge, 60, item_separator="|", vector_size=4)
    assert judge.call_count == 1

    Path("held.txt").write_text("saw|nail\n")
    printed = run("tune", baskets, "-o", "a.w2v", "--item-separator", "|", "--next-item", "held.txt", fails=True)
    assert "0% covered" in printed
    assert not Path("a.w2v").exists()


def test_items_that_look_like_words_get_no_subwords(tmp_path, capsys):
    choice = random.Random(0)
    names = ["".join(choice.choices(string.ascii_lowercase, k=4 + number % 7)) for number in range(600)]
    path = tmp_path / "a.txt"
    path.write_text(("|".join(names) + "\n") * 5)
    model = w2v.train(path, item_separator="|", vector_size=4, epochs=1)
    assert "NO SUCH THING" not in model.wv
    assert "Chose skipgram for a corpus of items" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "output", "key"),
    [
        ("auto", "a.vec", SPACED_TWICE),
        ("skipgram", "a.vec", SPACED_TWICE),
        ("skipgram", "a.bin", "whole milk"),
        ("pairs", "a.vec", SPACED_TWICE),
        ("glove", "a.vec", "SET OF 3"),
        ("lsa", "a.vec", SPACED_TWICE),
        ("brown", "a.paths", "whole\tmilk"),
    ],
)
def test_keys_that_the_output_cannot_hold_are_refused_before_training(run, name, output, key):
    Path("a.txt").write_text(f"{key}|eggs\n" * 50)
    with mock.patch("w2v.workflows.output_formats.save_as") as save_as:
        printed = run("train", "a.txt", "-o", output, "--item-separator", "|", "--model", name, fails=True)
    assert repr(key) in printed
    assert "Trained" not in printed
    save_as.assert_not_called()


def test_tune_refuses_such_keys_before_its_first_trial(run, baskets):
    pytest.importorskip("optuna")
    printed = run("tune", baskets, "-o", "a.bin", "--item-separator", "|", "--next-item", baskets, fails=True)
    assert "cannot be written" in printed


def test_keys_with_single_spaces_can_be_written_as_text(run, baskets):
    run("train", baskets, "-o", "a.vec", "--item-separator", "|", *SMALL)
    assert "whole milk" in w2v.load("a.vec")
