"""Pooling listed rows of a table, without building the rows in between."""

from typing import Protocol

import numpy as np

from w2v import kernels
from w2v.threads import ask_for_help

NO_PADDING = -(2**63)
FLOATS_PER_THREAD = 1 << 19


class RowTable(Protocol):
    """An array, or what stands in for one, as quantised rows do."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: np.ndarray, /) -> object: ...


def check_ids(ids: np.ndarray, n_rows: int, padding: int = NO_PADDING) -> None:
    """Raise IndexError for the first id that is neither a row nor the padding."""
    if not ids.size or (ids.min() >= 0 and ids.max() < n_rows):
        return
    is_outside = (ids < 0) | (ids >= n_rows)
    places = np.flatnonzero(is_outside & (ids.astype(np.int64) != padding))
    if len(places):
        raise IndexError(
            f"the id at place {places[0]} is {ids.flat[places[0]]}, but the table's ids go from 0 to {n_rows - 1}"
        )


def _as_floats(table: RowTable, ids: np.ndarray, padding: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Convert the rows that are needed. Returns them, with the ids and the padding that now go with them."""
    if len(ids) >= len(table):
        return np.ascontiguousarray(table, np.float32), ids, padding
    check_ids(ids, len(table), padding)
    is_row = ids.astype(np.int64) != padding
    rows = np.ascontiguousarray(table[np.where(is_row, ids, 0)], np.float32)
    return rows, np.where(is_row, np.arange(len(ids)), -1), -1


def pool(
    table: RowTable,
    ids: np.ndarray,
    bounds: np.ndarray,
    mode: str = "sum",
    weights: np.ndarray | None = None,
    padding: int = NO_PADDING,
) -> np.ndarray:
    """Pool the rows ids[bounds[i]:bounds[i + 1]] of a table into row i of the result.

    Parameters
    ----------
    table : array or quantised rows
        Of any type and layout; float32 rows are read where they lie.
    ids : ndarray of int32 or int64
        The rows of all the bags.
    bounds : ndarray of int32 or int64
        Where each bag starts, and where the last ends.
    mode : {"sum", "mean", "max"}
        Each leaves out the padding.
    weights : ndarray of float32, optional
        A factor for each id.
    padding : int, optional
        An id that stands for no row.
    """
    if isinstance(table, np.ndarray) and table.dtype == np.float32 and table.strides[1] == table.itemsize:
        rows = table
    else:
        rows, ids, padding = _as_floats(table, ids, padding)
    pooled = np.empty((len(bounds) - 1, rows.shape[1]), np.float32)
    tally = np.zeros(3, np.int64)  # the bags taken, the bags done, and the times that an id was out of range
    arguments = rows, ids, bounds.astype(np.int64, copy=False), weights, mode, padding, pooled, tally

    n_threads = len(ids) * rows.shape[1] // FLOATS_PER_THREAD
    if n_threads > 1:
        ask_for_help(lambda: kernels.build.pool(*arguments, False), n_threads - 1)
    kernels.build.pool(*arguments, True)
    if tally[2]:
        check_ids(ids, len(rows), padding)
    return pooled
