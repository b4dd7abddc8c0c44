"""`w2v train` with an encoded corpus, weights, a validation set and a checkpoint."""

import os
import subprocess
import sys
import time

import pytest

import w2v


@pytest.mark.parametrize("model", ["skipgram", "glove", "lsa"])
def test_an_encoded_corpus_stands_in_for_its_text(run, model, text_file, tmp_path):
    flags = ["--model", model, "--threads", 1, "--dim", 8]
    run("encode", text_file, "-o", "corpus.w2v")
    run("train", text_file, "-o", "from_text.vec", *flags)
    run("train", "corpus.w2v", "-o", "from_encoded.vec", *flags)
    assert (tmp_path / "from_encoded.vec").read_bytes() == (tmp_path / "from_text.vec").read_bytes()


@pytest.mark.parametrize("flags", [["--model", "cbow", "--sample", 0], ["--model", "pairs"]], ids=["cbow", "pairs"])
def test_a_file_of_weights_counts_each_line_that_often(run, flags, tmp_path):
    (tmp_path / "corpus.txt").write_text("a b\n\nc d\n")
    (tmp_path / "weights.txt").write_text("50\n2\n")
    run("train", "corpus.txt", "-o", "model.w2v", "--weights", "weights.txt", *flags)
    assert w2v.load("model.w2v").wv.get_vecattr("a", "count") == 50


def test_the_bar_shows_both_losses(run, text_file):
    printed = run("train", text_file, "-o", "model.w2v", "--model", "cbow", "--validation", text_file)
    latest = w2v.load("model.w2v").history[-1]
    assert f"loss {latest['loss']:.4f}, held out {latest['validation_loss']:.4f}" in printed


def test_a_process_that_is_killed_resumes(run, text_file, tmp_path):
    training = ["train", text_file, "--model", "skipgram", "--threads", 1, "--dim", 12, "--epochs", 300, "--sample", 0]
    resumable = [*training, "-q", "-o", "resumed.vec", "--checkpoint", "state.w2v", "--resume"]
    run(*training, "-q", "-o", "whole.vec")

    command = [sys.executable, "-m", "w2v", *map(str, resumable)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not os.path.exists("state.w2v") and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert os.path.exists("state.w2v")
    run(*resumable)

    assert (tmp_path / "resumed.vec").read_bytes() == (tmp_path / "whole.vec").read_bytes()


def test_a_checkpoint_replaces_no_other_file(run, text_file, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    refusals = {"notes.txt": "not a checkpoint", text_file: "also an input", "model.vec": "also an input"}
    for checkpoint, message in refusals.items():
        printed = run("train", text_file, "-o", "model.vec", "--checkpoint", checkpoint, fails=True)
        assert message in printed
    assert os.listdir() == ["notes.txt"]
    assert (tmp_path / "notes.txt").read_text() == "mine"
