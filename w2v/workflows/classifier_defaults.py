"""Choosing a classifier's learning rate, epochs and dimension from its texts.

How far training gets depends on the sum of the rates of all its steps, which is called its effort here. The output rows
start at zero and must first grow, and a step's gradient is spread over all of a text's features, so the effort that is
needed rises with the features of a text and the rarity of the labels, and hardly with the number of texts. The
constants were fitted to texts of 13 to 1,000 tokens with 2 to 735 labels, where half or twice the effort costs about a
point of accuracy.
"""

import math
from collections.abc import Collection
from typing import TypedDict

import numpy as np

from w2v.corpus.labelled_texts import Labelled
from w2v.models.classifier.classifier import Classifier
from w2v.models.classifier.subspace import training_width
from w2v.settings import CLASSIFIER, checked

EFFORT_FACTOR = 3000
CHARACTER_NGRAM_FACTOR = 2  # a word has many more than that, but shares them, so each learns sooner
LOWEST_RATE = 0.3
HIGHEST_RATE = 1.0
RATE_DECIMALS = 2
FEWEST_EPOCHS = 5
MOST_EPOCHS = 1000
MOST_EPOCHS_FOR_A_LOW_RATE = 100


class ChosenSettings(TypedDict, total=False):
    """Arguments of a `Classifier` that were chosen from its texts."""

    lr: float
    epochs: int
    dim: int


def _needed_effort(model: Classifier, label_counts: np.ndarray, tokens_per_text: float) -> float:
    features_per_text = tokens_per_text * checked("word_ngrams", model.word_ngrams)
    if model.max_n:
        features_per_text *= CHARACTER_NGRAM_FACTOR
    typical_count = np.quantile(label_counts, 0.5, method="lower")
    rarity = label_counts.sum() / typical_count  # the number of labels, if all are equally frequent
    return EFFORT_FACTOR * math.sqrt(rarity * features_per_text)


def choose_settings(model: Classifier, data: Labelled, given: Collection[str]) -> ChosenSettings:
    """Return the arguments with which the model would learn these texts well, apart from those named in `given`."""
    chosen = ChosenSettings()
    counts = data.label_counts
    label_counts = counts[counts >= max(checked("min_count_label", model.min_count_label), 1)]
    if not len(label_counts):  # `fit` says what is wrong
        return chosen
    n_tokens = int(data.token_counts.counts.sum())
    effort_per_text = _needed_effort(model, label_counts, n_tokens / len(data)) / len(data)

    if "lr" in given:
        rate = CLASSIFIER["lr"].checked(model.lr)
    else:
        epochs = CLASSIFIER["epochs"].checked(model.epochs) if "epochs" in given else FEWEST_EPOCHS
        rate = min(max(effort_per_text / max(epochs, 1), LOWEST_RATE), HIGHEST_RATE)
        rate = round(rate, RATE_DECIMALS)
        chosen["lr"] = rate

    if "epochs" not in given:
        most_epochs = max(effort_per_text / HIGHEST_RATE, MOST_EPOCHS_FOR_A_LOW_RATE)
        needed_epochs = min(effort_per_text / rate, most_epochs, MOST_EPOCHS)
        chosen["epochs"] = max(round(needed_epochs), FEWEST_EPOCHS)

    if "dim" not in given and model.pretrained is None:
        width = training_width(model.dim, len(label_counts), n_tokens)
        if width < model.dim:  # the other dimensions would make the model larger, and change no prediction
            chosen["dim"] = width
    return chosen
