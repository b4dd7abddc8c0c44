"""Exact nearest neighbours by cosine, on plain arrays. Nothing is cached, so nothing goes stale."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from w2v import kernels
from w2v.threads import available_cores, in_parts, map_in_order
from w2v.vectors._loops import keep_best, keep_best_analogies, sort_best

BLOCK_ROWS = 4096
BLOCK_QUERIES = 1536
FEW_QUERIES = 8
BYTES_PER_THREAD = 4 << 20


def norms(vectors: np.ndarray) -> np.ndarray:
    vectors = np.asarray(vectors, None if vectors.dtype.kind == "f" and vectors.dtype.itemsize >= 4 else np.float32)
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scaled to length 1 along the last axis. Zeros stay zeros."""
    vectors = np.asarray(vectors)
    lengths = norms(vectors)[..., None]
    return vectors / (lengths + (lengths == 0))


def _blocks(vectors: Any, among: np.ndarray | None = None) -> Iterator[tuple[int, np.ndarray]]:
    for start in range(0, len(vectors if among is None else among), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        yield start, np.ascontiguousarray(vectors[rows if among is None else among[rows]], np.float32)


def cosines(vectors: np.ndarray, query: np.ndarray) -> np.ndarray:
    """Between one vector and each row."""
    if query.shape != vectors.shape[1:]:
        raise ValueError(f"the query has the shape {query.shape}, but the vectors have {vectors.shape[1]} dimensions")
    query, scores = np.ascontiguousarray(unit(query), np.float32), np.empty(len(vectors), np.float32)
    if len(query) < kernels.build.lanes:
        scores[:] = unit(vectors) @ query
    elif isinstance(vectors, np.ndarray) and vectors.dtype == np.float32 and vectors.flags.c_contiguous:
        parts = vectors.nbytes // BYTES_PER_THREAD
        in_parts(lambda rows: kernels.build.cosines(vectors[rows], query, scores[rows]), len(vectors), parts)
    else:
        for start, block in _blocks(vectors):
            kernels.build.cosines(block, query, scores[start : start + len(block)])
    return scores


class Best:
    """The k best rows so far for each of several queries."""

    def __init__(self, queries: int, k: int) -> None:
        self.scores, self.rows = np.empty((queries, k), np.float32), np.empty((queries, k), np.int64)
        self.scores.fill(-np.inf)
        self.rows.fill(-1)

    def offer(self, scores: np.ndarray, first_row: int = 0, first_query: int = 0) -> None:
        queries = slice(first_query, first_query + len(scores))
        if self.rows.size:
            keep_best(np.ascontiguousarray(scores, np.float32), first_row, self.scores[queries], self.rows[queries])

    def ranked(self) -> tuple[np.ndarray, np.ndarray]:
        if self.rows.size:
            sort_best(self.scores, self.rows)
        return self.rows, self.scores


def top(scores: np.ndarray, k: int, excluded: Iterable[int] = ()) -> list[tuple[int, float]]:
    """The best (row, score) pairs, best first. Overwrites the excluded rows' scores."""
    scores[[row for row in excluded if 0 <= row < len(scores)]] = -np.inf
    best = Best(1, min(k, len(scores)))
    best.offer(scores[None])
    rows, found = best.ranked()
    return [(row, score) for row, score in zip(rows[0].tolist(), found[0].tolist(), strict=True) if row >= 0]


def nearest(
    vectors: Any, queries: np.ndarray, k: int, among: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each query, its k nearest rows and their cosines, best first. Rows that are not finite give way to -1.

    `among` lists the rows to search. Besides the result, memory stays within a few blocks for each thread.
    """
    size = len(vectors if among is None else among)
    queries, best = np.ascontiguousarray(unit(queries), np.float32), Best(len(queries), min(k, size))
    if 0 < len(queries) < FEW_QUERIES and among is None:
        best.offer(np.array([cosines(vectors, query) for query in queries]))
        return best.ranked()

    def scan(part: slice) -> None:
        for start, block in _blocks(vectors, among):
            kernels.build.offer_cosines(queries[part], block, (best.scores[part], best.rows[part], start))

    threads = available_cores() if len(queries) * size * queries.shape[1] > 1 << 24 else 1
    step = max(-(-len(queries) // (threads * -(-len(queries) // (threads * BLOCK_QUERIES)) or 1)), 1)
    parts = (slice(first, first + step) for first in range(0, len(queries) if best.rows.size else 0, step))
    list(map_in_order(scan, parts, threads))
    rows, scores = best.ranked()
    return rows if among is None else np.append(among, -1)[rows], scores


def neighbour_graph(vectors: Any, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's k nearest other rows, and their cosines. A pair is scored once, for both.

    Blocks i and j meet in round i + j, so the threads of one round never share a heap.
    """
    n, size = len(vectors), int(np.clip(len(vectors) // (8 * available_cores()), 256, BLOCK_QUERIES))
    best, blocks = Best(n, min(k + 1, n)), [slice(start, start + size) for start in range(0, n, size)]

    def meet(pair: tuple[slice, slice]) -> None:
        (a, b), (queries, rows) = pair, (np.ascontiguousarray(vectors[part], np.float32) for part in pair)
        mirrored = None if a == b else (best.scores[b], best.rows[b], a.start)
        kernels.build.offer_cosines(unit(queries), rows, (best.scores[a], best.rows[a], b.start), mirrored)

    for turn in range(len(blocks)):
        pairs = [(a, blocks[j]) for i, a in enumerate(blocks) if i <= (j := (turn - i) % len(blocks))]
        list(map_in_order(meet, pairs, available_cores()))
    rows, scores = best.ranked()
    others = np.argsort(rows == np.arange(n)[:, None], axis=1, kind="stable")[:, :-1]
    return np.take_along_axis(rows, others, 1), np.take_along_axis(scores, others, 1)


def analogies(vectors: np.ndarray, asked: np.ndarray, k: int, multiply: bool) -> np.ndarray:
    """For each three rows a, b, c: the k best rows by b - a + c, or if `multiply`, by `cosmul`.

    Questions share their words, so each word's cosines are computed once.
    """
    words, triples = np.unique(asked, return_inverse=True)
    queries, best = unit(vectors[words]).astype(np.float32), Best(len(asked), min(k, len(vectors)))
    for start, block in _blocks(vectors) if len(asked) else ():
        keep_best_analogies(queries @ unit(block).T, triples.reshape(-1, 3), multiply, start, best.scores, best.rows)
    return best.ranked()[0]


def cosmul(vectors: np.ndarray, positive: Iterable[np.ndarray], negative: Iterable[np.ndarray]) -> np.ndarray:
    """3CosMul (Levy and Goldberg 2014), with gensim's constant against division by zero."""

    def product(queries: Iterable[np.ndarray]) -> np.ndarray:
        return np.prod([(1 + cosines(vectors, query)) / 2 for query in queries], axis=0)

    return (product(positive) / (product(negative) + 1e-6)).astype(np.float32)


def cluster(vectors: np.ndarray, n_clusters: int, rounds: int = 10) -> np.ndarray:
    """word2vec's k-means: rows are dealt out in turn, then moved to the centroid of unit length that they face."""
    clusters = np.arange(len(vectors)) % n_clusters
    for _ in range(rounds):
        centroids = np.zeros((min(n_clusters, len(vectors)), vectors.shape[1]), np.float32)
        np.add.at(centroids, clusters, vectors)
        clusters = nearest(centroids, vectors, 1)[0][:, 0]
    return clusters
