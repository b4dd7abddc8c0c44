"""Weightings of count matrices, as in Jurafsky and Martin's Speech and Language Processing.

Each takes a LabelledArray, a SciPy sparse array or anything dense, and returns the same kind. Rows are words.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from w2v.counts.labelled_array import LabelledArray
from w2v.kernels.matrices import check_fits
from w2v.settings import CHOICES

SCHEMES = CHOICES["tf"]


def _cells(matrix: Any, signed: bool = False, floats: bool = True) -> Any:
    """A compressed sparse array that stores no zeros. It may share the caller's memory."""
    array = matrix.array if isinstance(matrix, LabelledArray) else matrix
    array = array if sparse.issparse(array) else np.asarray(array, np.float64)
    if array.ndim != 2:
        raise ValueError(f"expected a matrix, not an array of the shape {array.shape}")
    cells = (sparse.csc_array if getattr(array, "format", "") == "csc" else sparse.csr_array)(array)
    if not cells.data.all() or not getattr(array, "has_canonical_format", True):
        cells = cells.copy()
        cells.sum_duplicates()
        cells.eliminate_zeros()
    least, most = cells.data.min(initial=0), cells.data.max(initial=0)
    if not np.isfinite([least, most]).all() or (least < 0 and not signed):
        raise ValueError(f"the matrix must hold finite numbers{'' if signed else ' of 0 or more'}")
    if floats:
        cells.data = cells.data.astype(np.float32 if cells.dtype == np.float32 else np.float64, copy=False)
    return cells


def _spread(cells: Any, values: np.ndarray, axis: int) -> np.ndarray:
    """For each stored cell, the value of its row (axis 0) or column."""
    values = values.astype(cells.dtype)
    return (
        np.repeat(values, np.diff(cells.indptr))
        if (cells.format == "csr") == (axis == 0)
        else values.take(cells.indices)
    )


def _like(matrix: Any, cells: Any, data: np.ndarray) -> Any:
    result = type(cells)((data, cells.indices.copy(), cells.indptr.copy()), shape=cells.shape)
    result.eliminate_zeros()
    result.has_canonical_format = True
    if isinstance(matrix, LabelledArray):
        return replace(matrix, array=result)
    return result if sparse.issparse(matrix) else result.toarray()


def _log(values: np.ndarray, base: float) -> np.ndarray:
    if not 1 < base < np.inf:
        raise ValueError(f"the base must be over 1, not {base}")
    logs = np.log(values)
    logs /= np.log(base)
    return logs


def _frequencies(counts: np.ndarray, scheme: str, base: float) -> np.ndarray:
    if scheme not in SCHEMES:
        raise ValueError(f"the term frequency is one of {', '.join(SCHEMES)}, not {scheme!r}")
    return (
        counts.copy() if scheme == "raw" else _log(counts + 1, base) if scheme == "log(c+1)" else 1 + _log(counts, base)
    )


def term_frequency(matrix: Any, scheme: str = "log(c+1)", base: float = 10) -> Any:
    """The counts c as "raw", "log(c+1)" or "1+log(c)". A count of 0 stays 0."""
    cells = _cells(matrix)
    return _like(matrix, cells, _frequencies(cells.data, scheme, base))


def document_frequency(matrix: Any) -> np.ndarray:
    """How many documents have each word."""
    cells = _cells(matrix, floats=False)
    return np.diff(cells.indptr) if cells.format == "csr" else np.bincount(cells.indices, minlength=cells.shape[0])


def idf(frequencies: Any, n_documents: int | None = None, base: float = 10) -> np.ndarray:
    """log(N / df), from a term-document matrix, or from each word's df and N. A word of no document gets 0."""
    if len(np.shape(frequencies)) == 2:
        frequencies, n_documents = document_frequency(frequencies), n_documents or np.shape(frequencies)[1]
    frequencies = np.asarray(frequencies, np.float64)
    if n_documents is None or not ((frequencies >= 0) & (frequencies <= n_documents)).all():
        raise ValueError("document frequencies must be from 0 to n_documents, which must be given with them")
    return _log(np.divide(n_documents, frequencies, out=np.ones_like(frequencies), where=frequencies > 0), base)


def tf_idf(
    matrix: Any,
    df: Any = None,
    n_documents: int | None = None,
    scheme: str = "log(c+1)",
    base: float = 10,
    normalize: bool = False,
) -> Any:
    """tf x idf. `df` and `n_documents` may be a larger collection's. `normalize` gives each document the length 1."""
    return weighted_terms(matrix, idf(matrix if df is None else df, n_documents, base), scheme, base, normalize)


def weighted_terms(matrix: Any, weights: np.ndarray, scheme: str, base: float, normalize: bool) -> Any:
    cells = _cells(matrix)
    if weights.shape != cells.shape[:1]:
        raise ValueError(f"there are {cells.shape[0]} words but {weights.size} document frequencies")
    data = _frequencies(cells.data, scheme, base)
    data *= _spread(cells, weights, 0)
    return _like(matrix, cells, _unit(cells, data, 1) if normalize else data)


def _unit(cells: Any, data: np.ndarray, axis: int) -> np.ndarray:
    squares = type(cells)((data * data, cells.indices, cells.indptr), shape=cells.shape)
    lengths = np.sqrt(squares.sum(axis=1 - axis))
    return data / _spread(cells, lengths + (lengths == 0), axis)


def unit_columns(matrix: Any) -> Any:
    cells = _cells(matrix, signed=True)
    return _like(matrix, cells, _unit(cells, cells.data, 1))


def _pmi(cells: Any, smoothing: float) -> np.ndarray:
    if not 0 < smoothing <= 1:
        raise ValueError(f"smoothing is the power of the contexts' counts, over 0 and at most 1; not {smoothing}")
    contexts = (np.ones(cells.shape[0]) @ cells) ** smoothing
    ratios = cells.data / _spread(cells, cells @ np.ones(cells.shape[1]), 0)
    ratios /= _spread(cells, contexts / (contexts.sum() or 1), 1)
    return np.log2(ratios, out=ratios)


def pmi(matrix: Any, smoothing: float = 1.0) -> Any:
    """Pointwise mutual information in bits. A count of 0 gives -inf in a dense result, and no cell in a sparse one.

    `smoothing` is the power to which the columns' totals are raised; 0.75 is usual (Levy et al. 2015).
    """
    cells = _cells(matrix)
    result = _like(matrix, cells, _pmi(cells, smoothing))
    return np.where(cells.toarray(), result, -np.inf) if isinstance(result, np.ndarray) else result


def ppmi(matrix: Any, shift: float = 1.0, smoothing: float = 1.0) -> Any:
    """max(PMI - log2(shift), 0). A shift of k corresponds to k negative samples (Levy and Goldberg 2014)."""
    if not 0 < shift < np.inf:
        raise ValueError(f"shift must be over 0, and 1 is none; not {shift}")
    cells = _cells(matrix)
    bits = _pmi(cells, smoothing)
    bits -= np.log2(shift)
    return _like(matrix, cells, np.maximum(bits, 0, out=bits))


def cosine(matrix: Any, between: str = "rows") -> Any:
    """The dense matrix of the cosines between all "rows" or "columns". One of zeros has the cosine 0."""
    if between not in ("rows", "columns"):
        raise ValueError(f"between is rows or columns, not {between!r}")
    cells = _cells(matrix, signed=True)
    unit = unit_columns(cells if between == "columns" else cells.T)
    check_fits(5 * unit.shape[1], unit.shape[1], "compare fewer, such as matrix[[...], :]")
    cosines = (unit.T @ unit).toarray()
    if not isinstance(matrix, LabelledArray):
        return cosines
    return LabelledArray(cosines, getattr(matrix, between), getattr(matrix, between))
