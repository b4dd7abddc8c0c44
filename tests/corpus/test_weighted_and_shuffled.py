"""Sentences that count more or less than once, and sentences in a new order each epoch."""

from collections import Counter

import pytest

import w2v
from w2v import Word2Vec
from w2v.corpus.sources import encode
from w2v.corpus.weighted import arranged

SMALL = {"vector_size": 20, "sample": 0, "workers": 1}


@pytest.fixture
def weighted():
    return w2v.Weighted([["a", "b"], [], ["c", "d"], ["e", "f"], ["g", "h"]], [3, 9, 0.25, 0, 1])


def test_a_sentence_is_visited_as_often_as_its_weight(weighted):
    encoded = encode(weighted, 1)
    visits = Counter()
    for epoch in range(400):
        visits.update(sentence[0] for sentence in arranged(encoded, [1, epoch]))
    assert visits == {"a": 1200, "c": pytest.approx(100, abs=25), "g": 400}


def test_words_are_counted_by_the_weights_of_their_sentences(weighted):
    wv = Word2Vec(weighted, min_count=1, **SMALL).wv
    counts = dict(zip(wv.index_to_key, wv.expandos["count"], strict=True))
    assert counts == {"a": 3, "b": 3, "g": 1, "h": 1}


def test_each_sentence_needs_a_weight():
    with pytest.raises(ValueError, match="2 sentences but 1 weights"):
        Word2Vec(w2v.Weighted([["a"], ["b"]], [1]))


def test_shuffling_puts_whole_sentences_in_a_new_order(sentences):
    encoded = encode(sentences, 1)
    first_epoch = list(arranged(encoded, [1, 0]))
    second_epoch = list(arranged(encoded, [1, 1]))
    assert first_epoch != second_epoch
    assert sorted(first_epoch) == sorted(sentences)
    assert sorted(second_epoch) == sorted(sentences)


def test_a_corpus_sorted_by_topic_is_learnt_when_shuffled(sentences, purity):
    model = Word2Vec(sorted(sentences), shuffle=True, **SMALL)
    assert purity(model.wv) > 0.97
