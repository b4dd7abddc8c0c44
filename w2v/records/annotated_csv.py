"""Copying CSV and TSV with columns added. A row keeps its own spelling, quotes and line ends."""

import codecs
import io
import json
from collections import deque
from collections.abc import Iterator
from itertools import chain, compress, pairwise
from typing import NamedTuple

from w2v.records.annotation import PIECE_BYTES, Answers, Copying, Tallies, Tally, pack
from w2v.records.csv_rows import NumberedCells, split_line, split_rows
from w2v.records.errors import RecordError
from w2v.records.lines import check_text, not_text_error, read_lines_with_ends
from w2v.records.signatures import is_utf16
from w2v.records.table_layout import Layout, LayoutFinder
from w2v.records.tables import record_rows, sample_lines

DECIMALS = 8  # as in JSON Lines
_LINE_ENDS = "\r\n"


class _Row(NamedTuple):
    """A record as it is spelt, without its line end; that end; and its text."""

    spelling: str
    line_end: str
    text: str


class _Lines:
    """Hands out a file's lines as the reader of tables wants them, and keeps their spelling until it is taken."""

    def __init__(self, copying: Copying) -> None:
        self.spelt = read_lines_with_ends(copying.source, copying.reading.encoding)
        self.name = copying.source_name
        self.waiting: deque[str] = deque()

    def __iter__(self) -> Iterator[str]:
        """Only the first line decides whether the file is text. Later, a zero byte is a space, as it is to fastText."""
        for number, line in enumerate(self.spelt, 1):
            if number == 1:
                check_text(line.encode(errors="surrogateescape"), self.name, number)
            self.waiting.append(line)
            yield line.rstrip(_LINE_ENDS).replace("\r", " ").replace("\0", " ")

    def take(self, count: int) -> str:
        """Return the next lines as they are spelt."""
        return "".join([self.waiting.popleft() for _ in range(count)])


def _without_line_end(spelling: str) -> tuple[str, str]:
    content = spelling.rstrip(_LINE_ENDS)
    return content, spelling[len(content) :]


def _codec_and_mark(copying: Copying) -> tuple[str, bytes]:
    """Return a codec that writes as the source is written, and the byte order mark with which the source starts."""
    codec = codecs.lookup(copying.reading.encoding).name.removesuffix("-sig")
    assert isinstance(copying.source, io.BufferedReader)
    start = copying.source.peek(len(codecs.BOM_UTF32))
    if codec == "utf-8" and is_utf16(start):
        codec = "utf-16"
    for ordered in (codec, f"{codec}-le", f"{codec}-be"):
        if ordered in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
            mark = "\ufeff".encode(ordered)
            if start.startswith(mark):
                return ordered, mark
    return codec, b""


class _Table:
    """Annotates the rows of one table."""

    def __init__(self, copying: Copying, usual_delimiter: str) -> None:
        self.name = copying.source_name
        self.options = copying.reading
        self.annotation = copying.annotation
        self.bad_records = copying.bad_records
        self.delimiter = usual_delimiter
        self.codec, self.mark = _codec_and_mark(copying)
        self.lines = _Lines(copying)

    def _cell(self, value: str) -> str:
        special = [character for character in (self.delimiter, *_LINE_ENDS) if character in value]
        if self.options.quoted is False:
            return value.translate(dict.fromkeys(map(ord, special), " "))
        if special or '"' in value:
            return '"' + value.replace('"', '""') + '"'
        return value

    def _extended(self, spelling: str, label: str, probability: str, line_end: str) -> str:
        if spelling.rstrip(" ").endswith('"') and self.options.quoted is not False:
            spelling = spelling.rstrip(" ")  # spaces may follow a closing quote only at the end of a line
        return self.delimiter.join([spelling, self._cell(label), self._cell(probability)]) + line_end

    def _fitted(self, spelling: str, n_cells: int, width: int) -> str:
        """Add or remove blank cells at a row's end, so that the new cells stand under their names."""
        if n_cells <= width:
            return spelling + self.delimiter * (width - max(n_cells, 1))
        return spelling.rsplit(self.delimiter, n_cells - width)[0]

    def _check_bytes(self, spelling: str, line: int) -> None:
        try:
            spelling.encode()
        except UnicodeEncodeError as error:
            line += spelling.count("\n", 0, error.start)
            raise not_text_error(f"{self.name}, line {line}", f"not valid {self.options.encoding}") from None

    def _is_good(self, row: NumberedCells, spelling: str, layout: Layout) -> bool:
        """Return whether a row can be read. One that cannot is an error, unless such rows are skipped."""
        line, cells = row
        try:
            self._check_bytes(spelling, line)
            if len(cells) != len(layout.names):
                list(record_rows([row], layout, self.name, self.options.quoted))
        except RecordError as error:
            self.bad_records.reject(error)
            return False
        if cells:
            self.bad_records.note_good_record()
        return True

    def _records(self, lines: Iterator[str], layout: Layout, width: int) -> Iterator[_Row]:
        """Yield the records of the lines below the header, each with `width` cells."""
        quoted = self.options.quoted
        rows = split_rows(lines, layout.skipped + 1, self.delimiter, quoted, len(layout.names), self.name)
        spellings: deque[tuple[int, str, int]] = deque()

        def noting_spellings() -> Iterator[NumberedCells]:
            """A row ends where the next one starts."""
            for (line, cells), (next_line, _) in pairwise(chain(rows, [(0, [])])):
                n_lines = next_line - line if next_line else len(self.lines.waiting)
                spelling = self.lines.take(n_lines)
                if self._is_good((line, cells), spelling, layout):
                    spellings.append((line, spelling, len(cells)))
                    yield line, cells

        for line, cells in record_rows(noting_spellings(), layout, self.name, quoted):
            while spellings[0][0] != line:  # a blank line that is no record
                spellings.popleft()
            _, spelling, n_cells = spellings.popleft()
            content, line_end = _without_line_end(spelling)
            yield _Row(self._fitted(content, n_cells, width), line_end, cells[layout.places["text"]])

    def pieces(self) -> Iterator[bytes | list[_Row]]:
        """Yield all that stands above the records, as it is to be written, and then lists of rows."""
        lines = iter(self.lines)
        sample = sample_lines(lines)
        if not sample:
            return
        wanted = self.options.columns(labelled=False)
        layout = LayoutFinder(sample, self.name, self.delimiter, self.options, wanted).find()
        self.delimiter = layout.delimiter
        width = len(layout.names)
        top = ""
        if layout.skipped:
            self.annotation.check_names(layout.names, f"{self.name}, line {layout.skipped}")
            width = len(split_line(sample[layout.skipped - 1], self.delimiter, self.options.quoted))
            top, line_end = _without_line_end(self.lines.take(layout.skipped))
            self._check_bytes(top, 1)
            top = self._extended(top, self.annotation.label_field, self.annotation.probability_field, line_end)
        yield self.mark + self._encoded(top)

        piece: list[_Row] = []
        piece_size = 0
        for row in self._records(chain(sample[layout.skipped :], lines), layout, width):
            piece.append(row)
            piece_size += len(row.spelling) + len(row.line_end)
            if piece_size >= PIECE_BYTES:
                yield piece
                piece = []
                piece_size = 0
        if piece:
            yield piece

    def _encoded(self, text: str) -> bytes:
        return text.encode(self.codec, errors="backslashreplace")  # a label may lie outside the table's encoding

    def _answer_cells(self, answers: Answers) -> Iterator[tuple[str, str]]:
        """Yield each record's two cells. A list is spelt as JSON."""
        for numbers, figures in zip(answers.labels.tolist(), answers.probabilities.tolist(), strict=True):
            labels = [self.annotation.labels[number] for number in numbers if number >= 0]
            probabilities = [round(figure, DECIMALS) for figure in figures[: len(labels)]]
            if self.annotation.as_lists:
                yield json.dumps(labels, ensure_ascii=False), json.dumps(probabilities)
            elif labels:
                yield str(labels[0]), str(probabilities[0])
            else:
                yield "", ""

    def annotate(self, piece: bytes | list[_Row]) -> tuple[bytes, Tally]:
        """Return the rows of a piece that are kept, with their new cells."""
        if isinstance(piece, bytes):
            return piece, Tally(0, 0)
        answers = self.annotation.answer(*pack(row.text for row in piece))
        kept = self.annotation.kept(answers)
        written = []
        for row, (label, probability) in zip(
            compress(piece, kept), self._answer_cells(answers.select(kept)), strict=True
        ):
            written.append(self._extended(row.spelling, label, probability, row.line_end))
        return self._encoded("".join(written)), Tally(len(piece), len(written))


def annotate_table(copying: Copying, usual_delimiter: str) -> Tallies:
    """Copy a table piece by piece, in its own encoding, and yield the tally of each."""
    table = _Table(copying, usual_delimiter)
    return copying.write_pieces(table.annotate, table.pieces())
