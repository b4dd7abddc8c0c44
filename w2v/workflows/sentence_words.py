"""From the sentences that a user gives to the words in them that have a vector."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias, cast

import numpy as np

from w2v.corpus.documents import encode_documents
from w2v.corpus.encoded import END, covered
from w2v.records import column_texts, column_values, is_column, is_frame
from w2v.text.preparation import Preparation
from w2v.text.words import split_words
from w2v.vectors import FastTextKeyedVectors, Key, KeyedVectors

if TYPE_CHECKING:
    import pandas

Sentences: TypeAlias = list[str] | list[Sequence[Hashable]]
"""All strings, or all token lists."""

_ChunkReader: TypeAlias = Callable[[Key], Sequence[Hashable]]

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
class SentenceWords:
    """The words of some sentences, less those that have no vector."""

    words: list[Hashable]
    """The distinct words."""
    ids: np.ndarray
    """All the sentences' words in order, as positions in `words`."""
    bounds: np.ndarray
    """Sentence i has the ids from `bounds[i]` up to `bounds[i + 1]`."""

    def document_frequencies(self) -> dict[Hashable, int]:
        """Return how many of the sentences have each word."""
        lengths = np.diff(self.bounds)
        sentence_of_id = np.repeat(np.arange(len(lengths)), lengths)
        distinct_pairs = np.unique(sentence_of_id << WORD_BITS | self.ids)
        ids = distinct_pairs & ((1 << WORD_BITS) - 1)
        frequencies = np.bincount(ids, minlength=len(self.words))
        return dict(zip(self.words, frequencies.tolist(), strict=True))


def find_words(sentences: Sentences, vectors: KeyedVectors) -> SentenceWords:
    """Take sentences through the vectors' preparation, and keep the words that have a vector.

    Text repeats, so it is first cut into chunks, usually at white space, and each distinct chunk is prepared once.
    """
    chunked, words_of_chunk = _chunks(sentences, vectors)
    corpus, chunk_bounds = encode_documents(chunked, 1)
    known = vectors.key_to_index
    has_subwords = isinstance(vectors, FastTextKeyedVectors) and vectors.bucket > 0

    id_of_word: dict[Hashable, int] = {}
    ids_by_chunk: list[list[int]] = []
    for chunk in corpus.encoder.keys(np.arange(len(corpus.counts))):
        chunk_ids = []
        for word in words_of_chunk(chunk):
            if word in known or (has_subwords and isinstance(word, str)):
                chunk_ids.append(id_of_word.setdefault(word, len(id_of_word)))
        ids_by_chunk.append(chunk_ids)

    distinct_chunks_ids = np.fromiter(chain.from_iterable(ids_by_chunk), np.int64)
    offsets = np.cumsum([0, *map(len, ids_by_chunk)])
    chunks = corpus.tokens & ~END
    starts = offsets[chunks]
    stops = offsets[chunks + 1]
    ids = distinct_chunks_ids[covered(starts, stops)]
    words_before_chunk = np.append(0, np.cumsum(stops - starts))
    return SentenceWords(list(id_of_word), ids, words_before_chunk[chunk_bounds])


def _chunks(sentences: Sentences, vectors: KeyedVectors) -> tuple[Iterable[Sequence[Hashable]], _ChunkReader]:
    """Each sentence as chunks, and the function that gives a chunk's words."""
    preparation = vectors.preparation
    if not are_strings(sentences):
        if isinstance(preparation, Preparation) and preparation.phrases:
            return (preparation.join(list(tokens)) for tokens in sentences), _as_one_word
        return sentences, _as_one_word

    texts = cast(list[str], sentences)
    guess_words = partial(_guess_words, vectors.key_to_index)
    if preparation is None:
        return map(str.split, texts), guess_words
    if not isinstance(preparation, Preparation):  # the user's own function
        return map(preparation, texts), _as_one_word
    if preparation.item_separator is not None:  # items may hold white space
        return map(preparation, texts), _as_one_word
    if not preparation.tokenize:
        return map(preparation, texts), guess_words
    if preparation.phrases:  # which span white space
        return map(preparation, texts), _as_one_word
    return map(str.split, texts), preparation.words


def _as_one_word(token: Hashable) -> list[Hashable]:
    return [token]


def _guess_words(known: Mapping[Key, int], chunk: str) -> list[Hashable]:
    """For vectors that do not know how their text was tokenised: the chunk as it is, as an id, or else tidied."""
    if chunk in known:
        return [chunk]
    if chunk.isdecimal() and len(chunk) <= MOST_ID_DIGITS and int(chunk) in known:
        return [int(chunk)]
    return [word if word in known else word.lower() for word in split_words(chunk, marks=known)]
