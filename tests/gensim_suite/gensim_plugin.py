"""A pytest plugin with which the tests in gensim's wheel run on w2v's classes."""

import importlib
import sys
import types

import pytest
from gensim_tests_left_out import LEFT_OUT

# For each module of gensim.models, the names that w2v's module of the same name must have.
REPLACED = {
    "callbacks": ["CallbackAny2Vec"],
    "fasttext": [
        "FastText",
        "FastTextKeyedVectors",
        "ft_ngram_hashes",
        "load_facebook_model",
        "load_facebook_vectors",
        "save_facebook_model",
    ],
    "keyedvectors": ["KeyedVectors", "Word2VecKeyedVectors"],
    "phrases": ["FrozenPhrases", "Phraser", "Phrases", "npmi_scorer", "original_scorer"],
    "word2vec": ["LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"],
}


def replace_gensims_names():
    """Put w2v's classes and functions wherever gensim.models has its own, so that no test passes on gensim's code."""
    ours = {}
    for module_name, names in REPLACED.items():
        module = importlib.import_module(f"w2v.models.{module_name}")
        ours.update({name: getattr(module, name) for name in names})
    holders = [importlib.import_module(f"gensim.models.{module_name}") for module_name in REPLACED]
    holders.append(importlib.import_module("gensim.models"))
    for holder in holders:
        for name in ours.keys() & set(dir(holder)):
            setattr(holder, name, ours[name])


def pytest_configure():
    replace_gensims_names()
    # gensim's tests import this package, but only those that are left out use it.
    testfixtures = types.ModuleType("testfixtures")
    testfixtures.log_capture = lambda: pytest.mark.skip("needs testfixtures")
    sys.modules.setdefault("testfixtures", testfixtures)


def is_wanted(item):
    if item.cls is None:
        return True
    if item.cls.__module__ != item.module.__name__:  # one file imports another's class of tests
        return False
    names = {item.cls.__name__, f"{item.cls.__name__}::{item.name}"}
    return not any(names.intersection(tests) for tests in LEFT_OUT.values())


def pytest_collection_modifyitems(items):
    items[:] = filter(is_wanted, items)
