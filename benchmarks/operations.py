"""Time everything but training against gensim, taking turns, and check that the results agree."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from statistics import median

import gensim.models
import numpy as np
from gensim.test.utils import datapath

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
        vectors = self.loaded[library]
        found = (
            vectors.most_similar_batch(self.words) if library is w2v.models else map(vectors.most_similar, self.words)
        )
        return [neighbours[0][0] for neighbours in found]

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
TARGETS |= {"thousand_queries": 10, "analogies": 10, "learn_phrases": 10, "apply_phrases": 10, "start_up": 3}


def timed(function, *arguments):
    time.sleep(0.3)  # BLAS threads spin for a while after their work, which would slow whoever is next
    started = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - started, result


def first_lookup(folder, rounds):
    """Seconds for a new process to map a model of a million words and look one up. The target is 0.5."""
    model = w2v.Word2Vec(min_count=1)
    model.build_vocab_from_freq({f"word{i}": 1 for i in range(1_000_000)})
    model.save(f"{folder}/large.w2v")
    code = "import sys, w2v; w2v.load(sys.argv[1], mmap='r').wv['word77']"
    return [timed(subprocess.check_call, [sys.executable, "-c", code, f"{folder}/large.w2v"])[0] for _ in range(rounds)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="plain text, for the phrases")
    parser.add_argument("vectors", help="a word2vec text file of English words")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=[*TARGETS, "first_lookup"], default=[*TARGETS, "first_lookup"])
    options = parser.parse_args()
    print("| Operation | Ratio (range) | Target | Seconds, w2v / gensim | Same result |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        operations = Operations(options.corpus, options.vectors, folder)
        for name in filter(options.only.__contains__, TARGETS):
            if name.endswith("phrases"):
                list(map(operations.frozen, LIBRARIES))
            runs = [[timed(getattr(operations, name), lib) for lib in LIBRARIES] for _ in range(options.rounds)]
            seconds = np.array([[ours[0], theirs[0]] for ours, theirs in runs])
            ratios, same = seconds[:, 1] / seconds[:, 0], all(ours[1] == theirs[1] for ours, theirs in runs)
            print(
                f"| {name} | {median(ratios):.1f}x ({min(ratios):.1f}-{max(ratios):.1f}) | {TARGETS[name]}x |",
                "{:.3f} / {:.3f} |".format(*np.median(seconds, axis=0)),
                "yes |" if same else "no |",
                flush=True,
            )
        if "first_lookup" in options.only:
            seconds = first_lookup(folder, options.rounds)
            print(f"| first_lookup | | 0.5 s | {median(seconds):.3f} ({min(seconds):.3f}-{max(seconds):.3f}) | |")


if __name__ == "__main__":
    main()
