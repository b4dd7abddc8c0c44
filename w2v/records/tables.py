"""The records of CSV and TSV files."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice

from w2v.records.batches import Batch, further_roles, in_batches, other_places
from w2v.records.csv_rows import QUOTES, NumberedCells, split_rows
from w2v.records.errors import RecordError, Remedy
from w2v.records.headers import SAMPLE_LINES
from w2v.records.reading_options import Column, Reading
from w2v.records.table_layout import Layout, LayoutFinder


def _is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def _wrong_width(where: str, cells: list[str], layout: Layout, quoted: bool | None) -> RecordError:
    problem = f"{where}: {len(cells)} cells, but the table has {len(layout.names)} columns"
    if len(cells) > len(layout.names):
        problem += f"; a cell that holds {layout.delimiter!r} must be in double quotes"
    remedies = [Remedy("if something else stands between the cells", "delimiter")]
    if layout.delimiter == "\t" and quoted is None:
        remedies.append(QUOTES)
    return RecordError(problem, *remedies)


def record_rows(
    rows: Iterable[NumberedCells], layout: Layout, name: str, quoted: bool | None
) -> Iterator[NumberedCells]:
    """Yield the rows that are records, each with a cell for every column.

    A blank line is a record only in a table of one column, and above its last row: that is how spreadsheets write an
    empty cell there.
    """
    width = len(layout.names)
    blank_lines: list[int] = []
    for line, cells in rows:
        if not cells:
            if width == 1:
                blank_lines.append(line)
            continue
        if blank_lines:
            yield from ((blank, [""]) for blank in blank_lines)
            blank_lines.clear()
        if len(cells) < width:
            if not _is_blank(cells):
                raise _wrong_width(f"{name}, line {line}", cells, layout, quoted)
            cells = [""] * width
        elif len(cells) > width and not _is_blank(cells[width:]):
            raise _wrong_width(f"{name}, line {line}", cells, layout, quoted)
        yield line, cells


def sample_lines(lines: Iterator[str]) -> list[str]:
    """Take the first lines, and more if those are all blank. A table that is all blank has none."""
    sample: list[str] = []
    while True:
        more = list(islice(lines, SAMPLE_LINES))
        if not more:
            return []
        sample += more
        if not _is_blank(more):
            return sample


def _column(records: list[NumberedCells], place: int) -> list[str]:
    return [cells[place] for _, cells in records]


def table_batches(
    lines: Iterator[str], name: str, usual_delimiter: str, options: Reading, wanted: Mapping[str, Column], others: bool
) -> Iterator[Batch]:
    """Yield the records of a table, given its lines."""
    sample = sample_lines(lines)
    if not sample:
        return
    layout = LayoutFinder(sample, name, usual_delimiter, options, wanted).find()
    body = chain(sample[layout.skipped :], lines)
    rows = split_rows(body, layout.skipped + 1, layout.delimiter, options.quoted, len(layout.names), name)
    text_place = layout.places["text"]
    remaining = other_places(layout.names, layout.places) if others else further_roles(layout.places)
    for records in in_batches(record_rows(rows, layout, name, options.quoted)):
        first_lines = [line for line, _ in records]
        batch = Batch(name, first_lines, _column(records, text_place), text_name=layout.names[text_place])
        if "label" in layout.places:
            batch.labels = list(_column(records, layout.places["label"]))
        for key, place in remaining.items():
            batch.others[key] = list(_column(records, place))
        yield batch
