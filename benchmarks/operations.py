"""Time everything but training against gensim, taking turns, and check that the results agree."""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import cache, partial
from statistics import fmean, median

import gensim.models
from gensim.test.utils import datapath
from timing import HEADER, duel, timed

import w2v.models

LIBRARIES = w2v.models, gensim.models


class Operations:
    """Each method takes a library and returns something that should be equal for both."""

    def __init__(self, corpus, vectors, folder):
        self.corpus, self.text, self.binary, self.out = corpus, vectors, f"{folder}/in.bin", f"{folder}/out"
        w2v.load(vectors).save_word2vec_format(self.binary, binary=True)
        self.loaded = {lib: lib.KeyedVectors.load_word2vec_format(self.binary, binary=True) for lib in LIBRARIES}
        self.words = self.loaded[w2v.models].index_to_key[100:1100]
        self.sentences = cache(self.read_sentences)
        self.frozen = cache(lambda library: library.Phrases(self.sentences()).freeze())

    def read_sentences(self):
        with open(self.corpus, encoding="utf-8") as lines:
            return [line.split() for line in lines]

    def read_text(self, library):
        return library.KeyedVectors.load_word2vec_format(self.text).vectors[-99:].tobytes()

    def write_text(self, library):
        return self.loaded[library].save_word2vec_format(self.out)

    def read_binary(self, library):
        return library.KeyedVectors.load_word2vec_format(self.binary, binary=True).vectors[-99:].tobytes()

    def write_binary(self, library):
        self.loaded[library].save_word2vec_format(self.out, binary=True)
        return os.path.getsize(self.out)

    def one_query(self, library):
        """Asked 200 times, one by one."""
        return [self.loaded[library].most_similar(word)[0][0] for word in self.words[:200]]

    def thousand_queries(self, library):
        """Gives the mean of the best cosines, since rounding decides between neighbours that tie."""
        vectors = self.loaded[library]
        found = (
            vectors.most_similar_batch(self.words) if library is w2v.models else map(vectors.most_similar, self.words)
        )
        return fmean(neighbours[0][1] for neighbours in found)

    def graph(self, library):
        """Ten neighbours for every word."""
        vectors, words = self.loaded[library], self.loaded[library].index_to_key
        if library is w2v.models:
            return fmean(vectors.neighbour_graph()[1][:, 0].tolist())
        return fmean(vectors.most_similar(word)[0][1] for word in words)

    def analogies(self, library):
        return round(self.loaded[library].evaluate_word_analogies(datapath("questions-words.txt"))[0], 3)

    def learn_phrases(self, library):
        """Counting, then choosing the phrases."""
        return len(library.Phrases(self.sentences()).freeze().phrasegrams)

    def apply_phrases(self, library):
        return sum(map(len, self.frozen(library)[self.sentences()]))

    def start_up(self, library):
        """A whole process that imports the model classes."""
        return subprocess.check_call([sys.executable, "-c", f"from {library.__name__} import Word2Vec"])


TARGETS = {"read_text": 10, "write_text": 10, "read_binary": 3, "write_binary": 3, "one_query": 2}
TARGETS |= {
    "thousand_queries": 10,
    "graph": 10,
    "analogies": 10,
    "learn_phrases": 10,
    "apply_phrases": 10,
    "start_up": 3,
}


def duels(corpus, vectors, folder, rounds, names=TARGETS):
    operations = Operations(corpus, vectors, folder)
    for name in filter(names.__contains__, TARGETS):
        if name.endswith("phrases"):
            list(map(operations.frozen, LIBRARIES))
        sides = (partial(getattr(operations, name), library) for library in LIBRARIES)
        yield duel(name, "gensim", TARGETS[name], *sides, 1 if name == "graph" else rounds)


def waits(vectors, folder, rounds):
    """Whole processes that have a limit in seconds, and no peer."""
    model = w2v.Word2Vec(min_count=1)
    model.build_vocab_from_freq({f"word{i}": 1 for i in range(1_000_000)})
    model.save(f"{folder}/large.w2v")
    for work, limit, arguments in [
        ("w2v --help", 0.15, ["-m", "w2v", "--help"]),
        ("w2v similar", 0.5, ["-m", "w2v", "similar", vectors, "king"]),
        (
            "Look up one of a million",
            0.5,
            ["-c", f"import w2v; w2v.load('{folder}/large.w2v', 'r').wv['word77']"],
        ),
    ]:
        seconds = [timed(partial(subprocess.check_output, [sys.executable, *arguments]))[0] for _ in range(3 * rounds)]
        print(f"| {work} | | | {limit} s | {median(seconds):.3f} ({min(seconds):.3f}-{max(seconds):.3f}) | |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="plain text, for the phrases")
    parser.add_argument("vectors", help="a word2vec text file of English words")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=[*TARGETS, "waits"], default=[*TARGETS, "waits"])
    options = parser.parse_args()
    print(HEADER)
    with tempfile.TemporaryDirectory() as folder:
        list(duels(options.corpus, options.vectors, folder, options.rounds, options.only))
        if "waits" in options.only:
            waits(options.vectors, folder, options.rounds)


if __name__ == "__main__":
    main()
