"""Finding a table's delimiter, its header and the wanted columns from its first lines."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from w2v.records.batches import column_remedy, find_column, number_of, place_numbered, places_named
from w2v.records.cells import split_line, split_rows
from w2v.records.errors import RecordError, Remedy
from w2v.records.options import Column, Reading

DELIMITERS = (",", ";", "\t", "|")
MAX_TITLE_LINES = 50
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_DELIMITER = Remedy("to name what stands between the cells", "delimiter")
HEADER = Remedy("if it names the columns", "header", True)
NO_HEADER = Remedy("if no row names the columns", "header", False)


@dataclass(frozen=True)
class Layout:
    """Where a table's records are.

    Attributes
    ----------
    delimiter
        The character between cells.
    skipped
        The number of lines above the first record.
    names
        The columns' names or, without a header, their numbers.
    places
        The place of the column for each role.
    """

    delimiter: str
    skipped: int
    names: list[str]
    places: dict[str, int]


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


class LayoutFinder:
    """Works out a layout, and refuses to choose between two.

    Parameters
    ----------
    lines
        The table's first lines, of which at least one is not blank.
    name
        The file's name, for messages.
    usual_delimiter
        The delimiter that the file's format suggests.
    options
        What the user has said of the table.
    wanted
        The name or number of the column for each role.
    """

    def __init__(
        self, lines: list[str], name: str, usual_delimiter: str, options: Reading, wanted: Mapping[str, Column]
    ) -> None:
        self.lines = lines
        self.name = name
        self.options = options
        self.wanted = wanted
        self.named = [column for column in wanted.values() if number_of(column) is None]
        self.first = next(index for index, line in enumerate(lines) if line.strip())
        self.delimiters = list(dict.fromkeys([usual_delimiter, *DELIMITERS]))
        if options.delimiter:
            self.delimiters = [options.delimiter]

    def find(self) -> Layout:
        """Return the layout, or raise a RecordError that says what is missing or ambiguous."""
        if self.options.header is False or not self.named:
            return self._by_numbers()
        for index in range(self.first, min(self.first + MAX_TITLE_LINES, len(self.lines))):
            for delimiter in self.delimiters:
                if self._is_header(index, delimiter):
                    return self._under_header(index, delimiter)
        return self._under_header(*self._likeliest_header())

    def _cells(self, index: int, delimiter: str) -> list[str]:
        return split_line(self.lines[index], delimiter, self.options.quoted)

    def _where(self, index: int) -> str:
        return f"{self.name}, line {index + 1}"

    def _is_header(self, index: int, delimiter: str) -> bool:
        """A record may hold the word "text" too, so the lines above a header must be unlike records."""
        cells = self._cells(index, delimiter)
        if not all(places_named(column, cells) for column in self.named):
            return False
        familiar = {place for column in (*self.named, "text", "label") for place in places_named(column, cells)}
        if index == self.first or len(familiar) > 1 or not _filled(self._cells(index - 1, delimiter)):
            return True
        return all(_filled(self._cells(above, delimiter)) < _filled(cells) for above in range(self.first, index))

    def _likeliest_header(self) -> tuple[int, str]:
        """Return the line and the delimiter with which to show the user the table's columns."""
        for delimiter in self.delimiters:
            for index in range(self.first, min(self.first + MAX_TITLE_LINES, len(self.lines))):
                cells = self._cells(index, delimiter)
                found = [column for column in self.named if places_named(column, cells)]
                if len(found) == len(self.named):
                    problem = (
                        f"{self._where(index)}: this could name the columns, but the lines above it could be records; "
                        "if they are a title, put a blank line under them"
                    )
                    raise RecordError(problem, column_remedy("text"))
                if found and len(cells) > 1:
                    return index, delimiter
        return self.first, max(self.delimiters, key=lambda delimiter: len(self._cells(self.first, delimiter)))

    def _rows(self, delimiter: str) -> list[list[str]]:
        """Return the first rows that are not blank, as far as they can be read with this delimiter."""
        width = len(self._cells(self.first, delimiter))
        rows = []
        with suppress(RecordError):
            for _, cells in split_rows(self.lines, 1, delimiter, self.options.quoted, width, self.name):
                if cells:
                    rows.append(cells)
        return rows

    def _even_delimiter(self) -> str:
        """Return the delimiter that gives all rows the same number of cells."""
        even = []
        for delimiter in self.delimiters:
            widths = set(map(len, self._rows(delimiter)))
            if len(widths) == 1 and widths != {1}:
                even.append(delimiter)
        if "\t" in even:
            return "\t"
        if self.delimiters[0] == "\t" or not even:
            return self.delimiters[0]
        if len(even) > 1:
            problem = f"{self._where(self.first)}: either {even[0]!r} or {even[1]!r} could stand between the cells"
            raise RecordError(problem, _DELIMITER)
        return even[0]

    def _starts_with_header(self, rows: list[list[str]]) -> bool:
        """Names of columns are not numbers, and do not come again below."""
        cells = [cell.strip() for cell in rows[0]]
        if any(places_named(role, cells) for role in self.wanted):
            return True
        filled = [cell for cell in cells if cell]
        numbered = filled == [str(number) for number in range(len(filled))]  # as pandas names columns
        repeated = any(cell and cell == below for row in rows[1:] for cell, below in zip(cells, row, strict=False))
        if not numbered and (repeated or any(map(_NUMBER.fullmatch, cells))):
            return False
        problem = f"{self._where(self.first)}: {cells!r:.100} could be a record or the columns' names"
        raise RecordError(problem, HEADER, NO_HEADER)

    def _by_numbers(self) -> Layout:
        delimiter = self._even_delimiter()
        rows = self._rows(delimiter) or [self._cells(self.first, delimiter)]
        has_header = self.options.header
        if has_header is None:
            has_header = self._starts_with_header(rows)
        if has_header:
            return self._under_header(self.first, delimiter)
        names = [str(number) for number in range(1, len(rows[0]) + 1)]
        return Layout(delimiter, 0, names, self._places(names, self.first, has_header=False))

    def _under_header(self, index: int, delimiter: str) -> Layout:
        names = [cell.strip() for cell in self._cells(index, delimiter)]
        while len(names) > 1 and not names[-1]:
            names.pop()
        return Layout(delimiter, index + 1, names, self._places(names, index, has_header=True))

    def _places(self, names: list[str], index: int, has_header: bool) -> dict[str, int]:
        where = self._where(index)
        remedies = [_DELIMITER] if len(names) == 1 else []
        places = {}
        for role, column in self.wanted.items():
            number = number_of(column)
            if number is not None:
                places[role] = place_numbered(role, number, len(names), where, *remedies)
            elif has_header:
                plain = Remedy("to read each line as one text", "input_format", "text")
                places[role] = find_column(role, column, names, where, *remedies, NO_HEADER, plain)
            elif len(names) == len(self.wanted) == 1:
                places[role] = 0
            else:
                problem = f"{where}: without a header, none of the {len(names)} columns is named {column!r}"
                raise RecordError(problem, Remedy(f"to give the number of the {role}'s column", f"{role}_column"))
        return places
