"""CSV and TSV files with named columns."""

import csv
from collections.abc import Iterator, Sequence

from w2v.corpus.text import read_lines
from w2v.files import FormatError, PathLike, name_of, suffix_of

DELIMITERS = {".csv": ",", ".tsv": "\t"}


def read_columns(
    path: PathLike, names: Sequence[str], encoding: str = "utf-8", delimiter: str | None = None, quoted: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """For each row that is not blank, the line on which it starts and the named cells."""
    delimiter = delimiter or DELIMITERS.get(suffix_of(path), ",")
    if len(delimiter) != 1:
        raise ValueError(f"the delimiter must be one character, not {delimiter!r}")
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    lines = (line.rstrip(" ") + "\n" for line in read_lines(path, encoding))
    rows = csv.reader(lines, delimiter=delimiter, strict=True, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE)
    header: list[str] = []
    line = 1
    try:
        for row in rows:
            if not any(map(str.strip, row)):
                pass
            elif not header:
                header = [name.strip() for name in row]
                spelt = {name.lower(): name for name in names if name not in header}
                header = [name if name in names else spelt.get(name.lower(), name) for name in header]
                if unclear := [name for name in names if header.count(name) != 1]:
                    raise FormatError(
                        f"{name_of(path)}, line {line}: expected one column named {unclear[0]!r}, but the columns are "
                        f"{header!r:.200}; name the columns to read, or give another delimiter than {delimiter!r}"
                    )
                places = [header.index(name) for name in names]
            elif len(row) < len(header) or any(map(str.strip, row[len(header) :])):
                raise FormatError(
                    f"{name_of(path)}, line {line}: {len(row)} cells, but the first row names {len(header)} columns; "
                    f"a cell that holds {delimiter!r} must be in double quotes"
                )
            else:
                yield line, [row[place] for place in places]
            line = rows.line_num + 1
    except csv.Error as error:
        advice = "if quotes are just text in this file, pass --no-quotes (in Python, quoted=False)"
        raise FormatError(f"{name_of(path)}, line {line}: badly quoted ({error}); {advice}") from None
