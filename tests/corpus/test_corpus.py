"""Every way in gives the same encoded corpus."""

import bz2
import gzip
import io
import lzma
from collections import Counter
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2v import LineSentence, Phrases, TextFiles, Word2Vec
from w2v.corpus import text_files
from w2v.corpus._encoder import from_keys
from w2v.corpus.scanning import scan
from w2v.corpus.sources import encode
from w2v.corpus.vocabulary import TokenCounts, choose_vocabulary
from w2v.files import FormatError
from w2v.models.word2vec import PathLineSentences, Text8Corpus
from w2v.records import lines as text
from w2v.utils import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP, simple_preprocess

pieces = ["a", "b", "abcdefgh", "abcdefghi", "é", "日", "😀", "\x01", "\xa0", "\x1c", " ", " ", "\t", "\n", "\r", "\v"]
texts = st.lists(st.sampled_from(pieces), max_size=60).map("".join)
SMALL = {"vector_size": 8, "workers": 1, "epochs": 2}


@given(texts, st.integers(1, 40), st.integers(1, 3))
def test_the_scanner_splits_as_python_does_whatever_the_blocks(content, block, threads):
    with mock.patch.object(text, "BLOCK_BYTES", block):
        corpus = scan(text.read_blocks(io.BytesIO(content.encode())), threads)
    lines = [[word.decode() for word in line.split()] for line in content.encode().splitlines() if line.split()]
    counts = Counter(word for line in lines for word in line)
    assert list(corpus) == lines
    assert corpus.encoder.keys(np.arange(len(counts))) == list(counts)
    assert corpus.counts.tolist() == list(counts.values())
    assert corpus.tokens.tolist() == encode(lines, 1).tokens.tolist()
    assert (corpus.n_sentences, corpus.longest) == (len(lines), max(map(len, lines), default=0))


@given(texts, st.integers(1, 40), st.integers(1, 5), st.none() | st.integers(0, 4))
def test_line_sentence_gives_the_same_scanned_or_iterated(content, block, longest, limit):
    source = LineSentence(io.BytesIO(content.encode()), longest, limit)
    lines = [line.split() for row in content.split("\n")[:limit] for line in row.split("\r")]
    with mock.patch.object(text, "BLOCK_BYTES", block):
        expected = [line[i : i + longest] for line in lines for i in range(0, len(line), longest)]
        assert list(source) == list(encode(source, 2)) == expected


tokens = st.text(max_size=20) | st.integers() | st.binary(max_size=3) | st.tuples(st.integers()) | st.just("\ud800")


@given(st.lists(st.lists(tokens, min_size=1, max_size=90), max_size=5))
def test_any_hashable_is_a_token(lines):
    assert list(encode(lines, 1)) == lines


def test_many_distinct_tokens():
    words = [f"word{i}" for i in range(200_000)]
    parts = [" ".join(words[i::7]) for i in range(7)]
    corpus = scan((f"{part} {part} ".encode() for part in parts), 3)
    assert set(corpus.encoder.keys(np.arange(len(corpus.counts)))) == set(words)
    assert set(corpus.counts) == {2}


@pytest.fixture(scope="module")
def expected(sentences):
    return Word2Vec(sentences, **SMALL).wv


def same(model, expected):
    return model.wv.index_to_key == expected.index_to_key and np.array_equal(model.wv.vectors, expected.vectors)


SAVED_AS = {
    "plain.txt": lambda data: data,
    "bom.txt": lambda data: b"\xef\xbb\xbf" + data,
    "crlf.txt": lambda data: data.replace(b"\n", b"\r\n"),
    "cr.txt": lambda data: data.replace(b"\n", b"\r"),
    "tabs.txt": lambda data: data.replace(b" ", b"\t").replace(b"\n", b"  \n\n"),
    "unended.txt": lambda data: data.rstrip(),
    "a.txt.gz": gzip.compress,
    "a.txt.bz2": bz2.compress,
    "a.txt.xz": lzma.compress,
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_vectors_of_the_lists(name, text_file, expected, tmp_path):
    (tmp_path / name).write_bytes(SAVED_AS[name](text_file.read_bytes()))
    assert same(Word2Vec(corpus_file=tmp_path / name, **SMALL), expected)


def test_folders_and_several_files(text_file, expected, tmp_path):
    lines = text_file.read_text().splitlines()
    (tmp_path / "b").mkdir()
    (tmp_path / "a.txt").write_text("\n".join(lines[:1000]))
    (tmp_path / "b" / "c.txt").write_text("\n".join(lines[1000:]))
    (tmp_path / ".DS_Store").write_bytes(b"\0\1")
    assert same(Word2Vec(corpus_file=tmp_path, **SMALL), expected)
    assert same(Word2Vec(corpus_file=[tmp_path / "a.txt", tmp_path / "b"], **SMALL), expected)
    assert same(Word2Vec(PathLineSentences(tmp_path), **SMALL), expected)


def test_text8_ignores_line_ends(tmp_path):
    (tmp_path / "a").write_text("a b\nc d e\n")
    assert list(Text8Corpus(tmp_path / "a", 3)) == list(encode(Text8Corpus(tmp_path / "a", 3), 1))
    assert list(Text8Corpus(tmp_path / "a", 3)) == [["a", "b", "c"], ["d", "e"]]


def test_a_reader_subclass_is_iterated(text_file):
    class Shouting(LineSentence):
        def __iter__(self):
            return ([word.upper() for word in line] for line in super().__iter__())

    assert all(word.isupper() for word in Word2Vec(Shouting(text_file), **SMALL).wv.index_to_key)


def test_generators(sentences, expected):
    assert same(Word2Vec((line for line in sentences), **SMALL), expected)
    assert same(Word2Vec([iter(line) for line in sentences], **SMALL), expected)
    model = Word2Vec(**SMALL)
    generator = map(tuple, sentences)
    model.build_vocab(generator)
    model.train(generator, total_examples=model.corpus_count, epochs=2)
    assert same(model, expected)
    with pytest.raises(ValueError, match="used it up"):
        model.train(generator, total_examples=1, epochs=1)


class Walks:
    def __init__(self, passes):
        self.passes = passes
        self.done = 0

    def __iter__(self):
        self.done += 1
        return iter(self.passes[self.done - 1])


def test_a_reiterable_is_read_again_each_epoch(sentences, expected):
    walks = Walks([sentences] * 3)
    assert same(Word2Vec(walks, **SMALL), expected)
    assert walks.done == 3
    fresh = Word2Vec(Walks([sentences, sentences, [["new", *line[::-1]] for line in sentences]]), **SMALL)
    assert fresh.wv.index_to_key == expected.index_to_key
    assert not same(fresh, expected)


def test_an_iterator_that_restarts_itself_is_a_reiterable(sentences):
    class Restarting(Walks):
        def __iter__(self):
            self.lines = super().__iter__()
            return self

        def __next__(self):
            return next(self.lines)

    walks = Restarting([sentences] * 3)
    Word2Vec(walks, **SMALL)
    assert walks.done == 3


@pytest.mark.parametrize("wrap", [lambda corpus: corpus, lambda corpus: Phrases()[corpus]], ids=["alone", "phrased"])
def test_an_iterator_that_does_not_restart_serves_every_epoch(wrap, sentences):
    class Once:
        def __init__(self):
            self.lines = iter(sentences)

        def __iter__(self):
            self.started = True
            return self

        def __next__(self):
            return next(self.lines)

    expected = Word2Vec(sentences, **SMALL)
    assert np.array_equal(Word2Vec(wrap(Once()), **SMALL).wv.vectors, expected.wv.vectors)


def test_a_reiterable_that_runs_dry_is_an_error(sentences):
    with pytest.raises(ValueError, match="empty in epoch 2"):
        Word2Vec(Walks([sentences, sentences, []]), **SMALL)


def test_a_file_is_scanned_once_unless_it_changes(text_file, tmp_path):
    path = tmp_path / "large.txt"
    path.write_bytes(text_file.read_bytes() * 8)
    with mock.patch.object(text_files, "scan", wraps=scan) as scans:
        model = Word2Vec(**SMALL)
        model.build_vocab(corpus_file=path)
        model.train(corpus_file=path, total_words=1, epochs=3)
        assert scans.call_count == 1
    model.build_vocab(corpus_file=path)
    path.write_bytes(text_file.read_bytes() * 7)
    assert model.train(corpus_file=path, total_words=1, epochs=1)[1] == model.corpus_total_words // 8 * 7


@pytest.mark.parametrize("dtype", ["u1", "i4", "i8", "u8"])
def test_integer_arrays_are_lists_of_integers(dtype):
    walks = np.random.default_rng(0).integers(0, 50, (300, 12)).astype(dtype)
    expected = Word2Vec(walks.tolist(), **SMALL).wv
    assert same(Word2Vec(walks, **SMALL), expected)
    assert same(Word2Vec(np.asfortranarray(walks), **SMALL), expected)
    assert same(Word2Vec(list(walks), **SMALL), expected)
    assert same(Word2Vec((walks.ravel(), np.arange(0, 3600, 12)), **SMALL), expected)
    assert same(Word2Vec((walks.ravel(), np.arange(0, 3601, 12)), **SMALL), expected)


def test_ragged_and_masked_arrays():
    assert list(encode((np.array([7, 10**15, 7, 3]), np.array([0, 0, 1, 1])), 1)) == [[7], [10**15, 7, 3]]
    assert list(encode(np.ma.masked_equal([[1, 2, -1], [3, -1, -1]], -1), 1)) == [[1, 2], [3]]


@pytest.mark.parametrize(
    ("corpus", "error", "message"),
    [
        (["hello world", "good day"], TypeError, "sentence 1 .*tokenise"),
        ([["a"], float("nan")], TypeError, "sentence 2 is nan"),
        ([[["a"], ["b"]]], TypeError, "cannot be a token"),
        ("corpus.txt", TypeError, "corpus_file="),
        (5, TypeError, "iterable of token lists"),
        (np.array([[1, -1]]), ValueError, "padding"),
        ((np.arange(5), np.array([0, 9])), ValueError, "offsets must"),
        ((np.arange(5), np.array([2, 4])), ValueError, "offsets must"),
    ],
)
def test_bad_corpora(corpus, error, message):
    with pytest.raises(error, match=message):
        Word2Vec(corpus)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"ok\nok\ncaf\xe9 ok\n", "a.txt, line 3: not valid utf-8.*encoding="),
        ("a.txt", "ok\n".encode("utf-16-le"), "line 1: .*UTF-16"),
        ("a.txt", b"ok\n" + b"x" * 3_000_000, "line 2: a token is over 1 MiB"),
        ("a.gz", gzip.compress(b"ok " * 1000)[:-12], "a.gz cannot be unpacked"),
        ("a.xz", b"not xz at all, but text", "a.xz cannot be unpacked"),
    ],
    ids=["latin-1", "utf-16", "long token", "cut off", "not compressed"],
)
def test_bad_files(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FormatError, match=message):
        TextFiles(tmp_path / name).encode(2)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings(encoding, tmp_path):
    (tmp_path / "a").write_text("café noir\nthé", encoding)
    assert list(TextFiles(tmp_path / "a", encoding)) == [["café", "noir"], ["thé"]]


def test_vocabulary_rules():
    tokens = TokenCounts(np.array([3, 1, 5, 3, 2, 0]), from_keys(list("abcdef")))

    def words(min_count, **options):
        return "".join(choose_vocabulary(tokens, min_count, **options).keys)

    def rule(word, count, min_count):
        return {"b": RULE_KEEP, "c": RULE_DISCARD}.get(word, RULE_DEFAULT)

    assert words(2) == "cdae"
    assert words(2, order="fasttext") == "cade"
    assert words(2, order="appearance") == "acde"
    assert words(1, max_size=3) == "cda"
    assert words(1, max_size=2) == "c"
    assert words(2, trim_rule=rule) == "daeb"
    assert words(4, keep=["b", "unseen"]) == "cb"
    assert words(0) == "cdaeb"
    assert words(0, keep_zero_counts=True) == "cdaebf"
    assert words(9, allow_empty=True) == ""
    with pytest.raises(ValueError, match="vocabulary is empty"):
        words(9)


def test_simple_preprocess():
    assert simple_preprocess("A Café's 2nd _x menu, b2b", deacc=True) == ["cafe", "nd", "menu"]


def test_held_text_is_not_read_again(tmp_path):
    path = tmp_path / "once.txt"
    path.write_text("a b\nc\n")
    files = TextFiles(path)
    files.hold()
    path.unlink()

    assert list(files) == list(files) == [["a", "b"], ["c"]]
