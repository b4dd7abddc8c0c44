"""Tests that `test_patched_gensim.py` runs under `w2v run`, in a folder of files that the real gensim saved."""

import copy
import logging
import pickle
from pathlib import Path
from unittest import mock

import gensim
import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import FastText, KeyedVectors, Phrases, Word2Vec
from gensim.models.poincare import PoincareModel
from gensim.similarities import SparseTermSimilarityMatrix, WmdSimilarity, WordEmbeddingSimilarityIndex
from gensim.test.utils import common_texts, datapath

import w2v


@pytest.fixture(scope="module")
def saved_vectors():
    return np.load("vectors.npy")


def test_every_way_to_a_class_gives_ours():
    starred = {"__name__": "program"}
    exec("from gensim.models.word2vec import *", starred)
    assert starred["Word2Vec"] is gensim.models.word2vec.Word2Vec is Word2Vec
    assert Word2Vec.__bases__ == (w2v.Word2Vec,)
    assert gensim.models.word2vec.KeyedVectors is KeyedVectors
    assert [getattr(gensim.models.word2vec, name) for name in ["Word2Vec"]] == [Word2Vec]
    assert [getattr(gensim.models, name) for name in ["FastText"]] == [FastText]


def test_a_mock_replaces_a_class_and_gives_it_back():
    with mock.patch("gensim.models.Word2Vec") as mocked:
        assert gensim.models.Word2Vec is mocked
    assert gensim.models.Word2Vec is Word2Vec


def test_gensims_similarities_work_with_our_vectors():
    wv = KeyedVectors(2)
    wv.add_vectors(["cat", "kitten", "tax"], np.array([[1, 0], [0.8, 0.6], [0, 1]]))
    dictionary = Dictionary([wv.index_to_key])
    matrix = SparseTermSimilarityMatrix(WordEmbeddingSimilarityIndex(wv), dictionary)
    soft_cosine = matrix.inner_product(dictionary.doc2bow(["cat"]), dictionary.doc2bow(["kitten"]))
    assert soft_cosine == pytest.approx(0.8**2)
    assert WmdSimilarity([["cat"], ["tax"]], wv)[["cat"]] == pytest.approx([1, 1 / (1 + 2**0.5)])


def test_gensims_topic_tools_work_with_our_phrases_and_vectors():
    texts = list(Phrases(common_texts, min_count=1, threshold=0.1)[common_texts])
    dictionary = Dictionary(texts)
    topics = gensim.models.LdaModel([dictionary.doc2bow(text) for text in texts], 2, dictionary, random_state=0)
    wv = Word2Vec(texts, min_count=1, vector_size=8).wv
    coherence = gensim.models.CoherenceModel(topics, texts=texts, keyed_vectors=wv, coherence="c_w2v", topn=3)
    assert "graph_minors" in wv
    assert -1 <= coherence.get_coherence() <= 1


def test_gensims_annoy_index_accepts_our_classes():
    from gensim.similarities import annoy

    assert annoy.KeyedVectors is KeyedVectors


def test_gensims_doc2vec_trains_saves_and_pickles():
    documents = [gensim.models.doc2vec.TaggedDocument(words, [tag]) for tag, words in enumerate(common_texts)]
    model = gensim.models.Doc2Vec(documents, min_count=1, vector_size=8, workers=1)
    model.save("documents.model")
    for again in gensim.models.Doc2Vec.load("documents.model"), pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        assert np.array_equal(again.dv.vectors, model.dv.vectors)
        assert again.infer_vector(["human"]).shape == (8,)


def test_a_model_on_the_insides_of_gensims_vectors_works():
    PoincareModel([("cat", "animal"), ("dog", "animal")], size=2, negative=1).save("tree.model")
    assert PoincareModel.load("tree.model").kv.distance("cat", "dog") > 0


def test_compress_fasttext_gets_the_class_whose_insides_it_extends():
    package = {"__name__": "compress_fasttext.compress"}
    exec("from gensim.models.fasttext import FastTextKeyedVectors", package)
    assert package["FastTextKeyedVectors"].__module__ == "gensim.models.fasttext"


def test_a_subclass_with_private_hooks_is_told_what_to_do():
    with pytest.raises(TypeError, match="w2v run --keep Word2Vec"):
        type("Walker", (Word2Vec,), {"_do_train_job": None})


def test_gensims_file_opens_as_our_model(saved_vectors):
    model = Word2Vec.load("plain.model")
    assert type(model) is Word2Vec
    assert np.array_equal(model.wv.vectors, saved_vectors)


def test_a_plain_pickle_gives_gensims_own_model(saved_vectors):
    model = pickle.loads(Path("plain.pickle").read_bytes())
    assert type(model).__module__ == "gensim.models.word2vec"
    assert np.array_equal(model.wv.vectors, saved_vectors)
    assert model.train(common_texts, total_examples=len(common_texts), epochs=1)


def test_gensim_opens_the_pickles_that_we_refuse(saved_vectors, caplog):
    model = Word2Vec.load(Path("with_object.model"))
    assert np.array_equal(model.wv.vectors, saved_vectors)
    assert "only gensim can open" in caplog.text


@pytest.mark.parametrize(("cls", "name"), [(Word2Vec, "word2vec_3.3"), (Phrases, "phrases-3.6.0.model")])
def test_a_file_of_gensim_3_becomes_our_model(cls, name):
    """wefe has such a file, and checks the class of what it loads."""
    assert type(cls.load(datapath(name))) is cls


@pytest.mark.parametrize("load", [w2v.load, w2v.Word2Vec.load, w2v.KeyedVectors.load, w2v.Phrases.load])
def test_w2vs_own_names_still_run_no_code(load):
    with pytest.raises(ValueError, match="refused"):
        load("with_object.model")


def test_what_is_no_pickle_keeps_our_error():
    with pytest.raises(ValueError, match="is not a model saved by"):
        FastText.load("vectors.npy")


class Mine(Word2Vec):
    """A program's subclass."""


def test_objects_of_w2vs_classes_count_as_gensims():
    model = FastText(bucket=10)
    assert isinstance(model, Word2Vec) and isinstance(model.wv, KeyedVectors)
    assert not isinstance(model, Mine)
    assert b"patching" not in pickle.dumps(model)
    assert pickle.loads(pickle.dumps(Word2Vec.load)) == Word2Vec.load
    assert model.lifecycle_events == []


def test_a_subclass_opens_the_file_that_gensim_saved_of_it(saved_vectors):
    theirs = pickle.loads(Path("plain.pickle").read_bytes())
    as_subclass = pickle.dumps(theirs, 2).replace(b"gensim.models.word2vec\nWord2Vec\n", b"under_the_patch\nMine\n")
    Path("mine.model").write_bytes(as_subclass)
    model = Mine.load("mine.model")
    assert type(model) is Mine
    assert np.array_equal(model.wv.vectors, saved_vectors)


def test_saving_over_gensims_file_keeps_it(saved_vectors, caplog):
    theirs = pickle.loads(Path("plain.pickle").read_bytes())
    theirs.save("again.model", sep_limit=0)
    for _ in range(2):
        Word2Vec.load("again.model").save("again.model")
    assert caplog.text.count("gensim-again.model") == 1
    assert np.array_equal(type(theirs).load("gensim-again.model").wv.vectors, saved_vectors)
    assert isinstance(gensim.utils.SaveLoad.load("again.model"), w2v.Word2Vec)
    with pytest.raises(ValueError, match=r"is a \.w2v file"):
        type(theirs).load("again.model")


def test_an_old_pickle_on_the_hub_opens():
    with mock.patch("w2v.hub._download", return_value=datapath("word2vec_3.3")):
        assert type(Word2Vec.load("hf://owner/repo/model")) is Word2Vec


@pytest.mark.parametrize("name", ["word2vec", "gensim.models.word2vec"])
def test_keeping_a_module_of_gensim_is_refused(name):
    with pytest.raises(ValueError, match="such as Word2Vec"):
        w2v.patch(keep=name)


def test_gensims_logger_gets_our_records(caplog):
    handler = mock.Mock(level=0)
    with caplog.at_level(logging.INFO, "gensim"), mock.patch.object(logging.getLogger("gensim"), "handlers", [handler]):
        Word2Vec(common_texts, min_count=1, vector_size=8)
    assert handler.handle.called
