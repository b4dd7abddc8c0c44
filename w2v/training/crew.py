"""Runs the kernel's workers on threads, while the calling thread shows progress and takes signals."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

import numpy as np

from w2v.threads import thread_count
from w2v.training import kernel
from w2v.training.plan import Leg, Plan
from w2v.training.weights import aligned_zeros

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
        self._build = kernel.build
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
        build, plan, epoch.tokens = self._build, self.plan, self.plan.feed.n_tokens
        key = (plan.settings.seed * 0x9E3779B97F4A7C15 + epoch.number * 0xD1B54A32D192ED03) % 2**64
        if self._order is None or self._order[0] != key:
            self._order = key, shuffled_chunks(plan.turns, plan.chunk_size, key)
        if not 0 <= epoch.turn <= end:
            raise ValueError(f"an epoch of {plan.turns} turns cannot go on from turn {epoch.turn}")
        control = aligned_zeros(build.control_size, np.int64)
        control[build.cursor_at] = epoch.turn
        leg = Leg(self._order[1], control, key, epoch.turn, end, *rates)
        ends = [table.end for table in plan.tables if table is not None]
        for matrix_end in ends:
            matrix_end.copy_in()
        runs = []
        try:
            for thread in range(self.threads):
                if plan.turns_per_round:
                    runs.append(self._pool.submit(build.run_in_rounds, self._workers, leg, thread, self.threads))
                else:
                    runs.append(self._pool.submit(self._workers[thread].run_freely, leg))
            while wait(runs, timeout=0.1).not_done:
                control[build.pause_at] = time.monotonic() >= until
                if progress:
                    progress(epoch.index + min(int(control[build.cursor_at]), end) / max(plan.turns, 1), epoch.tokens)
        finally:
            control[build.stop_at] = 1
            wait(runs)
            if any(rates):
                for matrix_end in ends:
                    matrix_end.copy_out()
        for run in runs:
            run.result()
        epoch.turn = min(int(control[build.cursor_at]), end)
        for worker in self._workers:
            if worker.diverged:
                raise DivergenceError(plan.settings.alpha)
            for name in TOTALS:
                setattr(epoch, name, getattr(epoch, name) + getattr(worker, name))
                setattr(worker, name, 0)
