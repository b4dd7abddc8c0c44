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
NAMING_A_MODEL = ("subwords", "hs", "init", "freeze", "position_weights", "structured", "sg")
"""Settings that ask for a particular model, which "auto" then does not choose. None means that one is not given."""
WITHOUT_EFFECT = frozenset({"word_ngrams"})  # FastText takes it for programs written for gensim


def reusable_settings(given: GivenSettings) -> dict[str, object]:
    """Return settings from which several models can be made: `init` is loaded once, and `freeze` is no iterator."""
    settings = {name: value for name, value in given.items() if value is not None or name not in NAMING_A_MODEL}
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


def classic_name(name: str, settings: GivenSettings) -> str:
    """Return the model that a name stands for before the corpus has been seen. Only "auto" changes."""
    if name != "auto":
        return name
    if settings.get("position_weights") or settings.get("sg") == 0:
        return "cbow"
    return "skipgram"


def new_model(name: str, /, **given: object) -> Model:
    """Make an untrained model, on all cores unless told otherwise. By default it has subwords if its `init` has.

    Raises
    ------
    SettingError
        If the name is unknown, or a setting is out of range or could have no effect on this model.
    """
    name = classic_name(name, given)
    kind = kind_named(name)
    settings = reusable_settings(given)
    has_subwords = _has_subwords(name, kind, settings)
    settings.pop("subwords", None)
    model_class = _class_named(kind.subword_class_name if has_subwords else kind.class_name)

    known = model_class.argument_names() - WITHOUT_EFFECT
    if "reproducible" not in known:  # the others always are
        settings.pop("reproducible", None)
    unknown = settings.keys() - known
    if unknown:
        raise _unknown_setting(min(unknown), name, kind)

    if issubclass(model_class, models.Word2Vec):
        _refuse_without_effect(name, kind, settings)
        settings = _window_model_defaults(has_subwords, settings) | dict(kind.implied) | settings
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
    start = initial_vectors(settings)
    return isinstance(start, FastTextKeyedVectors) and start.bucket > 0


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
    if "cbow_mean" in settings and kind.implied["sg"]:
        raise SettingError("cbow_mean", "needs the model cbow")
    if "ns_exponent" in settings and uses_only_hierarchical_softmax(settings):
        raise SettingError("ns_exponent", "needs negative sampling; with hs, give the number of negatives too")


def uses_only_hierarchical_softmax(settings: GivenSettings) -> bool:
    """Return whether these settings turn negative sampling off, as `hs` does unless `negative` is given too."""
    return bool(settings.get("hs")) and not settings.get("negative")


def _window_model_defaults(has_subwords: bool, settings: GivenSettings) -> dict[str, object]:
    """Where the defaults of skip-gram and CBOW by name differ from those of their classes, which are gensim's."""
    defaults: dict[str, object] = {}
    start = initial_vectors(settings)
    if start is not None:
        defaults["vector_size"] = start.vector_size
    if settings.get("hs"):
        defaults["negative"] = 0
    if has_subwords:
        defaults.update(SUBWORD_DEFAULTS)
    return defaults
