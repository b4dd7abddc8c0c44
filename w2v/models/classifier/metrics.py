"""Precision and recall of predicted labels."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


@dataclass(frozen=True)
class Scores:
    """Counts pooled over texts. A figure that has nothing to divide by is NaN."""

    texts: int
    labels: list[Any]
    true_counts: np.ndarray
    predicted: np.ndarray
    """Each prediction's label, beside its probability and whether it is right."""
    probabilities: np.ndarray
    right: np.ndarray

    def _figures(self, right: float, predicted: float, true: float) -> dict[str, float]:
        return {
            "precision": _ratio(right, predicted),
            "recall": _ratio(right, true),
            "f1": _ratio(2 * right, predicted + true),
        }

    @property
    def overall(self) -> dict[str, float]:
        return self._figures(self.right.sum(), len(self.predicted), self.true_counts.sum())

    @property
    def per_label(self) -> dict[Any, dict[str, float]]:
        n = len(self.labels)
        counts = np.bincount(self.predicted, self.right, n), np.bincount(self.predicted, minlength=n), self.true_counts
        return {
            label: self._figures(right, predicted, true) | {"support": int(true)}
            for label, right, predicted, true in zip(self.labels, *counts, strict=True)
        }

    def of_label(self, label: Any = None) -> tuple[np.ndarray, np.ndarray, int]:
        """The probabilities of a label's predictions in rising order, which are right, and how many could be."""
        if label is not None and label not in self.labels:
            raise ValueError(f"there is no label {label!r}")
        mine = slice(None) if label is None else self.predicted == self.labels.index(label)
        chances, right = np.minimum(self.probabilities[mine], 1), self.right[mine]
        order, true = (
            np.lexsort((right, chances)),
            self.true_counts[slice(None) if label is None else self.labels.index(label)],
        )
        return chances[order], right[order], int(true.sum())

    def score_vs_true(self, label: Any) -> tuple[np.ndarray, np.ndarray]:
        """A label's probabilities in rising order, and 1 where a text has it. One that was not given it scores -1."""
        chances, right, true = self.of_label(label)
        missed = np.ones(true - right.sum())
        return np.concatenate([-missed, chances]), np.concatenate([missed, right])

    def curve(self, label: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """Precision and recall as the threshold falls, until the recall is full; and last the point (1, 0)."""
        chances, right, true = self.of_label(label)
        steps = np.flatnonzero(np.diff(chances[::-1], append=-1))
        found = np.cumsum(right[::-1])[steps]
        end = np.searchsorted(found, true) + 1
        return np.append((found / (steps + 1))[:end], 1.0), np.append(found[:end] / (true or math.nan), 0.0)

    def precision_at_recall(self, recall: float, label: Any = None) -> float:
        precisions, recalls = self.curve(label)
        return float(precisions[recalls >= recall].max(initial=0))

    def recall_at_precision(self, precision: float, label: Any = None) -> float:
        precisions, recalls = self.curve(label)
        return float(recalls[precisions >= precision].max(initial=0))


def compare(
    labels: list[Any], true: np.ndarray, bounds: np.ndarray, predicted: np.ndarray, probabilities: np.ndarray
) -> Scores:
    """Text i truly has the labels true[bounds[i]:bounds[i + 1]], and was given predicted[i], where -1 is none."""
    texts, made = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds)), predicted >= 0
    right = np.isin(np.nonzero(made)[0] * len(labels) + predicted[made], texts * len(labels) + true)
    return Scores(
        len(predicted), labels, np.bincount(true, minlength=len(labels)), predicted[made], probabilities[made], right
    )
