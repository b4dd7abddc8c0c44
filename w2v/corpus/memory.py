"""The memory budget, and an array that moves to disk when it outgrows that."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

DEFAULT_MEGABYTES = 256
MEGABYTE = 1_000_000
WRITE_BYTES = 1 << 26
END_BIT_OF_LAST_BYTE = 0x80
GROWTH = 4
"""Room costs nothing until it is written to, and NumPy asks for huge pages for it, which fill several times sooner."""

# Not a context variable, because the threads that a run starts must see it too.
_limits: list[int] = []


def memory_budget() -> int:
    """Return how many bytes a corpus or a table of counts may take before it moves to a temporary file."""
    if _limits:
        return _limits[-1] * MEGABYTE
    megabytes = os.environ.get("W2V_MEMORY_MB", str(DEFAULT_MEGABYTES))
    if not megabytes.isdecimal() or int(megabytes) == 0:
        raise ValueError(f"W2V_MEMORY_MB must be a whole number of megabytes, not {megabytes!r}")
    return int(megabytes) * MEGABYTE


@contextmanager
def memory_limit(megabytes: int | None) -> Iterator[None]:
    """Set the memory budget of the whole process, within a `with` block.

    Parameters
    ----------
    megabytes : int or None
        How much a corpus or a table of counts may take before it moves to a temporary file. None changes nothing.
        Outside any such block the budget is the environment's W2V_MEMORY_MB, or else 256.

    Raises
    ------
    ValueError
        If `megabytes` is less than 1.
    """
    if megabytes is None:
        yield
        return
    if megabytes < 1:
        raise ValueError(f"the memory budget must be at least 1 megabyte, not {megabytes}")
    _limits.append(megabytes)
    try:
        yield
    finally:
        _limits.remove(megabytes)


class ArrayBuilder:
    """An array that is built by appending. Past the memory budget it moves to a temporary file that has no name.

    Arrays that are held at the same time each take a `share` of the budget.
    """

    def __init__(self, dtype: DTypeLike = np.uint32, share: float = 1) -> None:
        self.dtype = np.dtype(dtype)
        self.budget = int(share * memory_budget())
        self.size = 0
        self._room = np.zeros(0, np.uint8)
        self._n_held = 0  # bytes
        self._file: IO[bytes] | None = None

    def append(self, values: np.ndarray) -> None:
        """Add values at the end. The latest always stay in memory, so that `end_sentence` can reach them."""
        if len(values) == 0:
            return
        if self._file is not None or self._n_held + values.nbytes > self.budget:
            self._flush()
        content = np.ascontiguousarray(values, self.dtype).view(np.uint8).ravel()
        end = self._n_held + len(content)
        if end > len(self._room):
            capacity = GROWTH * end
            if 2 * capacity > self.budget:  # a later copy would hold more than the budget
                capacity = max(end, self.budget)
            room = np.empty(capacity, np.uint8)
            room[: self._n_held] = self._room[: self._n_held]
            self._room = room
        self._room[self._n_held : end] = content
        self._n_held = end
        self.size += len(values)

    def end_sentence(self) -> None:
        """Mark the last value, which must be a token, as the end of its sentence."""
        if self._n_held:
            self._room[self._n_held - 1] |= END_BIT_OF_LAST_BYTE

    def _flush(self) -> None:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115  # closed by `array`
            for start in range(0, self._n_held, WRITE_BYTES):
                self._file.write(self._room[start : min(start + WRITE_BYTES, self._n_held)].data)
            self._file.flush()
        except OSError as error:
            problem = f"cannot hold the encoded corpus ({error.strerror}); set TMPDIR to a folder with more room"
            raise OSError(error.errno, problem, tempfile.gettempdir()) from None
        self._room = np.zeros(0, np.uint8)
        self._n_held = 0

    def array(self) -> np.ndarray:
        """Return all the values. Nothing may be appended afterwards."""
        if self._file is None:
            self._room.resize(self._n_held, refcheck=False)  # no view of it is left
            return np.frombuffer(self._room.data, self.dtype)
        self._flush()
        with self._file:
            return np.asarray(np.memmap(self._file, self.dtype, "r+"))
