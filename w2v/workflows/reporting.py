"""Telling the user how a run goes."""

import sys
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from w2v.corpus.vocabulary import NothingToLearnError
from w2v.models.base import Model
from w2v.progress import EpochRecord, Progress, progress_bar
from w2v.training.checkpoints import telling_of_resuming
from w2v.training.run import UntrainedWarning


def say(verbose: bool, message: str) -> None:
    """Print a line on standard error, if `verbose`."""
    if verbose:
        print(message, file=sys.stderr)


def in_epochs(count: int) -> str:
    """Return "1 epoch", "2 epochs" and so on."""
    return "1 epoch" if count == 1 else f"{count} epochs"


@contextmanager
def reporting(model: Model, verbose: bool) -> Iterator[Progress | None]:
    """Show a progress bar while the model learns, and then a summary. A run that learns nothing is an error."""
    started = time.perf_counter()
    is_resumed = False

    def note_resuming(message: str) -> None:
        nonlocal is_resumed
        is_resumed = True
        say(verbose, message)

    with warnings.catch_warnings(), telling_of_resuming(note_resuming), progress_bar(model, not verbose) as progress:
        warnings.simplefilter("error", UntrainedWarning)
        try:
            yield progress
        except UntrainedWarning as warning:
            raise NothingToLearnError(str(warning)) from None
    say(verbose, _summary(model, time.perf_counter() - started, is_resumed))
    if model.history and "validation_loss" in model.history[-1]:
        say(verbose, _held_out_summary(model.history))


def _summary(model: Model, seconds: float, is_resumed: bool) -> str:
    report = model.report()
    corpus = f"{report.size:,} {report.unit}"
    if report.epochs:
        corpus += f" x {in_epochs(report.epochs)}"
    elif report.documents is not None:
        corpus += f" in {report.documents:,} documents"
    trained = f"Trained {len(model.wv):,} vectors of {model.wv.vector_size} dimensions on {corpus}"
    if is_resumed:  # some of the epochs took none of this time
        return f"{trained}, with {seconds:.1f} s since resuming."
    speed = report.size * max(report.epochs, 1) / seconds
    return f"{trained} in {seconds:.1f} s ({speed:,.0f} {report.unit}/s)."


def _held_out_summary(history: Sequence[EpochRecord]) -> str:
    last = history[-1]
    measured = [record for record in history if "validation_loss" in record]
    best = min(measured, key=lambda record: record["validation_loss"])
    if best is last:
        return f"The held-out loss was lowest after the last epoch, at {last['validation_loss']:.4f}."
    return (
        f"The held-out loss was lowest after epoch {best['epoch']}, at {best['validation_loss']:.4f}, "
        f"and was {last['validation_loss']:.4f} after epoch {last['epoch']}."
    )
