"""Time every path against its fastest peer, and list the worst ratios first.

Without any files it gives the training table alone: gensim and w2v inside one process, on corpora with planted topics.
A result there is the fraction of neighbours that have the right topic, as a mean over the rounds, each with its seed.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from types import ModuleType

import classifier
import counts
import gensim.models
import numpy as np
import operations
from gensim_input import CORPUS_FILE, LISTS, add_gensim_option, choose_way, matching_rate
from programs import read_sentences
from timing import Duel, add_rounds_option, report, table_row, with_new_seeds

import w2v
import w2v.models
from w2v import kernels

TARGET = 7
EQUAL_PURITY = 0.01
RATE = 0.025
EPOCHS = 2
WORKERS = 2
ARCHITECTURES = {"Skip-gram": 1, "CBOW": 0}

TOPICS = 20
TOKENS_IN_A_TOPIC = 20
JUDGED_WORDS = 1000
JUDGED_NEIGHBOURS = 10

Model = w2v.Word2Vec | w2v.FastText | gensim.models.Word2Vec


@dataclass(frozen=True)
class Case:
    """A corpus and settings, on which both skip-gram and CBOW are timed.

    Attributes
    ----------
    label : str
        How it differs from the usual case.
    tokens, words, line : int
        The size of the corpus, of its vocabulary, and of each line.
    form : {"file", "lists", "array"}
        What w2v is given. For an array, gensim is given lists.
    subwords : bool
        Whether the class is FastText instead of Word2Vec.
    build : str, optional
        Which of w2v's builds trains. By default the usual one.
    settings : dict
        More arguments for both libraries.
    repeats : int
        How many times the usual number of rounds it gets.
    """

    label: str
    tokens: int = 1_000_000
    words: int = 30_000
    line: int = 20
    form: str = "file"
    subwords: bool = False
    build: str | None = None
    settings: dict[str, int] = field(default_factory=dict)
    repeats: int = 1


CASES = {
    "usual": Case("no change"),
    "small": Case("50,000 tokens", tokens=50_000, words=2000, repeats=4),  # its quality varies most with the seed
    "few-words": Case("100 words", words=100),
    "short-lines": Case("lines of 2 words", line=2),
    "one-line": Case("one line", line=1_000_000),
    "narrow": Case("16 dimensions", settings={"vector_size": 16}),
    "wide": Case("512 dimensions", settings={"vector_size": 512}),
    "hs": Case("hierarchical softmax", settings={"hs": 1, "negative": 0}),
    "subwords": Case("subwords", subwords=True),
    "lists": Case("token lists", form="lists"),
    "array": Case("an array", form="array"),
    **{build: Case(f"the {build} build", build=build) for build in kernels.available_builds()[:-1]},
}
LARGE_CASES = {
    "many-words": Case("3 million words", tokens=6_000_000, words=3_000_000, settings={"min_count": 1}),
    "many-tokens": Case("170 million tokens", tokens=170_000_000, words=1_000_000),
}
ALL_CASES = CASES | LARGE_CASES


def planted_corpus(case: Case) -> np.ndarray:
    """Return lines of word ids with Zipf's frequencies. Each stretch of 20 has one topic: its ids modulo 20."""
    random = np.random.default_rng(0)
    words_in_a_topic = case.words // TOPICS
    n_stretches = case.tokens // TOKENS_IN_A_TOPIC
    exponents = random.random((n_stretches, TOKENS_IN_A_TOPIC))
    ranks = ((words_in_a_topic + 1) ** exponents).astype(np.int64) - 1
    topics = random.integers(TOPICS, size=(n_stretches, 1))
    ids = ranks * TOPICS + topics

    every_word_by_topic = np.arange(case.words).reshape(words_in_a_topic, TOPICS).T.ravel()
    ids.flat[: case.words] = every_word_by_topic
    return random.permutation(ids).reshape(-1, min(case.line, case.tokens))


def purity(model: Model) -> float:
    """Among the thousand most frequent words, return the fraction of the ten neighbours that have the word's topic."""
    words = model.wv.index_to_key[:JUDGED_WORDS]
    vectors = w2v.KeyedVectors.from_arrays(words, model.wv.vectors[:JUDGED_WORDS])
    topics = np.array([int(word) for word in words]) % TOPICS
    others_in_a_topic = len(words) // TOPICS - 1
    neighbours, _ = vectors.neighbour_graph(min(JUDGED_NEIGHBOURS, others_in_a_topic))
    return float(np.mean(topics[neighbours] == topics[:, np.newaxis]))


def train(library: ModuleType, case: Case, sg: int, **arguments: object) -> Model:
    """Train a model of `w2v.models` or `gensim.models`. The corpus is among the arguments."""
    model_class = library.FastText if case.subwords else library.Word2Vec
    return model_class(sg=sg, epochs=EPOCHS, workers=WORKERS, **case.settings, **arguments)


def train_gensim_on_file(case: Case, sg: int, way: str, corpus: Path, seed: int = 1) -> Model:
    """Train gensim on a text file, which it reads in the given way."""
    if way == CORPUS_FILE:
        return train(gensim.models, case, sg, corpus_file=str(corpus), alpha=RATE, seed=seed)
    return train(gensim.models, case, sg, sentences=list(read_sentences(corpus)), alpha=RATE, seed=seed)


def training_duels(case: Case, options: argparse.Namespace, folder: Path) -> Iterator[Duel]:
    """Time skip-gram and CBOW on one case."""
    ids = planted_corpus(case)
    corpus = folder / "corpus.txt"
    if case.form == "file":
        with open(corpus, "w", encoding="utf-8") as file:
            for line in ids:
                print(*line.tolist(), file=file)
    else:
        lists = ids.astype(str).tolist()

    for name, sg in ARCHITECTURES.items():
        if case.form == "file":
            way = choose_way(options.gensim, corpus, folder, partial(train_gensim_on_file, case, sg))
            rate = matching_rate(way, RATE, WORKERS, EPOCHS)
            ours = partial(train, w2v.models, case, sg, corpus_file=str(corpus), alpha=rate)
            theirs = partial(train_gensim_on_file, case, sg, way, corpus)
        else:
            way = LISTS
            ours = partial(train, w2v.models, case, sg, sentences=ids if case.form == "array" else lists, alpha=RATE)
            theirs = partial(train, gensim.models, case, sg, sentences=lists, alpha=RATE)
        duel = Duel(f"{name}, {case.label}", f"gensim, {way}", TARGET, EQUAL_PURITY)
        yield duel.run(with_new_seeds(ours), with_new_seeds(theirs), case.repeats * options.rounds, purity)


def all_duels(options: argparse.Namespace, folder: Path) -> Iterator[Duel]:
    """Time training, and whatever else the given files allow."""
    names = list(options.cases)
    if options.large:
        names += LARGE_CASES
    for name in names:
        kernels.build = kernels.load(ALL_CASES[name].build)
        yield from training_duels(ALL_CASES[name], options, folder)
    kernels.build = kernels.load()

    if options.corpus:
        yield from counts.tf_idf_duels(options.corpus, options.rounds)
        yield from counts.lsa_duels(options.corpus, options.rounds)
    if options.corpus and options.vectors:
        yield from operations.Operations(options.corpus, options.vectors, folder, options.rounds).duels()
    if options.labelled:
        train_file, held_out = options.labelled
        yield from classifier.ClassifierDuels(train_file, held_out, folder, options.rounds).duels()
        yield from classifier.bag_duels(options.rounds)


def main() -> None:
    """Print each row to standard error when it is known, and at the end the sorted table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--cases", nargs="*", choices=ALL_CASES, default=list(CASES), metavar="CASE", help="of training: %(choices)s"
    )
    parser.add_argument("--large", action="store_true", help="add 3 million words, and 170 million tokens")
    parser.add_argument("--corpus", type=Path, help="plain text: adds TF-IDF and LSA")
    parser.add_argument("--vectors", type=Path, help="English word2vec text: adds files, queries and phrases")
    parser.add_argument(
        "--labelled", nargs=2, type=Path, metavar=("TRAIN", "TEST"), help="adds the classifier and embedding bags"
    )
    add_gensim_option(parser)
    add_rounds_option(parser)
    options = parser.parse_args()
    if options.vectors and not options.corpus:
        parser.error("--vectors needs --corpus, for the phrases")

    duels = []
    with tempfile.TemporaryDirectory() as folder:
        for duel in all_duels(options, Path(folder)):
            print(table_row(duel.cells()), file=sys.stderr)
            duels.append(duel)
    report(sorted(duels, key=lambda duel: median(duel.ratios())))


if __name__ == "__main__":
    main()
