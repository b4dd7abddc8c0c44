"""A model of pairs, such as users and the items that they chose."""

import numpy as np
import pytest

import w2v

N_USERS = 40
N_TASTES = 4
ITEMS_PER_TASTE = 5


def test_users_are_nearest_to_the_items_of_their_taste(tmp_path):
    rng = np.random.default_rng(0)
    users = rng.integers(N_USERS, size=20_000)
    tastes = users % N_TASTES
    items = tastes + N_TASTES * rng.integers(ITEMS_PER_TASTE, size=len(users))
    pairs = np.column_stack([users, items])
    validation = pairs[:500]

    w2v.PairModel(pairs, vector_size=8, validation=validation).save(tmp_path / "model.w2v")
    model = w2v.load(tmp_path / "model.w2v")

    assert len(model.wv) == N_USERS
    assert len(model.output_vectors) == N_TASTES * ITEMS_PER_TASTE
    for user in range(N_USERS):
        nearest = model.output_vectors.similar_by_vector(model.wv[user], ITEMS_PER_TASTE)
        assert {item % N_TASTES for item, _ in nearest} == {user % N_TASTES}
    assert model.held_out_loss(validation) == pytest.approx(model.history[-1]["validation_loss"])


def test_a_pair_has_two_parts():
    with pytest.raises(ValueError, match="pair 2 has 3 parts"):
        w2v.PairModel([("a", "b"), ("a", "b", "c"), ("d",)])
