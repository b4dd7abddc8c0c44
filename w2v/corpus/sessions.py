"""A log of interactions as a corpus."""

import copy
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeAlias

import numpy as np

from w2v.corpus._encoder import from_keys
from w2v.corpus.aliases import Key
from w2v.corpus.collecting import Pruning
from w2v.corpus.encoded import END, Corpus
from w2v.corpus.protocol import Source
from w2v.records import Column, Reading
from w2v.records.ids import id_text, lost_zeros
from w2v.records.logs import feature_columns, read_log
from w2v.records.times import Duration, Moment, moment_text, parse_gap, parse_moment

Features: TypeAlias = Mapping[Key, Iterable[str]]
"""The features of each item."""

OTHER_TIMES = "rows from other times"
HELD_OUT_SHARE = 0.1


def feature_lists(features: Features) -> dict[Key, list[str]]:
    """Return each item's distinct features. A single string is one feature."""
    lists = {}
    for key, given in features.items():
        names = [given] if isinstance(given, str) else given
        if not isinstance(names, Iterable):
            raise TypeError(f"the features of {key!r} must be a string or a list of strings, not {given!r:.60}")
        lists[key] = list(dict.fromkeys(map(str, names)))
    return lists


class Sessions(Source):
    """The sessions in a log of interactions, such as a shop's orders. Each is a list of items, the earliest first.

    The log is read at once. Ids become text, so that 71053, 71053.0 and "71053" are one item, and "007" keeps its
    zeros. Rows that lack a cell are left out, with a warning. An item that follows itself counts once.

    Parameters
    ----------
    table : path, frame, or a list of them
        CSV, TSV, JSON Lines, Parquet or Arrow files, folders of them, or pandas or Arrow frames. A session may go on
        in another file, and the rows may be in any order.
    by : str or int
        The column that says whose row it is, such as an invoice, a visit or a customer: its name, or its number from 1.
    item : str or int
        The column of the items.
    order : str or int, optional
        The column of times or numbers to sort by. Times are dates in any usual form, or seconds, milliseconds,
        microseconds or nanoseconds since 1970. Without it, and among equal times, rows stay as they came.
    gap : str, timedelta or float, optional
        A longer pause ends a session: "30m", "2h", "7d", or a number of seconds.
    features : mapping, optional
        Each item's features, as from `read_features`. A model learns them too, and so has vectors for items that
        nobody has bought.
    tags, words : column or list of columns, default ()
        The log's own columns of features, as in `read_features`. Each part of a split has only those of its own rows.
    remember : bool, default False
        Let a model that trains on these sessions keep a sample of them, for `update` to replay. Whoever has its file
        or its pickle can then read them, so this is only for models that stay private.
    day_first : bool, optional
        Whether 01/02/2024 is in February. It is needed only if no date in the log shows that.
    encoding : str, default "utf-8"
        The encoding of files of text.
    input_format, delimiter, header, quoted : optional
        The files' format, what stands between their cells, whether their first row names the columns, and whether
        quotes enclose cells. Each is worked out if it is not given.

    Raises
    ------
    RecordError
        If a column is not there, or a cell cannot be understood or could mean two things.

    Examples
    --------
    >>> sessions = w2v.Sessions("clicks.csv", by="user", item="sku", order="time", gap="30m")  # doctest: +SKIP
    >>> w2v.train(sessions).recommend(["85123A", "71053"])  # doctest: +SKIP
    """

    remember: bool
    """Whether a model may keep a sample of the sessions."""
    day_first: bool | None
    """Whether the dates start with the day, if that was given or some date shows it."""

    def __init__(
        self,
        table: object,
        *,
        by: Column,
        item: Column,
        order: Column | None = None,
        gap: Duration | None = None,
        features: Features | None = None,
        tags: Column | Iterable[Column] = (),
        words: Column | Iterable[Column] = (),
        remember: bool = False,
        day_first: bool | None = None,
        encoding: str = "utf-8",
        input_format: str | None = None,
        delimiter: str | None = None,
        header: bool | None = None,
        quoted: bool | None = None,
    ) -> None:
        if gap is not None and order is None:
            raise ValueError("a gap needs the order: the column of times")
        options = Reading(
            encoding=encoding, input_format=input_format, delimiter=delimiter, header=header, quoted=quoted
        )
        log = read_log(table, by, item, order, options, day_first, feature_columns(tags, words))
        self._user_ids = log.user_ids
        self._item_ids = log.item_ids
        self._report = log.report
        self.remember = remember
        self.day_first = None if log.order is None else log.order.day_first
        self._has_order = log.order is not None
        self._are_times = log.order is not None and log.order.are_times
        self._catalogue = _features_by_id(features or {}, log.item_ids)
        self._feature_lists = log.feature_lists

        times = np.zeros(len(log.users)) if log.order is None else log.order.values
        by_user = np.lexsort((times, log.users))
        users = log.users[by_user]
        times = times[by_user]
        starts_session = np.diff(users, prepend=-1) != 0
        if gap is not None:
            starts_session[1:] |= np.diff(times) > parse_gap(gap, self._are_times)

        # Sessions are numbered by when they start, and then by their first row in the log.
        first_rows = np.flatnonzero(starts_session)
        numbers = np.empty(len(first_rows), np.int32)
        numbers[np.lexsort((by_user[first_rows], times[first_rows]))] = np.arange(len(first_rows))
        sessions = numbers[np.cumsum(starts_session) - 1]
        in_time = np.argsort(sessions, kind="stable")
        self._sessions = sessions[in_time]
        self._users = users[in_time]
        self._times = times[in_time]
        self._items = log.items[by_user[in_time]]
        self._row_features = log.features[by_user[in_time]]

    def _part(self, is_kept: np.ndarray) -> "Sessions":
        part = copy.copy(self)
        part._sessions = self._sessions[is_kept]
        part._users = self._users[is_kept]
        part._times = self._times[is_kept]
        part._items = self._items[is_kept]
        part._row_features = self._row_features[is_kept]
        return part

    def _period_part(self, is_kept: np.ndarray) -> "Sessions":
        """Return the rows of one period, with a report that counts the others."""
        part = self._part(is_kept)
        n_others = self._report.get(OTHER_TIMES, 0) + int(np.count_nonzero(~is_kept))
        if n_others:
            part._report = self._report | {OTHER_TIMES: n_others}
        return part

    def _first_rows(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self._sessions, prepend=-1))

    def __len__(self) -> int:
        return len(self._first_rows())

    def __repr__(self) -> str:
        return f"Sessions<{len(self)} sessions, {len(self._items)} rows>"

    def __iter__(self) -> Iterator[list[Key]]:
        return iter(self.encode(1))

    @property
    def features(self) -> dict[Key, list[str]]:
        """Each item's features: those that were given, or else those of its first row here that has any."""
        rows = np.flatnonzero(self._row_features >= 0)
        items, first_places = np.unique(self._items[rows], return_index=True)
        pairs = zip(items.tolist(), self._row_features[rows[first_places]].tolist(), strict=True)
        logged: dict[Key, list[str]] = {self._item_ids[item]: self._feature_lists[place] for item, place in pairs}
        return logged | self._catalogue

    @property
    def owners(self) -> list[str]:
        """For each session, its id in the column `by`."""
        return [self._user_ids[user] for user in self._users[self._first_rows()].tolist()]

    @property
    def report(self) -> Mapping[str, int]:
        """How many rows were read, how many were left out for each reason, and the number of sessions."""
        return self._report | {"sessions": len(self)}

    @property
    def period(self) -> tuple[float, float] | None:
        """The first and the last value of the order, with times as seconds since 1970. None if there is none."""
        if not self._has_order or not len(self._times):
            return None
        return float(self._times.min()), float(self._times.max())

    @property
    def has_times(self) -> bool:
        """Whether the order is one of times. Plain numbers may only be places within each session."""
        return self._are_times

    def split(self, at: Moment | None = None) -> tuple["Sessions", "Sessions"]:
        """Return the rows before a time, and those from then on. A session that spans that time is cut in two.

        Parameters
        ----------
        at : str, date, datetime or float, optional
            Such as "2024-03-31". Unless it has a zone, it is on the log's clock, which is UTC if the log's times have
            zones. By default it is when the last tenth of the sessions starts.

        Raises
        ------
        ValueError
            If the log has no order, or one of the parts would be empty.
        """
        period = self.period
        if period is None:
            raise ValueError("a split by time needs a log with rows, and its order: the column of times")
        if at is None:
            starts = self._times[self._first_rows()]
            cut = float(np.quantile(starts, 1 - HELD_OUT_SHARE, method="higher"))
        else:
            cut = parse_moment(at, self._are_times, self.day_first)
        first, last = period
        if not first < cut <= last:
            raise ValueError(
                f"a split at {moment_text(cut)} leaves one side empty, since the log runs from {moment_text(first)} to "
                f"{moment_text(last)}; the order must be a time, and not a place within the session"
            )
        return self._period_part(self._times < cut), self._period_part(self._times >= cut)

    def after(self, value: float) -> "Sessions":
        """Return the rows that are later than a point in the order.

        Parameters
        ----------
        value : float
            As in `period`, or in a model's `trained_until`.
        """
        return self._period_part(self._times > value)

    def until(self, value: float) -> "Sessions":
        """Return the rows up to and including a point in the order.

        Parameters
        ----------
        value : float
            As in `period`, or in a model's `trained_until`.
        """
        return self._period_part(self._times <= value)

    def encode(self, threads: int, pruning: Pruning | None = None) -> Corpus:
        is_step = (np.diff(self._sessions, prepend=-1) != 0) | (np.diff(self._items, prepend=-1) != 0)
        items = self._items[is_step]
        first_places = np.full(len(self._item_ids), len(items))
        np.minimum.at(first_places, items, np.arange(len(items)))
        by_appearance = items[np.sort(first_places[first_places < len(items)])]
        numbers = np.zeros(len(self._item_ids), np.uint32)
        numbers[by_appearance] = np.arange(len(by_appearance))
        tokens = numbers[items]
        tokens[np.diff(self._sessions[is_step], append=-1) != 0] |= END
        return Corpus.of(tokens, from_keys([self._item_ids[item] for item in by_appearance.tolist()]))

    def fingerprint(self) -> object:
        return self

    def shard(self, rank: int, ranks: int) -> "Sessions":
        return self._part(self._sessions % ranks == rank)


def refuse_sessions(corpus: object, taker: str) -> None:
    """Raise TypeError if the corpus is `Sessions`, of which `taker` could keep only the items."""
    if isinstance(corpus, Sessions):
        raise TypeError(
            f"{taker} would lose the times and features of Sessions; train on them as they are, since they have been "
            "read already, or pass list(sessions) for their items alone"
        )


def _features_by_id(features: Features, item_ids: list[str]) -> dict[Key, list[str]]:
    by_id: dict[Hashable, list[str]] = {id_text(key): names for key, names in feature_lists(features).items()}
    by_id.pop(None, None)
    problem = lost_zeros(by_id, set(item_ids))
    if problem:
        raise ValueError(f"the features and the log disagree: {problem}")
    return by_id
