"""Telling raw prose from tokens, ids and lists."""

import gzip
import io
import random
import sys
import textwrap
from pathlib import Path

import pandas as pd
import pytest

import w2v
from w2v import TextFiles
from w2v.records import RecordError
from w2v.text import raw_prose, sentences
from w2v.text.baskets import refusing_baskets
from w2v.text.raw_prose import prepare_if_prose

ENGLISH = "the and of to that with is was cat dog house tree river bird stone"
FRENCH = "et les des est une dans qui pas l'amour chat maison arbre pierre"


def lines_of(words, between=" ", ending="\n", length=9):
    rng = random.Random(0)
    return "".join(between.join(rng.choices(words, k=length)) + ending for _ in range(300))


def inspect(tmp_path, text, **options):
    path = tmp_path / "corpus.txt.gz"
    path.write_bytes(gzip.compress(text.encode()))
    return prepare_if_prose(TextFiles(path), **options)


PROSE = lines_of(ENGLISH.split(), ending=".\n").title()
WRAPPED = "\n\n".join(textwrap.fill(line, 30) for line in lines_of(ENGLISH.split(), " ", ".\n", 30).splitlines())
URLS = [f"https://shop.example/products/{word}-b.html" for word in ENGLISH.split()]
NOT_PROSE = {
    "tokens": lines_of(ENGLISH.split()),
    "tokens with marks": lines_of(
        [*ENGLISH.split(), ",", *["Mr.", "Mr", "Dr.", "Dr", "St.", "St", "Co.", "Co", "No.", "No"][::2]], ending=" .\n"
    ),
    "ids": lines_of([f"sku{number}" for number in range(20)], ending=".\n"),
    "URLs": lines_of(URLS),
    "baskets": lines_of(["whole milk", "brown bread", "eggs", "green tea", "rice", "sea salt"], ", ", ".\n"),
    "k-mers": lines_of(["ACG", "TTGA", "CCGTA", "GATTACA"]),
    "segmented Chinese": lines_of(["我们", "的", "朋友", "在", "北京", "是", "了", "，"], ending=" 。\n"),
    "Chinese baskets": lines_of(["全脂牛奶", "黑麦面包", "新鲜鸡蛋", "西湖龙井"], "，"),
    "segmented Thai": lines_of(["ผม", "ชอบ", "กิน", "ที่", "ร้าน", "และ", "ไม่"]),
    "nothing": "",
}


@pytest.mark.parametrize("kind", NOT_PROSE)
def test_tokens_are_left_alone(kind, tmp_path):
    source, how_prepared = inspect(tmp_path, NOT_PROSE[kind])
    assert how_prepared is None
    assert type(source) is TextFiles


def test_only_text_files_of_no_named_format_are_looked_at(tmp_path):
    (tmp_path / "a.txt").write_text(PROSE)
    for source in TextFiles(tmp_path / "a.txt", input_format="text"), [line.split() for line in PROSE.splitlines()]:
        assert prepare_if_prose(source) == (source, None)


@pytest.mark.parametrize(
    ("text", "language", "word"),
    [
        (PROSE, "en", "cat"),
        (lines_of(FRENCH.split(), ending=".\n"), "fr", "amour"),
        (lines_of(["यह", "एक", "घर", "है", "पानी", "नदी"], ending="।\n"), "en", "नदी"),
        ("我们今天在北京学习。他的朋友不在这里！\n", "zh", "北京"),
        ("臺灣的經濟發展與電腦產業是有關係的。\n", "zh-hant", "經濟"),
        ("私は昨日東京の図書館で本を読んで帰った。\n", "ja", "東京"),
        ("ผมชอบกินข้าวที่ร้านและไม่มีเงิน\n", "th", "ร้าน"),
    ],
    ids=lambda value: value if len(value) < 8 else "",
)
def test_prose_is_prepared_in_its_language(text, language, word, tmp_path):
    source, how_prepared = inspect(tmp_path, text)
    assert how_prepared.startswith("the text is raw")
    assert source.preparation.language == language
    assert any(word in sentence for sentence in source)


def test_prose_that_cannot_be_segmented_is_refused(tmp_path):
    with pytest.raises(ValueError, match="Tibetan"):
        inspect(tmp_path, "ང་ནི་བོད་པ་ཡིན་པ་དང་ཁོང་གི་ཁང་པ་ལ་འགྲོ།\n")


def test_wrapped_lines_are_joined_unless_each_must_be_a_document(tmp_path):
    assert {len(sentence) for sentence in inspect(tmp_path, WRAPPED).source} == {30}
    for option in "keep_lines", "keep_documents":
        assert len(list(inspect(tmp_path, WRAPPED, **{option: True}).source)) == len(
            list(filter(None, WRAPPED.split("\n")))
        )


def test_a_readme_does_not_speak_for_a_folder_of_ids(tmp_path):
    (tmp_path / "README").write_text(PROSE)
    (tmp_path / "sessions.txt").write_text(NOT_PROSE["k-mers"] * 100)
    assert prepare_if_prose(TextFiles(tmp_path)).how_prepared is None


def from_pipe(text, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    return refusing_baskets(prepare_if_prose(TextFiles("-")).source)


@pytest.mark.parametrize("text", [PROSE, WRAPPED, NOT_PROSE["tokens"]], ids=["prose", "wrapped", "tokens"])
def test_a_pipe_gives_what_a_file_does(text, tmp_path, monkeypatch):
    monkeypatch.setattr("w2v.records.lines.BLOCK_BYTES", 1000)
    monkeypatch.setattr(raw_prose, "SAMPLE_BYTES", 8000)
    assert list(from_pipe(text, monkeypatch)) == list(inspect(tmp_path, text).source)


def test_baskets_in_a_pipe_are_still_refused(monkeypatch):
    with pytest.raises(RecordError, match="item_separator"):
        list(from_pipe(lines_of(["milk", "bread"], ", "), monkeypatch))


GERMAN = lines_of(["und", "der", "die", "das", "nicht", "ist", "ein", "Haus", "Baum", "Fluss"], " ", ".\n", 30)
WRAPPED_GERMAN = "\n\n".join(textwrap.fill(line, 30) for line in GERMAN.splitlines())
JAPANESE = "私はこのパッケージを使って東京の図書館で本を読んだ。\n" * 20


@pytest.mark.parametrize("path", ["de.txt", "-"])
def test_an_option_leaves_the_language_and_the_paragraphs_to_be_found(path, run, monkeypatch):
    Path("de.txt").write_text(WRAPPED_GERMAN)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(WRAPPED_GERMAN.encode())))
    source, explanation = prepare_if_prose(w2v.text.prepare(path, stop_words=True))
    assert explanation == "the text is read as German, with the lines of each paragraph joined"
    assert {word for sentence in source for word in sentence} == {"haus", "baum", "fluss"}
    assert source.report["documents read"] == 300


def test_a_named_language_and_named_documents_stand(run):
    Path("de.txt").write_text(WRAPPED_GERMAN)
    source = w2v.text.prepare("de.txt", language="nl", documents="line")
    assert prepare_if_prose(source) == (source, None)


def test_a_wrap_does_not_cut_a_word_without_spaces(tmp_path):
    wrapped = JAPANESE.replace("パッケ", "パッケ\n    ").replace("。", "。\n")
    assert list(inspect(tmp_path, wrapped).source) == list(inspect(tmp_path, JAPANESE).source)


def test_clauses_are_refused_under_a_mistaken_or_an_inherited_language(run):
    Path("ja.txt").write_text(JAPANESE)
    Path("en.txt").write_text(PROSE)
    run("train", "en.txt", "-o", "en.w2v", "--epochs", 1)
    assert "raw Japanese" in run("prepare", "ja.txt", "-o", "ja.tok", "--language", "jp", fails=True)
    for flags in ["--language", "jp"], ["--init", "en.w2v"], ["--model", "glove", "--language", "en"]:
        assert "raw Japanese" in run("train", "ja.txt", "-o", "ja.w2v", *flags, fails=True)


def test_sentence_vectors_segment_what_they_train_on():
    fitted = w2v.SentenceVectors(vector_size=4, epochs=1).fit(JAPANESE.splitlines() * 20)
    assert "東京" in fitted.wv_.key_to_index


def test_without_sentencex_the_message_says_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentencex", None)
    monkeypatch.setattr(sentences, "_sentencex", sentences._sentencex.__wrapped__)
    with pytest.raises(ImportError, match=r"Python 3\.11 or later"):
        sentences.split_sentences("One. Two.", "en")


def test_no_prepare_takes_even_clauses_as_they_are(run):
    Path("ja.txt").write_text(JAPANESE.replace("。\n", " 本 "))
    printed = run("train", "ja.txt", "-o", "ja.w2v", "--no-prepare", "--sample", 0)
    assert "Japanese" not in printed
    assert len(w2v.load("ja.w2v").wv) == 2


def test_training_finds_the_language_beside_any_option(run):
    Path("de.txt").write_text(GERMAN)
    assert "read as German. To choose otherwise" in run("train", "de.txt", "-o", "de.w2v", "--stop-words")
    assert w2v.train("de.txt", prepare=True, epochs=1).wv.preparation.language == "de"


FRENCH_LINES = lines_of(FRENCH.split(), ending=".\n").splitlines()


def write_table(name, texts):
    Path(name).write_text("id,text\n" + "".join(f"{n},{text}\n" for n, text in enumerate(texts)), encoding="utf-8")


@pytest.mark.parametrize("model", ["auto", "cbow", "glove", "doc2vec"])
@pytest.mark.parametrize("corpus", [["fr.csv"], ["fr.txt", "--prepare"]], ids=["table", "text"])
def test_every_model_gets_the_language_that_it_would_be_given(model, corpus, run):
    write_table("fr.csv", FRENCH_LINES)
    Path("fr.txt").write_text("\n".join(FRENCH_LINES))
    command = ["train", *corpus, "--model", model, "--dim", 4, "--epochs", 1, "--threads", 1, "--stop-words"]
    printed = run(*command, "-o", "found.w2v")
    assert "read as French. To choose otherwise, give --language or" in printed
    assert "read as" not in run(*command, "-o", "given.w2v", "--language", "fr")
    assert Path("found.w2v").read_bytes() == Path("given.w2v").read_bytes()
    assert set(w2v.load("found.w2v").wv.index_to_key) >= {"amour", "maison"}


def test_a_table_without_spaces_is_segmented(run, capsys):
    write_table("ja.csv", JAPANESE.splitlines())
    assert "東京" in w2v.train("ja.csv", epochs=1, sample=0).wv.key_to_index
    assert "read as Japanese. To choose otherwise" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["frame", "list", "generator", "piped table", "piped text"])
def test_no_text_is_lost_to_the_search_for_its_language(kind, monkeypatch):
    monkeypatch.setattr(raw_prose, "SAMPLE_BYTES", 1000)
    monkeypatch.setattr("w2v.text.raw_documents.BATCH_CHARACTERS", 500)
    piped = "\n".join(["text", *FRENCH_LINES] if kind == "piped table" else FRENCH_LINES)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
    corpus, options = {
        "frame": (pd.DataFrame({"text": FRENCH_LINES}), {}),
        "list": (FRENCH_LINES, {"prepare": True}),
        "generator": (iter(FRENCH_LINES), {"prepare": True}),
        "piped table": ("-", {"input_format": "csv"}),
        "piped text": ("-", {"prepare": True}),
    }[kind]
    model = w2v.train(corpus, "cbow", vector_size=4, epochs=1, verbose=False, **options)
    assert model.wv.get_vecattr("amour", "count") == piped.count("l'amour")


def test_a_saved_model_and_a_checkpoint_keep_their_language(run):
    write_table("fr.csv", FRENCH_LINES)
    for model in "auto", "cbow":
        command = ["train", "fr.csv", "--model", model, "--epochs", 1, "--threads", 1, "--checkpoint", f"{model}.w2v"]
        run(*command, "-o", "english.w2v", "--language", "en")
        run(*command, "-o", "resumed.w2v", "--resume")
        assert w2v.load("resumed.w2v").wv.preparation.language == "en"
    run("train", "fr.csv", "--init", "english.w2v", "--epochs", 1, "-o", "later.w2v")
    assert "amour" not in w2v.load("later.w2v").wv.key_to_index


def test_a_run_resumes_in_the_language_that_it_found(run):
    write_table("fr.csv", FRENCH_LINES)
    command = ["train", "fr.csv", "--validation", "fr.csv", "--checkpoint", "state.w2v", "--resume", "--epochs", 1]
    run(*command, "-o", "first.w2v")
    assert "nothing left to train" in run(*command, "-o", "second.w2v")
    assert w2v.load("second.w2v").wv.preparation.language == "fr"
