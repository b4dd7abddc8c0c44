"""The words of each language, web tokens, and the rules that saved models keep."""

import sys
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v import KeyedVectors
from w2v.records import RecordError
from w2v.text import Preparation, prepare
from w2v.text.prepared_lines import LineSteps
from w2v.workflows.sentence_words import WordFinder

DATA = Path(__file__).parents[1] / "data"
CHINESE = "我们今天在北京学习。他的朋友不在这里，我很想念他！"


@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [
        ("en", "Don't call d'Artagnan, İlkay ﬁnally", "don't call d'artagnan ilkay finally"),
        ("fr", "L’amour qu'il a jusqu'à l'an 'neuf'", "l amour qu il a jusqu à l an neuf"),
        ("fr", "Aujourd'hui quelqu'un dit qu'aujourd'hui", "aujourd'hui quelqu'un dit qu aujourd'hui"),
        ("it", "Dell'arte c'è un'amica, O'Brien", "dell arte c è un amica o'brien"),
        ("ca", "L'home porta'l a la col·lecció", "l home porta l a la col·lecció"),
        ("de", "Maße und Masse, GROẞ", "maße und masse groß"),
        ("el", "λόγος ΛΌΓΟΣ Σοφός", "λόγος λόγος σοφός"),
        ("tr", "IŞIK İstanbul'da", "ışık istanbul'da"),
        ("ar", "كَتَبَ الـــولد، ـــ", "كتب الولد"),
        ("he", 'צה"ל שָׁלוֹם "כן"', 'צה"ל שלום כן'),
        ("hi", "यह परीक्षण है। क्या?", "यह परीक्षण है क्या"),
        ("ko", "나는 학교에 갑니다.", "나는 학교에 갑니다"),
        ("zh", "我们在北京学习Python３，见https://a.cn/X?q=1。", "我们 在 北京 学习 python3 见 https://a.cn/X?q=1"),
        ("zh", "#话题#今天😀 @小明 你好", "#话题 今天 😀 @小明 你好"),
        ("zh-hant", "臺灣的經濟發展", "臺灣 的 經濟 發展"),
        ("ja", "人々はｺﾝﾋﾟｭｰﾀｰで東京へ行く。", "人々 は コンピューター で 東京 へ 行く"),
        ("th", "ผมชอบกินน้ำที่ร้าน", "ผม ชอบ กิน น้ำ ที่ ร้าน"),
        ("km", "ខ្ញុំចូលចិត្ត", "ខ្ញុំ ចូលចិត្ត"),
        ("en", "(See https://a.org/Foo_(b)?Q=1!A.B), www.A.de/X.", "see https://a.org/Foo_(b)?Q=1!A.B www.A.de/X"),
        ("en", "At Amazon.com, t.co/Ab and/or U.S. km/h", "at amazon.com t.co/Ab and or u.s. km h"),
        ("en", "U.S.-led, U.S e.g. J.K.Rowling end.A", "u.s. led u.s. e.g. j.k. rowling end a"),
        ("en", "Said...Bob.O'Neil+x@Mail.co.uk! a@b", "said bob.o'neil+x@mail.co.uk a b"),
        ("en", "@Bob_1: #Tag, #1 C# &#x27;", "@bob_1 #tag 1 c x27"),
        ("en", "Hi👍🏽👨\u200d👩\u200d👧🇫🇷🇩🇪 ❤\ufe0f❤ ©2020", "hi 👍🏽 👨\u200d👩\u200d👧 🇫🇷 🇩🇪 ❤ ❤ 2020"),
    ],
)
def test_a_text_gives_its_words_in_every_way(language, text, tokens):
    preparation = Preparation(language=language)
    assert preparation(text) == tokens.split()
    assert [token for sentence in prepare([text], preparation) for token in sentence] == tokens.split()
    prepare_lines = LineSteps(preparation, "__label__").new_function()
    assert prepare_lines(f"{text}\n".encode()).decode().split() == tokens.split()
    vectors = KeyedVectors.from_arrays(list(dict.fromkeys(tokens.split())), np.ones((len(set(tokens.split())), 1)))
    vectors.preparation = preparation
    found = WordFinder(vectors)([text])
    assert found.words(found.ids) == tokens.split()


def test_web_tokens_are_neither_stemmed_nor_taken_for_stop_words():
    steps = Preparation(stem=True, stop_words=["the"])
    assert steps("The #running @the dogs http://a.org/dogs") == ["#running", "@the", "dog", "http://a.org/dogs"]


def test_elided_words_meet_the_stop_list_and_kept_punctuation():
    assert Preparation(language="fr", stop_words=["l'"])("l'amour") == ["amour"]
    assert Preparation(language="fr", punctuation=True)("l'amour") == ["l", "'", "amour"]


def test_chinese_is_split_into_sentences_and_keeps_its_labels():
    assert list(prepare(["我们学习。他喜欢北京！"], language="zh")) == [["我们", "学习"], ["他", "喜欢", "北京"]]
    assert list(prepare(["__label__北京大学的人 我们学习"], language="zh")) == [
        ["__label__北京大学的人", "我们", "学习"]
    ]
    assert list(prepare(["我们学习。" * 5000], language="zh")) == [["我们", "学习"]] * 5000


def test_unspaced_text_is_refused_unless_its_language_is_given(run):
    with pytest.raises(RecordError, match="language='zh'"):
        list(prepare([CHINESE]))
    Path("a.txt").write_text(CHINESE, encoding="utf-8")
    assert "--language zh" in run("prepare", "a.txt", "-o", "b.txt", "--keep-documents", fails=True)
    assert "--language zh" in run("train", "a.txt", "-o", "b.w2v", "--model", "cbow", fails=True)
    run("encode", "a.txt", "-o", "b.w2v", "--input-format", "text")
    assert list(prepare(["我们 在 北京 。 他 的 朋友"])) == [["我们", "在", "北京"], ["他", "的", "朋友"]]
    assert list(prepare(["The word 他的 means his"])) == [["the", "word", "他的", "means", "his"]]


def test_gensims_classes_warn_about_unspaced_text(caplog):
    w2v.Word2Vec([[CHINESE, CHINESE]] * 5, vector_size=4, epochs=1, sample=0, workers=1)
    assert "looks like raw Chinese" in caplog.text


def test_a_language_that_cannot_be_segmented_is_refused(monkeypatch):
    with pytest.raises(ValueError, match="Tibetan has no spaces"):
        prepare(["བོད་སྐད"], language="bo")
    assert list(prepare(["བོད་སྐད"], language="bo", tokenizer=lambda text: [text])) == [["བོད་སྐད"]]
    monkeypatch.setitem(sys.modules, "rjieba", None)
    with pytest.raises(ImportError, match=r"\[segment\]"):
        prepare([CHINESE], language="zh")


def test_a_model_saved_under_the_first_rules_keeps_them(tmp_path):
    text = "L'amour, λόγος daß Straße https://a.org/X?q=1 @Bob #Tag 👍🏽 我们在北京 İz"
    tokens = "l'amour λόγοσ strasse https a org x q 1 bob tag 我们在北京 i\u0307z"
    vectors = w2v.load(DATA / "version1-first-rules.w2v")
    vectors.save(tmp_path / "again.w2v")
    for loaded in vectors, w2v.load(tmp_path / "again.w2v"):
        assert loaded.preparation(text) == tokens.split()
        assert loaded["Straße"].tolist() == [5, 6]
    later = prepare([text], sentences=False).following(vectors.preparation)
    assert list(later) == [tokens.split()]
    with pytest.raises(ValueError, match="version 2 of the rules"):
        w2v.train(w2v.encode([text], prepare=True), "cbow", init=vectors, vector_size=2)
    assert Preparation(language="zh", rules=1)("我们在北京") == ["我们在北京"]


def test_the_first_rules_can_be_asked_for(run):
    Path("a.txt").write_text("Straße #Tag\n", encoding="utf-8")
    run("prepare", "a.txt", "-o", "b.txt", "--word-rules", 1)
    assert Path("b.txt").read_text() == "strasse tag\n"
    assert "not 3" in run("prepare", "a.txt", "-o", "b.txt", "--word-rules", 3, fails=True)
