"""Putting a model back as it was, after a call that failed."""

import copy
from collections.abc import Iterable

import numpy as np

MAX_BACKUP_BYTES = 500_000_000


class Backup:
    """The attributes of some objects, and the values of some arrays that may be changed in place."""

    def __init__(self, owners: Iterable[object], weights: Iterable[object] = ()) -> None:
        self._attributes = [(owner, dict(vars(owner))) for owner in owners]
        values = [value for _, attributes in self._attributes for value in attributes.values()]
        self._lists = [(value, list(value)) for value in values if isinstance(value, list)]
        self._dicts = [(value, copy.copy(value)) for value in values if isinstance(value, dict)]

        # Training replaces a read-only array by a copy, so that one needs no backup.
        arrays = [array for array in weights if isinstance(array, np.ndarray) and array.flags.writeable]
        self.has_weights = sum(array.nbytes for array in arrays) <= MAX_BACKUP_BYTES
        """False if the weights were too large to hold twice."""
        self._arrays = [(array, array.copy()) for array in arrays] if self.has_weights else []

    def restore(self) -> None:
        """Lists, dicts and arrays are refilled where they lie, since the user may hold them."""
        for array, values in self._arrays:
            array[...] = values
        for sequence, items in self._lists:
            if sequence != items:
                sequence[:] = items
        for mapping, entries in self._dicts:
            for key in mapping.keys() - entries.keys():
                del mapping[key]
            mapping.update(entries)
        for owner, attributes in self._attributes:
            current = vars(owner)
            current.update(attributes)
            for name in current.keys() - attributes.keys():
                del current[name]
