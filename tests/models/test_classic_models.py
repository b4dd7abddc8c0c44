"""What is particular to the count models and the baselines."""

from functools import partial

import numpy as np
import pytest

import w2v
from w2v import counts

train = partial(w2v.train, verbose=False)
LEARNING = {"structured": {"sample": 0}, "glove": {}, "ppmi-svd": {}, "lsa": {}, "brown": {"clusters": 8}}


def topic_of(sentence):
    return sentence[0][0]


@pytest.mark.parametrize("model", LEARNING)
def test_planted_clusters_are_found(build, model, labelled, purity):
    texts, _ = labelled
    trained = train(map(str.split, texts), model, vector_size=8, **LEARNING[model])
    assert purity(trained.wv) > 0.97


@pytest.mark.parametrize("model", [*LEARNING, "random", "one-hot"])
def test_the_command_writes_what_the_function_trains(run, model, text_file, sentences):
    expected = train(sentences, model, workers=1)
    run("train", text_file, "-o", "a.w2v", "--model", model, "--threads", 1)
    run("train", text_file, "-o", "a.vec", "--model", model, "--threads", 1)
    whole = w2v.load("a.w2v")
    assert type(whole) is type(expected)
    for wv in (whole.wv, w2v.load("a.vec")):
        assert wv.index_to_key == expected.wv.index_to_key
        assert np.array_equal(wv.vectors, expected.wv.vectors)


@pytest.mark.parametrize("model", [*LEARNING, "random", "one-hot", "pairs"])
@pytest.mark.parametrize(("corpus", "message"), [([], "corpus is empty"), ([["a", "b"]], "vocabulary is empty")])
def test_too_little_text_is_an_error(model, corpus, message):
    with pytest.raises(ValueError, match=message):
        train(corpus, model)


@pytest.mark.parametrize("model", ["glove", "ppmi-svd", "brown", "structured"])
def test_words_that_never_meet_are_an_error(model):
    with pytest.raises(ValueError, match=r"two words|several words"):
        train([["a"], ["b"]] * 9, model)


def test_a_random_vector_depends_only_on_its_word_and_the_seed(sentences):
    wv = w2v.RandomVectors(sentences, seed=1).wv
    words = wv.index_to_key
    other_corpus = w2v.RandomVectors(sentences[:99:-1], seed=1).wv
    assert np.array_equal(other_corpus[words], wv[words])
    assert np.array_equal(w2v.RandomVectors().vectors_of(words), wv[words])
    other_seed = w2v.RandomVectors(sentences, seed=2).wv
    cosines = (wv[words] * other_seed[words]).sum(axis=1)
    assert np.abs(cosines).max() < 0.4


def test_one_hot_vectors(sentences):
    assert np.array_equal(w2v.OneHot(sentences, drop_first=True).wv.vectors, np.eye(96)[:, 1:])
    with pytest.raises(ValueError, match="sparse"):
        w2v.OneHot([range(30_000)], min_count=1)


def test_lsa_is_the_svd_of_tf_idf(sentences):
    documents = [*sentences[:200], [], ["unknown"]]
    model = w2v.LSA(documents, vector_size=5, min_count=2)
    table = counts.term_document(documents, vocabulary=model.wv.index_to_key)
    matrix = counts.tf_idf(table, normalize=True).toarray()
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    np.testing.assert_allclose(np.abs(model.wv.vectors), np.abs(left[:, :5] * values[:5]), atol=1e-4)
    np.testing.assert_allclose(np.abs(model.dv.vectors), np.abs(right[:5].T * values[:5]), atol=1e-4)


def test_a_saved_lsa_folds_documents_in(sentences, tmp_path):
    documents = [*sentences[:200], [], ["unknown"]]
    w2v.LSA(documents, vector_size=5, min_count=2).save(tmp_path / "a")
    model = w2v.load(tmp_path / "a")
    assert np.array_equal(model.fold_in(map(" ".join, documents)), model.dv.vectors)
    new_document = sentences[999]
    (vector,) = model.fold_in([new_document])
    nearest, _ = model.dv.similar_by_vector(vector)[0]
    assert topic_of(documents[nearest]) == topic_of(new_document)


def test_lsa_must_learn_before_it_folds_in():
    with pytest.raises(RuntimeError, match="call learn"):
        w2v.LSA().fold_in(["a b"])


def test_lsa_has_no_more_dimensions_than_documents(sentences):
    assert w2v.LSA(sentences[:30], min_count=1).vector_size == 30
    with pytest.raises(ValueError, match="at most 30"):
        w2v.LSA(sentences[:30], min_count=1, vector_size=31)


def test_brown_paths_file(run, text_file, tmp_path):
    run("train", text_file, "-o", "paths", "--model", "brown", "--clusters", 8)
    rows = [line.split("\t") for line in (tmp_path / "paths").read_text().splitlines()]
    paths = {bits for bits, _, _ in rows}
    paths_with_topics = {(bits, word[0]) for bits, word, _ in rows}
    assert len(paths) == len(paths_with_topics) == 8
    assert sum(int(count) for _, _, count in rows) == len(text_file.read_text().split())
    assert "only Brown" in run("train", text_file, "-o", "a.paths", fails=True)


def test_a_renamed_word_keeps_its_brown_path_in_a_file(sentences, tmp_path):
    model = w2v.Brown(sentences[:300], clusters=8)
    old_key = model.wv.index_to_key[3]
    path = model.paths[old_key]
    model.wv.index_to_key[3] = "renamed"
    model.wv.key_to_index["renamed"] = model.wv.key_to_index.pop(old_key)
    model.save(tmp_path / "a")
    assert model.paths["renamed"] == path
    assert w2v.load(tmp_path / "a").paths == model.paths
