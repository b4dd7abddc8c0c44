"""The declarations of the settings, and the constructors that must agree with them."""

import inspect
import math
import pickle
from dataclasses import asdict

import numpy as np
import pytest

from w2v import Classifier, FastText, Word2Vec, models
from w2v.settings import CLASSIFIER, DECLARED, TRAINING, WORD_MODELS, SettingError, Settings, checked, taken_by
from w2v.workflows import catalogue

OTHER_MODELS = {name: getattr(models, kind.class_name) for name, kind in catalogue.MODELS.items() if not kind.implied}
FROM_GENSIM = {"word2vec", "fasttext", "doc2vec"}
MODELS = {"word2vec": Word2Vec, "fasttext": FastText, **OTHER_MODELS}

CORPORA = {"sentences", "corpus", "documents", "corpus_file"}
RUN_OPTIONS = {"callbacks", "validation", "checkpoint", "resume", "mpi"}
OBJECTS = {"init", "freeze", "trim_rule", "splitter", "pretrained"}
FOR_TRANSFORMERS = {"layers", "pooling", "device"}
ONLY_FOR_GENSIM = {"hashfxn", "null_word", "sorted_vocab", "batch_words", "comment", "dv", "dv_mapfile"}
NOT_SETTINGS = CORPORA | RUN_OPTIONS | OBJECTS | FOR_TRANSFORMERS | ONLY_FOR_GENSIM

OWN_DEFAULTS = {
    "glove": {"window": 15, "epochs": 15, "alpha": 0.05, "sample": 1e-4},
    "ppmi-svd": {"vector_size": None, "sample": 1e-4, "power": None},
    "lsa": {"vector_size": None},
    "doc2vec": {"epochs": 10, "dm": 1, "dbow_words": 0},
    "pairs": {"negative": 15},
    "dependency": {"negative": 15},
}
"""Where a model departs from the declarations. All but gensim's three also use every core."""


def defaults_of(model_class):
    parameters = inspect.signature(model_class).parameters
    return {name: parameter.default for name, parameter in parameters.items()}


@pytest.mark.parametrize("model", MODELS)
def test_a_constructor_takes_declared_settings_with_their_defaults(model):
    expected = {name: setting.default for name, setting in DECLARED.items()}
    if model not in FROM_GENSIM:
        expected["workers"] = -1
    expected |= OWN_DEFAULTS.get(model, {})
    for name, default in defaults_of(MODELS[model]).items():
        if name not in NOT_SETTINGS:
            assert name in DECLARED, f"declare {name} in w2v/settings.py"
            assert default == expected[name], name


def test_the_classifier_takes_its_table():
    defaults = defaults_of(Classifier)
    for name in ("pretrained", "label_prefix", "class_weight", "prepare"):  # these describe the data, not the training
        del defaults[name]
    assert defaults == {name: setting.default for name, setting in CLASSIFIER.items()}


def test_some_model_takes_each_setting():
    taken = {"every_output"}  # which the classifier derives from its loss
    for model_class in MODELS.values():
        taken.update(taken_by(model_class))
    assert WORD_MODELS.keys() - taken == set()


@pytest.mark.parametrize("model_class", [Word2Vec, FastText])
def test_the_word_models_take_every_training_setting(model_class):
    assert TRAINING.keys() - defaults_of(model_class).keys() == {"every_output"}


@pytest.mark.parametrize("model", MODELS)
def test_a_constructor_refuses_what_is_out_of_range(model):
    required = {"pretrained": "any"} if model == "contextual" else {}
    for name in taken_by(MODELS[model]).keys() & MODELS[model].argument_names():
        with pytest.raises((SettingError, NotImplementedError), match=name):
            MODELS[model](**required, **{name: -2000})


@pytest.mark.parametrize("name", DECLARED)
def test_a_declaration_is_complete(name):
    setting = DECLARED[name]
    assert setting.help.endswith(".")
    if setting.default is not None:
        assert setting.checked(setting.default) == setting.default


def test_no_two_settings_have_one_flag():
    flags = [setting.flag for setting in DECLARED.values() if setting.flag]
    assert len(flags) == len(set(flags))


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("epochs", np.int64(3), 3),
        ("epochs", 3.0, 3),
        ("hs", np.True_, 1),
        ("alpha", np.array(0.5), 0.5),
        ("min_count", 2.5, 2.5),
        ("seed", 2**64 - 1, 2**64 - 1),
    ],
)
def test_a_checked_value_is_plain(name, given, expected):
    value = checked(name, given)
    assert value == expected
    assert type(value) is type(expected)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("epochs", 1.5, "epochs must be a whole number"),
        ("epochs", "5", "epochs must be a number from 1 to 2,147,483,647, not '5'"),
        ("epochs", 10**400, "epochs must be a number from 1"),
        ("epochs", np.arange(2), "epochs must be a number from 1"),
        ("sample", math.inf, "sample must be a number of at least 0"),
        ("alpha", math.nan, "alpha must be a number"),
        ("alpha", 0, "alpha cannot be 0"),
        ("workers", 0, "-1 for all cores"),
        ("context", "up", "context must be one of both, left, right, not 'up'"),
    ],
)
def test_an_error_names_the_setting_and_its_range(name, value, message):
    with pytest.raises(SettingError, match=message) as caught:
        checked(name, value)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_table_complains_under_its_own_names():
    with pytest.raises(SettingError, match=r"^lr cannot be 0"):
        CLASSIFIER["lr"].checked(0)
    assert CLASSIFIER["lr"].own_name == "alpha"


def test_a_subclass_with_its_own_constructor_keeps_its_settings():
    class Wide(Word2Vec):
        def __init__(self, **settings):
            super().__init__(window=20, **settings)

    model = Wide(sg=1)
    model.negative = 7
    assert asdict(Settings.of(model)) == asdict(Settings(window=20, sg=1, negative=7))
