"""What a source of sentences is, and what it may ask of the text package, which lies above this one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol, TypeGuard

import numpy as np

from w2v.corpus.aliases import AnyCorpus, Key
from w2v.corpus.collecting import Pruning
from w2v.corpus.encoded import Corpus
from w2v.threads import available_cores


class TextSteps(Protocol):
    """The steps from text to tokens. `w2v.text.Preparation` is the one implementation."""

    def __call__(self, text: str) -> list[str]: ...


class Preparer(Protocol):
    """Puts corpora through a model's preparation. Each source calls the method that suits what it holds."""

    @property
    def preparation(self) -> TextSteps | None:
        """The model's preparation, or None if its text was just split at white space."""

    def with_steps(self, steps: TextSteps) -> "Preparer":
        """Return a preparer for another preparation."""

    def prepare(self, corpus: AnyCorpus) -> AnyCorpus:
        """Return any corpus after the steps that it has not been through."""

    def prepare_files(self, source: "Source", files: list[str], encoding: str, input_format: str | None) -> AnyCorpus:
        """Return the prepared form of a source that splits these files at white space."""

    def prepare_lines(self, source: "Source") -> AnyCorpus:
        """Return the prepared form of a source whose sentences are text that was split at white space."""

    def prepare_tokens(self, corpus: AnyCorpus) -> AnyCorpus:
        """Return the prepared form of a corpus of finished tokens, to which only phrases apply."""


class Source:
    """A corpus that can encode itself faster than by being iterated. This is all that callers may ask of one.

    No method changes the corpus that a source stands for. Token lists and arrays are corpora without being sources;
    the functions of `w2v.corpus.sources` answer the same questions for both.
    """

    @property
    def preparation(self) -> TextSteps | None:
        """The steps that turned text into these tokens, or None if they are not known."""
        return None

    @property
    def names(self) -> Sequence[Key]:
        """After a pass, the name of each document. Empty if they are just numbered."""
        return ()

    @property
    def report(self) -> Mapping[str, int]:
        """After a pass, how often each step of the preparation acted."""
        return {}

    def __iter__(self) -> Iterator[list[Key]]:
        return iter(self.encode(available_cores()))

    def encode(self, threads: int, pruning: Pruning | None = None) -> Corpus:
        """Read the source once, and return its tokens as ids.

        Parameters
        ----------
        threads : int
            How many threads or processes may work on it. The result does not depend on this.
        pruning : Pruning, optional
            Which tokens may be dropped if the distinct ones outgrow the memory budget. By default none may.
        """
        raise NotImplementedError

    def encode_documents(self, threads: int) -> tuple[Corpus, np.ndarray]:
        """Return the encoded corpus, and bounds such that document i is tokens[bounds[i]:bounds[i + 1]].

        Parameters
        ----------
        threads : int
            How many threads or processes may work on it.
        """
        corpus = self.encode(threads)
        return corpus, corpus.bounds()

    def encode_records(self, threads: int) -> tuple[Corpus, np.ndarray]:
        """Return the encoded corpus, and how many of its sentences came from each line, row or token list.

        Parameters
        ----------
        threads : int
            How many threads or processes may work on it.
        """
        corpus, bounds = self.encode_documents(threads)
        return corpus, np.minimum(np.diff(bounds), 1)

    def fingerprint(self) -> object:
        """Return a value that is equal at two times only if the content is the same, or None if that is unknown."""
        return None

    def may_vary(self, with_callbacks: bool) -> bool:
        """Return whether a second pass could give other sentences.

        Parameters
        ----------
        with_callbacks : bool
            Whether the user's code runs between passes, and so could change a list.
        """
        return False

    def reads_own_shard(self) -> bool:
        """Return whether the sentences come from a Python object, of which each MPI rank has its own."""
        return False

    def shard(self, rank: int, ranks: int) -> "Source":
        """Return a new source for the part that one of several MPI ranks reads.

        Parameters
        ----------
        rank : int
            The rank's number, from 0.
        ranks : int
            How many ranks there are.

        Raises
        ------
        ValueError
            If this kind of source cannot be divided.
        """
        raise ValueError(f"{type(self).__name__} cannot be divided among MPI ranks; name the files with corpus_file=")

    def prepared_by(self, preparer: Preparer) -> AnyCorpus:
        """Return this corpus as a model with a certain preparation must read it.

        Parameters
        ----------
        preparer : Preparer
            Applies the model's preparation.
        """
        return preparer.prepare_tokens(self)


def encodes_itself(corpus: object) -> TypeGuard[Source]:
    """Return whether this is a source whose `encode` gives its sentences.

    That is not so if a user's subclass has overridden `__iter__`.
    """
    if not isinstance(corpus, Source):
        return False
    for kind in type(corpus).__mro__:
        if "encode" in vars(kind):
            return True
        if "__iter__" in vars(kind):
            return False
    return False
