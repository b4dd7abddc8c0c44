"""Parquet and Arrow files, and Arrow or pandas frames and columns in memory."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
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


class _Selection:
    """The columns to read from one table, which has these names."""

    def __init__(self, source: str, names: Sequence[object], wanted: Mapping[str, Column], others: bool) -> None:
        self.source = source
        self.places = {role: find_column(role, column, names, source) for role, column in wanted.items()}
        self.others = other_places(names, self.places) if others else {}
        self.text_name = str(names[self.places["text"]])
        self.next_row = 1

    def next_batch(self, columns: Sequence[object] | Mapping[int, object]) -> Batch:
        """Make a batch of the next rows, given as Arrow or pandas columns by their places."""
        texts = _texts(column_values(columns[self.places["text"]]), self.source, self.next_row)
        rows = range(self.next_row, self.next_row + len(texts))
        batch = Batch(self.source, rows, texts, unit="row", text_name=self.text_name)
        if "label" in self.places:
            batch.labels = column_values(columns[self.places["label"]])
        batch.others = {name: column_values(columns[place]) for name, place in self.others.items()}
        self.next_row += len(texts)
        return batch


def column_batches(column: object) -> Iterator[Batch]:
    """Yield the rows of a column in memory."""
    texts = column_texts(column)
    for start in range(0, len(texts), BATCH_RECORDS):
        part = texts[start : start + BATCH_RECORDS]
        yield Batch("the column", range(start + 1, start + 1 + len(part)), part, unit="row")


def frame_batches(frame: Any, wanted: Mapping[str, Column], others: bool) -> Iterator[Batch]:
    """Yield the rows of a frame in memory."""
    names = list(frame.columns) if _is_pandas(frame) else frame.schema.names
    selection = _Selection("the table", names, wanted, others)
    for start in range(0, len(frame), BATCH_RECORDS):
        if _is_pandas(frame):
            columns = [column for _, column in frame.iloc[start : start + BATCH_RECORDS].items()]
        else:
            columns = frame.slice(start, BATCH_RECORDS).columns
        yield selection.next_batch(columns)


def _random_access(arrow: Any, source: File) -> Any:
    """Parquet and Arrow files keep their index at the end, so a pipe or a compressed file is read whole."""
    if source != "-" and is_plain_file(source):
        return arrow.OSFile(os.path.expanduser(source))  # type: ignore[arg-type]
    with reading(source) as stream:
        return arrow.BufferReader(stream.read())


def _parquet_batches(file: Any, name: str, wanted: Mapping[str, Column], others: bool) -> Iterator[Batch]:
    table = require("pyarrow.parquet", "tables").ParquetFile(file)
    names = table.schema_arrow.names
    selection = _Selection(name, names, wanted, others)
    needed = sorted({*selection.places.values(), *selection.others.values()})
    for part in table.iter_batches(BATCH_RECORDS, columns=None if others else [names[place] for place in needed]):
        yield selection.next_batch(dict(zip(needed, part.columns, strict=True)))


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
    selection = _Selection(name, table.schema.names, wanted, others)
    for part in parts:
        part.validate(full=True)
        for start in range(0, len(part), BATCH_RECORDS):
            yield selection.next_batch(part.slice(start, BATCH_RECORDS).columns)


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
