"""From a classifier's pooled rows to probabilities and its best labels."""

import numpy as np

from w2v.training import huffman
from w2v.vectors._loops import best_leaves
from w2v.vectors.search import Best

FASTTEXT_BONUS = 1e-5


class Ranker:
    """`like_fasttext` brings the original's quirks: a stepped sigmoid, a bonus on each probability, and its ties."""

    def __init__(self, loss: str, outputs: np.ndarray, counts: np.ndarray) -> None:
        n = len(counts)
        if len(outputs) != n:
            raise ValueError(f"there are {n} labels but {len(outputs)} output rows")
        self.loss = "softmax" if loss == "hs" and n == 1 else loss  # a tree of one label has no node
        self.weights = outputs
        self.usable = outputs.dtype == np.float32 and outputs.flags.c_contiguous and outputs.flags.aligned
        if self.loss == "hs":
            links, self.children = huffman.build_tree(counts), np.zeros((n - 1, 2), np.int32)
            self.children.ravel()[links[links >= 0]] = np.concatenate([~np.arange(n), np.arange(n - 1)])[links >= 0]

    @property
    def outputs(self) -> np.ndarray:
        """The weights as the loops need them. Any copy is made anew, so that edits to the weights show."""
        return self.weights if self.usable else np.array(self.weights, np.float32, order="C")

    def probabilities(self, hidden: np.ndarray, like_fasttext: bool = False) -> np.ndarray:
        if self.loss == "hs":
            labels, chances = self.best(hidden, len(self.weights), 0.0)
            return np.take_along_axis(chances, labels.argsort(axis=1), axis=1)
        scores = hidden @ self.outputs.T
        if self.loss == "softmax":
            scores -= scores.max(axis=1, keepdims=True)
            np.exp(np.maximum(scores, -80, out=scores), out=scores)
            scores /= scores.sum(axis=1, keepdims=True)
            return scores
        if like_fasttext:
            stepped = 1 / (1 + np.exp(8 - np.floor((scores.clip(-8, 8) + 8) * 32) / 32))
            return np.where(np.abs(scores) > 8, scores > 0, stepped)
        return 1 / (1 + np.exp(-scores.clip(-80, 80)))

    def best(
        self, hidden: np.ndarray, k: int, threshold: float, like_fasttext: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each row, k labels and their probabilities, best first. Those under the threshold are -1."""
        best, bonus = Best(len(hidden), min(k, len(self.weights))), FASTTEXT_BONUS * like_fasttext
        if self.loss == "hs":
            best_leaves(hidden, self.outputs, self.children, threshold + bonus, bonus, best.scores, best.rows)
            return best.ranked()
        chances, ties = self.probabilities(hidden, like_fasttext), like_fasttext and self.loss != "softmax"
        best.offer(chances[:, ::-1] if ties else chances)
        labels, chances = best.ranked()
        labels = len(self.weights) - 1 - labels if ties else labels
        if threshold > 0 or ties:
            labels[~(chances >= threshold)] = -1
        return labels, chances + np.float32(bonus)
