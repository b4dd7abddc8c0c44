"""What the kernel's workers are told."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import ClassVar

import numpy as np

from w2v.kernels.matrices import aligned_zeros
from w2v.settings import Settings
from w2v.training.epoch_data import Feed
from w2v.training.replicas import LEVELS


class MatrixEnd:
    """The last rows of a matrix, which the kernel's whole vectors would overrun, and a copy with room after it."""

    def __init__(self, matrix: np.ndarray, width: int) -> None:
        rows, dim = matrix.shape
        self.first_row = max(rows - (width - 1) // dim, 0)
        self._originals = matrix[self.first_row :].reshape(-1)
        self.copy = aligned_zeros(len(self._originals) + width, np.float32)

    def copy_in(self) -> None:
        self.copy[: len(self._originals)] = self._originals

    def copy_out(self) -> None:
        self._originals[:] = self.copy[: len(self._originals)]


@dataclass(frozen=True)
class Table:
    """A matrix, and the fields of its `Placement`."""

    rows: np.ndarray
    end: MatrixEnd
    locks: np.ndarray | None
    damped: bool
    """Whether even two workers' changes are not simply added. One all but solves a node at the top of the words'
    Huffman tree within a chunk, so the sum would overshoot, and the swings would grow until the weights ran away."""
    steadied: int
    """How many of the most used rows two workers keep from swinging to and fro."""
    places: np.ndarray
    hot_rows: np.ndarray
    due: np.ndarray
    busy: int


@dataclass(frozen=True)
class Leg:
    """The turns from `start` to `end` of a part of an epoch, whose rate goes from `first_rate` to `last_rate`."""

    order: np.ndarray
    control: np.ndarray
    key: int
    start: int
    end: int
    first_rate: float
    last_rate: float


@dataclass(frozen=True)
class Plan:
    settings: Settings
    feed: Feed
    tables: list[Table | None]
    workers: int
    width: int
    chunk_size: int
    n_targets: int
    alias: np.ndarray | None
    links: np.ndarray | None
    ngram_places: np.ndarray | None
    turns_per_round: int
    """For each worker, between merges of all; 0 if the workers run freely."""
    claiming: bool
    """Whether each worker takes a replica of every row that it uses."""
    levels: int = LEVELS
    position_rate: ClassVar[float] = 0.02
    """Relative to the rate. Every prediction moves the position weights, and at the full rate they would jitter."""

    @cached_property
    def part_turns(self) -> list[int]:
        """The turn at which each part of the epoch starts, and the one at which the last ends."""
        chunks = [-(-size // self.chunk_size) for size in self.feed.part_sizes]
        return [0, *accumulate(chunks)]

    @property
    def turns(self) -> int:
        return self.part_turns[-1]

    @property
    def measure_every(self) -> int:
        """Unless the total loss is asked for, its mean is estimated from some hundreds of chunks."""
        return 1 if self.settings.compute_loss else min(max(self.turns // 256, 1), 16)

    # Sharing negatives keeps the expected gradient but adds noise, in proportion to the rate. The constants are the
    # most that measured no worse than gensim and fastText; subwords, whose rows are shared too, bear less.
    @property
    def _rate(self) -> float:
        return max(self.settings.alpha, self.settings.min_alpha)

    @property
    def density(self) -> float:
        """Shared negatives for each positive. One of them stands for up to 3 of an input's own."""
        weight = np.clip((0.0625 if self.feed.largest_bag > 1 else 0.075) / self._rate, 1, 3)
        return self.settings.negative / float(weight)

    @property
    def reuse(self) -> float:
        """The steps that one drawn negative serves."""
        most = 1 if self.feed.largest_bag > 1 else 6 if self.settings.sg else 4
        return float(np.clip(most * 0.0275 / self._rate, 1, most))

    @property
    def step_load(self) -> float:
        """The most that the rate times the words in one step may be. Past it, a batched step would overshoot."""
        return 2.5 / (1 + self.settings.negative + 5 * self.settings.hs)
