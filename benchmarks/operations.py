"""Time everything but training against gensim, taking turns, and check that the results agree."""

import argparse
import hashlib
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from types import ModuleType

import gensim.models
import numpy as np
from gensim.test.utils import datapath
from processes import W2V
from programs import read_sentences
from timing import Duel, Outcome, Result, add_rounds_option, report, timed, unchanged

import w2v
import w2v.models

LIBRARIES = (w2v.models, gensim.models)
PARTS = ("files", "queries", "graph", "analogies", "phrases", "start-up", "waits")
FIRST_QUERY = 100
SINGLE_QUERIES = 200
BATCH_QUERIES = 1000
EQUAL_ACCURACY = 0.001  # rounding decides between answers that tie
WAITS_IN_A_ROUND = 3

Vectors = w2v.KeyedVectors | gensim.models.KeyedVectors
Neighbours = list[tuple[str, float]]


class Operations:
    """Duels with gensim on a corpus and a word2vec text file, with `folder` for temporary files.

    Each piece of work is a function that takes `w2v.models` or `gensim.models`.
    """

    def __init__(self, corpus: Path, vectors: Path, folder: Path, rounds: int) -> None:
        self.corpus = corpus
        self.rounds = rounds
        self.text_file = str(vectors)
        self.binary_file = str(folder / "in.bin")
        self.out = folder / "out"
        self.reference = w2v.load(vectors)
        self.reference.save_word2vec_format(self.binary_file, binary=True)
        self.loaded = {library: read_vectors(self.binary_file, True, library) for library in LIBRARIES}

    def duels(self, parts: Collection[str] = PARTS) -> Iterator[Duel]:
        """Run the duels of the named parts."""
        if "files" in parts:
            yield from self._file_duels("text", self.text_file, target=10)
            yield from self._file_duels("binary", self.binary_file, target=3)
        if "queries" in parts:
            yield from self._query_duels()
        if "graph" in parts:
            yield self._duel("Ten neighbours for every word, against a loop", 10, self._graph, self._graph_cosines)
        if "analogies" in parts:
            yield self._duel("Evaluate analogies", 10, self._analogies, float, EQUAL_ACCURACY)
        if "phrases" in parts:
            yield from self._phrase_duels()
        if "start-up" in parts:
            yield self._duel("Start Python and import the models", 3, import_in_new_process, judge=None)

    def _duel(
        self,
        work: str,
        target: float,
        function: Callable[[ModuleType], Result],
        judge: Callable[[Result], object] | None,
        tolerance: float | None = None,
    ) -> Duel:
        duel = Duel(work, "gensim", target, tolerance)
        return duel.run(partial(function, w2v.models), partial(function, gensim.models), self.rounds, judge)

    def _file_duels(self, kind: str, path: str, target: float) -> Iterator[Duel]:
        binary = kind == "binary"

        def write(library: ModuleType) -> Path:
            self.loaded[library].save_word2vec_format(str(self.out), binary=binary)
            return self.out

        def read_back(written: Path) -> str:
            vectors = read_vectors(str(written), binary, gensim.models)
            written.unlink()  # so that neither side is judged on the other's file, or pays for removing it
            return vectors_digest(vectors)

        yield self._duel(f"Read {kind} vectors", target, partial(read_vectors, path, binary), vectors_digest)
        yield self._duel(f"Write {kind} vectors", target, write, read_back)

    def _query_duels(self) -> Iterator[Duel]:
        words = self.reference.index_to_key[FIRST_QUERY : FIRST_QUERY + BATCH_QUERIES]

        def one_by_one(library: ModuleType) -> list[Neighbours]:
            return [self.loaded[library].most_similar(word) for word in words[:SINGLE_QUERIES]]

        def in_a_batch(library: ModuleType) -> list[Neighbours]:
            if library is w2v.models:
                return self.loaded[library].most_similar_batch(words)
            return [self.loaded[library].most_similar(word) for word in words]

        def judge(answers: list[Neighbours]) -> np.ndarray:
            return self._true_cosines(FIRST_QUERY, self._rows_of(answers))

        yield self._duel(f"`most_similar`, {SINGLE_QUERIES} times", 2, one_by_one, judge)
        yield self._duel(f"`most_similar_batch` of {len(words):,}, against a loop", 10, in_a_batch, judge)

    def _graph(self, library: ModuleType) -> np.ndarray:
        vectors = self.loaded[library]
        if library is w2v.models:
            rows, _ = vectors.neighbour_graph()
            return rows
        return self._rows_of(map(vectors.most_similar, vectors.index_to_key))

    def _graph_cosines(self, rows: np.ndarray) -> np.ndarray:
        return self._true_cosines(0, rows)

    def _rows_of(self, answers: Iterable[Neighbours]) -> np.ndarray:
        row_of = self.reference.key_to_index
        return np.array([[row_of[word] for word, _ in neighbours] for neighbours in answers])

    def _true_cosines(self, first_query: int, neighbours: np.ndarray) -> np.ndarray:
        """Work out afresh how near each word that was found is, so that only the order of ties is free to differ."""
        unit_vectors = self.reference.get_normed_vectors()
        queries = unit_vectors[first_query : first_query + len(neighbours)]
        return np.array([(queries * unit_vectors[column]).sum(axis=1) for column in neighbours.T])

    def _analogies(self, library: ModuleType) -> float:
        accuracy, _ = self.loaded[library].evaluate_word_analogies(datapath("questions-words.txt"))
        return accuracy

    def _phrase_duels(self) -> Iterator[Duel]:
        sentences = list(read_sentences(self.corpus))
        frozen = {}

        def learn(library: ModuleType) -> set[str]:
            frozen[library] = library.Phrases(sentences).freeze()
            return set(frozen[library].phrasegrams)

        def apply(library: ModuleType) -> Iterable[list[str]]:
            joined = frozen[library][sentences]
            for _ in joined:  # it is lazy. Keeping the lists would time the garbage collector, so the judge reads again
                pass
            return joined

        yield self._duel("Learn and freeze phrases", 10, learn, unchanged)
        yield self._duel("Apply phrases to token lists", 10, apply, sentences_digest)


def read_vectors(path: str, binary: bool, library: ModuleType) -> Vectors:
    """Read a word2vec file with the given library."""
    return library.KeyedVectors.load_word2vec_format(path, binary=binary)


def vectors_digest(vectors: Vectors) -> str:
    """Return a hash of all the words and all the bits of their vectors."""
    digest = hashlib.sha256("\n".join(vectors.index_to_key).encode())
    digest.update(vectors.vectors.tobytes())
    return digest.hexdigest()


def sentences_digest(sentences: Iterable[list[str]]) -> str:
    """Return a hash of all the tokens."""
    digest = hashlib.sha256()
    for tokens in sentences:
        digest.update(" ".join(tokens).encode() + b"\n")
    return digest.hexdigest()


def import_in_new_process(library: ModuleType) -> None:
    """Start a Python that imports the model classes and ends."""
    subprocess.check_call([sys.executable, "-c", f"from {library.__name__} import Word2Vec"])


@dataclass
class Wait:
    """The runs of a whole process that has no peer, but a limit in seconds."""

    work: str
    limit: float
    seconds: list[float]

    def cells(self) -> list[str]:
        """Return a row for the table of duels, with only the work and the seconds filled in."""
        seconds = f"{median(self.seconds):.3f} ({min(self.seconds):.3f}-{max(self.seconds):.3f})"
        return [self.work, "", "", seconds, ""]

    def misses(self) -> list[str]:
        """Describe a median over the limit."""
        if median(self.seconds) <= self.limit:
            return []
        return [f"{self.work}: {median(self.seconds):.3f} s, over {self.limit}"]


def waits(vectors: Path, folder: Path, rounds: int) -> Iterator[Wait]:
    """Time the short commands for which a user sits and waits."""

    def wait(work: str, limit: float, command: list[str]) -> Wait:
        runs = [timed(partial(subprocess.check_output, command)) for _ in range(WAITS_IN_A_ROUND * rounds)]
        return Wait(work, limit, [seconds for seconds, _ in runs])

    large_model = str(folder / "large.w2v")
    model = w2v.Word2Vec(min_count=1)
    model.build_vocab_from_freq({f"word{number}": 1 for number in range(1_000_000)})
    model.save(large_model)
    look_up = f"import w2v; w2v.load({large_model!r}, 'r').wv['word77']"

    yield wait("`w2v --help`", 0.15, [*W2V, "--help"])
    yield wait("`w2v similar` on the `.vec` file", 0.5, [*W2V, "similar", str(vectors), "king"])
    yield wait("Start Python, map a million words and look one up", 0.5, [sys.executable, "-c", look_up])


def outcomes(options: argparse.Namespace, folder: Path) -> Iterator[Outcome]:
    """Time the parts that were asked for."""
    yield from Operations(options.corpus, options.vectors, folder, options.rounds).duels(options.only)
    if "waits" in options.only:
        yield from waits(options.vectors, folder, options.rounds)


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, for the phrases")
    parser.add_argument("vectors", type=Path, help="a word2vec text file of English words")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run (default: all)")
    add_rounds_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report(outcomes(options, Path(folder)))


if __name__ == "__main__":
    main()
