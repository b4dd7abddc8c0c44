"""Vectors that programs edit, share between threads, or ask with raw text."""

import copy
import io
import itertools
import pickle
import sys
import threading

import numpy as np
import pytest

import w2v
from w2v.text.preparation import Preparation
from w2v.vectors.embedding import Embedding
from w2v.vectors.keyed import KeyedVectors
from w2v.vectors.subword import FastTextKeyedVectors

TREES = ["oak", "elm", "ash", "yew"]
COUNTS = dict(zip(TREES, [40, 30, 20, 10], strict=True))


def reopened(saveable):
    stream = io.BytesIO()
    saveable.save(stream)
    stream.seek(0)
    return type(saveable).load(stream)


def trees(kind):
    """As they are after loading, with the dict and the subwords' means still to be computed."""
    wv = KeyedVectors(4) if kind == "plain" else FastTextKeyedVectors(4, 2, 3, 50)
    wv.add_keys(TREES, seed=1)
    for key, count in COUNTS.items():
        wv.set_vecattr(key, "count", count)
    wv = reopened(wv)
    if kind != "plain":
        wv.adjust_vectors()
    return wv


@pytest.fixture(params=["plain", "subword"])
def kind(request):
    return request.param


def assert_holds(wv, keys, original):
    assert wv.index_to_key == keys
    assert wv.key_to_index == {key: row for row, key in enumerate(keys)}
    np.testing.assert_allclose(wv.vectors, original[keys], atol=1e-6)
    assert wv.expandos["count"].tolist() == [COUNTS[key] for key in keys]
    if isinstance(wv, FastTextKeyedVectors):
        wv.adjust_vectors()
        np.testing.assert_allclose(wv.vectors, original[keys], atol=1e-6)


def test_assigning_the_list_of_keys_leaves_lookups_alone(kind):
    wv = trees(kind)
    original = trees(kind)
    wv.index_to_key = ["elm", "yew"]
    assert wv["yew"].tolist() == original["yew"].tolist()
    assert wv.most_similar("yew") == [("elm", pytest.approx(original.similarity("elm", "yew"), abs=1e-6))]
    assert_holds(reopened(wv), ["elm", "yew"], original)
    assert len(wv.vectors) == 4


def edit(wv, name, keys, in_place):
    rows = [TREES.index(key) for key in keys]
    if name == "index_to_key":
        if in_place:
            wv.index_to_key[:] = keys
        else:
            wv.index_to_key = list(keys)
    elif name == "key_to_index":
        if in_place:
            wv.key_to_index.clear()
        else:
            wv.key_to_index = {}
        wv.key_to_index.update({key: row for row, key in enumerate(keys)})
    else:
        array = wv.expandos["count"] if name == "count" else getattr(wv, name)
        if in_place and len(rows) == len(array):
            array[:] = array[rows]
        elif name == "count":
            wv.expandos["count"] = array[rows]
        else:
            setattr(wv, name, array[rows])


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("keys", [["yew", "elm"], ["oak", "elm"], ["yew", "oak", "ash", "elm"]])
def test_edits_in_any_order_keep_each_key_its_rows(kind, keys, in_place):
    original = trees(kind)
    needed = ["index_to_key", "key_to_index", "vectors"]
    extras = [[], ["count"]] if kind == "plain" else [[], ["count"], ["vectors_vocab"]]
    for extra in extras:
        for names in itertools.permutations(needed + extra):
            wv = trees(kind)
            for name in names:
                edit(wv, name, keys, in_place)
            np.testing.assert_allclose(wv[keys], original[keys], atol=1e-6)
            assert [wv.get_vecattr(key, "count") for key in keys] == [COUNTS[key] for key in keys]
            assert_holds(reopened(wv), keys, original)


def test_every_copy_and_export_follows_an_edit(kind, tmp_path):
    wv = trees(kind)
    original = trees(kind)
    keys = ["yew", "elm"]
    for name in "vectors", "index_to_key", "key_to_index":
        edit(wv, name, keys, in_place=False)
    assert_holds(wv.prune(), keys, original)
    assert_holds(wv.vectors_for_all(keys, copy_vecattrs=True), keys, original)
    assert_holds(pickle.loads(pickle.dumps(wv)).settled(), keys, original)
    wv.save_word2vec_format(tmp_path / "a.vec", tmp_path / "counts")
    assert (tmp_path / "counts").read_text() == "elm 30\nyew 10\n"
    np.testing.assert_allclose(w2v.load(tmp_path / "a.vec")[keys], original[keys], atol=1e-6)
    wv.add_vectors(["fir"], np.ones((1, 4)))
    assert wv.expandos["count"].tolist() == [10, 30, 0]
    assert reopened(wv)["fir"].tolist() == [1, 1, 1, 1]


def test_counts_that_are_set_after_an_edit_stay(kind):
    wv = trees(kind)
    for name in "vectors", "index_to_key", "key_to_index":
        edit(wv, name, TREES[::-1], in_place=False)
    wv.set_vecattr("oak", "count", 7)
    assert reopened(wv).expandos["count"].tolist() == [10, 20, 30, 7]


def test_locks_follow_their_keys(kind):
    wv = trees(kind)
    wv.freeze(["yew"])
    wv = reopened(wv)
    for name in "vectors", "index_to_key", "key_to_index":
        edit(wv, name, ["yew", "elm"], in_place=False)
    wv.add_vectors(["fir"], np.ones((1, 4)))
    assert reopened(wv).vectors_lockf.tolist() == [0, 1, 1]


def test_renamed_keys_keep_their_rows():
    wv = trees("plain")
    wv.index_to_key = [key.upper() for key in TREES]
    wv.key_to_index = {key: row for row, key in enumerate(wv.index_to_key)}
    wv.key_to_index["quercus"] = 0
    loaded = reopened(wv)
    assert loaded.get_vecattr("ELM", "count") == 30
    assert loaded["quercus"].tolist() == loaded["OAK"].tolist() == trees("plain")["oak"].tolist()


def test_rows_added_by_hand(kind):
    wv = trees(kind)
    wv.key_to_index["fir"] = 4
    wv.index_to_key.append("fir")
    with pytest.raises(ValueError, match=r"'fir'.*resize_vectors"):
        reopened(wv)
    wv.vectors = np.vstack([wv.vectors, np.ones((1, 4), np.float32)])
    loaded = reopened(wv)
    if kind == "subword":
        loaded.adjust_vectors()
    np.testing.assert_allclose(loaded["fir"], 1, atol=1e-6)
    assert loaded.expandos["count"].tolist() == [40, 30, 20, 10, 0]


def test_narrowed_vectors_are_saved(kind):
    wv = trees(kind)
    original = trees(kind)
    if kind == "subword":
        wv.vectors_ngrams = wv.vectors_ngrams[:, :2]
        with pytest.raises(ValueError, match="give all three the same"):
            reopened(wv)
        wv.vectors_vocab = wv.vectors_vocab[:, :2]
        np.testing.assert_allclose(reopened(wv)["oaks"], original["oaks"][:2], atol=1e-6)
    wv.vectors = wv.vectors[:, :2]
    loaded = reopened(wv)
    assert loaded.vector_size == 2
    assert loaded["yew"].tolist() == original["yew"][:2].tolist()


def test_vectors_that_gensim_saved_after_an_edit_open(tmp_path):
    theirs = pytest.importorskip("gensim.models").KeyedVectors(4)
    theirs.add_vectors(TREES, np.eye(4))
    theirs.index_to_key = ["elm", "yew"]
    theirs.vectors = theirs.vectors[:, 1:]
    theirs.save(str(tmp_path / "a.kv"))
    ours = w2v.load(tmp_path / "a.kv")
    assert ours.vectors.tolist() == theirs[["elm", "yew"]].tolist()


def test_save_refuses_what_load_would(tmp_path):
    path = tmp_path / "a.w2v"
    path.write_bytes(b"old")
    phrases = w2v.Phrases([TREES], min_count=1)
    quantized = trees("plain").quantize()
    quantized.vectors.norms = quantized.vectors.norms[:3]
    for saveable, ignore in (trees("plain"), "vectors"), (phrases, "threshold"), (quantized, ()):
        with pytest.raises(ValueError, match="would not open|cannot be ignored"):
            saveable.save(path, ignore=ignore)
    assert path.read_bytes() == b"old"


def test_a_refused_addition_changes_nothing(kind):
    wv = trees(kind)
    with pytest.raises(ValueError, match="values of 'count'"):
        wv.add_vectors(["fir", "box"], np.ones((2, 4)), extras={"count": [1]})
    assert_holds(wv, TREES, trees(kind))


def test_a_filter_is_keys_or_a_mask():
    wv = KeyedVectors.from_arrays([str(9 - row) for row in range(10)], np.random.default_rng(0).random((10, 4)))
    mask = np.isin(wv.index_to_key, ["9", "5"])
    for only in mask, mask.tolist(), ["9", "5", "absent"], np.array(["9", "5"]):
        assert {key for key, _ in wv.most_similar("7", only=only)} == {"9", "5"}
        assert {key for key, _ in wv.most_similar_batch(["7"], exclude=only)[0]} == set("0123468")
    for wrong in [9, 5], np.array([9, 5]), 9, [0.5], ["9", True], [np.ones(4)], mask[:3], mask[None]:
        for name in "only", "exclude":
            with pytest.raises((TypeError, ValueError), match="mask"):
                wv.most_similar("7", **{name: wrong})
    numbered = KeyedVectors.from_arrays([9, 5, 7], np.eye(3))
    assert numbered.most_similar(7, exclude=np.array([9, 1])) == [(5, 0)]
    with pytest.raises(TypeError, match="keys are like 9"):
        numbered.most_similar(7, exclude=["9"])


def test_lookups_and_copies_use_the_preparation(kind):
    wv = trees(kind)
    wv.preparation = Preparation(sentences=False)
    assert wv["Oak,"].tolist() == wv[["OAK"]][0].tolist() == wv.vectors_of(["Oak"])[0].tolist() == wv["oak"].tolist()
    assert wv.most_similar("Oak", exclude=["Elm"]) == wv.most_similar("oak", exclude=["elm"])
    assert wv.most_similar_batch(["Oak"] * 9) == wv.most_similar_batch(["oak"] * 9)
    assert wv.get_vecattr("Yew", "count") == 10
    if kind == "subword":
        assert wv["Oaks"].tolist() == wv["oaks"].tolist()
        assert wv.get_sentence_vector("Oak, Elm!").tolist() == wv.get_sentence_vector(["oak", "elm"]).tolist()
    copies = wv.prune(), wv.quantize(), wv.with_precision(16), wv.vectors_for_all(TREES), copy.copy(wv), reopened(wv)
    assert all(other.get_index("Elm") == 1 for other in copies)
    wv.preparation = Preparation(sentences=False, stop_words=["the"])
    assert Embedding(wv).tokenizer(["The Yew, the oak"]).tolist() == [[3, 0]]


def test_lookups_join_phrases():
    wv = KeyedVectors.from_arrays(["lady", "grey", "lady_grey"], np.eye(3))
    wv.preparation = Preparation(sentences=False, phrases=[("_", [], [["lady", "grey"]])])
    assert wv["Lady Grey"].tolist() == wv["lady_grey"].tolist()
    assert wv.most_similar("Lady Grey") == wv.most_similar("lady_grey")


@pytest.mark.parametrize("model_class", [w2v.Word2Vec, w2v.FastText])
def test_sorting_a_model_keeps_each_word_its_rows(model_class):
    model = model_class([TREES[::-1] + TREES[:2]] * 20, vector_size=4, sorted_vocab=0, sample=0, workers=1)
    before = model.wv[TREES]
    outputs = model.output_vectors[TREES]
    model.wv.sort_by_descending_frequency()
    loaded = reopened(model)
    assert loaded.wv.index_to_key == ["elm", "oak", "yew", "ash"]
    assert loaded.wv[TREES].tolist() == before.tolist()
    assert loaded.output_vectors[TREES].tolist() == outputs.tolist()


@pytest.fixture
def quick_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def test_readers_see_whole_vectors_while_keys_are_added(kind, quick_switches):
    wv = trees(kind)
    expected = {word: wv[word] for word in [*TREES, "oaks"] if word in wv}
    done = threading.Event()
    failures = []

    def read():
        try:
            while not done.is_set():
                for word, vector in expected.items():
                    np.testing.assert_allclose(wv[word], vector, atol=1e-6)
                for key, _ in wv.most_similar("oak", topn=1000) + wv.most_similar_batch(["oak"], 1000)[0]:
                    wv.get_vecattr(key, "count")
                reopened(wv)
                wv.prune()
                wv.save_word2vec_format(io.BytesIO())
                wv.export(io.BytesIO(), "numpy")
        except Exception as error:
            failures.append(error)

    readers = [threading.Thread(target=read) for _ in range(2)]
    for reader in readers:
        reader.start()
    for number in range(150):
        wv.add_keys([f"tree{number}"], seed=1)
    done.set()
    for reader in readers:
        reader.join()
    assert not failures
