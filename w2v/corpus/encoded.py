"""The encoded corpus: four bytes a token."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from w2v.corpus._encoder import Encoder, tally
from w2v.corpus.aliases import Key

END = np.uint32(1 << 31)
"""The bit that is set in the last token of each sentence."""
TALLY_TOKENS = 1 << 24
COUNT_DECIMALS = 9
"""Weighted counts are rounded, since ten weights of 0.1 must reach a minimum count of 1."""
BATCH_TOKENS = 1 << 20
RARE = "<a rare token>"
"""Stands for all the tokens under a corpus's floor. It is never a word, nor part of a phrase."""


def whole_if_possible(counts: np.ndarray) -> np.ndarray:
    """Return the counts as integers, unless a fractional weight has left one with a fraction."""
    if (counts % 1).any():
        return counts
    return counts.astype(np.int64)


def covered(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Return the positions within each range in turn."""
    lengths = stops - starts
    shifts = stops - np.cumsum(lengths, dtype=np.int64)
    return np.repeat(shifts, lengths) + np.arange(lengths.sum(dtype=np.int64))


def batches(sizes: np.ndarray, total: int) -> Iterator[slice]:
    """Yield runs of items whose sizes add up to at most `total`, unless the run is one item."""
    sums = np.cumsum(sizes, dtype=np.result_type(sizes, np.int64))
    start = 0
    while start < len(sizes):
        before = sums[start] - sizes[start]
        stop = int(sums.searchsorted(before + total, side="right"))
        stop = max(stop, start + 1)
        yield slice(start, stop)
        start = stop


def check_floor(floor: float, min_count: float) -> None:
    """Raise if a token that was dropped for being rarer than `floor` could have reached `min_count`."""
    if min_count < floor:
        raise ValueError(
            f"this corpus was encoded without the tokens rarer than {floor}; encode it again with a "
            f"minimum count of 1, or train with one of at least {floor}"
        )


@dataclass
class SentenceTally:
    """Counts the sentences of tokens that come in pieces."""

    n_sentences: int = 0
    longest: int = 0
    open_length: int = 0
    """The number of tokens since the last end of a sentence."""

    def add(self, tokens: np.ndarray, counts: np.ndarray) -> None:
        """Take in the next tokens, and add them to the `counts` of their ids."""
        n_ended, longest, self.open_length = tally(tokens, counts, self.open_length)
        self.n_sentences += n_ended
        self.longest = max(self.longest, longest)

    def end_sentence(self) -> None:
        """End the sentence that is open, if one is."""
        if self.open_length > 0:
            self.n_sentences += 1
        self.open_length = 0


@dataclass(frozen=True, eq=False)
class Corpus:
    """Every token of a source, rare ones too, so that one encoding serves any vocabulary.

    A corpus is a value. A step that changes its tokens or weights gets a new one from `derive`.
    """

    tokens: np.ndarray
    """uint32 ids, numbered by first appearance. The last token of each sentence has the END bit set."""
    encoder: Encoder
    """Translates between ids and keys."""
    counts: np.ndarray
    """How often each id occurs, weights included."""
    n_sentences: int
    longest: int
    """The number of tokens in the longest sentence."""
    floor: float = 0
    """If there were too many distinct tokens to hold, those rarer than this share one id, whose count is 0."""
    weights: np.ndarray | None = None
    """For each sentence that is not empty, how often an epoch should train it."""
    keeps_all: bool = False
    """Whether every token becomes a word, whatever the minimum count, as the nodes of a graph do."""

    @property
    def n_tokens(self) -> int:
        """The number of tokens."""
        return len(self.tokens)

    @classmethod
    def of(cls, tokens: np.ndarray, encoder: Encoder, n_sentences: int | None = None) -> "Corpus":
        """Count tokens into a corpus. `n_sentences` is for sources that count their empty sentences too."""
        counts = np.zeros(len(encoder), np.int64)
        sentences = SentenceTally()
        for start in range(0, len(tokens), TALLY_TOKENS):
            sentences.add(tokens[start : start + TALLY_TOKENS], counts)
        if n_sentences is None:
            n_sentences = sentences.n_sentences
        return cls(tokens, encoder, counts, n_sentences, sentences.longest)

    def derive(
        self,
        tokens: np.ndarray,
        *,
        encoder: Encoder | None = None,
        weights: np.ndarray | None = None,
        n_sentences: int | None = None,
    ) -> "Corpus":
        """Return a corpus of other tokens, counted afresh, that keeps every other field of this one.

        The counts honour the weights, and the tokens under the floor stay uncounted.

        Parameters
        ----------
        tokens : ndarray of uint32
            The new tokens.
        encoder : Encoder, optional
            What their ids stand for, if that has changed.
        weights : ndarray, optional
            A weight for each of their sentences. Needed if this corpus has weights and its sentences have changed.
        n_sentences : int, optional
            Their number of sentences, if it includes empty ones.
        """
        counted = Corpus.of(tokens, self.encoder if encoder is None else encoder, n_sentences)
        derived = replace(
            self,
            tokens=tokens,
            encoder=counted.encoder,
            counts=counted.counts,
            n_sentences=counted.n_sentences,
            longest=counted.longest,
            weights=self.weights if weights is None else weights,
        )
        if derived.weights is not None:
            derived = replace(derived, counts=derived._weighted_counts(derived.weights))
        if derived.rare_id is not None:
            derived.counts[derived.rare_id] = 0
        return derived

    def _weighted_counts(self, weights: np.ndarray) -> np.ndarray:
        bounds = self.bounds()
        lengths = np.diff(bounds)
        if len(lengths) != len(weights):
            raise ValueError(f"there are {len(lengths):,} sentences but {len(weights):,} weights")
        counts = np.zeros(len(self.encoder))
        for batch in batches(lengths, BATCH_TOKENS):
            ids = self.tokens[bounds[batch.start] : bounds[batch.stop]] & ~END
            counts += np.bincount(ids, np.repeat(weights[batch], lengths[batch]), len(counts))
        return whole_if_possible(counts.round(COUNT_DECIMALS))

    def weighted(self, weights: np.ndarray) -> "Corpus":
        """Return this corpus with each sentence's weight multiplied by the given one."""
        combined = weights if self.weights is None else weights * self.weights
        derived = self.derive(self.tokens, weights=combined, n_sentences=self.n_sentences)
        if self.rare_id is None:
            return derived
        # A token that was dropped as rare may count for more now, so the floor rises with the weights on such tokens.
        heaviest = 1.0
        for tokens, part_weights in replace(self, weights=weights).weighted_parts(BATCH_TOKENS):
            assert part_weights is not None
            is_rare = (tokens & ~END) == self.rare_id
            heaviest = part_weights[is_rare].max(initial=heaviest)
        highest_dropped_count = math.ceil(self.floor) - 1
        return replace(derived, floor=math.floor(highest_dropped_count * heaviest) + 1)

    def shard(self, rank: int, ranks: int) -> "Corpus":
        """Return one of `ranks` runs of whole sentences, with about equally many tokens."""
        bounds = self.bounds()
        first = bounds.searchsorted(len(self.tokens) * rank // ranks)
        last = bounds.searchsorted(len(self.tokens) * (rank + 1) // ranks)
        weights = None if self.weights is None else self.weights[first:last]
        return self.derive(self.tokens[bounds[first] : bounds[last]], weights=weights)

    @property
    def rare_id(self) -> int | None:
        """The id that the tokens under the floor share, if there are any."""
        found = int(self.encoder.find([RARE])[0])
        return found if self.floor and found >= 0 else None

    def check_floor(self, min_count: float) -> None:
        """Raise if a token that was dropped as rare could have reached `min_count`."""
        check_floor(self.floor, min_count)

    def sentence_ends(self, step: int = BATCH_TOKENS) -> Iterator[np.ndarray]:
        """Yield the offset after each sentence, in batches."""
        for start in range(0, len(self.tokens), step):
            yield start + 1 + np.flatnonzero(self.tokens[start : start + step] >= END)

    def bounds(self) -> np.ndarray:
        """Return offsets such that sentence i is tokens[bounds[i]:bounds[i + 1]]."""
        return np.concatenate([np.zeros(1, np.int64), *self.sentence_ends()])

    def parts(self, size: int) -> Iterator[np.ndarray]:
        """Yield the tokens in runs of whole sentences, each about `size` long."""
        start = 0
        for ends in filter(len, self.sentence_ends(min(size, BATCH_TOKENS))):
            if ends[-1] - start >= size or ends[-1] == len(self.tokens):
                yield self.tokens[start : ends[-1]]
                start = ends[-1]

    def weighted_parts(self, size: int) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
        """Yield each of the `parts`, with a weight for each of its tokens if the corpus has weights."""
        done = 0
        for tokens in self.parts(size):
            if self.weights is None:
                yield tokens, None
                continue
            lengths = np.diff(np.flatnonzero(tokens >= END), prepend=-1)
            yield tokens, np.repeat(self.weights[done : done + len(lengths)], lengths)
            done += len(lengths)

    def __iter__(self) -> Iterator[list[Key]]:
        keys = np.fromiter(self.encoder.keys(np.arange(len(self.encoder))), object, len(self.encoder))
        start = 0
        for ends in self.sentence_ends():
            for end in ends.tolist():
                yield keys[self.tokens[start:end] & ~END].tolist()
                start = end
