"""From the sentences that a user gives to the words in them that have a vector."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import compress, count, repeat
from typing import TYPE_CHECKING, TypeAlias, cast

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.records import column_texts, column_values, is_column, is_frame
from w2v.text.numbered import (
    Numbered,
    number_chunks,
    number_prepared,
    number_tokens,
    number_words_and_marks,
    offsets_of,
)
from w2v.text.preparation import Preparation
from w2v.vectors import FastTextKeyedVectors, Key, KeyedVectors

if TYPE_CHECKING:
    import pandas

Sentences: TypeAlias = list[str] | list[Sequence[Hashable]]
"""All strings, or all token lists."""

MOST_ID_DIGITS = 19  # of a 64-bit integer
WORD_BITS = 32  # a sentence's number and a word's are packed into one integer


def as_sentences(given: object) -> Sentences:
    """Return a list, column or one-column table of sentences as a list, in which a missing one is empty.

    Raises TypeError for anything else, and for a mixture of strings and token lists.
    """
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


@dataclass(frozen=True)
class SentenceWords(Numbered):
    """The words of some sentences, less those that have no vector."""

    rows: np.ndarray
    """The row of each of `keys` in the vectors, or -1 if it only has subwords."""

    def document_frequencies(self) -> dict[Hashable, int]:
        """Return how many of the sentences have each word."""
        lengths = np.diff(self.bounds)
        sentence_of_id = np.repeat(np.arange(len(lengths)), lengths)
        distinct_pairs = np.unique(sentence_of_id << WORD_BITS | self.ids)
        ids = distinct_pairs & ((1 << WORD_BITS) - 1)
        frequencies = np.bincount(ids, minlength=len(self.keys))
        return dict(zip(self.keys, frequencies.tolist(), strict=True))


def find_words(sentences: Sentences, vectors: KeyedVectors) -> SentenceWords:
    """Take sentences through the vectors' preparation, and keep the words that have a vector."""
    words = _all_words(sentences, vectors)
    rows = _rows(words.keys, vectors.key_to_index)
    has_vector = rows >= 0
    if isinstance(vectors, FastTextKeyedVectors) and vectors.bucket > 0:
        has_vector |= np.array([isinstance(word, str) for word in words.keys], bool)
    words = words.only(has_vector)
    return SentenceWords(words.keys, words.ids, words.bounds, rows[has_vector])


def _rows(keys: list[Hashable], known: Mapping[Key, int]) -> np.ndarray:
    return np.fromiter(map(known.get, keys, repeat(-1)), np.int64, len(keys))


def _all_words(sentences: Sentences, vectors: KeyedVectors) -> Numbered:
    preparation = vectors.preparation
    if not are_strings(sentences):
        if isinstance(preparation, Preparation) and preparation.phrases:
            return number_tokens(preparation.join(list(tokens)) for tokens in sentences)
        return number_tokens(sentences)

    texts = cast(list[str], sentences)
    if preparation is None:
        return _guess_words(number_chunks(texts), vectors.key_to_index)
    if not isinstance(preparation, Preparation):  # the user's own function
        return number_tokens(map(preparation, texts))
    tokens = number_prepared(texts, preparation)
    if preparation.tokenize or preparation.item_separator is not None:
        return tokens
    return _guess_words(tokens, vectors.key_to_index)


def _guess_words(chunks: Numbered, known: Mapping[Key, int]) -> Numbered:
    """For vectors that do not know how their text was tokenised: each chunk as it is, as an id, or else tidied."""
    keys = list(chunks.keys)
    strings = cast(list[str], chunks.keys)
    is_whole = _rows(keys, known) >= 0
    for place in compress(count(), map(str.isdecimal, strings)):
        chunk = strings[place]
        if not is_whole[place] and len(chunk) <= MOST_ID_DIGITS and int(chunk) in known:
            keys[place] = int(chunk)
            is_whole[place] = True
    tidied = _tidied(list(compress(strings, (~is_whole).tolist())), known)

    encoder = Encoder()
    whole_ids = encoder.ids(compress(keys, is_whole.tolist()))
    tidied_ids = encoder.ids(tidied.keys)[tidied.ids]
    lengths = np.ones(len(keys), np.int64)
    lengths[~is_whole] = np.diff(tidied.bounds)
    is_of_whole = np.repeat(is_whole, lengths)
    ids = np.empty(len(is_of_whole), np.int32)
    ids[is_of_whole] = whole_ids
    ids[~is_of_whole] = tidied_ids
    return chunks.expanded(Numbered(encoder.keys(np.arange(len(encoder))), ids, offsets_of(lengths)))


def _tidied(chunks: list[str], known: Mapping[Key, int]) -> Numbered:
    """The chunks' words, in lower case unless they are known, and their known marks. Keys may repeat."""
    pieces = number_words_and_marks(chunks)
    strings = cast(list[str], pieces.keys)
    is_kept = np.array([piece[0].isalnum() or piece in known for piece in strings], bool)
    lowered: list[Hashable] = [piece if piece in known else piece.lower() for piece in strings]
    return Numbered(lowered, pieces.ids, pieces.bounds).only(is_kept)
