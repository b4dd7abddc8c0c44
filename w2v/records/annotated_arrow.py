"""Copying Parquet and Arrow files, and frames in memory, with columns added. This module needs pyarrow."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.ipc
import pyarrow.parquet

from w2v.files import is_seekable
from w2v.records.annotation import PIECE_BYTES, Annotation, Answers, Copying, Tallies, Tally, pack
from w2v.records.batches import BATCH_RECORDS, Batch, column_path, column_remedy, find_column
from w2v.records.columnar import explaining_damage, open_arrow
from w2v.records.errors import RecordError
from w2v.records.reading_options import Reading

ROW_GROUP_BYTES = 32 << 20
"""About how much is held, before compression, until it is written as a row group."""
READ_BUFFER_BYTES = 1 << 20
MAX_PIECE_ROWS = 1024  # a text that is repeated is stored once, so the size of a row group understates its rows'
_ARROW_SCHEMA = b"ARROW:schema"
_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
_SPARK_TYPES = {pa.string(): "string", pa.int64(): "long", pa.float64(): "double", pa.bool_(): "boolean"}
_CODECS_BY_WRITERS_NAME = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4", "LZ4_HADOOP": "LZ4", "UNKNOWN": "LZ4"}
_OFFSET_TYPES = {pa.string(): np.int32, pa.binary(): np.int32, pa.large_string(): np.int64, pa.large_binary(): np.int64}
_NANOSECOND_RANGE = (datetime(1678, 1, 1), datetime(2262, 1, 1))


def _n_bytes(rows: pa.RecordBatch | pa.Table) -> int:
    try:
        return rows.nbytes
    except pa.ArrowTypeError:  # pyarrow 21 and earlier cannot measure a column of views
        return rows.get_total_buffer_size()


class Rows(NamedTuple):
    """Consecutive rows of a table, and the number of the first, from 1."""

    batch: pa.RecordBatch
    first_row: int


def in_pieces(batches: Iterable[pa.RecordBatch]) -> Iterator[Rows]:
    """Cut batches into pieces of a size for one thread."""
    first_row = 1
    for batch in batches:
        n_pieces = max(_n_bytes(batch) // PIECE_BYTES, len(batch) // BATCH_RECORDS, 1)
        piece_rows = len(batch) // n_pieces + 1
        for start in range(0, len(batch), piece_rows):
            yield Rows(batch.slice(start, piece_rows), first_row + start)
        first_row += len(batch)


def _packed_texts(column: pa.Array, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Return a column's texts as the scorer takes them. Arrow stores strings in just that way."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if column.type not in _OFFSET_TYPES:
        batch.set_texts(column.to_pylist())
        return pack(batch.texts)
    if column.null_count:  # the bytes under a null may be anything
        column = column.fill_null("")
    _, offset_buffer, data = column.buffers()
    offset_type = _OFFSET_TYPES[column.type]
    offsets = np.frombuffer(offset_buffer, offset_type, column.offset + len(column) + 1)[column.offset :]
    return np.frombuffer(data or b"", np.uint8), offsets


def _nested_places(column: pa.Field, names: Iterable[str], where: str) -> list[int]:
    """Return the place of each of these fields within the one before, starting from a column."""
    places = []
    for name in names:
        fields = list(column.type) if pa.types.is_struct(column.type) else []
        field_names = [field.name for field in fields]
        if name not in field_names:
            problem = f"{where}: expected a field {name!r} in {column.name!r}, whose type is {column.type!s:.200}"
            raise RecordError(problem, column_remedy("text"))
        places.append(field_names.index(name))
        column = fields[places[-1]]
    return places


def _kept_rows(batch: pa.RecordBatch, kept: np.ndarray) -> pa.Table:
    """Return the rows for which a mask is true, in memory of their own."""
    table = pa.Table.from_batches([batch])
    if kept.all():
        return table
    try:
        return table.filter(pa.array(kept))
    except pa.ArrowNotImplementedError:  # some types, such as string views, can only be sliced
        rows = [batch.slice(row, 1) for row in np.flatnonzero(kept)]
        return pa.Table.from_batches(rows, batch.schema).combine_chunks()


class ColumnAnnotator:
    """Annotates the rows of one table.

    Parameters
    ----------
    schema
        The table's own.
    name
        What messages call the table.
    reading
        Says which column holds the text.
    annotation
        What to add.
    """

    def __init__(self, schema: pa.Schema, name: str, reading: Reading, annotation: Annotation) -> None:
        self.name = name
        self.annotation = annotation
        outer, inner = column_path(reading.columns(labelled=False)["text"], schema.names)
        self.text_place = find_column("text", outer, schema.names, name)
        self.nested_places = _nested_places(schema.field(self.text_place), inner, name)
        self.text_name = ".".join([schema.names[self.text_place], *inner])
        annotation.check_names(schema.names, name)
        has_one_type = len(set(map(type, annotation.labels))) == 1
        self.labels = pa.array(annotation.labels if has_one_type else map(str, annotation.labels))

        fields = {annotation.label_field: self.labels.type, annotation.probability_field: pa.float32()}
        for field_name, field_type in fields.items():
            schema = schema.append(pa.field(field_name, pa.list_(field_type) if annotation.as_lists else field_type))
        self.schema = self._telling_spark(schema)
        """The schema of the annotated table."""

    def _telling_spark(self, schema: pa.Schema) -> pa.Schema:
        """Spark reads its own copy of the schema if a file has one, and would not see the new columns."""
        metadata = schema.metadata or {}
        if _SPARK_SCHEMA not in metadata:
            return schema
        described = json.loads(metadata[_SPARK_SCHEMA])
        types = {
            self.annotation.label_field: _SPARK_TYPES[self.labels.type],
            self.annotation.probability_field: "float",
        }
        for name, value_type in types.items():
            list_type = {"type": "array", "elementType": value_type, "containsNull": True}
            field_type = list_type if self.annotation.as_lists else value_type
            described["fields"].append({"name": name, "type": field_type, "nullable": True, "metadata": {}})
        return schema.with_metadata({**metadata, _SPARK_SCHEMA: json.dumps(described)})

    def answer(self, rows: Rows) -> Answers:
        """Return the answers to the texts of these rows."""
        numbers = range(rows.first_row, rows.first_row + len(rows.batch))
        place = Batch(self.name, numbers, [], unit="row", text_name=self.text_name)
        column = rows.batch.column(self.text_place)
        if self.nested_places:
            column = pa.compute.struct_field(column, self.nested_places)
        return self.annotation.answer(*_packed_texts(column, place))

    def new_columns(self, answers: Answers) -> list[pa.Array]:
        """Return the column of labels and that of probabilities."""
        is_given = answers.labels >= 0
        if self.annotation.as_lists:
            offsets = pa.array(np.append(0, is_given.sum(axis=1).cumsum()), pa.int32())
            values = [self.labels.take(answers.labels[is_given]), pa.array(answers.probabilities[is_given])]
            return [pa.ListArray.from_arrays(offsets, column) for column in values]
        is_null = ~is_given[:, 0]
        labels = self.labels.take(pa.array(answers.labels[:, 0], mask=is_null))
        return [labels, pa.array(answers.probabilities[:, 0], mask=is_null)]

    def annotate(self, rows: Rows) -> tuple[pa.Table, Tally]:
        """Return the rows that are kept, with the new columns."""
        answers = self.answer(rows)
        kept = self.annotation.kept(answers)
        columns = [*_kept_rows(rows.batch, kept).columns, *self.new_columns(answers.select(kept))]
        table = pa.Table.from_arrays(columns, schema=self.schema)
        return table, Tally(len(rows.batch), len(table))


def _seekable_source(copying: Copying) -> pa.NativeFile:
    """Parquet and Arrow files keep their index at the end, so a pipe or a compressed file is read whole."""
    if is_seekable(copying.source):
        return pa.PythonFile(copying.source, "r")
    return pa.BufferReader(copying.source.read())


def _int96_columns(file: pa.parquet.ParquetFile) -> list[str]:
    """Return the paths of the columns that hold times as Spark and Hive write them."""
    return [column.path for column in file.schema if column.physical_type == "INT96"]


def _open_parquet(source: pa.NativeFile) -> pa.parquet.ParquetFile:
    """Open a file so that it is read a few pages at a time, and none of its times overflows."""

    def open_in(unit: str) -> pa.parquet.ParquetFile:
        return pa.parquet.ParquetFile(
            source, buffer_size=READ_BUFFER_BYTES, pre_buffer=False, coerce_int96_timestamp_unit=unit
        )

    file = open_in("us")
    paths = _int96_columns(file)
    if not paths:
        return file
    earliest, latest = _NANOSECOND_RANGE
    for batch in file.iter_batches(columns=paths, use_threads=False):
        for column in batch.columns:
            if not pa.types.is_timestamp(column.type):  # it is nested, which Spark writes, in microseconds
                return file
            extremes = pa.compute.min_max(column.cast(pa.timestamp("us"))).as_py()
            if extremes["min"] is not None and not earliest <= extremes["min"] <= extremes["max"] < latest:
                return file
    return open_in("ns")


def _parquet_batches(file: pa.parquet.ParquetFile, name: str) -> Iterator[pa.RecordBatch]:
    with explaining_damage(name, "parquet"):
        for number in range(file.num_row_groups):
            group = file.metadata.row_group(number)
            piece_rows = group.num_rows * PIECE_BYTES // max(group.total_byte_size, 1)
            piece_rows = min(max(piece_rows, 1), MAX_PIECE_ROWS)
            yield from file.iter_batches(piece_rows, row_groups=[number], use_threads=False)


def _codec_of(file: pa.parquet.ParquetFile) -> str:
    """Return the compression of the file's largest column."""
    if not file.num_row_groups:
        return "SNAPPY"
    group = file.metadata.row_group(0)
    largest = max(map(group.column, range(group.num_columns)), key=lambda column: column.total_compressed_size)
    return _CODECS_BY_WRITERS_NAME.get(largest.compression, largest.compression)


def _schema_of(file: pa.parquet.ParquetFile) -> pa.Schema:
    """Return the schema with all the file's metadata, which includes what was added after the schema was stored."""
    metadata = {**(file.metadata.metadata or {}), **(file.schema_arrow.metadata or {})}
    metadata.pop(_ARROW_SCHEMA, None)
    return file.schema_arrow.with_metadata(metadata) if metadata else file.schema_arrow


def annotate_parquet(copying: Copying) -> Tallies:
    """Copy a Parquet file piece by piece, and yield the tally of each."""
    with explaining_damage(copying.source_name, "parquet"):
        file = _open_parquet(_seekable_source(copying))
    annotator = ColumnAnnotator(_schema_of(file), copying.source_name, copying.reading, copying.annotation)
    pieces = in_pieces(_parquet_batches(file, copying.source_name))
    has_int96 = bool(_int96_columns(file))
    with pa.parquet.ParquetWriter(
        copying.target, annotator.schema, compression=_codec_of(file), use_deprecated_int96_timestamps=has_int96
    ) as writer:
        group: list[pa.Table] = []
        group_bytes = 0
        for table, tally in copying.map(annotator.annotate, pieces):
            if len(table):
                group.append(table)
                group_bytes += _n_bytes(table)
            if group_bytes >= ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(group))
                group = []
                group_bytes = 0
            yield tally
        if group:
            writer.write_table(pa.concat_tables(group))


def _checked_batches(batches: Iterable[pa.RecordBatch], name: str) -> Iterator[pa.RecordBatch]:
    with explaining_damage(name, "arrow"):
        for batch in batches:
            batch.validate(full=True)
            yield batch


def annotate_arrow(copying: Copying) -> Tallies:
    """Copy an Arrow file or stream piece by piece, and yield the tally of each."""
    with explaining_damage(copying.source_name, "arrow"):
        schema, batches, has_index = open_arrow(_seekable_source(copying))
    annotator = ColumnAnnotator(schema, copying.source_name, copying.reading, copying.annotation)
    pieces = in_pieces(_checked_batches(batches, copying.source_name))
    new_writer = pa.ipc.new_file if has_index else pa.ipc.new_stream
    with new_writer(copying.target, annotator.schema) as writer:
        for table, tally in copying.map(annotator.annotate, pieces):
            writer.write_table(table)
            yield tally
