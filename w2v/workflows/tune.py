"""`w2v.tune`: searching a vector model's settings against the user's own test."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING, cast

from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.sessions import Sessions
from w2v.evaluation.scores import NothingCoveredWarning
from w2v.models.base import KeyCheck, Model
from w2v.models.word2vec import Word2Vec
from w2v.progress import Progress
from w2v.settings import SettingError
from w2v.text.advice import without_advice
from w2v.text.opening import encode
from w2v.workflows import defaults, graph_input
from w2v.workflows.catalogue import MODELS, Space, Span, kind_named
from w2v.workflows.keywords import TrainingKeywords
from w2v.workflows.named_models import (
    GivenSettings,
    asks_for_subwords,
    new_model,
    reusable_settings,
    untrained_model,
    uses_only_hierarchical_softmax,
)
from w2v.workflows.phrase_finding import PhraseChoice
from w2v.workflows.training_input import Weights, open_input, split_text_options
from w2v.workflows.tuning_search import Search, TrialSettings, search

if TYPE_CHECKING:
    from typing_extensions import Unpack

OF_ONE_RUN = ("checkpoint", "resume", "mpi")
OF_NEGATIVE_SAMPLING = ("negative", "ns_exponent")


def tune(
    corpus: AnyCorpus,
    judge: Callable[[Model], float],
    seconds: float = 300,
    model: str = "skipgram",
    space: Space | None = None,
    *,
    phrases: PhraseChoice = False,
    weights: Weights | None = None,
    check_keys: KeyCheck | None = None,
    **fixed: Unpack[TrainingKeywords],
) -> Search[Model]:
    """Search a model's settings for the best score. The first trial has the usual settings.

    This needs the `tune` extra.

    Parameters
    ----------
    corpus : path or corpus
        Anything that `w2v.train` takes. It is read once.
    judge : callable
        From a trained model to its score. Higher is better.
    seconds : float, default 300
        The time for reading the corpus and for all trials.
    model : str, default "skipgram"
        The model's name, as in `w2v.train`. Without a `space`, it must be "skipgram", "cbow", "structured", "glove",
        "ppmi-svd", "pairs" or "auto", which starts from the model and the settings that it chooses for the corpus.
    space : dict, optional
        For each setting to search, a (least, greatest) tuple, which is searched on a log scale, or a list of choices.
        By default it has the model's main settings that are not fixed.
    phrases : bool or dict, default False
        Join phrases first, as in `w2v.train`.
    weights : sequence of float, optional
        How much each token list, row, or line that is not blank counts.
    check_keys : callable, optional
        Sees the keys as soon as they are chosen, before any training, and may raise.
    **fixed
        Settings and options for text that hold in every trial, as in `w2v.train`.

    Returns
    -------
    Search
        The best `model`, its `settings` and `score`, and the (settings, score) pairs of all the `trials`.

    Raises
    ------
    SettingError
        If a setting does not suit the model, is both fixed and searched, or belongs to one run, as `checkpoint` does.
    ValueError
        If no trial gave a model in time; or at once, if the judge calls `w2v.evaluate` and the first trial's model
        knows none of a task's items.

    Examples
    --------
    >>> found = w2v.tune("corpus.txt", lambda model: model.wv.similarity("king", "queen"), 60)  # doctest: +SKIP
    >>> found.model.save("best.w2v")  # doctest: +SKIP
    """
    started = time.monotonic()
    keywords: GivenSettings = fixed
    if graph_input.is_graph(corpus, model, keywords, phrases, weights):
        corpus, model, keywords = graph_input.graph_job(corpus, model, keywords, phrases, weights, searched=space or ())
    settings, text_options = split_text_options(keywords)
    for setting in OF_ONE_RUN:
        if settings.get(setting):
            raise SettingError(setting, "belongs to one run, and tuning makes many")
    settings = reusable_settings(settings)
    is_automatic = model == "auto"
    name, untrained = untrained_model(model, settings)
    if space is None:
        space = _usual_space(name, settings)
    first = _first_trial(untrained, space, settings)
    untrained_model(model, settings | first)  # a setting that the model lacks is refused before any text is read

    source, settings, _, _, is_prose = open_input(
        corpus, name, untrained, settings, text_options, weights=weights, phrases=phrases, is_automatic=is_automatic
    )
    if not kind_named(name).reads_parses and not isinstance(source, Sessions):
        source = encode(source, _least_count_needed(name, untrained, space, settings), prepare=False)
    validation = settings.get("validation")
    if isinstance(validation, Iterator):
        settings["validation"] = list(validation)
    if is_automatic:
        assert isinstance(untrained, Word2Vec)
        counted = untrained.count(source)
        graph_input.warn_of_edges(corpus, counted, untrained)
        recipe = defaults.choose(counted, untrained, settings, is_prose)
        name = recipe.model
        first = _first_trial(new_model(name, **recipe.settings), space, settings)
        settings = {setting: value for setting, value in recipe.settings.items() if setting not in space}
        if asks_for_subwords(first):
            settings.setdefault("subwords", True)

    has_scored = False
    has_counted = is_automatic  # counting warns of raw prose, which needs saying only once

    def attempt(searched: TrialSettings, progress: Progress) -> tuple[Model, float]:
        nonlocal has_scored, has_counted
        advice = without_advice() if has_counted else nullcontext()
        has_counted = True
        candidate = new_model(name, **settings, **searched)
        with advice, candidate.checking_keys(check_keys):
            candidate.learn(source, progress)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", NothingCoveredWarning)
                score = judge(candidate)
        except NothingCoveredWarning as warning:
            if has_scored:  # the test is sound, and this trial's settings left its words out
                return candidate, math.nan
            raise ValueError(f"there is nothing to tune for, since {warning}") from None
        has_scored = True
        return candidate, score

    seconds_left = seconds - (time.monotonic() - started)
    return search(attempt, space, first, seconds_left)


def _usual_space(name: str, fixed: GivenSettings) -> Space:
    space = kind_named(name).space
    if not space:
        tunable = [other for other, kind in MODELS.items() if kind.space]
        raise SettingError("model", f"must be one of {', '.join(tunable)} to be tuned")
    left_out = set(fixed)
    if uses_only_hierarchical_softmax(fixed):
        left_out.update(OF_NEGATIVE_SAMPLING)
    return {setting: span for setting, span in space.items() if setting not in left_out}


def _first_trial(untrained: Model, space: Space, fixed: GivenSettings) -> dict[str, object]:
    """The usual model's value of each setting, or the nearest that its span allows."""
    both = space.keys() & fixed.keys()
    if both:
        raise SettingError(min(both), "is both fixed and in the space to search; leave it out of one")
    values = untrained.settings()
    return {setting: _nearest_in(span, values.get(setting)) for setting, span in space.items()}


def _nearest_in(span: Span, value: object) -> object:
    if not isinstance(span, tuple):
        return value if value in span else span[0]
    least, greatest = span
    if not isinstance(value, int | float):
        return least
    return min(max(value, least), greatest)


def _least_count_needed(name: str, untrained: Model, space: Space, fixed: GivenSettings) -> int:
    """The count under which no trial could have a use for a token, so that encoding may drop it."""
    if kind_named(name).reads_pairs or "min_count" in space or "init" in fixed or "trim_rule" in fixed:
        return 0
    return cast(int, untrained.settings()["min_count"])
