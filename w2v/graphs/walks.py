"""`w2v.Walks`: random walks on a graph, as a corpus."""

import copy
from collections.abc import Hashable, Iterable, Iterator

import numpy as np

from w2v.corpus.aliases import Key
from w2v.corpus.collecting import Pruning
from w2v.corpus.drawn import DrawnSource, drawn_corpus
from w2v.corpus.encoded import Corpus
from w2v.corpus.vocabulary import NothingToLearnError
from w2v.graphs._walker import Walker, close_gaps
from w2v.graphs.graph import Graph
from w2v.graphs.graph_reader import read_graph
from w2v.records import Column
from w2v.settings import checked
from w2v.threads import available_cores, map_in_order

PART_TOKENS = 1 << 23
"""The most tokens that are held at a time. A checkpoint's position depends on it."""
TASK_TOKENS = 1 << 18
SAMPLE_WALKS = 10_000


class Walks(DrawnSource):
    """DeepWalk or node2vec walks on a graph, which are drawn afresh for each epoch.

    Any model can learn from them, and gives every node a vector, whatever its `min_count`. Iterating gives the first
    epoch's walks as lists of names.

    Parameters
    ----------
    graph : path, frame, sparse matrix, NetworkX graph, iterable of edges or Graph
        Anything that `read_graph` takes or returns. It is read now.
    p : float, default 1.0
        node2vec's return parameter: a step back to the last node has its weight divided by this.
    q : float, default 1.0
        node2vec's in-out parameter: a step to a node that is no neighbour of the last has its weight divided by this.
        With both at 1, the walks are DeepWalk's.
    walks : int, default 10
        How many walks start from each node in an epoch.
    walk_length : int, default 80
        The nodes in a walk. One that reaches a node without edges out ends there.
    seed : int, default 1
        Decides the walks, on any number of threads.
    directed, weighted, nodes, source_column, target_column, weight_column, delimiter, header, quoted, encoding
        How to read the graph, as in `read_graph`.

    Attributes
    ----------
    graph : Graph
        What was read.

    Raises
    ------
    RecordError
        If the graph is malformed, or could be read in more than one way.
    NothingToLearnError
        If it has no edges.

    Examples
    --------
    >>> walks = w2v.Walks([("a", "b"), ("b", "c")], q=0.5)
    >>> model = w2v.train(walks, "node2vec", verbose=False)
    >>> model.wv[walks.nodes].shape
    (3, 128)
    """

    def __init__(
        self,
        graph: object,
        *,
        p: float = 1.0,
        q: float = 1.0,
        walks: int = 10,
        walk_length: int = 80,
        seed: int = 1,
        directed: bool | None = None,
        weighted: bool | None = None,
        nodes: Iterable[Hashable] | None = None,
        source_column: Column | None = None,
        target_column: Column | None = None,
        weight_column: Column | None = None,
        delimiter: str | None = None,
        header: bool | None = None,
        quoted: bool | None = None,
        encoding: str = "utf-8",
    ) -> None:
        self.p = checked("p", p)
        self.q = checked("q", q)
        self.walks = checked("walks", walks)
        self.walk_length = checked("walk_length", walk_length)
        self.seed = checked("seed", seed)
        self.graph: Graph = read_graph(
            graph,
            directed=directed,
            weighted=weighted,
            nodes=nodes,
            source_column=source_column,
            target_column=target_column,
            weight_column=weight_column,
            delimiter=delimiter,
            header=header,
            quoted=quoted,
            encoding=encoding,
        )
        if not self.graph.n_edges:
            raise NothingToLearnError("; ".join(["the graph has no edges", *self.graph.notes]))
        self._rank = 0
        self._ranks = 1

    @property
    def nodes(self) -> list[Key]:
        """The nodes in the graph's own order, so that `model.wv[walks.nodes]` has a row for each."""
        return self.graph.nodes

    def __repr__(self) -> str:
        return f"Walks<{self.walks} of {self.walk_length} nodes, p={self.p:g}, q={self.q:g}, on {self.graph}>"

    def __iter__(self) -> Iterator[list[Key]]:
        return self.of_epoch(0)

    def of_epoch(self, epoch: int) -> Iterator[list[Key]]:
        """Yield the walks of one epoch, as lists of names.

        Parameters
        ----------
        epoch : int
            Its number, from 0.
        """
        draw = _Draw(self, epoch, self._numbers(), available_cores())
        for part in range(draw.n_parts):
            yield from Corpus.of(draw.part(part), self.graph.encoder)

    def _numbers(self) -> range:
        """The numbers of the walks that this process takes."""
        total = self.walks * self.graph.n_nodes
        return range(total * self._rank // self._ranks, total * (self._rank + 1) // self._ranks)

    def encode(self, threads: int, pruning: Pruning | None = None) -> Corpus:
        return self.draw(0, threads)

    def draw(self, epoch: int, threads: int) -> Corpus:
        draw = _Draw(self, epoch, self._numbers(), threads)
        return drawn_corpus(draw.part, draw.n_parts, self.graph.encoder)

    def fingerprint(self) -> object:
        return self.graph, self.p, self.q, self.walk_length, self.seed, self._numbers()

    def shard(self, rank: int, ranks: int) -> "Walks":
        shard = copy.copy(self)
        shard._rank = rank
        shard._ranks = ranks
        return shard


def mean_length(walks: Walks) -> float:
    """Return about how many nodes a walk has. In a directed graph, dead ends can make that far under `walk_length`."""
    if not walks.graph.directed:
        return walks.walk_length
    n_walks = min(walks.walks * walks.graph.n_nodes, SAMPLE_WALKS)
    draw = _Draw(walks, 0, range(n_walks), 1)
    return sum(len(draw.part(part)) for part in range(draw.n_parts)) / n_walks


class _Draw:
    """Some of one epoch's walks, which can be made a part at a time, any number of times.

    Walk number i starts from the node at place i, modulo their number, in the epoch's random order.
    """

    def __init__(self, walks: Walks, epoch: int, numbers: range, threads: int) -> None:
        graph = walks.graph
        self._walker = Walker(graph.offsets, graph.neighbours, graph.weights, graph.directed, walks.p, walks.q)
        self._has_dead_ends = not np.diff(graph.offsets).all()
        self._length = walks.walk_length
        self._numbers = numbers
        self._threads = threads
        random = np.random.default_rng([walks.seed, epoch])
        self._key = int(random.integers(2**63))
        self._order = np.arange(graph.n_nodes, dtype=np.uint32)
        random.shuffle(self._order)
        walks_per_part = max(PART_TOKENS // self._length, 1)
        self.n_parts = max(-(-len(numbers) // walks_per_part), 1)

    def part(self, part: int) -> np.ndarray:
        """The tokens of one part."""
        size = len(self._numbers)
        numbers = self._numbers[size * part // self.n_parts : size * (part + 1) // self.n_parts]
        rows = np.empty((len(numbers), self._length), np.uint32)
        walks_per_task = max(TASK_TOKENS // self._length, 1)

        def walk(first_row: int) -> None:
            own = numbers[first_row : first_row + walks_per_task]
            starts = self._order[np.arange(own.start, own.stop) % len(self._order)]
            self._walker.walk(starts, self._key, own.start, rows[first_row : first_row + len(own)])

        for _ in map_in_order(walk, range(0, len(numbers), walks_per_task), self._threads):
            pass
        n_tokens = close_gaps(rows) if self._has_dead_ends else rows.size
        return rows.ravel()[:n_tokens]
