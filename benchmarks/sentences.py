"""Time sentence vectors from raw strings against model2vec. Install it with `pip install 'model2vec>=0.13'`.

Both take the mean of the same word vectors. The libraries split a few words differently, so the result is each side's
mean cosine with a plain reference. Both are quicker on words that they have seen, so each round opens the vectors
anew, and its first call on the strings has a row of its own. The peer has built its table of the vocabulary by then,
while w2v adds words as they come, so another row times both from the loaded vectors to the first result. The default
weighting does more work than the peer's mean, and has a row too; its vectors are not meant to equal the reference.
"""

import argparse
import csv
import importlib.util
import logging
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np
from timing import Duel, add_rounds_option, report

import w2v
from w2v.text import Preparation
from w2v.vectors import as_vectors

TARGET = 1.5
LATER_CALLS = 5
BATCH_SIZES = (1, 32)
BATCHED_STRINGS = 2048
MANY_STRINGS = 1_000_000
UNKNOWN = "[UNK]"
PREPARATIONS = {"no saved preparation": None, "the default preparation": Preparation()}
WARM_UP = ["The first call builds tables."] * 5000

Encoder = Callable[[list[str]], np.ndarray]


def read_strings(path: Path) -> list[str]:
    """Read the first two columns of a .csv file, as of the STS benchmark, or else lines, without any labels."""
    with open(path, encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            return [sentence for row in csv.reader(file) for sentence in row[:2]]
        return [re.sub(r"__label__\S+ ", "", line).strip() for line in file]


def w2v_encoder(vectors: w2v.KeyedVectors, weighting: str = "mean") -> Encoder:
    """Return w2v's function from strings to vectors, after a first call."""
    transformer = w2v.SentenceVectors(vectors, weighting=weighting).fit(WARM_UP)
    transformer.transform(WARM_UP)
    return transformer.transform


def model2vec_encoder(vectors: w2v.KeyedVectors) -> Encoder:
    """Return model2vec's function from strings to vectors, after a first call.

    It has a fast path for BERT's tokenizer, which is many times as quick as one for whole words. Since the vocabulary
    has no "##" pieces, this too finds only whole words.
    """
    from model2vec import StaticModel
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    vocabulary = {word: row for row, word in enumerate([*vectors.index_to_key, UNKNOWN])}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token=UNKNOWN))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    table = np.vstack([vectors.vectors, np.zeros((1, vectors.vector_size), np.float32)])
    encode = partial(StaticModel(table, tokenizer, normalize=False).encode, max_length=None)
    encode(WARM_UP)
    return encode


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


def in_batches(encoder: Encoder, strings: list[str], size: int) -> np.ndarray:
    """Encode the strings a few at a time, as a server would."""
    return np.concatenate([encoder(strings[start : start + size]) for start in range(0, len(strings), size)])


def from_the_start(new_encoder: Callable[[], Encoder], strings: list[str]) -> np.ndarray:
    """Make an encoder, and encode the strings with it."""
    return new_encoder()(strings)


def duels_by_size(vectors_path: Path, strings_path: Path, rounds: int) -> Iterator[Duel]:
    """Time small calls, a very large one, and the default weighting, with the default preparation."""
    strings = read_strings(strings_path)
    vectors = as_vectors(w2v.load(vectors_path))
    vectors.preparation = Preparation()
    reference = reference_vectors(vectors, strings)
    ours = w2v_encoder(vectors)
    theirs = model2vec_encoder(vectors)
    some = strings[:BATCHED_STRINGS]
    many = list(islice(cycle(strings), MANY_STRINGS))

    def judge(rows: np.ndarray) -> float:
        n_rows = min(len(rows), len(reference))
        return mean_cosine(reference[:n_rows], rows[:n_rows])

    calls = {
        f"{len(some):,} strings, {size} a call": [partial(in_batches, side, some, size) for side in (ours, theirs)]
        for size in BATCH_SIZES
    }
    calls[f"repeated to {len(many):,} strings"] = [partial(ours, many), partial(theirs, many)]
    calls["the default weighting"] = [partial(w2v_encoder(vectors, "auto"), strings), partial(theirs, strings)]
    calls["from the loaded vectors to the first result"] = [
        partial(from_the_start, partial(new_encoder, vectors), strings)
        for new_encoder in (w2v_encoder, model2vec_encoder)
    ]
    for label, (our_call, their_call) in calls.items():
        duel = Duel(f"`{strings_path.name}`, {label}", "model2vec", None)
        for _ in range(rounds):
            duel.run(our_call, their_call, 1, judge)
        yield duel


def duels(vectors_path: Path, strings_path: Path, rounds: int) -> Iterator[Duel]:
    """Time the strings with vectors that have no saved preparation, as from a .vec file, and with the default one."""
    strings = read_strings(strings_path)
    reference = reference_vectors(as_vectors(w2v.load(vectors_path)), strings)
    judge = partial(mean_cosine, reference)
    for label, preparation in PREPARATIONS.items():
        work = f"{len(strings):,} strings of `{strings_path.name}`, {label}"
        first = Duel(f"{work}: the first call", "model2vec", TARGET)
        later = Duel(f"{work}: a later call", "model2vec", TARGET)
        for _ in range(rounds):
            vectors = as_vectors(w2v.load(vectors_path))
            vectors.preparation = preparation
            ours = partial(w2v_encoder(vectors), strings)
            theirs = partial(model2vec_encoder(vectors), strings)
            first.run(ours, theirs, 1, judge)
            later.run(ours, theirs, LATER_CALLS, judge)
        yield first
        yield later
    yield from duels_by_size(vectors_path, strings_path, rounds)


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
    report(chain.from_iterable(duels(options.vectors, path, options.rounds) for path in options.strings))


if __name__ == "__main__":
    main()
