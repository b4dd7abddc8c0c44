"""Lends a network's weights to the kernel, and plans the work on them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.threads import thread_count
from w2v.training import huffman, kernel, replicas, sampling
from w2v.training.crew import Crew, DivergenceError
from w2v.training.feeds import Examples, Feed, feed_of
from w2v.training.network import Matrix, Network
from w2v.training.plan import MatrixEnd, Plan, Table
from w2v.training.settings import Settings
from w2v.training.weights import padded_width

TOKENS_PER_THREAD = 1 << 15  # a smaller corpus trains sooner on one thread, and then repeats exactly
LOSS_OF_DIVERGENCE = 4  # times an untrained model's
EXAMPLES_PER_MERGE = 64  # where each example uses every output row
Layout = tuple[int, int, list[replicas.Placement]]


class Trainer:
    def __init__(self, settings: Settings, network: Network, legs: int = 1, measuring: bool = False) -> None:
        """`legs` is the number of times that the workers will be stopped and started in an epoch.

        A trainer that is `measuring` only reads the weights.
        """
        network.check(settings)
        self.measuring = measuring
        self.settings, self.network, self.legs = settings, network, legs
        self._width = padded_width(settings.vector_size, kernel.build.lanes)
        self._draws = sampling.negative_probabilities(network.counts, settings.ns_exponent)
        self._alias = sampling.alias_table(self._draws) if settings.negative else None
        self._feed: Feed | None = None
        self._layouts: dict[int, Layout] = {}

    def check_finite(self) -> None:
        for matrix in filter(None, self.network.matrices):
            if not (float(matrix.array.min(initial=0)) > -1e15 and float(matrix.array.max(initial=0)) < 1e15):
                raise DivergenceError(self.settings.alpha)

    def check_loss(self, mean_loss: float | None) -> None:
        """Weights can swing wildly, and ruin the vectors, long before they overflow."""
        settings, n = self.settings, len(self.network.counts)
        decisions = (
            n
            if settings.every_output == "ova"
            else settings.negative + 1 + np.log2(n) * (settings.hs or not settings.negative)
        )
        if (mean_loss or 0) > LOSS_OF_DIVERGENCE * decisions * np.log(2):
            raise DivergenceError(settings.alpha)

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
        """The size of a chunk, each worker's turns in a round, and the replicas of each matrix."""
        settings, (fewest, most) = self.settings, feed.chunk_sizes
        chunk = float(EXAMPLES_PER_MERGE if settings.every_output else most)
        if self.legs > 1:
            chunk = min(chunk, feed.size / (4 * workers * self.legs))
        uses_per_merge, longest = replicas.pace(feed.target_uses, feed.size, settings.epochs)
        longest = chunk if settings.every_output else min(chunk, longest / feed.weight)
        share, least, turns = feed.size * settings.epochs / workers, np.inf, 0
        # On a small vocabulary replicas swing, which does not harm the vectors but adds to the loss.
        swinging = (
            settings.compute_loss and settings.sg and replicas.typical(feed.target_uses) > feed.target_uses.sum() / 3000
        )
        if self.measuring:
            chunk = most
        elif workers == 1:
            least, uses_per_merge = replicas.LEAST_USES * self.legs, 4000
        elif settings.reproducible:
            chunk, turns = min(longest, share / replicas.CLAIMING_ROUNDS), 1
        elif workers == 2 and not swinging:
            chunk, least = longest, replicas.LEAST_USES * self.legs
        elif workers > 2 and not swinging and not feed.pools:
            turns, uses_per_merge = replicas.TURNS_PER_ROUND, replicas.USES_PER_ROUND * workers
            chunk, least = (
                min(chunk, share / replicas.ROUNDS) / turns,
                uses_per_merge * max(replicas.LEAST_MERGES / settings.epochs, self.legs),
            )
        chunk = max(int(chunk), fewest)
        rounds, room = feed.size / (chunk * (turns * workers or 1)), replicas.BUDGET_BYTES // (8 * self._width)
        return chunk, turns, replicas.place_rows(self.uses(feed), rounds, uses_per_merge, least, room)

    def _workers(self, feed: Feed) -> int:
        """A reproducible run has as many as were asked for, even if they must take turns on fewer cores."""
        settings, scores = self.settings, bool(self.settings.every_output) * feed.size * len(self._draws)
        workers = settings.workers if settings.reproducible and settings.workers > 0 else thread_count(settings.workers)
        # A classifier's changes may not be damped, which only two workers can do without. More must share the output
        # rows, and gain nothing if most of the work is on those.
        if feed.pools and (settings.reproducible or scores > 4 * feed.n_tokens):
            workers = min(workers, 2)
        return max(min(workers, -(-(feed.n_tokens + scores) // TOKENS_PER_THREAD)), 1)

    @contextmanager
    def crew(self, data: Corpus | Examples) -> Iterator[Crew]:
        settings, network = self.settings, self.network
        network.check(settings)
        if self._feed is None or not self._feed.follow(data):
            self._feed, self._layouts = feed_of(data, network, settings), {}
        workers = self._workers(self._feed)
        if workers not in self._layouts:
            self._layouts[workers] = self._layout(self._feed, workers)
        (chunk, turns, placements), claiming = self._layouts[workers], bool(settings.reproducible) and workers > 1
        claiming &= not self.measuring
        damped = None if self._feed.pools else network.nodes
        with ExitStack() as lent:

            def lend(matrix: Matrix, placement: replicas.Placement) -> Table:
                rows = matrix.read() if self.measuring else lent.enter_context(matrix.lend())
                return Table(
                    rows, MatrixEnd(rows, self._width), matrix.locks(len(rows)), matrix is damped, **vars(placement)
                )

            plan = Plan(
                settings,
                self._feed,
                [lend(m, p) if m else None for m, p in zip(network.matrices, placements, strict=True)],
                workers,
                self._width,
                chunk,
                n_targets=len(network.counts),
                alias=self._alias,
                links=None if network.tree is None else network.tree.copy(),
                ngram_places=placements[1].places[network.ngram_rows] if network.ngrams and not claiming else None,
                turns_per_round=turns,
                claiming=claiming,
            )
            yield lent.enter_context(Crew(plan, workers))
