"""The tree of hierarchical softmax, after its words have been filtered and added to."""

import numpy as np
import pytest

from w2v.training import huffman
from w2v.training.output_rows import take_tree

NEW_WORD = -1  # in place of the row that a word had before
NEW_NODE = 0  # a new node's vector is zero


def decisions(tree, node_labels, word):
    """The label of each node between a word and the root, with the branch taken there."""
    path = huffman.climb(tree, np.array([word]))
    return [(node_labels[nodes[0], 0], branches[0]) for _, nodes, branches in path]


@pytest.mark.parametrize("seed", range(20))
def test_a_filtered_tree_is_a_distribution_that_keeps_its_decisions(seed):
    rng = np.random.default_rng(seed)
    n_words = int(rng.integers(1, 30))
    old_tree = huffman.build_tree(rng.integers(1, 100, n_words))
    old_labels = np.arange(1, n_words + 1, dtype=np.float32)[:, None]  # as vectors, which follow their nodes
    shuffled = rng.permutation(n_words)
    kept = shuffled[: rng.integers(1, n_words + 1)]
    added = np.full(rng.integers(4), NEW_WORD)
    old_rows = rng.permutation(np.append(kept, added))

    tree, labels = take_tree(old_tree, old_labels, old_rows, np.ones(len(old_rows)))

    assert huffman.is_tree(tree, len(old_rows))
    paths = [decisions(tree, labels, word) for word in range(len(old_rows))]
    assert sum(0.5 ** len(path) for path in paths) == 1
    for path, old_row in zip(paths, old_rows, strict=True):
        if old_row != NEW_WORD:
            at_old_nodes = {(label, branch) for label, branch in path if label != NEW_NODE}
            assert at_old_nodes <= set(decisions(old_tree, old_labels, old_row))
