"""Timing w2v and a peer in turns inside one process, and printing the results as a table."""

import argparse
import itertools
import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import Protocol, TypeVar

if "W2V_PATCH" in os.environ:
    sys.exit("Under `w2v run` the peers would be w2v itself. Run the benchmark without it.")

Result = TypeVar("Result")

USUAL_ROUNDS = 3
TRIAL_ROUNDS = 2
SETTLING_SECONDS = 0.2  # BLAS threads spin for a while after their work, which would slow whoever is next
ROUNDING_ERROR = 1e-4
DUEL_COLUMNS = ("Work", "Peer", "Ratio (range)", "Seconds, w2v / peer", "Results, w2v / peer")


class Outcome(Protocol):
    """Something that was measured, and may have a target."""

    def cells(self) -> list[str]:
        """Return its row of the table, which says nothing of targets."""

    def misses(self) -> list[str]:
        """Describe each target that it missed."""


@dataclass
class Side:
    """The seconds and the judged result of each of one library's runs."""

    seconds: list[float] = field(default_factory=list)
    results: list[object] = field(default_factory=list)


@dataclass
class Duel:
    """The same work, done by w2v and by a peer in turns.

    Attributes
    ----------
    work, peer : str
        What was done, and by whom besides w2v.
    target : float, optional
        How many times as fast as the peer w2v should be.
    tolerance : float, optional
        For results that are scores, how far w2v's mean may be under the peer's.
    ours, theirs : Side
        The runs so far.
    """

    work: str
    peer: str
    target: float | None
    tolerance: float | None = None
    ours: Side = field(default_factory=Side)
    theirs: Side = field(default_factory=Side)

    def run(
        self,
        ours: Callable[[], Result],
        theirs: Callable[[], Result],
        rounds: int,
        judge: Callable[[Result], object] | None,
    ) -> "Duel":
        """Time both functions in turns, and return this duel.

        `judge` is not timed. It turns what a function returned into a float, which is a score and is averaged over
        the rounds, or into anything else, which should be the same for both sides in every round. It is None for
        work that has no result.
        """
        for _ in range(rounds):
            _run_once(ours, judge, self.ours)
            _run_once(theirs, judge, self.theirs)
        return self

    def ratios(self) -> list[float]:
        """Return how many times as fast w2v was in each round."""
        return [theirs / ours for ours, theirs in zip(self.ours.seconds, self.theirs.seconds, strict=True)]

    def cells(self) -> list[str]:
        """Return a cell for each of `DUEL_COLUMNS`."""
        seconds = f"{median(self.ours.seconds):.3g} / {median(self.theirs.seconds):.3g}"
        return [self.work, self.peer, describe_ratios(self.ratios()), seconds, self._describe_results()]

    def misses(self) -> list[str]:
        """Describe a ratio under the target, a worse score, and results that differ."""
        misses = speed_misses(self.work, self.ratios(), self.target)
        if not self._has_scores():
            if not self._results_agree():
                misses.append(f"{self.work}: the results differ")
        elif self.tolerance is not None and fmean(self.ours.results) < fmean(self.theirs.results) - self.tolerance:
            misses.append(f"{self.work}: quality {self._describe_results()}")
        return misses

    def _has_scores(self) -> bool:
        return any(isinstance(result, float) for result in self.ours.results)

    def _results_agree(self) -> bool:
        return all(map(_are_the_same, self.ours.results, self.theirs.results))

    def _describe_results(self) -> str:
        if not self.ours.results:
            return ""
        if self._has_scores():
            return f"{_describe_score(fmean(self.ours.results))} / {_describe_score(fmean(self.theirs.results))}"
        return "the same" if self._results_agree() else "not the same"


def _run_once(function: Callable[[], Result], judge: Callable[[Result], object] | None, side: Side) -> None:
    seconds, result = timed(function)
    side.seconds.append(seconds)
    if judge is None:
        return
    judged = judge(result)
    if judged is None:
        raise ValueError("the judge returned None, so there is nothing to compare")
    side.results.append(judged)


def _are_the_same(ours: object, theirs: object) -> bool:
    import numpy as np  # not at the top, because race.py must stay small: see `processes.measure`

    if isinstance(ours, np.ndarray) and isinstance(theirs, np.ndarray):
        return ours.shape == theirs.shape and np.allclose(ours, theirs, ROUNDING_ERROR, ROUNDING_ERROR)
    return ours == theirs


def _describe_score(score: float) -> str:
    if score < 10:
        return f"{score:.3f}"
    if score < 1000:
        return f"{score:.1f}"
    return f"{score:,.0f}"


def unchanged(result: Result) -> Result:
    """The judge of a result that can be compared as it is."""
    return result


def timed(function: Callable[[], Result]) -> tuple[float, Result]:
    """Call a function, and return the seconds that it took and its result."""
    time.sleep(SETTLING_SECONDS)
    started = time.perf_counter()
    result = function()
    return time.perf_counter() - started, result


def with_new_seeds(function: Callable[..., Result]) -> Callable[[], Result]:
    """Return a function whose first call is `function(seed=1)`, whose second is `function(seed=2)`, and so on."""
    seeds = itertools.count(1)
    return lambda: function(seed=next(seeds))


def quickest(ways: Mapping[str, Callable[[], object]]) -> str:
    """Try each function a few times, in turns, and return the name of the one that had the shortest run."""
    runs = []
    for _ in range(TRIAL_ROUNDS):
        for name, way in ways.items():
            seconds, _ = timed(way)
            runs.append((seconds, name))
    _, name = min(runs)
    return name


def describe_ratios(ratios: Sequence[float]) -> str:
    """Write the median and the range, such as "16.1x (15.3-16.3)"."""
    decimals = 2 if median(ratios) < 2 else 1
    return f"{median(ratios):.{decimals}f}x ({min(ratios):.{decimals}f}-{max(ratios):.{decimals}f})"


def speed_misses(work: str, ratios: Sequence[float], target: float | None) -> list[str]:
    """Return a description of the miss if the median ratio is under the target, and otherwise an empty list."""
    if target is None or median(ratios) >= target:
        return []
    return [f"{work}: {median(ratios):.2f}x, under {target:.3g}x"]


def table_row(cells: Iterable[str]) -> str:
    """Write a row of a Markdown table."""
    return f"| {' | '.join(cells)} |"


def print_header(columns: Sequence[str]) -> None:
    """Print the first two lines of a Markdown table."""
    print(table_row(columns))
    print("|---" * len(columns) + "|", flush=True)


def report(outcomes: Iterable[Outcome], columns: Sequence[str] = DUEL_COLUMNS) -> None:
    """Print a table, each row as soon as it is known, and under it a line with the targets that were missed."""
    print_header(columns)
    misses = []
    for outcome in outcomes:
        print(table_row(outcome.cells()), flush=True)
        misses += outcome.misses()
    print()
    print(f"Missed: {'; '.join(misses) or 'nothing'}.", flush=True)


def positive_integer(text: str) -> int:
    """Read an option's value, which must be a whole number of at least 1."""
    number = int(text)
    if number < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {number}")
    return number


def add_rounds_option(parser: argparse.ArgumentParser) -> None:
    """Give a script the option --rounds."""
    parser.add_argument(
        "--rounds", type=positive_integer, default=USUAL_ROUNDS, help="how often each side runs (default: %(default)s)"
    )
