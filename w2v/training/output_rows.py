"""Keeping a model's own rows with their words when users filter, reorder or add to the keys of `model.wv`."""

import weakref
from typing import Any

import numpy as np

from w2v.kernels.matrices import new_matrix
from w2v.training import huffman
from w2v.vectors.layout import take_rows


class RowOrder:
    """The keys that a model's rows were laid out for, and the output matrix that it had then."""

    def __init__(self, keys: list[Any], outputs: object = None) -> None:
        self.keys = list(keys)
        self.note_outputs(outputs)

    def note_outputs(self, outputs: object) -> None:
        self._outputs = weakref.ref(outputs) if isinstance(outputs, np.ndarray) else None

    def describes(self, outputs: object) -> bool:
        """False if the user has assigned another output matrix since."""
        return self._outputs is not None and self._outputs() is outputs


def take_outputs(outputs: np.ndarray, rows: np.ndarray, rows_per_word: int) -> np.ndarray:
    """A new matrix with the output rows of these words, and zeros for each -1."""
    width = outputs.shape[1]
    by_word = take_rows(np.asarray(outputs).reshape(-1, rows_per_word, width), rows)
    return new_matrix(len(rows) * rows_per_word, width, by_word.reshape(-1, width))


def take_tree(
    tree: np.ndarray, nodes: np.ndarray, rows: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The tree over the words in `rows`, where -1 is a new word, and its nodes' rows.

    Each node that still parts two words keeps its row. `counts` is in the order of `rows`.
    """
    distinct, first_places = np.unique(rows, return_index=True)  # a key that is listed twice needs a second leaf
    known = first_places[distinct >= 0]
    order = np.concatenate([known, np.setdiff1d(np.arange(len(rows)), known)])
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
    is_kept = branch_in_use[:, 0] & branch_in_use[:, 1]
    kept_nodes = np.flatnonzero(is_kept)
    new_numbers = np.cumsum(is_kept) - 1

    # Each word and kept node now hangs from its nearest kept ancestor. `climb` takes nodes as well as words.
    members = np.concatenate([words, n_words + kept_nodes])
    links = np.full(len(members), -1, np.int32)
    for indices, nodes, branches in huffman.climb(tree, members):
        is_nearest = is_kept[nodes] & (links[indices] < 0)
        links[indices[is_nearest]] = 2 * new_numbers[nodes[is_nearest]] + branches[is_nearest]
    return links, kept_nodes
