"""The one reader of records: text, CSV, TSV, JSON Lines, Parquet, Arrow files, and frames or columns in memory."""

from w2v.records.batches import Batch
from w2v.records.columnar import column_texts, column_values, is_column, is_frame
from w2v.records.errors import RecordError, Remedy
from w2v.records.lines import (
    LineTooLongError,
    is_hidden,
    lines_of,
    list_files,
    read_blocks,
    read_line_blocks,
    read_lines,
    split_lines,
    whole_lines,
)
from w2v.records.reader import read_corpus_blocks, read_records, read_texts
from w2v.records.reading_options import Column, LineEnds, Reading
from w2v.records.recognition import SUFFIXES, format_of, is_structured

__all__ = [
    "SUFFIXES",
    "Batch",
    "Column",
    "LineEnds",
    "LineTooLongError",
    "Reading",
    "RecordError",
    "Remedy",
    "column_texts",
    "column_values",
    "format_of",
    "is_column",
    "is_frame",
    "is_hidden",
    "is_structured",
    "lines_of",
    "list_files",
    "read_blocks",
    "read_corpus_blocks",
    "read_line_blocks",
    "read_lines",
    "read_records",
    "read_texts",
    "split_lines",
    "whole_lines",
]
