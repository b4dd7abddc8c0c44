"""The options that say how to read records."""

from dataclasses import dataclass
from typing import Literal

LineEnds = Literal["any", "lf", "auto"]
Column = str | int
UNITS = ("line", "paragraph", "file")
FORMATS = ("text", "csv", "tsv", "jsonl", "parquet", "arrow")


@dataclass(frozen=True)
class Reading:
    """How to read records. What is left at None is worked out from the input, or else asked for.

    Parameters
    ----------
    documents
        What one record of a text file is: a "line", a "paragraph" or the whole "file".
    text_column
        The name of the column that holds the text, or its number from 1. By default it is "text".
    delimiter
        The character between a table's cells. By default it is found among the comma, semicolon, tab and bar.
    quoted
        Whether double quotes around a cell are syntax, as in CSV, or just text. By default they are syntax, but
        between tabs they never join lines that are whole rows, and a stray one is text.
    encoding
        The encoding of a file of text.
    label_column
        The name or number of the column that holds the labels. By default it is "label".
    header
        Whether a table has a row of column names.
    input_format
        One of "text", "csv", "tsv", "jsonl", "parquet" and "arrow". By default the suffix or the content says.
    line_ends
        What ends a line of a text file; see `read_blocks`.
    id_column
        The name or number of a column of ids, which a batch then has as `others["id"]`.
    """

    documents: str = "line"
    text_column: Column | None = None
    delimiter: str | None = None
    quoted: bool | None = None
    encoding: str = "utf-8"
    label_column: Column | None = None
    header: bool | None = None
    input_format: str | None = None
    line_ends: LineEnds = "any"
    id_column: Column | None = None

    def __post_init__(self) -> None:
        if self.documents not in UNITS:
            raise ValueError(f"a document is one of {', '.join(UNITS)}, not {self.documents!r}")
        if self.input_format not in (None, *FORMATS):
            raise ValueError(f"the input format is one of {', '.join(FORMATS)}, not {self.input_format!r}")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise ValueError(f"the delimiter must be one character, and no quote or line end; not {self.delimiter!r}")
        if self.input_format == "text" and self.describes_columns:
            raise ValueError("plain text has no columns, delimiter or header; leave those out, or name another format")

    @property
    def describes_columns(self) -> bool:
        """Whether an option is set that only makes sense for records with columns."""
        options = (self.text_column, self.label_column, self.id_column, self.delimiter, self.header)
        return any(option is not None for option in options)

    def columns(self, labelled: bool) -> dict[str, Column]:
        """Return the column to read for the role "text", for "label" if the records are labelled, and for any "id"."""
        wanted = {"text": "text" if self.text_column is None else self.text_column}
        if labelled:
            wanted["label"] = "label" if self.label_column is None else self.label_column
        if self.id_column is not None:
            wanted["id"] = self.id_column
        return wanted
