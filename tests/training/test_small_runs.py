"""A small run in a large model takes short cuts and keeps tables between calls. None of that may change its result."""

import copy
import pickle

import numpy as np
import pytest

from w2v import FastText, Word2Vec
from w2v.corpus.sources import encode
from w2v.corpus.subsampling import find_words
from w2v.training import huffman, trainer

WORDS = [f"word{number}" for number in range(2000)]
SENTENCES = [[*WORDS[start : start + 400 : 20], "unknown"] for start in range(3)] * 40
KINDS = {
    "negative": (Word2Vec, {"sg": 1}),
    "structured": (Word2Vec, {"sg": 1, "structured": True}),
    "hs": (Word2Vec, {"hs": 1, "negative": 0}),
    "subwords": (FastText, {"bucket": 50_000}),
}


def large_model(kind):
    model_class, settings = KINDS[kind]
    model = model_class(vector_size=12, min_count=1, workers=1, sample=0.01, **settings)
    model.build_vocab_from_freq({word: 1 + 5000 // rank for rank, word in enumerate(WORDS, 1)})
    return model


def train(model, **options):
    model.train(SENTENCES[:90], total_examples=90, epochs=1, **options)


def edit_counts(model):
    model.wv.expandos["count"][100:] *= 50


def edit_exponent(model):
    model.ns_exponent = -0.5


def add_words(model):
    model.build_vocab([["unknown", "zebra"]], update=True)


def reorder_words(model):
    model.wv.expandos["count"][100:] *= 50
    model.wv.sort_by_descending_frequency()


@pytest.mark.parametrize("edit", [repr, edit_counts, edit_exponent, add_words, reorder_words])
@pytest.mark.parametrize("kind", KINDS)
def test_short_cuts_give_what_the_whole_plan_gives(kind, edit, monkeypatch):
    model = large_model(kind)
    train(model)
    edit(model)
    reference = pickle.loads(pickle.dumps(model))  # which keeps no tables
    train(model)
    monkeypatch.setattr(trainer.Trainer, "_is_little", lambda *_: False)
    monkeypatch.setattr("w2v.corpus.subsampling.COST_OF_A_TOKEN", len(WORDS))
    train(reference)
    np.testing.assert_array_equal(model.wv.vectors, reference.wv.vectors)


@pytest.mark.parametrize("kind", KINDS)
def test_overflow_in_a_small_run_is_reported(kind):
    model = large_model(kind)
    own_rows = model.wv.vectors_vocab if kind == "subwords" else model.wv.vectors
    own_rows[model.wv.key_to_index["word381"]] = np.inf
    model.sample = 0
    with pytest.raises(FloatingPointError):
        model.train([["word381"]], total_examples=1, epochs=1)  # no score is computed, so only the last check sees it


def test_kept_ngram_rows_follow_the_stored_buckets():
    wv = large_model("subwords").wv
    wv.ngram_rows_of_keys()
    changes = [lambda: wv.ngram_rows(["quagga"]), lambda: wv.add_keys(["okapi"]), lambda: wv.vectors_ngrams]
    for change in changes:
        change()
        np.testing.assert_equal(wv.ngram_rows_of_keys(), copy.copy(wv).ngram_rows(wv.index_to_key))


@pytest.mark.parametrize("wrong_place", [5, 10**6])
def test_the_keys_decide_where_their_mapping_was_edited(wrong_place):
    corpus = encode([["word7", "unknown", "word3"]], 1)
    ids, places = find_words(corpus, WORDS, {"word7": wrong_place, "word3": 3})
    assert dict(zip(ids.tolist(), places.tolist(), strict=True)) == {0: 7, 2: 3}


@pytest.mark.parametrize("odd_token", [7, "caf\udce9", "\ud800", ("a", "pair"), np.str_("word1"), "café", ""])
def test_a_list_is_encoded_as_a_tuple_is(odd_token):
    sentences = [["a", "b"], [*WORDS[:200], odd_token, "a"], [], [odd_token]]
    from_lists = encode(sentences, 1)
    from_tuples = encode([tuple(sentence) for sentence in sentences], 1)
    np.testing.assert_array_equal(from_lists.tokens, from_tuples.tokens)
    assert list(from_lists) == list(from_tuples)


@pytest.mark.parametrize("counts", [[3], [3, 1], range(1, 500), [2.0**power for power in range(80)]])
def test_written_paths_are_those_found_by_climbing(counts):
    tree = huffman.build_tree(np.array(counts))
    paths = huffman.paths_of(tree)
    climbed = [[] for _ in counts]
    for words, nodes, branches in huffman.climb(tree, np.arange(len(counts))):
        for word, link in zip(words, 2 * nodes + branches, strict=True):
            climbed[word].insert(0, int(link))
    assert [path.tolist() for path in np.split(paths.links, paths.starts[1:-1])] == climbed
    assert paths.deepest == max(map(len, climbed))
    codes = [sum(link % 2 << 63 - depth for depth, link in enumerate(path[:64])) for path in climbed]
    assert paths.codes.tolist() == codes


@pytest.mark.parametrize(("n_tokens", "falls"), [(10_000, False), (30_000, True)])
def test_the_rate_falls_only_after_each_ten_thousand_tokens_as_in_gensim(n_tokens, falls):
    walks = np.random.default_rng(0).integers(50, size=(n_tokens // 20, 20))
    falling = Word2Vec(walks, epochs=1, workers=1, alpha=0.025, min_alpha=0.0)
    steady = Word2Vec(walks, epochs=1, workers=1, alpha=0.025, min_alpha=0.025)
    assert np.array_equal(falling.wv.vectors, steady.wv.vectors) != falls
