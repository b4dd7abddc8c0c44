"""Time every path against its fastest peer, and list the worst ratios first."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import classifier
import counts
import gensim.models
import numpy as np
import operations
from race import matching_rate
from timing import HEADER, duel

import w2v
from w2v import kernels

TOPICS = 20
USUAL = {"tokens": 1_000_000, "words": 30_000, "line": 20, "form": "file", "build": None, "kind": "Word2Vec"}
CHANGES = [
    {},
    *({"tokens": 50_000, "words": 2000}, {"words": 100}, {"line": 2}, {"line": 1_000_000}),
    *({"vector_size": 16}, {"vector_size": 512}, {"hs": 1, "negative": 0}, {"kind": "FastText"}),
    *({"form": "lists"}, {"form": "array"}),
    *({"build": build} for build in kernels.available_builds()[:-1]),
]
LARGE = [{"tokens": 6_000_000, "words": 3_000_000, "min_count": 1}, {"tokens": 170_000_000, "words": 1_000_000}]


def planted(tokens, words, line):
    """Words have Zipf's frequencies. Each stretch of 20 has one topic, and a word's is its number mod 20."""
    random, ranks = np.random.default_rng(0), words // TOPICS
    drawn = ((ranks + 1) ** random.random((tokens // TOPICS, TOPICS))).astype(np.int64) - 1
    ids = drawn * TOPICS + random.integers(TOPICS, size=(len(drawn), 1))
    ids.flat[:words] = np.arange(words).reshape(ranks, TOPICS).T.ravel()
    return random.permutation(ids).reshape(-1, min(line, tokens))


def purity(model):
    """Among the thousand most frequent words, the share of the ten neighbours that have the word's topic."""
    wv = w2v.KeyedVectors.from_arrays(model.wv.index_to_key[:1000], model.wv.vectors[:1000])
    topics = np.array(list(map(int, wv.index_to_key))) % TOPICS
    return float((topics[wv.neighbour_graph(min(10, len(wv) // TOPICS - 1))[0]] == topics[:, None]).mean())


def training(changes, folder, rounds):
    for change in changes:
        settings = USUAL | change
        walks = planted(*(settings.pop(name) for name in ("tokens", "words", "line")))
        form, kind, kernels.build = settings.pop("form"), settings.pop("kind"), kernels.load(settings.pop("build"))
        if form == "file":
            with open(f"{folder}/corpus.txt", "w") as file:
                file.writelines(" ".join(map(str, walk.tolist())) + "\n" for walk in walks)
            corpora = [{"corpus_file": file.name}] * 2
        else:
            lists = walks.astype(str).tolist()
            corpora = [{"sentences": walks if form == "array" else lists}, {"sentences": lists}]
        settings |= {"epochs": 2, "workers": 2}
        rate = matching_rate(0.025, settings["workers"], settings["epochs"]) if form == "file" else 0.025
        for sg, name in (1, "Skip-gram"), (0, "CBOW"):
            ours = partial(getattr(w2v, kind), **corpora[0], sg=sg, alpha=rate, **settings)
            theirs = partial(getattr(gensim.models, kind), **corpora[1], sg=sg, **settings)
            work = ", ".join([name, *(f"{key}={value}" for key, value in change.items())])
            yield duel(work, "gensim", 2, ours, theirs, rounds, purity)
    kernels.build = kernels.load()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="plain text: adds TF-IDF and LSA")
    parser.add_argument("--vectors", help="English word2vec text; with --corpus, adds files, queries and phrases")
    parser.add_argument("--labelled", nargs=2, metavar=("TRAIN", "TEST"), help="adds the classifier and embedding bags")
    parser.add_argument("--large", action="store_true", help="adds 3 million words, and 170 million tokens")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        duels = list(training(CHANGES + LARGE * options.large, folder, options.rounds))
        if options.corpus:
            duels += [*counts.tf_idf(options.corpus, options.rounds), *counts.lsa(options.corpus, options.rounds)]
        if options.corpus and options.vectors:
            duels += operations.duels(options.corpus, options.vectors, Path(folder), options.rounds)
        if options.labelled:
            duels += classifier.classifier(*options.labelled, folder, options.rounds, lr=1.0, epoch=25, wordNgrams=2)
            duels += classifier.bags(options.rounds)
    print(f"\n{HEADER}", *sorted(duels, key=lambda outcome: np.median(outcome.ratios)), sep="\n")


if __name__ == "__main__":
    main()
