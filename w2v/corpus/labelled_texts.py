"""Texts with labels, from memory or from the kinds of file that people keep them in."""

import logging
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.corpus.encoded import END, Corpus
from w2v.corpus.fasttext_lines import as_bytes, as_text, read_byte_lines
from w2v.corpus.sources import scan
from w2v.corpus.subwords import END_OF_LINE
from w2v.files import FormatError, PathLike, is_path, name_of
from w2v.records import (
    Batch,
    Reading,
    RecordError,
    Remedy,
    column_texts,
    column_values,
    format_of,
    is_column,
    is_frame,
    read_line_blocks,
    read_lines,
    read_records,
    read_texts,
)
from w2v.threads import available_cores

LABEL_PREFIX = "__label__"
BLOCK_TEXTS = 1024
_BREAKS = re.compile("[\n\r\0]")
logger = logging.getLogger(__name__)


def text_blocks(texts: Iterable[Any]) -> Iterator[bytes]:
    """Strings, token lists, a column or a frame's column `text` as lines of UTF-8. A line break in one is a space."""
    if is_frame(texts):
        texts = read_texts(texts)
    elif is_column(texts):
        texts = column_texts(texts)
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
        yield as_bytes(joined) + b"\n"


def _as_text(text: Any, number: int) -> str:
    try:
        return text if isinstance(text, str) else " ".join(text)
    except TypeError:
        raise TypeError(f"text {number} is {text!r:.60}, not a string or a list of strings") from None


def without_labels(lines: bytes, prefix: str) -> bytes:
    """Remove the tokens that start with the prefix."""
    start = as_bytes(prefix)
    return re.sub(rb"(?<!\S)" + re.escape(start) + rb"\S*", b"", lines) if start in lines else lines


def prepare_lines(lines: bytes, preparation: Callable[[str], list[str]], prefix: str) -> bytes:
    """Replace each line with its prepared tokens. The labels go first, or they would be prepared into words."""
    texts = as_text(without_labels(lines, prefix)).split("\n")
    if not lines.endswith(b"\n") and lines:
        texts.append("")
    return b"".join(text_blocks(preparation(text) for text in texts[:-1]))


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
    prefix: str = ""
    """If the labels also stand in the lines, what marks them there."""

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def corpus(self) -> Corpus:
        if self._corpus is None:
            self._corpus = scan_lines(self.blocks, available_cores())
        return self._corpus

    def numbers_among(self, labels: list[Any]) -> np.ndarray:
        """Return the place of each of `names` among a model's labels, or -1. Files spell labels that are numbers."""
        numbers: dict[Any, int] = {str(label): number for number, label in enumerate(labels)}
        numbers |= {label: number for number, label in enumerate(labels)}
        return np.array([numbers.get(name, numbers.get(str(name), -1)) for name in self.names], np.int64)

    def for_model(self, prefix: str, preparation: Callable[[str], list[str]] | None) -> "Labelled":
        """Return the texts as a model with this label prefix and this preparation must see them."""
        blocks = self.blocks
        if self.prefix not in ("", prefix):  # the model would take these labels for words, and learn them
            blocks = [without_labels(block, self.prefix) for block in blocks]
        if preparation is not None:
            blocks = [prepare_lines(block, preparation, prefix) for block in blocks]
        return self if blocks is self.blocks else replace(self, blocks=blocks, _corpus=None, prefix="")

    @classmethod
    def of(cls, texts: Iterable[Any], labels: Iterable[Any]) -> "Labelled":
        """Each text has one label, or a list, tuple or set of them."""
        if isinstance(labels, str | bytes) or getattr(labels, "ndim", 1) != 1:
            raise TypeError("the labels must be a list or one column, with a label or a list of labels for each text")
        if is_column(labels):
            labels = column_values(labels)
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


def read_prefixed(path: PathLike, prefix: str, encoding: str = "utf-8", known: Collection[str] = ()) -> Labelled:
    """Read lines in which a token that starts with the prefix, or is `known`, is a label. Each must have one."""
    data, unlabelled = _parse_prefixed(list(read_line_blocks(path, encoding, line_ends="auto")), prefix, known)
    if len(unlabelled):
        raise RecordError(
            f"{_describe_unlabelled(path, prefix, unlabelled)}; every line needs a label",
            Remedy("if the labels have another prefix", "label_prefix"),
            Remedy("if each line is a label, a separator and the text", "label_separator"),
            Remedy("if the file is a table or JSON Lines", "input_format"),
        )
    for name in data.names:
        if len(name.split()) > 1:
            raise FormatError(
                f"{name_of(path)}: the label {name!r:.60} holds a no-break or other odd space; use plain ones"
            )
    return data


def read_like_fasttext(path: PathLike, prefix: str, known: Collection[str] = ()) -> Labelled:
    """Read the same lines as fastText does: they may hold any bytes, and those without a label are skipped."""
    data, unlabelled = _parse_prefixed(list(read_byte_lines(path)), prefix, known)
    if len(unlabelled):
        logger.warning("%s; these lines are skipped", _describe_unlabelled(path, prefix, unlabelled))
    return data


def _describe_unlabelled(path: PathLike, prefix: str, lines: np.ndarray) -> str:
    return f"{name_of(path)}, line {lines[0] + 1}: no token starts with {prefix!r} ({len(lines):,} such lines)"


def _parse_prefixed(blocks: list[bytes], prefix: str, known: Collection[str]) -> tuple[Labelled, np.ndarray]:
    """Find the labels in the lines. Also return the numbers of the lines that have words but no label."""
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
    unlabelled = np.flatnonzero((np.diff(bounds) == 0) & (np.diff(ends, prepend=-1) > 1))
    names = [keys[label].removeprefix(prefix) for label in np.flatnonzero(is_label).tolist()]
    return Labelled(blocks, codes & 0xFFFFFFFF, bounds, names, True, corpus, prefix), unlabelled


def _separated(path: PathLike, separator: str, encoding: str) -> Iterator[Batch]:
    """Read lines that are a label, the separator and a text."""
    numbers = []
    texts = []
    labels: list[object] = []
    for number, line in enumerate(read_lines(path, encoding, line_ends="auto"), 1):
        label, found, text = line.partition(separator.strip(" ") or separator)
        if found:
            numbers.append(number)
            texts.append(text)
            labels.append(label)
        elif line.strip():
            problem = f"expected a label, {separator!r} and the text, but found {line[:40]!r}"
            raise FormatError(f"{name_of(path)}, line {number}: {problem}")
    yield Batch(name_of(path), numbers, texts, labels)


def _labels_in(cell: object, prefix: str, split_labels: str | None) -> list[object]:
    """Return the labels in a cell, which holds a string, a number or a list of those."""
    if isinstance(cell, str):
        parts = cell.split(split_labels) if split_labels else [cell]
        return [name for part in parts if (name := part.strip().removeprefix(prefix))]
    if isinstance(cell, list):
        return [name for item in cell for name in _labels_in(item, prefix, split_labels)]
    if isinstance(cell, int | float) and not math.isnan(cell):
        return [cell]
    if cell is None or isinstance(cell, float):
        return []
    raise TypeError(f"a label is a string or a number, not {cell!r:.60}")


def _from_records(batches: Iterable[Batch], prefix: str, split_labels: str | None) -> Labelled:
    texts = []
    labels = []
    for batch in batches:
        texts += batch.texts
        for index, cell in enumerate(batch.labels):
            try:
                names = _labels_in(cell, prefix, split_labels)
            except TypeError as error:
                raise FormatError(f"{batch.place(index)}: {error}") from None
            if not names and cell != []:  # an empty list says that no label applies
                raise FormatError(f"{batch.place(index)}: the label is empty; fill it in, or remove the {batch.unit}")
            labels.append(names)
    return Labelled.of(texts, labels)


def read_labelled(
    path: Any,
    *,
    label_prefix: str = LABEL_PREFIX,
    label_separator: str | None = None,
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    delimiter: str | None = None,
    quoted: bool | None = None,
    header: bool | None = None,
    input_format: str | None = None,
    split_labels: str | None = None,
    encoding: str = "utf-8",
) -> Labelled:
    """Read labelled texts for a `Classifier`.

    Parameters
    ----------
    path : path, URL, "-", or a pandas or Arrow frame
        CSV, TSV, JSON Lines, Parquet or Arrow records, or plain lines such as `__label__x text`.
    label_prefix : str, default "__label__"
        What marks a label in a plain line. It is also taken off the labels in a column.
    label_separator : str, optional
        If given, each line is a label, this, and the text.
    text_column, label_column : str or int, optional
        The columns' names, or their numbers from 1. By default they are `text` and `label`.
    delimiter : str, optional
        The character between a table's cells.
    quoted : bool, optional
        Whether double quotes around a cell are syntax, or just text.
    header : bool, optional
        Whether a table has a row of column names.
    input_format : {"text", "csv", "tsv", "jsonl", "parquet", "arrow"}, optional
        By default the file's suffix or content says.
    split_labels : str, optional
        What stands between the labels in a cell that has several.
    encoding : str, default "utf-8"
        The encoding of a file of text.

    Returns
    -------
    Labelled
        What `fit`, `train`, `evaluate` and `autotune` take in place of texts and labels.

    Raises
    ------
    FormatError
        If a record has no label, or the input is malformed or ambiguous.
    """
    options = Reading(
        text_column=text_column,
        label_column=label_column,
        delimiter=delimiter,
        quoted=quoted,
        header=header,
        input_format=input_format,
        encoding=encoding,
    )
    if label_separator:
        if options.describes_columns or input_format not in (None, "text") or not is_path(path):
            raise ValueError("a label separator is for plain lines; give either that or the options of a table")
        return _from_records(_separated(path, label_separator, encoding), label_prefix, split_labels)
    if is_path(path) and format_of(path, options) == "text":
        if split_labels:
            raise ValueError(f"{name_of(path)} has no cells of labels to split; give each label its own prefix")
        return read_prefixed(path, label_prefix, encoding)
    return _from_records(read_records(path, options, labelled=True, keep_empty=False), label_prefix, split_labels)
