"""Which format a file has."""

import os
import re

from w2v.files import PathLike, is_path, name_of, reading, suffix_of
from w2v.records.options import Reading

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
ARROW_FILE = b"ARROW1\0\0"
_SIGNATURES = {
    "parquet": re.compile(rb"PAR1\x15"),
    "arrow": re.compile(re.escape(ARROW_FILE) + rb"|\xff\xff\xff\xff"),
    "jsonl": re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"[^"\n]*"\s*:'),
}


def stated_format(source: object, options: Reading) -> str | None:
    """Return the format that the options or the file's suffix name, if they do."""
    return options.input_format or SUFFIXES.get(suffix_of(name_of(source)))


def format_of_content(start: bytes, options: Reading) -> str:
    """Return the format of a file that starts with these bytes, and whose name says nothing."""
    for name, signature in _SIGNATURES.items():
        if signature.match(start):
            return name
    if options.describes_columns:
        return "tsv" if options.delimiter == "\t" else "csv"
    return "text"


def _start_of(path: PathLike) -> bytes:
    """Return the first bytes of a local file. Those of a pipe or a URL cannot be read twice, so it has none."""
    if not is_path(path) or path == "-" or not os.path.isfile(os.path.expanduser(path)):
        return b""
    with reading(path) as stream:
        return stream.read(1024)


def format_of(path: PathLike, options: Reading | None = None) -> str:
    """Return "text", "csv", "tsv", "jsonl", "parquet" or "arrow".

    Parameters
    ----------
    path
        The file. If its suffix names no format, its first bytes are looked at, unless it is a pipe or a URL.
    options
        A format that they name comes first, and a file for which they describe columns is not "text".
    """
    options = options or Reading()
    stated = stated_format(path, options)
    if stated:
        return stated
    return format_of_content(_start_of(path), options)


def _has_tabbed_header(start: bytes) -> bool:
    """Return whether the first line with a tab, or else the first line, names a column "text"."""
    lines = start.replace(b"\0", b"").decode("ascii", "ignore").lower().split("\n")
    filled = [line.split("\r")[0] for line in lines if line.strip()]
    candidates = [*filled[:1], *[line for line in filled if "\t" in line.strip()][:1]]
    return any(cell.strip(' "') == "text" for line in candidates for cell in line.split("\t"))


def is_structured(path: PathLike, options: Reading | None = None) -> bool:
    """Return whether a corpus file holds records with columns, and not lines of tokens.

    A .tsv file may hold tokens between tabs, so it is a table only if the options or a header with "text" say so.
    """
    options = options or Reading()
    file_format = format_of(path, options)
    if file_format == "tsv" and not options.describes_columns and not options.input_format:
        return _has_tabbed_header(_start_of(path))
    return file_format != "text"
