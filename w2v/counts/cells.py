"""Working on the stored cells of a matrix that may be labelled, sparse or dense."""

from dataclasses import replace
from typing import TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from w2v.counts.labelled_array import LabelledArray

Matrix: TypeAlias = LabelledArray | ArrayLike
"""A labelled matrix, a SciPy sparse array, or anything dense."""

SameKind = TypeVar("SameKind", LabelledArray, np.ndarray)
"""A matrix whose kind a function's result keeps. SciPy's arrays, which have no types, pass as either."""

ROWS = 0
COLUMNS = 1


def stored_cells(matrix: Matrix, signed: bool = False) -> sparse.sparray:
    """Return a matrix as a CSR or CSC array that stores no zeros. It may use the caller's memory.

    Raises ValueError unless the numbers are finite and, without `signed`, at least 0.
    """
    array: sparse.sparray = matrix.array if isinstance(matrix, LabelledArray) else matrix
    is_sparse = sparse.issparse(array)
    if not is_sparse:
        array = np.asarray(array, np.float64)
    if array.ndim != 2:
        raise ValueError(f"expected a matrix, not an array of the shape {array.shape}")

    is_by_column = is_sparse and array.format == "csc"
    cells = sparse.csc_array(array) if is_by_column else sparse.csr_array(array)
    # A compressed array that the caller gave may know already, and save the search for duplicates.
    is_compressed = is_sparse and array.format in ("csr", "csc")
    is_canonical = (array if is_compressed else cells).has_canonical_format
    if not (is_canonical and cells.data.all()):
        cells = cells.copy()
        cells.sum_duplicates()
        cells.eliminate_zeros()

    least = cells.data.min(initial=0)
    greatest = cells.data.max(initial=0)
    is_finite = np.isfinite([least, greatest]).all()
    if signed and not is_finite:
        raise ValueError("the matrix must hold finite numbers")
    if not signed and not (is_finite and least >= 0):
        raise ValueError("the matrix must hold finite numbers of 0 or more")
    return cells


def float_cells(matrix: Matrix, signed: bool = False) -> sparse.sparray:
    """Return `stored_cells` as float64, unless they are float32."""
    cells = stored_cells(matrix, signed)
    if cells.dtype != np.float32:
        cells.data = cells.data.astype(np.float64, copy=False)
    return cells


def for_each_cell(cells: sparse.sparray, values: np.ndarray, axis: int) -> np.ndarray:
    """Given a value for each of the ROWS or COLUMNS, return the one that belongs to each stored cell."""
    values = values.astype(cells.dtype)
    compressed_axis = ROWS if cells.format == "csr" else COLUMNS
    if axis == compressed_axis:
        return np.repeat(values, np.diff(cells.indptr))
    return values.take(cells.indices)


def with_unit_columns(cells: sparse.sparray, values: np.ndarray) -> np.ndarray:
    """Return the values of the stored cells, scaled so that each column that is not all zeros has the length 1."""
    squares = type(cells)((values * values, cells.indices, cells.indptr), shape=cells.shape)
    lengths = np.sqrt(squares.sum(axis=0))
    lengths[lengths == 0] = 1
    return values / for_each_cell(cells, lengths, COLUMNS)


def with_values(matrix: SameKind, cells: sparse.sparray, values: np.ndarray) -> SameKind:
    """Return a new matrix of the same kind as `matrix`, with `values` in the stored cells."""
    result = type(cells)((values, cells.indices.copy(), cells.indptr.copy()), shape=cells.shape)
    result.eliminate_zeros()
    result.has_canonical_format = True
    if isinstance(matrix, LabelledArray):
        return replace(matrix, array=result)
    if sparse.issparse(matrix):
        return result
    return cast(SameKind, result.toarray())
