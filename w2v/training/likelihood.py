"""Asking a trained model for probabilities."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.corpus.encoded import END
from w2v.settings import Settings
from w2v.training import huffman
from w2v.vectors.keyed import KeyedVectors

BATCH = 8192


def centre_words(context: np.ndarray, outputs: np.ndarray, mean: int) -> np.ndarray:
    """The softmax over all words, given the context's vectors."""
    scores = outputs @ (context.mean(axis=0) if mean else context.sum(axis=0))
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def _log_probabilities(inputs: np.ndarray, words: np.ndarray, nodes: np.ndarray, tree: np.ndarray) -> np.ndarray:
    total = np.zeros(len(words))
    for indices, level, branches in huffman.climb(tree, words):
        total[indices] -= np.logaddexp(0, np.einsum("ij,ij->i", inputs[indices], nodes[level]) * (1 - 2 * branches))
    return total


def _score_positions(
    at: np.ndarray, words: np.ndarray, owners: np.ndarray, model: tuple[Any, ...], settings: Settings
) -> np.ndarray:
    """The log-probability of the word at each position, given its full window."""
    vectors, nodes, tree = model
    scores, sums, sizes = np.zeros(len(at)), np.zeros((len(at), vectors.shape[1]), np.float32), np.zeros(len(at))
    for distance in range(1, settings.window + 1):
        before = sizes.sum()
        for others in at - distance, at + distance:
            near = np.flatnonzero((others >= 0) & (others < len(words)))
            near = near[owners[others[near]] == owners[at[near]]]
            sizes[near] += 1
            if settings.sg:
                scores[near] += _log_probabilities(vectors[words[others[near]]], words[at[near]], nodes, tree)
            else:
                sums[near] += vectors[words[others[near]]]
        if sizes.sum() == before:
            break
    if settings.sg:
        return scores
    hidden = sums / np.maximum(sizes, 1)[:, None] if settings.cbow_mean else sums
    return _log_probabilities(hidden, words[at], nodes, tree)


def score(
    sentences: Iterable[Any], wv: KeyedVectors, nodes: np.ndarray, tree: np.ndarray, settings: Settings
) -> np.ndarray:
    """The log-likelihood of each sentence. Unknown words are dropped first."""
    encoder, ends = Encoder(), list[int]()
    encoder.add_sentences(sentences, ends)
    rows = np.array([wv.key_to_index.get(key, -1) for key in encoder.keys(np.arange(len(encoder)))], np.int64)
    words, owners = rows[encoder.take() & ~END], np.repeat(np.arange(len(ends)), np.diff([0, *ends]))
    words, owners, totals = words[words >= 0], owners[words >= 0], np.zeros(len(ends))
    for start in range(0, len(words), BATCH):
        at = np.arange(start, min(start + BATCH, len(words)))
        np.add.at(totals, owners[at], _score_positions(at, words, owners, (wv.vectors, nodes, tree), settings))
    return totals.astype(np.float32)
