"""What the models that learn from windows of text share: training, from the start or further."""

import copy
import math
from abc import abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from typing import ClassVar, cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus, CorpusFiles
from w2v.corpus.collecting import Pruning
from w2v.corpus.rereading import LastRead, is_one_shot, may_vary
from w2v.corpus.vocabulary import (
    NothingToLearnError,
    Vocabulary,
    require_words,
)
from w2v.files import PathLike
from w2v.gensim_names import explains_old_arguments
from w2v.models.callbacks import CallbackAny2Vec
from w2v.models.growing_model import GrowingModel
from w2v.progress import Progress
from w2v.rollback import Backup, undone_on_failure
from w2v.settings import checked
from w2v.text.encoded_corpus import EncodedCorpus
from w2v.text.opening import as_source
from w2v.text.pipeline import with_preparation
from w2v.threads import thread_count
from w2v.training.counted_corpus import CountedCorpus
from w2v.training.epoch import DivergenceError
from w2v.training.growing import vocabulary_change
from w2v.training.input_rows import InputLayer
from w2v.training.network import Network
from w2v.training.passes import CorpusPasses
from w2v.training.run import Run, RunOptions, logged_progress
from w2v.training.starting import Start
from w2v.training.touches import frozen_vectors, give_touches, has_frozen_meanings
from w2v.training.trainable import measure_loss
from w2v.training.unknown_words import CheckedPasses
from w2v.vectors import KeyedVectors

SECONDS_BETWEEN_LOG_LINES = 1.0


class WindowModel(GrowingModel):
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

    alpha: float
    min_alpha: float
    compute_loss: bool
    polish: bool

    train_count: int
    """How many runs of training have finished."""
    min_alpha_yet_reached: float
    """The learning rate at the end of the latest run."""

    unsaved_attributes: ClassVar[tuple[str, ...]] = ("callbacks", "_options")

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
        super().__init__(start, mpi)
        self.callbacks = callbacks
        self._options = options
        self.train_count = 0
        self.total_train_time = 0.0
        self.running_training_loss = 0.0
        self.min_alpha_yet_reached = self.alpha

        if sentences is not None or corpus_file is not None:
            self._learn_from(self._given_source(sentences, corpus_file), None)

    @abstractmethod
    def _lend_inputs(self, wv: KeyedVectors, writing: bool) -> AbstractContextManager[InputLayer]:
        """Lend the trainer the rows of `wv`, which has been settled."""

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
            self._learn_from(as_source(corpus, keep_documents=self.keeps_documents), progress)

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
        return self._count_for_learning(as_source(corpus, keep_documents=self.keeps_documents))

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

    def _learn_from(self, source: AnyCorpus, progress: Progress | None) -> None:
        kind = type(self)
        if kind.build_vocab is WindowModel.build_vocab and kind.train is WindowModel.train:
            self._learn_counted(self._count_for_learning(source), progress)
            return
        # A program's subclass overrides one of the two, and expects the calls that gensim would make.
        self.build_vocab(corpus_iterable=source, trim_rule=self._start.trim_rule)
        arguments: dict[str, object] = {
            "corpus_iterable": source,
            "total_examples": self.corpus_count,
            "total_words": self.corpus_total_words,
            "epochs": self.epochs,
        }
        if progress is not None:
            arguments["progress"] = progress
        self.train(**arguments)  # type: ignore[arg-type]

    def _count_for_learning(self, source: AnyCorpus) -> CountedCorpus:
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
        source = self._given_source(corpus_iterable, corpus_file)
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

    def _run(self, source: AnyCorpus, options: RunOptions, callbacks: Sequence[CallbackAny2Vec]) -> tuple[int, int]:
        """Train with the model's settings on what `_as_read` returned."""
        self._settle()
        held_out = None
        if options.validation is not None:
            encoded = self._encode_whole(cast(AnyCorpus, options.validation))
            held_out = encoded.corpus
            if options.validation is self._options.validation and is_one_shot(options.validation):
                self._options = replace(self._options, validation=encoded)  # it must serve later runs too
        self._options = replace(self._options, checkpoint=None, resume=False)  # a checkpoint belongs to one run

        callbacks = list(callbacks)
        only_known_words = Pruning(math.inf, self.wv.index_to_key)
        passes = CorpusPasses(source, self.training_settings(), self._last_read, only_known_words, bool(callbacks))
        run = Run(self, self._with_checks(passes), options, held_out, callbacks, self.mpi_ranks)
        frozen = self._take_touches_off()
        try:
            totals = run.train()
        except DivergenceError:
            raise
        except BaseException:
            with suppress(ValueError):  # the run may have failed because the arrays do not fit each other
                self._finish_vectors(frozen)  # what has been learnt is kept, and must be fit for use
            raise
        self._finish_vectors(frozen)
        self.train_count += 1
        self.min_alpha_yet_reached = self.history[-1]["rate"]
        return totals

    def _with_checks(self, passes: CorpusPasses) -> CheckedPasses:
        """The same passes, of which the first is checked against what the model holds."""
        return CheckedPasses(passes, self.wv)

    def _take_touches_off(self) -> dict[Hashable, np.ndarray]:
        """Put the vectors back as training left them. Returns the finished vectors of the frozen words."""
        touches = self._layer.touches
        if touches is None:
            return {}
        frozen = frozen_vectors(self.wv)
        touches.take_off(self.wv)
        self._layer = replace(self._layer, touches=None)
        return frozen

    def _uses_affixes(self) -> bool:
        return False

    def _finish_vectors(self, frozen: dict[Hashable, np.ndarray]) -> None:
        """Give the vectors the finishing touches that the settings ask for, at the end of a run."""
        if not self.polish and not self._uses_affixes() and not frozen:
            return
        self._settle()  # a callback may have edited the vectors
        if not frozen and has_frozen_meanings(self.wv):
            return  # the other words would move away from those that were finished elsewhere
        outputs = self._layer.outputs if self.negative and not self.structured else None
        with undone_on_failure(self.wv):
            touches = give_touches(self.wv, outputs, frozen, polish=self.polish, affixes=self._uses_affixes())
        self._layer = replace(self._layer, touches=touches)

    def _encode_whole(self, corpus: AnyCorpus) -> EncodedCorpus:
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
            if layer.touches is not None:
                wv = copy.copy(wv)
                layer.touches.take_off(wv)
        with self._lend_inputs(wv, writing) as inputs:
            yield layer.network(wv, inputs, settings)
