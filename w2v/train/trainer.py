"""Runs the kernel on threads, an epoch at a time."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.threads import thread_count
from w2v.train import huffman, kernel, replicas, sampling
from w2v.train.plan import Matrix, Network, Plan, Table
from w2v.train.settings import Settings
from w2v.train.weights import aligned_zeros, padded, padded_width

TOKENS_PER_THREAD = 1 << 15  # a smaller corpus trains sooner on one thread, and then repeats exactly

Progress = Callable[[float, int], None]
"""Told now and then how many epochs are done, and how many tokens this one has."""


class DivergenceError(FloatingPointError):
    def __init__(self, rate: float) -> None:
        super().__init__(f"training diverged: the weights overflowed at the learning rate {rate:g}; try a lower one")


@dataclass(frozen=True)
class Epoch:
    tokens: int
    kept: int
    """Tokens left after dropping unknown words and subsampling."""
    predictions: float
    loss: float
    seconds: float


class Trainer:
    def __init__(self, settings: Settings, network: Network, progress: Progress | None = None) -> None:
        network.check(settings.vector_size)
        self.settings, self.network, self.progress = settings, network, progress
        self._build = kernel.build
        self._width = padded_width(settings.vector_size, self._build.lanes)
        self._keep = sampling.keep_probabilities(network.counts, settings.sample)
        self._draws = sampling.negative_probabilities(network.counts, settings.ns_exponent)
        self._alias = sampling.alias_table(self._draws) if network.outputs else None
        self._matched: tuple[object, int] | None = None

    def run(self, corpus: Corpus, epochs: range, done: int, report: Callable[[Epoch], None]) -> None:
        """Train some of the run's epochs. `done` counts all that the model has had, so that no draws repeat."""
        if not len(corpus.tokens):
            return
        self._read(corpus)
        with self._workers(corpus) as workers, ThreadPoolExecutor(len(workers)) as pool:
            for number, epoch in enumerate(epochs, done):
                report(self._epoch(corpus, workers, pool, epoch, number))

    def check_finite(self) -> None:
        for matrix in filter(None, self.network.matrices):
            weights = getattr(matrix.owner, matrix.name)
            if not (float(weights.min(initial=0)) > -1e15 and float(weights.max(initial=0)) < 1e15):
                raise DivergenceError(self.settings.alpha)

    def _read(self, corpus: Corpus) -> None:
        """Match the corpus's ids to words."""
        if self._matched != (corpus.encoder, len(corpus.counts)):
            self._matched = corpus.encoder, len(corpus.counts)
            ids = corpus.encoder.find(self.network.keys)
            self._words = np.flatnonzero((ids >= 0) & (ids < len(corpus.counts)))
            self._ids = ids[self._words]
            self._lookup = np.tile(np.array([0, -1], np.int32), (len(corpus.counts), 1))
            self._lookup[self._ids, 0] = self._words
            self._lookup[self._ids, 1] = np.ceil(self._keep[self._words] * 2.0**31) - 1
            self._placements: dict[int, tuple[int, list[replicas.Placement]]] = {}

    def _uses(self, corpus: Corpus) -> list[np.ndarray]:
        """How often an epoch is expected to touch each row of each matrix."""
        network, sizes = self.network, self.network.sizes
        words, ngrams, outputs, nodes = list[Any](map(np.zeros, [sizes[0], 0, 0, 0]))
        words[self._words] = corpus.counts[self._ids] * self._keep[self._words]
        if network.ngram_rows is not None and network.ngram_offsets is not None:
            ngrams = np.bincount(network.ngram_rows, np.repeat(words, np.diff(network.ngram_offsets)), sizes[1])
        if network.outputs:
            outputs = words + self._draws * words.sum() * self.settings.negative / 4
        if network.nodes and network.tree is not None:
            nodes = np.zeros(sizes[3])
            for indices, level, _ in huffman.climb(network.tree, np.arange(sizes[0])):
                nodes += np.bincount(level, words[indices], sizes[3])
        scale = 1 if self.settings.sg else 0.5  # a CBOW use is one prediction, where skip-gram's is several
        return [scale * uses for uses in (words, ngrams, outputs, nodes)]

    @contextmanager
    def _workers(self, corpus: Corpus) -> Iterator[list[Any]]:
        network, size = self.network, len(corpus.tokens)
        network.check(self.settings.vector_size)
        threads = min(thread_count(self.settings.workers), -(-size // TOKENS_PER_THREAD))
        if threads not in self._placements:
            uses = self._uses(corpus)
            chunk = replicas.chunk_size(uses[0], size, threads)
            self._placements[threads] = chunk, replicas.place_rows(uses, size / chunk, threads, 4 * self._width)
        self._chunk_size, placements = self._placements[threads]
        with ExitStack() as lent:

            def lend(matrix: Matrix, placement: replicas.Placement) -> Table:
                rows = lent.enter_context(padded(matrix.owner, matrix.name, self._width))
                return Table(rows, matrix.locks(len(rows)), **vars(placement))

            tables = [lend(m, p) if m else None for m, p in zip(network.matrices, placements, strict=True)]
            offsets = network.ngram_offsets
            plan = Plan(
                self.settings,
                tables,
                self._width,
                self._chunk_size,
                reach=min(self.settings.window, corpus.longest - 1),
                alias=self._alias,
                links=None if network.tree is None else np.ascontiguousarray(network.tree),
                ngram_rows=network.ngram_rows,
                ngram_places=placements[1].places[network.ngram_rows] if network.ngrams else None,
                ngram_offsets=np.zeros(len(network.keys) + 1, np.int64) if offsets is None else offsets,
            )
            yield [self._build.Worker(plan) for _ in range(threads)]

    def _epoch(self, corpus: Corpus, workers: list[Any], pool: ThreadPoolExecutor, epoch: int, number: int) -> Epoch:
        started, size = time.perf_counter(), len(corpus.tokens)
        control = aligned_zeros(2 * self._build.stop_at, np.int64)
        key = (self.settings.seed * 0x9E3779B97F4A7C15 + number * 0xD1B54A32D192ED03) % 2**64
        # In the corpus's own order, a long stretch on one topic pulls all frequent words its way.
        order = np.random.default_rng(key).permutation(-(-size // self._chunk_size))
        rates = self.settings.rate_at(epoch), self.settings.rate_at(epoch + 1)
        try:
            runs = [
                pool.submit(worker.run, corpus.tokens, self._lookup, order, control, key, i, *rates)
                for i, worker in enumerate(workers)
            ]
            while wait(runs, timeout=0.1).not_done:
                if self.progress:
                    self.progress(epoch + min(int(control[self._build.cursor_at]) / len(order), 1), size)
        finally:
            control[self._build.stop_at] = 1
        kept, predictions, loss, diverged = map(sum, zip(*(run.result() for run in runs), strict=True))
        if diverged:
            raise DivergenceError(self.settings.alpha)
        if self.progress:
            self.progress(epoch + 1, size)
        return Epoch(size, kept, predictions, loss, time.perf_counter() - started)
