"""Check how often the intervals of `w2v.resample` hold the truth: the mean over other samples of the same text."""

import argparse
import logging
from collections import Counter
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from change import Sentences, wiki_articles
from timing import add_rounds_option, print_header, table_row

import w2v

SAMPLES = 16
SAMPLE_TOKENS = 500_000
THREADS = 2
SETTINGS = {"window": 10, "negative": 10, "alpha": 0.08, "ns_exponent": 0.5, "sample": 2e-3, "epochs": 16}
"""What "auto" chooses for such a sample. They are fixed here, so that all the samples estimate the same thing."""
LEAST_USES = 10
MEASURES_OF_A_KIND = 300
NEIGHBOURS = 10
POLE_WORDS = 3
WEAT_WORDS = 6


def measures_of(words: list[str], wv: w2v.KeyedVectors, random: np.random.Generator) -> dict[str, list]:
    """Return random measures of each kind. A list is a word and its neighbours in `wv`, as a real one would be."""

    def related(size: int) -> list[str]:
        word = str(random.choice(words))
        nearest = [neighbour for neighbour, _ in wv.most_similar(word, topn=NEIGHBOURS)]
        return [word, *random.choice(nearest, size - 1, replace=False).tolist()]

    def similarity_of(first: str, second: str) -> partial:
        return partial(w2v.KeyedVectors.similarity, w1=first, w2=second)

    def axis() -> partial:
        word, *positive = related(POLE_WORDS + 1)
        return partial(w2v.axis_score, word=word, positive=positive, negative=related(POLE_WORDS))

    def weat() -> partial:
        x, y, a, b = (related(WEAT_WORDS) for _ in range(4))
        return partial(w2v.weat, x=x, y=y, a=a, b=b)

    makers = {
        "Similarity of related words": lambda: similarity_of(*related(2)),
        "Similarity of any two words": lambda: similarity_of(*random.choice(words, 2, replace=False).tolist()),
        "Semantic axis": axis,
        "WEAT": weat,
    }
    return {kind: [make() for _ in range(MEASURES_OF_A_KIND)] for kind, make in makers.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wiki", type=Path, help="Wikipedia's text, normalised, with a title or a paragraph a line")
    add_rounds_option(parser)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)

    random = np.random.default_rng(0)
    articles = wiki_articles(arguments.wiki, SAMPLES * SAMPLE_TOKENS)
    samples: list[Sentences] = []
    for numbers in np.array_split(random.permutation(len(articles)), SAMPLES):
        samples.append([line for number in numbers for line in articles[number]])
    counts = [Counter(chain.from_iterable(sample)) for sample in samples]
    words = [word for word in counts[0] if all(own[word] >= LEAST_USES for own in counts)]

    common = {"model": "cbow", "polish": True, "workers": THREADS, "verbose": False, **SETTINGS}
    for_lists, *others = [w2v.train(sample, **common).wv.vectors_for_all(words) for sample in samples]
    for_truth = others[2 * arguments.rounds :]
    larger = samples[-1] + samples[-2]
    pairs = []
    for seed in range(1, arguments.rounds + 1):
        old, new = samples[2 * seed - 1 : 2 * seed + 1]
        if seed == arguments.rounds:  # one pair is of unequal size
            new = new + larger
        pairs.append(w2v.resample_pair(old, new, words, seed=seed, **common))

    print_header(["Measure", "95% intervals that hold the truth", "Mean width", "Differences whose interval holds 0"])
    for kind, measures in measures_of(words, for_lists, random).items():
        holds = []
        widths = []
        holds_zero = []
        for measure in measures:
            truth = np.mean([measure(wv) for wv in for_truth])
            for pair in pairs:
                _, low, high = pair.old.interval(measure)
                holds.append(low <= truth <= high)
                widths.append(high - low)
                _, low, high = pair.difference(measure)
                holds_zero.append(low <= 0 <= high)
        print(table_row([kind, f"{np.mean(holds):.1%}", f"{np.mean(widths):.2f}", f"{np.mean(holds_zero):.1%}"]))
    print(f"\nThe truth is the mean of {len(for_truth)} other samples, whose error lowers the first column a little.")


if __name__ == "__main__":
    main()
