"""A tokeniser that the user brings, through training, saving and loading."""

import copy
import pickle
import sys
from pathlib import Path

import pytest

import w2v
from w2v.text import Preparation, prepare

TEXTS = ["New York|is|big|!", "Paris|is|old|!"] * 10
QUICK = {"vector_size": 4, "epochs": 1, "workers": 1, "verbose": False}


def at_bars(text):
    return text.split("|")


@pytest.fixture
def loaded(tmp_path):
    w2v.train(TEXTS, "cbow", tokenizer=at_bars, **QUICK).save(tmp_path / "model.w2v")
    return w2v.load(tmp_path / "model.w2v")


def test_the_other_steps_apply_to_its_tokens():
    text = "New York|the|Dogs| |a/b|!|http://a.org/X"
    steps = Preparation(tokenizer=at_bars, stem=True, stop_words=["the"])
    assert steps(text) == ["new_york", "dog", "a/b", "http://a.org/X"]
    untouched = Preparation(tokenizer=at_bars, fold_case=False, punctuation=True)
    assert untouched(text) == ["New_York", "the", "Dogs", "a/b", "!", "http://a.org/X"]
    assert list(prepare(["__label__A b c|d"], tokenizer=at_bars)) == [["__label__A", "b_c", "d"]]
    assert pickle.loads(pickle.dumps(steps))(text) == copy.deepcopy(steps)(text) == steps(text)


def test_what_is_no_tokeniser_is_refused():
    with pytest.raises(TypeError, match="is a function"):
        Preparation(tokenizer="os:system")
    with pytest.raises(TypeError, match="list of strings"):
        Preparation(tokenizer=str.lower)("a b")
    with pytest.raises(TypeError, match="returned a int"):
        Preparation(tokenizer=lambda text: [1])("a b")
    with pytest.raises(ValueError, match="tokenizer would have no effect"):
        Preparation(tokenizer=at_bars, item_separator=",")


def test_a_loaded_model_never_calls_the_function_that_its_file_names(loaded):
    assert loaded.wv["new_york"].shape == (4,)
    with pytest.raises(ValueError, match=r"at_bars.*W2V_TOKENIZER"):
        loaded.wv.preparation("Paris|is")
    with pytest.raises(ValueError, match="W2V_TOKENIZER"):
        w2v.train(TEXTS, "cbow", prepare=True, init=loaded, **QUICK)


def test_a_loaded_model_takes_only_a_tokeniser_that_splits_alike(loaded):
    assert loaded.wv.preparation.with_tokenizer(at_bars)("Paris|is") == ["paris", "is"]
    with pytest.raises(ValueError, match="splits text otherwise"):
        loaded.wv.preparation.with_tokenizer(str.split)
    with pytest.raises(ValueError, match="another tokeniser"):
        w2v.train(TEXTS, "cbow", tokenizer=str.split, init=loaded, **QUICK)
    further = w2v.train(TEXTS, "cbow", tokenizer=at_bars, init=loaded, **QUICK)
    assert further.wv.preparation("New York|is") == ["new_york", "is"]


def test_the_command_line_imports_only_what_the_user_names(run, monkeypatch):
    Path("bar_tokenizer.py").write_text("def split(text):\n    return text.split('|')\n")
    Path("a.txt").write_text("\n".join(TEXTS))
    run("train", "a.txt", "-o", "a.w2v", "--model", "cbow", "--dim", 4, "--tokenizer", "bar_tokenizer:split")
    del sys.modules["bar_tokenizer"]
    assert "tokenizer=bar_tokenizer:split" in run("info", "a.w2v")
    assert "W2V_TOKENIZER" in run("embed", "a.w2v", "a.txt", "-o", "a.npy", fails=True)
    printed = run("similar", "a.w2v", "@unknown", "paris", fails=True)
    assert "W2V_TOKENIZER" in printed
    assert "\nparis " in printed
    assert "bar_tokenizer" not in sys.modules

    monkeypatch.setenv("W2V_TOKENIZER", "builtins:str.split")
    assert "splits text otherwise" in run("embed", "a.w2v", "a.txt", "-o", "a.npy", fails=True)
    monkeypatch.setenv("W2V_TOKENIZER", "bar_tokenizer:split")
    run("embed", "a.w2v", "a.txt", "-o", "a.npy")
    assert "cannot be imported" in run("prepare", "a.txt", "-o", "b.txt", "--tokenizer", "missing:split", fails=True)
