"""Files as other programs publish them, and keys that other programs find hard."""

import json
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v.files import FormatError

BLANK_KEYS = ["", "\t", "\r", "\xa0", "\x85", "\u3000", "a\tb", "oak"]


def numbered(keys, dim=3):
    rows = np.arange(len(keys) * dim, dtype=np.float32).reshape(-1, dim) + 0.5
    return w2v.KeyedVectors.from_arrays(list(keys), rows, np.arange(len(keys), 0, -1))


def test_glove_does_not_count_its_unknown_row(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("2 2\noak 1 2\nelm 3 4\n<unk> 5 6\n")
    assert w2v.load(path)["<unk>"].tolist() == [5, 6]
    assert w2v.load(path, limit=2).index_to_key == ["oak", "elm"]
    path.write_text("2 2\noak 1 2\nelm 3 4\nash 5 6\n")
    with pytest.raises(FormatError, match="holds 3 vectors"):
        w2v.load(path)


@pytest.mark.parametrize("scale", [1, 1e-30])  # the second takes the parser's slow way
@pytest.mark.parametrize(("binary", "header"), [(False, True), (False, False), (True, True)])
def test_blank_keys_go_to_and_from_gensim(tmp_path, binary, header, scale):
    gensim = pytest.importorskip("gensim.models")
    wv = numbered(BLANK_KEYS)
    wv.vectors *= np.float32(scale)
    wv.save_word2vec_format(tmp_path / "ours", binary=binary, write_header=header)
    theirs = gensim.KeyedVectors.load_word2vec_format(tmp_path / "ours", binary=binary, no_header=not header)
    theirs.save_word2vec_format(tmp_path / "theirs", tmp_path / "counts", binary=binary, write_header=header)
    counted = w2v.KeyedVectors.load_word2vec_format(tmp_path / "theirs", tmp_path / "counts", binary, no_header=None)
    for loaded in theirs, counted, w2v.load(tmp_path / "ours"):
        assert loaded.index_to_key == BLANK_KEYS
        assert loaded.vectors.tolist() == wv.vectors.tolist()
    assert counted.expandos["count"].tolist() == wv.expandos["count"].tolist()


def test_a_space_is_a_key_in_text_only(tmp_path):
    wv = numbered([" ", "oak", "", "  "])
    for header in True, False:
        wv.save_word2vec_format(tmp_path / "a.vec", write_header=header)
        assert w2v.load(tmp_path / "a.vec").index_to_key == wv.index_to_key
    with pytest.raises(ValueError, match="cannot be written"):
        wv.save_word2vec_format(tmp_path / "a.bin", tmp_path / "counts", binary=True)
    assert not (tmp_path / "counts").exists()


@pytest.mark.parametrize("name", ["word2vec_3.3", "phraser-3.6.0.model", "old_keyedvectors_320.dat", "fasttext_old"])
def test_files_of_gensim_3_are_named(name):
    path = Path(pytest.importorskip("gensim.test.utils").datapath(name))
    with pytest.raises(FormatError, match="saved by gensim 3 or earlier"):
        w2v.load(path)


def test_one_long_key_does_not_inflate_a_numpy_export(tmp_path):
    keys = ["x" * 20_000, "café", "caf\udce9", "end\0", *map(str, range(1000))]
    numbered(keys).export(tmp_path / "a.npz", "numpy")
    assert (tmp_path / "a.npz").stat().st_size < 60_000
    with np.load(tmp_path / "a.npz") as archive:
        assert json.loads(archive["keys_json"].item()) == keys


def test_exports_take_keys_that_were_not_utf8(tmp_path):
    pandas = pytest.importorskip("pandas")
    pytest.importorskip("pyarrow")
    wv = numbered(["oak", "caf\udce9", 7])
    assert numbered(["oak", "caf\udce9"]).to_pandas().index.tolist() == ["oak", "caf\udce9"]
    wv.export(tmp_path / "a.parquet", "pandas")
    assert pandas.read_parquet(tmp_path / "a.parquet").index.tolist() == ["oak", "caf\\udce9", "7"]
    wv.export(tmp_path / "a.txt", "spacy")
    wv.export(tmp_path / "logs", "projector")
    w2v.plot(wv, tmp_path / "a.html")
    for name in "a.txt", "logs/metadata.tsv", "a.html":
        assert "udce9" in (tmp_path / name).read_text("utf-8")
    assert wv._repr_html_().encode()


def test_an_encoding_takes_effect_or_is_refused(tmp_path):
    path = pytest.importorskip("gensim.test.utils").datapath("cp852_fasttext.bin")
    assert "který" in w2v.load(path, encoding="cp852").wv.key_to_index
    numbered(["oak"]).save(tmp_path / "a.w2v")
    for arguments in {"encoding": "cp852"}, {"unicode_errors": "replace"}:
        with pytest.raises(ValueError, match="leave out"):
            w2v.load(tmp_path / "a.w2v", **arguments)
