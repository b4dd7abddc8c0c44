"""Running w2v, its peers and a scorer as whole processes."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
W2V = (sys.executable, "-m", "w2v")
EQUAL_QUALITY = 0.7  # a mean score that is at most this far under the peer's counts as equal
MAXRSS_PER_MEGABYTE = 1e6 if sys.platform == "darwin" else 1e3


@dataclass
class Run:
    """A process that wrote vectors: its wall time, its peak memory, and the scores, of which the last is the mean."""

    seconds: float
    megabytes: float
    scores: dict[str, float]

    @property
    def quality(self) -> float:
        """The mean score."""
        return _last(self.scores)


class Scorer:
    """Scores a file of vectors in another process.

    Parameters
    ----------
    choice : str
        "english" or "context", which are in score.py, or a command. That is given the path of the vectors, and prints
        names and numbers in turn, the mean last.
    corpus : Path
        The text on which the "context" score is taken.
    """

    def __init__(self, choice: str, corpus: Path) -> None:
        built_in = [sys.executable, str(HERE / "score.py"), choice]
        if choice == "english":
            self._command = built_in
        elif choice == "context":
            self._command = [*built_in, str(corpus)]
        else:
            self._command = shlex.split(choice)

    def scores(self, vectors: Path) -> dict[str, float]:
        """Return all the scores by name, the mean last."""
        printed = subprocess.check_output([*self._command, str(vectors)], text=True).split()
        names = printed[::2]
        numbers = printed[1::2]
        return {name: float(number) for name, number in zip(names, numbers, strict=True)}

    def quality(self, vectors: Path) -> float:
        """Return the mean score."""
        return _last(self.scores(vectors))


def _last(scores: dict[str, float]) -> float:
    return list(scores.values())[-1]


def add_score_option(parser: argparse.ArgumentParser) -> None:
    """Give a script the option --score, whose value is for `Scorer`."""
    parser.add_argument(
        "--score",
        default="english",
        help="english (the default), context, or a command that takes a .vec file and prints names and scores in turn, "
        "the mean last",
    )


def train_command(corpus: Path, out: Path, *flags: str) -> list[str]:
    """Return the command line of a quiet `w2v train`."""
    return [*W2V, "train", str(corpus), "-o", str(out), "-q", *flags]


def program_command(
    name: str, corpus: Path, out: Path, settings: Mapping[str, float], python: str = sys.executable
) -> list[str]:
    """Return the command line of one of the programs in programs.py."""
    return [python, str(HERE / "programs.py"), name, str(corpus), str(out), json.dumps(settings)]


def measure(command: Sequence[str], scorer: Scorer, out: Path) -> Run:
    """Run a command that writes vectors to `out`, and then score them. Exit if it fails.

    Linux counts this process's own peak memory as the least that its child used. So call this from a process that
    has not imported or read anything large.
    """
    out.unlink(missing_ok=True)
    started = time.perf_counter()
    process_id = os.posix_spawn(command[0], command, os.environ)
    _, status, usage = os.wait4(process_id, 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit(f"This command failed: {shlex.join(command)}")
    return Run(seconds, usage.ru_maxrss / MAXRSS_PER_MEGABYTE, scorer.scores(out))
