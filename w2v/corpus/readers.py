"""gensim's corpus readers. Training scans their files directly; iterating them gives the same sentences."""

import os
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

import numpy as np

from w2v.corpus.collecting import Rare
from w2v.corpus.encoded import END, Corpus
from w2v.corpus.sources import Source, file_stamps, scan
from w2v.files import PathLike, is_path
from w2v.records.lines import list_files, read_blocks

MAX_WORDS_IN_BATCH = 10_000


class LineSentence(Source):
    """A file with a sentence on each line, split as by str.split(). `limit` stops after that many lines."""

    def __init__(
        self, source: PathLike | IO[Any], max_sentence_length: int = MAX_WORDS_IN_BATCH, limit: int | None = None
    ) -> None:
        self.source, self.max_sentence_length, self.limit = source, max_sentence_length, limit

    def _files(self) -> list[Any]:
        return [self.source]

    def _file_blocks(self, file: Any) -> Iterator[bytes]:
        if not is_path(file) and file.seekable():
            file.seek(0)
        left = self.limit
        for block in read_blocks(file, unicode_spaces=True):
            if left is not None:
                lines = block.split(b"\n", left)
                if len(lines) > left:
                    yield block[: len(block) - len(lines[-1])]
                    return
                left -= len(lines) - 1
            yield block

    def _blocks(self) -> Iterator[bytes]:
        if self.max_sentence_length < 1:
            raise ValueError(f"max_sentence_length must be at least 1, not {self.max_sentence_length}")
        return chain.from_iterable(map(self._file_blocks, self._files()))

    def __iter__(self) -> Iterator[list[str]]:
        longest, words = self.max_sentence_length, list[str]()
        for block in self._blocks():
            for line in block.splitlines(keepends=True):
                words += line.decode().split()
                whole = len(words) if line.endswith((b"\n", b"\r")) else len(words) - len(words) % longest
                yield from (words[start : start + longest] for start in range(0, whole, longest))
                words = words[whole:]

    def encode(self, threads: int, rare: Rare | None = None) -> Corpus:
        scanned = scan(self._blocks(), threads, rare)
        longest = self.max_sentence_length
        if scanned.longest <= longest:
            return scanned
        tokens = scanned.tokens  # no one else has seen them yet, so they need no copy
        previous = 0
        for ends in filter(len, scanned.sentence_ends()):
            starts = np.append(previous, ends[:-1])
            for i in np.flatnonzero(ends - starts > longest):
                tokens[starts[i] + longest - 1 : ends[i] : longest] |= END
            previous = ends[-1]
        return scanned.derive(tokens)

    def fingerprint(self) -> object:
        files = self._files()
        stamps = file_stamps([os.fspath(file) for file in files]) if all(map(is_path, files)) else object()
        return type(self), stamps, self.max_sentence_length, self.limit


class PathLineSentences(LineSentence):
    """LineSentence over the files under a folder, by name, except hidden ones. `limit` applies to each."""

    def __init__(
        self, source: PathLike, max_sentence_length: int = MAX_WORDS_IN_BATCH, limit: int | None = None
    ) -> None:
        if not os.path.exists(source):
            raise ValueError(f"{source} is neither a file nor a folder")
        super().__init__(source, max_sentence_length, limit)
        self.input_files = list_files([source])

    def _files(self) -> list[Any]:
        return self.input_files


class Text8Corpus(LineSentence):
    """One stream of words, whatever its lines, cut into sentences of `max_sentence_length`."""

    def __init__(self, fname: PathLike, max_sentence_length: int = MAX_WORDS_IN_BATCH) -> None:
        super().__init__(fname, max_sentence_length)
        self.fname = fname

    def _blocks(self) -> Iterator[bytes]:
        return chain((block.translate(bytes.maketrans(b"\n\r", b"  ")) for block in super()._blocks()), [b"\n"])
