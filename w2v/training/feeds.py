"""The two kinds of data that the kernel reads: windows of a corpus, and listed examples."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.training import sampling
from w2v.training.network import Network
from w2v.training.settings import Settings


def stride_through(size: int) -> int:
    """A step that visits each of `size` places once, and spreads neighbouring ones apart. Any multiple fits 63 bits."""
    return next(n for n in itertools.count(min(round(0.382 * size), 2**62 // size)) if math.gcd(n, size) == 1)


class Windows:
    labelled = pools = False
    chunk_sizes = 128, 4096
    """The fewest and the most tokens that a worker takes at a time."""

    def __init__(self, corpus: Corpus, network: Network, settings: Settings) -> None:
        if network.keys is None:
            raise TypeError("this model learns from labelled examples, not from a corpus")
        self.lookup = sampling.word_lookup(
            corpus, network.keys, sampling.keep_probabilities(network.counts, settings.sample)
        )
        kept = corpus.counts * ((self.lookup[:, 1] + 1.0) / 2**31)
        self.input_uses = self.target_uses = np.bincount(self.lookup[:, 0], kept, network.n_inputs).astype(np.float64)
        self.weight = 1 if settings.sg else 0.5  # a CBOW use is one prediction, where skip-gram's is several
        self.ngram_rows, offsets = network.ngram_rows, network.ngram_offsets
        self.ngram_offsets = np.zeros(network.n_inputs + 1, np.int64) if offsets is None else offsets
        self.largest_bag = 1 + int(np.diff(self.ngram_offsets).max())
        self.window, self.stride = settings.window, stride_through(settings.window)
        self._numbering = corpus.encoder, len(corpus.counts)
        self.follow(corpus)

    def follow(self, corpus: object) -> bool:
        """Take another corpus's tokens, if its ids mean the same."""
        if not isinstance(corpus, Corpus) or self._numbering != (corpus.encoder, len(corpus.counts)):
            return False
        self.tokens, self.size, self.n_tokens = corpus.tokens, len(corpus.tokens), len(corpus.tokens)
        self.reach = min(self.window, max(corpus.longest - 1, 0))
        """The widest window that a sentence can fill."""
        return True


@dataclass(frozen=True)
class Examples:
    """Example i is the mean of rows[row_bounds[i]:row_bounds[i + 1]], and predicts its stretch of `labels`."""

    rows: np.ndarray
    row_bounds: np.ndarray
    labels: np.ndarray
    label_bounds: np.ndarray


def _count(ids: np.ndarray, size: int) -> np.ndarray:
    counts = np.zeros(size)
    for start in range(0, len(ids), 1 << 22):
        if (part := ids[start : start + (1 << 22)]).min() < 0 or part.max() >= size:
            raise ValueError("an example refers to a row that the model does not have")
        counts += np.bincount(part, minlength=size)
    return counts


class Listed:
    labelled = True
    chunk_sizes = 32, 1024
    weight = 0.5

    def __init__(self, examples: Examples, network: Network, settings: Settings) -> None:
        self.rows, self.labels = (np.ascontiguousarray(ids, np.int32) for ids in (examples.rows, examples.labels))
        self.row_bounds = np.ascontiguousarray(examples.row_bounds, np.int64)
        self.label_bounds = np.ascontiguousarray(examples.label_bounds, np.int64)
        self.size, self.n_tokens = len(self.row_bounds) - 1, len(self.rows)
        for ids, bounds, least in (
            (self.rows, self.row_bounds, 0),
            (self.labels, self.label_bounds, settings.every_output != "ova"),
        ):
            if len(bounds) != self.size + 1 or bounds[0] or bounds[-1] > len(ids) or (np.diff(bounds) < least).any():
                raise ValueError("the examples' bounds do not fit their rows and labels")
        self.input_uses, self.target_uses = (
            _count(self.rows, network.n_inputs),
            _count(self.labels, len(network.counts)),
        )
        self.largest_bag = int(np.diff(self.row_bounds).max(initial=0))
        self.pools = self.largest_bag > 1
        """As in a classifier."""
        self.stride = stride_through(max(self.size, 1)) % max(self.size, 1)
        self._examples = examples

    def follow(self, examples: object) -> bool:
        return examples is self._examples


Feed = Windows | Listed


def feed_of(data: Corpus | Examples, network: Network, settings: Settings) -> Feed:
    return Windows(data, network, settings) if isinstance(data, Corpus) else Listed(data, network, settings)
