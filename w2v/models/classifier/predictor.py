"""A trained classifier at one moment, and the tables that answering with it needs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict, TypeVar

import numpy as np

from w2v.corpus._encoder import from_keys
from w2v.corpus._features import Features
from w2v.corpus.labelled_texts import LABEL_PREFIX, Label
from w2v.corpus.subwords import END_OF_LINE
from w2v.corpus.text_lines import prepare_lines
from w2v.kernels.pooling import pool
from w2v.models.classifier.ranking import NO_LABEL, Ranker
from w2v.settings import checked
from w2v.text.preparation import Preparation
from w2v.threads import map_in_order, thread_count
from w2v.vectors.quantized import Matrix, Quantized
from w2v.vectors.subword import FastTextKeyedVectors

Result = TypeVar("Result")

ALL_LABELS = -1
UNPACKED_NUMBERS = 1 << 22  # quantised rows with no more numbers than this are unpacked once, and not for each text
BATCH_BYTES = 1 << 16
BATCH_SCORES = 1 << 18  # as many as stay in the cache


class _AlwaysFixed(TypedDict):
    loss: str
    word_ngrams: int
    min_n: int
    max_n: int
    bucket: int
    label_prefix: str
    """Empty for a fastText file whose labels do not have the usual prefix."""


class FixedArguments(_AlwaysFixed, total=False):
    """The arguments that give the weights their meaning, so that only `fit` can change them."""

    dim: int


@dataclass(frozen=True, eq=False)
class Predictor:
    """All that a `Classifier` has learnt, under the names of its attributes less their last underscore.

    A classifier replaces this object in one step, so a thread that holds it sees parts that belong together. The arrays
    are the classifier's own, so training and edits in place show at once.
    """

    words: list[str]
    word_counts: np.ndarray
    labels: list[Label]
    label_counts: np.ndarray
    n_tokens: int
    inputs: Matrix
    outputs: Matrix
    buckets: np.ndarray | None
    pruned: bool
    fitted: FixedArguments
    preparation: Preparation | None

    def check(self) -> None:
        """Raise `ValueError` unless the words, the labels and the matrices fit together."""
        n_words, n_labels = self._rows_for_words_and_labels
        if len(self.words) != n_words or len(self.labels) != n_labels:
            raise ValueError("words_ or labels_ has grown or shrunk, but the matrices need a row for each entry")

    @cached_property
    def _rows_for_words_and_labels(self) -> tuple[int, int]:
        """The shapes are checked only once, since only the lists can change their length in place."""
        n_buckets = self.fitted["bucket"] if self.buckets is None else len(self.buckets)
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
        return len(self.words), len(self.labels)

    @property
    def label_prefix(self) -> str:
        """What marks a token of a text as a label, and so as no feature."""
        return self.fitted["label_prefix"] or LABEL_PREFIX

    @property
    def gains_buckets(self) -> bool:
        """Whether some buckets have no row yet, and get one when training meets them."""
        return self.buckets is not None and not self.pruned

    def features_with(self, buckets: np.ndarray | None) -> Features:
        """Make the reader of lines for a matrix that has rows for these buckets, or for all if None."""
        n_words = len(self.words)
        n_buckets = checked("bucket", self.fitted["bucket"])
        bucket_rows = None
        if buckets is not None:
            if len(buckets) and not 0 <= buckets.min() <= buckets.max() < n_buckets:
                raise ValueError(f"buckets_ must hold numbers under {n_buckets:,}")
            bucket_rows = np.zeros(n_buckets, np.int32)
            bucket_rows[buckets] = np.arange(n_words + 1, n_words + 1 + len(buckets))

        dictionary = from_keys(self.words)
        if len(dictionary) != n_words:
            raise ValueError("words_ holds a word twice, so the words after it would get the wrong rows")
        if not self.fitted["label_prefix"]:
            # A fastText file does not record its prefix. If that was not the usual one, its labels are known by name.
            dictionary.ids([str(label) for label in self.labels])
        return Features(
            dictionary,
            n_words=n_words,
            prefix=self.label_prefix.encode(errors="surrogateescape"),
            min_n=checked("min_n", self.fitted["min_n"]),
            max_n=checked("max_n", self.fitted["max_n"]),
            word_ngrams=checked("word_ngrams", self.fitted["word_ngrams"]),
            buckets=n_buckets,
            bucket_rows=bucket_rows,
            pruned=self.pruned,
        )

    @cached_property
    def features(self) -> Features:
        """The reader that turns lines into rows of `inputs`."""
        return self.features_with(self.buckets)

    @cached_property
    def ranker(self) -> Ranker:
        """What turns pooled rows into labels."""
        return Ranker(self.fitted["loss"], np.asarray(self.outputs), self.label_counts)

    @cached_property
    def has_end_of_line(self) -> bool:
        """Whether the end of a line is a word, so that every line has at least one row."""
        return END_OF_LINE in self.words

    @cached_property
    def _rows_to_pool(self) -> Matrix:
        n_rows, dim = self.inputs.shape
        if n_rows * dim <= UNPACKED_NUMBERS:
            return np.asarray(self.inputs)
        return self.inputs

    @cached_property
    def wv(self) -> FastTextKeyedVectors:
        """The word vectors that the input rows make."""
        n_words = len(self.words)
        buckets = self.buckets
        ngram_rows = self.inputs[n_words:]
        if buckets is not None and (np.diff(buckets) < 0).any():
            order = buckets.argsort()
            ngram_rows = ngram_rows.select(order) if isinstance(ngram_rows, Quantized) else ngram_rows[order]
            buckets = buckets[order]
        wv = FastTextKeyedVectors.from_rows(
            list(self.words),
            self.inputs[:n_words],
            ngram_rows,
            buckets=buckets,
            min_n=self.fitted["min_n"],
            max_n=self.fitted["max_n"],
            bucket=self.fitted["bucket"],
            counts=self.word_counts,
            pruned=self.pruned,
        )
        wv.preparation = self.preparation
        return wv

    def label_array(self) -> np.ndarray:
        """Return the labels as an array of their own type or, if they have several, of objects."""
        types = set(map(type, self.labels))
        if len(types) == 1 and types <= {str, int, float, bool}:
            return np.array(self.labels)
        return np.fromiter(self.labels, object)

    def class_order(self) -> list[int]:
        """Return the labels' numbers in the order of their names, with strings last."""
        keys = [(isinstance(label, str), label) for label in self.labels]
        return sorted(range(len(keys)), key=keys.__getitem__)

    def checked_k(self, k: int) -> int:
        """Return the number of labels that `k` asks for."""
        if k == ALL_LABELS:
            return len(self.labels)
        if k < 1:
            raise ValueError(f"k needs to be 1 or higher, or -1 for all labels, not {k}")
        return k

    def hidden(self, lines: bytes) -> tuple[np.ndarray, np.ndarray]:
        """Return each line's pooled row, and the bounds of the rows that went into it."""
        if self.preparation is not None:
            lines = prepare_lines(lines, self.preparation, self.label_prefix)
        ids, bounds = self.features.of(lines)
        return pool(self._rows_to_pool, ids, bounds, "mean of all", padding=-1, threaded=False), bounds

    def best(self, lines: bytes, k: int, threshold: float, like_fasttext: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return each line's k likeliest labels, or NO_LABEL for those under the threshold, and the probabilities."""
        hidden, bounds = self.hidden(lines)
        labels, probabilities = self.ranker.best(hidden, k, threshold, like_fasttext)
        if like_fasttext and not (self.has_end_of_line and lines.endswith(b"\n")):
            labels[bounds[1:] == bounds[:-1]] = NO_LABEL  # fastText gives none to a line in which it knows nothing
        return labels, probabilities

    def rank(
        self, blocks: Iterable[bytes], k: int, threshold: float, threads: int, like_fasttext: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return what `best` does, for any number of lines and on several threads. A `k` of -1 is all labels."""
        k = self.checked_k(k)
        answers = self.map(lambda lines: self.best(lines, k, threshold, like_fasttext), blocks, threads)
        labels, probabilities = zip(*answers, strict=True)
        return np.concatenate(labels), np.concatenate(probabilities)

    def map(self, function: Callable[[bytes], Result], blocks: Iterable[bytes], threads: int) -> list[Result]:
        """Call the function on batches of the lines, on threads. There is at least one batch, which may be empty."""
        self.features.of(b"")  # made here, once for all threads
        n_threads = thread_count(threads) if self.preparation is None else 1  # preparing holds the GIL
        results = list(map_in_order(function, self._batches(blocks), n_threads))
        return results or [function(b"")]

    def _batches(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        scores_per_line = 1 if self.ranker.loss == "hs" else len(self.labels)
        most_lines = BATCH_SCORES // scores_per_line
        for block in blocks:
            batch_bytes = min(BATCH_BYTES, most_lines * len(block) // block.count(b"\n"))
            start = 0
            while start < len(block):
                line_feed = block.find(b"\n", start + batch_bytes)
                end = len(block) if line_feed < 0 else line_feed + 1
                yield block[start:end]
                start = end
