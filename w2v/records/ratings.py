"""Pairs of words with a rating, as similarity benchmarks are published."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from w2v.files import PathLike, name_of
from w2v.records.batches import find_column
from w2v.records.csv_rows import split_line
from w2v.records.errors import RecordError, Remedy
from w2v.records.headers import MAX_TITLE_LINES, SAMPLE_LINES, fitting_delimiters
from w2v.records.lines import read_lines
from w2v.records.reader import read_records
from w2v.records.reading_options import Column, Reading
from w2v.records.recognition import format_of

CELLS_OF_A_PAIR = 3
_WHITE_SPACE = ""
"""Stands for a delimiter that is the tab in lines that have one, and otherwise any white space."""
# Of delimiters that fit equally well, the first wins: a comma may be a decimal one.
_DELIMITERS = ("\t", ";", ",", "|", _WHITE_SPACE)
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


def _has_number(cells: Sequence[str]) -> bool:
    return any(_number(cell) is not None for cell in cells)


def _could_be_pair(cells: Sequence[str]) -> bool:
    return len(cells) >= CELLS_OF_A_PAIR and _has_number(cells)


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter in (",", ";"):
        cells = [cell.strip() for cell in split_line(line, delimiter, None)]
    else:
        if delimiter == _WHITE_SPACE and "\t" in line.strip():
            delimiter = "\t"
        parts = [part.strip() for part in line.split(delimiter or None)]
        cells = [part.strip('"') or part for part in parts]  # a quote alone may be one of the words
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _delimiter(lines: Sequence[str]) -> str:
    """Return the delimiter with which most lines could be pairs."""

    def count_pairs(delimiter: str) -> int:
        return sum(_could_be_pair(_cells(line, delimiter)) for line in lines[:SAMPLE_LINES])

    fitting = fitting_delimiters(_DELIMITERS, count_pairs) or _DELIMITERS
    return fitting[0]


def _text_rows(path: PathLike, delimiter: str | None, encoding: str | None) -> list[_Row]:
    lines = {}
    for number, line in enumerate(read_lines(path, encoding), 1):
        is_comment = line.lstrip(' "').startswith("#")
        if line.strip() and not is_comment:
            lines[number] = line
    delimiter = delimiter or _delimiter(list(lines.values()))
    rows = [_Row(f"{name_of(path)}, line {number}", _cells(line, delimiter)) for number, line in lines.items()]
    return [row for row in rows if row.cells]


def _named_rows(path: PathLike, encoding: str | None) -> tuple[list[str], list[_Row]]:
    """Return the names and the rows of a file whose format always names its columns."""
    names: list[str] = []
    rows = []
    for batch in read_records(path, Reading(text_column=1, encoding=encoding or "utf-8"), others=True):
        names = names or [batch.text_name, *batch.others]
        for index, text in enumerate(batch.texts):
            cells = [text]
            for name in names[1:]:
                value = batch.others[name][index] if name in batch.others else None
                cells.append("" if value is None else str(value))
            rows.append(_Row(batch.place(index), cells))
    return names, rows


def _bad_row(row: _Row) -> RecordError:
    return RecordError(f"{row.place}: expected two words and a number, but found the cells {row.cells!r:.100}")


def _names_ratings(row: _Row) -> bool:
    """Return whether a row is a header that says where the ratings are. A pair may hold the word "score" too."""
    if _has_number(row.cells[:CELLS_OF_A_PAIR]):
        return False
    names = [_plain_name(cell) for cell in row.cells]
    candidates = names if "word1" in names else names[2:]
    return any(name in _RATING_NAMES for name in candidates)


def _split_header(rows: list[_Row]) -> tuple[list[str], list[_Row]]:
    """Return the columns' names, if there are any, and the rows under them and under any title."""
    for index, row in enumerate(rows[:MAX_TITLE_LINES]):
        if _names_ratings(row):
            return row.cells, rows[index + 1 :]
    names: list[str] = []
    for index, row in enumerate(rows):
        if _could_be_pair(row.cells):
            return names, rows[index:]
        lacks_rating = len(row.cells) == CELLS_OF_A_PAIR - 1
        has_bad_rating = len(row.cells) == CELLS_OF_A_PAIR and not _HEADING.fullmatch(row.cells[-1])
        if lacks_rating or has_bad_rating:
            raise _bad_row(row)
        if len(row.cells) >= CELLS_OF_A_PAIR:
            names = row.cells
    return names, []


def _numeric_places(rows: Sequence[_Row]) -> list[int]:
    """Return the places of the columns that hold mostly numbers."""
    counts = [0] * len(rows[0].cells)
    for row in rows:
        for place, cell in enumerate(row.cells[: len(counts)]):
            if _number(cell) is not None:
                counts[place] += 1
    return [place for place, count in enumerate(counts) if 2 * count > len(rows)]


def _rating_place(names: list[str], rows: Sequence[_Row], numeric: list[int], column: Column | None) -> int:
    width = len(rows[0].cells)
    if column is not None:
        numbers = [str(place + 1) for place in range(width)]
        return find_column("rating", column, names or numbers, rows[0].place)
    named = [place for place, name in enumerate(names) if _plain_name(name) in _RATING_NAMES]
    after_words = [place for place in numeric if place >= 2]
    for candidates in (named, numeric, after_words):
        if len(candidates) == 1:
            return candidates[0]
    if width <= CELLS_OF_A_PAIR or not after_words:
        return CELLS_OF_A_PAIR - 1
    shown = [names[place] if place < len(names) else place + 1 for place in after_words]
    raise RecordError(f"{rows[0].place}: any of the columns {shown!r:.200} could hold the ratings", _CHOOSE)


def _word_places(names: list[str], width: int, numeric: list[int], rating: int) -> list[int]:
    plain_names = list(map(_plain_name, names))
    if "word1" in plain_names and "word2" in plain_names:
        return [plain_names.index("word1"), plain_names.index("word2")]
    remaining = [place for place in range(max(width, CELLS_OF_A_PAIR)) if place != rating]
    words = [place for place in remaining if place not in numeric]
    if len(words) < 2:  # the keys are numbers
        return remaining[:2]
    return words[:2]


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
        is_short = len(row.cells) <= max(first, second, rating_place)
        is_long = rating_column is None and len(row.cells) > width
        if is_short or is_long:
            raise _bad_row(row)
        rating = _number(row.cells[rating_place])
        if rating is None or not row.cells[first] or not row.cells[second]:
            raise _bad_row(row)
        pairs.append(RatedPair(row.cells[first], row.cells[second], rating))
    return pairs
