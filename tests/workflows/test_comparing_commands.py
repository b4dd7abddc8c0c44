"""`w2v change` and `w2v interval`, with their figures."""

import csv
import io
import json
import sys
from pathlib import Path

import pytest
from made_up_text import QUICK, as_lines, as_prose, made_up, shuffled, with_names, with_swap

import w2v

FLAGS = ["--model", "skipgram", "--dim", 16, "--epochs", 2, "--sample", 0, "--threads", 1]


@pytest.fixture(scope="module")
def corpora():
    return made_up(1, 1200), with_swap(made_up(2, 1200))


@pytest.fixture
def files(run, corpora):
    for name, sentences in zip(["old.txt", "new.txt"], corpora, strict=True):
        Path(name).write_text(as_prose(sentences), "utf-8")
    return "old.txt", "new.txt"


def test_change_prints_a_table_and_writes_every_word(run, files):
    printed = run("change", *files, *FLAGS, "--top", 2, "-o", "all.csv").splitlines()
    assert {row.split()[0] for row in printed[1:3]} == {"aaing", "baing"}
    assert "changed" in printed[1]
    assert "blocks of whole, consecutive documents" in printed[-1]
    assert len(list(csv.DictReader(Path("all.csv").read_text("utf-8").splitlines()))) == 203


def test_change_gives_what_python_does_for_a_pipe_and_a_file_of_words(run, files, corpora, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(as_lines(corpora[0]).encode())))
    Path("words.txt").write_text("caing\n\n", "utf-8")
    printed = json.loads(run("change", "-", "new.txt", "Aaing", "--words", "words.txt", *FLAGS, "--json", "-q"))
    expected = w2v.change(*corpora, ["aaing", "caing"], **QUICK)
    assert [(row["word"], row["p"]) for row in printed["words"]] == [(each.word, each.p) for each in expected]
    assert printed["tested"] == 2


def test_shuffled_lines_are_unconfirmed_unless_they_are_independent(run, corpora):
    for name, sentences in zip(["old", "new"], corpora, strict=True):
        Path(f"{name}.txt").write_text(as_lines(shuffled(with_names(sentences, name))), "utf-8")
    command = ["change", "old.txt", "new.txt", "aaing", *FLAGS, "--json", "-q"]
    assert json.loads(run(*command))["words"][0]["verdict"] == "unconfirmed"
    assert json.loads(run(*command, "--independent"))["words"][0]["verdict"] == "changed"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["change", "old.txt", "new.txt", "old.txt"], "is a file"),
        (["change", "old.txt", "new.txt", "-o", "new.txt"], "also an input"),
        (["change", "old.txt", "new.txt", "--fdr", 5], "--fdr must be"),
        (["change", "old.txt", "new.txt", "--plot", "a.doc"], "must end in"),
        (["change", "old.txt", "new.txt", "--json", "-o", "-"], "standard output"),
        (["change", "-", "-"], "only one corpus"),
        (["interval", "old.txt"], "give --similarity"),
        (["interval", "old.txt", "--similarity", "aaing", "nowhere"], "'nowhere' has 0"),
        (["interval", "old.txt", "--similarity", "aaing", "baing", "--confidence", 95], "--confidence must be"),
        (["interval", "old.txt", "--axis", "aaing", ",", "baing"], "empty"),
        (["interval", "old.txt", "--axis", "aaing", "baing", "baing"], "different words"),
    ],
)
def test_mistakes_are_refused(run, files, arguments, message):
    assert message in run(*arguments, fails=True)


def test_interval_estimates_each_measure_in_both_corpora_and_their_difference(run, files):
    measures = ["--similarity", "Aaing", "abing", "--axis", "aaing caing", "abing, acing", "bbing bcing"]
    measures += ["--weat", "aaing abing", "baing bbing", "acing ading", "bcing bding"]
    printed = run("interval", *files, *measures, *FLAGS, "--epochs", 4, "--resplits", 3, "--json", "-q", "-o", "a.csv")
    estimates = json.loads(printed)["estimates"]
    old, new, difference = estimates[:3]
    assert [row["of"] for row in estimates] == ["old", "new", "difference"] * 4
    assert difference["value"] == pytest.approx(new["value"] - old["value"], abs=1e-5)
    assert difference["low"] < difference["value"] < difference["high"]
    written = list(csv.DictReader(Path("a.csv").read_text("utf-8").splitlines()))
    assert [float(row["low"]) for row in written] == [row["low"] for row in estimates]


def test_the_figures_name_their_rows(run, files):
    pytest.importorskip("matplotlib")
    run("change", *files, "aaing", "caing", "nowhere", *FLAGS, "--plot", "change.svg")
    drawn = Path("change.svg").read_text("utf-8")
    assert "aaing (" in drawn
    assert "nowhere" not in drawn
    run("interval", "old.txt", "--similarity", "aaing", "abing", *FLAGS, "--resplits", 2, "--plot", "interval.svg")
    assert "aaing ~ abing" in Path("interval.svg").read_text("utf-8")
