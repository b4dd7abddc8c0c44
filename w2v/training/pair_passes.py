"""The examples that each epoch makes of a corpus of (item, context) pairs."""

from collections.abc import Hashable, Sequence

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.corpus.item_contexts import known_pairs
from w2v.corpus.vocabulary import NothingToLearnError
from w2v.training.epoch import Epoch
from w2v.training.epoch_data import Examples
from w2v.training.passes import CorpusPasses


def pair_examples(corpus: Corpus, items: Sequence[Hashable], contexts: Sequence[Hashable]) -> Examples:
    """An example for each pair whose item and context are both among the model's."""
    item_rows, context_rows, weights = known_pairs(corpus, items, contexts)
    if not len(item_rows):
        raise NothingToLearnError("no pair has both a known item and a known context; lower the minimum count")
    bounds = np.arange(len(item_rows) + 1)
    return Examples(item_rows, bounds, context_rows, bounds, weights)


class PairPasses:
    """The passes over a corpus of pairs, for a model with these items and contexts."""

    def __init__(self, corpora: CorpusPasses, items: Sequence[Hashable], contexts: Sequence[Hashable]) -> None:
        self._corpora = corpora
        self._items = items
        self._contexts = contexts
        self._corpus: Corpus | None = None
        self._examples: Examples | None = None

    @property
    def varies(self) -> bool:
        """Whether the next epoch may differ."""
        return self._corpora.varies

    def first(self) -> Corpus:
        """The corpus as first read."""
        return self._corpora.first()

    def for_epoch(self, epoch: Epoch) -> Examples:
        """The examples of this epoch. They are made again only if the corpus has been read again."""
        corpus = self._corpora.for_epoch(epoch)
        if self._examples is None or corpus is not self._corpus:
            self._examples = pair_examples(corpus, self._items, self._contexts)
            self._corpus = corpus
        return self._examples
