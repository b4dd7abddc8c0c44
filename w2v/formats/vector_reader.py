"""Reading word2vec's text and binary vector files, and GloVe's text without a header."""

import codecs
import logging
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from w2v.files import FormatError, PathLike, TruncatedError, is_plain_file, name_of, reading
from w2v.formats._floats import parse_binary, parse_lines
from w2v.formats.text_records import dimension_of, first_lines, looks_binary, split_record
from w2v.hub import fetched
from w2v.records import LineTooLongError, lines_of, whole_lines
from w2v.records.signatures import is_utf16
from w2v.threads import available_cores, map_in_order

BLOCK_BYTES = 1 << 20
MAX_DIM = 1_000_000
MAX_RECORD_BYTES = 32 << 20
FLOAT_BYTES = 4
FEWEST_BYTES_PER_NUMBER = 2  # a digit and a space
FEWEST_BYTES_TO_TELL = 64  # a shorter body does not show whether it is text or binary
GLOVE_UNKNOWN = "<unk>"  # the last row that GloVe writes, and that its header does not count

_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t]*(\r\n?|\n|$)")
_ARCHIVE_MARKS = (b"PK\3\4", b"\x1f\x8b")

logger = logging.getLogger(__name__)

Records = tuple[list[str], np.ndarray]


class _Lines(NamedTuple):
    """A block of whole lines."""

    content: bytes
    first_number: int
    n_lines: int
    unended: bool
    """It is the file's last line, and nothing follows its last number."""


class _Parsed(NamedTuple):
    """The records of a block up to its first bad one, which matters only if the caller reads that far."""

    lines: _Lines
    records: Records
    error: Exception | None = None


class _Reader:
    def __init__(self, name: str, encoding: str, errors: str, dtype: DTypeLike) -> None:
        self.name = name
        self.encoding = encoding
        self.errors = errors
        self.parsed_type = np.float64 if np.dtype(dtype).itemsize > FLOAT_BYTES else np.float32
        self.dim = 0
        self.promised: int | None = None
        """The number of records that the header gives, if there is one."""

    def open(self, stream: IO[bytes], binary: bool | None, header: bool | None, limit: int | None) -> Iterator[Records]:
        """Read the header, and return the records in blocks."""
        pieces: Iterator[bytes] = iter(partial(stream.read, BLOCK_BYTES), b"")
        start = next(pieces, b"").removeprefix(codecs.BOM_UTF8)
        if is_utf16(start):
            raise FormatError(f"{self.name} is UTF-16, which vector files cannot be; save it as UTF-8")
        if start.startswith(_ARCHIVE_MARKS):
            raise FormatError(f"{self.name} is a zip archive, or gzip without the suffix .gz; unpack it first")

        body, header_lines = self._read_header(start, binary, header)
        if not 0 < self.dim <= MAX_DIM:
            raise FormatError(f"{self.name}, line 1: not a vector file with a dimension from 1 to {MAX_DIM:,}")

        is_binary = self.promised is not None and looks_binary(body, self.dim)
        if binary is None:
            binary = is_binary
        elif binary != is_binary and len(body) > FEWEST_BYTES_TO_TELL:
            found = "binary" if is_binary else "text"
            raise FormatError(f"{self.name} is {found}; pass binary={is_binary}")

        pieces = chain([body], pieces)
        if binary:
            return self._binary_records(pieces, limit)
        if b"\n" not in body:
            pieces = (piece.replace(b"\r", b"\n") for piece in pieces)
        return self._text_records(pieces, header_lines + 1)

    def _read_header(self, start: bytes, binary: bool | None, header: bool | None) -> tuple[bytes, int]:
        """Note the sizes, and return what follows the header and how many lines that took."""
        match = None if header is False else _HEADER.match(start)
        if match:
            self.promised = int(match[1])
            self.dim = int(match[2])
            return start[match.end() :], max(match[0].count(b"\n"), 1)
        if header or binary:
            advice = "" if binary else "; for a file without that line, as GloVe's are, pass no_header=True"
            raise FormatError(f"{self.name}, line 1: expected 'rows dimension', but found {start[:30]!r}{advice}")
        self.dim = dimension_of(b"".join(first_lines(start, 1)))
        return start, 0

    def _decode(self, keys: bytes | bytearray, separator: str, unit: str, first_number: int) -> list[str]:
        """Return the keys, each of which is followed by the separator."""
        try:
            text = keys.decode(self.encoding, self.errors)
        except UnicodeDecodeError as error:
            number = first_number + keys.count(separator.encode(), 0, error.start)
            error.reason += f" ({self.name}, {unit} {number}); pass the file's encoding, or unicode_errors='replace'"
            raise
        return text.split(separator)[:-1]

    def _binary_records(self, pieces: Iterator[bytes], limit: int | None) -> Iterator[Records]:
        rest = b""
        done = 0
        for piece in pieces:
            block = rest + piece
            room = len(block) // (FLOAT_BYTES * self.dim + 1)
            if limit is not None:
                room = min(room, limit - done)
            rows = np.empty((room, self.dim), np.float32)
            count, used, keys = parse_binary(block, rows)
            yield self._decode(keys, " ", "record", done + 1), rows[:count]
            rest = block[used:]
            done += count
            if len(rest) > MAX_RECORD_BYTES:
                raise FormatError(f"{self.name}, record {done + 1}: over 32 MiB long, so this is not a vector file")
        if rest.strip():
            raise TruncatedError(f"{self.name} ends inside record {done + 1}; it is cut off, or its header is wrong")

    def _text_records(self, pieces: Iterator[bytes], first_number: int) -> Iterator[Records]:
        blocks = self._numbered_blocks(pieces, first_number)
        for lines, records, error in map_in_order(self._parse, blocks, available_cores()):
            if lines.unended and lines.first_number > 1 and error is None:
                logger.warning(
                    "%s, line %d: the file ends without a line break, so it may be cut off inside its last number "
                    "and the vector of %r may be wrong; if the file is whole, add the line break",
                    self.name,
                    lines.first_number,
                    records[0][-1],
                )
            yield records
            if error:
                raise error

    def _numbered_blocks(self, pieces: Iterator[bytes], number: int) -> Iterator[_Lines]:
        unended = False

        def noting_the_end() -> Iterator[bytes]:
            nonlocal unended
            last_byte = b"\n"
            for piece in pieces:
                last_byte = piece[-1:] or last_byte
                yield piece
            unended = not last_byte.isspace()

        try:
            for block in whole_lines(noting_the_end(), lf_only=True, longest=MAX_RECORD_BYTES):
                n_lines = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
                yield _Lines(block, number, n_lines, unended)
                number += n_lines
        except LineTooLongError as error:
            raise FormatError(f"{self.name}, line {number}: over 32 MiB long, so this is not a vector file") from error

    def _lines_to_parse(self, lines: _Lines) -> tuple[bytes, Sequence[int]]:
        """Return a block and its lines' numbers. One that is too short for its lines must not get a row for each."""
        numbers = range(lines.first_number, lines.first_number + lines.n_lines)
        most_records = len(lines.content) // (FEWEST_BYTES_PER_NUMBER * self.dim)
        if lines.n_lines <= most_records:
            return lines.content, numbers
        kept_lines = []
        kept_numbers = []
        for number, line in zip(numbers, lines_of(lines.content), strict=True):
            if line.strip():
                kept_lines.append(line)
                kept_numbers.append(number)
            if len(kept_lines) > most_records:  # one of these is bad, and will be reported
                break
        return b"\n".join(kept_lines) + b"\n", kept_numbers

    def _parse(self, lines: _Lines) -> _Parsed:
        block, numbers = self._lines_to_parse(lines)
        rows = np.empty((len(numbers), self.dim), self.parsed_type)
        joined_keys, left_alone = parse_lines(block, rows)
        if not left_alone and (joined_keys.isascii() or self.errors != "strict"):
            return _Parsed(lines, (self._decode(joined_keys, "\n", "line", lines.first_number), rows))

        odd_lines = dict(left_alone)
        keys: list[str] = []
        kept_rows = []
        problem: Exception | None = None
        try:
            for row, key in enumerate(lines_of(bytes(joined_keys))):
                if row in odd_lines:
                    if not odd_lines[row].strip():
                        continue
                    key, rows[row] = split_record(odd_lines[row], self.dim)
                keys += self._decode(key + b"\n", "\n", "line", numbers[row])
                kept_rows.append(row)
        except UnicodeDecodeError as error:
            problem = error
        except ValueError as error:
            problem = FormatError(f"{self.name}, line {numbers[row]}: {error}")
        return _Parsed(lines, (keys, rows[kept_rows]), problem)


def _collect(blocks: Iterator[Records], vectors: np.ndarray, limit: int | None) -> list[str]:
    """Return the keys, and put their rows in `vectors`, which is resized in place to fit them."""
    dim = vectors.shape[1]
    keys: list[str] = []
    for new_keys, rows in blocks:
        done = len(keys)
        keys += new_keys if limit is None else new_keys[: limit - done]
        if len(keys) > len(vectors):
            with_room = max(len(keys), done + done // 8)
            vectors.resize((with_room, dim), refcheck=False)
        vectors[done : len(keys)] = rows[: len(keys) - done]
        if len(keys) == limit:
            break
    vectors.resize((len(keys), dim), refcheck=False)
    return keys


def read_vectors(
    source: PathLike | IO[bytes],
    *,
    binary: bool | None = None,
    header: bool | None = None,
    limit: int | None = None,
    encoding: str = "utf-8",
    errors: str = "strict",
    dtype: DTypeLike = np.float32,
) -> Records:
    """Return the keys of a vector file and their vectors. Where `binary` or `header` is None, the content decides."""
    if limit is not None and limit < 0:
        raise ValueError(f"limit must be positive, not {limit}")
    limit = limit or None
    reader = _Reader(name_of(source), encoding, errors, dtype)
    source = fetched(source)
    with reading(source) as stream:
        blocks = reader.open(stream, binary, header, limit)
        expected = reader.promised or 0
        if limit is not None:
            expected = min(expected, limit)
        # A header's claim is believed only as far as the file's size bears it out.
        size = os.fstat(stream.fileno()).st_size if is_plain_file(source) else 0
        room = min(expected, size // (FEWEST_BYTES_PER_NUMBER * reader.dim))
        vectors = np.empty((room, reader.dim), dtype)
        keys = _collect(blocks, vectors, limit)

    if len(keys) == expected + 1 and keys[-1] == GLOVE_UNKNOWN:
        expected += 1
    if reader.promised is not None and len(keys) != expected:
        kind = TruncatedError if len(keys) < expected else FormatError
        raise kind(
            f"{reader.name} holds {len(keys):,} vectors, but its first line says {reader.promised:,}; is it whole?"
        )
    return keys, vectors
