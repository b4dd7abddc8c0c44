"""Searching a vector model's settings against the user's own test."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from w2v.evaluation.scores import Judge
from w2v.progress import Progress
from w2v.settings import SettingError
from w2v.text.opening import encode
from w2v.workflows import train as recipes
from w2v.workflows.autotune import Search, Space, search

_PREDICTING: Space = {
    "alpha": (0.01, 0.2),
    "epochs": (2, 60),
    "negative": (2, 20),
    "ns_exponent": [-0.5, 0.0, 0.25, 0.5, 0.75, 1.0],
}
_WINDOWS: Space = {"window": (1, 20), "sample": (1e-5, 0.1)}
SPACES: dict[str, Space] = {
    **dict.fromkeys(recipes.WINDOW_MODELS, _PREDICTING | _WINDOWS),
    "pairs": _PREDICTING,
    "glove": _WINDOWS | {"alpha": (0.01, 0.3), "epochs": (5, 60), "x_max": (1.0, 200.0)},
    "ppmi-svd": _WINDOWS | {"shift": (1.0, 10.0), "smoothing": [0.5, 0.75, 1.0], "power": [0.0, 0.25, 0.5, 1.0]},
}


def tune(
    corpus: Any,
    judge: Judge,
    seconds: float = 300,
    model: str = "skipgram",
    space: Space | None = None,
    *,
    phrases: bool = False,
    weights: Sequence[float] | np.ndarray | None = None,
    **fixed: Any,
) -> Search:
    """Search a model's settings for the best score. The first trial has the usual settings.

    Parameters
    ----------
    corpus : path or corpus
        Anything that `w2v.train` takes. It is read once.
    judge : callable
        From a trained model to its score. Higher is better.
    seconds : float, default 300
        The time for reading the corpus and for all trials.
    model : str, default "skipgram"
        The model's name, as in `w2v.train`.
    space : dict, optional
        For each setting to search, a (least, greatest) tuple or a list of choices. By default it depends on the model.
    phrases, weights
        As in `w2v.train`.
    **fixed
        Settings and options for text that hold in every trial, as in `w2v.train`.

    Returns
    -------
    Search
        The best `model`, its `settings` and `score`, and all the `trials`.
    """
    started = time.monotonic()
    for name in "checkpoint", "resume", "mpi":
        if fixed.get(name):
            raise SettingError(name, "belongs to one run, and tuning makes many")
    text_options = recipes.take_text_options(fixed)
    recipes.load_init(fixed)
    if isinstance(fixed.get("freeze"), Iterator):
        fixed["freeze"] = list(fixed["freeze"])
    model = recipes.classic_name(model, fixed)
    usual = recipes.new_model(model, **fixed)
    space = _usual_space(model, fixed) if space is None else space
    first = {name: _first_value(usual, name, span, fixed) for name, span in space.items()}
    recipes.new_model(model, **fixed | first)  # a setting that the model lacks is refused before any text is read

    encoded = recipes.open_source(corpus, usual, fixed, text_options, weights, phrases)
    if model != "dependency":
        needs_every_token = model == "pairs" or "min_count" in space or "init" in fixed or "trim_rule" in fixed
        encoded = encode(encoded, 0 if needs_every_token else usual.min_count)
    if isinstance(fixed.get("validation"), Iterator):
        fixed["validation"] = list(fixed["validation"])

    def attempt(settings: dict[str, Any], progress: Progress) -> tuple[Any, float]:
        trainee = recipes.new_model(model, **fixed | settings)
        trainee._learn(encoded, progress)
        return trainee, judge(trainee)

    return search(attempt, space, first, seconds - (time.monotonic() - started))


def _usual_space(model: str, fixed: dict[str, Any]) -> Space:
    if model not in SPACES:
        raise SettingError("model", f"must be one of {', '.join(SPACES)} to be tuned")
    unused = ["negative", "ns_exponent"] if fixed.get("hs") and not fixed.get("negative") else []
    return {name: span for name, span in SPACES[model].items() if name not in (*fixed, *unused)}


def _first_value(usual: object, name: str, span: Any, fixed: dict[str, Any]) -> Any:
    """The usual model's value of a setting, or the nearest that the span allows."""
    if name in fixed:
        raise SettingError(name, "is both fixed and in the space to search; leave it out of one")
    value = vars(usual).get(name)
    if isinstance(span, list):
        return value if value in span else span[0]
    return np.clip(value or span[0], *span).item()
