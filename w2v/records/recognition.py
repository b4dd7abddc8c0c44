"""Which format a file has, and guards against reading records as plain text."""

import re
import warnings

from w2v.files import PathLike, is_local_file, name_of, reading, suffix_of
from w2v.records.errors import AS_PLAIN_TEXT, RecordError, Remedy
from w2v.records.headers import SAMPLE_LINES, Row, could_be_tokens, find_unannounced_header
from w2v.records.reading_options import Reading
from w2v.records.signatures import columnar_format, from_utf16, starts_like_json

SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".arrows": "arrow",
    ".feather": "arrow",
}
SIGNATURE_BYTES = 1 << 12
SAMPLE_BYTES = 1 << 16
# In tokenised text a comma stands between spaces, and in a table it touches a cell.
_CSV_SYNTAX = re.compile(r'\S[,;|]|[,;|]\S|^"\S')


def stated_format(source: object, options: Reading) -> str | None:
    """Return the format that the options or the file's suffix name, if they do."""
    return options.input_format or SUFFIXES.get(suffix_of(name_of(source)))


def format_of_content(start: bytes, options: Reading) -> str:
    """Return the format of a file that starts with these bytes, and whose name says nothing."""
    columnar = columnar_format(start)
    if columnar:
        return columnar
    if starts_like_json(start):
        return "jsonl"
    if options.describes_columns:
        return "tsv" if options.delimiter == "\t" else "csv"
    return "text"


def _start_of(source: object, size: int) -> bytes:
    """Return the first bytes of a local file. Those of a pipe or a URL cannot be read twice, so it has none."""
    if source == "-" or not is_local_file(source):
        return b""
    with reading(source) as stream:
        return from_utf16(stream.read(size))


def _first_lines(start: bytes) -> list[str]:
    """Return enough of the first lines to tell a table by, in whichever usual encoding they are."""
    text = start[:SAMPLE_BYTES].replace(b"\0", b"").decode("utf-8-sig", errors="ignore")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n", SAMPLE_LINES)[:SAMPLE_LINES]


def format_of(path: object, options: Reading | None = None) -> str:
    """Return "text", "csv", "tsv", "jsonl", "parquet" or "arrow".

    Parameters
    ----------
    path
        The file. If its suffix names no format, its first bytes are looked at, unless it is a pipe or a URL.
    options
        A format that they name comes first, and a file for which they describe columns is not "text".
    """
    options = options or Reading()
    return stated_format(path, options) or format_of_content(_start_of(path, SIGNATURE_BYTES), options)


def _has_csv_syntax(lines: list[str]) -> bool:
    """Return whether the first line, or most, have delimiters or quotes as a table has them."""
    matches = [_CSV_SYNTAX.search(line) is not None for line in lines if line.strip()]
    return not matches or matches[0] or 2 * sum(matches) > len(matches)


def is_structured(path: PathLike, options: Reading | None = None) -> bool:
    """Return whether a corpus file holds records with columns, and not lines of tokens.

    Corpora of tokens are named .csv and .tsv too, so unless the options speak of a table, the first lines decide.
    """
    options = options or Reading()
    file_format = format_of(path, options)
    if file_format not in ("csv", "tsv") or options.describes_columns or options.input_format:
        return file_format != "text"
    lines = _first_lines(_start_of(path, SAMPLE_BYTES))
    header = find_unannounced_header(lines)
    if header and not could_be_tokens(lines, header):
        return True
    return file_format == "csv" and _has_csv_syntax(lines)


def _looks_like(what: str, file_format: str, name: str, lines: list[str], position: int) -> RecordError:
    return RecordError(
        f"{name}, line {position + 1}: {lines[position][:60]!r} looks like {what}",
        Remedy("to read its records", "input_format", file_format),
        AS_PLAIN_TEXT,
    )


def _looks_like_table(name: str, lines: list[str], header: Row) -> RecordError:
    file_format = "tsv" if header.delimiter == "\t" else "csv"
    return _looks_like("the header of a table", file_format, name, lines, header.position)


def check_plain_text(start: bytes, name: str) -> None:
    """Raise a RecordError if lines that are about to be read as texts start with a header such as `id,text`."""
    lines = _first_lines(start)
    header = find_unannounced_header(lines)
    if header:
        raise _looks_like_table(name, lines, header)


def check_tokens(start: bytes, name: str) -> None:
    """Raise a RecordError if a corpus that is about to be read as tokens is JSON or a table, and warn if it may be."""
    lines = _first_lines(start)
    if starts_like_json(start):
        raise _looks_like("JSON", "jsonl", name, lines, 0)
    header = find_unannounced_header(lines)
    if header is None or len(header.cells) == 1:  # read as tokens, one column gives the same words
        return
    if not could_be_tokens(lines, header):
        raise _looks_like_table(name, lines, header)
    if header.position == 0:
        warnings.warn(
            f"{name} is read as tokens, because each of its cells is one word; "
            f"if {lines[0][:60]!r} names the columns of a table, give the input format tsv",
            stacklevel=2,
        )
