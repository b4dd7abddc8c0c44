"""Telling a key from its numbers in one line of a vector file."""

import re
from itertools import islice

_NUMBER = re.compile(rb"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1b]")
SAMPLE_LINES = 5
SAMPLE_BYTES = 4096


def _all_numbers(fields: list[bytes]) -> bool:
    return all(map(_NUMBER.fullmatch, fields))


def count_trailing_numbers(fields: list[bytes]) -> int:
    """Return how many of a line's fields, after the first, are the numbers at its end."""
    count = 0
    for field in reversed(fields[1:]):
        if not _NUMBER.fullmatch(field):
            break
        count += 1
    return count


def dimension_of(line: bytes) -> int:
    """Return the length of the vector in a line."""
    fields = line.split()
    if fields and line[:1].isspace() and _all_numbers(fields):
        is_indented_id = fields[0].isdigit()
        if not is_indented_id:  # the key is the white space itself
            return len(fields)
    return count_trailing_numbers(fields)


def first_lines(body: bytes, count: int) -> list[bytes]:
    """Return the first lines that are not blank. Only in a file without line feeds does a carriage return end one."""
    pattern = rb"[^\n]+" if b"\n" in body else rb"[^\r]+"
    lines = (match[0] for match in re.finditer(pattern, body))
    return list(islice(filter(bytes.strip, lines), count))


def split_record(line: bytes, dim: int) -> tuple[bytes, list[float]]:
    """Return the key and the vector of a line that the fast parser left alone.

    A key may hold spaces, unless what follows the last of them could be one number too many.
    """
    key, *numbers = line.rstrip().rsplit(b" ", dim)
    is_plain_key = b" " not in key or key.isspace()  # as in gensim, only a space ends such a key
    if not (is_plain_key and len(numbers) == dim and _all_numbers(numbers)):
        found = count_trailing_numbers(line.split())
        if found != dim:
            raise ValueError(f"expected a key and {dim} numbers, but {line[:40]!r}... ends with {found} numbers")
        key, *numbers = line.strip().rsplit(None, dim)
    return key, [float(number) for number in numbers]


def looks_binary(body: bytes, dim: int) -> bool:
    """Return whether the records after a header are not text in their first lines, and have bytes that text would not.

    Both are asked, since one binary record could pass for text by chance.
    """
    lines = first_lines(body, SAMPLE_LINES)
    if len(lines) > 1:
        lines.pop()  # it may be cut off by the end of the block
    if all(dimension_of(line) >= dim for line in lines):
        return False
    _, _, after_first_key = body.partition(b" ")
    sample = after_first_key[:SAMPLE_BYTES]
    if _CONTROL.search(sample):
        return True
    return "\ufffd" in sample.decode(errors="replace")[:-1]  # the sample may end inside a character
