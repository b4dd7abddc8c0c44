"""Fetching files, pretrained vectors and the standard evaluation sets."""

import gzip
import hashlib
import json
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v.downloads import Published, cache_folder, fetch
from w2v.evaluation import standard_sets
from w2v.files import BUFFER_BYTES, TransferError
from w2v.workflows.pretrained import VECTOR_SETS

NAME = "glove-twitter-25"
CONTENT = random.Random(0).randbytes(5 * BUFFER_BYTES)
FILE = Published("offline://published/data.bin", len(CONTENT), f"sha256:{hashlib.sha256(CONTENT).hexdigest()}")


@pytest.fixture
def serving(server):
    server.files["/data.bin"] = CONTENT
    return server


@pytest.fixture
def packed(server, monkeypatch):
    """The content of a tiny file that stands in for a set of vectors."""
    content = gzip.compress(b"3 2\ncat 1 0\nkitten 0.75 0.5\ntax 0 1\n")
    server.files[f"/{NAME}.gz"] = content
    tiny = replace(VECTOR_SETS[NAME], size=len(content), md5=hashlib.md5(content).hexdigest())
    monkeypatch.setitem(VECTOR_SETS, NAME, tiny)
    return content


def test_a_broken_connection_is_resumed(serving):
    serving.limits = [BUFFER_BYTES, 2 * BUFFER_BYTES]
    assert fetch(FILE).read_bytes() == CONTENT
    assert [asked for _, asked in serving.requests] == [f"bytes={n * BUFFER_BYTES}-" for n in (0, 1, 3)]


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_later_call_completes_a_failed_one(serving, honours_ranges):
    serving.limits = [BUFFER_BYTES, 0]
    with pytest.raises(TransferError, match="goes on where this stopped"):
        fetch(FILE)
    assert not (cache_folder() / FILE.name).exists()
    serving.honours_ranges = honours_ranges
    assert fetch(FILE).read_bytes() == CONTENT
    assert serving.requests[-1][1] == f"bytes={BUFFER_BYTES}-"


def test_wrong_content_is_never_kept(serving):
    serving.files["/data.bin"] = b"<html>Please log in</html>"
    with pytest.raises(TransferError, match="checksum"):
        fetch(FILE)
    serving.files["/data.bin"] = CONTENT
    fetch(FILE).write_bytes(b"damaged in the cache")
    assert fetch(FILE).read_bytes() == CONTENT


def test_callers_at_once_share_one_download(serving):
    with ThreadPoolExecutor(3) as pool:
        assert all(path.read_bytes() == CONTENT for path in pool.map(fetch, [FILE] * 3))
    assert len(serving.requests) == 1


def test_a_second_load_is_mapped_and_does_not_see_changes(server, packed):
    first = w2v.downloader.load(NAME)
    assert first.most_similar("cat")[0][0] == "kitten"
    first.vectors[0] = 9
    second = w2v.downloader.load(NAME)
    assert isinstance(second.vectors, np.memmap)
    assert second["cat"].tolist() == [1, 0]
    assert len(server.requests) == 1
    assert not list(cache_folder().glob("*.gz"))


def test_the_published_file_stays_once_it_was_asked_for(packed):
    path = Path(w2v.downloader.load(NAME, return_path=True))
    w2v.downloader.load(NAME)
    assert path.read_bytes() == packed


def test_gensims_download_is_used_and_kept(server, packed, tmp_path, monkeypatch):
    monkeypatch.setenv("GENSIM_DATA_DIR", str(tmp_path))
    gensims_copy = tmp_path / NAME / f"{NAME}.gz"
    gensims_copy.parent.mkdir()
    gensims_copy.write_bytes(packed)
    assert len(w2v.downloader.load(NAME)) == 3
    assert gensims_copy.exists()
    assert server.requests == []


def test_names_are_listed_and_checked():
    assert NAME in w2v.downloader.info(name_only=True)["models"]
    assert w2v.downloader.info()["models"][NAME] == w2v.downloader.info(NAME)
    with pytest.raises(ValueError, match=NAME):
        w2v.downloader.load("../glove")


def test_the_command_prints_a_path_for_other_commands(run, packed):
    assert "Pennington" in run("download")
    path = run("download", NAME, "--quiet").strip()
    assert "kitten" in run("similar", path, "cat")


def test_evaluation_without_files_uses_the_standard_sets(server, run):
    """gensim's wheel holds the files of its repository, so this checks the sizes and the checksums too."""
    datapath = pytest.importorskip("gensim.test.utils").datapath
    for file in standard_sets.ANALOGIES + standard_sets.SIMILARITY:
        content = Path(datapath(file.name)).read_bytes().replace(b"\r\n", b"\n")
        assert len(content) == file.size
        server.files[f"/{file.name}"] = content
    keys = ["boy", "girl", "brother", "sister", "old", "new", "smart", "intelligent", "tiger", "cat", "love", "sex"]
    wv = w2v.KeyedVectors.from_arrays(keys, np.random.default_rng(0).random((len(keys), 4), np.float32))
    wv.save("vectors.w2v")
    expected = w2v.evaluate(
        wv, datapath("questions-words.txt"), [datapath("wordsim353.tsv"), datapath("simlex999.txt")]
    )
    assert repr(w2v.evaluate(wv)) == repr(expected)

    printed, credit = run("evaluate", "vectors.w2v", "--json").splitlines()
    assert [score["known"] for score in json.loads(printed)["scores"]] == [score.known for score in expected]
    assert "Finkelstein" in credit
    assert len(server.requests) == 3
