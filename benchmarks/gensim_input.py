"""Choosing how gensim reads a text file. Neither `corpus_file` nor token lists is always the quicker."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from corpora import first_tokens, read_lines, write_lines
from timing import quickest

CORPUS_FILE = "corpus_file"
LISTS = "lists"
QUICKEST = "quickest"
TRIAL_TOKENS = 300_000


def add_gensim_option(parser: argparse.ArgumentParser) -> None:
    """Give a script the option --gensim, whose value is for `choose_way`."""
    parser.add_argument(
        "--gensim",
        choices=[QUICKEST, CORPUS_FILE, LISTS],
        default=QUICKEST,
        help=f"how gensim reads a file. By default a trial on the first {TRIAL_TOKENS:,} tokens decides. Making the "
        "lists is part of its time, and they take about 13 times the file's size in memory",
    )


def choose_way(choice: str, corpus: Path, folder: Path, train: Callable[[str, Path], object]) -> str:
    """Return `CORPUS_FILE` or `LISTS`.

    For `QUICKEST`, the start of the corpus is copied into `folder`, and `train(way, start)` is timed on it.
    """
    if choice != QUICKEST:
        return choice
    start = folder / "trial.txt"
    write_lines(first_tokens(read_lines(corpus), TRIAL_TOKENS), start)
    return quickest({way: partial(train, way, start) for way in (CORPUS_FILE, LISTS)})


def matching_rate(way: str, alpha: float, workers: int, epochs: int) -> float:
    """Return the first learning rate that gives w2v the same mean rate as gensim has when it is given `alpha`.

    With `corpus_file`, each of gensim's workers measures its own words against the whole corpus, so its rate falls
    more slowly than it is told. From lists it falls as it should.
    """
    if way != CORPUS_FILE:
        return alpha
    return alpha * (1 + (1 - 1 / workers) / epochs)
