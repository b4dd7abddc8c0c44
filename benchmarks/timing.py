"""Timing w2v and a peer in turns, and printing the result as a row of a table."""

import subprocess
import sys
import time
from dataclasses import dataclass
from statistics import median

HEADER = "| Work | Peer | Ratio (range) | Target | Seconds, w2v / peer | Results, w2v / peer |\n" + "|---" * 6 + "|"


@dataclass
class Duel:
    work: str
    peer: str
    target: float
    ours: list
    theirs: list
    results: tuple

    @property
    def ratios(self):
        return [theirs / ours for ours, theirs in zip(self.ours, self.theirs, strict=True)]

    def __str__(self):
        ratio = f"{median(self.ratios):.1f}x ({min(self.ratios):.1f}-{max(self.ratios):.1f})"
        shown = [f"{result:.3f}" if isinstance(result, float) else str(result) for result in self.results]
        numbers = all(isinstance(result, float) for result in self.results)
        results = " / ".join(shown) if numbers else "the same" if self.results[0] == self.results[1] else "not the same"
        seconds = f"{median(self.ours):.3g} / {median(self.theirs):.3g}"
        return f"| {self.work} | {self.peer} | {ratio} | {self.target}x | {seconds} | {results} |"


def timed(function):
    time.sleep(0.2)  # BLAS threads spin for a while after their work, which would slow whoever is next
    started = time.perf_counter()
    result = function()
    return time.perf_counter() - started, result


def duel(work, peer, target, ours, theirs, rounds=3, judge=lambda result: result):
    """`judge` turns what a side returned into a score, or into something that should be equal. It is not timed."""
    seconds, results = ([], []), [None, None]
    for _ in range(rounds):
        for side, function in enumerate((ours, theirs)):
            took, result = timed(function)
            seconds[side].append(took)
            results[side] = judge(result)
    outcome = Duel(work, peer, target, *seconds, tuple(results))
    print(outcome, flush=True)
    return outcome


def python(code, *arguments):
    """Run a whole process."""
    return subprocess.check_output([sys.executable, "-c", code, *map(str, arguments)], text=True)
