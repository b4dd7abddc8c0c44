"""Collecting a corpus within the memory budget: tokens overflow into one file, and distinct tokens into another."""

import pickle
import tempfile
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from w2v.corpus._encoder import Encoder, from_keys
from w2v.corpus.aliases import Key
from w2v.corpus.encoded import END, RARE, Corpus, SentenceTally
from w2v.corpus.memory import ArrayBuilder, memory_budget

BYTES_PER_KEY = 160
PARTITIONS = 256
HASH_PRIME = 1_000_003
"""An integer is its own hash, so ids that are all multiples of 256 need stirring."""
BATCH_SIZE = 1 << 18


@dataclass(frozen=True)
class Pruning:
    """Which tokens the counter may drop when it runs out of memory: those under `min_count` that are not in `keep`."""

    min_count: float = 0
    keep: Collection[Hashable] = ()


class Collector:
    """Takes over an encoder's tokens and counts them.

    When the encoder has too many keys, their counts are spilled to disk and it starts again.
    """

    def __init__(self, encoder: Encoder | None, pruning: Pruning | None) -> None:
        self.encoder = Encoder() if encoder is None else encoder
        self._pruning = pruning or Pruning()
        self.max_keys = memory_budget() // BYTES_PER_KEY + len(self._pruning.keep)
        self._tokens = ArrayBuilder()
        self._counts = np.zeros(0, np.int64)
        self._tally = SentenceTally()
        self._spilled: _SpilledCounts | None = None

    def collect(self, tokens: np.ndarray | None = None) -> None:
        """Take over the encoder's waiting tokens, or `tokens` if the caller has taken them from it already."""
        if self.encoder.ends_earlier:
            self._tokens.end_sentence()
            self._tally.end_sentence()
        if tokens is None:
            tokens = self.encoder.take()
        self._tokens.append(tokens)
        if len(self._counts) < len(self.encoder):
            capacity = len(self.encoder) * 5 // 4
            self._counts = np.pad(self._counts, (0, capacity - len(self._counts)))
        self._tally.add(tokens, self._counts)
        if len(self.encoder) > self.max_keys and self._pruning.min_count > 1:
            self._spill()

    def _spill(self) -> None:
        if self._spilled is None:
            self._spilled = _SpilledCounts()
        self._spilled.add_segment(self.encoder, self._counts, self._tokens.size)
        self.encoder.clear()
        self._counts[:] = 0

    def corpus(self, n_sentences: int | None = None) -> Corpus:
        """Return all that was collected. `n_sentences` is for sources that count their empty sentences too."""
        self.collect()
        if n_sentences is None:
            n_sentences = self._tally.n_sentences
        if self._spilled is None:
            counts = self._counts[: len(self.encoder)]
            return Corpus(self._tokens.array(), self.encoder, counts, n_sentences, self._tally.longest)
        self._spill()
        tokens = self._tokens.array()
        encoder, counts = self._spilled.renumber(tokens, self._pruning)
        return Corpus(tokens, encoder, counts, n_sentences, self._tally.longest, floor=self._pruning.min_count)


class _SegmentEnd(NamedTuple):
    token: int
    serial: int


class _KeptKeys(NamedTuple):
    """The keys that survive pruning."""

    keys: list[Key]
    counts: np.ndarray
    serials: np.ndarray
    """Every serial number that one of the keys had."""
    places: np.ndarray
    """For each of those numbers, the place of its key in `keys`."""


class _SpilledCounts:
    """The keys and counts of each segment of a corpus, on disk.

    A segment is a stretch of tokens that were numbered by one filling of the encoder. Its keys get serial numbers that
    go on from those of the segment before. They are filed by hash, so that at the end each partition can be added up
    alone, and the counts are exact.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  # closed by `_kept_keys`
        self._offsets: list[list[int]] = [[] for _ in range(PARTITIONS)]
        self._segment_ends = [_SegmentEnd(0, 0)]

    def add_segment(self, encoder: Encoder, counts: np.ndarray, end_token: int) -> None:
        first_serial = self._segment_ends[-1].serial
        for start in range(0, len(encoder), BATCH_SIZE):
            ids = np.arange(start, min(start + BATCH_SIZE, len(encoder)), dtype=np.int64)
            keys = np.fromiter(encoder.keys(ids), object, len(ids))
            hashes = np.fromiter(map(hash, keys), np.int64, len(ids))
            partitions = (hashes % HASH_PRIME % PARTITIONS).astype(np.uint8)
            groups = np.split(np.argsort(partitions, kind="stable"), np.cumsum(np.bincount(partitions)))
            for offsets, group in zip(self._offsets, groups, strict=False):
                offsets.append(self._file.tell())
                pickle.dump((keys[group].tolist(), counts[ids[group]], first_serial + ids[group]), self._file)
        self._segment_ends.append(_SegmentEnd(end_token, first_serial + len(encoder)))

    def _kept_in_partition(self, offsets: list[int], min_count: float, kept_anyway: Encoder) -> _KeptKeys:
        table = Encoder()
        columns = [np.zeros((3, 0), np.int64)]
        for offset in offsets:
            self._file.seek(offset)
            keys, counts, serials = pickle.load(self._file)  # written just now, to a file that no one else can open
            columns.append(np.array([table.ids(keys), counts, serials]))
        ids, counts, serials = np.concatenate(columns, axis=1)

        totals = np.bincount(ids, counts, len(table)).astype(np.int64)
        is_kept = totals >= min_count
        if len(kept_anyway) > 0:
            is_kept |= kept_anyway.find(table.keys(np.arange(len(table)))) >= 0
        places = np.cumsum(is_kept) - 1
        entries = is_kept[ids]
        return _KeptKeys(table.keys(np.flatnonzero(is_kept)), totals[is_kept], serials[entries], places[ids[entries]])

    def _kept_keys(self, pruning: Pruning) -> _KeptKeys:
        """Return those of all partitions, with the serial numbers in order."""
        kept_anyway = from_keys(pruning.keep)
        with self._file:
            parts = [self._kept_in_partition(offsets, pruning.min_count, kept_anyway) for offsets in self._offsets]
        keys: list[Key] = []
        places = []
        for part in parts:
            places.append(part.places + len(keys))
            keys += part.keys
        counts = np.concatenate([part.counts for part in parts])
        serials = np.concatenate([part.serials for part in parts])
        order = np.argsort(serials)
        return _KeptKeys(keys, counts, serials[order], np.concatenate(places)[order])

    def renumber(self, tokens: np.ndarray, pruning: Pruning) -> tuple[Encoder, np.ndarray]:
        """Give the kept tokens ids by first appearance, and all others the id after those. Return keys and counts."""
        kept = self._kept_keys(pruning)
        _, first_appearances = np.unique(kept.places, return_index=True)
        order = np.argsort(first_appearances)
        new_ids = np.argsort(order)[kept.places]
        rare_id = len(kept.keys)

        for start, end in pairwise(self._segment_ends):
            first, last = np.searchsorted(kept.serials, [start.serial, end.serial])
            translation = np.full(end.serial - start.serial, rare_id, np.uint32)
            translation[kept.serials[first:last] - start.serial] = new_ids[first:last]
            for position in range(start.token, end.token, BATCH_SIZE):
                batch = tokens[position : min(position + BATCH_SIZE, end.token)]
                batch[:] = translation[batch & ~END] | (batch & END)

        keys = [kept.keys[place] for place in order.tolist()]
        return from_keys([*keys, RARE]), np.append(kept.counts[order], 0)
