"""The same calls give the same answers as in gensim."""

import inspect

import gensim.models
import gensim.utils
import numpy as np
import pytest
from gensim.test.utils import datapath, lee_corpus_list
from hypothesis import given
from hypothesis import strategies as st

import w2v
from w2v import KeyedVectors, Word2Vec
from w2v.vectors import search


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    theirs = gensim.models.Word2Vec(lee_corpus_list, vector_size=21, sg=1, hs=1, workers=1, min_count=3)
    theirs.save(path := str(tmp_path_factory.mktemp("gensim") / "model"))
    return w2v.load(path), theirs


def assert_alike(ours, theirs):
    if isinstance(theirs, list | tuple):
        assert len(ours) == len(theirs)
        for a, b in zip(ours, theirs, strict=True):
            assert_alike(a, b)
    elif isinstance(theirs, str | dict):
        assert ours == theirs
    else:
        np.testing.assert_allclose(ours, theirs, atol=3e-6, rtol=1e-5)


QUERIES = [
    lambda wv: wv.most_similar("war"),
    lambda wv: wv.most_similar(["war", "police"], ["the"], topn=3, restrict_vocab=200),
    lambda wv: wv.most_similar([("war", 2.0), (wv["police"], -0.5)], clip_start=20, clip_end=900),
    lambda wv: wv.most_similar(5, topn=None),
    lambda wv: wv.most_similar(negative="war", topn=4),
    lambda wv: wv.most_similar_cosmul(["war", "police"], ["the"]),
    lambda wv: wv.similar_by_vector(wv["war"] + wv["the"]),
    lambda wv: (wv.similarity("war", "the"), wv.distance("war", "the"), wv.n_similarity(["war", "?"], ["of", "the"])),
    lambda wv: (wv.distances("war"), wv.distances(wv["of"], ["war", "the"])),
    lambda wv: (wv.closer_than("war", "police"), wv.rank("war", "police")),
    lambda wv: (wv.doesnt_match(["war", "police", "the", "?"]), wv.rank_by_centrality(["war", "police", "the"])),
    lambda wv: (wv.most_similar_to_given("war", ["police", "the"]), wv.relative_cosine_similarity("war", "police")),
    lambda wv: wv.get_mean_vector(["war", "?", "the"], [1, 5, -2], post_normalize=True),
    lambda wv: (wv[["war", 3]], wv.get_vector("war", norm=True), wv.get_normed_vectors(), wv.norms),
    lambda wv: wv.vectors_for_all(["war", "?", "of", "war"], copy_vecattrs=True).get_vecattr("of", "count"),
    lambda wv: wv.evaluate_word_analogies(datapath("questions-words.txt")),
    lambda wv: wv.evaluate_word_analogies(datapath("questions-words.txt"), 900, False, True),
    lambda wv: wv.evaluate_word_pairs(datapath("wordsim353.tsv")),
    lambda wv: wv.evaluate_word_pairs(datapath("simlex999.txt"), dummy4unknown=True, restrict_vocab=1000),
]


@pytest.mark.parametrize("query", QUERIES, ids=range(len(QUERIES)))
def test_queries(models, query):
    assert_alike(query(models[0].wv), query(models[1].wv))


def test_model_predictions(models):
    ours, theirs = models
    assert_alike(ours.predict_output_word(["war", "the", "?"]), theirs.predict_output_word(["war", "the", "?"]))
    text = [["the", "war"], [], ["police", "?", "said", "the", "man"], ["war"]]
    for ours.sg in 0, 1:
        theirs.sg = ours.sg
        np.testing.assert_allclose(ours.score(text), theirs.score(text, 4), rtol=0.02)


@pytest.mark.parametrize("settings", [{}, {"max_final_vocab": 500}, {"sorted_vocab": 0, "min_count": 20}], ids=str)
def test_vocabulary(settings):
    found = []
    for model in Word2Vec(**settings), gensim.models.Word2Vec(**settings):
        model.build_vocab([*lee_corpus_list[:200], []])
        model.build_vocab(lee_corpus_list[200:], update=True, keep_raw_vocab=True)
        counts = model.wv.expandos["count"].tolist()
        found.append((model.wv.index_to_key, counts, model.corpus_count, model.corpus_total_words, model.raw_vocab))
    assert found[0] == found[1]


@pytest.mark.parametrize("name", ["Word2Vec", "FastText", "KeyedVectors", "Phrases"])
def test_constructors_take_gensims_arguments_and_defaults(name):
    ours, theirs = (inspect.signature(getattr(module, name)).parameters for module in (w2v.models, gensim.models))
    assert [(p.name, p.default) for p in ours.values()][: len(theirs)] == [(p.name, p.default) for p in theirs.values()]


@given(st.text(), st.booleans())
def test_simple_preprocess(text, deacc):
    assert w2v.utils.simple_preprocess(text, deacc, 1) == gensim.utils.simple_preprocess(text, deacc, 1)


@pytest.mark.parametrize("dim", [1, 7, 16, 100, 300])
def test_cosines_match_numpy(build, dim, monkeypatch):
    monkeypatch.setattr(search, "BYTES_PER_THREAD", 1000)
    vectors = np.random.default_rng(0).normal(size=(37, dim))
    expected = vectors @ vectors[1] / np.linalg.norm(vectors, axis=1) / np.linalg.norm(vectors[1])
    vectors[5] = expected[5] = 0
    for rows in vectors, vectors.astype("f4"):
        np.testing.assert_allclose(search.cosines(rows, rows[1]), expected, atol=1e-6)


def test_a_batch_of_queries_is_like_a_loop(models, monkeypatch):
    monkeypatch.setattr(search, "BLOCK_ROWS", 300)
    monkeypatch.setattr(search, "BLOCK_QUERIES", 2)
    wv = models[0].wv
    queries = ["war", ["police", ("the", -1)], wv["of"], "said", 7]
    assert_alike(wv.most_similar_batch(queries, 4), [wv.most_similar(query, topn=4) for query in queries])


def test_analogies_by_multiplying(models, tmp_path):
    wv = models[0].wv
    questions = [
        (*words, wv.most_similar_cosmul(words[1:], words[:1])[0][0])
        for words in zip(*[iter(wv.index_to_key[:150])] * 3, strict=True)
    ]
    (tmp_path / "a").write_text(": all\n" + "".join(" ".join(words) + "\n" for words in questions))
    assert wv.evaluate_word_analogies(tmp_path / "a", similarity_function="most_similar_cosmul")[0] == 1


def test_answers_follow_every_change_to_the_vectors():
    wv = KeyedVectors.from_arrays(["a", "b", "c"], np.float32([[1, 0], [1, 1], [0, 1]]))
    assert wv.most_similar("a")[0][0] == "b"
    wv["c"] = [5, 0]
    assert wv.most_similar("a")[0] == ("c", 1)
    wv.vectors[2] *= -3
    assert wv.most_similar("a", topn=99) == [("b", pytest.approx(0.5**0.5)), ("c", -1)]


def test_an_absent_integer_key_is_not_a_row_number():
    wv = KeyedVectors.from_arrays([10, 0, (1, 2)], np.eye(3, dtype="f4"))
    assert (wv[0].tolist(), wv[np.int64(10)].tolist(), wv[1, 2].tolist()) == ([0, 1, 0], [1, 0, 0], [0, 0, 1])
    assert 1 not in wv
    with pytest.raises(KeyError):
        wv[1]


def test_adding_vectors():
    wv = KeyedVectors(2, count=2)
    assert [wv.add_vector(key, [i, i]) for i, key in enumerate("abc")] == [0, 1, 2]
    wv.add_vectors(["a", "d", "d"], [[9, 9], [3, 3], [4, 4]], extras={"weight": [1, 0.5, 2]})
    assert (wv.index_to_key, wv.vectors[:, 0].tolist()) == (list("abcd"), [0, 1, 2, 3])
    assert wv.get_vecattr("d", "weight") == 0.5
    with pytest.raises(ValueError, match="shape"):
        wv["e"] = [1, 2, 3]
    assert len(wv) == 4


def test_intersecting_pretrained_vectors_locks_them(sentences, tmp_path):
    model, word = Word2Vec(vector_size=2), sentences[0][0]
    model.build_vocab(sentences)
    (tmp_path / "a.vec").write_text(f"2 2\n{word} 1 2\nother 3 4\n")
    model.wv.intersect_word2vec_format(tmp_path / "a.vec")
    model.train(sentences, total_examples=1, epochs=1)
    assert (model.wv[word].tolist(), len(model.wv)) == ([1, 2], 96)


def test_word_movers_distance():
    wv = KeyedVectors.from_arrays(list("abcd"), np.float32([[0, 0], [10, 0], [0, 3], [10, 4]]))
    assert wv.wmdistance(["a", "a", "b", "?"], ["d", "c", "c"], norm=False) == pytest.approx(2 / 3 * 3 + 1 / 3 * 4)
    assert wv.wmdistance(["a"], ["?"]) == float("inf")


def test_gensim_3_names_point_to_todays():
    with pytest.raises(TypeError, match="'vector_size'"):
        w2v.FastText(size=5)
    with pytest.raises(AttributeError, match="key_to_index"):
        _ = Word2Vec().wv.vocab
    with pytest.raises(AttributeError, match=r"wv\.most_similar"):
        Word2Vec().most_similar("a")


def test_overriding_a_hook_that_is_never_called_is_an_error():
    with pytest.raises(TypeError, match="overrides _do_train_job"):
        type("Walker", (Word2Vec,), {"_do_train_job": lambda *_: None})
