"""Rows for the buckets that n-grams are hashed to. Only the buckets that are used are stored."""

import numpy as np

from w2v.kernels.matrices import new_matrix, with_random_rows

FIRST_BUCKET_NUMBER = 1 << 32
"""Random rows are numbered from here for buckets, and from 0 for words, so that the two never start alike."""
TABLE_THRESHOLD = 64
"""A table of all buckets is quicker than binary searches once more than one bucket in this many is asked for."""


def initial_rows(buckets: np.ndarray, dim: int, seed: int | None) -> np.ndarray:
    """Return the rows that these buckets have before training: random ones, or zeros if the seed is None."""
    if seed is None:
        return new_matrix(len(buckets), dim)
    return with_random_rows(new_matrix(0, dim), buckets.astype(np.int64) + FIRST_BUCKET_NUMBER, seed)


def bucket_places(buckets: np.ndarray, stored: np.ndarray | None, n_buckets: int) -> np.ndarray:
    """Return each bucket's place in `stored`, or -1. `stored` is in rising order, or None for all `n_buckets`."""
    if stored is None:
        return buckets
    if not len(stored):
        return np.full(len(buckets), -1, np.int32)
    if len(buckets) > n_buckets // TABLE_THRESHOLD:
        table = np.full(n_buckets, -1, np.int32)
        table[stored] = np.arange(len(stored))
        return table[buckets]
    places = stored.searchsorted(buckets.astype(stored.dtype)).clip(max=len(stored) - 1)
    return np.where(stored[places] == buckets, places, -1).astype(np.int32)


def distinct(buckets: np.ndarray) -> np.ndarray:
    """Return the distinct rows or buckets, in order. Sorting is far quicker than the hashing of `np.unique`."""
    ordered = np.sort(buckets)
    return ordered[np.diff(ordered, prepend=-1) > 0]


def grow_buckets(
    stored: np.ndarray, matrix: np.ndarray, used: np.ndarray, seed: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Give initial rows to the used buckets that have none yet.

    Parameters
    ----------
    stored : ndarray
        The buckets that have rows, in any order.
    matrix : ndarray
        Its last rows are those of `stored`. Any rows before them, such as a classifier's words, stay in place.
    used : ndarray
        The buckets that need rows. They may repeat.
    seed : int or None
        Decides the new rows, which are zeros for None.

    Returns
    -------
    stored : ndarray
        The old and the new buckets, in rising order.
    matrix : ndarray
        A new float32 matrix that ends with their rows.
    """
    every = distinct(np.concatenate([stored, used])).astype(np.int32)
    first = len(matrix) - len(stored)
    # Zeros or random rows are made for all, in the one matrix that is returned, and the known rows put over them.
    leading = np.asarray(matrix[:first])
    if seed is None:
        grown = new_matrix(first + len(every), matrix.shape[1], leading)
    else:
        grown = with_random_rows(leading, every.astype(np.int64) + FIRST_BUCKET_NUMBER, seed)
    grown[first + every.searchsorted(stored)] = matrix[first:]
    return every, grown
