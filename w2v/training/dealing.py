"""Dealing out an epoch's sentences or examples in a random order, each as often as its weight."""

from collections.abc import Sequence

import numpy as np

LEAST_PART_SIZE = 1 << 20


class Dealing:
    """One epoch's order, a part at a time, so that heavy weights cost time but no memory.

    A part is about as large as the data. Each item's visits are spread evenly over the parts.

    Parameters
    ----------
    lengths : ndarray of int
        The size of each item, such as a sentence's tokens.
    weights : ndarray of float or None
        How often to visit each item. A fraction is rounded at random. None visits each once.
    seed : sequence of int
        Decides the rounding and the order.
    """

    def __init__(self, lengths: np.ndarray, weights: np.ndarray | None, seed: Sequence[int]) -> None:
        self._seed = seed
        random = np.random.default_rng(seed)
        if weights is None:
            self._visits = np.ones(len(lengths), np.int64)
        else:
            self._visits = (weights + random.random(len(lengths))).astype(np.int64)
        self.total_length = int(self._visits @ lengths)
        part_size = max(int(lengths.sum()), LEAST_PART_SIZE)
        self.n_parts = max(round(self.total_length / part_size), 1)
        self._phases = random.integers(self.n_parts, size=len(lengths))

    def visits_in(self, part: int) -> np.ndarray:
        """How often this part holds each item."""
        before = (part * self._visits + self._phases) // self.n_parts
        through = ((part + 1) * self._visits + self._phases) // self.n_parts
        return through - before

    def items_in(self, part: int) -> np.ndarray:
        """The numbers of this part's items, in the order in which they are trained."""
        items = np.repeat(np.arange(len(self._visits)), self.visits_in(part))
        np.random.default_rng([*self._seed, part]).shuffle(items)
        return items
