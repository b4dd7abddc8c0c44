"""Subsampling of frequent words."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import repeat

import numpy as np

from w2v.corpus.encoded import Corpus

CERTAIN = 2.0**31
"""A probability of 1, on the scale of the kernels' random numbers."""
COUNT_TO_THRESHOLD = (3 + 5**0.5) / 2
"""gensim's factor for a `sample` that is a count."""
COST_OF_A_TOKEN = 8
"""Looking for a token among the keys takes about this many times as long as the reverse."""


def keep_probabilities(counts: np.ndarray, sample: float, total: float | None = None) -> np.ndarray:
    """Return the chance to keep each occurrence of a word, by the formula of word2vec's program and not of its paper.

    As in gensim, a `sample` of 1 or more is a count. `total` is the sum of all words' counts, if these are only some.
    """
    if not sample:
        return np.ones(len(counts))
    if total is None:
        total = counts.sum()
    threshold = sample * total if sample < 1 else int(sample * COUNT_TO_THRESHOLD)
    ratio = max(threshold, 1e-300) / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1)


def find_words(
    corpus: Corpus, keys: Sequence[Hashable], key_places: Mapping[Hashable, int] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the corpus's ids that stand for one of the keys, and the place of each among them.

    Given the place of each key, this goes through the corpus's distinct tokens if they are far fewer than the keys.
    """
    n_ids = len(corpus.counts)
    if key_places is not None and n_ids * COST_OF_A_TOKEN < len(keys):
        tokens = corpus.encoder.keys(np.arange(n_ids))
        places = np.fromiter(map(key_places.get, tokens, repeat(-1)), np.int64, n_ids)
        ids = np.flatnonzero(places >= 0)
        places = places[ids]
        if places.max(initial=0) < len(keys):  # the kernel trusts the places, so each is checked against the keys
            keys_found = [keys[place] for place in places.tolist()]
            if np.array_equal(corpus.encoder.find(keys_found), ids):
                return ids, places
    ids = corpus.encoder.find(keys)
    places = np.flatnonzero((ids >= 0) & (ids < n_ids))
    return ids[places], places


def lookup_table(n_ids: int, ids: np.ndarray, places: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """Return a row for each of a corpus's ids: its place among the keys, and its chance out of 2^31, less one.

    `places` and `keep` have a value for each of `ids`. Any other token has the chance -1, and so is never kept.
    """
    lookup = np.tile(np.array([0, -1], np.int32), (n_ids, 1))
    lookup[ids, 0] = places
    lookup[ids, 1] = np.ceil(keep * CERTAIN) - 1
    return lookup


def word_lookup(corpus: Corpus, keys: Sequence[Hashable], keep: np.ndarray) -> np.ndarray:
    """Return the `lookup_table` of a corpus, given the chance to keep each of the keys."""
    ids, places = find_words(corpus, keys)
    return lookup_table(len(corpus.counts), ids, places, keep[places])
