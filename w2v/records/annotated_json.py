"""Copying JSON Lines with fields added. Every byte of a record stays as it is."""

import codecs
import json
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, pairwise
from typing import IO, NamedTuple

import numpy as np

from w2v.records._json_lines import Kind, Place, Splicer, count_lines, find_texts, is_text
from w2v.records.annotation import PIECE_BYTES, Copying, Tallies, Tally, pack
from w2v.records.errors import RecordError
from w2v.records.lines import LineTooLongError, check_text, read_line_blocks, whole_lines
from w2v.records.objects import ObjectFields, parse_line
from w2v.records.reader import read_records

MAX_RECORD_BYTES = 1 << 30
_ONE_OBJECT_A_LINE = "a shard needs one object on each line, which `jq -c '.[]'` makes of a list"


class _Block(NamedTuple):
    """Whole lines of a file, with the number of the first, their count, and the name of their text's field."""

    data: bytes
    first_line: int
    n_lines: int
    text_name: str


def _as_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def _read_piece(source: IO[bytes]) -> bytes:
    """Read the next piece. In a plain file, look first where its last line ends, which saves cutting and copying it."""
    if not source.seekable():
        return source.read(PIECE_BYTES)
    start = source.tell()
    source.seek(start + PIECE_BYTES)
    rest_of_line = source.readline(PIECE_BYTES)
    source.seek(start)
    return source.read(PIECE_BYTES + len(rest_of_line))


def _line_blocks(copying: Copying) -> Iterator[bytes]:
    """Return the file as blocks of whole lines, in UTF-8 that is not yet checked."""
    encoding = copying.reading.encoding
    if codecs.lookup(encoding).name != "utf-8":
        return read_line_blocks(copying.source, encoding, line_ends="auto", long_tokens=True)
    blocks: Iterator[bytes] = iter(partial(_read_piece, copying.source), b"")
    start = next(blocks, b"")
    if start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"["):  # told now, since its line may be the whole file
        raise RecordError(f"{copying.source_name}, line 1: this is a list; {_ONE_OBJECT_A_LINE}")
    blocks = chain([start], blocks)
    if b"\n" not in start and b"}\r{" in start:
        blocks = (block.replace(b"\r", b"\n") for block in blocks)
    return whole_lines(blocks, lf_only=True, longest=MAX_RECORD_BYTES)


def _text_lines(copying: Copying) -> Iterator[bytes]:
    """Yield the records of plain text as blocks of JSON Lines."""
    for batch in read_records(copying.source, copying.reading):
        yield b"".join(b'{"text":%s}\n' % _as_json(text) for text in batch.texts)


class _Annotator:
    """Annotates the blocks of one file. Python parses only the first record, and those that are not plain."""

    def __init__(self, copying: Copying) -> None:
        self.name = copying.source_name
        self.wanted = copying.reading.columns(labelled=False)
        self.annotation = copying.annotation
        self.new_names = [self.annotation.label_field.encode(), self.annotation.probability_field.encode()]
        self.splicer = Splicer(
            _as_json(self.annotation.label_field),
            _as_json(self.annotation.probability_field),
            [_as_json(label) for label in self.annotation.labels],
            self.annotation.as_lists,
        )

    def numbered(self, blocks: Iterable[bytes]) -> Iterator[_Block]:
        """Yield the blocks from the first that holds a record."""
        first_line = 1
        text_name = None
        try:
            for data in blocks:
                n_lines = count_lines(data)
                if text_name is None:
                    text_name = self._find_text_name(data, first_line)
                if text_name is not None:
                    yield _Block(data, first_line, n_lines, text_name)
                first_line += n_lines
        except LineTooLongError as error:
            raise RecordError(f"{self.name}, line {first_line}: {error}; {_ONE_OBJECT_A_LINE}") from None

    def _find_text_name(self, data: bytes, first_line: int) -> str | None:
        """Return the field that the wanted name or number means in the first record, or None if there is no record."""
        from_record = data.removeprefix(codecs.BOM_UTF8).lstrip()
        if not from_record:
            return None
        if not is_text(data):
            check_text(data, self.name, first_line)
        line = first_line + data.count(b"\n", 0, len(data) - len(from_record))
        record = parse_line(from_record[: from_record.index(b"\n")].decode("utf-8-sig"), self.name, line)
        fields = ObjectFields(self.name, "line", self.wanted, others=False)
        fields.batch([line], [record])
        return str(fields.keys["text"])

    def _text_by_python(self, block: _Block, place: np.ndarray) -> str:
        """Return the text of a record that is not plain, or raise the error that says what is wrong with it."""
        line = block.first_line + int(place[Place.LINE])
        where = f"{self.name}, line {line}"
        record = parse_line(block.data[place[Place.START] : place[Place.END] - 1].decode(), self.name, line)
        batch = ObjectFields(self.name, "line", {"text": block.text_name}, others=False).batch([line], [record])
        assert isinstance(record, dict)
        self.annotation.check_names(record, where)
        if place[Place.KIND] == Kind.MALFORMED:
            raise RecordError(f"{where}: this record is nested too deeply")
        return batch.texts[0]

    def annotate(self, block: _Block) -> tuple[memoryview, Tally]:
        """Return the records of a block that are kept, with their new fields."""
        if not is_text(block.data):
            check_text(block.data, self.name, block.first_line)
        text_name = block.text_name.encode(errors="replace")
        texts, offsets, places, unusual = find_texts(block.data, block.n_lines, text_name, *self.new_names)
        if unusual:
            strings = [str(texts[start:end].data, "utf-8") for start, end in pairwise(offsets)]
            for record in unusual:
                strings[record] = self._text_by_python(block, places[record])
            texts, offsets = pack(strings)

        answers = self.annotation.answer(texts, offsets)
        n_records = len(places)
        if self.annotation.filters:
            kept = self.annotation.kept(answers)
            places = places[kept]
            answers = answers.select(kept)
        return self.splicer.splice(block.data, places, *answers), Tally(n_records, len(places))


def annotate_json_lines(copying: Copying) -> Tallies:
    """Copy JSON Lines piece by piece, and yield the tally of each."""
    annotator = _Annotator(copying)
    return copying.write_pieces(annotator.annotate, annotator.numbered(_line_blocks(copying)))


def annotate_text(copying: Copying) -> Tallies:
    """Copy plain text as JSON Lines whose first field is "text", and yield the tally of each piece."""
    annotator = _Annotator(copying)
    return copying.write_pieces(annotator.annotate, annotator.numbered(_text_lines(copying)))
