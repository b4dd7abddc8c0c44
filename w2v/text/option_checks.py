"""Checking the options of a preparation that are lists, and putting each in the one form that is saved."""

import unicodedata
from collections.abc import Iterable
from itertools import chain

from w2v.corpus.joining import PhrasePass
from w2v.text.word_rules import WordRules
from w2v.text.word_steps import usual_stop_words
from w2v.text.words import pattern, split_words


def checked_stop_words(given: bool | Iterable[str], rules: WordRules) -> tuple[str, ...]:
    """Return the list itself, so that a saved model does not depend on a library's version."""
    if isinstance(given, str):
        raise TypeError("stop_words is True, for the language's list, or a list of words")
    if not given:
        return ()
    entries = usual_stop_words(rules.language) if given is True else given
    words = set()
    for entry in entries:
        for word in split_words(unicodedata.normalize("NFC", entry)):
            words.add(rules.fold(word))
    return tuple(sorted(words))


def checked_scripts(given: str | Iterable[str]) -> tuple[str, ...]:
    """Return the names of the scripts, each of which Unicode knows."""
    scripts = (given,) if isinstance(given, str) else tuple(given)
    unknown = [script for script in scripts if not _is_script(script)]
    if unknown:
        raise ValueError(f"{unknown[0]!r} is not one of Unicode's scripts, such as Latin, Cyrillic or Greek")
    return scripts


def _is_script(name: str) -> bool:
    import regex  # deferred, to keep start-up short

    if not name.replace("_", "").isalpha():
        return False
    try:
        pattern(rf"\p{{Script={name}}}")
    except regex.error:
        return False
    return True


def checked_pass(plain: tuple[str, Iterable[str], Iterable[Iterable[str]]]) -> PhrasePass:
    """Return a pass of phrases, from itself or from the lists that a file holds."""
    if isinstance(plain, PhrasePass):
        return plain
    delimiter, connectors, phrases = plain
    checked = PhrasePass(delimiter, tuple(connectors), tuple(map(tuple, phrases)))
    strings = [delimiter, *checked.connectors, *chain.from_iterable(checked.phrases)]
    if not all(isinstance(string, str) for string in strings) or any(len(words) < 2 for words in checked.phrases):
        raise ValueError("each phrase must be two or more words, and they and the delimiter must be strings")
    return checked
