"""Files to read, and commands to read them with."""

import io
import sys

import numpy as np
import pytest
from record_samples import LABELS, TEXTS, VECTORS

import w2v
from w2v import KeyedVectors


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write_file


@pytest.fixture(scope="module")
def classifier():
    return w2v.Classifier(dim=4, epochs=50, lr=0.5, threads=1).fit(TEXTS * 10, LABELS * 10)


@pytest.fixture
def ask(run, monkeypatch, classifier):
    """Runs a command in a folder that holds the vectors v.w2v and the classifier c.w2v."""
    KeyedVectors.from_arrays(list(VECTORS), np.array(list(VECTORS.values()), "f4")).save("v.w2v")
    classifier.save("c.w2v")

    def run_line(line, typed="", fails=False):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(typed.encode()))))
        return run(*line.split(), fails=fails)

    return run_line
