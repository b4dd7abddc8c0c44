"""Finding vectors for new documents, with a trained model's weights held still."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain

import numpy as np

from w2v import kernels
from w2v.corpus.aliases import Key
from w2v.corpus.tagged import Tagged
from w2v.settings import DocumentSettings
from w2v.threads import map_in_order
from w2v.training.document_data import DocumentData
from w2v.training.epoch import DivergenceError
from w2v.training.network import Network, Weights
from w2v.training.plan import Plan
from w2v.training.trainer import Trainer

BLOCK_TOKENS = 1 << 14
"""A thread takes documents of about this many words at a time, so that handing them over costs little."""
USUAL_LENGTH = 1024
"""The first plan is for documents of up to this many words. A longer one gets a new plan if its windows are wider."""


def _blocks(documents: Iterable[Sequence[Key]]) -> Iterator[list[Sequence[Key]]]:
    block: list[Sequence[Key]] = []
    size = 0
    for words in documents:
        block.append(words)
        size += len(words) + 1
        if size >= BLOCK_TOKENS:
            yield block
            block = []
            size = 0
    yield block


class Inference:
    """Keeps what each call would otherwise have to work out from the whole vocabulary. Threads may share one.

    It reads the network's own arrays, and never writes to them.

    Parameters
    ----------
    network : Network
        A Doc2Vec model's.
    settings : DocumentSettings
        The model's, with the rates and the epochs of inference.
    """

    def __init__(self, network: Network, settings: DocumentSettings) -> None:
        if settings.dm_concat and settings.dm_tag_count != 1:
            raise ValueError(
                f"this model concatenates {settings.dm_tag_count} tags for each document, so it cannot infer one vector"
            )
        assert network.keys is not None
        one_row = Weights("the new vector", np.zeros((1, settings.vector_size), np.float32))
        self._network = replace(network, documents=one_row, tag_rows={0: 0})
        self._settings = replace(settings, dbow_words=0, workers=1, shuffle=0)
        # In a corpus that lists the vocabulary once, each word's id is its row.
        self._vocabulary = Tagged([network.keys], lambda words: words).encode(threads=1)
        self._inferrers = _Inferrers(self._plan(USUAL_LENGTH))

    def _plan(self, longest: int) -> Plan:
        trainer = Trainer(self._settings, self._network, measuring=True)
        with trainer.workers(replace(self._vocabulary, longest=longest)) as pool:
            return pool.plan

    def vectors(self, documents: Sequence[Sequence[Key]], seed: int) -> np.ndarray:
        """A row for each document, which depends only on its known words and the seed."""
        lengths = [len(words) for words in documents]
        longest = max(lengths, default=0)
        inferrers = self._inferrers
        if min(self._settings.window, longest - 1) > inferrers.reach:
            inferrers = _Inferrers(self._plan(2 * longest))
            self._inferrers = inferrers
        words = self._vocabulary.encoder.find(chain.from_iterable(documents))
        return inferrers.infer(words, np.array([0, *accumulate(lengths)], np.int64), seed)

    def vectors_on_threads(self, documents: Iterable[Sequence[Key]], seed: int, threads: int) -> np.ndarray:
        """The same `vectors`, for a stream of documents."""
        blocks = map_in_order(lambda block: self.vectors(block, seed), _blocks(documents), threads)
        return np.concatenate(list(blocks))


class _Inferrers:
    """The kernel's workers for one plan: as many as there have been threads at a time."""

    def __init__(self, plan: Plan) -> None:
        assert isinstance(plan.data, DocumentData)
        self.reach = plan.data.reach
        self._plan = plan
        self._idle = [kernels.build.Inferrer(plan)]

    def infer(self, words: np.ndarray, bounds: np.ndarray, seed: int) -> np.ndarray:
        settings = self._plan.settings
        for table in self._plan.tables.values():
            table.end.copy_in()
        try:
            inferrer = self._idle.pop()
        except IndexError:
            inferrer = kernels.build.Inferrer(self._plan)
        vectors = np.empty((len(bounds) - 1, settings.vector_size), np.float32)
        inferrer.infer(words, bounds, vectors, seed, settings.alpha, settings.min_alpha, settings.epochs)
        if inferrer.diverged:
            raise DivergenceError(settings.alpha)
        self._idle.append(inferrer)
        return vectors
