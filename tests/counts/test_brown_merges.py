"""Brown clustering against a search through every possible merge."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy import sparse

from w2v.counts import brown

N_WORDS = 18


def quality(bigrams, sizes, clusters):
    """The mutual information of neighbouring clusters, up to a constant."""
    total = 0
    for first in clusters.values():
        for second in clusters.values():
            count = bigrams[np.ix_(first, second)].sum()
            if count:
                total += count * np.log(count / (sizes[first].sum() * sizes[second].sum()))
    return total


def merged(clusters, kept, emptied):
    result = dict(clusters)
    result[kept] = clusters[kept] + result.pop(emptied)
    return result


@pytest.mark.parametrize(("n_clusters", "scale"), [(2, 1), (5, 1), (5, 10_000), (12, 1), (40, 1)])
def test_each_brown_merge_is_the_best_by_brute_force(n_clusters, scale):
    rng = np.random.default_rng(n_clusters)
    text = ((N_WORDS + 1) ** rng.random(400)).astype(int) - 1
    bigrams = np.zeros((N_WORDS, N_WORDS), np.int64)
    for first, second in pairwise([*text, *range(N_WORDS)]):
        bigrams[first, second] += scale
    sizes = bigrams.sum(axis=1) + 1

    found = brown.merges(sparse.csr_array(bigrams), sizes, n_clusters, lambda word: None)

    assert len(found) == N_WORDS - 1
    clusters = {word: [word] for word in range(min(n_clusters, N_WORDS))}
    for next_word, merge in enumerate(found, n_clusters):
        if next_word < N_WORDS:
            clusters[next_word] = [next_word]
        scores = {pair: quality(bigrams, sizes, merged(clusters, *pair)) for pair in combinations(sorted(clusters), 2)}
        assert scores[merge] == pytest.approx(max(scores.values()), abs=1e-7 * scale)
        clusters = merged(clusters, *merge)

    paths = sorted(set(brown.paths(found, n_clusters)))
    assert len(paths) == min(n_clusters, N_WORDS)
    assert not any(later.startswith(earlier) for earlier, later in pairwise(paths))
