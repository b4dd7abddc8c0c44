"""Texts with labels, from memory or from the kinds of file that people keep them in."""

import logging
import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from w2v.corpus._encoder import Encoder
from w2v.corpus.encoded import BATCH_TOKENS, END, Corpus
from w2v.corpus.fasttext_lines import break_at_end_tokens, locate_text, read_file_lines
from w2v.corpus.subwords import END_OF_LINE
from w2v.corpus.text_lines import (
    BLOCK_TEXTS,
    BlockSteps,
    StoredBlocks,
    Texts,
    is_flat,
    is_missing,
    scan_lines,
    text_blocks,
    without_labels,
)
from w2v.corpus.vocabulary import TokenCounts
from w2v.files import FormatError, PathLike, is_path, name_of
from w2v.records import (
    Batch,
    Reading,
    RecordError,
    Remedy,
    column_values,
    format_of,
    is_column,
    lines_of,
    read_line_blocks,
    read_lines,
    read_records,
)
from w2v.threads import available_cores

LABEL_PREFIX = "__label__"
MANY_UNKNOWN_LABELS = 0.1  # of all the labels that the texts carry
LABELS_IN_A_MESSAGE = 5
_LABEL_BITS = 32  # a line's number and a label's are sorted together as one integer

Label: TypeAlias = Hashable
"""Usually a string or a number."""
Labels: TypeAlias = Iterable[object]
"""For each text, one label or a list, tuple or set of them."""

logger = logging.getLogger(__name__)


def count_in_groups(is_counted: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Return how many of is_counted[bounds[i]:bounds[i + 1]] are true, for each i."""
    counts_before = np.append(0, np.cumsum(is_counted))
    return np.diff(counts_before[bounds])


def bounds_of(sizes: np.ndarray | Sequence[int]) -> np.ndarray:
    """Return where each of consecutive groups with these sizes starts, and last where they all end."""
    bounds = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=bounds[1:])
    return bounds


def _some_of(labels: Sequence[Label]) -> str:
    shown = ", ".join(f"{label!r:.40}" for label in labels[:LABELS_IN_A_MESSAGE])
    if len(labels) <= LABELS_IN_A_MESSAGE:
        return shown
    return f"{shown} and {len(labels) - LABELS_IN_A_MESSAGE:,} more"


@dataclass(eq=False)
class Labelled:
    """Texts and their labels, as `read_labelled` returns them. Its length is the number of texts.

    Line i of the blocks has the labels names[label_ids[bounds[i]:bounds[i + 1]]].
    """

    blocks: StoredBlocks
    label_ids: np.ndarray
    bounds: np.ndarray
    names: list[Label]
    only_labelled: bool = False
    """Whether a line without a label is no example at all, as opposed to one to which no label applies."""
    prefix: str = ""
    """If the labels also stand in the lines, what marks them there."""
    weights: np.ndarray | None = None
    """How much each text counts in training, or None if all count alike."""
    _token_counts: TokenCounts | None = field(default=None, repr=False)
    _last_warning: str = field(default="", repr=False)
    _last_prepared: "tuple[str, BlockSteps | None, Labelled] | None" = field(default=None, init=False, repr=False)
    """The arguments and the result of `for_model`, since a search fits many models to the same texts."""

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def token_counts(self) -> TokenCounts:
        """How often each token occurs in the lines."""
        if self._token_counts is None:
            corpus = scan_lines(self.blocks, available_cores())
            self._token_counts = TokenCounts(corpus.counts, corpus.encoder)
        return self._token_counts

    @property
    def label_counts(self) -> np.ndarray:
        """How many texts have each of `names`."""
        return np.bincount(self.label_ids, minlength=len(self.names))

    def numbers_among(self, labels: Sequence[Label]) -> np.ndarray:
        """Return the place of each of `names` among a model's `labels`, or -1.

        A number also matches the string that spells it, since files have only strings.
        """
        places: dict[Label, int] = {str(label): place for place, label in enumerate(labels)}
        places.update((label, place) for place, label in enumerate(labels))
        return np.array([places.get(name, places.get(str(name), -1)) for name in self.names], np.int64)

    def warn_of_unknown_labels(self, labels: Sequence[Label], consequence: str) -> None:
        """Log a warning if many of the texts' labels are not among a model's `labels`, with the `consequence`."""
        counts = self.label_counts
        unknown = np.flatnonzero(self.numbers_among(labels) < 0)
        n_unknown = int(counts[unknown].sum())
        if n_unknown <= MANY_UNKNOWN_LABELS * len(self.label_ids):
            return
        commonest_first = unknown[np.argsort(-counts[unknown], kind="stable")]
        names = [self.names[label_id] for label_id in commonest_first]
        message = (
            f"{n_unknown:,} of these texts' {len(self.label_ids):,} labels are unknown to the model, and "
            f"{consequence}: {_some_of(names)}; its own labels are {_some_of(labels)}"
        )
        if message != self._last_warning:  # a search scores the same texts many times
            self._last_warning = message
            logger.warning("%s", message)

    def for_model(self, prefix: str, steps: BlockSteps | None) -> "Labelled":
        """Return the texts as a model with this label `prefix` and these `steps` must see them."""
        last = self._last_prepared
        if last is not None and last[:2] == (prefix, steps):
            return last[2]
        blocks: Iterable[bytes] = self.blocks
        if self.prefix not in ("", prefix):  # the model would take these labels for words, and learn them
            blocks = (without_labels(block, self.prefix) for block in blocks)
        if steps is not None:
            blocks = steps(blocks)
        if blocks is self.blocks:
            return self
        prepared = replace(self, blocks=StoredBlocks(blocks), prefix="", _token_counts=None)
        self._last_prepared = prefix, steps, prepared
        return prepared

    def with_weights(self, sample_weight: ArrayLike | None) -> "Labelled":
        """Return the texts with `sample_weight`, a number of 0 or more for each, in place of their weights."""
        if sample_weight is None:
            return self
        try:
            weights = np.array(sample_weight, np.float64)
        except (TypeError, ValueError):
            raise ValueError(f"sample_weight must hold numbers, not {sample_weight!r:.60}") from None
        if weights.shape != (len(self),):
            raise ValueError(f"there are {len(self):,} texts, but sample_weight has the shape {weights.shape}")
        is_usable = np.isfinite(weights) & (weights >= 0)
        if not is_usable.all():
            first = int(is_usable.argmin())
            raise ValueError(f"the weight of text {first + 1:,} is {weights[first]}; it must be a number of 0 or more")
        return replace(self, weights=weights)

    def without_weightless(self) -> "Labelled":
        """Return the texts whose weight is not 0, so that the others give a model neither words nor labels."""
        if self.weights is None or self.weights.all():
            return self
        is_kept = self.weights > 0
        if not is_kept.any():
            raise ValueError("every text has the weight 0, so there is nothing to learn from")
        n_labels = np.diff(self.bounds)
        return replace(
            self,
            blocks=StoredBlocks(_kept_lines(self.blocks, is_kept)),
            label_ids=self.label_ids[np.repeat(is_kept, n_labels)],
            bounds=bounds_of(n_labels[is_kept]),
            weights=self.weights[is_kept],
            _token_counts=None,
        )

    @classmethod
    def of(cls, texts: Texts, labels: Labels) -> "Labelled":
        """Pair `texts` with their `labels`: for each text, one label or a list, tuple or set of them."""
        groups = _label_groups(labels)
        return cls.of_lines(StoredBlocks(text_blocks(texts)), groups)

    @classmethod
    def of_lines(cls, blocks: StoredBlocks, groups: list[list[object]]) -> "Labelled":
        """Pair each line of the `blocks` with its entry of `groups`, which lists its labels, each once."""
        n_texts = sum(block.count(b"\n") for block in blocks)
        if n_texts != len(groups):
            raise ValueError(f"there are {n_texts:,} texts but {len(groups):,} labels")

        encoder = Encoder()
        label_ids = encoder.ids(chain.from_iterable(groups))
        names: list[Label] = list(encoder.keys(np.arange(len(encoder))))
        bounds = bounds_of([len(group) for group in groups])
        for label_id, name in enumerate(names):
            if is_missing(name):
                text_number = np.searchsorted(bounds, np.argmax(label_ids == label_id), side="right")
                raise ValueError(f"the label of text {text_number:,} is {name}; drop the texts whose label is missing")
        return cls(blocks, label_ids, bounds, names)


LabelledInput: TypeAlias = Labelled | PathLike | Texts
"""What `read_labelled` returns, a path, a frame, a (texts, labels) tuple, or texts whose labels are given apart."""


def _kept_lines(blocks: Iterable[bytes], is_kept: np.ndarray) -> Iterator[bytes]:
    first = 0
    for block in blocks:
        lines = lines_of(block)
        kept = compress(lines, is_kept[first : first + len(lines)])
        yield b"".join(line + b"\n" for line in kept)
        first += len(lines)


def _label_groups(labels: Labels) -> list[list[object]]:
    """Return the list of each text's labels."""
    if not is_flat(labels):
        raise TypeError("the labels must be a list or one column, with a label or a list of labels for each text")
    if is_column(labels):
        labels = column_values(labels)
    elif isinstance(labels, np.ndarray):
        labels = labels.tolist()
    groups = []
    for given in labels:
        if isinstance(given, list | tuple | set | frozenset | np.ndarray):
            groups.append(sorted(set(given), key=str))
        else:
            groups.append([given])
    return groups


def read_prefixed(path: PathLike, prefix: str, encoding: str = "utf-8", known: Collection[Label] = ()) -> Labelled:
    """Read lines in which a token that starts with the prefix, or is `known`, is a label. Each must have one."""
    blocks = StoredBlocks(read_line_blocks(path, encoding, line_ends="auto"))
    data, unlabelled = _parse_prefixed(blocks, prefix, known)
    if len(unlabelled):
        raise RecordError(
            f"{name_of(path)}, line {unlabelled[0] + 1}: no token starts with {prefix!r} "
            f"({len(unlabelled):,} such lines); every line needs a label",
            Remedy("if the labels have another prefix", "label_prefix"),
            Remedy("if each line is a label, a separator and the text", "label_separator"),
            Remedy("if the file is a table or JSON Lines", "input_format"),
        )
    for name in data.names:
        if len(str(name).split()) > 1:
            raise FormatError(
                f"{name_of(path)}: the label {name!r:.60} holds a no-break or other odd space; use plain ones"
            )
    return data


def read_like_fasttext(path: PathLike, prefix: str, known: Collection[Label] = ()) -> Labelled:
    """Read the same lines as fastText does: they may hold any bytes, and those without a label are skipped."""
    file_lines = StoredBlocks(read_file_lines(path))
    blocks = file_lines
    if any(break_at_end_tokens(block) != block for block in file_lines):
        blocks = StoredBlocks(map(break_at_end_tokens, file_lines))
    data, unlabelled = _parse_prefixed(blocks, prefix, known)
    if len(unlabelled):
        line_number, is_broken = locate_text(file_lines, int(unlabelled[0]))
        problem = f"no token starts with {prefix!r}"
        if is_broken:
            problem = f"the token {END_OF_LINE} ends a text, as in fastText, and in a part of this line {problem}"
        logger.warning(
            "%s, line %d: %s (%s such lines); these lines are skipped",
            name_of(path),
            line_number,
            problem,
            f"{len(unlabelled):,}",
        )
    return data


def _find_labels(corpus: Corpus, is_label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of the labels among the tokens, and those of the lines' last tokens."""
    positions = [np.zeros(0, np.int64)]
    line_ends = [np.zeros(0, np.int64)]
    for start in range(0, len(corpus.tokens), BATCH_TOKENS):
        tokens = corpus.tokens[start : start + BATCH_TOKENS]
        positions.append(start + np.flatnonzero(is_label.take(tokens & ~END)))
        line_ends.append(start + np.flatnonzero(tokens >= END))
    return np.concatenate(positions), np.concatenate(line_ends)


def _parse_prefixed(blocks: StoredBlocks, prefix: str, known: Collection[Label]) -> tuple[Labelled, np.ndarray]:
    """Find the labels in the lines. Also return the places of the lines that have words but no label."""
    corpus = scan_lines(blocks, available_cores())
    keys = [str(key) for key in corpus.encoder.keys(np.arange(len(corpus.counts)))]
    is_label = np.zeros(len(keys), bool)
    if prefix:
        is_label[:] = [key.startswith(prefix) for key in keys]
    known_ids = corpus.encoder.find(list(known))
    is_label[known_ids[known_ids >= 0]] = True
    label_of_key = np.cumsum(is_label) - 1
    names: list[Label] = [keys[key_id].removeprefix(prefix) for key_id in np.flatnonzero(is_label).tolist()]

    positions, line_ends = _find_labels(corpus, is_label)
    lines = np.searchsorted(line_ends, positions)
    # A label that is repeated in a line counts once.
    pairs = np.unique(lines << _LABEL_BITS | label_of_key[corpus.tokens[positions] & ~END])
    label_ids = pairs & ((1 << _LABEL_BITS) - 1)
    bounds = np.searchsorted(pairs >> _LABEL_BITS, np.arange(len(line_ends) + 1))

    has_words = np.diff(line_ends, prepend=-1) > 1
    unlabelled = np.flatnonzero(has_words & (np.diff(bounds) == 0))
    counts = TokenCounts(corpus.counts, corpus.encoder)
    data = Labelled(blocks, label_ids, bounds, names, only_labelled=True, prefix=prefix, _token_counts=counts)
    return data, unlabelled


def _read_separated(path: PathLike, separator: str, encoding: str) -> Iterator[Batch]:
    """Read lines that are a label, the separator and a text."""
    bare_separator = separator.strip(" ") or separator
    numbers: list[int] = []
    texts: list[str] = []
    labels: list[object] = []
    for number, line in enumerate(read_lines(path, encoding, line_ends="auto"), 1):
        label, found, text = line.partition(bare_separator)
        if found:
            numbers.append(number)
            texts.append(text)
            labels.append(label)
        elif line.strip():
            problem = f"expected a label, {separator!r} and the text, but found {line[:40]!r}"
            raise FormatError(f"{name_of(path)}, line {number}: {problem}")
        if len(texts) == BLOCK_TEXTS:
            yield Batch(name_of(path), numbers, texts, labels)
            numbers = []
            texts = []
            labels = []
    yield Batch(name_of(path), numbers, texts, labels)


def _labels_in(cell: object, prefix: str, split_labels: str | None) -> list[object]:
    """Return the labels in a cell, which holds a string, a number or a list of those."""
    if isinstance(cell, str):
        parts = cell.split(split_labels) if split_labels else [cell]
        names = (part.strip().removeprefix(prefix) for part in parts)
        return [name for name in names if name]
    if isinstance(cell, list):
        return [name for item in cell for name in _labels_in(item, prefix, split_labels)]
    if isinstance(cell, int | float):
        return [] if math.isnan(cell) else [cell]
    if cell is None:
        return []
    raise TypeError(f"a label is a string or a number, not {cell!r:.60}")


def _labels_of(batch: Batch, prefix: str, split_labels: str | None) -> Iterator[list[object]]:
    for index, cell in enumerate(batch.labels):
        try:
            names = _labels_in(cell, prefix, split_labels)
        except TypeError as error:
            raise FormatError(f"{batch.place(index)}: {error}") from None
        if not names and cell != []:  # an empty list says that no label applies
            raise FormatError(f"{batch.place(index)}: the label is empty; fill it in, or remove the {batch.unit}")
        yield names


def _weights_of(batch: Batch, column: str) -> Iterator[float]:
    if len(batch) and column not in batch.others:
        others = _some_of(list(batch.others)) or "none"
        raise FormatError(f"{batch.place(0)}: there is no column of weights {column!r}; the spare ones are {others}")
    for index, cell in enumerate(batch.others.get(column, [])):
        try:
            weight = float(str(cell))
        except ValueError:
            weight = math.nan
        if not 0 <= weight < math.inf:
            raise FormatError(f"{batch.place(index)}: a weight is a number of 0 or more, not {cell!r:.60}")
        yield weight


def _from_records(
    batches: Iterable[Batch], prefix: str, split_labels: str | None, weight_column: str | None = None
) -> Labelled:
    labels: list[list[object]] = []
    weights: list[float] = []

    def blocks_of_texts() -> Iterator[bytes]:
        for batch in batches:
            labels.extend(_labels_of(batch, prefix, split_labels))
            if weight_column:
                weights.extend(_weights_of(batch, weight_column))
            yield from text_blocks(batch.texts)

    blocks = StoredBlocks(blocks_of_texts())
    data = Labelled.of_lines(blocks, _label_groups(labels))
    return data.with_weights(weights if weight_column else None)


def read_labelled(
    path: object,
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
    weight_column: str | None = None,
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
    weight_column : str, optional
        The name of a column that says how much each text counts in training, as `sample_weight` does.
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
    ValueError
        If options for plain lines and for tables are mixed.

    Examples
    --------
    >>> reviews = w2v.read_labelled("reviews.csv", text_column="review", label_column="stars")
    >>> model = w2v.Classifier().fit(reviews)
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
        if options.describes_columns or weight_column or input_format not in (None, "text") or not is_path(path):
            raise ValueError("a label separator is for plain lines; give either that or the options of a table")
        batches = _read_separated(path, label_separator, encoding)
        return _from_records(batches, label_prefix, split_labels)
    if is_path(path) and format_of(path, options) == "text":
        if split_labels:
            raise ValueError(f"{name_of(path)} has no cells of labels to split; give each label its own prefix")
        if weight_column:
            raise ValueError(f"{name_of(path)} is plain text, which has no column of weights; use a table for them")
        return read_prefixed(path, label_prefix, encoding)
    records = read_records(path, options, labelled=True, others=bool(weight_column), keep_empty=False)
    return _from_records(records, label_prefix, split_labels, weight_column)
