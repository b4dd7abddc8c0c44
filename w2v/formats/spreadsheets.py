"""Rows of results as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"\s*[=+@]|\s*-(?!\d+$)|[\t\r]")


def _as_text_cell(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula, but not after an apostrophe."""
    if isinstance(cell, str) and _FORMULA.match(cell):
        return f"'{cell}"
    return cell


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """Return the rows as CSV in UTF-8, with quotes around all that is not a number. None is an empty cell."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_as_text_cell, row) for row in rows)
    return text.getvalue().encode(errors="backslashreplace")
