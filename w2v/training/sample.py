"""A part of a counted corpus that is small enough to train on several times."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from w2v.corpus.encoded import END, Corpus, covered
from w2v.corpus.integers import encode_integers
from w2v.corpus.subsampling import find_words
from w2v.training.mpi import Ranks

STRETCH_TOKENS = 2000
"""A large corpus is sampled in stretches of this length, which are spread evenly over it."""
LONGEST_SENTENCE = 200
"""Longer sentences are cut, so that a corpus of one line has parts to hold out too."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Sentences in which each word is its row in a vocabulary. Tokens that are not words are left out."""

    rows: np.ndarray
    """The words of all sentences, one after another."""
    lengths: np.ndarray
    """The number of words in each sentence."""
    weights: np.ndarray
    """How much each sentence counts, which is more than 0."""

    def only(self, is_kept: np.ndarray) -> "Sample":
        """Return the sentences for which a mask is true."""
        return Sample(self.rows[is_kept.repeat(self.lengths)], self.lengths[is_kept], self.weights[is_kept])

    def unweighted(self) -> Corpus:
        """Return a corpus whose keys are the rows, and in which each sentence counts once."""
        starts = np.cumsum(self.lengths) - self.lengths
        return encode_integers(self.rows, starts, None)

    def weighted(self) -> Corpus:
        """Return a corpus whose keys are the rows, with the sentences' weights."""
        corpus = self.unweighted()
        if (self.weights == 1).all():
            return corpus
        return corpus.weighted(self.weights)


def take_sample(corpus: Corpus, keys: Sequence[Hashable], most_tokens: int, ranks: Ranks | None) -> Sample:
    """Return all of a corpus, or if it is too long, stretches from all over it. The same corpus gives the same sample.

    Parameters
    ----------
    corpus : Corpus
        Under MPI, this rank's shard.
    keys : sequence
        The vocabulary.
    most_tokens : int
        About the most tokens to take.
    ranks : Ranks or None
        The MPI job. Every rank gets the same sample, of all the shards.
    """
    if ranks is None:
        return _sample_at(corpus, keys, _spread_positions(len(corpus.tokens), most_tokens))
    n_tokens = sum(ranks.gather([len(corpus.tokens)]))
    own_share = most_tokens * len(corpus.tokens) // n_tokens
    parts = ranks.gather([_sample_at(corpus, keys, _spread_positions(len(corpus.tokens), own_share))])
    return Sample(
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.lengths for part in parts]),
        np.concatenate([part.weights for part in parts]),
    )


def _spread_positions(n_tokens: int, most_tokens: int) -> np.ndarray:
    if n_tokens <= most_tokens:
        return np.arange(n_tokens)
    n_stretches = most_tokens // STRETCH_TOKENS
    starts = np.linspace(0, n_tokens, n_stretches, endpoint=False).astype(np.int64)
    return covered(starts, starts + STRETCH_TOKENS)


def _sample_at(corpus: Corpus, keys: Sequence[Hashable], positions: np.ndarray) -> Sample:
    tokens = corpus.tokens[positions]
    weights = np.ones(len(positions))
    if corpus.weights is not None:
        weights = corpus.weights[corpus.bounds().searchsorted(positions, side="right") - 1]

    starts_sentence = np.ones(len(positions), bool)
    starts_sentence[1:] = (tokens[:-1] >= END) | (np.diff(positions) > 1)
    sentence_starts = np.flatnonzero(starts_sentence)
    places = np.arange(len(positions)) - sentence_starts[np.cumsum(starts_sentence) - 1]
    piece_numbers = np.cumsum(places % LONGEST_SENTENCE == 0)

    ids, rows_of_ids = find_words(corpus, keys)
    row_of_id = np.full(len(corpus.counts), -1, np.int64)
    row_of_id[ids] = rows_of_ids
    rows = row_of_id[tokens & ~END]
    is_kept = (rows >= 0) & (weights > 0)
    _, firsts, lengths = np.unique(piece_numbers[is_kept], return_index=True, return_counts=True)
    return Sample(rows[is_kept], lengths, weights[is_kept][firsts])
