"""The order in which an epoch visits its sentences or pairs, and how often it visits each."""

import tracemalloc

import numpy as np
import pytest

import w2v
from w2v.training.dealing import Dealing


def test_dealing_visits_each_item_as_often_as_its_weight():
    lengths = np.array([2, 7, 1, 3, 4])
    weights = np.array([3, 400_000, 0.25, 0, 1])
    epochs = 200
    visits = np.zeros(len(weights))
    for epoch in range(epochs):
        dealing = Dealing(lengths, weights, [1, epoch])
        for part in range(dealing.n_parts):
            visits += dealing.visits_in(part)

    assert dealing.n_parts == 3
    visits_per_epoch = visits / epochs
    assert visits_per_epoch.tolist() == [3, 400_000, pytest.approx(0.25, abs=0.1), 0, 1]
    listed_visits = np.bincount(dealing.items_in(1), minlength=len(weights))
    assert np.array_equal(listed_visits, dealing.visits_in(1))


def test_dealing_shuffles_anew_each_epoch():
    lengths = np.ones(100, int)
    first = Dealing(lengths, None, [1, 0]).items_in(0).tolist()
    second = Dealing(lengths, None, [1, 1]).items_in(0).tolist()
    assert first != second
    assert sorted(first) == list(range(100))
    assert sorted(second) == list(range(100))


def test_heavy_weights_take_no_memory(sentences):
    weight = 6000
    few_sentences = sentences[:300]
    corpus = w2v.Weighted(few_sentences, [weight] * len(few_sentences))
    model = w2v.Word2Vec(vector_size=8, sample=1e-5, workers=1)
    model.build_vocab(corpus)

    tracemalloc.start()
    try:
        _, tokens_read = model.train(corpus, total_examples=1, epochs=1)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert tokens_read == weight * sum(map(len, few_sentences))
    assert peak_bytes < 3 * tokens_read
