"""Keeping what was worked out from a model's counts or tree, for as long as those stay the same."""

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np

Result = TypeVar("Result")


class Memo(Generic[Result]):
    """The latest result of a function of an array. The array is compared by value, since users may edit it in place."""

    def __init__(self) -> None:
        self._latest: tuple[np.ndarray, object, Result] | None = None

    def get(self, array: np.ndarray, parameters: object, compute: Callable[[], Result]) -> Result:
        """Return the latest result if the array and the parameters equal those that it had, or else `compute()`."""
        latest = self._latest
        if latest is not None:
            earlier_array, earlier_parameters, result = latest
            is_same_array = earlier_array.dtype == array.dtype and np.array_equal(earlier_array, array)
            if is_same_array and earlier_parameters == parameters:
                return result
        result = compute()
        self._latest = array.copy(), parameters, result
        return result
