"""Splitting text into words, in any script that puts spaces between them."""

import re
from collections.abc import Container
from functools import cache
from typing import cast

CURLY_APOSTROPHE = "\u2019"
SOFT_HYPHEN = "\xad"
# Letters, digits and combining marks; joined by an apostrophe, a hyphen or a joiner, and digits by a point or comma.
WORD = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*+(?:(?:['\-_\u200c\u200d]|(?<=\d)[.,](?=\d))[\p{L}\p{N}\p{M}]++)*+"
_WORD_OR_MARK = rf"{WORD}|[\p{{P}}\p{{S}}]"


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compile a pattern with Unicode's classes, which `re` lacks."""
    import regex  # deferred, to keep start-up short

    return cast(re.Pattern[str], regex.compile(source))  # it has the same methods


def split_words(text: str, marks: Container[str] | bool = False) -> list[str]:
    """Split a text into words, in any script that puts spaces between them.

    Parameters
    ----------
    text : str
        The text.
    marks : bool or container of str, default False
        The punctuation marks and symbols to keep as tokens of their own: all, none, or those given.

    Returns
    -------
    list of str
        The words in their own case. `don't`, `well-known` and `3.50` are each one word.

    Examples
    --------
    >>> split_words("Well, it's 3.50!", marks="!")
    ['Well', "it's", '3.50', '!']
    """
    text = text.replace(CURLY_APOSTROPHE, "'").replace(SOFT_HYPHEN, "")
    if isinstance(marks, bool):
        return pattern(_WORD_OR_MARK if marks else WORD).findall(text)
    return [token for token in pattern(_WORD_OR_MARK).findall(text) if token[0].isalnum() or token in marks]
