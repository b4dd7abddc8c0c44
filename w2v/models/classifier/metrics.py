"""Precision and recall of predicted labels."""

import math
from dataclasses import dataclass

import numpy as np

from w2v.corpus.labelled_texts import Label, Labelled, bounds_of, count_in_groups
from w2v.models.classifier.predictor import Predictor

MISSED_SCORE = -1.0  # as fastText reports a label that a text has and was not given


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def _figures(n_right: float, n_predicted: float, n_true: float) -> dict[str, float]:
    return {
        "precision": _ratio(n_right, n_predicted),
        "recall": _ratio(n_right, n_true),
        "f1": _ratio(2 * n_right, n_predicted + n_true),
    }


@dataclass(frozen=True)
class Scores:
    """How well a classifier labelled some texts. A figure that has nothing to divide by is NaN.

    Attributes
    ----------
    texts : int
        The number of texts.
    labels : list
        The model's labels, and then those that only the texts have.
    true_counts : ndarray
        How many texts have each of `labels`.
    predicted, probabilities, right : ndarray
        For each prediction: its label's place in `labels`, its probability, and whether the text has that label.
    """

    texts: int
    labels: list[Label]
    true_counts: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray
    right: np.ndarray

    @property
    def overall(self) -> dict[str, float]:
        """The "precision", "recall" and "f1" of all predictions together (the micro average)."""
        return _figures(self.right.sum(), len(self.predicted), self.true_counts.sum())

    @property
    def per_label(self) -> dict[Label, dict[str, float]]:
        """For each label, its "precision", "recall" and "f1", and as "support" the number of texts that have it."""
        right_counts = np.bincount(self.predicted, weights=self.right, minlength=len(self.labels))
        predicted_counts = np.bincount(self.predicted, minlength=len(self.labels))
        rows = zip(self.labels, right_counts, predicted_counts, self.true_counts, strict=True)
        return {
            label: _figures(n_right, n_predicted, n_true) | {"support": int(n_true)}
            for label, n_right, n_predicted, n_true in rows
        }

    def of_label(self, label: Label | None = None) -> tuple[np.ndarray, np.ndarray, int]:
        """Return the predictions of one label, from the least probable.

        Parameters
        ----------
        label : optional
            One of `labels`. By default, all of them together.

        Returns
        -------
        probabilities, right : ndarray
            Each prediction's probability, and whether it is right.
        n_true : int
            The number of right predictions that could have been made.

        Raises
        ------
        ValueError
            If there is no such label.
        """
        probabilities = np.minimum(self.probabilities, 1)
        right = self.right
        n_true = self.true_counts.sum()
        if label is not None:
            if label not in self.labels:
                raise ValueError(f"there is no label {label!r}")
            place = self.labels.index(label)
            is_of_label = self.predicted == place
            probabilities = probabilities[is_of_label]
            right = right[is_of_label]
            n_true = self.true_counts[place]
        order = np.lexsort((right, probabilities))
        return probabilities[order], right[order], int(n_true)

    def score_vs_true(self, label: Label) -> tuple[np.ndarray, np.ndarray]:
        """Return a label's probabilities in rising order, and beside them 1 where the text has the label.

        Parameters
        ----------
        label
            One of `labels`. A text that has it and was not given it scores -1.
        """
        probabilities, right, n_true = self.of_label(label)
        n_missed = n_true - right.sum()
        scores = np.concatenate([np.full(n_missed, MISSED_SCORE), probabilities])
        return scores, np.concatenate([np.ones(n_missed), right])

    def curve(self, label: Label | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return the precisions and recalls as the threshold falls until the recall is full, and last the point (1, 0).

        Parameters
        ----------
        label : optional
            One of `labels`. By default, all of them together.
        """
        probabilities, right, n_true = self.of_label(label)
        last_of_each_value = np.flatnonzero(np.diff(probabilities[::-1], append=-1))
        n_predicted = last_of_each_value + 1
        n_right = np.cumsum(right[::-1])[last_of_each_value]
        n_points = np.searchsorted(n_right, n_true) + 1
        precisions = n_right[:n_points] / n_predicted[:n_points]
        recalls = n_right[:n_points] / (n_true or math.nan)
        return np.append(precisions, 1.0), np.append(recalls, 0.0)

    def precision_at_recall(self, recall: float, label: Label | None = None) -> float:
        """Return the best precision of any threshold that reaches a recall, or 0 if none does.

        Parameters
        ----------
        recall : float
            From 0 to 1.
        label : optional
            One of `labels`. By default, all of them together.
        """
        precisions, recalls = self.curve(label)
        return float(precisions[recalls >= recall].max(initial=0))

    def recall_at_precision(self, precision: float, label: Label | None = None) -> float:
        """Return the best recall of any threshold that reaches a precision, or 0 if none does.

        Parameters
        ----------
        precision : float
            From 0 to 1.
        label : optional
            One of `labels`. By default, all of them together.
        """
        precisions, recalls = self.curve(label)
        return float(recalls[precisions >= precision].max(initial=0))


def score_predictions(
    predictor: Predictor, data: Labelled, k: int, threshold: float, threads: int, like_fasttext: bool
) -> Scores:
    """Predict k labels for each text, and compare them with its own. `Classifier.evaluate` explains the rules."""
    data.warn_of_unknown_labels(predictor.labels, "are ignored" if like_fasttext else "count as missed")
    data = data.for_model(predictor.label_prefix, None)  # the predictor applies its own preparation
    predicted, probabilities = predictor.rank(map(_lines_of, data.blocks), k, threshold, threads, like_fasttext)

    labels = list(predictor.labels)
    places = data.numbers_among(labels)
    if not like_fasttext:
        unknown = np.flatnonzero(places < 0)
        places[unknown] = len(labels) + np.arange(len(unknown))
        labels += [data.names[label_id] for label_id in unknown]
    true_labels = places[data.label_ids]
    is_known = true_labels >= 0
    n_known = count_in_groups(is_known, data.bounds)

    is_scored = n_known > 0 if data.only_labelled else np.ones(len(data), bool)
    if like_fasttext and not predictor.has_end_of_line:  # it also passes over a line in which it knows no word
        is_scored &= _count_rows(predictor, data, threads) > 0
        is_known &= np.repeat(is_scored, np.diff(data.bounds))
    true_bounds = bounds_of(n_known[is_scored])
    return _compare(labels, true_labels[is_known], true_bounds, predicted[is_scored], probabilities[is_scored])


def _count_rows(predictor: Predictor, data: Labelled, threads: int) -> np.ndarray:
    """Return how many input rows each text has."""

    def count(lines: list[bytes]) -> np.ndarray:
        _, n_rows = predictor.means(lines, like_fasttext=True)
        return n_rows

    return np.concatenate(predictor.map(count, map(_lines_of, data.blocks), threads))


def _lines_of(block: bytes) -> list[bytes]:
    return block.removesuffix(b"\n").split(b"\n") if block else []


def _compare(
    labels: list[Label], true_labels: np.ndarray, bounds: np.ndarray, predicted: np.ndarray, probabilities: np.ndarray
) -> Scores:
    """Text i has the labels true_labels[bounds[i]:bounds[i + 1]], and was given predicted[i], where -1 is none."""
    n_texts = len(predicted)
    is_made = predicted >= 0
    text_of_prediction, _ = np.nonzero(is_made)
    text_of_true_label = np.repeat(np.arange(n_texts, dtype=np.int64), np.diff(bounds))
    # A text and a label are compared as one number.
    predicted_pairs = text_of_prediction * len(labels) + predicted[is_made]
    true_pairs = text_of_true_label * len(labels) + true_labels
    return Scores(
        texts=n_texts,
        labels=labels,
        true_counts=np.bincount(true_labels, minlength=len(labels)),
        predicted=predicted[is_made],
        probabilities=probabilities[is_made],
        right=np.isin(predicted_pairs, true_pairs),
    )
