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
    start = b""
    if is_path(path) and path != "-" and os.path.isfile(os.path.expanduser(path)):
        with reading(path) as stream:
            start = stream.read(1024)
    return format_of_content(start, options)


def is_structured(path: PathLike) -> bool:
    """Return whether a file can only hold records with columns. A .tsv file may as well hold tokens between tabs."""
    return format_of(path) not in ("text", "tsv")
