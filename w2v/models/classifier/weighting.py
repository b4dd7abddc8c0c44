"""How much each of a classifier's texts counts, from the weights of the texts and of their labels."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TypeAlias

import numpy as np

from w2v.corpus.labelled_texts import Label
from w2v.settings import SettingError
from w2v.training.epoch_data import Examples

BALANCED = "balanced"

ClassWeight: TypeAlias = "dict[Label, float] | str | None"
"""A weight for some of the labels, or "balanced"."""


def given_label_weights(class_weight: ClassWeight, labels: Sequence[Label], prefix: str) -> np.ndarray:
    """Return the weight that a dict gives each label, or else 1. Raise SettingError if `class_weight` is unusable.

    As in scikit-learn, a key that is no label passes only if every label has a weight: then it is a label that these
    texts happen to lack, and otherwise it may be misspelt.
    """
    weights = np.ones(len(labels))
    if class_weight is None or (isinstance(class_weight, str) and class_weight == BALANCED):
        return weights
    if not isinstance(class_weight, Mapping):
        problem = f"must be {BALANCED!r} or a dict from labels to weights, not {class_weight!r:.60}"
        raise SettingError("class_weight", problem)

    places: dict[Label, int] = {str(label): place for place, label in enumerate(labels)}
    places.update((label, place) for place, label in enumerate(labels))
    is_given = np.zeros(len(labels), bool)
    unknown: list[Label] = []
    for label, weight in class_weight.items():
        if not isinstance(weight, Real) or not 0 <= float(weight) < math.inf:
            raise SettingError("class_weight", f"gives {label!r} the weight {weight!r:.60}, not a number of 0 or more")
        place = places.get(label, places.get(str(label).removeprefix(prefix)))
        if place is None:
            unknown.append(label)
        else:
            weights[place] = weight
            is_given[place] = True
    if unknown and not is_given.all():
        unweighted = labels[int(is_given.argmin())]
        problem = f"names {unknown[0]!r}, which is not one of the labels, and gives the label {unweighted!r} no weight"
        raise SettingError("class_weight", problem)
    return weights


def visits_per_epoch(
    examples: Examples, class_weight: ClassWeight, labels: Sequence[Label], prefix: str
) -> np.ndarray | None:
    """Return how often an epoch should train each example, or None for once.

    That is its own weight times the mean weight of its labels, scaled to a mean of 1. Visits give a weight's expected
    gradient with every loss, and unlike longer steps they cannot overshoot, however rare a label is.
    """
    if class_weight is None and examples.weights is None:
        return None
    weights = np.ones(len(examples)) if examples.weights is None else examples.weights / examples.weights.max()
    n_labels = np.diff(examples.label_bounds)
    example_of_label = np.repeat(np.arange(len(examples)), n_labels)

    label_weights = given_label_weights(class_weight, labels, prefix)
    if class_weight == BALANCED:
        totals = np.bincount(examples.labels, weights[example_of_label], len(labels))
        is_present = totals > 0
        label_weights[is_present] = totals.sum() / is_present.sum() / totals[is_present]

    sums = np.bincount(example_of_label, label_weights[examples.labels], len(examples))
    has_labels = n_labels > 0
    weights[has_labels] *= sums[has_labels] / n_labels[has_labels]
    if not weights.any():
        raise SettingError("class_weight", "gives every text the weight 0, so there is nothing to learn from")
    if weights.min() == weights.max():
        return None
    return weights / weights.mean()


def visits_of_labels(examples: Examples, visits: np.ndarray, n_labels: int) -> np.ndarray:
    """Return the count that each label would have if the examples were repeated so often, and at least 1."""
    totals = np.bincount(examples.labels, np.repeat(visits, np.diff(examples.label_bounds)), n_labels)
    return np.maximum(totals.round(), 1).astype(np.int64)
