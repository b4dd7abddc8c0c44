"""Finding the words of languages that are written without spaces between them."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import partial

from w2v.extras import require
from w2v.text.words import pattern

Segmenter = Callable[[str], Iterable[str]]

TRADITIONAL_CHINESE = "zh-hant"
SEGMENTED_BY_ICU = TRADITIONAL_CHINESE, "yue", "ja", "th", "lo", "km", "my"
LANGUAGES_WITHOUT_SEGMENTER = {"bo": "Tibetan", "dz": "Dzongkha", "ii": "Yi", "shn": "Shan", "nod": "Northern Thai"}
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Line_Break=Complex_Context}"
"""The inside of a pattern's class for the characters that a segmenter takes. U+30FC lengthens a Japanese vowel."""
_OTHER_WIDTH = "[０-９Ａ-Ｚａ-ｚ＃＠ｦ-ﾟ]+"
_CHINESE_OR_JAPANESE = r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc]"
_WRAP = rf"(?<={_CHINESE_OR_JAPANESE})[^\S\n]*+\n[^\S\n]*+(?={_CHINESE_OR_JAPANESE})"
# A short run after # or @ is a hashtag or a mention, unless the sign closes one, as in Weibo's #topic#.
_NAME_OR_RUN = rf"(?P<name>(?<!\w)[#@][{UNSPACED}]{{1,12}}+(?!\w))|[{UNSPACED}]+"


def segmenter(language: str) -> Segmenter | None:
    """Return what splits a run of `UNSPACED` characters into words, or None if the language is written with spaces.

    Raises
    ------
    ImportError
        If the library is not installed.
    ValueError
        If the language needs a segmenter, and there is none.
    """
    if language == "zh":  # jieba knows more names and compounds than ICU, but only in simplified characters
        return require("rjieba", "segment").cut
    if language in SEGMENTED_BY_ICU:
        return partial(require("icu4py.breakers", "segment").WordBreaker, locale=language)
    if language in LANGUAGES_WITHOUT_SEGMENTER:
        raise ValueError(
            f"{LANGUAGES_WITHOUT_SEGMENTER[language]} has no spaces between its words, and w2v cannot find them; "
            "give your own tokeniser with --tokenizer or tokenizer=, or put spaces between the words first"
        )
    return None


def unwrapped(text: str) -> str:
    """Return the text without single line breaks between Chinese or Japanese letters, which may be inside a word."""
    return pattern(_WRAP).sub("", text) if "\n" in text else text


def with_spaces(text: str, segment: Segmenter) -> str:
    """Return the text with spaces around each of its `UNSPACED` words, and with letters and digits of usual width."""

    def spaced(match: re.Match[str]) -> str:
        if match["name"]:
            return f" {match[0]} "
        return f" {' '.join(segment(match[0]))} "

    text = pattern(_OTHER_WIDTH).sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return pattern(_NAME_OR_RUN).sub(spaced, unicodedata.normalize("NFC", unwrapped(text)))
