"""An approximate index, on USearch's HNSW graph."""

import hashlib
import operator
import threading
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from w2v.extras import require
from w2v.formats.saveable import Saveable
from w2v.formats.usearch_graph import CONNECTIVITY, check_graph
from w2v.threads import available_cores
from w2v.vectors import search

if TYPE_CHECKING:
    from w2v.vectors.store import VectorStore

PROBES, DEPTH, BATCH_ROWS, WIDEST = 1000, 10, 2048, 4096
SAMPLED_ROWS = 16
TOLERANCE = 2e-6  # for a cosine that another CPU has rounded differently


class ApproximateIndex(Saveable, kind="ApproximateIndex"):
    """An index for quick, approximate searches over a copy of the vectors as they are now.

    A search with vectors that have changed since is refused.

    Parameters
    ----------
    vectors : KeyedVectors or a model
        What to index.
    recall : float, default 0.95
        The search is widened until it finds this share of the ten true neighbours.
    """

    recall: float
    """The share of the ten true neighbours that it finds, on up to 1,000 rows that did not set the width."""

    def __init__(self, vectors: Any, recall: float = 0.95) -> None:
        wv = getattr(vectors, "wv", vectors).snapshot()
        if not 0 < recall <= 1 or len(wv) < 2:
            raise ValueError("an index needs two vectors or more, and a recall over 0 and at most 1")
        self.keys = list(wv.index_to_key)
        self._start(wv.vector_size)
        for start in range(0, len(wv), BATCH_ROWS):
            rows = self._unit(wv.vectors[start : start + BATCH_ROWS])
            self._graph.add(np.arange(start, start + len(rows)), rows, threads=available_cores())
            self._fingerprints[start : start + len(rows)] = search.cosines(rows, self._direction)
        probes = np.array_split(np.random.default_rng(0).permutation(len(wv))[: 2 * PROBES], 2)
        tuning, test = (
            (rows, wv.vectors[rows], search.nearest(wv.vectors, wv.vectors[rows], DEPTH + 1)) for rows in probes
        )
        self.width = 16
        while self._measure(*tuning) < recall + (1 - recall) / 4 and self.width < WIDEST:
            self.width += self.width // 2
        self.recall = self._measure(*test)

    def _start(self, dim: int) -> None:
        """Make an empty graph, and what goes with it."""
        index_class = require("usearch.index", "ann").Index
        self._graph = index_class(ndim=dim, metric="ip", dtype="f32", connectivity=CONNECTIVITY)
        self._searching = threading.Lock()
        """USearch keeps a search's width and its working memory in the graph, so callers take turns."""
        self._direction = search.unit(np.random.default_rng(0).standard_normal(dim, np.float32))
        self._fingerprints = np.empty(len(self.keys), np.float32)
        """Each row's cosine with `_direction`."""
        self._sample = np.linspace(0, len(self.keys) - 1, SAMPLED_ROWS).astype(np.int64)
        self._verified: tuple[object, weakref.ref[np.ndarray]] | None = None
        """The revision and the matrix of the vectors that were last compared in full."""

    def check(self, wv: "VectorStore", rows: Iterable[int] = ()) -> None:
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
        revision = wv._revision
        keys = wv.index_to_key
        vectors = wv.vectors
        verified = self._verified
        if len(keys) != len(self.keys) or vectors.shape != (len(self.keys), self.vector_size):
            matches = False
        elif verified is not None and verified[0] is revision and verified[1]() is vectors:
            chosen = np.concatenate([self._sample, np.fromiter(rows, np.int64)])
            same_keys = all(keys[row] == self.keys[row] for row in chosen.tolist())
            matches = same_keys and self._fits(vectors[chosen], self._fingerprints[chosen])
        else:
            matches = keys == self.keys and self._fits(vectors, self._fingerprints)
        self._verified = (revision, weakref.ref(vectors)) if matches else None
        if not matches:
            raise ValueError(
                "the index was built from other vectors, or they have changed since; "
                "build it again with ApproximateIndex or `w2v index`"
            )

    def _fits(self, vectors: np.ndarray, fingerprints: np.ndarray) -> bool:
        return bool(np.abs(search.cosines(vectors, self._direction) - fingerprints).max() <= TOLERANCE)

    def __repr__(self) -> str:
        return f"ApproximateIndex<{len(self.keys)} keys, recall@{DEPTH}={self.recall:.3f}>"

    @property
    def vector_size(self) -> int:
        """The dimension of the vectors that it holds."""
        return len(self._direction)

    def _unit(self, rows: Any) -> np.ndarray:
        rows = search.unit(np.asarray(rows, np.float32))
        if rows.ndim != 2 or rows.shape[1] != self._graph.ndim or not np.isfinite(rows).all():
            raise ValueError(f"the index takes finite vectors of {self._graph.ndim} dimensions")
        return rows

    def _measure(self, rows: np.ndarray, queries: np.ndarray, exact: tuple[np.ndarray, np.ndarray]) -> float:
        """A row that ties with the tenth is as good. A row is not its own neighbour."""
        found, scores = self.nearest(queries, exact[0].shape[1])
        hits = ((scores >= exact[1][:, -1:] - 1e-5) & (found != rows[:, None])).sum(axis=1)
        return float(np.minimum(hits / (found.shape[1] - 1), 1).mean())

    def nearest(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """For each vector, k rows and their cosines, best first. A place that stays empty has the row -1."""
        queries = self._unit(queries)
        k = min(k, len(self.keys))
        rows, scores = np.full((len(queries), k), -1), np.full((len(queries), k), -np.inf, np.float32)
        for start in range(0, len(queries) if k > 0 else 0, BATCH_ROWS):
            batch = slice(start, start + BATCH_ROWS)
            with self._searching:
                self._graph.expansion_search = self.width
                found = self._graph.search(queries[batch], k, threads=min(available_cores(), len(rows[batch])))
            filled = np.arange(k) < np.reshape(getattr(found, "counts", len(found)), (-1, 1))
            keys, distances = (np.atleast_2d(part) for part in (found.keys, found.distances))
            rows[batch][filled], scores[batch][filled] = (
                keys[filled[:, : keys.shape[1]]],
                1 - distances[filled[:, : keys.shape[1]]],
            )
        return rows, scores

    def most_similar(self, vector: Iterable[float], num_neighbors: int) -> list[tuple[Any, float]]:
        """What gensim expects of an `indexer`."""
        rows, scores = (part[0].tolist() for part in self.nearest(np.array([vector]), num_neighbors))
        return [(self.keys[row], score) for row, score in zip(rows, scores, strict=True) if row >= 0]

    def _to_state(self) -> dict[str, Any]:
        graph = np.frombuffer(self._graph.save(), np.uint8)
        return {"keys": self.keys, "width": self.width, "recall": self.recall, "graph": graph, "sha256": _digest(graph)}

    def _from_state(self, state: dict[str, Any]) -> None:
        """USearch trusts the bytes of a graph, so they are checked first: in a copy, which nobody else can change."""
        content = bytearray(state["graph"].data)
        graph = np.frombuffer(content, np.uint8)
        if _digest(graph) != state["sha256"]:
            raise ValueError("its graph is damaged")
        self.keys = list(state["keys"])
        self.width = min(operator.index(state["width"]), 2 * WIDEST)
        self.recall = float(state["recall"])
        if self.width < 1:
            raise ValueError(f"its search has the width {self.width}")
        vectors, rows = check_graph(graph, len(self.keys))
        self._start(vectors.shape[1])
        self._fingerprints[rows] = search.cosines(vectors, self._direction)
        self._graph.load(content)

    def __getstate__(self) -> dict[str, Any]:
        return self._to_state()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._from_state(state)


def _digest(graph: np.ndarray) -> str:
    return hashlib.sha256(graph.data).hexdigest()
