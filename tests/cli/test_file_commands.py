"""convert, quantize, phrases, word2vec and demo."""

from pathlib import Path

import numpy as np
import pytest

import w2v

QUICK = ("--dim", 12, "--threads", 1, "--sample", 0)


def test_convert_through_every_format(run, text_file):
    run("train", text_file, "-o", "0.w2v", *QUICK, "--subwords", "--buckets", 500)
    run("convert", "0.w2v", "1", "--format", "fasttext")
    run("convert", "1", "2.vec.gz")
    run("convert", "2.vec.gz", "3.bin")
    run("convert", "3.bin", "4.txt", "--format", "glove")
    run("convert", "4.txt", "5.w2v")
    first = w2v.load("0.w2v").wv
    last = w2v.load("5.w2v")
    assert last.index_to_key == first.index_to_key
    assert np.array_equal(last.vectors, first.vectors)

    run("convert", "3.bin", "6.vec", "--limit", 3)
    assert len(w2v.load("6.vec")) == 3


@pytest.fixture
def table(labelled, tmp_path):
    """The labelled texts, in columns that only flags can name."""
    rows = [f"{label};{text}\n" for text, label in zip(*labelled, strict=True)]
    path = tmp_path / "table.csv"
    path.write_text("topic;body\n" + "".join(rows))
    return path


def test_quantize_retrains_a_classifier_on_a_table(run, labelled, table):
    model = w2v.Classifier(dim=8, epochs=1, threads=1).fit(*labelled)
    model.save("a.w2v")
    columns = ("--text-column", "body", "--label-column", "topic")
    run("quantize", "a.w2v", "-o", "b.w2v", "--cutoff", 50, "--retrain", table, *columns)
    texts = labelled[0][:20]
    expected = model.quantize(cutoff=50, retrain=w2v.read_labelled(table, text_column="body", label_column="topic"))
    assert np.array_equal(w2v.load("b.w2v").predict_proba(texts), expected.predict_proba(texts))


def test_quantize_retrains_word_vectors_on_a_table(run, labelled, table):
    Path("lines.txt").write_text("\n".join(labelled[0]))
    run("train", "lines.txt", "-o", "a.w2v", "--model", "cbow", "--epochs", 1, *QUICK)
    run("quantize", "a.w2v", "-o", "b.w2v", "--cutoff", 50, "--retrain", "lines.txt")
    run("quantize", "a.w2v", "-o", "c.w2v", "--cutoff", 50, "--retrain", table, "--text-column", "body")
    assert np.array_equal(w2v.load("b.w2v").vectors, w2v.load("c.w2v").vectors)

    assert "--retrain, but there is none" in run("quantize", "a.w2v", "-o", "d.w2v", "--text-column", 1, fails=True)
    assert "--outputs needs a classifier" in run("quantize", "a.w2v", "-o", "d.w2v", "--outputs", fails=True)


def test_phrases(run):
    filler = "".join(f"w{i} x{i}\n" for i in range(500))
    Path("a.txt").write_text("bank  of england rules\n\n" * 9 + filler)
    run("phrases", "a.txt", "-o", "b.txt", "--connectors", "english")
    assert Path("b.txt").read_text() == "bank_of_england rules\n\n" * 9 + filler
    run("phrases", "a.txt", "-o", "b.txt", "--passes", 2)
    assert Path("b.txt").read_text() == "bank_of_england_rules\n\n" * 9 + filler
    run("train", "a.txt", "-o", "a.vec", "--phrases", *QUICK)
    assert set(w2v.load("a.vec").index_to_key) == {"bank_of", "england_rules"}


def test_the_original_command_line(run, text_file):
    command = ("word2vec", "-train", text_file, "-size", 10, "-threads", 1, "-sample", 0, "-cbow", 0)
    run(*command, "-output", "a.bin", "-binary", 1, "-save-vocab", "vocab.txt")
    assert Path("vocab.txt").read_text().startswith("</s> 3000\n")
    first_row = Path("a.bin").read_bytes().removeprefix(b"97 10\n</s> ")
    assert first_row[40:41] == b"\n"  # after ten numbers of four bytes

    run(*command, "-output", "b.txt", "-read-vocab", "vocab.txt")
    assert np.array_equal(w2v.load("a.bin").vectors, w2v.load("b.txt").vectors)

    run(*command, "-output", "classes.txt", "-classes", 30)
    members = [line.split() for line in Path("classes.txt").read_text().splitlines()[1:]]
    classes = {number for _, number in members}
    topics_in_classes = {(word[0], number) for word, number in members}
    assert len(topics_in_classes) <= len(classes) + 1

    assert "-size must be" in run(*command, "-output", "c.txt", "-size", 0, fails=True)


def test_demo(run):
    last_line = run("demo", "file").split("file: ")[1].splitlines()[0]
    assert len(last_line.split(", ")) == 6


@pytest.mark.parametrize(
    "command",
    [
        *(["convert", "a.vec", f"b{suffix}"] for suffix in (".csv", ".TSV", ".xlsx", ".json.gz", ".npy", ".parquet")),
        ["train", "a.txt", "-o", "b.csv"],
        ["classify", "train", "a.txt", "-o", "b.json"],
        ["export", "a.vec", "--to", "pandas", "-o", "b.csv"],
        ["export", "a.vec", "--to", "numpy", "-o", "b.npy"],
        ["embed", "a.vec", "saw", "-o", "b.csv"],
        ["prepare", "a.txt", "-o", "b.jsonl"],
        ["phrases", "a.txt", "-o", "b.parquet"],
        ["encode", "a.txt", "-o", "b.npy"],
        ["index", "a.vec", "-o", "b.npz"],
    ],
    ids=" ".join,
)
def test_nothing_is_written_under_the_name_of_another_format(run, command):
    Path("a.vec").write_text("saw 1 2\nsea 3 4\n")
    Path("a.txt").write_text("__label__a saw sea\n" * 10)
    assert f"{command[-1]} is named like" in run(*command, fails=True)
    assert not Path(command[-1]).exists()


def test_a_named_format_is_written_under_any_name(run):
    Path("a.vec").write_text("saw 1 2\nsea 3 4\n")
    run("convert", "a.vec", "b.csv", "--format", "text")
    assert w2v.load("b.csv").index_to_key == ["saw", "sea"]
