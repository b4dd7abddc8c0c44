"""Reading a column that puts rows in order: times in the ways that exports write them, or plain numbers."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import NamedTuple, TypeAlias

import numpy as np

from w2v.records.errors import RecordError, Remedy
from w2v.records.ids import MISSING

Moment: TypeAlias = str | float | date | np.datetime64
Duration: TypeAlias = str | float | timedelta | np.timedelta64

DAY_FIRST = Remedy("if the day comes first", "day_first", True)
MONTH_FIRST = Remedy("if the month comes first", "day_first", False)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
UNIT_SECONDS = {"s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
UNIT_SECONDS |= {"d": 86_400, "day": 86_400, "w": 604_800, "week": 604_800}
EPOCH = datetime(1970, 1, 1)
EPOCH_UNITS = (1, 1e3, 1e6, 1e9)
EPOCH_RANGE = (6e8, 4.1e9)
"""A number that is from 1989 to 2099 in seconds, or in thousandths, millionths or billionths of them, is a time."""
FIRST_SHORT_YEAR = 69
"""Years of two digits run from 1969, as in POSIX."""

_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?")
_COMPACT = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])(?:T?([01]\d|2[0-3])([0-5]\d)([0-5]\d))?")
_DURATION = re.compile(r"(\d+(?:\.\d+)?) *([a-z]+?)s?")
_TIME = re.compile(
    r"""(?P<first>\d{4}|\d\d?|[a-z]{3,9}) (?P<mark>[-/.\ ])\ ? (?P<second>\d\d?|[a-z]{3,9}) [-/.,\ ]\ ?
    (?P<third>\d{4}|\d\d?)
    (?: [t,:\ ]\ * (?P<hour>\d\d?) : (?P<minute>\d\d) (?: : (?P<seconds>\d\d (?:[.,]\d+)?) )? \s* (?P<half>[ap]m)?
        \ * (?P<zone> z | utc | gmt | (?:utc|gmt)? (?P<sign>[-+]) (?P<zone_hours>\d\d?) :? (?P<zone_minutes>\d\d)? )?
        (?:\ utc)? )?""",
    re.VERBOSE,
)


class Order(NamedTuple):
    """A number for each value of a column, or NaN for one that is missing."""

    values: np.ndarray
    are_times: bool
    """Whether they are seconds since 1970. A time with a zone is in UTC, and one without is taken as it stands."""
    day_first: bool | None
    """Whether the dates start with the day, if that was given or some date shows it."""


def parse_order(cells: Sequence[object], day_first: bool | None, place: Callable[[int], str]) -> Order:
    """Return the numbers by which these cells sort. `place` says where a cell is, given its index.

    Raises
    ------
    RecordError
        If a cell is no time or number, the cells are not of one kind, or days cannot be told from months.
    """
    parsed = [_recognised(cell, with_compact_dates=True) for cell in cells]
    has_numbers = any(isinstance(value, float) for value in parsed)
    if has_numbers and any(isinstance(value, re.Match) for value in parsed):  # 20240331 may be just one more of them
        parsed = [_recognised(cell, with_compact_dates=False) for cell in cells]
    if day_first is None:
        day_first = _find_day_first(parsed, place)
    values = np.full(len(cells), np.nan)
    first_of_kind: dict[str, int] = {}
    numbers = []
    for index, value in enumerate(parsed):
        if value is None:
            continue
        if isinstance(value, float):
            values[index] = value
            numbers.append(index)
            continue
        try:
            moment = _as_datetime(value, day_first is not False)
        except ValueError as error:
            raise RecordError(f"{place(index)}: cannot read {cells[index]!r:.60} as a time ({error})") from None
        first_of_kind.setdefault("without a zone" if moment.tzinfo is None else "with a zone", index)
        values[index] = moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()

    seconds = _epoch_seconds(values[numbers])
    are_times = not np.isnan(seconds).any()
    if not are_times and (first_of_kind or np.isnan(seconds).mean() < 1 / 2):
        odd = numbers[int(np.isnan(seconds).argmax())]
        raise RecordError(f"{place(odd)}: {cells[odd]!r:.60} is a plain number among times; mend or empty that cell")
    if are_times and numbers:
        values[numbers] = seconds
        first_of_kind.setdefault("with a zone", numbers[0])
    if len(first_of_kind) > 1:
        examples = [f"{cells[index]!r:.60} ({place(index)}) is a time {kind}" for kind, index in first_of_kind.items()]
        raise RecordError(f"{' but '.join(examples)}, so their order is unknown; export all times in one way")
    return Order(values, are_times, day_first)


def _recognised(cell: object, with_compact_dates: bool) -> object:
    """A float, a date or datetime, a match of `_TIME`, None if the cell is missing, or else the cell itself."""
    if cell is None or isinstance(cell, date):
        return cell
    if isinstance(cell, np.datetime64):
        return cell.astype("datetime64[us]").item()
    if isinstance(cell, float | np.floating | Decimal):
        cell = np.format_float_positional(float(cell), trim="-")
    text = str(cell).strip()
    if text in MISSING:
        return None
    compact = _COMPACT.fullmatch(text.removesuffix(".0"))
    if compact and with_compact_dates:
        text = "{}-{}-{} {}:{}:{}".format(*compact.groups("00"))
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    return _TIME.fullmatch(text.lower()) or cell


def _has_year_last(found: re.Match[str]) -> bool:
    """Whether the date starts with a day and a month as numbers, in either order."""
    return found["first"].isdecimal() and len(found["first"]) <= 2 and found["second"].isdecimal()


def _find_day_first(parsed: list[object], place: Callable[[int], str]) -> bool | None:
    """A number over 12 shows which is the day. None if no date needs that, as 1.2.2024 is in February everywhere."""
    evidence: dict[bool, str] = {}
    doubt = None
    for index, found in enumerate(parsed):
        if not isinstance(found, re.Match) or not _has_year_last(found):
            continue
        first = int(found["first"])
        second = int(found["second"])
        if max(first, second) > len(MONTHS):
            if (first > second) not in evidence:
                evidence[first > second] = f"{found[0]!r} ({place(index)})"
        elif doubt is None and first != second and found["mark"] != ".":
            doubt = f"{place(index)}: nothing shows whether {found[0]!r} starts with the day or the month"
    if len(evidence) > 1:
        raise RecordError(
            f"{evidence[True]} starts with the day but {evidence[False]} with the month; export all dates in one way"
        )
    if not evidence and doubt is not None:
        raise RecordError(doubt, DAY_FIRST, MONTH_FIRST)
    return next(iter(evidence), None)


def _as_datetime(value: object, day_first: bool) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if not isinstance(value, re.Match):
        raise ValueError("expected a number, or a date such as 2024-03-31 18:05 with any zone as Z or +02:00")

    hour = int(value["hour"] or 0)
    if value["half"]:
        hour %= 12
    if value["half"] == "pm":
        hour += 12
    zone = None
    if value["zone"]:
        offset = timedelta(hours=int(value["zone_hours"] or 0), minutes=int(value["zone_minutes"] or 0))
        zone = timezone(-offset if value["sign"] == "-" else offset)
    start = datetime(*_calendar_day(value, day_first), hour, int(value["minute"] or 0), tzinfo=zone)
    return start + timedelta(seconds=float((value["seconds"] or "0").replace(",", ".")))


def _calendar_day(found: re.Match[str], day_first: bool) -> tuple[int, int, int]:
    first, second, third = found.group("first", "second", "third")
    if first.isdecimal() and len(first) == 4:
        year, month, day = first, second, third
    elif first.isalpha() or (second.isdecimal() and not day_first):
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    if month.isalpha() and month[:3] not in MONTHS:
        raise ValueError(f"{month!r} is not the English name of a month")
    month_number = int(month) if month.isdecimal() else MONTHS.index(month[:3]) + 1
    year_number = int(year)
    if len(year) <= 2:
        year_number += 1900 if year_number >= FIRST_SHORT_YEAR else 2000
    return year_number, month_number, int(day)


def _epoch_seconds(numbers: np.ndarray) -> np.ndarray:
    """Each number as seconds since 1970, or NaN if it is no such time in any unit."""
    seconds = np.full(len(numbers), np.nan)
    earliest, latest = EPOCH_RANGE
    for unit in EPOCH_UNITS:
        scaled = numbers / unit
        fits = (earliest <= scaled) & (scaled < latest)
        seconds[fits] = scaled[fits]
    return seconds


def parse_moment(moment: Moment, are_times: bool, day_first: bool | None) -> float:
    """Return a point in a log's order, as `parse_order` would give it."""
    parsed = parse_order([moment], day_first, lambda _index: "the time to split at")
    if math.isnan(parsed.values[0]) or parsed.are_times != are_times:
        kind = "times, such as 2024-03-31" if are_times else "plain numbers"
        raise ValueError(f"cannot split at {moment!r}, since the log is ordered by {kind}")
    return float(parsed.values[0])


def parse_gap(gap: Duration, are_times: bool) -> float:
    """Return a gap in seconds. If the log is ordered by plain numbers, it must be one too."""
    if isinstance(gap, np.timedelta64):
        gap = timedelta(seconds=float(gap / np.timedelta64(1, "s")))
    text = f"{gap.total_seconds():f}s" if isinstance(gap, timedelta) else str(gap).strip().lower()
    if _NUMBER.fullmatch(text) and not text.startswith("-"):
        return float(text.replace(",", "."))
    found = _DURATION.fullmatch(text)
    if not found or found[2] not in UNIT_SECONDS or text.removeprefix(found[1]).strip() == "ms":
        raise ValueError(f"the gap must be a length of time such as 90s, 30m, 2h or 7d, not {gap!r}")
    if not are_times:
        raise ValueError(f"the log is ordered by plain numbers, not times, so give the gap in their unit, not as {gap}")
    return float(found[1]) * UNIT_SECONDS[found[2]]


def moment_text(value: float) -> str:
    """Return a point in a log's order as users would write it."""
    earliest, latest = EPOCH_RANGE
    if earliest <= value < latest:
        return str(EPOCH + timedelta(seconds=value))
    return f"{value:.15g}"
