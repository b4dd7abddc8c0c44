"""The data of each epoch."""

from collections.abc import Iterator
from typing import Any

from w2v.corpus.collecting import Rare
from w2v.corpus.encoded import Corpus
from w2v.corpus.sources import LastRead, encode, is_one_shot, may_vary
from w2v.settings import Settings
from w2v.threads import thread_count
from w2v.training.workers import Epoch


class Passes:
    """The same data each time."""

    varies = False

    def __init__(self, data: Any) -> None:
        self.data = data

    def first(self) -> list[Any]:
        """What tells this run's data from another's."""
        return [self.data]

    def for_epoch(self, epoch: Epoch) -> Any:
        return self.data


class CorpusPasses(Passes):
    """A source, read again each epoch if it may have changed, and dealt out anew by the trainer if shuffled or weighted."""

    def __init__(self, source: Any, settings: Settings, last_read: LastRead, rare: Rare, with_callbacks: bool) -> None:
        self.source, self.settings, self.last_read, self.rare = source, settings, last_read, rare
        self.rereads = may_vary(source, with_callbacks)
        self.varies = self.rereads or bool(settings.shuffle)
        self.corpus: Corpus | None = None
        self.number: int | None = None

    def read(self, again: bool) -> Corpus:
        threads = thread_count(self.settings.workers)
        if self.corpus is None:
            self.corpus = self.last_read.read(self.source, threads, self.rare)
            self.last_read.forget()
        elif again:
            encoder = self.corpus.encoder
            # An iterator may not start afresh, and its last pass then serves again. Other tokens are let go first.
            last_pass = self.corpus if isinstance(self.source, Iterator) else None
            self.corpus = None
            self.corpus = encode(self.source, threads, encoder, self.rare)
            if last_pass is not None and not len(self.corpus.tokens):
                self.corpus = last_pass
                self.rereads = False
        return self.corpus

    def first(self) -> list[Any]:
        return [self.read(again=False), self.read(again=False).weights]

    def for_epoch(self, epoch: Epoch) -> Corpus:
        if epoch.number != self.number:
            self.data = None
            corpus, self.number = self.read(self.rereads and self.number is not None), epoch.number
            if not len(corpus.tokens) and (self.rereads or is_one_shot(self.source)) and type(self.source) is not list:
                raise ValueError(
                    f"the corpus is empty in epoch {epoch.index + 1}; if an earlier pass used it up, "
                    "pass a list, the generator itself, or an object whose __iter__ starts afresh"
                )
            self.varies |= corpus.weights is not None
            self.data = corpus
        return self.data
