"""What a model keeps of a log besides its vectors, so that it can take in each new day and each new item."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Literal, TypeAlias, get_args

import numpy as np

from w2v.corpus.aliases import AnyCorpus, Key
from w2v.corpus.encoded import Corpus
from w2v.corpus.sessions import Features, Sessions, feature_lists
from w2v.formats.saveable import Fields
from w2v.models.base import ignore_progress
from w2v.models.callbacks import CallbackAny2Vec
from w2v.models.window_model import WindowModel
from w2v.progress import Progress
from w2v.records import RecordError, Remedy
from w2v.records.ids import lost_zeros
from w2v.records.logs import feature_words
from w2v.records.times import moment_text
from w2v.rollback import undone_on_failure
from w2v.settings import SettingError
from w2v.text.encoded_corpus import EncodedCorpus
from w2v.training import replay
from w2v.training.counted_corpus import CountedCorpus
from w2v.training.growing import vocabulary_change, weights_undone_on_failure
from w2v.training.item_features import ItemFeatures
from w2v.training.network import writable
from w2v.training.run import RunOptions
from w2v.vectors.recommending import item_key

OldRows: TypeAlias = Literal["refuse", "skip", "learn"]
"""What an update does with rows that are no later than the model's last."""

logger = logging.getLogger(__name__)


def _is_dated(corpus: AnyCorpus) -> bool:
    """Whether it is known when each of its rows was."""
    return isinstance(corpus, Sessions) and (corpus.period is not None or not len(corpus))


def _as_known(names: list[str], known: set[str]) -> list[str]:
    """The features, with any that the model knows only as words, such as "Red teapot", turned into those."""
    spelt: list[str] = []
    for name in names:
        is_text = name not in known and "=" not in name
        if is_text and not known.isdisjoint(feature_words(name)):
            spelt += feature_words(name)
        else:
            spelt.append(name)
    return list(dict.fromkeys(spelt))


class UpdatingModel(WindowModel):
    """The part of `Word2Vec` that has `update` and `add_items`. It takes the arguments of `WindowModel`.

    Parameters
    ----------
    sentences, corpus_file, start, options, callbacks, mpi
        As for `WindowModel`.
    """

    trained_until: float | None = None
    """The latest value in the order of any `Sessions` that it has trained on. A time is in seconds since 1970."""
    has_undated_rows: bool | None = None
    """True if it has trained since on a corpus without times, and so may know of rows after `trained_until`."""
    day_first: bool | None = None
    """Whether the dates of its log start with the day, if that was settled. It serves `Sessions` of later days."""
    rare_counts: dict[Key, float] | None = None
    """The counts of the tokens that are too rare so far, which `update` adds to."""
    remembered_sessions: EncodedCorpus | None = None
    """Real sessions for `update` to replay, kept only after `Sessions(remember=True)`. Assign None to forget them."""

    _features: ItemFeatures | None = None
    unsaved_attributes: ClassVar[tuple[str, ...]] = ("_features",)

    def update(
        self,
        corpus: AnyCorpus,
        *,
        earlier: AnyCorpus | None = None,
        old_rows: OldRows = "refuse",
        progress: Progress | None = None,
    ) -> None:
        """Learn from new data, such as a day's orders, in a small part of the time of a full run.

        Unlike gensim's `build_vocab(update=True)` and `train`, this adds up the counts of rare items from one call to
        the next, replays earlier sessions so as not to forget them, and sets its own learning rate. The model's
        settings stay as they are. An update that fails or is interrupted leaves the model as it was.

        Parameters
        ----------
        corpus : Sessions, path or corpus
            Only what is new. The features of `Sessions` are added to the model's.
        earlier : Sessions, path or corpus, optional
            All that the model has learnt from so far. It is replayed, and not kept. `Sessions` with an order may be
            the whole log, new rows included. Without this, the model replays any `remembered_sessions`; with neither,
            it warns, and learns cautiously.
        old_rows : {"refuse", "skip", "learn"}, default "refuse"
            What to do if `Sessions` have rows whose times are no later than `trained_until`. "skip" leaves them out,
            for an export that overlaps the last. "learn" trains on them, for rows that have arrived late.
        progress : callable, optional
            Called about ten times a second with the share that is done and the number of tokens.

        Raises
        ------
        NothingToLearnError
            If the model has no vocabulary.
        RecordError
            If there are old rows, and `old_rows` is "refuse".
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
        if old_rows not in get_args(OldRows):
            raise SettingError("old_rows", f"must be 'refuse', 'skip' or 'learn', not {old_rows!r}")
        if isinstance(corpus, Sessions):
            corpus = self._rows_to_learn(corpus, old_rows)
        elif old_rows == "skip":
            raise SettingError("old_rows", "can skip only the rows of a log with an order")
        new = self._in_own_keys(corpus)
        if isinstance(earlier, Sessions):
            earlier = self._already_learnt(earlier, corpus)
        past = None if earlier is None else self._in_own_keys(earlier)

        with weights_undone_on_failure(self, self.wv, self._layer):
            self.history = list(self.history)  # a run appends to it
            self._note_source(corpus)
            if earlier is not None and not _is_dated(earlier):
                self._note_undated_rows()
            self._learn_new(new, past, isinstance(corpus, Sessions) and corpus.remember, progress)
            if isinstance(corpus, Sessions) and corpus.features:
                self._require_trained_features()
                self._warn_of_unplaced(corpus.features)

    def _already_learnt(self, log: Sessions, new: AnyCorpus) -> Sessions:
        """The rows of a log, which may be the whole, that came before the new ones."""
        if log.period is None:
            return log
        if self.trained_until is not None:
            past = log.until(self.trained_until)
        elif isinstance(new, Sessions) and new.period is not None:
            past = log.until(np.nextafter(new.period[0], -np.inf))
        else:
            past = log
        if past.period is None:
            raise ValueError("the earlier log has only new rows; give the log that the model has trained on")
        return past

    def _learn_new(self, new: Corpus, past: Corpus | None, remember: bool, progress: Progress | None) -> None:
        if past is not None and self.rare_counts is None:
            self._note_rare_counts(past)
        if past is None and self.remembered_sessions is not None:
            past = self.remembered_sessions.corpus
        n_earlier = float(self.wv.expandos.get("count", np.zeros(0)).sum())
        self._add_counts(new)
        if not len(new.tokens):
            self._place_unsold_items()
            return
        if past is None:
            logger.warning(
                "there is nothing to replay, so the model learns little from the new data, and over many updates "
                "falls behind a full run; give the earlier data too, as earlier= or --earlier"
            )

        seed = [self.seed, self.epochs_done]
        self._train_once(replay.plan_update(new, past, n_earlier, self.epochs, self.alpha, seed), progress)
        if past is not None and (remember or self.remembered_sessions is not None):
            self._remember(replay.joined(past, new), seed)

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

    def _rows_to_learn(self, sessions: Sessions, old_rows: OldRows) -> Sessions:
        """The sessions, less any rows to skip. A day that is given twice would count twice."""
        period = sessions.period
        if old_rows == "skip" and not _is_dated(sessions):
            raise SettingError("old_rows", "can skip only the rows of a log with an order")
        if period is None or self.trained_until is None or period[0] > self.trained_until or old_rows == "learn":
            return sessions
        if old_rows == "skip":
            later = sessions.after(self.trained_until)
            if not len(later):
                logger.warning("no row is later than %s, so nothing is learnt", moment_text(self.trained_until))
            return later
        problem = (
            f"the new rows start at {moment_text(period[0])}, but the model has trained up to "
            f"{moment_text(self.trained_until)}, and any rows that it has seen would count twice"
        )
        if not sessions.has_times:  # places within sessions always overlap
            logger.warning("%s", problem)
            return sessions
        raise RecordError(
            problem,
            Remedy("to use only the later rows", "old_rows", "skip"),
            Remedy("if it has seen none of them", "old_rows", "learn"),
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
            super()._run(EncodedCorpus(plan.corpus, self.wv.preparation), options, callbacks=())
            self._place_unsold_items()
        finally:
            self.epochs = epochs
            self.alpha = alpha
            self.min_alpha = min_alpha

    def add_items(self, features: Features) -> None:
        """Give vectors to new items by their features alone, so that they can be asked for and recommended.

        An item that has been bought keeps its vectors.

        Parameters
        ----------
        features : mapping
            Each item's features, as from `read_features`. A tag is spelt `column=value`. Other text is split into
            words in lower case, if the model knows it in that form. A warning names the features that it lacks.

        Raises
        ------
        ValueError
            If a new item shares no feature with one that was bought. No item is then added.

        Examples
        --------
        >>> model.add_items({"99001": ["Brand=Acme", "red", "teapot"]})  # doctest: +SKIP
        """
        self._require_vocabulary()
        with undone_on_failure(self):
            added = self._add_features(features)
            self._require_trained_features()
            assert self._features is not None
            known = self._features.names_shared_with(self._sold_keys())
            new_items = {key: names for key, names in added.items() if key not in self.wv.key_to_index}
            for key, names in new_items.items():
                if known.isdisjoint(names):
                    raise ValueError(
                        f"the item {key!r} shares none of its features, {names!r:.100}, with an item that was bought; "
                        f"a tag is spelt column=value, and the model's features are like {sorted(known)[:3]}"
                    )
            unknown = {name for names in new_items.values() for name in names} - known
            if unknown:
                logger.warning(
                    "passed over %d features that no bought item has, such as %r", len(unknown), min(unknown)
                )
            self._place_unsold_items()

    def _require_trained_features(self) -> None:
        assert self._features is not None
        if self._features.of_items.keys().isdisjoint(self._sold_keys()):
            raise ValueError(
                f"no item that was bought has features: their ids are like {self.wv.index_to_key[0]!r}, and those with "
                f"features like {next(iter(self._features.of_items), None)!r}; give the features of both"
            )

    def _warn_of_unplaced(self, features: Features) -> None:
        unplaced = [key for key in features if item_key(self.wv, key) not in self.wv.key_to_index]
        if unplaced:
            logger.warning(
                "%d items, such as %r, have no vectors, since they share no feature with an item that was bought",
                len(unplaced),
                unplaced[0],
            )

    def _add_features(self, features: Features) -> dict[Key, list[str]]:
        """Returns the items and their features as the model spells them."""
        if self._has_subwords or self.keeps_documents:
            raise ValueError(f"{type(self).__name__} takes no item features; train skip-gram or CBOW without subwords")
        present = self._features or ItemFeatures()
        known = {name for names in present.of_items.values() for name in names}
        by_key = {item_key(self.wv, key): _as_known(names, known) for key, names in feature_lists(features).items()}
        problem = lost_zeros(by_key, self.wv.key_to_index)
        if problem:
            raise ValueError(f"the features and the model disagree: {problem}")
        self._features = present.with_items(by_key, self.vector_size)
        return by_key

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

    # Steps of WindowModel's training, extended so that a run on `Sessions` notes their times and features.

    def _forget_words(self) -> None:
        super()._forget_words()
        self.wv.keys_are_ids = None
        self.trained_until = None
        self.has_undated_rows = None
        self.day_first = None
        self.rare_counts = None
        self.remembered_sessions = None
        self._features = None

    def _apply_start(self) -> None:
        if isinstance(self._start.init, UpdatingModel):  # its vectors know of the rows up to then
            self.trained_until = self._start.init.trained_until
            self.has_undated_rows = self._start.init.has_undated_rows
        super()._apply_start()

    def _count_for_learning(self, source: AnyCorpus) -> CountedCorpus:
        counted = super()._count_for_learning(source)
        if isinstance(source, Sessions):
            return replace(counted, source=self._as_read(source))
        return counted

    def _run(self, source: AnyCorpus, options: RunOptions, callbacks: Sequence[CallbackAny2Vec]) -> tuple[int, int]:
        if isinstance(source, Sessions) and not self.epochs_done:
            self.wv.keys_are_ids = all(isinstance(key, str) for key in self.wv.index_to_key) or None
            encoded = source.encode(1)
            self._note_rare_counts(encoded)
            if source.remember:
                self._remember(encoded, [self.seed])
        self._note_source(source)
        if isinstance(source, Sessions) and source.features:
            self._require_trained_features()
        self._own_features()
        totals = super()._run(source, options, callbacks)
        self._place_unsold_items()
        return totals

    def _own_features(self) -> None:
        """The features' rows may be in a mapped file, or shared with a copy of the model."""
        if self._features is not None:
            self._features = self._features.copied()

    def _note_rare_counts(self, corpus: Corpus) -> None:
        self.rare_counts = replay.rare_among(replay.counts_by_key(corpus), self.wv.key_to_index)

    def _remember(self, corpus: Corpus, seed: Sequence[int]) -> None:
        self.remembered_sessions = EncodedCorpus(replay.remembered(corpus, len(self.wv), seed))

    def _note_source(self, source: AnyCorpus) -> None:
        if not _is_dated(source):
            self._note_undated_rows()
        if not isinstance(source, Sessions):
            return
        if source.features:
            self._add_features(source.features)
        if source.day_first is not None:
            self.day_first = source.day_first
        period = source.period
        if period is not None and (self.trained_until is None or period[1] > self.trained_until):
            self.trained_until = period[1]

    def _note_undated_rows(self) -> None:
        if self.trained_until is not None:
            self.has_undated_rows = True

    def describe(self) -> dict[str, object]:
        """Return the facts that `w2v info` and notebooks show, each under its heading."""
        facts = super().describe()
        if self.trained_until is not None:
            facts["trained until"] = moment_text(self.trained_until)
        if self.has_undated_rows:
            facts["trained since"] = "on rows without times"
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
