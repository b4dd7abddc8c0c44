"""The encoded corpus: four bytes a token."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from w2v.corpus._encoder import Encoder, tally

END = np.uint32(1 << 31)
STEP = 1 << 24


def covered(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """The positions within each range in turn."""
    lengths = stops - starts
    return np.repeat(stops - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


def batches(sizes: np.ndarray, total: int) -> Iterator[slice]:
    """Runs of items whose sizes add up to at most `total`, unless the run is one item."""
    sums, start = np.cumsum(sizes), 0
    while start < len(sizes):
        stop = max(int(sums.searchsorted(sums[start] - sizes[start] + total, side="right")), start + 1)
        yield slice(start, stop)
        start = stop


@dataclass(frozen=True, eq=False)
class Corpus:
    """Every token of a source, rare ones too, so that one encoding serves any vocabulary."""

    tokens: np.ndarray
    """uint32 ids, numbered by first appearance. The last token of each sentence has the END bit set."""
    encoder: Encoder
    """Translates between ids and keys."""
    counts: np.ndarray
    n_sentences: int
    longest: int
    floor: float = 0
    """If there were too many distinct tokens to hold, those rarer than this share one id, whose count is 0."""
    weights: np.ndarray | None = None
    """For each sentence, how often an epoch should train it."""

    @classmethod
    def of(cls, tokens: np.ndarray, encoder: Encoder, n_sentences: int | None = None) -> "Corpus":
        """`n_sentences` is for sources that count their empty sentences too."""
        counts, not_empty, longest, open_length = np.zeros(len(encoder), np.int64), 0, 0, 0
        for start in range(0, len(tokens), STEP):
            ended, length, open_length = tally(tokens[start : start + STEP], counts, open_length)
            not_empty, longest = not_empty + ended, max(longest, length)
        return cls(tokens, encoder, counts, not_empty if n_sentences is None else n_sentences, longest)

    def check_floor(self, min_count: float) -> None:
        if min_count < self.floor:
            raise ValueError(f"this corpus was encoded without the tokens rarer than {self.floor}; encode it again")

    def sentence_ends(self, step: int = 1 << 20) -> Iterator[np.ndarray]:
        """The offset after each sentence, in batches."""
        for start in range(0, len(self.tokens), step):
            yield start + 1 + np.flatnonzero(self.tokens[start : start + step] >= END)

    def bounds(self) -> np.ndarray:
        """Sentence i is tokens[bounds[i]:bounds[i + 1]]."""
        return np.concatenate([np.zeros(1, np.int64), *self.sentence_ends()])

    def parts(self, size: int) -> Iterator[np.ndarray]:
        """The tokens in runs of whole sentences, each about `size` long."""
        start = 0
        for ends in filter(len, self.sentence_ends(min(size, 1 << 20))):
            if ends[-1] - start >= size or ends[-1] == len(self.tokens):
                yield self.tokens[start : ends[-1]]
                start = ends[-1]

    def __iter__(self) -> Iterator[list[Any]]:
        keys = np.fromiter(self.encoder.keys(np.arange(len(self.encoder))), object, len(self.encoder))
        start = 0
        for ends in self.sentence_ends():
            for end in ends.tolist():
                yield keys[self.tokens[start:end] & ~END].tolist()
                start = end

    def split_sentences(self, longest: int) -> "Corpus":
        """Cut every sentence into pieces of at most `longest` tokens, in place."""
        if self.longest <= longest:
            return self
        previous = 0
        for ends in filter(len, self.sentence_ends()):
            starts = np.append(previous, ends[:-1])
            for i in np.flatnonzero(ends - starts > longest):
                self.tokens[starts[i] + longest - 1 : ends[i] : longest] |= END
            previous = ends[-1]
        cut = Corpus.of(self.tokens, self.encoder)
        return replace(self, n_sentences=cut.n_sentences, longest=cut.longest)
