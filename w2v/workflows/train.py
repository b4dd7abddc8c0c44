"""`w2v.train`: any model by name."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from w2v.corpus.sources import TextFiles, may_vary, preparation_of
from w2v.corpus.weighted import Weighted
from w2v.files import is_path, names_files
from w2v.models.base import VectorModel
from w2v.models.baselines import OneHot, RandomVectors
from w2v.models.brown import Brown
from w2v.models.contextual import ContextualAverage
from w2v.models.factorised import LSA, PpmiSvd
from w2v.models.fasttext import FastText
from w2v.models.glove import GloVe
from w2v.models.pair_model import DependencyModel, PairModel
from w2v.models.phrases import Phrases
from w2v.models.word2vec import Word2Vec
from w2v.settings import SettingError
from w2v.text.opening import EncodedCorpus, as_source, open_held_out, with_preparation
from w2v.text.phrased import Phrased
from w2v.text.preparation import Preparation
from w2v.text.prepared import READING_OPTIONS, STEP_OPTIONS
from w2v.threads import thread_count
from w2v.vectors.keyed import KeyedVectors
from w2v.vectors.loading import load
from w2v.vectors.subword import FastTextKeyedVectors
from w2v.workflows import defaults as automatic
from w2v.workflows.reporting import reporting, say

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
NOT_SETTINGS = frozenset({"self", "corpus", "corpus_file", "sentences", "hashfxn", "batch_words", "word_ngrams"})
"""Arguments of the constructors that name the corpus, or that only gensim's interface has a use for."""
TEXT_OPTIONS = READING_OPTIONS | STEP_OPTIONS | {"prepare"}


class WordList(list[str]):
    """The lines of a file of words to freeze. A line is several words, unless the model makes it one phrase."""

    def keys(self, preparation: Preparation | None) -> list[str]:
        found = []
        for line in self:
            if preparation and preparation.phrases and len(preparation(line)) == 1 < len(preparation.words(line)):
                found += preparation(line)
            else:
                found += Preparation(tokenize=False)(line)
        return found


def _arguments(kind: type) -> set[str]:
    """The settings that a model's constructors take by name."""
    names = set()
    for base in kind.__mro__:
        if "__init__" in vars(base):
            parameters = inspect.signature(vars(base)["__init__"]).parameters.values()
            names |= {parameter.name for parameter in parameters if parameter.kind is not parameter.VAR_KEYWORD}
    return names - NOT_SETTINGS


def classic_name(name: str, settings: dict[str, Any]) -> str:
    """The model that a name stands for before the corpus has been seen."""
    if name != "auto":
        return name
    if settings.get("position_weights") or settings.get("sg") == 0:
        return "cbow"
    return "skipgram"


def load_init(settings: dict[str, Any]) -> None:
    """Open the file that `init` names, so that the models made from these settings share it."""
    if is_path(settings.get("init")):
        settings["init"] = load(settings["init"])


def _initial_vectors(settings: dict[str, Any]) -> KeyedVectors | None:
    start = settings.get("init")
    if isinstance(start, Word2Vec | VectorModel):
        return start.wv
    return start if isinstance(start, KeyedVectors) else None


def _window_settings(name: str, subwords: bool, settings: dict[str, Any]) -> dict[str, Any]:
    """The given settings over the usual ones. Those that could have no effect on this model are refused."""
    for setting, value in WINDOW_MODELS[name].items():
        if settings.get(setting, value) != value:
            raise SettingError(setting, f"contradicts the model {name}")
    if "cbow_mean" in settings and name != "cbow":
        raise SettingError("cbow_mean", "needs the model cbow")
    start = _initial_vectors(settings)
    usual = {"vector_size": 100 if start is None else start.vector_size, "negative": 0 if settings.get("hs") else 5}
    if "ns_exponent" in settings and settings.get("hs") and not settings.get("negative"):
        raise SettingError("ns_exponent", "needs negative sampling; with hs, give the number of negatives too")
    return usual | (FASTTEXT_DEFAULTS if subwords else {}) | WINDOW_MODELS[name] | settings


def new_model(name: str, subwords: bool | None = None, **settings: Any) -> Any:
    """An untrained model, on all cores unless told otherwise. By default it has subwords if its `init` has."""
    name = classic_name(name, settings)
    if name not in WINDOW_MODELS | OTHER_MODELS:
        raise SettingError("model", f"must be one of auto, {', '.join(WINDOW_MODELS | OTHER_MODELS)}; not {name!r}")
    if name in OTHER_MODELS:
        if subwords:
            raise SettingError("subwords", f"does not apply to the model {name}")
        kind = OTHER_MODELS[name]
    else:
        load_init(settings)
        if subwords is None:
            start = _initial_vectors(settings)
            subwords = isinstance(start, FastTextKeyedVectors) and start.bucket > 0
        kind = FastText if subwords else Word2Vec
    known = _arguments(kind)
    if "reproducible" not in known:  # the others always are
        settings.pop("reproducible", None)
    unknown = sorted(settings.keys() - known)
    if unknown:
        needs_subwords = name in WINDOW_MODELS and unknown[0] in _arguments(FastText)
        raise SettingError(unknown[0], "needs subwords" if needs_subwords else f"does not apply to the model {name}")
    if name in WINDOW_MODELS:
        settings = _window_settings(name, bool(subwords), settings)
    if "min_alpha" in known and "alpha" in settings:
        settings.setdefault("min_alpha", max(min(1e-4, settings["alpha"]), 0))
    return kind(**{"workers": -1} | settings)


def take_text_options(settings: dict[str, Any]) -> dict[str, Any]:
    """Remove the options that say how to read and prepare text from the settings, and return them."""
    return {name: settings.pop(name) for name in list(settings) if name in TEXT_OPTIONS}


def open_source(
    corpus: Any,
    trainee: Any,
    settings: dict[str, Any],
    text_options: dict[str, Any],
    weights: Sequence[float] | np.ndarray | None,
    phrases: bool,
) -> Any:
    """The corpus after each step that comes before counting: reading, preparation, weights and phrases.

    The `validation` and `freeze` among the settings, which depend on those steps, are replaced in place.
    """
    source = as_source(corpus, keep_documents=isinstance(trainee, LSA), **text_options)
    if isinstance(trainee, DependencyModel) and (weights is not None or not isinstance(source, TextFiles)):
        raise SettingError("model", "dependency reads CoNLL-U files as they are, without weights or preparation")
    if isinstance(trainee, ContextualAverage) and (weights is not None or isinstance(source, Weighted)):
        raise SettingError("weights", "does not apply to the model contextual")
    if names_files(settings.get("validation")):
        settings["validation"] = open_held_out(settings["validation"], source, text_options.get("encoding", "utf-8"))
    start = _initial_vectors(settings)
    inherited = None if start is None else start.preparation
    source = with_preparation(source, inherited)
    if weights is not None:
        source = Weighted(source, weights)
    if phrases:
        if settings.get("mpi") or isinstance(trainee, PairModel):
            raise SettingError("phrases", "works neither with pairs nor with MPI; for MPI, run `w2v phrases` first")
        source = _with_phrases(source, thread_count(trainee.workers), bool(settings.get("callbacks")))
    if isinstance(settings.get("freeze"), WordList):
        settings["freeze"] = settings["freeze"].keys(preparation_of(source) or inherited)
    return source


def _with_phrases(source: Any, threads: int, with_callbacks: bool) -> Any:
    encoded = EncodedCorpus.of(source, threads)
    phrases = Phrases(encoded)
    if may_vary(source, with_callbacks) and not isinstance(source, Iterator):
        return Phrased(source, [phrases.joiner()])
    return EncodedCorpus.of(phrases[encoded], threads)


def train(
    corpus: Any,
    model: str = "auto",
    *,
    phrases: bool = False,
    weights: Sequence[float] | np.ndarray | None = None,
    verbose: bool = True,
    check: Callable[[Any], object] = id,
    **settings: Any,
) -> Any:
    """Train the named model and return it, as the command `w2v train` does.

    Parameters
    ----------
    corpus : path or corpus
        A file or folder, a list of `Path`s, a pandas or Arrow table or column, token lists, or any other corpus.
    model : str, default "auto"
        "skipgram", "cbow", "structured", "glove", "ppmi-svd", "lsa", "brown", "pairs", "dependency", "contextual",
        "random" or "one-hot". "auto" chooses a model and its settings to suit the corpus; those given here stand.
    phrases : bool, default False
        Join frequent pairs of words first. The model remembers them in `wv.preparation`.
    weights : sequence of float, optional
        How much each token list, row, or line that is not blank counts.
    verbose : bool, default True
        Show progress and a summary on standard error.
    check : callable, optional
        Sees the model before it is trained, and may raise.
    **settings
        The arguments of the model's class; `subwords`; `prepare=True` for raw text; and the options of
        `w2v.text.prepare`, such as `text_column` or `stem`, which imply that.

    Raises
    ------
    SettingError
        If a setting is out of range, or could have no effect on the model.

    Examples
    --------
    >>> model = w2v.train("reviews.jsonl", text_column="body", phrases=True)  # doctest: +SKIP
    """
    if phrases not in (True, False):
        raise SettingError("phrases", "is True or False; to use your own Phrases, pass phrases[corpus] as the corpus")
    text_options = take_text_options(settings)
    if isinstance(settings.get("freeze"), Iterator):
        settings["freeze"] = list(settings["freeze"])
    is_auto = model == "auto" and all(settings.get(setting) is None for setting in NEED_CLASSIC)
    settings = {name: value for name, value in settings.items() if value is not None or name not in NEED_CLASSIC}
    load_init(settings)
    trainee = new_model(model, **settings)  # bad settings are refused before any text is read
    verbose = verbose and speaks(trainee)
    if not is_auto:
        check(trainee)
    source = open_source(corpus, trainee, settings, text_options, weights, phrases)
    if is_auto:
        if not settings.get("mpi") and not may_vary(source, bool(settings.get("callbacks"))):
            source = trainee._encoded(source)
        recipe = automatic.choose(trainee._survey(source), settings)
        last_read = trainee._last_read
        trainee = new_model(recipe.model, **recipe.settings)
        trainee._last_read = last_read
        check(trainee)
        say(verbose, f"Chose {recipe}.")
    else:
        trainee = new_model(model, **settings)
    with reporting(trainee, verbose) as progress:
        trainee._learn(source, progress)
    if is_auto:
        recipe.finish(trainee)
    return trainee


def speaks(model: Any) -> bool:
    """True unless the model belongs to an MPI rank other than the first."""
    return not isinstance(model, Word2Vec) or model._ranks is None or model._ranks.first
