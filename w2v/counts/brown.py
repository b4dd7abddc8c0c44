"""Brown clustering (Brown et al. 1992), with a fixed number of clusters in play (Liang 2005)."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import sparse

from w2v.counts._brown import Clusters
from w2v.counts.svd import truncated_svd

Merge: TypeAlias = tuple[int, int]
"""Two clusters that became one, each named by its first word. The lower name comes first, and names the result."""


class _ActiveClusters:
    """The clusters in play, each in a slot of the compiled tables, and the words that they hold."""

    def __init__(self, bigrams: sparse.csr_array, n_slots: int) -> None:
        self._following = bigrams
        self._preceding = bigrams.T.tocsr()
        self._n_slots = n_slots
        self._tables = Clusters(n_slots)
        self._slot_of_word = np.full(bigrams.shape[0], n_slots)  # past the last slot until the word is added
        self._members: list[list[int]] = [[] for _ in range(n_slots)]
        self._names = [0] * n_slots
        self._free_slots = list(reversed(range(n_slots)))

    @property
    def full(self) -> bool:
        return not self._free_slots

    def add(self, word: int, count: float) -> None:
        """Give a word a cluster of its own."""
        slot = self._free_slots.pop()
        self._slot_of_word[word] = slot
        self._names[slot] = word
        self._members[slot] = [word]
        following = self._counts_by_slot(self._following, word)
        preceding = self._counts_by_slot(self._preceding, word)
        self._tables.insert(slot, count, following, preceding)

    def merge_best(self) -> Merge:
        """Merge the two clusters that lose the least mutual information."""
        kept, emptied = self._tables.merge_best()
        self._slot_of_word[self._members[emptied]] = kept
        self._members[kept] += self._members[emptied]
        first, second = sorted([self._names[kept], self._names[emptied]])
        self._names[kept] = first
        self._free_slots.append(emptied)
        return first, second

    def _counts_by_slot(self, neighbours: sparse.csr_array, word: int) -> np.ndarray:
        cells = slice(neighbours.indptr[word], neighbours.indptr[word + 1])
        slots = self._slot_of_word[neighbours.indices[cells]]
        totals = np.bincount(slots, neighbours.data[cells], minlength=self._n_slots + 1)
        return totals[: self._n_slots].astype(np.int64)


def merges(
    bigrams: sparse.csr_array, counts: np.ndarray, n_clusters: int, progress: Callable[[int], None]
) -> list[Merge]:
    """Cluster words, and return the merges in the order in which they were made.

    Words join in order, and once there are too many clusters each is followed by the best merge. The last
    `n_clusters - 1` merges build the tree over the clusters. `progress` is told of each word that has joined.
    """
    n_words = len(counts)
    clusters = _ActiveClusters(bigrams, min(n_clusters + 1, n_words))
    found: list[Merge] = []
    for word in range(n_words):
        clusters.add(word, counts[word])
        progress(word)
        if clusters.full and len(found) < n_words - 1:
            found.append(clusters.merge_best())
    while len(found) < n_words - 1:
        found.append(clusters.merge_best())
    return found


def paths(found: list[Merge], n_clusters: int) -> list[str]:
    """Return each word's way from the root to its cluster, as a string of 0 and 1."""
    bits = [""] * (len(found) + 1)
    for age, (first, second) in enumerate(reversed(found)):
        parent = bits[first]
        if age < n_clusters - 1:
            bits[first] = parent + "0"
            bits[second] = parent + "1"
        else:  # a merge within a cluster
            bits[second] = parent
    return bits


def path_vectors(bits: list[str], vector_size: int) -> np.ndarray:
    """Return a vector for each path, such that paths with a longer prefix in common have a higher cosine.

    There is a coordinate for each node of the tree, which is 1 or -1 where a path turns there. These are reduced to
    `vector_size`, or padded with zeros.
    """
    distinct, cluster_of_word = np.unique(bits, return_inverse=True)
    branches = np.zeros((len(distinct), len(distinct) - 1), np.float32)
    nodes: dict[str, int] = {}
    for row, path in enumerate(distinct.tolist()):
        for depth, bit in enumerate(path):
            node = nodes.setdefault(path[:depth], len(nodes))
            branches[row, node] = 1 if bit == "1" else -1
    left, values, _ = truncated_svd(branches, min(vector_size, len(nodes)))
    vectors = np.zeros((len(distinct), vector_size), np.float32)
    vectors[:, : len(values)] = left * values
    return vectors[cluster_of_word]
