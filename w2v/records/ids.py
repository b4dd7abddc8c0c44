"""The ids of users and items. They are text, whichever type a table has stored them as."""

import math
import re
from collections.abc import Collection
from decimal import Decimal

import numpy as np

MISSING = frozenset({"", "NULL", "null", "NaN", "nan", "NA", "N/A", "#N/A", "<NA>", "NaT", "None", r"\N", "(not set)"})
"""What databases, pandas, R, spreadsheets and web analytics write for a missing value."""
_WHOLE_FLOAT = re.compile(r"-?\d+\.0")
_ROUNDED = re.compile(r"\d[.,]\d+[Ee]\+\d\d|\dE\+\d\d")


def id_text(value: object) -> str | None:
    """Return the one form of an id, or None if it is missing. 17850, 17850.0 and "17850.0" are all "17850".

    Raises
    ------
    ValueError
        If the id has lost digits, or is a collection.
    """
    if value is None:
        return None
    if isinstance(value, float | np.floating):
        return _float_text(value)
    if isinstance(value, Decimal) and value.is_finite() and value == value.to_integral_value():
        return str(int(value))
    if isinstance(value, list | tuple | dict | set | np.ndarray):
        raise ValueError(f"expected one id, but found {value!r:.60}")
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    text = text.strip()
    if text in MISSING:
        return None
    if _WHOLE_FLOAT.fullmatch(text):
        return text.removesuffix(".0")
    if _ROUNDED.fullmatch(text):
        raise _lost_digits(text)
    return text


def _float_text(value: float | np.floating) -> str | None:
    if math.isnan(value):
        return None
    if not float(value).is_integer():
        return str(value)
    if abs(np.spacing(value)) > 1:
        raise _lost_digits(value)
    return str(int(value))


def _lost_digits(value: object) -> ValueError:
    return ValueError(
        f"the id {value} was stored as a floating-point number, as spreadsheets do, and has lost digits; "
        "export or read that column as text"
    )


def lost_zeros(ids: Collection[object], others: Collection[object]) -> str | None:
    """Return a message if one collection has ids with leading zeros, and the other has them only without."""
    padded = _padded(ids)
    other_padded = _padded(others)
    if padded and other_padded:
        return None
    with_zeros, without = (ids, others) if padded else (others, ids)
    for key in padded or other_padded:
        bare = key.lstrip("0") or "0"
        if bare in without and bare not in with_zeros:
            return (
                f"the id {key!r} is also spelt {bare!r}, as happens when ids are read as numbers or saved by a "
                "spreadsheet; export or read them as text everywhere"
            )
    return None


def _padded(ids: Collection[object]) -> list[str]:
    return [key for key in ids if isinstance(key, str) and key.startswith("0") and len(key) > 1 and key.isdecimal()]
