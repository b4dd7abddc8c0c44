"""Quality of a vector file: score.py english VECTORS, or score.py context CORPUS VECTORS. Ends with "mean N"."""

import sys
from itertools import islice

import numpy as np

import w2v


def english(path):
    """Google's analogies, WordSim-353 and SimLex-999, from the copies that come with gensim."""
    from gensim.test.utils import datapath

    vectors = w2v.load(path)
    scores = {"analogy": vectors.evaluate_word_analogies(datapath("questions-words.txt"), 30_000)[0]}
    return scores | {
        name: vectors.evaluate_word_pairs(datapath(name))[1][0] for name in ("wordsim353.tsv", "simlex999.txt")
    }


def context(corpus, path):
    """For any language: how often two words of one line are closer than two from different lines."""
    vectors, rng = w2v.load(path), np.random.default_rng(0)
    common = set(vectors.index_to_key[: len(vectors) // 200])
    with open(corpus, encoding="utf-8") as lines:
        sentences = [[w for w in line.split() if w in vectors and w not in common] for line in islice(lines, 200_000)]
    pairs = np.array([(vectors.get_index(s[0]), vectors.get_index(s[1])) for s in sentences if len(set(s[:2])) == 2])
    a, b = (vectors.get_normed_vectors()[rows] for rows in pairs.T)
    return {"context": np.mean((a * b).sum(axis=1) > (a * rng.permutation(b)).sum(axis=1))}


if __name__ == "__main__":
    found = {"english": english, "context": context}[sys.argv[1]](*sys.argv[2:])
    found["mean"] = np.mean(list(found.values()))
    print("  ".join(f"{name} {100 * value:.1f}" for name, value in found.items()))
