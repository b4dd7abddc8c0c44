"""The leading singular vectors of a sparse matrix."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from w2v.corpus.vocabulary import NothingToLearnError
from w2v.counts.labelled_array import LabelledArray
from w2v.kernels.pooling import pool
from w2v.settings import SettingError

USUAL_VECTOR_SIZE = 100
LONGEST_EXACT_SIDE = 1000
FEWEST_EXTRA_COLUMNS = 12
BLOCK_ROWS = 1 << 13
ROUNDING_LEVEL = 1e-12  # an eigenvalue under this part of the largest is noise
SIGN_TIE_BREAK = 1e-6


def multiply(matrix: sparse.csr_array, dense: np.ndarray) -> np.ndarray:
    """Return `matrix @ dense`. Each sparse row is a weighted bag of dense rows, which the kernel sums on threads."""
    bounds = matrix.indptr.astype(np.int64)
    weights = matrix.data.astype(np.float32, copy=False)
    return pool(dense, matrix.indices, bounds, "sum", weights)


def _as_divisors(lengths: np.ndarray) -> np.ndarray:
    return np.where(lengths == 0, 1, lengths)


def _singular_pairs(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The square roots of the eigenvalues, falling, and the eigenvectors. Those lost in rounding become zeros."""
    eigenvalues, vectors = np.linalg.eigh(gram)
    is_noise = eigenvalues <= ROUNDING_LEVEL * eigenvalues.max(initial=0)
    eigenvalues[is_noise] = 0
    vectors[:, is_noise] *= 0
    return np.sqrt(eigenvalues)[::-1], vectors[:, ::-1]


def _gram(columns: np.ndarray) -> np.ndarray:
    """`columns.T @ columns` in float64, without a float64 copy of all the rows."""
    gram = np.zeros((columns.shape[1], columns.shape[1]))
    for start in range(0, len(columns), BLOCK_ROWS):
        block = columns[start : start + BLOCK_ROWS].astype(np.float64)
        gram += block.T @ block
    return gram


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    lengths, directions = _singular_pairs(_gram(columns))
    return columns @ (directions / _as_divisors(lengths)).astype(np.float32)


def _left_vectors(
    wide: sparse.csr_array, tall: sparse.csr_array, k: int, seed: int, rounds: int
) -> tuple[np.ndarray, np.ndarray]:
    """The k leading left singular vectors and values of `wide`, whose transpose is `tall`."""
    n_rows = wide.shape[0]
    if n_rows <= max(LONGEST_EXACT_SIDE, 2 * k):
        gram = (wide.astype(np.float64) @ tall).toarray()
        values, vectors = _singular_pairs(gram)
        return vectors[:, :k].astype(np.float32), values[:k]

    # Subspace iteration from random vectors (Halko et al. 2011).
    n_columns = k + max(FEWEST_EXTRA_COLUMNS, k // 10)
    basis = np.random.default_rng(seed).standard_normal((n_rows, n_columns), np.float32)
    for round_number in range(rounds):
        images = multiply(tall, basis)
        if round_number == 0:
            # Random columns all lean towards the first direction, and float32 could not hold the others twice over.
            images = _orthonormal(images)
        basis = _orthonormal(multiply(wide, images))
    values, rotation = _singular_pairs(_gram(multiply(tall, basis)))
    return basis @ rotation[:, :k].astype(np.float32), values[:k]


def truncated_svd(
    matrix: LabelledArray | ArrayLike, k: int, seed: int = 1, rounds: int = 6
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Find a matrix's k largest singular values and their vectors, so that it is about `left * values @ right.T`.

    The result is exact if the shorter side is at most 1,000 or 2k, and otherwise comes from random projections.

    Parameters
    ----------
    matrix : LabelledArray, SciPy sparse array or array-like
        The matrix to factorise.
    k : int
        How many singular values to find, at most the length of the shorter side.
    seed : int, default 1
        The seed of the random projections.
    rounds : int, default 6
        How often the projections are refined. More are slower and more exact.

    Returns
    -------
    left : numpy.ndarray of shape (rows, k)
        The left singular vectors, U.
    values : numpy.ndarray of shape (k,)
        The singular values, from the largest. Past the matrix's rank, they and their vectors are zeros.
    right : numpy.ndarray of shape (columns, k)
        The right singular vectors, V.

    Raises
    ------
    ValueError
        If `k` or `rounds` is out of range.

    Examples
    --------
    >>> left, values, right = truncated_svd([[3, 0], [0, 4]], 1)
    >>> values
    array([4.])
    """
    array = matrix.array if isinstance(matrix, LabelledArray) else matrix
    shorter_side = min(np.shape(array))
    if not 0 < k <= shorter_side or rounds < 1:
        raise ValueError(f"k must be from 1 to the matrix's shorter side, {shorter_side}, and rounds at least 1")
    numbers = _as_float32(array)

    is_tall = numbers.shape[0] > numbers.shape[1]
    if is_tall:
        numbers = numbers.T
    wide = sparse.csr_array(numbers)
    tall = sparse.csr_array(numbers.T)

    short_vectors, values = _left_vectors(wide, tall, k, seed, rounds)
    # The signs are free, and should not follow the seed: make each vector's largest number positive.
    short_vectors *= np.sign(short_vectors.max(axis=0) + short_vectors.min(axis=0) + SIGN_TIE_BREAK)
    long_vectors = multiply(tall, np.ascontiguousarray(short_vectors / _as_divisors(values), np.float32))
    if is_tall:
        return long_vectors, values, short_vectors
    return short_vectors, values, long_vectors


def _as_float32(array: sparse.sparray) -> sparse.sparray:
    if sparse.issparse(array):
        return array.astype(np.float32, copy=False)
    return np.asarray(array, np.float32)


def word_factors(
    matrix: sparse.sparray, vector_size: int | None, seed: int, advice: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the left singular vectors and the singular values of a model's weighted counts.

    Without a `vector_size`, there are as many as usual, or as the matrix allows. If all its numbers are 0, the error
    ends with the `advice`.
    """
    shorter_side = min(matrix.shape)
    if vector_size is None:
        vector_size = min(USUAL_VECTOR_SIZE, shorter_side)
    if vector_size > shorter_side:
        raise SettingError("vector_size", f"can be at most {shorter_side} for a matrix of the shape {matrix.shape}")
    if not matrix.nnz:
        raise NothingToLearnError(f"all the weighted counts are 0; {advice}")
    left, values, _ = truncated_svd(matrix, vector_size, seed)
    return left, values
