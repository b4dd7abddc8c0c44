"""Training on several MPI processes. Each has a replica of every row, and they merge in rounds."""

import math
import time
from collections.abc import Collection, Hashable
from typing import TypeVar

import numpy as np

from w2v import kernels
from w2v.corpus.encoded import Corpus, whole_if_possible
from w2v.extras import require
from w2v.progress import Progress
from w2v.settings import Settings
from w2v.training import replicas
from w2v.training.epoch import Epoch, Totals
from w2v.training.plan import Table
from w2v.training.sharing import choose_agreement
from w2v.training.trainer import Trainer
from w2v.training.workers import WorkerPool

T = TypeVar("T")

ROUNDS = 2560  # in a run, whatever the size of the corpus
LEVELS = 6  # a row is exchanged after every 1, 2, 4, ... 2 ** (LEVELS - 1) rounds
USES_PER_EXCHANGE = 8
BATCH_ROWS = 1 << 15


def rounds_per_epoch(settings: Settings) -> int:
    """How often the ranks exchange their busiest rows in an epoch."""
    return max(ROUNDS // settings.epochs, 4)


class Ranks:
    """The processes of an MPI job, as one of them sees it. Every rank must make the same calls in the same order."""

    def __init__(self) -> None:
        self._mpi = require("mpi4py.MPI", "mpi")
        self._world = self._mpi.COMM_WORLD
        self.rank: int = self._world.rank
        self.size: int = self._world.size
        self.first = self.rank == 0
        self.bytes_exchanged = 0
        """The size of the arrays that training has had added up across the ranks."""

    def add_up(self, array: np.ndarray) -> np.ndarray:
        """Replace the array's values by their sums over all ranks, and return it."""
        request = self._world.Iallreduce(self._mpi.IN_PLACE, array)
        while not request.Test():  # polling leaves room for signals, and for other ranks on the same core
            time.sleep(0)
        return array

    def gather(self, items: list[T]) -> list[T]:
        """The items of all ranks, in the order of the ranks."""
        return [item for items_of_a_rank in self._world.allgather(items) for item in items_of_a_rank]

    def any(self, flag: bool) -> bool:
        """Whether the flag is set on some rank."""
        return bool(self.add_up(np.array([flag], np.int64))[0])

    def count(self, corpus: Corpus, min_count: float, keep: Collection[Hashable]) -> tuple[list[Hashable], np.ndarray]:
        """The tokens in `keep` and those that could reach `min_count`, with their exact counts on all ranks."""
        # A token that reaches it has at least its fair part of that on some rank.
        likely = corpus.encoder.keys(np.flatnonzero(corpus.counts * self.size >= min_count))
        keys = list(dict.fromkeys([*self.gather(likely), *keep]))
        counts_and_zero = np.append(corpus.counts, 0).astype(np.float64)
        counts = self.add_up(counts_and_zero[corpus.encoder.find(keys)])
        return keys, whole_if_possible(counts)


class _ExchangedTable:
    """A weight matrix, and its rows as they were when the ranks last agreed on them."""

    def __init__(self, table: Table, uses: np.ndarray, rounds: int) -> None:
        self.table = table
        self.order = np.argsort(-uses, kind="stable")
        self.agreed = table.rows[self.order]
        self.due = replicas.schedule(uses[self.order], rounds, USES_PER_EXCHANGE, LEVELS)

    def exchange(self, level: int, ranks: Ranks) -> None:
        """Combine all ranks' changes to the rows that are due."""
        for start in range(0, self.due[level], BATCH_ROWS):
            batch = slice(start, min(start + BATCH_ROWS, self.due[level]))
            changes = self.table.rows.take(self.order[batch], axis=0)
            changes -= self.agreed[batch]

            # The lengths of the changes go first, and tell all ranks which rows any has changed.
            squares = ranks.add_up(np.einsum("ij,ij->i", changes, changes))
            changed = np.flatnonzero(squares)
            totals = ranks.add_up(changes[changed])
            ranks.bytes_exchanged += squares.nbytes + totals.nbytes

            combined = self.agreed[start + changed]
            agreement = choose_agreement(ranks.size, self.table.damped)
            kernels.build.combine_rows(combined, totals, squares[changed], agreement)
            self.agreed[start + changed] = combined
            self.table.rows[self.order[start + changed]] = combined


class RankPool:
    """The workers of all ranks. It stands in for a `WorkerPool`, and an epoch's position counts its rounds."""

    def __init__(self, ranks: Ranks, trainer: Trainer, workers: WorkerPool) -> None:
        setups = ranks.gather([(trainer.settings, kernels.build.lanes)])
        if len(set(setups)) > 1:
            raise ValueError("the ranks have different settings or builds; give them one seed, and set W2V_SIMD alike")
        self._ranks = ranks
        self._workers = workers
        self._rounds = trainer.restarts
        self._tables = [
            _ExchangedTable(workers.plan.tables[name], ranks.add_up(uses), self._rounds)
            for name, uses in trainer.uses(workers.plan.data).items()
        ]

    def _level_after(self, rounds_done: int) -> int:
        """Rows up to this level are due: the number of times that 2 divides the rounds, or at the end all."""
        if rounds_done == self._rounds:
            return LEVELS - 1
        lowest_bit = rounds_done & -rounds_done
        return min(lowest_bit.bit_length(), LEVELS) - 1

    def advance(self, epoch: Epoch, progress: Progress | None = None, deadline: float = math.inf) -> bool:
        """Like `WorkerPool.advance`. It stops for a deadline only when all ranks agree on every row."""
        ranks = self._ranks
        plan = self._workers.plan
        own_epoch = Epoch(
            index=epoch.index,
            number=epoch.number * ranks.size + ranks.rank,
            position=round(epoch.position / self._rounds * plan.n_chunks),
        )
        epoch.tokens = int(ranks.add_up(np.array([plan.data.n_tokens]))[0])

        while epoch.position < self._rounds:
            epoch.position += 1
            fraction = epoch.position / self._rounds
            self._workers.advance(own_epoch, fraction=fraction)
            level = self._level_after(epoch.position)
            for table in self._tables:
                table.exchange(level, ranks)
            if progress:
                progress(epoch.index + fraction, epoch.tokens)
            if level == LEVELS - 1 and ranks.any(time.monotonic() >= deadline):
                break

        own = own_epoch.totals
        sums = ranks.add_up(np.array([own.kept, own.predictions, own.measured, own.loss], np.float64))
        kept, predictions, measured, loss = sums.tolist()
        epoch.totals.add(Totals(int(kept), predictions, measured, loss))
        return epoch.position == self._rounds
