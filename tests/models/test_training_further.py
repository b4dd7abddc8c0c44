"""Training on with new words, from pretrained vectors, and with some rows frozen."""

import numpy as np
import pytest

from w2v import FastText, KeyedVectors, Word2Vec

SMALL = {"vector_size": 20, "sample": 0, "workers": 1}
N_WORDS = 96
both_classes = pytest.mark.parametrize("kind", [Word2Vec, FastText])


def output_matrices(model):
    matrices = []
    if model.hs:
        matrices.append(model.syn1)
    if model.negative:
        matrices.append(model.syn1neg)
    return matrices


@both_classes
@pytest.mark.parametrize("loss", [{}, {"hs": 1, "negative": 0}, {"hs": 1}], ids=["negative", "tree", "both"])
def test_training_on_with_new_words(kind, loss, sentences, purity):
    without_a_topic = [sentence for sentence in sentences if not sentence[0].startswith("h")]
    model = kind(without_a_topic, sg=1, **SMALL, **loss)
    old_keys = list(model.wv.index_to_key)
    old_vectors = model.wv.vectors.copy()
    old_outputs = [matrix.copy() for matrix in output_matrices(model)]
    n_old = len(old_keys)
    assert n_old < N_WORDS

    model.build_vocab(sentences, update=True)

    assert model.wv.index_to_key[:n_old] == old_keys
    assert np.array_equal(model.wv.vectors[:n_old], old_vectors)
    for matrix, old_matrix in zip(output_matrices(model), old_outputs, strict=True):
        assert np.array_equal(matrix[:n_old], old_matrix)
    assert len(np.unique(model.wv.vectors, axis=0)) == N_WORDS
    model.train(sentences, total_examples=1, epochs=5)
    assert purity(model.wv) > 0.97


@both_classes
@pytest.mark.parametrize("sg", [0, 1])
def test_starting_from_pretrained_vectors_and_freezing(kind, sg, sentences, tmp_path):
    words = sorted({word for sentence in sentences for word in sentence})
    frozen, free = words[:2]
    rows = np.random.default_rng(0).random((3, 20), np.float32)
    given = KeyedVectors.from_arrays([frozen, free, "unseen"], rows)
    given.save_word2vec_format(tmp_path / "given.vec")

    model = kind(sg=sg, init=tmp_path / "given.vec", freeze=[frozen], **SMALL)
    model.build_vocab(sentences)
    assert np.array_equal(model.wv[given.index_to_key], given.vectors)
    model.train(sentences, total_examples=1, epochs=2)

    assert len(model.wv) == N_WORDS + 1
    assert np.array_equal(model.wv[frozen], given[frozen])
    assert not np.allclose(model.wv[free], given[free], atol=0.01)
    assert not model.syn1neg[model.wv.get_index("unseen")].any()
    if kind is FastText:
        model.wv.adjust_vectors()
        np.testing.assert_allclose(model.wv[frozen], given[frozen], atol=1e-5)

    all_frozen = kind(sentences, init=given, freeze=True, **SMALL)
    assert np.array_equal(all_frozen.wv[given.index_to_key], given.vectors)


def test_starting_from_a_subword_model_keeps_its_ngrams(sentences):
    first = FastText(sentences, **SMALL)
    second = FastText(init=first, seed=9, **SMALL)
    second.build_vocab([["brandnew"] * 5])
    unseen = first.wv.index_to_key[0] + "s"
    assert np.array_equal(second.wv[unseen], first.wv[unseen])


def test_locks_on_ngram_rows(sentences):
    buckets = np.arange(500)
    is_free = buckets % 2 == 1
    model = FastText(bucket=len(buckets), **SMALL)
    model.build_vocab(sentences)
    model.wv.vectors_ngrams_lockf = is_free.astype(np.float32)
    before = model.wv.bucket_rows(buckets)

    model.train(sentences, total_examples=1, epochs=2)

    changed = (model.wv.vectors_ngrams != before).any(axis=1)
    assert not changed[~is_free].any()
    assert changed[is_free].mean() > 0.9
