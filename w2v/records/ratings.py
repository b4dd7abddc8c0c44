"""Pairs of words with a rating, as similarity benchmarks are published."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from w2v.files import PathLike, name_of
from w2v.records.batches import find_column
from w2v.records.cells import split_line
from w2v.records.errors import RecordError, Remedy
from w2v.records.formats import format_of
from w2v.records.layout import MAX_TITLE_LINES
from w2v.records.lines import read_lines
from w2v.records.options import Column, Reading
from w2v.records.reader import read_records

_RATING_NAMES = {"rating", "score", "similarity", "sim", "relatedness", "mean", "humanmean", "simlex999"}
# The name of a column; and not a rating that is missing.
_HEADING = re.compile(r"(?!(nan|na|inf|infinity|null|none)$)[^\W\d](?:[^\W\d]|[ ().:-])+(?<! )\d*", re.IGNORECASE)
_CHOOSE = Remedy("to choose the ratings' column by its name or number", "rating_column")


class RatedPair(NamedTuple):
    """Two words, and how alike people found them."""

    first: str
    second: str
    rating: float


class _Row(NamedTuple):
    place: str
    cells: list[str]


def _number(cell: str) -> float | None:
    """Return the finite number in a cell, which may have a decimal comma."""
    try:
        number = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _cells(line: str, delimiter: str | None) -> list[str]:
    """Split a line. Without a delimiter, tabs separate the cells, or else spaces."""
    if delimiter in (",", ";"):
        cells = [cell.strip() for cell in split_line(line, delimiter, None)]
    else:
        parts = line.split(delimiter or ("\t" if "\t" in line.strip() else None))
        cells = [part.strip().strip('"') or part.strip() for part in parts]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _delimiter(lines: Sequence[str]) -> str | None:
    """Return the delimiter with which most lines have three cells and a number."""

    def pairs(delimiter: str | None) -> int:
        rows = (_cells(line, delimiter) for line in lines[:200])
        return sum(len(cells) >= 3 and any(_number(cell) is not None for cell in cells) for cells in rows)

    return max(("\t", ";", ",", "|", None), key=pairs)


def _text_rows(path: PathLike, delimiter: str | None, encoding: str | None) -> list[_Row]:
    numbered = enumerate(read_lines(path, encoding), 1)
    lines = {number: line for number, line in numbered if line.strip() and not line.lstrip(' "').startswith("#")}
    delimiter = delimiter or _delimiter(list(lines.values()))
    rows = [_Row(f"{name_of(path)}, line {number}", _cells(line, delimiter)) for number, line in lines.items()]
    return [row for row in rows if row.cells]


def _named_rows(path: PathLike, encoding: str | None) -> tuple[list[str], list[_Row]]:
    """Return the names and the rows of a file whose format always names its columns."""
    names: list[str] = []
    rows = []
    for batch in read_records(path, Reading(text_column=1, encoding=encoding or "utf-8"), others=True):
        names = names or [batch.text_name, *batch.others]
        columns = [batch.texts, *(batch.others.get(name, [None] * len(batch)) for name in names[1:])]
        for index, cells in enumerate(zip(*columns, strict=True)):
            rows.append(_Row(batch.place(index), ["" if cell is None else str(cell) for cell in cells]))
    return names, rows


def _bad_row(row: _Row) -> RecordError:
    return RecordError(f"{row.place}: expected two words and a number, but found the cells {row.cells!r:.100}")


def _names_ratings(row: _Row) -> bool:
    """Return whether a row is a header that says where the ratings are. A pair may hold the word "score" too."""
    names_ratings = [_plain_name(cell) in _RATING_NAMES for cell in row.cells]
    if any(_number(cell) is not None for cell in row.cells[:3]):
        return False
    return any(names_ratings[2:]) or (any(names_ratings) and "word1" in map(_plain_name, row.cells))


def _split_header(rows: list[_Row]) -> tuple[list[str], list[_Row]]:
    """Return the columns' names, if there are any, and the rows under them and under any title."""
    for index, row in enumerate(rows[:MAX_TITLE_LINES]):
        if _names_ratings(row):
            return row.cells, rows[index + 1 :]
    names: list[str] = []
    for index, row in enumerate(rows):
        if len(row.cells) >= 3 and any(_number(cell) is not None for cell in row.cells):
            return names, rows[index:]
        if len(row.cells) == 2 or (len(row.cells) == 3 and not _HEADING.fullmatch(row.cells[2])):
            raise _bad_row(row)
        names = row.cells if len(row.cells) >= 3 else names
    return names, []


def _numeric_places(rows: Sequence[_Row]) -> list[int]:
    """Return the places of the columns that hold mostly numbers."""
    counts = [0] * len(rows[0].cells)
    for row in rows:
        for place, cell in enumerate(row.cells[: len(counts)]):
            counts[place] += _number(cell) is not None
    return [place for place, count in enumerate(counts) if 2 * count > len(rows)]


def _rating_place(names: list[str], rows: Sequence[_Row], numeric: list[int], column: Column | None) -> int:
    width = len(rows[0].cells)
    if column is not None:
        return find_column("rating", column, names or [str(place + 1) for place in range(width)], rows[0].place)
    named = [place for place, name in enumerate(names) if _plain_name(name) in _RATING_NAMES]
    after_words = [place for place in numeric if place >= 2]
    for candidates in (named, numeric, after_words):
        if len(candidates) == 1:
            return candidates[0]
    if width <= 3 or not after_words:
        return 2
    shown = [names[place] if place < len(names) else place + 1 for place in after_words]
    raise RecordError(f"{rows[0].place}: any of the columns {shown!r:.200} could hold the ratings", _CHOOSE)


def _word_places(names: list[str], width: int, numeric: list[int], rating: int) -> list[int]:
    plain_names = list(map(_plain_name, names))
    if "word1" in plain_names and "word2" in plain_names:
        return [plain_names.index("word1"), plain_names.index("word2")]
    remaining = [place for place in range(max(width, 3)) if place != rating]
    words = [place for place in remaining if place not in numeric]
    return (words if len(words) >= 2 else remaining)[:2]


def read_rated_pairs(
    path: PathLike, delimiter: str | None = None, encoding: str | None = None, rating_column: Column | None = None
) -> list[RatedPair]:
    """Read a file of rated pairs. Comments that start with `#`, a title and a header are skipped.

    Parameters
    ----------
    path
        A text file, a table, or a JSON Lines, Parquet or Arrow file.
    delimiter
        What stands between the cells. By default it is found among tabs, semicolons, commas, bars and spaces.
    encoding
        The file's encoding, if it is not UTF-8.
    rating_column
        The name of the ratings' column, or its number from 1. By default it is the one with a name such as "rating"
        or "SimLex999", or else the only one with numbers.
    """
    if format_of(path) in ("jsonl", "parquet", "arrow"):
        names, rows = _named_rows(path, encoding)
    else:
        names, rows = _split_header(_text_rows(path, delimiter, encoding))
    if not rows:
        return []
    numeric = _numeric_places(rows)
    width = max(len(rows[0].cells), len(names))
    rating_place = _rating_place(names, rows, numeric, rating_column)
    first, second = _word_places(names, width, numeric, rating_place)
    pairs = []
    for row in rows:
        if len(row.cells) <= max(first, second, rating_place) or (rating_column is None and len(row.cells) > width):
            raise _bad_row(row)
        rating = _number(row.cells[rating_place])
        if rating is None or not row.cells[first] or not row.cells[second]:
            raise _bad_row(row)
        pairs.append(RatedPair(row.cells[first], row.cells[second], rating))
    return pairs
