"""What the kernel's workers are told."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import ClassVar

import numpy as np

from w2v.kernels.matrices import aligned_zeros
from w2v.settings import Settings
from w2v.training.epoch_data import EpochData
from w2v.training.huffman import Paths
from w2v.training.network import TableName
from w2v.training.replicas import LEVELS, Placement
from w2v.training.sharing import Pace, Sharing

# Sharing negatives keeps the expected gradient but adds noise, in proportion to the rate. These are the most that
# measured no worse than gensim and fastText. Subwords, whose rows are shared too, bear less.
NOISE = 0.075  # the rate times the number of an input's own negatives that a shared one stands for
SUBWORD_NOISE = 0.0625
MOST_NEGATIVE_WEIGHT = 3
WINDOW_OVERLAP = 2.8  # a word is in most of a CBOW tile's windows, and takes each shared negative's pull from them all
TAG_OVERLAP = 6  # a document's tag is in every window of a tile, and has few tiles to average the noise out
INFERRED_TAG_OVERLAP = 9  # the same for a new document, whose tag alone must take up all of the error
MOST_TAG_DENSITY = 4  # times `negative`: then a step has as many negatives as its windows would have alone
USUAL_DIMENSIONS = 100
USUAL_RATE = 0.0275
SKIPGRAM_REUSE = 6  # the steps that one drawn negative serves, up to the usual rate
CBOW_REUSE = 4

TOKENS_AT_ONE_RATE = 10_000  # word2vec and gensim lower the rate in steps of this many

STEP_LOAD = 2.5  # the most that the rate times the outputs of one step may be
PATH_LOAD = 5  # the outputs that a path through the Huffman tree counts as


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
    agreement: float
    """How many workers' changes to a row count in a round where they all agree."""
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
    paths: Paths | None
    """Through the Huffman tree."""
    ngram_places: np.ndarray | None
    """The place of each of the words' n-gram rows, unless places change while training."""

    patience: np.ndarray
    """For each of the first words, the uses for which it keeps its pooled row."""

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

    @property
    def chunks_at_one_rate(self) -> float:
        """How long the rate stays as it is on text. That raises the mean rate of a small corpus, as in gensim."""
        return TOKENS_AT_ONE_RATE / self.pace.chunk_size

    @property
    def density(self) -> float:
        """Shared negatives for each positive. One of them stands for a few of an input's own."""
        bearable_noise = SUBWORD_NOISE if self.data.largest_bag > 1 else NOISE
        weight = min(bearable_noise / self.settings.highest_rate, MOST_NEGATIVE_WEIGHT) * self._room_for_noise
        density = self.settings.negative / max(weight, 1)
        if self.settings.sg or self.data.lists_examples:
            return density
        if "documents" in self.tables:
            overlap = INFERRED_TAG_OVERLAP if self.sharing is Sharing.READING else TAG_OVERLAP
            return min(density * overlap, self.settings.negative * MOST_TAG_DENSITY)
        return density * WINDOW_OVERLAP

    @property
    def _room_for_noise(self) -> float:
        """Relative to the usual dimensions. In more, a shared negative's pull lies less along any other row."""
        room = min(max(self.settings.vector_size / USUAL_DIMENSIONS, 0.2), 3) ** 0.5
        if self.data.largest_bag > 1:
            return min(room, 1)
        return room

    @property
    def reuse(self) -> float:
        """The steps that one drawn negative serves."""
        if self.data.largest_bag > 1:
            return 1
        most = SKIPGRAM_REUSE if self.settings.sg else CBOW_REUSE
        return min(max(most * USUAL_RATE / self.settings.highest_rate, 1), most)

    @property
    def step_load(self) -> float:
        """The most that the rate times the words in one step may be. Past it, a batched step would overshoot."""
        outputs_of_a_word = 1 + self.settings.negative
        if self.settings.hs:
            outputs_of_a_word += PATH_LOAD
        return STEP_LOAD / outputs_of_a_word
