"""Reading edges from frames, Parquet and Arrow files, arrays and lists, whose values keep their types."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING, cast

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.extras import require
from w2v.graphs.edge_columns import ColumnChoice, EdgeColumns, choose_columns
from w2v.graphs.graph import BATCH_EDGES, UNWEIGHTED, GraphBuilder
from w2v.records import RecordError, column_values, is_column
from w2v.records.columnar import explaining_damage, is_pandas_frame, open_arrow, random_access
from w2v.records.headers import SAMPLE_LINES

if TYPE_CHECKING:
    import pyarrow

Columns = Sequence[Sequence[object]]
"""Some rows of a table, as a list, an array, or a pandas or Arrow column for each of its columns."""


def _values(column: Sequence[object]) -> list[object]:
    if isinstance(column, np.ndarray):
        return column.tolist()
    return column_values(column) if is_column(column) else list(column)


def _integers(column: Sequence[object]) -> np.ndarray | None:
    """The column as an array, if it is one of integers that all fit 64 signed bits."""
    if isinstance(column, list | tuple):
        return None
    array = np.asarray(column.to_numpy(zero_copy_only=False) if _is_arrow(column) else column)  # type: ignore[attr-defined]
    return array if array.dtype.kind in "iu" and np.can_cast(array.dtype, np.int64) else None


def _is_arrow(column: object) -> bool:
    return type(column).__module__.startswith("pyarrow")


def _name(value: object) -> object:
    """A table turns a column of integers into floats as soon as it shares an array with weights."""
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return None
        if float(value).is_integer():
            return int(value)
    return value


class _Table:
    """Adds the rows of one table to a graph, a batch at a time."""

    def __init__(self, where: str, places: EdgeColumns, builder: GraphBuilder) -> None:
        self._where = where
        self._places = places
        self._builder = builder
        self._n_rows = 0

    def _place(self, row: int) -> str:
        return f"{self._where}, row {self._n_rows + row + 1}"

    def _ids(self, sources: Sequence[object], targets: Sequence[object], encoder: Encoder) -> np.ndarray:
        source_numbers = _integers(sources)
        target_numbers = _integers(targets)
        if source_numbers is not None and target_numbers is not None:
            encoder.add_integers(np.column_stack([source_numbers, target_numbers]).astype(np.int64).ravel())
            return encoder.take()
        names = list(map(_name, chain.from_iterable(zip(_values(sources), _values(targets), strict=True))))
        for position, name in enumerate(names):
            if name is None or name == "":
                raise RecordError(f"{self._place(position // 2)}: a node's name is missing")
        numbers = {str(name) for name in names if type(name) is int}
        if numbers and not numbers.isdisjoint(names):
            twin = min(numbers.intersection(cast(list[str], names)))
            raise RecordError(f"{self._where} has both {twin} and {twin!r} as nodes; give all the names one type")
        return encoder.ids(names)

    def _weights(self, column: Sequence[object]) -> np.ndarray:
        values = _values(column)
        try:
            return np.array(values, np.float64)  # None becomes NaN
        except (ValueError, TypeError) as error:
            raise RecordError(f"{self._where}: the weights are not all numbers ({error})", UNWEIGHTED) from None

    def add(self, columns: Columns) -> None:
        source, target, weight, _ = self._places
        pairs = self._ids(columns[source], columns[target], self._builder.encoder).reshape(-1, 2)
        self._builder.add(pairs, None if weight is None else self._weights(columns[weight]), self._place)
        self._n_rows += len(pairs)


def _choose(columns: Columns, names: Sequence[object] | None, where: str, choice: ColumnChoice) -> EdgeColumns:
    starts = [map(str, _values(column)[:SAMPLE_LINES]) for column in columns]
    header = None if names is None else list(map(str, names))
    return choose_columns(header, list(zip(*starts, strict=True)), choice, where)


def _read_batches(
    batches: Iterable[Columns], names: Sequence[object] | None, where: str, choice: ColumnChoice, builder: GraphBuilder
) -> None:
    table = None
    for columns in batches:
        if table is None:
            places = _choose(columns, names, where, choice)
            for note in places.notes:
                builder.note(note)
            table = _Table(where, places, builder)
        table.add(columns)


def _arrow_columns(parts: "Iterable[pyarrow.RecordBatch | pyarrow.Table]") -> Iterator[Columns]:
    for part in parts:
        for start in range(0, len(part), BATCH_EDGES):
            yield part.slice(start, BATCH_EDGES).columns


def read_frame(frame: object, choice: ColumnChoice, builder: GraphBuilder) -> None:
    """Add the rows of a pandas DataFrame, or of an Arrow Table or RecordBatch."""
    if not is_pandas_frame(frame):
        table = cast("pyarrow.Table", frame)
        _read_batches(_arrow_columns([table]), table.schema.names, "the table", choice, builder)
        return
    parts = (frame.iloc[start : start + BATCH_EDGES] for start in range(0, len(frame), BATCH_EDGES))
    batches = ([column for _, column in part.items()] for part in parts)
    is_numbered = list(frame.columns) == list(range(frame.shape[1]))
    if is_numbered and (isinstance(choice.source_column, int) or isinstance(choice.weight_column, int)):
        raise RecordError("the table's columns are numbered from 0, and those given count from 1; name the columns")
    _read_batches(batches, None if is_numbered else list(frame.columns), "the table", choice, builder)


@contextmanager
def _opened(path: str, file_format: str) -> Iterator[tuple[list[str], Iterator[Columns]]]:
    """The names of the columns of a file whose format is "parquet" or "arrow", and its batches."""
    with random_access(path) as file, explaining_damage(path, file_format):
        if file_format == "parquet":
            table = require("pyarrow.parquet", "tables").ParquetFile(file)
            schema = table.schema_arrow
            parts = table.iter_batches(BATCH_EDGES)
        else:
            schema, parts, _ = open_arrow(file)
        yield schema.names, _arrow_columns(parts)


def read_columnar_file(path: str, file_format: str, choice: ColumnChoice, builder: GraphBuilder) -> None:
    """Add the rows of a Parquet or Arrow file."""
    with _opened(path, file_format) as (names, batches):
        _read_batches(batches, names, path, choice, builder)


def has_integer_nodes(path: str, file_format: str, choice: ColumnChoice) -> bool:
    """Return whether the sources in a Parquet or Arrow file are integers."""
    with _opened(path, file_format) as (names, batches):
        columns = next(batches, None)
        if columns is None:
            return False
        return _integers(columns[_choose(columns, names, path, choice).source]) is not None


def read_rows(edges: Iterable[Sequence[object]], choice: ColumnChoice, builder: GraphBuilder) -> None:
    """Add a 2-D array with a row for each edge, or any iterable of (source, target) or (source, target, weight)."""
    batches: Iterable[Columns]
    if isinstance(edges, np.ndarray):
        if edges.ndim != 2 or edges.shape[1] not in (2, 3) or edges.shape[0] in (2, edges.shape[1]):
            raise ValueError(
                f"an array of the shape {edges.shape} is not plainly a row for each edge; pass an adjacency matrix as "
                "scipy.sparse.csr_array(matrix), a row of sources and one of targets as array.T, or a list of edges"
            )
        batches = (
            list(np.asarray(edges)[start : start + BATCH_EDGES].T) for start in range(0, len(edges), BATCH_EDGES)
        )
    else:
        rows = list(edges)
        for number, row in enumerate(rows, 1):
            if not isinstance(row, tuple | list | np.ndarray) or len(row) not in (2, 3) or len(row) != len(rows[0]):
                raise ValueError(
                    f"edge {number} is {row!r:.60}; all must be (source, target), or all (source, target, weight)"
                )
        if rows and isinstance(rows[0][-1], Mapping):  # as NetworkX lists an edge's attributes
            name = choice.weight_column or "weight"
            is_asked_for = choice.weighted or choice.weight_column is not None
            if is_asked_for and not any(name in cast(Mapping, row[-1]) for row in rows):
                raise RecordError(f"no edge has the attribute {name!r}")
            rows = [(source, target, cast(Mapping, more).get(name, 1)) for source, target, more in rows]
            choice = ColumnChoice(weighted=choice.weighted is not False)
        batches = [list(zip(*rows, strict=True))] if rows else []
    _read_batches(batches, None, "the edges", choice, builder)
