"""From sentences to the words in them that have a vector."""

from collections import deque
from collections.abc import Hashable
from typing import NamedTuple, cast

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.records import split_lines
from w2v.text._splitter import expand
from w2v.text._token_table import TokenTable, lines_of_chunks
from w2v.text.characters import word_splitter
from w2v.text.numbered import (
    LineWriter,
    Numbered,
    number_afresh,
    number_by_chunks,
    number_texts,
    number_tokens,
    with_phrases,
)
from w2v.text.preparation import Preparation
from w2v.text.prepared_lines import WordLines
from w2v.text.word_rules import FIRST_RULES, WordRules
from w2v.text.words import split_words
from w2v.vectors import FastTextKeyedVectors, Key, KeyedVectors
from w2v.workflows._sentence_rows import DictRecord, Lookup
from w2v.workflows.sentence_lists import Sentences, are_strings

WORD_BITS = 32  # a sentence's number and a word's are packed into one integer
MOST_KEPT_TOKENS = 500_000
KEYS_FOR_A_TOKEN = 32
"""Checking this many keys for edits takes as long as looking one token up."""
FEW_TOKENS = 64
"""Fewer distinct tokens than this are looked up afresh, however few keys there are."""
FEW_CHARACTERS = 10_000
"""For texts with no more than this in all, a pass over their distinct chunks or phrases is not worth setting up."""
MANY_CHARACTERS = 4_000_000
"""In texts with more than this in all, most chunks are repeats, and finding those is quicker than preparing them."""


class SentenceWords(NamedTuple):
    """The words of some sentences, less those that have no vector."""

    spellings: list[Hashable]
    """Of the words, and perhaps of others too."""
    places: np.ndarray
    """Each word's place in `spellings`. A word may be listed more than once."""
    rows: np.ndarray
    """The row of each word in the vectors, as int32, or -1 if it only has subwords."""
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


class _LookupRules(NamedTuple):
    """How the words of a token are found."""

    guesses: bool
    """Whether the token is a chunk of unprepared text, which may hold several words and be in any case."""
    has_subwords: bool
    """Whether a word that is not a key has a vector too."""


class _KeptTokens:
    """A table of tokens with the words and rows of each, which hold while the keys and the rules stay the same."""

    def __init__(self) -> None:
        self.table = TokenTable()
        self._forget_rows({}, None)

    def _forget_rows(self, known: dict[Key, int], rules: _LookupRules | None) -> None:
        self._known = DictRecord(known)
        self._rules = rules
        self._words: list[Hashable] = []
        self._word_numbers = np.zeros(0, np.int32)  # 0, 1, 2 and so on, for `expand`
        self._rows = np.zeros(0, np.int32)
        self._bounds = np.zeros(1, np.int64)

    def forget_if_stale(self, known: dict[Key, int], rules: _LookupRules) -> None:
        """Forget the rows unless they were found by these rules, among just these keys."""
        if not (rules == self._rules and self._known.matches(known)):
            self._forget_rows(known, rules)

    def new_tokens(self) -> list[Hashable]:
        """Return the tokens of the table whose words are not yet kept."""
        return self.table.tokens[len(self._bounds) - 1 :]

    def keep(self, words: list[Hashable], rows: np.ndarray, token_bounds: np.ndarray) -> None:
        """Keep what a `Lookup` found for `new_tokens`."""
        self._bounds = np.concatenate([self._bounds, len(self._words) + token_bounds[1:]])
        self._rows = np.concatenate([self._rows, rows])
        self._words += words
        self._word_numbers = np.arange(len(self._words), dtype=np.int32)

    def words_of(self, ids: np.ndarray, bounds: np.ndarray) -> SentenceWords:
        """Return the words of texts, from what `number_texts` made of them."""
        distinct = self.table.take_distinct()
        one_each = np.arange(len(distinct) + 1, dtype=np.int64)
        places, distinct_bounds = expand(distinct, one_each, self._word_numbers, self._bounds)
        ids, bounds = expand(ids, bounds, self._word_numbers[: len(places)], distinct_bounds)
        return SentenceWords(self._words, places, self._rows.take(places), ids, bounds)


class WordFinder:
    """Takes sentences through some vectors' preparation, and keeps the words that have a vector.

    A large call uses the rows that earlier ones found, once it has checked that no key was edited since. A small call
    looks its words up afresh, which is quicker than that check. Any number of threads may call it.
    """

    def __init__(self, vectors: KeyedVectors) -> None:
        self.vectors = vectors
        self._idle_tables: deque[_KeptTokens] = deque()
        self._word_lines: WordLines | None = None
        self._pieces: dict[str, str] = {}

    def __call__(self, sentences: Sentences) -> SentenceWords:
        """Return the words of the sentences."""
        preparation = self.vectors.preparation
        if not are_strings(sentences):
            if isinstance(preparation, Preparation) and preparation.phrases:
                return self._of_tokens(number_tokens(preparation.join(list(tokens)) for tokens in sentences))
            return self._of_tokens(number_tokens(sentences))

        texts = cast(list[str], sentences)
        if preparation is None:  # nothing says how the vectors' own text was tokenised
            return self._of_texts(texts, lines_of_chunks, guesses=True)
        if not isinstance(preparation, Preparation):  # the user's own function
            return self._of_tokens(number_tokens(map(preparation, texts)))
        if not (preparation.splits_words and preparation.splits_at_spaces):
            only_splits_at_spaces = not preparation.tokenize and preparation.item_separator is None
            return self._of_tokens(number_tokens(map(preparation, texts)), guesses=only_splits_at_spaces)
        return self._of_prose(texts, preparation)

    def _of_prose(self, texts: list[str], preparation: Preparation) -> SentenceWords:
        """Take texts through a preparation that splits words at spaces, in the way that is quickest for so many."""
        word_lines = self._word_lines
        if word_lines is None or word_lines.preparation is not preparation:
            word_lines = WordLines(preparation, _lossless_line)
            self._word_lines = word_lines

        n_characters = sum(map(len, texts))
        are_few = n_characters <= FEW_CHARACTERS
        if preparation.phrases and are_few:
            return self._of_tokens(number_tokens(map(preparation, texts)))
        if n_characters > MANY_CHARACTERS or (not are_few and word_lines.mostly_need_python(texts)):
            words = number_by_chunks(texts, word_lines.write)
        elif preparation.phrases:
            words = number_afresh(texts, word_lines.write)
        else:
            return self._of_texts(texts, word_lines.write, guesses=False)
        if preparation.phrases:
            words = with_phrases(words, preparation.joiners)
        return self._of_tokens(words)

    def _of_texts(self, texts: list[str], write_lines: LineWriter, guesses: bool) -> SentenceWords:
        """A call has its table to itself, and one that fails halfway does not give it back."""
        try:
            kept = self._idle_tables.pop()
        except IndexError:
            kept = _KeptTokens()
        table = kept.table
        ids, bounds = number_texts(texts, write_lines, table)
        known = self.vectors.key_to_index
        if table.n_distinct < max(FEW_TOKENS, len(known) // KEYS_FOR_A_TOKEN):
            found = self._of_tokens(Numbered(table.take_distinct_tokens(), ids, bounds), guesses)
        else:
            kept.forget_if_stale(known, _LookupRules(guesses, _has_subwords(self.vectors)))
            if new_tokens := kept.new_tokens():
                kept.keep(*self._look_up(new_tokens, guesses))
            found = kept.words_of(ids, bounds)
        if len(table.tokens) <= MOST_KEPT_TOKENS:
            self._idle_tables.append(kept)
        return found

    def _of_tokens(self, tokens: Numbered, guesses: bool = False) -> SentenceWords:
        words, rows, token_bounds = self._look_up(tokens.keys, guesses)
        places = np.arange(len(words), dtype=np.int32)
        if not guesses and len(words) == len(tokens.keys):  # each token is one word
            return SentenceWords(words, places, rows, tokens.ids, tokens.bounds)
        ids, bounds = expand(tokens.ids, tokens.bounds, places, token_bounds)
        return SentenceWords(words, places, rows, ids, bounds)

    def _look_up(self, tokens: list[Hashable], guesses: bool) -> tuple[list[Hashable], np.ndarray, np.ndarray]:
        lookup = Lookup(self.vectors.key_to_index, _has_subwords(self.vectors))
        if not guesses:
            return lookup.tokens(tokens)
        if len(self._pieces) > MOST_KEPT_TOKENS:
            self._pieces = {}
        return lookup.guesses(tokens, self._pieces, _words_and_marks)


def _has_subwords(vectors: KeyedVectors) -> bool:
    return isinstance(vectors, FastTextKeyedVectors) and vectors.bucket > 0


def _lossless_line(tokens: list[str]) -> bytes:
    """A line from which a `TokenTable` reads the same tokens, even those with a zero or a surrogate."""
    return lines_of_chunks([" ".join(tokens)])


class _SplitInPython(dict[str, str]):
    """The words and marks of any chunk, each followed by a space."""

    def __missing__(self, chunk: str) -> str:
        return "".join(f"{piece} " for piece in split_words(chunk, marks=True))


def _line_of_words_and_marks(chunk: str) -> bytes:
    return _lossless_line(split_words(chunk, marks=True))


def _words_and_marks(chunks: list[str]) -> list[str]:
    """Return each chunk with spaces between the words and marks that `split_words` finds in it."""
    splitter = word_splitter(WordRules("en", FIRST_RULES), sentences=False, fold_case=False, punctuation=True)
    block = splitter.line_for_each(chunks, None, _SplitInPython(), _line_of_words_and_marks)
    return split_lines(block)  # plain UTF-8, since a zero or a surrogate is neither a word nor a mark
