"""Searching settings within a time budget, with Optuna. Both tuners are built on this."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeAlias, TypeVar

from w2v.extras import require
from w2v.progress import Progress
from w2v.training.epoch import DivergenceError
from w2v.workflows.catalogue import Space, Span

if TYPE_CHECKING:
    import optuna

logger = logging.getLogger(__name__)

ModelT = TypeVar("ModelT")

TrialSettings: TypeAlias = dict[str, Any]
"""The values of one trial. They are whatever the space lists, and `train(corpus, **settings)` must type-check."""

RANDOM_TRIALS = 6  # before the earlier scores guide the search
SEARCH_SEED = 0
FAILED = -math.inf


class Trial(NamedTuple):
    """The settings that one trial had, and its score. A trial that gave no model scores minus infinity."""

    settings: TrialSettings
    score: float


@dataclass(frozen=True)
class Search(Generic[ModelT]):
    """The result of tuning."""

    model: ModelT
    """The trained model of the best trial."""
    settings: TrialSettings
    """Its values of the settings that were searched."""
    score: float
    """Its score."""
    trials: list[Trial]
    """The settings and score of every trial that ended in time, in order."""


class _OutOfTimeError(Exception):
    """Raised from a progress function, to stop the training that calls it."""


def search(
    attempt: Callable[[TrialSettings, Progress], tuple[ModelT, float] | None],
    space: Space,
    first: Mapping[str, object],
    seconds: float,
    complete: Callable[[TrialSettings], TrialSettings] = dict,
) -> Search[ModelT]:
    """Try settings until the time is up, starting with `first`, and return the best.

    `attempt` returns a model and its score, or None if the settings give none. It must hand the progress function to
    training, which that stops at the deadline. `complete` adds any settings that follow from those searched.
    """
    study = _new_study()
    deadline = time.monotonic() + seconds  # importing the library can take seconds, which are no part of the search
    study.enqueue_trial({name: first[name] for name in space})

    def stop_at_deadline(_epochs: float, _tokens: int) -> None:
        if time.monotonic() > deadline:
            raise _OutOfTimeError

    best: Search[ModelT] | None = None
    trials: list[Trial] = []
    while time.monotonic() < deadline:
        proposal = study.ask()
        settings = complete({name: _suggest(proposal, name, span) for name, span in space.items()})
        try:
            outcome = attempt(settings, stop_at_deadline)
        except _OutOfTimeError:
            break
        except DivergenceError:
            outcome = None

        score = FAILED if outcome is None or math.isnan(outcome[1]) else outcome[1]
        study.tell(proposal, score)
        trials.append(Trial(settings, score))
        logger.info("trial %d scored %.4f with %s", len(trials), score, settings)
        best_score = FAILED if best is None else best.score
        if outcome is not None and score > best_score:
            best = Search(outcome[0], settings, score, [])
        del outcome  # a model that lost need not stay in memory while the next is trained
        if not space:
            break

    if best is None:
        problem = f"none of the {len(trials)} trials that ended within {round(seconds, 1):g} s gave a model"
        raise ValueError(f"{problem}; allow more time or size")
    return replace(best, trials=trials)


def _new_study() -> optuna.Study:
    library = require("optuna", "tune")
    library.logging.set_verbosity(library.logging.ERROR)
    sampler = library.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=SEARCH_SEED)
    return library.create_study(direction="maximize", sampler=sampler)


def _suggest(proposal: optuna.Trial, name: str, span: Span) -> object:
    if not isinstance(span, tuple):
        return proposal.suggest_categorical(name, span)  # type: ignore[arg-type]  # it warns of odd choices itself
    least, greatest = span
    if isinstance(least, int):
        return proposal.suggest_int(name, least, int(greatest), log=True)
    return proposal.suggest_float(name, least, greatest, log=True)
