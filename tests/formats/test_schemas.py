"""What the schemas refuse, and what pickles and copies keep."""

import copy
import io
import pickle
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v.files import FormatError
from w2v.formats import native
from w2v.formats.storable import to_saved

SENTENCES = [["new", "york"], ["red", "car"]] * 5
SMALL = {"vector_size": 4, "min_count": 1, "workers": 1, "sample": 0}


class CopiesItsAttributes(w2v.Word2Vec):
    def __getstate__(self):
        attributes = self.__dict__.copy()
        del attributes["unpicklable"]
        return attributes


class RestoresItsAttributes(w2v.Word2Vec):
    def __setstate__(self, state):
        self.__dict__.update(state)
        self.restored = True


@pytest.fixture
def model():
    return w2v.Word2Vec(SENTENCES, **SMALL)


def reloaded(saved):
    stream = io.BytesIO()
    native.write(stream, saved)
    return w2v.Word2Vec.load(io.BytesIO(stream.getvalue()))


def test_a_missing_field_gets_its_default_or_is_named(model):
    saved = to_saved(model)
    del saved.state["context"]
    assert reloaded(saved).context == "both"
    del saved.state["wv"]
    with pytest.raises(FormatError, match="lacks wv"):
        reloaded(saved)


def test_a_field_of_the_wrong_type_is_neither_read_nor_written(model, tmp_path):
    model.alpha = "fast"
    with pytest.raises(FormatError, match="alpha should be a number"):
        reloaded(to_saved(model))
    with pytest.raises(ValueError, match="would not open"):
        model.save(tmp_path / "a.w2v")
    assert not (tmp_path / "a.w2v").exists()


def test_a_needed_field_cannot_be_ignored(model):
    with pytest.raises(ValueError, match="without vectors"):
        model.save(io.BytesIO(), ignore=["vectors"])


def test_a_pickle_keeps_added_attributes_and_shared_parts(model):
    model.origin = Path("corpus.txt")
    model.notes = {"model": model}
    restored, vectors = pickle.loads(pickle.dumps((model, model.wv)))
    assert restored.origin == model.origin
    assert restored.notes["model"] is restored
    assert restored.wv is vectors


def test_only_a_deep_copy_has_its_own_weights(model):
    assert copy.copy(model).syn1neg is model.syn1neg
    assert not np.shares_memory(copy.deepcopy(model).wv.vectors, model.wv.vectors)


@pytest.mark.parametrize("subclass", [CopiesItsAttributes, RestoresItsAttributes])
def test_a_subclass_may_have_its_own_pickling(subclass):
    model = subclass(SENTENCES, **SMALL)
    model.unpicklable = None
    restored = pickle.loads(pickle.dumps(model))
    assert type(restored) is subclass
    for one in model, restored:
        one.train(SENTENCES, total_examples=len(SENTENCES), epochs=1)
    assert np.array_equal(restored.wv.vectors, model.wv.vectors)
    restored.save(io.BytesIO())
