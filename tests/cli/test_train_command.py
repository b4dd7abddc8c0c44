"""`w2v train`: its flags reach the library, and its errors come before the work."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v.corpus.memory import memory_budget

QUICK = ("--dim", 12, "--threads", 1, "--sample", 0)


@pytest.mark.parametrize(
    ("flags", "kind", "settings"),
    [
        ("--model skipgram", w2v.Word2Vec, {"sg": 1}),
        ("--model cbow --cbow-sum --lr 0.04 --seed 7", w2v.Word2Vec, {"cbow_mean": 0, "alpha": 0.04, "seed": 7}),
        ("--model cbow --hs --window 2 --epochs 3", w2v.Word2Vec, {"hs": 1, "negative": 0, "window": 2, "epochs": 3}),
        ("--model cbow --window all --epochs 1", w2v.Word2Vec, {"window": "all", "epochs": 1}),
        ("--model skipgram --subwords", w2v.FastText, {"sg": 1, "alpha": 0.05, "ns_exponent": 0.5}),
    ],
)
def test_train_gives_the_librarys_vectors(run, flags, kind, settings, text_file, sentences):
    printed = run("train", text_file, "-o", "a.vec", *QUICK, *flags.split())
    expected = kind(sentences, vector_size=12, workers=1, sample=0, **settings).wv
    assert np.array_equal(w2v.load("a.vec").vectors, expected.vectors)
    for part in ("words/s", "left", "Trained 96 vectors"):
        assert part in printed


def test_pipes(text_file, run):
    run("train", text_file, "-o", "a.vec", *QUICK)
    command = [sys.executable, "-m", "w2v", "train", "-", "-o", "-", "-q", *map(str, QUICK)]
    piped = subprocess.run(command, input=text_file.read_bytes(), capture_output=True, check=True)
    assert piped.stdout == Path("a.vec").read_bytes()
    assert piped.stderr == b""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.txt -o a.vec", "missing.txt: no such corpus"),
        ("empty.txt -o a.vec", "corpus is empty"),
        ("tiny.txt -o a.vec", "vocabulary is empty"),
        ("latin.txt -o a.vec", "latin.txt, line 1"),
        ("tiny.txt -o no/a.vec", "no/a.vec: cannot write"),
        ("tiny.txt -o .", "cannot write"),
        ("tiny.txt -o ./tiny.txt", "also an input"),
        ("tiny.txt -o a.w2v --checkpoint a.w2v", "also an input"),
        ("tiny.txt -o a.vec --dim 0", "--dim must be"),
        ("tiny.txt -o a.vec --dim x", "--dim"),
        ("tiny.txt -o a.vec --lr nan", "--lr must be"),
        ("tiny.txt -o a.vec --negative 0", "--negative cannot be 0"),
        ("tiny.txt -o a.vec --no-subwords --min-n 2", "--min-n needs subwords"),
        ("tiny.txt -o a.vec --min-n 3 --max-n 2", "--max-n is under"),
        ("tiny.txt -o a.vec --model glove --resume", "--resume does not apply"),
        ("tiny.txt -o a.vec --encoding klingon", "not a text encoding"),
        ("tiny.txt -o a.vec --model cbow --format fasttext", "with subwords"),
        ("tiny.txt", "--output"),
    ],
)
def test_one_line_errors_before_training(run, arguments, message):
    files = {"empty.txt": b" \n", "tiny.txt": b"a b\n", "latin.txt": b"caf\xe9 x\n"}
    for name, content in files.items():
        Path(name).write_bytes(content)
    printed = run("train", *arguments.split(), fails=True)
    assert message in printed
    assert printed.count("\n") == 1
    assert set(os.listdir()) == set(files)


def test_init_and_freeze(run, text_file, sentences):
    frozen, free = sorted(set(sentences[0]))[:2]
    Path("start.vec").write_text(f"{frozen} 1 2 3\n{free} 3 2 1\n")
    Path("frozen.txt").write_text(frozen)
    run("train", text_file, "-o", "a.vec", "--init", "start.vec", "--freeze", "frozen.txt")
    wv = w2v.load("a.vec")
    assert wv[frozen].tolist() == [1, 2, 3]
    assert wv[free].tolist() != [3, 2, 1]


@pytest.mark.parametrize("model", ["skipgram", "cbow", "structured"])
@pytest.mark.parametrize("threads", [[], ["--threads", 4, "--reproducible"]])
def test_overflow_is_never_saved(run, model, threads, text_file):
    assert "diverged" in run("train", text_file, "-o", "a.w2v", "--model", model, "--lr", 200, *threads, fails=True)
    assert not os.listdir()


WAYS_TO_SAVE = {
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "tabs": lambda text: text.replace(b" ", b"\t"),
    "blank": lambda text: b"\n" + text.replace(b"\n", b"  \n \n"),
    "unended": lambda text: text[:-1],
    "a.gz": gzip.compress,
}


@pytest.mark.parametrize("model", ["auto", "cbow", "glove", "lsa"])
def test_a_file_gives_the_same_bytes_however_it_was_saved(run, model, text_file):
    flags = ["--model", model, "--threads", 1, "--seed", 1, "--dim", 8]
    if model != "lsa":
        flags += ["--epochs", 1]
    run("train", text_file, "-o", "clean.vec", *flags)
    for name, change in WAYS_TO_SAVE.items():
        Path(name).write_bytes(change(text_file.read_bytes()))
        run("train", name, "-o", "other.vec", *flags)
        assert Path("other.vec").read_bytes() == Path("clean.vec").read_bytes(), name


def test_an_item_separator_keeps_the_spaces_in_items(run):
    Path("baskets.txt").write_text("Oat Milk, rye bread, tea\ntea, Oat Milk\n" * 20)
    run("train", "baskets.txt", "-o", "a.w2v", "--item-separator", ",", "--model", "cbow", *QUICK)
    assert set(w2v.load("a.w2v").wv.index_to_key) == {"Oat Milk", "rye bread", "tea"}


def test_the_memory_budget_lasts_only_as_long_as_the_command(run, text_file, monkeypatch):
    monkeypatch.delenv("W2V_MEMORY_MB", raising=False)
    usual = memory_budget()
    during = []
    monkeypatch.setattr("w2v.workflows.output_formats.save_as", lambda *_: during.append(memory_budget()))
    run("train", text_file, "-o", "a.vec", "--model", "random", "--memory", 512)
    assert during == [2 * usual]
    assert memory_budget() == usual
    assert "W2V_MEMORY_MB" not in os.environ
