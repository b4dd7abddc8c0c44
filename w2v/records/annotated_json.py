"""Copying JSON Lines with fields added. Every byte of a record stays as it is."""

import codecs
import io
import json
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, compress, pairwise
from typing import IO, NamedTuple

import numpy as np

from w2v.files import is_seekable
from w2v.records._json_lines import Kind, Place, Splicer, count_lines, find_texts, is_text
from w2v.records.annotation import PIECE_BYTES, Copying, Tallies, Tally, pack
from w2v.records.batches import column_path
from w2v.records.errors import RecordError
from w2v.records.lines import LineTooLongError, check_text, read_line_blocks, split_lines, whole_lines
from w2v.records.objects import ObjectFields, parse_line
from w2v.records.reader import read_records
from w2v.records.signatures import is_utf16

MAX_RECORD_BYTES = 1 << 30
_ONE_OBJECT_A_LINE = "a shard needs one object on each line, which `jq -c '.[]'` makes of a list"


class _Block(NamedTuple):
    """Whole lines of a file, with the number of the first, their count, and the names that lead to their text."""

    data: bytes
    first_line: int
    n_lines: int
    text_path: tuple[str, ...]


def _as_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def _read_piece(source: IO[bytes]) -> bytes:
    """Read the next piece. In a plain file, look first where its last line ends, which saves cutting and copying it."""
    if not is_seekable(source):
        return source.read(PIECE_BYTES)
    start = source.tell()
    source.seek(start + PIECE_BYTES)
    rest_of_line = source.readline(PIECE_BYTES)
    source.seek(start)
    return source.read(PIECE_BYTES + len(rest_of_line))


def _line_blocks(copying: Copying) -> Iterator[bytes]:
    """Return the file as blocks of whole lines, in UTF-8 that is not yet checked."""
    encoding = copying.reading.encoding
    assert isinstance(copying.source, io.BufferedReader)
    if codecs.lookup(encoding).name != "utf-8" or is_utf16(copying.source.peek(len(codecs.BOM_UTF16))):
        raw = copying.bad_records.are_skipped
        return read_line_blocks(copying.source, encoding, line_ends="auto", raw=raw, long_tokens=True)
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
    reading = copying.reading
    lists: Iterable[list[str]]
    if copying.bad_records.are_skipped and reading.documents == "line":  # bad bytes go on, to be found in their record
        blocks = read_line_blocks(copying.source, reading.encoding, line_ends=reading.line_ends, raw=True)
        lists = map(split_lines, blocks)
    else:
        lists = (batch.texts for batch in read_records(copying.source, reading))
    for texts in lists:
        lines = [f'{{"text":{json.dumps(text, ensure_ascii=False)}}}\n' for text in texts]
        yield "".join(lines).encode(errors="surrogateescape")


class _Annotator:
    """Annotates the blocks of one file. Python parses only the first record, and those that are not plain."""

    def __init__(self, copying: Copying) -> None:
        self.name = copying.source_name
        self.wanted = copying.reading.columns(labelled=False)
        self.annotation = copying.annotation
        self.bad_records = copying.bad_records
        self.new_names = [self.annotation.label_field.encode(), self.annotation.probability_field.encode()]
        self.splicer = Splicer(
            _as_json(self.annotation.label_field),
            _as_json(self.annotation.probability_field),
            [_as_json(label) for label in self.annotation.labels],
            self.annotation.as_lists,
        )

    def numbered(self, blocks: Iterable[bytes]) -> Iterator[_Block]:
        """Yield the blocks from the first good record."""
        first_line = 1
        text_path = None
        try:
            for data in blocks:
                n_lines = count_lines(data)
                if text_path is not None:
                    yield _Block(data, first_line, n_lines, text_path)
                elif block := self._from_first_record(data, first_line):
                    text_path = block.text_path
                    yield block
                first_line += n_lines
        except LineTooLongError as error:
            raise RecordError(f"{self.name}, line {first_line}: {error}; {_ONE_OBJECT_A_LINE}") from None

    def _parse(self, data: bytes, line: int) -> object:
        check_text(data, self.name, line)
        return parse_line(data.decode("utf-8-sig").removesuffix("\n"), self.name, line)

    def _find_text_path(self, record: object, line: int) -> tuple[str, ...]:
        """Return the field that the wanted name or number means in this record, and any fields within it."""
        fields = ObjectFields(self.name, "line", self.wanted, others=False)
        fields.batch([line], [record])
        assert isinstance(record, dict)
        outer, inner = column_path(fields.keys["text"], list(record))
        return (str(outer), *inner)

    def _from_first_record(self, data: bytes, first_line: int) -> _Block | None:
        """Return the lines from the first good record on, or None if there is none."""
        start = 0
        for line, spelling in enumerate(io.BytesIO(data), first_line):
            if spelling.removeprefix(codecs.BOM_UTF8).strip():
                try:
                    text_path = self._find_text_path(self._parse(spelling, line), line)
                except RecordError as error:
                    self.bad_records.reject(error)
                else:
                    self.bad_records.note_good_record()
                    rest = data[start:]
                    return _Block(rest, line, count_lines(rest), text_path)
            start += len(spelling)
        return None

    def _text_by_python(self, block: _Block, place: np.ndarray) -> str:
        """Return the text of a record that is not plain, or raise the error that says what is wrong with it."""
        line = block.first_line + int(place[Place.LINE])
        where = f"{self.name}, line {line}"
        record = self._parse(block.data[place[Place.START] : place[Place.END]], line)
        batch = ObjectFields(self.name, "line", {"text": ".".join(block.text_path)}, others=False).batch(
            [line], [record]
        )
        assert isinstance(record, dict)
        self.annotation.check_names(record, where)
        if place[Place.KIND] == Kind.MALFORMED:
            raise RecordError(f"{where}: this record is nested too deeply")
        return batch.texts[0]

    def _good_records(self, block: _Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the texts of the records that can be read, the offsets between them, and the records' places."""
        text_path = tuple(name.encode(errors="replace") for name in block.text_path)
        texts, offsets, places, unusual = find_texts(block.data, block.n_lines, text_path, *self.new_names)
        if not is_text(block.data):
            spans = places[:, [Place.START, Place.END]].tolist()
            not_text = [record for record, (start, end) in enumerate(spans) if not is_text(block.data[start:end])]
            unusual = sorted({*unusual, *not_text})
        if not unusual:
            return texts, offsets, places

        strings = [str(texts[start:end].data, "utf-8", "replace") for start, end in pairwise(offsets)]
        is_good = np.ones(len(places), bool)
        for record in unusual:
            try:
                strings[record] = self._text_by_python(block, places[record])
            except RecordError as error:
                self.bad_records.reject(error)
                is_good[record] = False
        texts, offsets = pack(compress(strings, is_good))
        return texts, offsets, places[is_good]

    def annotate(self, block: _Block) -> tuple[memoryview, Tally]:
        """Return the records of a block that are kept, with their new fields."""
        texts, offsets, places = self._good_records(block)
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
