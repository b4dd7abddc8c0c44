"""Vectors give the answers that gensim's give, and those worked out by hand."""

import numpy as np
import pytest

import w2v
from w2v import KeyedVectors
from w2v.vectors import search

gensim = pytest.importorskip("gensim")
datapath = pytest.importorskip("gensim.test.utils").datapath
lee_corpus_list = pytest.importorskip("gensim.test.utils").lee_corpus_list


@pytest.fixture(scope="module")
def theirs():
    return gensim.models.Word2Vec(lee_corpus_list, vector_size=21, sg=1, hs=1, workers=1, min_count=3, epochs=2).wv


@pytest.fixture(scope="module")
def ours(theirs, tmp_path_factory):
    path = tmp_path_factory.mktemp("gensim") / "vectors"
    theirs.save(str(path))
    return w2v.load(path)


def assert_alike(ours, theirs):
    if isinstance(theirs, list | tuple):
        assert len(ours) == len(theirs)
        for our_part, their_part in zip(ours, theirs, strict=True):
            assert_alike(our_part, their_part)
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
def test_queries(ours, theirs, query):
    assert_alike(query(ours), query(theirs))


@pytest.mark.parametrize("dim", [1, 7, 16, 100, 300])
def test_cosines_match_numpy(build, dim, monkeypatch):
    monkeypatch.setattr(search, "BYTES_PER_THREAD", 1000)
    vectors = np.random.default_rng(0).normal(size=(37, dim))
    expected = vectors @ vectors[1] / np.linalg.norm(vectors, axis=1) / np.linalg.norm(vectors[1])
    vectors[5] = 0
    expected[5] = 0
    for rows in vectors, vectors.astype("f4"):
        np.testing.assert_allclose(search.cosines(rows, rows[1]), expected, atol=1e-6)


def test_a_batch_of_queries_is_like_a_loop(ours, monkeypatch):
    monkeypatch.setattr(search, "BLOCK_ROWS", 300)
    monkeypatch.setattr(search, "BLOCK_QUERIES", 2)
    wv = ours
    queries = ["war", ["police", ("the", -1)], wv["of"], "said", 7]
    assert_alike(wv.most_similar_batch(queries, 4), [wv.most_similar(query, topn=4) for query in queries])


def test_analogies_by_multiplying(ours, tmp_path):
    wv = ours
    lines = [": all"]
    for start in range(0, 150, 3):
        first, second, third = wv.index_to_key[start : start + 3]
        answer, _ = wv.most_similar_cosmul([second, third], [first])[0]
        lines.append(f"{first} {second} {third} {answer}")
    (tmp_path / "a").write_text("\n".join(lines) + "\n")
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
    assert wv[0].tolist() == [0, 1, 0]
    assert wv[np.int64(10)].tolist() == [1, 0, 0]
    assert wv[1, 2].tolist() == [0, 0, 1]
    assert 1 not in wv
    with pytest.raises(KeyError):
        wv[1]


def test_adding_vectors():
    wv = KeyedVectors(2, count=2)
    assert [wv.add_vector(key, [i, i]) for i, key in enumerate("abc")] == [0, 1, 2]
    wv.add_vectors(["a", "d", "d"], [[9, 9], [3, 3], [4, 4]], extras={"weight": [1, 0.5, 2]})
    assert wv.index_to_key == list("abcd")
    assert wv.vectors[:, 0].tolist() == [0, 1, 2, 3]
    assert wv.get_vecattr("d", "weight") == 0.5
    with pytest.raises(ValueError, match="shape"):
        wv["e"] = [1, 2, 3]
    assert len(wv) == 4


def test_word_movers_distance():
    wv = KeyedVectors.from_arrays(list("abcd"), np.float32([[0, 0], [10, 0], [0, 3], [10, 4]]))
    assert wv.wmdistance(["a", "a", "b", "?"], ["d", "c", "c"], norm=False) == pytest.approx(2 / 3 * 3 + 1 / 3 * 4)
    assert wv.wmdistance(["a"], ["?"]) == float("inf")
