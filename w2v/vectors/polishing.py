"""Improving trained vectors without reading the corpus again."""

from collections.abc import Hashable, Sequence

import numpy as np

from w2v.corpus.affixes import Links, spelling_links
from w2v.kernels.pooling import pool
from w2v.vectors import search

OUTPUT_WEIGHT = 0.6
"""The mean length of the output vectors that are added, as a fraction of that of the input vectors."""

# A smaller corpus gives noisier vectors, in which even the forms of one word are farther apart. So cosines are judged
# against the usual cosine: the mean of the pairs of the best large rule, such as the English plural.
USUAL_COSINES = (0.2, 0.5)
"""The least and the greatest that it is taken to be."""
LARGE_RULE_PAIRS = 100

# A link's weight is a product of four parts, each from 0 to 1: how often its rule's pairs are close, how many pairs
# the rule has, how close the link's own words are, and how well the rarer of them is known.
CLOSE_FRACTION = 0.67
"""A pair is close from this fraction of the usual cosine."""
CLOSE_SHARES = (0.13, 0.65)
"""The shares of close pairs, beyond chance, at which a rule starts to count and counts in full."""
HALF_TRUSTED_PAIRS = 40
TRUSTED_FRACTION = 0.8
"""A link's words are close enough to count in full from this fraction of the usual cosine."""
TRUSTED_COUNT = 50

OFFSET_SHRINKAGE = 3
"""A rule's offset is a mean with zeros of this weight among its pairs, so that a few cannot make a large one."""
OWN_WEIGHT = 1.5
COUNT_POWER = 0.15
"""A word's own vector weighs OWN_WEIGHT * count ** COUNT_POWER * the square of the usual cosine."""
SMOOTHING_ROUNDS = 8
DAMPING = 1.3
"""Linked words move towards each other at once, and with whole steps they would pass each other."""
BLOCK_LINKS = 1 << 14
FITTING_ROUNDS = 3


class Groups:
    """Adds up rows of a table by group, as a product with a sparse matrix would.

    Parameters
    ----------
    groups, rows, weights : ndarray
        For each member, its group, its row and the factor for that row.
    n_groups : int
        The number of groups, of which some may be empty.
    """

    def __init__(self, groups: np.ndarray, rows: np.ndarray, weights: np.ndarray, n_groups: int) -> None:
        order = np.argsort(groups, kind="stable")
        self._rows = rows[order]
        self._weights = weights[order].astype(np.float32)
        self._bounds = np.append(0, np.cumsum(np.bincount(groups, minlength=n_groups)))
        self.totals = np.bincount(groups, weights, n_groups).astype(np.float32)[:, None]
        """The sum of each group's weights, as a column."""

    def sums(self, table: np.ndarray) -> np.ndarray:
        """Return each group's weighted sum of its rows of this table."""
        return pool(table, self._rows, self._bounds, weights=self._weights)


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
    links = spelling_links(keys)
    if not len(links.rules):
        return vectors
    centred = search.unit(vectors - vectors.mean(axis=0))
    cosines = _cosines(centred, links.derived, links.bases)
    chance_cosines = _cosines(centred, links.derived, np.random.default_rng(0).permutation(links.bases))
    usual_cosine = _usual_cosine(links, cosines)
    weights = _link_weights(links, cosines / usual_cosine, chance_cosines / usual_cosine, counts)
    is_real = weights > 0
    if not is_real.any():
        return vectors
    links = links.chosen(is_real)
    words, ends = np.unique(np.concatenate([links.derived, links.bases]), return_inverse=True)
    derived, bases = np.split(ends, 2)
    own_weights = OWN_WEIGHT * np.maximum(counts[words], 1) ** COUNT_POWER * usual_cosine**2
    directions = _smoothed(
        search.unit(vectors[words]), Links(derived, bases, links.rules), weights[is_real], own_weights
    )
    tied = vectors.copy()
    tied[words] = search.unit(directions) * search.norms(vectors[words])[:, None]
    return tied


def _cosines(directions: np.ndarray, first_rows: np.ndarray, second_rows: np.ndarray) -> np.ndarray:
    cosines = np.empty(len(first_rows), np.float32)
    for start in range(0, len(cosines), BLOCK_LINKS):
        block = slice(start, start + BLOCK_LINKS)
        cosines[block] = np.einsum("ij,ij->i", directions[first_rows[block]], directions[second_rows[block]])
    return cosines


def _usual_cosine(links: Links, cosines: np.ndarray) -> float:
    means = np.bincount(links.rules, cosines) / (np.bincount(links.rules) + LARGE_RULE_PAIRS)
    return float(np.clip(means.max(), *USUAL_COSINES))


def _link_weights(links: Links, likeness: np.ndarray, chance_likeness: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """How far to trust each link, from 0 to 1. Spelling only proposes them, and the use of the words decides.

    A likeness is a cosine as a fraction of the usual one: of each link's words, and of words paired at random.
    """
    n_pairs = np.bincount(links.rules)
    chance_share = np.mean(chance_likeness > CLOSE_FRACTION)
    close_shares = np.bincount(links.rules, likeness > CLOSE_FRACTION) / n_pairs - chance_share
    rule_weights = np.interp(close_shares, CLOSE_SHARES, (0, 1)) * n_pairs / (n_pairs + HALF_TRUSTED_PAIRS)

    closeness = np.clip(likeness / TRUSTED_FRACTION, 0, 1)
    lower_counts = np.minimum(counts[links.derived], counts[links.bases])
    familiarity = np.sqrt(np.clip(lower_counts / TRUSTED_COUNT, 0, 1))
    return rule_weights[links.rules] * closeness * familiarity


def _smoothed(start: np.ndarray, links: Links, weights: np.ndarray, own_weights: np.ndarray) -> np.ndarray:
    """Steps towards the least squares of each word's distance from `start` and each link's from its rule's offset."""
    n_words = len(start)
    n_rules = int(links.rules.max()) + 1
    derived_by_rule = Groups(links.rules, links.derived, weights, n_rules)
    bases_by_rule = Groups(links.rules, links.bases, weights, n_rules)
    offsets = (derived_by_rule.sums(start) - bases_by_rule.sums(start)) / (bases_by_rule.totals + OFFSET_SHRINKAGE)

    offsets_as_derived = Groups(links.derived, links.rules, weights, n_words).sums(offsets)
    offsets_as_base = Groups(links.bases, links.rules, weights, n_words).sums(offsets)
    own = own_weights.astype(np.float32)[:, None]
    fixed_pull = own * start + offsets_as_derived - offsets_as_base
    ends = np.append(links.derived, links.bases)
    other_ends = np.append(links.bases, links.derived)
    relatives = Groups(ends, other_ends, np.tile(weights, 2), n_words)

    smoothed = start.copy()
    for _ in range(SMOOTHING_ROUNDS):
        pull = fixed_pull + relatives.sums(smoothed) - (own + relatives.totals) * smoothed
        smoothed += pull / (own + DAMPING * relatives.totals)
    return smoothed


def fitted_pieces(vectors: np.ndarray, pieces: np.ndarray, offsets: np.ndarray, n_pieces: int) -> np.ndarray:
    """Return a row for each piece of a word, such that the mean of a word's pieces is near its vector.

    Word i has pieces[offsets[i]:offsets[i + 1]]. In each round, a piece gains the mean of what its words still lack.
    """
    words = np.repeat(np.arange(len(vectors)), np.diff(offsets))
    shares = 1 / np.bincount(pieces)[pieces]
    words_by_piece = Groups(pieces, words, shares, n_pieces)
    rows = words_by_piece.sums(vectors)
    for _ in range(FITTING_ROUNDS - 1):
        rows += words_by_piece.sums(vectors - pool(rows, pieces, offsets, "mean"))
    return rows
