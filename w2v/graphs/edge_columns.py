"""Which columns of a table of edges hold the sources, the targets and the weights."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from w2v.records import Column, RecordError, Remedy
from w2v.records.batches import find_column
from w2v.settings import SettingError

END_NAMES = [
    ("source", "target"),
    ("source", "destination"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("src", "trg"),
    ("from", "to"),
    ("head", "tail"),
    ("start", "end"),
    ("origin", "destination"),
    ("subject", "object"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("parent", "child"),
]
"""What headers call an edge's two ends, less any "node", "id" or "name"."""
WEIGHT_NAMES = ("weight", "weights", "edgeweight")
MOST_GUESSED_COLUMNS = 6
YEARS = (1900, 2100)
LEAST_TIMESTAMP = 19_000_000
"""Dates written as 20240131 and Unix times are all above this."""
MISSING = ("", "na", "n/a", "nan", "null", "none", "\\n")
NAME_THE_WEIGHTS = Remedy("to walk by the weights in a column", "weight_column")
NAME_THE_ENDS = (Remedy("to name the sources", "source_column"), Remedy("to name the targets", "target_column"))
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class ColumnChoice:
    """What the user has said of the columns. `w2v.read_graph` explains each field."""

    source_column: Column | None = None
    target_column: Column | None = None
    weight_column: Column | None = None
    weighted: bool | None = None

    def __post_init__(self) -> None:
        if self.source_column is None and self.target_column is not None:
            raise SettingError("target_column", "needs the column of the sources too")
        if self.target_column is None and self.source_column is not None:
            raise SettingError("source_column", "needs the column of the targets too")
        if self.weighted is False and self.weight_column is not None:
            raise SettingError("weight_column", "has no use in an unweighted graph")


class EdgeColumns(NamedTuple):
    """The places of a table's columns, from 0, and clauses that tell the user about them."""

    source: int
    target: int
    weight: int | None
    notes: list[str]


def is_number(cell: str) -> bool:
    """Return whether a cell is a number, with a decimal point or a decimal comma."""
    return _NUMBER.fullmatch(cell) is not None


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def named_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """Return the places of the source and the target, if a header has usual names for them."""
    plain = [re.sub("^(node|id)|(node)?(id|name)?$", "", _letters(name)) for name in names]
    for source, target in END_NAMES:
        if source in plain and target in plain:
            return plain.index(source), plain.index(target)
    return None


def is_labelled_matrix(names: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Return whether a table's first rows are named as its columns are, and hold numbers."""
    if len(names) < 3 or len(rows) < 2:
        return False
    return all(
        row[0] == name and len(row) == len(names) and all(map(is_number, row[1:]))
        for row, name in zip(rows, names[1:], strict=False)
    )


def choose_columns(
    names: Sequence[str] | None, rows: Sequence[Sequence[str]], choice: ColumnChoice, where: str
) -> EdgeColumns:
    """Choose the columns, or raise a RecordError where a guess could give another graph than the user's.

    Parameters
    ----------
    names : sequence of str or None
        The header, if there is one.
    rows : sequence of sequences of str
        The first rows below it, all equally wide. There must be one, or a header.
    choice : ColumnChoice
        What the user has said.
    where : str
        The table's name, for messages.
    """
    width = len(rows[0] if names is None else names)
    if width < 2:
        raise RecordError(f"{where}: an edge needs two nodes, but there is only one column")
    labels = [str(place + 1) for place in range(width)] if names is None else list(names)
    values = [[row[place] for row in rows] for place in range(width)]

    if choice.source_column is not None and choice.target_column is not None:
        source = find_column("source", choice.source_column, labels, where)
        target = find_column("target", choice.target_column, labels, where)
    else:
        source, target = _guess_ends(names, values, where)
    others = [place for place in range(width) if place not in (source, target)]

    weight = None
    if choice.weight_column is not None:
        weight = find_column("weight", choice.weight_column, labels, where)
    elif choice.weighted is not False and names is not None:
        weight = next((place for place in others if _letters(names[place]) in WEIGHT_NAMES), None)
    elif choice.weighted is not False and others:
        weight = _unnamed_weight(others[0], values[others[0]], bool(choice.weighted), where)
    if weight is None and choice.weighted:
        raise RecordError(f"{where}: none of the columns {labels!r:.200} is known to hold weights", NAME_THE_WEIGHTS)
    if source == target or weight in (source, target):
        raise RecordError(f"{where}: the sources, the targets and the weights must be in different columns")

    notes = []
    if others:
        notes.append(f"the edges go from column {labels[source]} to column {labels[target]}")
    if weight is not None:
        notes.append(f"the weights are in column {labels[weight]}")
    notes += [f"column {labels[place]} is not used" for place in others if place != weight and labels[place]]
    return EdgeColumns(source, target, weight, notes)


def _guess_ends(names: Sequence[str] | None, values: list[list[str]], where: str) -> tuple[int, int]:
    named = None if names is None else named_ends(names)
    if named is not None:
        return named
    if len(values) == 2:
        return 0, 1
    width = len(values)
    is_square = (
        width > 3
        and len(values[0]) > 2
        and width - len(values[0]) in (0, 1)
        and all(map(is_number, values[1] + values[-1]))
    )
    if is_square or width > MOST_GUESSED_COLUMNS:
        problem = (
            f"{where}: no header says which of the {width} columns hold an edge's nodes; "
            "if this is an adjacency matrix, pass it as scipy.sparse.csr_array(matrix) or save it as Matrix Market"
        )
        raise RecordError(problem, *NAME_THE_ENDS)
    if names is not None and names[0] in ("", "Unnamed: 0"):  # the row numbers of pandas or R
        return 1, 2
    first, second, third = map(set, values[:3])
    numbers_rows = len(first) == len(values[0]) > 2 and _counts_up(values[0])
    if numbers_rows and names is not None and _letters(names[0]) in ("id", "edgeid", "index", "row"):
        return 1, 2
    is_triples = not all(map(is_number, second | third)) and first & third and not first & second
    if is_triples and not all(map(is_number, third)):
        problem = f"{where}: the nodes of column 1 recur in column 3 and not in column 2, which may be a relation"
        raise RecordError(problem, *NAME_THE_ENDS)
    return 0, 1


def _counts_up(cells: list[str]) -> bool:
    return cells[0] in ("0", "1") and cells == [str(int(cells[0]) + row) for row in range(len(cells))]


def _unnamed_weight(place: int, cells: list[str], is_expected: bool, where: str) -> int | None:
    """Numbers are weights, unless they look like times. Anything else is a label."""
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    numbers = [float(cell.replace(",", ".")) for cell in filled if is_number(cell)]
    if 2 * len(numbers) <= len(filled):
        return None
    are_years = all(YEARS[0] <= number <= YEARS[1] and number.is_integer() for number in numbers)
    if not is_expected and (are_years or min(numbers) >= LEAST_TIMESTAMP):
        raise RecordError(
            f"{where}: column {place + 1} has numbers such as {filled[0]}, which look like times and not weights",
            Remedy("to ignore them", "weighted", False),
            Remedy("if they are weights", "weighted", True),
        )
    return place
