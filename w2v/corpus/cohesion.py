"""What rare words reveal about where a text's long documents lie, if nothing else marks them.

The parts of one book share its names and its subject. So a run of blocks that share many rare words is probably one
book, and if the lines that share a rare word are scattered all over a file, then its lines have been shuffled.
"""

import math
from collections.abc import Sequence

import numpy as np

from w2v.corpus.encoded import END

LEAST_LIKENESS = 0.01
"""The blocks of a stretch must on average be this much more alike than any two blocks are.

In a small text they must also exceed the standard error of a likeness.
"""
SHORTEST_WHOLE_TEXT = 500
"""Documents that have this many tokens on average are taken for whole texts, whose order does not matter."""
OPENING_TOKENS = 3
"""Sorting puts lines with the same opening together, but does not restore their order. So openings are ignored."""
FEWEST_LINKS = 100
N_PARTS = 24
LEAST_COHESION = 2
"""Linked documents lie in the same part 3 to 10 times as often as by chance, if prose is in its natural order."""
STANDARD_ERRORS = 3


def _telling_words(blocks: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each block, the ids of its words that are in some other block too, but in at most half of all."""
    ids = [np.unique(tokens & ~END).astype(np.int64) for tokens in blocks]
    blocks_with_word = np.bincount(np.concatenate(ids))
    is_telling = (blocks_with_word >= 2) & (blocks_with_word <= len(blocks) / 2)
    return [own[is_telling[own]] for own in ids]


def _likeness(ids: list[np.ndarray]) -> np.ndarray:
    """For each two blocks, the correlation of how their sets of words differ from the average block's."""
    from scipy import sparse

    sizes = np.array([len(own) for own in ids], np.int64)
    values = np.repeat(1 / np.sqrt(np.maximum(sizes, 1)), sizes)
    row_bounds = np.append(0, np.cumsum(sizes))
    unit_rows = sparse.csr_matrix((values, np.concatenate(ids), row_bounds))

    cosines = (unit_rows @ unit_rows.T).toarray()
    means = cosines.mean(axis=0)
    centred = cosines - means - means[:, None] + means.mean()
    lengths = np.sqrt(np.maximum(np.diagonal(centred), np.finfo(np.float32).eps))
    correlations: np.ndarray = centred / lengths / lengths[:, None]
    return correlations


def find_stretches(blocks: Sequence[np.ndarray]) -> np.ndarray:
    """Divide blocks into runs that have a vocabulary of their own. Returns the number of blocks before each bound.

    Of all the ways to divide them, this is the one with the most likeness within its runs. If the text is the same
    throughout, most runs have one or two blocks.
    """
    n_blocks = len(blocks)
    ids = _telling_words(blocks)
    n_words = len(np.unique(np.concatenate(ids)))
    if n_words == 0:
        return np.arange(n_blocks + 1, dtype=np.int64)
    likeness = _likeness(ids)
    average = likeness[np.triu_indices(n_blocks, 1)].mean()
    margin = max(LEAST_LIKENESS, 1 / math.sqrt(n_words))
    gains = np.triu(likeness - average - margin, 1)

    best_total = np.zeros(n_blocks + 1)  # for the first so many blocks
    last_start = np.zeros(n_blocks + 1, np.int64)
    gain_of_run = np.zeros(n_blocks)  # from each start to the present block
    for block in range(n_blocks):
        gain_of_run += np.cumsum(gains[::-1, block])[::-1]
        totals = best_total[: block + 1] + gain_of_run[: block + 1]
        last_start[block + 1] = totals.argmax()
        best_total[block + 1] = totals.max()

    bounds = [n_blocks]
    while bounds[-1] > 0:
        bounds.append(int(last_start[bounds[-1]]))
    return np.array(bounds[::-1], np.int64)


def _links(tokens: np.ndarray, document_bounds: np.ndarray) -> np.ndarray:
    """The offsets of each two documents that share a word which occurs nowhere else, as the rows of an array."""
    ids = tokens & ~END
    occurs_twice = np.bincount(ids.astype(np.int64)) == 2
    places = np.flatnonzero(occurs_twice[ids])
    pairs = places[np.argsort(ids[places], kind="stable")].reshape(-1, 2)
    starts = document_bounds[document_bounds.searchsorted(pairs, side="right") - 1]
    is_link = (starts[:, 0] != starts[:, 1]) & ((pairs - starts).max(axis=1) >= OPENING_TOKENS)
    links: np.ndarray = np.unique(starts[is_link], axis=0)
    return links


def seems_shuffled(tokens: np.ndarray, document_bounds: np.ndarray) -> bool:
    """Return whether a text has short documents that have no more to do with their neighbours than with the rest.

    They may be separate texts, such as reviews, or the shuffled lines of long ones. Nothing in the text tells which.
    """
    if len(tokens) >= SHORTEST_WHOLE_TEXT * (len(document_bounds) - 1):
        return False
    parts = _links(tokens, document_bounds) * N_PARTS // len(tokens)
    if len(parts) < FEWEST_LINKS:
        return False
    return bool(np.mean(parts[:, 0] == parts[:, 1]) < LEAST_COHESION / N_PARTS)


def keep_to_their_sides(tokens: np.ndarray, document_bounds: np.ndarray, middle: int) -> bool:
    """Return whether the documents that share a rare word lie on the same side of an offset more often than by chance.

    If not, the documents of the two sides are as good as dealt at random, and no side has long texts of its own.
    """
    is_before = _links(tokens, document_bounds) < middle
    if not len(is_before):
        return False
    share_before = is_before.mean()
    by_chance = share_before**2 + (1 - share_before) ** 2
    standard_error = (1 - by_chance) / math.sqrt(len(is_before))
    excess = np.mean(is_before[:, 0] == is_before[:, 1]) - by_chance
    return bool(excess > STANDARD_ERRORS * standard_error)
