"""Fitting GloVe's vectors to co-occurrence counts.

The words are divided into groups, which cut the matrix into blocks. Blocks that have no rows and no columns in common
are fitted at the same time (Gemulla et al. 2011), so threads never meet, a block's rows stay in the cache, and the
result does not depend on the number of threads.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from w2v import kernels
from w2v.corpus.memory import ArrayBuilder
from w2v.counts.rows import Batch, stacked
from w2v.kernels.matrices import aligned_zeros, check_fits, padded_width, with_random_rows
from w2v.threads import map_in_order

GROUPS = 32
MOST_WORDS_FOR_UNSEEN = 500
UNSEEN_COUNT = 1.0
MOST_CELLS_FOR_ONE_THREAD = 1 << 18
CELL = np.dtype([("row", np.int32), ("column", np.int32), ("log_count", np.float32)])


def grouped_order(n_words: int) -> np.ndarray:
    """Return the words in the order of their groups. Rows and columns must come in this order."""
    return np.argsort(np.arange(n_words) % GROUPS, kind="stable")


def with_unseen_pairs(rows: Iterable[Batch], n_words: int) -> Iterable[Batch]:
    """For a small vocabulary, return the rows with the smallest count, or at most 1, in place of each 0.

    GloVe fits only the pairs that occur. Among a few words those may all have about the same count, which the biases
    explain, and then nothing but the pairs that never occur tells the words apart.
    """
    if n_words > MOST_WORDS_FOR_UNSEEN:
        return rows
    counts = stacked(rows, n_words, np.float32).toarray()
    if not counts.any():
        return []
    smallest = counts[counts > 0].min()
    counts[counts == 0] = min(UNSEEN_COUNT, smallest)
    columns = np.tile(np.arange(n_words, dtype=np.int32), n_words)
    bounds = np.arange(n_words + 1) * n_words
    return [Batch(counts.ravel(), columns, bounds)]


class Blocks:
    """The matrix's cells, filed by block. Past the memory budget they lie in a temporary file."""

    cells: np.ndarray
    stretches: list[list[slice]]
    """For each block, the parts of `cells` that it is made of."""

    def __init__(self, rows: Iterable[Batch], n_words: int, threads: int) -> None:
        self._group_of_word = (grouped_order(n_words) % GROUPS).astype(np.uint16)
        self.stretches = [[] for _ in range(GROUPS**2)]
        collected = ArrayBuilder(CELL)
        for cells, block_sizes in map_in_order(self._sort_by_block, _with_first_rows(rows), threads):
            stops = collected.size + np.cumsum(block_sizes)
            starts = stops - block_sizes
            for block in np.flatnonzero(block_sizes).tolist():
                self.stretches[block].append(slice(starts[block], stops[block]))
            collected.append(cells)
        self.cells = collected.array()

    def _sort_by_block(self, numbered: tuple[int, Batch]) -> tuple[np.ndarray, np.ndarray]:
        """A batch's cells in the order of their blocks, and how many each block has."""
        first_row, batch = numbered
        stop_row = first_row + batch.n_rows
        row_sizes = np.diff(batch.bounds)

        cells = np.empty(len(batch.values), CELL)
        cells["row"] = np.repeat(np.arange(first_row, stop_row, dtype=np.int32), row_sizes)
        cells["column"] = batch.columns
        cells["log_count"] = np.log(batch.values.astype(np.float32))

        blocks = np.repeat(self._group_of_word[first_row:stop_row] * GROUPS, row_sizes)
        blocks += self._group_of_word.take(batch.columns)
        order = np.argsort(blocks, kind="stable")
        return cells.take(order), np.bincount(blocks, minlength=GROUPS**2)


def _with_first_rows(rows: Iterable[Batch]) -> Iterator[tuple[int, Batch]]:
    first_row = 0
    for batch in rows:
        yield first_row, batch
        first_row += batch.n_rows


class Factors:
    """The vectors and biases of each word as a row and as a column, which AdaGrad fits to the blocks."""

    def __init__(self, blocks: Blocks, n_words: int, vector_size: int, seed: int) -> None:
        width = padded_width(vector_size, kernels.build.lanes)
        check_fits(4 * n_words, width)
        self._blocks = blocks
        self._vector_size = vector_size
        self._random = np.random.default_rng(seed)

        # Each vector and each bias is followed by its sum of squared gradients, which starts at 1.
        no_rows = np.zeros((0, vector_size), np.float32)
        initial = with_random_rows(no_rows, np.arange(2 * n_words), seed) / 2
        self._rows = aligned_zeros(4 * n_words * width, np.float32).reshape(2, n_words, 2 * width)
        self._rows[:, :, :vector_size] = initial.reshape(2, n_words, vector_size)
        self._rows[:, :, width:] = 1
        self._biases = np.tile(np.array([0, 1], np.float32), (2, n_words, 1))

    def fit_epoch(self, x_max: float, power: float, rate: float, threads: int) -> Iterator[float]:
        """Fit every cell once, in GROUPS rounds, and yield the loss of each round."""
        log_x_max = np.log(x_max)
        if len(self._blocks.cells) <= MOST_CELLS_FOR_ONE_THREAD:
            threads = 1

        def fit_block(block: int) -> float:
            loss = 0.0
            for stretch in self._blocks.stretches[block]:
                cells = self._blocks.cells[stretch]
                loss += kernels.build.fit_cells(cells, self._rows, self._biases, log_x_max, power, rate)
            return loss

        column_groups = self._random.permutation(GROUPS)
        for shift in self._random.permutation(GROUPS):
            blocks = np.arange(GROUPS) * GROUPS + np.roll(column_groups, shift)
            yield sum(map_in_order(fit_block, blocks.tolist(), threads))

    def word_vectors(self) -> np.ndarray:
        """Return the sum of each word's two vectors, in the order of `grouped_order`."""
        return self._rows[:, :, : self._vector_size].sum(axis=0)
