import io

import numpy as np
import pytest

from w2v.vectors import FastTextKeyedVectors, KeyedVectors


@pytest.fixture(scope="session")
def reopened():
    """A function that saves an object and loads it again."""

    def save_and_load(saveable):
        stream = io.BytesIO()
        saveable.save(stream)
        stream.seek(0)
        return type(saveable).load(stream)

    return save_and_load


@pytest.fixture(params=["plain", "subword"])
def kind(request):
    return request.param


@pytest.fixture
def trees(kind, reopened):
    """A function that makes vectors of oak, elm, ash and yew, with the counts 40, 30, 20 and 10.

    They are as after loading, with the dict and the subwords' means still to be computed.
    """

    def make():
        wv = KeyedVectors(4) if kind == "plain" else FastTextKeyedVectors(4, 2, 3, 50)
        wv.add_keys(["oak", "elm", "ash", "yew"], seed=1)
        wv.set_vecattrs("count", np.array([40, 30, 20, 10]))
        wv = reopened(wv)
        if kind == "subword":
            wv.adjust_vectors()
        return wv

    return make


@pytest.fixture(scope="session")
def random_vectors():
    """A function that makes vectors of the keys w0, w1 and so on."""

    def make(n_keys, dim, seed=0):
        rows = np.random.default_rng(seed).standard_normal((n_keys, dim), np.float32)
        return KeyedVectors.from_arrays([f"w{row}" for row in range(n_keys)], rows)

    return make
