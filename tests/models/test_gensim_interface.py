"""The same calls give the same answers as in gensim."""

import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2v
from w2v import Word2Vec

gensim = pytest.importorskip("gensim")
lee_corpus_list = pytest.importorskip("gensim.test.utils").lee_corpus_list


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    theirs = gensim.models.Word2Vec(lee_corpus_list, vector_size=21, sg=1, hs=1, workers=1, min_count=3, epochs=2)
    path = tmp_path_factory.mktemp("gensim") / "model"
    theirs.save(str(path))
    return w2v.load(path), theirs


def test_model_predictions(models):
    ours, theirs = models
    context = ["war", "the", "?"]
    assert dict(ours.predict_output_word(context)) == pytest.approx(dict(theirs.predict_output_word(context)), rel=1e-4)
    text = [["the", "war"], [], ["police", "?", "said", "the", "man"], ["war"]]
    for sg in 0, 1:
        ours.sg = sg
        theirs.sg = sg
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
    def arguments(module):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [(parameter.name, parameter.default) for parameter in parameters]

    theirs = arguments(gensim.models)
    assert arguments(w2v.models)[: len(theirs)] == theirs


def test_fasttext_takes_every_argument_of_word2vec_and_passes_it_on():
    ours = inspect.signature(w2v.FastText).parameters
    for name, parameter in inspect.signature(Word2Vec).parameters.items():
        assert ours[name].default == parameter.default
    given = {"comment": "mine", "compute_loss": True, "context": "left", "shuffle": True, "reproducible": True}
    assert w2v.FastText(**given).settings().items() >= given.items()


def test_a_subclass_sees_the_calls_that_gensims_constructor_makes(sentences):
    calls = []

    class Watched(Word2Vec):
        def build_vocab(self, corpus_iterable=None, **others):
            calls.append("build_vocab")
            super().build_vocab(corpus_iterable, **others)

        def train(self, corpus_iterable=None, **others):
            calls.append("train")
            return super().train(corpus_iterable, **others)

    model = Watched(iter(sentences[:200]), workers=1)
    assert calls == ["build_vocab", "train"]
    assert np.array_equal(model.wv.vectors, Word2Vec(sentences[:200], workers=1).wv.vectors)


@given(st.text(), st.booleans())
def test_simple_preprocess(text, deacc):
    assert w2v.utils.simple_preprocess(text, deacc, 1) == gensim.utils.simple_preprocess(text, deacc, 1)


def test_intersecting_pretrained_vectors_locks_them(sentences, tmp_path):
    model = Word2Vec(vector_size=2)
    word = sentences[0][0]
    model.build_vocab(sentences)
    (tmp_path / "a.vec").write_text(f"2 2\n{word} 1 2\nother 3 4\n")
    model.wv.intersect_word2vec_format(tmp_path / "a.vec")
    model.train(sentences, total_examples=1, epochs=1)
    assert model.wv[word].tolist() == [1, 2]
    assert len(model.wv) == 96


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
