"""Parquet and Arrow files, and Arrow or pandas frames and columns in memory."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeGuard, cast

import numpy as np

from w2v.extras import require
from w2v.files import FormatError, is_path, is_plain_file, name_of, reading
from w2v.records.batches import BATCH_RECORDS, Batch, find_column, further_roles, in_batches, other_places
from w2v.records.lines import File
from w2v.records.reading_options import Column
from w2v.records.signatures import ARROW_FILE

if TYPE_CHECKING:
    import pandas
    import pyarrow


# Whoever holds a library's object has imported the library, so these functions need not import it to ask.
def is_pandas_frame(value: object) -> TypeGuard["pandas.DataFrame"]:
    """Return whether this is a pandas DataFrame."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def is_pandas_column(value: object) -> TypeGuard["pandas.Series"]:
    """Return whether this is a pandas Series, Index or array."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray)


def _is_arrow_frame(value: object) -> TypeGuard["pyarrow.Table"]:
    arrow = sys.modules.get("pyarrow")
    return arrow is not None and isinstance(value, arrow.Table | arrow.RecordBatch)


def _is_arrow_column(value: object) -> TypeGuard["pyarrow.Array"]:
    arrow = sys.modules.get("pyarrow")
    return arrow is not None and isinstance(value, arrow.Array | arrow.ChunkedArray)


def is_frame(value: object) -> bool:
    """Return whether this is a pandas DataFrame, or an Arrow Table or RecordBatch."""
    return is_pandas_frame(value) or _is_arrow_frame(value)


def is_column(value: object) -> bool:
    """Return whether this is a pandas Series, Index or array, or an Arrow Array or ChunkedArray."""
    return is_pandas_column(value) or _is_arrow_column(value)


def column_values(column: object) -> list[Any]:
    """Return an Arrow or pandas column as a list of Python's own values, with None for those that are missing."""
    if _is_arrow_column(column):
        return column.to_pylist()
    if not is_pandas_column(column):
        raise TypeError(f"expected a column of pandas or Arrow, but found {column!r:.60}")
    values = column.tolist()
    for row, missing in enumerate(column.isna().tolist()):
        if missing:
            values[row] = None
        elif isinstance(values[row], np.ndarray):  # as pandas reads a column of lists from Parquet
            values[row] = values[row].tolist()
    return values


def column_texts(column: object) -> list[str]:
    """Return an Arrow or pandas column as a string for each row. A missing value is an empty string."""
    return [text for batch in column_batches(column) for text in batch.texts]


class _Selection:
    """The columns to read from one table, which has these names."""

    def __init__(self, source: str, names: Sequence[object], wanted: Mapping[str, Column], others: bool) -> None:
        self.source = source
        self.places = {role: find_column(role, column, names, source) for role, column in wanted.items()}
        self.others = other_places(names, self.places) if others else further_roles(self.places)
        self.text_name = str(names[self.places["text"]]) if "text" in self.places else "text"
        self.next_row = 1

    def next_batch(self, columns: Sequence[object] | Mapping[int, object]) -> Batch:
        """Make a batch of the next rows, given as Arrow or pandas columns by their places."""
        if "text" in self.places:
            values = column_values(columns[self.places["text"]])
        else:
            values = [""] * len(cast(Sized, columns[min(self.places.values())]))
        rows = range(self.next_row, self.next_row + len(values))
        batch = Batch(self.source, rows, [], unit="row", text_name=self.text_name)
        batch.set_texts(values)
        if "label" in self.places:
            batch.labels = column_values(columns[self.places["label"]])
        batch.others = {name: column_values(columns[place]) for name, place in self.others.items()}
        self.next_row += len(values)
        return batch


def column_batches(column: object) -> Iterator[Batch]:
    """Yield the rows of a column in memory."""
    first_row = 1
    for values in in_batches(column_values(column)):
        batch = Batch("the column", range(first_row, first_row + len(values)), [], unit="row")
        batch.set_texts(values)
        yield batch
        first_row += len(values)


def _arrow_frame_batches(frame: "pyarrow.Table", selection: _Selection) -> Iterator[Batch]:
    for start in range(0, len(frame), BATCH_RECORDS):
        yield selection.next_batch(frame.slice(start, BATCH_RECORDS).columns)


def frame_batches(frame: object, wanted: Mapping[str, Column], others: bool) -> Iterator[Batch]:
    """Yield the rows of a frame in memory."""
    if _is_arrow_frame(frame):
        yield from _arrow_frame_batches(frame, _Selection("the table", frame.schema.names, wanted, others))
    elif is_pandas_frame(frame):
        selection = _Selection("the table", list(frame.columns), wanted, others)
        for start in range(0, len(frame), BATCH_RECORDS):
            part = frame.iloc[start : start + BATCH_RECORDS]
            yield selection.next_batch([column for _, column in part.items()])


def random_access(source: File) -> "pyarrow.NativeFile":
    """Parquet and Arrow files keep their index at the end, so a pipe or a compressed file is read whole."""
    arrow = require("pyarrow", "tables")
    if source != "-" and is_path(source) and is_plain_file(source):
        return arrow.OSFile(os.path.expanduser(source))
    with reading(source) as stream:
        return arrow.BufferReader(stream.read())


def _parquet_batches(
    file: "pyarrow.NativeFile", name: str, wanted: Mapping[str, Column], others: bool
) -> Iterator[Batch]:
    table = require("pyarrow.parquet", "tables").ParquetFile(file)
    names = table.schema_arrow.names
    selection = _Selection(name, names, wanted, others)
    needed = sorted({*selection.places.values(), *selection.others.values()})
    needed_names = None if others else [names[place] for place in needed]
    for part in table.iter_batches(BATCH_RECORDS, columns=needed_names):
        yield selection.next_batch(dict(zip(needed, part.columns, strict=True)))


def open_arrow(file: "pyarrow.NativeFile") -> "tuple[pyarrow.Schema, Iterable[pyarrow.RecordBatch], bool]":
    """Return the schema and the batches of Arrow data, and whether it is a file with an index, and not a stream."""
    ipc = require("pyarrow.ipc", "tables")
    has_index = file.read(len(ARROW_FILE)) == ARROW_FILE
    file.seek(0)
    if has_index:
        table = ipc.open_file(file)
        return table.schema, map(table.get_batch, range(table.num_record_batches)), True
    stream = ipc.open_stream(file)
    return stream.schema, stream, False


def _arrow_batches(
    file: "pyarrow.NativeFile", name: str, wanted: Mapping[str, Column], others: bool
) -> Iterator[Batch]:
    schema, parts, _ = open_arrow(file)
    selection = _Selection(name, schema.names, wanted, others)
    for part in parts:
        part.validate(full=True)
        yield from _arrow_frame_batches(part, selection)


@contextmanager
def explaining_damage(name: str, file_format: str) -> Iterator[None]:
    """Turn what pyarrow raises while it reads a file into a FormatError that names the file."""
    arrow = require("pyarrow", "tables")
    try:
        yield
    except (arrow.ArrowException, OSError, UnicodeDecodeError) as error:
        problem = f"{name} cannot be read as {file_format.title()} ({error}); check that it is whole"
        raise FormatError(problem) from None


def file_batches(source: File, file_format: str, wanted: Mapping[str, Column], others: bool) -> Iterator[Batch]:
    """Yield the rows of a file whose format is "parquet" or "arrow"."""
    name = name_of(source)
    read = _parquet_batches if file_format == "parquet" else _arrow_batches
    with random_access(source) as file, explaining_damage(name, file_format):
        yield from read(file, name, wanted, others)
