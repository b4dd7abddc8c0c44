"""Runs the kernel's workers on threads, while the calling thread shows progress and takes signals."""

import math
import time
from bisect import bisect_right
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np

from w2v import kernels
from w2v.kernels.matrices import aligned_zeros
from w2v.threads import thread_count
from w2v.training.plan import Leg, Plan

Progress = Callable[[float, int], None]
"""Told now and then how many epochs are done, and how many tokens this one has."""

NEAR_TOKENS, FAR_TOKENS = 1 << 18, 1 << 26
TOTALS = "kept", "predictions", "measured", "loss"


class DivergenceError(FloatingPointError):
    def __init__(self, rate: float) -> None:
        super().__init__(f"training diverged: the weights ran away at the learning rate {rate:g}; try a lower one")


@dataclass
class Epoch:
    """How far an epoch has come."""

    index: int
    """In this run."""
    number: int
    """Among all that the model has had, so that no draws repeat."""
    turn: int = 0
    tokens: int = 0
    kept: int = 0
    """Tokens left after dropping unknown words and subsampling."""
    predictions: float = 0.0
    measured: float = 0.0
    """The predictions that `loss` covers."""
    loss: float = 0.0

    @property
    def mean_loss(self) -> float | None:
        return self.loss / self.measured if self.measured else None


def shuffled_chunks(turns: int, chunk_size: int, key: int) -> np.ndarray:
    """In the corpus's own order, a long stretch on one topic would pull all frequent words its way.

    A large corpus may lie on disk, so it is taken a few hundred random stretches at a time.
    """
    random, near, far = np.random.default_rng(key), max(NEAR_TOKENS // chunk_size, 1), FAR_TOKENS // chunk_size
    if turns <= far:
        return random.permutation(turns)
    order = (random.permutation(-(-turns // near))[:, None] * near + np.arange(near)).ravel()
    order = order[order < turns]
    for start in range(0, turns, far):
        random.shuffle(order[start : start + far])
    return order


class Crew:
    def __init__(self, plan: Plan, workers: int) -> None:
        self.plan, self.threads = plan, thread_count(workers)
        self._build = kernels.build
        self._workers = [self._build.Worker(plan) for _ in range(workers)]
        self._pool = ThreadPoolExecutor(self.threads)
        self._order: tuple[int, np.ndarray] | None = None

    def __enter__(self) -> "Crew":
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def advance(
        self, epoch: Epoch, progress: Progress | None = None, deadline: float = math.inf, share: float = 1.0
    ) -> bool:
        """Train until this share of the epoch is done, or `time.monotonic` passes the deadline. True if the former."""
        settings, end = self.plan.settings, round(share * self.plan.turns)
        self._run(epoch, end, (settings.rate_at(epoch.index), settings.rate_at(epoch.index + 1)), progress, deadline)
        if progress and epoch.turn == self.plan.turns:
            progress(epoch.index + 1, epoch.tokens)
        return epoch.turn >= end

    def measure(self) -> Epoch:
        """A pass that changes nothing, with the same random choices each time."""
        epoch = Epoch(0, -1)
        self._run(epoch, self.plan.turns, (0.0, 0.0), None, math.inf)
        return epoch

    def _run(self, epoch: Epoch, end: int, rates: tuple[float, float], progress: Progress | None, until: float) -> None:
        """Take the turns from the epoch's next up to `end`. Over the whole epoch, the rate goes between `rates`."""
        plan = self.plan
        epoch.tokens = plan.feed.n_tokens
        if not 0 <= epoch.turn <= end:
            raise ValueError(f"an epoch of {plan.turns} turns cannot go on from turn {epoch.turn}")

        def report(turn: int) -> None:
            if progress:
                progress(epoch.index + turn / plan.turns, epoch.tokens)

        while epoch.turn < end:
            part = bisect_right(plan.part_turns, epoch.turn) - 1
            first, stop = plan.part_turns[part : part + 2]
            key = (plan.settings.seed * 0x9E3779B97F4A7C15 + epoch.number * 0xD1B54A32D192ED03 + part) % 2**64
            leg = Leg(
                order=self._take_part(part, key),
                control=aligned_zeros(self._build.control_size, np.int64),
                key=key,
                start=epoch.turn - first,
                end=min(end, stop) - first,
                first_rate=float(np.interp(first, [0, plan.turns], rates)),
                last_rate=float(np.interp(stop, [0, plan.turns], rates)),
            )
            epoch.turn = first + self._run_leg(leg, first, report, until)
            self._collect_totals(epoch)
            if time.monotonic() >= until:
                break
            if epoch.turn < end:
                report(epoch.turn)

    def _take_part(self, part: int, key: int) -> np.ndarray:
        """Hand the workers a part of the epoch, and return the order of its chunks."""
        if self._order is None or self._order[0] != key:
            data = self.plan.feed.part(part)
            for worker in self._workers:
                worker.take_part(data)
            turns = self.plan.part_turns[part + 1] - self.plan.part_turns[part]
            self._order = key, shuffled_chunks(turns, self.plan.chunk_size, key)
        return self._order[1]

    def _run_leg(self, leg: Leg, first_turn: int, report: Callable[[int], None], until: float) -> int:
        """Run the workers until the leg ends or the time is up. Returns the leg's next turn."""
        build = self._build
        control = leg.control
        control[build.cursor_at] = leg.start
        matrix_ends = [table.end for table in self.plan.tables if table is not None]
        for matrix_end in matrix_ends:
            matrix_end.copy_in()

        runs = []
        try:
            for thread in range(self.threads):
                if self.plan.turns_per_round:
                    runs.append(self._pool.submit(build.run_in_rounds, self._workers, leg, thread, self.threads))
                else:
                    runs.append(self._pool.submit(self._workers[thread].run_freely, leg))
            while wait(runs, timeout=0.1).not_done:
                control[build.pause_at] = time.monotonic() >= until
                report(first_turn + min(int(control[build.cursor_at]), leg.end))
        finally:
            control[build.stop_at] = 1
            wait(runs)
            if leg.first_rate or leg.last_rate:
                for matrix_end in matrix_ends:
                    matrix_end.copy_out()

        for run in runs:
            run.result()
        return min(int(control[build.cursor_at]), leg.end)

    def _collect_totals(self, epoch: Epoch) -> None:
        for worker in self._workers:
            if worker.diverged:
                raise DivergenceError(self.plan.settings.alpha)
            for name in TOTALS:
                setattr(epoch, name, getattr(epoch, name) + getattr(worker, name))
                setattr(worker, name, 0)
