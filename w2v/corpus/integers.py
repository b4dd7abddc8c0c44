"""Encoding arrays of integer ids, without making a Python object of each."""

from typing import TypeGuard

import numpy as np

from w2v.corpus.collecting import Collector, Pruning
from w2v.corpus.encoded import END, Corpus

BATCH_IDS = 1 << 18


def _is_integer_array(value: object, ndim: int) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "iu" and value.ndim == ndim


def is_id_matrix(corpus: object) -> TypeGuard[np.ndarray]:
    """Return whether this is an array of integers with a row for each sentence."""
    return _is_integer_array(corpus, 2)


def is_ids_and_offsets(corpus: object) -> TypeGuard[tuple[np.ndarray, np.ndarray]]:
    """Return whether this is a tuple of all the ids, and of the offsets at which the sentences start."""
    return type(corpus) is tuple and len(corpus) == 2 and all(_is_integer_array(part, 1) for part in corpus)


def encode_integers(ids: np.ndarray, offsets: np.ndarray, pruning: Pruning | None) -> Corpus:
    """Encode a flat or 2-D array of ids, whose sentences start at these offsets."""
    bounds = np.append(offsets, ids.size).astype(np.int64)
    if bounds[0] != 0 or (np.diff(bounds) < 0).any():
        raise ValueError(
            f"offsets must start at 0 and rise to at most the number of ids ({ids.size}); "
            "if the two arrays are two sentences, put them in a list instead of a tuple"
        )
    collector = Collector(None, pruning)
    rows_at_once = max(BATCH_IDS * len(ids) // max(ids.size, 1), 1)
    done = 0
    for start in range(0, len(ids), rows_at_once):
        values = np.ascontiguousarray(ids[start : start + rows_at_once], np.int64).ravel()
        if values.min(initial=0) < 0:
            raise ValueError(
                f"ids must be from 0 to 2**63 - 1, but one is {values.min()}; "
                "if that is padding, leave it out and pass (ids, offsets)"
            )
        collector.encoder.add_integers(values)
        tokens = collector.encoder.take()
        first, last = bounds.searchsorted([done, done + len(tokens)], side="right")
        last_of_sentences = bounds[first:last] - done - 1
        tokens[last_of_sentences] |= END
        collector.collect(tokens)
        done += len(tokens)
    return collector.corpus()
