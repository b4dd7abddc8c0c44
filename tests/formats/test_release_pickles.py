"""Pickles that release 0.1.0 made open whole, and their objects go on working."""

import copy
import io
import json
import pathlib
import pickle
import pickletools
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pickle_cases
import pytest
from pickle_cases import CASES, LABELS, SENTENCES, TEXTS, flattened

import w2v
from w2v.formats.saveable import Saveable

ARCHIVE = Path(__file__).parents[1] / "data" / "release-pickles.zip"
with zipfile.ZipFile(ARCHIVE) as archive:
    PICKLES = {name: archive.read(name) for name in archive.namelist()}
ANSWERS = json.loads(PICKLES.pop("answers.json"))
WORD_MODELS = [
    "before_training",
    "both_losses",
    "cbow",
    "position_weights",
    "prepared_model",
    "skipgram_hs",
    "splitter",
    "structured",
    "subclass",
    "subwords",
]
NOT_FOR_FILES = {"before_vocabulary", "phrases_scorer", "splitter", "subclass", "vectors_subclass"}

pytestmark = pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")


@pytest.fixture(autouse=True)
def paths_of_this_system(monkeypatch):
    """Some of the pickles hold a path of Linux, which Python cannot make on Windows."""
    if sys.platform == "win32":
        monkeypatch.setattr(pathlib, "PosixPath", pathlib.WindowsPath)


@pytest.fixture(autouse=True)
def among_the_files(tmp_path, monkeypatch):
    pickle_cases.write_files(tmp_path)
    monkeypatch.chdir(tmp_path)


def opened(name):
    return pickle.loads(PICKLES[f"{name}.pickle"])


def assert_answers(name, restored):
    _, ask = CASES[name]
    for found, expected in zip(flattened(ask(restored)), ANSWERS[name], strict=True):
        if isinstance(expected, float):
            assert found == pytest.approx(expected, rel=1e-4, abs=1e-5)
        else:
            assert found == expected


@pytest.mark.parametrize("member", PICKLES)
def test_the_object_answers_as_it_did(member):
    name, maker = member.split(".")
    if maker == "joblib":
        restored = pytest.importorskip("joblib").load(io.BytesIO(PICKLES[member]))
    else:
        restored = pickle.loads(PICKLES[member])

    assert_answers(name, restored)
    assert_answers(name, pickle.loads(pickle.dumps(restored)))
    assert_answers(name, copy.deepcopy(restored))
    if isinstance(restored, Saveable) and name not in NOT_FOR_FILES:
        restored.save("saved.w2v")
        assert_answers(name, w2v.load("saved.w2v"))


@pytest.mark.parametrize("name", WORD_MODELS)
def test_a_word_model_trains_on(name):
    model = opened(name)
    before = model.wv["cat"].copy()
    more = [[*sentence, "zebra"] for sentence in SENTENCES]

    model.build_vocab(more, update=True)
    model.train(more, total_examples=len(more), epochs=2)

    assert "zebra" in model.wv.key_to_index
    assert not np.array_equal(model.wv["cat"], before)


def test_a_model_without_a_vocabulary_keeps_its_start_and_its_frozen_words():
    model = opened("before_vocabulary")
    model.build_vocab(SENTENCES)
    model.train(SENTENCES, total_examples=len(SENTENCES), epochs=2)
    assert np.array_equal(model.wv["cat"], opened("vectors")["cat"])


def test_classifiers_and_phrases_learn_on():
    classifier = opened("classifier_hs")
    epochs = classifier.epochs_done
    classifier.train(TEXTS, LABELS)
    assert classifier.epochs_done > epochs
    assert opened("classifier_unfitted").fit(TEXTS, LABELS).predict(["cat"])[0] in LABELS

    phrases = opened("phrases")
    phrases.add_vocab(SENTENCES)
    assert phrases.vocab["new_york"] == 2 * len(SENTENCES)


def test_an_index_searches():
    vectors = opened("vectors")
    found = vectors.most_similar("cat", topn=3, indexer=opened("index"))
    assert next(key for key, _ in found if key != "cat") == vectors.most_similar("cat", topn=1)[0][0]


def test_pickles_open_in_a_program_that_has_not_imported_w2v():
    Path("old.pickle").write_bytes(PICKLES["pairs.pickle"])
    Path("new.pickle").write_bytes(pickle.dumps(opened("cbow")))
    for name in "old.pickle", "new.pickle":
        program = f"import pickle; assert 'cat' in pickle.load(open({name!r}, 'rb')).wv"
        subprocess.run([sys.executable, "-c", program], check=True)


def test_the_pickles_of_saveable_objects_name_none_of_our_classes():
    for name in CASES:
        restored = opened(name)
        if isinstance(restored, Saveable):
            arguments = [argument for _, argument, _ in pickletools.genops(pickle.dumps(restored))]
            modules = {text for text in arguments if isinstance(text, str) and text.startswith("w2v.")}
            assert modules == {"w2v.formats.storable"}, name


def test_the_schemas_account_for_every_attribute_of_our_own():
    """Any other would be saved as if a program had added it."""
    for name in CASES.keys() - {"subclass", "vectors_subclass"}:
        restored = opened(name)
        if isinstance(restored, Saveable):
            assert_answers(name, restored)
            assert restored.__getstate__().keys() - restored.schema.fields.keys() == {"$w2v"}, name
