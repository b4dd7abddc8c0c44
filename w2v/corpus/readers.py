"""gensim's corpus readers. Training scans their files directly; iterating them gives the same sentences."""

import os
from collections.abc import Iterator
from itertools import chain
from typing import IO, cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.collecting import Pruning
from w2v.corpus.encoded import END, Corpus
from w2v.corpus.protocol import Preparer, Source
from w2v.corpus.scanning import scan
from w2v.corpus.text_files import file_stamps
from w2v.files import PathLike, is_seekable
from w2v.records import list_files, read_blocks
from w2v.records.lines import File

MAX_WORDS_IN_BATCH = 10_000
TextFile = PathLike | IO[str] | IO[bytes]
_LINE_ENDS_TO_SPACES = bytes.maketrans(b"\n\r", b"  ")


class LineSentence(Source):
    """A UTF-8 file with a sentence on each line, split as by `str.split`. No token is changed.

    Parameters
    ----------
    source : path or open file
        The file, which may be compressed. An open file is rewound for each pass, if it can be.
    max_sentence_length : int, default 10000
        Longer lines are cut into sentences of this many words.
    limit : int, optional
        Read only this many lines.

    Examples
    --------
    >>> model = Word2Vec(LineSentence("corpus.txt"))  # doctest: +SKIP
    """

    def __init__(
        self, source: TextFile, max_sentence_length: int = MAX_WORDS_IN_BATCH, limit: int | None = None
    ) -> None:
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit = limit

    def _files(self) -> list[TextFile]:
        return [self.source]

    def _file_blocks(self, file: TextFile) -> Iterator[bytes]:
        if not isinstance(file, str | os.PathLike) and is_seekable(file):
            file.seek(0)
        blocks = read_blocks(cast(File, file), unicode_spaces=True)  # which takes open text files too
        return blocks if self.limit is None else _first_lines(blocks, self.limit)

    def _blocks(self) -> Iterator[bytes]:
        if self.max_sentence_length < 1:
            raise ValueError(f"max_sentence_length must be at least 1, not {self.max_sentence_length}")
        return chain.from_iterable(map(self._file_blocks, self._files()))

    def __iter__(self) -> Iterator[list[str]]:
        longest = self.max_sentence_length
        words: list[str] = []
        for block in self._blocks():
            # A line may be a whole corpus, so it is not waited for: a block may end in the middle of one.
            for line in block.splitlines(keepends=True):
                words += line.decode().split()
                n_ready = len(words)
                if not line.endswith((b"\n", b"\r")):
                    n_ready -= len(words) % longest
                for start in range(0, n_ready, longest):
                    yield words[start : start + longest]
                words = words[n_ready:]

    def encode(self, threads: int, pruning: Pruning | None = None) -> Corpus:
        scanned = scan(self._blocks(), threads, pruning)
        longest = self.max_sentence_length
        if scanned.longest <= longest:
            return scanned
        tokens = scanned.tokens  # no one else has seen them yet, so they need no copy
        previous_end = 0
        for ends in filter(len, scanned.sentence_ends()):
            starts = np.append(previous_end, ends[:-1])
            for i in np.flatnonzero(ends - starts > longest):
                tokens[starts[i] + longest - 1 : ends[i] : longest] |= END
            previous_end = ends[-1]
        return scanned.derive(tokens)

    def fingerprint(self) -> object:
        files = self._files()
        paths = [os.fspath(file) for file in files if isinstance(file, str | os.PathLike)]
        stamps = file_stamps(paths) if len(paths) == len(files) else object()
        return type(self), stamps, self.max_sentence_length, self.limit

    def prepared_by(self, preparer: Preparer) -> AnyCorpus:
        return preparer.prepare_lines(self)


def _first_lines(blocks: Iterator[bytes], n_lines: int) -> Iterator[bytes]:
    for block in blocks:
        *lines, rest = block.split(b"\n", n_lines)
        if len(lines) >= n_lines:
            yield block[: len(block) - len(rest)]
            return
        n_lines -= len(lines)
        yield block


class PathLineSentences(LineSentence):
    """`LineSentence` over all the files under a folder, in order of name, except hidden ones.

    Parameters
    ----------
    source : path
        The folder, or one file.
    max_sentence_length : int, default 10000
        Longer lines are cut into sentences of this many words.
    limit : int, optional
        Read only this many lines of each file.

    Raises
    ------
    ValueError
        If `source` does not exist.
    """

    def __init__(
        self, source: PathLike, max_sentence_length: int = MAX_WORDS_IN_BATCH, limit: int | None = None
    ) -> None:
        if not os.path.exists(source):
            raise ValueError(f"{source} is neither a file nor a folder")
        super().__init__(source, max_sentence_length, limit)
        self.input_files = list_files([source])

    def _files(self) -> list[TextFile]:
        return list(self.input_files)


class Text8Corpus(LineSentence):
    """A file that is one stream of words, whatever its lines, cut into sentences of equal length.

    Parameters
    ----------
    fname : path
        The file, which may be compressed.
    max_sentence_length : int, default 10000
        The number of words in each sentence but the last.
    """

    def __init__(self, fname: PathLike, max_sentence_length: int = MAX_WORDS_IN_BATCH) -> None:
        super().__init__(fname, max_sentence_length)
        self.fname = fname

    def _blocks(self) -> Iterator[bytes]:
        one_line = (block.translate(_LINE_ENDS_TO_SPACES) for block in super()._blocks())
        return chain(one_line, [b"\n"])
