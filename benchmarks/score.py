"""Score a file of vectors. The output is names and scores in turn, and ends with their mean."""

import argparse
from itertools import islice
from statistics import fmean

import numpy as np

import w2v

ANALOGY_WORDS = 30_000
CONTEXT_LINES = 200_000
COMMON_FRACTION = 1 / 200


def english_scores(path: str) -> dict[str, float]:
    """Score on Google's analogies, WordSim-353 and SimLex-999, from the copies that come with gensim."""
    from gensim.test.utils import datapath

    vectors = w2v.load(path)
    accuracy, _ = vectors.evaluate_word_analogies(datapath("questions-words.txt"), ANALOGY_WORDS)
    scores = {"analogy": accuracy}
    for name in ("wordsim353.tsv", "simlex999.txt"):
        _, spearman, _ = vectors.evaluate_word_pairs(datapath(name))
        scores[name] = spearman[0]
    return scores


def context_scores(corpus: str, path: str) -> dict[str, float]:
    """Score in any language: how often a line's first two uncommon words are closer than two of different lines."""
    vectors = w2v.load(path)
    common = set(vectors.index_to_key[: int(len(vectors) * COMMON_FRACTION)])
    first_rows = []
    second_rows = []
    with open(corpus, encoding="utf-8") as lines:
        for line in islice(lines, CONTEXT_LINES):
            words = [word for word in line.split() if word in vectors and word not in common]
            if len(words) >= 2 and words[0] != words[1]:
                first_rows.append(vectors.get_index(words[0]))
                second_rows.append(vectors.get_index(words[1]))

    unit_vectors = vectors.get_normed_vectors()
    first = unit_vectors[first_rows]
    second = unit_vectors[second_rows]
    shuffled = np.random.default_rng(0).permutation(second)
    same_line = (first * second).sum(axis=1)
    different_lines = (first * shuffled).sum(axis=1)
    return {"context": float(np.mean(same_line > different_lines))}


def main() -> None:
    """Print the scores that the command line asks for, times 100."""
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = parser.add_subparsers(dest="kind", required=True)
    english = kinds.add_parser("english", help=english_scores.__doc__)
    english.add_argument("vectors")
    context = kinds.add_parser("context", help=context_scores.__doc__)
    context.add_argument("corpus")
    context.add_argument("vectors")
    options = parser.parse_args()

    if options.kind == "english":
        scores = english_scores(options.vectors)
    else:
        scores = context_scores(options.corpus, options.vectors)
    scores["mean"] = fmean(scores.values())
    print("  ".join(f"{name} {100 * score:.1f}" for name, score in scores.items()))


if __name__ == "__main__":
    main()
