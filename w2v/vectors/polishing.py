"""Improving trained vectors without reading the corpus again."""

from collections.abc import Hashable, Sequence

import numpy as np

from w2v.corpus.affixes import Links, spelling_links
from w2v.kernels.pooling import pool
from w2v.vectors import search

OUTPUT_WEIGHT = 0.4
"""The mean length of the output vectors that are added, as a fraction of that of the input vectors."""

CLOSE_COSINE = 0.33
LEAST_CLOSE_SHARE = 0.3
"""A rule is real if this share of its pairs is close."""
LEAST_LINK_COSINE = 0.2
OFFSET_SHRINKAGE = 5
"""A rule's offset is a mean with this many zeros among its pairs, so that a few pairs cannot make a large one."""
OWN_WEIGHT = 0.5
COUNT_POWER = 0.15
"""A word's own vector counts for OWN_WEIGHT * count ** COUNT_POWER links."""
SMOOTHING_ROUNDS = 6
DAMPING = 1.3
"""Linked words move towards each other at once, and with whole steps they would pass each other."""
BLOCK_LINKS = 1 << 14
FITTING_ROUNDS = 3


class Groups:
    """Adds up rows of a table by group, as a product with a sparse matrix of ones would.

    Parameters
    ----------
    groups, rows : ndarray of int
        For each member, its group and its row.
    n_groups : int
        The number of groups, of which some may be empty.
    """

    def __init__(self, groups: np.ndarray, rows: np.ndarray, n_groups: int) -> None:
        sizes = np.bincount(groups, minlength=n_groups)
        self._rows = rows[np.argsort(groups, kind="stable")]
        self._bounds = np.append(0, np.cumsum(sizes))
        self.sizes = sizes.astype(np.float32)[:, None]
        """The members of each group, as a column."""

    def sums(self, table: np.ndarray) -> np.ndarray:
        """Return each group's sum of its rows of this table."""
        return pool(table, self._rows, self._bounds)

    def means(self, table: np.ndarray) -> np.ndarray:
        """Return each group's mean of its rows of this table."""
        return pool(table, self._rows, self._bounds, "mean")


def with_outputs(centred: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Return centred input vectors with some of their centred output vectors added (Levy et al. 2015)."""
    outputs = outputs - outputs.mean(axis=0)
    output_length = search.norms(outputs).mean() or 1
    return centred + outputs * np.float32(OUTPUT_WEIGHT * search.norms(centred).mean() / output_length)


def tied_by_affixes(keys: Sequence[Hashable], vectors: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return vectors in which the forms of a word share what each has learnt. Each keeps its length.

    Each rule, such as "add ing", gets the mean offset of its pairs (Soricut and Och 2015). Then each word turns
    towards where its links and their offsets would put it, and a rare word turns farthest (Faruqui et al. 2015).
    """
    links = _real_links(spelling_links(keys), search.unit(vectors - vectors.mean(axis=0)))
    if not len(links.rules):
        return vectors
    words, ends = np.unique(np.concatenate([links.derived, links.bases]), return_inverse=True)
    derived, bases = np.split(ends, 2)
    own_weights = OWN_WEIGHT * np.maximum(counts[words], 1) ** COUNT_POWER
    directions = _smoothed(search.unit(vectors[words]), Links(derived, bases, links.rules), own_weights)
    tied = vectors.copy()
    tied[words] = search.unit(directions) * search.norms(vectors[words])[:, None]
    return tied


def _real_links(links: Links, directions: np.ndarray) -> Links:
    """The links between words that are used alike, under the rules for which that is common."""
    cosines = np.empty(len(links.rules), np.float32)
    for start in range(0, len(cosines), BLOCK_LINKS):
        block = slice(start, start + BLOCK_LINKS)
        cosines[block] = np.einsum("ij,ij->i", directions[links.derived[block]], directions[links.bases[block]])
    n_close = np.bincount(links.rules, cosines > CLOSE_COSINE)
    is_real_rule = n_close > LEAST_CLOSE_SHARE * np.bincount(links.rules)
    return links.chosen(is_real_rule[links.rules] & (cosines > LEAST_LINK_COSINE))


def _smoothed(start: np.ndarray, links: Links, own_weights: np.ndarray) -> np.ndarray:
    """Steps towards the least squares of each word's distance from `start` and each link's from its rule's offset."""
    n_words = len(start)
    n_rules = int(links.rules.max()) + 1
    derived_by_rule = Groups(links.rules, links.derived, n_rules)
    bases_by_rule = Groups(links.rules, links.bases, n_rules)
    offsets = (derived_by_rule.sums(start) - bases_by_rule.sums(start)) / (bases_by_rule.sizes + OFFSET_SHRINKAGE)

    offsets_as_derived = Groups(links.derived, links.rules, n_words).sums(offsets)
    offsets_as_base = Groups(links.bases, links.rules, n_words).sums(offsets)
    own = own_weights.astype(np.float32)[:, None]
    fixed_pull = own * start + offsets_as_derived - offsets_as_base
    relatives = Groups(np.append(links.derived, links.bases), np.append(links.bases, links.derived), n_words)

    smoothed = start.copy()
    for _ in range(SMOOTHING_ROUNDS):
        pull = fixed_pull + relatives.sums(smoothed) - (own + relatives.sizes) * smoothed
        smoothed += pull / (own + DAMPING * relatives.sizes)
    return smoothed


def fitted_pieces(vectors: np.ndarray, pieces: np.ndarray, offsets: np.ndarray, n_pieces: int) -> np.ndarray:
    """Return a row for each piece of a word, such that the mean of a word's pieces is near its vector.

    Word i has pieces[offsets[i]:offsets[i + 1]]. In each round, a piece gains the mean of what its words still lack.
    """
    words = np.repeat(np.arange(len(vectors)), np.diff(offsets))
    words_by_piece = Groups(pieces, words, n_pieces)
    rows = words_by_piece.means(vectors)
    for _ in range(FITTING_ROUNDS - 1):
        rows += words_by_piece.means(vectors - pool(rows, pieces, offsets, "mean"))
    return rows
