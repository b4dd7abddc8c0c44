"""The model and the settings that `w2v train` chooses for a corpus. docs/models.md gives the evidence."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2v.corpus.vocabulary import Vocabulary
from w2v.vectors import search

FOR_WORDS = {"subwords": True, "min_n": 4, "max_n": 5, "window": 10, "negative": 10, "alpha": 0.08, "sample": 1e-4}
FOR_IDS = {"window": 5, "negative": 5, "alpha": 0.04, "sample": 1e-3}
OUTPUT_SHARE = 0.4
FEWEST_WORDS = 500


@dataclass(frozen=True)
class Recipe:
    model: str
    settings: dict[str, Any]
    reason: str

    def __str__(self) -> str:
        shown = "vector_size", "window", "negative", "ns_exponent", "alpha", "sample", "epochs", "min_n", "max_n"
        listed = ", ".join(f"{name}={self.settings[name]}" for name in shown if name in self.settings)
        return f"{self.model}{' with subwords' * self.settings.get('subwords', False)} for {self.reason}: {listed}"

    def finish(self, model: Any) -> None:
        """Remove the direction that all words share (Mu and Viswanath 2018), and add some of the output vectors."""
        if self.model != "cbow":
            return
        wv, outputs = model.wv, model.syn1neg - model.syn1neg.mean(axis=0)
        vectors = wv.vectors - (mean := wv.vectors.mean(axis=0))
        outputs *= OUTPUT_SHARE * search.norms(vectors).mean() / (search.norms(outputs).mean() or 1)
        vectors += outputs
        wv.stored_ngrams -= mean
        wv._set_rows(np.arange(len(wv)), vectors)


def are_words(keys: list[Any]) -> bool:
    """The spelling of an id says nothing about it. Ids are not strings, or hold digits, or mostly have one length."""
    if len(keys) < FEWEST_WORDS or set(map(type, keys)) != {str}:
        return False
    sample = keys[:: len(keys) // 5000 + 1]
    lengths = Counter(len(key) for key in sample if not any(map(str.isdigit, key)))
    return lengths.total() > 0.7 * len(sample) and max(lengths.values()) < 0.5 * len(sample)


def choose(words: Vocabulary, given: dict[str, Any]) -> Recipe:
    """The settings in `given` stand. A small corpus gets more epochs, for about a second's work."""
    size, of_words = float(words.counts.sum()), are_words(words.keys)
    epochs = min(round(8 + 4e6 / size), 100) if size < 1e8 else 5
    settings = {"vector_size": 100, "ns_exponent": 0.5, "epochs": epochs} | (FOR_WORDS if of_words else FOR_IDS)
    # Subsampling spares a word with a few thousand uses or less, and an id of about average frequency.
    sample = float(f"{max(settings['sample'], 1000 / size, 0 if of_words else 4 / len(words.keys)):.1g}")
    settings["sample"] = sample if sample < 1 else 0
    if of_words:
        return Recipe("cbow", settings | given, "a corpus of words")
    return Recipe("skipgram", settings | given, "tokens that may be ids")
