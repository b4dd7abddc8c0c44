"""The Huffman tree of hierarchical softmax.

A tree over n words is an int32 array of 2n - 1 links: one for each word, then one for each inner node. A link is
2 x the parent node + the branch taken, or -1 at the root. Nodes are numbered from the root, so a parent's number is
under its children's. Node j scores branch 1 with row j of the node weights.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from w2v.training._paths import write_paths


def build_tree(counts: np.ndarray) -> np.ndarray:
    """Ties are broken as fastText breaks them, so that its models' trees can be rebuilt from their counts."""
    n_words = len(counts)
    order = np.argsort(-counts, kind="stable")
    # The words by falling count, and after them the nodes in the order in which they are made, which ends at the root.
    weights = np.maximum(counts[order], 1e-9).tolist() + [math.inf] * n_words
    links = [-1] * (2 * n_words - 1)
    lightest_word = n_words - 1
    lightest_node = n_words
    for made in range(n_words, 2 * n_words - 1):
        number = 2 * n_words - 2 - made
        total = 0
        for branch in (0, 1):
            if lightest_word >= 0 and weights[lightest_word] < weights[lightest_node]:
                child = lightest_word
                lightest_word -= 1
            else:
                child = lightest_node
                lightest_node += 1
            links[child] = 2 * number + branch
            total += weights[child]
        weights[made] = total

    tree = np.empty(len(links), np.int32)
    tree[order] = links[:n_words]
    tree[n_words:] = links[n_words:][::-1]
    return tree


def count_words(tree: np.ndarray) -> int:
    """The number of a tree's leaves."""
    return (len(tree) + 1) // 2


def grow_tree(tree: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Add words without changing what any node means: each joins an old word under a new node.

    The old words chosen are those nearest the root for their counts.
    """
    while count_words(tree) < len(counts):
        n_words = count_words(tree)
        depths = np.zeros(n_words)
        for climbing, _, _ in climb(tree, np.arange(n_words)):
            depths[climbing] += 1
        costs = depths + np.log2(np.maximum(counts[:n_words], 0.5))
        hosts = np.argsort(costs, kind="stable")[: len(counts) - n_words]

        new_nodes = n_words - 1 + np.arange(len(hosts))
        old_word_links = tree[:n_words].copy()
        old_word_links[hosts] = 2 * new_nodes
        new_word_links = 2 * new_nodes + 1
        tree = np.concatenate([old_word_links, new_word_links, tree[n_words:], tree[hosts]]).astype(np.int32)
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
    indices = np.arange(len(words))
    links = tree[words]
    while (links >= 0).any():
        below_root = links >= 0
        indices = indices[below_root]
        nodes, branches = np.divmod(links[below_root], 2)
        yield indices, nodes, branches
        links = tree[count_words(tree) + nodes]


class Paths(NamedTuple):
    """Word w's path, from the root to its leaf, is links[starts[w]:starts[w + 1]]."""

    starts: np.ndarray
    links: np.ndarray
    codes: np.ndarray
    """For each word, its first 64 branches, from the highest bit."""
    deepest: int


def _has_each_link_once(tree: np.ndarray) -> bool:
    """Whether there is one root, whose link is -1, and one child on each branch. The kernel relies on both."""
    if tree.min() < -1:
        return False
    uses_of_each_link = np.bincount(tree + 1)
    return bool(uses_of_each_link.max() == 1)


def paths_of(tree: np.ndarray) -> Paths:
    """Every word's path written out, so that the kernel need not wait for one link to find the next."""
    if not is_tree(tree, count_words(tree)) or not _has_each_link_once(tree):
        raise ValueError("the Huffman tree is damaged")
    starts, links, codes = write_paths(np.ascontiguousarray(tree))
    return Paths(starts, links, codes, deepest=int(np.diff(starts).max()))
