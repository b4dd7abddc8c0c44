"""Sentences with weights, and dealing out a corpus's sentences in a new order."""

from array import array
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from w2v.corpus.documents import encode_documents
from w2v.corpus.encoded import END, Corpus, batches, covered
from w2v.corpus.sources import Source, fingerprint_of, may_vary
from w2v.corpus.spool import Rare, Spool
from w2v.corpus.text import read_lines
from w2v.files import FormatError, PathLike, name_of

MAX_WEIGHT = 1_000_000
BATCH_TOKENS = 1 << 20


class Weighted(Source):
    """A corpus with a weight for each sentence: 3 counts it three times, and 0.5 in half of the epochs."""

    def __init__(self, sentences: Any, weights: Sequence[float] | np.ndarray) -> None:
        self.sentences, self.weights = sentences, np.array(weights, np.float64)
        self.preparation = getattr(sentences, "preparation", None)
        if self.weights.ndim != 1 or not ((self.weights >= 0) & (self.weights <= MAX_WEIGHT)).all():
            raise ValueError(f"the weights must be one number from 0 to {MAX_WEIGHT:,} for each sentence")

    def encode(self, threads: int, rare: Rare | None = None) -> Corpus:
        corpus, bounds = encode_documents(self.sentences, threads)
        counts, lengths = np.zeros(len(corpus.counts)), np.diff(bounds)
        if len(lengths) != len(self.weights):
            raise ValueError(f"there are {len(lengths):,} sentences but {len(self.weights):,} weights")
        for batch in batches(lengths, BATCH_TOKENS):
            ids = corpus.tokens[bounds[batch.start] : bounds[batch.stop]] & ~END
            counts += np.bincount(ids, np.repeat(self.weights[batch], lengths[batch]), len(counts))
        counts = counts if (counts % 1).any() else counts.astype(np.int64)
        return replace(corpus, counts=counts, weights=self.weights[lengths > 0])

    def fingerprint(self) -> object:
        inner = fingerprint_of(self.sentences)
        return inner and (self, inner)

    def may_vary(self, with_callbacks: bool) -> bool:
        return may_vary(self.sentences, with_callbacks)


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
