"""How each language's text is split into words, and how their case is folded."""

import re
import unicodedata
from dataclasses import dataclass
from enum import Enum, auto

from w2v.text import web_tokens
from w2v.text.words import CURLY_APOSTROPHE, SOFT_HYPHEN, WORD, pattern, split_words

FIRST_RULES = 1
"""Every language is split alike, at any mark. Saved models that were trained under these keep them."""
CURRENT_RULES = 2
LANGUAGES_WITH_DOTLESS_I = "tr", "az"

# What stands before an apostrophe and is a word of its own. Other words, such as aujourd'hui, stay whole.
_ELIDED = {
    "fr": "c ç d j l m n s t qu jusqu lorsqu puisqu quoiqu",
    "it": "c d l m n s t v gl un all coll dall dell nell sull quell quest anch ch com cos dov quand senz tutt mezz "
    "nessun ciascun qualcun bell buon grand sant vent trent",
    "ca": "d l m n s t",
}
_CATALAN_PRONOUN = r"(?<=\p{L})'(?=(?:l|ls|m|n|ns|s|t)$)"
# Marks that are part of a word when they stand between two letters: col·lecció, and Hebrew's abbreviations.
_INNER_MARKS = {"ca": "·", "he": '"׳״'}

_TATWEEL = "\u0640"
_ARABIC_VOWELS = range(0x064B, 0x0653)
_HEBREW_POINTS = (code for code in range(0x0591, 0x05C8) if unicodedata.category(chr(code)) == "Mn")
_LATIN_LIGATURES = map(chr, range(0xFB00, 0xFB07))
_FOLDED_TOO = str.maketrans(
    {
        "İ": "i",
        "ſ": "s",
        "µ": "μ",
        **{ligature: ligature.casefold() for ligature in _LATIN_LIGATURES},
        **dict.fromkeys([_TATWEEL, *map(chr, _ARABIC_VOWELS), *map(chr, _HEBREW_POINTS)], ""),
    }
)
"""Variants that lower case leaves apart. Arabic and Hebrew are mostly written without their vowel marks."""
CAPITAL_SIGMA = "Σ"


class Kind(Enum):
    """What a piece of text is, which decides the steps that apply to it."""

    WORD = auto()
    MARK = auto()
    NAME = auto()
    """An e-mail address, a site, a mention, a hashtag or initials. Only its case is folded."""
    VERBATIM = auto()
    """A URL or an emoji."""


Piece = tuple[str, Kind]


@dataclass(frozen=True)
class WordRules:
    """The rules for one language, in one version."""

    language: str
    version: int = CURRENT_RULES

    def fold(self, word: str) -> str:
        """Return the word with its case folded, in NFC."""
        if self.language in LANGUAGES_WITH_DOTLESS_I:
            word = word.replace("I", "ı").replace("İ", "i")
        if self.version == FIRST_RULES:
            return unicodedata.normalize("NFC", word.casefold())
        if word.isascii():
            return word.lower()
        # Unicode's own folding would misspell words: λόγοσ for λόγος, and masse for Maße.
        return unicodedata.normalize("NFC", word.translate(_FOLDED_TOO).lower())

    def pieces(self, chunk: str) -> list[Piece]:
        """Return the words, marks and web tokens of a text without white space."""
        chunk = unicodedata.normalize("NFC", chunk)
        if chunk.isalpha() and pattern(WORD).fullmatch(chunk):
            return [(chunk, Kind.WORD)]
        if self.version == FIRST_RULES:
            return list(map(_word_or_mark, split_words(chunk, marks=True)))
        chunk = chunk.replace(CURLY_APOSTROPHE, "'").replace(SOFT_HYPHEN, "")
        pieces = []
        start = 0
        for match in pattern(web_tokens.WEB_TOKEN).finditer(chunk):
            pieces += self._words_and_marks(chunk[start : match.start()])
            pieces.append(_web_piece(match))
            start = match.end()
        return pieces + self._words_and_marks(chunk[start:])

    def _words_and_marks(self, text: str) -> list[Piece]:
        if not text:
            return []
        word = WORD
        if self.language in _INNER_MARKS:
            word = rf"{WORD}(?:[{_INNER_MARKS[self.language]}]{WORD})*+"
        tokens = pattern(rf"{word}|[\p{{P}}\p{{S}}]").findall(text)
        if self.language in _ELIDED and "'" in text:
            apostrophe = pattern(self._parting_apostrophe())
            tokens = [part for token in tokens for part in apostrophe.split(token)]
        return list(map(_word_or_mark, tokens))

    def _parting_apostrophe(self) -> str:
        """Return the pattern of an apostrophe that stands between two words, as a group."""
        elided = _ELIDED[self.language].replace(" ", "|")
        after_elided = rf"(?<=(?:^|')(?:{elided}))'(?=[\p{{L}}\p{{N}}])"
        if self.language == "ca":
            return f"(?i)({after_elided}|{_CATALAN_PRONOUN})"
        return f"(?i)({after_elided})"

    def depends_on_neighbours(self, character: str) -> bool:
        """Return whether these rules may treat a character in one way here and in another way there."""
        if self.version == FIRST_RULES:
            return False
        return character in (CAPITAL_SIGMA, _TATWEEL) or web_tokens.is_sign(character)

    def binds(self, character: str) -> bool:
        """Return whether these rules may treat a mark in a way of their own when a letter or a digit follows it."""
        if self.version == FIRST_RULES:
            return False
        if character in ("'", CURLY_APOSTROPHE):
            return self.language in _ELIDED
        return character in web_tokens.URL_MARKS or character in _INNER_MARKS.get(self.language, "")


def _word_or_mark(token: str) -> Piece:
    return token, Kind.WORD if token[0].isalnum() else Kind.MARK


def _web_piece(match: re.Match[str]) -> Piece:
    if match.lastgroup == web_tokens.EMOJI:
        return web_tokens.plain_emoji(match[0]), Kind.VERBATIM
    if match.lastgroup == web_tokens.INITIALS:
        return match[0].removesuffix(".") + ".", Kind.NAME  # "U.S" is "U.S." too
    return match[0], Kind.VERBATIM if match.lastgroup == web_tokens.URL else Kind.NAME


def whole_piece(token: str) -> Piece:
    """Return what a token of the user's own tokeniser is. It is not split further."""
    token = unicodedata.normalize("NFC", token)
    match = pattern(web_tokens.WEB_TOKEN).fullmatch(token)
    if match is not None and match.lastgroup != web_tokens.INITIALS:
        return _web_piece(match)
    return token, Kind.WORD if any(map(str.isalnum, token)) else Kind.MARK
