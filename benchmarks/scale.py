"""How training scales: with threads, with MPI ranks, and with the size of the corpus."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
from race import scores_of
from timing import HEADER, duel

import w2v

MODELS = {"skip-gram": {"sg": 1, "alpha": 0.0275}, "CBOW": {"sg": 0, "alpha": 0.0275}}
ON_RANKS = """import json, sys, w2v
model = w2v.Word2Vec(corpus_file=sys.argv[1], mpi=True, workers=1, **json.loads(sys.argv[3]))
if model._ranks.first:
    model.wv.save_word2vec_format(sys.argv[2])
    print(model._ranks.bytes_exchanged / model.corpus_total_words / model.epochs)
"""


class Bench:
    def __init__(self, options, folder):
        self.options, self.folder, self.out = options, folder, f"{folder}/out.vec"

    def quality(self, model=None):
        if model:
            model.wv.save_word2vec_format(self.out)
        return scores_of(shlex.split(self.options.score), self.out)["quality"]

    def compare(self, work, peer, target, ours, theirs):
        corpus = w2v.encode(self.options.corpus)
        for name, settings in MODELS.items():
            sides = (partial(w2v.Word2Vec, corpus, **settings | side) for side in (ours, theirs))
            duel(f"{name}, {work}", peer, target, *sides, self.options.rounds, self.quality)

    def threads(self):
        for count in self.options.threads:
            self.compare(
                f"{count} threads", "1 thread", 1.8 if count == 2 else 0.75 * count, {"workers": count}, {"workers": 1}
            )

    def reproducible(self):
        self.compare("reproducible", "default", 0.67, {"workers": 2, "reproducible": True}, {"workers": 2})

    def loss(self):
        self.compare("compute_loss", "default", 0.95, {"workers": 2, "compute_loss": True}, {"workers": 2})

    def walks(self):
        """The whole call, against its epochs alone. Nodes come in communities of 100."""
        random = np.random.default_rng(0)
        walks = 100 * random.integers(1000, size=(1_000_000, 1), dtype=np.int32) + random.integers(
            100, size=(1_000_000, 80), dtype=np.int32
        )
        started = time.perf_counter()
        model = w2v.Word2Vec(walks, sg=1, workers=-1)
        seconds, found = time.perf_counter() - started, model.wv.neighbour_graph(1, 5000)[0][:, 0]
        keys = np.array(model.wv.index_to_key) // 100
        print(
            f"A million walks of 80: {seconds:.1f} s, of which {model.total_train_time:.1f} s in the kernel "
            f"({400 / seconds:.1f} M nodes/s); {np.mean(keys[found] == keys[:5000]):.1%} of neighbours in the community"
        )

    def size(self):
        """One epoch on the corpus, repeated. The memory is the anonymous part, as Linux reports it."""
        for times in self.options.repeats:
            command = [sys.executable, "-m", "w2v", "train", *[self.options.corpus] * times, "-o", self.out, "-q"]
            command += ["--model=skipgram", "--epochs=1", f"--min-count={5 * times}"]
            started, peak = time.perf_counter(), [0]
            with subprocess.Popen(command) as process:
                threading.Thread(target=_watch_memory, args=(process.pid, peak), daemon=True).start()
            seconds = time.perf_counter() - started
            print(
                f"{times} times the corpus: {seconds:.1f} s, {seconds / times:.2f} s for each; {peak[0] / 1e3:.0f} MB",
                flush=True,
            )

    def ranks(self):
        mpiexec = shutil.which("mpiexec", path=Path(sys.executable).parent) or "mpiexec"
        for count in self.options.ranks:
            for name, settings in MODELS.items():
                command = [mpiexec, "-n", str(count), sys.executable, "-c", ON_RANKS, self.options.corpus, self.out]
                started = time.perf_counter()
                traffic = float(
                    subprocess.check_output(
                        [*command, json.dumps(settings)], env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
                    )
                )
                seconds = time.perf_counter() - started
                print(
                    f"{name}, {count} ranks: {seconds:.0f} s, quality {self.quality()}, {traffic:.0f} bytes a word",
                    flush=True,
                )


def _watch_memory(pid, peak):
    while lines := [line for line in _status(pid) if line.startswith("RssAnon")]:
        peak[0] = max(peak[0], int(lines[0].split()[1]))
        time.sleep(0.02)


def _status(pid):
    try:
        return Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return []


if __name__ == "__main__":
    parts = ["threads", "reproducible", "loss", "walks", "size", "ranks"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--score", default=f"{sys.executable} {Path(__file__).parent / 'score.py'} english", help=" ")
    parser.add_argument("--rounds", type=int, default=3, help=" ")
    for flag, default in {"threads": [2], "repeats": [1, 10, 59], "ranks": [4, 8]}.items():
        parser.add_argument(f"--{flag}", nargs="+", type=int, default=default, help=" ")
    given = parser.parse_args()
    print(HEADER)
    with tempfile.TemporaryDirectory() as temporary:
        for part in given.only:
            getattr(Bench(given, temporary), part)()
