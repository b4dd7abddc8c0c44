"""`w2v.tune_recommendations`: searching a model's settings for the best recommendations."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from w2v.corpus.sessions import Sessions
from w2v.evaluation.recommendations import HeldOut, RecommendationScore
from w2v.models.base import KeyCheck, Model
from w2v.models.recommending_model import as_recommender
from w2v.records.times import Moment
from w2v.settings import SettingError
from w2v.workflows.catalogue import Space
from w2v.workflows.keywords import TrainingKeywords
from w2v.workflows.named_models import untrained_model
from w2v.workflows.train import train
from w2v.workflows.tune import tune
from w2v.workflows.tuning_search import Search

if TYPE_CHECKING:
    from typing_extensions import Unpack

METRICS = ("ndcg", "hit_rate", "coverage")
SESSION_SPACE: Space = {
    "alpha": (0.015, 0.1),
    "epochs": (3, 40),
    "window": (1, 10),
    "negative": (5, 25),
    "ns_exponent": [-0.5, -0.2, 0.0, 0.25, 0.5, 0.75],
}


@dataclass(frozen=True)
class RecommendationSearch(Search[Model]):
    """The result of tuning on a log. Its `model` has the best settings, and has trained on the whole log."""

    scores: list[RecommendationScore]
    """Those of the best trial and of the baselines, on the later rows."""


def tune_recommendations(
    log: Sessions,
    seconds: float = 300,
    model: str = "auto",
    space: Space | None = None,
    *,
    split: Moment | None = None,
    k: int = 10,
    metric: str = "ndcg",
    check_keys: KeyCheck | None = None,
    **fixed: Unpack[TrainingKeywords],
) -> RecommendationSearch:
    """Search for the settings that best foretell the end of a log from its start, and then train on all of it.

    This needs the `tune` extra.

    Parameters
    ----------
    log : Sessions
        With its order. Leave out any period on which you mean to test the result.
    seconds : float, default 300
        The time for all trials. The last run comes after that.
    model : {"auto", "cbow", "skipgram"}, default "auto"
        "auto" starts from the settings that `w2v.train` has for a log.
    space : dict, optional
        For each setting to search, a (least, greatest) tuple or a list of choices, as in `w2v.tune`.
    split : str, date, datetime or float, optional
        Trials train on the rows before this time, and are scored on the rest: by default the last tenth.
    k : int, default 10
        How many items are recommended for each session.
    metric : {"ndcg", "hit_rate", "coverage"}, default "ndcg"
        The score to raise.
    check_keys : callable, optional
        Sees the keys as soon as they are chosen, before any training, and may raise.
    **fixed
        Settings that hold in every trial, as in `w2v.train`.

    Returns
    -------
    RecommendationSearch
        The `model`, its `settings` and `score`, all the `trials`, and the `scores` of the best beside the baselines.

    Examples
    --------
    >>> w2v.tune_recommendations(sessions, 60).model.save("shop.w2v")  # doctest: +SKIP
    """
    if metric not in METRICS:
        raise SettingError("metric", f"must be one of {', '.join(METRICS)}; not {metric!r}")
    _, untrained = untrained_model(model, fixed)
    as_recommender(untrained)
    past, future = log.split(split)
    held_out = HeldOut(past, future, k)
    if space is None:
        space = {name: span for name, span in SESSION_SPACE.items() if name not in fixed}

    def judge(candidate: Model) -> float:
        score: float = vars(held_out.score_model(as_recommender(candidate)))[metric]
        return score

    found = tune(past, judge, seconds, model, space, check_keys=check_keys, **fixed)
    scores = [held_out.score_model(as_recommender(found.model)), *held_out.score_baselines()]
    whole = train(log, model, verbose=False, check_keys=check_keys, **fixed, **found.settings)
    return RecommendationSearch(whole, found.settings, found.score, found.trials, scores)
