"""How well one job uses many cores: a whole process on all of them, against as many one-thread processes side by side.

Those share nothing but the machine's caches and memory, so their rate is the most that threads could reach. The ratio
is the share of that ceiling which the threads do reach. `race.py --threads` races the peers on the same cores.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from processes import EQUAL_QUALITY, W2V, Scorer, add_score_option, train_command
from race import RACES, USUAL_OPTIONS, flags_of
from timing import Duel, add_rounds_option, positive_integer, report

import w2v
from w2v.threads import available_cores

SHARE_OF_CEILING = 0.8
EQUAL_ACCURACY = 0.01
WORD_JOBS = ("skipgram", "cbow", "subwords")

Job = Callable[[Path, int], list[str]]
"""Gives the command that writes its result to a path, on a number of threads."""


def describe_cores() -> str:
    """Say how many of the logical cores are real ones, where Linux tells."""
    siblings = Path("/sys/devices/system/cpu").glob("cpu[0-9]*/topology/thread_siblings_list")
    real_cores = {path.read_text() for path in siblings}
    if not real_cores:
        return f"{available_cores()} logical cores."
    return f"{available_cores()} logical cores, on {len(real_cores)} real ones."


def word_job(corpus: Path, name: str, epochs: int, out: Path, threads: int) -> list[str]:
    """Return the command of one of race.py's races."""
    settings = RACES[name].settings | {"workers": threads, "epochs": epochs, "seed": 1}
    settings.setdefault("negative", USUAL_OPTIONS["negative"])
    settings["vector_size"] = USUAL_OPTIONS["dim"]
    settings["window"] = USUAL_OPTIONS["window"]
    return train_command(corpus, out, *flags_of(settings), *RACES[name].flags)


def classifier_job(labelled: Path, epochs: int, out: Path, threads: int) -> list[str]:
    """Return the command that trains a softmax classifier."""
    flags = ["--dim=100", "--lr=0.5", f"--epochs={epochs}", f"--threads={threads}"]
    return [*W2V, "classify", "train", str(labelled), "-o", str(out), "-q", *flags]


def run_side_by_side(job: Job, out: Path, copies: int, threads: int) -> Path:
    """Run several copies of a job at once, and return the path of the first one's result."""
    paths = [out.with_stem(f"{out.stem}{number}") for number in range(copies)]
    processes = [subprocess.Popen(job(path, threads)) for path in paths]
    exit_codes = [process.wait() for process in processes]
    if any(exit_codes):
        sys.exit("A job failed.")
    return paths[0]


def against_ceiling(duel: Duel, job: Job, out: Path, judge: Callable[[Path], float], cores: int, rounds: int) -> Duel:
    """Run the duel. The ceiling's seconds are those for each finished job."""
    on_threads = partial(run_side_by_side, job, out, copies=1, threads=cores)
    on_processes = partial(run_side_by_side, job, out, copies=cores, threads=1)
    duel.run(on_threads, on_processes, rounds, judge)
    duel.theirs.seconds = [seconds / cores for seconds in duel.theirs.seconds]
    return duel


def duels(options: argparse.Namespace, folder: Path) -> Iterator[Duel]:
    """Time the word models, and the classifier if it has files."""
    peer = f"{options.cores} processes"
    scorer = Scorer(options.score, options.corpus)
    for name in options.jobs:
        duel = Duel(RACES[name].label, peer, SHARE_OF_CEILING, EQUAL_QUALITY)
        job = partial(word_job, options.corpus, name, options.epochs)
        yield against_ceiling(duel, job, folder / "out.vec", scorer.quality, options.cores, options.rounds)
    if options.labelled:
        train_file, held_out = options.labelled

        def accuracy(model: Path) -> float:
            return w2v.load(model).score(held_out)

        duel = Duel("Classifier", peer, SHARE_OF_CEILING, EQUAL_ACCURACY)
        job = partial(classifier_job, train_file, options.epochs)
        yield against_ceiling(duel, job, folder / "out.w2v", accuracy, options.cores, options.rounds)


def main() -> None:
    """Print the machine's cores, and the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="plain text, a sentence on each line")
    parser.add_argument("--jobs", nargs="*", choices=WORD_JOBS, default=WORD_JOBS, help="(default: all)")
    parser.add_argument("--labelled", nargs=2, type=Path, metavar=("TRAIN", "TEST"), help="adds the classifier")
    parser.add_argument("--cores", type=positive_integer, default=available_cores(), help="(default: all)")
    parser.add_argument("--epochs", type=positive_integer, default=USUAL_OPTIONS["epochs"], help="(default: 5)")
    add_score_option(parser)
    add_rounds_option(parser)
    options = parser.parse_args()
    print(describe_cores(), end="\n\n")
    with tempfile.TemporaryDirectory() as folder:
        report(duels(options, Path(folder)))


if __name__ == "__main__":
    main()
