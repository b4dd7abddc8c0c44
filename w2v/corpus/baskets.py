"""Lists of items that are written with a comma after each, such as `sku1, sku2`."""

import re
from collections.abc import Iterator
from itertools import chain

from w2v.records import RecordError

SAMPLE_BYTES = 1 << 16
FEWEST_MARKS = 3
FEWEST_MARKS_TO_REFUSE = 50


def without_item_separators(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """A file's blocks, less the comma or semicolon after each token if its start shows lines of such lists.

    Otherwise an item would be two words, since the last of a line has no comma. Any other text stays as it is.
    """
    first = next(blocks, None)
    if first is None:
        return
    _refuse_unspaced(first[:SAMPLE_BYTES], name)
    mark = _separator(first[:SAMPLE_BYTES], name)
    if mark is None:
        yield from chain([first], blocks)
        return
    separator = re.compile(mark + rb"(?=\s)")
    for block in chain([first], blocks):
        yield separator.sub(b"", block)


def _refuse_unspaced(sample: bytes, name: str) -> None:
    """Raise if the lines are like `sku1,sku2`, which would make each basket one token."""
    if b" " in sample or b"\t" in sample:
        return
    lines = sample.split()
    lists = [line for line in lines if b"," in line.strip(b",")]
    if len(lists) >= max(len(lines) / 2, FEWEST_MARKS):
        example = lists[0].decode(errors="replace")
        raise RecordError(
            f"{name}: lines such as {example[:40]!r} have commas but no spaces, so each would be one token; "
            "put a space after each comma"
        )


def _separator(sample: bytes, name: str) -> bytes | None:
    """The mark that follows all the tokens within lines, if one does."""
    for mark in b",", b";":
        # Prose has far fewer marks than this, so most files are never split here.
        if 4 * sample.count(mark + b" ") < sample.count(b" ") or mark not in sample:
            continue
        inner = [token for line in sample.splitlines() for token in line.split()[:-1]]
        marked = sum(token.endswith(mark) and token != mark for token in inner)
        if marked >= max(0.99 * len(inner), FEWEST_MARKS):
            return mark
        if marked >= max(0.5 * len(inner), FEWEST_MARKS_TO_REFUSE):
            raise RecordError(
                f"{name}: the lines look like lists with {mark.decode()!r} between items, but some items hold spaces, "
                "and white space is what separates tokens; join each item's words with underscores, or in Python "
                "pass a list of items for each line"
            )
    return None
