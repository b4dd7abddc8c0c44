"""From sentences to the words in them that have a vector."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import cast

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.text._chunks import ChunkTable
from w2v.text._splitter import expand
from w2v.text.chunks import number_in_table
from w2v.text.compiled import only_splits_and_folds
from w2v.text.numbered import Numbered, number_prepared, number_tokens, number_words_and_marks
from w2v.text.preparation import Preparation
from w2v.text.words import split_words
from w2v.vectors import FastTextKeyedVectors, Key, KeyedVectors
from w2v.workflows._sentence_rows import DictRecord, Lookup
from w2v.workflows.sentence_lists import Sentences, are_strings

WORD_BITS = 32  # a sentence's number and a word's are packed into one integer
EXPECTED_KEYS = 50_000
"""The table of chunks starts with this many of the first keys, which are usually the most frequent."""
MOST_KEPT_CHUNKS = 500_000
KEYS_FOR_A_CHARACTER = 8
"""Checking this many keys for edits takes as long as the table of chunks saves on one character."""
FEW_TEXTS = 32
FEW_CHARACTERS = 1000
"""For a few texts with no more than this in all, setting up the compiled passes takes longer than Python does."""


@dataclass(frozen=True)
class SentenceWords:
    """The words of some sentences, less those that have no vector."""

    spellings: list[Hashable]
    """Of the words, and perhaps of others too."""
    places: np.ndarray
    """Each word's place in `spellings`. A word may be listed more than once."""
    rows: np.ndarray
    """The row of each word in the vectors, or -1 if it only has subwords."""
    ids: np.ndarray
    """All the sentences' words in order, as int32 positions in `rows`."""
    bounds: np.ndarray
    """Sentence i has the ids from `bounds[i]` up to `bounds[i + 1]`."""

    def words(self, chosen: np.ndarray | None = None) -> list[Hashable]:
        """Return the word of each of `rows`, or of some."""
        places = self.places if chosen is None else self.places[chosen]
        return [self.spellings[place] for place in places.tolist()]

    def document_frequencies(self) -> dict[Hashable, int]:
        """Return how many of the sentences have each word."""
        distinct = Encoder()
        word_of_id = distinct.ids(self.words())[self.ids]
        lengths = np.diff(self.bounds)
        sentence_of_id = np.repeat(np.arange(len(lengths), dtype=np.int64), lengths)
        distinct_pairs = np.unique(sentence_of_id << WORD_BITS | word_of_id)
        frequencies = np.bincount(distinct_pairs & ((1 << WORD_BITS) - 1), minlength=len(distinct))
        return dict(zip(distinct.keys(np.arange(len(distinct))), frequencies.tolist(), strict=True))


class _KeptChunks:
    """A table of chunks with the words and rows of each, which hold while the keys and the preparation stay."""

    def __init__(self, vectors: KeyedVectors) -> None:
        self.table = ChunkTable(vectors.index_to_key[:EXPECTED_KEYS])
        self._forget_rows({}, None, has_subwords=False)

    def _forget_rows(self, known: dict[Key, int], preparation: Preparation | None, has_subwords: bool) -> None:
        self._known = DictRecord(known)
        self._preparation = preparation
        self._has_subwords = has_subwords
        self._words: list[Hashable] = []
        self._places = np.zeros(0, np.int32)
        self._rows = np.zeros(0, np.int64)
        self._bounds = np.zeros(1, np.int64)

    def words_of(
        self,
        distinct: np.ndarray,
        ids: np.ndarray,
        bounds: np.ndarray,
        vectors: KeyedVectors,
        preparation: Preparation | None,
    ) -> SentenceWords:
        """Return the words of texts, from what `number_in_table` made of them."""
        has_subwords = _has_subwords(vectors)
        spells_alike = preparation is self._preparation and has_subwords == self._has_subwords
        if not (spells_alike and self._known.matches(vectors.key_to_index)):
            self._forget_rows(vectors.key_to_index, preparation, has_subwords)
        new_chunks = self.table.chunks[len(self._bounds) - 1 :]
        if new_chunks:
            words, rows, chunk_bounds = _look_up_chunks(new_chunks, vectors, self._preparation, {})
            self._bounds = np.concatenate([self._bounds, len(self._words) + chunk_bounds[1:]])
            self._rows = np.concatenate([self._rows, rows])
            self._words += words
            self._places = np.arange(len(self._words), dtype=np.int32)
        one_each = np.arange(len(distinct) + 1, dtype=np.int64)
        places, distinct_bounds = expand(distinct, one_each, self._places, self._bounds)
        ids, bounds = expand(ids, bounds, self._places[: len(places)], distinct_bounds)
        return SentenceWords(self._words, places, self._rows.take(places), ids, bounds)


class WordFinder:
    """Takes sentences through some vectors' preparation, and keeps the words that have a vector.

    A large call uses the rows that earlier ones found, once it has checked that no key was edited since. A small call
    looks its words up afresh, which is quicker than that check. Any number of threads may call it.
    """

    def __init__(self, vectors: KeyedVectors) -> None:
        self.vectors = vectors
        self._idle_tables: deque[_KeptChunks] = deque()
        self._spellings: tuple[Preparation | None, dict[str, Sequence[Hashable]]] = (None, {})

    def __call__(self, sentences: Sentences) -> SentenceWords:
        """Return the words of the sentences."""
        preparation = self.vectors.preparation
        if not are_strings(sentences):
            if isinstance(preparation, Preparation) and preparation.phrases:
                return self._of_tokens(number_tokens(preparation.join(list(tokens)) for tokens in sentences))
            return self._of_tokens(number_tokens(sentences))

        texts = cast(list[str], sentences)
        if preparation is None:
            return self._of_texts(texts, None)
        if not isinstance(preparation, Preparation):  # the user's own function
            return self._of_tokens(number_tokens(map(preparation, texts)))
        if preparation.splits_words and preparation.splits_at_spaces and not preparation.phrases:
            return self._of_texts(texts, preparation)
        tokens = number_tokens(map(preparation, texts)) if _are_few(texts) else number_prepared(texts, preparation)
        if preparation.tokenize or preparation.item_separator is not None:
            return self._of_tokens(tokens)
        return _expanded(tokens, *_look_up_chunks(tokens.keys, self.vectors, None, self._spellings_by(None)))

    def _of_tokens(self, tokens: Numbered) -> SentenceWords:
        lookup = Lookup(self.vectors.key_to_index, _has_subwords(self.vectors))
        return _expanded(tokens, *lookup.tokens(tokens.keys))

    def _of_texts(self, texts: list[str], preparation: Preparation | None) -> SentenceWords:
        checking_cost = max(FEW_CHARACTERS, len(self.vectors) // KEYS_FOR_A_CHARACTER)
        n_characters = len(texts) + sum(map(len, texts[:checking_cost]))  # no need to count far past that
        if n_characters > FEW_CHARACTERS:
            return self._of_many_texts(texts, preparation, keeps_rows=n_characters > checking_cost)
        chunks: list[Hashable] = []
        ends = [0]
        for text in texts:
            chunks += text.split()
            ends.append(len(chunks))
        words, rows, chunk_bounds = _look_up_chunks(chunks, self.vectors, preparation, self._spellings_by(preparation))
        places = np.arange(len(words), dtype=np.int32)
        return SentenceWords(words, places, rows, places, chunk_bounds.take(ends))

    def _of_many_texts(self, texts: list[str], preparation: Preparation | None, keeps_rows: bool) -> SentenceWords:
        """A call has its table to itself, and one that fails halfway does not give it back."""
        vectors = self.vectors
        try:
            kept = self._idle_tables.pop()
        except IndexError:
            kept = _KeptChunks(vectors)
        distinct, ids, bounds = number_in_table(texts, kept.table)
        if keeps_rows:
            found = kept.words_of(distinct, ids, bounds, vectors, preparation)
        else:
            chunks = Numbered(kept.table.chunks_at(distinct), ids, bounds)
            spellings = self._spellings_by(preparation)
            found = _expanded(chunks, *_look_up_chunks(chunks.keys, vectors, preparation, spellings))
        if len(kept.table.chunks) <= MOST_KEPT_CHUNKS:
            self._idle_tables.append(kept)
        return found

    def _spellings_by(self, preparation: Preparation | None) -> dict[str, Sequence[Hashable]]:
        spelt_by, spellings = self._spellings
        if spelt_by is not preparation or len(spellings) > MOST_KEPT_CHUNKS:
            spellings = {}
            self._spellings = (preparation, spellings)
        return spellings


def _has_subwords(vectors: KeyedVectors) -> bool:
    return isinstance(vectors, FastTextKeyedVectors) and vectors.bucket > 0


def _look_up_chunks(
    chunks: list[Hashable],
    vectors: KeyedVectors,
    preparation: Preparation | None,
    spellings: dict[str, Sequence[Hashable]],
) -> tuple[list[Hashable], np.ndarray, np.ndarray]:
    """Vectors without a preparation do not know how their text was tokenised, so their words are guessed."""
    lookup = Lookup(vectors.key_to_index, _has_subwords(vectors))
    if preparation is None:
        return lookup.chunks(chunks, spellings, _words_and_marks, keeps_plain=True, guesses=True)
    spell = partial(_prepared_words, preparation)
    return lookup.chunks(chunks, spellings, spell, keeps_plain=only_splits_and_folds(preparation), guesses=False)


def _are_few(texts: list[str]) -> bool:
    return len(texts) <= FEW_TEXTS and sum(map(len, texts)) <= FEW_CHARACTERS


def _expanded(items: Numbered, words: list[Hashable], rows: np.ndarray, item_bounds: np.ndarray) -> SentenceWords:
    """Replace each chunk or token by its stretch of the words."""
    places = np.arange(len(words), dtype=np.int32)
    ids, bounds = expand(items.ids, items.bounds, places, item_bounds)
    return SentenceWords(words, places, rows, ids, bounds)


def _words_and_marks(chunks: list[str]) -> Iterable[Sequence[Hashable]]:
    return _spelt(chunks, partial(split_words, marks=True), number_words_and_marks)


def _prepared_words(preparation: Preparation, chunks: list[str]) -> Iterable[Sequence[Hashable]]:
    return _spelt(chunks, preparation.words, partial(number_prepared, preparation=preparation))


def _spelt(
    chunks: list[str], spell_one: Callable[[str], list[str]], number_many: Callable[[list[str]], Numbered]
) -> Iterable[Sequence[Hashable]]:
    """The tokens of each chunk, by whichever of two functions is quicker for so many."""
    if len(chunks) <= FEW_TEXTS:
        return map(tuple, map(spell_one, chunks))
    numbered = number_many(chunks)
    tokens = tuple(map(numbered.keys.__getitem__, numbered.ids.tolist()))
    return [tokens[start:stop] for start, stop in pairwise(numbered.bounds.tolist())]
