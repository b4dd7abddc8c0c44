"""Searching settings within a time budget, with Optuna."""

import copy
import logging
import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from w2v.extras import require
from w2v.models.classifier.classifier import Classifier
from w2v.models.classifier.metrics import Scores
from w2v.progress import Progress
from w2v.training.epoch import DivergenceError

logger = logging.getLogger(__name__)

Space = dict[str, tuple[float, float] | list[Any]]
"""For each setting, a range that is searched on a log scale, or the choices."""

CLASSIFIER_SPACE: Space = {
    "lr": (0.02, 2.0),
    "epochs": (2, 100),
    "dim": (8, 200),
    "word_ngrams": [1, 2, 3],
    "min_n": [0, 2, 3],
}


class _OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Search:
    model: Any
    settings: dict[str, Any]
    score: float
    trials: list[tuple[dict[str, Any], float]]


def search(
    attempt: Callable[[dict[str, Any], Progress], tuple[Any, float]],
    space: Space,
    first: dict[str, Any],
    seconds: float,
) -> Search:
    """`attempt` returns a model and its score. It must give training the progress function, which stops it."""
    optuna, deadline = require("optuna", "tune"), time.monotonic() + seconds
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(n_startup_trials=6, seed=0))
    study.enqueue_trial({name: first[name] for name in space})
    best, trials = Search(None, {}, -math.inf, []), list[tuple[dict[str, Any], float]]()

    def watch(*_: object) -> None:
        if time.monotonic() > deadline:
            raise _OutOfTime

    while time.monotonic() < deadline and (space or not trials):
        trial = study.ask()
        settings = {name: _suggest(trial, name, span) for name, span in space.items()}
        try:
            model, score = attempt(settings, watch)
        except _OutOfTime:
            break
        except DivergenceError:
            model, score = None, -math.inf
        score = -math.inf if math.isnan(score) else score
        study.tell(trial, score)
        trials.append((settings, score))
        logger.info("trial %d scored %.4f with %s", len(trials), score, settings)
        best = Search(model, settings, score, trials) if score > best.score else best
    if best.model is None:
        raise ValueError(
            f"none of the {len(trials)} trials that ended within {seconds:g} s gave a model; allow more time or size"
        )
    return best


def _suggest(trial: Any, name: str, span: tuple[float, float] | list[Any]) -> Any:
    if isinstance(span, list):
        return trial.suggest_categorical(name, span)
    return (trial.suggest_int if isinstance(span[0], int) else trial.suggest_float)(name, *span, log=True)


def parse_size(size: int | str) -> int:
    """Bytes, from a number or a string such as 2M."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmg]?)b?", str(size).strip(), re.IGNORECASE)
    if not match:
        raise ValueError(f"a size is a number of bytes, or one such as 500K or 2M, not {size!r}")
    return int(float(match[1]) * 1000 ** " kmg".index(match[2].lower() or " "))


def _metric(name: str, prefix: str) -> Callable[[Scores], float]:
    """fastText's names: f1, precisionAtRecall:30 or recallAtPrecision:30, each perhaps followed by :LABEL."""
    match = re.fullmatch(r"(?:f1|(precisionAtRecall|recallAtPrecision):(\d+(?:\.\d+)?))(?::(.+))?", name)
    if not match:
        raise ValueError(f"the metric is f1, precisionAtRecall:N or recallAtPrecision:N, then any :LABEL; not {name!r}")

    def measure(scores: Scores) -> float:
        named = [label for label in scores.labels if str(label) == (match[3] or "").removeprefix(prefix)]
        if match[3] and not named:
            raise ValueError(f"the metric names the label {match[3]!r}, which the texts do not have")
        if not match[1]:
            return (scores.per_label[named[0]] if named else scores.overall)["f1"]
        at = scores.precision_at_recall if match[1] == "precisionAtRecall" else scores.recall_at_precision
        return at(float(match[2]) / 100, *named)

    return measure


def _shrink(model: Classifier, data: Any, size: int, progress: Progress) -> bool:
    """Prune, retrain and quantise it into an .ftz of at most `size` bytes, if that can be done."""
    dim, labels = model.dim, len(model.labels_)
    outputs = labels > 512  # with fewer, their centroids would take more room than they save
    fixed = 1024 * (dim + 1) * (1 + outputs) + labels * (dim // 2 + 2 if outputs else 4 * dim) + 256
    fixed += sum(len(f"{model.label_prefix}{label}".encode(errors="surrogateescape")) + 10 for label in model.labels_)
    cutoff = (size - fixed) // ((dim + 1) // 2 + 19)
    while cutoff >= 256:
        model.prune(cutoff)
        words = sum(len(word.encode(errors="surrogateescape")) + 2 for word in model.words_)
        if fixed + words + len(model.inputs_) * ((dim + 1) // 2 + 9) <= size:
            model.train(data, progress=progress).quantize(outputs=outputs)
            return True
        cutoff = min(cutoff, len(model.inputs_)) * 9 // 10
    return False


def autotune(
    model: Classifier,
    train: Any,
    validation: Any,
    seconds: float = 300,
    size: int | str | None = None,
    metric: str = "f1",
    k: int = 1,
    fixed: Any = (),
) -> Search:
    """Search from an unfitted classifier's settings, leaving those named in `fixed`. With `size`, it is quantised.

    `train` and `validation` are paths, frames, (texts, labels) tuples, or what `read_labelled` returns.
    """
    train, validation, measure = (
        model._labelled(train),
        model._labelled(validation),
        _metric(metric, model.label_prefix),
    )
    limit, held = None if size is None else parse_size(size), {*fixed, *["dim"] * (model.pretrained is not None)}
    unknown = held - model.get_params().keys()
    if unknown:
        raise ValueError(f"fixed is a list of the classifier's arguments, and {min(unknown)!r} is none")
    space = {
        name: span
        for name, span in CLASSIFIER_SPACE.items()
        if name not in held and (name, "max_n" in held) != ("min_n", True)
    }
    first = model.get_params()
    for name, span in space.items():
        inside = span[0] <= first[name] <= span[1] if isinstance(span, tuple) else first[name] in span
        first[name] = first[name] if inside else span[0]

    def attempt(settings: dict[str, Any], progress: Progress) -> tuple[Classifier | None, float]:
        if "min_n" in settings:
            settings["max_n"] = settings["min_n"] and settings["min_n"] + 3
        candidate = copy.copy(model).set_params(**settings).fit(train, progress=progress)
        if limit is not None and not _shrink(candidate, train, limit, progress):
            return None, -math.inf
        return candidate, measure(candidate.evaluate(validation, k=k))

    return search(attempt, space, first, seconds)
