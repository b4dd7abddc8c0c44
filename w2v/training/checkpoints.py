"""Checkpoints: whole models that also say where their run stood, and what it was a run of."""

import hashlib
import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict

import numpy as np

from w2v.corpus.drawn import DrawnCorpus
from w2v.corpus.encoded import Corpus
from w2v.corpus.tagged import TaggedCorpus
from w2v.files import PathLike, check_writable
from w2v.formats import native
from w2v.formats.saveable import Saveable, write_model
from w2v.threads import thread_count
from w2v.training.epoch import Epoch
from w2v.training.epoch_data import Examples
from w2v.training.mpi import Ranks
from w2v.training.trainable import (
    BestEpoch,
    CheckpointState,
    RunTotals,
    Trainable,
    copy_weights,
    place_in_run,
    restore_weights,
)

SECONDS_WITHIN_AN_EPOCH = 300.0
WORK_PER_WRITE = 10  # the end of an epoch is passed over until training has taken this many times the last write
DIGEST_STEP = 1 << 16
DEFAULTS = "version of the defaults"
"""An entry that the signatures of w2v 0.1 lack."""
CURRENT_DEFAULTS = 2

logger = logging.getLogger(__name__)
_tell_of_resuming: ContextVar[Callable[[str], object]] = ContextVar("tell_of_resuming", default=logger.info)


@contextmanager
def telling_of_resuming(tell: Callable[[str], object]) -> Iterator[None]:
    """Within a `with` block, a run that resumes says from where to this function, and not to the log."""
    previous = _tell_of_resuming.set(tell)
    try:
        yield
    finally:
        _tell_of_resuming.reset(previous)


class EarlierDefaultsError(ValueError):
    """A run differs from that of a checkpoint of w2v 0.1, perhaps only because defaults have changed since."""

    problem: str
    """The start of the message, which names the checkpoint and the difference."""
    saved: Trainable
    """The checkpoint's model."""


def _digest(*parts: Corpus | Examples | np.ndarray | Sequence[object] | None) -> str:
    """A hash of the parts' content. Checkpoints hold it, so it must stay the same in every release."""
    digest = hashlib.sha256()
    for part in parts:
        if part is None:
            continue
        if isinstance(part, Corpus):
            keys = part.encoder.keys(np.arange(len(part.counts)))
            content = [part.draw_part(0), part.counts] if isinstance(part, DrawnCorpus) else [part.tokens]
            digest.update(_digest(*content, keys).encode())
            if isinstance(part, TaggedCorpus):
                digest.update(_digest(part.tagging.keys, part.tagging.ids, part.tagging.bounds).encode())
        elif isinstance(part, Examples):
            digest.update(_digest(part.rows, part.row_bounds, part.labels, part.label_bounds, part.weights).encode())
        else:
            for start in range(0, len(part), DIGEST_STEP):
                piece = part[start : start + DIGEST_STEP]
                digest.update(piece.tobytes() if isinstance(piece, np.ndarray) else ascii(piece).encode())
    return digest.hexdigest()


def run_signature(
    model: Trainable,
    data: Corpus | Examples,
    validation: Corpus | Examples | None,
    patience: int | None,
    ranks: Ranks | None,
) -> dict[str, object]:
    """All that must be the same for a run to go on from another's checkpoint, under the names that messages use."""
    settings = model.training_settings()
    digests = [_digest(data, data.weights) if isinstance(data, Corpus) else _digest(data)]
    signature: dict[str, object] = {"corpus": ranks.gather(digests) if ranks else digests}
    signature.update(asdict(settings))
    if not settings.reproducible:
        signature["workers"] = thread_count(settings.workers)
    signature["validation data"] = _digest(validation)
    signature["patience"] = patience
    signature[DEFAULTS] = CURRENT_DEFAULTS

    with model.lend_network(writing=False) as network:
        network.check(settings)
        tables = network.tables.values()
        signature["vocabulary"] = _digest(network.keys, network.counts, network.ngram_rows, network.tree)
        signature["frozen words"] = _digest(*(weights.locks for weights in tables))
        signature["starting weights"] = _digest([model.epochs_done], *(np.asarray(weights.rows) for weights in tables))
    if model.checkpoint_state is not None:  # this model was itself loaded from a checkpoint
        signature["starting weights"] = model.checkpoint_state["signature"]["starting weights"]
    return signature


def read_checkpoint(path: PathLike) -> Trainable | None:
    """Return the model in a checkpoint, or None if there is no such file or it holds something else."""
    path = os.path.expanduser(path)
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        if not native.recognises(file.read(16)):
            return None
    saved = Saveable.load(path)
    if isinstance(saved, Trainable) and saved.checkpoint_state is not None:
        return saved
    return None


class Checkpoints:
    """Writes one run's checkpoints to one path, and resumes from it."""

    def __init__(self, path: PathLike, model: Trainable, signature: dict[str, object], ranks: Ranks | None) -> None:
        check_writable(path)
        self._path = os.path.expanduser(path)
        self._model = model
        self._signature = signature
        self._ranks = ranks
        self._written_at = time.monotonic()
        self._seconds_to_write = 0.0

    @property
    def deadline(self) -> float:
        """When an epoch that is still going should be paused for a checkpoint."""
        return self._written_at + max(SECONDS_WITHIN_AN_EPOCH, WORK_PER_WRITE * self._seconds_to_write)

    def due(self) -> bool:
        """Whether one is worth writing at the end of this epoch."""
        due = time.monotonic() >= self._written_at + WORK_PER_WRITE * self._seconds_to_write
        return self._ranks.any(due) if self._ranks else due

    def open(self, resume: bool) -> CheckpointState | None:
        """If resuming, give the model the checkpoint's weights and return the state of its run.

        Raises
        ------
        ValueError
            If the path holds something else, another run, or without `resume` an unfinished run.
        """
        exists = os.path.exists(self._path)
        if self._ranks and len(set(self._ranks.gather([exists]))) > 1:
            raise ValueError(f"some rank cannot see {self._path}; put it where all ranks can read it")
        if not exists:
            if resume:
                logger.warning("there is no checkpoint at %s yet, so training starts from the beginning", self._path)
            return None

        saved = read_checkpoint(self._path)
        if saved is None or saved.checkpoint_state is None:
            raise ValueError(f"{self._path} exists and is not a checkpoint; name another file")
        state = saved.checkpoint_state
        if not resume:
            if not state["finished"]:
                raise ValueError(f"{self._path} holds an unfinished run; resume it, or delete it to start again")
            return None

        self._check_same_run(saved, state["signature"])
        restore_weights(self._model, copy_weights(saved))
        self._model.history = saved.history
        self._model.epochs_done = saved.epochs_done
        self._model.running_training_loss = saved.running_training_loss
        tell = _tell_of_resuming.get()
        if state["finished"]:
            tell(f"The run in {self._path} finished {place_in_run(state)}, so there is nothing left to train.")
        else:
            tell(f"Resuming {self._path} {place_in_run(state)}.")
        return state

    def _check_same_run(self, saved: Trainable, earlier: dict[str, object]) -> None:
        """A setting that is newer than the checkpoint is not in its signature, and is passed over."""
        for name, now in self._signature.items():
            before = earlier.get(name, now)
            if before == now:
                continue
            values = f" (from {before} to {now})" if len(str(now)) < 30 else ""
            problem = f"cannot resume {self._path}: the {name} changed{values}"
            message = f"{problem}; repeat the first run exactly, or delete the checkpoint to start again"
            if DEFAULTS in earlier:
                raise ValueError(message)
            if name == "corpus":
                message += ". w2v 0.1 wrote it, whose tokens `w2v.text.prepare` gives with rules=1"
            error = EarlierDefaultsError(message)
            error.problem = problem
            error.saved = saved
            raise error

    def save(self, epoch: Epoch, totals: RunTotals, best: BestEpoch, finished: bool) -> None:
        """Replace the checkpoint. Of several ranks, the first writes it."""
        started = time.monotonic()
        if not self._ranks or self._ranks.first:
            state = CheckpointState(
                epoch=epoch.to_saved(), totals=totals, best=best, signature=self._signature, finished=finished
            )
            write_model(self._path, self._model, checkpoint_state=state)
        self._written_at = time.monotonic()
        seconds = [self._written_at - started]
        self._seconds_to_write = max(self._ranks.gather(seconds) if self._ranks else seconds)
