"""Files whose lines are sentences of finished tokens."""

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from w2v.corpus.aliases import AnyCorpus, CorpusFiles, Key
from w2v.corpus.collecting import Pruning
from w2v.corpus.encoded import Corpus
from w2v.corpus.line_names import naming_lines, short_names
from w2v.corpus.protocol import Preparer, Source
from w2v.corpus.scanning import scan
from w2v.corpus.shards import read_shard
from w2v.records import Reading, is_structured, list_files, read_corpus_blocks

SMALL_CORPUS_BYTES = 1 << 20


def files_of(paths: CorpusFiles) -> list[str]:
    """Return the files that one or several paths name, with folders expanded."""
    if isinstance(paths, str | os.PathLike):
        return list_files([paths])
    if not isinstance(paths, Iterable):
        raise TypeError(f"a corpus file is named by a path, not by {paths!r:.60}")
    return list_files(paths)


def file_stamps(files: list[str]) -> object:
    """Return a value that changes when the files do. Pipes and URLs are read only once, so theirs never changes."""
    stats = [os.stat(file) for file in files if os.path.isfile(file)]
    if len(stats) == len(files) and sum(stat.st_size for stat in stats) < SMALL_CORPUS_BYTES:
        return object()  # small enough to be rewritten within one tick of the clock, and to be scanned again
    return files, [(stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in stats]


class TextFiles(Source):
    """Files with a sentence on each line, and white space between its tokens. No token is changed.

    Parameters
    ----------
    paths : path or iterable of paths
        Files, folders, compressed files, URLs, or `-` for standard input.
    encoding : str, default "utf-8"
        The encoding of the files.
    input_format : str, optional
        By default a table or JSON Lines gives a line for each record's text. "text" reads any file as plain lines.

    Raises
    ------
    FileNotFoundError
        If a path names nothing.

    Examples
    --------
    >>> model = w2v.Word2Vec(w2v.TextFiles(["news.txt", "books/"]))  # doctest: +SKIP
    """

    # Defaults for pickles that were made before these existed.
    input_format: str | None = None
    rank = 0
    ranks = 1
    _held: list[bytes] | None = None
    _names: list[str] | None = None
    started: Iterator[bytes] | None = None
    """All the blocks of a pipe whose first ones have been looked at."""

    def __init__(self, paths: CorpusFiles, encoding: str = "utf-8", input_format: str | None = None) -> None:
        self.files = files_of(paths)
        self.encoding = encoding
        self.input_format = input_format

    @property
    def names(self) -> Sequence[Key]:
        return self._names or ()

    def with_names(self) -> "TextFiles":
        """Return the same files as a source whose documents are named by their files and lines, as in "news:12"."""
        named = copy.copy(self)
        named._names = []
        return named

    def hold(self) -> None:
        """Keep the text in memory, so that a pipe can be read twice."""
        self._held = list(self.blocks())

    def blocks(self) -> Iterator[bytes]:
        """Yield the text in UTF-8, in blocks that end between tokens."""
        if self._held is not None:
            return iter(self._held)
        if self.started is not None:
            return self.started
        if self._names is not None:
            return self._naming_blocks(self._names)
        return chain.from_iterable(map(self._file_blocks, self.files))

    def _naming_blocks(self, names: list[str]) -> Iterator[bytes]:
        names.clear()
        for file, file_name in zip(self.files, short_names(self.files), strict=True):
            yield from naming_lines(self._file_blocks(file), file_name, names)

    def _file_blocks(self, file: str) -> Iterator[bytes]:
        reading = Reading(encoding=self.encoding, input_format=self.input_format)
        if self.ranks == 1:
            return read_corpus_blocks(file, reading)
        if is_structured(file, reading):
            return islice(read_corpus_blocks(file, reading), self.rank, None, self.ranks)
        return read_shard(file, self.encoding, self.rank, self.ranks)

    def encode(self, threads: int, pruning: Pruning | None = None) -> Corpus:
        return scan(self.blocks(), threads, pruning)

    def fingerprint(self) -> object:
        return file_stamps(self.files), self.encoding, self.input_format, self.rank, self.ranks

    def shard(self, rank: int, ranks: int) -> "TextFiles":
        part = copy.copy(self)
        part.rank = rank
        part.ranks = ranks
        part._held = None
        return part

    def prepared_by(self, preparer: Preparer) -> AnyCorpus:
        return preparer.prepare_files(self, self.files, self.encoding, self.input_format)
