"""Parquet and Arrow files, and Arrow or pandas frames and columns in memory."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from w2v.extras import require
from w2v.files import FormatError, is_plain_file, name_of, reading
from w2v.records.batches import BATCH_RECORDS, Batch, as_text, column_remedy, find_column, other_places
from w2v.records.errors import RecordError
from w2v.records.formats import ARROW_FILE
from w2v.records.lines import File
from w2v.records.options import Column


def _is_pandas(value: object) -> bool:
    """Whoever holds a library's object has imported the library, so it need not be imported to ask."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def is_frame(value: object) -> bool:
    """Return whether this is a pandas DataFrame, or an Arrow Table or RecordBatch."""
    arrow = sys.modules.get("pyarrow")
    return _is_pandas(value) or (arrow is not None and isinstance(value, arrow.Table | arrow.RecordBatch))


def _is_arrow_column(value: object) -> bool:
    arrow = sys.modules.get("pyarrow")
    return arrow is not None and isinstance(value, arrow.Array | arrow.ChunkedArray)


def is_column(value: object) -> bool:
    """Return whether this is a pandas Series, Index or array, or an Arrow Array or ChunkedArray."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(value, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray):
        return True
    return _is_arrow_column(value)


def column_values(column: Any) -> list[Any]:
    """Return an Arrow or pandas column as a list of Python's own values, with None for those that are missing."""
    if _is_arrow_column(column):
        return column.to_pylist()
    values = column.tolist()
    array = sys.modules["numpy"].ndarray
    for row, missing in enumerate(column.isna().tolist()):
        if missing:
            values[row] = None
        elif isinstance(values[row], array):  # as pandas reads a column of lists from Parquet
            values[row] = values[row].tolist()
    return values


def _texts(values: list[Any], name: str, first_row: int) -> list[str]:
    if set(map(type, values)) <= {str}:
        return values
    texts = []
    for row, value in enumerate(values, first_row):
        text = as_text(value)
        if text is None:
            raise RecordError(f"{name}, row {row}: expected a text, but found {value!r:.60}", column_remedy("text"))
        texts.append(text)
    return texts


def column_texts(column: object) -> list[str]:
    """Return an Arrow or pandas column as a string for each row. A missing value is an empty string."""
    return _texts(column_values(column), "the column", 1)


def _batch(
    name: str, first_row: int, cells: Callable[[int], Any], places: Mapping[str, int], others: Mapping[str, int]
) -> Batch:
    """Make a batch of the Arrow or pandas columns that `cells` gives by their places."""
    texts = _texts(column_values(cells(places["text"])), name, first_row)
    batch = Batch(name, range(first_row, first_row + len(texts)), texts, unit="row")
    if "label" in places:
        batch.labels = column_values(cells(places["label"]))
    batch.others = {key: column_values(cells(place)) for key, place in others.items()}
    return batch


def _choose(
    names: Sequence[object], wanted: Mapping[str, Column], others: bool, name: str
) -> tuple[dict[str, int], dict[str, int]]:
    """Return the places of the wanted columns by their roles, and of the others by their names."""
    places = {role: find_column(role, column, names, name) for role, column in wanted.items()}
    return places, other_places(names, places) if others else {}


def column_batches(column: object) -> Iterator[Batch]:
    """Yield the rows of a column in memory."""
    texts = column_texts(column)
    for start in range(0, len(texts), BATCH_RECORDS):
        part = texts[start : start + BATCH_RECORDS]
        yield Batch("the column", range(start + 1, start + 1 + len(part)), part, unit="row")


def frame_batches(frame: Any, wanted: Mapping[str, Column], others: bool) -> Iterator[Batch]:
    """Yield the rows of a frame in memory."""
    names = list(frame.columns) if _is_pandas(frame) else frame.schema.names
    places, rest = _choose(names, wanted, others, "the table")
    for start in range(0, len(frame), BATCH_RECORDS):
        if _is_pandas(frame):
            columns = [column for _, column in frame.iloc[start : start + BATCH_RECORDS].items()]
        else:
            columns = frame.slice(start, BATCH_RECORDS).columns
        yield _batch("the table", start + 1, columns.__getitem__, places, rest)


def _random_access(arrow: Any, source: File) -> Any:
    """Parquet and Arrow files keep their index at the end, so a pipe or a compressed file is read whole."""
    if source != "-" and is_plain_file(source):
        return arrow.OSFile(os.path.expanduser(source))  # type: ignore[arg-type]
    with reading(source) as stream:
        return arrow.BufferReader(stream.read())


def _parquet_batches(file: Any, name: str, wanted: Mapping[str, Column], others: bool) -> Iterator[Batch]:
    table = require("pyarrow.parquet", "tables").ParquetFile(file)
    names = table.schema_arrow.names
    places, rest = _choose(names, wanted, others, name)
    needed = sorted({*places.values(), *rest.values()})
    row = 1
    for part in table.iter_batches(BATCH_RECORDS, columns=None if others else [names[place] for place in needed]):
        columns = dict(zip(needed, part.columns, strict=True))
        yield _batch(name, row, columns.__getitem__, places, rest)
        row += len(part)


def _arrow_batches(file: Any, name: str, wanted: Mapping[str, Column], others: bool) -> Iterator[Batch]:
    ipc = require("pyarrow.ipc", "tables")
    has_index = file.read(len(ARROW_FILE)) == ARROW_FILE
    file.seek(0)
    if has_index:
        table = ipc.open_file(file)
        parts = map(table.get_batch, range(table.num_record_batches))
    else:
        table = ipc.open_stream(file)
        parts = table
    places, rest = _choose(table.schema.names, wanted, others, name)
    row = 1
    for part in parts:
        part.validate(full=True)
        for start in range(0, len(part), BATCH_RECORDS):
            yield _batch(name, row + start, part.slice(start, BATCH_RECORDS).column, places, rest)
        row += len(part)


def file_batches(source: File, file_format: str, wanted: Mapping[str, Column], others: bool) -> Iterator[Batch]:
    """Yield the rows of a file whose format is "parquet" or "arrow"."""
    arrow = require("pyarrow", "tables")
    name = name_of(source)
    read = _parquet_batches if file_format == "parquet" else _arrow_batches
    with _random_access(arrow, source) as file:
        try:
            yield from read(file, name, wanted, others)
        except (arrow.ArrowException, OSError, UnicodeDecodeError) as error:
            problem = f"{name} cannot be read as {file_format.title()} ({error}); check that it is whole"
            raise FormatError(problem) from None
