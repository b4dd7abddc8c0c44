"""The compiled splitter gives just what the rules in Python give."""

import random
from collections import Counter

import pytest

from w2v.text import Preparation, prepare, raw_documents
from w2v.text._token_table import lines_of_chunks
from w2v.text.numbered import number_afresh, with_phrases
from w2v.text.prepared_lines import WordLines

WORDS = [
    "the",
    "Cat",
    "Dr",
    "Mr",
    "e",
    "g",
    "U",
    "S",
    "I",
    "a",
    "b",
    "ii",
    "1",
    "23",
    "Straße",
    "İstanbul",
    "ΟΔΟΣ",
    "ǅ",
    "ŉ",
    "ΐ",
    "ﬁ",
    "Привет",
    "٣",
    "½",
    "中文",
    "ไทย",
    "Հայ",
    "don’t",
    "x_y",
    "l",
    "Qu’il",
    "col·lecció",
    'צה"ל',
    "www",
    "com",
    "https://T.co/a?B=1",
    "Bob.A@x.Org",
    "ΟΔΟΣ'Α",
    "كـتَب",
    "👍🏽",
    "❤\ufe0f",
    "🇫🇷",
]
MARKS = [*".....,,!?;:'’\"-_()[]«»„“…•*+@#/·$€‼。။၏😀", "\u200d", "\u200b", "\x1b", "...", ".)", "[1]"]
SPACES = [" ", " ", " ", " ", " ", " ", "", "", "", "", "  ", "\t", "\n", "\n \n", "\r", "\xa0", "\x1c", "\u2028"]
FOR_PYTHON = ["e\u0301", "\u0338", "\xad", "\u212b", "\u1100\u1161", "हिन्दी", "\0", "__label__X", "𐐀"]
PHRASES = (("_", ("a",), (("the", "cat"), ("dr", "a", "b"), ("1", "23"))), ("_", (), (("the_cat", "e"),)))


def random_texts(seed, count=1500):
    rng = random.Random(seed)
    texts = []
    for _ in range(count):
        pools = rng.choices([WORDS[:13], WORDS, MARKS, FOR_PYTHON], [40, 30, 30, 1], k=rng.randrange(14))
        spaces = rng.choice([SPACES, SPACES[5:7], [" "]])
        text = "".join(rng.choice(pool) + rng.choice(spaces) for pool in pools)
        texts.append(rng.choice([text, text.strip()]))
    return texts


def check_against_python(texts, threads=2, **options):
    corpus = prepare(texts, **options)
    lines, tally = corpus.preparation.apply(texts)
    assert b"".join(corpus.blocks(threads, keep_empty=True)).decode() == "".join(text or "\n" for text in lines)
    kept = [text for text in lines if text]
    totals = {
        "documents read": len(texts),
        "documents kept": len(kept),
        "lines kept": sum(text.count("\n") for text in kept),
        "tokens kept": sum(len(text.split()) for text in kept),
    }
    tally["documents without words left as empty lines"] = tally.pop("short documents dropped", 0)
    assert dict(corpus.report) == dict(tally + Counter(totals))
    assert corpus.encode_records(threads)[1].tolist() == [text.count("\n") for text in lines]


@pytest.mark.parametrize("language", ["en", "de", "tr", "el", "hy", "fr", "ca", "he"])
@pytest.mark.parametrize("options", [{}, {"punctuation": True}, {"fold_case": False, "sentences": False}], ids=str)
def test_random_text_gives_the_same_lines_and_report(language, options, monkeypatch):
    monkeypatch.setattr(raw_documents, "BATCH_CHARACTERS", 4000)
    check_against_python(random_texts(f"{language}{options}"), language=language, **options)


@pytest.mark.parametrize("language", ["en", "fr", "my", "th"])
def test_random_text_gives_the_same_lines_under_the_first_rules(language):
    check_against_python(random_texts(language), preparation=Preparation(language=language, rules=1))


def test_characters_from_all_over_unicode():
    codes = [
        *range(0x600),
        *range(0x1E00, 0x2200),
        *random.Random(0).sample([*range(0xD800), *range(0xE000, 0x20000)], 2000),
    ]
    texts = []
    for character in map(chr, codes):
        texts += [f"A{character}b 1{character}2 {character}.{character} So{character} Then", "So", "that", "few fall"]
    check_against_python(texts)


@pytest.mark.parametrize("language", ["en", "de", "fr"])
def test_marks_that_end_a_sentence_only_in_company(language):
    marks = [mark for mark in MARKS if len(mark) == 1]
    texts = [
        f"I waited{first}{space}{second}Then he left" for first in marks for second in marks for space in ("", " ")
    ]
    check_against_python(texts, language=language)


def test_compiled_and_python_batches_stay_in_order(monkeypatch):
    monkeypatch.setattr(raw_documents, "BATCH_CHARACTERS", 500)
    check_against_python([f"{word} {i}" for word in ("One", "हिन्दी", "Two") for i in range(80)])


def as_lists(numbered):
    tokens = [numbered.keys[number] for number in numbered.ids]
    return [tokens[start:stop] for start, stop in zip(numbered.bounds, numbered.bounds[1:], strict=False)]


@pytest.mark.parametrize(
    "options", [{}, {"punctuation": True}, {"stem": True}, {"phrases": PHRASES}, {"stem": True, "phrases": PHRASES}]
)
def test_numbered_tokens_are_those_of_the_preparation(options):
    texts = [*random_texts(1), "The cat e dr a b"]
    preparation = Preparation(**options)
    chunks = " ".join(texts).split()
    assert list(preparation.words_of_chunks(chunks)) == [preparation.words(chunk) for chunk in chunks]
    word_lines = WordLines(preparation, lambda tokens: lines_of_chunks([" ".join(tokens)]))
    for some in texts, ["", " "]:
        words = number_afresh(some, word_lines.write)
        assert as_lists(with_phrases(words, preparation.joiners)) == [preparation(text) for text in some]


@pytest.mark.parametrize(("min_words", "block", "n_dropped"), [(1, b"a b\n\n\nc\n", 0), (2, b"a b\n", 3)])
def test_only_documents_without_a_line_are_reported_as_dropped(min_words, block, n_dropped):
    corpus = prepare(["A b", "", "?", "c"], sentences=False, min_words=min_words)
    assert b"".join(corpus.blocks(1, keep_empty=True)) == block
    assert sum(count for step, count in corpus.report.items() if "dropped" in step) == n_dropped
