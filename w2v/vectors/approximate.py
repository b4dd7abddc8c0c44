"""An approximate index, on USearch's HNSW graph."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from w2v.extras import require
from w2v.threads import available_cores
from w2v.vectors import search
from w2v.vectors.saveable import Saveable

PROBES, DEPTH, BATCH_ROWS, WIDEST = 1000, 10, 2048, 4096


class ApproximateIndex(Saveable, kind="ApproximateIndex"):
    """Over a copy of the vectors as they are now. Its search is widened until it reaches the wanted `recall`."""

    recall: float
    """The share of the ten true neighbours that it finds, on up to 1,000 rows that did not set the width."""

    def __init__(self, vectors: Any, recall: float = 0.95) -> None:
        wv = getattr(vectors, "wv", vectors)
        if not 0 < recall <= 1 or len(wv) < 2:
            raise ValueError("an index needs two vectors or more, and a recall over 0 and at most 1")
        self.keys = list(wv.index_to_key)
        self._graph = require("usearch.index", "ann").Index(ndim=wv.vector_size, metric="ip", dtype="f32")
        for start in range(0, len(wv), BATCH_ROWS):
            rows = self._unit(wv.vectors[start : start + BATCH_ROWS])
            self._graph.add(np.arange(start, start + len(rows)), rows, threads=available_cores())
        probes = np.array_split(np.random.default_rng(0).permutation(len(wv))[: 2 * PROBES], 2)
        tuning, test = (
            (rows, wv.vectors[rows], search.nearest(wv.vectors, wv.vectors[rows], DEPTH + 1)) for rows in probes
        )
        self.width = 16
        while self._measure(*tuning) < recall + (1 - recall) / 4 and self.width < WIDEST:
            self.width += self.width // 2
        self.recall = self._measure(*test)

    def __repr__(self) -> str:
        return f"ApproximateIndex<{len(self.keys)} keys, recall@{DEPTH}={self.recall:.3f}>"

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
        queries, k, self._graph.expansion_search = self._unit(queries), min(k, len(self.keys)), self.width
        rows, scores = np.full((len(queries), k), -1), np.full((len(queries), k), -np.inf, np.float32)
        for start in range(0, len(queries) if k > 0 else 0, BATCH_ROWS):
            batch = slice(start, start + BATCH_ROWS)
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
        """USearch trusts the bytes of a graph, so damage must be found first."""
        if _digest(state["graph"]) != state["sha256"]:
            raise ValueError("its graph is damaged")
        self.keys, self.width, self.recall = state["keys"], min(state["width"], 2 * WIDEST), state["recall"]
        self._graph = require("usearch.index", "ann").Index.restore(bytearray(state["graph"]))
        if len(self._graph) != len(self.keys):
            raise ValueError("the graph does not fit the keys")

    def __getstate__(self) -> dict[str, Any]:
        return self._to_state()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._from_state(state)


def _digest(graph: np.ndarray) -> str:
    return hashlib.sha256(graph.data).hexdigest()
