"""Link prediction: how well vectors tell edges that were held out of training from pairs that are no edges."""

import math
from pathlib import Path

import numpy as np

from w2v.evaluation.intervals import Estimate, Z
from w2v.evaluation.logistic import logistic_scores
from w2v.evaluation.node_labels import key_of_node
from w2v.evaluation.scores import Score
from w2v.files import is_path, name_of
from w2v.graphs.graph import Graph
from w2v.graphs.graph_reader import read_graph
from w2v.vectors import KeyedVectors, VectorsLike, as_vectors, search

MOST_EDGES = 20_000
"""So many edges give an interval of a few thousandths."""
MOST_DRAWS = 100
BATCH_PAIRS = 1000


def area_under_curve(of_edges: np.ndarray, of_others: np.ndarray) -> Estimate:
    """Return the chance that an edge scores above another pair, a tie being half, with DeLong's interval."""
    beaten = _share_below(of_edges, of_others)
    beating = _share_below(of_others, of_edges)
    area = float(beaten.mean())
    spread = Z * math.sqrt(beaten.var() / len(beaten) + beating.var() / len(beating))
    return Estimate(area, max(area - spread, 0), min(area + spread, 1))


def _share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    others = np.sort(others)
    return (others.searchsorted(values, "left") + others.searchsorted(values, "right")) / (2 * len(others))


def _rows_of(graph: Graph, wv: KeyedVectors) -> np.ndarray:
    """Each node's row in the vectors, or -1."""
    found = [wv.key_to_index.get(key_of_node(wv, node), -1) for node in graph.nodes]
    return np.array(found, np.int64)


def _known_edges(graph: Graph, rows: np.ndarray) -> tuple[np.ndarray, int]:
    """The edges between two different nodes that have vectors, as pairs of rows; and how many there are in all."""
    pairs, _ = graph.edges()
    pairs = rows[pairs[pairs[:, 0] != pairs[:, 1]]]
    return pairs[(pairs >= 0).all(axis=1)], len(pairs)


def _codes(pairs: np.ndarray) -> np.ndarray:
    """A number for each pair, whichever way round it is."""
    return pairs.min(axis=1).astype(np.int64) << 32 | pairs.max(axis=1)


def _are_among(codes: np.ndarray, sorted_codes: np.ndarray) -> np.ndarray:
    return sorted_codes.take(sorted_codes.searchsorted(codes), mode="clip") == codes


def _nodes_of(edges: np.ndarray) -> np.ndarray:
    """The rows in the order in which the edges name them, so that all models are scored on the same pairs."""
    _, first_places = np.unique(edges, return_index=True)
    return edges.ravel()[np.sort(first_places)]


def _unlinked_pairs(rows: np.ndarray, edge_codes: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    found = np.zeros((0, 2), np.int64)
    for _ in range(MOST_DRAWS):
        pairs = random.choice(rows, (count, 2))
        is_unlinked = (pairs[:, 0] != pairs[:, 1]) & ~_are_among(_codes(pairs), edge_codes)
        found = np.concatenate([found, pairs[is_unlinked]])
        if len(found) >= count:
            return found[:count]
    raise ValueError("nearly all pairs of nodes are edges, so there are none to tell the edges from")


def _common_neighbours(edges: np.ndarray, pairs: np.ndarray, n_rows: int) -> np.ndarray:
    from scipy.sparse import csr_array

    one_way = csr_array((np.ones(len(edges), bool), edges.T), shape=(n_rows, n_rows))
    linked = one_way + one_way.T
    counts = []
    for start in range(0, len(pairs), BATCH_PAIRS):
        firsts, seconds = pairs[start : start + BATCH_PAIRS].T
        counts.append(np.diff(linked[firsts].multiply(linked[seconds]).indptr))
    return np.concatenate(counts)


def _some(pairs: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return pairs[random.choice(len(pairs), min(len(pairs), MOST_EDGES), replace=False)]


def evaluate_links(model: VectorsLike, held_out: object, graph: object) -> list[Score]:
    """Score how well vectors tell held-out edges from random pairs of nodes that no edge joins.

    As in the node2vec paper, a logistic regression on the products of two nodes' vectors learns from the edges that
    were trained on. Directions and weights play no part.

    Parameters
    ----------
    model : model or KeyedVectors
        The vectors, which must have been trained on `graph` alone.
    held_out : Graph, or anything that `read_graph` takes
        The edges to predict. Those of nodes without vectors are left out, and lower the scores' `coverage`.
    graph : Graph, or anything that `read_graph` takes
        The edges that the model was trained on. `split_edges` makes both.

    Returns
    -------
    list of Score
        The area under the ROC curve; and as its sections, that of the plain cosine, and that of counting common
        neighbours, which needs no vectors.

    Raises
    ------
    ValueError
        If some held-out edge is in `graph` too, in either direction, or the model knows none of the edges.

    Examples
    --------
    >>> kept, held_out = w2v.split_edges("friends.csv")  # doctest: +SKIP
    >>> w2v.evaluate_links(w2v.train(kept), held_out, kept)  # doctest: +SKIP
    """
    name = Path(name_of(held_out)).stem if is_path(held_out) else "links"
    wv = as_vectors(model).settled()
    seen_graph = graph if isinstance(graph, Graph) else read_graph(graph, weighted=False)
    hidden_graph = held_out if isinstance(held_out, Graph) else read_graph(held_out, weighted=False)
    seen, _ = _known_edges(seen_graph, _rows_of(seen_graph, wv))
    hidden, total = _known_edges(hidden_graph, _rows_of(hidden_graph, wv))
    if not len(seen) or not len(hidden):
        which = "held-out edge" if len(seen) else "edge of the graph"
        raise ValueError(f"{name}: no {which} joins two nodes that have vectors; check how they are spelt")
    seen_codes = np.sort(_codes(seen))
    n_leaked = int(_are_among(_codes(hidden), seen_codes).sum())
    if n_leaked:
        raise ValueError(
            f"{name}: {n_leaked:,} of the held-out edges are in the graph that was trained on, in one direction or the "
            "other; divide the graph with `w2v split-edges` or w2v.split_edges, and train on the part that is kept"
        )

    random = np.random.default_rng(0)
    nodes = _nodes_of(np.concatenate([seen, hidden]))
    all_codes = np.sort(np.concatenate([seen_codes, _codes(hidden)]))
    learnt = _some(seen, random)
    tested = _some(hidden, random)
    # What the regression learns from must not depend on the held-out edges, not even by avoiding them.
    learnt_pairs = np.concatenate([learnt, _unlinked_pairs(_nodes_of(seen), seen_codes, len(learnt), random)])
    pairs = np.concatenate([tested, _unlinked_pairs(nodes, all_codes, len(tested), random)])

    vectors = np.asarray(wv.vectors)
    is_edge = np.arange(len(learnt_pairs))[:, None] < len(learnt)
    methods = {
        "": logistic_scores(vectors[learnt_pairs].prod(axis=1), is_edge, vectors[pairs].prod(axis=1))[:, 0],
        "by cosine": (search.unit(vectors[pairs[:, 0]]) * search.unit(vectors[pairs[:, 1]])).sum(axis=1),
        "by common neighbours, without vectors": _common_neighbours(seen, pairs, len(vectors)),
    }
    scores = []
    for section, values in methods.items():
        area = area_under_curve(values[: len(tested)], values[len(tested) :])
        scores.append(Score(f"{name} AUC", section, *area, known=len(hidden), total=total))
    return scores
