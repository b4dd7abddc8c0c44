"""word2vec text and binary, and GloVe text."""

import gzip
import io
import os
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2v
from w2v import KeyedVectors
from w2v.files import FormatError
from w2v.formats import word2vec
from w2v.formats.word2vec import read_vectors, write_vectors

LAYOUTS = {"text": (False, True), "binary": (True, True), "glove": (False, False)}


def written(keys, vectors, **options):
    stream = io.BytesIO()
    write_vectors(stream, keys, vectors, **options)
    return stream.getvalue()


def read(content, **options):
    keys, vectors = read_vectors(io.BytesIO(content), **options)
    return keys, vectors.tolist()


@pytest.fixture(scope="module")
def awkward():
    """Random bit patterns, ordinary weights, and each power of two and of ten with its neighbours."""
    rng = np.random.default_rng(0)
    edges = np.concatenate([2.0 ** np.arange(-149, 128), 10.0 ** np.arange(-45, 39), [0]]).astype("f4")
    edges = np.concatenate([edges, np.nextafter(edges, 0), np.nextafter(edges, np.inf), [np.finfo("f4").max]])
    bits = rng.integers(0, 0x7F800000, 60_000, "u4").view("f4")
    values = np.concatenate([edges, -edges, bits, rng.normal(0, 1, 60_000), np.arange(999) / 8]).astype("f4")
    return KeyedVectors.from_arrays(
        [f"é{i}" for i in range(len(values) // 9)], np.resize(values, (len(values) // 9, 9))
    )


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_gensim_and_w2v_read_each_other_to_the_last_bit(layout, suffix, awkward, tmp_path):
    theirs = pytest.importorskip("gensim.models").KeyedVectors
    (binary, header), path = LAYOUTS[layout], str(tmp_path / f"vectors{suffix}")
    awkward.save_word2vec_format(path, binary=binary, write_header=header)
    loaded = [w2v.load(path), theirs.load_word2vec_format(path, binary=binary, no_header=not header)]
    loaded[1].save_word2vec_format(path, binary=binary, write_header=header)
    loaded += [w2v.load(path), KeyedVectors.load_word2vec_format(path, binary=binary, no_header=not header)]
    for vectors in loaded:
        assert vectors.index_to_key == awkward.index_to_key
        assert vectors.vectors.tobytes() == awkward.vectors.tobytes()


def test_numbers_are_as_short_as_they_can_be():
    values = np.float32([[1, -0.5, 0.1, 1e-5, 0, 100, 12.25, 0.00125, 1e10, 123456.7]])
    assert written(["a"], values) == b"1 10\na 1.0 -0.5 0.1 1e-05 0.0 100.0 12.25 0.00125 1e+10 123456.7\n"
    values = np.random.default_rng(0).normal(0, 1, 20_000).astype("f4")
    assert list(map(float, written(["a"], values[None]).split()[3:])) == [float(str(value)) for value in values]


def test_binary_layout():
    content = written(["a", "é"], np.float32([[1, -0.5], [0.1, 1e-5]]), binary=True)
    assert content.hex() == "3220320a61200000803f000000bfc3a920cdcccc3dacc52737"


decimals = st.from_regex(r"[-+]?[0-9]{1,12}(\.[0-9]{0,24})?([eE][-+]?[0-2]?[0-9])?", fullmatch=True)


@given(st.lists(decimals.filter(lambda text: abs(float(text)) < 1e38), min_size=2, max_size=9))
def test_numbers_are_parsed_as_python_parses_them(numbers):
    for dtype in np.float32, np.float64:
        assert read(f"a {' '.join(numbers)}".encode(), dtype=dtype)[1] == [[dtype(float(text)) for text in numbers]]


@given(st.lists(st.text(max_size=5) | st.text("a1. \t\n", max_size=4), max_size=6), st.booleans(), st.integers(16, 80))
def test_a_key_comes_back_the_same_or_is_refused_by_name(keys, binary, block):
    vectors = np.arange(2 * len(keys), dtype="f4").reshape(-1, 2)
    with mock.patch.object(word2vec, "BLOCK_BYTES", block):
        try:
            content = written(keys, vectors, binary=binary)
        except ValueError as error:
            assert any(repr(key) in str(error) for key in keys if key.encode().split() != [key.encode()])
        else:
            assert read(content, binary=binary) == (keys, vectors.tolist())


@given(st.booleans(), st.data())
def test_a_damaged_file_is_read_or_refused(binary, data):
    content = bytearray(written(["a", "bé", "c"], np.float32([[1, 2.5], [-3e-9, 4], [5, 6]]), binary=binary))
    start = data.draw(st.integers(0, len(content)))
    content[start : start + data.draw(st.integers(0, 9))] = data.draw(st.binary(max_size=3) | st.just(b"9" * 12))
    try:
        keys, vectors = read_vectors(io.BytesIO(content))
    except (FormatError, UnicodeDecodeError) as error:
        assert "the stream" in str(error)
    else:
        assert len(keys) == len(vectors) <= 6


CLEAN = b"2 3\nthe 1.0 -2.5 3e-05\nof 0.5 0.25 4.0\n"


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b"\n", b" \n"),
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        CLEAN.replace(b"\n", b"\n\n"),
        CLEAN.replace(b" ", b"\t"),
        CLEAN.replace(b" ", b"  "),
        CLEAN.rstrip(),
        CLEAN[4:],
        b"2 3\nthe " + np.float32([1, -2.5, 3e-5]).tobytes() + b"\nof " + np.float32([0.5, 0.25, 4]).tobytes() + b"\n",
    ],
)
def test_files_as_they_are_found(content):
    assert read(content) == read(CLEAN)
    assert read(content, limit=1) == (["the"], read(CLEAN)[1][:1])


def test_odd_keys(tmp_path, caplog):
    path = tmp_path / "glove.txt.gz"
    path.write_bytes(gzip.compress(".\xa0.\xa0. 1 2\nat name@domain.com 3 4\n 5 6\n7 7 8\n7 9 9\n".encode()))
    vectors = w2v.load(path)
    assert vectors.index_to_key == [".\xa0.\xa0.", "at name@domain.com", "", "7"]
    assert vectors["7"].tolist() == [7, 8]
    assert "repeated" in caplog.text


def test_keys_that_were_cut_inside_a_character():
    content = b"2 1\na 1\ncaf\xc3 2\n"
    with pytest.raises(UnicodeDecodeError, match=r"line 3.*unicode_errors"):
        read(content)
    assert read(content, errors="replace")[0] == ["a", "caf\ufffd"]
    assert read(content, limit=1)[0] == ["a"]


@pytest.mark.parametrize(
    ("content", "options", "error", "message"),
    [
        (b"3 2\na 1 2\n", {}, EOFError, "holds 1 vectors, but its first line says 3"),
        (b"1 2\na 1 2\nb 3 4\n", {}, FormatError, "holds 2 vectors"),
        (b"2 2\na 1 2\nb 3\n", {}, FormatError, "line 3: expected a key and 2 numbers"),
        (b"1 2\na 1 2 3\n", {}, FormatError, "line 2.*ends with 3 numbers"),
        (b"1 2\na 1,5 2,5\n", {}, FormatError, "line 2"),
        (b"1 2\na \0\0\0\0\0", {}, EOFError, "inside record 1"),
        (b"999999999999 900000\na 1\n", {}, FormatError, "line 2"),
        (b"1 99999999999\n", {}, FormatError, "dimension"),
        (b"PK\3\4 and so on", {}, FormatError, "zip archive"),
        (b"", {}, FormatError, "not a vector file"),
        (b"a 1 2\n", {"header": True}, FormatError, "no_header=True"),
        (b"9 4\n" + b"a 1.5 2.5 3.5 4.55\n" * 9, {"binary": True}, FormatError, "pass binary=False"),
        (b"9 4\n" + (b"a " + bytes(16)) * 9, {"binary": False}, FormatError, "pass binary=True"),
        (CLEAN.decode().encode("utf-16"), {}, FormatError, "UTF-16"),
    ],
)
def test_bad_files(content, options, error, message):
    with pytest.raises(error, match=message):
        read(content, **options)


def test_a_failed_save_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "a.vec"
    path.write_bytes(CLEAN)
    path.chmod(0o640)
    mode = path.stat().st_mode
    vectors = w2v.load(path)
    vectors["of"] = [1, np.nan, 2]
    with pytest.raises(ValueError, match="'of' is not finite"):
        vectors.save_word2vec_format(path)
    assert path.read_bytes() == CLEAN
    vectors["of"] = [1, 1, 2]
    vectors.save(path)
    assert os.listdir(tmp_path) == ["a.vec"]
    assert path.stat().st_mode == mode


def test_counts_order_prefix_and_append(tmp_path):
    vectors = KeyedVectors.from_arrays(["a", "b", "c"], np.float32([[1], [2], [3]]), np.array([1, 7, 1]))
    vectors.save_word2vec_format(tmp_path / "v", tmp_path / "c", total_vec=6)
    vectors.save_word2vec_format(tmp_path / "v", tmp_path / "c", write_header=False, prefix="*", append=True)
    loaded = KeyedVectors.load_word2vec_format(tmp_path / "v", tmp_path / "c")
    assert loaded.index_to_key == ["b", "a", "c", "*b", "*a", "*c"]
    assert loaded.vectors.ravel().tolist() == [2, 1, 3] * 2
    assert loaded.expandos["count"].tolist() == [7, 1, 1] * 2


def test_double_precision_text():
    assert read(written(["a"], np.array([[1 / 3, 1e-300]])), dtype=np.float64)[1] == [[1 / 3, 1e-300]]


@pytest.mark.parametrize("header", [b"2 2\n", b""])
def test_a_file_cut_inside_its_last_number_gives_a_warning(header, caplog):
    whole = header + b"a 0.5 0.25\nb 0.5 0.060007\n"
    read_vectors(io.BytesIO(whole))
    read_vectors(io.BytesIO(whole[:-5]), limit=1)
    assert not caplog.text

    _, vectors = read_vectors(io.BytesIO(whole[:-5]))
    assert vectors[1, 1] == np.float32(0.06)
    assert "cut off inside its last number and the vector of 'b' may be wrong" in caplog.text
