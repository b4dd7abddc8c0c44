"""Raw documents from text, JSON Lines and CSV files."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from w2v.corpus.tables import DELIMITERS, read_columns
from w2v.corpus.text import read_lines
from w2v.files import FormatError, name_of, suffix_of

UNITS = "line", "paragraph", "file"
JSON_SUFFIXES = ".jsonl", ".ndjson", ".json"


@dataclass(frozen=True)
class Reading:
    documents: str = "line"
    text_column: str | None = None
    delimiter: str | None = None
    quoted: bool = True
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.documents not in UNITS:
            raise ValueError(f"a document is one of {', '.join(UNITS)}, not {self.documents!r}")

    def of(self, path: str) -> Iterator[tuple[int, str]]:
        """Each document that is not blank, with the line on which it starts; or with 0, if it is the whole file."""
        suffix, column = suffix_of(path), self.text_column or "text"
        if suffix in DELIMITERS or self.delimiter:
            rows = read_columns(path, [column], self.encoding, self.delimiter, self.quoted)
            return ((number, text) for number, (text,) in rows)
        lines = enumerate(read_lines(path, self.encoding), 1)
        if suffix in JSON_SUFFIXES or self.text_column:
            return (
                (number, _field(line, column, f"{name_of(path)}, line {number}"))
                for number, line in lines
                if line.strip()
            )
        if self.documents == "file":
            return iter([(0, "\n".join(line for _, line in lines))])
        if self.documents == "line":
            return (numbered for numbered in lines if numbered[1].strip())
        paragraphs = (list(group) for filled, group in groupby(lines, lambda pair: bool(pair[1].strip())) if filled)
        return ((group[0][0], "\n".join(line for _, line in group)) for group in paragraphs)


def _field(line: str, name: str, place: str) -> str:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        problem = getattr(error, "msg", "it is nested too deeply")
        raise FormatError(
            f"{place}: not JSON ({problem}); each line must be one object, or for a table give --delimiter"
        ) from None
    if not isinstance(record, dict) or name not in record or not isinstance(text := record[name] or "", str):
        found = f"the fields {list(record)!r:.200}" if isinstance(record, dict) else f"a {type(record).__name__}"
        raise FormatError(f"{place}: expected an object with a string {name!r}, but found {found}; see --text-column")
    return text.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair
