"""Text as fastText reads it: any bytes, in which only LF and the token `</s>` end a line."""

import re
from collections.abc import Iterator

from w2v.files import PathLike
from w2v.records import read_line_blocks

_SLASH = ord("/")  # bytes are searched several times faster for a number than for bytes
_END_OF_LINE_TOKEN = re.compile(rb"</s>(?<![^\s\0]</s>)(?![^\s\0])")


def as_bytes(text: str | bytes) -> bytes:
    """Encode text as UTF-8, in which surrogate escapes stand for bytes that were not UTF-8."""
    if isinstance(text, bytes):
        return text
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        # Half of a UTF-16 pair, as cut-off JSON has them, stands for no byte.
        return re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", text).encode(errors="surrogateescape")


def as_text(text: str | bytes) -> str:
    """Decode UTF-8, keeping any other bytes as surrogate escapes."""
    return text.decode(errors="surrogateescape") if isinstance(text, bytes) else text


def break_at_end_tokens(text: bytes) -> bytes:
    """Turn each token `</s>` into the line break that fastText takes it for."""
    return _END_OF_LINE_TOKEN.sub(b"\n", text) if _SLASH in text else text


def read_byte_lines(path: PathLike) -> Iterator[bytes]:
    """Yield blocks of whole lines, each ending with LF. A CR or a zero byte becomes a space."""
    for block in read_line_blocks(path, line_ends="lf", raw=True):
        yield break_at_end_tokens(block.replace(b"\0", b" "))
