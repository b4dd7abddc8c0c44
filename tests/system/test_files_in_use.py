"""Saving over a file that is mapped or open, which Windows forbids and other systems allow."""

import gc
import os
import sys

import numpy as np
import pytest

import w2v
from w2v import windows
from w2v.files import check_writable, writing

only_on_windows = pytest.mark.skipif(sys.platform != "win32", reason="other systems replace a file that is open")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(windows, "SECONDS_BETWEEN_TRIES", (0,))


@pytest.mark.parametrize("mmap", ["r", "r+", "c"])
def test_a_mapped_model_is_saved_over_its_own_file(mmap, sentences, tmp_path):
    path = tmp_path / "模型.w2v"
    original = w2v.Word2Vec(sentences[:200], vector_size=8, epochs=1)
    original.save(path)
    readers = []
    for generation in range(2):
        readers.append(w2v.Word2Vec.load(path, mmap=mmap))
        readers[-1].generation = generation
        readers[-1].save(path)
        assert w2v.Word2Vec.load(path).generation == generation
    assert all(np.array_equal(reader.wv.vectors, original.wv.vectors) for reader in readers)

    readers.clear()
    gc.collect()
    assert os.listdir(tmp_path) == [path.name]


def test_a_fasttext_model_is_saved_over_its_own_file(labelled_file, tmp_path):
    path = str(tmp_path / "a.bin")
    w2v.fasttext.train_supervised(str(labelled_file), dim=8, epoch=1, verbose=0).save_model(path)
    model = w2v.fasttext.load_model(path)
    model.save_model(path)
    assert w2v.fasttext.load_model(path).labels == model.labels


@only_on_windows
def test_a_file_that_another_program_holds_costs_neither_version(impatient, tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(b"old")
    (tmp_path / "new1-a.csv").write_bytes(b"earlier")
    check_writable(path)
    with open(path, "rb"):
        with pytest.raises(PermissionError, match="another program has it open"):
            check_writable(path)
        with pytest.raises(PermissionError, match=r"saved as .*new2-a\.csv"), writing(path) as stream:
            stream.write(b"new")
    contents = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    assert contents == {"a.csv": b"old", "new1-a.csv": b"earlier", "new2-a.csv": b"new"}


@only_on_windows
def test_a_file_that_is_held_for_a_moment_is_replaced(monkeypatch, tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes(b"old")
    with open(path, "rb") as scanner:
        monkeypatch.setattr(windows.time, "sleep", lambda _seconds: scanner.close())
        with writing(path) as stream:
            stream.write(b"new")
    assert path.read_bytes() == b"new"
    assert os.listdir(tmp_path) == [path.name]
