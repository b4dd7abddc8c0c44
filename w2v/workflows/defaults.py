"""The model and the settings that "auto" chooses for a corpus. docs/models.md gives the evidence."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from w2v import models
from w2v.corpus.vocabulary import Vocabulary
from w2v.models.base import Model
from w2v.vectors import search

FOR_ALL = {"vector_size": 100, "ns_exponent": 0.5}
FOR_WORDS = {"subwords": True, "min_n": 4, "max_n": 5, "window": 10, "negative": 10, "alpha": 0.08, "sample": 1e-4}
FOR_IDS = {"window": 5, "negative": 5, "alpha": 0.04, "sample": 1e-3}
SHOWN_SETTINGS = ("vector_size", "window", "negative", "ns_exponent", "alpha", "sample", "epochs", "min_n", "max_n")
OUTPUT_WEIGHT = 0.4

USUAL_EPOCHS = 8
MOST_EPOCHS = 100
EXTRA_TOKENS = 4e6  # about a second's work, which gives a small corpus more epochs
LARGE_CORPUS_TOKENS = 1e8
LARGE_CORPUS_EPOCHS = 5

# Subsampling spares a word with a few thousand uses or less, and an id of about average frequency.
LEAST_THRESHOLD_USES = 1000
LEAST_THRESHOLD_IN_AVERAGE_IDS = 4

FEWEST_WORDS = 500
KEYS_LOOKED_AT = 5000
LEAST_FRACTION_WITHOUT_DIGITS = 0.7
GREATEST_FRACTION_OF_ONE_LENGTH = 0.5


@dataclass(frozen=True)
class Recipe:
    """A model's name, its settings, and the kind of corpus that they were chosen for."""

    model: str
    settings: Mapping[str, object]
    reason: str

    def __str__(self) -> str:
        model = f"{self.model} with subwords" if self.settings.get("subwords") else self.model
        listed = ", ".join(f"{name}={self.settings[name]}" for name in SHOWN_SETTINGS if name in self.settings)
        return f"{model} for {self.reason}: {listed}"

    def finish(self, model: Model) -> None:
        """For words, remove their mean vector (Mu and Viswanath 2018), and add some of their output vectors."""
        if not isinstance(model, models.FastText):
            return
        mean = model.wv.vectors.mean(axis=0)
        vectors = model.wv.vectors - mean
        outputs = model.syn1neg - model.syn1neg.mean(axis=0)
        output_length = search.norms(outputs).mean() or 1
        outputs *= OUTPUT_WEIGHT * search.norms(vectors).mean() / output_length
        vectors += outputs
        model.wv.stored_ngrams -= mean
        model.wv.set_rows(np.arange(len(vectors)), vectors)


def are_words(keys: Sequence[Hashable]) -> bool:
    """Return whether keys look like words, and not like ids, whose spelling says nothing about them.

    Ids are not strings, or hold digits, or mostly have one length.
    """
    if len(keys) < FEWEST_WORDS or set(map(type, keys)) != {str}:
        return False
    step = len(keys) // KEYS_LOOKED_AT + 1
    sample = [str(key) for key in keys[::step]]
    without_digits = [key for key in sample if not any(map(str.isdigit, key))]
    if len(without_digits) <= LEAST_FRACTION_WITHOUT_DIGITS * len(sample):
        return False
    keys_by_length = Counter(map(len, without_digits))
    return max(keys_by_length.values()) < GREATEST_FRACTION_OF_ONE_LENGTH * len(sample)


def choose(words: Vocabulary, given: Mapping[str, object], are_items: bool = False) -> Recipe:
    """Choose a model and its settings for a corpus's vocabulary. The settings in `given` stand.

    `are_items` says that the tokens are known not to be words, however they are spelt.
    """
    n_tokens = float(words.counts.sum())
    least_sample = LEAST_THRESHOLD_USES / n_tokens
    if not are_items and are_words(words.keys):
        model = "cbow"
        usual = FOR_WORDS
        reason = "a corpus of words"
    else:
        model = "skipgram"
        usual = FOR_IDS
        reason = "a corpus of items" if are_items else "tokens that may be ids"
        least_sample = max(least_sample, LEAST_THRESHOLD_IN_AVERAGE_IDS / len(words.keys))
    for_size = {"epochs": _epochs(n_tokens), "sample": _tidy_sample(max(usual["sample"], least_sample))}
    return Recipe(model, {**FOR_ALL, **usual, **for_size, **given}, reason)


def _epochs(n_tokens: float) -> int:
    if n_tokens >= LARGE_CORPUS_TOKENS:
        return LARGE_CORPUS_EPOCHS
    return min(round(USUAL_EPOCHS + EXTRA_TOKENS / n_tokens), MOST_EPOCHS)


def _tidy_sample(sample: float) -> float:
    """One significant digit; or no subsampling, since a threshold of 1 or more would be read as a count."""
    rounded = float(f"{sample:.1g}")
    return rounded if rounded < 1 else 0
