"""The leading singular vectors of a sparse matrix."""

from typing import Any

import numpy as np
from scipy import sparse

from w2v.kernels.pooling import pool

EXACT_SIDE = 1000
EXTRA_COLUMNS = 12
BLOCK_ROWS = 1 << 13


def multiply(matrix: Any, dense: np.ndarray) -> np.ndarray:
    """A CSR array times a dense one is a bag of rows for each of its own, which the kernel pools on all threads."""
    return pool(
        dense, matrix.indices, matrix.indptr.astype(np.int64), "sum", matrix.data.astype(np.float32, copy=False)
    )


def _eigen(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The square roots of the eigenvalues, falling, and the eigenvectors. Those lost in rounding become zeros."""
    values, vectors = np.linalg.eigh(gram)
    real = values > 1e-12 * values.max(initial=0)
    return np.sqrt(np.abs(values * real))[::-1], (vectors * real)[:, ::-1]


def _gram(columns: np.ndarray) -> np.ndarray:
    blocks = (columns[start : start + BLOCK_ROWS].astype(np.float64) for start in range(0, len(columns), BLOCK_ROWS))
    return sum(block.T @ block for block in blocks)  # type: ignore[return-value]


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    lengths, directions = _eigen(_gram(columns))
    return columns @ (directions / (lengths + (lengths == 0))).astype(np.float32)


def _left_vectors(wide: Any, tall: Any, k: int, seed: int, rounds: int) -> tuple[np.ndarray, np.ndarray]:
    """Subspace iteration from random vectors (Halko et al. 2011). `tall` is the transpose."""
    if wide.shape[0] <= max(EXACT_SIDE, 2 * k):
        values, vectors = _eigen((wide.astype(np.float64) @ tall).toarray())
        return vectors[:, :k].astype(np.float32), values[:k]
    basis = np.random.default_rng(seed).standard_normal((wide.shape[0], k + max(EXTRA_COLUMNS, k // 10)), np.float32)
    for i in range(rounds):
        images = multiply(tall, basis)
        # Random columns all lean towards the first direction, and float32 could not hold the others twice over.
        basis = _orthonormal(multiply(wide, images if i else _orthonormal(images)))
    values, rotation = _eigen(_gram(multiply(tall, basis)))
    return basis @ rotation[:, :k].astype(np.float32), values[:k]


def truncated_svd(matrix: Any, k: int, seed: int = 1, rounds: int = 6) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, the k largest singular values, and V; with `matrix ~ U * values @ V.T`. Past the rank, all are zeros."""
    matrix = getattr(matrix, "array", matrix)
    if not 0 < k <= min(np.shape(matrix)) or rounds < 1:
        raise ValueError(
            f"k must be from 1 to the matrix's shorter side, {min(np.shape(matrix))}, and rounds at least 1"
        )
    matrix = matrix.astype(np.float32, copy=False) if sparse.issparse(matrix) else np.asarray(matrix, np.float32)
    flipped = matrix.shape[0] > matrix.shape[1]
    wide, tall = (sparse.csr_array(side) for side in ((matrix.T, matrix) if flipped else (matrix, matrix.T)))
    near, values = _left_vectors(wide, tall, k, seed, rounds)
    near *= np.sign(near.max(axis=0) + near.min(axis=0) + 1e-6)  # the signs are free, and should not follow the seed
    far = multiply(tall, np.ascontiguousarray(near / (values + (values == 0)), np.float32))
    return (far, values, near) if flipped else (near, values, far)
