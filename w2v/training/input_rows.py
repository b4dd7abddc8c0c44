"""Lending the rows of a model's `wv` to the trainer, with the locks that users have set on them."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from w2v.kernels.matrices import new_matrix
from w2v.training.network import Weights, row_locks, writable
from w2v.vectors import FastTextKeyedVectors, KeyedVectors

LONGEST_STEP = 4
"""The most that repeated n-grams may lengthen a word's step, as a factor."""
SHORTEST_REPETITIVE_WORD = 10
"""About this many characters are needed for a step that does harm, so shorter words are not looked at."""
ROW_BITS = 32


class InputLayer(NamedTuple):
    """The fields of a `Network` that say which rows make up each word."""

    words: Weights
    ngrams: Weights | None = None
    ngram_rows: np.ndarray | None = None
    ngram_offsets: np.ndarray | None = None


@contextmanager
def lend_word_rows(wv: KeyedVectors, writing: bool) -> Iterator[InputLayer]:
    """Lend settled vectors that have one row for each word. Unless `writing`, they do not change at all."""
    locks = row_locks("vectors", wv.vectors_lockf, len(wv))
    if not writing:
        yield InputLayer(Weights("vectors", wv.vectors, locks))
        return
    wv.vectors = writable(wv.vectors)
    try:
        yield InputLayer(Weights("vectors", wv.vectors, locks))
    finally:
        wv.note_change()


@contextmanager
def lend_whole_words(wv: FastTextKeyedVectors, writing: bool) -> Iterator[InputLayer]:
    """Lend settled vectors with n-grams as one row for each word. The n-grams are not trained."""
    locks, _ = _word_locks(wv)
    if writing:
        wv.vectors = writable(wv.vectors)
    try:
        yield InputLayer(Weights("vectors", wv.vectors, locks))
    finally:
        if writing:
            wv.replace_vectors(wv.vectors)


@contextmanager
def lend_subword_rows(wv: FastTextKeyedVectors, writing: bool) -> Iterator[InputLayer]:
    """Lend settled vectors with n-grams. Unless `writing`, they do not change at all.

    A frozen word trains as one locked row, so that the n-grams it shares with other words stay free. A repetitive
    word, such as a line of hyphens, trains as one row too.
    """
    if not writing:
        wv = copy.copy(wv)  # since asking for the n-grams' rows stores those that are missing
    ngram_rows, offsets = wv.ngram_rows_of_keys()
    own_locks, frozen = _word_locks(wv)
    whole = np.union1d(frozen, _repetitive_words(ngram_rows, offsets, wv.max_n - wv.min_n + 1))
    if len(whole):
        ngram_rows, offsets = _without_ngrams_of(whole, ngram_rows, offsets)
    ngram_locks = _ngram_locks(wv)

    if writing:
        wv.vectors_vocab = writable(wv.vectors_vocab)
        wv.stored_ngrams = writable(wv.stored_ngrams)
    own_rows = wv.vectors_vocab
    if len(whole):
        # The kernel gets a copy, so that readers never find a word's whole vector in the place of its own row.
        whole_vectors = wv.vectors[whole]  # this also computes all the means, which readers use meanwhile
        own_rows = new_matrix(len(wv), wv.vector_size, np.asarray(own_rows))
        own_rows[whole] = whole_vectors

    ngrams = Weights("stored_ngrams", wv.stored_ngrams, ngram_locks) if len(ngram_rows) else None
    try:
        yield InputLayer(Weights("vectors_vocab", own_rows, own_locks), ngrams, ngram_rows, offsets)
    finally:
        if writing and len(whole):
            _take_back(wv, own_rows, whole)
        elif writing:
            wv.adjust_vectors()


def _word_locks(wv: FastTextKeyedVectors) -> tuple[np.ndarray | None, np.ndarray]:
    """The locks on the words' own rows, and the rows of the words whose whole vectors are frozen."""
    own_locks = row_locks("vectors_vocab", wv.vectors_vocab_lockf, len(wv))
    word_locks = row_locks("vectors", wv.vectors_lockf, len(wv))
    if word_locks is None:
        return own_locks, np.zeros(0, np.int64)
    frozen = np.flatnonzero(word_locks == 0)
    if own_locks is None:
        return word_locks, frozen
    return own_locks * word_locks, frozen


def _repetitive_words(ngram_rows: np.ndarray, offsets: np.ndarray, n_lengths: int) -> np.ndarray:
    """The words that repeat their n-grams so often that training those would overshoot.

    An n-gram that is in a word k times gets k updates, and counts k times in its mean. So the word's step is too long
    by the mean, over its n-grams, of how often each is in it.
    """
    sizes = np.diff(offsets)
    is_long = sizes > SHORTEST_REPETITIVE_WORD * max(n_lengths, 1)
    words = np.repeat(np.flatnonzero(is_long), sizes[is_long])
    words_and_rows = (words << ROW_BITS) | ngram_rows[np.repeat(is_long, sizes)]
    pairs, repeats = np.unique(words_and_rows, return_counts=True)
    steps = np.bincount(pairs >> ROW_BITS, repeats**2, len(sizes))
    return np.flatnonzero(steps > LONGEST_STEP * sizes)


def _ngram_locks(wv: FastTextKeyedVectors) -> np.ndarray | None:
    """The locks on the stored rows. Users give one for each bucket."""
    locks = row_locks("vectors_ngrams", wv.vectors_ngrams_lockf, wv.bucket)
    if locks is None or wv.stored_buckets is None:
        return locks
    return locks[wv.stored_buckets]


def _without_ngrams_of(words: np.ndarray, ngram_rows: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The n-grams' rows and offsets, with none left for these words."""
    sizes = np.diff(offsets)
    keeps_ngrams = np.ones(len(sizes), bool)
    keeps_ngrams[words] = False
    kept_rows = ngram_rows[np.repeat(keeps_ngrams, sizes)]
    sizes[words] = 0
    return kept_rows, np.append(0, np.cumsum(sizes))


def _take_back(wv: FastTextKeyedVectors, own_rows: np.ndarray, whole: np.ndarray) -> None:
    """Keep the trained rows. Each word that was one row gets the own row that makes up for its n-grams."""
    whole_vectors = own_rows[whole]
    trained = copy.copy(wv)
    trained.vectors_vocab = own_rows
    trained.adjust_vectors()
    trained.set_rows(whole, whole_vectors)
    wv.replace_with(trained)  # in one step, so that readers see all of it or none
