"""Making an untrained model from its name and a user's settings."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias, cast

from w2v import models
from w2v.files import is_path
from w2v.models.base import Model
from w2v.settings import DECLARED, SettingError, checked
from w2v.vectors import FastTextKeyedVectors, KeyedVectors, vectors_in
from w2v.vectors.loading import load
from w2v.workflows.catalogue import ModelKind, kind_named

GivenSettings: TypeAlias = Mapping[str, object]
"""Settings by name, as a user gave them. The model's constructor checks them."""

ALL_CORES = -1
SUBWORD_DEFAULTS = {"alpha": 0.05, "sample": 1e-4, "ns_exponent": 0.5}  # fastText's
NONE_IS_NOT_GIVEN = ("subwords", "hs", "init", "freeze", "position_weights", "structured", "sg")
OF_SUBWORDS = ("min_n", "max_n", "bucket", "splitter")
OF_PV_DM = ("dm_concat", "dm_mean", "cbow_mean")
USUAL_NGRAMS = (4, 5)
"""The lengths of the shortest and the longest n-gram that "auto" gives most languages."""
WITHOUT_EFFECT = frozenset({"word_ngrams"})  # FastText takes it for programs written for gensim


def reusable_settings(given: GivenSettings) -> dict[str, object]:
    """Return settings from which several models can be made: `init` is loaded once, and `freeze` is no iterator."""
    settings = {name: value for name, value in given.items() if value is not None or name not in NONE_IS_NOT_GIVEN}
    init = settings.get("init")
    if is_path(init):
        settings["init"] = load(init)
    freeze = settings.get("freeze")
    if isinstance(freeze, Iterator):
        settings["freeze"] = list(freeze)
    return settings


def initial_vectors(settings: GivenSettings) -> KeyedVectors | None:
    """Return the vectors that `init` holds, if it has been loaded."""
    return vectors_in(settings.get("init"))


def _inherits_subwords(settings: GivenSettings) -> bool:
    """Return whether `init` has subwords."""
    start = initial_vectors(settings)
    return isinstance(start, FastTextKeyedVectors) and start.bucket > 0


def asks_for_subwords(settings: GivenSettings) -> bool:
    """Return whether some setting would mean nothing without subwords, or `init` has them."""
    if settings.get("affixes") or _inherits_subwords(settings):
        return True
    return any(settings.get(name) is not None for name in OF_SUBWORDS)


def ngram_lengths(given: GivenSettings, usual: tuple[int, int] = USUAL_NGRAMS) -> dict[str, object]:
    """Return the `min_n` and `max_n` of "auto", unless `init` or a splitter decides the pieces of words.

    A given length that is beyond the other end of the range takes that end with it.
    """
    if _inherits_subwords(given) or given.get("splitter") is not None:
        return {}
    usual_shortest, usual_longest = usual
    shortest = checked("min_n", cast(int, given.get("min_n", usual_shortest)))
    longest = checked("max_n", cast(int, given.get("max_n", max(shortest, usual_longest))))
    if "min_n" not in given and longest > 0:
        shortest = min(shortest, longest)
    return {"min_n": shortest, "max_n": longest}


def subword_settings(
    given: GivenSettings, by_default: bool = False, lengths: tuple[int, int] = USUAL_NGRAMS
) -> dict[str, object]:
    """Return the settings that give "auto" subwords, or none. It has them `by_default`, or if a setting needs them."""
    if not given.get("subwords", by_default or asks_for_subwords(given)):
        return {}
    return {"subwords": True, **ngram_lengths(given, lengths)}


def implied_name(settings: GivenSettings) -> str | None:
    """Return the model that some setting needs, if one does."""
    if settings.get("position_weights") or "cbow_mean" in settings or settings.get("sg") == 0:
        return "cbow"
    if settings.get("structured") or settings.get("sg"):
        return "skipgram"
    return None


def untrained_model(name: str, settings: GivenSettings) -> tuple[str, Model]:
    """Return a model's name and an untrained model, which has checked the settings before any text is read.

    For "auto", it is a model that takes all the settings which "auto" can take.
    """
    if name != "auto":
        return name, new_model(name, **settings)
    name = implied_name(settings) or "skipgram"
    return name, new_model(name, **{**settings, **subword_settings(settings)})


def new_model(name: str, /, **given: object) -> Model:
    """Make an untrained model, on all cores unless told otherwise. By default it has subwords if its `init` has.

    Raises
    ------
    SettingError
        If the name is unknown, or a setting is out of range or could have no effect on this model.
    """
    kind = kind_named(name)
    settings = reusable_settings(given)
    has_subwords = _has_subwords(name, kind, settings)
    has_fasttext_defaults = has_subwords and (bool(settings.get("subwords")) or _inherits_subwords(settings))
    settings.pop("subwords", None)
    if not has_subwords and not settings.get("affixes"):
        settings.pop("affixes", None)
    model_class = _class_named(kind.subword_class_name if has_subwords else kind.class_name)

    known = model_class.argument_names() - WITHOUT_EFFECT
    if "reproducible" not in known:  # the others always are
        settings.pop("reproducible", None)
    unknown = settings.keys() - known
    if unknown:
        raise _unknown_setting(min(unknown), name, kind)

    if issubclass(model_class, models.Word2Vec):
        if name == "doc2vec":  # the class has gensim's default, PV-DM, which learns far less from most corpora
            settings.setdefault("dm", int(any(settings.get(each) is not None for each in OF_PV_DM)))
            settings.setdefault("dbow_words", 0 if settings["dm"] else 1)
        _refuse_without_effect(name, kind, settings)
        settings = {**kind.usual, **_window_model_defaults(has_fasttext_defaults, settings), **kind.implied, **settings}
    if "min_alpha" in known and "alpha" in settings:
        first_rate = checked("alpha", cast(float, settings["alpha"]))
        usual_last_rate = cast(float, DECLARED["min_alpha"].default)
        settings.setdefault("min_alpha", min(usual_last_rate, first_rate))
    settings.setdefault("workers", ALL_CORES)
    return model_class(**settings)


def _class_named(class_name: str | None) -> type[Model]:
    assert class_name is not None
    model_class: type[Model] = getattr(models, class_name)
    return model_class


def _has_subwords(name: str, kind: ModelKind, settings: GivenSettings) -> bool:
    asked = settings.get("subwords")
    if kind.subword_class_name is None:
        if asked:
            raise SettingError("subwords", f"does not apply to the model {name}")
        return False
    if asked is not None:
        return bool(asked)
    return bool(settings.get("affixes")) or _inherits_subwords(settings)


def _unknown_setting(setting: str, name: str, kind: ModelKind) -> SettingError:
    if kind.subword_class_name is not None:
        with_subwords = _class_named(kind.subword_class_name).argument_names() - WITHOUT_EFFECT
        if setting in with_subwords:
            return SettingError(setting, "needs subwords")
    return SettingError(setting, f"does not apply to the model {name}")


def _refuse_without_effect(name: str, kind: ModelKind, settings: GivenSettings) -> None:
    for setting, value in kind.implied.items():
        if settings.get(setting, value) != value:
            raise SettingError(setting, f"contradicts the model {name}")
    if name == "doc2vec":
        _refuse_unused_by_doc2vec(settings)
    if "cbow_mean" in settings and kind.implied.get("sg"):
        raise SettingError("cbow_mean", "needs the model cbow")
    if "ns_exponent" in settings and uses_only_hierarchical_softmax(settings):
        raise SettingError("ns_exponent", "needs negative sampling; with hs, give the number of negatives too")


def _refuse_unused_by_doc2vec(settings: GivenSettings) -> None:
    if settings["dm"]:
        if settings.get("dbow_words"):
            raise SettingError("dbow_words", "needs PV-DBOW, and does not apply to PV-DM")
        return
    for setting in OF_PV_DM:
        if settings.get(setting) is not None:
            raise SettingError(setting, "does not apply to PV-DBOW")
    if "window" in settings and not settings.get("dbow_words"):
        raise SettingError("window", "does not apply to PV-DBOW, unless it trains the words too")


def uses_only_hierarchical_softmax(settings: GivenSettings) -> bool:
    """Return whether these settings turn negative sampling off, as `hs` does unless `negative` is given too."""
    return bool(settings.get("hs")) and not settings.get("negative")


def _window_model_defaults(has_fasttext_defaults: bool, settings: GivenSettings) -> dict[str, object]:
    """Where the defaults of skip-gram and CBOW by name differ from those of their classes, which are gensim's."""
    defaults: dict[str, object] = {}
    start = initial_vectors(settings)
    if start is not None:
        defaults["vector_size"] = start.vector_size
    if settings.get("hs"):
        defaults["negative"] = 0
    if has_fasttext_defaults:
        defaults.update(SUBWORD_DEFAULTS)
    return defaults
