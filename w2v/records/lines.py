"""Text files as blocks of UTF-8 that end between tokens, and as lines."""

import codecs
import errno
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any, AnyStr

import numpy as np

from w2v.files import FormatError, PathLike, is_path, is_remote, name_of, reading
from w2v.records.errors import RecordError, Remedy
from w2v.records.formats import format_of_content
from w2v.records.options import LineEnds, Reading

File = PathLike | IO[Any]
BLOCK_BYTES = 1 << 20
MAX_TOKEN_BYTES = 1 << 20
BYTES_TO_FIND_LF = 16 << 20
"""A file with no LF in so many bytes is taken to end its lines with CR."""
_SPACES = b" \t\n\r\v\f"
_SPACE = re.compile(rb"\s")
# What str.split() splits on, beyond ASCII white space.
_OTHER_SPACES = "\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


class LineTooLongError(FormatError):
    """A line is longer than its reader allows."""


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


class _LineCounter:
    """Knows on which line the next piece of a file starts."""

    def __init__(self, line_ends: LineEnds) -> None:
        self.line_ends = line_ends
        self.feeds = 0
        self.lone_returns = 0

    def add(self, piece: bytes) -> None:
        self.feeds += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
        if b"\r" in piece:
            self.lone_returns += piece.count(b"\r") - piece.count(b"\r\n")

    @property
    def line(self) -> int:
        if self.line_ends == "lf" or (self.line_ends == "auto" and self.feeds):
            return 1 + self.feeds
        return 1 + self.feeds + self.lone_returns


def _not_text(place: str, problem: str, data: bytes | str, encoding: str | None) -> RecordError:
    """Return the error for data that cannot be decoded, which may be because it has another format."""
    file_format = format_of_content(data, Reading()) if isinstance(data, bytes) else "text"
    if file_format in ("parquet", "arrow"):
        remedies = [Remedy("to read its records", "input_format", file_format)] if encoding else []
        return RecordError(f"{place}: this is {file_format.title()} data, and not text", *remedies)
    if encoding is None:
        return RecordError(f"{place}: {problem}; save it as UTF-8 text")
    return RecordError(f"{place}: {problem}", Remedy("to name the file's encoding", "encoding"))


def _decoded(
    stream: IO[Any], name: str, encoding: str | None, unicode_spaces: bool, raw: bool, counter: _LineCounter
) -> Iterator[bytes]:
    """Yield pieces of the file in UTF-8. No CRLF is split between two."""
    codec = encoding or "utf-8"
    errors = "surrogateescape" if raw else "strict"
    decoder = codecs.getincrementaldecoder("utf-8-sig" if codecs.lookup(codec).name == "utf-8" else codec)(errors)
    read = stream.read1 if name == name_of("-") else stream.read  # type: ignore[attr-defined]  # a pipe may await answers
    held_return = ""
    ended = False
    while not ended:
        data = read(BLOCK_BYTES)
        ended = not data
        try:
            text = held_return + (data if isinstance(data, str) else decoder.decode(data, final=ended))
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                counter.add(held_return.encode() + error.object[: error.start])
            reason = error.reason if isinstance(error, UnicodeDecodeError) else error
            raise _not_text(f"{name}, line {counter.line}", f"not valid {codec} ({reason})", data, encoding) from None
        held_return = "\r" if text.endswith("\r") and not ended else ""
        text = text.removesuffix(held_return)
        if not raw and "\0" in text:
            counter.add(text[: text.index("\0")].encode())
            problem = "holds a zero byte, so it is binary, damaged or UTF-16"
            raise _not_text(f"{name}, line {counter.line}", problem, data, encoding)
        if unicode_spaces:
            for space in _OTHER_SPACES:
                text = text.replace(space, " ") if space in text else text
        piece = text.encode(errors=errors)
        yield piece
        counter.add(piece)


def _between_tokens(pieces: Iterable[bytes], name: str, counter: _LineCounter, long_tokens: bool) -> Iterator[bytes]:
    """Cut the pieces anew, so that no token is split between two."""
    rest = b""
    for piece in pieces:
        space = _SPACE.search(piece)
        if not long_tokens and len(rest) + (space.start() if space else len(piece)) > MAX_TOKEN_BYTES:
            raise FormatError(f"{name}, line {counter.line}: a token is over 1 MiB long; put spaces between the words")
        if not space:
            rest += piece
            continue
        cut = 0
        for byte in _SPACES:
            cut = max(cut, piece.rfind(byte, cut) + 1)
        yield rest + memoryview(piece)[:cut]
        rest = piece[cut:]
    if rest:
        yield rest


def _with_line_ends(blocks: Iterator[bytes], line_ends: LineEnds) -> Iterator[bytes]:
    """Turn each CR that does not end a line into a space."""
    first: list[bytes] = []
    if line_ends == "auto":
        size = 0
        line_ends = "any"
        for block in blocks:
            first.append(block)
            size += len(block)
            if b"\n" in block:
                line_ends = "lf"
            if line_ends == "lf" or size > BYTES_TO_FIND_LF:
                break
    for block in chain(first, blocks):
        if line_ends == "lf" and b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b" ")
        yield block


def read_blocks(
    source: File,
    encoding: str | None = None,
    unicode_spaces: bool = False,
    *,
    line_ends: LineEnds = "any",
    raw: bool = False,
    long_tokens: bool = False,
) -> Iterator[bytes]:
    """Yield a whole file as UTF-8, in blocks that end between tokens. The last one ends with a line break.

    Parameters
    ----------
    source
        A path, a URL, `-` for standard input, or an open file.
    encoding
        The file's encoding. None is UTF-8 too, for callers whose users cannot name another, and are not advised to.
    unicode_spaces
        Whether to turn all that `str.split` splits on into ASCII white space.
    line_ends
        With "any", LF, CRLF and CR end a line. With "lf", a lone CR becomes a space. "auto" is "lf", unless the file
        has no LF.
    raw
        Whether zero bytes, and bytes that are not valid in the encoding, pass through instead of being refused.
    long_tokens
        Whether tokens over 1 MiB pass, as they do with `raw`. In a corpus they mean that spaces are missing.
    """
    name = name_of(source)
    counter = _LineCounter(line_ends)
    last = b"\n"
    with reading(source) as stream:
        pieces = _decoded(stream, name, encoding, unicode_spaces, raw, counter)
        for block in _with_line_ends(_between_tokens(pieces, name, counter, raw or long_tokens), line_ends):
            if not _SPACE.match(block[-1:]):  # only the file's last token can end so
                block += b"\n"
            last = block[-1:]
            yield block
    if last not in b"\r\n":
        yield b"\n"


def whole_lines(blocks: Iterable[bytes], *, lf_only: bool = False, longest: int | None = None) -> Iterator[bytes]:
    """Cut blocks anew, so that each ends with a line's end. A last line that has none is given an LF.

    Parameters
    ----------
    blocks
        Consecutive pieces of a file, of any size.
    lf_only
        Whether only LF ends a line, and not CR too.
    longest
        The most bytes to hold while waiting for a line to end. Beyond them, LineTooLongError is raised.
    """
    waiting: list[bytes] = []
    waiting_bytes = 0
    for block in blocks:
        cut = block.rfind(b"\n") + 1
        if not lf_only:
            cut = max(cut, block.rfind(b"\r", cut) + 1)
        if cut:
            yield b"".join([*waiting, memoryview(block)[:cut]])
            waiting.clear()
            waiting_bytes = 0
        waiting.append(block[cut:])
        waiting_bytes += len(block) - cut
        if longest is not None and waiting_bytes > longest:
            raise LineTooLongError(f"a line is over {longest} bytes long")
    if waiting_bytes:
        yield b"".join([*waiting, b"\n"])


def read_line_blocks(
    source: File,
    encoding: str | None = None,
    *,
    line_ends: LineEnds = "any",
    raw: bool = False,
    long_tokens: bool = False,
) -> Iterator[bytes]:
    """Yield blocks of whole lines, each ending with LF however the file ends it. See `read_blocks`."""
    for block in whole_lines(read_blocks(source, encoding, line_ends=line_ends, raw=raw, long_tokens=long_tokens)):
        yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def lines_of(block: AnyStr) -> list[AnyStr]:
    """Return the lines of a block of bytes or text, without their ends. Only LF ends one, and the last needs none."""
    lines = block.split(b"\n") if isinstance(block, bytes) else block.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def split_lines(block: bytes) -> list[str]:
    """Return the lines of a block as text. Bytes that are not UTF-8 become surrogate escapes."""
    return lines_of(block.decode(errors="surrogateescape"))


def read_lines(
    source: File, encoding: str | None = None, *, line_ends: LineEnds = "any", raw: bool = False
) -> Iterator[str]:
    """Yield the lines, without their ends. See `read_blocks`."""
    for block in read_line_blocks(source, encoding, line_ends=line_ends, raw=raw):
        yield from split_lines(block)
