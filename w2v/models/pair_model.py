"""Skip-gram on explicit (item, context) pairs (Levy and Goldberg 2014)."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from w2v.corpus.collecting import Rare, Spool
from w2v.corpus.contexts import dependency_pairs
from w2v.corpus.encoded import END, Corpus, batches, whole_if_possible
from w2v.corpus.sources import LastRead, TextFiles, encode
from w2v.corpus.subsampling import word_lookup
from w2v.corpus.vocabulary import NothingToLearnError, require_words, select_words
from w2v.files import PathLike
from w2v.kernels.matrices import new_matrix, with_random_rows
from w2v.models.base import VectorModel
from w2v.progress import Progress
from w2v.settings import Settings
from w2v.text.opening import as_source, with_preparation
from w2v.training.epoch import Epoch
from w2v.training.epoch_data import Examples
from w2v.training.network import Network, Weights, writable
from w2v.training.passes import CorpusPasses
from w2v.training.run import Run, RunOptions
from w2v.training.trainable import Trainable, measure_loss
from w2v.vectors.keyed import KeyedVectors


def _ids(corpus: Corpus) -> Iterator[tuple[slice, np.ndarray]]:
    """Batches of the pairs' places, and their ids in two columns."""
    if corpus.longest > 2 or 2 * sum(map(len, corpus.sentence_ends())) != len(corpus.tokens):
        lengths = np.diff(corpus.bounds())
        bad = int(np.argmax(lengths != 2))
        raise ValueError(f"pair {bad + 1:,} has {lengths[bad]} parts; each must be an item and a context")
    pairs = corpus.tokens.reshape(-1, 2)
    return ((part, pairs[part] & ~END) for part in batches(np.broadcast_to(1, len(pairs)), 1 << 20))


class _PairPasses:
    """The pairs of each epoch, as examples."""

    def __init__(self, corpora: CorpusPasses, examples_of: Callable[[Corpus], Examples]) -> None:
        self._corpora = corpora
        self._examples_of = examples_of
        self._latest: tuple[Corpus, Examples] | None = None

    @property
    def varies(self) -> bool:
        return self._corpora.varies

    def first(self) -> Corpus:
        return self._corpora.first()

    def for_epoch(self, epoch: Epoch) -> Examples:
        corpus = self._corpora.for_epoch(epoch)
        if self._latest is None or self._latest[0] is not corpus:
            self._latest = corpus, self._examples_of(corpus)
        return self._latest[1]


class PairModel(VectorModel, Trainable, kind="PairModel"):
    """Items and contexts have separate vocabularies. The corpus is any whose sentences are all two tokens long."""

    output_vectors: KeyedVectors
    """The contexts' vectors."""

    _transient = ("_oversight", "total_train_time")

    def __init__(
        self,
        corpus: Any = None,
        *,
        vector_size: int = 100,
        negative: int = 15,
        ns_exponent: float = 0.75,
        epochs: int = 5,
        alpha: float = 0.025,
        min_alpha: float = 1e-4,
        reproducible: bool = False,
        validation: Any = None,
        patience: int | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        **common: Any,
    ) -> None:
        self.vector_size, self.negative, self.ns_exponent, self.epochs = vector_size, negative, ns_exponent, epochs
        self.alpha, self.min_alpha, self.reproducible = alpha, min_alpha, reproducible
        self._oversight = RunOptions(None, validation, patience, checkpoint, resume)
        self.history, self.epochs_done = [], 0
        Settings.of(self)
        super().__init__(corpus, **common)

    def _pairs(self, source: Any) -> Any:
        return source

    def _learn_from(self, source: Any, progress: Progress) -> None:
        corpora = CorpusPasses(self._pairs(source), Settings.of(self), LastRead(), Rare(), False)
        corpus = corpora.first()
        corpus.check_floor(self.min_count)
        counts = np.zeros((2, len(corpus.counts)))
        for part, ids in _ids(corpus):
            weights = None if corpus.weights is None else corpus.weights[part]
            counts += [np.bincount(column, weights, len(corpus.counts)) for column in ids.T]
        counts = whole_if_possible(counts)
        items, contexts = (
            select_words(side, corpus.encoder.keys, max(self.min_count, 1e-9), self.max_final_vocab) for side in counts
        )
        for words, side in zip((items, contexts), counts, strict=True):
            require_words(len(words.keys), words.min_count, side)
        rows = with_random_rows(new_matrix(0, self.vector_size), np.arange(len(items.keys)), self.seed)
        self._keep(items, rows, source)
        self.output_vectors = KeyedVectors.from_arrays(
            contexts.keys, new_matrix(len(contexts.keys), self.vector_size), contexts.counts
        )
        self.output_vectors.preparation = self.wv.preparation
        self.corpus_total_words = len(corpus.tokens) // 2
        options = vars(self).pop("_oversight").overridden_by(progress)
        held_out = None if options.validation is None else self._held_out(options.validation)
        Run(self, _PairPasses(corpora, self._examples), options, held_out).train()

    def _examples(self, corpus: Corpus) -> Examples:
        """The pairs whose item and context are both known, with their weights."""
        item_lookup = word_lookup(corpus, self.wv.index_to_key, np.ones(len(self.wv)))
        context_lookup = word_lookup(corpus, self.output_vectors.index_to_key, np.ones(len(self.output_vectors)))
        items = Spool(np.int32)
        contexts = Spool(np.int32)
        weights = Spool(np.float64)
        for part, ids in _ids(corpus):
            item = item_lookup[ids[:, 0]]
            context = context_lookup[ids[:, 1]]
            is_known = (item[:, 1] >= 0) & (context[:, 1] >= 0)
            items.append(item[is_known, 0])
            contexts.append(context[is_known, 0])
            if corpus.weights is not None:
                weights.append(corpus.weights[part][is_known])
        if not items.size:
            raise NothingToLearnError("no pair has both a known item and a known context; lower the minimum count")
        bounds = np.arange(items.size + 1)
        return Examples(items.array(), bounds, contexts.array(), bounds, weights.array() if weights.size else None)

    def _held_out(self, corpus: Any) -> Examples:
        source = with_preparation(as_source(corpus), self.wv.preparation)
        return self._examples(encode(self._pairs(source), self._threads))

    def held_out_loss(self, corpus: Any) -> float:
        """The mean loss of a pair. The model does not change."""
        if not len(self.wv):
            raise NothingToLearnError("this model has no vectors; give its constructor a corpus of pairs")
        snapshot = copy.copy(self)
        snapshot.wv = self.wv.settled()
        snapshot.output_vectors = self.output_vectors.settled()
        return measure_loss(snapshot, snapshot._held_out(corpus))

    @contextmanager
    def lend_network(self, writing: bool) -> Iterator[Network]:
        contexts = self.output_vectors
        if writing:
            self.wv.vectors = writable(self.wv.vectors)
            contexts.vectors = writable(contexts.vectors)
        yield Network(
            len(self.wv),
            contexts.expandos["count"],
            words=Weights("wv.vectors", self.wv.vectors),
            outputs=Weights("output_vectors.vectors", contexts.vectors),
        )


class DependencyModel(PairModel, kind="DependencyModel"):
    """A word's contexts are its arcs in CoNLL-U files."""

    def _pairs(self, source: Any) -> Any:
        if not isinstance(source, TextFiles):
            raise TypeError("dependency contexts come from CoNLL-U files, as they are; name one, or a folder")
        return dependency_pairs(source.files, source.encoding)
