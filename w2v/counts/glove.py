"""Fitting GloVe's vectors to co-occurrence counts.

The words are dealt into groups, which cut the matrix into blocks. Blocks that share no rows and no columns are fitted
at the same time (Gemulla et al. 2011), so threads never meet, a block's rows stay in the cache, and the result does
not depend on the number of threads.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from w2v import kernels
from w2v.corpus.collecting import Spool
from w2v.counts.rows import Batch, stacked
from w2v.kernels.matrices import aligned_zeros, check_fits, padded_width, with_random_rows
from w2v.threads import map_in_order

GROUPS = 32
MOST_WORDS_FOR_UNSEEN = 500
UNSEEN_COUNT = 1.0
CELL = np.dtype([("row", np.int32), ("column", np.int32), ("log_count", np.float32)])


def dealt(n_words: int) -> np.ndarray:
    """The words in the order of their groups. Rows and columns must come in this order."""
    return np.argsort(np.arange(n_words) % GROUPS, kind="stable")


def with_unseen_pairs(rows: Iterable[Batch], n_words: int) -> Iterable[Batch]:
    """For a small vocabulary, the rows with the smallest count, or at most 1, in place of each 0.

    GloVe fits only the pairs that occur. Among a few words those may all have about the same count, which the biases
    explain, and then nothing but the pairs that never occur tells the words apart.
    """
    if n_words > MOST_WORDS_FOR_UNSEEN:
        return rows
    counts = stacked(rows, n_words, np.float32).toarray()
    if not counts.any():
        return []
    counts[counts == 0] = min(UNSEEN_COUNT, counts[counts > 0].min())
    columns = np.tile(np.arange(n_words, dtype=np.int32), n_words)
    return [(counts.ravel(), columns, np.arange(n_words + 1) * n_words)]


class Blocks:
    """The cells, which past the memory budget lie in a temporary file. Each block is a few stretches of it."""

    def __init__(self, rows: Iterable[Batch], n_words: int, threads: int) -> None:
        self._groups, spool = (dealt(n_words) % GROUPS).astype(np.uint16), Spool(CELL)
        self.stretches: list[list[slice]] = [[] for _ in range(GROUPS**2)]
        for cells, sizes in map_in_order(self._sorted, _numbered(rows), threads):
            stops = spool.size + np.cumsum(sizes)
            for block in np.flatnonzero(sizes).tolist():
                self.stretches[block].append(slice(stops[block] - sizes[block], stops[block]))
            spool.append(cells)
        self.cells = spool.array()

    def _sorted(self, numbered: tuple[int, Batch]) -> tuple[np.ndarray, np.ndarray]:
        first, (values, columns, bounds) = numbered
        cells, sizes = np.empty(len(values), CELL), np.diff(bounds)
        cells["row"], cells["column"] = np.repeat(np.arange(first, first + len(sizes), dtype=np.int32), sizes), columns
        cells["log_count"] = np.log(values.astype(np.float32))
        blocks = np.repeat(self._groups[first : first + len(sizes)] * GROUPS, sizes) + self._groups.take(columns)
        return cells.take(np.argsort(blocks, kind="stable")), np.bincount(blocks, minlength=GROUPS**2)


def _numbered(rows: Iterable[Batch]) -> Iterator[tuple[int, Batch]]:
    first = 0
    for batch in rows:
        yield first, batch
        first += len(batch[2]) - 1


class Fit:
    def __init__(self, blocks: Blocks, n_words: int, dim: int, seed: int) -> None:
        width = padded_width(dim, kernels.build.lanes)
        check_fits(4 * n_words, width)
        self.blocks, self.dim, self.random = blocks, dim, np.random.default_rng(seed)
        self.rows = aligned_zeros(4 * n_words * width, np.float32).reshape(2, n_words, 2 * width)
        start = with_random_rows(np.zeros((0, dim), np.float32), np.arange(2 * n_words), seed) / 2
        self.rows[:, :, :dim], self.rows[:, :, width:] = start.reshape(2, n_words, dim), 1
        self.biases = np.tile(np.array([0, 1], np.float32), (2, n_words, 1))

    def epoch(self, x_max: float, power: float, rate: float, threads: int) -> Iterator[float]:
        """Yields the loss of each of GROUPS rounds."""

        def fit(block: int) -> float:
            cells = (self.blocks.cells[stretch] for stretch in self.blocks.stretches[block])
            return sum(
                kernels.build.fit_cells(some, self.rows, self.biases, np.log(x_max), power, rate) for some in cells
            )

        columns = self.random.permutation(GROUPS)
        for turn in self.random.permutation(GROUPS):
            blocks = np.arange(GROUPS) * GROUPS + np.roll(columns, turn)
            yield sum(map_in_order(fit, blocks.tolist(), threads if len(self.blocks.cells) > 1 << 18 else 1))
