"""Refusing to write a file under a name that promises another kind of content."""

from collections.abc import Collection
from typing import IO

from w2v.files import PathLike, is_path, name_of, suffix_of

DELIMITED_SUFFIXES = (".csv", ".tsv")
_PROMISES = {
    ".csv": "a CSV table",
    ".tsv": "a table with tabs",
    ".xls": "a spreadsheet",
    ".xlsx": "a spreadsheet",
    ".ods": "a spreadsheet",
    ".json": "JSON",
    ".jsonl": "JSON",
    ".npy": "a NumPy array",
    ".npz": "a NumPy archive",
    ".parquet": "a Parquet table",
    ".arrow": "an Arrow table",
    ".feather": "an Arrow table",
    ".html": "a web page",
    ".pdf": "a PDF document",
    ".png": "a picture",
    ".svg": "a picture",
}
"""What other programs expect of a file with each suffix."""


def refuse_misleading_name(
    target: PathLike | IO[bytes], content: str, remedy: str, fitting: Collection[str] = ()
) -> None:
    """Fail if a file's suffix belongs to a well-known format, which is not the one that would be written.

    Parameters
    ----------
    target : path or binary stream
        Where the output would go. A stream has no name.
    content : str
        What it would hold, for the message.
    remedy : str
        What the user can do, for the message.
    fitting : collection of str, default ()
        The well-known suffixes that suit this content.

    Raises
    ------
    ValueError
        If the name would mislead.
    """
    if not is_path(target):
        return
    suffix = suffix_of(target)
    if suffix in _PROMISES and suffix not in fitting:
        raise ValueError(f"{name_of(target)} is named like {_PROMISES[suffix]}, but would hold {content}; {remedy}")
