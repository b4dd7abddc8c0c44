"""w2v works in a process that calls itself macOS, and that lacks what Python offers only on Linux."""

import subprocess
import sys

import pytest

PROGRAM = """
import os, sys
import concurrent.futures, multiprocessing, subprocess, tempfile
import numpy, scipy.sparse, tqdm  # while they can still see the real system

for name in dir(os):
    if name.startswith(("sched_get", "sched_set", "posix_f", "MFD_", "memfd_", "O_TMPFILE", "fdatasync", "pipe2")):
        delattr(os, name)
sys.platform = "darwin"

import w2v, w2v.fasttext
from w2v import threads
from w2v.formats import shared_copies

assert threads.available_cores() == os.cpu_count()
assert 2**28 < threads.available_memory() < 2**50

corpus, labelled = sys.argv[1:]
w2v.train(corpus, "skipgram", vector_size=8, epochs=1, workers=-1).save("words.w2v")
assert len(w2v.load("words.w2v", "r").wv) == 96

shared_copies.LEAST_SHARED_BYTES = 0
w2v.fasttext.train_supervised(labelled, dim=8, epoch=1, verbose=0).save_model("labels.bin")
assert len(w2v.fasttext.load_model("labels.bin").labels) == 9
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it takes things away from Linux")
def test_training_saving_and_loading_need_nothing_of_linux(text_file, labelled_file, tmp_path):
    command = [sys.executable, "-c", PROGRAM, text_file, labelled_file]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert "cannot be shared" not in ended.stderr
