"""The guidance for programs that were written for gensim."""

import inspect

import pytest

import w2v
from w2v.gensim_names import ARGUMENTS_WITHOUT_EFFECT


@pytest.mark.parametrize(("argument", "advice"), [("size", "called 'vector_size'"), ("windw", "mean 'window'")])
def test_an_unknown_argument_gets_advice(argument, advice):
    with pytest.raises(TypeError, match=advice):
        w2v.Word2Vec(**{argument: 3})


def test_an_old_attribute_gets_advice():
    with pytest.raises(AttributeError, match="use index_to_key"):
        _ = w2v.KeyedVectors(2).index2word


def test_a_hook_that_would_never_run_is_refused():
    with pytest.raises(TypeError, match="overrides _do_train_job"):
        type("Mine", (w2v.FastText,), {"_do_train_job": print})


def test_signatures_name_all_their_arguments_and_those_without_effect():
    model = w2v.Word2Vec
    accepted = set()
    methods = model.build_vocab, model.train, model.score, model.save
    for function in model, *methods, w2v.Doc2Vec, w2v.KeyedVectors, w2v.Phrases:
        parameters = inspect.signature(function).parameters
        assert all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters.values())
        accepted.update(parameters)
    assert accepted >= ARGUMENTS_WITHOUT_EFFECT.keys()


def test_vectors_that_are_taken_for_a_model_say_so():
    with pytest.raises(AttributeError, match=r"leave out \.wv"):
        w2v.KeyedVectors(2).wv  # noqa: B018
