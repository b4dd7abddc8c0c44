"""Finding the delimiter and the header of a table from its first lines. Every reader of tables does so here."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from w2v.records.batches import places_named
from w2v.records.csv_rows import split_line, split_rows
from w2v.records.errors import RecordError, Remedy

DELIMITERS = (",", ";", "\t", "|")
MAX_TITLE_LINES = 50
SAMPLE_LINES = 200
ROLES = ("text", "label")
# Names that columns often have. They only ever make w2v ask, or confirm what other signs say.
KEY_NAMES = frozenset(
    ["word", "words", "key", "keys", "item", "items", "token", "tokens", "term", "terms", "text", "name", "id"]
)
GROUP_NAMES = frozenset(["group", "label", "category", "class", "cluster", "colour", "color", "type"])
USUAL_NAMES = (
    KEY_NAMES
    | GROUP_NAMES
    | {"body", "comment", "content", "description", "document", "message", "review", "sentence", "title", "tweet"}
    | {"date", "index", "labels", "lang", "language", "rating", "score", "sentiment", "tag", "tags", "target", "topic"}
)
ROWS_TO_JUDGE_BY_MOST = 5

NAME_THE_DELIMITER = Remedy("to name what stands between the cells", "delimiter")
HEADER = Remedy("if it names the columns", "header", True)
NO_HEADER = Remedy("if no row names the columns", "header", False)

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_COLUMN_NAME = re.compile(r"[\w.:#()-]*( [\w.:#()-]+){0,2}")


class Row(NamedTuple):
    """One of a table's first lines, as one delimiter splits it. Its `position` counts from 0."""

    position: int
    delimiter: str
    cells: list[str]


def possible_headers(
    lines: Sequence[str], delimiters: Iterable[str] = DELIMITERS, quoted: bool | None = None
) -> Iterator[Row]:
    """Yield, from the top, each line that is high enough to be a header, as each delimiter splits it."""
    filled = [position for position, line in enumerate(lines) if line.strip()]
    for position in filled[:MAX_TITLE_LINES]:
        for delimiter in delimiters:
            cells = split_line(lines[position], delimiter, quoted)
            yield Row(position, delimiter, [cell.strip() for cell in cells])


def sample_rows(lines: Sequence[str], delimiter: str, quoted: bool | None = None) -> list[list[str]]:
    """Return the rows that are not blank, as far as the lines can be read with this delimiter."""
    first_line = next((line for line in lines if line.strip()), "")
    width = len(split_line(first_line, delimiter, quoted))
    rows = []
    with suppress(RecordError):
        for _, cells in split_rows(lines, 1, delimiter, quoted, width, "the sample"):
            if cells:
                rows.append([cell.strip() for cell in cells])
    return rows


def fitting_delimiters(delimiters: Iterable[str], fit: Callable[[str], int]) -> list[str]:
    """Return, in their order, the delimiters that fit a table best. None does if all have the fit 0."""
    fits = {delimiter: fit(delimiter) for delimiter in delimiters}
    best = max(fits.values())
    return [delimiter for delimiter in fits if best > 0 and fits[delimiter] == best]


def even_delimiter(lines: Sequence[str], delimiters: Sequence[str], quoted: bool | None, where: str) -> str:
    """Return the delimiter that gives all rows the same number of cells, or else the first of `delimiters`."""

    def is_even(delimiter: str) -> bool:
        widths = {len(cells) for cells in sample_rows(lines, delimiter, quoted)}
        return len(widths) == 1 and widths != {1}

    even = fitting_delimiters(delimiters, is_even)
    if "\t" in even:
        return "\t"
    if delimiters[0] == "\t" or not even:
        return delimiters[0]
    if len(even) > 1:
        problem = f"{where}: either {even[0]!r} or {even[1]!r} could stand between the cells"
        raise RecordError(problem, NAME_THE_DELIMITER)
    return even[0]


def count_names(cells: Sequence[str], names: Iterable[str]) -> int:
    """Return how many of the cells are among these names."""
    return len({place for name in names for place in places_named(name, cells)})


def has_several_words(cell: str) -> bool:
    """Return whether white space divides a cell."""
    return len(cell.split(maxsplit=1)) > 1


def _column(rows: Sequence[Sequence[str]], place: int) -> list[str]:
    return [cells[place] for cells in rows if place < len(cells) and cells[place]]


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _is_usual_name(cell: str) -> bool:
    """Return whether a cell is like `review`, `Review Text` or `user_id`."""
    words = re.split("[ _]", cell.lower())
    return len(words) <= 2 and words[-1] in USUAL_NAMES


def _repeats_a_word(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Return whether a cell comes again in its column, as a label does and a column's name does not."""
    different = [cells for cells in below if cells != first]  # joined files repeat their whole header
    return any(not _is_number(cell) and cell in _column(different, place) for place, cell in enumerate(first))


def _is_unlike_records(first: Sequence[str], below: Sequence[Sequence[str]], text_place: int) -> bool:
    """Return whether anything suggests that the first row names the columns."""
    filled = [cell for cell in first if cell]
    if len(filled) > 1 and filled == [str(number) for number in range(len(filled))]:  # as pandas names columns
        return True
    if any(map(_is_usual_name, first)):
        return True
    for place, cell in enumerate(first):
        column = _column(below, place)
        if column and not _is_number(cell) and all(map(_is_number, column)):
            return True
    if any(_is_number(cell) or has_several_words(cell) for cell in first):
        return False
    texts = _column(below, text_place)
    long_texts = sum(map(has_several_words, texts))
    if len(texts) >= ROWS_TO_JUDGE_BY_MOST:
        return 2 * long_texts > len(texts)
    return 0 < long_texts == len(texts)


def starts_with_header(rows: Sequence[Sequence[str]], places: Mapping[str, int], where: str) -> bool:
    """Return whether the first row names the columns, in a table whose columns are chosen by number.

    It does if it calls them "text" and "label". It is a record unless it is unlike the rows below; then the user is
    asked. `places` gives the place of the column for each role.
    """
    first, *below = rows
    if count_names(first, ROLES) == len(ROLES):
        return True
    names_a_role = any(place in places_named(role, first) for role, place in places.items())
    repeats = _repeats_a_word(first, below)
    if names_a_role and not repeats:
        return True
    if not names_a_role and (repeats or not _is_unlike_records(first, below, places["text"])):
        return False
    raise RecordError(f"{where}: {list(first)!r:.100} could be a record or the columns' names", HEADER, NO_HEADER)


def starts_list_with_header(key: str, group: str, is_key: Callable[[str], bool], where: str) -> bool:
    """Return whether the first row names the columns, in a table of a model's keys and perhaps their groups."""
    if not is_key(key):
        return True
    if key.lower() not in KEY_NAMES:
        return False
    if group.lower() in GROUP_NAMES:
        return True
    raise RecordError(f"{where}: {key!r} could be a word of the model or a column's name", HEADER, NO_HEADER)


def _has_role_cell(lines: Sequence[str]) -> bool:
    """Return whether "text" or "label" stands alone between any delimiters."""
    text = "\n".join(lines).lower()
    if not any(role in text for role in ROLES):
        return False
    for delimiter in DELIMITERS:
        text = text.replace(delimiter, "\n")
    return any(cell.strip(' "') in ROLES for cell in text.split("\n"))


def find_unannounced_header(lines: Sequence[str]) -> Row | None:
    """Return the header, if lines that nobody has called a table start like one.

    A header holds only names, "text" or "label" among them, and the next row has as many cells.
    """
    if not _has_role_cell(lines[:MAX_TITLE_LINES]):  # the usual case, which a folder of small files needs told quickly
        return None
    first_position = next(position for position, line in enumerate(lines) if line.strip())
    for row in possible_headers(lines):
        if not count_names(row.cells, ROLES) or not all(map(_COLUMN_NAME.fullmatch, row.cells)):
            continue
        below = sample_rows(lines[row.position :], row.delimiter)[1:]
        is_first = row.position == first_position
        if len(row.cells) == 1:
            if is_first and below and places_named("text", row.cells):
                return row
            continue
        if is_first and (not below or count_names(row.cells, USUAL_NAMES) > 1):
            return row
        if below and len(below[0]) == len(row.cells):
            return row
    return None


def could_be_tokens(lines: Sequence[str], header: Row) -> bool:
    """Return whether what looks like a table may as well be a corpus that has the word "text" or "label" near its top.

    That is so if white space alone divides the cells, and each of them is one word.
    """
    if len(header.cells) > 1 and header.delimiter != "\t":
        return False
    if count_names(header.cells, [*ROLES, "id"]) > 1:
        return False
    rows = sample_rows(lines[header.position :], header.delimiter)
    return not any(has_several_words(cell) for cells in rows for cell in cells)
