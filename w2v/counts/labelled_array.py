"""A matrix with a label for each row and column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from w2v.extras import require


@dataclass(frozen=True, eq=False)
class LabelledArray:
    array: Any
    """A SciPy sparse array; for cosines, a NumPy one."""
    rows: Sequence[Any]
    columns: Sequence[Any]

    def __post_init__(self) -> None:
        if self.shape != (len(self.rows), len(self.columns)):
            raise ValueError(f"{len(self.rows)} and {len(self.columns)} labels do not fit the shape {self.shape}")

    def __repr__(self) -> str:
        return f"LabelledArray<{len(self.rows)} x {len(self.columns)}>"

    @property
    def shape(self) -> tuple[int, int]:
        return self.array.shape

    @property
    def T(self) -> "LabelledArray":
        return LabelledArray(self.array.T, self.columns, self.rows)

    @cached_property
    def _places(self) -> list[dict[Any, int]]:
        return [{label: i for i, label in enumerate(labels)} for labels in (self.rows, self.columns)]

    def __getitem__(self, labels: tuple[Any, Any]) -> Any:
        """`[row, column]` is a number. With a list of labels or `:` in either place, a smaller LabelledArray."""
        if not isinstance(labels, tuple) or len(labels) != 2:
            raise TypeError("give a row and a column: each a label, a list of labels, or :")
        if not any(isinstance(label, list | slice) for label in labels):
            return self.array[self._places[0][labels[0]], self._places[1][labels[1]]].item()
        rows, columns = (
            list(places)[label] if isinstance(label, slice) else label if isinstance(label, list) else [label]
            for label, places in zip(labels, self._places, strict=True)
        )
        array = self.array[[self._places[0][row] for row in rows]]
        return LabelledArray(array[:, [self._places[1][column] for column in columns]], rows, columns)

    def toarray(self) -> np.ndarray:
        return self.array if isinstance(self.array, np.ndarray) else self.array.toarray()

    def to_pandas(self) -> Any:
        return require("pandas", "export").DataFrame(self.toarray(), list(self.rows), list(self.columns))
