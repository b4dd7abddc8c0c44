"""Plans the workers' job on a network's weights."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np

from w2v import kernels
from w2v.corpus.encoded import Corpus, covered
from w2v.kernels.matrices import padded_width
from w2v.settings import Settings
from w2v.training import huffman, negatives
from w2v.training.document_data import DocumentData
from w2v.training.epoch import DivergenceError
from w2v.training.epoch_data import EpochData, ExampleData, Examples, WindowData
from w2v.training.network import Network, TableName
from w2v.training.plan import MatrixEnd, Plan, Table
from w2v.training.replicas import Placement, place_rows, without_replicas
from w2v.training.sharing import (
    Pace,
    Sharing,
    choose_agreement,
    choose_pace,
    choose_patience,
    choose_sharing,
    count_workers,
)
from w2v.training.workers import WorkerPool
from w2v.vectors.buckets import distinct

STEADIED_ROWS = 256
LARGEST_WEIGHT = 1e15
FEW_WORDS = 1 / 16  # of the vocabulary: up to this share, gathering their rows is quicker than reading all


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
        self._width = padded_width(settings.hidden_size, kernels.build.lanes)
        self._few_words: np.ndarray | None = np.zeros(0, np.int64)
        """The rows of the words that have been trained, or None once they are more than a few."""
        drawing = settings.ns_exponent, bool(settings.negative)
        self._negative_shares, self._alias = network.memos.negatives.get(network.counts, drawing, self._negatives)
        self._paths: huffman.Paths | None = None
        if network.nodes and network.tree is not None:
            self._paths = network.memos.paths.get(network.tree, (), partial(huffman.paths_of, network.tree))
        self._data: EpochData | None = None
        self._layouts: dict[int, Layout] = {}

    def _negatives(self) -> tuple[np.ndarray, np.ndarray | None]:
        shares = negatives.negative_probabilities(self.network.counts, self.settings.ns_exponent)
        alias = negatives.alias_table(shares) if self.settings.negative else None
        return shares, alias

    def _trained_rows(self, name: TableName) -> np.ndarray | slice:
        """The rows of a matrix that show whether training has overflowed.

        Negatives are left out. One moves by a multiple of an input row, just as that row's target does.
        """
        network = self.network
        words = self._few_words
        if words is None or name in ("positions", "documents"):
            return slice(None)
        if name == "outputs":
            spread = self.settings.spread
            return covered(words * spread, (words + 1) * spread)
        if name == "nodes" and self._paths is not None:
            starts = self._paths.starts
            return distinct(self._paths.links[covered(starts[words], starts[words + 1])] >> 1)
        if name == "ngrams" and network.ngram_rows is not None and network.ngram_offsets is not None:
            offsets = network.ngram_offsets
            return distinct(network.ngram_rows[covered(offsets[words], offsets[words + 1])])
        return words

    def check_finite(self) -> None:
        """Raise DivergenceError if training has made some weight overflow, or is about to."""
        for name, weights in self.network.tables.items():
            rows = weights.rows[self._trained_rows(name)]
            least = float(rows.min(initial=0))
            greatest = float(rows.max(initial=0))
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
        if network.documents:  # a worker has a document to itself, so a replica would gain nothing
            uses["documents"] = np.zeros(n_rows["documents"])
        return {name: data.use_weight * row_uses for name, row_uses in uses.items()}

    def _is_little(self, data: EpochData) -> bool:
        """Whether choosing replicas, which goes through all the rows, would cost more than they save."""
        return isinstance(data, WindowData) and data.size * self.settings.epochs < self.network.n_inputs

    def _note_words(self, data: EpochData) -> None:
        earlier = self._few_words
        self._few_words = None
        # With restarts, other MPI ranks' changes come in, which may be to any row.
        if earlier is not None and isinstance(data, WindowData) and self.restarts == 1:
            words = np.concatenate([earlier, data.words])
            if len(words) < FEW_WORDS * self.network.n_inputs:
                self._few_words = words

    def _layout(self, data: EpochData, workers: int) -> Layout:
        sharing = Sharing.READING if self._measuring else choose_sharing(self.settings, data, workers)
        pace = choose_pace(sharing, self.settings, data, workers, self.restarts)
        patience = choose_patience(sharing, self.settings, data)
        if sharing is Sharing.ALONE and self._is_little(data):
            n_rows = self.network.rows_needed(self.settings)
            return Layout(sharing, pace, {name: without_replicas(n_rows[name]) for name in n_rows}, patience)
        rounds = data.size / (pace.chunk_size * max(pace.chunks_per_round * workers, 1))
        return Layout(sharing, pace, place_rows(self.uses(data, patience), rounds, pace, self._width), patience)

    def _new_data(self, given: Corpus | Examples) -> EpochData:
        """What the workers need to know of a corpus or of examples."""
        if isinstance(given, Examples):
            return ExampleData(given, self.network, self.settings)
        if self.network.documents:
            return DocumentData(given, self.network, self.settings)
        return WindowData(given, self.network, self.settings)

    def _epoch_data(self, given: Corpus | Examples, epoch_number: int) -> EpochData:
        if self._data is None or not self._data.follow(given):
            self._data = self._new_data(given)
            self._layouts = {}
            self._note_words(self._data)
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
        if network.ngrams and network.ngram_rows is not None and layout.sharing is not Sharing.CLAIMING:
            ngram_places = layout.placements["ngrams"].places_of(network.ngram_rows)

        with ExitStack() as lent:
            tables = {}
            for name, weights in network.tables.items():
                rows = weights.read() if self._measuring else lent.enter_context(weights.lend())
                damped = name in ("nodes", "documents") and not data.is_classifier
                tables[name] = Table(
                    rows,
                    MatrixEnd(rows, padded_width(rows.shape[1], kernels.build.lanes)),
                    weights.locks,
                    layout.placements[name],
                    damped=damped,
                    agreement=choose_agreement(n_workers, damped, data.is_classifier),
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
