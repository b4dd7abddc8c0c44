"""Unfinished checkpoints that w2v 0.1 wrote after the first epoch of the commands below."""

import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest

import w2v

DATA = Path(__file__).parents[1] / "data"
RESUMING = ["--threads", 1, "--checkpoint", "state.w2v", "--resume", "-q", "-o", "model.w2v"]
CLASSIFY = ["classify", "train", "labelled.txt", "--dim", 32, *RESUMING]
TRAIN = ["train", "prose.txt", "--prepare", "--phrases", "--dim", 2, *RESUMING]


def labelled_text():
    """Enough tokens that a new run would train in a subspace."""
    lines = [f"__label__{label} {' '.join(words * 4)}\n" for label, words in enumerate(["ab", "bc", "cde"])]
    return "".join(lines) * 8000


def prose():
    """Each word has a usual neighbour, and some have a letter that the first rules spell otherwise."""
    syllables = ["ka", "lom", "stri", "u", "ße", "brant", "pe", "nor"]
    words = ["".join(parts) for parts in itertools.product(syllables, repeat=3)]
    lines = []
    for step in range(1, 9):
        for first in range(len(words)):
            pair = "the end" if first % 50 == 0 else ""
            lines.append(f"{words[first].title()} {words[(first + step) % len(words)]} {pair}.\n")
    return "".join(lines)


def test_a_classifier_goes_on_with_whole_rows_and_its_own_settings(run):
    Path("labelled.txt").write_text(labelled_text())
    shutil.copy(DATA / "version1-classifier-checkpoint.w2v", "state.w2v")
    first_epoch = w2v.load("state.w2v").history
    run(*CLASSIFY)

    model = w2v.load("model.w2v")
    assert (model.lr, len(model.history)) == (0.1, 5)
    assert model.history[:1] == first_epoch
    assert model.predictor().basis is None
    assert model.score("labelled.txt") == 1
    assert w2v.Classifier(dim=32, epochs=1).fit("labelled.txt").predictor().basis is not None


def test_the_flags_that_the_error_names_resume_a_word_model(run):
    Path("prose.txt").write_text(prose(), encoding="utf-8")
    shutil.copy(DATA / "version1-auto-checkpoint.w2v", "state.w2v")
    first_epoch = w2v.load("state.w2v").history
    _, flags, _, keywords, _ = run(*TRAIN, fails=True).split("`")
    assert flags.startswith("--word-rules 1 --phrase-scoring default --model cbow --subwords --polish")
    run(*TRAIN, *flags.split())
    model = w2v.load("model.w2v")
    assert model.history[:1] == first_epoch

    shutil.copy(DATA / "version1-auto-checkpoint.w2v", "state.w2v")
    first_call = {"prepare": True, "vector_size": 2, "workers": 1, "verbose": False}
    again = w2v.train("prose.txt", checkpoint="state.w2v", resume=True, **first_call, **eval(f"dict({keywords})"))
    np.testing.assert_array_equal(again.wv.vectors, model.wv.vectors)


def test_a_checkpoint_of_this_release_is_not_blamed_on_the_defaults(text_file, tmp_path):
    resuming = {"prepare": True, "checkpoint": tmp_path / "state.w2v", "resume": True, "verbose": False}
    w2v.train(text_file, "skipgram", epochs=1, **resuming)
    with pytest.raises(ValueError, match=r"the epochs changed .* to start again$"):
        w2v.train(text_file, "skipgram", epochs=2, **resuming)
