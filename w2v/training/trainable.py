"""What a run needs of the model that it trains."""

from abc import abstractmethod
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TypedDict

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.formats.saveable import Saveable
from w2v.progress import EpochRecord
from w2v.settings import Settings
from w2v.training.epoch import Epoch, SavedEpoch
from w2v.training.epoch_data import Examples
from w2v.training.network import Network
from w2v.training.trainer import Trainer


class RunTotals(TypedDict):
    """What the finished epochs of a run have counted."""

    kept: int
    tokens: int
    predictions: float


class BestEpoch(TypedDict):
    """The epoch with the lowest held-out loss so far."""

    loss: float
    index: int
    weights: list[np.ndarray] | None
    """In the order of the network's tables."""


class CheckpointState(TypedDict):
    """Where a run stood, and what it was a run of."""

    epoch: SavedEpoch
    totals: RunTotals
    best: BestEpoch
    signature: dict[str, object]
    finished: bool


def place_in_run(state: CheckpointState) -> str:
    """Return how far a checkpoint's run has come, such as "after epoch 3 of 10" or "at 40% of epoch 4 of 10"."""
    epoch = Epoch.from_saved(state["epoch"])
    n_epochs = state["signature"]["epochs"]
    if epoch.position == 0:
        return f"after epoch {epoch.index} of {n_epochs}"
    if epoch.chunks == 0:
        return f"within epoch {epoch.index + 1} of {n_epochs}"
    return f"at {100 * epoch.position // epoch.chunks}% of epoch {epoch.index + 1} of {n_epochs}"


class Trainable(Saveable):
    """A model that the kernel trains. It lends its arrays to a run, and keeps the run's records."""

    history: list[EpochRecord]
    """For each epoch so far: its number, the mean loss of a prediction, the last rate, and any held-out loss."""
    epochs_done: int
    """In all calls of `train`."""
    running_training_loss: float = 0.0
    """The total so far in the latest call, if `compute_loss` is set."""
    total_train_time: float = 0.0
    """The seconds that the workers have run."""
    checkpoint_state: CheckpointState | None = None
    """Set only in a model that was loaded from a checkpoint."""

    def describe(self) -> dict[str, object]:
        """Return the facts that `w2v info` and notebooks show, each under its heading."""
        facts = super().describe()
        state = self.checkpoint_state
        if state is None:
            return facts
        if state["finished"]:
            facts["checkpoint"] = f"of a run that finished {place_in_run(state)}"
        else:
            facts["checkpoint"] = f"UNFINISHED: saved {place_in_run(state)}; resume the run to finish the model"
        return facts

    def training_settings(self) -> Settings:
        """Return the settings that a run would have now, once they are checked."""
        return Settings.of(self)

    @abstractmethod
    def lend_network(self, writing: bool) -> AbstractContextManager[Network]:
        """Lend the model's arrays for the length of a `with` statement.

        Parameters
        ----------
        writing : bool
            Whether they will be changed. The model must then first put `writable(rows)` in the place of each matrix.
            Otherwise it must not change at all.
        """


def measure_loss(model: Trainable, data: Corpus | Examples) -> float:
    """The mean loss of a prediction on this data. Nothing is written to the model's arrays."""
    settings = replace(model.training_settings(), compute_loss=1)
    with model.lend_network(writing=False) as network:
        trainer = Trainer(settings, network, measuring=True)
        with trainer.workers(data) as workers:
            loss = workers.measure().mean_loss
    if loss is None:
        raise ValueError("the held-out data has nothing that this model could predict; give more, in the same form")
    return loss


def copy_weights(model: Trainable) -> list[np.ndarray]:
    """A copy of each of the model's weight matrices."""
    with model.lend_network(writing=False) as network:
        return [np.array(weights.rows) for weights in network.tables.values()]


def restore_weights(model: Trainable, copies: list[np.ndarray]) -> None:
    """Write what `copy_weights` returned into the model's arrays."""
    with model.lend_network(writing=True) as network:
        for weights, rows in zip(network.tables.values(), copies, strict=True):
            weights.rows[...] = rows
