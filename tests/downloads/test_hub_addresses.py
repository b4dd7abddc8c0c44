"""`hf://` addresses, through the Hub's own client."""

import sys

import numpy as np
import pytest

import w2v
from w2v.models.fasttext import load_facebook_vectors

constants = pytest.importorskip("huggingface_hub.constants")


@pytest.fixture
def publish(server, monkeypatch, tmp_path):
    """A function that puts files on the server's hub, and returns the first one's address."""
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", constants.DEFAULT_ETAG_TIMEOUT)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    if sys.platform == "win32":  # Wine 8 claims to make links, and makes none
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_SYMLINKS", True)

    def publish_files(*paths):
        for path in paths:
            server.files[f"/owner/repo/resolve/main/{path.name}"] = path.read_bytes()
        return f"hf://owner/repo/{paths[0].name}"

    return publish_files


@pytest.fixture(scope="module")
def model(sentences):
    return w2v.FastText(sentences[:200], vector_size=8, min_count=1, bucket=100, workers=1)


def test_a_model_is_downloaded_once_and_mapped(publish, server, model, run, tmp_path):
    model.save(tmp_path / "model.w2v")
    address = publish(tmp_path / "model.w2v")
    assert isinstance(w2v.load(address, mmap="r").wv.vectors_vocab, np.memmap)
    assert np.array_equal(w2v.FastText.load(address).wv.vectors, model.wv.vectors)
    word = model.wv.index_to_key[0]
    assert run("similar", address, word).endswith(run("similar", "model.w2v", word))
    assert len(server.requests) == 1
    with pytest.raises(ValueError, match="cached copy"):
        w2v.load(address, mmap="r+")


def test_every_reader_takes_an_address(publish, model, tmp_path):
    model.wv.save_word2vec_format(tmp_path / "words.vec.gz")
    w2v.models.fasttext.save_facebook_model(model, tmp_path / "model.bin")
    vectors = publish(tmp_path / "words.vec.gz")
    binary = publish(tmp_path / "model.bin")
    word = model.wv.index_to_key[0]
    for wv in w2v.load(vectors), w2v.KeyedVectors.load_word2vec_format(vectors), load_facebook_vectors(binary):
        assert wv[word] == pytest.approx(model.wv[word], abs=1e-6)
    assert w2v.fasttext.load_model(binary)[word] == pytest.approx(model.wv[word], abs=1e-6)


def test_gensims_side_files_are_fetched_too(publish, tmp_path):
    wv = pytest.importorskip("gensim").models.KeyedVectors(2)
    wv.add_vectors(["a", "b"], np.eye(2))
    wv.save(str(tmp_path / "words.kv"), separately=["vectors"])
    address = publish(tmp_path / "words.kv", tmp_path / "words.kv.vectors.npy")
    assert w2v.load(address).vectors.tolist() == [[1, 0], [0, 1]]


def test_an_address_may_name_a_data_set_a_revision_and_a_folder(publish, server):
    server.files["/datasets/owner/repo/resolve/v2/en/words.vec"] = b"1 2\na 1 2\n"
    assert w2v.load("hf://datasets/owner/repo@v2/en/words.vec")["a"].tolist() == [1, 2]


def test_bad_addresses_are_explained(publish, run):
    assert "hf://owner/repo/lost.vec: the Hub has no such file" in run("info", "hf://owner/repo/lost.vec", fails=True)
    assert "hf://owner/repo/file" in run("info", "hf://owner/repo", fails=True)
