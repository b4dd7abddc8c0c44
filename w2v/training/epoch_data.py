"""The two kinds of data that the kernel reads: windows of a corpus, and listed examples.

The workers take an epoch in parts. There is one part, the data as it is, unless it is shuffled, weighted or drawn.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from w2v.corpus import subsampling
from w2v.corpus._encoder import tally
from w2v.corpus.drawn import DrawnCorpus
from w2v.corpus.encoded import Corpus, batches, covered
from w2v.corpus.memory import ArrayBuilder
from w2v.settings import Settings
from w2v.training.dealing import Dealing
from w2v.training.network import Network

BATCH_SIZE = 1 << 20
EXAMPLE_CHUNK_SIZES = 32, 1024  # the fewest and the most examples that a worker usually takes at a time
LONG_TEXT_ROWS = 256  # texts with more rows than this on average come in shorter chunks
ROWS_IN_A_CHUNK = 16_000  # of such texts
TILE_EXAMPLES = 4  # the kernel trains this many in one step
LONG_STRETCH = 100  # from this length, a slice for each stretch is quicker than an index for each value


def stride_through(size: int) -> int:
    """A step that visits each of `size` places once, and spreads neighbouring ones apart. Any multiple fits 63 bits."""
    golden_section = min(round(0.382 * size), 2**62 // size)
    return next(stride for stride in itertools.count(golden_section) if math.gcd(stride, size) == 1)


def _gather(values: np.ndarray, bounds: np.ndarray, items: np.ndarray) -> np.ndarray:
    """The stretch values[bounds[i]:bounds[i + 1]] of each item in turn, within the memory budget."""
    starts = bounds[items]
    stops = bounds[items + 1]
    gathered = ArrayBuilder(values.dtype)
    for batch in batches(stops - starts, BATCH_SIZE):
        if (stops[batch] - starts[batch]).mean() < LONG_STRETCH:
            gathered.append(values[covered(starts[batch], stops[batch])])
        else:
            for start, stop in zip(starts[batch].tolist(), stops[batch].tolist(), strict=True):
                gathered.append(values[start:stop])
    return gathered.array()


class WindowData:
    """A corpus, in which each word predicts or is predicted by those around it."""

    lists_examples = False
    is_classifier = False
    chunk_sizes = 128, 4096
    """The fewest and the most tokens that a worker takes at a time."""

    def __init__(self, corpus: Corpus, network: Network, settings: Settings) -> None:
        if network.keys is None:
            raise TypeError("this model learns from labelled examples, not from a corpus")
        ids, words = subsampling.find_words(corpus, network.keys, network.key_rows)
        self.words = words
        """The rows of the words that the corpus has."""
        keep = subsampling.keep_probabilities(network.counts[words], settings.sample, network.counts.sum())
        self.lookup = subsampling.lookup_table(len(corpus.counts), ids, words, keep)
        kept = corpus.counts * ((self.lookup[:, 1] + 1.0) / 2**31)
        self.input_uses = np.bincount(self.lookup[:, 0], kept, network.n_inputs).astype(np.float64, copy=False)
        self.target_uses = self.input_uses
        self.use_weight = 1 if settings.sg else 0.5  # a CBOW use is one prediction, where skip-gram's is several

        self.ngram_rows = network.ngram_rows
        if network.ngram_offsets is None:
            self.ngram_offsets = np.zeros(network.n_inputs + 1, np.int64)
            self.largest_bag = 1
        else:
            self.ngram_offsets = network.ngram_offsets
            self.largest_bag = 1 + int(np.diff(self.ngram_offsets).max())

        self.window = settings.window
        self.stride = stride_through(settings.window)
        self._shuffles = bool(settings.shuffle)
        self._numbering = corpus.encoder, len(corpus.counts)
        self.follow(corpus)

    def follow(self, corpus: object) -> bool:
        """Take another corpus's tokens, if its ids mean the same."""
        if not isinstance(corpus, Corpus) or self._numbering != (corpus.encoder, len(corpus.counts)):
            return False
        self._corpus = corpus
        self.reach = min(self.window, max(corpus.longest - 1, 0))
        """The widest window that a sentence can fill."""
        return True

    def deal(self, seed: Sequence[int]) -> None:
        """Divide the next epoch into parts."""
        self._dealing = None
        self.part_sizes = [self._corpus.n_tokens]
        if isinstance(self._corpus, DrawnCorpus):  # its order is random already
            self.part_sizes = self._corpus.part_sizes
        elif self._shuffles or self._corpus.weights is not None:
            self._bounds = self._corpus.bounds()
            lengths = np.diff(self._bounds)
            dealing = Dealing(lengths, self._corpus.weights, seed)
            self.part_sizes = [int(dealing.visits_in(part) @ lengths) for part in range(dealing.n_parts)]
            self._dealing = dealing
        self.size = sum(self.part_sizes)
        self.n_tokens = self.size

    def part(self, number: int) -> np.ndarray:
        """The tokens of one part of the epoch."""
        if isinstance(self._corpus, DrawnCorpus):
            return self._corpus.draw_part(number)
        if self._dealing is None:
            return self._corpus.tokens
        return _gather(self._corpus.tokens, self._bounds, self._dealing.items_in(number))


@dataclass(frozen=True)
class Examples:
    """Example i is the mean of rows[row_bounds[i]:row_bounds[i + 1]], and predicts its stretch of `labels`."""

    rows: np.ndarray
    row_bounds: np.ndarray
    labels: np.ndarray
    label_bounds: np.ndarray
    weights: np.ndarray | None = None
    """How often an epoch should train each example; None for once."""

    def __len__(self) -> int:
        return len(self.row_bounds) - 1

    @property
    def stride(self) -> int:
        """The step from one example to the next that is trained."""
        size = max(len(self), 1)
        return stride_through(size) % size

    def select(self, items: np.ndarray) -> "Examples":
        """These examples, in this order, without weights."""
        return Examples(
            rows=_gather(self.rows, self.row_bounds, items),
            row_bounds=np.append(0, np.cumsum(np.diff(self.row_bounds)[items])),
            labels=_gather(self.labels, self.label_bounds, items),
            label_bounds=np.append(0, np.cumsum(np.diff(self.label_bounds)[items])),
        )


def _check_bounds(ids: np.ndarray, bounds: np.ndarray, n_examples: int, least: int) -> None:
    if len(bounds) != n_examples + 1 or bounds[0] or bounds[-1] != len(ids) or (np.diff(bounds) < least).any():
        raise ValueError("the examples' bounds do not fit their rows and labels")


def _uses(ids: np.ndarray, bounds: np.ndarray, weights: np.ndarray | None, n_rows: int) -> np.ndarray:
    """How often an epoch names each row."""
    uses = np.zeros(n_rows)
    counts = np.zeros(n_rows, np.int64)
    lengths = np.diff(bounds)
    for batch in batches(lengths, 4 * BATCH_SIZE):
        named = ids[bounds[batch.start] : bounds[batch.stop]]
        if len(named) and (named.min() < 0 or named.max() >= n_rows):
            raise ValueError("an example refers to a row that the model does not have")
        if weights is None:
            tally(named.view(np.uint32), counts, 0)
        else:
            uses += np.bincount(named, np.repeat(weights[batch], lengths[batch]), n_rows)
    return uses + counts


def _example_chunk_sizes(examples: Examples) -> tuple[int, int]:
    """The fewest and the most examples that a worker takes at a time.

    Long texts share so many rows that two workers lose accuracy unless they merge after every few.
    """
    mean_length = len(examples.rows) / max(len(examples), 1)
    if mean_length <= LONG_TEXT_ROWS:
        return EXAMPLE_CHUNK_SIZES
    tiles = max(round(ROWS_IN_A_CHUNK / mean_length / TILE_EXAMPLES), 1)
    return TILE_EXAMPLES, TILE_EXAMPLES * tiles


class ExampleData:
    """Examples that are listed one by one: a classifier's texts, or explicit pairs."""

    lists_examples = True
    use_weight = 0.5

    def __init__(self, examples: Examples, network: Network, settings: Settings) -> None:
        self._given = examples
        examples = Examples(
            rows=np.ascontiguousarray(examples.rows, np.int32),
            row_bounds=np.ascontiguousarray(examples.row_bounds, np.int64),
            labels=np.ascontiguousarray(examples.labels, np.int32),
            label_bounds=np.ascontiguousarray(examples.label_bounds, np.int64),
            weights=examples.weights,
        )
        fewest_labels = 0 if settings.every_output == "ova" else 1
        _check_bounds(examples.rows, examples.row_bounds, len(examples), 0)
        _check_bounds(examples.labels, examples.label_bounds, len(examples), fewest_labels)
        self._examples = examples

        self.input_uses = _uses(examples.rows, examples.row_bounds, examples.weights, network.n_inputs)
        self.target_uses = _uses(examples.labels, examples.label_bounds, examples.weights, len(network.counts))
        self.largest_bag = int(np.diff(examples.row_bounds).max(initial=0))
        self.is_classifier = self.largest_bag > 1
        """Whether an example pools several rows."""
        self.chunk_sizes = _example_chunk_sizes(examples)

    def follow(self, examples: object) -> bool:
        """Whether these are the examples that it already has."""
        return examples is self._given

    def deal(self, seed: Sequence[int]) -> None:
        """Divide the next epoch into parts."""
        self._dealing = None
        self.part_sizes = [len(self._examples)]
        self.n_tokens = len(self._examples.rows)
        if self._examples.weights is not None:
            dealing = Dealing(np.diff(self._examples.row_bounds), self._examples.weights, seed)
            self.part_sizes = [int(dealing.visits_in(part).sum()) for part in range(dealing.n_parts)]
            self.n_tokens = dealing.total_length
            self._dealing = dealing
        self.size = sum(self.part_sizes)

    def part(self, number: int) -> Examples:
        """The examples of one part of the epoch."""
        if self._dealing is None:
            return self._examples
        return self._examples.select(self._dealing.items_in(number))


EpochData = WindowData | ExampleData
