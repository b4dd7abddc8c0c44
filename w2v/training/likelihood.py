"""Asking a trained model for probabilities."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.corpus.encoded import END
from w2v.settings import Settings
from w2v.training import huffman
from w2v.vectors import KeyedVectors

BATCH_WORDS = 8192


def centre_word_probabilities(context: np.ndarray, outputs: np.ndarray, use_mean: bool) -> np.ndarray:
    """The softmax over all words, given the vectors of a context."""
    hidden = context.mean(axis=0) if use_mean else context.sum(axis=0)
    scores = outputs @ hidden
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def sentence_log_likelihoods(
    sentences: Iterable[Iterable[Hashable]], wv: KeyedVectors, nodes: np.ndarray, tree: np.ndarray, settings: Settings
) -> np.ndarray:
    """The log-likelihood of each sentence under hierarchical softmax. Unknown words are dropped first."""
    encoder = Encoder()
    ends: list[int] = []
    encoder.add_sentences(sentences, ends)
    keys = encoder.keys(np.arange(len(encoder)))
    row_of_id = np.array([wv.key_to_index.get(key, -1) for key in keys], np.int64)
    words = row_of_id[encoder.take() & ~END]
    sentence_numbers = np.repeat(np.arange(len(ends)), np.diff([0, *ends]))
    is_known = words >= 0

    text = _ScoredText(words[is_known], sentence_numbers[is_known], wv.vectors, nodes, tree, settings)
    totals = np.zeros(len(ends))
    for start in range(0, len(text.words), BATCH_WORDS):
        positions = np.arange(start, min(start + BATCH_WORDS, len(text.words)))
        scores = text.skipgram_scores(positions) if settings.sg else text.cbow_scores(positions)
        np.add.at(totals, text.sentence_numbers[positions], scores)
    return totals.astype(np.float32)


@dataclass(frozen=True)
class _ScoredText:
    """The known words of all sentences in a row, and the model that scores them."""

    words: np.ndarray
    sentence_numbers: np.ndarray
    vectors: np.ndarray
    nodes: np.ndarray
    tree: np.ndarray
    settings: Settings

    def skipgram_scores(self, positions: np.ndarray) -> np.ndarray:
        """For each position, the sum of its word's log-probabilities given each word of its full window."""
        scores = np.zeros(len(positions))
        for indices, neighbours in self._neighbours(positions):
            scores[indices] += self._log_probabilities(self.vectors[neighbours], self.words[positions[indices]])
        return scores

    def cbow_scores(self, positions: np.ndarray) -> np.ndarray:
        """For each position, its word's log-probability given all of its full window."""
        hidden: np.ndarray = np.zeros((len(positions), self.vectors.shape[1]), np.float32)
        sizes = np.zeros(len(positions))
        for indices, neighbours in self._neighbours(positions):
            hidden[indices] += self.vectors[neighbours]
            sizes[indices] += 1
        if self.settings.cbow_mean:
            hidden = hidden / np.maximum(sizes, 1)[:, None]
        return self._log_probabilities(hidden, self.words[positions])

    def _neighbours(self, positions: np.ndarray) -> Iterable[tuple[np.ndarray, np.ndarray]]:
        """For each offset, which of the positions have a word there in the same sentence, and those words."""
        for distance in range(1, self.settings.window + 1):
            found_any = False
            for others in positions - distance, positions + distance:
                indices = np.flatnonzero((others >= 0) & (others < len(self.words)))
                in_same_sentence = self.sentence_numbers[others[indices]] == self.sentence_numbers[positions[indices]]
                indices = indices[in_same_sentence]
                if len(indices):
                    found_any = True
                    yield indices, self.words[others[indices]]
            if not found_any:  # the window may be far wider than any sentence
                return

    def _log_probabilities(self, hidden: np.ndarray, words: np.ndarray) -> np.ndarray:
        totals = np.zeros(len(words))
        for indices, nodes, branches in huffman.climb(self.tree, words):
            scores = np.einsum("ij,ij->i", hidden[indices], self.nodes[nodes])
            signs = 1 - 2 * branches
            totals[indices] -= np.logaddexp(0, scores * signs)
        return totals
