"""Brown clustering (Brown et al. 1992), with a fixed number of clusters in play (Liang 2005)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from w2v.counts._brown import Clusters


def merges(bigrams: Any, counts: np.ndarray, n_clusters: int, progress: Callable[[int], None]) -> list[tuple[int, int]]:
    """Words join in order, and once there are too many clusters each is followed by the best merge.

    A cluster is named by its first word. The last `n_clusters - 1` merges build the tree over the clusters.
    """
    n, slots = len(counts), min(n_clusters + 1, len(counts))
    clusters, sides, found = Clusters(slots), (bigrams, bigrams.T.tocsr()), list[tuple[int, int]]()
    homes, names, free = np.full(n, slots), [0] * slots, list(range(slots))[::-1]
    members: list[list[int]] = [[] for _ in range(slots)]

    def by_slot(side: Any, word: int) -> np.ndarray:
        cells = slice(side.indptr[word], side.indptr[word + 1])
        return np.bincount(homes[side.indices[cells]], side.data[cells], slots + 1)[:-1].astype(np.int64)

    for word in range(n + slots - 1):
        if word < n:
            slot = homes[word] = free.pop()
            names[slot], members[slot] = word, [word]
            clusters.insert(slot, counts[word], by_slot(sides[0], word), by_slot(sides[1], word))
            progress(word)
        if (word >= n or not free) and len(found) < n - 1:
            kept, gone = clusters.merge_best()
            homes[members[gone]] = kept
            members[kept] += members[gone]
            found.append((min(names[kept], names[gone]), max(names[kept], names[gone])))
            names[kept] = found[-1][0]
            free.append(gone)
    return found


def paths(found: list[tuple[int, int]], n_clusters: int) -> list[str]:
    """Each word's way from the root to its cluster."""
    bits = [""] * (len(found) + 1)
    for age, (first, second) in enumerate(reversed(found)):
        branches = ("0", "1") if age < n_clusters - 1 else ("", "")
        bits[first], bits[second] = bits[first] + branches[0], bits[first] + branches[1]
    return bits
