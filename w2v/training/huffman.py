"""The Huffman tree of hierarchical softmax.

A tree over n words is an int32 array of 2n - 1 links: one for each word, then one for each inner node. A link is
2 x the parent node + the branch taken, or -1 at the root. Nodes are numbered from the root, so a parent's number is
under its children's. Node j scores branch 1 with row j of the node weights.
"""

import math
from collections.abc import Iterator

import numpy as np


def build_tree(counts: np.ndarray) -> np.ndarray:
    """Ties are broken as fastText breaks them, so that its models' trees can be rebuilt from their counts."""
    n = len(counts)
    order = np.argsort(-counts, kind="stable")
    weights = np.maximum(counts[order], 1e-9).tolist() + [math.inf] * n
    links = [-1] * (2 * n - 1)
    leaf, inner = n - 1, n
    for made in range(n, 2 * n - 1):
        total = 0
        for branch in (0, 1):
            if leaf >= 0 and weights[leaf] < weights[inner]:
                child, leaf = leaf, leaf - 1
            else:
                child, inner = inner, inner + 1
            links[child] = 2 * (2 * n - 2 - made) + branch
            total += weights[child]
        weights[made] = total
    tree = np.array(links[:n] + links[: n - 1 : -1], np.int32)
    tree[order] = links[:n]
    return tree


def grow_tree(tree: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Add words without changing what any node means: each joins an old word under a new node.

    The old words chosen are those nearest the root for their counts.
    """
    while (n := (len(tree) + 1) // 2) < len(counts):
        depths = np.zeros(n)
        for indices, _, _ in climb(tree, np.arange(n)):
            depths[indices] += 1
        hosts = np.argsort(depths + np.log2(np.maximum(counts[:n], 0.5)), kind="stable")[: len(counts) - n]
        nodes, leaves = n - 1 + np.arange(len(hosts)), tree[:n].copy()
        leaves[hosts] = 2 * nodes
        tree = np.concatenate([leaves, 2 * nodes + 1, tree[n:], tree[hosts]]).astype(np.int32)
    return tree


def is_tree(links: np.ndarray, n_words: int) -> bool:
    """Whether every path stays among the nodes and comes to an end."""
    return (
        links.shape == (2 * n_words - 1,)
        and links.dtype == np.int32
        and bool((links[:n_words] < 2 * (n_words - 1)).all())
        and bool((links[n_words:] < 2 * np.arange(n_words - 1)).all())
    )


def climb(tree: np.ndarray, words: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Level by level towards the root: the indices into `words` still on their way, their nodes and their branches."""
    indices, links = np.arange(len(words)), tree[words]
    while (going := links >= 0).any():
        indices, links = indices[going], links[going]
        yield indices, links >> 1, links & 1
        links = tree[(len(tree) + 1) // 2 + (links >> 1)]
