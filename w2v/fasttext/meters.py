"""The scores of a test file, under the `fasttext` package's names."""

import numpy as np

from w2v.models.classifier.metrics import Scores

Pairs = list[tuple[float, float]]


def _as_pairs(columns: tuple[np.ndarray, np.ndarray]) -> Pairs:
    first, second = columns
    return list(zip(first.tolist(), second.tolist(), strict=True))


class CompiledMeter:
    """What the original's compiled meter answers. It knows labels by their ids, and returns lists of pairs."""

    def __init__(self, scores: Scores) -> None:
        self.scores = scores

    def scoreVsTrue(self, label_id: int) -> Pairs:
        """Return `Meter.score_vs_true` for the label with this `label_id`."""
        return _as_pairs(self.scores.score_vs_true(self.scores.labels[label_id]))

    def precisionRecallCurve(self) -> Pairs:
        """Return the precision and recall of all labels together, as the threshold falls."""
        return _as_pairs(self.scores.curve())

    def precisionRecallCurveLabel(self, label_id: int) -> Pairs:
        """Return the precision and recall of the label with this `label_id`, as the threshold falls."""
        return _as_pairs(self.scores.curve(self.scores.labels[label_id]))

    def precisionAtRecall(self, recall: float) -> float:
        """Return the best precision of all labels together that reaches this `recall`."""
        return self.scores.precision_at_recall(recall)

    def precisionAtRecallLabel(self, label_id: int, recall: float) -> float:
        """Return the best precision that reaches this `recall`, for the label with this `label_id`."""
        return self.scores.precision_at_recall(recall, self.scores.labels[label_id])

    def recallAtPrecision(self, precision: float) -> float:
        """Return the best recall of all labels together that reaches this `precision`."""
        return self.scores.recall_at_precision(precision)

    def recallAtPrecisionLabel(self, label_id: int, precision: float) -> float:
        """Return the best recall that reaches this `precision`, for the label with this `label_id`."""
        return self.scores.recall_at_precision(precision, self.scores.labels[label_id])


class Meter:
    """Precision and recall at every threshold, as `get_meter` returns them. `m` has the compiled meter's methods.

    Parameters
    ----------
    scores : Scores
        The predictions for a test file.
    """

    def __init__(self, scores: Scores) -> None:
        self.scores = scores
        self.m = CompiledMeter(scores)

    def score_vs_true(self, label: str) -> tuple[np.ndarray, np.ndarray]:
        """Return a label's probabilities in rising order, and beside them 1 where the text has the label.

        Parameters
        ----------
        label : str
            With its prefix. A text that has it and was not given it scores -1.
        """
        return self.scores.score_vs_true(label)

    def precision_recall_curve(self, label: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return the precisions and the recalls as the threshold falls.

        Parameters
        ----------
        label : str, optional
            With its prefix. By default, all labels together.
        """
        return self.scores.curve(label or None)

    def precision_at_recall(self, recall: float, label: str | None = None) -> float:
        """Return the best precision of any threshold that reaches a recall.

        Parameters
        ----------
        recall : float
            From 0 to 1.
        label : str, optional
            With its prefix. By default, all labels together.
        """
        return self.scores.precision_at_recall(recall, label or None)

    def recall_at_precision(self, precision: float, label: str | None = None) -> float:
        """Return the best recall of any threshold that reaches a precision.

        Parameters
        ----------
        precision : float
            From 0 to 1.
        label : str, optional
            With its prefix. By default, all labels together.
        """
        return self.scores.recall_at_precision(precision, label or None)
