"""Pooling listed rows of a table, without building the rows in between."""

from typing import Any

import numpy as np

from w2v import kernels
from w2v.threads import ask_for_help

NO_PADDING = -(2**63)
FLOATS_PER_THREAD = 1 << 19


def check_ids(ids: np.ndarray, rows: int, padding: int = NO_PADDING) -> None:
    if ids.size and (ids.min() < 0 or ids.max() >= rows):
        for place in np.flatnonzero(((ids < 0) | (ids >= rows)) & (ids.astype(np.int64) != padding))[:1]:
            raise IndexError(
                f"the id at place {place} is {ids.flat[place]}, but the table's ids go from 0 to {rows - 1}"
            )


def _as_floats(table: Any, ids: np.ndarray, padding: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Convert the rows that are needed of a table that is quantised, or of another type or layout."""
    if len(ids) >= len(table):
        return np.ascontiguousarray(table, np.float32), ids, padding
    check_ids(ids, len(table), padding)
    real = ids.astype(np.int64) != padding
    return np.ascontiguousarray(table[ids * real], np.float32), np.where(real, np.arange(len(ids)), -1), -1


def pool(
    table: Any,
    ids: np.ndarray,
    bounds: np.ndarray,
    mode: str = "sum",
    weights: np.ndarray | None = None,
    padding: int = NO_PADDING,
    threaded: bool = True,
) -> np.ndarray:
    """A row for each stretch of `ids`, which are int32 or int64. The modes are those of the kernel's `pool`."""
    if not (isinstance(table, np.ndarray) and table.dtype == np.float32 and table.strides[1] == 4):
        table, ids, padding = _as_floats(table, ids, padding)
    pooled, tally = np.empty((len(bounds) - 1, table.shape[1]), np.float32), np.zeros(3, np.int64)
    arguments = table, ids, bounds, weights, mode, padding, pooled, tally
    if threaded and (threads := len(ids) * table.shape[1] // FLOATS_PER_THREAD) > 1:
        ask_for_help(lambda: kernels.build.pool(*arguments, False), threads - 1)
    kernels.build.pool(*arguments, True)
    if tally[2]:
        check_ids(ids, len(table), padding)
    return pooled
