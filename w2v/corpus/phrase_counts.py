"""Counts of words and of the pairs that could be phrases.

A pair's code is its beginning in the high 32 bits, and its last word's id in the low ones. The beginning is the first
word's id or, after a connector word, the id that the table gives to the code so far.
"""

import copy
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from w2v.corpus._encoder import Encoder, from_keys
from w2v.corpus._pairs import candidates
from w2v.corpus.aliases import Key
from w2v.corpus.encoded import COUNT_DECIMALS, END, Corpus, whole_if_possible

ID_BITS = 32
LOW_BITS = (1 << ID_BITS) - 1
BATCH_TOKENS = 1 << 25
WEIGHTED_BATCH_TOKENS = 1 << 22


def phrase_codes(table: Encoder, phrases: Sequence[Sequence[str]]) -> np.ndarray:
    """Return the code of each sequence of two or more words, adding to the table what the codes refer to."""
    lengths = np.array([len(words) for words in phrases], np.int64)
    starts = np.cumsum(lengths) - lengths
    ids = table.ids([word for words in phrases for word in words])
    codes = ids[starts] << ID_BITS | ids[starts + 1]
    for depth in range(2, lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > depth)
        codes[longer] = table.ids(codes[longer]) << ID_BITS | ids[starts[longer] + depth]
    return codes


def spellings(phrase: str, delimiter: str, connectors: Collection[str]) -> Iterator[tuple[str, ...]]:
    """Yield every way to read a string as a word, any connectors and a word, joined by the delimiter."""
    cut = phrase.find(delimiter)
    while cut >= 0:
        first = phrase[:cut]
        if first not in connectors:
            for ending in _endings(phrase[cut + len(delimiter) :], delimiter, connectors):
                yield first, *ending
        cut = phrase.find(delimiter, cut + 1)


def _endings(rest: str, delimiter: str, connectors: Collection[str]) -> Iterator[tuple[str, ...]]:
    """Yield every way to read a string as any connectors and a word."""
    if rest not in connectors:
        yield (rest,)
    for connector in connectors:
        start = connector + delimiter
        if start and rest.startswith(start):
            for ending in _endings(rest[len(start) :], delimiter, connectors):
                yield connector, *ending


def _run_starts(codes: np.ndarray) -> np.ndarray:
    """Return where each run of equal values starts."""
    is_start = np.ones(len(codes), bool)
    is_start[1:] = codes[1:] != codes[:-1]
    return np.flatnonzero(is_start)


class PairCounts:
    """How often each word occurs, and each pair of words with only connectors between them."""

    def __init__(self, connectors: Collection[str]) -> None:
        self.table = from_keys(sorted(connectors))
        """Numbers the connectors first, and then the words and the beginnings of pairs."""
        self.n_connectors = len(connectors)
        self.words = np.zeros(self.n_connectors, np.int64)
        """The count of each id in the table; 0 for connectors and for the beginnings of pairs."""
        self.codes = np.zeros(0, np.int64)
        """The pairs, sorted."""
        self.counts = np.zeros(0, np.int64)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.words)) + len(self.codes)

    def add(self, corpus: Corpus, max_size: int) -> None:
        """Count a corpus. Past `max_size` entries, the rarest pairs are forgotten."""
        keys = corpus.encoder.keys(np.arange(len(corpus.counts)))
        others = [key for key in keys if not isinstance(key, str)]
        if others:
            raise TypeError(f"phrases need tokens that are strings, not {others[0]!r:.60}")
        ids = self.table.ids(keys)
        self._add_words(ids, corpus.counts)
        if corpus.rare_id is not None:
            ids[corpus.rare_id] = -1
        batch_size = BATCH_TOKENS if corpus.weights is None else WEIGHTED_BATCH_TOKENS
        for tokens, weights in corpus.weighted_parts(batch_size):
            self._count_pairs(tokens, weights, ids)
            self._prune(max_size)

    def _count_pairs(self, tokens: np.ndarray, weights: np.ndarray | None, ids: np.ndarray) -> None:
        codes = candidates(tokens, ids, self.table, self.n_connectors)
        if weights is None:
            codes.sort()
            starts = _run_starts(codes)
            self._add_pairs(codes[starts], np.diff(starts, append=len(codes)))
            return
        distinct, places = np.unique(codes, return_inverse=True)
        pair_weights = weights[self._candidate_ends(tokens, ids)]
        counts = np.bincount(places, pair_weights, len(distinct)).round(COUNT_DECIMALS)
        occurs = counts > 0
        self._add_pairs(distinct[occurs], whole_if_possible(counts[occurs]))

    def _prune(self, max_size: int) -> None:
        excess = min(len(self) - max_size, len(self.codes))
        if excess <= 0:
            return
        highest_dropped = np.partition(self.counts, excess - 1)[excess - 1]
        kept = self.counts > highest_dropped
        self.codes = self.codes[kept]
        self.counts = self.counts[kept]

    def _candidate_ends(self, tokens: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """Return the position of the last word of each pair that `candidates` lists."""
        words = ids[tokens & ~END]
        ends = tokens >= END
        positions = np.flatnonzero((words < 0) | (words >= self.n_connectors))
        sentences: np.ndarray = (np.cumsum(ends) - ends)[positions]
        is_known = words[positions] >= 0
        in_one_sentence = sentences[1:] == sentences[:-1]
        return positions[1:][is_known[1:] & is_known[:-1] & in_one_sentence]

    def _add_words(self, ids: np.ndarray, counts: np.ndarray) -> None:
        padded = np.pad(self.words, (0, len(self.table) - len(self.words)))
        self.words = padded.astype(np.result_type(padded, counts), copy=False)
        self.words[ids] += counts
        self.words[: self.n_connectors] = 0

    def _add_pairs(self, codes: np.ndarray, counts: np.ndarray) -> None:
        if len(self.codes) > 0:
            codes = np.concatenate([self.codes, codes])
            counts = np.concatenate([self.counts, counts])
            order = np.argsort(codes, kind="stable")  # merges the two sorted runs
            codes = codes[order]
            starts = _run_starts(codes)
            codes = codes[starts]
            counts = np.add.reduceat(counts[order], starts)
        self.codes = codes
        self.counts = counts

    def word_counts(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the count of the first word of each pair, and of the last."""
        firsts = codes >> ID_BITS
        while True:
            is_word = (firsts < len(self.words)) & (self.words.take(firsts, mode="clip") != 0)
            longer = np.flatnonzero(~is_word)
            if len(longer) == 0:
                return self.words[firsts], self.words[codes & LOW_BITS]
            firsts[longer] = np.array(self.table.keys(firsts[longer]), np.int64) >> ID_BITS

    def of_phrases(self, phrases: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the counts of the first word, of the last word and of the whole, for phrases that were counted."""
        codes = phrase_codes(self.table, phrases)
        return *self.word_counts(codes), self._counts_of(codes)

    def _halves(self, codes: np.ndarray) -> list[tuple[Key, ...]]:
        """Return each code's beginning, which is a word or another code, and its last word."""
        beginnings = self.table.keys(codes >> ID_BITS)
        last_words = self.table.keys(codes & LOW_BITS)
        return list(zip(beginnings, last_words, strict=True))

    def spell(self, codes: np.ndarray) -> list[tuple[str, ...]]:
        """Return the words of each pair, connectors included."""
        phrases = self._halves(codes)
        longer = [i for i, phrase in enumerate(phrases) if not isinstance(phrase[0], str)]
        while longer:
            beginnings = np.array([phrases[i][0] for i in longer], np.int64)
            for i, halves in zip(longer, self._halves(beginnings), strict=True):
                phrases[i] = halves + phrases[i][1:]
            longer = [i for i in longer if not isinstance(phrases[i][0], str)]
        return phrases

    def as_dict(self, delimiter: str) -> dict[str, int]:
        """Return gensim's form, in which words and joined pairs are in one table."""
        ids = np.flatnonzero(self.words)
        table = dict(zip(self.table.keys(ids), self.words[ids].tolist(), strict=True))
        for words, count in zip(self.spell(self.codes), self.counts.tolist(), strict=True):
            name = delimiter.join(words)
            table[name] = table.get(name, 0) + count
        return table

    @classmethod
    def from_dict(cls, table: Mapping[str, int], connectors: Collection[str]) -> "PairCounts":
        """Take every entry of gensim's form as a word. `merged` finds the pairs among them."""
        pairs = cls(connectors)
        pairs._add_words(pairs.table.ids(table), np.array(list(table.values()), np.int64))
        return pairs

    def merged(self, delimiter: str, connectors: Collection[str]) -> tuple["PairCounts", int]:
        """Return these counts with a word like new_york and the pair that it spells as one, and their number."""
        ids = np.flatnonzero(self.words)
        id_of_word = dict(zip(self.table.keys(ids), ids.tolist(), strict=True))
        joined_ids = []
        spelt = []
        for word, word_id in id_of_word.items():
            if delimiter not in word:
                continue
            for words in spellings(word, delimiter, connectors):
                if words[0] in id_of_word and words[-1] in id_of_word:
                    joined_ids.append(word_id)
                    spelt.append(words)
        if not spelt:
            return self, len(self)

        codes = phrase_codes(self.table, spelt)
        as_pairs = self._counts_of(codes)
        merged = copy.copy(self)
        merged.words = self.words.astype(np.result_type(self.words, self.counts))
        np.add.at(merged.words, joined_ids, as_pairs)
        missing = merged.words[joined_ids] - as_pairs
        order = np.argsort(codes)
        merged._add_pairs(codes[order], missing[order])
        return merged, len(self) - int(np.count_nonzero(as_pairs))

    def _counts_of(self, codes: np.ndarray) -> np.ndarray:
        places = np.searchsorted(self.codes, codes)
        # A code may sort after the last one.
        is_found = np.append(self.codes, -1)[places] == codes
        return np.where(is_found, np.append(self.counts, 0)[places], 0)

    def to_state(self) -> dict[str, object]:
        """Return the arguments of `from_state`, as plain data."""
        return {
            "table": self.table.keys(np.arange(len(self.table))),
            "n_connectors": self.n_connectors,
            "words": self.words,
            "codes": self.codes,
            "counts": self.counts,
        }

    @classmethod
    def from_state(
        cls, table: list[str | int], n_connectors: int, words: np.ndarray, codes: np.ndarray, counts: np.ndarray
    ) -> "PairCounts":
        """Rebuild saved counts. Raises ValueError if they do not fit each other."""
        for number, key in enumerate(table):
            if not isinstance(key, str) and not 0 <= key >> ID_BITS < number:
                raise ValueError("the beginning of a pair refers to itself")
        pairs = cls(())
        pairs.table = from_keys(table)
        pairs.n_connectors = n_connectors
        pairs.words = words
        pairs.codes = codes
        pairs.counts = counts

        ids = np.concatenate([codes >> ID_BITS, codes & LOW_BITS])
        sizes_fit = codes.shape == counts.shape and n_connectors <= len(words) <= len(pairs.table)
        ids_fit = ids.min(initial=0) >= 0 and ids.max(initial=0) < max(len(pairs.table), 1)
        if not (sizes_fit and ids_fit):
            raise ValueError("the pairs do not fit their counts and words")
        return pairs
