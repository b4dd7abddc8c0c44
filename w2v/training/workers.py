"""Runs the kernel's workers on threads, while the calling thread shows progress and takes signals."""

import math
import time
from bisect import bisect_right
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from w2v import kernels
from w2v.kernels.matrices import aligned_zeros
from w2v.progress import Progress
from w2v.threads import thread_count
from w2v.training.epoch import DivergenceError, Epoch, Totals
from w2v.training.plan import ChunkRange, Plan
from w2v.training.sharing import Sharing

STRETCH_TOKENS = 1 << 18
SHUFFLED_TOKENS = 1 << 26
SECONDS_BETWEEN_REPORTS = 0.1


def shuffled_chunks(n_chunks: int, chunk_size: int, key: int) -> np.ndarray:
    """A random order of the chunks. In the corpus's own, a long stretch on one topic would pull frequent words its way.

    A large corpus may lie on disk, so it is taken a few hundred random stretches at a time.
    """
    random = np.random.default_rng(key)
    shuffled_together = SHUFFLED_TOKENS // chunk_size
    if n_chunks <= shuffled_together:
        return random.permutation(n_chunks).astype(np.int64, copy=False)
    stretch = max(STRETCH_TOKENS // chunk_size, 1)
    stretch_starts = stretch * random.permutation(math.ceil(n_chunks / stretch))
    order = (stretch_starts[:, None] + np.arange(stretch)).ravel().astype(np.int64, copy=False)
    order = order[order < n_chunks]
    for start in range(0, n_chunks, shuffled_together):
        random.shuffle(order[start : start + shuffled_together])
    return order


class WorkerPool:
    """The workers of one plan, and the threads that run them. Use it in a `with` statement."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._build = kernels.build
        self._workers = [self._build.Worker(plan) for _ in range(plan.workers)]
        self._n_threads = thread_count(plan.workers)
        self._threads = ThreadPoolExecutor(self._n_threads)
        self._part_key: int | None = None
        self._chunk_order = np.zeros(0, np.int64)

    def __enter__(self) -> "WorkerPool":
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown()

    def advance(
        self, epoch: Epoch, progress: Progress | None = None, deadline: float = math.inf, fraction: float = 1.0
    ) -> bool:
        """Train on from where the epoch stands.

        Parameters
        ----------
        epoch : Epoch
            Its position and totals are brought up to date.
        progress : callable, optional
            Told now and then how far the run is.
        deadline : float, optional
            Stop between chunks once `time.monotonic` has passed this.
        fraction : float, default 1
            Stop when this much of the epoch is done.

        Returns
        -------
        bool
            False if the deadline came first.
        """
        settings = self.plan.settings
        epoch.cut_into(self.plan.n_chunks)
        stop = round(fraction * self.plan.n_chunks)
        rates = settings.rate_at(epoch.index), settings.rate_at(epoch.index + 1)
        self._run(epoch, stop, rates, progress, deadline)
        if progress and epoch.position == self.plan.n_chunks:
            progress(epoch.index + 1, epoch.tokens)
        return epoch.position >= stop

    def measure(self) -> Totals:
        """Go through the data without changing anything, and with the same random choices each time."""
        epoch = Epoch(index=0, number=-1)
        self._run(epoch, self.plan.n_chunks, (0.0, 0.0), None, math.inf)
        return epoch.totals

    def _run(
        self, epoch: Epoch, stop: int, rates: tuple[float, float], progress: Progress | None, deadline: float
    ) -> None:
        """Take the chunks from the epoch's position up to `stop`. Over the whole epoch, the rate spans `rates`."""
        plan = self.plan
        epoch.tokens = plan.data.n_tokens
        if not 0 <= epoch.position <= stop:
            raise ValueError(f"an epoch of {plan.n_chunks} chunks cannot go on from chunk {epoch.position}")

        def report(position: int) -> None:
            if progress:
                progress(epoch.index + position / plan.n_chunks, epoch.tokens)

        while epoch.position < stop:
            part = bisect_right(plan.part_starts, epoch.position) - 1
            part_start, part_stop = plan.part_starts[part : part + 2]
            key = (plan.settings.seed * 0x9E3779B97F4A7C15 + epoch.number * 0xD1B54A32D192ED03 + part) % 2**64
            if key != self._part_key:
                self._take_part(part, key)
            chunks = ChunkRange(
                order=self._chunk_order,
                control=aligned_zeros(self._build.control_size, np.int64),
                key=key,
                start=epoch.position - part_start,
                stop=min(stop, part_stop) - part_start,
                first_rate=float(np.interp(part_start, [0, plan.n_chunks], rates)),
                last_rate=float(np.interp(part_stop, [0, plan.n_chunks], rates)),
            )
            epoch.position = part_start + self._run_range(chunks, part_start, report, deadline)
            self._collect_totals(epoch.totals)
            if time.monotonic() >= deadline:
                break
            if epoch.position < stop:
                report(epoch.position)

    def _take_part(self, part: int, key: int) -> None:
        """Hand the workers a part of the epoch, and shuffle its chunks."""
        data = self.plan.data.part(part)
        for worker in self._workers:
            worker.take_part(data)
        n_chunks = self.plan.part_starts[part + 1] - self.plan.part_starts[part]
        self._chunk_order = shuffled_chunks(n_chunks, self.plan.pace.chunk_size, key)
        self._part_key = key

    def _run_range(self, chunks: ChunkRange, part_start: int, report: Callable[[int], None], deadline: float) -> int:
        """Run the workers until the range ends or the time is up. Returns the range's next chunk."""
        build = self._build
        control = chunks.control
        control[build.cursor_at] = chunks.start
        for table in self.plan.tables.values():
            table.end.copy_in()

        runs = []
        try:
            for thread in range(self._n_threads):
                if self.plan.pace.chunks_per_round:
                    run = self._threads.submit(build.run_in_rounds, self._workers, chunks, thread, self._n_threads)
                else:
                    run = self._threads.submit(self._workers[thread].run_freely, chunks)
                runs.append(run)
            while wait(runs, timeout=SECONDS_BETWEEN_REPORTS).not_done:
                control[build.pause_at] = time.monotonic() >= deadline
                self._publish_matrix_ends()
                report(part_start + min(int(control[build.cursor_at]), chunks.stop))
        finally:
            control[build.stop_at] = 1
            wait(runs)
            self._publish_matrix_ends()

        for run in runs:
            run.result()
        return min(int(control[build.cursor_at]), chunks.stop)

    def _publish_matrix_ends(self) -> None:
        if self.plan.sharing is not Sharing.READING:
            for table in self.plan.tables.values():
                table.end.copy_out()

    def _collect_totals(self, totals: Totals) -> None:
        for worker in self._workers:
            if worker.diverged:
                raise DivergenceError(self.plan.settings.alpha)
            totals.add(Totals(*worker.take_totals()))
