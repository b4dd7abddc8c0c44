import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import w2v

QUICK = ("--dim", 12, "--threads", 1, "--sample", 0)


@pytest.mark.parametrize(
    ("flags", "kind", "settings"),
    [
        (["--model", "skipgram"], w2v.Word2Vec, {"sg": 1}),
        (
            ["--model", "cbow", "--cbow-sum", "--lr", 0.04, "--seed", 7],
            w2v.Word2Vec,
            {"cbow_mean": 0, "alpha": 0.04, "seed": 7},
        ),
        (
            ["--hs", "--window", 2, "--epochs", 3],
            w2v.Word2Vec,
            {"sg": 1, "hs": 1, "negative": 0, "window": 2, "epochs": 3},
        ),
        (["--subwords"], w2v.FastText, {"sg": 1, "alpha": 0.05, "ns_exponent": 0.5}),
    ],
)
def test_train_gives_the_librarys_vectors(run, flags, kind, settings, text_file, sentences):
    printed = run("train", text_file, "-o", "a.vec", *QUICK, *flags)
    expected = kind(sentences, vector_size=12, workers=1, sample=0, **settings).wv
    assert np.array_equal(w2v.load("a.vec").vectors, expected.vectors)
    assert all(part in printed for part in ("words/s", "left", "Trained 96 vectors"))


def test_pipes(text_file, run):
    run("train", text_file, "-o", "a.vec", *QUICK)
    command = [sys.executable, "-m", "w2v", "train", "-", "-o", "-", "-q", *map(str, QUICK)]
    piped = subprocess.run(command, input=text_file.read_bytes(), capture_output=True, check=True)
    with open("a.vec", "rb") as expected:
        assert (piped.stdout, piped.stderr) == (expected.read(), b"")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt", "-o", "a.vec"], "missing.txt: no such corpus"),
        (["empty.txt", "-o", "a.vec"], "corpus is empty"),
        (["tiny.txt", "-o", "a.vec"], "vocabulary is empty"),
        (["latin.txt", "-o", "a.vec"], "latin.txt, line 1"),
        (["tiny.txt", "-o", "no/a.vec"], "no/a.vec: cannot write"),
        (["tiny.txt", "-o", "."], "cannot write"),
        (["tiny.txt", "-o", "./tiny.txt"], "also an input"),
        (["tiny.txt", "-o", "a.vec", "--dim", "0"], "--dim must be"),
        (["tiny.txt", "-o", "a.vec", "--dim", "x"], "--dim"),
        (["tiny.txt", "-o", "a.vec", "--lr", "nan"], "--lr must be"),
        (["tiny.txt", "-o", "a.vec", "--negative", "0"], "--negative cannot be 0"),
        (["tiny.txt", "-o", "a.vec", "--min-n", "2"], "--min-n needs subwords"),
        (["tiny.txt", "-o", "a.vec", "--subwords", "--max-n", "2"], "--max-n is under"),
        (["tiny.txt", "-o", "a.vec", "--encoding", "klingon"], "not a text encoding"),
        (["tiny.txt", "-o", "a.vec", "--model", "cbow", "--format", "fasttext"], "with subwords"),
        (["tiny.txt"], "--output"),
    ],
)
def test_one_line_errors_before_training(run, arguments, message, tmp_path):
    for name, content in {"empty.txt": b" \n", "tiny.txt": b"a b\n", "latin.txt": b"caf\xe9 x\n"}.items():
        (tmp_path / name).write_bytes(content)
    printed = run("train", *arguments, fails=True)
    assert message in printed
    assert printed.count("\n") == 1
    assert len(os.listdir()) == 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_training_quietly(number, text_file, tmp_path):
    command = [sys.executable, "-m", "w2v", "train", text_file, "-o", tmp_path / "a.vec", "--epochs", "100000000"]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731  (a background shell ignores it)
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=restore) as process:
        process.stderr.read(5)
        process.send_signal(number)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 128 + number
    assert not os.listdir(tmp_path)


def test_convert_through_every_format(run, text_file):
    run("train", text_file, "-o", "0.w2v", *QUICK, "--subwords", "--buckets", 500)
    steps = [("1", "--format", "fasttext"), ("2.vec.gz",), ("3.bin",), ("4.txt", "--format", "glove"), ("5.w2v",)]
    expected, source = w2v.load("0.w2v").wv, "0.w2v"
    for step in steps:
        run("convert", source, *step)
        source = step[0]
    assert w2v.load(source).index_to_key == expected.index_to_key
    assert np.array_equal(w2v.load(source).vectors, expected.vectors)
    run("convert", "3.bin", "6.vec", "--limit", 3)
    assert len(w2v.load("6.vec")) == 3


def test_init_and_freeze(run, text_file, sentences, tmp_path):
    a, b = sorted(set(sentences[0]))[:2]
    (tmp_path / "start.vec").write_text(f"{a} 1 2 3\n{b} 3 2 1\n")
    (tmp_path / "frozen.txt").write_text(a)
    run("train", text_file, "-o", "a.vec", "--init", "start.vec", "--freeze", "frozen.txt")
    assert w2v.load("a.vec")[a].tolist() == [1, 2, 3]
    assert w2v.load("a.vec")[b].tolist() != [3, 2, 1]


def test_phrases(run, tmp_path):
    filler = "".join(f"w{i} x{i}\n" for i in range(500))
    (tmp_path / "a.txt").write_text("bank  of england rules\n\n" * 9 + filler)
    run("phrases", "a.txt", "-o", "b.txt", "--connectors", "english")
    assert (tmp_path / "b.txt").read_text() == "bank_of_england rules\n\n" * 9 + filler
    run("phrases", "a.txt", "-o", "b.txt", "--passes", 2)
    assert (tmp_path / "b.txt").read_text() == "bank_of_england_rules\n\n" * 9 + filler
    run("train", "a.txt", "-o", "a.vec", "--phrases", *QUICK)
    assert set(w2v.load("a.vec").index_to_key) == {"bank_of", "england_rules"}


def test_the_original_command_line(run, text_file, tmp_path):
    flags = ("word2vec", "-train", text_file, "-size", 10, "-threads", 1, "-sample", 0, "-cbow", 0)
    run(*flags, "-output", "a.bin", "-binary", 1, "-save-vocab", "vocab.txt")
    run(*flags, "-output", "b.txt", "-read-vocab", "vocab.txt")
    run(*flags, "-output", "classes.txt", "-classes", 30)
    assert (tmp_path / "vocab.txt").read_text().startswith("</s> 3000\n")
    assert (tmp_path / "a.bin").read_bytes()[:52:51] == b"9\n"
    assert np.array_equal(w2v.load("a.bin").vectors, w2v.load("b.txt").vectors)
    members = [line.split() for line in (tmp_path / "classes.txt").read_text().splitlines()[1:]]
    assert len({(word[0], number) for word, number in members}) <= len({number for _, number in members}) + 1


def test_demo(run):
    assert len(run("demo", "file").split("file: ")[1].splitlines()[0].split(", ")) == 6
