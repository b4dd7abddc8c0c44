"""A pytest plugin that chooses among the tests in gensim's wheel, which `w2v run` runs on w2v's classes."""

import sys
import types

import pytest
from gensim_tests_left_out import LEFT_OUT


def pytest_configure():
    from gensim.models.word2vec import Word2Vec

    assert Word2Vec.__module__.startswith("w2v."), "the tests would pass on gensim's own code"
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
