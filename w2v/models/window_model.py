"""What the models that learn from windows of text share: a vocabulary that can grow, and training that can go on."""

import logging
import math
from abc import abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles, Key
from w2v.corpus.collecting import Pruning
from w2v.corpus.encoded import whole_if_possible
from w2v.corpus.rereading import LastRead, is_one_shot, may_vary
from w2v.corpus.sources import encode, shard_of
from w2v.corpus.vocabulary import (
    NothingToLearnError,
    TokenCounts,
    TrimRule,
    Vocabulary,
    choose_vocabulary,
    require_words,
)
from w2v.files import PathLike
from w2v.gensim_names import explains_old_arguments
from w2v.models.base import Model
from w2v.models.callbacks import CallbackAny2Vec
from w2v.progress import Progress
from w2v.rollback import Backup
from w2v.settings import checked
from w2v.text.encoded_corpus import EncodedCorpus
from w2v.text.opening import as_corpus, as_source, open_corpus
from w2v.text.pipeline import with_preparation
from w2v.text.preparation import preparation_of
from w2v.threads import thread_count
from w2v.training.counting import CountedCorpus, count_corpus
from w2v.training.growing import add_counted_words, vocabulary_change
from w2v.training.input_rows import InputLayer
from w2v.training.mpi import Ranks
from w2v.training.network import Network
from w2v.training.output_rows import OutputLayer, output_offsets
from w2v.training.passes import CorpusPasses
from w2v.training.run import Run, RunOptions, logged_progress
from w2v.training.starting import Start, copy_vectors
from w2v.training.trainable import Trainable, measure_loss
from w2v.training.unknown_words import CheckedPasses
from w2v.vectors import FastTextKeyedVectors, KeyedVectors, as_vectors

logger = logging.getLogger("w2v.models.word2vec")  # where programs written for gensim look for it

NULL_WORD = "\0"
SECONDS_BETWEEN_LOG_LINES = 1.0


class WindowModel(Model, Trainable):
    """A model that learns to predict words from their neighbours, with gensim's `build_vocab` and `train`.

    A subclass keeps each of its settings in an attribute, and then calls this constructor. It says what its vectors
    are in `_new_vectors`, and which of their rows make up a word in `_lend_inputs`.

    Parameters
    ----------
    sentences, corpus_file : corpus, optional
        What to learn from now, if anything.
    start : Start
        What serves the first vocabulary.
    options : RunOptions
        Validation, early stopping and checkpoints, unless a call of `train` gives others.
    callbacks : sequence of CallbackAny2Vec
        Told of the stages of each run.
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
    alpha: float
    min_alpha: float
    compute_loss: bool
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
    train_count: int
    """How many runs of training have finished."""
    min_alpha_yet_reached: float
    """The learning rate at the end of the latest run."""
    mpi_ranks: Ranks | None
    """The MPI job, if the model was made with `mpi=True`."""

    unsaved_attributes = ("callbacks", "mpi_ranks", "_layer", "_start", "_options", "_last_read")
    _has_subwords = False

    def __init__(
        self,
        sentences: AnyCorpus | None,
        corpus_file: CorpusFiles | None,
        *,
        start: Start,
        options: RunOptions,
        callbacks: Sequence[CallbackAny2Vec],
        mpi: bool,
    ) -> None:
        self.callbacks = callbacks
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
        self._options = options
        self._last_read = LastRead()

        self.raw_vocab = {}
        self.corpus_count = 0
        self.corpus_total_words = 0
        self.effective_min_count = self.min_count
        self.history = []
        self.epochs_done = 0
        self.train_count = 0
        self.total_train_time = 0.0
        self.running_training_loss = 0.0
        self.min_alpha_yet_reached = self.alpha

        if sentences is not None or corpus_file is not None:
            self._learn_from(_one_source(sentences, corpus_file), None)

    @abstractmethod
    def _new_vectors(self) -> KeyedVectors:
        """Vectors without any keys."""

    @abstractmethod
    def _lend_inputs(self, wv: KeyedVectors, writing: bool) -> AbstractContextManager[InputLayer]:
        """Lend the trainer the rows of `wv`, which has been settled."""

    @property
    def prints_progress(self) -> bool:
        """True unless the model belongs to an MPI rank other than the first."""
        return self.mpi_ranks is None or self.mpi_ranks.first

    _ranks = property(lambda self: self.mpi_ranks)  # TRANSITIONAL
    _learn = lambda self, source, progress: self.learn(source, progress)  # noqa  # TRANSITIONAL
    _encoded = lambda self, source, every_token=False: self._encode_whole(source)  # noqa  # TRANSITIONAL
    _survey = lambda self, source: self.choose_words(self.count(source))  # noqa  # TRANSITIONAL
    _in_order = lambda self: self  # noqa  # TRANSITIONAL

    # Learning from the start.

    def learn(self, corpus: AnyCorpus | CountedCorpus, progress: Progress | None = None) -> None:
        """Build a new vocabulary from a corpus, and train on it for the model's `epochs`.

        Parameters
        ----------
        corpus : path, corpus or CountedCorpus
            A file or folder, token lists, anything else that `w2v.train` takes, or what `count` returned.
        progress : callable, optional
            Called about ten times a second with the epochs done and the number of tokens in this epoch.

        Raises
        ------
        NothingToLearnError
            If the corpus is empty, or none of its words is frequent enough. The model is then left as it was.
        """
        if isinstance(corpus, CountedCorpus):
            self._learn_counted(corpus, progress)
        else:
            self._learn_from(as_source(corpus), progress)

    def count(self, corpus: AnyCorpus) -> CountedCorpus:
        """Read and count a corpus as `learn` would, without changing the model.

        Parameters
        ----------
        corpus : path or corpus
            Anything that `learn` takes.

        Returns
        -------
        CountedCorpus
            Serves `choose_words`, and one call of `learn` on any model with the same settings for its vocabulary.
        """
        return self._count_for_learning(as_source(corpus))

    def choose_words(self, counted: CountedCorpus) -> Vocabulary:
        """Return the words of a corpus that `learn` would keep, with their counts. The model does not change.

        Parameters
        ----------
        counted : CountedCorpus
            What `count` returned.

        Raises
        ------
        NothingToLearnError
            If there are none.
        """
        words = self._choose_words(counted.tokens, self._start.trim_rule, self._start.keys(), update=False)
        require_words(len(words.keys), words.min_count, counted.tokens.counts)
        return words

    def _learn_from(self, source: object, progress: Progress | None) -> None:
        kind = type(self)
        if kind.build_vocab is WindowModel.build_vocab and kind.train is WindowModel.train:
            self._learn_counted(self._count_for_learning(source), progress)
            return
        # A program's subclass overrides one of the two, and expects the calls that gensim would make.
        self.build_vocab(corpus_iterable=source, trim_rule=self._start.trim_rule)
        arguments = {
            "corpus_iterable": source,
            "total_examples": self.corpus_count,
            "total_words": self.corpus_total_words,
            "epochs": self.epochs,
        }
        if progress is not None:
            arguments["progress"] = progress
        self.train(**arguments)  # type: ignore[arg-type]

    def _count_for_learning(self, source: object) -> CountedCorpus:
        every_token = self._start.trim_rule is not None
        keep = self._start.keys()
        source = self._as_read(source, fresh=self._start.init is None)
        if not self.mpi_ranks and not may_vary(source, bool(self.callbacks)):
            # No epoch could differ from the pass that counts, so that pass serves them all.
            pruning = Pruning(0 if every_token else self.min_count, keep)
            source = EncodedCorpus.of(source, thread_count(self.workers), pruning)
        return self._count(source, LastRead(), keep, every_token)

    def _learn_counted(self, counted: CountedCorpus, progress: Progress | None) -> None:
        with vocabulary_change(self, self.wv):
            self._note_corpus(counted)
            self._take_words(counted.tokens, self._start.trim_rule, update=False, keep_raw_vocab=False)
            require_words(len(self.wv), self.effective_min_count, counted.tokens.counts)
        self._last_read = counted.last_read
        options = self._options.overridden_by(progress or logged_progress(SECONDS_BETWEEN_LOG_LINES))
        self._run(counted.source, options, self.callbacks)

    # The vocabulary.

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
            source = self._as_read(_one_source(corpus_iterable, corpus_file), fresh=is_fresh)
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

    def reset_from(self, other_model: "WindowModel") -> None:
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

    def _as_read(self, source: object, fresh: bool = False) -> object:
        """What this process reads of a corpus: its shard, put through the model's preparation."""
        source = with_preparation(source, self.wv.preparation, fresh=fresh)
        if self.mpi_ranks:
            return shard_of(source, self.mpi_ranks.rank, self.mpi_ranks.size)
        return source

    def _count(self, source: object, last_read: LastRead, keep: Sequence[Hashable], every_token: bool) -> CountedCorpus:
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
            if isinstance(start.init, WindowModel):
                self._copy_outputs(start.init, shared_keys)
        start.freeze_words(self.wv)
        self._start = Start()

    def _copy_outputs(self, other: "WindowModel", keys: Sequence[Hashable]) -> None:
        """Give these words the output rows that they have in another model, if those mean the same there."""
        other_wv, other_layer = other._current()
        ours = self._layer.outputs
        theirs = other_layer.outputs
        if ours is None or theirs is None or not other._predicts_like(self) or theirs.shape[1] != self.vector_size:
            return
        by_word = (-1, self.training_settings().spread, self.vector_size)
        ours.reshape(by_word)[self.wv.rows_of(keys)] = np.asarray(theirs).reshape(by_word)[other_wv.rows_of(keys)]

    def _predicts_like(self, other: "WindowModel") -> bool:
        return bool(self.negative) and self._offsets() == other._offsets()

    def _offsets(self) -> list[int]:
        # A model from a fastText file may have settings that could not be trained with, but is never structured.
        return output_offsets(self.training_settings()) if self.structured else []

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

    # Training.

    @explains_old_arguments
    def train(
        self,
        corpus_iterable: AnyCorpus | None = None,
        corpus_file: CorpusFiles | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool | None = None,
        callbacks: Sequence[CallbackAny2Vec] | None = None,
        *,
        progress: Progress | None = None,
        validation: AnyCorpus | None = None,
        patience: int | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
    ) -> tuple[int, int]:
        """Train on a corpus, going on from the present weights. Words outside the vocabulary are passed over.

        A call that is refused leaves the model as it was. Once training has begun, Ctrl-C or an exception from the
        corpus or a callback keeps what has been learnt.

        Parameters
        ----------
        corpus_iterable : corpus, optional
            Token lists, an integer array of walks, a table or column of texts, or a source such as `LineSentence`.
        corpus_file : path or list of paths, optional
            Files to read instead.
        total_examples, total_words : int, optional
            gensim requires one of them. The learning rate falls in step with the real corpus, whatever they say.
        epochs : int
            The number of passes over the corpus.
        start_alpha, end_alpha : float, optional
            New values for the first and the last learning rate, `alpha` and `min_alpha`.
        word_count, queue_factor : int
            Accepted for programs written for gensim; they tune machinery that w2v does not have.
        report_delay : float, default 1.0
            The seconds between lines of progress in the log.
        compute_loss : bool, optional
            Whether to add up the loss of every prediction, for `get_latest_training_loss`.
        callbacks : sequence of CallbackAny2Vec, optional
            Used in place of the constructor's.
        progress : callable, optional
            Called about ten times a second with the epochs done and the number of tokens in this epoch.
        validation : path or corpus, optional
            Held-out text, whose loss goes into `history` after each epoch.
        patience : int, optional
            Stop after this many epochs without a lower held-out loss, and keep the best weights.
        checkpoint : path, optional
            Where to save the state of the run as it goes.
        resume : bool, default False
            Go on from the checkpoint, if there is one.

        Returns
        -------
        tuple of int
            The tokens trained on and the tokens read.

        Raises
        ------
        NothingToLearnError
            If the model has no vocabulary.
        ValueError
            If `epochs` or both totals are missing, or the model's arrays do not fit each other.
        FloatingPointError
            If the learning rate is so high that it ruins the weights.

        Warns
        -----
        UnknownWordsWarning
            If most of the corpus's tokens are out of vocabulary.
        UntrainedWarning
            If no word was left with a neighbour to predict.

        Examples
        --------
        >>> model.build_vocab(more, update=True)  # doctest: +SKIP
        >>> model.train(more, total_examples=model.corpus_count, epochs=5)  # doctest: +SKIP
        """
        source = _one_source(corpus_iterable, corpus_file)
        self._require_vocabulary()
        if epochs is None or (total_examples is None and total_words is None):
            raise ValueError("pass total_examples=model.corpus_count (or total_words) and epochs=model.epochs")
        source = self._as_read(source)
        report = progress or logged_progress(report_delay)
        has_started = False

        def note_progress(epochs_done: float, tokens: int) -> None:
            nonlocal has_started
            has_started = True
            report(epochs_done, tokens)

        options = self._options.overridden_by(note_progress, validation, patience, checkpoint, resume)
        backup = Backup(self, self.wv)
        epochs_before = self.epochs_done
        try:
            self.epochs = checked("epochs", epochs)
            if start_alpha is not None:
                self.alpha = checked("alpha", start_alpha)
            if end_alpha is not None:
                self.min_alpha = checked("min_alpha", end_alpha)
            if compute_loss is not None:
                self.compute_loss = checked("compute_loss", compute_loss)
            return self._run(source, options, self.callbacks if callbacks is None else callbacks)
        except Exception:
            if not has_started and self.epochs_done == epochs_before:
                backup.restore()
            raise

    def _require_vocabulary(self) -> None:
        if not len(self.wv):
            raise NothingToLearnError(
                "the vocabulary is empty; call build_vocab first, on a corpus with words that occur at least "
                f"{self.effective_min_count} times, or lower min_count"
            )

    def _run(self, source: object, options: RunOptions, callbacks: Sequence[CallbackAny2Vec]) -> tuple[int, int]:
        """Train with the model's settings on what `_as_read` returned."""
        self._settle()
        held_out = None
        if options.validation is not None:
            encoded = self._encode_whole(options.validation)
            held_out = encoded.corpus
            if options.validation is self._options.validation and is_one_shot(options.validation):
                self._options = replace(self._options, validation=encoded)  # it must serve later runs too
        self._options = replace(self._options, checkpoint=None, resume=False)  # a checkpoint belongs to one run

        callbacks = list(callbacks)
        only_known_words = Pruning(math.inf, self.wv.index_to_key)
        passes = CorpusPasses(source, self.training_settings(), self._last_read, only_known_words, bool(callbacks))
        totals = Run(self, CheckedPasses(passes, self.wv), options, held_out, callbacks, self.mpi_ranks).train()
        self.train_count += 1
        self.min_alpha_yet_reached = self.history[-1]["rate"]
        return totals

    def _encode_whole(self, corpus: object) -> EncodedCorpus:
        """All of a path or any other corpus, in the model's tokens, on every rank."""
        source = with_preparation(as_source(corpus), self.wv.preparation)
        return EncodedCorpus.of(source, thread_count(self.workers))

    def held_out_loss(self, corpus: AnyCorpus) -> float:
        """Return the mean loss of a prediction on some text. The model does not change.

        Parameters
        ----------
        corpus : path or corpus
            It goes through the model's preparation and phrases.

        Raises
        ------
        ValueError
            If the model has no vocabulary, or no sentence has two of its words.
        """
        self._require_vocabulary()
        return measure_loss(self, self._encode_whole(corpus).corpus)

    @contextmanager
    def lend_network(self, writing: bool) -> Iterator[Network]:
        """Lend the model's arrays to the trainer for the length of a `with` statement.

        Parameters
        ----------
        writing : bool
            Whether they will be changed. If not, the model does not change at all.
        """
        settings = self.training_settings()
        if writing:
            self._settle()  # a callback may have edited the vectors
            self._layer = self._layer.for_training()
            wv = self.wv
            layer = self._layer
        else:
            self._check_kind_of_vectors()
            wv, layer = self._current()
            self._check_width(wv)
            layer.check_window(settings)
        with self._lend_inputs(wv, writing) as inputs:
            yield layer.network(wv, inputs, settings)


def _one_source(iterable: AnyCorpus | None, files: CorpusFiles | None) -> object:
    """Unlike `as_source`, this never takes a string for a path, since gensim does not."""
    if iterable is not None and files is None:
        return as_corpus(iterable)
    if files is not None and iterable is None:
        return open_corpus(files)
    raise TypeError("give the corpus either as an iterable of token lists or as corpus_file")
