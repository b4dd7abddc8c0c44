"""From what a user typed to a key."""

import difflib
from typing import Any

WORDS_COMPARED = 200_000


def typed_key(wv: Any, text: str) -> Any:
    """The key that the text spells, as it is, as an integer or once prepared. Otherwise the text."""
    if text in wv.key_to_index:
        return text
    if text.removeprefix("-").isdecimal() and len(text) < 20 and int(text) in wv.key_to_index:
        return int(text)
    key = wv.prepared_key(text)
    return key if key in wv.key_to_index else text


def near_spellings(wv: Any, word: str, count: int = 3) -> list[str]:
    cased = [
        form
        for form in (word.lower(), word.capitalize(), word.upper(), "_".join(word.split()))
        if form in wv.key_to_index
    ]
    known = [key for key in wv.index_to_key[:WORDS_COMPARED] if isinstance(key, str) and abs(len(key) - len(word)) <= 2]
    matches = difflib.get_close_matches(word.lower(), known, 4 * count, 0.7) if len(word) < 100 else []
    matches.sort(
        key=lambda key: (-round(difflib.SequenceMatcher(None, word.lower(), key).ratio(), 1), wv.get_index(key))
    )
    return list(dict.fromkeys(cased + matches))[:count]


def not_known(wv: Any, word: Any) -> str:
    near = near_spellings(wv, word) if isinstance(word, str) else []
    return f"{word!r:.80} is not in the vocabulary" + (
        f"; did you mean {' or '.join(map(repr, near))}?" if near else ""
    )
