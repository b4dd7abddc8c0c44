"""word2vec's and GloVe's vector files, word2vec's vocabulary file, and the paths of Brown clusters."""

import codecs
from collections.abc import Hashable, Sequence
from typing import IO, Protocol

import numpy as np

from w2v.files import FormatError, PathLike, name_of, reading, writing
from w2v.formats._floats import write_records
from w2v.formats.text_records import count_trailing_numbers
from w2v.formats.vector_reader import BLOCK_BYTES, FLOAT_BYTES, read_vectors
from w2v.hub import fetched
from w2v.records import lines_of
from w2v.records.signatures import is_utf16
from w2v.threads import available_cores, map_in_order

__all__ = [
    "Rows",
    "check_finite",
    "check_keys",
    "check_path_keys",
    "number_lines",
    "read_counts",
    "read_vectors",
    "write_counts",
    "write_paths",
    "write_vectors",
]

MAX_COUNT_DIGITS = 18  # such a count fits int64
USUAL_BYTES_PER_NUMBER = 8

Counts = Sequence[int] | np.ndarray


class Rows(Protocol):
    """A matrix whose slices NumPy can turn into arrays, such as one of quantised rows."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice, /) -> object: ...


def _comes_back(key: bytes, spaces_allowed: bool) -> bool:
    """Whether reading gives the same key. As in gensim, only a space or a line feed ends one."""
    if b"\n" in key:
        return False
    if b" " not in key:
        return True
    if not spaces_allowed:
        return False
    if key.isspace():
        return True
    parts = key.split()
    return key.split(b" ") == parts and count_trailing_numbers(parts) == 0


def _encode_keys(keys: Sequence[Hashable], prefix: str, spaces_allowed: bool) -> bytes:
    """Return the keys, a line each. One that would not come back the same is refused."""
    names = [f"{prefix}{key}" for key in keys]
    if not names:
        return b""
    joined = ("\n".join(names) + "\n").encode("utf-8", "surrogateescape")
    if b" " not in joined and joined.count(b"\n") == len(names):
        return joined
    for name in names:
        if not _comes_back(name.encode("utf-8", "surrogateescape"), spaces_allowed):
            raise ValueError(
                f"the key {name!r} cannot be written to a word2vec file, where a space or a line break ends a key; "
                "rename it, or write a .w2v file, as save() does, which keeps any key"
            )
    return joined


def check_keys(keys: Sequence[Hashable], *, binary: bool, first_line_gives_dimension: bool, prefix: str = "") -> None:
    """Raise ValueError, naming the key, if a vector file could not hold one."""
    _encode_keys(keys, prefix, spaces_allowed=not binary)
    first_key = _encode_keys(keys[:1], prefix, spaces_allowed=not binary)
    if first_line_gives_dimension and count_trailing_numbers(first_key.split()):
        raise ValueError(f"the first key, {keys[0]!r}, ends with a number, so the file needs its header")


def check_path_keys(keys: Sequence[Hashable]) -> None:
    """Raise ValueError, naming the key, if a file of paths could not hold one."""
    for key in keys:
        if "\t" in str(key):
            raise ValueError(f"the key {key!r} cannot be written as a path, where a tab ends it; use save()")
    _encode_keys(keys, "", spaces_allowed=True)


def check_finite(keys: Sequence[Hashable], rows: np.ndarray) -> None:
    """Raise ValueError, naming the key, if a row has a NaN or an infinity."""
    finite = np.isfinite(rows)
    if not finite.all():
        bad_row = int(finite.all(axis=1).argmin())
        raise ValueError(f"the vector of {keys[bad_row]!r} is not finite")


def number_lines(rows: np.ndarray) -> bytes:
    """Return a line of numbers for each row, without a key."""
    empty_keys = b"\n" * len(rows)
    lines = bytes(write_records(empty_keys, np.ascontiguousarray(rows, np.float32), False, True))
    return lines.removeprefix(b" ").replace(b"\n ", b"\n")


def _double_records(joined_keys: bytes, rows: np.ndarray) -> bytes:
    """Return text records with all the digits of float64."""
    records = []
    for key, row in zip(lines_of(joined_keys), rows.tolist(), strict=True):
        numbers = " ".join(map(repr, row))
        records.append(key + f" {numbers}\n".encode())
    return b"".join(records)


def write_vectors(
    target: PathLike | IO[bytes],
    keys: Sequence[Hashable],
    vectors: Rows,
    *,
    binary: bool = False,
    header: bool = True,
    promised: int | None = None,
    prefix: str = "",
    append: bool = False,
    line_ends: bool = False,
) -> None:
    """Write a vector file. Text has just enough digits to read back exactly.

    `promised` is the header's count, if more will be appended. `line_ends` ends binary records as word2vec does.
    """
    if len(keys) != len(vectors):
        raise ValueError(f"there are {len(keys)} keys but {len(vectors)} vectors")
    check_keys(keys[:1], binary=binary, first_line_gives_dimension=not (header or binary or append), prefix=prefix)
    dim = vectors.shape[1]
    block_rows = max(BLOCK_BYTES // (USUAL_BYTES_PER_NUMBER * dim), 1)

    def records_from(start: int) -> bytes | memoryview:
        names = keys[start : start + block_rows]
        rows = np.asarray(vectors[start : start + block_rows])
        joined_keys = _encode_keys(names, prefix, spaces_allowed=not binary)
        check_finite(names, rows)
        if rows.dtype.itemsize > FLOAT_BYTES and not binary:
            return _double_records(joined_keys, rows)
        return write_records(joined_keys, np.ascontiguousarray(rows, np.float32), binary, line_ends or not binary)

    threads = 1 if binary else available_cores()
    with writing(target, append) as stream:
        if header:
            count = len(keys) if promised is None else promised
            stream.write(f"{count} {dim}\n".encode())
        for block in map_in_order(records_from, range(0, len(keys), block_rows), threads):
            stream.write(block)


def write_paths(target: PathLike | IO[bytes], bits: Sequence[str], keys: Sequence[Hashable], counts: Counts) -> None:
    """Write each word's path among Brown clusters, one cluster after another."""
    check_path_keys(keys)
    names = lines_of(_encode_keys(keys, "", spaces_allowed=True))
    with writing(target) as stream:
        for row in sorted(range(len(keys)), key=bits.__getitem__):
            stream.write(f"{bits[row]}\t".encode() + names[row] + f"\t{counts[row]}\n".encode())


def _word_and_count(line: bytes) -> tuple[bytes, int] | None:
    """Return None if the line is not a word and a count."""
    word, space, digits = line.rstrip().rpartition(b" ")
    is_plain_word = b" " not in word or word.isspace()
    if not (space and is_plain_word and digits.isdigit()):
        fields = line.strip().rsplit(None, 1)
        if len(fields) != 2:
            return None
        word, digits = fields
    if not digits.isdigit() or len(digits) > MAX_COUNT_DIGITS:
        return None
    return word, int(digits)


def read_counts(source: PathLike | IO[bytes], encoding: str = "utf-8", errors: str = "strict") -> dict[str, int]:
    """Return each word's count from a vocabulary file. Of repeated words the first stays."""
    with reading(fetched(source)) as stream:
        content = stream.read().removeprefix(codecs.BOM_UTF8)
    if is_utf16(content):
        content = content.decode("utf-16").encode(encoding)
    line_end = b"\n" if b"\n" in content else b"\r"
    counts: dict[str, int] = {}
    for number, line in enumerate(content.split(line_end), 1):
        if not line.strip():
            continue
        entry = _word_and_count(line)
        if entry is None:
            raise FormatError(f"{name_of(source)}, line {number}: expected 'word count', but found {line[:40]!r}")
        word, count = entry
        counts.setdefault(word.decode(encoding, errors), count)
    return counts


def write_counts(
    target: PathLike | IO[bytes], keys: Sequence[Hashable], counts: Counts, prefix: str = "", append: bool = False
) -> None:
    """Write a vocabulary file: a line for each key, with its count."""
    names = lines_of(_encode_keys(keys, prefix, spaces_allowed=True))
    lines = [name + f" {count}\n".encode() for name, count in zip(names, counts, strict=True)]
    with writing(target, append) as stream:
        stream.write(b"".join(lines))
