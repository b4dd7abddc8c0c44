"""Race fastText at training a classifier on long documents, from the start of the process to the saved model."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from processes import W2V
from timing import Duel, add_rounds_option, positive_integer, report

import w2v

TARGET = 6
EQUAL_ACCURACY = 0.01
THREADS = 2
WORD_NGRAMS = 2
USUAL_DIM = 100
SMALL_DIM = 16  # what `w2v classify train` chooses for up to eight labels

FASTTEXT_PROGRAM = """
import sys

import fasttext

train, out, dim, lr, epochs, word_ngrams, threads = sys.argv[1:]
settings = {"dim": int(dim), "lr": float(lr), "epoch": int(epochs), "wordNgrams": int(word_ngrams)}
fasttext.train_supervised(train, thread=int(threads), verbose=0, **settings).save_model(out)
"""


def train_with_w2v(options: argparse.Namespace, out: Path, dim: int) -> Path:
    """Run `w2v classify train`, and return the model's path."""
    flags = [f"--dim={dim}", f"--lr={options.lr}", f"--epochs={options.epochs}", f"--word-ngrams={WORD_NGRAMS}"]
    command = [*W2V, "classify", "train", str(options.train), "-o", str(out), "-q", f"--threads={THREADS}", *flags]
    subprocess.run(command, check=True)
    return out


def train_with_fasttext(options: argparse.Namespace, out: Path, dim: int) -> Path:
    """Run a program that trains with fastText, and return the model's path."""
    arguments = [options.train, out, dim, options.lr, options.epochs, WORD_NGRAMS, THREADS]
    subprocess.run([sys.executable, "-c", FASTTEXT_PROGRAM, *map(str, arguments)], check=True)
    return out


def accuracy_and_removal(held_out: Path, model: Path) -> float:
    """Return a model's accuracy, and delete its file, so that no run pays for replacing one."""
    accuracy = w2v.load(model).score(held_out)
    model.unlink()
    return accuracy


def duels(options: argparse.Namespace, folder: Path) -> Iterator[Duel]:
    """Race at the same settings: with each format of file, and with fewer dimensions."""
    megabytes = options.train.stat().st_size / 1e6
    judge = partial(accuracy_and_removal, options.held_out)
    for dim, suffix in ((USUAL_DIM, ".w2v"), (USUAL_DIM, ".bin"), (SMALL_DIM, ".w2v")):
        work = f"Train on {megabytes:.0f} MB with word pairs and {dim} dimensions, and save as {suffix}"
        ours = partial(train_with_w2v, options, folder / f"ours{suffix}", dim)
        theirs = partial(train_with_fasttext, options, folder / "theirs.bin", dim)
        yield Duel(work, "fastText", TARGET, EQUAL_ACCURACY).run(ours, theirs, options.rounds, judge)


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="__label__x text lines to train on, of some 5 KB each")
    parser.add_argument("held_out", type=Path, help="more of them, to test on")
    parser.add_argument("--lr", type=float, default=1.0, help="the learning rate (default: %(default)s)")
    parser.add_argument("--epochs", type=positive_integer, default=5, help="(default: %(default)s)")
    add_rounds_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report(duels(options, Path(folder)))


if __name__ == "__main__":
    main()
