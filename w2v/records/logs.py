"""Reading a log of interactions, and a catalogue of items, from any tables."""

import logging
import re
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from w2v.files import PathLike, is_path
from w2v.records.batches import Batch
from w2v.records.errors import AS_PLAIN_TEXT, RecordError, Remedy
from w2v.records.ids import id_text, lost_zeros
from w2v.records.lines import list_files
from w2v.records.reader import read_columns
from w2v.records.reading_options import Column, Reading
from w2v.records.times import Order, parse_order

logger = logging.getLogger(__name__)

_WORD = re.compile(r"\w+")


@dataclass(frozen=True, eq=False)
class Log:
    """The rows that have a user, an item and any order that was asked for, as they came."""

    users: np.ndarray
    """Each row's place in `user_ids`."""
    items: np.ndarray
    """Each row's place in `item_ids`."""
    order: Order | None
    user_ids: list[str]
    item_ids: list[str]
    features: np.ndarray
    """Each row's place in `feature_lists`, or -1 if it has no features."""
    feature_lists: list[list[str]]
    report: dict[str, int]
    """How many rows were read, and how many were left out for each reason."""


class _DistinctCells:
    """A column as its distinct cells and each row's place among them, so that each cell is interpreted once."""

    def __init__(self) -> None:
        self.places: dict[object, int] = {}
        self.rows = array("i")
        self._first_seen: list[tuple[Batch, int]] = []

    def add(self, cells: Sequence[object], batch: Batch) -> None:
        origin = Batch(batch.source, batch.lines, [], unit=batch.unit)
        for index, cell in enumerate(cells):
            try:
                place = self.places.get(cell)
            except TypeError:
                raise RecordError(f"{batch.place(index)}: expected one value, but found {cell!r:.60}") from None
            if place is None:
                place = len(self.places)
                self.places[cell] = place
                self._first_seen.append((origin, index))
            self.rows.append(place)

    def where(self, place: int) -> str:
        origin, index = self._first_seen[place]
        return origin.place(index)

    def as_ids(self, table_ends: list[int]) -> tuple[np.ndarray, list[str]]:
        """Each row's place among the ids, or -1, and the ids. `table_ends` has the row after each table."""
        ids: dict[str, int] = {}
        numbers = np.full(len(self.places), -1, np.int32)
        for place, cell in enumerate(self.places):
            try:
                text = id_text(cell)
            except ValueError as error:
                raise RecordError(f"{self.where(place)}: {error}") from None
            if text is not None:
                numbers[place] = ids.setdefault(text, len(ids))
        rows = numbers[self.rows]
        if len(table_ends) > 1:
            _check_zeros(np.split(rows, table_ends[:-1]), list(ids))
        return rows, list(ids)

    def as_features(self, wanted: Mapping[str, Column]) -> tuple[np.ndarray, list[list[str]]]:
        """Each row's place among the lists of features, or -1, and the lists. The cells are from `_feature_cells`."""
        lists = []
        numbers = np.full(len(self.places), -1, np.int32)
        for place, cells in enumerate(self.places):
            try:
                lists.append(_row_features(cast(tuple[object, ...], cells), wanted))
            except ValueError as error:
                raise RecordError(f"{self.where(place)}: {error}") from None
            if lists[-1]:
                numbers[place] = place
        return numbers[self.rows], lists


def _check_zeros(tables: list[np.ndarray], ids: list[str]) -> None:
    """Refuse tables of which some have kept the leading zeros of their ids, and others have lost them."""
    with_zeros: set[str] = set()
    without: set[str] = set()
    for rows in tables:
        present = {ids[place] for place in np.unique(rows[rows >= 0]).tolist()}
        if any(key.startswith("0") and key.isdecimal() and key != "0" for key in present):
            with_zeros |= present
        else:
            without |= present
    problem = lost_zeros(with_zeros, without)
    if problem:
        raise RecordError(f"the tables disagree: {problem}")


def _tables_in(tables: object) -> list[object]:
    listed = list(tables) if isinstance(tables, list | tuple) else [tables]
    if all(map(is_path, listed)):
        return list(list_files(cast(list[PathLike], listed)))
    return listed


def _batches(table: object, item: Column, others: Mapping[str, Column], options: Reading) -> Iterator[Batch]:
    """Advice about columns is put in terms of the caller's arguments."""
    try:
        yield from read_columns(table, options, {"item": item, **others})
    except RecordError as error:
        remedies = []
        for remedy in error.remedies:
            if remedy.option.endswith("_column"):
                role = remedy.option.removesuffix("_column").partition(" ")[0]
                remedies.append(Remedy("to choose the column by its name or number", role.replace("text", "item")))
            elif remedy != AS_PLAIN_TEXT:
                remedies.append(remedy)
        raise RecordError(error.problem, *remedies) from None


def read_log(
    tables: object,
    by: Column,
    item: Column,
    order: Column | None,
    options: Reading,
    day_first: bool | None,
    described: Mapping[str, Column],
) -> Log:
    """Read a table, or a list of them, in which each row says that a user met an item.

    `described` is what `feature_columns` returned, for the features that the rows themselves have.

    Raises
    ------
    RecordError
        If a column is not there, a cell cannot be understood, or no row is whole.
    """
    others = {"by": by} if order is None else {"by": by, "order": order}
    if len({item, *others.values()}) <= len(others):
        raise ValueError("by, item and order must be different columns")
    columns = {role: _DistinctCells() for role in ("item", *others)}
    descriptions = _DistinctCells()
    table_ends = []
    for table in _tables_in(tables):
        for batch in _batches(table, item, {**others, **described}, options):
            for role, cells in columns.items():
                cells.add(batch.others[role], batch)
            descriptions.add(_feature_cells(batch, described), batch)
        table_ends.append(len(columns["item"].rows))

    users, user_ids = columns["by"].as_ids(table_ends)
    items, item_ids = columns["item"].as_ids(table_ends)
    lacking = {by: users < 0, item: items < 0}
    times = None
    if order is not None:
        cells = columns["order"]
        times = parse_order(list(cells.places), day_first, cells.where)
        times = times._replace(values=times.values[cells.rows])
        lacking[order] = np.isnan(times.values)

    report = {"rows read": len(users)}
    is_whole = np.ones(len(users), bool)
    for column, is_missing in lacking.items():
        n_missing = int(np.count_nonzero(is_missing & is_whole))
        is_whole &= ~is_missing
        if n_missing and not is_whole.any():
            raise RecordError(f"no row of the log is left, since the column {column!r} is empty")
        if n_missing:
            report[f"rows without {column}"] = n_missing
            logger.warning("left out %s of %s rows, which have no %s", f"{n_missing:,}", f"{len(users):,}", column)
    if times is not None:
        times = times._replace(values=times.values[is_whole])
    features = np.full(len(users), -1, np.int32)
    feature_lists: list[list[str]] = []
    if described:
        features, feature_lists = descriptions.as_features(described)
    return Log(users[is_whole], items[is_whole], times, user_ids, item_ids, features[is_whole], feature_lists, report)


def _listed(columns: Column | Iterable[Column]) -> list[Column]:
    return [columns] if isinstance(columns, str | int) else list(columns)


def feature_columns(tags: Column | Iterable[Column], words: Column | Iterable[Column]) -> dict[str, Column]:
    """Return the columns of features, each under the name of its role."""
    wanted = {f"tags {column}": column for column in _listed(tags)}
    return wanted | {f"words {column}": column for column in _listed(words)}


def feature_words(text: str) -> list[str]:
    """Return the features that a title or the like has."""
    return _WORD.findall(text.lower())


def _feature_cells(batch: Batch, wanted: Mapping[str, Column]) -> list[tuple[object, ...]]:
    """Each row's cells in the columns of features, with tuples for lists so that they can be hashed."""
    columns = [[tuple(cell) if isinstance(cell, list) else cell for cell in batch.others[role]] for role in wanted]
    return list(zip(*columns, strict=True))


def _row_features(cells: Sequence[object], wanted: Mapping[str, Column]) -> list[str]:
    found = []
    for cell, (role, column) in zip(cells, wanted.items(), strict=True):
        values = cell if isinstance(cell, tuple) else [cell]
        texts = [text for text in map(id_text, values) if text is not None]
        if role.startswith("words"):
            found += feature_words(" ".join(texts))
        else:
            found += [f"{column}={text}" for text in texts]
    return list(dict.fromkeys(found))


def read_features(
    table: object,
    *,
    item: Column,
    tags: Column | Iterable[Column] = (),
    words: Column | Iterable[Column] = (),
    encoding: str = "utf-8",
    input_format: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    quoted: bool | None = None,
) -> dict[str, list[str]]:
    """Read the features of items from a catalogue, for `Sessions` or `add_items`.

    Parameters
    ----------
    table : path, frame, or a list of them
        A row for each item. Of an item's rows, the first that has any feature counts. For a log's own columns,
        give `tags` and `words` to `Sessions`, so that a split keeps the later rows' features out of the past.
    item : str or int
        The column of the items' ids, by its name or its number from 1.
    tags : column or list of columns, default ()
        Each of their cells, such as a brand, is one feature, spelt `column=value`. A list is several.
    words : column or list of columns, default ()
        Each word of their cells, such as a title, is a feature. Case does not matter.
    encoding : str, default "utf-8"
        The encoding of a file of text.
    input_format, delimiter, header, quoted : optional
        A file's format, what stands between its cells, whether its first row names the columns, and whether quotes
        enclose cells. Each is worked out if it is not given.

    Returns
    -------
    dict
        The features of each item that has any, such as ``{"85123A": ["Brand=Acme", "white", "heart"]}``.
    """
    wanted = feature_columns(tags, words)
    if not wanted:
        raise ValueError("name the columns of the features, as tags or as words")
    options = Reading(encoding=encoding, input_format=input_format, delimiter=delimiter, header=header, quoted=quoted)
    features: dict[str, list[str]] = {}
    for source in _tables_in(table):
        for batch in _batches(source, item, wanted, options):
            _add_features(features, batch, wanted)
    return features


def _add_features(features: dict[str, list[str]], batch: Batch, wanted: Mapping[str, Column]) -> None:
    rows = zip(batch.others["item"], _feature_cells(batch, wanted), strict=True)
    for index, (cell, cells) in enumerate(rows):
        if isinstance(cell, str) and cell in features:
            continue
        try:
            key = id_text(cell)
            found = _row_features(cells, wanted)
        except ValueError as error:
            raise RecordError(f"{batch.place(index)}: {error}") from None
        if key is not None and found:
            features.setdefault(key, found)
