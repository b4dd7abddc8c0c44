"""How far an epoch has come, and how that is reported."""

from dataclasses import dataclass, field
from typing import TypedDict


class DivergenceError(FloatingPointError, RuntimeError):
    """The learning rate was so high that the weights became useless. fastText raises RuntimeError for this."""

    def __init__(self, rate: float) -> None:
        super().__init__(f"training diverged: the weights ran away at the learning rate {rate:g}; try a lower one")


@dataclass
class Totals:
    """What the workers have counted."""

    kept: int = 0
    """Tokens left after dropping unknown words and subsampling."""
    predictions: float = 0.0
    measured: float = 0.0
    """The predictions that `loss` covers."""
    loss: float = 0.0

    def add(self, other: "Totals") -> None:
        """Count another's in."""
        self.kept += other.kept
        self.predictions += other.predictions
        self.measured += other.measured
        self.loss += other.loss

    @property
    def mean_loss(self) -> float | None:
        """Of one prediction; None if none was measured."""
        return self.loss / self.measured if self.measured else None


class _LaterFields(TypedDict, total=False):
    """What the checkpoints of version 0.1.0 lack."""

    chunks: int


class SavedEpoch(_LaterFields):
    """An `Epoch` in a checkpoint. `turn` is its position."""

    index: int
    number: int
    turn: int
    tokens: int
    kept: int
    predictions: float
    measured: float
    loss: float


@dataclass
class Epoch:
    """How far an epoch has come."""

    index: int
    """In this run."""
    number: int
    """Among all that the model has had, so that no random draws repeat."""
    position: int = 0
    """The chunks that are done or, under MPI, the rounds."""
    tokens: int = 0
    """Of the whole epoch."""
    totals: Totals = field(default_factory=Totals)
    chunks: int = 0
    """How many it was cut into when its position was counted; 0 if that is not known."""

    def cut_into(self, chunks: int) -> None:
        """Count the position among this many chunks, which a resumed run may choose differently."""
        if self.chunks:
            self.position = self.position * chunks // self.chunks
        self.position = min(self.position, chunks)
        self.chunks = chunks

    def to_saved(self) -> SavedEpoch:
        """The fields that a checkpoint keeps."""
        return SavedEpoch(
            index=self.index,
            number=self.number,
            turn=self.position,
            tokens=self.tokens,
            kept=self.totals.kept,
            predictions=self.totals.predictions,
            measured=self.totals.measured,
            loss=self.totals.loss,
            chunks=self.chunks,
        )

    @classmethod
    def from_saved(cls, saved: SavedEpoch) -> "Epoch":
        """The reverse of `to_saved`."""
        totals = Totals(saved["kept"], saved["predictions"], saved["measured"], saved["loss"])
        return cls(saved["index"], saved["number"], saved["turn"], saved["tokens"], totals, saved.get("chunks", 0))
