"""Keeping a model's own rows with their words when users filter, reorder or add to the keys of `model.wv`."""

import weakref
from typing import Any

import numpy as np

from w2v.training import huffman
from w2v.training.weights import new_matrix


class RowOrder:
    """The keys that a model's rows were laid out for, and the output matrix that it had then."""

    def __init__(self, keys: list[Any], outputs: object = None) -> None:
        self.keys = list(keys)
        self._outputs = weakref.ref(outputs) if isinstance(outputs, np.ndarray) else None

    def describes(self, outputs: object) -> bool:
        """False if the user has assigned another output matrix since."""
        return self._outputs is not None and self._outputs() is outputs


def old_rows(old_keys: list[Any], new_keys: list[Any]) -> np.ndarray:
    """The row that each of the new keys had among the old, or -1.

    If no key has moved and there are as many as before, those that differ were renamed, and keep their rows.
    """
    row_of = {key: row for row, key in enumerate(old_keys)}
    rows = np.array([row_of.pop(key, -1) for key in new_keys], np.int64)
    in_place = np.arange(len(new_keys))
    if len(old_keys) == len(new_keys) and ((rows == in_place) | (rows < 0)).all():
        return in_place
    return rows


def take_rows(matrix: np.ndarray, rows: np.ndarray, rows_per_word: int = 1) -> np.ndarray:
    """A new matrix with the rows of these words, and zeros for each -1."""
    width = matrix.shape[1]
    taken = new_matrix(len(rows) * rows_per_word, width)
    known = rows >= 0
    by_word = np.asarray(matrix).reshape(-1, rows_per_word, width)
    taken.reshape(-1, rows_per_word, width)[known] = by_word[rows[known]]
    return taken


def take_tree(
    tree: np.ndarray, nodes: np.ndarray, rows: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The tree over the words in `rows`, where -1 is a new word, and its nodes' rows.

    Each node that still parts two words keeps its row. `counts` is in the order of `rows`.
    """
    known = np.flatnonzero(rows >= 0)
    order = np.concatenate([known, np.flatnonzero(rows < 0)])
    pruned, kept_nodes = _prune_tree(tree, rows[known])
    grown = huffman.grow_tree(pruned, counts[order])
    reordered = grown.copy()
    reordered[order] = grown[: len(rows)]
    return reordered, new_matrix(len(rows), nodes.shape[1], nodes[kept_nodes])


def _prune_tree(tree: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tree over just these words, and the old number of each of its nodes."""
    n_words = (len(tree) + 1) // 2
    branch_in_use = np.zeros((n_words - 1, 2), bool)
    for _, nodes, branches in huffman.climb(tree, words):
        branch_in_use[nodes, branches] = True
    is_kept = branch_in_use.all(axis=1)
    kept_nodes = np.flatnonzero(is_kept)
    new_numbers = np.cumsum(is_kept) - 1

    # Each word and kept node now hangs from its nearest kept ancestor. `climb` takes nodes as well as words.
    members = np.concatenate([words, n_words + kept_nodes])
    links = np.full(len(members), -1, np.int32)
    for indices, nodes, branches in huffman.climb(tree, members):
        is_nearest = is_kept[nodes] & (links[indices] < 0)
        links[indices[is_nearest]] = 2 * new_numbers[nodes[is_nearest]] + branches[is_nearest]
    return links, kept_nodes
