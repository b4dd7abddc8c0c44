"""The encoded corpus: four bytes a token."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2v.corpus._encoder import Encoder, tally

END = np.uint32(1 << 31)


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

    @classmethod
    def of(cls, tokens: np.ndarray, encoder: Encoder, n_sentences: int | None = None) -> "Corpus":
        """`n_sentences` is for sources that count their empty sentences too."""
        counts, not_empty, longest = tally(tokens, len(encoder))
        return cls(tokens, encoder, counts, not_empty if n_sentences is None else n_sentences, longest)

    def sentence_ends(self, step: int = 1 << 20) -> Iterator[np.ndarray]:
        """The offset after each sentence, in batches."""
        for start in range(0, len(self.tokens), step):
            yield start + 1 + np.flatnonzero(self.tokens[start : start + step] >= END)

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
        return Corpus.of(self.tokens, self.encoder)
