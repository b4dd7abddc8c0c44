"""The buckets of subword vectors, and pieces from a user's splitter."""

import io

import numpy as np
import pytest

import w2v
from w2v import FastText
from w2v.corpus._ngrams import hash_pieces
from w2v.corpus.subwords import character_ngrams, ngram_buckets
from w2v.vectors.buckets import grow_buckets, initial_rows


def test_a_two_word_model_is_small_and_keeps_its_unseen_words():
    model = FastText([["one", "two"]], min_count=1, sample=0)
    stream = io.BytesIO()
    model.save(stream)
    assert len(stream.getvalue()) < 20_000
    loaded = FastText.load(io.BytesIO(stream.getvalue()))
    assert np.array_equal(loaded.wv["oneself"], model.wv["oneself"])


@pytest.mark.parametrize("seed", [None, 3])
def test_growing_keeps_known_rows_and_gives_the_others_their_initial_ones(seed):
    word_and_two_buckets = np.array([[1, 1], [9, 9], [4, 4]], np.float32)
    stored, matrix = grow_buckets(np.array([9, 4]), word_and_two_buckets, np.array([7, 4, 7]), seed)
    [new_row] = initial_rows(np.array([7]), 2, seed).tolist()
    assert stored.tolist() == [4, 7, 9]
    assert matrix.tolist() == [[1, 1], [4, 4], new_row, [9, 9]]


@pytest.mark.parametrize("word", ["café", "a", "", "日本語x", "</s>"])
def test_listed_ngrams_are_the_hashed_ones(word):
    n_buckets = 2_000_000
    hashes = hash_pieces([ngram.encode() for ngram in character_ngrams(word, 1, 4)])
    buckets, _ = ngram_buckets([word], 1, 4, n_buckets)
    assert (hashes % n_buckets).tolist() == buckets.tolist()


def first_letter(word):
    return [word[0]]


def test_a_splitter_of_ones_own(sentences, tmp_path):
    model = FastText(sentences, sg=1, vector_size=20, sample=0, workers=1, splitter=first_letter)
    assert len(model.wv.stored_ngrams) == 8
    assert {word[0] for word, _ in model.wv.most_similar("c-unseen")} == {"c"}
    model.save(tmp_path / "a.w2v")
    loaded = w2v.load(tmp_path / "a.w2v").wv
    assert np.array_equal(loaded.vectors, model.wv.vectors)
    with pytest.raises(ValueError, match=r"test_subword_vectors:first_letter; assign"):
        loaded["c-unseen"]
    loaded.splitter = first_letter
    assert np.array_equal(loaded["c-unseen"], model.wv["c-unseen"])
    with pytest.raises(TypeError, match="list of strings"):
        FastText(sentences, splitter=str.lower)
