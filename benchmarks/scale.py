"""How training scales: with threads, with MPI ranks, and with the size of the corpus."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from processes import EQUAL_QUALITY, W2V, Scorer, add_score_option
from timing import Duel, add_rounds_option, positive_integer, report, timed, with_new_seeds

import w2v

DUEL_PARTS = ("threads", "reproducible", "loss")
PARTS = (*DUEL_PARTS, "walks", "size", "ranks")
MODELS = {"Skip-gram": {"sg": 1, "alpha": 0.0275}, "CBOW": {"sg": 0, "alpha": 0.0275}}
MIN_COUNT = 5

TWO_THREADS_TARGET = 1.8
TARGET_FOR_EACH_THREAD = 0.75
REPRODUCIBLE_TARGET = 1 / 1.5
LOSS_TARGET = 1 / 1.05

WALK_LENGTH = 80
COMMUNITIES = 1000
COMMUNITY_SIZE = 100
JUDGED_NODES = 5000
SECONDS_BETWEEN_READINGS = 0.02

# What each MPI rank runs. The first writes the vectors, and prints the bytes that it exchanged for each word.
RANK_PROGRAM = """
import json, sys, w2v
corpus, out, settings = sys.argv[1:]
model = w2v.Word2Vec(corpus_file=corpus, mpi=True, workers=1, **json.loads(settings))
if model.mpi_ranks.first:
    model.wv.save_word2vec_format(out)
    print(model.mpi_ranks.bytes_exchanged / model.corpus_total_words / model.epochs)
"""


def option_duels(options: argparse.Namespace, scorer: Scorer, out: Path) -> Iterator[Duel]:
    """Time the training call alone, with and without more threads, `reproducible` and `compute_loss`."""
    corpus = w2v.encode(options.corpus)

    def quality(model: w2v.Word2Vec) -> float:
        model.wv.save_word2vec_format(out)
        return scorer.quality(out)

    def compare(work: str, peer: str, target: float, changed: dict[str, int], usual: dict[str, int]) -> Iterator[Duel]:
        for name, settings in MODELS.items():
            ours = with_new_seeds(partial(w2v.Word2Vec, corpus, **settings, **changed))
            theirs = with_new_seeds(partial(w2v.Word2Vec, corpus, **settings, **usual))
            yield Duel(f"{name}, {work}", peer, target, EQUAL_QUALITY).run(ours, theirs, options.rounds, quality)

    if "threads" in options.only:
        for count in options.threads:
            target = TWO_THREADS_TARGET if count == 2 else TARGET_FOR_EACH_THREAD * count
            yield from compare(f"{count} threads", "1 thread", target, {"workers": count}, {"workers": 1})
    default = {"workers": 2}
    if "reproducible" in options.only:
        yield from compare("`reproducible`", "default", REPRODUCIBLE_TARGET, default | {"reproducible": True}, default)
    if "loss" in options.only:
        yield from compare("`compute_loss`", "default", LOSS_TARGET, default | {"compute_loss": True}, default)


def time_walks(n_walks: int) -> None:
    """Train on an array of walks that each stay in one community, and compare the whole call with its epochs."""
    random = np.random.default_rng(0)
    communities = random.integers(COMMUNITIES, size=(n_walks, 1), dtype=np.int32)
    walks = random.integers(COMMUNITY_SIZE, size=(n_walks, WALK_LENGTH), dtype=np.int32)
    walks += COMMUNITY_SIZE * communities
    seconds, model = timed(partial(w2v.Word2Vec, walks, sg=1, workers=-1))

    neighbours, _ = model.wv.neighbour_graph(1, JUDGED_NODES)
    community_of_row = np.array(model.wv.index_to_key[:JUDGED_NODES]) // COMMUNITY_SIZE
    purity = np.mean(community_of_row[neighbours[:, 0]] == community_of_row)
    nodes_a_second = walks.size * model.epochs / seconds
    print(
        f"{n_walks:,} walks of {WALK_LENGTH}: {seconds:.1f} s, of which {model.total_train_time:.1f} s in the kernel "
        f"({nodes_a_second / 1e6:.1f} M nodes/s); {purity:.1%} of neighbours in the community",
        flush=True,
    )


def time_repeated_corpus(corpus: Path, out: Path, repeats: int) -> None:
    """Time one epoch on many copies of the corpus, as a whole process, and watch its anonymous memory."""
    copies = [str(corpus)] * repeats
    flags = ["--model=skipgram", "--epochs=1", f"--min-count={MIN_COUNT * repeats}"]
    peak = 0.0
    started = time.perf_counter()
    with subprocess.Popen([*W2V, "train", *copies, "-o", str(out), "-q", *flags]) as process:
        while process.poll() is None:
            peak = max(peak, anonymous_megabytes(process.pid))
            time.sleep(SECONDS_BETWEEN_READINGS)
    seconds = time.perf_counter() - started
    if process.returncode:
        sys.exit(f"Training on {repeats} times the corpus failed.")
    print(f"{repeats} times the corpus: {seconds:.1f} s, {seconds / repeats:.2f} s for each; {peak:.0f} MB", flush=True)


def anonymous_megabytes(process_id: int) -> float:
    """Return the memory that a process holds apart from mapped files, or 0 if it has ended or this is not Linux."""
    try:
        status = Path(f"/proc/{process_id}/status").read_text()
    except OSError:
        return 0
    for line in status.splitlines():
        if line.startswith("RssAnon"):
            _, kilobytes, _ = line.split()
            return int(kilobytes) / 1e3
    return 0


def time_ranks(corpus: Path, out: Path, scorer: Scorer, n_ranks: int) -> None:
    """Train on several MPI ranks of this machine, and print the quality and the traffic."""
    mpiexec = shutil.which("mpiexec", path=Path(sys.executable).parent) or "mpiexec"
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    for name, settings in MODELS.items():
        program = [sys.executable, "-c", RANK_PROGRAM, str(corpus), str(out), json.dumps(settings)]
        command = [mpiexec, "-n", str(n_ranks), *program]
        seconds, traffic = timed(partial(subprocess.check_output, command, env=environment))
        quality = scorer.quality(out)
        print(
            f"{name}, {n_ranks} ranks: {seconds:.0f} s, quality {quality}, {float(traffic):.0f} bytes a word",
            flush=True,
        )


def parse_options() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a sentence on each line")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run (default: all)")
    for flag, default, meaning in [
        ("--threads", [2], "the numbers of threads to compare with one"),
        ("--repeats", [1, 10, 59], "the numbers of copies of the corpus"),
        ("--ranks", [4, 8], "the numbers of MPI ranks"),
    ]:
        parser.add_argument(flag, nargs="+", type=positive_integer, default=default, help=f"{meaning} {default}")
    parser.add_argument("--walks", type=positive_integer, default=1_000_000, help="how many (default: %(default)s)")
    add_score_option(parser)
    add_rounds_option(parser)
    return parser.parse_args()


def main() -> None:
    """Print a line for each single run, and then the table of duels."""
    options = parse_options()
    scorer = Scorer(options.score, options.corpus)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out.vec"
        if "walks" in options.only:
            time_walks(options.walks)
        if "size" in options.only:
            for repeats in options.repeats:
                time_repeated_corpus(options.corpus, out, repeats)
        if "ranks" in options.only:
            for n_ranks in options.ranks:
                time_ranks(options.corpus, out, scorer, n_ranks)
        if any(part in options.only for part in DUEL_PARTS):
            print()
            report(option_duels(options, scorer, out))


if __name__ == "__main__":
    main()
