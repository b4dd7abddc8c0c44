"""Holding some of a graph's edges out of training, and writing the two parts."""

import csv
import io
from typing import IO, Literal

import numpy as np

from w2v.files import PathLike, name_of, suffix_of, writing
from w2v.graphs.graph import BATCH_EDGES, Graph, GraphBuilder
from w2v.graphs.graph_reader import read_graph
from w2v.settings import NEAR_ZERO, Number, checked

SHARE = Number(NEAR_ZERO, 1 - NEAR_ZERO)


def split_edges(graph: object, share: float = 0.1, seed: int = 1) -> tuple[Graph, Graph]:
    """Divide a graph's edges at random, into those to train on and those to predict.

    All edges between two nodes go the same way, whatever their direction. Nodes that a path joined stay joined, so a
    graph that is nearly a tree may have fewer edges held out than were asked for. Both parts have all the nodes.

    Parameters
    ----------
    graph : Graph, or anything that `read_graph` takes
        The whole graph.
    share : float, default 0.1
        The fraction of the linked pairs of nodes to hold out.
    seed : int, default 1
        Decides which.

    Returns
    -------
    kept, held_out : Graph

    Raises
    ------
    ValueError
        If no edge can be held out.

    Examples
    --------
    >>> kept, held_out = w2v.split_edges(w2v.read_graph("follows.csv", directed=True), 0.2)  # doctest: +SKIP
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    SHARE.checked("share", share)
    random = np.random.default_rng(checked("seed", seed))
    whole = read_graph(graph)
    pairs, weights = whole.edges()
    n_nodes = whole.n_nodes
    codes = pairs.min(axis=1).astype(np.int64) * n_nodes + pairs.max(axis=1)
    links, link_of_edge = np.unique(codes, return_inverse=True)
    lower, higher = np.divmod(links, max(n_nodes, 1))

    # A spanning forest stays. Each link's cost is its place in a random order, which also says which link it is.
    order = random.permutation(np.flatnonzero(lower != higher))
    ends = lower[order].astype(np.int32), higher[order].astype(np.int32)
    costs = csr_array((np.arange(1.0, len(order) + 1), ends), shape=(n_nodes, n_nodes))
    spare = np.delete(order, minimum_spanning_tree(costs).data.astype(np.int64) - 1)
    if not len(spare):
        raise ValueError("the graph has no cycle, so no edge can be held out without cutting it apart")
    is_held = np.zeros(len(links), bool)
    is_held[random.permutation(spare)[: max(round(share * len(order)), 1)]] = True

    parts = []
    for is_in_part in (~is_held[link_of_edge], is_held[link_of_edge]):
        with GraphBuilder(whole.encoder) as builder:
            builder.add(pairs[is_in_part], None if weights is None else weights[is_in_part], str)
            parts.append(builder.build(whole.directed))
    return parts[0], parts[1]


def write_edges(graph: Graph, path: PathLike | IO[bytes]) -> None:
    """Write a graph's edges as CSV with a header, or as TSV if that is the path's suffix."""
    names = np.array(list(map(str, graph.nodes)), object)
    pairs, weights = graph.edges()
    is_plain = not any(name.startswith(("#", "%")) for name in names)  # those would be read as comments
    text = io.StringIO()
    delimiter = "\t" if suffix_of(name_of(path)) == ".tsv" else ","
    quoting: Literal[0, 1] = csv.QUOTE_MINIMAL if is_plain else csv.QUOTE_ALL
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n", quoting=quoting)
    writer.writerow(["source", "target"] if weights is None else ["source", "target", "weight"])
    with writing(path) as stream:
        for start in range(0, len(pairs), BATCH_EDGES):
            batch = slice(start, start + BATCH_EDGES)
            columns = list(names[pairs[batch].T])
            if weights is not None:
                columns.append(weights[batch].astype(str))
            writer.writerows(zip(*columns, strict=True))
            stream.write(text.getvalue().encode(errors="surrogateescape"))
            text.seek(0)
            text.truncate()
