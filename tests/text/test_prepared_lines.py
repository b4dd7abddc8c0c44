"""A classifier's lines get just the tokens that the rules in Python give each text."""

import random
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from test_compiled_splitter import PHRASES, random_texts

from w2v.corpus.fasttext_lines import as_bytes, as_text
from w2v.text import Preparation, word_steps
from w2v.text.prepared_lines import LineSteps

PREFIX = "__label__"
ODD_CHUNKS = [
    b"__label__Oak",
    b"(__label__Oak)",
    "a\xa0__label__Oak".encode(),
    b"TagOak",
    b"xTag",
    b"@@Oak",
    b"</s>",
    b"\xff",
    b"Caf\xc3",
    b"\xed\xa0\x80s",
    b"Running",
    b"\x0b",
    b"\x0c",
]
PREPARATIONS = [
    {},
    {"punctuation": True},
    {"fold_case": False},
    {"language": "tr"},
    {"language": "fr", "punctuation": True},
    {"language": "el"},
    {"language": "he"},
    {"rules": 1},
    {"stem": True},
    {"stop_words": True, "fold_case": False},
    {"language": "de", "stem": True, "stop_words": ["the", "straße"], "punctuation": True},
    {"label_prefix": "Tag"},
    {"label_prefix": "Tag", "stem": True},
    {"lemmatize": True},
    {"phrases": PHRASES},
    {"phrases": PHRASES, "stem": True},
    {"phrases": PHRASES, "tokenize": False},
    {"tokenizer": str.split},
]


def random_lines(seed, count=400):
    rng = random.Random(seed)
    lines = []
    for text in random_texts(seed, count):
        chunks = [as_bytes(text).replace(b"\n", b" "), *rng.sample(ODD_CHUNKS, rng.randrange(3))]
        rng.shuffle(chunks)
        lines.append(b" ".join(chunks))
    return lines


def in_python(line, preparation, prefix):
    chunks = [chunk for chunk in line.replace(b"\0", b" ").split() if not chunk.startswith(prefix.encode())]
    return [as_bytes(token) for token in preparation(as_text(b" ".join(chunks)))]


def tokens_of(function, lines):
    block = function(b"".join(line + b"\n" for line in lines))
    return [line.split() for line in block.split(b"\n")[:-1]]


@pytest.mark.parametrize("options", PREPARATIONS, ids=lambda options: ",".join(options))
@pytest.mark.parametrize("prefix", [PREFIX, "Tag", "@@"])
def test_random_lines_alone_and_in_blocks(options, prefix):
    preparation = Preparation(**options)
    lines = random_lines(f"{prefix}{PREPARATIONS.index(options)}")
    expected = [in_python(line, preparation, prefix) for line in lines]
    function = LineSteps(preparation, prefix).new_function()
    assert [tokens_of(function, [line])[0] for line in lines[:50]] == expected[:50]
    assert tokens_of(function, lines) == expected
    assert tokens_of(function, lines[::-1]) == expected[::-1]
    assert function(b"") == b""


@pytest.mark.parametrize("options", [{}, {"stem": True}], ids=["split", "stemmed"])
def test_threads_share_a_function_whose_cache_fills_up(options, monkeypatch):
    monkeypatch.setattr(word_steps, "MOST_CACHED_CHUNKS", 100)
    preparation = Preparation(**options)
    function = LineSteps(preparation, PREFIX).new_function()
    blocks = [random_lines(seed, 40) for seed in range(40)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda lines: tokens_of(function, lines), blocks))
    assert results == [[in_python(line, preparation, PREFIX) for line in lines] for lines in blocks]


@pytest.mark.parametrize("limit", ["MOST_CACHED_CHUNKS", "MOST_CACHED_CHARACTERS"])
def test_a_full_cache_is_let_go(limit, monkeypatch):
    preparation = Preparation(stop_words=[limit.lower()])  # which no other test has a cache for
    function = LineSteps(preparation, PREFIX).new_function()
    cache = weakref.ref(preparation.chunk_cache())
    assert tokens_of(function, [b"Oak, Elm"]) == [[b"oak", b"elm"]]
    assert cache() == {"Oak,": "oak ", "Elm": "elm "}
    monkeypatch.setattr(word_steps, limit, 2)
    for _ in range(2):
        assert tokens_of(function, [b"Ash!"]) == [[b"ash"]]
    assert cache() is None


def test_a_step_that_failed_once_leaves_no_trace(monkeypatch):
    preparation = Preparation(stop_words=["failure"])
    function = LineSteps(preparation, PREFIX).new_function()
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(preparation.chunk_cache(), "reduce", None)
        function(b"Oak Elm\n")
    assert tokens_of(function, [b"Elm Oak"]) == [[b"elm", b"oak"]]
