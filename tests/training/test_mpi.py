"""Training across real MPI ranks, on this machine."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import w2v

MPIEXEC = shutil.which("mpiexec", path=Path(sys.executable).parent) or shutil.which("mpiexec")
SMALL = ["--threads", 1, "--dim", 20, "--sample", 0, "--mpi"]
TIMEOUT = 300  # seconds
SIGKILL = 9  # the signal module lacks this name on Windows
pytestmark = pytest.mark.skipif(not MPIEXEC, reason="needs mpiexec")

TRAIN_ON_OWN_SHARD = """
import numpy as np
from mpi4py.MPI import COMM_WORLD as world

import w2v

rng = np.random.default_rng(world.rank)
n_walks = 500 * world.rank  # the first rank has none
first_node = 10 * world.rank
walks = first_node + rng.integers(50, size=(n_walks, 10))

model = w2v.Word2Vec(walks, mpi=True, workers=1, epochs=2, seed=None)

assert len(model.wv) == 60
assert model.corpus_total_words == 15_000
assert model.syn1neg.any(axis=1).all()
vectors_of_each_rank = world.allgather(model.wv.vectors.tobytes())
assert len(set(vectors_of_each_rank)) == 1
"""

CHOOSE_FROM_ALL_SHARDS = """
import numpy as np
from mpi4py.MPI import COMM_WORLD as world

import w2v

rng = np.random.default_rng(world.rank)
n_baskets = 2500 * min(world.rank, 1)  # the first rank has none
baskets = 20 * rng.integers(50, size=(n_baskets, 1)) + rng.integers(20, size=(n_baskets, 6))
noisy = np.where(rng.random(baskets.shape) < 0.5, rng.integers(1000, size=baskets.shape), baskets)

model = w2v.train(iter(noisy.astype(str).tolist()), mpi=True, workers=1, vector_size=8)

assert 10 <= model.epochs <= 17
assert len(set(world.allgather(model.wv.vectors.tobytes()))) == 1
"""

RECORD_PID_AND_RUN_COMMAND = """
import os
import sys
from pathlib import Path

import w2v.cli

folder = Path(sys.argv.pop(1))
(folder / f"{os.getpid()}.pid").touch()
w2v.cli.main()
"""


def python_on_ranks(ranks, *arguments):
    return [MPIEXEC, "-n", str(ranks), sys.executable, *map(str, arguments)]


def train(ranks, *arguments):
    command = python_on_ranks(ranks, "-m", "w2v", "train", *arguments, *SMALL)
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)


@pytest.mark.parametrize("flags", [["--model", "skipgram"], ["--model", "cbow", "--hs", "--subwords"]], ids=str)
def test_ranks_learn_one_model_from_a_file_sorted_by_topic(flags, sentences, purity, tmp_path):
    corpus = sorted(sentences * 2)
    path = tmp_path / "corpus.txt"
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in corpus))

    job = train(3, path, "-o", tmp_path / "model.w2v", *flags)

    assert job.stderr.count("Trained 96 vectors") == 1, job.stderr
    model = w2v.load(tmp_path / "model.w2v")
    alone = w2v.Word2Vec(corpus, epochs=1)
    assert model.wv.index_to_key == alone.wv.index_to_key
    assert model.corpus_total_words == alone.corpus_total_words
    assert np.array_equal(model.wv.expandos["count"], alone.wv.expandos["count"])
    assert purity(model.wv) > 0.97


@pytest.mark.parametrize("script", [TRAIN_ON_OWN_SHARD, CHOOSE_FROM_ALL_SHARDS], ids=["Word2Vec", "auto"])
def test_in_python_each_rank_gives_its_shard_and_all_end_alike(script):
    command = python_on_ranks(3, "-m", "mpi4py", "-c", script)
    subprocess.run(command, timeout=TIMEOUT, check=True)


def test_one_ranks_bad_text_stops_all(text_file, tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_bytes(text_file.read_bytes() + b"caf\xe9 x\n")
    job = train(2, path, "-o", tmp_path / "model.vec")
    assert job.returncode != 0
    assert os.listdir(tmp_path) == ["corpus.txt"]


def test_when_a_rank_dies_the_job_stops_and_resumes(text_file, tmp_path):
    whole = tmp_path / "whole.vec"
    resumed = tmp_path / "resumed.vec"
    checkpoint = tmp_path / "state"
    training = [text_file, "--model", "skipgram", "--epochs", 60]
    resumable = [*training, "-o", resumed, "--checkpoint", checkpoint, "--resume"]
    train(2, *training, "-o", whole).check_returncode()

    command = python_on_ranks(2, "-c", RECORD_PID_AND_RUN_COMMAND, tmp_path, "train", *resumable, *SMALL, "-q")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as job:
        while not checkpoint.exists() and job.poll() is None:
            time.sleep(0.005)
        process_ids = [int(path.stem) for path in tmp_path.glob("*.pid")]
        os.kill(max(process_ids), SIGKILL)
        assert job.wait(TIMEOUT) != 0
    assert not resumed.exists()

    train(2, *resumable).check_returncode()
    assert resumed.read_bytes() == whole.read_bytes()
