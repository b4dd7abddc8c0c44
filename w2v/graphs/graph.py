"""A graph as sorted lists of neighbours: eight bytes for an undirected edge, and as many again for its weight."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.corpus.aliases import Key
from w2v.graphs._adjacency import find_slots, join_directions, list_neighbours
from w2v.records import RecordError, Remedy

BATCH_EDGES = 1 << 18
HELD_BYTES = 1 << 25
"""More edges than fit in this wait in a temporary file, so that they are never in memory twice."""
LEAST_WEIGHT = 1e-30
GREATEST_WEIGHT = 1e30
UNWEIGHTED = Remedy("to ignore the weights", "weighted", False)


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Named nodes and their edges. `w2v.read_graph` makes one.

    Attributes
    ----------
    encoder : Encoder
        Translates between the nodes' names and their numbers, which are their places in `nodes`.
    offsets, neighbours : ndarray
        The edges from node i lead to neighbours[offsets[i]:offsets[i + 1]], in rising order. An undirected edge is
        listed for both of its nodes.
    weights : ndarray or None
        The weight for each entry of `neighbours`.
    directed : bool
        Whether an edge leads only from its source to its target.
    n_edges : int
        The number of distinct edges.
    notes : tuple of str
        What was decided in reading the graph, such as which column had the weights.
    """

    encoder: Encoder
    offsets: np.ndarray
    neighbours: np.ndarray
    weights: np.ndarray | None
    directed: bool
    n_edges: int
    notes: tuple[str, ...] = ()

    @property
    def n_nodes(self) -> int:
        """The number of nodes, isolated ones included."""
        return len(self.offsets) - 1

    @property
    def nodes(self) -> list[Key]:
        """A new list of the nodes' names, in the graph's own order."""
        return self.encoder.keys(np.arange(self.n_nodes))

    def __repr__(self) -> str:
        direction = "directed" if self.directed else "undirected"
        weighting = "unweighted" if self.weights is None else "weighted"
        return f"Graph<{self.n_nodes:,} nodes, {self.n_edges:,} edges, {direction}, {weighting}>"

    def count_isolated(self) -> int:
        """Return the number of nodes that no edge touches."""
        is_touched = np.diff(self.offsets) > 0
        if self.directed:
            for start in range(0, len(self.neighbours), BATCH_EDGES):
                is_touched[self.neighbours[start : start + BATCH_EDGES]] = True
        return self.n_nodes - int(is_touched.sum())

    def edges(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Return a row with the numbers of each edge's source and target, and the edges' weights if they have any."""
        sources = np.repeat(np.arange(self.n_nodes, dtype=np.uint32), np.diff(self.offsets))
        slots = slice(None) if self.directed else sources <= self.neighbours
        pairs = np.column_stack([sources[slots], self.neighbours[slots]])
        return pairs, None if self.weights is None else self.weights[slots]


class GraphBuilder:
    """Collects edges between the nodes that an encoder has numbered. Use it in a `with` statement."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.notes: list[str] = []
        self._file = tempfile.SpooledTemporaryFile(HELD_BYTES)  # noqa: SIM115  # closed by `__exit__`
        self._sizes: list[int] = []
        self._is_weighted: bool | None = None
        self._n_weightless = 0

    def __enter__(self) -> "GraphBuilder":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def note(self, clause: str) -> None:
        """Record a decision that the user should hear of, once."""
        if clause not in self.notes:
            self.notes.append(clause)

    def add(self, pairs: np.ndarray, weights: np.ndarray | None, place: Callable[[int], str]) -> None:
        """Add rows of two ids, less those of weight 0. `place` says where the edge of a row came from."""
        if not len(pairs):
            return
        is_weighted = weights is not None
        if self._is_weighted not in (None, is_weighted):
            raise RecordError(f"{place(0)}: some of the graph's files have weights, and others do not", UNWEIGHTED)
        self._is_weighted = is_weighted
        if weights is not None:
            _check_weights(weights, place)
            has_weight = weights > 0
            self._n_weightless += len(weights) - int(has_weight.sum())
            pairs = pairs[has_weight]
            weights = weights[has_weight]
        for start in range(0, len(pairs), BATCH_EDGES):
            batch = slice(start, start + BATCH_EDGES)
            self._sizes.append(len(pairs[batch]))
            self._file.write(pairs[batch].astype(np.uint32).tobytes())
            if weights is not None:
                self._file.write(weights[batch].astype(np.float32).tobytes())

    def _batches(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the pairs, with their weights or else an empty array."""
        self._file.seek(0)
        for size in self._sizes:
            pairs = np.frombuffer(self._file.read(8 * size), np.uint32).reshape(size, 2)
            yield pairs, np.frombuffer(self._file.read(4 * size if self._is_weighted else 0), np.float32)

    def _sorted_codes(self, directed: bool) -> np.ndarray:
        codes = np.empty(sum(self._sizes), np.uint64)
        done = 0
        for pairs, _ in self._batches():
            sources, targets = pairs.T
            if not directed:
                sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
            codes[done : done + len(pairs)] = sources.astype(np.uint64) << np.uint64(32) | targets
            done += len(pairs)
        codes.sort()
        return codes

    def build(self, directed: bool) -> Graph:
        """Return the graph. A repeated edge is one edge, with the sum of the weights."""
        codes = self._sorted_codes(directed)
        n_nodes = len(self.encoder)
        offsets = list_neighbours(codes, n_nodes, directed)
        n_slots = int(offsets[-1])
        codes.resize((n_slots + 1) // 2, refcheck=False)  # no view of it is left
        neighbours = codes.view(np.uint32)[:n_slots]

        weights = None
        if self._is_weighted:
            weights = np.zeros(n_slots, np.float32)
            for pairs, given in self._batches():
                np.add.at(weights, find_slots(offsets, neighbours, pairs), given)
            if not directed:
                join_directions(offsets, neighbours, weights)
        if self._n_weightless:
            self.note(f"{self._n_weightless:,} edges of weight 0 are left out")

        n_edges = n_slots
        if not directed:
            loops = np.broadcast_to(np.arange(n_nodes, dtype=np.uint32)[:, None], (n_nodes, 2))
            n_loops = int((find_slots(offsets, neighbours, loops) >= 0).sum())
            n_edges = (n_slots + n_loops) // 2
        return Graph(self.encoder, offsets, neighbours, weights, directed, n_edges, tuple(self.notes))


def _check_weights(weights: np.ndarray, place: Callable[[int], str]) -> None:
    is_valid = (weights == 0) | ((weights >= LEAST_WEIGHT) & (weights <= GREATEST_WEIGHT))
    if is_valid.all():
        return
    row = int(is_valid.argmin())
    weight = float(weights[row])
    if np.isnan(weight):
        problem = "the weight is missing"
    elif weight < 0:
        problem = f"the weight {weight:g} is negative, but a walk takes each edge in proportion to its weight"
    else:
        problem = f"the weight {weight:g} is not between {LEAST_WEIGHT:g} and {GREATEST_WEIGHT:g}; rescale the weights"
    raise RecordError(f"{place(row)}: {problem}", UNWEIGHTED)
