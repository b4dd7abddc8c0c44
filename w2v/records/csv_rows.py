"""Splitting the lines of a CSV or TSV file into cells."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from w2v.records.errors import RecordError, Remedy

if TYPE_CHECKING:
    from _csv import Reader

NumberedCells = tuple[int, list[str]]
"""The line on which a row starts, and its cells. A blank line has none."""
MAX_QUOTED_LINES = 100_000
"""How far to look in a TSV file for the quote that closes a cell."""
QUOTES = Remedy("if quotes enclose cells as in CSV, as pandas writes them", "quoted", True)
NO_QUOTES = Remedy("if quotes are just text in this file", "quoted", False)
_LARGEST_CELL = 2**31 - 1
_INSIDE_QUOTES = re.compile(r'[^"]*(?:""[^"]*)*')


def split_line(line: str, delimiter: str, quoted: bool | None) -> list[str]:
    """Return the cells of one line, whatever its quotes are like. This is for finding the header and the delimiter."""
    if quoted is False or '"' not in line:
        return line.split(delimiter)
    return next(_csv_reader([line], delimiter, strict=False))


def _csv_reader(lines: Iterable[str], delimiter: str, strict: bool) -> "Reader":
    csv.field_size_limit(max(csv.field_size_limit(), _LARGEST_CELL))
    return csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=delimiter != " ")


def _quoted_rows(lines: Iterable[str], first_line: int, delimiter: str, name: str) -> Iterator[NumberedCells]:
    """Read as RFC 4180 says: a quoted cell may hold delimiters, line ends and doubled quotes."""
    rows = _csv_reader((line.rstrip(" ") + "\n" for line in lines), delimiter, strict=True)
    line = first_line
    try:
        for cells in rows:
            yield line, cells
            line = first_line + rows.line_num
    except csv.Error as error:
        raise RecordError(f"{name}, line {line}: badly quoted ({error})", NO_QUOTES) from None


def _closing_quote(cell: str, start: int) -> int:
    """Return the place of the first quote from `start` on that is not doubled, or else the cell's length."""
    inside = _INSIDE_QUOTES.match(cell, start)
    return inside.end() if inside else start


def _bare_cells(line: str, delimiter: str) -> list[str]:
    return line.split(delimiter) if line.strip(" ") else []


def _unquoted(cell: str) -> str:
    """Return what a well quoted cell holds, and any other as it is."""
    if cell.startswith('"') and _closing_quote(cell, 1) == len(cell) - 1:
        return cell[1:-1].replace('""', '"')
    return cell


class _TabbedRows:
    """Reads both kinds of TSV file: those that quote as CSV does, and those in which a quote is just text."""

    def __init__(self, lines: Iterable[str], first_line: int, width: int, name: str) -> None:
        self.lines = iter(lines)
        self.ahead: deque[str] = deque()
        self.line = first_line
        self.width = width
        self.name = name

    def _peek(self, offset: int) -> str | None:
        if offset == len(self.ahead):
            line = next(self.lines, None)
            if line is None:
                return None
            self.ahead.append(line)
        return self.ahead[offset]

    def _lines_in_quotes(self) -> list[str]:
        """Return the lines of the next row if it is quoted as in CSV, and otherwise none."""
        lines: list[str] = []
        inside = False
        while len(lines) < MAX_QUOTED_LINES:
            line = self._peek(len(lines))
            if line is None:
                break
            lines.append(line)
            for cell in line.rstrip(" ").split("\t"):
                if not inside and not cell.startswith('"'):
                    continue
                end = _closing_quote(cell, 0 if inside else 1)
                if end < len(cell) - 1:  # text follows the quote
                    return []
                inside = end == len(cell)
            if not inside:
                return lines
        return []

    def _are_one_row(self, lines: list[str]) -> bool:
        """Return whether lines that quotes would join are one row, or rows with stray quotes. Ask if both fit."""
        widths = [line.count("\t") + 1 for line in lines]
        if self.width > 1:
            if widths[0] < self.width or widths[-1] < self.width:
                return True
            all_are_rows = min(widths) >= self.width
            last_is_indented = lines[-1].startswith("\t")
            if all_are_rows and not last_is_indented:
                return False
            if last_is_indented and not all_are_rows:
                return True
        last = self.line + len(lines) - 1
        problem = f"{self.name}, line {self.line}: a quote opens here and closes on line {last}"
        raise RecordError(problem, QUOTES, NO_QUOTES)

    def _row_with_quotes(self, line: str) -> tuple[list[str], int]:
        """Return the cells of the row that starts with this line, and its number of lines."""
        lines = self._lines_in_quotes()
        if lines:
            _, cells = next(_quoted_rows(lines, self.line, "\t", self.name))
            if len(cells) == self.width and (len(lines) == 1 or self._are_one_row(lines)):
                return cells, len(lines)
        return [_unquoted(cell) for cell in line.split("\t")], 1

    def __iter__(self) -> Iterator[NumberedCells]:
        while True:
            line = self._peek(0)
            if line is None:
                return
            if line.startswith('"') or '\t"' in line:
                cells, lines_used = self._row_with_quotes(line)
            else:
                cells = _bare_cells(line, "\t")
                lines_used = 1
            yield self.line, cells
            self.line += lines_used
            for _ in range(lines_used):
                self.ahead.popleft()


def split_rows(
    lines: Iterable[str], first_line: int, delimiter: str, quoted: bool | None, width: int, name: str
) -> Iterable[NumberedCells]:
    """Split the lines of a table that has `width` columns into rows."""
    if quoted is False:
        return ((number, _bare_cells(line, delimiter)) for number, line in enumerate(lines, first_line))
    if quoted is None and delimiter == "\t":
        return _TabbedRows(lines, first_line, width, name)
    return _quoted_rows(lines, first_line, delimiter, name)
