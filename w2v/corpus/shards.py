"""Dividing text files among several processes."""

import codecs
import io
import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, cast

from w2v.files import is_plain_file, is_remote, is_special
from w2v.records.lines import MAX_TOKEN_BYTES, read_blocks, whole_lines
from w2v.records.signatures import is_utf16


class _ByteRange(io.RawIOBase):
    """A part of an open file, as a file of its own."""

    def __init__(self, file: IO[bytes], start: int, stop: int) -> None:
        self.file = file
        self.stop = stop
        self.name = f"{file.name} (from byte {start:,})" if start else file.name
        file.seek(start)

    def read(self, size: int = -1) -> bytes:
        remaining = self.stop - self.file.tell()
        return self.file.read(max(min(size, remaining), 0))


def _next_boundary(file: IO[bytes], offset: int) -> int:
    """Return the offset after the next end of a line or, if none is near, of a token."""
    if offset == 0:
        return 0
    file.seek(offset)
    ahead = file.read(MAX_TOKEN_BYTES + 1)
    found = re.search(rb"[\r\n]", ahead)
    if found is None and len(ahead) > MAX_TOKEN_BYTES:
        found = re.search(rb"\s", ahead)
    if found is None:
        return offset + len(ahead)
    return offset + found.end()


def _is_plain_utf8(path: str, encoding: str) -> bool:
    if not is_plain_file(path) or encoding != "utf-8":
        return False
    with open(path, "rb") as file:
        return not is_utf16(file.read(len(codecs.BOM_UTF16)))


def read_shard(path: str, encoding: str, rank: int, ranks: int) -> Iterator[bytes]:
    """Yield the blocks of one process's part of a text file.

    That is one stretch of a plain UTF-8 file. Any other file must be read whole, and its blocks are dealt out.
    """
    if path == "-" or (is_special(path) and not is_remote(path)):
        raise ValueError(f"{path} is a pipe, which several processes cannot share; save the corpus to a file")
    if not _is_plain_utf8(path, encoding):
        yield from islice(whole_lines(read_blocks(path, encoding)), rank, None, ranks)
        return
    size = os.path.getsize(path)
    with open(path, "rb") as file:
        start = _next_boundary(file, size * rank // ranks)
        stop = _next_boundary(file, size * (rank + 1) // ranks)
        yield from read_blocks(cast(IO[bytes], _ByteRange(file, start, stop)))
