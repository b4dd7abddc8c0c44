"""Searching a vector model's settings against the user's own test."""

import time
from typing import Any

import numpy as np

from w2v.models import recipes
from w2v.models.corpora import encode
from w2v.models.tuning import Search, Space, search
from w2v.training.crew import Progress
from w2v.training.settings import SettingError
from w2v.vectors.judging import Judge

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
    corpus: Any, judge: Judge, seconds: float = 300, model: str = "skipgram", space: Space | None = None, **fixed: Any
) -> Search:
    """The best model that trials within the time gave, as `judge` scores them. The first has the usual settings."""
    started, usual = time.monotonic(), recipes.new_model(model, **fixed)
    if space is None and model not in SPACES:
        raise SettingError("model", f"must be one of {', '.join(SPACES)} to be tuned")
    unused = ["negative", "ns_exponent"] if fixed.get("hs") and not fixed.get("negative") else []
    space = {name: span for name, span in (space or SPACES[model]).items() if name not in (*fixed, *unused)}
    encoded = encode(corpus, 0 if model == "pairs" else usual.min_count)

    def attempt(settings: dict[str, Any], progress: Progress) -> tuple[Any, float]:
        trainee = recipes.new_model(model, **fixed | settings)
        trainee._learn(encoded, progress)
        return trainee, judge(trainee)

    first = {name: _within(getattr(usual, name), span) for name, span in space.items()}
    return search(attempt, space, first, seconds - (time.monotonic() - started))


def _within(value: Any, span: Any) -> Any:
    return (value if value in span else span[0]) if isinstance(span, list) else np.clip(value or span[0], *span).item()
