"""Counting an encoded corpus into batches of sparse rows, on threads and in bounded memory."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from w2v.corpus._encoder import tally
from w2v.corpus.collecting import Spool, memory_budget
from w2v.corpus.encoded import Corpus, batches
from w2v.corpus.subsampling import word_lookup
from w2v.counts import _sums
from w2v.threads import map_in_order

Batch = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The values, columns and bounds of some rows."""

BATCH_CELLS = 1 << 20
WEIGHTINGS = "flat", "harmonic", "linear"


def _refuse_weights(corpus: Corpus) -> None:
    if corpus.weights is not None:
        raise ValueError("counts take no weighted sentences; repeat a sentence to count it several times")


def document_rows(corpus: Corpus, bounds: np.ndarray, keys: Sequence[Any], threads: int) -> Iterator[Batch]:
    _refuse_weights(corpus)
    ids, lookup = corpus.encoder.find(keys), np.full(len(corpus.encoder) + 1, len(keys), np.int32)
    lookup[ids[ids >= 0]] = np.flatnonzero(ids >= 0)

    def count(part: slice) -> Batch:
        return _sums.count_documents(corpus.tokens, bounds[part.start : part.stop + 1], lookup, len(keys))

    return map_in_order(count, batches(np.diff(bounds), BATCH_CELLS), threads)


def as_words(corpus: Corpus, keys: Sequence[Any], keep: Any = 1.0, seed: int = 0) -> np.ndarray:
    """The tokens as places in `keys`. Others are removed, and each word stays with the chance in `keep`."""
    _refuse_weights(corpus)
    lookup, spool, random = (
        word_lookup(corpus, keys, np.broadcast_to(keep, len(keys))),
        Spool(),
        np.random.default_rng(seed),
    )
    for part in corpus.parts(BATCH_CELLS):
        spool.append(_sums.keep_words(part, lookup, int(random.integers(2**63))))
    return spool.array()


def distance_weights(window: int, weighting: str, longest: int) -> np.ndarray:
    """What a neighbour adds at each distance from 1 that a sentence has room for."""
    if weighting not in WEIGHTINGS:
        raise ValueError(f"the weighting is one of {', '.join(WEIGHTINGS)}, not {weighting!r}")
    distances = np.arange(1.0, min(window + 1, longest))
    return {"flat": distances**0, "harmonic": 1 / distances, "linear": 1 - (distances - 1) / window}[weighting]


def neighbour_rows(
    words: np.ndarray, n_words: int, before: np.ndarray, after: np.ndarray, threads: int, itself: bool = False
) -> Iterator[Batch]:
    """A row for each word. Each pass over the corpus finds as many words' positions as the memory budget allows."""

    def count(first: int, positions: np.ndarray, bounds: np.ndarray, part: slice) -> Batch:
        own, skipped = bounds[part.start : part.stop + 1], -1 if itself else first + part.start
        return _sums.count_neighbours(words, positions, own, before, after, n_words, skipped)

    counts = np.zeros(n_words, np.int64)
    tally(words, counts, 0)
    for some in batches(counts, memory_budget() // 32):
        bounds = np.append(0, np.cumsum(counts[some]))
        counter = partial(count, some.start, _sums.find_positions(words, some.start, bounds), bounds)
        yield from map_in_order(counter, batches(counts[some] * (len(before) + len(after)), 2 * BATCH_CELLS), threads)


def stacked(rows: Iterable[Batch], n_columns: int, dtype: Any) -> Any:
    """The batches as one SciPy CSR array, which past the memory budget lies in temporary files."""
    from scipy import sparse

    values, columns, bounds = Spool(dtype), Spool(np.int32), [np.zeros(1, np.int64)]
    for batch in rows:
        bounds.append(values.size + batch[2][1:])
        values.append(batch[0])
        columns.append(batch[1])
    starts = np.concatenate(bounds).astype(np.int32 if values.size < 2**31 else np.int64)
    matrix = sparse.csr_array((values.array(), columns.array(), starts), shape=(len(starts) - 1, n_columns))
    matrix.has_canonical_format = True
    return matrix
