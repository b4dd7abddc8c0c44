"""What each epoch reads."""

from collections.abc import Iterator
from typing import Protocol

from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.collecting import Pruning
from w2v.corpus.drawn import DrawnSource
from w2v.corpus.encoded import Corpus
from w2v.corpus.protocol import encodes_itself
from w2v.corpus.rereading import LastRead, is_one_shot, may_vary
from w2v.corpus.sources import encode
from w2v.settings import Settings
from w2v.threads import thread_count
from w2v.training.epoch import Epoch
from w2v.training.epoch_data import Examples


class Passes(Protocol):
    """Gives a run the data of each epoch."""

    @property
    def varies(self) -> bool:
        """Whether the next epoch may differ, in its content or in the order of its sentences."""

    def first(self) -> Corpus | Examples:
        """The data as first read, which tells this run from another."""

    def for_epoch(self, epoch: Epoch) -> Corpus | Examples:
        """The data of this epoch."""


class FixedPasses:
    """The same examples in each epoch."""

    def __init__(self, examples: Examples) -> None:
        self._examples = examples

    @property
    def varies(self) -> bool:
        """Weighted examples are dealt out anew."""
        return self._examples.weights is not None

    def first(self) -> Examples:
        """The examples."""
        return self._examples

    def for_epoch(self, epoch: Epoch) -> Examples:
        """The examples."""
        return self._examples


class CorpusPasses:
    """A corpus, which is read again for each epoch if it may have changed.

    Parameters
    ----------
    source : corpus
        Anything that `encode` takes.
    settings : Settings
        Those of the run.
    last_read : LastRead
        May still hold the corpus from counting its words.
    pruning : Pruning
        The tokens that may be dropped if memory runs out.
    with_callbacks : bool
        Whether callbacks run between epochs, which could change a list.
    """

    def __init__(
        self, source: AnyCorpus, settings: Settings, last_read: LastRead, pruning: Pruning, with_callbacks: bool
    ) -> None:
        self._source = source
        self._threads = thread_count(settings.workers)
        self._shuffles = bool(settings.shuffle)
        self._last_read = last_read
        self._pruning = pruning
        self._rereads = may_vary(source, with_callbacks)
        self._corpus: Corpus | None = None
        self._epoch_number: int | None = None

    @property
    def varies(self) -> bool:
        """Shuffled and weighted sentences are dealt out anew."""
        return self._rereads or self._shuffles or self.first().weights is not None

    def first(self) -> Corpus:
        """The corpus, which is read now if it has not been."""
        if self._corpus is None:
            self._corpus = self._last_read.read(self._source, self._threads, self._pruning)
            self._last_read.forget()
        return self._corpus

    def for_epoch(self, epoch: Epoch) -> Corpus:
        """The corpus, read again if this is a new epoch of one that may have changed."""
        if encodes_itself(self._source) and isinstance(self._source, DrawnSource):
            return self._drawn_for(self._source, epoch.number)
        if self._rereads and self._epoch_number not in (None, epoch.number):
            self._read_again()
        self._epoch_number = epoch.number

        corpus = self.first()
        can_be_used_up = (self._rereads or is_one_shot(self._source)) and not isinstance(self._source, list)
        if can_be_used_up and not len(corpus.tokens):
            raise ValueError(
                f"the corpus is empty in epoch {epoch.index + 1}; if an earlier pass used it up, "
                "pass a list, the generator itself, or an object whose __iter__ starts afresh"
            )
        return corpus

    def _drawn_for(self, source: DrawnSource, number: int) -> Corpus:
        """The epoch's number decides what is drawn, so a run that is resumed meets the same sentences."""
        held_number = self._epoch_number or 0
        if number != held_number:
            self._last_read.forget()
            self._corpus = None
            self._corpus = source.draw(number, self._threads)
        self._epoch_number = number
        return self.first()

    def _read_again(self) -> None:
        encoder = self.first().encoder
        # An iterator may not start afresh, and its last pass then serves again. Other tokens are let go first.
        last_pass = self._corpus if isinstance(self._source, Iterator) else None
        self._corpus = None
        self._corpus = encode(self._source, self._threads, encoder, self._pruning)
        if last_pass is not None and not len(self._corpus.tokens):
            self._corpus = last_pass
            self._rereads = False
