"""Lends a network's weights to the kernel, and plans the work on them."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import numpy as np

from w2v import kernels
from w2v.corpus.encoded import Corpus
from w2v.kernels.matrices import padded_width
from w2v.settings import Settings
from w2v.training import huffman, replicas
from w2v.training import negatives as sampling
from w2v.training.epoch_data import Examples, Feed, feed_of
from w2v.training.network import Matrix, Network
from w2v.training.plan import MatrixEnd, Plan, Table
from w2v.training.sharing import Pace, Sharing, choose_pace, choose_sharing, count_workers
from w2v.training.workers import Crew, DivergenceError


class Layout(NamedTuple):
    sharing: Sharing
    pace: Pace
    placements: list[replicas.Placement]


class Trainer:
    def __init__(self, settings: Settings, network: Network, legs: int = 1, measuring: bool = False) -> None:
        """`legs` is the number of times that the workers will be stopped and started in an epoch.

        A trainer that is `measuring` only reads the weights.
        """
        network.check(settings)
        self.measuring = measuring
        self.settings, self.network, self.legs = settings, network, legs
        self._width = padded_width(settings.vector_size, kernels.build.lanes)
        self._draws = sampling.negative_probabilities(network.counts, settings.ns_exponent)
        self._alias = sampling.alias_table(self._draws) if settings.negative else None
        self._feed: Feed | None = None
        self._layouts: dict[int, Layout] = {}

    def check_finite(self) -> None:
        for matrix in filter(None, self.network.matrices):
            if not (float(matrix.array.min(initial=0)) > -1e15 and float(matrix.array.max(initial=0)) < 1e15):
                raise DivergenceError(self.settings.alpha)

    def untrained_loss(self) -> float:
        """The loss of one prediction when every score is 0."""
        settings = self.settings
        n_targets = len(self.network.counts)
        if settings.every_output == "ova":
            return n_targets * math.log(2)
        loss = 0.0
        if settings.negative:
            loss += (1 + settings.negative) * math.log(2)
        if settings.hs or settings.every_output == "softmax":
            loss += math.log(2 * n_targets)  # a Huffman code is on average at most one bit longer than the shortest
        return loss

    def uses(self, feed: Feed) -> list[np.ndarray]:
        """How often an epoch is expected to touch each row of each matrix."""
        network, settings, targets = self.network, self.settings, feed.target_uses
        _, ngrams, outputs, nodes, positions = (np.zeros(size) for size in network.sizes(settings))
        if network.ngram_rows is not None and network.ngram_offsets is not None:
            each = np.repeat(feed.input_uses, np.diff(network.ngram_offsets))
            ngrams += np.bincount(network.ngram_rows, each, len(ngrams))
        if settings.every_output:
            outputs += feed.size
        elif network.outputs:
            drawn = self._draws * targets.sum() * settings.negative / 4
            outputs += np.repeat(targets + drawn, settings.spread) / settings.spread**0.5
        if network.nodes and network.tree is not None:
            for indices, level, _ in huffman.climb(network.tree, np.arange(len(targets))):
                nodes += np.bincount(level, targets[indices], len(nodes))
        return [feed.weight * uses for uses in (feed.input_uses, ngrams, outputs, nodes, positions + targets.sum())]

    def _layout(self, feed: Feed, workers: int) -> Layout:
        sharing = Sharing.READING if self.measuring else choose_sharing(self.settings, feed, workers)
        pace = choose_pace(sharing, self.settings, feed, workers, self.legs)
        rounds = feed.size / (pace.chunk_size * max(pace.chunks_per_round * workers, 1))
        room = replicas.BUDGET_BYTES // (8 * self._width)
        placements = replicas.place_rows(self.uses(feed), rounds, pace.uses_per_merge, pace.least_uses, room)
        return Layout(sharing, pace, placements)

    @contextmanager
    def crew(self, data: Corpus | Examples, epoch_number: int = 0) -> Iterator[Crew]:
        """Workers for this data. If it is shuffled or weighted, they have the order of that one epoch."""
        settings = self.settings
        network = self.network
        network.check(settings)
        if self._feed is None or not self._feed.follow(data):
            self._feed = feed_of(data, network, settings)
            self._layouts = {}
        feed = self._feed
        feed.deal([settings.seed, epoch_number])

        workers = count_workers(settings, feed)
        if workers not in self._layouts:
            self._layouts[workers] = self._layout(feed, workers)
        layout = self._layouts[workers]
        claiming = layout.sharing is Sharing.CLAIMING

        with ExitStack() as lent:

            def lend(matrix: Matrix, placement: replicas.Placement) -> Table:
                rows = matrix.read() if self.measuring else lent.enter_context(matrix.lend())
                return Table(
                    rows,
                    MatrixEnd(rows, self._width),
                    matrix.locks(len(rows)),
                    damped=matrix is network.nodes and not feed.pools,
                    # A classifier with few labels moves its rows along one line, where noise would look like swings.
                    steadied=0 if feed.pools else replicas.STEADIED,
                    **vars(placement),
                )

            ngram_places = None
            if network.ngrams and not claiming:
                ngram_places = layout.placements[1].places[network.ngram_rows]
            plan = Plan(
                settings,
                feed,
                [lend(m, p) if m else None for m, p in zip(network.matrices, layout.placements, strict=True)],
                workers,
                self._width,
                layout.pace.chunk_size,
                n_targets=len(network.counts),
                alias=self._alias,
                links=None if network.tree is None else network.tree.copy(),
                ngram_places=ngram_places,
                turns_per_round=layout.pace.chunks_per_round,
                claiming=claiming,
            )
            yield lent.enter_context(Crew(plan, workers))
