"""Text as fastText reads it: any bytes, in which only LF and the token `</s>` end a line."""

import re
from collections.abc import Iterable, Iterator

from w2v.files import PathLike
from w2v.records import read_line_blocks

_SLASH = ord("/")  # bytes are searched several times faster for a number than for bytes
_END_OF_LINE_TOKEN = re.compile(rb"</s>(?<![^\s\0]</s>)(?![^\s\0])")
_SURROGATE_OF_NO_BYTE = re.compile("[\ud800-\udc7f\udd00-\udfff]")


def as_bytes(text: str | bytes) -> bytes:
    """Encode text as UTF-8, in which surrogate escapes stand for bytes that were not UTF-8."""
    if isinstance(text, bytes):
        return text
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        # Half of a UTF-16 pair, as cut-off JSON has them, stands for no byte.
        return _SURROGATE_OF_NO_BYTE.sub("?", text).encode(errors="surrogateescape")


def as_text(text: str | bytes) -> str:
    """Decode UTF-8, keeping any other bytes as surrogate escapes."""
    if isinstance(text, bytes):
        return text.decode(errors="surrogateescape")
    return text


def break_at_end_tokens(text: bytes) -> bytes:
    """Turn each token `</s>` into the line break that fastText takes it for."""
    if _SLASH not in text:
        return text
    return _END_OF_LINE_TOKEN.sub(b"\n", text)


def read_file_lines(path: PathLike) -> Iterator[bytes]:
    """Yield blocks of a file's whole lines, each ending with LF. A CR or a zero byte becomes a space."""
    for block in read_line_blocks(path, line_ends="lf", raw=True):
        yield block.replace(b"\0", b" ")


def read_byte_lines(path: PathLike) -> Iterator[bytes]:
    """Yield what `read_file_lines` does, with a line break in place of each token `</s>`."""
    for block in read_file_lines(path):
        yield break_at_end_tokens(block)


def locate_text(file_lines: Iterable[bytes], index: int) -> tuple[int, bool]:
    """Find where one of the lines that `read_byte_lines` yields stands in the file.

    Parameters
    ----------
    file_lines : iterable of bytes
        What `read_file_lines` yielded.
    index : int
        The line's place, from 0, once the file has been broken at each `</s>`.

    Returns
    -------
    line_number : int
        The file's line, from 1.
    is_broken : bool
        Whether that line holds a `</s>`.
    """
    line_number = 0
    n_texts = 0
    for block in file_lines:
        for line in block.split(b"\n")[:-1]:
            n_breaks = break_at_end_tokens(line).count(b"\n")
            line_number += 1
            n_texts += 1 + n_breaks
            if n_texts > index:
                return line_number, n_breaks > 0
    raise IndexError(f"the file has only {n_texts:,} texts")
