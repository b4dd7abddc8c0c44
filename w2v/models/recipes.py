"""`w2v.train`: any model by name."""

import inspect
from collections.abc import Callable
from typing import Any

from w2v.corpus.sources import encode, may_vary
from w2v.files import is_path
from w2v.models import automatic
from w2v.models.baselines import OneHot, RandomVectors
from w2v.models.brown import Brown
from w2v.models.contextual import ContextualAverage
from w2v.models.corpora import EncodedCorpus, as_source
from w2v.models.factorised import LSA, PpmiSvd
from w2v.models.fasttext import FastText
from w2v.models.glove import GloVe
from w2v.models.loading import load
from w2v.models.pairs import DependencyModel, PairModel
from w2v.models.phrases import Phrases
from w2v.models.reporting import reporting, say
from w2v.models.word2vec import Word2Vec
from w2v.threads import thread_count
from w2v.training.settings import SettingError

WINDOW_MODELS: dict[str, dict[str, Any]] = {
    "skipgram": {"sg": 1},
    "cbow": {"sg": 0},
    "structured": {"sg": 1, "structured": True},
}
OTHER_MODELS: dict[str, Any] = {
    "glove": GloVe,
    "ppmi-svd": PpmiSvd,
    "lsa": LSA,
    "brown": Brown,
    "pairs": PairModel,
    "dependency": DependencyModel,
    "contextual": ContextualAverage,
    "random": RandomVectors,
    "one-hot": OneHot,
}
FASTTEXT_DEFAULTS = {"alpha": 0.05, "sample": 1e-4, "ns_exponent": 0.5}
NEED_CLASSIC = "subwords", "hs", "init", "freeze", "position_weights", "structured", "sg"
"""Settings that ask for a particular model, which `auto` then leaves to be skip-gram."""


def _arguments(kind: type) -> set[str]:
    constructors = (vars(base)["__init__"] for base in kind.__mro__ if "__init__" in vars(base))
    return {name for constructor in constructors for name in inspect.signature(constructor).parameters}


def new_model(name: str, subwords: bool = False, **settings: Any) -> Any:
    """An untrained model, on all cores unless told otherwise."""
    if name not in WINDOW_MODELS | OTHER_MODELS:
        raise SettingError("model", f"must be one of auto, {', '.join(WINDOW_MODELS | OTHER_MODELS)}; not {name!r}")
    kind: Any = OTHER_MODELS.get(name) or (FastText if subwords else Word2Vec)
    known = _arguments(kind)
    if "reproducible" not in known:  # the others always are
        settings.pop("reproducible", None)
    for setting in [*(settings.keys() - known), *["subwords"] * (subwords and name in OTHER_MODELS)]:
        needs_subwords = name in WINDOW_MODELS and setting in _arguments(FastText)
        raise SettingError(setting, "needs subwords" if needs_subwords else f"does not apply to the model {name}")
    if name in WINDOW_MODELS:
        if is_path(start := settings.get("init")):
            start = settings["init"] = load(settings["init"])
        size = getattr(getattr(start, "wv", start), "vector_size", 100)
        usual = {"vector_size": size, "negative": 0 if settings.get("hs") else 5} | (
            FASTTEXT_DEFAULTS if subwords else {}
        )
        settings = usual | WINDOW_MODELS[name] | settings
    if "min_alpha" in known and "alpha" in settings:
        settings.setdefault("min_alpha", max(min(1e-4, settings["alpha"]), 0))
    return kind(**{"workers": -1} | settings)


def train(
    corpus: Any,
    model: str = "auto",
    *,
    phrases: bool = False,
    verbose: bool = True,
    check: Callable[[Any], object] = id,
    **settings: Any,
) -> Any:
    """Train the named model on a path, a list of `Path`s or any other corpus, and return it.

    "auto" chooses a model and its settings to suit the corpus; those given here stand. `check` sees the model first.
    """
    is_auto = model == "auto" and all(settings.get(setting) is None for setting in NEED_CLASSIC)
    trainee = new_model("skipgram" if model == "auto" else model, **settings)
    source, verbose = as_source(corpus), verbose and speaks(trainee)
    if not is_auto:
        check(trainee)
    if phrases:
        source = _with_phrases(source, trainee)
    if is_auto:
        source = source if settings.get("mpi") or may_vary(source, False) else trainee._encoded(source)
        recipe = automatic.choose(trainee._survey(source), settings)
        last_read, trainee = trainee._last_read, new_model(recipe.model, **recipe.settings)
        trainee._last_read = last_read
        check(trainee)
        say(verbose, f"Chose {recipe}.")
    with reporting(trainee, verbose) as progress:
        trainee._learn(source, progress)
    if is_auto:
        recipe.finish(trainee)
    return trainee


def speaks(model: Any) -> bool:
    """Of several MPI ranks, only the first does."""
    return getattr(model, "_ranks", None) is None or model._ranks.first


def _with_phrases(source: Any, model: Any) -> EncodedCorpus:
    if getattr(model, "_ranks", None) or isinstance(model, PairModel):
        raise SettingError("phrases", "works neither with pairs nor with MPI; for MPI, run `w2v phrases` first")
    encoded = encode(source, thread_count(model.workers))
    return EncodedCorpus(Phrases(encoded)[encoded].encode(1), getattr(source, "preparation", None))
