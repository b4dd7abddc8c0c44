"""Texts with labels, from memory or from the kinds of file that people keep them in."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.corpus.encoded import END, Corpus
from w2v.corpus.sources import scan
from w2v.corpus.subwords import END_OF_LINE
from w2v.corpus.tables import DELIMITERS, read_columns
from w2v.corpus.text import read_line_blocks, read_lines
from w2v.files import FormatError, PathLike, name_of, suffix_of
from w2v.threads import available_cores

LABEL_PREFIX = "__label__"
BLOCK_TEXTS = 1024
_BREAKS = re.compile("[\n\r\0]")
logger = logging.getLogger(__name__)


def text_blocks(texts: Iterable[Any]) -> Iterator[bytes]:
    """Strings or token lists as lines of UTF-8. A line break inside a text is a space."""
    if isinstance(texts, str | bytes) or getattr(texts, "ndim", 1) != 1:
        raise TypeError(f"the texts must be a list or one column of strings, not {texts!r:.60}")
    remaining, done = iter(texts), 0
    while batch := list(islice(remaining, BLOCK_TEXTS)):
        if set(map(type, batch)) != {str}:
            batch = [_as_text(text, number) for number, text in enumerate(batch, done + 1)]
        joined = "\n".join(batch)
        if joined.count("\n") >= len(batch) or "\r" in joined or "\0" in joined:
            joined = "\n".join(_BREAKS.sub(" ", text) for text in batch)
        done += len(batch)
        yield joined.encode(errors="replace") + b"\n"


def _as_text(text: Any, number: int) -> str:
    try:
        return text if isinstance(text, str) else " ".join(text)
    except TypeError:
        raise TypeError(f"text {number} is {text!r:.60}, not a string or a list of strings") from None


def scan_lines(blocks: Iterable[bytes], threads: int) -> Corpus:
    """As fastText reads text: every line, even an empty one, ends with a token of its own."""
    return scan((block.replace(b"\n", f" {END_OF_LINE}\n".encode()) for block in blocks), threads)


@dataclass(eq=False)
class Labelled:
    """Line i of the blocks has the labels names[label_ids[bounds[i]:bounds[i + 1]]]."""

    blocks: list[bytes]
    label_ids: np.ndarray
    bounds: np.ndarray
    names: list[Any]
    only_labelled: bool = False
    """Lines without a label are not examples."""
    _corpus: Corpus | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def corpus(self) -> Corpus:
        if self._corpus is None:
            self._corpus = scan_lines(self.blocks, available_cores())
        return self._corpus

    @classmethod
    def of(cls, texts: Iterable[Any], labels: Iterable[Any]) -> "Labelled":
        """Each text has one label, or a list, tuple or set of them."""
        if isinstance(labels, str | bytes) or getattr(labels, "ndim", 1) != 1:
            raise TypeError("the labels must be a list or one column, with a label or a list of labels for each text")
        groups = [
            sorted(set(given), key=str) if isinstance(given, list | tuple | set | frozenset | np.ndarray) else [given]
            for given in (labels.tolist() if hasattr(labels, "tolist") else labels)
        ]
        blocks, encoder = list(text_blocks(texts)), Encoder()
        if (count := sum(block.count(b"\n") for block in blocks)) != len(groups):
            raise ValueError(f"there are {count:,} texts but {len(groups):,} labels")
        ids = encoder.ids(chain.from_iterable(groups))
        names, bounds = encoder.keys(np.arange(len(encoder))), np.cumsum([0, *map(len, groups)])
        for label, name in enumerate(names):
            if name is None or (name == name) is not True:  # NaN and pandas' NA
                text = np.searchsorted(bounds, np.argmax(ids == label), side="right")
                raise ValueError(f"the label of text {text:,} is {name}; drop the texts whose label is missing")
        return cls(blocks, ids, bounds, names)


def read_prefixed(
    path: PathLike, prefix: str, encoding: str = "utf-8", strict: bool = True, known: Collection[str] = ()
) -> Labelled:
    """fastText's lines, in which a token that starts with the prefix is a label. So are the `known` tokens."""
    blocks = list(read_line_blocks(path, encoding))
    corpus = scan_lines(blocks, available_cores())
    keys = corpus.encoder.keys(np.arange(len(corpus.counts)))
    is_label = np.array([bool(prefix) and key.startswith(prefix) for key in keys] + [False])
    is_label[corpus.encoder.find(list(known))] = True
    is_label = is_label[:-1]
    ids, ends = corpus.tokens & ~END, np.flatnonzero(corpus.tokens >= END)
    places = np.flatnonzero(is_label[ids])
    # A label that is repeated in a line counts once.
    codes = np.unique(np.searchsorted(ends, places) << 32 | (np.cumsum(is_label) - 1)[ids[places]])
    bounds = np.searchsorted(codes >> 32, np.arange(len(ends) + 1))
    bare = np.flatnonzero((np.diff(bounds) == 0) & (np.diff(ends, prepend=-1) > 1))
    if len(bare):
        problem = f"{name_of(path)}, line {bare[0] + 1}: no token starts with {prefix!r} ({len(bare):,} such lines)"
        if strict or not len(codes):
            raise FormatError(f"{problem}; label every line, or name the file's label prefix, separator or columns")
        logger.warning("%s; these lines are skipped", problem)
    names = [keys[label].removeprefix(prefix) for label in np.flatnonzero(is_label).tolist()]
    if strict and (odd := [name for name in names if len(name.split()) > 1]):
        raise FormatError(
            f"{name_of(path)}: the label {odd[0]!r:.60} holds a no-break or other odd space; use plain ones"
        )
    return Labelled(blocks, codes & 0xFFFFFFFF, bounds, names, True, corpus)


def _separated(path: PathLike, separator: str, encoding: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        label, found, text = line.partition(separator.strip(" ") or separator)
        if found:
            yield number, [text, label]
        elif line.strip():
            problem = f"expected a label, {separator!r} and the text, but found {line[:40]!r}"
            raise FormatError(f"{name_of(path)}, line {number}: {problem}")


def is_table(path: PathLike, *options: object) -> bool:
    return any(options) or suffix_of(path) in DELIMITERS


def read_labelled(
    path: PathLike,
    *,
    label_prefix: str = LABEL_PREFIX,
    label_separator: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    delimiter: str | None = None,
    quoted: bool = True,
    split_labels: str | None = None,
    encoding: str = "utf-8",
) -> Labelled:
    """Read `label SEPARATOR text` lines, a table with named columns, or otherwise `__label__x text` lines.

    A .csv or .tsv file is a table, by default with the columns `text` and `label`. `split_labels` stands between the
    labels of a text that has several.
    """
    if label_separator:
        rows = _separated(path, label_separator, encoding)
    elif is_table(path, text_column, label_column, delimiter):
        rows = read_columns(path, [text_column or "text", label_column or "label"], encoding, delimiter, quoted)
    else:
        return read_prefixed(path, label_prefix, encoding)
    texts, labels = [], []
    for number, (text, cell) in rows:
        names = [
            name.strip().removeprefix(label_prefix) for name in (cell.split(split_labels) if split_labels else [cell])
        ]
        if not any(names):
            raise FormatError(f"{name_of(path)}, line {number}: the label is empty; fill it in, or remove the line")
        texts.append(text)
        labels.append(list(filter(None, names)))
    return Labelled.of(texts, labels)
