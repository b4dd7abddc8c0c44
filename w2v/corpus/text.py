"""Text files as blocks of UTF-8 that end between tokens."""

import codecs
import errno
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from w2v.files import FormatError, PathLike, is_path, is_remote, name_of, reading

BLOCK_BYTES = 1 << 20
MAX_TOKEN_BYTES = 1 << 20
_SPACES = b" \t\n\r\v\f"
_SPACE = re.compile(rb"\s")
# What str.split() splits on, beyond ASCII white space.
_OTHER_SPACES = "\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def list_files(paths: Iterable[PathLike]) -> list[str]:
    """Expand folders into all their files that are not hidden, sorted by name."""
    files: list[str] = []
    for path in paths:
        if not is_path(path):
            raise TypeError(f"a corpus file is named by a path, not by {path!r:.60}")
        name = os.path.expanduser(path)
        if os.path.isdir(name):
            files += list_files(sorted(child for child in Path(name).iterdir() if not child.name.startswith(".")))
        elif name == "-" or is_remote(name) or os.path.exists(name):
            files.append(name)
        else:
            raise FileNotFoundError(errno.ENOENT, "no such corpus file or folder", name)
    return files


def _line_breaks(text: bytes) -> int:
    lone_returns = text.count(b"\r") - text.count(b"\r\n") if b"\r" in text else 0
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n"))) + lone_returns


def _decoded(stream: IO[Any], name: str, encoding: str, unicode_spaces: bool) -> Iterator[tuple[bytes, int]]:
    """Pieces of the file in UTF-8, each with the line on which it starts."""
    decoder = codecs.getincrementaldecoder("utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding)()
    advice = "name the file's encoding with --encoding (in Python, TextFiles(..., encoding=...))"
    line, data = 1, b"..."
    read = stream.read1 if name == name_of("-") else stream.read  # type: ignore[attr-defined]  # a pipe may await answers
    while data:
        data = read(BLOCK_BYTES)
        if data[-1:] == b"\r":  # keep CRLF in one piece
            data += stream.read(1)
        try:
            text = data if isinstance(data, str) else decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            line += _line_breaks(error.object[: error.start])
            raise FormatError(f"{name}, line {line}: not valid {encoding} ({error.reason}); {advice}") from None
        if "\0" in text:
            line += _line_breaks(text[: text.index("\0")].encode())
            raise FormatError(f"{name}, line {line}: holds a zero byte, so it is binary or UTF-16; {advice}")
        for space in _OTHER_SPACES * unicode_spaces:
            text = text.replace(space, " ") if space in text else text
        piece = text.encode()
        yield piece, line
        line += _line_breaks(piece)


def read_blocks(source: PathLike | IO[Any], encoding: str = "utf-8", unicode_spaces: bool = False) -> Iterator[bytes]:
    """The whole file, ending with a line break whether or not it had one."""
    name, rest, ended = name_of(source), b"", True
    with reading(source) as stream:
        for piece, line in _decoded(stream, name, encoding, unicode_spaces):
            space = _SPACE.search(piece)
            if len(rest) + (space.start() if space else len(piece)) > MAX_TOKEN_BYTES:
                raise FormatError(f"{name}, line {line}: a token is over 1 MiB long; put spaces between the words")
            cut = 0
            for byte in _SPACES if space else b"":
                cut = max(cut, piece.rfind(byte, cut) + 1)
            if cut:
                yield rest + memoryview(piece)[:cut]
            rest = piece[cut:] if cut else rest + piece
            ended = piece.endswith((b"\n", b"\r")) if piece else ended
    if not ended:
        yield rest + b"\n"


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    waiting: list[bytes] = []
    for block in blocks:
        cut = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1
        if cut:
            yield b"".join([*waiting, block[:cut]])
            waiting.clear()
        waiting.append(block[cut:])


def read_line_blocks(source: PathLike | IO[Any], encoding: str = "utf-8") -> Iterator[bytes]:
    """Blocks of whole lines, each ending with LF however the file ends it."""
    for block in whole_lines(read_blocks(source, encoding)):
        yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def read_lines(source: PathLike | IO[Any], encoding: str = "utf-8") -> Iterator[str]:
    """The lines, without their ends."""
    for block in read_line_blocks(source, encoding):
        yield from block.decode().split("\n")[:-1]
