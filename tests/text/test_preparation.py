"""Raw text becomes sentences of tokens."""

import csv
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2v
from w2v.text import Preparation, prepare, raw_documents

RAW = ["The cats were running. Mr. Smith’s dog, too!", 'She said: "no,\nnever" at 3.50.']
LINES = "the cats were running\nmr smith's dog too\nshe said no never at 3.50\n"


@pytest.mark.parametrize(
    ("options", "text", "tokens"),
    [
        ({}, "Well-known «Straße», (ΟΔΌΣ) — हिन्दी, مرحبا؟ Cafe\u0301", "well-known straße οδός हिन्दी مرحبا café"),
        ({"fold_case": False, "punctuation": True}, "Hi, Bob!", "Hi , Bob !"),
        ({"language": "tr"}, "ILIK İzmir", "ılık izmir"),
        ({"stop_words": True, "stem": True}, "The cats weren’t running", "cat run"),
        ({"stop_words": ["Cats"]}, "the cats", "the"),
        ({"language": "de", "lemmatize": True, "stop_words": True}, "Die Häuser standen", "haus stehen"),
    ],
)
def test_word_steps(options, text, tokens):
    assert Preparation(**options)(text) == tokens.split()


@given(st.text(st.characters(codec="utf-8"), max_size=60), st.booleans())
def test_any_text_gives_the_same_tokens_as_a_corpus_and_alone(text, punctuation):
    steps = Preparation(punctuation=punctuation, sentences=False)
    assert [token for line in prepare([text], steps) for token in line] == steps(text)
    assert list(w2v.encode(prepare([text], steps))) == list(prepare([text], steps))


def test_the_report_says_what_each_step_removed():
    texts = ["The red fox.", "the RED fox", "Fox", "Red лиса", "red fo\ufffd", "big " * 9, "the", "Big, red fox"]
    corpus = prepare(texts, sentences=False, stop_words=True, unique=True, min_words=2, max_words=5, scripts="Latin")
    assert list(corpus) == [["red", "fox"], ["big", "red", "fox"]]
    assert corpus.names == w2v.counts.term_document(corpus).columns == [0, 7]
    assert corpus.report == {
        "documents read": 8,
        "documents with unexpected characters dropped": 2,
        "short documents dropped": 2,
        "long documents dropped": 1,
        "duplicate documents dropped": 1,
        "punctuation marks removed": 2,
        "stop words removed": 3,
        "words case-folded": 3,
        "documents kept": 2,
        "lines kept": 2,
        "tokens kept": 5,
    }


def test_every_kind_of_file(run, tmp_path):
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"id": 1, "body": text}) + "\n\n" for text in RAW))
    with open(tmp_path / "a.csv", "w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(RAW)])
    (tmp_path / "a.txt").write_text("\n\n".join(RAW), "utf-16")
    (tmp_path / "folder").mkdir()
    for number, text in enumerate(RAW):
        (tmp_path / f"folder/{number}.txt").write_text(text, "utf-8")
    for arguments in (
        "a.jsonl --text-column body",
        "a.csv",
        "a.txt --documents paragraph --encoding utf-16",
        "folder --documents file",
    ):
        assert "documents read" in run("prepare", *arguments.split(), "-o", "out")
        assert (tmp_path / "out").read_text() == LINES
    assert prepare(tmp_path / "folder", documents="file", sentences=False).encode(1).n_sentences == 2
    assert "a.jsonl, line 1: expected an object with a string 'text'" in run(
        "prepare", "a.jsonl", "-o", "out", fails=True
    )
    assert "has words left" in run("prepare", "a.csv", "-o", "out", "--min-words", 99, fails=True)
    assert (tmp_path / "out").read_text() == LINES


@pytest.mark.parametrize(
    "options",
    [
        {"language": "english"},
        {"language": "xx", "stem": True},
        {"language": "xx", "lemmatize": True},
        {"scripts": "Elvish"},
        {"language": "xx", "stop_words": True},
        {"stem": True, "lemmatize": True},
        {"min_words": 5, "max_words": 4},
    ],
    ids=str,
)
def test_bad_options_are_refused_at_once(options):
    with pytest.raises(ValueError, match=r"language|script|between|at least"):
        prepare([], **options)


def test_processes_give_the_same_corpus(monkeypatch):
    corpus = prepare([f"{text} {i % 150}" for i in range(200) for text in RAW], unique=True, stem=True)
    expected = b"".join(corpus.blocks(1))
    report = corpus.report
    monkeypatch.setattr(raw_documents, "BATCH_CHARACTERS", 1000)
    assert b"".join(corpus.blocks(2)) == expected
    assert corpus.report == report


@pytest.mark.parametrize("model", ["skipgram", "lsa", "glove"])
def test_a_model_remembers_its_preparation(run, model, tmp_path):
    (tmp_path / "a.txt").write_text("The cats chased dogs.\nBirds sang songs, and cats listened.\n" * 30)
    run("train", "a.txt", "-o", "a.w2v", "--model", model, "--stem", "--stop-words")
    trained = w2v.load("a.w2v")
    assert trained.wv.preparation("The CATS, singing!") == ["cat", "sing"]
    if model == "lsa":
        assert trained.fold_in(["The CATS chased dogs"])[0].tolist() == trained.dv["a:1"].tolist()
    if model == "skipgram":
        trained.build_vocab(corpus_file="a.txt", update=True)
        assert (len(trained.wv), trained.wv.get_vecattr("cat", "count")) == (7, 120)


def test_raw_prose_gets_advice(sentences, text_file, caplog):
    w2v.Word2Vec(corpus_file=text_file, epochs=1)
    assert not caplog.text
    w2v.Word2Vec([[*line[:-1], line[-1] + "."] for line in sentences], epochs=1)
    assert "--prepare" in caplog.text


def test_a_long_line_is_segmented_in_windows(monkeypatch):
    text = " ".join(RAW * 20 + ["and on"] * 300 + RAW * 20)
    expected = list(prepare([text]))
    sentencex = pytest.importorskip("sentencex")
    segment = sentencex.segment
    sizes = []

    def measured_segment(language, part):
        sizes.append(len(part))
        return segment(language, part)

    monkeypatch.setattr("w2v.text.sentences.SEGMENTED_CHARACTERS", 300)
    monkeypatch.setattr(sentencex, "segment", measured_segment)
    assert list(prepare([text])) == expected
    assert max(sizes) < 320


def test_workers_end_when_their_parent_is_killed():
    code = """if True:
        import itertools, os
        from w2v.text import prepare
        from w2v.text import raw_documents
        raw_documents.BATCH_CHARACTERS = 100
        blocks = prepare(itertools.repeat("Some words."), sentences=False, stem=True).blocks(2)
        next(blocks)
        os.kill(os.getpid(), 9)
    """
    # The workers inherit the pipes, so this returns only once all of them have ended.
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert ended.returncode == (9 if sys.platform == "win32" else -9)


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("a.txt", "__label__Pos Good!\rSo good.\n__label__Neg_1 ...\n", ""),
        ("a.txt", "Pos\tGood! So good.\nNeg 1\t...\n", "--label-separator \t"),
        ("a.csv", "Label,Text\nPos,Good! So good.\nNeg 1,...\n", "--keep-documents"),
        ("a.jsonl", '{"y": "Pos", "text": "Good! So good."}\n{"y": ["Neg_1"], "text": ""}\n', "--label-column y"),
    ],
)
def test_labels_are_kept(name, content, flags, run, tmp_path):
    (tmp_path / name).write_bytes(content.encode())
    run("prepare", name, "-o", "out", *filter(None, flags.split(" ")))
    assert (tmp_path / "out").read_text() == "__label__Pos good so good\n__label__Neg_1\n"


def test_prepared_text_gets_one_prediction_for_each_line(run, tmp_path):
    (tmp_path / "a.txt").write_text("__label__Pos So GOOD. Yes!\n__label__Neg Bad, bad. No!\n" * 200)
    (tmp_path / "q.txt").write_text("Good!\n\n???\nBAD. No.\n")
    run("prepare", "a.txt", "--keep-documents", "-o", "train.txt")
    run("prepare", "q.txt", "--keep-documents", "-o", "asked.txt")
    run("classify", "train", "train.txt", "-o", "a.w2v")
    answers = run("classify", "predict", "a.w2v", "asked.txt").splitlines()
    assert (len(answers), answers[0].split()[0], answers[3].split()[0]) == (4, "Pos", "Neg")
