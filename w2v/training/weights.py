"""Weight matrices: contiguous for users, and padded to whole vectors while the kernel has them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from w2v.training._native import fill_random, restride

ALIGNMENT = 64


class _Room(np.ndarray):
    """Memory under a matrix, with enough to spare that its rows can be spread out in place."""


def _aligned(memory: np.ndarray, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % ALIGNMENT)


def aligned_zeros(size: int, dtype: Any) -> np.ndarray:
    return _aligned(np.zeros(size * np.dtype(dtype).itemsize + ALIGNMENT, np.uint8), (size,), dtype)


def padded_width(dim: int, lanes: int) -> int:
    return -(-dim // lanes) * lanes


def check_fits(
    rows: int, dim: int, advice: str = "lower the dimension or the number of buckets, or raise the minimum count"
) -> None:
    """Refuse weights that are larger than the machine's memory, before the system kills the process for them."""
    if hasattr(os, "sysconf") and 4 * rows * dim > (memory := os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")):
        raise MemoryError(
            f"{rows:,} rows of {dim:,} weights need {4 * rows * dim / 1e9:,.1f} GB, and this machine has "
            f"{memory / 1e9:,.1f} GB; {advice}"
        )


def new_matrix(rows: int, dim: int, start_with: np.ndarray | None = None) -> np.ndarray:
    """Zeros, after the rows of `start_with`."""
    check_fits(rows, dim)
    matrix = _aligned(_Room(rows * padded_width(4 * dim, ALIGNMENT) + ALIGNMENT, np.uint8), (rows, dim), np.float32)
    known = 0 if start_with is None else len(start_with)
    matrix[known:] = 0
    if known:
        matrix[:known] = start_with
    return matrix


def with_random_rows(matrix: np.ndarray, numbers: np.ndarray, seed: int) -> np.ndarray:
    """`matrix` followed by one fresh row for each number. A fresh row depends only on its number and the seed."""
    grown = new_matrix(len(matrix) + len(numbers), matrix.shape[1], matrix)
    fill_random(grown[len(matrix) :], numbers.astype(np.int64), seed)
    return grown


@contextmanager
def padded(owner: object, name: str, width: int) -> Iterator[np.ndarray]:
    """Lend the matrix in an attribute as float32 rows of `width`, and put the result back.

    Our own matrices are spread out where they lie. Any other is copied, and then updated in place unless it is
    read-only, as a mapped file is. Meanwhile the attribute shows the live rows to other threads.
    """
    original = getattr(owner, name)
    rows, dim = original.shape
    ours = isinstance(original.base, _Room) and original.flags.writeable and original.flags.c_contiguous
    ours = ours and original.base.size > 4 * rows * width and 0 <= original.ctypes.data - original.base.ctypes.data < 64
    matrix = original if ours else new_matrix(rows, dim, original)
    room = _aligned(np.asarray(matrix.base), (rows * width,), np.float32)
    spread = room.reshape(rows, width)
    try:
        if width != dim:
            restride(room, rows, dim, dim, width)
        setattr(owner, name, spread[:, :dim])
        yield spread
    finally:
        if width != dim:
            restride(room, rows, dim, width, dim)
        if not ours and original.flags.writeable and original.dtype.kind == "f":
            original[...] = matrix
            matrix = original
        setattr(owner, name, matrix)
