"""What a model keeps of a log besides its vectors, so that it can take in each new day and each new item."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from w2v.corpus.aliases import AnyCorpus, Key
from w2v.corpus.encoded import Corpus
from w2v.corpus.sessions import Features, Sessions, feature_lists
from w2v.formats.saveable import Fields
from w2v.models.base import ignore_progress
from w2v.models.callbacks import CallbackAny2Vec
from w2v.models.window_model import WindowModel
from w2v.progress import Progress
from w2v.records.ids import lost_zeros
from w2v.records.times import moment_text
from w2v.rollback import undone_on_failure
from w2v.text.encoded_corpus import EncodedCorpus
from w2v.training import replay
from w2v.training.counted_corpus import CountedCorpus
from w2v.training.growing import vocabulary_change
from w2v.training.item_features import ItemFeatures
from w2v.training.network import writable
from w2v.training.run import RunOptions
from w2v.vectors.recommending import item_key

logger = logging.getLogger(__name__)


class UpdatingModel(WindowModel):
    """The part of `Word2Vec` that has `update` and `add_items`. It takes the arguments of `WindowModel`.

    Parameters
    ----------
    sentences, corpus_file, start, options, callbacks, mpi
        As for `WindowModel`.
    """

    trained_until: float | None = None
    """The latest value in the order of any `Sessions` that it has trained on. A time is in seconds since 1970."""
    rare_counts: dict[Key, float] | None = None
    """The counts of the tokens that are too rare so far, which `update` adds to."""
    remembered_sessions: EncodedCorpus | None = None
    """Earlier sessions for `update` to replay, without users, times or order. Assign None to forget them."""

    _features: ItemFeatures | None = None
    unsaved_attributes: ClassVar[tuple[str, ...]] = ("_features",)

    def update(self, corpus: AnyCorpus, *, earlier: AnyCorpus | None = None, progress: Progress | None = None) -> None:
        """Learn from new data, such as a day's orders, in a small part of the time of a full run.

        Unlike gensim's `build_vocab(update=True)` and `train`, this adds up the counts of rare items from one call to
        the next, replays earlier sessions so as not to forget them, and sets its own learning rate. The model's
        settings stay as they are.

        Parameters
        ----------
        corpus : Sessions, path or corpus
            Only what is new. The features of `Sessions` are added to the model's.
        earlier : path or corpus, optional
            All that the model has learnt from so far. A model that was trained on `Sessions` remembers enough of that.
            Give it to any other model's first update, or the model replays nothing and learns cautiously.
        progress : callable, optional
            Called about ten times a second with the share that is done and the number of tokens.

        Raises
        ------
        NothingToLearnError
            If the model has no vocabulary.
        ValueError
            If the ids have lost or gained leading zeros, or the model belongs to an MPI job.

        Examples
        --------
        >>> model.update(w2v.Sessions("monday.csv", by="invoice", item="sku", order="time"))  # doctest: +SKIP
        """
        self._require_vocabulary()
        if self.keeps_documents:
            raise ValueError(f"{type(self).__name__} cannot be updated; train it again, or infer the new vectors")
        if self.mpi_ranks:
            raise ValueError("an update runs in one process; load the saved model outside the MPI job")
        new = self._in_own_keys(corpus)
        if isinstance(corpus, Sessions):
            self._warn_of_overlap(corpus)
        n_earlier = float(self.wv.expandos.get("count", np.zeros(0)).sum())
        with vocabulary_change(self, self.wv):
            if earlier is not None:
                self._remember(self._in_own_keys(earlier))
            if isinstance(corpus, Sessions):
                self._note_sessions(corpus)
            self._add_counts(new)
        if not len(new.tokens):
            self._place_unsold_items()
            return

        seed = [self.seed, self.epochs_done]
        memory = None if self.remembered_sessions is None else self.remembered_sessions.corpus
        plan = replay.plan_update(new, memory, n_earlier, self.epochs, self.alpha, seed)
        self._train_once(plan, progress)
        if memory is not None:
            self.remembered_sessions = EncodedCorpus(replay.remembered(replay.joined(memory, new), len(self.wv), seed))

    def _in_own_keys(self, corpus: AnyCorpus) -> Corpus:
        """The corpus with each id in the form that the model has it in."""
        encoded = self._encode_whole(corpus).corpus
        if not self.wv.keys_are_ids and not isinstance(corpus, Sessions):
            return encoded
        keys = [item_key(self.wv, key) for key in replay.keys_of(encoded)]
        problem = lost_zeros(set(keys), self.wv.key_to_index)
        if problem:
            raise ValueError(f"the corpus and the model disagree: {problem}")
        return replay.respelt(encoded, keys)

    def _warn_of_overlap(self, sessions: Sessions) -> None:
        period = sessions.period
        if period is not None and self.trained_until is not None and period[0] < self.trained_until:
            logger.warning(
                "the new rows start at %s, but the model has trained up to %s; any that it has seen now count twice",
                moment_text(period[0]),
                moment_text(self.trained_until),
            )

    def _add_counts(self, new: Corpus) -> None:
        counts = dict(self.rare_counts or {})
        for key, count in replay.counts_by_key(new).items():
            counts[key] = counts.get(key, 0) + count
        n_sentences = (self.corpus_count or 0) + new.n_sentences
        self.build_vocab_from_freq(counts, corpus_count=n_sentences, update=True)
        self.corpus_total_words = (self.corpus_total_words or 0) + len(new.tokens)
        self.rare_counts = replay.rare_among(counts, self.wv.key_to_index)

    def _train_once(self, plan: replay.Update, progress: Progress | None) -> None:
        epochs = self.epochs
        alpha = self.alpha
        min_alpha = self.min_alpha
        self.epochs = 1
        self.alpha = plan.rate
        self.min_alpha = min(min_alpha, plan.rate)
        try:
            self._take_touches_off()
            self._own_features()
            with self.lend_network(writing=True) as network:
                replay.shrink(network, plan, with_shared_rows=self._features is not None)
            options = RunOptions().overridden_by(progress or ignore_progress)
            self._run(EncodedCorpus(plan.corpus, self.wv.preparation), options, callbacks=())
        finally:
            self.epochs = epochs
            self.alpha = alpha
            self.min_alpha = min_alpha

    def add_items(self, features: Features) -> None:
        """Give vectors to new items by their features alone, so that they can be asked for and recommended.

        An item that shares no feature with another gets none. One that has been bought keeps its vectors.

        Parameters
        ----------
        features : mapping
            Each item's features, as from `read_features`.

        Raises
        ------
        ValueError
            If no item that the model has trained on has features.

        Examples
        --------
        >>> model.add_items({"99001": ["Brand=Acme", "red", "teapot"]})  # doctest: +SKIP
        """
        self._require_vocabulary()
        with undone_on_failure(self):
            self._add_features(features)
            assert self._features is not None
            if not self._features.incidence(self._sold_keys()).nnz:
                raise ValueError("no item that the model knows shares a feature; give the features of those items too")
            self._place_unsold_items()

    def _add_features(self, features: Features) -> None:
        if self._has_subwords or self.keeps_documents:
            raise ValueError(f"{type(self).__name__} takes no item features; train skip-gram or CBOW without subwords")
        by_key = {item_key(self.wv, key): names for key, names in feature_lists(features).items()}
        problem = lost_zeros(by_key, self.wv.key_to_index)
        if problem:
            raise ValueError(f"the features and the model disagree: {problem}")
        self._features = (self._features or ItemFeatures()).with_items(by_key, self.vector_size)

    def _sold_keys(self) -> list[Key]:
        counts = self.wv.expandos["count"].tolist()
        return [key for key, count in zip(self.wv.index_to_key, counts, strict=True) if count > 0]

    def _place_unsold_items(self) -> None:
        """Give the items that have features but no training the vectors of the trained items that are like them."""
        if self._features is None:
            return
        self._settle()
        sold = self._sold_keys()
        unsold = self._features.items_to_estimate(sold, self.wv.key_to_index)
        if not unsold:
            return
        new_keys = [key for key in unsold if key not in self.wv.key_to_index]
        with vocabulary_change(self, self.wv):
            self._add_words(new_keys, np.zeros(len(new_keys), np.int64))
        self._features = replace(self._features, estimated=unsold)

        sold_rows = self.wv.rows_of(sold)
        unsold_rows = np.array(self.wv.rows_of(unsold))
        counts = self.wv.expandos["count"][sold_rows]
        outputs = self._layer.outputs
        if outputs is not None and not self.structured:
            outputs = writable(outputs)
            outputs[unsold_rows] = self._features.estimate(sold, counts, outputs[sold_rows], unsold)
            self._layer = replace(self._layer, outputs=outputs)
        self.wv.set_rows(unsold_rows, self._features.estimate(sold, counts, self.wv.vectors_at(sold_rows), unsold))

    # What the classes below do, with a place for sessions.

    def _forget_words(self) -> None:
        super()._forget_words()
        self.wv.keys_are_ids = None
        self.trained_until = None
        self.rare_counts = None
        self.remembered_sessions = None
        self._features = None

    def _apply_start(self) -> None:
        if isinstance(self._start.init, UpdatingModel):  # its vectors know of the rows up to then
            self.trained_until = self._start.init.trained_until
        super()._apply_start()

    def _count_for_learning(self, source: AnyCorpus) -> CountedCorpus:
        counted = super()._count_for_learning(source)
        if isinstance(source, Sessions):
            return replace(counted, source=self._as_read(source))
        return counted

    def _run(self, source: AnyCorpus, options: RunOptions, callbacks: Sequence[CallbackAny2Vec]) -> tuple[int, int]:
        if isinstance(source, Sessions):
            if not self.epochs_done:
                self.wv.keys_are_ids = all(isinstance(key, str) for key in self.wv.index_to_key) or None
                self._remember(source.encode(1))
            self._note_sessions(source)
        self._own_features()
        totals = super()._run(source, options, callbacks)
        self._place_unsold_items()
        return totals

    def _own_features(self) -> None:
        """The features' rows may be in a mapped file, or shared with a copy of the model."""
        if self._features is not None:
            self._features = self._features.copied()

    def _remember(self, corpus: Corpus) -> None:
        self.rare_counts = replay.rare_among(replay.counts_by_key(corpus), self.wv.key_to_index)
        self.remembered_sessions = EncodedCorpus(replay.remembered(corpus, len(self.wv), [self.seed]))

    def _note_sessions(self, sessions: Sessions) -> None:
        if sessions.features:
            self._add_features(sessions.features)
        period = sessions.period
        if period is not None and (self.trained_until is None or period[1] > self.trained_until):
            self.trained_until = period[1]

    def describe(self) -> dict[str, object]:
        """Return the facts that `w2v info` and notebooks show, each under its heading."""
        facts = super().describe()
        if self.trained_until is not None:
            facts["trained until"] = moment_text(self.trained_until)
        if self.remembered_sessions is not None:
            facts["remembered sessions"] = self.remembered_sessions.corpus.n_sentences
        if self._features is not None:
            facts["item features"] = len(self._features.names)
        return facts

    def to_fields(self) -> Fields:
        """Return the values that files and pickles hold."""
        fields = super().to_fields()
        if self._features is not None:
            fields["item_features"] = self._features.to_saved()
        return fields

    def set_fields(self, fields: Fields) -> None:
        """Make a whole model of one whose constructor has not run.

        Parameters
        ----------
        fields : dict
            What `to_fields` returned.
        """
        super().set_fields(fields)
        if "item_features" in fields:
            self._features = ItemFeatures.from_saved(fields["item_features"])
