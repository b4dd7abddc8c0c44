"""Items' features as more rows of their pooled input, as in EGES (Wang et al. 2018)."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from w2v.formats.fields import Fields
from w2v.kernels.matrices import new_matrix
from w2v.training.input_rows import InputLayer
from w2v.training.network import Weights, row_locks, writable
from w2v.vectors import Key, KeyedVectors

if TYPE_CHECKING:
    from scipy import sparse

LEAST_ITEMS = 2
"""A feature of one item adds nothing to that item's own row."""
FEATURE_RATE = 0.1
"""The share of an item's step that its features take. At more, items with like titles are hard to tell apart."""
RIDGE = 1.0
REGRESSION_STEPS = 30


@dataclass(frozen=True, eq=False)
class ItemFeatures:
    """What a model knows of its items besides their use.

    An item's vector in `wv` is the mean of its own row and its features' rows. The own row is worked out from that
    whenever training needs it, so a program may edit `wv` freely.
    """

    of_items: dict[Key, list[str]] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    """The features that have a row."""
    vectors: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    estimated: list[Key] = field(default_factory=list)
    """The items whose vectors come from their features alone."""

    def to_saved(self) -> Fields:
        """Return the features as plain data."""
        return {"of_items": self.of_items, "names": self.names, "vectors": self.vectors, "estimated": self.estimated}

    @classmethod
    def from_saved(cls, saved: Fields) -> ItemFeatures:
        """Return the features of which `to_saved` made this, or raise ValueError."""
        features = cls(dict(saved["of_items"]), list(saved["names"]), saved["vectors"], list(saved["estimated"]))
        if np.ndim(features.vectors) != 2 or len(features.vectors) != len(features.names):
            raise ValueError("the items' features and their vectors do not agree")
        return features

    def copied(self) -> ItemFeatures:
        """Return these features with vectors of their own."""
        return replace(self, vectors=new_matrix(len(self.names), self.vectors.shape[1], self.vectors))

    def with_items(self, of_items: Mapping[Key, list[str]], vector_size: int) -> ItemFeatures:
        """Return these features with those of more items, which replace any that the same items had."""
        merged = {**self.of_items, **of_items}
        n_items: dict[str, int] = {}
        for names in merged.values():
            for name in names:
                n_items[name] = n_items.get(name, 0) + 1
        shared = [name for name, count in n_items.items() if count >= LEAST_ITEMS]
        all_names = list(dict.fromkeys([*self.names, *shared]))
        vectors = new_matrix(len(all_names), vector_size, self.vectors if self.names else None)
        return ItemFeatures(merged, all_names, vectors, self.estimated)

    def incidence(self, keys: Sequence[Key]) -> sparse.csr_array:
        """Return a row for each key, with a 1 in the column of each of its features."""
        from scipy import sparse

        columns_by_name = {name: column for column, name in enumerate(self.names)}
        columns: list[int] = []
        offsets = [0]
        for key in keys:
            columns += [columns_by_name[name] for name in self.of_items.get(key, ()) if name in columns_by_name]
            offsets.append(len(columns))
        ones = np.ones(len(columns), np.float32)
        return sparse.csr_array((ones, np.array(columns, np.int32), offsets), shape=(len(keys), len(self.names)))

    @contextmanager
    def lend(self, wv: KeyedVectors, writing: bool) -> Iterator[InputLayer]:
        """Lend the trainer the items' own rows and their features' rows. A locked item trains as one row."""
        locks = row_locks("vectors", wv.vectors_lockf, len(wv))
        keys = list(wv.index_to_key)
        if locks is not None:
            keys = [key if lock == 1 else None for key, lock in zip(keys, locks.tolist(), strict=True)]
        incidence = self.incidence(keys)
        n_rows = 1 + np.diff(incidence.indptr).astype(np.float32)[:, None]
        own_rows = new_matrix(len(wv), wv.vector_size, n_rows * np.asarray(wv.vectors) - incidence @ self.vectors)
        features = None
        if incidence.nnz:
            features = Weights("feature_vectors", self.vectors, np.full(len(self.names), FEATURE_RATE, np.float32))
            # The own row takes the rest of the step, so the mean moves as far as a row without features would.
            own_rates = n_rows[:, 0] - (n_rows[:, 0] - 1) * np.float32(FEATURE_RATE)
            locks = own_rates if locks is None else locks * own_rates
        offsets = incidence.indptr.astype(np.int64)
        try:
            yield InputLayer(Weights("vectors", own_rows, locks), features, incidence.indices.astype(np.int32), offsets)
        finally:
            if writing:
                wv.vectors = writable(wv.vectors)
                wv.vectors[:] = (own_rows + incidence @ self.vectors) / n_rows
                wv.note_change()

    def names_shared_with(self, keys: Sequence[Key]) -> set[str]:
        """Return the features that have a row, and belong to any of these items."""
        return {self.names[column] for column in np.unique(self.incidence(keys).indices).tolist()}

    def items_to_estimate(self, sold: Sequence[Key], vocabulary: Container[Key]) -> list[Key]:
        """Return the items that share a feature with one that was sold, and have no vectors from any other source."""
        is_informative = np.ravel(self.incidence(sold).sum(axis=0)) > 0
        still_estimated = set(self.estimated).difference(sold)
        candidates = [key for key in self.of_items if key not in vocabulary or key in still_estimated]
        n_shared = self.incidence(candidates) @ is_informative
        return [key for key, count in zip(candidates, n_shared.tolist(), strict=True) if count]

    def estimate(self, keys: Sequence[Key], counts: np.ndarray, rows: np.ndarray, wanted: Sequence[Key]) -> np.ndarray:
        """Return the rows that some items would have, by a ridge regression of other items' rows on their features.

        An item counts by the logarithm of its count, since the rows of rare items are the less certain.
        """
        weights = np.log1p(counts).astype(np.float32)[:, None]
        mean = (weights * rows).sum(axis=0) / weights.sum()
        coefficients = _ridge(self.incidence(keys), weights, rows - mean)
        return mean + self.incidence(wanted) @ coefficients


def _ridge(incidence: sparse.csr_array, weights: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Conjugate gradients on the normal equations, for all columns of the targets at once, which SciPy's cannot."""
    diagonal = incidence.T @ weights + RIDGE
    residual = incidence.T @ (weights * targets)
    solution = np.zeros_like(residual)
    direction = residual / diagonal
    size = (residual * direction).sum(axis=0)
    tiny = np.finfo(np.float32).tiny
    for _ in range(REGRESSION_STEPS):
        product = incidence.T @ (weights * (incidence @ direction)) + RIDGE * direction
        step = size / ((direction * product).sum(axis=0) + tiny)
        solution += step * direction
        residual -= step * product
        scaled = residual / diagonal
        new_size = (residual * scaled).sum(axis=0)
        direction = scaled + new_size / (size + tiny) * direction
        size = new_size
    return solution
