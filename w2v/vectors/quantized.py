"""Product quantisation (Jégou et al. 2011): each slice of a row is replaced by one of 256 centroids."""

import math
from typing import TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from w2v import kernels
from w2v.formats.saveable import Fields, Saveable
from w2v.settings import checked
from w2v.threads import available_cores, map_in_order
from w2v.vectors._loops import decode

CENTROIDS = 256
ROUNDS = 25
SAMPLE = 1 << 16
"""At most this many rows decide the centroids."""
KERNEL_POINTS = 64
"""The kernel takes points in groups of this many."""


class Quantized(Saveable, kind="Quantized"):
    """Stands in for a read-only float32 matrix. A slice is still quantised; any other index gives floats.

    Parameters
    ----------
    dim : int
        The number of columns.
    codes : ndarray of uint8
        For each row, the number of the centroid of each of its slices.
    centroids : ndarray
        For each slice, its 256 centroids.
    norm_codes, norms : ndarray, optional
        For each row, the number of its length, and the 256 lengths.
    """

    ndim = 2
    dtype = np.dtype(np.float32)

    def __init__(
        self,
        dim: int,
        codes: np.ndarray,
        centroids: np.ndarray,
        norm_codes: np.ndarray | None = None,
        norms: np.ndarray | None = None,
    ) -> None:
        self.dim = dim
        self.codes = codes
        self.centroids = centroids
        self.norm_codes = norm_codes
        self.norms = norms

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return len(self), self.dim

    @property
    def nbytes(self) -> int:
        """The memory that the codes and the centroids take."""
        parts = (self.codes, self.centroids, self.norm_codes, self.norms)
        return sum(part.nbytes for part in parts if part is not None)

    def select(self, rows: slice | np.ndarray) -> "Quantized":
        """Return some rows, still quantised.

        Parameters
        ----------
        rows : slice or ndarray of int
            Which rows.
        """
        norm_codes = None if self.norm_codes is None else self.norm_codes[rows]
        return Quantized(self.dim, self.codes[rows], self.centroids, norm_codes, self.norms)

    @overload
    def __getitem__(self, rows: slice) -> "Quantized": ...

    @overload
    def __getitem__(self, rows: ArrayLike) -> np.ndarray: ...

    def __getitem__(self, rows: slice | ArrayLike) -> "Quantized | np.ndarray":
        if isinstance(rows, slice):
            return self.select(rows)
        selected = self.select(np.ravel(rows).astype(np.int64))
        return np.asarray(selected).reshape(*np.shape(rows), self.dim)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        rows = np.empty(self.shape, np.float32)
        decode(self.codes, self.centroids, rows)
        if self.norms is not None:
            rows *= self.norms[self.norm_codes, None]
        return rows.astype(dtype or np.float32, copy=False)

    def set_fields(self, fields: Fields) -> None:
        super().set_fields(fields)
        if self.norms is not None:
            has_code_for_each_row = self.norm_codes is not None and self.norm_codes.shape == (len(self),)
            if self.norms.shape != (CENTROIDS,) or not has_code_for_each_row:
                raise ValueError("the norms do not fit the codes")
        np.asarray(self[:1])  # decoding checks that the codes and the centroids fit


Matrix: TypeAlias = np.ndarray | Quantized


def halved(matrix: Matrix) -> np.ndarray:
    """Return the matrix in half-precision floats, or raise ValueError if a number is too large for them."""
    floats = np.asarray(matrix)
    if max(floats.max(initial=0), -floats.min(initial=0)) > np.finfo(np.float16).max:
        raise ValueError("these vectors hold numbers over 65,504, which 16 bits cannot; normalise them, or use 8 bits")
    return floats.astype(np.float16)


def _nearest_centroids(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    n_points = points.shape[1]
    padding = -n_points % KERNEL_POINTS
    if padding:
        points = np.pad(points, ((0, 0), (0, padding)))
    return kernels.build.nearest_centroids(np.ascontiguousarray(points), centroids)[:n_points]


def _cluster(points: np.ndarray, seed: int, zero_first: bool) -> tuple[np.ndarray, np.ndarray]:
    """Run k-means over the columns of `points`. Return their codes and the centroids."""
    random = np.random.default_rng(seed)
    n_points = points.shape[1]
    n_zeros = 1 if zero_first else 0
    n_sampled = min(n_points, SAMPLE)
    sample = np.ascontiguousarray(points[:, random.choice(n_points, n_sampled, replace=False)])
    starts = (np.arange(CENTROIDS) - n_zeros) % n_sampled
    centroids = np.ascontiguousarray(sample[:, starts].T)
    if len(points) == 1 and n_points > CENTROIDS:  # single numbers: random starts would leave the extremes far from any
        evenly_spaced = np.linspace(points.min(), points.max(), CENTROIDS)
        centroids[:, 0] = (np.sort(centroids[:, 0]) + evenly_spaced) / 2
    centroids[:n_zeros] = 0

    if n_points > CENTROIDS - n_zeros:  # otherwise each point is a centroid already
        exact_sample = sample.astype(np.float64)
        for _ in range(ROUNDS):
            codes = _nearest_centroids(sample, centroids).astype(np.intp)
            sizes = np.bincount(codes, minlength=CENTROIDS)
            for dimension, values in enumerate(exact_sample):
                centroids[:, dimension] = np.bincount(codes, values, CENTROIDS) / np.maximum(sizes, 1)
            unused = np.flatnonzero(sizes == 0)
            centroids[unused] = sample[:, random.integers(n_sampled, size=len(unused))].T
            centroids[:n_zeros] = 0
    return _nearest_centroids(points, centroids), centroids


def quantize(matrix: Matrix, dsub: int = 2, norms: bool = False, zero_first: bool = False) -> Quantized:
    """Return a quantised copy of a matrix.

    Parameters
    ----------
    matrix : ndarray
        The rows.
    dsub : int, default 2
        How many numbers share a byte.
    norms : bool, default False
        Code each row's length apart from its direction.
    zero_first : bool, default False
        Have the code 0 stand for exact zeros.

    Raises
    ------
    ValueError
        If there are no rows, or some are not finite.
    """
    floats = np.asarray(matrix, np.float32)
    n_rows, dim = floats.shape
    dsub = min(checked("dsub", dsub), dim)
    lengths = np.sqrt(np.einsum("ij,ij->i", floats, floats))
    if not n_rows or not np.isfinite(lengths).all():
        raise ValueError("only a matrix that has rows, all of them finite, can be quantised")
    scales: np.ndarray = np.ones(1, np.float32)
    if norms:
        scales = 1 / np.where(lengths == 0, np.float32(1), lengths)
    n_slices = math.ceil(dim / dsub)
    codes = np.empty((n_rows, n_slices), np.uint8)
    centroids = np.zeros((n_slices, CENTROIDS, dsub), np.float32)

    def cluster_slice(part: int) -> tuple[np.ndarray, np.ndarray]:
        columns = floats[:, part * dsub : (part + 1) * dsub]
        points = np.multiply(columns.T, scales, order="C")
        return _cluster(points, seed=part, zero_first=zero_first)

    clustered = map_in_order(cluster_slice, range(n_slices), available_cores())
    for part, (slice_codes, slice_centroids) in enumerate(clustered):
        codes[:, part] = slice_codes
        centroids[part, :, : slice_centroids.shape[1]] = slice_centroids
    if not norms:
        return Quantized(dim, codes, centroids)
    norm_codes, norm_centroids = _cluster(lengths[None], seed=n_slices, zero_first=zero_first)
    return Quantized(dim, codes, centroids, norm_codes, norm_centroids.ravel())
