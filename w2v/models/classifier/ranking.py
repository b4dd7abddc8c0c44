"""From a classifier's pooled rows to probabilities and its best labels."""

import numpy as np

from w2v.training import huffman
from w2v.vectors._loops import best_leaves
from w2v.vectors.search import Best

NO_LABEL = -1
GREATEST_EXPONENT = 80  # whose exponential, and its reciprocal, are still normal float32 numbers

# Compatibility quirks: fastText adds a little to each probability, and looks its sigmoid up in a table.
FASTTEXT_BONUS = 1e-5
FASTTEXT_SIGMOID_RANGE = 8
FASTTEXT_SIGMOID_STEPS = 32  # for each unit of a score


def _children(label_counts: np.ndarray) -> np.ndarray:
    """Return the two children of each node of the labels' Huffman tree: a node's number, or ~label."""
    n_labels = len(label_counts)
    links = huffman.build_tree(label_counts)
    leaves_and_nodes = np.concatenate([~np.arange(n_labels), np.arange(n_labels - 1)])
    has_parent = links >= 0
    children = np.zeros((n_labels - 1, 2), np.int32)
    children.ravel()[links[has_parent]] = leaves_and_nodes[has_parent]
    return children


def _softmax_in_place(scores: np.ndarray) -> np.ndarray:
    scores -= scores.max(axis=1, keepdims=True)
    np.maximum(scores, -GREATEST_EXPONENT, out=scores)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def _stepped_sigmoid(scores: np.ndarray) -> np.ndarray:
    limit = FASTTEXT_SIGMOID_RANGE
    steps = np.floor((scores.clip(-limit, limit) + limit) * FASTTEXT_SIGMOID_STEPS)
    within_table = 1 / (1 + np.exp(limit - steps / FASTTEXT_SIGMOID_STEPS))
    return np.where(np.abs(scores) > limit, scores > 0, within_table)


class Ranker:
    """Scores labels with the output rows of a classifier that was trained with this loss.

    In its methods, `like_fasttext` brings the original's stepped sigmoid, its bonus and its way of breaking ties.
    """

    def __init__(self, loss: str, outputs: np.ndarray, label_counts: np.ndarray) -> None:
        self._n_labels = len(label_counts)
        if len(outputs) != self._n_labels:
            raise ValueError(f"there are {self._n_labels} labels but {len(outputs)} output rows")
        if loss == "hs" and self._n_labels == 1:  # a tree of one label has no node
            loss = "softmax"
        self.loss = loss
        self._weights = outputs
        self._needs_copy = not (outputs.dtype == np.float32 and outputs.flags.c_contiguous and outputs.flags.aligned)
        if loss == "hs":
            self._children = _children(label_counts)

    def _outputs(self) -> np.ndarray:
        """The weights as the loops need them. Any copy is made anew, so that edits to the weights show."""
        if self._needs_copy:
            return np.array(self._weights, np.float32, order="C")
        return self._weights

    def probabilities(self, hidden: np.ndarray, like_fasttext: bool = False) -> np.ndarray:
        """Return the probability of each label for each pooled row."""
        if self.loss == "hs":
            labels, probabilities = self.best(hidden, self._n_labels, 0.0)
            return np.take_along_axis(probabilities, labels.argsort(axis=1), axis=1)
        scores = hidden @ self._outputs().T
        if self.loss == "softmax":
            return _softmax_in_place(scores)
        if like_fasttext:
            return _stepped_sigmoid(scores)
        return 1 / (1 + np.exp(-scores.clip(-GREATEST_EXPONENT, GREATEST_EXPONENT)))

    def best(
        self, hidden: np.ndarray, k: int, threshold: float, like_fasttext: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's k best labels and their probabilities. A label under the threshold is NO_LABEL."""
        best = Best(len(hidden), min(k, self._n_labels))
        bonus = FASTTEXT_BONUS if like_fasttext else 0.0
        if self.loss == "hs":
            best_leaves(hidden, self._outputs(), self._children, threshold + bonus, bonus, best.scores, best.rows)
            return best.ranked()

        probabilities = self.probabilities(hidden, like_fasttext)
        later_label_wins_ties = like_fasttext and self.loss != "softmax"
        best.offer(probabilities[:, ::-1] if later_label_wins_ties else probabilities)
        labels, probabilities = best.ranked()
        if later_label_wins_ties:
            labels = self._n_labels - 1 - labels
        if threshold > 0 or later_label_wins_ties:
            labels[~(probabilities >= threshold)] = NO_LABEL  # which is also what NaN gets
        return labels, probabilities + np.float32(bonus)
