"""A model as the trainer sees it. The kernel trusts this, so whatever a user could have changed is checked here."""

import itertools
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from w2v.kernels.matrices import new_matrix
from w2v.settings import Settings
from w2v.training import huffman
from w2v.training.memo import Memo

TableName = Literal["words", "ngrams", "outputs", "nodes", "positions", "documents"]
MAX_ROWS = 2**31 - 1


def writable(rows: np.ndarray) -> np.ndarray:
    """A matrix that training can change, for a model to keep in place of `rows`.

    That is `rows` itself, unless they are quantised, of integers, or read-only as a mapped file is. What is no matrix
    at all is returned too, for `Network.check` to name.
    """
    if isinstance(rows, np.ndarray) and rows.flags.writeable and rows.dtype.kind == "f":
        return rows
    if np.ndim(rows) != 2:
        return rows
    values = np.asarray(rows)
    return new_matrix(len(values), values.shape[1], values)


def row_locks(name: str, lockf: ArrayLike, n_rows: int) -> np.ndarray | None:
    """The share of its updates that each row takes, or None if all take the whole.

    Parameters
    ----------
    name : str
        The matrix's name for users, whose locks are its `_lockf`.
    lockf : array-like
        One share for all rows, or one for each.
    n_rows : int
        The rows of the matrix.
    """
    locks = np.asarray(lockf, np.float32).ravel()
    if (locks == 1).all():
        return None
    if len(locks) not in (1, n_rows):
        raise ValueError(f"{name}_lockf has {len(locks)} values; give one, or one for each of {n_rows} rows")
    return np.broadcast_to(locks, n_rows).copy()


@dataclass(frozen=True)
class Weights:
    """One weight matrix of a model."""

    name: str
    """What users call it, for messages."""
    rows: np.ndarray
    """For training, what `writable` returned."""
    locks: np.ndarray | None = None
    """What `row_locks` returned."""

    def check(self, n_rows: int, dim: int) -> None:
        """Raise unless there are at least that many rows of that dimension."""
        shape = np.shape(self.rows)
        if len(shape) != 2 or shape[0] < n_rows or shape[1] != dim:
            found = f"has the shape {shape}" if shape else "is not an array"
            raise ValueError(
                f"{self.name} {found}, but training needs ({n_rows}, {dim}); "
                "add words with build_vocab(..., update=True), and choose the losses before building the vocabulary"
            )
        if self.locks is not None and len(self.locks) < n_rows:
            raise ValueError(f"{self.name}_lockf has {len(self.locks)} values; give one for each of {n_rows} rows")

    def read(self) -> np.ndarray:
        """The rows as the kernel takes them: the array itself if it is contiguous float32, and otherwise a copy."""
        return np.require(self.rows, np.float32, ["C_CONTIGUOUS", "ALIGNED"])

    @contextmanager
    def lend(self) -> Iterator[np.ndarray]:
        """The rows for the kernel to change. An array of another type or layout gets the result at the end."""
        if not isinstance(self.rows, np.ndarray) or not self.rows.flags.writeable:
            raise ValueError(f"{self.name} is read-only, so it cannot be trained")
        rows = self.read()
        try:
            yield rows
        finally:
            if not np.may_share_memory(rows, self.rows):
                self.rows[...] = rows


@dataclass(frozen=True)
class Memos:
    """What a model keeps from run to run, because working it out would take longer than a small run does."""

    negatives: Memo[tuple[np.ndarray, np.ndarray | None]] = field(default_factory=Memo)
    """Each word's chance to be drawn, and the table to draw from."""
    paths: Memo[huffman.Paths] = field(default_factory=Memo)


@dataclass(frozen=True)
class Network:
    """The arrays that a run trains, and what it must know about their rows. A part that is not used is None."""

    n_inputs: int
    """The rows of `words` that are in use."""
    counts: np.ndarray
    """Of the words, contexts or labels that are predicted."""
    words: Weights
    """The input rows."""
    outputs: Weights | None = None
    """The rows of what is predicted, for negative sampling, softmax and one-vs-all."""
    nodes: Weights | None = None
    """The rows of the nodes of `tree`, for hierarchical softmax."""
    tree: np.ndarray | None = None
    keys: Sequence[Hashable] | None = None
    """The words, for a model that learns from windows."""
    key_rows: Mapping[Hashable, int] | None = None
    """The row of each of the `keys`, if the model has that at hand."""
    ngrams: Weights | None = None
    """More input rows. Word i is pooled with the rows ngram_rows[ngram_offsets[i]:ngram_offsets[i + 1]]."""
    ngram_rows: np.ndarray | None = None
    ngram_offsets: np.ndarray | None = None
    positions: Weights | None = None
    """CBOW's factors for each offset in the window."""
    documents: Weights | None = None
    """Doc2Vec's input rows for tags."""
    tag_rows: Mapping[Hashable, int] | None = None
    """Each tag's row among the `documents`."""
    padding_row: int = -1
    """The word that fills a concatenated window past the ends of a document."""
    memos: Memos = field(default_factory=Memos)

    @property
    def tables(self) -> dict[TableName, Weights]:
        """The weight matrices that are in use, by name."""
        every: dict[TableName, Weights | None] = {
            "words": self.words,
            "ngrams": self.ngrams,
            "outputs": self.outputs,
            "nodes": self.nodes,
            "positions": self.positions,
            "documents": self.documents,
        }
        return {name: weights for name, weights in every.items() if weights is not None}

    def rows_needed(self, settings: Settings) -> dict[TableName, int]:
        """How many rows each of the `tables` must have."""
        n_ngram_rows = 0
        if self.ngram_rows is not None:
            n_ngram_rows = int(self.ngram_rows.max(initial=-1)) + 1
        needed: dict[TableName, int] = {
            "words": self.n_inputs,
            "ngrams": n_ngram_rows,
            "outputs": len(self.counts) * settings.spread,
            "nodes": len(self.counts) - 1,
            "positions": 2 * settings.window + 1,
            "documents": len(self.tag_rows or ()),
        }
        return {name: needed[name] for name in self.tables}

    def check(self, settings: Settings) -> None:
        """Raise ValueError if the kernel could not safely train this network with these settings."""
        if self.keys is not None and self.counts.shape != (len(self.keys),):
            raise ValueError(f"there are {len(self.keys)} words but {len(self.counts)} counts")
        if not (np.isfinite(self.counts) & (self.counts >= 0)).all():
            raise ValueError("the counts must be numbers of 0 or more")
        if self.nodes and (self.tree is None or not huffman.is_tree(self.tree, len(self.counts))):
            raise ValueError("the Huffman tree does not fit the vocabulary; add words with build_vocab(update=True)")
        if self.ngram_rows is not None and self.ngram_rows.min(initial=0) < 0:
            raise ValueError("an n-gram has a negative row")

        tables = self.tables
        for name, n_rows in self.rows_needed(settings).items():
            if n_rows > MAX_ROWS:
                raise ValueError(f"a matrix of {n_rows:,} rows is over {MAX_ROWS:,}; shrink the vocabulary")
            is_output = name in ("outputs", "nodes")
            tables[name].check(n_rows, settings.hidden_size if is_output else settings.vector_size)

        arrays = [weights for weights in tables.values() if isinstance(weights.rows, np.ndarray)]
        for first, second in itertools.combinations(arrays, 2):
            if np.may_share_memory(first.rows, second.rows):
                raise ValueError(f"{first.name} and {second.name} share memory, but training needs a copy of each")
