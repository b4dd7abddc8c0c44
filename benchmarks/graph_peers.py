"""One of node2vec's other implementations on one thread, as a process of its own. graphs.py runs this.

`walks EDGES` prints the steps in a CPU second of the walks of fastnode2vec.
`PEER EDGES OUT` writes vectors to a .npz file.
"""

import os
import sys
import time

for variable in ("RAYON_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[variable] = "1"

import numpy as np  # noqa: E402

P = 0.25
Q = 0.25
WALKS = 10
WALK_LENGTH = 80
DIMENSIONS = 128
WINDOW = 10  # the paper's
NEGATIVES = 5


def fastnode2vec_graph(edges: str):
    from fastnode2vec import Graph

    with open(edges) as file:
        return Graph([line.split() for line in file], directed=False, weighted=False, verbose=False)


def fastnode2vec_speed(edges: str) -> float:
    """Return the steps in a CPU second of its compiled walks alone, once they are compiled."""
    from fastnode2vec.graph import _random_walk

    graph = fastnode2vec_graph(edges)
    n_nodes = len(graph.node_names)
    _random_walk(graph.indptr, graph.indices, WALK_LENGTH, P, Q, 0)
    started = time.process_time()
    for number in range(WALKS * n_nodes):
        _random_walk(graph.indptr, graph.indices, WALK_LENGTH, P, Q, number % n_nodes)
    return WALKS * n_nodes * WALK_LENGTH / (time.process_time() - started)


def fastnode2vec(edges: str) -> tuple[list[str], np.ndarray]:
    from fastnode2vec import Node2Vec

    model = Node2Vec(fastnode2vec_graph(edges), DIMENSIONS, WALK_LENGTH, WINDOW, p=P, q=Q, workers=1)
    model.train(epochs=WALKS, verbose=False)
    return model.wv.index_to_key, model.wv.vectors


def pecanpy(edges: str) -> tuple[list[str], np.ndarray]:
    from pecanpy.pecanpy import SparseOTF

    graph = SparseOTF(p=P, q=Q, workers=1)
    graph.read_edg(edges, weighted=False, directed=False)
    return graph.nodes, graph.embed(DIMENSIONS, WALKS, WALK_LENGTH, WINDOW)


def grape(edges: str) -> tuple[list[str], np.ndarray]:
    """GRAPE's models are those of its library ensmallen. This keeps its approximation of the walks at hubs."""
    from ensmallen import Graph, models

    graph = Graph.from_csv(
        edge_path=edges,
        edge_list_header=False,
        edge_list_separator="\t",
        sources_column_number=0,
        destinations_column_number=1,
        directed=False,
        verbose=False,
    )
    model = models.SkipGram(
        embedding_size=DIMENSIONS,
        window_size=WINDOW // 2,  # it never shrinks a window, so this has about the others' number of pairs
        number_of_negative_samples=NEGATIVES,
        walk_length=WALK_LENGTH,
        return_weight=1 / P,
        explore_weight=1 / Q,
        iterations=WALKS,
        epochs=1,
        verbose=False,
    )
    return graph.get_node_names(), model.fit_transform(graph)[0]


PEERS = {"fastnode2vec": fastnode2vec, "pecanpy": pecanpy, "GRAPE": grape}

if __name__ == "__main__":
    if sys.argv[1] == "walks":
        print(fastnode2vec_speed(sys.argv[2]))
    else:
        peer, edge_file, out = sys.argv[1:]
        names, vectors = PEERS[peer](edge_file)
        np.savez(out, names=np.array(list(names), str), vectors=vectors)
