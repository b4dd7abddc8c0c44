"""Everything the kernel is told. It trusts this, so whatever a user could have changed is checked here."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2v.train import huffman
from w2v.train.replicas import LEVELS
from w2v.train.settings import Settings


@dataclass(frozen=True)
class Matrix:
    """Where a model keeps one weight matrix."""

    owner: object
    name: str
    lockf: Any = 1
    """The share of its updates that each row takes, or one share for all."""

    def check(self, rows: int, dim: int) -> None:
        array = getattr(self.owner, self.name, None)
        if not isinstance(array, np.ndarray) or array.ndim != 2 or len(array) < rows or array.shape[1] != dim:
            found = f"has the shape {array.shape}" if isinstance(array, np.ndarray) else "is not an array"
            raise ValueError(
                f"{self.name} {found}, but training needs ({rows}, {dim}); "
                "add words with build_vocab(..., update=True), and choose the losses before building the vocabulary"
            )

    def locks(self, rows: int) -> np.ndarray | None:
        """One factor for each row, or None if they are all 1."""
        locks = np.asarray(self.lockf, np.float32).ravel()
        if (locks == 1).all():
            return None
        if len(locks) not in (1, rows):
            raise ValueError(f"{self.name}_lockf has {len(locks)} values; give one, or one for each of {rows} rows")
        return np.broadcast_to(locks, rows).copy()


@dataclass(frozen=True)
class Network:
    """A model as the trainer sees it. A part that the settings do not use is None."""

    keys: list[Any]
    counts: np.ndarray
    words: Matrix
    outputs: Matrix | None
    nodes: Matrix | None
    tree: np.ndarray | None
    ngrams: Matrix | None = None
    ngram_rows: np.ndarray | None = None
    ngram_offsets: np.ndarray | None = None

    @property
    def matrices(self) -> list[Matrix | None]:
        """In the kernel's order."""
        return [self.words, self.ngrams, self.outputs, self.nodes]

    @property
    def sizes(self) -> list[int]:
        """The rows that each matrix must have."""
        n = len(self.keys)
        return [n, 0 if self.ngram_rows is None else int(self.ngram_rows.max(initial=-1)) + 1, n, n - 1]

    def check(self, dim: int) -> None:
        if self.counts.shape != (len(self.keys),):
            raise ValueError(f"there are {len(self.keys)} words but {len(self.counts)} counts")
        if self.nodes and (self.tree is None or not huffman.is_tree(self.tree, len(self.keys))):
            raise ValueError("the Huffman tree does not fit the vocabulary; add words with build_vocab(update=True)")
        for matrix, rows in zip(self.matrices, self.sizes, strict=True):
            if matrix:
                matrix.check(rows, dim)
        for a, b in itertools.combinations(filter(None, self.matrices), 2):
            if np.may_share_memory(getattr(a.owner, a.name), getattr(b.owner, b.name)):
                raise ValueError(f"{a.name} and {b.name} share their memory, but training needs a copy of each")


@dataclass(frozen=True)
class Table:
    rows: np.ndarray
    locks: np.ndarray | None
    places: np.ndarray
    hot_rows: np.ndarray
    due: np.ndarray


@dataclass(frozen=True)
class Plan:
    settings: Settings
    tables: list[Table | None]
    width: int
    chunk_size: int
    reach: int
    """The widest window that a sentence of the corpus can fill."""
    alias: np.ndarray | None
    links: np.ndarray | None
    ngram_rows: np.ndarray | None
    ngram_places: np.ndarray | None
    ngram_offsets: np.ndarray
    levels: int = LEVELS

    @property
    def largest_bag(self) -> int:
        return 1 + int(np.diff(self.ngram_offsets).max())

    @property
    def stride(self) -> int:
        """A step that visits every radius, and spreads neighbouring ones apart."""
        window = self.settings.window
        return next(n for n in itertools.count(round(0.382 * window)) if math.gcd(n, window) == 1)

    # Sharing negatives keeps the expected gradient but adds noise, in proportion to the rate. The constants are the
    # most that measured no worse than gensim and fastText; subwords, whose rows are shared too, bear less.
    @property
    def _rate(self) -> float:
        return max(self.settings.alpha, self.settings.min_alpha)

    @property
    def negative_weight(self) -> float:
        """How many of an input's own negatives one shared negative stands for, at most."""
        return float(np.clip((0.0625 if self.largest_bag > 1 else 0.075) / self._rate, 1, 3))

    @property
    def reuse(self) -> float:
        """The steps that one drawn negative serves."""
        most = 1 if self.largest_bag > 1 else 6 if self.settings.sg else 4
        return float(np.clip(most * 0.0275 / self._rate, 1, most))

    @property
    def step_load(self) -> float:
        """The most that the rate times the words in one step may be. Past it, a batched step would overshoot."""
        return 2.5 / (1 + self.settings.negative + 5 * self.settings.hs)
