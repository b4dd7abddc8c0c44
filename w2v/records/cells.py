"""Splitting the lines of a CSV or TSV file into cells."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator

from w2v.records.errors import RecordError, Remedy

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells. A blank line has none."""
MAX_QUOTED_LINES = 100_000
"""How far to look in a TSV file for the quote that closes a cell."""
NO_QUOTES = Remedy("if quotes are just text in this file", "quoted", False)
_INSIDE_QUOTES = re.compile(r'[^"]*(?:""[^"]*)*')
"""Matches up to the first quote that is not doubled."""


def split_line(line: str, delimiter: str, quoted: bool | None) -> list[str]:
    """Return the cells of one line, whatever its quotes are like. This is for finding the header and the delimiter."""
    if quoted is False or '"' not in line:
        return line.split(delimiter)
    return next(_csv_reader([line], delimiter, strict=False))


def _csv_reader(lines: Iterable[str], delimiter: str, strict: bool) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    return csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=delimiter != " ")


def _quoted_rows(lines: Iterable[str], first_line: int, delimiter: str, name: str) -> Iterator[Row]:
    """Read as RFC 4180 says: a quoted cell may hold delimiters, line ends and doubled quotes."""
    rows = _csv_reader((line.rstrip(" ") + "\n" for line in lines), delimiter, strict=True)
    line = first_line
    try:
        for cells in rows:
            yield line, cells
            line = first_line + rows.line_num  # type: ignore[attr-defined]
    except csv.Error as error:
        raise RecordError(f"{name}, line {line}: badly quoted ({error})", NO_QUOTES) from None


def _unquoted(cell: str) -> str:
    """Return what a well quoted cell holds, and any other as it is."""
    if len(cell) > 1 and cell[0] == cell[-1] == '"' and _INSIDE_QUOTES.fullmatch(cell, 1, len(cell) - 1):
        return cell[1:-1].replace('""', '"')
    return cell


class _TabbedRows:
    """Reads both kinds of TSV file: those that quote as CSV does, and those in which a quote is just text.

    Quotes join lines into one row only if the first or the last of them has too few cells to be a row itself.
    """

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
        while len(lines) < MAX_QUOTED_LINES and (line := self._peek(len(lines))) is not None:
            lines.append(line)
            for cell in line.rstrip(" ").split("\t"):
                if not inside and not cell.startswith('"'):
                    continue
                start = 0 if inside else 1
                end = _INSIDE_QUOTES.match(cell, start).end()  # type: ignore[union-attr]  # it can match nothing
                if end < len(cell) - 1:
                    return []
                inside = end == len(cell)
            if not inside:
                return lines
        return []

    def _quoted_row(self) -> tuple[list[str], int] | None:
        """Return the next row's cells and its number of lines, if its quotes are syntax."""
        lines = self._lines_in_quotes()
        if not lines:
            return None
        _, cells = next(_quoted_rows(lines, self.line, "\t", self.name))
        if len(cells) != self.width:
            return None
        if len(lines) > 1 and self.width == 1:
            last = self.line + len(lines) - 1
            problem = f"{self.name}, line {self.line}: a quote opens here and closes on line {last}"
            raise RecordError(problem, Remedy("if these lines are one text", "quoted", True), NO_QUOTES)
        if len(lines) > 1 and min(lines[0].count("\t"), lines[-1].count("\t")) + 1 >= self.width:
            return None
        return cells, len(lines)

    def __iter__(self) -> Iterator[Row]:
        while (line := self._peek(0)) is not None:
            cells = line.split("\t") if line.strip(" ") else []
            used = 1
            if line.startswith('"') or '\t"' in line:
                cells, used = self._quoted_row() or ([_unquoted(cell) for cell in cells], 1)
            yield self.line, cells
            self.line += used
            for _ in range(used):
                self.ahead.popleft()


def split_rows(
    lines: Iterable[str], first_line: int, delimiter: str, quoted: bool | None, width: int, name: str
) -> Iterable[Row]:
    """Split the lines of a table that has `width` columns into rows."""
    if quoted is False:
        numbered = enumerate(lines, first_line)
        return ((number, line.split(delimiter) if line.strip(" ") else []) for number, line in numbered)
    if quoted is None and delimiter == "\t":
        return _TabbedRows(lines, first_line, width, name)
    return _quoted_rows(lines, first_line, delimiter, name)
