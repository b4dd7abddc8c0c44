"""Counts of words and of the pairs that could be phrases."""

import copy
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from w2v.corpus._encoder import Encoder, from_keys
from w2v.corpus._pairs import candidates
from w2v.corpus.encoded import END, Corpus, whole_if_possible

LOW_BITS = (1 << 32) - 1
BATCH_TOKENS = 1 << 25
WEIGHTED_BATCH_TOKENS = 1 << 22


def phrase_codes(table: Encoder, phrases: Sequence[Sequence[str]]) -> np.ndarray:
    """The code of each sequence of two or more words, adding to the table what the codes refer to."""
    lengths = np.array([len(words) for words in phrases], np.int64)
    ids, starts = table.ids([word for words in phrases for word in words]), np.cumsum(lengths) - lengths
    codes = ids[starts] << 32 | ids[starts + 1]
    for depth in range(2, lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > depth)
        codes[longer] = table.ids(codes[longer]) << 32 | ids[starts[longer] + depth]
    return codes


def spellings(phrase: str, delimiter: str, connectors: Collection[str]) -> Iterator[tuple[str, ...]]:
    """Every way to read a string as a word, any connectors and a word, joined by the delimiter."""

    def endings(rest: str) -> Iterator[tuple[str, ...]]:
        if rest not in connectors:
            yield (rest,)
        for word in connectors:
            if (word or delimiter) and rest.startswith(word + delimiter):
                yield from ((word, *ending) for ending in endings(rest[len(word + delimiter) :]))

    cut = phrase.find(delimiter)
    while cut >= 0:
        if phrase[:cut] not in connectors:
            yield from ((phrase[:cut], *ending) for ending in endings(phrase[cut + len(delimiter) :]))
        cut = phrase.find(delimiter, cut + 1)


def _runs(codes: np.ndarray) -> np.ndarray:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.concatenate([np.ones(min(len(codes), 1), bool), codes[1:] != codes[:-1]]))


class PairCounts:
    def __init__(self, connectors: Collection[str]) -> None:
        self.table, self.n_connectors = from_keys(sorted(connectors)), len(connectors)
        self.words = np.zeros(self.n_connectors, np.int64)
        """The count of each id in the table; 0 for connectors and for the beginnings of pairs."""
        self.codes, self.counts = np.zeros(0, np.int64), np.zeros(0, np.int64)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.words)) + len(self.codes)

    def add(self, corpus: Corpus, max_size: int) -> None:
        """Count a corpus. Past `max_size` entries, the rarest pairs are forgotten."""
        keys = corpus.encoder.keys(np.arange(len(corpus.counts)))
        if others := [key for key in keys if not isinstance(key, str)]:
            raise TypeError(f"phrases need tokens that are strings, not {others[0]!r:.60}")
        ids = self.table.ids(keys)
        self._add_words(ids, corpus.counts)
        if corpus.rare_id is not None:
            ids[corpus.rare_id] = -1
        for tokens, weights in corpus.weighted_parts(BATCH_TOKENS if corpus.weights is None else WEIGHTED_BATCH_TOKENS):
            codes = candidates(tokens, ids, self.table, self.n_connectors)
            if weights is None:
                codes.sort()
                starts = _runs(codes)
                self._add_pairs(codes[starts], np.diff(starts, append=len(codes)))
            else:
                distinct, places = np.unique(codes, return_inverse=True)
                counts = np.bincount(places, weights[self._candidate_ends(tokens, ids)], len(distinct)).round(9)
                self._add_pairs(distinct[counts > 0], whole_if_possible(counts[counts > 0]))
            if (excess := min(len(self) - max_size, len(self.codes))) > 0:
                kept = self.counts > np.partition(self.counts, excess - 1)[excess - 1]
                self.codes, self.counts = self.codes[kept], self.counts[kept]

    def _candidate_ends(self, tokens: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """The position of the last word of each pair that `candidates` lists."""
        words = ids[tokens & ~END]
        ends = tokens >= END
        positions = np.flatnonzero((words < 0) | (words >= self.n_connectors))
        sentences: np.ndarray = (np.cumsum(ends) - ends)[positions]
        known = words[positions] >= 0
        return positions[1:][known[1:] & known[:-1] & (sentences[1:] == sentences[:-1])]

    def _add_words(self, ids: np.ndarray, counts: np.ndarray) -> None:
        padded = np.pad(self.words, (0, len(self.table) - len(self.words)))
        self.words = padded.astype(np.result_type(padded, counts), copy=False)
        self.words[ids] += counts
        self.words[: self.n_connectors] = 0

    def _add_pairs(self, codes: np.ndarray, counts: np.ndarray) -> None:
        if len(self.codes):
            codes, counts = np.concatenate([self.codes, codes]), np.concatenate([self.counts, counts])
            order = np.argsort(codes, kind="stable")  # merges the two sorted runs
            starts = _runs(codes := codes[order])
            codes, counts = codes[starts], np.add.reduceat(counts[order], starts)
        self.codes, self.counts = codes, counts

    def first_words(self, codes: np.ndarray) -> np.ndarray:
        firsts = codes >> 32
        while len(longer := np.flatnonzero(self.words.take(firsts, mode="clip") * (firsts < len(self.words)) == 0)):
            firsts[longer] = np.array(self.table.keys(firsts[longer]), np.int64) >> 32
        return firsts

    def spell(self, codes: np.ndarray) -> list[tuple[str, ...]]:
        lefts, lasts = self.table.keys(codes >> 32), self.table.keys(codes & LOW_BITS)
        phrases: list[tuple[Any, ...]] = list(zip(lefts, lasts, strict=True))
        longer = [i for i, left in enumerate(lefts) if not isinstance(left, str)]
        while longer:
            inner = np.array([phrases[i][0] for i in longer], np.int64)
            for i, *start in zip(longer, self.table.keys(inner >> 32), self.table.keys(inner & LOW_BITS), strict=True):
                phrases[i] = (*start, *phrases[i][1:])
            longer = [i for i in longer if not isinstance(phrases[i][0], str)]
        return phrases

    def as_dict(self, delimiter: str) -> dict[str, int]:
        """gensim's form, in which words and joined pairs share one table."""
        ids = np.flatnonzero(self.words)
        table = dict(zip(self.table.keys(ids), self.words[ids].tolist(), strict=True))
        for words, count in zip(self.spell(self.codes), self.counts.tolist(), strict=True):
            name = delimiter.join(words)
            table[name] = table.get(name, 0) + count
        return table

    @classmethod
    def from_dict(cls, table: Mapping[str, int], connectors: Collection[str]) -> "PairCounts":
        """Every entry is taken as a word. `merged` finds the pairs among them."""
        self = cls(connectors)
        self._add_words(self.table.ids(table), np.array(list(table.values()), np.int64))
        return self

    def merged(self, delimiter: str, connectors: Collection[str]) -> tuple["PairCounts", int]:
        """These counts, with a word like new_york and the pair that it spells counted as one, and how many are left."""
        ids = np.flatnonzero(self.words)
        counts = dict(zip(self.table.keys(ids), self.words[ids].tolist(), strict=True))
        found = [
            (number, words)
            for number, word in zip(ids.tolist(), counts, strict=True)
            if delimiter in word
            for words in spellings(word, delimiter, connectors)
            if words[0] in counts and words[-1] in counts
        ]
        if not found:
            return self, len(self)
        owners, codes = np.array([number for number, _ in found]), phrase_codes(self.table, [w for _, w in found])
        places = np.searchsorted(self.codes, codes)
        as_pairs = np.where(np.append(self.codes, -1)[places] == codes, np.append(self.counts, 0)[places], 0)
        merged, order = copy.copy(self), np.argsort(codes)
        merged.words = self.words.astype(np.result_type(self.words, self.counts))
        np.add.at(merged.words, owners, as_pairs)
        merged._add_pairs(codes[order], (merged.words[owners] - as_pairs)[order])
        return merged, len(self) - int(np.count_nonzero(as_pairs))

    def to_state(self) -> dict[str, Any]:
        return vars(self) | {"table": self.table.keys(np.arange(len(self.table)))}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "PairCounts":
        self = cls(())
        vars(self).update(state, table=from_keys(state["table"]))
        if any(not isinstance(key, str) and not 0 <= key >> 32 < i for i, key in enumerate(state["table"])):
            raise ValueError("the beginning of a pair refers to itself")
        ids = np.concatenate([self.codes >> 32, self.codes & LOW_BITS])
        fit = self.codes.shape == self.counts.shape and self.n_connectors <= len(self.words) <= len(self.table)
        if not fit or not 0 <= ids.min(initial=0) <= ids.max(initial=0) < max(len(self.table), 1):
            raise ValueError("the pairs do not fit their counts and words")
        return self
