"""Records as batches of named columns, and the rules for columns that all formats share."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, islice
from typing import TypeVar

from w2v.records.errors import RecordError, Remedy
from w2v.records.reading_options import Column

BATCH_RECORDS = 4096
T = TypeVar("T")


@dataclass
class Batch:
    """Consecutive records of one source.

    Attributes
    ----------
    source
        The file's name, for messages.
    lines
        The line on which each record starts, or its row, from 1. A record that is a whole file has 0.
    texts
        Each record's text. A missing one is empty.
    labels
        Each record's label as it is stored, if labels were asked for: a string in CSV and TSV, and elsewhere also a
        number, a list or None.
    others
        The remaining columns by their names, if they were asked for; or from `read_columns`, by their roles.
    unit
        What `lines` counts: "line" or "row".
    text_name
        The name of the column that the texts come from.
    token_lists
        For each record that stores a list of strings or integers in place of a text, that list, by the record's index.
        Its text is those joined by spaces.
    """

    source: str
    lines: Sequence[int]
    texts: list[str]
    labels: list[object] = field(default_factory=list)
    others: dict[str, list[object]] = field(default_factory=dict)
    unit: str = "line"
    text_name: str = "text"
    token_lists: dict[int, list[str | int]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, index: int) -> str:
        """Say where a record is, as in "reviews.csv, line 7"."""
        line = self.lines[index]
        return f"{self.source}, {self.unit} {line}" if line else self.source

    def without_empty(self) -> "Batch":
        """Return the records that have a text or a label."""
        is_kept: list[object] = list(map(str.strip, self.texts))
        if all(is_kept):
            return self
        if self.labels:
            is_kept = [text or self._has_label(index) for index, text in enumerate(is_kept)]

        def select(values: Sequence[T]) -> list[T]:
            return list(compress(values, is_kept))

        token_lists = {}
        if self.token_lists:
            kept = select(range(len(self)))
            token_lists = {new: self.token_lists[old] for new, old in enumerate(kept) if old in self.token_lists}

        return replace(
            self,
            lines=select(self.lines),
            texts=select(self.texts),
            labels=select(self.labels),
            others={name: select(cells) for name, cells in self.others.items()},
            token_lists=token_lists,
        )

    def set_texts(self, values: Sequence[object]) -> None:
        """Fill in `texts` and `token_lists` from the value that each record stores as its text."""
        self.texts = [value for value in values if type(value) is str]
        if len(self.texts) == len(values):
            return
        self.texts = []
        for index, value in enumerate(values):
            text = _as_text(value)
            if text is None:
                problem = f"{self.place(index)}: expected a string in {self.text_name!r}, but found {value!r:.60}"
                raise RecordError(problem, column_remedy("text"))
            self.texts.append(text)
            if isinstance(value, list | tuple):
                self.token_lists[index] = list(value)

    def _has_label(self, index: int) -> bool:
        label = self.labels[index]
        return label is not None and bool(str(label).strip())


def in_batches(records: Iterable[T]) -> Iterator[list[T]]:
    """Yield the records in lists of a batch's size."""
    records = iter(records)
    while True:
        batch = list(islice(records, BATCH_RECORDS))
        if not batch:
            return
        yield batch


def number_of(column: Column) -> int | None:
    """Return the number that a column is given by, or None if it is given by a name."""
    if isinstance(column, str):
        return int(column) if column.isdecimal() else None
    return column


def places_named(column: Column, names: Sequence[object]) -> list[int]:
    """Return the places of the columns with this name. Case and outer spaces matter only if they tell two apart."""
    exact = [place for place, name in enumerate(names) if name == column]
    folded = str(column).strip().casefold()
    return exact or [place for place, name in enumerate(names) if str(name).strip().casefold() == folded]


def column_path(column: Column, names: Sequence[object]) -> tuple[Column, list[str]]:
    """Return the column that is meant, and the fields within it: "doc.text" is nested unless it is one of the names."""
    outer, *inner = str(column).split(".")
    if places_named(column, names) or outer not in names:
        return column, []
    return outer, inner


def column_remedy(role: str) -> Remedy:
    """Return the advice to choose the column for a role."""
    return Remedy(f"to choose the {role}'s column by its name or number", f"{role}_column")


def find_column(role: str, column: Column, names: Sequence[object], where: str, *remedies: Remedy) -> int:
    """Return the place of the column that has this name or, failing that, this number."""
    places = places_named(column, names)
    if len(places) == 1:
        return places[0]
    number = number_of(column)
    if number is not None and not places:
        return place_numbered(role, number, len(names), where, *remedies)
    problem = f"{where}: expected one column named {column!r}, but the columns are {list(names)!r:.200}"
    raise RecordError(problem, column_remedy(role), *remedies)


def place_numbered(role: str, number: int, width: int, where: str, *remedies: Remedy) -> int:
    """Return the place of the column that has this number."""
    if not 1 <= number <= width:
        problem = f"{where}: there is no column {number}, since the columns count from 1 to {width}"
        raise RecordError(problem, column_remedy(role), *remedies)
    return number - 1


def other_places(names: Sequence[object], places: Mapping[str, int]) -> dict[str, int]:
    """Return the place of each column that has no role, by its name. A repeated name gets its column's number."""
    others: dict[str, int] = {}
    for place, name in enumerate(names):
        if place not in places.values():
            key = f"{name}.{place + 1}" if str(name) in others else str(name)
            others[key] = place
    return others


def further_roles(wanted: Mapping[str, T]) -> dict[str, T]:
    """Return the entries for roles other than the text and the label. A batch has their columns among its `others`."""
    return {role: column for role, column in wanted.items() if role not in ("text", "label")}


def _as_text(value: object) -> str | None:
    """Return a stored value as text, or None if it is no kind of text. A missing value is an empty text."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):  # as Parquet holds strings whose writer did not mark them
        try:
            return value.decode()
        except UnicodeDecodeError:
            return None
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    if isinstance(value, list | tuple) and all(type(token) in (str, int) for token in value):
        return " ".join(map(str, value))
    return None
