"""Collecting a corpus within a memory budget: tokens overflow into a mapped file, and distinct tokens into another."""

import pickle
import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import IO, Any

import numpy as np

from w2v.corpus._encoder import Encoder, from_keys, tally
from w2v.corpus.encoded import END, RARE, Corpus
from w2v.corpus.memory import ArrayBuilder, memory_budget  # noqa: F401  # TRANSITIONAL: memory_budget

BYTES_PER_KEY = 160
PARTITIONS = 256
SLICE = 1 << 18


@dataclass(frozen=True)
class Pruning:
    """The tokens that may be forgotten when there are too many: those under `min_count` that are not in `keep`."""

    min_count: float = 0
    keep: Collection[Any] = ()


class Collector:
    """Takes over an encoder's tokens. When the encoder has too many keys, their counts go to disk and it starts again.

    The keys are filed by hash, so that at the end each partition can be added up alone, and the counts are exact.
    """

    def __init__(self, encoder: Encoder | None, rare: Pruning | None) -> None:
        self.encoder, self.rare, self.spool = (
            Encoder() if encoder is None else encoder,
            rare or Pruning(),
            ArrayBuilder(),
        )
        self.max_keys = self.spool.budget // BYTES_PER_KEY + len(self.rare.keep)
        self._counts, self._sentences, self._longest, self._open_length = np.zeros(0, np.int64), 0, 0, 0
        self._eras = [(0, 0)]  # where each ends among the tokens, and among the keys of all eras
        self._filed: list[list[int]] = [[] for _ in range(PARTITIONS)]
        self._file: IO[bytes] | None = None

    def collect(self, tokens: np.ndarray | None = None) -> None:
        """`tokens` are the encoder's, if the caller has taken them."""
        if self.encoder.ends_earlier:
            self.spool.end_sentence()
            self._sentences, self._open_length = self._sentences + bool(self._open_length), 0
        tokens = self.encoder.take() if tokens is None else tokens
        self.spool.append(tokens)
        self._count(tokens)
        if len(self.encoder) > self.max_keys and self.rare.min_count > 1:
            self._end_era()

    def _count(self, tokens: np.ndarray) -> None:
        if len(self._counts) < len(self.encoder):
            self._counts = np.pad(self._counts, (0, len(self.encoder) * 5 // 4 - len(self._counts)))
        ended, longest, self._open_length = tally(tokens, self._counts, self._open_length)
        self._sentences, self._longest = self._sentences + ended, max(self._longest, longest)

    def _end_era(self) -> None:
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115  # closed by `_renumber`
        first = self._eras[-1][1]
        for start in range(0, len(self.encoder), SLICE):
            ids = np.arange(start, min(start + SLICE, len(self.encoder)))
            keys = np.fromiter(self.encoder.keys(ids), object, len(ids))
            homes = (np.fromiter(map(hash, keys), np.int64, len(ids)) % 1_000_003 % PARTITIONS).astype(np.uint8)
            order = np.argsort(homes, kind="stable")
            for filed, part in zip(self._filed, np.split(order, np.cumsum(np.bincount(homes))), strict=False):
                filed.append(self._file.tell())
                pickle.dump((keys[part].tolist(), self._counts[ids[part]], first + ids[part]), self._file)
        self._eras.append((self.spool.size, first + len(self.encoder)))
        self.encoder.clear()
        self._counts[:] = 0

    def _common(self, file: IO[bytes], places: list[int]) -> tuple[list[Any], np.ndarray, np.ndarray, np.ndarray]:
        """A partition's keys that stay, their counts, and which of them each of their old numbers stands for."""
        table, columns = Encoder(), [np.zeros((3, 0), np.int64)]
        for place in places:
            file.seek(place)
            keys, counts, numbers = pickle.load(file)  # written just now, to a file that no one else can open
            columns.append(np.array([table.ids(keys), counts, numbers]))
        ids, counts, numbers = np.concatenate(columns, axis=1)
        totals = np.bincount(ids, counts, len(table)).astype(np.int64)
        kept = totals >= self.rare.min_count
        if self.rare.keep:
            kept |= self._kept_anyway.find(table.keys(np.arange(len(table)))) >= 0
        return table.keys(np.flatnonzero(kept)), totals[kept], numbers[kept[ids]], (np.cumsum(kept) - 1)[ids[kept[ids]]]

    def _renumber(self, file: IO[bytes], tokens: np.ndarray) -> tuple[Encoder, np.ndarray]:
        """Give the common tokens ids by first appearance, and all others the id after those."""
        self._kept_anyway = from_keys(self.rare.keep)
        with file:
            parts = [self._common(file, places) for places in self._filed]
        keys, starts = [key for part in parts for key in part[0]], np.cumsum([0, *(len(part[0]) for part in parts)])
        counts, numbers = (np.concatenate([part[i] for part in parts]) for i in (1, 2))
        owners = np.concatenate([part[3] + start for part, start in zip(parts, starts, strict=False)])
        owners, numbers = owners[np.argsort(numbers)], np.sort(numbers)
        order = np.argsort(np.unique(owners, return_index=True)[1])
        new_ids = np.argsort(order)[owners]
        for (start, first), (stop, last) in pairwise(self._eras):
            table, era = np.full(last - first, len(keys), np.uint32), slice(*np.searchsorted(numbers, [first, last]))
            table[numbers[era] - first] = new_ids[era]
            for at in range(start, stop, SLICE):
                part = tokens[at : min(at + SLICE, stop)]
                part[:] = table[part & ~END] | part & END
        return from_keys([*(keys[i] for i in order.tolist()), RARE]), np.append(counts[order], 0)

    def corpus(self, n_sentences: int | None = None) -> Corpus:
        """`n_sentences` is for sources that count their empty sentences too."""
        self.collect()
        sizes = self._sentences if n_sentences is None else n_sentences, self._longest
        if self._file is None:
            return Corpus(self.spool.array(), self.encoder, self._counts[: len(self.encoder)], *sizes)
        self._end_era()
        tokens = self.spool.array()
        return Corpus(tokens, *self._renumber(self._file, tokens), *sizes, floor=self.rare.min_count)


Rare = Pruning  # TRANSITIONAL
Spool = ArrayBuilder  # TRANSITIONAL
