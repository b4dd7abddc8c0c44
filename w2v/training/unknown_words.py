"""Noticing that a model is being trained on a corpus whose words it mostly does not have."""

import warnings

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.corpus.subsampling import find_words
from w2v.training.epoch import Epoch
from w2v.training.passes import CorpusPasses
from w2v.vectors import KeyedVectors

LEAST_KNOWN_SHARE = 0.5


class UnknownWordsWarning(UserWarning):
    """Most tokens of the corpus are out of vocabulary, so training passes over them."""


class CheckedPasses:
    """The passes over a corpus, with a warning if the first has mostly tokens that `wv` lacks."""

    def __init__(self, passes: CorpusPasses, wv: KeyedVectors) -> None:
        self._passes = passes
        self._wv = wv
        self._has_checked = False

    @property
    def varies(self) -> bool:
        """Whether the next epoch may differ."""
        return self._passes.varies

    def first(self) -> Corpus:
        """The corpus as first read."""
        return self._passes.first()

    def for_epoch(self, epoch: Epoch) -> Corpus:
        """The corpus of this epoch."""
        corpus = self._passes.for_epoch(epoch)
        if not self._has_checked:
            self._has_checked = True
            _warn_of_unknown_words(corpus, self._wv)
        return corpus


def _warn_of_unknown_words(corpus: Corpus, wv: KeyedVectors) -> None:
    n_tokens = corpus.n_tokens if corpus.weights is None else corpus.counts.sum()
    if len(corpus.counts) < len(wv) and _count_frequent_known_tokens(corpus, wv) >= LEAST_KNOWN_SHARE * n_tokens:
        return
    known_ids, _ = find_words(corpus, wv.index_to_key, wv.key_to_index)
    n_known = corpus.counts[known_ids].sum()
    if n_known >= LEAST_KNOWN_SHARE * n_tokens:
        return
    vocabulary_is_from_this_corpus = n_known > 0 and n_known == wv.expandos["count"].sum()
    if vocabulary_is_from_this_corpus:  # then the user's minimum count has left the others out
        return
    # The text does not depend on the corpus, so a program that trains on many small batches is told once.
    examples = ", ".join(map(repr, wv.index_to_key[:3]))
    warnings.warn(
        f"most of the corpus's tokens are not in the model's vocabulary, which starts {examples}, and are passed "
        "over; spell them as the model does, or add them with build_vocab(corpus, update=True)",
        UnknownWordsWarning,
        stacklevel=1,
    )


def _count_frequent_known_tokens(corpus: Corpus, wv: KeyedVectors) -> float:
    """A few frequent tokens make up most of a text, so looking up these usually settles the question."""
    counts = corpus.counts
    frequent = np.flatnonzero(counts * len(counts) > counts.sum())
    known = wv.key_to_index
    is_known = np.array([key in known for key in corpus.encoder.keys(frequent)], bool)
    return float(counts[frequent[is_known]].sum())
