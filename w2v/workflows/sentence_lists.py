"""Checking the sentences that a user gives, in any container."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING, TypeAlias, cast

import numpy as np

from w2v.records import column_texts, column_values, is_column, is_frame

if TYPE_CHECKING:
    import pandas

Sentences: TypeAlias = list[str] | list[Sequence[Hashable]]
"""All strings, or all token lists."""


def as_sentences(given: object) -> Sentences:
    """Return a list, column or one-column table of sentences as a list, in which a missing one is empty.

    Raises TypeError for anything else, and for a mixture of strings and token lists.
    """
    if type(given) is list:
        return _checked_sentences(given)
    if is_frame(given):
        given = _only_column(cast("pandas.DataFrame", given))
    if is_column(given):
        values = column_values(given)
        if any(isinstance(value, list | tuple | dict) for value in values):
            return _checked_sentences(values)
        return column_texts(given)
    if isinstance(given, Mapping):
        raise TypeError("expected a list or one column of sentences, not a dict; choose the texts, as in X['text']")
    is_text_matrix = isinstance(given, np.ndarray) and given.ndim != 1 and given.dtype.kind not in "iu"
    if isinstance(given, str | bytes) or is_text_matrix or not isinstance(given, Iterable):
        raise TypeError(f"expected a list or one column of sentences, not {given!r:.60}")
    return _checked_sentences(given)


def _only_column(table: "pandas.DataFrame") -> object:
    if len(table.columns) != 1:
        raise TypeError(f"expected one column of sentences, not {len(table.columns)}; choose it, as in X['text']")
    first = table.columns[0]  # in Arrow the column itself, and in pandas its name
    return first if is_column(first) else table[first]


def _is_missing(value: object) -> bool:
    """None, or what `tolist` leaves of a missing value in pandas: NaN or NA."""
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or type(value).__name__ == "NAType"


def _as_tokens(value: object) -> Sequence[Hashable]:
    if isinstance(value, Sequence | np.ndarray) and not isinstance(value, bytes):
        return cast(Sequence[Hashable], value)
    if isinstance(value, Iterator | Set):
        return list(value)
    if isinstance(value, Mapping):
        advice = "choose each record's text, as in [record['text'] for record in X]"
    elif is_frame(value) or is_column(value):
        advice = "give the chunks of a table one at a time, as in transform(chunk['text'])"
    else:
        advice = f"found {value!r:.60}"
    raise TypeError(f"a sentence is a string or a list of tokens, not a {type(value).__name__}; {advice}")


def _checked_sentences(values: Iterable[object]) -> Sentences:
    values = list(values)
    if set(map(type, values)) == {str}:
        return cast(list[str], values)
    sentences: list[str | Sequence[Hashable] | None] = []
    for value in values:
        if isinstance(value, str | list):
            sentences.append(value)
        elif _is_missing(value):
            sentences.append(None)
        else:
            sentences.append(_as_tokens(value))

    n_strings = sum(1 for sentence in sentences if isinstance(sentence, str))
    n_missing = sum(1 for sentence in sentences if sentence is None)
    if n_strings and n_strings + n_missing < len(sentences):
        raise TypeError("the sentences must be all strings or all token lists")
    empty = "" if n_strings else ()
    return cast(Sentences, [empty if sentence is None else sentence for sentence in sentences])


def are_strings(sentences: Sentences) -> bool:
    """Return whether the sentences are text that has yet to be tokenised."""
    return bool(sentences) and isinstance(sentences[0], str)
