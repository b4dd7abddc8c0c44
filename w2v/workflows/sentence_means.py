"""Weighing the words of sentences, and pooling their vectors."""

from typing import NamedTuple

import numpy as np

from w2v.kernels.pooling import pool
from w2v.vectors import FastTextKeyedVectors, KeyedVectors
from w2v.vectors.real_counts import real_counts
from w2v.workflows._sentence_rows import unit_mean_factors
from w2v.workflows.sentence_words import SentenceWords

HALF_WEIGHT_SHARE = 3e-4
"""By default, a word that makes up this much of the corpus has half the weight of a rare one."""
HALF_WEIGHT_IN_AVERAGE_KEYS = 10
"""But only one that is also this many times as frequent as the average, which spares the items of a small catalogue."""


class Frequencies(NamedTuple):
    """How to tell the share of its corpus that each key of some vectors has."""

    total: float
    """The sum of the counts, or of what stands in for them."""
    by_rank: bool
    """Whether Zipf's law stands in for the counts."""

    @classmethod
    def of(cls, vectors: KeyedVectors) -> "Frequencies":
        """Return those of some vectors."""
        counts = real_counts(vectors)
        ranks = np.arange(1, len(vectors) + 1)
        if counts is None:  # Zipf's law is the best guess
            return cls(float((1 / ranks).sum()), by_rank=True)
        return cls(float(counts.sum()), by_rank=False)

    def weights(self, rows: np.ndarray, vectors: KeyedVectors, half_weight_share: float) -> np.ndarray:
        """Return the smooth inverse frequency of each row. It is 1 for the row -1, and for keys without a count."""
        counts = vectors.expandos.get("count")
        if not self.total:
            return np.ones(len(rows))
        if self.by_rank or counts is None:
            of_rows = 1 / np.where(rows >= 0, rows + 1, np.inf)
        else:
            of_rows = np.where((rows >= 0) & (rows < len(counts)), counts.take(rows, mode="clip"), 0)
        half_weight_count = half_weight_share * self.total
        return half_weight_count / np.add(half_weight_count, of_rows, dtype=np.float64)


def usual_weights(found: SentenceWords, vectors: KeyedVectors, frequencies: Frequencies) -> np.ndarray:
    """Return the default weight of each word. Keys with neither counts nor the order of a file all weigh the same."""
    if "count" in vectors.expandos:
        average_share = 1 / max(len(vectors), 1)
        half_weight_share = max(HALF_WEIGHT_SHARE, HALF_WEIGHT_IN_AVERAGE_KEYS * average_share)
        weights = frequencies.weights(found.rows, vectors, half_weight_share)
    else:
        weights = np.ones(len(found.rows))
    if isinstance(vectors, FastTextKeyedVectors):
        unknown = np.flatnonzero(found.rows < 0)
        if len(unknown):
            is_noise = ~vectors.are_spelt_familiarly(found.words(unknown))
            weights[unknown[is_noise]] = 0  # scaled to length 1, noise would weigh as much as a rare word
    return weights


def means(found: SentenceWords, vectors: KeyedVectors, weights: np.ndarray | None = None) -> np.ndarray:
    """Return the mean of each sentence's vectors, each times its weight."""
    table, rows = _table(found, vectors)
    factors = None if weights is None else weights.astype(np.float32).take(found.ids)
    return pool(table, rows.take(found.ids), found.bounds, "mean", factors)


def unit_means(found: SentenceWords, vectors: KeyedVectors, weights: np.ndarray) -> np.ndarray:
    """Return the weighted mean of each sentence's vectors, each scaled to length 1 first."""
    table, rows = _table(found, vectors)
    factors = unit_mean_factors(table, rows, weights, found.ids, found.bounds)
    return pool(table, rows.take(found.ids), found.bounds, "sum", factors)


def _table(found: SentenceWords, vectors: KeyedVectors) -> tuple[np.ndarray, np.ndarray]:
    """A contiguous float32 matrix, and the row of each word in it. That is the vectors' own, if it will do."""
    if not isinstance(vectors, FastTextKeyedVectors):  # whose matrix may not have been computed
        matrix = vectors.vectors
        if isinstance(matrix, np.ndarray) and matrix.dtype == np.float32 and matrix.flags.c_contiguous:
            return matrix, found.rows
    unknown = np.flatnonzero(found.rows < 0)
    if len(unknown) == len(found.rows):
        table = vectors.vectors_of(found.words(), prepare=False)  # stemming a stem would change it
    else:
        table = np.ascontiguousarray(vectors.vectors_at(np.maximum(found.rows, 0).tolist()), np.float32)
        if len(unknown):
            table[unknown] = vectors.vectors_of(found.words(unknown), prepare=False)
    return table, np.arange(len(table), dtype=np.int32)
