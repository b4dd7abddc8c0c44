"""word2vec's text and binary vector files, GloVe's header-less text, and word2vec's vocabulary file."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import IO, Any

import numpy as np

from w2v.files import FormatError, PathLike, TruncatedError, is_plain_file, name_of, reading, writing
from w2v.formats._floats import parse_binary, parse_lines, write_records
from w2v.threads import available_cores, map_in_order

BLOCK_BYTES = 1 << 20
MAX_DIM = 1_000_000
MAX_RECORD_BYTES = 32 << 20
GLOVE_UNKNOWN = "<unk>"  # the last row that GloVe writes, and that its header does not count
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t]*(\r\n?|\n|$)")
_NUMBER = re.compile(rb"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1b]")

Records = tuple[list[str], np.ndarray]


def _trailing_numbers(fields: list[bytes]) -> int:
    """How many of a line's fields, after the first, are the numbers at its end."""
    return next((i for i, field in enumerate(fields[:0:-1]) if not _NUMBER.fullmatch(field)), len(fields) - 1)


def _has_blank_key(line: bytes) -> bool:
    """Whether a line is white space and then only numbers, the first of which is no id that was indented."""
    fields = line.split()
    return line[:1].isspace() and all(map(_NUMBER.fullmatch, fields)) and not b"".join(fields[:1]).isdigit()


def _dimension_of(line: bytes) -> int:
    fields = line.split()
    return len(fields) if _has_blank_key(line) else _trailing_numbers(fields)


def _first_lines(body: bytes, count: int) -> list[bytes]:
    """Those that are not blank. Only in a file without line feeds does a carriage return end a line."""
    lines = re.finditer(rb"[^\n]+" if b"\n" in body else rb"[^\r]+", body)
    return list(islice((line[0] for line in lines if line[0].strip()), count))


def _split_record(line: bytes, dim: int) -> tuple[bytes, list[float]]:
    """The general case. A key may hold spaces, unless what follows the last of them could be one number too many."""
    key, *numbers = line.rstrip().rsplit(b" ", dim)
    if len(numbers) == dim and all(map(_NUMBER.fullmatch, numbers)) and (b" " not in key or key.isspace()):
        return key, [float(number) for number in numbers]  # as in gensim, only a space ends this key
    found = _trailing_numbers(line.split())
    if found != dim:
        raise ValueError(f"expected a key and {dim} numbers, but {line[:40]!r}... ends with {found} numbers")
    key, *numbers = line.strip().rsplit(None, dim)
    return key, [float(number) for number in numbers]


def _looks_binary(body: bytes, dim: int) -> bool:
    """Not text in its first lines, and with bytes that text would not have. One record could pass by chance."""
    lines = _first_lines(body, 5)
    if all(_dimension_of(line) >= dim for line in lines[:-1] or lines):
        return False
    sample = body.partition(b" ")[2][:4096]
    return bool(_CONTROL.search(sample)) or "\ufffd" in sample.decode(errors="replace")[:-1]


class _Reader:
    def __init__(self, name: str, encoding: str, errors: str, dtype: Any) -> None:
        self.name, self.encoding, self.errors = name, encoding, errors
        self.parsed_type = np.float64 if np.dtype(dtype).itemsize > 4 else np.float32
        self.dim = 0

    def decode(self, keys: bytes | bytearray, separator: str, unit: str, first: int) -> list[str]:
        try:
            return keys.decode(self.encoding, self.errors).split(separator)[:-1]
        except UnicodeDecodeError as error:
            place = f"{self.name}, {unit} {first + keys.count(separator.encode(), 0, error.start)}"
            error.reason += f" ({place}); pass the file's encoding, or unicode_errors='replace'"
            raise

    def whole_lines(self, pieces: Iterator[bytes], line: int) -> Iterator[tuple[bytes, int, int]]:
        """Blocks of lines, each with the number of its first and how many it has."""
        rest = b""
        for piece in chain(pieces, [b"\n"]):
            cut = piece.rfind(b"\n") + 1
            if cut:
                block = rest + memoryview(piece)[:cut]
                count = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
                yield block, line, count
                line += count
            rest = piece[cut:] if cut else rest + piece
            if len(rest) > MAX_RECORD_BYTES:
                raise FormatError(f"{self.name}, line {line}: over 32 MiB long, so this is not a vector file")

    def parse_block(self, job: tuple[bytes, int, int]) -> tuple[Records, Exception | None]:
        """The records up to the first bad one, which matters only if the caller reads that far."""
        block, first, count = job
        numbers: Sequence[int] = range(first, first + count)
        if len(block) < 2 * self.dim * count:  # too short for so many rows, which must then not be allocated
            numbered = [(first + i, line) for i, line in enumerate(block.split(b"\n")) if line.strip()]
            numbered = numbered[: len(block) // (2 * self.dim) + 1]
            block, numbers = b"\n".join(line for _, line in numbered) + b"\n", [number for number, _ in numbered]
        rows = np.empty((len(numbers), self.dim), self.parsed_type)
        joined, odd = parse_lines(block, rows)
        if not odd and (joined.isascii() or self.errors != "strict"):
            return (self.decode(joined, "\n", "line", first), rows), None
        lines, keys, kept = dict(odd), [], []
        try:
            for i, key in enumerate(bytes(joined).split(b"\n")[:-1]):
                if i in lines and not lines[i].strip():
                    continue
                if i in lines:
                    key, rows[i] = _split_record(lines[i], self.dim)
                keys += self.decode(key + b"\n", "\n", "line", numbers[i])
                kept.append(i)
        except UnicodeDecodeError as error:
            return (keys, rows[kept]), error
        except ValueError as error:
            return (keys, rows[kept]), FormatError(f"{self.name}, line {numbers[i]}: {error}")
        return (keys, rows[kept]), None

    def text(self, pieces: Iterator[bytes], line: int) -> Iterator[Records]:
        for records, error in map_in_order(self.parse_block, self.whole_lines(pieces, line), available_cores()):
            yield records
            if error:
                raise error

    def binary(self, pieces: Iterator[bytes], limit: int | None) -> Iterator[Records]:
        rest, done = b"", 0
        for piece in pieces:
            block = rest + piece
            room = len(block) // (4 * self.dim + 1)
            rows = np.empty((room if limit is None else min(room, limit - done), self.dim), np.float32)
            count, used, keys = parse_binary(block, rows)
            yield self.decode(keys, " ", "record", done + 1), rows[:count]
            rest, done = block[used:], done + count
            if len(rest) > MAX_RECORD_BYTES:
                raise FormatError(f"{self.name}, record {done + 1}: over 32 MiB long, so this is not a vector file")
        if rest.strip():
            raise TruncatedError(f"{self.name} ends inside record {done + 1}; it is cut off, or its header is wrong")

    def open(
        self, stream: IO[bytes], binary: bool | None, header: bool | None, limit: int | None
    ) -> tuple[int | None, Iterator[Records]]:
        """The number of records that the header promises, and the records."""
        pieces = iter(partial(stream.read, BLOCK_BYTES), b"")
        start = next(pieces, b"").removeprefix(codecs.BOM_UTF8)
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise FormatError(f"{self.name} is UTF-16, which vector files cannot be; save it as UTF-8")
        if start.startswith((b"PK\3\4", b"\x1f\x8b")):
            raise FormatError(f"{self.name} is a zip archive, or gzip without the suffix .gz; unpack it first")
        match = _HEADER.match(start) if header is not False else None
        if match:
            promised, self.dim, start = int(match[1]), int(match[2]), start[match.end() :]
        elif header or binary:
            advice = "" if binary else "; for a file without that line, as GloVe's are, pass no_header=True"
            raise FormatError(f"{self.name}, line 1: expected 'rows dimension', but found {start[:30]!r}{advice}")
        else:
            promised, self.dim = None, _dimension_of(b"".join(_first_lines(start, 1)))
        if not 0 < self.dim <= MAX_DIM:
            raise FormatError(f"{self.name}, line 1: not a vector file with a dimension from 1 to {MAX_DIM:,}")

        is_binary = bool(match) and _looks_binary(start, self.dim)
        if binary is not None and binary != is_binary and len(start) > 64:
            raise FormatError(f"{self.name} is {'binary' if is_binary else 'text'}; pass binary={is_binary}")
        pieces = chain([start], pieces)
        if is_binary if binary is None else binary:
            return promised, self.binary(pieces, limit)
        if b"\n" not in start:
            pieces = (piece.replace(b"\r", b"\n") for piece in pieces)
        return promised, self.text(pieces, 1 + (match[0].count(b"\n") or 1 if match else 0))


def read_vectors(
    source: PathLike | IO[bytes],
    *,
    binary: bool | None = None,
    header: bool | None = None,
    limit: int | None = None,
    encoding: str = "utf-8",
    errors: str = "strict",
    dtype: Any = np.float32,
) -> Records:
    """The keys and their vectors. Where `binary` or `header` is None, the content decides."""
    if limit is not None and limit < 0:
        raise ValueError(f"limit must be positive, not {limit}")
    reader, keys, limit = _Reader(name_of(source), encoding, errors, dtype), list[str](), limit or None
    with reading(source) as stream:
        promised, blocks = reader.open(stream, binary, header, limit)
        # A header's claim is believed only as far as the file's size bears it out.
        size = os.fstat(stream.fileno()).st_size if is_plain_file(source) else 0
        expected = min(promised or 0, limit or promised or 0)
        vectors = np.empty((min(expected, size // (2 * reader.dim)), reader.dim), dtype)
        for new_keys, rows in blocks:
            done = len(keys)
            keys += new_keys if limit is None else new_keys[: limit - done]
            if len(keys) > len(vectors):
                vectors.resize((max(len(keys), done + done // 8), reader.dim), refcheck=False)
            vectors[done : len(keys)] = rows[: len(keys) - done]
            if len(keys) == limit:
                break
    if len(keys) == expected + 1 and keys[-1] == GLOVE_UNKNOWN:
        expected += 1
    if promised is not None and len(keys) != expected:
        kind = TruncatedError if len(keys) < expected else FormatError
        raise kind(f"{reader.name} holds {len(keys):,} vectors, but its first line says {promised:,}; is it whole?")
    vectors.resize((len(keys), reader.dim), refcheck=False)
    return keys, vectors


def _comes_back(key: bytes, spaces_allowed: bool) -> bool:
    """Whether reading gives the same key. As in gensim, only a space or a line feed ends one."""
    if b"\n" in key:
        return False
    if b" " not in key:
        return True
    parts = key.split()
    has_single_inner_spaces = key.split(b" ") == parts and not _trailing_numbers(parts)
    return spaces_allowed and (key.isspace() or has_single_inner_spaces)


def _encode_keys(keys: Sequence[Any], prefix: str, spaces_allowed: bool) -> bytes:
    """The keys, a line each. One that would not come back the same is refused."""
    names = [f"{prefix}{key}" for key in keys]
    joined = ("\n".join(names) + "\n").encode("utf-8", "surrogateescape")
    if b" " in joined or joined.count(b"\n") != len(names):
        for name in names:
            if not _comes_back(name.encode("utf-8", "surrogateescape"), spaces_allowed):
                raise ValueError(
                    f"the key {name!r} cannot be written to a word2vec file, where a space or a line break ends a key; "
                    "rename it, or use save(), which keeps any key"
                )
    return joined


def check_finite(keys: Sequence[Any], rows: np.ndarray) -> None:
    if not np.isfinite(rows).all():
        raise ValueError(f"the vector of {keys[np.isfinite(rows).all(axis=1).argmin()]!r} is not finite")


def number_lines(rows: np.ndarray) -> bytes:
    """A line for each row, without a key."""
    return bytes(write_records(b"\n" * len(rows), np.ascontiguousarray(rows, np.float32), False, True))[1:].replace(
        b"\n ", b"\n"
    )


def write_vectors(
    target: PathLike | IO[bytes],
    keys: Sequence[Any],
    vectors: np.ndarray,
    *,
    binary: bool = False,
    header: bool = True,
    promised: int | None = None,
    prefix: str = "",
    append: bool = False,
    line_ends: bool = False,
) -> None:
    """Text has just enough digits to read back exactly.

    `promised` is the header's count, if more will be appended. `line_ends` ends binary records as word2vec does.
    """

    def records(start: int) -> bytes | memoryview:
        names, rows = keys[start : start + step], np.asarray(vectors[start : start + step])
        joined = _encode_keys(names, prefix, spaces_allowed=not binary)
        check_finite(names, rows)
        if rows.dtype.itemsize > 4 and not binary:
            lines = (f" {' '.join(map(repr, row))}\n".encode() for row in rows.tolist())
            return b"".join(chain.from_iterable(zip(joined.split(b"\n")[:-1], lines, strict=True)))
        return write_records(joined, np.ascontiguousarray(rows, np.float32), binary, line_ends or not binary)

    if len(keys) != len(vectors):
        raise ValueError(f"there are {len(keys)} keys but {len(vectors)} vectors")
    first_key = _encode_keys(keys[:1], prefix, spaces_allowed=not binary).split()
    if not (header or binary or append) and len(first_key) > 1 and _trailing_numbers(first_key):
        raise ValueError(f"the first key, {keys[0]!r}, ends with a number, so the file needs its header")
    step = max(BLOCK_BYTES // (8 * vectors.shape[1]), 1)
    with writing(target, append) as stream:
        if header:
            stream.write(f"{len(keys) if promised is None else promised} {vectors.shape[1]}\n".encode())
        for block in map_in_order(records, range(0, len(keys), step), 1 if binary else available_cores()):
            stream.write(block)


def write_paths(target: PathLike | IO[bytes], bits: Sequence[str], keys: Sequence[Any], counts: Sequence[Any]) -> None:
    """Brown clusters, one cluster after another."""
    if with_tabs := [key for key in keys if "\t" in str(key)]:
        raise ValueError(f"the key {with_tabs[0]!r} cannot be written as a path, where a tab ends it; use save()")
    names = _encode_keys(keys, "", spaces_allowed=True).split(b"\n")
    with writing(target) as stream:
        for i in sorted(range(len(keys)), key=bits.__getitem__):
            stream.write(f"{bits[i]}\t".encode() + names[i] + f"\t{counts[i]}\n".encode())


def read_counts(source: PathLike | IO[bytes], encoding: str = "utf-8", errors: str = "strict") -> dict[str, int]:
    counts: dict[str, int] = {}
    with reading(source) as stream:
        content = stream.read().removeprefix(codecs.BOM_UTF8)
        for number, line in enumerate(content.split(b"\n" if b"\n" in content else b"\r"), 1):
            fields = line.rstrip().rsplit(b" ", 1)
            if len(fields) != 2 or not fields[1].isdigit() or (b" " in fields[0] and fields[0].strip()):
                fields = line.strip().rsplit(None, 1)
            if len(fields) == 2 and fields[1].isdigit() and len(fields[1]) < 19:
                counts.setdefault(fields[0].decode(encoding, errors), int(fields[1]))
            elif fields:
                raise FormatError(f"{name_of(source)}, line {number}: expected 'word count', but found {line[:40]!r}")
    return counts


def write_counts(
    target: PathLike | IO[bytes], keys: Sequence[Any], counts: Sequence[Any], prefix: str = "", append: bool = False
) -> None:
    names = _encode_keys(keys, prefix, spaces_allowed=True).split(b"\n")
    with writing(target, append) as stream:
        stream.write(b"".join(name + f" {count}\n".encode() for name, count in zip(names, counts, strict=False)))
