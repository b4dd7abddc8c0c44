"""Text files as blocks of UTF-8 that end between tokens, and as lines."""

import codecs
import errno
import io
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, AnyStr

import numpy as np

from w2v.files import FormatError, PathLike, is_path, is_remote, name_of, reading
from w2v.records.errors import ANOTHER_ENCODING, RecordError, Remedy
from w2v.records.reading_options import LineEnds
from w2v.records.signatures import RICH_TEXT, columnar_format, describe_packing, is_utf16

File = PathLike | IO[bytes]
"""A path or an open file. One that is open for text works too."""
BLOCK_BYTES = 1 << 20
MAX_TOKEN_BYTES = 1 << 20
BYTES_TO_FIND_LF = 16 << 20
"""A file with no LF in so many bytes is taken to end its lines with CR."""
MIN_RETURNS_IN_ONLY_LINE = 2
"""So is a file whose only LF comes at its end, after text that is divided by at least so many CRs."""
_SPACES = b" \t\n\r\v\f"
_SIGNATURE_BYTES = 16
_FILES_OF_THE_SYSTEM = ("desktop.ini", "thumbs.db", "icon\r")  # a folder's looks, on Windows and on macOS
_SPACE = re.compile(rb"\s")
# What str.split() splits on, beyond ASCII white space.
_SPACES_OF_TYPOGRAPHY = "".join(map(chr, range(0x2000, 0x200B)))
_OTHER_SPACES = "\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + _SPACES_OF_TYPOGRAPHY


class LineTooLongError(FormatError):
    """A line is longer than its reader allows."""


class FileInFolder(str):
    """The path of a file that was found in a folder."""

    short_name: str
    """Its path within the folder, with forward slashes. If other paths were given too, the folder's comes first."""


def is_hidden(name: str) -> bool:
    """Return whether a file of this name is one that its user does not see, such as Office's note that one is open."""
    return name.startswith((".", "~$")) or name.lower() in _FILES_OF_THE_SYSTEM


def _files_in(folder: Path, prefix: str) -> Iterator[FileInFolder]:
    for child in sorted(folder.iterdir()):
        if is_hidden(child.name):
            continue
        if child.is_dir():
            yield from _files_in(child, f"{prefix}{child.name}/")
            continue
        if not child.exists():  # a broken link
            raise FileNotFoundError(errno.ENOENT, "no such corpus file or folder", str(child))
        file = FileInFolder(child)
        file.short_name = prefix + child.name
        yield file


def list_files(paths: Iterable[PathLike]) -> list[str]:
    """Expand folders into all their files that are not hidden, sorted by name."""
    files: list[str] = []
    paths = list(paths)
    for path in paths:
        if not is_path(path):
            raise TypeError(f"a corpus file is named by a path, not by {path!r:.60}")
        name = os.path.expanduser(path)
        if os.path.isdir(name):
            folder = Path(name)
            files += _files_in(folder, "" if len(paths) == 1 else f"{folder.as_posix()}/")
        elif name == "-" or is_remote(name) or os.path.exists(name):
            files.append(name)
        else:
            raise FileNotFoundError(errno.ENOENT, "no such corpus file or folder", name)
    return files


def not_text_error(place: str, problem: str) -> RecordError:
    """Return the error for a line whose bytes are no text in the encoding that was named."""
    return RecordError(f"{place}: {problem}; this line may be damaged", ANOTHER_ENCODING)


class _LineCounter:
    """Knows on which line the next piece of a file starts."""

    def __init__(self, line_ends: LineEnds) -> None:
        self.line_ends = line_ends
        self.line_feeds = 0
        self.lone_returns = 0

    def add(self, piece: bytes) -> None:
        self.line_feeds += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
        if b"\r" in piece:
            self.lone_returns += piece.count(b"\r") - piece.count(b"\r\n")

    @property
    def line(self) -> int:
        if self.line_ends == "lf" or (self.line_ends == "auto" and self.line_feeds):
            return 1 + self.line_feeds
        return 1 + self.line_feeds + self.lone_returns


class _Decoder:
    """Turns the pieces of one file into UTF-8, and says where and why it is not text. See `read_blocks`."""

    def __init__(self, name: str, encoding: str | None, raw: bool, counter: _LineCounter) -> None:
        self.name = name
        self.encoding = encoding
        self.raw = raw
        self.counter = counter
        self.errors = "surrogateescape" if raw else "strict"
        self._use_codec(encoding or "utf-8")
        self.file_start = b""
        self.held_return = ""
        """A CR at the end of a piece waits for the next, so that no CRLF is split between two."""

    def _use_codec(self, codec: str) -> None:
        self.codec = codec
        self.is_utf8 = codecs.lookup(codec).name == "utf-8"
        self.decoder = codecs.getincrementaldecoder("utf-8-sig" if self.is_utf8 else codec)(self.errors)

    def decode(self, data: bytes | str) -> str:
        """Return the text of the next piece. An empty piece ends the file."""
        text = self.held_return + (data if isinstance(data, str) else self._decode_bytes(data))
        self.held_return = "\r" if data and text.endswith("\r") else ""
        text = text.removesuffix(self.held_return)
        if not self.raw and "\0" in text:
            self.counter.add(text[: text.index("\0")].encode())
            raise self._not_text("holds a zero byte, so it is binary, damaged or UTF-16")
        return text

    def is_in_step(self) -> bool:
        """Return whether the text so far, as UTF-8, ends just where the bytes that were read do."""
        waiting, _ = self.decoder.getstate()
        return self.is_utf8 and not waiting and not self.held_return

    def _decode_bytes(self, data: bytes) -> str:
        if not self.file_start:
            self.file_start = data[:_SIGNATURE_BYTES]
            if self.is_utf8 and is_utf16(data):
                self._use_codec("utf-16")
            if not self.raw and data.startswith(RICH_TEXT):
                raise RecordError(
                    f"{self.name}: this is rich text (RTF), whose markup would be read as words; save it as plain "
                    "text, which in TextEdit is Format > Make Plain Text"
                )
        try:
            return self.decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            self.counter.add(self.held_return.encode() + error.object[: error.start])
            raise self._not_text(f"not valid {self.codec} ({error.reason})") from None
        except UnicodeError as error:
            raise self._not_text(f"not valid {self.codec} ({error})") from None

    def _not_text(self, problem: str) -> RecordError:
        """Return the error for data that cannot be decoded, which may be because it has another format."""
        packing = describe_packing(self.file_start)
        if packing:
            return RecordError(f"{self.name}: {packing}")
        place = f"{self.name}, line {self.counter.line}"
        file_format = columnar_format(self.file_start)
        if file_format:
            remedies = [Remedy("to read its records", "input_format", file_format)] if self.encoding else []
            return RecordError(f"{place}: this is {file_format.title()} data, and not text", *remedies)
        if self.encoding is None:
            return RecordError(f"{place}: {problem}; save it as UTF-8 text")
        return not_text_error(place, problem)


def check_text(block: bytes, name: str, first_line: int) -> None:
    """Raise a RecordError that names the line, if some whole lines of a file are not text in UTF-8."""
    counter = _LineCounter("lf")
    counter.line_feeds = first_line - 1
    decoder = _Decoder(name, "utf-8", False, counter)
    decoder.file_start = block[:_SIGNATURE_BYTES]  # so that no mark of UTF-16 is looked for
    decoder.decode(block)


def _with_ascii_spaces(text: str) -> str:
    for space in _OTHER_SPACES:
        if space in text:
            text = text.replace(space, " ")
    return text


def _utf8_pieces(stream: IO[bytes], decoder: _Decoder, unicode_spaces: bool, interactive: bool) -> Iterator[bytes]:
    """Yield the file piece by piece. If `interactive`, a piece is what has arrived: the writer may await answers."""
    read = stream.read
    if interactive and isinstance(stream, io.BufferedIOBase):
        read = stream.read1
    while True:
        data = read(BLOCK_BYTES)
        was_in_step = decoder.is_in_step()
        text = decoder.decode(data)
        spaced = _with_ascii_spaces(text) if unicode_spaces else text
        is_unchanged = was_in_step and decoder.is_in_step() and spaced is text
        if is_unchanged and isinstance(data, bytes) and not data.startswith(codecs.BOM_UTF8):
            piece = data
        else:
            piece = spaced.encode(errors=decoder.errors)
        yield piece
        decoder.counter.add(piece)
        if not data:
            return


def _between_tokens(pieces: Iterable[bytes], name: str, counter: _LineCounter, long_tokens: bool) -> Iterator[bytes]:
    """Cut the pieces anew, so that no token is split between two."""
    rest = b""
    for piece in pieces:
        space = _SPACE.search(piece)
        token_end = space.start() if space else len(piece)
        if not long_tokens and len(rest) + token_end > MAX_TOKEN_BYTES:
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


def _find_line_ends(blocks: Iterator[bytes], interactive: bool) -> tuple[LineEnds, list[bytes]]:
    """Return whether a file's lines end with "lf" or with "any", and the blocks that it took to tell."""
    taken: list[bytes] = []
    size = 0
    for block in blocks:
        taken.append(block)
        size += len(block)
        if b"\n" in block or size > BYTES_TO_FIND_LF:
            break
    if not taken or b"\n" not in taken[-1]:
        return "any", taken
    first_line, _, rest = b"".join(taken).partition(b"\n")
    if first_line.strip().count(b"\r") < MIN_RETURNS_IN_ONLY_LINE or rest.strip():
        return "lf", taken
    if not interactive:
        for block in blocks:
            taken.append(block)
            if block.strip():
                return "lf", taken
    return "any", taken


def _with_line_ends(blocks: Iterator[bytes], line_ends: LineEnds, interactive: bool) -> Iterator[bytes]:
    """Turn each CR that does not end a line into a space."""
    taken: list[bytes] = []
    if line_ends == "auto":
        line_ends, taken = _find_line_ends(blocks, interactive)
    for block in chain(taken, blocks):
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
        In place of UTF-8, a file may be UTF-16 that starts with a byte order mark.
    unicode_spaces
        Whether to turn all that `str.split` splits on into ASCII white space.
    line_ends
        With "any", LF, CRLF and CR end a line. With "lf", a lone CR becomes a space. "auto" is "lf", unless the file
        has no LF, or has lines that end with CR and an LF only at its very end.
    raw
        Whether zero bytes, and bytes that are not valid in the encoding, pass through instead of being refused.
    long_tokens
        Whether tokens over 1 MiB pass, as they do with `raw`. In a corpus they mean that spaces are missing.
    """
    name = name_of(source)
    counter = _LineCounter(line_ends)
    interactive = source == "-"
    last = b"\n"
    with reading(source) as stream:
        pieces = _utf8_pieces(stream, _Decoder(name, encoding, raw, counter), unicode_spaces, interactive)
        blocks = _between_tokens(pieces, name, counter, raw or long_tokens)
        for block in _with_line_ends(blocks, line_ends, interactive):
            if not _SPACE.match(block[-1:]):  # only the file's last token can end so
                block += b"\n"
            last = block[-1:]
            yield block
    if last not in b"\r\n":
        yield b"\n"


def whole_lines(blocks: Iterable[bytes], *, lf_only: bool = False, longest: int | None = None) -> Iterator[bytes]:
    """Cut blocks anew, so that each ends with a line's end. A last line that has none is given an LF.

    A CRLF is never split between two blocks, so each can be divided into lines by itself.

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
        if not lf_only:  # a CR at the very end waits for the next block, which may start with its LF
            cut = max(cut, block.rfind(b"\r", cut, -1) + 1)
        if cut:
            is_whole = cut == len(block) and not waiting_bytes
            yield block if is_whole else b"".join([*waiting, memoryview(block)[:cut]])
            waiting.clear()
            waiting_bytes = 0
        waiting.append(block[cut:])
        waiting_bytes += len(block) - cut
        if longest is not None and waiting_bytes > longest:
            raise LineTooLongError(f"a line is over {longest} bytes long")
    rest = b"".join(waiting)
    if rest.endswith(b"\r") and not lf_only:
        yield rest
    elif rest:
        yield rest + b"\n"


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
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield block


def read_lines_with_ends(source: File, encoding: str) -> Iterator[str]:
    """Yield the lines as they are spelt, with their ends. They end where they do with `line_ends="auto"`.

    Zero bytes pass, and bytes that are not valid in the encoding become surrogate escapes.
    """
    blocks = read_blocks(source, encoding, raw=True)
    line_ends, taken = _find_line_ends(blocks, interactive=False)
    lf_only = line_ends == "lf"
    for block in whole_lines(chain(taken, blocks), lf_only=lf_only):
        lines = io.BytesIO(block) if lf_only else block.splitlines(keepends=True)
        for line in lines:
            yield line.decode(errors="surrogateescape")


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
