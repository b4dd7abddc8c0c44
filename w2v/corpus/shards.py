"""Dividing text files among several processes."""

import io
import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

from w2v.files import is_plain_file, is_special
from w2v.records.lines import MAX_TOKEN_BYTES, read_blocks, whole_lines


class _Stretch(io.RawIOBase):
    def __init__(self, file: IO[bytes], start: int, stop: int) -> None:
        self.file, self.stop, self.name = file, stop, f"{file.name} (from byte {start:,})" if start else file.name
        file.seek(start)

    def read(self, size: int = -1) -> bytes:
        return self.file.read(max(min(size, self.stop - self.file.tell()), 0))


def _cut(file: IO[bytes], at: int) -> int:
    """The next end of a line or, if none is near, of a token."""
    file.seek(at)
    ahead = file.read(MAX_TOKEN_BYTES + 1)
    found = re.search(rb"[\r\n]", ahead) or (len(ahead) > MAX_TOKEN_BYTES and re.search(rb"\s", ahead))
    return at + (found.end() if found else len(ahead)) if at else 0


def share_of(path: str, encoding: str, share: int, shares: int) -> Iterator[bytes]:
    """One stretch of a plain UTF-8 file. Any other must be read whole, and its blocks are dealt out in turn."""
    if path == "-" or (is_special(path) and "://" not in path):
        raise ValueError(f"{path} is a pipe, which several processes cannot share; save the corpus to a file")
    if not is_plain_file(path) or encoding != "utf-8":
        yield from islice(whole_lines(read_blocks(path, encoding)), share, None, shares)
        return
    with open(path, "rb") as file:
        start, stop = (_cut(file, os.path.getsize(path) * i // shares) for i in (share, share + 1))
        yield from read_blocks(_Stretch(file, start, stop))  # type: ignore[arg-type]
