"""Files whose documents are numbered as gensim does it: by their lines from 0, blank ones included."""

import os
from collections.abc import Callable, Iterator
from typing import cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus, Key
from w2v.corpus.collecting import Pruning
from w2v.corpus.documents import encode_documents
from w2v.corpus.encoded import Corpus
from w2v.corpus.protocol import Preparer, Source, TextSteps
from w2v.corpus.readers import LineSentence, TextFile
from w2v.corpus.scanning import scan
from w2v.corpus.tagged import TaggedDocument
from w2v.files import is_seekable
from w2v.records import read_blocks, whole_lines
from w2v.records.lines import File

BLOCK_BYTES = 1 << 20


def _lines_with_ends(blocks: Iterator[bytes]) -> Iterator[bytes]:
    for block in whole_lines(blocks):
        yield from block.splitlines(keepends=True)


class EveryLine(Source):
    """Text in which each line is a document, even a blank one.

    Parameters
    ----------
    blocks : callable
        Starts a pass over the text.
    stamp : callable
        Returns the text's `fingerprint`.
    steps : TextSteps, optional
        Turns a line into tokens. By default it is split at white space.
    """

    def __init__(
        self, blocks: Callable[[], Iterator[bytes]], stamp: Callable[[], object], steps: TextSteps | None = None
    ) -> None:
        self._blocks = blocks
        self._stamp = stamp
        self._steps = steps

    @property
    def preparation(self) -> TextSteps | None:
        return self._steps

    def __iter__(self) -> Iterator[list[Key]]:
        lines = (line.decode(errors="surrogateescape") for line in _lines_with_ends(self._blocks()))
        return map(self._steps or str.split, lines)

    def encode(self, threads: int, pruning: Pruning | None = None) -> Corpus:
        return self.encode_documents(threads)[0]

    def encode_documents(self, threads: int) -> tuple[Corpus, np.ndarray]:
        if self._steps is not None:
            return encode_documents(iter(self), threads)
        has_words = bytearray([False])

        def noting_lines() -> Iterator[bytes]:
            block = bytearray()
            for line in _lines_with_ends(self._blocks()):
                has_words.append(not line.isspace())
                block += line
                if len(block) >= BLOCK_BYTES:
                    yield bytes(block)
                    block.clear()
            yield bytes(block + b"\n")

        corpus = scan(noting_lines(), threads, None)
        return corpus, corpus.bounds()[np.cumsum(np.asarray(has_words), dtype=np.int64)]

    def fingerprint(self) -> object:
        return self._stamp(), self._steps

    def prepared_by(self, preparer: Preparer) -> AnyCorpus:
        return EveryLine(self._blocks, self._stamp, preparer.preparation)


class TaggedLineDocument:
    """A UTF-8 file with a document on each line, whose words are split at white space.

    Each document's tag is the number of its line, from 0. A blank line is an empty document.

    Parameters
    ----------
    source : path or open file
        The file, which may be compressed. An open file is rewound for each pass, if it can be.

    Examples
    --------
    >>> model = Doc2Vec(TaggedLineDocument("reviews.txt"))  # doctest: +SKIP
    """

    def __init__(self, source: TextFile) -> None:
        self.source = source

    def __iter__(self) -> Iterator[TaggedDocument]:
        for number, words in enumerate(self.lines()):
            yield TaggedDocument(words, [number])

    def lines(self) -> EveryLine:
        """Return the same documents as a source, which is scanned without making a string of each word."""
        return EveryLine(self._blocks, LineSentence(self.source).fingerprint)

    def _blocks(self) -> Iterator[bytes]:
        if not isinstance(self.source, str | os.PathLike) and is_seekable(self.source):
            self.source.seek(0)
        return read_blocks(cast(File, self.source), unicode_spaces=True)
