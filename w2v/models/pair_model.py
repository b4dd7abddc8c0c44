"""Skip-gram on explicit (item, context) pairs (Levy and Goldberg 2014)."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles
from w2v.corpus.collecting import Pruning
from w2v.corpus.contexts import dependency_pairs
from w2v.corpus.item_contexts import count_pairs
from w2v.corpus.rereading import LastRead
from w2v.corpus.sources import encode
from w2v.corpus.text_files import TextFiles
from w2v.corpus.vocabulary import NothingToLearnError, choose_vocabulary
from w2v.files import PathLike
from w2v.formats.saveable import Fields
from w2v.kernels.matrices import new_matrix, with_random_rows
from w2v.models.base import TrainingReport, VectorModel
from w2v.progress import Progress
from w2v.settings import checked
from w2v.text.opening import as_source
from w2v.text.pipeline import with_preparation
from w2v.training.epoch_data import Examples
from w2v.training.network import Network, Weights, writable
from w2v.training.pair_passes import PairPasses, pair_examples
from w2v.training.passes import CorpusPasses
from w2v.training.run import Run, RunOptions
from w2v.training.trainable import Trainable, measure_loss
from w2v.vectors import KeyedVectors


class PairModel(VectorModel, Trainable, kind="PairModel"):
    """Learns a vector for each item by predicting its contexts, from pairs that you list yourself.

    Items and contexts have separate vocabularies. The items' vectors are in `wv`, the contexts' in `output_vectors`.

    Parameters
    ----------
    corpus : path or corpus, optional
        Any corpus whose sentences are all two tokens long: an item and a context. Without it, call `learn` later.
    corpus_file : path or list of paths, optional
        Files to read instead.
    vector_size : int, default 100
        The number of dimensions.
    negative : int, default 15
        The noise contexts drawn for each pair.
    ns_exponent : float, default 0.75
        Noise contexts are drawn in proportion to their counts to this power.
    epochs : int, default 5
        The passes over the pairs.
    alpha, min_alpha : float, default 0.025 and 0.0001
        The learning rate falls linearly from the one to the other.
    min_count : int, default 5
        Rarer items and contexts are left out, with their pairs.
    max_final_vocab : int, optional
        Keep at most this many items, and as many contexts.
    workers : int, default -1
        The number of threads. -1 is all cores, -2 all but one, and so on.
    seed : int, default 1
        With one worker, the same seed gives the same vectors.
    reproducible : bool, default False
        Give the same vectors with several workers too, as long as their number is the same.
    validation : path or corpus, optional
        Held-out pairs, whose loss goes into `history` after each epoch.
    patience : int, optional
        Stop after this many epochs without a lower held-out loss, and keep the best weights.
    checkpoint : path, optional
        Where to save the state of the first run as it goes.
    resume : bool, default False
        Go on from the checkpoint, if there is one.

    Raises
    ------
    ValueError
        If a setting is out of range, or a sentence is not a pair.
    NothingToLearnError
        If no pair has both a frequent item and a frequent context.

    Examples
    --------
    >>> model = w2v.PairModel([("tea", "drink"), ("coffee", "drink"), ("bread", "eat")] * 50, vector_size=10)
    >>> sorted(model.output_vectors.index_to_key)
    ['drink', 'eat']
    """

    output_vectors: KeyedVectors
    """The contexts' vectors."""
    vector_size: int

    unsaved_attributes = ("_options",)

    def __init__(
        self,
        corpus: AnyCorpus | None = None,
        *,
        corpus_file: CorpusFiles | None = None,
        vector_size: int = 100,
        negative: int = 15,
        ns_exponent: float = 0.75,
        epochs: int = 5,
        alpha: float = 0.025,
        min_alpha: float = 1e-4,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        workers: int = -1,
        seed: int = 1,
        reproducible: bool = False,
        validation: AnyCorpus | None = None,
        patience: int | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
    ) -> None:
        self.vector_size = checked("vector_size", vector_size)
        self.negative = checked("negative", negative)
        self.ns_exponent = checked("ns_exponent", ns_exponent)
        self.epochs = checked("epochs", epochs)
        self.alpha = checked("alpha", alpha)
        self.min_alpha = checked("min_alpha", min_alpha)
        self.reproducible = checked("reproducible", reproducible)
        self.epochs_done = 0
        self._options = RunOptions(validation=validation, patience=patience, checkpoint=checkpoint, resume=resume)
        super().__init__(min_count=min_count, max_final_vocab=max_final_vocab, workers=workers, seed=seed)
        self.training_settings()  # refuses settings that contradict each other
        if corpus is not None or corpus_file is not None:
            self.learn(as_source(corpus, corpus_file))

    def _pairs(self, source: AnyCorpus) -> AnyCorpus:
        """The pairs that an open corpus stands for."""
        return source

    def _learn_from(self, source: AnyCorpus, progress: Progress) -> None:
        corpora = CorpusPasses(self._pairs(source), self.training_settings(), LastRead(), Pruning(), False)
        corpus = corpora.first()
        item_counts, context_counts = count_pairs(corpus)
        items = choose_vocabulary(item_counts, self.min_count, max_size=self.max_final_vocab)
        contexts = choose_vocabulary(context_counts, self.min_count, max_size=self.max_final_vocab)
        self._check_keys(items.keys)

        item_rows = with_random_rows(new_matrix(0, self.vector_size), np.arange(len(items.keys)), self.seed)
        context_rows = new_matrix(len(contexts.keys), self.vector_size)
        self._set_vectors(items, item_rows, source)
        self.output_vectors = KeyedVectors.from_arrays(contexts.keys, context_rows, contexts.counts)
        self.output_vectors.preparation = self.wv.preparation
        self.corpus_total_words = len(corpus.tokens) // 2
        self.epochs_done = 0

        options = self._options.overridden_by(progress)
        self._options = replace(self._options, checkpoint=None, resume=False)  # a checkpoint belongs to one run
        held_out = None if options.validation is None else self._held_out_examples(cast(AnyCorpus, options.validation))
        Run(self, PairPasses(corpora, items.keys, contexts.keys), options, held_out).train()

    def _held_out_examples(self, corpus: AnyCorpus) -> Examples:
        source = with_preparation(as_source(corpus), self.wv.preparation)
        pairs = encode(self._pairs(source), self._threads)
        return pair_examples(pairs, self.wv.settled().index_to_key, self.output_vectors.settled().index_to_key)

    def held_out_loss(self, corpus: AnyCorpus) -> float:
        """Return the mean loss of a pair. The model does not change.

        Parameters
        ----------
        corpus : path or corpus
            Pairs, in the form that the model learnt from. Those with an unknown item or context are passed over.

        Raises
        ------
        NothingToLearnError
            If the model has not learnt yet, or no pair is left.
        """
        if not len(self.wv):
            raise NothingToLearnError("this model has no vectors; give its constructor a corpus of pairs")
        return measure_loss(self, self._held_out_examples(corpus))

    def report(self) -> TrainingReport:
        """Return the number of pairs that the model has learnt from, and the number of epochs."""
        return replace(super().report(), unit="pairs")

    @contextmanager
    def lend_network(self, writing: bool) -> Iterator[Network]:
        """Lend the model's arrays to the trainer for the length of a `with` statement.

        Parameters
        ----------
        writing : bool
            Whether they will be changed. If not, the model does not change at all.
        """
        if writing:
            for vectors in self.wv, self.output_vectors:
                vectors.settle()
                vectors.vectors = writable(vectors.vectors)
        items = self.wv.settled()
        contexts = self.output_vectors.settled()
        try:
            yield Network(
                n_inputs=len(items),
                counts=contexts.expandos["count"],
                words=Weights("wv.vectors", items.vectors),
                outputs=Weights("output_vectors.vectors", contexts.vectors),
            )
        finally:
            if writing:
                items.note_change()
                contexts.note_change()

    def set_fields(self, fields: Fields) -> None:
        """Make a whole model of one whose constructor has not run.

        Parameters
        ----------
        fields : dict
            What `to_fields` returned.
        """
        self._options = RunOptions()
        super().set_fields(fields)


class DependencyModel(PairModel, kind="DependencyModel"):
    """Learns word vectors from parsed text, where a word's contexts are its arcs, such as `nsubj_cat`.

    It is a `PairModel` whose pairs are each word, in lower case, with each of its arcs.

    Parameters
    ----------
    corpus, corpus_file : path or list of paths, optional
        CoNLL-U files, or a folder of them. Give one of the two, or call `learn` later.
    vector_size : int, default 100
        The number of dimensions.
    negative, ns_exponent : default 15 and 0.75
        How many noise contexts are drawn for each pair, in proportion to their counts to this power.
    epochs, alpha, min_alpha : default 5, 0.025 and 0.0001
        The passes over the pairs, and the learning rate at their start and at their end.
    min_count, max_final_vocab : default 5 and None
        How often a word or a context must occur, and how many of each to keep at most.
    workers, seed, reproducible : default -1, 1 and False
        The number of threads, where -1 is all cores. A seed gives the same vectors with one, or if `reproducible`.
    validation, patience : optional
        Held-out CoNLL-U files, and after how many epochs without a lower loss on them to stop.
    checkpoint, resume : optional
        Where to save the state of the first run as it goes, and whether to go on from there.
    """

    def _pairs(self, source: AnyCorpus) -> AnyCorpus:
        if not isinstance(source, TextFiles):
            raise TypeError("dependency contexts come from CoNLL-U files, as they are; name one, or a folder")
        return dependency_pairs(source.files, source.encoding)
