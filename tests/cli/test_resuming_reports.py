"""What a resumed run, and `w2v info`, say about a checkpoint."""

import logging
import shutil
from pathlib import Path

import pytest

import w2v
from w2v.training import checkpoints
from w2v.training.trainable import place_in_run

DATA = Path(__file__).parents[1] / "data"
RESUMING = ["--epochs", 4, "--dim", 8, "--threads", 1, "--checkpoint", "state.w2v", "--resume", "-o", "model.w2v"]


@pytest.fixture
def stops_after_two_epochs(monkeypatch):
    """Write a checkpoint after each epoch, and fail after the second."""
    save = checkpoints.Checkpoints.save

    def save_and_stop(self, epoch, *others):
        save(self, epoch, *others)
        if epoch.index == 2:
            raise OSError("the power failed")

    monkeypatch.setattr(checkpoints.Checkpoints, "due", lambda _: True)
    monkeypatch.setattr(checkpoints.Checkpoints, "save", save_and_stop)


@pytest.mark.parametrize("model", ["auto", "cbow", "doc2vec", "classifier"])
def test_the_commands_say_how_far_a_run_had_come(model, run, text_file, labelled_file, stops_after_two_epochs):
    command = ["classify", "train", labelled_file] if model == "classifier" else ["train", text_file, "--model", model]
    assert "Resuming" not in run(*command, *RESUMING, fails=True)
    assert "UNFINISHED: saved after epoch 2 of 4" in run("info", "state.w2v")

    printed = run(*command, *RESUMING)
    assert "Resuming state.w2v after epoch 2 of 4." in printed
    assert "words/s)." not in printed
    assert "checkpoint" not in run("info", "model.w2v")
    assert "finished after epoch 4 of 4" in run("info", "state.w2v")
    assert "nothing left to train" in run(*command, *RESUMING)
    assert run(*command, *RESUMING, "--quiet") == ""


def test_the_classes_log_where_they_resume(sentences, tmp_path, caplog, stops_after_two_epochs):
    settings = {"vector_size": 8, "epochs": 4, "workers": 1, "checkpoint": tmp_path / "state.w2v", "resume": True}
    with pytest.raises(OSError, match="power"):
        w2v.Word2Vec(sentences, **settings)
    with caplog.at_level(logging.INFO):
        w2v.Word2Vec(sentences, **settings)
    assert "state.w2v after epoch 2 of 4." in caplog.text


def test_a_checkpoint_of_the_first_release_is_marked(run):
    shutil.copy(DATA / "version1-classifier-checkpoint.w2v", "state.w2v")
    assert "UNFINISHED: saved after epoch 1 of 5" in run("info", "state.w2v")


def test_a_place_within_an_epoch():
    state = w2v.load(DATA / "version1-classifier-checkpoint.w2v").checkpoint_state
    state["epoch"]["turn"] = 399
    assert place_in_run(state) == "within epoch 2 of 5"
    state["epoch"]["chunks"] = 400
    assert place_in_run(state) == "at 99% of epoch 2 of 5"
