"""Plans the workers' job on a network's weights."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import numpy as np

from w2v import kernels
from w2v.corpus.encoded import Corpus
from w2v.kernels.matrices import padded_width
from w2v.settings import Settings
from w2v.training import huffman, negatives
from w2v.training.epoch import DivergenceError
from w2v.training.epoch_data import EpochData, Examples, epoch_data_of
from w2v.training.network import Network, TableName
from w2v.training.plan import MatrixEnd, Plan, Table
from w2v.training.replicas import Placement, place_rows
from w2v.training.sharing import Pace, Sharing, choose_pace, choose_patience, choose_sharing, count_workers
from w2v.training.workers import WorkerPool

STEADIED_ROWS = 256
LARGEST_WEIGHT = 1e15


class Layout(NamedTuple):
    """How some number of workers share the rows."""

    sharing: Sharing
    pace: Pace
    placements: dict[TableName, Placement]
    patience: np.ndarray


class Trainer:
    """Keeps what serves every epoch of a network: the table of negatives, and which rows have replicas.

    Parameters
    ----------
    settings : Settings
        Those of the run.
    network : Network
        The arrays to train.
    restarts : int, default 1
        How often the workers will be stopped and started in an epoch.
    measuring : bool, default False
        Only read the weights, to measure the loss.
    """

    def __init__(self, settings: Settings, network: Network, restarts: int = 1, measuring: bool = False) -> None:
        network.check(settings)
        self.settings = settings
        self.network = network
        self.restarts = restarts
        self._measuring = measuring
        self._width = padded_width(settings.vector_size, kernels.build.lanes)
        self._negative_shares = negatives.negative_probabilities(network.counts, settings.ns_exponent)
        self._alias = negatives.alias_table(self._negative_shares) if settings.negative else None
        self._paths = huffman.paths_of(network.tree) if network.nodes and network.tree is not None else None
        self._data: EpochData | None = None
        self._layouts: dict[int, Layout] = {}

    def check_finite(self) -> None:
        """Raise DivergenceError if some weight has overflowed, or is about to."""
        for weights in self.network.tables.values():
            least = float(weights.rows.min(initial=0))
            greatest = float(weights.rows.max(initial=0))
            if not (least > -LARGEST_WEIGHT and greatest < LARGEST_WEIGHT):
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

    def uses(self, data: EpochData, patience: Sequence[int] | np.ndarray = ()) -> dict[TableName, np.ndarray]:
        """How often an epoch is expected to touch each row of each matrix, given the words' `patience`."""
        network = self.network
        settings = self.settings
        n_rows = network.rows_needed(settings)
        n_predictions = data.target_uses.sum()
        input_uses = data.input_uses.copy()
        input_uses[: len(patience)] /= patience
        uses: dict[TableName, np.ndarray] = {"words": input_uses}

        if network.ngrams and network.ngram_rows is not None and network.ngram_offsets is not None:
            uses_of_their_words = np.repeat(input_uses, np.diff(network.ngram_offsets))
            uses["ngrams"] = np.bincount(network.ngram_rows, uses_of_their_words, n_rows["ngrams"])
        if network.outputs and settings.every_output:
            uses["outputs"] = np.full(n_rows["outputs"], float(data.size))
        elif network.outputs:
            drawn = self._negative_shares * n_predictions * settings.negative / 4  # the inputs of a step share them
            uses["outputs"] = np.repeat(data.target_uses + drawn, settings.spread) / settings.spread**0.5
        if self._paths is not None:
            uses_of_their_words = np.repeat(data.target_uses, np.diff(self._paths.starts))
            uses["nodes"] = np.bincount(self._paths.links >> 1, uses_of_their_words, n_rows["nodes"])
        if network.positions:
            uses["positions"] = np.full(n_rows["positions"], n_predictions)
        return {name: data.use_weight * row_uses for name, row_uses in uses.items()}

    def _layout(self, data: EpochData, workers: int) -> Layout:
        sharing = Sharing.READING if self._measuring else choose_sharing(self.settings, data, workers)
        pace = choose_pace(sharing, self.settings, data, workers, self.restarts)
        rounds = data.size / (pace.chunk_size * max(pace.chunks_per_round * workers, 1))
        patience = choose_patience(sharing, self.settings, data)
        return Layout(sharing, pace, place_rows(self.uses(data, patience), rounds, pace, self._width), patience)

    def _epoch_data(self, given: Corpus | Examples, epoch_number: int) -> EpochData:
        if self._data is None or not self._data.follow(given):
            self._data = epoch_data_of(given, self.network, self.settings)
            self._layouts = {}
        self._data.deal([self.settings.seed, epoch_number])
        return self._data

    @contextmanager
    def workers(self, given: Corpus | Examples, epoch_number: int = 0) -> Iterator[WorkerPool]:
        """Workers for this data. If it is shuffled or weighted, they have the order of that one epoch."""
        network = self.network
        network.check(self.settings)
        data = self._epoch_data(given, epoch_number)
        n_workers = count_workers(self.settings, data)
        if n_workers not in self._layouts:
            self._layouts[n_workers] = self._layout(data, n_workers)
        layout = self._layouts[n_workers]

        ngram_places = None
        if network.ngrams and layout.sharing is not Sharing.CLAIMING:
            ngram_places = layout.placements["ngrams"].places[network.ngram_rows]

        with ExitStack() as lent:
            tables = {}
            for name, weights in network.tables.items():
                rows = weights.read() if self._measuring else lent.enter_context(weights.lend())
                tables[name] = Table(
                    rows,
                    MatrixEnd(rows, self._width),
                    weights.locks,
                    layout.placements[name],
                    damped=name == "nodes" and not data.is_classifier,
                    # A classifier with few labels moves its rows along one line, where noise would look like swings.
                    steadied=0 if data.is_classifier else STEADIED_ROWS,
                )
            plan = Plan(
                settings=self.settings,
                data=data,
                tables=tables,
                workers=n_workers,
                sharing=layout.sharing,
                pace=layout.pace,
                width=self._width,
                n_targets=len(network.counts),
                alias=self._alias,
                paths=self._paths,
                ngram_places=ngram_places,
                patience=layout.patience,
            )
            yield lent.enter_context(WorkerPool(plan))
