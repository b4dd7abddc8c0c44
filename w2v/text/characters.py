"""What each character does, for the compiled splitter. It is found by trying the rules in Python on the character."""

import unicodedata
from functools import cache, lru_cache, partial

from w2v.text import _splitter
from w2v.text._splitter import Splitter
from w2v.text.sentences import may_end_sentence
from w2v.text.word_rules import WordRules
from w2v.text.words import SOFT_HYPHEN, split_words

HANGUL_JAMO = range(0x1100, 0x1200)
LAST_OF_BASIC_PLANE = 0xFFFF


@lru_cache(maxsize=8)
def word_splitter(rules: WordRules, *, sentences: bool, fold_case: bool, punctuation: bool) -> Splitter:
    """Return the splitter into words for these options of `Preparation`."""
    return Splitter(partial(_describe, rules, sentences, fold_case, punctuation))


@cache
def asking_splitter() -> Splitter:
    """Return the splitter that asks Python for the tokens of every chunk, as steps such as stemming need."""
    return Splitter(_describe_as_irregular)


def _describe_as_irregular(character: str) -> tuple[int, bytes]:
    if character.isspace():
        return _splitter.OTHER_SPACE, b""
    if unicodedata.category(character) == "Cs":
        return _splitter.UNDECIDED, b""
    return _splitter.IRREGULAR, b""


def _describe(
    rules: WordRules, sentences: bool, fold_case: bool, punctuation: bool, character: str
) -> tuple[int, bytes]:
    if unicodedata.category(character) == "Cs":
        return _splitter.UNDECIDED, b""
    flags = 0
    if sentences and may_end_sentence(character, rules.language):
        flags |= _splitter.MAY_END
    if character.isspace():
        if character != " ":
            flags |= _splitter.OTHER_SPACE
        return flags, b""
    if _depends_on_neighbours(character) or rules.depends_on_neighbours(character):
        return flags | _splitter.IRREGULAR, b""
    if rules.binds(character):
        flags |= _splitter.BINDS

    tokens = split_words(character, marks=True)
    spelling = tokens[0] if tokens else character
    is_letter = _is_one_word(character)
    if is_letter != character.isalnum():  # the regex library may know a later Unicode than Python does
        return flags | _splitter.IRREGULAR, b""
    if is_letter:
        flags |= _splitter.LETTER
        if _is_one_word(f"{character}.{character}"):
            flags |= _splitter.DIGIT
        if fold_case:
            spelling = rules.fold(character)
        if spelling != character:
            flags |= _splitter.FOLDED
        return flags, spelling.encode()

    if tokens:
        flags |= _splitter.KEPT_MARK if punctuation else _splitter.REMOVED_MARK
    if _is_one_word(f"a{character}a"):
        flags |= _splitter.JOINS_LETTERS
    elif _is_one_word(f"1{character}1"):
        flags |= _splitter.JOINS_DIGITS
    return flags, spelling.encode()


def _is_one_word(text: str) -> bool:
    return len(split_words(text)) == 1


def _depends_on_neighbours(character: str) -> bool:
    """Return True for what normalisation may change or combine with another character, and for what is not text."""
    category = unicodedata.category(character)
    if category.startswith("M") or category == "Cn" or character == SOFT_HYPHEN:
        return True
    if ord(character) in HANGUL_JAMO or (ord(character) > LAST_OF_BASIC_PLANE and character.isalpha()):
        return True
    return not unicodedata.is_normalized("NFC", character)
