"""Building, saving and loading an approximate index."""

import hashlib
import operator
from typing import NamedTuple

import numpy as np

from w2v.formats.saveable import Fields, Saveable
from w2v.formats.usearch_graph import check_graph
from w2v.threads import available_cores
from w2v.vectors import search
from w2v.vectors.graph_index import BATCH_ROWS, GraphIndex
from w2v.vectors.keyed import VectorsLike, as_vectors

PROBES = 1000
DEPTH = 10
"""Recall is that of this many true neighbours."""
NARROWEST = 16
WIDEST = 4096
MARGIN = 0.25
"""Tuning aims this fraction of the way from the recall asked for to 1, so that other rows reach it too."""
TIE = 1e-5


class _Probes(NamedTuple):
    """Rows on which recall is measured."""

    rows: np.ndarray
    vectors: np.ndarray
    true_scores: np.ndarray
    """The cosines of each one's true neighbours, with itself among them."""


def _probes(vectors: np.ndarray, rows: np.ndarray) -> _Probes:
    _, true_scores = search.nearest(vectors, vectors[rows], DEPTH + 1)
    return _Probes(rows, vectors[rows], true_scores)


def _digest(graph: np.ndarray) -> str:
    return hashlib.sha256(graph.data).hexdigest()


class ApproximateIndex(GraphIndex, Saveable, kind="ApproximateIndex"):
    """An index for quick, approximate searches over a copy of the vectors as they are now.

    A search with vectors that have changed since is refused. It needs w2v's `ann` extra.

    Parameters
    ----------
    vectors : KeyedVectors or a model
        What to index.
    recall : float, default 0.95
        The search is widened until it finds this fraction of the ten true neighbours.

    Raises
    ------
    ValueError
        If there are fewer than two vectors, some are not finite, or the recall is not over 0 and at most 1.

    Examples
    --------
    >>> index = ApproximateIndex(wv)
    >>> wv.most_similar("kettle", indexer=index, exclude=already_bought)
    """

    unsaved_attributes = ("_direction", "_fingerprints", "_graph", "_sample", "_searching", "_verified")

    recall: float
    """The fraction of the ten true neighbours that it finds, on up to 1,000 rows that did not set the width."""

    def __init__(self, vectors: VectorsLike, recall: float = 0.95) -> None:
        wv = as_vectors(vectors).snapshot()
        if not 0 < recall <= 1 or len(wv) < 2:
            raise ValueError("an index needs two vectors or more, and a recall over 0 and at most 1")
        self.keys = list(wv.index_to_key)
        self._start(wv.vector_size)
        # Threads build a different graph each time, so a small one, which takes no time, is left to one thread.
        threads = available_cores() if len(wv) > BATCH_ROWS else 1
        for start in range(0, len(wv), BATCH_ROWS):
            unit_rows = self._unit(wv.vectors[start : start + BATCH_ROWS])
            rows = np.arange(start, start + len(unit_rows))
            self._graph.add(rows, unit_rows, threads=threads)
            self._fingerprints[rows] = search.cosines(unit_rows, self._direction)

        shuffled = np.random.default_rng(0).permutation(len(wv))
        tuning_rows, test_rows = np.array_split(shuffled[: 2 * PROBES], 2)
        tuning = _probes(wv.vectors, tuning_rows)
        aim = recall + MARGIN * (1 - recall)
        self.width = NARROWEST
        while self._measure_recall(tuning) < aim and self.width < WIDEST:
            self.width += self.width // 2
        self.recall = self._measure_recall(_probes(wv.vectors, test_rows))

    def _measure_recall(self, probes: _Probes) -> float:
        """A row that ties with the tenth is as good. A row is not its own neighbour."""
        k = probes.true_scores.shape[1]
        rows, scores = self.nearest(probes.vectors, k)
        is_near_enough = scores >= probes.true_scores[:, -1:] - TIE
        is_another = rows != probes.rows[:, None]
        hits = np.count_nonzero(is_near_enough & is_another, axis=1)
        return float(np.minimum(hits / (k - 1), 1).mean())

    def __repr__(self) -> str:
        return f"ApproximateIndex<{len(self.keys)} keys, recall@{DEPTH}={self.recall:.3f}>"

    def describe(self) -> dict[str, object]:
        """Return the main facts about the index by name, as `w2v info` and notebooks show them."""
        return super().describe() | {"keys": len(self.keys), "recall": self.recall}

    def to_fields(self) -> Fields:
        graph = np.frombuffer(self._graph.save(), np.uint8)
        return super().to_fields() | {"graph": graph, "sha256": _digest(graph)}

    def set_fields(self, fields: Fields) -> None:
        # USearch trusts the bytes of a graph, so they are checked first: in a copy, which nobody else can change.
        content = bytearray(fields["graph"].data)
        graph = np.frombuffer(content, np.uint8)
        if _digest(graph) != fields["sha256"]:
            raise ValueError("its graph is damaged")
        self.keys = list(fields["keys"])
        self.width = min(operator.index(fields["width"]), 2 * WIDEST)
        self.recall = float(fields["recall"])
        if self.width < 1:
            raise ValueError(f"its search has the width {self.width}")
        vectors, rows = check_graph(graph, len(self.keys))
        self._start(vectors.shape[1])
        self._fingerprints[rows] = search.cosines(vectors, self._direction)
        self._graph.load(content)
