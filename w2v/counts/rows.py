"""Counting an encoded corpus into batches of sparse rows, on threads and in bounded memory."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from w2v.corpus._encoder import tally
from w2v.corpus.encoded import Corpus, batches
from w2v.corpus.memory import ArrayBuilder, memory_budget
from w2v.corpus.subsampling import keep_probabilities, word_lookup
from w2v.counts import _sums
from w2v.threads import map_in_order

BATCH_CELLS = 1 << 20
BUDGET_BYTES_PER_POSITION = 32  # a position takes 8 bytes, and a pass's positions may take a quarter of the budget
USES_SPARED_BY_SUBSAMPLING = 1000
WEIGHTINGS = ("flat", "harmonic", "linear")


class Batch(NamedTuple):
    """Some rows of a sparse matrix. Row i has the cells from `bounds[i]` up to `bounds[i + 1]`."""

    values: np.ndarray
    columns: np.ndarray
    bounds: np.ndarray

    @property
    def n_rows(self) -> int:
        return len(self.bounds) - 1


def _refuse_weights(corpus: Corpus) -> None:
    if corpus.weights is not None:
        raise ValueError("counts take no weighted sentences; repeat a sentence to count it several times")


def document_counts(
    corpus: Corpus, bounds: np.ndarray, keys: Sequence[Hashable], threads: int, dtype: DTypeLike
) -> sparse.csr_array:
    """Count each of `keys` in each document. Row i is the tokens from `bounds[i]` up to `bounds[i + 1]`."""
    _refuse_weights(corpus)
    n_words = len(keys)
    ids = corpus.encoder.find(keys)
    in_corpus = ids >= 0
    word_of_id = np.full(len(corpus.encoder) + 1, n_words, np.int32)
    word_of_id[ids[in_corpus]] = np.flatnonzero(in_corpus)

    def count(documents: slice) -> Batch:
        own_bounds = bounds[documents.start : documents.stop + 1]
        return Batch(*_sums.count_documents(corpus.tokens, own_bounds, word_of_id, n_words))

    counted = map_in_order(count, batches(np.diff(bounds), BATCH_CELLS), threads)
    return stacked(counted, n_words, dtype)


def single_pass_keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """Return the chance that subsampling keeps each word, for counts that are made in one pass.

    What one pass drops is never seen, so every word keeps about USES_SPARED_BY_SUBSAMPLING of its uses, or all.
    """
    spared = np.minimum(USES_SPARED_BY_SUBSAMPLING / counts, 1)
    return np.maximum(keep_probabilities(counts, sample), spared)


def as_words(corpus: Corpus, keys: Sequence[Hashable], keep: np.ndarray | float = 1.0, seed: int = 0) -> np.ndarray:
    """Return the tokens as positions in `keys`. Others are removed, and each word stays with the chance in `keep`."""
    _refuse_weights(corpus)
    lookup = word_lookup(corpus, keys, np.broadcast_to(keep, len(keys)))
    random = np.random.default_rng(seed)
    words = ArrayBuilder()
    for tokens in corpus.parts(BATCH_CELLS):
        random_key = int(random.integers(2**63))
        words.append(_sums.keep_words(tokens, lookup, random_key))
    return words.array()


def distance_weights(window: int, weighting: str, longest: int) -> np.ndarray:
    """Return what a neighbour adds at each distance from 1 that the longest sentence has room for."""
    distances = np.arange(1.0, min(window + 1, longest))
    if weighting == "flat":
        return np.ones_like(distances)
    if weighting == "harmonic":
        return 1 / distances
    if weighting == "linear":
        return 1 - (distances - 1) / window
    raise ValueError(f"the weighting is one of {', '.join(WEIGHTINGS)}, not {weighting!r}")


def neighbour_rows(
    words: np.ndarray, n_words: int, before: np.ndarray, after: np.ndarray, threads: int, diagonal: bool = False
) -> Iterator[Batch]:
    """Count each word's neighbours, with the weights `before` and `after` for each distance.

    With `diagonal`, a word counts as a neighbour of its other uses. Each pass over the corpus finds as many words'
    positions as the memory budget allows.
    """

    def count(first_word: int, positions: np.ndarray, bounds: np.ndarray, part: slice) -> Batch:
        own_bounds = bounds[part.start : part.stop + 1]
        first_left_out = -1 if diagonal else first_word + part.start
        return Batch(*_sums.count_neighbours(words, positions, own_bounds, before, after, n_words, first_left_out))

    uses = np.zeros(n_words, np.int64)
    tally(words, uses, 0)
    neighbours_per_use = len(before) + len(after)
    for pass_words in batches(uses, memory_budget() // BUDGET_BYTES_PER_POSITION):
        bounds = np.append(0, np.cumsum(uses[pass_words]))
        positions = _sums.find_positions(words, pass_words.start, bounds)
        parts = batches(uses[pass_words] * neighbours_per_use, 2 * BATCH_CELLS)
        yield from map_in_order(partial(count, pass_words.start, positions, bounds), parts, threads)


def stacked(rows: Iterable[Batch], n_columns: int, dtype: DTypeLike) -> sparse.csr_array:
    """Join batches into one matrix, which past the memory budget lies in temporary files."""
    values = ArrayBuilder(dtype)
    columns = ArrayBuilder(np.int32)
    bounds = [np.zeros(1, np.int64)]
    for batch in rows:
        bounds.append(values.size + batch.bounds[1:])
        values.append(batch.values)
        columns.append(batch.columns)
    index_type = np.int32 if values.size <= np.iinfo(np.int32).max else np.int64
    row_starts = np.concatenate(bounds).astype(index_type)
    shape = (len(row_starts) - 1, n_columns)
    matrix = sparse.csr_array((values.array(), columns.array(), row_starts), shape=shape)
    matrix.has_canonical_format = True
    return matrix
