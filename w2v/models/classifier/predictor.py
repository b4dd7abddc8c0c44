"""A trained classifier at one moment, and the tables that answering with it needs."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypedDict, TypeVar

import numpy as np

from w2v.corpus._encoder import Encoder, from_keys
from w2v.corpus._features import Features
from w2v.corpus.fasttext_lines import break_at_end_tokens
from w2v.corpus.labelled_texts import LABEL_PREFIX, Label
from w2v.corpus.subwords import END_OF_LINE
from w2v.models.classifier.loans import Loans, read_only
from w2v.models.classifier.scoring import LabelTree, Lexicon, Packed, Prepare, new_averager, new_scorer
from w2v.models.classifier.subspace import whole_rows
from w2v.records import lines_of
from w2v.settings import checked
from w2v.text.preparation import Preparation
from w2v.text.prepared_lines import LinesFunction, LineSteps
from w2v.threads import map_in_order, thread_count
from w2v.vectors.quantized import Matrix, Quantized
from w2v.vectors.subword import FastTextKeyedVectors

if TYPE_CHECKING:
    from w2v.models.classifier.scoring.baseline import Scorer

__all__ = ["Batch", "FixedArguments", "Packed", "Predictor", "threads_to_predict"]

Result = TypeVar("Result")
Text = TypeVar("Text", bound=str | bytes)
Batch = Packed | Sequence[str | bytes]
"""Texts for one call. A line feed in one is a space."""

BATCH_SIZE = 1 << 18  # in characters: about a millisecond's work, which is worth handing to a thread
MOST_TEXTS_IN_A_BATCH = 1024
_END_TOKEN = END_OF_LINE.encode()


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


def _up_to_end_token(line: bytes) -> bytes:
    text, _, _ = break_at_end_tokens(line).partition(b"\n")
    return text + b"\n"


def _prepared(prepare: LinesFunction, lines: bytes, like_fasttext: bool) -> bytes:
    if like_fasttext and _END_TOKEN[0] in lines and _END_TOKEN in lines:  # one byte is far quicker to find
        lines = b"".join(map(_up_to_end_token, lines_of(lines)))
    return prepare(lines)


def _in_batches(lists: Iterable[list[Text]]) -> Iterator[list[Text]]:
    for texts in lists:
        size = max(sum(map(len, texts)), 1)
        step = min(max(BATCH_SIZE * len(texts) // size, 1), MOST_TEXTS_IN_A_BATCH)
        for start in range(0, len(texts), step):
            yield texts[start : start + step]


def threads_to_predict(threads: int) -> int:
    """Return the threads to start. A negative number is also held to OMP_NUM_THREADS, which Ray and joblib set."""
    n_threads = thread_count(threads)
    share, _, _ = os.environ.get("OMP_NUM_THREADS", "").partition(",")
    if threads < 0 and share.strip().isdecimal() and int(share) > 0:
        return min(n_threads, int(share))
    return n_threads


@dataclass(frozen=True, eq=False)
class Predictor:
    """All that a `Classifier` has learnt, under the names of its attributes less their last underscore.

    A classifier replaces this object in one step, so a thread that holds it sees parts that belong together. The
    scorers keep sums of the weights, so those are read-only here, and can be edited only through a loan.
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
    loans: Loans = field(default_factory=Loans)
    basis: np.ndarray | None = None
    """If there is one, `inputs` and `outputs` hold coordinates, and the model's rows are their products with it."""
    is_in_training: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "inputs", read_only(self.inputs))
        object.__setattr__(self, "outputs", read_only(self.outputs))

    @property
    def dim(self) -> int:
        """The length of a whole row."""
        return self.inputs.shape[1] if self.basis is None else self.basis.shape[1]

    def widened(self) -> "Predictor":
        """Return the same model with whole rows, and no basis."""
        if self.basis is None:
            return self
        inputs = whole_rows(np.asarray(self.inputs), self.basis)
        outputs = whole_rows(np.asarray(self.outputs), self.basis)
        return replace(self, inputs=inputs, outputs=outputs, basis=None, loans=Loans())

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
        if self.basis is not None and self.basis.shape[:-1] != (dim,):
            raise ValueError(f"basis_ has the shape {self.basis.shape}, but needs a row for each of {dim} coordinates")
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

    @cached_property
    def _dictionary(self) -> Encoder:
        dictionary = from_keys(self.words)
        if len(dictionary) != len(self.words):
            raise ValueError("words_ holds a word twice, so the words after it would get the wrong rows")
        if not self.fitted["label_prefix"]:
            # A fastText file does not record its prefix. If that was not the usual one, its labels are known by name.
            dictionary.ids([str(label) for label in self.labels])
        return dictionary

    @cached_property
    def lexicon(self) -> Lexicon:
        """The tables that lead from tokens to rows. A repeated word or a bucket out of range is a `ValueError`."""
        n_words = len(self.words)
        n_buckets = checked("bucket", self.fitted["bucket"])
        if n_words + n_buckets > np.iinfo(np.int32).max:
            raise ValueError("the words and the buckets together must be at most 2,147,483,647")
        buckets = self.buckets
        if buckets is not None and len(buckets) and not 0 <= buckets.min() <= buckets.max() < n_buckets:
            raise ValueError(f"buckets_ must hold numbers under {n_buckets:,}")
        return Lexicon(
            self._dictionary,
            n_words=n_words,
            prefix=self.label_prefix.encode(errors="surrogateescape"),
            min_n=checked("min_n", self.fitted["min_n"]),
            max_n=checked("max_n", self.fitted["max_n"]) if n_buckets else 0,
            word_ngrams=checked("word_ngrams", self.fitted["word_ngrams"]) if n_buckets else 1,
            n_buckets=n_buckets,
            buckets=buckets,
            pruned=self.pruned,
        )

    def features_with(self, buckets: np.ndarray | None) -> Features:
        """Make the reader of lines for a matrix that has rows for these buckets, or for all if None."""
        lexicon = self.lexicon
        bucket_rows = None
        if buckets is not None:
            bucket_rows = np.zeros(lexicon.n_buckets, np.int32)
            bucket_rows[buckets] = lexicon.n_words + 1 + np.arange(len(buckets))
        return Features(
            lexicon.dictionary,
            n_words=lexicon.n_words,
            prefix=lexicon.prefix,
            min_n=lexicon.min_n,
            max_n=lexicon.max_n,
            word_ngrams=lexicon.word_ngrams,
            buckets=lexicon.n_buckets,
            bucket_rows=bucket_rows,
            pruned=self.pruned,
        )

    @cached_property
    def features(self) -> Features:
        """The reader that turns lines into rows of `inputs`."""
        return self.features_with(self.buckets)

    @cached_property
    def has_end_of_line(self) -> bool:
        """Whether the end of a line is a word, so that every line has at least one row."""
        return END_OF_LINE in self.words

    @cached_property
    def wv(self) -> FastTextKeyedVectors:
        """The word vectors that the input rows make. Editing them cannot change the classifier."""
        inputs = self.widened().inputs
        n_words = len(self.words)
        buckets = self.buckets
        ngram_rows = inputs[n_words:]
        if buckets is not None and (np.diff(buckets) < 0).any():
            order = buckets.argsort()
            ngram_rows = ngram_rows.select(order) if isinstance(ngram_rows, Quantized) else ngram_rows[order]
            buckets = buckets[order]
        wv = FastTextKeyedVectors.from_rows(
            list(self.words),
            inputs[:n_words],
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

    @cached_property
    def _tree(self) -> LabelTree | None:
        if self.fitted["loss"] != "hs" or len(self.labels) == 1:
            return None
        return LabelTree(self.label_counts)

    @cached_property
    def _steps(self) -> LineSteps | None:
        return None if self.preparation is None else LineSteps(self.preparation, self.label_prefix)

    @cached_property
    def _prepare(self) -> Prepare | None:
        return None if self._steps is None else partial(_prepared, self._steps.new_function())

    @cached_property
    def _scorers(self) -> dict[bool, tuple["Scorer", object]]:
        """Under whether it gives labels, the scorer that is kept, and the stamp of the loans that it holds for."""
        return {}

    def scorer(self, gives_labels: bool = True) -> "Scorer":
        """Return a scorer of labels, or else of whole means. While a loan is open, it is good for only one call."""
        stamp = self.loans.lasting_stamp()
        scorer, kept_stamp = self._scorers.get(gives_labels, (None, None))
        if scorer is not None and kept_stamp is stamp:
            return scorer
        is_kept = stamp is not None
        if gives_labels:
            loss = self.fitted["loss"]
            scorer = new_scorer(self.lexicon, self.inputs, self.outputs, loss, self._tree, self._prepare, is_kept)
        else:
            scorer = new_averager(self.lexicon, self.inputs, self._prepare)
        if is_kept:
            self._scorers[gives_labels] = scorer, stamp
        return scorer

    def best(
        self, texts: Batch, k: int = 1, threshold: float = 0.0, like_fasttext: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each text's k likeliest labels, or -1 for those under the threshold, and their probabilities.

        A `k` of -1 is all labels. `like_fasttext` brings the original's stepped sigmoid, its bonus and its order for
        ties. Then the token `</s>` ends a text, and a text in which nothing is known gets no label.
        """
        scorer = self.scorer()
        labels, probabilities, _ = scorer.rank(texts, k, threshold, like_fasttext)
        return labels, probabilities

    def best_and_probability_of(
        self, texts: Batch, label: int, like_fasttext: bool = False
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each text's likeliest label, its probability, and that of the label with this number."""
        scorer = self.scorer()
        labels, probabilities, of_label = scorer.rank(texts, 1, 0.0, like_fasttext, label)
        return labels[:, 0], probabilities[:, 0], of_label

    def probabilities(self, texts: Batch, like_fasttext: bool = False) -> np.ndarray:
        """Return a row for each text, with the probability of each of `labels`."""
        scorer = self.scorer()
        return scorer.probabilities(texts, like_fasttext)

    def means(self, texts: Batch, like_fasttext: bool = False, raw: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean of each text's input rows, and their number. A `raw` text ends at its first line feed."""
        averager = self.scorer(gives_labels=False)
        means, n_rows = averager.means(texts, like_fasttext, raw)
        if self.basis is not None:
            means = np.einsum("tc,cd->td", means, self.basis)  # BLAS would round by the number of texts
        return means, n_rows

    def rank(
        self, lists: Iterable[list[Text]], k: int, threshold: float, threads: int, like_fasttext: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return what `best` does, for the texts of any number of lists, and on several threads."""
        scorer = self.scorer()
        answers = self.map(lambda texts: scorer.rank(texts, k, threshold, like_fasttext), lists, threads)
        labels, probabilities, _ = zip(*answers, strict=True)
        return np.concatenate(labels), np.concatenate(probabilities)

    def map(self, function: Callable[[list[Text]], Result], lists: Iterable[list[Text]], threads: int) -> list[Result]:
        """Call the function on batches of the texts, on threads. There is at least one batch, which may be empty."""
        is_compiled = self._steps is None or self._steps.is_compiled
        n_threads = threads_to_predict(threads) if is_compiled else 1  # preparing in Python holds the GIL
        results = list(map_in_order(function, _in_batches(lists), n_threads))
        return results or [function([])]
