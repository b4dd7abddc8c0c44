"""A classifier's texts as blocks of lines of UTF-8, which is the form that its compiled reader takes."""

import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice, pairwise
from typing import TypeAlias, cast

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.corpus.fasttext_lines import as_bytes
from w2v.corpus.memory import ArrayBuilder
from w2v.corpus.scanning import scan
from w2v.corpus.subwords import END_OF_LINE
from w2v.records import column_texts, is_column, is_frame, read_texts

BLOCK_TEXTS = 1024
TEXT_SHARE = 0.25  # of the memory budget; the rest is for the tokens, and later for the rows that they stand for
_LINE_BREAK = re.compile("[\n\r\0]")
_TEXT_AND_LINE_END = f" {END_OF_LINE}\n".encode()

Texts: TypeAlias = Iterable[object]
"""Strings or lists of tokens, a pandas or Arrow column of them, or a frame with the column `text`."""
BlockSteps: TypeAlias = Callable[[Iterable[bytes]], Iterable[bytes]]
"""What prepares blocks of lines. Steps that are equal give the same lines."""


class StoredBlocks:
    """Blocks of lines that can be read many times. Past their share of the memory budget they lie on disk."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        content = ArrayBuilder(np.uint8, TEXT_SHARE)
        self._bounds = [0]
        for block in blocks:
            if block:
                content.append(np.frombuffer(block, np.uint8))
                self._bounds.append(content.size)
        self._content = content.array()

    def __iter__(self) -> Iterator[bytes]:
        for start, stop in pairwise(self._bounds):
            yield self._content[start:stop].tobytes()


def is_missing(value: object) -> bool:
    """Return whether this is None, NaN, or one of pandas' marks for a missing value."""
    if value is None:
        return True
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def is_flat(values: object) -> bool:
    """Return whether iterating over this gives its values, and not characters, keys, columns or rows of a matrix."""
    if isinstance(values, np.ndarray):
        return values.ndim == 1
    sparse = sys.modules.get("scipy.sparse")
    if sparse is not None and sparse.issparse(values):
        return False
    return not (isinstance(values, str | bytes | Mapping) or is_frame(values))


def text_blocks(texts: Texts) -> Iterator[bytes]:
    """Yield what `text_lists` does as blocks of lines. A line break inside a text is a space."""
    return map(_as_lines, text_lists(texts))


def text_lists(texts: Texts) -> Iterator[list[str]]:
    """Yield the texts as lists of strings. A missing text is empty.

    Raises
    ------
    TypeError
        If this is no list or column, or one of its items is neither a string nor a list of strings.
    """
    if is_frame(texts):
        texts = read_texts(texts)
    elif is_column(texts):
        texts = column_texts(texts)
    if not is_flat(texts):
        raise TypeError(f"the texts must be a list or one column of strings, not {texts!r:.60}")

    remaining = iter(texts)
    n_done = 0
    while True:
        batch = list(islice(remaining, BLOCK_TEXTS))
        if not batch:
            return
        if set(map(type, batch)) == {str}:
            yield cast("list[str]", batch)
        else:
            yield [_as_string(text, number) for number, text in enumerate(batch, n_done + 1)]
        n_done += len(batch)


def _as_lines(texts: list[str]) -> bytes:
    joined = "\n".join(texts)
    if joined.count("\n") >= len(texts) or "\r" in joined or "\0" in joined:
        joined = "\n".join(_LINE_BREAK.sub(" ", text) for text in texts)
    return as_bytes(joined) + b"\n"


def _as_string(text: object, number: int) -> str:
    if isinstance(text, str):
        return text
    if not isinstance(text, list):
        if is_missing(text):
            return ""
        _refuse_records(text, number)
    try:
        return " ".join(cast("Iterable[str]", text))
    except TypeError:
        raise TypeError(f"text {number} is {text!r:.60}, not a string or a list of strings") from None


def _refuse_records(text: object, number: int) -> None:
    """Records and tables can be iterated as token lists can, but would give their names or their labels as words."""
    kind = type(text).__name__
    if is_frame(text) or is_column(text):
        raise TypeError(
            f"text {number} is a {kind}, not a string or a list of strings; "
            "pass one frame or its column of texts, and for a table that is read in chunks, make one call for each"
        )
    is_named_tuple = isinstance(text, tuple) and type(text) is not tuple
    if isinstance(text, Mapping) or is_named_tuple:
        raise TypeError(
            f"text {number} is a record ({kind}), not a string or a list of strings; "
            "pass the field that holds the text, such as [record['text'] for record in records]"
        )


def without_labels(lines: bytes, prefix: str) -> bytes:
    """Remove the tokens that start with the prefix."""
    start = as_bytes(prefix)
    if start not in lines:
        return lines
    return re.sub(rb"(?<!\S)" + re.escape(start) + rb"\S*", b"", lines)


def scan_lines(blocks: Iterable[bytes], threads: int) -> Corpus:
    """Encode lines as fastText does: every line, even an empty one, ends with a token of its own."""
    return scan((block.replace(b"\n", _TEXT_AND_LINE_END) for block in blocks), threads)
