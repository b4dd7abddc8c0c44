"""Whether a corpus can be read again, and whether it needs to be."""

import inspect
from collections.abc import Iterator

import numpy as np

from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.collecting import Pruning
from w2v.corpus.encoded import Corpus
from w2v.corpus.protocol import encodes_itself
from w2v.corpus.sources import encode


def may_restart(corpus: object) -> bool:
    """Return True for an iterator whose class has its own `__iter__`, written in Python, which may start it afresh.

    Only trying can tell: it is iterated again for each pass, and its last pass serves if that yields nothing.
    """
    if not isinstance(corpus, Iterator):
        return False
    restart = type(corpus).__iter__
    return inspect.isfunction(restart) and restart is not Iterator.__iter__


def is_one_shot(corpus: object) -> bool:
    """Return True for a generator, a file or any other iterator that one pass certainly uses up."""
    return isinstance(corpus, Iterator) and not may_restart(corpus)


def may_vary(corpus: object, with_callbacks: bool) -> bool:
    """Return whether a second pass could give other sentences. A callback may, for example, shuffle a list."""
    if encodes_itself(corpus):
        return corpus.may_vary(with_callbacks)
    if isinstance(corpus, Corpus) or is_one_shot(corpus):
        return False
    is_plain_data = type(corpus) in (list, tuple) or isinstance(corpus, np.ndarray)
    return with_callbacks or not is_plain_data


def inner_may_vary(corpus: object, with_callbacks: bool) -> bool:
    """Return `may_vary` for a corpus inside a source, which reads any iterator just once."""
    return not isinstance(corpus, Iterator) and may_vary(corpus, with_callbacks)


def fingerprint_of(corpus: object) -> object:
    """Return `Source.fingerprint` for any corpus. An iterator is its own."""
    if encodes_itself(corpus):
        return corpus.fingerprint()
    return corpus if isinstance(corpus, Iterator) else None


class LastRead:
    """Carries a corpus from `build_vocab` to `train` where reading it again would be wasteful or impossible."""

    def __init__(self) -> None:
        self._fingerprint: object = None
        self._corpus: Corpus | None = None

    @property
    def corpus(self) -> Corpus | None:
        """What `read` last returned, until it is forgotten."""
        return self._corpus

    def forget(self) -> None:
        """Let go of the corpus."""
        self._fingerprint = None
        self._corpus = None

    def read(self, source: AnyCorpus, threads: int, pruning: Pruning | None = None) -> Corpus:
        """Encode a corpus, unless it is the one that was read last and has not changed."""
        fingerprint = fingerprint_of(source)
        if self._corpus is not None and fingerprint is not None and fingerprint == self._fingerprint:
            if may_restart(source):
                again = encode(source, threads, pruning=pruning)
                if len(again.tokens) > 0:
                    self._corpus = again
            return self._corpus
        self.forget()
        corpus = encode(source, threads, pruning=pruning)
        self._fingerprint = fingerprint
        self._corpus = corpus
        return corpus

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return LastRead, ()
