"""A trained classifier at one moment, and the tables that answering with it needs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from w2v.corpus._encoder import from_keys
from w2v.corpus._features import Features
from w2v.corpus.labelled_texts import LABEL_PREFIX, prepare_lines
from w2v.corpus.subwords import END_OF_LINE
from w2v.kernels.pooling import pool
from w2v.models.classifier.ranking import Ranker
from w2v.settings import checked
from w2v.vectors.quantized import Quantized
from w2v.vectors.subword import FastTextKeyedVectors

UNPACKED_BYTES = 1 << 24

Weights = np.ndarray | Quantized


@dataclass(frozen=True, eq=False)
class Predictor:
    """The fitted attributes of a `Classifier`, which belong together even if another thread then replaces them.

    The arrays are the classifier's own, so training and edits in place show at once.
    """

    words: list[str]
    word_counts: np.ndarray
    labels: list[Any]
    label_counts: np.ndarray
    inputs: Weights
    outputs: Weights
    buckets: np.ndarray | None
    pruned: bool
    settings: dict[str, Any]
    preparation: Callable[[str], list[str]] | None

    @classmethod
    def of(cls, attributes: dict[str, Any]) -> "Predictor":
        """Take the parts from a classifier's attributes."""
        return cls(
            words=attributes["words_"],
            word_counts=attributes["word_counts_"],
            labels=attributes["labels_"],
            label_counts=attributes["label_counts_"],
            inputs=attributes["inputs_"],
            outputs=attributes["outputs_"],
            buckets=attributes["buckets_"],
            pruned=attributes["pruned_"],
            settings=attributes["fitted_"],
            preparation=attributes.get("preparation"),
        )

    def describes(self, attributes: dict[str, Any]) -> bool:
        """Return whether a classifier still has these very attributes, and its lists their lengths."""
        return (
            attributes["inputs_"] is self.inputs
            and attributes["outputs_"] is self.outputs
            and attributes["words_"] is self.words
            and attributes["word_counts_"] is self.word_counts
            and attributes["labels_"] is self.labels
            and attributes["label_counts_"] is self.label_counts
            and attributes["buckets_"] is self.buckets
            and attributes["pruned_"] is self.pruned
            and attributes["fitted_"] is self.settings
            and attributes.get("preparation") is self.preparation
            and len(self.words) == len(self.word_counts)
            and len(self.labels) == len(self.label_counts)
        )

    def check(self) -> None:
        """Raise `ValueError` unless the words, the labels and the matrices fit together."""
        n_buckets = self.settings["bucket"] if self.buckets is None else len(self.buckets)
        dim = self.inputs.shape[-1]
        if self.inputs.shape != (len(self.words) + n_buckets, dim):
            raise ValueError(
                f"inputs_ has the shape {self.inputs.shape}, but needs a row for each of "
                f"{len(self.words):,} words and {n_buckets:,} buckets"
            )
        if not self.labels or self.outputs.shape != (len(self.labels), dim):
            raise ValueError(
                f"outputs_ has the shape {self.outputs.shape}, but needs a row of {dim} numbers "
                f"for each of {len(self.labels):,} labels"
            )
        if len(self.word_counts) != len(self.words) or len(self.label_counts) != len(self.labels):
            raise ValueError("word_counts_ and label_counts_ need one count for each word and each label")

    @property
    def label_prefix(self) -> str:
        """What marks a token of a text as a label, and so as no feature."""
        return self.settings["label_prefix"] or LABEL_PREFIX

    def features_with(self, buckets: np.ndarray | None) -> Features:
        """Make the reader of lines for a matrix that has rows for these buckets, or for all if None."""
        n_words = len(self.words)
        n_buckets = checked("bucket", self.settings["bucket"])
        bucket_rows = None
        if buckets is not None:
            bucket_rows = np.zeros(n_buckets, np.int32)
            bucket_rows[buckets] = np.arange(n_words + 1, n_words + 1 + len(buckets))
        # A fastText file does not record its prefix. If that was not the usual one, its labels are known by name.
        named_labels = [] if self.settings["label_prefix"] else [str(label) for label in self.labels]
        dictionary = from_keys(self.words)
        if len(dictionary) != n_words:
            raise ValueError("words_ holds a word twice, so the words after it would get the wrong rows")
        dictionary.ids(named_labels)
        return Features(
            dictionary,
            n_words,
            self.label_prefix.encode(errors="surrogateescape"),
            checked("min_n", self.settings["min_n"]),
            checked("max_n", self.settings["max_n"]),
            checked("word_ngrams", self.settings["word_ngrams"]),
            n_buckets,
            bucket_rows,
            self.pruned,
        )

    @cached_property
    def features(self) -> Features:
        return self.features_with(self.buckets)

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker(self.settings["loss"], np.asarray(self.outputs), self.label_counts)

    @cached_property
    def table(self) -> Weights:
        """The input rows. Quantised rows that are few are unpacked once, instead of for each text."""
        n_rows, dim = self.inputs.shape
        return np.asarray(self.inputs) if 4 * n_rows * dim <= UNPACKED_BYTES else self.inputs

    @cached_property
    def wv(self) -> FastTextKeyedVectors:
        n_words = len(self.words)
        buckets = self.buckets
        rows = self.inputs[n_words:]
        if buckets is not None and (np.diff(buckets) < 0).any():
            order = buckets.argsort()
            rows = rows.select(order) if isinstance(rows, Quantized) else rows[order]
            buckets = buckets[order]
        wv = object.__new__(FastTextKeyedVectors)
        wv._from_state(
            {
                "vector_size": rows.shape[1],
                "index_to_key": list(self.words),
                "expandos": {"count": self.word_counts},
                "vectors_vocab": self.inputs[:n_words],
                "stored_ngrams": rows,
                "stored_buckets": buckets,
                "ngram_seed": None,
                "min_n": self.settings["min_n"],
                "max_n": self.settings["max_n"],
                "bucket": self.settings["bucket"],
                "pruned": self.pruned,
                "preparation": self.preparation,
            }
        )
        return wv

    def label_array(self) -> np.ndarray:
        """Return the labels as an array of their own type or, if they have several, of objects."""
        plain = set(map(type, self.labels)) in ({str}, {int}, {float}, {bool})
        return np.array(self.labels) if plain else np.fromiter(self.labels, object)

    def class_order(self) -> list[int]:
        """Return the labels' numbers in the order of their names, with strings last."""
        return sorted(range(len(self.labels)), key=lambda i: (isinstance(self.labels[i], str), self.labels[i]))

    def hidden(self, lines: bytes) -> tuple[np.ndarray, np.ndarray]:
        """Return each line's pooled row, and the bounds of the rows that went into it."""
        if self.preparation is not None:
            lines = prepare_lines(lines, self.preparation, self.label_prefix)
        ids, bounds = self.features.of(lines)
        return pool(self.table, ids, bounds, "mean of all", padding=-1, threaded=False), bounds

    def checked_k(self, k: int) -> int:
        """Return the number of labels that `k` asks for."""
        if k < 1 and k != -1:
            raise ValueError(f"k needs to be 1 or higher, or -1 for all labels, not {k}")
        return len(self.labels) if k == -1 else k

    @cached_property
    def has_end_of_line(self) -> bool:
        return END_OF_LINE in self.words

    def knows_line_ends(self, lines: bytes) -> bool:
        """Return whether each of the lines has at least one row, that of its end."""
        return self.has_end_of_line and lines.endswith(b"\n")

    def best(self, lines: bytes, k: int, threshold: float, like_fasttext: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return each line's k likeliest labels, or -1 in place of those under the threshold, and the probabilities."""
        hidden, bounds = self.hidden(lines)
        labels, probabilities = self.ranker.best(hidden, k, threshold, like_fasttext)
        if like_fasttext and not self.knows_line_ends(lines):  # it gives no label to a line in which it knows nothing
            labels[bounds[1:] == bounds[:-1]] = -1
        return labels, probabilities
