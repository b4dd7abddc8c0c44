"""Knowing whether a classifier's weights may be edited unseen.

Predicting keeps sums of the weights, which an edit in place would make wrong. An array does not tell when it is
edited, but it does tell when the last reference to it has gone. So a program is lent a view of the weights, and no sums
are kept for as long as that view, or any part of it, is alive.
"""

from weakref import WeakValueDictionary

import numpy as np


class Loans:
    """The arrays through which a program can edit one classifier's weights."""

    def __init__(self) -> None:
        self.number = object()
        """Replaced at each loan. Sums that were made while no loan was open hold for as long as it is the same."""
        self._views: WeakValueDictionary[int, np.ndarray] = WeakValueDictionary()  # by the id of what each shows
        self._given: WeakValueDictionary[int, np.ndarray] = WeakValueDictionary()

    @property
    def are_open(self) -> bool:
        """Whether any of the arrays is alive."""
        return len(self._views) + len(self._given) > 0

    def lend(self, weights: np.ndarray) -> np.ndarray:
        """Return a view of the weights for a program to read or edit."""
        if not weights.flags.writeable:
            return weights
        # NumPy would tie a slice of an ordinary view to the weights themselves, and so let the view die before it.
        view = self._views.setdefault(id(weights), np.asarray(weights.data))
        self.number = object()
        return view

    def accept(self, given: np.ndarray, present: object) -> np.ndarray:
        """Return what to hold in place of the `present` weights, when a program assigns an array that it may keep."""
        if isinstance(present, np.ndarray) and given is self._views.get(id(present)):  # as after `outputs_ *= 2`
            return present
        weights = np.require(given, np.float32, "C")
        if weights is given and given.flags.writeable:
            self._given[id(given)] = given
        self.number = object()
        return weights
