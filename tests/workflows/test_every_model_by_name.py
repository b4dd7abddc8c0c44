"""What `w2v.train` does alike for every model."""

import numpy as np
import pytest

import w2v
from w2v.workflows.catalogue import MODELS

OTHER_MODELS = [name for name, kind in MODELS.items() if not kind.implied and name != "doc2vec"]
TEXT_MODELS = ["auto", "skipgram", "cbow", "structured", "doc2vec", "glove", "ppmi-svd", "lsa", "brown", "random"]
SMALL = {"vector_size": 12, "workers": 1, "verbose": False}


@pytest.mark.parametrize("model", TEXT_MODELS)
def test_a_generator_gives_the_lists_vectors(model, sentences):
    from_list = w2v.train(sentences, model, **SMALL).wv
    from_generator = w2v.train((sentence for sentence in sentences), model, **SMALL).wv
    assert np.array_equal(from_list.vectors, from_generator.vectors)


@pytest.mark.parametrize("model", ["pairs", "one-hot", *TEXT_MODELS])
def test_strings_are_not_taken_for_sentences(model):
    with pytest.raises(TypeError, match="tokenise"):
        w2v.train(["hello world", "good day"], model, min_count=1, verbose=False)


@pytest.fixture(scope="module")
def walks():
    """Among nodes of very unequal frequency, whose numbers start at 1,000."""
    rng = np.random.default_rng(0)
    groups = rng.integers(100, size=(300, 1))
    members = (30 ** rng.random((300, 20))).astype(int)
    return 1000 + 30 * groups + members


@pytest.mark.parametrize("model", TEXT_MODELS)
def test_an_absent_integer_is_not_a_row(model, walks, tmp_path):
    more = {"clusters": 5} if model == "brown" else {}
    w2v.train(walks, model, min_count=2, **SMALL, **more).save(tmp_path / "a")
    wv = w2v.load(tmp_path / "a").wv
    assert 3 not in wv
    for ask in (wv.__getitem__, wv.most_similar, wv.get_index):
        with pytest.raises(KeyError):
            ask(3)


@pytest.mark.parametrize("model", OTHER_MODELS)
def test_each_model_refuses_settings_that_it_would_ignore(model):
    with pytest.raises(ValueError, match=f"hs does not apply to the model {model}"):
        w2v.train([["a"]], model, hs=1, verbose=False)
