"""A word model's vocabulary: building it, adding to it, and following what a program does to it."""

import logging
from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles, Key
from w2v.corpus.encoded import whole_if_possible
from w2v.corpus.rereading import LastRead
from w2v.corpus.sources import encode, shard_of
from w2v.corpus.vocabulary import (
    TokenCounts,
    TrimRule,
    Vocabulary,
    choose_vocabulary,
)
from w2v.gensim_names import explains_old_arguments
from w2v.models.base import Model
from w2v.settings import checked
from w2v.text.opening import as_corpus, open_corpus
from w2v.text.pipeline import with_preparation
from w2v.text.preparation import preparation_of
from w2v.threads import thread_count
from w2v.training.counted_corpus import CountedCorpus, count_corpus
from w2v.training.growing import add_counted_words, vocabulary_change
from w2v.training.mpi import Ranks
from w2v.training.output_rows import OutputLayer, output_offsets
from w2v.training.starting import Start, copy_vectors, have_same_buckets
from w2v.training.trainable import Trainable
from w2v.vectors import FastTextKeyedVectors, KeyedVectors, as_vectors

logger = logging.getLogger("w2v.models.word2vec")  # where programs written for gensim look for it

NULL_WORD = "\0"


class GrowingModel(Model, Trainable):
    """A model whose vocabulary can be built, added to and edited, while each word keeps its own rows.

    A subclass keeps each of its settings in an attribute, and then calls this constructor.

    Parameters
    ----------
    start : Start
        What serves the first vocabulary.
    mpi : bool
        Whether to share the work among the ranks of an MPI job.
    """

    # The settings that this class reads or changes. The trainer gets all of them from `training_settings`.
    vector_size: int
    min_count: float
    max_vocab_size: int | None
    max_final_vocab: int | None
    sorted_vocab: int
    null_word: int
    sample: float
    negative: int
    structured: bool
    workers: int
    seed: int

    corpus_count: int
    """The number of sentences in the corpus that was last counted."""
    raw_vocab: dict[Key, int]
    """The count of every token, however rare, if `build_vocab` was asked to keep it."""
    effective_min_count: float
    """The minimum count, once the limit on the vocabulary's size has raised it."""
    mpi_ranks: Ranks | None
    """The MPI job, if the model was made with `mpi=True`."""

    unsaved_attributes: ClassVar[tuple[str, ...]] = ("mpi_ranks", "_layer", "_start", "_last_read")
    _has_subwords = False

    def __init__(self, start: Start, mpi: bool) -> None:
        self.mpi_ranks = Ranks() if mpi else None
        if self.mpi_ranks:
            self.seed = self.mpi_ranks.gather([self.seed])[0]
        self.training_settings()  # these two refuse bad settings
        self._max_words()

        self.wv = self._new_vectors()
        initial_vectors = start.vectors()
        if initial_vectors is not None:
            self.wv.preparation = initial_vectors.preparation
        self._layer = OutputLayer(self.wv.key_order())
        self._start = start
        self._last_read = LastRead()

        self.raw_vocab = {}
        self.corpus_count = 0
        self.corpus_total_words = 0
        self.effective_min_count = self.min_count
        self.history = []
        self.epochs_done = 0

    @abstractmethod
    def _new_vectors(self) -> KeyedVectors:
        """Vectors without any keys."""

    @property
    def prints_progress(self) -> bool:
        """True unless the model belongs to an MPI rank other than the first."""
        return self.mpi_ranks is None or self.mpi_ranks.first

    @explains_old_arguments
    def build_vocab(
        self,
        corpus_iterable: AnyCorpus | None = None,
        corpus_file: CorpusFiles | None = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        *,
        min_count: float | None = None,
        sample: float | None = None,
    ) -> None:
        """Count a corpus and give its words fresh rows. If this fails, the model is left as it was.

        Parameters
        ----------
        corpus_iterable : corpus, optional
            Token lists, an integer array of walks, a table or column of texts, or a source such as `LineSentence`.
        corpus_file : path or list of paths, optional
            Files to read instead.
        update : bool, default False
            Add to the vocabulary. The words already here keep their rows.
        progress_per : int
            Accepted for programs written for gensim; counting logs only its result.
        keep_raw_vocab : bool, default False
            Keep the count of every token, however rare, in `raw_vocab`.
        trim_rule : callable, optional
            Given a word, its count and the minimum count, returns RULE_KEEP, RULE_DISCARD or RULE_DEFAULT.
            For the first vocabulary, the default is the constructor's rule.
        min_count, sample : float, optional
            New values for these settings of the model.

        Raises
        ------
        TypeError
            Unless just one of `corpus_iterable` and `corpus_file` is given.
        RuntimeError
            If `update` is set and there is no vocabulary yet.

        Examples
        --------
        >>> model = w2v.Word2Vec(min_count=1)
        >>> model.build_vocab([["a", "rose", "is", "a", "rose"]])
        >>> model.build_vocab([["a", "tulip"]], update=True)
        >>> model.wv.index_to_key
        ['rose', 'a', 'is', 'tulip']
        """
        with vocabulary_change(self, self.wv):
            if min_count is not None:
                self.min_count = checked("min_count", min_count)
            if sample is not None:
                self.sample = checked("sample", sample)
            trim_rule = trim_rule or self._start.trim_rule
            is_fresh = not update and self._start.init is None
            source = self._as_read(self._given_source(corpus_iterable, corpus_file), fresh=is_fresh)
            keep = self.wv.index_to_key if update else self._start.keys()
            counted = self._count(source, self._last_read, keep, every_token=keep_raw_vocab or trim_rule is not None)
            self._note_corpus(counted)
            self._take_words(counted.tokens, trim_rule, update, keep_raw_vocab)

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Key, float],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Give fresh rows to words that have been counted already. If this fails, the model is left as it was.

        Parameters
        ----------
        word_freq : mapping
            The count of each word.
        keep_raw_vocab : bool, default False
            Keep all these counts in `raw_vocab`.
        corpus_count : int, optional
            The number of sentences that they came from.
        trim_rule : callable, optional
            Given a word, its count and the minimum count, returns RULE_KEEP, RULE_DISCARD or RULE_DEFAULT.
        update : bool, default False
            Add to the vocabulary. The words already here keep their rows.

        Raises
        ------
        ValueError
            If a count is negative or not finite.
        """
        counts = np.array(list(word_freq.values()), np.float64)
        if not (np.isfinite(counts) & (counts >= 0)).all():
            raise ValueError("word_freq must map each word to a count of 0 or more")
        tokens = TokenCounts(whole_if_possible(counts), encode([word_freq], 1).encoder)
        with vocabulary_change(self, self.wv):
            self._take_words(tokens, trim_rule or self._start.trim_rule, update, keep_raw_vocab)
            self.corpus_count = corpus_count or 0

    def reset_from(self, other_model: "GrowingModel") -> None:
        """Take another model's vocabulary and preparation, and start again with fresh weights.

        Parameters
        ----------
        other_model : Word2Vec or FastText
            It does not change, and shares nothing with this model afterwards.
        """
        other = as_vectors(other_model).settled()
        keys = list(other.index_to_key)
        counts = other.expandos["count"]
        with vocabulary_change(self, self.wv):
            self.wv.preparation = other.preparation
            self.corpus_count = other_model.corpus_count
            self.corpus_total_words = other_model.corpus_total_words
            self._forget_words()
            self._add_words(keys, counts)
            self._apply_start()

    def _given_source(self, iterable: AnyCorpus | None, files: CorpusFiles | None) -> AnyCorpus:
        """Open the corpus that was given either as `iterable` or as `files`.

        Unlike `as_source`, this never takes a string for a path, since gensim does not.
        """
        if iterable is not None and files is None:
            return as_corpus(iterable, self.keeps_documents)
        if files is not None and iterable is None:
            return open_corpus(files, keep_documents=self.keeps_documents)
        raise TypeError("give the corpus either as an iterable of token lists or as corpus_file")

    def _as_read(self, source: AnyCorpus, fresh: bool = False) -> AnyCorpus:
        """What this process reads of a corpus: its shard, put through the model's preparation."""
        source = with_preparation(source, self.wv.preparation, fresh=fresh)
        if self.mpi_ranks:
            return shard_of(source, self.mpi_ranks.rank, self.mpi_ranks.size)
        return source

    def _count(
        self, source: AnyCorpus, last_read: LastRead, keep: Sequence[Hashable], every_token: bool
    ) -> CountedCorpus:
        return count_corpus(
            source,
            last_read,
            threads=thread_count(self.workers),
            min_count=self.min_count,
            keep=keep,
            every_token=every_token,
            ranks=self.mpi_ranks,
        )

    def _note_corpus(self, counted: CountedCorpus) -> None:
        self.corpus_count = counted.n_sentences
        self.corpus_total_words = counted.n_tokens
        self.wv.preparation = preparation_of(counted.source) or self.wv.preparation

    def _max_words(self) -> int | None:
        checked("min_count", self.min_count)
        limits = []
        if self.max_vocab_size is not None:
            limits.append(checked("max_vocab_size", self.max_vocab_size))
        if self.max_final_vocab is not None:
            limits.append(checked("max_final_vocab", self.max_final_vocab))
        return min(limits, default=None)

    def _choose_words(
        self, tokens: TokenCounts, trim_rule: TrimRule | None, keep: Sequence[Hashable], update: bool
    ) -> Vocabulary:
        return choose_vocabulary(
            tokens,
            self.min_count,
            max_size=self._max_words(),
            trim_rule=trim_rule,
            keep=keep,
            order="gensim" if self.sorted_vocab and not update else "appearance",
            keep_zero_counts=True,
            allow_empty=True,
        )

    def _take_words(self, tokens: TokenCounts, trim_rule: TrimRule | None, update: bool, keep_raw_vocab: bool) -> None:
        """Choose among counted tokens, and make them the vocabulary or add them to it."""
        if update:
            if not len(self.wv):
                raise RuntimeError("there is no vocabulary to update; call build_vocab without update=True first")
            self._settle()
            words = self._choose_words(tokens, trim_rule, self.wv.index_to_key, update)
            self._add_words(words.keys, words.counts)
        else:
            initial_keys = self._start.keys()
            words = self._choose_words(tokens, trim_rule, initial_keys, update)
            uncounted = [initial_keys[place] for place in np.flatnonzero(tokens.encoder.find(initial_keys) < 0)]
            if self.null_word and NULL_WORD not in words.keys and NULL_WORD not in uncounted:
                uncounted.append(NULL_WORD)
            self._check_keys(words.keys + uncounted)
            self._forget_words()
            self._add_words(words.keys + uncounted, np.pad(words.counts, (0, len(uncounted))))

        n_distinct = len(tokens.counts)
        self.effective_min_count = words.min_count
        self.raw_vocab = {}
        if keep_raw_vocab:
            self.raw_vocab = dict(zip(tokens.encoder.keys(np.arange(n_distinct)), tokens.counts.tolist(), strict=True))
        logger.info("kept %d of %d distinct tokens, at min_count=%s", len(words.keys), n_distinct, words.min_count)
        self._apply_start()

    def _forget_words(self) -> None:
        """Empty `wv`, which stays the same object, since a program may hold it."""
        if len(self.wv) or self.wv.vector_size != self.vector_size:
            empty = self._new_vectors()
            empty.preparation = self.wv.preparation
            self.wv.replace_with(empty)
        self._layer = OutputLayer(self.wv.key_order())
        self.history = []
        self.epochs_done = 0

    def _add_words(self, keys: Sequence[Hashable], counts: np.ndarray) -> None:
        settings = self.training_settings()
        add_counted_words(self.wv, keys, counts, settings)
        self._layer = self._layer.grown(self.wv, settings)

    def _apply_start(self) -> None:
        """Give the first vocabulary the constructor's `init` and `freeze`, which are then spent."""
        start = self._start
        vectors = start.vectors()
        if vectors is not None and len(vectors):
            shared_keys = copy_vectors(vectors, self.wv)
            if isinstance(start.init, GrowingModel):
                self._copy_outputs(start.init, shared_keys)
                self._copy_touches(start.init)
        start.freeze_words(self.wv)
        self._start = Start()

    def _copy_outputs(self, other: "GrowingModel", keys: Sequence[Hashable]) -> None:
        """Give these words the output rows that they have in another model, if those mean the same there."""
        if not self.negative or not other.negative or other.structured != self.structured:
            return
        if self.structured and output_offsets(other.training_settings()) != output_offsets(self.training_settings()):
            return
        other_wv, other_layer = other._current()  # it is of this class
        ours = self._layer.outputs
        theirs = other_layer.outputs
        if ours is None or theirs is None or theirs.shape[1] != self.vector_size:
            return
        by_word = (-1, self.training_settings().spread, self.vector_size)
        ours.reshape(by_word)[self.wv.rows_of(keys)] = np.asarray(theirs).reshape(by_word)[other_wv.rows_of(keys)]

    def _copy_touches(self, other: "GrowingModel") -> None:
        """Have training start from what another model's vectors were before their finishing touches."""
        other_wv, other_layer = other._current()  # it is of this class
        if other_layer.touches is None:
            return
        rows = np.array([other_wv.key_to_index.get(key, -1) for key in self.wv.index_to_key], np.int64)
        touches = other_layer.touches.taken(rows)
        if not have_same_buckets(other_wv, self.wv):
            touches = replace(touches, ngram_mean=None)
        self._layer = replace(self._layer, touches=touches)

    # Following what a program has done to `wv`.

    def _current(self, thorough: bool = True) -> tuple[KeyedVectors, OutputLayer]:
        """The vectors and the output layer, made to agree with the keys. The model does not change.

        Unless `thorough`, an edit of nothing but `key_to_index` may go unnoticed, which saves a pass over that dict.
        """
        layer = self._layer
        wv = self.wv.settled() if thorough or not self.wv.is_settled() else self.wv
        rows = wv.earlier_rows(layer.order)
        if rows is None:
            return wv, layer
        return wv, layer.following(wv, rows, self.training_settings())

    def _settle(self) -> None:
        """Make the model's own rows agree with its keys, before they are trained or added to."""
        self._check_kind_of_vectors()
        if not self.wv.is_settled():
            self.wv.settle()
        self._check_width(self.wv)
        settings = self.training_settings()
        rows = self.wv.earlier_rows(self._layer.order)
        if rows is not None:
            self._layer = self._layer.following(self.wv, rows, settings)
        self._layer.check_window(settings)

    def _check_kind_of_vectors(self) -> None:
        has_subwords = isinstance(self.wv, FastTextKeyedVectors)
        if not isinstance(self.wv, KeyedVectors) or has_subwords != self._has_subwords:
            raise ValueError(
                f"{type(self).__name__} cannot train a wv that is {type(self.wv).__name__}; "
                "to start from those vectors, pass them to a new model as init="
            )

    def _check_width(self, wv: KeyedVectors) -> None:
        if wv.vector_size != self.vector_size:
            raise ValueError(
                f"wv has {wv.vector_size} dimensions, but training needs the model's {self.vector_size}; "
                f"to train on, make a new model with init=model.wv and vector_size={wv.vector_size}"
            )
