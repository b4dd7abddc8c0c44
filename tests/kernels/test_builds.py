"""The builds of the kernels for different instruction sets, and the choice between them."""

import numpy as np
import pytest

from w2v import Word2Vec, kernels


@pytest.mark.parametrize("dim", [1, 7, 100, 300])
@pytest.mark.parametrize("sg", [0, 1])
def test_builds_agree_to_rounding(build, sg, dim, sentences, monkeypatch):
    settings = {"sg": sg, "vector_size": dim, "hs": 1, "negative": 0, "workers": 1, "epochs": 1}
    model = Word2Vec(sentences, **settings)
    monkeypatch.setattr(kernels, "build", kernels.load("baseline"))
    baseline = Word2Vec(sentences, **settings)
    np.testing.assert_allclose(model.wv.vectors, baseline.wv.vectors, atol=2e-3)


def test_a_build_that_the_cpu_lacks_is_refused(monkeypatch):
    monkeypatch.setenv("W2V_SIMD", "avx9000")
    with pytest.raises(ValueError, match="can run only: baseline"):
        kernels.load()
