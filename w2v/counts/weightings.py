"""Weightings of count matrices, as in Jurafsky and Martin's Speech and Language Processing.

Each takes a LabelledArray, a SciPy sparse array or anything dense, and returns the same kind. Rows are words.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from w2v.counts.cells import (
    COLUMNS,
    ROWS,
    Matrix,
    SameKind,
    float_cells,
    for_each_cell,
    stored_cells,
    with_unit_columns,
    with_values,
)
from w2v.counts.labelled_array import LabelledArray
from w2v.kernels.matrices import check_fits
from w2v.settings import DECLARED

FLOATS_PER_COSINE = 5  # the sparse product and its dense copy, in units of four bytes


def _logarithms(values: np.ndarray, base: float) -> np.ndarray:
    if not 1 < base < np.inf:
        raise ValueError(f"the base must be over 1, not {base}")
    logarithms = np.log(values)
    logarithms /= np.log(base)
    return logarithms


def _frequencies(counts: np.ndarray, scheme: str, base: float) -> np.ndarray:
    if scheme == "raw":
        return counts.copy()
    if scheme == "log(c+1)":
        return _logarithms(counts + 1, base)
    if scheme == "1+log(c)":
        return 1 + _logarithms(counts, base)
    raise ValueError(f"the term frequency is {DECLARED['tf'].values}, not {scheme!r}")


def term_frequency(matrix: SameKind, scheme: str = "log(c+1)", base: float = 10) -> SameKind:
    """Dampen counts, so that a word's tenth use in a document adds less than its first.

    Parameters
    ----------
    matrix : LabelledArray, SciPy sparse array or array-like
        The counts.
    scheme : {"log(c+1)", "1+log(c)", "raw"}, default "log(c+1)"
        What becomes of a count c. A count of 0 stays 0.
    base : float, default 10
        The base of the logarithm.

    Returns
    -------
    LabelledArray, SciPy sparse array or numpy.ndarray
        A new matrix of the kind that was given.

    Raises
    ------
    ValueError
        If a count is negative or not finite, the scheme is unknown, or the base is not over 1.
    """
    cells = float_cells(matrix)
    return with_values(matrix, cells, _frequencies(cells.data, scheme, base))


def document_frequency(matrix: Matrix) -> np.ndarray:
    """Count how many documents have each word.

    Parameters
    ----------
    matrix : LabelledArray, SciPy sparse array or array-like
        The counts, with a row for each word and a column for each document.

    Returns
    -------
    numpy.ndarray
        An integer for each row.

    Raises
    ------
    ValueError
        If a count is negative or not finite.
    """
    cells = stored_cells(matrix)
    if cells.format == "csr":
        return np.diff(cells.indptr)
    return np.bincount(cells.indices, minlength=cells.shape[0])


def idf(frequencies: Matrix, n_documents: int | None = None, base: float = 10) -> np.ndarray:
    """Compute each word's inverse document frequency, log(N / df).

    Parameters
    ----------
    frequencies : matrix, or sequence of int
        A term-document matrix, or each word's document frequency df.
    n_documents : int, optional
        N. It must be given with document frequencies, and for a matrix is by default the number of columns.
    base : float, default 10
        The base of the logarithm.

    Returns
    -------
    numpy.ndarray
        A number for each word. A word of no document gets 0.

    Raises
    ------
    ValueError
        If N is missing, a frequency is not from 0 to N, or the base is not over 1.

    Examples
    --------
    >>> idf([1, 10, 100], n_documents=100)
    array([2., 1., 0.])
    """
    shape = frequencies.shape if isinstance(frequencies, LabelledArray) else np.shape(frequencies)
    if len(shape) == 2:
        frequencies = document_frequency(frequencies)
        n_documents = n_documents or shape[1]
    df = np.asarray(frequencies, np.float64)
    if n_documents is None or not ((df >= 0) & (df <= n_documents)).all():
        raise ValueError("document frequencies must be from 0 to n_documents, which must be given with them")
    ratios = np.divide(n_documents, df, out=np.ones_like(df), where=df > 0)
    return _logarithms(ratios, base)


def tf_idf(
    matrix: SameKind,
    df: ArrayLike | None = None,
    n_documents: int | None = None,
    scheme: str = "log(c+1)",
    base: float = 10,
    normalize: bool = False,
) -> SameKind:
    """Weigh counts by TF-IDF, which favours the words that tell a document from the others.

    Parameters
    ----------
    matrix : LabelledArray, SciPy sparse array or array-like
        The counts, with a row for each word and a column for each document.
    df : sequence of int, optional
        Each word's document frequency in a larger collection. By default they are counted in `matrix`.
    n_documents : int, optional
        The size of that collection, which must be given with `df`.
    scheme : {"log(c+1)", "1+log(c)", "raw"}, default "log(c+1)"
        The term frequency of a count c.
    base : float, default 10
        The base of both logarithms.
    normalize : bool, default False
        Scale each document to the length 1.

    Returns
    -------
    LabelledArray, SciPy sparse array or numpy.ndarray
        A new matrix of the kind that was given.

    Raises
    ------
    ValueError
        If a count is negative or not finite, an argument is out of range, or `df` has not one number for each word.

    Examples
    --------
    >>> table = w2v.counts.term_document([["a", "b"], ["b"]])
    >>> round(tf_idf(table, scheme="raw")["a", 0], 3)
    0.301
    """
    weights = idf(matrix if df is None else df, n_documents, base)
    return weighted_terms(matrix, weights, scheme, base, normalize)


def weighted_terms(matrix: SameKind, weights: np.ndarray, scheme: str, base: float, normalize: bool) -> SameKind:
    """Return the term frequencies times a weight for each word; otherwise as `tf_idf`."""
    cells = float_cells(matrix)
    if weights.shape != cells.shape[:1]:
        raise ValueError(f"there are {cells.shape[0]} words but {weights.size} document frequencies")
    values = _frequencies(cells.data, scheme, base)
    values *= for_each_cell(cells, weights, ROWS)
    if normalize:
        values = with_unit_columns(cells, values)
    return with_values(matrix, cells, values)


def _information_bits(cells: sparse.sparray, smoothing: float) -> np.ndarray:
    """log2(P(context | word) / P(context)) for each stored cell."""
    if not 0 < smoothing <= 1:
        raise ValueError(f"smoothing is the power of the contexts' counts, over 0 and at most 1; not {smoothing}")
    word_totals = cells @ np.ones(cells.shape[1])
    context_totals = (np.ones(cells.shape[0]) @ cells) ** smoothing
    context_probabilities = context_totals / (context_totals.sum() or 1)
    ratios = cells.data / for_each_cell(cells, word_totals, ROWS)
    ratios /= for_each_cell(cells, context_probabilities, COLUMNS)
    return np.log2(ratios, out=ratios)


def pmi(matrix: SameKind, smoothing: float = 1.0) -> SameKind:
    """Compute pointwise mutual information in bits: how much more often a word and a context meet than by chance.

    Parameters
    ----------
    matrix : LabelledArray, SciPy sparse array or array-like
        The counts, with a row for each word and a column for each context.
    smoothing : float, default 1.0
        The power to which the contexts' totals are raised, over 0 and at most 1. 0.75 is usual (Levy et al. 2015).

    Returns
    -------
    LabelledArray, SciPy sparse array or numpy.ndarray
        A new matrix of the kind that was given. A count of 0 gives -inf in a dense one, and no cell in a sparse one.

    Raises
    ------
    ValueError
        If a count is negative or not finite, or `smoothing` is out of range.
    """
    cells = float_cells(matrix)
    result = with_values(matrix, cells, _information_bits(cells, smoothing))
    if isinstance(result, np.ndarray):
        result[cells.toarray() == 0] = -np.inf
    return result


def ppmi(matrix: SameKind, shift: float = 1.0, smoothing: float = 1.0) -> SameKind:
    """Compute positive pointwise mutual information in bits, max(PMI - log2(shift), 0).

    Parameters
    ----------
    matrix : LabelledArray, SciPy sparse array or array-like
        The counts, with a row for each word and a column for each context.
    shift : float, default 1.0
        1 is no shift, and k corresponds to k negative samples (Levy and Goldberg 2014).
    smoothing : float, default 1.0
        The power to which the contexts' totals are raised, over 0 and at most 1. 0.75 is usual (Levy et al. 2015).

    Returns
    -------
    LabelledArray, SciPy sparse array or numpy.ndarray
        A new matrix of the kind that was given.

    Raises
    ------
    ValueError
        If a count is negative or not finite, or `shift` or `smoothing` is out of range.

    Examples
    --------
    >>> ppmi(np.array([[2, 0], [0, 2]]))
    array([[1., 0.],
           [0., 1.]])
    """
    if not 0 < shift < np.inf:
        raise ValueError(f"shift must be over 0, and 1 is none; not {shift}")
    cells = float_cells(matrix)
    bits = _information_bits(cells, smoothing)
    bits -= np.log2(shift)
    np.maximum(bits, 0, out=bits)
    return with_values(matrix, cells, bits)


def cosine(matrix: SameKind, between: Literal["rows", "columns"] = "rows") -> SameKind:
    """Compute the cosine between every two rows, or every two columns.

    Parameters
    ----------
    matrix : LabelledArray, SciPy sparse array or array-like
        Any finite numbers.
    between : {"rows", "columns"}, default "rows"
        What to compare. One that is all zeros has the cosine 0 with everything.

    Returns
    -------
    LabelledArray or numpy.ndarray
        A dense square matrix, with labels if `matrix` has them.

    Raises
    ------
    ValueError
        If a number is not finite, or `between` is unknown.
    MemoryError
        If the result would not fit in memory.
    """
    if between not in ("rows", "columns"):
        raise ValueError(f"between is rows or columns, not {between!r}")
    cells = float_cells(matrix, signed=True)
    if between == "rows":
        cells = cells.T
    n_compared = cells.shape[1]
    check_fits(FLOATS_PER_COSINE * n_compared, n_compared, "compare fewer, such as matrix[[...], :]")
    unit = with_values(cells, cells, with_unit_columns(cells, cells.data))
    cosines = (unit.T @ unit).toarray()
    if not isinstance(matrix, LabelledArray):
        return cosines
    labels = matrix.rows if between == "rows" else matrix.columns
    return LabelledArray(cosines, labels, labels)
