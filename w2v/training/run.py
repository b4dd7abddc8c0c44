"""One run of training: its epochs, callbacks, history, early stopping and checkpoints."""

import logging
import math
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from w2v.corpus.encoded import Corpus
from w2v.files import PathLike
from w2v.progress import EpochRecord, Progress
from w2v.settings import Settings, checked
from w2v.training.checkpoints import Checkpoints, run_signature
from w2v.training.epoch import DivergenceError, Epoch
from w2v.training.epoch_data import Examples
from w2v.training.mpi import RankPool, Ranks, rounds_per_epoch
from w2v.training.passes import Passes
from w2v.training.trainable import BestEpoch, RunTotals, Trainable, copy_weights, measure_loss, restore_weights
from w2v.training.trainer import Trainer

Model = TypeVar("Model", bound=Trainable)
ModelSeen = TypeVar("ModelSeen", bound=Trainable, contravariant=True)

UNSETTLED_LOSS = 1.5  # times an untrained model's
RUINED_LOSS = 4
RECKLESS_RATE = 1  # at a lower one, a high loss comes from where the weights started

logger = logging.getLogger("w2v.models.word2vec")  # where programs written for gensim look for progress


class UntrainedWarning(UserWarning):
    """Training made no prediction, so the vectors are as they were."""


class Callback(Protocol[ModelSeen]):
    """Is told of a run's stages while the workers rest, as a `CallbackAny2Vec` is."""

    def on_train_begin(self, model: ModelSeen, /) -> None:
        """Before the first epoch."""

    def on_epoch_begin(self, model: ModelSeen, /) -> None:
        """Before each epoch, and before its corpus is read."""

    def on_epoch_end(self, model: ModelSeen, /) -> None:
        """After each epoch."""

    def on_train_end(self, model: ModelSeen, /) -> None:
        """After the last epoch."""


@dataclass(frozen=True)
class RunOptions:
    """What goes on around the training, as a user asked for it."""

    progress: Progress | None = None
    """Told about ten times a second how far the run is."""
    validation: object = None
    """Held-out data, in any form that the model takes."""
    patience: int | None = None
    """Stop after this many epochs without a lower held-out loss, and keep the best weights."""
    checkpoint: PathLike | None = None
    """Where to save the run now and then."""
    resume: bool = False
    """Go on from the checkpoint, if it exists."""

    def __post_init__(self) -> None:
        if self.patience is not None:
            checked("patience", self.patience)
            if self.validation is None:
                raise ValueError("early stopping (patience) watches the loss on held-out data; give that as validation")
        if self.resume and not self.checkpoint:
            raise ValueError("resuming needs the checkpoint's path")

    def overridden_by(
        self,
        progress: Progress | None = None,
        validation: object = None,
        patience: int | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
    ) -> "RunOptions":
        """These options, with those that are given here in their place."""
        return RunOptions(
            progress=progress or self.progress,
            validation=self.validation if validation is None else validation,
            patience=self.patience if patience is None else patience,
            checkpoint=checkpoint or self.checkpoint,
            resume=resume or self.resume,
        )


def logged_progress(pause: float) -> Progress:
    """A progress function that writes to the log, with at least `pause` seconds between lines."""
    last = time.monotonic()

    def log(epochs: float, _tokens: int) -> None:
        nonlocal last
        if epochs % 1 and time.monotonic() - last >= pause:
            last = time.monotonic()
            logger.info("EPOCH %d - PROGRESS: at %.2f%% words", epochs, 100 * (epochs % 1))

    return log


class Run(Generic[Model]):
    """One call of `train` or `fit`.

    Parameters
    ----------
    model : Trainable
        Lends its arrays, and gets the history.
    passes : Passes
        The data of each epoch.
    options : RunOptions
        What goes on around the training.
    held_out : Corpus or Examples, optional
        `options.validation`, in the form that the passes have.
    callbacks : sequence of Callback, optional
        Told of each stage.
    ranks : Ranks, optional
        The MPI job that shares the work.
    """

    def __init__(
        self,
        model: Model,
        passes: Passes,
        options: RunOptions,
        held_out: Corpus | Examples | None = None,
        callbacks: Sequence[Callback[Model]] = (),
        ranks: Ranks | None = None,
    ) -> None:
        self._model = model
        self._passes = passes
        self._options = options
        self._held_out = held_out
        self._callbacks = callbacks
        self._ranks = ranks
        self._checkpoints: Checkpoints | None = None
        self._n_epochs = model.training_settings().epochs
        self._epoch = Epoch(index=0, number=model.epochs_done)
        self._seconds_in_epoch = 0.0
        self._totals = RunTotals(kept=0, tokens=0, predictions=0.0)
        self._best = BestEpoch(loss=math.inf, index=-1, weights=None)
        self._untrained_loss = math.inf

    def train(self) -> tuple[int, int]:
        """Do the whole run. Returns the tokens trained on and the tokens read."""
        self._start()
        while not self._is_finished():
            if self._is_between_epochs():
                for callback in self._callbacks:
                    callback.on_epoch_begin(self._model)
            self._train_until_pause()
            if self._is_between_epochs():
                self._validate()
                for callback in self._callbacks:
                    callback.on_epoch_end(self._model)
            self._save_checkpoint_if_due()
        self._finish()
        return int(self._totals["kept"]), int(self._totals["tokens"])

    def _is_between_epochs(self) -> bool:
        return self._epoch.position == 0

    def _is_finished(self) -> bool:
        if self._epoch.index >= self._n_epochs:
            return True
        epochs_since_best = self._epoch.index - 1 - self._best["index"]
        return self._options.patience is not None and epochs_since_best >= self._options.patience

    def _start(self) -> None:
        model = self._model
        options = self._options
        model.running_training_loss = 0.0
        if self._held_out is not None:
            measure_loss(model, self._held_out)  # so that useless data is refused before training
        if options.checkpoint:
            signature = run_signature(model, self._passes.first(), self._held_out, options.patience, self._ranks)
            self._checkpoints = Checkpoints(options.checkpoint, model, signature, self._ranks)
            state = self._checkpoints.open(options.resume)
            if state is not None:
                self._epoch = Epoch.from_saved(state["epoch"])
                self._totals = state["totals"]
                self._best = state["best"]
        if model.checkpoint_state is not None:
            del model.checkpoint_state
        for callback in self._callbacks:
            callback.on_train_begin(model)

    def _train_until_pause(self) -> None:
        """Train until the run ends, or a callback, validation or a checkpoint needs the model whole."""
        with self._model.lend_network(writing=True) as network:
            settings = self._model.training_settings()  # a callback may have changed them
            trainer = Trainer(settings, network, rounds_per_epoch(settings) if self._ranks else 1)
            must_pause = False
            while not must_pause:
                must_pause = self._train_on_one_reading(trainer)
        trainer.check_finite()
        self._untrained_loss = trainer.untrained_loss()

    def _train_on_one_reading(self, trainer: Trainer) -> bool:
        """Train for as many epochs as one reading of the data serves. Returns whether training must then pause."""
        with trainer.workers(self._passes.for_epoch(self._epoch), self._epoch.number) as workers:
            pool = RankPool(self._ranks, trainer, workers) if self._ranks else workers
            while True:
                started = time.monotonic()
                deadline = self._checkpoints.deadline if self._checkpoints else math.inf
                epoch_has_ended = pool.advance(self._epoch, self._options.progress, deadline)
                self._seconds_in_epoch += time.monotonic() - started
                if not epoch_has_ended:
                    return True

                self._record_epoch(trainer.settings)
                if self._is_finished() or self._callbacks or self._held_out is not None:
                    return True
                if self._checkpoints and self._checkpoints.due():
                    return True
                if self._passes.varies:
                    return False

    def _record_epoch(self, settings: Settings) -> None:
        """Note the epoch that has ended, and make the next the present one."""
        model = self._model
        epoch = self._epoch
        totals = epoch.totals
        self._totals["kept"] += totals.kept
        self._totals["tokens"] += epoch.tokens
        self._totals["predictions"] += totals.predictions

        rate = settings.rate_at(epoch.index + 1)
        model.history.append(EpochRecord(epoch=epoch.number + 1, loss=totals.mean_loss, rate=rate))
        if settings.compute_loss:
            model.running_training_loss += totals.loss
        model.total_train_time += self._seconds_in_epoch
        model.epochs_done += 1
        logger.info(
            "EPOCH %d: training on %d raw words (%d effective words) took %.1fs, %.0f effective words/s",
            epoch.index,
            epoch.tokens,
            totals.kept,
            self._seconds_in_epoch,
            totals.kept / max(self._seconds_in_epoch, 1e-9),
        )

        self._epoch = Epoch(index=epoch.index + 1, number=model.epochs_done)
        self._seconds_in_epoch = 0.0

    def _validate(self) -> None:
        if self._held_out is None:
            return
        loss = measure_loss(self._model, self._held_out)
        self._model.history[-1]["validation_loss"] = loss
        if self._options.patience and loss < self._best["loss"]:
            self._best = BestEpoch(loss=loss, index=self._epoch.index - 1, weights=copy_weights(self._model))

    def _save_checkpoint_if_due(self) -> None:
        if self._checkpoints is None:
            return
        if not self._is_between_epochs() or self._is_finished() or self._checkpoints.due():
            self._checkpoints.save(self._epoch, self._totals, self._best, self._is_finished())

    def _finish(self) -> None:
        if self._best["weights"] is not None:
            restore_weights(self._model, self._best["weights"])
        else:
            self._check_last_loss()
        if not self._totals["predictions"]:
            warnings.warn(
                "nothing was trained: no sentence had two words left after dropping those outside the vocabulary and "
                "subsampling; check that the model has the corpus's words, give more text, lower the minimum count, "
                "or set the sample to 0",
                UntrainedWarning,
                stacklevel=4,
            )
        for callback in self._callbacks:
            callback.on_train_end(self._model)

    def _check_last_loss(self) -> None:
        """A rate that is far too high can ruin the weights without overflowing them.

        Only the last epoch is judged, since a run can start wildly and end well.
        """
        loss = self._model.history[-1]["loss"] if self._model.history else None
        if loss is None or loss <= UNSETTLED_LOSS * self._untrained_loss:
            return
        rate = self._model.training_settings().alpha
        if rate > RECKLESS_RATE and loss > RUINED_LOSS * self._untrained_loss:
            raise DivergenceError(rate)
        logger.warning(
            "the last epoch's loss is %.3g, where an untrained model's is about %.3g; "
            "lower the learning rate, %g, or train for more epochs",
            loss,
            self._untrained_loss,
            rate,
        )
