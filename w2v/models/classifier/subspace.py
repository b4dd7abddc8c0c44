"""Training a classifier that has few labels within a subspace of its dimensions.

A step adds multiples of the output rows to input rows, and multiples of a mean of input rows to the output rows, which
start at zero. So if the first input rows lie in a subspace, no row ever leaves it. Scores and steps are the same in any
orthonormal basis, so training on the rows' coordinates in that subspace gives the very same model, and moves a fraction
of the bytes. Nothing is lost while there are more coordinates than labels: each label can still give each feature any
score.

The model keeps the coordinates and the basis, predicts from the coordinates, and makes whole rows only on demand.
"""

import math

import numpy as np

from w2v.kernels.matrices import BYTES_PER_THREAD, new_matrix
from w2v.threads import in_parts

CACHE_LINE_FLOATS = 16
COORDINATES_PER_LABEL = 2  # with only one, some labels' rows would start out nearly parallel, and part slowly
ROWS_AT_ONCE = 128  # so few that BLAS starts no threads of its own, which could round differently
LEAST_TOKENS = 250_000  # less text trains in a moment anyway
BASIS_SEED = 0  # every basis gives the same scores


def training_width(dim: int, n_labels: int, n_tokens: int) -> int:
    """Return how many coordinates of each row to train: whole cache lines, or `dim` if that would save little."""
    width = CACHE_LINE_FLOATS * math.ceil(COORDINATES_PER_LABEL * n_labels / CACHE_LINE_FLOATS)
    if n_tokens < LEAST_TOKENS or 2 * width > dim:
        return dim
    return width


def shorten_first_rows(coordinates: np.ndarray, dim: int) -> None:
    """Give fresh rows, in place, the length that they have in `dim` dimensions, which sets how learning starts."""
    coordinates *= np.float32(math.sqrt(coordinates.shape[1] / dim))


def new_basis(width: int, dim: int) -> np.ndarray:
    """Return `width` orthonormal rows of `dim` numbers. They are random, so that quantising can use every column."""
    directions = np.random.default_rng(BASIS_SEED).standard_normal((dim, width))
    orthonormal, _ = np.linalg.qr(directions)
    return np.ascontiguousarray(orthonormal.T, np.float32)


def whole_rows(coordinates: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Return a new matrix of the rows that have these coordinates."""
    rows = new_matrix(len(coordinates), basis.shape[1])
    starts = range(0, len(rows), ROWS_AT_ONCE)

    def fill(part: slice) -> None:
        for start in starts[part]:
            block = slice(start, start + ROWS_AT_ONCE)
            np.matmul(coordinates[block], basis, out=rows[block])

    in_parts(fill, len(starts), rows.nbytes // BYTES_PER_THREAD)
    return rows
