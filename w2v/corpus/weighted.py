"""Sentences with weights, and dealing out a corpus's sentences in a new order."""

from array import array
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from w2v.corpus.collecting import Rare, Spool
from w2v.corpus.documents import encode_records
from w2v.corpus.encoded import Corpus, batches, covered
from w2v.corpus.sources import (
    EncodedShard,
    Source,
    fingerprint_of,
    inner_may_vary,
    names_of,
    preparation_of,
    reads_own_shard,
)
from w2v.files import FormatError, PathLike, is_path, name_of
from w2v.records.lines import read_lines

if TYPE_CHECKING:
    from w2v.text.preparation import Preparation

MAX_WEIGHT = 1_000_000
BATCH_TOKENS = 1 << 20


class Weighted(Source):
    """A corpus with a weight for each sentence: 3 counts it three times, and 0.5 in half of the epochs.

    Parameters
    ----------
    sentences : corpus
        Any corpus, such as token lists or `TextFiles`.
    weights : sequence of float
        A number from 0 to 1,000,000 for each token list, or for each line or row that is not blank. If the text is
        prepared, every sentence has the weight of the document that it came from.
    """

    def __init__(self, sentences: Any, weights: Sequence[float] | np.ndarray) -> None:
        if is_path(sentences):
            raise TypeError(f"the corpus is the path {sentences!r:.60}; pass w2v.TextFiles(path) in its place")
        self.sentences = sentences
        self.weights = np.array(weights, np.float64)
        if self.weights.ndim != 1 or not ((self.weights >= 0) & (self.weights <= MAX_WEIGHT)).all():
            raise ValueError(f"the weights must be one number from 0 to {MAX_WEIGHT:,} for each sentence")

    @property
    def preparation(self) -> "Preparation | None":
        return preparation_of(self.sentences)

    @property
    def names(self) -> Sequence[Any]:
        return names_of(self.sentences)

    def encode(self, threads: int, rare: Rare | None = None) -> Corpus:
        corpus, sentence_counts = encode_records(self.sentences, threads)
        if len(sentence_counts) != len(self.weights):
            raise ValueError(f"there are {len(sentence_counts):,} sentences but {len(self.weights):,} weights")
        return corpus.weighted(np.repeat(self.weights, sentence_counts))

    def fingerprint(self) -> object:
        inner = fingerprint_of(self.sentences)
        return None if inner is None else (inner, self.weights.tobytes())

    def may_vary(self, with_callbacks: bool) -> bool:
        return inner_may_vary(self.sentences, with_callbacks)

    def reads_own_shard(self) -> bool:
        return reads_own_shard(self.sentences)

    def shard(self, rank: int, ranks: int) -> Source:
        return EncodedShard(self, rank, ranks)


def read_weights(path: PathLike, encoding: str = "utf-8") -> np.ndarray:
    weights = array("d")
    for number, line in enumerate(read_lines(path, encoding), 1):
        try:
            weights.extend([float(line)] if line.strip() else [])
        except ValueError:
            raise FormatError(f"{name_of(path)}, line {number}: expected one number, but found {line[:40]!r}") from None
    return np.asarray(weights)


def arranged(corpus: Corpus, seed: Sequence[int]) -> Corpus:
    """The sentences in a random order, each as often as its weight, rounded at random."""
    random, bounds, spool = np.random.default_rng(seed), corpus.bounds(), Spool()
    order = np.arange(len(bounds) - 1)
    if corpus.weights is not None:
        order = np.repeat(order, (corpus.weights + random.random(len(order))).astype(np.int64))
    random.shuffle(order)
    starts, stops = bounds[order], bounds[order + 1]
    for batch in batches(stops - starts, BATCH_TOKENS):
        spool.append(corpus.tokens[covered(starts[batch], stops[batch])])
    return replace(corpus, tokens=spool.array(), n_sentences=len(order), weights=None)
