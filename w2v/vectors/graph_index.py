"""Searching USearch's HNSW graph, once it is known to be of the vectors that are asked."""

import math
import threading
import weakref
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from w2v.extras import require
from w2v.formats.usearch_graph import CONNECTIVITY
from w2v.threads import available_cores
from w2v.vectors import search
from w2v.vectors.keys import Key, Neighbours
from w2v.vectors.store import VectorStore

BATCH_ROWS = 2048
SAMPLED_ROWS = 16
TOLERANCE = 2e-6
"""For a cosine that another CPU has rounded differently."""
ROWS_PER_CANDIDATE = 100
"""An exact search gets through about this many rows while the graph finds one more candidate."""
FEWEST_CANDIDATES = 32
"""The graph looks at about this many candidates, however few are asked for."""
CANDIDATE_GROWTH = 4


class GraphIndex:
    """The part of `ApproximateIndex` that searches."""

    keys: list[Key]
    """The key of each row."""
    width: int
    """How many candidates a search keeps. A wider search is slower, and finds more of the true neighbours."""

    def _start(self, dim: int) -> None:
        """Make an empty graph, and what goes with it."""
        index_class = require("usearch.index", "ann").Index
        self._graph = index_class(ndim=dim, metric="ip", dtype="f32", connectivity=CONNECTIVITY)
        self._searching = threading.Lock()
        """USearch keeps a search's width and its working memory in the graph, so only one caller searches at once."""
        self._direction = search.unit(np.random.default_rng(0).standard_normal(dim, np.float32))
        self._fingerprints = np.empty(len(self.keys), np.float32)
        """Each row's cosine with `_direction`."""
        self._sample = np.linspace(0, len(self.keys) - 1, SAMPLED_ROWS).astype(np.int64)
        self._verified: tuple[object, weakref.ref[np.ndarray]] | None = None
        """The revision and the matrix of the vectors that were last compared in full."""

    @property
    def vector_size(self) -> int:
        """The dimension of the vectors that it holds."""
        return len(self._direction)

    def check(self, wv: VectorStore, rows: Iterable[int] = ()) -> None:
        """Raise ValueError unless this is an index of these vectors as they are now. Searches call it.

        Every key and row is compared the first time, and after the vectors were trained, assigned or added to.
        Other calls compare a few rows, which keeps single queries quick.

        Parameters
        ----------
        wv : KeyedVectors
            The vectors to compare with.
        rows : iterable of int
            Rows to compare in any case, since a program may have written into the matrix.
        """
        revision = wv.revision
        keys = wv.index_to_key
        vectors = wv.vectors
        if not self._has_shape_of(wv):
            matches = False
        elif self._was_verified(revision, vectors):
            chosen = np.concatenate([self._sample, np.fromiter(rows, np.int64)])
            same_keys = all(keys[row] == self.keys[row] for row in chosen.tolist())
            matches = same_keys and self._fits(vectors[chosen], self._fingerprints[chosen])
        else:
            matches = keys == self.keys and self._fits(vectors, self._fingerprints)
        if not matches:
            self._verified = None
            raise ValueError(
                "the index was built from other vectors, or they have changed since; "
                "build it again with ApproximateIndex or `w2v index`"
            )
        self._verified = (revision, weakref.ref(vectors))

    def _has_shape_of(self, wv: VectorStore) -> bool:
        return len(wv) == len(self.keys) and wv.vectors.shape == (len(self.keys), self.vector_size)

    def _was_verified(self, revision: object, vectors: np.ndarray) -> bool:
        verified = self._verified
        if verified is None:
            return False
        verified_revision, verified_matrix = verified
        return verified_revision is revision and verified_matrix() is vectors

    def _fits(self, vectors: np.ndarray, fingerprints: np.ndarray) -> bool:
        differences = search.cosines(vectors, self._direction) - fingerprints
        return bool(np.abs(differences).max() <= TOLERANCE)

    def _unit(self, rows: ArrayLike) -> np.ndarray:
        unit_rows = search.unit(np.asarray(rows, np.float32))
        if unit_rows.ndim != 2 or unit_rows.shape[1] != self.vector_size or not np.isfinite(unit_rows).all():
            raise ValueError(f"the index takes finite vectors of {self.vector_size} dimensions")
        return unit_rows

    def nearest(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Find the rows nearest to some vectors.

        Parameters
        ----------
        queries : ndarray
            The vectors, as rows.
        k : int
            How many rows to find for each.

        Returns
        -------
        rows, cosines : ndarray
            For each query, best first. A place that stays empty has the row -1.

        Raises
        ------
        ValueError
            If the queries have another dimension, or are not finite.
        """
        queries = self._unit(queries)
        k = min(max(k, 0), len(self.keys))
        rows = np.full((len(queries), k), -1)
        scores = np.full((len(queries), k), -np.inf, np.float32)
        if not k:
            return rows, scores
        for start in range(0, len(queries), BATCH_ROWS):
            batch = slice(start, start + BATCH_ROWS)
            self._search_graph(queries[batch], rows[batch], scores[batch])
        return rows, scores

    def _search_graph(self, queries: np.ndarray, rows: np.ndarray, scores: np.ndarray) -> None:
        """Fill in as much of `rows` and `scores` as the graph finds."""
        k = rows.shape[1]
        with self._searching:
            self._graph.expansion_search = self.width
            found = self._graph.search(queries, k, threads=min(available_cores(), len(queries)))
        if len(queries) == 1:  # USearch then returns flat arrays of just what it found
            rows[0, : len(found)] = found.keys
            scores[0, : len(found)] = 1 - found.distances
            return
        is_filled = np.arange(k) < found.counts[:, None]
        rows[is_filled] = found.keys[is_filled]
        scores[is_filled] = 1 - found.distances[is_filled]

    def search(
        self, wv: VectorStore, queries: np.ndarray, k: int, asked_rows: list[int], allowed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return what `nearest` does, among some of the rows, after checking that the index is of these vectors.

        Parameters
        ----------
        wv : KeyedVectors
            The vectors that are asked.
        queries : ndarray
            The vectors to search for, as rows.
        k : int
            How many rows to find for each.
        asked_rows : list of int
            The rows that the queries were made from. They are checked, as are the rows that are found.
        allowed : ndarray of bool, optional
            Whether each row may be found.

        Raises
        ------
        ValueError
            If the index is of other vectors.
        """
        if not self._has_shape_of(wv):
            self.check(wv)
        if allowed is None:
            rows, scores = self.nearest(queries, k)
        else:
            rows, scores = self._nearest_allowed(wv.vectors, queries, max(k, 0), allowed)
        self.check(wv, {*asked_rows, *rows.ravel().tolist()} - {-1})
        return rows, scores

    def _nearest_allowed(
        self, vectors: np.ndarray, queries: np.ndarray, k: int, allowed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Ask the graph for more and more rows and drop the others, until an exact search would be quicker."""
        n_allowed = int(np.count_nonzero(allowed))
        k = min(k, n_allowed)
        rows = np.full((len(queries), k), -1)
        scores = np.full((len(queries), k), -np.inf, np.float32)
        if not k:
            return rows, scores
        # What is excluded, such as what a customer has bought, is often near the query, so twice as many are asked for.
        n_candidates = 2 * math.ceil(k * len(allowed) / n_allowed)
        unanswered = np.arange(len(queries))
        while len(unanswered) and max(n_candidates, FEWEST_CANDIDATES) * ROWS_PER_CANDIDATE < n_allowed:
            candidates, candidate_scores = self.nearest(queries[unanswered], n_candidates)
            is_usable = (candidates >= 0) & allowed[candidates]
            usable_first = np.argsort(~is_usable, axis=1, kind="stable")[:, :k]
            rows[unanswered] = np.take_along_axis(candidates, usable_first, 1)
            scores[unanswered] = np.take_along_axis(candidate_scores, usable_first, 1)
            unanswered = unanswered[is_usable.sum(axis=1) < k]
            n_candidates *= CANDIDATE_GROWTH
        if len(unanswered):
            exact = search.nearest(vectors, queries[unanswered], k, np.flatnonzero(allowed))
            rows[unanswered], scores[unanswered] = exact
        return rows, scores

    def most_similar(self, vector: ArrayLike, num_neighbors: int) -> Neighbours:
        """Return the keys nearest to a vector with their cosines, best first, as gensim expects of an `indexer`.

        Parameters
        ----------
        vector : array_like
            The query.
        num_neighbors : int
            How many keys to return.
        """
        rows, scores = self.nearest(np.array([vector]), num_neighbors)
        pairs = zip(rows[0].tolist(), scores[0].tolist(), strict=True)
        return [(self.keys[row], score) for row, score in pairs if row >= 0]
