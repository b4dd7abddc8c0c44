"""Reading records from any source."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from io import IOBase
from itertools import chain
from typing import cast

from w2v.files import PathLike, is_path, name_of
from w2v.records import columnar, plain
from w2v.records.batches import Batch, further_roles
from w2v.records.errors import ANOTHER_FORMAT, RecordError, Remedy
from w2v.records.lines import File, read_blocks, read_line_blocks, split_lines
from w2v.records.objects import object_batches
from w2v.records.reading_options import Column, Reading
from w2v.records.recognition import (
    check_plain_text,
    check_tokens,
    format_of,
    format_of_content,
    is_structured,
    stated_format,
)
from w2v.records.tables import table_batches

_BREAKS = re.compile("[\n\r\0]")
_JSON_OPENINGS = (b"[", b"{", b"[{")


def _take_start(blocks: Iterator[bytes]) -> bytes:
    """Take the first block, and more while a pipe has given only the brackets with which indented JSON opens."""
    start = b""
    for block in blocks:
        start += block
        if b"".join(start.split(maxsplit=2)) not in _JSON_OPENINGS:
            break
    return start


def _file_batches(source: File, options: Reading, wanted: Mapping[str, Column], others: bool) -> Iterator[Batch]:
    name = name_of(source)
    stated = stated_format(source, options)
    file_format = stated or format_of(source, options)
    if file_format != "text" and options.documents != "line":
        problem = f"{name} is read as {file_format}, in which a document is a record and not a {options.documents}"
        raise RecordError(problem, Remedy("to read it as plain text", "input_format", "text"))
    if file_format in ("parquet", "arrow"):
        yield from columnar.file_batches(source, file_format, wanted, others)
        return

    if "text" not in wanted:  # the readers of text files need one
        wanted = {"text": next(iter(wanted.values())), **wanted}
    has_columns = file_format != "text"
    line_ends = "auto" if has_columns else options.line_ends
    raw_blocks = read_line_blocks(source, options.encoding, line_ends=line_ends, long_tokens=has_columns)
    start = _take_start(raw_blocks)
    if not stated and options.documents == "line":
        file_format = format_of_content(start, options)  # a pipe could not be looked at before
        if file_format == "text":
            check_plain_text(start, name)
    blocks = map(split_lines, chain([start], raw_blocks))
    if file_format == "jsonl":
        yield from object_batches(blocks, name, wanted, others)
    elif file_format in ("csv", "tsv"):
        delimiter = "\t" if file_format == "tsv" else ","
        yield from table_batches(chain.from_iterable(blocks), name, delimiter, options, wanted, others)
    elif further_roles(wanted):
        raise RecordError(f"{name} is read as plain text, which has no columns", ANOTHER_FORMAT)
    elif "label" in wanted:
        problem = f"{name} is read as plain text, which has no column of labels"
        raise RecordError(problem, ANOTHER_FORMAT)
    else:
        yield from plain.text_batches(blocks, name, options.documents)


def read_records(
    source: object,
    options: Reading | None = None,
    *,
    labelled: bool = False,
    others: bool = False,
    keep_empty: bool = True,
) -> Iterator[Batch]:
    """Yield the records of a file, a frame or a column, in order and in batches.

    Parameters
    ----------
    source
        A path, a URL, `-` for standard input, an open file, or an Arrow or pandas frame or column.
    options
        How to read it.
    labelled
        Whether to read the column of labels too. Plain text has none, and is then refused.
    others
        Whether to read all the remaining columns too.
    keep_empty
        Whether to keep the records that have neither text nor label. Keep them where each record needs an answer.

    Raises
    ------
    RecordError
        If the input is malformed or ambiguous.

    Examples
    --------
    >>> for batch in read_records("reviews.csv", Reading(text_column="body"), labelled=True):  # doctest: +SKIP
    ...     print(batch.place(0), batch.labels[0], batch.texts[0])
    """
    options = options or Reading()
    wanted = options.columns(labelled)
    if columnar.is_frame(source):
        batches = columnar.frame_batches(source, wanted, others)
    elif columnar.is_column(source) and not labelled:
        batches = columnar.column_batches(source)
    elif is_path(source) or isinstance(source, IOBase):
        batches = _file_batches(cast(File, source), options, wanted, others)
    else:
        raise TypeError(f"records come from a path, an open file or a frame, not from {source!r:.60}")
    for batch in batches:
        if not keep_empty:
            batch = batch.without_empty()
        if len(batch):
            yield batch


def read_columns(source: object, options: Reading, roles: Mapping[str, Column]) -> Iterator[Batch]:
    """Yield the records of a table with, among their `others`, the stored values of the column for each role."""
    options = replace(options, text_column=next(iter(roles.values())))  # so that a file of any name is a table
    if columnar.is_frame(source):
        return columnar.frame_batches(source, roles, others=False)
    if is_path(source) or isinstance(source, IOBase):
        return _file_batches(cast(File, source), options, roles, others=False)
    raise TypeError(f"a table is a path, an open file, or a pandas or Arrow frame; not {source!r:.60}")


def read_texts(source: object, options: Reading | None = None, *, keep_empty: bool = True) -> Iterator[str]:
    """Yield the text of each record. The parameters are those of `read_records`."""
    for batch in read_records(source, options, keep_empty=keep_empty):
        yield from batch.texts


def read_corpus_blocks(path: PathLike, options: Reading) -> Iterator[bytes]:
    """Yield a corpus file as blocks of UTF-8 that end between tokens: plain text as it is, and a line for each record.

    Parameters
    ----------
    path
        A path, a URL or `-` for standard input.
    options
        How to read it.
    """
    if is_structured(path, options) or options.documents != "line":
        for batch in read_records(path, options):
            lines = [_BREAKS.sub(" ", text) + "\n" for text in batch.texts]
            yield "".join(lines).encode(errors="replace")
        return
    blocks = read_blocks(path, options.encoding, line_ends=options.line_ends)
    start = _take_start(blocks)
    if options.input_format is None:
        check_tokens(start, name_of(path))
    if start:
        yield start
    yield from blocks
