"""Checkpoints: whole models that also say where their run stood, and what it was a run of."""

import hashlib
import logging
import os
import time
from typing import TYPE_CHECKING, Any

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.files import PathLike, check_writable
from w2v.formats import native
from w2v.formats.saveable import Saveable, write_record
from w2v.threads import thread_count
from w2v.training.mpi import Ranks

if TYPE_CHECKING:
    from w2v.training.run import Oversight, Trainable

SECONDS_WITHIN_AN_EPOCH = 300.0
WORK_PER_WRITE = 10  # the end of an epoch is passed over until training has taken this many times the last write
logger = logging.getLogger(__name__)


def copy_weights(model: "Trainable") -> list[np.ndarray]:
    with model._network() as network:
        return [np.array(matrix.array) for matrix in network.matrices if matrix]


def restore_weights(model: "Trainable", weights: list[np.ndarray]) -> None:
    with model._network() as network:
        for matrix, rows in zip(filter(None, network.matrices), weights, strict=True):
            with matrix.lend() as array:
                array[...] = rows


def _digest(*parts: Any) -> str:
    digest, step = hashlib.sha256(), 1 << 16
    for part in parts:
        if isinstance(part, Corpus):
            digest.update(_digest(part.tokens, part.encoder.keys(np.arange(len(part.counts)))).encode())
        elif isinstance(part, np.ndarray | list):
            for start in range(0, len(part), step):
                piece = part[start : start + step]
                digest.update(piece.tobytes() if isinstance(piece, np.ndarray) else ascii(piece).encode())
        elif part is not None:
            digest.update(_digest(*vars(part).values()).encode())
    return digest.hexdigest()


class Checkpoints:
    def __init__(
        self, path: PathLike, model: "Trainable", data: list[Any], oversight: "Oversight", ranks: Ranks | None
    ) -> None:
        self.path, self.model, self.ranks = os.path.expanduser(path), model, ranks
        check_writable(path)
        settings, digests = model._settings(), [_digest(*data)]
        self.signature = {"corpus": ranks.gather(digests) if ranks else digests} | vars(settings)
        self.signature["workers"] = settings.workers if settings.reproducible else thread_count(settings.workers)
        self.signature |= {"validation data": _digest(oversight.validation), "patience": oversight.patience}
        with model._network() as network:
            network.check(settings)
            self.signature["vocabulary"] = _digest(network.keys, network.counts, network.ngram_rows, network.tree)
            matrices = list(filter(None, network.matrices))
            self.signature["frozen words"] = _digest(*(matrix.locks(len(matrix.array)) for matrix in matrices))
            self.signature["starting weights"] = _digest([model.epochs_done], *(matrix.array for matrix in matrices))
        if earlier := vars(model).pop("checkpoint_state", None):  # this model was itself loaded from a checkpoint
            self.signature["starting weights"] = earlier["signature"]["starting weights"]
        self.written_at, self.cost = time.monotonic(), 0.0

    @property
    def deadline(self) -> float:
        return self.written_at + max(SECONDS_WITHIN_AN_EPOCH, WORK_PER_WRITE * self.cost)

    def due(self) -> bool:
        due = time.monotonic() >= self.written_at + WORK_PER_WRITE * self.cost
        return self.ranks.any(due) if self.ranks else due

    def open(self, resume: bool) -> dict[str, Any] | None:
        """If resuming, give the model the checkpoint's weights and return the state of its run."""
        if not os.path.exists(self.path):
            if self.ranks and len(set(self.ranks.gather([False]))) > 1:
                raise ValueError(f"this rank cannot see {self.path}; put it where all ranks can read it")
            if resume:
                logger.warning("there is no checkpoint at %s yet, so training starts from the beginning", self.path)
            return None
        if self.ranks:
            self.ranks.gather([True])
        with open(self.path, "rb") as file:
            saved: Any = Saveable.load(self.path) if native.recognises(file.read(16)) else None
        if not hasattr(saved, "checkpoint_state"):
            raise ValueError(f"{self.path} exists and is not a checkpoint; name another file")
        state = saved.checkpoint_state
        if not resume:
            if not state["finished"]:
                raise ValueError(f"{self.path} holds an unfinished run; resume it, or delete it to start again")
            return None
        for name, now in self.signature.items():
            if (before := state["signature"].get(name)) != now:
                values = f" (from {before} to {now})" if len(str(now)) < 30 else ""
                raise ValueError(
                    f"cannot resume {self.path}: the {name} changed{values}; "
                    "repeat the first run exactly, or delete the checkpoint to start again"
                )
        restore_weights(self.model, copy_weights(saved))
        for name in "history", "epochs_done", "running_training_loss":
            setattr(self.model, name, getattr(saved, name))
        return state

    def save(self, run: dict[str, Any], finished: bool) -> None:
        started = time.monotonic()
        if not self.ranks or self.ranks.first:
            record = self.model._record()
            record.state["checkpoint_state"] = run | {"signature": self.signature, "finished": finished}
            write_record(self.path, record)
        self.written_at = time.monotonic()
        self.cost = max(self.ranks.gather([self.written_at - started])) if self.ranks else self.written_at - started
