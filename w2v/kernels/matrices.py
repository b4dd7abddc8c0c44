"""Making weight matrices."""

import numpy as np
from numpy.typing import DTypeLike

from w2v.kernels._support import fill_random
from w2v.threads import available_memory, in_parts

ALIGNMENT = 64
BYTES_PER_THREAD = 1 << 22  # filling fresh memory is mostly waiting for the system, which threads can do at once


def aligned_zeros(size: int, dtype: DTypeLike) -> np.ndarray:
    """An array of zeros that starts at the start of a cache line."""
    memory = np.zeros(size * np.dtype(dtype).itemsize + ALIGNMENT, np.uint8)
    return np.ndarray((size,), dtype, memory, -memory.ctypes.data % ALIGNMENT)


def padded_width(dim: int, lanes: int) -> int:
    """The dimension, rounded up to whole vectors."""
    return -(-dim // lanes) * lanes


def check_fits(
    rows: int, dim: int, advice: str = "lower the dimension or the number of buckets, or raise the minimum count"
) -> None:
    """Refuse weights that are larger than the memory that may be used, before the system kills the process for them."""
    needed = 4 * rows * dim
    if needed > available_memory():
        raise MemoryError(
            f"{rows:,} rows of {dim:,} weights need {needed / 1e9:,.1f} GB, and this process may use "
            f"{available_memory() / 1e9:,.1f} GB; {advice}"
        )


def new_matrix(rows: int, dim: int, start_with: np.ndarray | None = None) -> np.ndarray:
    """Zeros, after the rows of `start_with`."""
    check_fits(rows, dim)
    matrix = aligned_zeros(rows * dim, np.float32).reshape(rows, dim)
    if start_with is not None and len(start_with):
        matrix[: len(start_with)] = start_with
    return matrix


def with_random_rows(matrix: np.ndarray, numbers: np.ndarray, seed: int) -> np.ndarray:
    """`matrix` followed by one fresh row for each number. A fresh row depends only on its number and the seed."""
    grown = new_matrix(len(matrix) + len(numbers), matrix.shape[1], matrix)
    fresh = grown[len(matrix) :]
    numbers = numbers.astype(np.int64)

    def fill(rows: slice) -> None:
        fill_random(fresh[rows], numbers[rows], seed)

    in_parts(fill, len(fresh), fresh.nbytes // BYTES_PER_THREAD)
    return grown
