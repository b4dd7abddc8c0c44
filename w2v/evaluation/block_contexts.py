"""The company that each word keeps in each block of a corpus, as the sum of its neighbouring words' vectors.

All the sums use one table of vectors. So two corpora need no rotation onto each other, a mean does not depend on how
often the word occurs, and a re-split of the blocks needs no new training.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.counts import rows
from w2v.kernels.pooling import pool
from w2v.vectors import Key, search

HALF_WEIGHT_FREQUENCY = 0.01
"""A neighbouring word that makes up this share of the text counts half. More frequent words say even less."""
WHITENING_POWER = 0.25
"""Each direction is divided by its variance to this power, so that a few broad topics do not drown out the rest."""
LEAST_VARIANCE_SHARE = 1e-6


class ContextTable(NamedTuple):
    """What a word adds to the context of the words around it."""

    keys: Sequence[Key]
    rows: np.ndarray
    """For each key, its vector times its weight, and in the last column that weight."""
    window: int
    """The greatest distance at which a word counts. Nearer words count for more."""


def context_table(keys: Sequence[Key], vectors: np.ndarray, counts: np.ndarray, window: int) -> ContextTable:
    """Return the table for a model's vectors. The mean context of the whole text is 0."""
    frequencies = counts / counts.sum()
    weights = HALF_WEIGHT_FREQUENCY / (HALF_WEIGHT_FREQUENCY + frequencies)
    shares = frequencies * weights
    shares /= shares.sum()

    directions = search.unit(vectors - vectors.mean(axis=0)).astype(np.float64)
    directions -= shares @ directions
    variances, axes = np.linalg.eigh(directions.T @ (directions * shares[:, None]))
    variances = np.maximum(variances, LEAST_VARIANCE_SHARE * variances.max())
    whitened = directions @ (axes / variances**WHITENING_POWER)
    weighted = np.column_stack([whitened * weights[:, None], weights])
    return ContextTable(keys, np.ascontiguousarray(weighted, np.float32), window)


def context_sums(block: Corpus, table: ContextTable, threads: int) -> np.ndarray:
    """Return for each of the table's keys the sum of the table's rows over its neighbouring words in a block.

    A word is no part of its own context, or else a word that had only become more frequent would seem to have moved.
    """
    words = rows.as_words(block, table.keys)
    by_distance = rows.distance_weights(table.window, "linear", block.longest)
    sums = []
    for batch in rows.neighbour_rows(words, len(table.keys), by_distance, by_distance, threads):
        sums.append(pool(table.rows, batch.columns, batch.bounds, weights=batch.values.astype(np.float32)))
    return np.concatenate(sums)


def mean_contexts(sums: np.ndarray) -> np.ndarray:
    """Return the mean that each sum of a table's rows stands for, or 0 if it is the sum of none."""
    weights = sums[..., -1:]
    means: np.ndarray = sums[..., :-1] / np.where(weights > 0, weights, 1)
    return means
