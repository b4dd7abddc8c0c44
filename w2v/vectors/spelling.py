"""From what a user typed to a key."""

import difflib

from w2v.vectors.keys import Key
from w2v.vectors.store import VectorStore

KEYS_COMPARED = 200_000
LONGEST_WORD = 100
MAX_DIGITS = 19
MAX_LENGTH_DIFFERENCE = 2
MIN_LIKENESS = 0.7
CANDIDATES_PER_SUGGESTION = 4


def typed_key(wv: VectorStore, text: str) -> Key:
    """Return the key that the text spells: as it is, as an integer or once prepared. Otherwise return the text."""
    if text in wv.key_to_index:
        return text
    is_integer = text.removeprefix("-").isdecimal() and len(text) <= MAX_DIGITS
    if is_integer and int(text) in wv.key_to_index:
        return int(text)
    prepared = wv.prepared_key(text)
    if prepared in wv.key_to_index:
        return prepared
    return text


def typed_words(wv: VectorStore, line: str) -> list[str]:
    """Split a line that lists keys: at the vectors' item separator if it has one, and otherwise at white space."""
    preparation = wv.preparation
    if preparation is not None and preparation.item_separator is not None and preparation.item_separator in line:
        return preparation.words(line)
    return line.split()


def _misspellings(wv: VectorStore, word: str, count: int) -> list[str]:
    """Of keys that are about equally like the word, the earlier, which is the commoner, comes first."""
    if len(word) >= LONGEST_WORD:
        return []
    lowered = word.lower()
    words = [key for key in wv.index_to_key[:KEYS_COMPARED] if isinstance(key, str)]
    of_like_length = [key for key in words if abs(len(key) - len(word)) <= MAX_LENGTH_DIFFERENCE]
    matches = difflib.get_close_matches(lowered, of_like_length, CANDIDATES_PER_SUGGESTION * count, MIN_LIKENESS)

    def rank(key: str) -> tuple[float, int]:
        likeness = difflib.SequenceMatcher(None, lowered, key).ratio()
        return -round(likeness, 1), wv.get_index(key)

    return sorted(matches, key=rank)


def near_spellings(wv: VectorStore, word: str, count: int = 3) -> list[str]:
    """Return up to `count` keys that the user may have meant, those that differ only in case or spaces first."""
    forms = [word.lower(), word.capitalize(), word.upper(), "_".join(word.split())]
    known_forms = [form for form in forms if form in wv.key_to_index]
    suggestions = dict.fromkeys(known_forms + _misspellings(wv, word, count))
    return list(suggestions)[:count]


def not_known(wv: VectorStore, word: Key) -> str:
    """Return the message for a word that is out of the vocabulary, with any near spellings."""
    message = f"{word!r:.80} is not in the vocabulary"
    if wv.is_stop_word(word):
        return f"{message}, because it was removed from the text as a stop word"
    suggestions = near_spellings(wv, word) if isinstance(word, str) else []
    if suggestions:
        return f"{message}; did you mean {' or '.join(map(repr, suggestions))}?"
    if _is_unjoined_phrase(wv, word):
        return f"{message}, which has only single words; training with --phrases joins frequent pairs"
    return message


def _is_unjoined_phrase(wv: VectorStore, text: Key) -> bool:
    """Whether the text is several known words, of a model whose preparation joins none."""
    preparation = wv.preparation
    if preparation is None or not preparation.splits_words or preparation.phrases or not isinstance(text, str):
        return False
    words = text.split()
    return len(words) > 1 and all(map(wv.has_index_for, words))
