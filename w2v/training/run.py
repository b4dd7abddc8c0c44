"""One run of training: its epochs, callbacks, history, early stopping and checkpoints."""

import logging
import math
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from w2v.files import PathLike
from w2v.formats.saveable import Saveable
from w2v.settings import Settings, checked
from w2v.training.checkpoints import Checkpoints, copy_weights, restore_weights
from w2v.training.mpi import Ranks
from w2v.training.network import Network
from w2v.training.passes import Passes
from w2v.training.trainer import Trainer
from w2v.training.workers import DivergenceError, Epoch, Progress

UNSETTLED_LOSS = 1.5  # times an untrained model's
RUINED_LOSS = 4
RECKLESS_RATE = 1  # at a lower one, a high loss comes from where the weights started
logger = logging.getLogger("w2v.models.word2vec")


class UntrainedWarning(UserWarning):
    """Training made no prediction, so the vectors are as they were."""


class Trainable(Saveable):
    """A model that the kernel trains."""

    history: list[dict[str, Any]]
    """For each epoch so far: its number, the mean loss of a prediction, the last rate, and any held-out loss."""
    epochs_done: int
    running_training_loss = total_train_time = 0.0

    def _settings(self) -> Settings:
        return Settings.of(self)

    @contextmanager
    def _network(self) -> Iterator[Network]:
        raise NotImplementedError

    def _mean_loss(self, data: Any) -> float:
        settings = replace(self._settings(), compute_loss=1)
        with self._network() as network, Trainer(settings, network, measuring=True).crew(data) as crew:
            loss = crew.measure().mean_loss
        if loss is None:
            raise ValueError("the held-out data has nothing that this model could predict; give more, in the same form")
        return loss


@dataclass(frozen=True)
class Oversight:
    """What goes on around the training. docs/training.md describes each."""

    progress: Progress | None = None
    validation: Any = None
    patience: int | None = None
    checkpoint: PathLike | None = None
    resume: bool = False

    def __post_init__(self) -> None:
        if self.patience is not None and checked("patience", self.patience) and self.validation is None:
            raise ValueError("early stopping (patience) watches the loss on held-out data; give that as validation")
        if self.resume and not self.checkpoint:
            raise ValueError("resuming needs the checkpoint's path")


def logged_progress(pause: float) -> Progress:
    last = time.monotonic()

    def log(epochs: float, _tokens: int) -> None:
        nonlocal last
        if epochs % 1 and time.monotonic() - last >= pause:
            last = time.monotonic()
            logger.info("EPOCH %d - PROGRESS: at %.2f%% words", epochs, 100 * (epochs % 1))

    return log


class Run:
    def __init__(
        self,
        model: Trainable,
        passes: Passes,
        oversight: Oversight,
        callbacks: Sequence[Any] = (),
        ranks: Ranks | None = None,
    ) -> None:
        """`oversight.validation` is data in the same form as the passes give."""
        self.model, self.passes, self.oversight, self.callbacks, self.ranks = model, passes, oversight, callbacks, ranks
        self.checkpoints: Checkpoints | None = None
        self.epoch, self.epochs = Epoch(0, model.epochs_done), model._settings().epochs
        self.totals = {"kept": 0, "tokens": 0, "predictions": 0.0}
        self.best: dict[str, Any] = {"loss": math.inf, "index": -1, "weights": None}
        self.seconds = 0.0
        self.untrained_loss = math.inf

    def notify(self, event: str) -> None:
        for callback in self.callbacks:
            getattr(callback, event)(self.model)

    @property
    def finished(self) -> bool:
        waited = self.epoch.index - 1 - self.best["index"]
        return self.epoch.index >= self.epochs or waited >= (self.oversight.patience or math.inf)

    def record(self, settings: Settings) -> None:
        model, epoch, rate = self.model, self.epoch, settings.rate_at(self.epoch.index + 1)
        self.totals = {name: total + getattr(epoch, name) for name, total in self.totals.items()}
        model.history.append({"epoch": epoch.number + 1, "loss": epoch.mean_loss, "rate": rate})
        model.running_training_loss += epoch.loss * settings.compute_loss
        model.total_train_time += self.seconds
        logger.info(
            "EPOCH %d: training on %d raw words (%d effective words) took %.1fs, %.0f effective words/s",
            *(epoch.index, epoch.tokens, epoch.kept, self.seconds, epoch.kept / max(self.seconds, 1e-9)),
        )
        model.epochs_done += 1
        self.epoch, self.seconds = Epoch(epoch.index + 1, model.epochs_done), 0.0

    def stretch(self, trainer: Trainer) -> bool:
        """Train on one reading of the data. False if something else must look at the model before training goes on."""
        with trainer.crew(self.passes.for_epoch(self.epoch), self.epoch.number) as crew:
            team = self.ranks.team(trainer, crew) if self.ranks else crew
            while True:
                started, deadline = time.monotonic(), self.checkpoints.deadline if self.checkpoints else math.inf
                ended = team.advance(self.epoch, self.oversight.progress, deadline)
                self.seconds += time.monotonic() - started
                if ended:
                    self.record(trainer.settings)
                if not ended or self.finished or self.callbacks or self.oversight.validation is not None:
                    return False
                if self.checkpoints and self.checkpoints.due():
                    return False
                if self.passes.varies:
                    return True

    def validate(self) -> None:
        loss = self.model.history[-1]["validation_loss"] = self.model._mean_loss(self.oversight.validation)
        if self.oversight.patience and loss < self.best["loss"]:
            self.best = {"loss": loss, "index": self.epoch.index - 1, "weights": copy_weights(self.model)}

    def start(self) -> None:
        self.model.running_training_loss = 0.0
        if self.oversight.validation is not None:
            self.model._mean_loss(self.oversight.validation)  # so that useless data is refused before training
        if path := self.oversight.checkpoint:
            self.checkpoints = Checkpoints(path, self.model, self.passes.first(), self.oversight, self.ranks)
            if state := self.checkpoints.open(self.oversight.resume):
                self.epoch, self.totals, self.best = Epoch(**state["epoch"]), state["totals"], state["best"]
        self.notify("on_train_begin")

    def check_last_loss(self) -> None:
        """A rate that is far too high can ruin the weights without overflowing them.

        Only the last epoch is judged, since a run can start wildly and end well.
        """
        loss = self.model.history[-1]["loss"] if self.model.history else None
        if loss is None or loss <= UNSETTLED_LOSS * self.untrained_loss:
            return
        rate = self.model._settings().alpha
        if rate > RECKLESS_RATE and loss > RUINED_LOSS * self.untrained_loss:
            raise DivergenceError(rate)
        logger.warning(
            "the last epoch's loss is %.3g, where an untrained model's is about %.3g; "
            "lower the learning rate, %g, or train for more epochs",
            loss,
            self.untrained_loss,
            rate,
        )

    def __call__(self) -> tuple[int, int]:
        """Returns the tokens trained on and the tokens read."""
        self.start()
        while not self.finished:
            if not self.epoch.turn:
                self.notify("on_epoch_begin")
            with self.model._network() as network:
                settings = self.model._settings()
                trainer = Trainer(settings, network, self.ranks.rounds(settings) if self.ranks else 1)
                while self.stretch(trainer):
                    pass
            trainer.check_finite()
            self.untrained_loss = trainer.untrained_loss()
            if not self.epoch.turn:
                if self.oversight.validation is not None:
                    self.validate()
                self.notify("on_epoch_end")
            if self.checkpoints and (self.epoch.turn or self.finished or self.checkpoints.due()):
                self.checkpoints.save(
                    {"epoch": vars(self.epoch), "totals": self.totals, "best": self.best}, self.finished
                )
        if self.best["weights"] is not None:
            restore_weights(self.model, self.best["weights"])
        else:
            self.check_last_loss()
        if not self.totals["predictions"]:
            warnings.warn(
                "nothing was trained: no sentence had two words left after dropping rare words and subsampling; "
                "give more text, or lower the minimum count or set the sample to 0",
                UntrainedWarning,
                stacklevel=3,
            )
        self.notify("on_train_end")
        return int(self.totals["kept"]), int(self.totals["tokens"])
