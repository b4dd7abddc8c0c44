"""Looking vectors up with raw text, and from several threads."""

import copy
import io
import sys
import threading

import numpy as np
import pytest

import w2v
from w2v.text.preparation import Preparation
from w2v.vectors import KeyedVectors, as_vectors
from w2v.vectors.embedding import Embedding

TREES = ["oak", "elm", "ash", "yew"]


def test_lookups_and_copies_use_the_preparation(kind, trees, reopened):
    wv = trees()
    wv.preparation = Preparation(sentences=False)
    for vector in (wv["Oak,"], wv[["OAK"]][0], wv.vectors_of(["Oak"])[0]):
        assert vector.tolist() == wv["oak"].tolist()
    assert wv.most_similar("Oak", exclude=["Elm"]) == wv.most_similar("oak", exclude=["elm"])
    assert wv.most_similar_batch(["Oak"] * 9) == wv.most_similar_batch(["oak"] * 9)
    assert wv.get_vecattr("Yew", "count") == 10
    if kind == "subword":
        assert wv["Oaks"].tolist() == wv["oaks"].tolist()
        assert wv.get_sentence_vector("Oak, Elm!").tolist() == wv.get_sentence_vector(["oak", "elm"]).tolist()
    copies = [wv.prune(), wv.quantize(), wv.with_precision(16), wv.vectors_for_all(TREES), copy.copy(wv), reopened(wv)]
    for other in copies:
        assert other.get_index("Elm") == 1
    wv.preparation = Preparation(sentences=False, stop_words=["the"])
    assert Embedding(wv).tokenizer(["The Yew, the oak"]).tolist() == [[3, 0]]


def test_lookups_join_phrases():
    wv = KeyedVectors.from_arrays(["lady", "grey", "lady_grey"], np.eye(3))
    wv.preparation = Preparation(sentences=False, phrases=[("_", [], [["lady", "grey"]])])
    assert wv["Lady Grey"].tolist() == wv["lady_grey"].tolist()
    assert wv.most_similar("Lady Grey") == wv.most_similar("lady_grey")


def test_assigning_changes_the_key_that_reading_finds(trees):
    wv = trees()
    wv.preparation = Preparation(sentences=False)
    wv["Oak"] = np.ones(4)
    wv[["ELM", "Fir"]] = np.full((2, 4), 2)
    assert wv.index_to_key == [*TREES, "Fir"]
    assert wv[["oak", "elm", "Fir"]][:, 0].tolist() == [1, 2, 2]


def test_as_vectors_refuses_what_has_none():
    with pytest.raises(TypeError, match="not list"):
        as_vectors(TREES)


@pytest.fixture
def quick_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def test_readers_see_whole_vectors_while_keys_are_added(trees, reopened, quick_switches):
    wv = trees()
    expected = {word: wv[word] for word in [*TREES, "oaks"] if word in wv}
    done = threading.Event()
    failures = []

    def read():
        for word, vector in expected.items():
            np.testing.assert_allclose(wv[word], vector, atol=1e-6)
        neighbours = wv.most_similar("oak", topn=1000)
        neighbours += wv.most_similar("oak", topn=1000, exclude=["elm"])
        neighbours += wv.most_similar_batch(["oak"], 1000)[0]
        for key, _ in neighbours:
            wv.get_vecattr(key, "count")
        reopened(wv)
        wv.prune()
        wv.save_word2vec_format(io.BytesIO())
        wv.export(io.BytesIO(), "numpy")

    def keep_reading():
        try:
            while not done.is_set():
                read()
        except Exception as error:
            failures.append(error)

    readers = [threading.Thread(target=keep_reading) for _ in range(2)]
    for reader in readers:
        reader.start()
    for number in range(150):
        wv.add_keys([f"tree{number}"], seed=1)
    done.set()
    for reader in readers:
        reader.join()
    assert not failures


def test_a_key_that_is_listed_can_be_looked_up_while_it_is_being_added(trees):
    wv = trees()
    counts = []
    reader = threading.Thread(target=lambda: counts.append(wv.get_vecattr("larch2", "count")))

    class SlowDict(dict):
        def update(self, *arguments):
            assert "larch2" in wv.index_to_key
            reader.start()
            reader.join(0.2)
            super().update(*arguments)

    wv.key_to_index = SlowDict(wv.key_to_index)
    wv.add_vectors(["larch2"], np.ones((1, wv.vector_size)))
    reader.join()
    assert counts == [0]


def test_a_few_lookups_in_loaded_vectors_do_not_build_the_dict(tmp_path):
    keys = [f"w{row}" for row in range(30)]
    w2v.KeyedVectors.from_arrays(keys, np.arange(30, dtype=np.float32)[:, None]).save(tmp_path / "a.w2v")
    loaded = w2v.load(tmp_path / "a.w2v", mmap="r")

    assert loaded["w7"] == [7]
    assert "key_to_index" not in vars(loaded)
    assert [loaded.get_index(key) for key in keys] == list(range(30))
    assert "key_to_index" in vars(loaded)
