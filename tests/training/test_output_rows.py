"""The tree of hierarchical softmax, after its words have been filtered and added to."""

import numpy as np
import pytest

from w2v.training import huffman
from w2v.training.output_rows import take_tree


@pytest.mark.parametrize("seed", range(20))
def test_a_filtered_tree_is_a_distribution_that_keeps_its_decisions(seed):
    random = np.random.default_rng(seed)
    n = int(random.integers(1, 30))
    tree = huffman.build_tree(random.integers(1, 100, n))
    known = random.permutation(n)[: random.integers(1, n + 1)]
    new = np.full(random.integers(4), -1)
    rows = random.permutation(np.append(known, new))
    numbers = np.arange(1, n + 1, dtype=np.float32)[:, None]
    new_tree, nodes = take_tree(tree, numbers, rows, np.ones(len(rows)))

    def decisions(links, weights, word):
        return [(weights[node[0], 0], branch[0]) for _, node, branch in huffman.climb(links, np.array([word]))]

    assert huffman.is_tree(new_tree, len(rows))
    paths = [decisions(new_tree, nodes, word) for word in range(len(rows))]
    assert sum(0.5 ** len(path) for path in paths) == 1
    for path, row in zip(paths, rows, strict=True):
        if row >= 0:
            assert {step for step in path if step[0]} <= set(decisions(tree, numbers, row))
