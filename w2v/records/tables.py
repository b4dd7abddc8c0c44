"""The records of CSV and TSV files."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice

from w2v.records.batches import BATCH_RECORDS, Batch, other_places
from w2v.records.cells import Row, split_rows
from w2v.records.errors import RecordError, Remedy
from w2v.records.layout import Layout, LayoutFinder
from w2v.records.options import Column, Reading

SAMPLE_LINES = 200


def _records(rows: Iterable[Row], layout: Layout, name: str) -> Iterator[Row]:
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
        if len(cells) < width and not any(map(str.strip, cells)):
            cells = [""] * width
        if len(cells) != width and (len(cells) < width or any(map(str.strip, cells[width:]))):
            problem = f"{name}, line {line}: {len(cells)} cells, but the table has {width} columns"
            if len(cells) > width:
                problem += f"; a cell that holds {layout.delimiter!r} must be in double quotes"
            raise RecordError(problem, Remedy("if something else stands between the cells", "delimiter"))
        yield line, cells


def table_batches(
    lines: Iterator[str], name: str, usual_delimiter: str, options: Reading, wanted: Mapping[str, Column], others: bool
) -> Iterator[Batch]:
    """Yield the records of a table, given its lines."""
    sample: list[str] = []
    while not any(map(str.strip, sample[-SAMPLE_LINES:])):
        more = list(islice(lines, SAMPLE_LINES))
        if not more:
            return
        sample += more
    layout = LayoutFinder(sample, name, usual_delimiter, options, wanted).find()
    body = chain(sample[layout.skipped :], lines)
    rows = split_rows(body, layout.skipped + 1, layout.delimiter, options.quoted, len(layout.names), name)
    records = _records(rows, layout, name)
    rest = other_places(layout.names, layout.places) if others else {}
    while part := list(islice(records, BATCH_RECORDS)):
        text_place = layout.places["text"]
        batch = Batch(name, [line for line, _ in part], [cells[text_place] for _, cells in part])
        batch.text_name = layout.names[text_place]
        if "label" in layout.places:
            label_place = layout.places["label"]
            batch.labels = [cells[label_place] for _, cells in part]
        batch.others = {key: [cells[place] for _, cells in part] for key, place in rest.items()}
        yield batch
