"""Giving the tags of a corpus their rows in a model's `dv`."""

import copy

import numpy as np

from w2v.corpus.aliases import Key
from w2v.corpus.tagged import Tagging
from w2v.vectors import KeyedVectors

SEED_SHIFT = 7919  # so that a tag does not start from the same vector as the word in its row
MOST_ROWS_PER_NUMBER = 2
SPARE_ROWS = 1000


def _in_row_order(tagging: Tagging) -> list[Key]:
    """Programs written for gensim find the integer tag i in row i, so integers come first, with any gaps filled.

    Integers that are far apart are ids, which take no more rows than other tags do.
    """
    numbers = [tag for tag in tagging.keys if type(tag) is int]
    if not tagging.is_explicit or not numbers:
        return tagging.keys
    if min(numbers) < 0 or max(numbers) >= MOST_ROWS_PER_NUMBER * len(numbers) + SPARE_ROWS:
        return tagging.keys
    others = [tag for tag in tagging.keys if type(tag) is not int]
    return [*range(max(numbers) + 1), *others]


def add_tags(dv: KeyedVectors, tags: list[Key], seed: int) -> None:
    """Append a random row for each of these new tags."""
    dv.add_keys(tags, (seed + SEED_SHIFT) % 2**64)


def are_documents(dv: KeyedVectors) -> np.ndarray:
    """Return a mask of the rows of `dv`, without those that only fill a gap between integer tags."""
    dv = dv.settled()
    mask = np.ones(len(dv), bool)
    counts = dv.expandos.get("doc_count")
    if counts is None or np.all(counts):
        return mask
    is_own_row = np.array([key == row for row, key in enumerate(dv.index_to_key)], bool)
    counted = np.flatnonzero(is_own_row & (counts > 0))
    # A gap lies before a counted tag. gensim counts no integer tags at all, so in its files none can be told.
    end = counted.max(initial=0)
    mask[:end] = ~is_own_row[:end] | (counts[:end] > 0)
    return mask


def refuse_reused_numbers(earlier: KeyedVectors, tagging: Tagging) -> None:
    """Raise ValueError if new documents have only their positions as tags, and earlier ones have those already."""
    numbers = range(len(tagging.keys))
    if tagging.is_explicit or tagging.keys != list(numbers):
        return
    known = earlier.settled().key_to_index
    if not known.keys().isdisjoint(numbers):
        unused = 1 + max(int(tag) for tag in known if isinstance(tag, int | np.integer))
        raise ValueError(
            "these documents have no tags, so they would be numbered from 0 and overwrite the model's own; "
            f"give build_vocab and train a TaggedDocument for each, with a new tag such as a number from {unused}"
        )


def with_tags(earlier: KeyedVectors, tagging: Tagging, seed: int) -> KeyedVectors:
    """Return new vectors that have the earlier ones, a row for each new tag, and the tags' counts added."""
    dv = copy.deepcopy(earlier)
    dv.settle()
    known = dv.key_to_index
    add_tags(dv, [tag for tag in _in_row_order(tagging) if tag not in known], seed)
    rows = list(map(dv.key_to_index.__getitem__, tagging.keys))
    for name, counts in ("doc_count", tagging.document_counts), ("word_count", tagging.word_counts):
        totals = np.array(dv.expandos.get(name, np.zeros(len(dv))), np.int64)
        if name == "doc_count":  # the integer tags of gensim's files have no counts, but are no gaps
            earlier_rows = np.flatnonzero(are_documents(earlier))
            totals[earlier_rows] = np.maximum(totals[earlier_rows], 1)
        totals[rows] += counts
        dv.set_vecattrs(name, totals)
    return dv
