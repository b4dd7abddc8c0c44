"""Real ranks, on this machine."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v.corpus.shards import read_shard

MPIEXEC = shutil.which("mpiexec", path=Path(sys.executable).parent) or shutil.which("mpiexec")
needs_mpi = pytest.mark.skipif(not MPIEXEC, reason="needs mpiexec")
SMALL = "--threads", 1, "--dim", 20, "--sample", 0, "--mpi"


def on_ranks(ranks, *arguments):
    return [MPIEXEC, "-n", str(ranks), sys.executable, *map(str, arguments)]


def train(ranks, *arguments):
    return subprocess.run(
        on_ranks(ranks, "-m", "w2v", "train", *arguments, *SMALL), capture_output=True, text=True, timeout=300
    )


@pytest.mark.parametrize("shares", [2, 7, 5000])
def test_the_shares_of_a_file_are_its_lines(shares, text_file):
    parts = [b"".join(read_shard(str(text_file), "utf-8", i, shares)) for i in range(shares)]
    assert b"".join(parts) == text_file.read_bytes()


@needs_mpi
@pytest.mark.parametrize("flags", [["--model", "skipgram"], ["--model", "cbow", "--hs", "--subwords"]], ids=str)
def test_ranks_learn_one_model_from_a_file_sorted_by_topic(flags, sentences, purity, tmp_path):
    (tmp_path / "a.txt").write_text("".join(" ".join(line) + "\n" for line in sorted(sentences * 2)))
    ended = train(3, tmp_path / "a.txt", "-o", tmp_path / "a.w2v", *flags)
    assert ended.stderr.count("Trained 96 vectors") == 1, ended.stderr
    model, alone = w2v.load(tmp_path / "a.w2v"), w2v.Word2Vec(sorted(sentences * 2), epochs=1)
    assert (model.wv.index_to_key, model.corpus_total_words) == (alone.wv.index_to_key, alone.corpus_total_words)
    assert np.array_equal(model.wv.expandos["count"], alone.wv.expandos["count"])
    assert purity(model.wv) > 0.97


@needs_mpi
def test_in_python_each_rank_gives_its_share_and_all_end_alike():
    code = """if True:
        import numpy as np, w2v
        from mpi4py.MPI import COMM_WORLD as world
        walks = np.random.default_rng(world.rank).integers(50, size=(500 * world.rank, 10)) + 10 * world.rank
        model = w2v.Word2Vec(walks, mpi=True, workers=1, epochs=2, seed=None)
        assert len(model.wv) == 60 and model.corpus_total_words == 15_000 and model.syn1neg.any(axis=1).all()
        assert len(set(world.allgather(model.wv.vectors.tobytes()))) == 1
    """
    assert subprocess.run(on_ranks(3, "-m", "mpi4py", "-c", code), timeout=300).returncode == 0


@needs_mpi
def test_one_ranks_bad_text_stops_all(text_file, tmp_path):
    (tmp_path / "a.txt").write_bytes(text_file.read_bytes() + b"caf\xe9 x\n")
    ended = train(2, tmp_path / "a.txt", "-o", tmp_path / "a.vec")
    assert ended.returncode
    assert os.listdir(tmp_path) == ["a.txt"]


@needs_mpi
def test_when_a_rank_dies_the_job_stops_and_resumes(text_file, tmp_path):
    flags = [text_file, "--model", "skipgram", "--epochs", 150]
    assert not train(2, *flags, "-o", tmp_path / "whole.vec").returncode
    flags += ["-o", tmp_path / "resumed.vec", "--checkpoint", tmp_path / "state", "--resume"]
    code = "import os, sys, w2v.cli; open(f'{sys.argv.pop(1)}/{os.getpid()}.pid', 'w'); w2v.cli.main()"
    with subprocess.Popen(
        on_ranks(2, "-c", code, tmp_path, "train", *flags, *SMALL, "-q"), stdout=subprocess.DEVNULL
    ) as job:
        while not (tmp_path / "state").exists() and job.poll() is None:
            time.sleep(0.005)
        os.kill(max(int(path.stem) for path in tmp_path.glob("*.pid")), 9)
        assert job.wait(120)
    assert not (tmp_path / "resumed.vec").exists()
    assert not train(2, *flags).returncode
    assert (tmp_path / "resumed.vec").read_bytes() == (tmp_path / "whole.vec").read_bytes()
