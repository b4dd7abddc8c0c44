"""What the kernel's workers are told."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import ClassVar

import numpy as np

from w2v.kernels.matrices import aligned_zeros
from w2v.settings import Settings
from w2v.training.epoch_data import EpochData
from w2v.training.network import TableName
from w2v.training.replicas import LEVELS, Placement
from w2v.training.sharing import Pace, Sharing


class MatrixEnd:
    """The last rows of a matrix, which the kernel's whole vectors would overrun, and a copy with room after it."""

    def __init__(self, matrix: np.ndarray, width: int) -> None:
        n_rows, dim = matrix.shape
        self.first_row = max(n_rows - (width - 1) // dim, 0)
        self._originals = matrix[self.first_row :].reshape(-1)
        self.copy = aligned_zeros(len(self._originals) + width, np.float32)

    def copy_in(self) -> None:
        """Before the workers start."""
        self.copy[: len(self._originals)] = self._originals

    def copy_out(self) -> None:
        """After they have stopped, and now and then for readers to see."""
        self._originals[:] = self.copy[: len(self._originals)]


@dataclass(frozen=True)
class Table:
    """A weight matrix, and how the workers share it."""

    rows: np.ndarray
    end: MatrixEnd
    locks: np.ndarray | None
    placement: Placement
    damped: bool
    """Whether even two workers' changes are not simply added. One all but solves a node at the top of the words'
    Huffman tree within a chunk, so the sum would overshoot, and the swings would grow until the weights ran away."""
    steadied: int
    """How many of the most used rows two workers keep from swinging to and fro."""


@dataclass(frozen=True)
class ChunkRange:
    """The chunks order[start:stop] of a part of an epoch. Over all of `order`, the rate falls linearly."""

    order: np.ndarray
    control: np.ndarray
    """The counters and flags through which the workers share out the chunks and are stopped."""
    key: int
    """Decides every random draw."""
    start: int
    stop: int
    first_rate: float
    last_rate: float


@dataclass(frozen=True)
class Plan:
    """All that stays the same while the workers go through one epoch's data, or the same data for several."""

    settings: Settings
    data: EpochData
    tables: dict[TableName, Table]
    workers: int
    sharing: Sharing
    pace: Pace
    width: int
    """The dimension, rounded up to whole vectors."""
    n_targets: int
    """The words, contexts or labels that can be predicted."""
    alias: np.ndarray | None
    """The table that negatives are drawn from."""
    links: np.ndarray | None
    """The Huffman tree."""
    ngram_places: np.ndarray | None
    """The place of each of the words' n-gram rows, unless places change while training."""

    levels: ClassVar[int] = LEVELS
    position_rate: ClassVar[float] = 0.02
    """Relative to the rate. Every prediction moves the position weights, and at the full rate they would jitter."""

    @property
    def claiming(self) -> bool:
        """Whether each worker takes a replica of every row that it uses."""
        return self.sharing is Sharing.CLAIMING

    @property
    def merging(self) -> bool:
        """Whether each worker adds its changes to the shared rows by itself."""
        return self.sharing is Sharing.MERGING

    @cached_property
    def part_starts(self) -> list[int]:
        """The chunk at which each part of the epoch starts, and the one at which the last ends."""
        chunks = [-(-size // self.pace.chunk_size) for size in self.data.part_sizes]
        return [0, *accumulate(chunks)]

    @property
    def n_chunks(self) -> int:
        """In an epoch."""
        return self.part_starts[-1]

    @property
    def measure_every(self) -> int:
        """Unless the total loss is asked for, its mean is estimated from some hundreds of chunks."""
        if self.settings.compute_loss:
            return 1
        return min(max(self.n_chunks // 256, 1), 16)

    # Sharing negatives keeps the expected gradient but adds noise, in proportion to the rate. The constants are the
    # most that measured no worse than gensim and fastText; subwords, whose rows are shared too, bear less.

    @property
    def _highest_rate(self) -> float:
        return max(self.settings.alpha, self.settings.min_alpha)

    @property
    def density(self) -> float:
        """Shared negatives for each positive. One of them stands for up to 3 of an input's own."""
        bearable_noise = 0.0625 if self.data.largest_bag > 1 else 0.075
        weight = min(max(bearable_noise / self._highest_rate, 1), 3)
        return self.settings.negative / weight

    @property
    def reuse(self) -> float:
        """The steps that one drawn negative serves."""
        if self.data.largest_bag > 1:
            return 1
        most = 6 if self.settings.sg else 4
        return min(max(most * 0.0275 / self._highest_rate, 1), most)

    @property
    def step_load(self) -> float:
        """The most that the rate times the words in one step may be. Past it, a batched step would overshoot."""
        return 2.5 / (1 + self.settings.negative + 5 * self.settings.hs)
