"""Finding where a table's records and its wanted columns are."""

from collections.abc import Mapping
from dataclasses import dataclass

from w2v.records.batches import find_column, number_of, place_numbered, places_named
from w2v.records.csv_rows import split_line
from w2v.records.errors import AS_PLAIN_TEXT, RecordError, Remedy
from w2v.records.headers import (
    DELIMITERS,
    HEADER,
    NAME_THE_DELIMITER,
    NO_HEADER,
    ROLES,
    Row,
    count_names,
    even_delimiter,
    possible_headers,
    sample_rows,
    starts_with_header,
)
from w2v.records.reading_options import Column, Reading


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


def _count_filled(cells: list[str]) -> int:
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
        self.wanted_names = [str(column) for column in wanted.values() if number_of(column) is None]
        self.first = next(position for position, line in enumerate(lines) if line.strip())
        if options.delimiter:
            self.delimiters = [options.delimiter]
        else:
            self.delimiters = list(dict.fromkeys([usual_delimiter, *DELIMITERS]))

    def find(self) -> Layout:
        """Return the layout, or raise a RecordError that says what is missing or ambiguous."""
        if self.options.header is False or not self.wanted_names:
            return self._by_numbers()
        return self._under_header(self._header_by_names())

    def _where(self, position: int) -> str:
        return f"{self.name}, line {position + 1}"

    def _cells(self, position: int, delimiter: str) -> list[str]:
        return [cell.strip() for cell in split_line(self.lines[position], delimiter, self.options.quoted)]

    def _header_by_names(self) -> Row:
        """Return the row that has the wanted names or, failing that, the best one to show the user."""
        likeliest = None
        doubtful = None
        for row in possible_headers(self.lines, self.delimiters, self.options.quoted):
            found = [name for name in self.wanted_names if places_named(name, row.cells)]
            if len(found) == len(self.wanted_names):
                if self._has_only_a_title_above(row):
                    return row
                doubtful = doubtful or row
            elif found and len(row.cells) > 1 and self._has_only_a_title_above(row):
                likeliest = likeliest or row
        if doubtful:
            problem = f"{self._where(doubtful.position)}: this could name the columns, or be a record like those above"
            raise RecordError(problem, HEADER, NO_HEADER)
        first_rows = [Row(self.first, delimiter, self._cells(self.first, delimiter)) for delimiter in self.delimiters]
        return likeliest or max(first_rows, key=lambda row: len(row.cells))

    def _has_only_a_title_above(self, row: Row) -> bool:
        """A record may hold the word "text" too, so the lines above a header must be unlike records."""
        if row.position == self.first or self.options.header:
            return True
        if count_names(row.cells, [*self.wanted_names, *ROLES, "id"]) > 1:
            return True
        above = [self._cells(position, row.delimiter) for position in range(self.first, row.position)]
        return max(map(_count_filled, above)) < _count_filled(row.cells)

    def _by_numbers(self) -> Layout:
        where = self._where(self.first)
        delimiter = even_delimiter(self.lines, self.delimiters, self.options.quoted, where)
        rows = sample_rows(self.lines, delimiter, self.options.quoted) or [self._cells(self.first, delimiter)]
        numbers = [str(number) for number in range(1, len(rows[0]) + 1)]
        places = self._places(numbers, where, has_header=False)
        has_header = self.options.header
        if has_header is None:
            has_header = starts_with_header(rows, places, where)
        if has_header:
            return self._under_header(Row(self.first, delimiter, self._cells(self.first, delimiter)))
        return Layout(delimiter, 0, numbers, places)

    def _under_header(self, header: Row) -> Layout:
        names = list(header.cells)
        while len(names) > 1 and not names[-1]:
            names.pop()
        places = self._places(names, self._where(header.position), has_header=True)
        return Layout(header.delimiter, header.position + 1, names, places)

    def _places(self, names: list[str], where: str, has_header: bool) -> dict[str, int]:
        remedies = [NAME_THE_DELIMITER] if len(names) == 1 else []
        places = {}
        for role, column in self.wanted.items():
            number = number_of(column)
            if number is not None:
                places[role] = place_numbered(role, number, len(names), where, *remedies)
            elif has_header:
                places[role] = find_column(role, column, names, where, *remedies, NO_HEADER, AS_PLAIN_TEXT)
            elif len(names) == 1 and len(self.wanted) == 1:
                places[role] = 0
            else:
                problem = f"{where}: without a header, none of the {len(names)} columns is named {column!r}"
                raise RecordError(problem, Remedy(f"to give the number of the {role}'s column", f"{role}_column"))
        return places
