"""Knowing whether a classifier's weights may be edited unseen.

Predicting keeps sums of the weights, which an edit in place would make wrong. An array does not tell when it is
edited, but it does tell when the last reference to it has gone. So a program is lent a view of the weights, and no sums
are kept for as long as that view, or any part of it, is alive. Every other way to the weights is read-only.
"""

from contextlib import suppress
from weakref import WeakValueDictionary

import numpy as np

from w2v.vectors.quantized import Matrix, Quantized


def _read_only_array(array: np.ndarray) -> np.ndarray:
    if not array.flags.writeable:
        return array
    view = array.view()
    view.flags.writeable = False
    return view


def read_only(weights: Matrix) -> Matrix:
    """Return the weights in a form through which they cannot be edited. Nothing is copied."""
    if not isinstance(weights, Quantized):
        return _read_only_array(weights)
    codes = _read_only_array(weights.codes)
    centroids = _read_only_array(weights.centroids)
    if weights.norm_codes is None or weights.norms is None:
        return Quantized(weights.dim, codes, centroids)
    return Quantized(
        weights.dim, codes, centroids, _read_only_array(weights.norm_codes), _read_only_array(weights.norms)
    )


def editable(weights: np.ndarray) -> np.ndarray:
    """Undo `read_only`, for code that holds a loan or has the only reference. A file mapped for reading stays so."""
    view = weights.view()
    with suppress(ValueError):
        view.flags.writeable = True
    return view


class Loans:
    """The arrays through which a program can edit one classifier's weights."""

    def __init__(self) -> None:
        self.stamp = object()
        """Replaced at each loan. Sums that were made while no loan was open hold for as long as it is the same."""
        self._views: WeakValueDictionary[int, np.ndarray] = WeakValueDictionary()  # by the id of what each shows

    def lasting_stamp(self) -> object | None:
        """Return the stamp for sums that are made from now on, or None if an open loan forbids keeping them."""
        stamp = self.stamp
        return None if len(self._views) else stamp

    def lend(self, weights: np.ndarray) -> np.ndarray:
        """Return a view of the weights for a program to read or edit."""
        unlocked = editable(weights)
        if not unlocked.flags.writeable:
            return weights
        # NumPy would tie a slice of an ordinary view to the weights themselves, and so let the view die before it.
        view = self._views.setdefault(id(weights), np.asarray(unlocked.data))
        self.stamp = object()
        return view

    def accept(self, given: np.ndarray, present: object) -> np.ndarray:
        """Return what to hold in place of the `present` weights: a copy, since the program may keep what it assigns."""
        if isinstance(present, np.ndarray) and given is self._views.get(id(present)):  # as after `outputs_ *= 2`
            return present
        return np.array(given, np.float32, order="C")
