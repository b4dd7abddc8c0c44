"""Training on several MPI processes. Each has a replica of every row, and they merge in rounds."""

import math
import time
from collections.abc import Collection
from typing import Any

import numpy as np

from w2v import kernels
from w2v.corpus.encoded import Corpus
from w2v.extras import require
from w2v.settings import Settings
from w2v.training import replicas
from w2v.training.trainer import Trainer
from w2v.training.workers import TOTALS, Crew, Epoch, Progress

ROUNDS = 2560  # in a run, whatever the size of the corpus
LEVELS = 6  # a row is exchanged after every 1, 2, 4, ... 2 ** (LEVELS - 1) rounds
USES_PER_EXCHANGE = 8
BATCH_ROWS = 1 << 15


class Ranks:
    def __init__(self) -> None:
        self.mpi = require("mpi4py.MPI", "mpi")
        self.world = self.mpi.COMM_WORLD
        self.rank, self.size, self.first = self.world.rank, self.world.size, self.world.rank == 0
        self.bytes_exchanged = 0
        """The size of the arrays that training has had added up across the ranks."""

    def add_up(self, array: np.ndarray) -> np.ndarray:
        """In place. Waiting by polling leaves room for signals, and for other ranks on the same core."""
        request = self.world.Iallreduce(self.mpi.IN_PLACE, array)
        while not request.Test():
            time.sleep(0)
        return array

    def gather(self, items: list[Any]) -> list[Any]:
        return [item for part in self.world.allgather(items) for item in part]

    def any(self, flag: bool) -> bool:
        return bool(self.add_up(np.array([flag], np.int64))[0])

    def count(self, corpus: Corpus, min_count: float, keep: Collection[Any]) -> tuple[list[Any], np.ndarray]:
        """Exact totals of the tokens that could reach `min_count`: some rank has at least its share of that."""
        likely = corpus.encoder.keys(np.flatnonzero(corpus.counts * self.size >= min_count))
        keys = list(dict.fromkeys([*self.gather(likely), *keep]))
        counts = self.add_up(np.append(corpus.counts, 0).astype(np.float64)[corpus.encoder.find(keys)])
        return keys, counts if (counts % 1).any() else counts.astype(np.int64)

    def rounds(self, settings: Settings) -> int:
        """In an epoch."""
        return max(ROUNDS // settings.epochs, 4)

    def team(self, trainer: Trainer, crew: Crew) -> "Team":
        if len(set(self.gather([(trainer.settings, kernels.build.lanes)]))) > 1:
            raise ValueError("the ranks have different settings or builds; give them one seed, and set W2V_SIMD alike")
        return Team(self, trainer, crew)


class Team:
    """Stands in for a crew. An epoch's `turn` counts rounds."""

    def __init__(self, ranks: Ranks, trainer: Trainer, crew: Crew) -> None:
        self.ranks, self.crew, self.rounds, self.tables = ranks, crew, trainer.legs, []
        for table, uses in zip(crew.plan.tables, trainer.uses(crew.plan.feed), strict=True):
            if table is not None:
                order = np.argsort(-ranks.add_up(uses), kind="stable")
                due = replicas.schedule(uses[order], self.rounds, USES_PER_EXCHANGE, LEVELS)
                self.tables.append((table, order, table.rows[order], due))

    def exchange(self, level: int) -> None:
        """The lengths of the changes go first, and tell all ranks which rows any has changed."""
        for table, order, merged, due in self.tables:
            for start in range(0, due[level], BATCH_ROWS):
                batch = slice(start, min(start + BATCH_ROWS, due[level]))
                changes = table.rows.take(order[batch], axis=0)
                changes -= merged[batch]
                squares = self.ranks.add_up(np.einsum("ij,ij->i", changes, changes))
                changed = np.flatnonzero(squares)
                totals, result = self.ranks.add_up(changes[changed]), merged[start + changed]
                kernels.build.combine_rows(result, totals, squares[changed], self.ranks.size, table.damped)
                merged[start + changed] = table.rows[order[start + changed]] = result
                self.ranks.bytes_exchanged += squares.nbytes + totals.nbytes

    def advance(self, epoch: Epoch, progress: Progress | None = None, deadline: float = math.inf) -> bool:
        ranks, turn = self.ranks, round(epoch.turn / self.rounds * self.crew.plan.turns)
        own = Epoch(epoch.index, epoch.number * ranks.size + ranks.rank, turn)
        epoch.tokens = int(ranks.add_up(np.array([self.crew.plan.feed.n_tokens]))[0])
        while epoch.turn < self.rounds:
            epoch.turn += 1
            self.crew.advance(own, share=epoch.turn / self.rounds)
            level = (
                LEVELS - 1 if epoch.turn == self.rounds else min((epoch.turn & -epoch.turn).bit_length(), LEVELS) - 1
            )
            self.exchange(level)
            if progress:
                progress(epoch.index + epoch.turn / self.rounds, epoch.tokens)
            if level == LEVELS - 1 and ranks.any(time.monotonic() >= deadline):
                break
        totals = ranks.add_up(np.array([getattr(own, name) for name in TOTALS], np.float64))
        for name, total in zip(TOTALS, totals.tolist(), strict=True):
            setattr(epoch, name, getattr(epoch, name) + total)
        return epoch.turn == self.rounds
