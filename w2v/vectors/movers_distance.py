"""The Word Mover's Distance (Kusner et al. 2015)."""

from collections.abc import Sequence

import numpy as np


def movers_distance(
    sources: np.ndarray, source_counts: Sequence[int], targets: np.ndarray, target_counts: Sequence[int]
) -> float:
    """Return the least cost of moving one document's word vectors onto another's, by linear programming."""
    from scipy import optimize, sparse, spatial

    # There is one unknown for each source and target: how much moves from the one to the other.
    costs = spatial.distance.cdist(sources, targets).ravel()
    leaving_each_source = sparse.kron(sparse.eye(len(sources)), np.ones((1, len(targets))))
    reaching_each_target = sparse.kron(np.ones((1, len(sources))), sparse.eye(len(targets)))
    source_masses = np.divide(source_counts, sum(source_counts))
    target_masses = np.divide(target_counts, sum(target_counts))
    solution = optimize.linprog(
        costs,
        A_eq=sparse.vstack([leaving_each_source, reaching_each_target]),
        b_eq=np.concatenate([source_masses, target_masses]),
    )
    return float(solution.fun)
