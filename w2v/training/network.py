"""A model as the trainer sees it. The kernel trusts this, so whatever a user could have changed is checked here."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2v.kernels.matrices import new_matrix
from w2v.settings import Settings
from w2v.training import huffman


@dataclass(frozen=True)
class Matrix:
    """Where a model keeps one weight matrix."""

    owner: object
    name: str
    lockf: Any = 1
    """The share of its updates that each row takes, or one share for all."""

    @property
    def array(self) -> Any:
        return getattr(self.owner, self.name, None)

    def check(self, rows: int, dim: int) -> None:
        shape = getattr(self.array, "shape", None)  # quantised rows have one too
        if shape is None or len(shape) != 2 or shape[0] < rows or shape[1] != dim:
            found = "is not an array" if shape is None else f"has the shape {shape}"
            raise ValueError(
                f"{self.name} {found}, but training needs ({rows}, {dim}); "
                "add words with build_vocab(..., update=True), and choose the losses before building the vocabulary"
            )

    def read(self) -> np.ndarray:
        """The rows as the kernel takes them: the array itself if it is contiguous float32, and otherwise a copy."""
        return np.require(self.array, np.float32, ["C_CONTIGUOUS", "ALIGNED"])

    @contextmanager
    def lend(self) -> Iterator[np.ndarray]:
        """The rows for the kernel to change.

        An array of another type or layout gets the result at the end. One that cannot take it, because it is quantised
        or read-only as a mapped file is, gives way to a copy.
        """
        array = self.array
        if not (isinstance(array, np.ndarray) and array.flags.writeable and array.dtype.kind == "f"):
            array = new_matrix(len(array), array.shape[1], np.asarray(array))
            setattr(self.owner, self.name, array)
        rows = self.read()
        try:
            yield rows
        finally:
            if not np.may_share_memory(rows, array):
                array[...] = rows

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
    """A part that the settings do not use is None."""

    n_inputs: int
    counts: np.ndarray
    """Of the words, contexts or labels that are predicted."""
    words: Matrix
    outputs: Matrix | None
    nodes: Matrix | None
    tree: np.ndarray | None
    keys: list[Any] | None = None
    """The words, for a model that learns from windows."""
    ngrams: Matrix | None = None
    ngram_rows: np.ndarray | None = None
    ngram_offsets: np.ndarray | None = None
    positions: Matrix | None = None

    @property
    def matrices(self) -> list[Matrix | None]:
        """In the kernel's order."""
        return [self.words, self.ngrams, self.outputs, self.nodes, self.positions]

    def sizes(self, settings: Settings) -> list[int]:
        """The rows that each matrix must have."""
        n, ngrams = len(self.counts), 0 if self.ngram_rows is None else int(self.ngram_rows.max(initial=-1)) + 1
        sizes = self.n_inputs, ngrams, n * settings.spread, n - 1, 2 * settings.window + 1
        return [size if matrix else 0 for size, matrix in zip(sizes, self.matrices, strict=True)]

    def check(self, settings: Settings) -> None:
        if self.keys is not None and self.counts.shape != (len(self.keys),):
            raise ValueError(f"there are {len(self.keys)} words but {len(self.counts)} counts")
        if not (np.isfinite(self.counts) & (self.counts >= 0)).all():
            raise ValueError("the counts must be numbers of 0 or more")
        if self.nodes and (self.tree is None or not huffman.is_tree(self.tree, len(self.counts))):
            raise ValueError("the Huffman tree does not fit the vocabulary; add words with build_vocab(update=True)")
        if self.ngram_rows is not None and self.ngram_rows.min(initial=0) < 0:
            raise ValueError("an n-gram has a negative row")
        for matrix, rows in zip(self.matrices, self.sizes(settings), strict=True):
            if rows >= 2**31:
                raise ValueError(f"a matrix of {rows:,} rows is past the limit of 2,147,483,647; shrink the vocabulary")
            if matrix:
                matrix.check(rows, settings.vector_size)
        for a, b in itertools.combinations(filter(None, self.matrices), 2):
            plain = isinstance(a.array, np.ndarray) and isinstance(b.array, np.ndarray)
            if plain and np.may_share_memory(a.array, b.array):
                raise ValueError(f"{a.name} and {b.name} share their memory, but training needs a copy of each")
