"""Time sentence vectors from raw strings against model2vec. Install it with `pip install 'model2vec>=0.13'`.

Both take the mean of the same word vectors, and model2vec gets the quicker of two tokenizers for whole words. The
libraries split a few words differently, so the result is each side's mean cosine with a plain reference.
"""

from __future__ import annotations

import argparse
import csv
import importlib.util
import logging
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from timing import Duel, add_rounds_option, quickest, report

import w2v
from w2v.text import Preparation
from w2v.vectors import as_vectors

if TYPE_CHECKING:
    from model2vec import StaticModel
    from tokenizers.pre_tokenizers import PreTokenizer

TARGET = 1.5
CALLS_IN_A_ROUND = 10  # one call takes only milliseconds
UNKNOWN = "[UNK]"
WARM_UP = ["The first call builds tables."]

Encoder = Callable[[list[str]], np.ndarray]


def read_strings(path: Path) -> list[str]:
    """Read the first two columns of a .csv file, as of the STS benchmark, or else lines, without any labels."""
    with open(path, encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            return [sentence for row in csv.reader(file) for sentence in row[:2]]
        return [re.sub(r"__label__\S+ ", "", line).strip() for line in file]


def static_model(vectors: w2v.KeyedVectors, splitter: PreTokenizer) -> StaticModel:
    """Return a model2vec model with these vectors, which lowers the case and splits words with `splitter`."""
    from model2vec import StaticModel
    from tokenizers import Tokenizer, models, normalizers

    vocabulary = {word: row for row, word in enumerate([*vectors.index_to_key, UNKNOWN])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token=UNKNOWN))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = splitter
    table = np.vstack([vectors.vectors, np.zeros((1, vectors.vector_size), np.float32)])
    return StaticModel(table, tokenizer, normalize=False)


def model2vec_encoders(vectors: w2v.KeyedVectors) -> dict[str, Encoder]:
    """Return model2vec's encoder with each of two splitters, by name, ready to be timed."""
    from tokenizers.pre_tokenizers import BertPreTokenizer, Whitespace

    encoders = {}
    for splitter in (Whitespace, BertPreTokenizer):
        encode = partial(static_model(vectors, splitter()).encode, max_length=None)
        encode(WARM_UP)
        encoders[splitter.__name__] = encode
    return encoders


def encode_repeatedly(encode: Encoder, strings: list[str]) -> np.ndarray:
    """Encode the strings `CALLS_IN_A_ROUND` times, and return the last result."""
    for _ in range(CALLS_IN_A_ROUND):
        rows = encode(strings)
    return rows


def reference_vectors(vectors: w2v.KeyedVectors, strings: list[str]) -> np.ndarray:
    """Sum the vectors of each string's known words, which are its runs of letters and digits in lower case."""
    sums = np.zeros((len(strings), vectors.vector_size))
    for number, string in enumerate(strings):
        for word in re.findall(r"\w+", string.lower()):
            if word in vectors.key_to_index:
                sums[number] += vectors[word]
    return sums


def mean_cosine(reference: np.ndarray, rows: np.ndarray) -> float:
    """Return the mean cosine of corresponding rows, over those that are not zeros in the reference."""
    judged = reference.any(axis=1)
    products = (reference * rows).sum(axis=1)
    lengths = np.linalg.norm(reference, axis=1) * np.linalg.norm(rows, axis=1)
    cosines = products / np.maximum(lengths, np.finfo(np.float32).tiny)
    return float(cosines[judged].mean())


def duels(vectors: w2v.KeyedVectors, paths: list[Path], rounds: int) -> Iterator[Duel]:
    """Time each file, with vectors that have no saved preparation, as from a .vec file, and with the default one."""
    encoders = model2vec_encoders(vectors)
    for path in paths:
        strings = read_strings(path)
        judge = partial(mean_cosine, reference_vectors(vectors, strings))
        their_ways = {name: partial(encode_repeatedly, encode, strings) for name, encode in encoders.items()}
        splitter = quickest(their_ways)
        for label, preparation in [("no saved preparation", None), ("the default preparation", Preparation())]:
            vectors.preparation = preparation
            transformer = w2v.SentenceVectors(vectors).fit(WARM_UP)
            transformer.transform(WARM_UP)
            ours = partial(encode_repeatedly, transformer.transform, strings)
            work = f"{CALLS_IN_A_ROUND} times the {len(strings):,} strings of `{path.name}`, {label}"
            yield Duel(work, f"model2vec, {splitter}", TARGET).run(ours, their_ways[splitter], rounds, judge)


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vectors", type=Path, help="vectors or a model of lower-case words, without subwords")
    parser.add_argument("strings", nargs="+", type=Path, help="files with a sentence on each line, or .csv with two")
    add_rounds_option(parser)
    options = parser.parse_args()
    if importlib.util.find_spec("model2vec") is None:
        parser.error("the peer is missing; run pip install 'model2vec>=0.13'")
    logging.getLogger("w2v").setLevel(logging.ERROR)  # every call would warn of the strings without a known word
    report(duels(as_vectors(w2v.load(options.vectors)), options.strings, options.rounds))


if __name__ == "__main__":
    main()
