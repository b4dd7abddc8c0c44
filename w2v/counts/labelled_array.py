"""A matrix with a label for each row and column."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias, TypeVar, overload

import numpy as np
from scipy import sparse

from w2v.extras import require

if TYPE_CHECKING:
    import pandas

LABELS_TO_SHOW = 3

_Label = TypeVar("_Label", bound=Hashable)
_OtherLabel = TypeVar("_OtherLabel", bound=Hashable)
_Several: TypeAlias = list[_Label] | slice


@dataclass(frozen=True, eq=False)
class LabelledArray:
    """A matrix that is indexed by the labels of its rows and columns, such as words and documents.

    Parameters
    ----------
    array : SciPy sparse array or numpy.ndarray
        The numbers. Counts and their weightings are sparse, and cosines are dense.
    rows, columns : sequence
        A label for each row, and one for each column.

    Raises
    ------
    ValueError
        If the numbers of labels differ from the array's shape.

    Examples
    --------
    >>> table = w2v.counts.term_document([["a", "b", "a"], ["b"]], names=["first", "second"])
    >>> table["a", "first"]
    2
    >>> table[["b"], :].toarray()
    array([[1, 1]])
    """

    array: sparse.sparray
    rows: Sequence[Hashable]
    columns: Sequence[Hashable]

    def __post_init__(self) -> None:
        if self.shape != (len(self.rows), len(self.columns)):
            raise ValueError(f"{len(self.rows)} and {len(self.columns)} labels do not fit the shape {self.shape}")

    def __repr__(self) -> str:
        return f"LabelledArray<{len(self.rows)} x {len(self.columns)}>"

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return self.array.shape

    @property
    def T(self) -> LabelledArray:
        """The transposed matrix, with its labels."""
        return LabelledArray(self.array.T, self.columns, self.rows)

    @cached_property
    def _row_numbers(self) -> dict[Hashable, int]:
        return {label: number for number, label in enumerate(self.rows)}

    @cached_property
    def _column_numbers(self) -> dict[Hashable, int]:
        return {label: number for number, label in enumerate(self.columns)}

    @overload
    def __getitem__(
        self, labels: tuple[_Several[_Label], _Several[_OtherLabel] | Hashable] | tuple[Hashable, _Several[_Label]]
    ) -> LabelledArray: ...

    @overload
    def __getitem__(self, labels: tuple[Hashable, Hashable]) -> float: ...

    def __getitem__(self, labels: tuple[object, object]) -> float | LabelledArray:
        """Look up one number, or a part of the matrix.

        Parameters
        ----------
        labels : tuple
            The rows and the columns: each a label, a list of labels, or a slice of positions such as `:`.

        Returns
        -------
        number or LabelledArray
            A number for two labels, and otherwise a smaller matrix.

        Raises
        ------
        KeyError
            If the matrix lacks a label.
        """
        if not isinstance(labels, tuple) or len(labels) != 2:
            raise TypeError("give a row and a column: each a label, a list of labels, or :")
        row, column = labels
        if not isinstance(row, list | slice) and not isinstance(column, list | slice):
            row_number = _number_of(row, self._row_numbers, "row")
            column_number = _number_of(column, self._column_numbers, "column")
            return self.array[row_number, column_number].item()
        rows = _chosen_labels(row, self._row_numbers)
        columns = _chosen_labels(column, self._column_numbers)
        row_numbers = [_number_of(label, self._row_numbers, "row") for label in rows]
        column_numbers = [_number_of(label, self._column_numbers, "column") for label in columns]
        return LabelledArray(self.array[row_numbers][:, column_numbers], rows, columns)

    def toarray(self) -> np.ndarray:
        """Return the numbers as a dense NumPy array, without the labels."""
        if isinstance(self.array, np.ndarray):
            return self.array
        return self.array.toarray()

    def to_pandas(self) -> pandas.DataFrame:
        """Return a dense DataFrame with the labels as its index and columns. This needs the `export` extra."""
        return require("pandas", "export").DataFrame(self.toarray(), list(self.rows), list(self.columns))


def _number_of(label: Hashable, numbers: dict[Hashable, int], kind: str) -> int:
    if label not in numbers:
        first_labels = list(islice(numbers, LABELS_TO_SHOW))
        raise KeyError(f"no {kind} has the label {label!r}; those of the first {kind}s are {first_labels}")
    return numbers[label]


def _chosen_labels(choice: object, numbers: dict[Hashable, int]) -> list[Hashable]:
    if isinstance(choice, slice):
        return list(numbers)[choice]
    if isinstance(choice, list):
        return choice
    return [choice]
