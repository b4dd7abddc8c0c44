"""Telling the user how a run goes."""

import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from w2v.corpus.vocabulary import NothingToLearnError
from w2v.models.pair_model import PairModel
from w2v.progress import Progress, progress_bar
from w2v.training.run import UntrainedWarning


def say(verbose: bool, message: str) -> None:
    if verbose:
        print(message, file=sys.stderr)


@contextmanager
def reporting(model: Any, verbose: bool) -> Iterator[Progress | None]:
    """A progress bar, and then a summary. A run that learns nothing is an error."""
    started = time.perf_counter()
    with warnings.catch_warnings(), progress_bar(model, not verbose) as progress:
        warnings.simplefilter("error", UntrainedWarning)
        try:
            yield progress
        except UntrainedWarning as error:
            raise NothingToLearnError(str(error)) from None
    seconds, words, epochs = time.perf_counter() - started, model.corpus_total_words, len(getattr(model, "history", ()))
    passes = f" x {epochs} epochs" if epochs else f" in {len(model.dv):,} documents" if hasattr(model, "dv") else ""
    unit = "pairs" if isinstance(model, PairModel) else "words"
    say(
        verbose,
        f"Trained {len(model.wv):,} vectors of {model.vector_size} dimensions on {words:,} {unit}{passes} "
        f"in {seconds:.1f} s ({words * max(epochs, 1) / seconds:,.0f} {unit}/s).",
    )
