"""Exact nearest neighbours by cosine, on plain arrays. Nothing is cached, so nothing goes stale."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from w2v import kernels
from w2v.threads import available_cores, in_parts, map_in_order
from w2v.vectors._loops import keep_best, keep_best_analogies, sort_best
from w2v.vectors.quantized import Matrix

BLOCK_ROWS = 4096
BLOCK_QUERIES = 1536
FEW_QUERIES = 8
"""Fewer queries than this are quicker one by one."""
SHARE_WORTH_GATHERING = 0.25
"""For more of the rows than this, scoring them all is quicker than copying those that are wanted."""
BYTES_PER_THREAD = 4 << 20
PRODUCTS_WORTH_THREADS = 1 << 24
GRAPH_BLOCKS_PER_CORE = 8
SMALLEST_GRAPH_BLOCK = 256
COSMUL_GUARD = 1e-6
"""gensim's constant against division by zero."""


def norms(vectors: Matrix) -> np.ndarray:
    """Return the lengths along the last axis, computed with at least 32 bits."""
    if vectors.dtype.kind == "f" and vectors.dtype.itemsize >= 4:
        floats = np.asarray(vectors)
    else:
        floats = np.asarray(vectors, np.float32)
    return np.sqrt(np.einsum("...i,...i->...", floats, floats))


def unit(vectors: Matrix) -> np.ndarray:
    """Return the vectors scaled to length 1 along the last axis. Zeros stay zeros."""
    vectors = np.asarray(vectors)
    lengths = norms(vectors)[..., None]
    lengths[lengths == 0] = 1
    return vectors / lengths


def _blocks(vectors: Matrix, among: np.ndarray | None = None) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the rows, or those listed in `among`, as the kernels need them. Each block comes with its first place."""
    n_rows = len(vectors) if among is None else len(among)
    for start in range(0, n_rows, BLOCK_ROWS):
        places = slice(start, start + BLOCK_ROWS)
        block = vectors[places] if among is None else vectors[among[places]]
        yield start, np.ascontiguousarray(block, np.float32)


def cosines(vectors: Matrix, query: np.ndarray) -> np.ndarray:
    """Return the cosine between one vector and each row."""
    if query.shape != vectors.shape[1:]:
        raise ValueError(f"the query has the shape {query.shape}, but the vectors have {vectors.shape[1]} dimensions")
    query = np.ascontiguousarray(unit(query), np.float32)
    scores = np.empty(len(vectors), np.float32)
    if len(query) < kernels.build.lanes:
        scores[:] = unit(vectors) @ query
    elif isinstance(vectors, np.ndarray) and vectors.dtype == np.float32 and vectors.flags.c_contiguous:
        matrix = vectors

        def score_part(rows: slice) -> None:
            kernels.build.cosines(matrix[rows], query, scores[rows])

        in_parts(score_part, len(matrix), matrix.nbytes // BYTES_PER_THREAD)
    else:
        for start, block in _blocks(vectors):
            kernels.build.cosines(block, query, scores[start : start + len(block)])
    return scores


def _cosines_among(vectors: Matrix, query: np.ndarray, among: np.ndarray | None) -> np.ndarray:
    if among is None:
        return cosines(vectors, query)
    if len(among) > SHARE_WORTH_GATHERING * len(vectors):
        return cosines(vectors, query)[among]
    return np.concatenate([cosines(block, query) for _, block in _blocks(vectors, among)])


class Best:
    """The k best rows so far for each of several queries, as heaps. An empty place has the row -1."""

    def __init__(self, queries: int, k: int) -> None:
        self.scores = np.empty((queries, k), np.float32)
        self.scores.fill(-np.inf)
        self.rows = np.empty((queries, k), np.int64)
        self.rows.fill(-1)

    def offer(self, scores: np.ndarray, first_row: int = 0, first_query: int = 0) -> None:
        """Keep the best of these scores, which have a row for each query and a column for each row searched."""
        queries = slice(first_query, first_query + len(scores))
        if self.rows.size:
            keep_best(np.ascontiguousarray(scores, np.float32), first_row, self.scores[queries], self.rows[queries])

    def heaps(self, queries: slice, first_row: int) -> tuple[np.ndarray, np.ndarray, int]:
        """Return these queries' heaps as the kernels take them, for a block of rows that starts at `first_row`."""
        return self.scores[queries], self.rows[queries], first_row

    def ranked(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows and their scores, best first. Nothing may be offered afterwards."""
        if self.rows.size:
            sort_best(self.scores, self.rows)
        return self.rows, self.scores


def top(scores: np.ndarray, k: int, excluded: Iterable[int] = ()) -> list[tuple[int, float]]:
    """Return the k best (row, score) pairs, best first. This overwrites the excluded rows' scores."""
    scores[[row for row in excluded if 0 <= row < len(scores)]] = -np.inf
    best = Best(1, min(k, len(scores)))
    best.offer(scores[None])
    rows, best_scores = best.ranked()
    pairs = zip(rows[0].tolist(), best_scores[0].tolist(), strict=True)
    return [(row, score) for row, score in pairs if row >= 0]


def _query_parts(n_queries: int, threads: int) -> list[slice]:
    """Cut the queries into equal parts of at most `BLOCK_QUERIES`, the same number of them for each thread."""
    parts_per_thread = math.ceil(n_queries / (threads * BLOCK_QUERIES))
    part_size = math.ceil(n_queries / (threads * parts_per_thread))
    return [slice(first, first + part_size) for first in range(0, n_queries, part_size)]


def nearest(
    vectors: Matrix, queries: np.ndarray, k: int, among: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each query, its k nearest rows and their cosines, best first.

    `among` lists the rows to search. Rows that are not finite are never found, and a place that stays empty has the
    row -1. Besides the result, memory stays within a few blocks for each thread.
    """
    n_rows = len(vectors) if among is None else len(among)
    queries = np.ascontiguousarray(unit(queries), np.float32)
    best = Best(len(queries), min(k, n_rows))
    if not best.rows.size:
        return best.ranked()
    if len(queries) < FEW_QUERIES:
        best.offer(np.array([_cosines_among(vectors, query, among) for query in queries]))
        return _as_rows(best, among)

    def scan(part: slice) -> None:
        for start, block in _blocks(vectors, among):
            kernels.build.offer_cosines(queries[part], block, best.heaps(part, start))

    threads = available_cores() if queries.size * n_rows > PRODUCTS_WORTH_THREADS else 1
    list(map_in_order(scan, _query_parts(len(queries), threads), threads))
    return _as_rows(best, among)


def _as_rows(best: Best, among: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    places, scores = best.ranked()
    if among is None:
        return places, scores
    return np.where(places >= 0, among[places], -1), scores


def neighbour_graph(vectors: Matrix, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's k nearest other rows, and their cosines. A pair is scored once, for both."""
    n_rows = len(vectors)
    block_size = n_rows // (GRAPH_BLOCKS_PER_CORE * available_cores())
    block_size = min(max(block_size, SMALLEST_GRAPH_BLOCK), BLOCK_QUERIES)
    blocks = [slice(start, start + block_size) for start in range(0, n_rows, block_size)]
    best = Best(n_rows, min(k + 1, n_rows))

    def compare(pair: tuple[slice, slice]) -> None:
        first, second = pair
        queries = unit(np.ascontiguousarray(vectors[first], np.float32))
        block = np.ascontiguousarray(vectors[second], np.float32)
        mirrored = None if first == second else best.heaps(second, first.start)
        kernels.build.offer_cosines(queries, block, best.heaps(first, second.start), mirrored)

    # Blocks i and j are compared in round i + j, so the threads of one round never share a heap.
    for round_number in range(len(blocks)):
        pairs = []
        for i in range(len(blocks)):
            j = (round_number - i) % len(blocks)
            if i <= j:
                pairs.append((blocks[i], blocks[j]))
        list(map_in_order(compare, pairs, available_cores()))

    rows, scores = best.ranked()
    is_itself = rows == np.arange(n_rows)[:, None]
    itself_last = np.argsort(is_itself, axis=1, kind="stable")
    others = itself_last[:, :-1]
    return np.take_along_axis(rows, others, 1), np.take_along_axis(scores, others, 1)


def analogies(vectors: Matrix, asked: np.ndarray, k: int, multiply: bool) -> np.ndarray:
    """Return, for each three rows a, b, c, the k best rows by b - a + c or, if `multiply`, by `cosmul`.

    Questions share their words, so each word's cosines are computed once.
    """
    best = Best(len(asked), min(k, len(vectors)))
    if not len(asked):
        return best.rows
    words, places = np.unique(asked, return_inverse=True)
    triples = places.reshape(-1, 3)
    queries = unit(vectors[words]).astype(np.float32)
    for start, block in _blocks(vectors):
        keep_best_analogies(queries @ unit(block).T, triples, multiply, start, best.scores, best.rows)
    rows, _ = best.ranked()
    return rows


def cosmul(vectors: Matrix, positive: Iterable[np.ndarray], negative: Iterable[np.ndarray]) -> np.ndarray:
    """Return each row's score by 3CosMul (Levy and Goldberg 2014)."""

    def product(queries: Iterable[np.ndarray]) -> np.ndarray:
        shifted_cosines = [(1 + cosines(vectors, query)) / 2 for query in queries]
        return np.prod(shifted_cosines, axis=0)

    scores = product(positive) / (product(negative) + COSMUL_GUARD)
    return scores.astype(np.float32)


def cluster(vectors: np.ndarray, n_clusters: int, rounds: int = 10) -> np.ndarray:
    """Return each row's cluster by word2vec's k-means.

    Row i starts in cluster i modulo `n_clusters`. Each round moves it to the centroid with the highest cosine.
    """
    clusters = np.arange(len(vectors)) % n_clusters
    for _ in range(rounds):
        centroids = np.zeros((min(n_clusters, len(vectors)), vectors.shape[1]), np.float32)
        np.add.at(centroids, clusters, vectors)
        nearest_centroids, _ = nearest(centroids, vectors, 1)
        clusters = nearest_centroids[:, 0]
    return clusters
