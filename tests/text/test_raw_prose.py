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
from w2v.text.guessing import language_of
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
    (tmp_path / "a.txt").write_text(PROSE, "utf-8")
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
    (tmp_path / "README").write_text(PROSE, "utf-8")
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
    Path("de.txt").write_text(WRAPPED_GERMAN, "utf-8")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(WRAPPED_GERMAN.encode())))
    source, explanation = prepare_if_prose(w2v.text.prepare(path, stop_words=True))
    assert explanation == "the text is read as German, with the lines of each paragraph joined"
    assert {word for sentence in source for word in sentence} == {"haus", "baum", "fluss"}
    assert source.report["documents read"] == 300


def test_a_named_language_and_named_documents_stand(run):
    Path("de.txt").write_text(WRAPPED_GERMAN, "utf-8")
    source = w2v.text.prepare("de.txt", language="nl", documents="line")
    assert prepare_if_prose(source) == (source, None)


def test_a_wrap_does_not_cut_a_word_without_spaces(tmp_path):
    wrapped = JAPANESE.replace("パッケ", "パッケ\n    ").replace("。", "。\n")
    assert list(inspect(tmp_path, wrapped).source) == list(inspect(tmp_path, JAPANESE).source)


def test_clauses_are_refused_under_a_mistaken_or_an_inherited_language(run):
    Path("ja.txt").write_text(JAPANESE, "utf-8")
    Path("en.txt").write_text(PROSE, "utf-8")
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
    Path("ja.txt").write_text(JAPANESE.replace("。\n", " 本 "), "utf-8")
    printed = run("train", "ja.txt", "-o", "ja.w2v", "--no-prepare", "--sample", 0)
    assert "Japanese" not in printed
    assert len(w2v.load("ja.w2v").wv) == 2


def test_training_finds_the_language_beside_any_option(run):
    Path("de.txt").write_text(GERMAN, "utf-8")
    assert "read as German. To choose otherwise" in run("train", "de.txt", "-o", "de.w2v", "--stop-words")
    assert w2v.train("de.txt", prepare=True, epochs=1).wv.preparation.language == "de"


FRENCH_LINES = lines_of(FRENCH.split(), ending=".\n").splitlines()


def write_table(name, texts):
    Path(name).write_text("id,text\n" + "".join(f"{n},{text}\n" for n, text in enumerate(texts)), encoding="utf-8")


@pytest.mark.parametrize("model", ["auto", "cbow", "glove", "doc2vec"])
@pytest.mark.parametrize("corpus", [["fr.csv"], ["fr.txt", "--prepare"]], ids=["table", "text"])
def test_every_model_gets_the_language_that_it_would_be_given(model, corpus, run):
    write_table("fr.csv", FRENCH_LINES)
    Path("fr.txt").write_text("\n".join(FRENCH_LINES), "utf-8")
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


SPANISH = "Las mujeres del pueblo y los niños van por el río con una barca, pero su perro lo mira más que nadie.\n"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (SPANISH, "es"),
        ("Os meninos da aldeia não vão ao rio com uma barca, mas o cão do vizinho é mais feliz em casa.", "pt"),
        ("Els nens dels pobles van amb el gos per la riba del riu, però això és més lent perquè plou.", "ca"),
        ("Он не знал, что это за река, и как в лодке с детьми плыть на остров, если только ветер стихнет.", "ru"),
        ("Він не знав, що це за річка, і як у човні з дітьми пливти на острів або до міста.", "uk"),
        ("Той не знае, че това е река, и децата са в лодката, за да се върнат от острова.", "bg"),
        ("Hän ei tiedä, että joki on syvä ja kylmä, mutta se oli myös kaunis, kun aurinko nousi.", "fi"),
        ("Ŝi ne sciis, ke la rivero estas profunda kaj malvarma, sed la infanoj volis naĝi en ĝi.", None),
    ],
    ids=lambda value: "" if value and len(value) > 2 else None,
)
def test_related_languages_are_told_apart(text, code):
    language = language_of(text)
    assert (language and language.code) == code


def test_spanish_gets_its_own_lemmas(run):
    Path("es.txt").write_text(SPANISH * 20, encoding="utf-8")
    model = w2v.train("es.txt", lemmatize=True, epochs=1, workers=1, verbose=False)
    assert model.wv.prepared_key("mujeres") == "mujer"


UNKNOWN_PROSE = lines_of(["rivero", "infanoj", "kaj", "estas", "domo", "arbo", "birdo", "monto"], ending=".\n")


@pytest.mark.parametrize(
    ("options", "warns"),
    [
        ({"stem": True}, True),
        ({"stop_words": True}, True),
        ({"stem": True, "language": "en"}, False),
        ({"stop_words": ["kaj"]}, False),
        ({}, False),
    ],
)
@pytest.mark.parametrize("model", ["auto", "cbow"])
def test_english_steps_on_an_unknown_language_are_a_warning(model, options, warns, run, caplog):
    Path("a.txt").write_text(UNKNOWN_PROSE)
    w2v.train("a.txt", model, epochs=1, workers=1, verbose=False, **options)
    assert caplog.text.count("language was not recognised") == warns


@pytest.mark.parametrize("text", [WRAPPED_GERMAN, JAPANESE], ids=["German", "Japanese"])
@pytest.mark.parametrize("path", ["a.txt", "-"])
def test_prepare_shows_the_tokens_that_training_makes(text, path, run, monkeypatch):
    Path("a.txt").write_text(text, encoding="utf-8")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert "the text is read as" in run("prepare", path, "-o", "a.tok", "--stop-words")
    trained_on = prepare_if_prose(w2v.text.prepare("a.txt", stop_words=True)).source
    assert Path("a.tok").read_text("utf-8").splitlines() == [" ".join(sentence) for sentence in trained_on]


def test_prepare_does_not_join_labelled_lines(run):
    Path("a.txt").write_text("__label__a the cat\n__label__b the dog\n__label__a a bird\n\n" * 30)
    run("prepare", "a.txt", "-o", "a.tok")
    assert len(Path("a.tok").read_text().splitlines()) == 90


def test_whole_records_are_prepared_alike_however_few_they_are(run, caplog):
    Path("many.txt").write_text(SPANISH * 20 + "mujeres\n", encoding="utf-8")
    Path("one.txt").write_text("mujeres\n")
    for name in "many", "one":
        run("prepare", f"{name}.txt", "-o", f"{name}.tok", "--keep-documents", "--lemmatize")
    assert Path("many.tok").read_text("utf-8").splitlines()[-1:] == Path("one.tok").read_text().splitlines()
    assert caplog.text.count("give --language es") == 1


@pytest.mark.parametrize("corpus", ["fr.txt", "fr.csv"])
def test_an_encoded_corpus_trains_as_its_text_does(corpus, run):
    write_table("fr.csv", FRENCH_LINES)
    Path("fr.txt").write_text("\n".join(FRENCH_LINES))
    assert "French" in run("encode", corpus, "-o", "encoded.w2v")
    models = [
        w2v.train(source, epochs=1, workers=1, verbose=False) for source in (corpus, "encoded.w2v", w2v.encode(corpus))
    ]
    for model in models:
        assert "amour" in model.wv.key_to_index
        assert model.wv.vectors.tolist() == models[0].wv.vectors.tolist()


def test_encode_can_keep_prose_as_it_is(run):
    Path("a.txt").write_text(PROSE)
    run("encode", "a.txt", "-o", "a.w2v", "--input-format", "text")
    for encoded in w2v.load("a.w2v"), w2v.encode("a.txt", prepare=False):
        assert list(encoded) == [line.split() for line in PROSE.splitlines()]


@pytest.mark.parametrize(
    ("corpus", "flags", "tokens"),
    [
        ("english.txt", [], "words"),
        ("english.txt", ["--stop-words"], "words"),
        ("english.csv", [], "words"),
        ("unknown.txt", [], "words"),
        ("unknown.txt", ["--language", "eo"], "words"),
        ("ids.csv", [], "items"),
    ],
)
def test_a_short_text_is_words_but_a_table_of_ids_is_not(corpus, flags, tokens, run):
    Path("english.txt").write_text(PROSE)
    Path("unknown.txt").write_text(UNKNOWN_PROSE)
    write_table("english.csv", PROSE.splitlines())
    write_table("ids.csv", NOT_PROSE["ids"].splitlines())
    assert f"for a corpus of {tokens}" in run("train", corpus, "-o", "a.w2v", "--epochs", 1, "--threads", 1, *flags)
