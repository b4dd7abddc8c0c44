"""The finishing touches of a word model, and the record by which the next run takes them off again."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from w2v.training.network import row_locks
from w2v.vectors import FastTextKeyedVectors, KeyedVectors, search
from w2v.vectors.edits import take_rows
from w2v.vectors.polishing import tied_by_affixes, with_outputs

NO_MARK = float(np.finfo(np.float32).max)
"""For a word that has had no touches. No vector has this mark, and unlike NaN it can be saved."""
MARK_TOLERANCE = 1e-3
"""Subword vectors are computed again now and then, which rounds them differently."""
EARLIER_COUNT = "earlier_count"
"""The attribute that says how often each word occurred in the corpora of the model that was given as `init`."""


@dataclass(frozen=True, eq=False)
class Touches:
    """What the words' vectors were before their finishing touches."""

    trained: np.ndarray
    """Each word's vector as training left it."""
    marks: np.ndarray
    """Two numbers that sum up each finished vector, and show whether a program has changed it since."""
    ngram_mean: np.ndarray | None = None
    """What was subtracted from the rows of trained n-grams."""

    def check(self, n_words: int, vector_size: int) -> None:
        """Raise ValueError unless this could be the record of so many words and dimensions."""
        fits_words = self.trained.shape == (n_words, vector_size) and self.marks.shape == (n_words, 2)
        fits_ngrams = self.ngram_mean is None or self.ngram_mean.shape == (vector_size,)
        if not fits_words or not fits_ngrams:
            raise ValueError("the record of the vectors before their finishing touches does not fit the words")

    def taken(self, rows: np.ndarray) -> "Touches":
        """This record for other words: those in these rows, where -1 is a new one."""
        return Touches(take_rows(self.trained, rows), take_rows(self.marks, rows, NO_MARK), self.ngram_mean)

    def grown(self, n_words: int) -> "Touches":
        """This record for a vocabulary to which words have been appended."""
        rows = np.arange(n_words)
        rows[len(self.trained) :] = -1
        return self.taken(rows)

    def trained_vectors(self, wv: KeyedVectors) -> np.ndarray:
        """A new matrix of the vectors to train on from. Those that are new or edited are as `wv` has them."""
        vectors = np.array(wv.vectors, np.float32)
        if vectors.shape != self.trained.shape:
            return vectors
        is_unedited = np.isclose(_marks(vectors), self.marks, MARK_TOLERANCE, MARK_TOLERANCE).all(axis=1)
        vectors[is_unedited] = self.trained[is_unedited]
        return vectors

    def take_off(self, wv: KeyedVectors) -> None:
        """Give settled vectors their trained values again. No array is changed in place, so this can be undone."""
        vectors = self.trained_vectors(wv)
        if self.ngram_mean is not None and isinstance(wv, FastTextKeyedVectors):
            wv.stored_ngrams = np.asarray(wv.stored_ngrams) + self.ngram_mean
        wv.replace_vectors(vectors)


def _marks(vectors: np.ndarray) -> np.ndarray:
    """Each vector's length, and its product with a fixed vector that has no pattern."""
    probe = np.cos(np.arange(vectors.shape[1], dtype=np.float32))
    return np.column_stack([search.norms(vectors), np.einsum("ij,j->i", vectors, probe)])


def is_frozen(wv: KeyedVectors) -> np.ndarray:
    """For each word, whether its vector must stay as it is."""
    locks = row_locks("vectors", wv.vectors_lockf, len(wv))
    return np.zeros(len(wv), bool) if locks is None else locks == 0


def frozen_vectors(wv: KeyedVectors) -> dict[Hashable, np.ndarray]:
    """A copy of the vector of each frozen word."""
    rows = np.flatnonzero(is_frozen(wv)).tolist()
    if not rows:
        return {}
    return dict(zip([wv.index_to_key[row] for row in rows], wv.vectors_at(rows), strict=True))


def has_frozen_meanings(wv: KeyedVectors) -> bool:
    """Whether some frozen word has more than the small random numbers that a new word starts with."""
    return bool((np.abs(wv.vectors[is_frozen(wv)]) > 1 / wv.vector_size).any())


def all_counts(wv: KeyedVectors) -> np.ndarray:
    """How often each word has been trained on, by this model and by those that it started from."""
    counts: np.ndarray = wv.expandos["count"] + wv.expandos.get(EARLIER_COUNT, 0)
    return counts


def give_touches(
    wv: KeyedVectors, outputs: np.ndarray | None, frozen: dict[Hashable, np.ndarray], *, polish: bool, affixes: bool
) -> Touches:
    """Finish vectors that have just been trained. Frozen words end as they were before the run.

    Parameters
    ----------
    wv : KeyedVectors
        Settled vectors, with counts.
    outputs : ndarray or None
        An output vector for each word, if the model has such.
    frozen : dict
        What `frozen_vectors` returned before earlier touches were taken off.
    polish, affixes : bool
        The model's settings of these names.
    """
    trained = wv.vectors
    finished = np.array(trained, np.float32)
    mean = finished.mean(axis=0)
    if polish:
        finished -= mean  # Mu and Viswanath 2018
    if polish and outputs is not None:
        finished = with_outputs(finished, outputs)
    if affixes:
        finished = tied_by_affixes(wv.index_to_key, finished, all_counts(wv))
    for row in np.flatnonzero(is_frozen(wv)).tolist():
        finished[row] = frozen.get(wv.index_to_key[row], trained[row])

    ngram_mean = None
    if polish and not affixes and isinstance(wv, FastTextKeyedVectors):
        ngram_mean = mean
        wv.stored_ngrams = np.asarray(wv.stored_ngrams) - mean
    wv.replace_vectors(finished)
    return Touches(trained, _marks(finished), ngram_mean)
