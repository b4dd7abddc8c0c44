"""Product quantisation (Jégou et al. 2011): each slice of a row is replaced by one of 256 centroids."""

from typing import Any, TypeAlias

import numpy as np

from w2v import kernels
from w2v.formats.saveable import Saveable
from w2v.settings import checked
from w2v.threads import available_cores, map_in_order
from w2v.vectors._loops import decode

CENTROIDS, ROUNDS, SAMPLE = 256, 25, 1 << 16


class Quantized(Saveable, kind="Quantized"):
    """Stands in for a read-only float32 matrix. A slice is still quantised; any other index gives floats."""

    ndim, dtype = 2, np.dtype(np.float32)

    def __init__(
        self,
        dim: int,
        codes: np.ndarray,
        centroids: np.ndarray,
        norm_codes: np.ndarray | None = None,
        norms: np.ndarray | None = None,
    ) -> None:
        self.dim, self.codes, self.centroids, self.norm_codes, self.norms = dim, codes, centroids, norm_codes, norms

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.dim

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in vars(self).values() if isinstance(part, np.ndarray))

    def select(self, rows: Any) -> "Quantized":
        norm_codes = None if self.norm_codes is None else self.norm_codes[rows]
        return Quantized(self.dim, self.codes[rows], self.centroids, norm_codes, self.norms)

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, slice):
            return self.select(rows)
        return np.asarray(self.select(np.ravel(rows).astype(np.int64))).reshape(*np.shape(rows), self.dim)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        rows = np.empty(self.shape, np.float32)
        decode(self.codes, self.centroids, rows)
        if self.norms is not None:
            rows *= self.norms[self.norm_codes, None]
        return rows.astype(dtype or np.float32, copy=False)

    def _from_state(self, state: dict[str, Any]) -> None:
        Quantized.__init__(self, **state)
        if self.norms is not None and (self.norms.shape, np.shape(self.norm_codes)) != ((CENTROIDS,), (len(self),)):  # type: ignore[arg-type]
            raise ValueError("the norms do not fit the codes")
        np.asarray(self[:1])


Matrix: TypeAlias = np.ndarray | Quantized


def halved(matrix: Any) -> np.ndarray:
    matrix = np.asarray(matrix)
    if max(matrix.max(initial=0), -matrix.min(initial=0)) > np.finfo(np.float16).max:
        raise ValueError("these vectors hold numbers over 65,504, which 16 bits cannot; normalise them, or use 8 bits")
    return matrix.astype(np.float16)


def _nearest(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    padded = np.pad(points, ((0, 0), (0, -points.shape[1] % 64))) if points.shape[1] % 64 else points
    return kernels.build.nearest_centroids(np.ascontiguousarray(padded), centroids)[: points.shape[1]]


def _cluster(points: np.ndarray, seed: int, zero_first: bool) -> tuple[np.ndarray, np.ndarray]:
    """k-means over the columns of `points`. Returns their codes and the centroids."""
    random, n = np.random.default_rng(seed), points.shape[1]
    sample = np.ascontiguousarray(points[:, random.choice(n, min(n, SAMPLE), replace=False)])
    centroids = np.ascontiguousarray(sample[:, (np.arange(CENTROIDS) - zero_first) % min(n, SAMPLE)].T)
    if len(points) == 1 and n > CENTROIDS:  # single numbers: random starts would leave the extremes far from any
        centroids[:, 0] = (np.sort(centroids[:, 0]) + np.linspace(points.min(), points.max(), CENTROIDS)) / 2
    centroids[:zero_first] = 0
    exact = sample.astype(np.float64)
    for _ in range(ROUNDS if n > CENTROIDS - zero_first else 0):
        codes = _nearest(sample, centroids).astype(np.intp)
        sizes = np.bincount(codes, minlength=CENTROIDS)
        centroids[:] = np.transpose([np.bincount(codes, values, CENTROIDS) / np.maximum(sizes, 1) for values in exact])
        centroids[sizes == 0] = sample[:, random.integers(sample.shape[1], size=np.count_nonzero(sizes == 0))].T
        centroids[:zero_first] = 0
    return _nearest(points, centroids), centroids


def quantize(matrix: Any, dsub: int = 2, norms: bool = False, zero_first: bool = False) -> Quantized:
    """With `norms`, lengths and directions are coded apart. With `zero_first`, the code 0 stands for exact zeros."""
    matrix = np.asarray(matrix, np.float32)
    (n, dim), dsub = matrix.shape, min(checked("dsub", dsub), matrix.shape[1])
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    if not n or not np.isfinite(lengths).all():
        raise ValueError("only a matrix that has rows, all of them finite, can be quantised")
    scale = (1 / (lengths + (lengths == 0)) if norms else np.ones(1)).astype(np.float32)
    parts = -(-dim // dsub)
    result = Quantized(dim, np.empty((n, parts), np.uint8), np.zeros((parts, CENTROIDS, dsub), np.float32))

    def cluster_slice(part: int) -> tuple[np.ndarray, np.ndarray]:
        return _cluster(np.multiply(matrix[:, part * dsub : (part + 1) * dsub].T, scale, order="C"), part, zero_first)

    for part, (codes, centroids) in enumerate(map_in_order(cluster_slice, range(parts), available_cores())):
        result.codes[:, part], result.centroids[part, :, : centroids.shape[1]] = codes, centroids
    if norms:
        result.norm_codes, values = _cluster(lengths[None], parts, zero_first)
        result.norms = values.ravel()
    return result
