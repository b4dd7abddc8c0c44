"""Corpora that are drawn at random, such as walks on a graph. Any part can be drawn again, so none need be kept."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.corpus.encoded import Corpus, SentenceTally
from w2v.corpus.memory import ArrayBuilder
from w2v.corpus.protocol import Source


class DrawnSource(Source):
    """A source whose sentences depend on just its seed and the epoch's number. `encode` gives those of epoch 0."""

    def draw(self, epoch: int, threads: int) -> Corpus:
        """Return the sentences of one epoch, in a random order. Their ids mean the same in every epoch.

        Parameters
        ----------
        epoch : int
            Its number among all that the model has had, from 0.
        threads : int
            How many threads may work on it. The result does not depend on this.
        """
        raise NotImplementedError

    def may_vary(self, with_callbacks: bool) -> bool:
        return True


class DrawnCorpus(Corpus):
    """A corpus that has been counted, and whose parts are drawn again as training reaches them.

    Whoever asks for its `tokens` gets them all, within the memory budget.
    """

    def __init__(self, draw_part: Callable[[int], np.ndarray], n_parts: int, encoder: Encoder) -> None:
        self.draw_part = draw_part
        self.part_sizes = []
        counts = np.zeros(len(encoder), np.int64)
        sentences = SentenceTally()
        for part in range(n_parts):
            tokens = draw_part(part)
            sentences.add(tokens, counts)
            self.part_sizes.append(len(tokens))
        super().__init__(
            np.zeros(0, np.uint32), encoder, counts, sentences.n_sentences, sentences.longest, keeps_all=True
        )
        object.__delattr__(self, "tokens")  # the field would hide the property

    @property
    def n_tokens(self) -> int:
        """The number of tokens."""
        return sum(self.part_sizes)

    @cached_property
    def tokens(self) -> np.ndarray:
        """All the parts, one after another."""
        tokens = ArrayBuilder()
        for part in range(len(self.part_sizes)):
            tokens.append(self.draw_part(part))
        return tokens.array()

    def derive(
        self,
        tokens: np.ndarray,
        *,
        encoder: Encoder | None = None,
        weights: np.ndarray | None = None,
        n_sentences: int | None = None,
    ) -> Corpus:
        """Return an ordinary corpus of other tokens. See `Corpus.derive`."""
        held = Corpus(self.tokens, self.encoder, self.counts, self.n_sentences, self.longest, keeps_all=True)
        return held.derive(tokens, encoder=encoder, weights=weights, n_sentences=n_sentences)


def drawn_corpus(draw_part: Callable[[int], np.ndarray], n_parts: int, encoder: Encoder) -> Corpus:
    """Return the corpus of some parts, in which every token becomes a word. If there is just one part, it is kept."""
    if n_parts == 1:
        return replace(Corpus.of(draw_part(0), encoder), keeps_all=True)
    return DrawnCorpus(draw_part, n_parts, encoder)
