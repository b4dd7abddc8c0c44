"""Bringing vectors down to two dimensions, and saying what is lost on the way."""

from dataclasses import dataclass

import numpy as np

from w2v.extras import require
from w2v.vectors import search

METHODS = ("tsne", "pca")
FEWEST_FOR_TSNE = 60
TSNE_PERPLEXITY = 30
TSNE_ITERATIONS = 750
TSNE_FIRST_SPREAD = 1e-4
TSNE_FIRST_NOISE = 0.1
MOST_FOR_EXACT_TSNE = 250
"""Up to here the exact forces are about as quick as Barnes and Hut's, and start no threads."""
TSNE_ANGLE = 0.8
"""Against the usual 0.5, this saves a third of the time and keeps about one neighbour in a hundred fewer."""
NEIGHBOURS_CHECKED = 5
FEWEST_TO_CHECK = 20
MOST_POINTS_CHECKED = 2000


@dataclass(frozen=True)
class Layout:
    """Where the vectors lie on a map."""

    points: np.ndarray
    """Two coordinates for each vector. The map is wider than it is high."""
    explanation: str
    """A few sentences on how to read it."""


def _principal_plane(centred: np.ndarray) -> np.ndarray:
    """Return the rows' coordinates along the two directions in which they vary most."""
    _, components = np.linalg.eigh(centred.T @ centred)  # from the least variance to the most
    flat = centred @ components[:, ::-1][:, :2]
    # Libraries differ in the sign that they give a component, which would mirror the map.
    farthest = flat[np.abs(flat).argmax(axis=0), [0, 1]]
    return flat * np.where(farthest < 0, -1, 1)


def _tsne(centred: np.ndarray, start: np.ndarray, seed: int) -> np.ndarray:
    """Starting from PCA keeps the broad arrangement. The noise lets another seed show which details are chance."""
    noise = np.random.default_rng(seed).normal(0, TSNE_FIRST_NOISE, start.shape)
    tsne = require("sklearn.manifold", "plot").TSNE(
        perplexity=min(TSNE_PERPLEXITY, len(centred) / 4),
        init=TSNE_FIRST_SPREAD * (start / start.std() + noise),
        method="exact" if len(centred) <= MOST_FOR_EXACT_TSNE else "barnes_hut",
        angle=TSNE_ANGLE,
        max_iter=TSNE_ITERATIONS,
        random_state=seed,
        n_jobs=-1,
    )
    points = tsne.fit_transform(centred)
    return _principal_plane(points - points.mean(axis=0))


def share_of_neighbours_kept(unit: np.ndarray, points: np.ndarray) -> float:
    """Return the share of each vector's nearest others that are also among its nearest on the map."""
    from scipy.spatial import KDTree

    checked = np.arange(0, len(unit), len(unit) // MOST_POINTS_CHECKED + 1)
    in_model, _ = search.nearest(unit, unit[checked], NEIGHBOURS_CHECKED + 1)
    _, on_map = KDTree(points).query(points[checked], NEIGHBOURS_CHECKED + 1)
    is_shared = (in_model[:, :, None] == on_map[:, None, :]).any(axis=2)
    is_other = in_model != checked[:, None]
    return float(is_shared[is_other].mean())


def lay_out(vectors: np.ndarray, method: str, seed: int, noun: str) -> Layout:
    """Place each row on a map. t-SNE keeps neighbours together; PCA keeps directions, as arrows need."""
    if method not in METHODS:
        raise ValueError(f"the method is tsne or pca, not {method!r}")
    if not np.isfinite(vectors).all():
        raise ValueError(f"the vectors of some of these {noun} are not finite; leave those out, or train again")
    unit = search.unit(np.asarray(vectors, np.float32))
    # A column of zeros gives even vectors of one dimension a second component.
    centred = np.pad(unit - unit.mean(axis=0), ((0, 0), (0, 1)))
    points = _principal_plane(centred)
    if not points.any():
        return Layout(points, f"All of these {noun} have vectors of the same direction.")

    dimensions = f"{unit.shape[1]:,} dimensions"
    if method == "pca":
        variance_kept = np.square(points).sum() / np.square(centred).sum()
        explanation = (
            f"PCA shows the two directions in which their {dimensions} vary most, with {variance_kept:.0%} of the "
            f"variance, so {noun} that are close here may still differ."
        )
    else:
        points = _tsne(centred, points, seed)
        explanation = (
            f"t-SNE placed them so that {noun} with similar vectors ({dimensions}) are close. "
            "Directions, the sizes of clusters and the gaps between them mean nothing."
        )
    if len(unit) >= FEWEST_TO_CHECK:
        kept = share_of_neighbours_kept(unit, points)
        explanation += (
            f" Of each one's {NEIGHBOURS_CHECKED} nearest among these {noun}, {kept:.0%} are also nearest on the map."
        )
    return Layout(points, explanation)
