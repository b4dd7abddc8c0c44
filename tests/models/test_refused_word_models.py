"""Word models that cannot be made, because of a setting or of their size."""

import math

import pytest

from w2v import Word2Vec


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("vector_size", 0),
        ("window", 0),
        ("window", 2.5),
        ("negative", 0),
        ("epochs", 0),
        ("workers", 0),
        ("alpha", 0),
        ("alpha", math.nan),
        ("max_final_vocab", 0),
        ("sample", -1),
        ("sg", 2),
        ("seed", -1),
        ("min_count", "5"),
    ],
)
def test_bad_settings_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        Word2Vec(**{name: value})


def test_a_model_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="lower the dimension"):
        Word2Vec([range(3_000_000)], min_count=1, vector_size=100_000)
