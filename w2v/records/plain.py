"""The records of plain text: lines, paragraphs or the whole file."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from w2v.records.batches import BATCH_RECORDS, Batch
from w2v.records.errors import RecordError, Remedy
from w2v.records.formats import format_of_content
from w2v.records.options import Reading

_COLUMN_NAME = re.compile(r'"?[\w.:-]*"?')


def refuse_records(start: bytes, name: str) -> None:
    """Raise if what would be read as plain text starts like JSON Lines, or with a header such as `id,text`."""
    first_line, *rest = re.split("[\r\n]", start[:4096].decode(errors="ignore"), maxsplit=1)
    cells = re.split("[,;\t|]", first_line.strip().lower())
    names_columns = {"text", '"text"'} & set(cells) and all(map(_COLUMN_NAME.fullmatch, cells))
    if format_of_content(start, Reading()) == "jsonl":
        looks = "JSON Lines"
        file_format = "jsonl"
    elif names_columns and (len(cells) > 1 or any(rest)):
        looks = "the header of a table"
        file_format = "tsv" if "\t" in first_line else "csv"
    else:
        return
    raise RecordError(
        f"{name}, line 1: {first_line[:60]!r} looks like {looks}",
        Remedy("to read its records", "input_format", file_format),
        Remedy("to read each line as one text", "input_format", "text"),
    )


def _paragraphs(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    for filled, group in groupby(enumerate(lines, 1), lambda numbered: bool(numbered[1].strip())):
        if filled:
            numbers, texts = zip(*group, strict=True)
            yield numbers[0], "\n".join(texts)


def text_batches(blocks: Iterable[list[str]], name: str, documents: str) -> Iterator[Batch]:
    """Yield the records of blocks of lines. Lines are handed on as they come, since a pipe may await answers."""
    if documents == "file":
        yield Batch(name, [0], ["\n".join(chain.from_iterable(blocks))])
    elif documents == "paragraph":
        paragraphs = _paragraphs(chain.from_iterable(blocks))
        while part := list(islice(paragraphs, BATCH_RECORDS)):
            yield Batch(name, [line for line, _ in part], [text for _, text in part])
    else:
        first_line = 1
        for lines in blocks:
            yield Batch(name, range(first_line, first_line + len(lines)), lines)
            first_line += len(lines)
