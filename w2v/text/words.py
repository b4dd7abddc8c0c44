"""Splitting text into words, in any script that puts spaces between them."""

from collections.abc import Container
from functools import cache
from typing import Any

# Letters, digits and combining marks; joined by an apostrophe, a hyphen or a joiner, and digits by a point or comma.
_WORD = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*+(?:(?:['\-_\u200c\u200d]|(?<=\d)[.,](?=\d))[\p{L}\p{N}\p{M}]++)*+"
_WORD_OR_MARK = rf"{_WORD}|[\p{{P}}\p{{S}}]"


@cache
def pattern(source: str) -> Any:
    """With Unicode's classes, which `re` lacks. The import waits until then, to keep start-up short."""
    import regex

    return regex.compile(source)


def visible(key: object) -> str:
    """The key as text on one line, with escapes for its control characters."""
    text = str(key)
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() or c in "\u200c\u200d" else ascii(c)[1:-1] for c in text)
    )


def split_words(text: str, marks: Container[str] | bool = False) -> list[str]:
    """The words, and of the punctuation marks and symbols those in `marks`, or all or none."""
    text = text.replace("\u2019", "'").replace("\xad", "")
    if isinstance(marks, bool):
        return pattern(_WORD_OR_MARK if marks else _WORD).findall(text)
    return [token for token in pattern(_WORD_OR_MARK).findall(text) if token[0].isalnum() or token in marks]
