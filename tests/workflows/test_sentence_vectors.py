"""SentenceVectors among scikit-learn, pandas and Arrow."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import w2v
from w2v import KeyedVectors, SentenceVectors
from w2v.settings import SettingError
from w2v.text.preparation import Preparation

PHRASES = [("_", [], [["lady", "grey"]])]


@pytest.fixture
def wv():
    return KeyedVectors.from_arrays(["lady", "grey", "lady_grey"], np.eye(3, dtype=np.float32))


def test_the_error_before_fitting_is_scikit_learns(wv):
    with pytest.raises(NotFittedError):
        SentenceVectors(wv).transform(["lady"])
    with pytest.raises(NotFittedError):
        SentenceVectors(wv).get_feature_names_out()


def test_a_fit_that_fails_changes_nothing(wv):
    transformer = SentenceVectors(wv, weighting="tfidf")
    with pytest.raises(TypeError):
        transformer.fit(["lady", ["grey"]])
    with pytest.raises(NotFittedError):
        transformer.transform(["lady"])
    before = transformer.fit(["lady", "lady grey"]).transform(["lady grey"])
    with pytest.raises(TypeError):
        transformer.fit(["lady", 7, "grey"])
    assert np.array_equal(transformer.transform(["lady grey"]), before)


def test_set_output_survives_cloning_and_keeps_the_index(wv):
    texts = pd.Series(["lady", "grey"], index=[7, 3])
    pipeline = make_pipeline(SentenceVectors(wv), StandardScaler(with_mean=False, with_std=False))
    table = sklearn.clone(pipeline.set_output(transform="pandas")).fit_transform(texts)
    assert table.to_dict("index") == {7: {"w2v0": 1, "w2v1": 0, "w2v2": 0}, 3: {"w2v0": 0, "w2v1": 1, "w2v2": 0}}
    with sklearn.config_context(transform_output="pandas"):
        assert isinstance(SentenceVectors(wv).fit_transform(texts), pd.DataFrame)
        assert isinstance(SentenceVectors(wv).set_output(transform="default").fit_transform(texts), np.ndarray)


@pytest.mark.parametrize("values", [["lady", None, "grey"], [["lady"], None, ["grey"]]])
@pytest.mark.parametrize(
    "holder",
    [
        list,
        iter,
        lambda values: pd.Series(values).tolist(),
        lambda values: [pd.NA if value is None else value for value in values],
        pd.Series,
        pa.array,
        lambda values: pa.chunked_array([values]),
        lambda values: pa.table({"review": values}),
        lambda values: pd.DataFrame({"review": values}),
    ],
)
def test_a_missing_sentence_gets_zeros(wv, holder, values):
    assert SentenceVectors(wv).fit_transform(holder(values)).tolist() == [[1, 0, 0], [0, 0, 0], [0, 1, 0]]


def test_a_table_of_several_columns_is_refused(wv):
    with pytest.raises(TypeError, match="one column"):
        SentenceVectors(wv).fit(pd.DataFrame({"a": [1], "b": [2]}))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"text": ["lady", "grey"]}, "not a dict; choose the texts"),
        ([{"text": "lady"}], "not a dict; choose each record's text"),
        (pd.Series([{"text": "lady"}]), "not a dict; choose each record's text"),
        ([pd.DataFrame({"text": ["lady", "grey"]})], "chunks of a table"),
        ([pd.Series(["lady", "grey"])], "chunks of a table"),
        ([pa.record_batch([["lady"]], names=["text"])], "chunks of a table"),
        ([b"lady"], "not a bytes"),
        ("lady", "list or one column"),
    ],
)
def test_what_is_not_sentences_is_refused(wv, given, message):
    with pytest.raises(TypeError, match=message):
        SentenceVectors(wv).fit(given)
    with pytest.raises(TypeError, match=message):
        SentenceVectors(wv).fit([]).transform(given)


@pytest.mark.parametrize(
    ("name", "value"),
    [("vector_size", 50), ("window", 2), ("epochs", 3), ("min_count", 1), ("model", "glove"), ("seed", 2)],
)
def test_a_setting_of_training_is_refused_with_given_vectors(wv, name, value):
    with pytest.raises(SettingError, match=f"^{name} "):
        SentenceVectors(wv, **{name: value}).fit(["lady"])


def test_the_vectors_own_size_may_be_repeated(wv):
    assert SentenceVectors(wv, vector_size=3).fit_transform(["lady"]).shape == (1, 3)


def test_vectors_are_trained_though_the_first_sentence_is_missing(sentences):
    texts = [None, *map(" ".join, sentences[:200])]
    rows = SentenceVectors(vector_size=4, epochs=1).fit_transform(texts)
    assert rows.shape == (201, 4)
    assert rows.any(axis=1).tolist() == [False] + [True] * 200


def test_items_keep_their_spaces():
    items = KeyedVectors.from_arrays(["oat milk", "tea"], np.eye(2, dtype=np.float32))
    items.preparation = w2v.text.prepare([], item_separator=",").preparation
    assert SentenceVectors(items).fit_transform(["oat milk, tea"]).tolist() == [[0.5, 0.5]]


def test_texts_go_through_the_whole_preparation(wv):
    transformer = SentenceVectors(wv).fit([])
    wv.preparation = Preparation(phrases=PHRASES)
    assert transformer.transform(["Lady Grey!", "Grey, lady"]).tolist() == [[0, 0, 1], [0.5, 0.5, 0]]
    assert transformer.transform([["lady", "grey"]]).tolist() == [[0, 0, 1]]
    wv.preparation = Preparation(tokenize=False, phrases=PHRASES)
    assert transformer.transform(["lady grey", "Grey!"]).tolist() == [[0, 0, 1], [0, 1, 0]]


def test_edited_vectors_are_read_as_they_now_are(wv):
    wv.vectors = wv.vectors[:, :2]
    assert SentenceVectors(wv, weighting="sif").fit(["lady"]).get_feature_names_out().tolist() == ["w2v0", "w2v1"]
