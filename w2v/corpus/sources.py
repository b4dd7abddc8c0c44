"""Files, token lists and integer arrays, each turned into the encoded corpus."""

import copy
import inspect
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.corpus.collecting import Collector, Rare
from w2v.corpus.encoded import END, Corpus
from w2v.corpus.shards import share_of
from w2v.files import PathLike, is_path, name_of
from w2v.records import Reading, is_structured, list_files, read_corpus_blocks
from w2v.threads import available_cores, map_in_order

if TYPE_CHECKING:
    from w2v.text.preparation import Preparation

# The thread that reads and merges blocks keeps no more scanners than this busy, and each has a table of its own.
MAX_SCANNERS = 8


class Source:
    """A corpus that can encode itself faster than by being iterated. This is all that callers may ask of one.

    No method changes the corpus that a source stands for. Token lists and arrays are corpora without being sources,
    and the functions of this module, such as `encode` and `shard_of`, answer the same questions for both.
    """

    @property
    def preparation(self) -> "Preparation | None":
        """The steps that turned text into these tokens, if they are known."""
        return None

    @property
    def names(self) -> Sequence[Any]:
        """After a pass, the name of each document. Empty if they are just numbered."""
        return ()

    @property
    def report(self) -> Mapping[str, int]:
        """After a pass, how often each step of the preparation acted."""
        return {}

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.encode(available_cores()))

    def encode(self, threads: int, rare: Rare | None = None) -> Corpus:
        """Read the source once. The tokens that `rare` describes may be dropped, if memory calls for it."""
        raise NotImplementedError

    def encode_documents(self, threads: int) -> tuple[Corpus, np.ndarray]:
        """The corpus, and bounds such that document i is tokens[bounds[i]:bounds[i + 1]]."""
        corpus = self.encode(threads)
        return corpus, corpus.bounds()

    def encode_records(self, threads: int) -> tuple[Corpus, np.ndarray]:
        """The corpus, and how many of its sentences came from each line, row or token list that was read."""
        corpus, bounds = self.encode_documents(threads)
        return corpus, np.minimum(np.diff(bounds), 1)

    def fingerprint(self) -> object:
        """Equal at two times only if the content is the same; None where that cannot be told."""
        return None

    def may_vary(self, with_callbacks: bool) -> bool:
        """Whether a second pass could give other sentences."""
        return False

    def reads_own_shard(self) -> bool:
        """True if the sentences come from a Python object, of which each MPI rank has its own."""
        return False

    def shard(self, rank: int, ranks: int) -> "Source":
        """A new source for the part that one of several MPI ranks reads."""
        raise ValueError(f"{type(self).__name__} cannot be divided among MPI ranks; name the files with corpus_file=")


class EncodedShard(Source):
    """One MPI rank's part of a source that can be divided only once all of it has been read."""

    def __init__(self, whole: Source, rank: int, ranks: int) -> None:
        self.whole = whole
        self.rank = rank
        self.ranks = ranks

    @property
    def preparation(self) -> "Preparation | None":
        return self.whole.preparation

    def encode(self, threads: int, rare: Rare | None = None) -> Corpus:
        return self.whole.encode(threads, rare).shard(self.rank, self.ranks)

    def fingerprint(self) -> object:
        inner = self.whole.fingerprint()
        return None if inner is None else (inner, self.rank, self.ranks)


def reads_own_shard(corpus: object) -> bool:
    """True for token lists, arrays and the like, of which each MPI rank has its own."""
    return not isinstance(corpus, Source) or corpus.reads_own_shard()


def preparation_of(corpus: object) -> "Preparation | None":
    """The steps that made the tokens of any corpus, if they are known."""
    return corpus.preparation if isinstance(corpus, Source) else None


def names_of(corpus: object) -> Sequence[Any]:
    """The names of any corpus's documents, once it has been read. Empty if they are just numbered."""
    return corpus.names if isinstance(corpus, Source) else ()


def shard_of(corpus: Any, rank: int, ranks: int) -> Any:
    """What one MPI rank reads. Files are divided; a Python object is taken to be this rank's shard already."""
    if ranks == 1 or not isinstance(corpus, Source) or corpus.reads_own_shard():
        return corpus
    return corpus.shard(rank, ranks)


def encodes_itself(source: object) -> TypeGuard[Source]:
    """Not so for a subclass with an __iter__ of its own, whose sentences `encode` would not give."""
    if not isinstance(source, Source):
        return False
    owner = next(kind for kind in type(source).__mro__ if {"__iter__", "encode"} & vars(kind).keys())
    return "encode" in vars(owner)


class TextFiles(Source):
    """Files with a sentence on each line, and white space between its tokens.

    Parameters
    ----------
    paths : path or iterable of paths
        Files, folders, compressed files, URLs, or `-` for standard input.
    encoding : str, default "utf-8"
        Of the files.
    input_format : str, optional
        By default a table or JSON Lines gives a line for each record's text. "text" reads any file as plain lines.
    """

    input_format: str | None = None

    def __init__(
        self, paths: PathLike | Iterable[PathLike], encoding: str = "utf-8", input_format: str | None = None
    ) -> None:
        if not is_path(paths) and not isinstance(paths, Iterable):
            raise TypeError(f"a corpus file is named by a path, not by {paths!r:.60}")
        self.files = list_files([paths] if isinstance(paths, str | os.PathLike) else paths)
        self.encoding = encoding
        self.input_format = input_format
        self.share = 0, 1
        """Which of how many processes this is, if each reads a part."""

    def blocks(self) -> Iterator[bytes]:
        return chain.from_iterable(map(self._file_blocks, self.files))

    def _file_blocks(self, file: str) -> Iterator[bytes]:
        rank, ranks = self.share
        reading = Reading(encoding=self.encoding, input_format=self.input_format)
        if ranks == 1:
            blocks = read_corpus_blocks(file, reading)
        elif is_structured(file, reading):
            blocks = islice(read_corpus_blocks(file, reading), rank, None, ranks)
        else:
            blocks = share_of(file, self.encoding, rank, ranks)
        return blocks

    def encode(self, threads: int, rare: Rare | None = None) -> Corpus:
        return scan(self.blocks(), threads, rare)

    def fingerprint(self) -> object:
        return file_stamps(self.files), self.encoding, self.input_format, self.share

    def shard(self, rank: int, ranks: int) -> "TextFiles":
        part = copy.copy(self)
        part.share = rank, ranks
        return part


def file_stamps(files: list[str]) -> object:
    """Changes when the files do. Pipes and remote files are read only once, so theirs never changes."""
    stats = [os.stat(file) for file in files if os.path.isfile(file)]
    if len(stats) == len(files) and sum(stat.st_size for stat in stats) < 1 << 20:
        return object()  # small enough to be rewritten within one tick of the clock, and to be scanned again
    return files, [(stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in stats]


def scan(blocks: Iterable[bytes], threads: int, rare: Rare | None = None) -> Corpus:
    """Helpers scan the blocks and are absorbed in order, so the result does not depend on the threads."""

    def scan_block(job: tuple[Encoder, bytes]) -> Encoder:
        job[0].add_text(job[1])
        return job[0]

    def free_helpers() -> Iterator[Encoder]:
        helpers = [Encoder() for _ in range(threads + (threads > 1))]
        while True:
            for i in range(len(helpers)):
                if len(helpers[i]) > max(collector.max_keys // (2 * len(helpers)), 1000):
                    helpers[i] = Encoder()
                yield helpers[i]

    threads, collector = min(threads, MAX_SCANNERS), Collector(None, rare)
    for helper in map_in_order(scan_block, zip(free_helpers(), blocks, strict=False), threads):
        collector.encoder.absorb(helper)
        collector.collect()
    return collector.corpus()


def _is_integers(value: object, ndim: int) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "iu" and value.ndim == ndim


def is_ids_and_offsets(source: object) -> bool:
    return type(source) is tuple and len(source) == 2 and all(_is_integers(part, 1) for part in source)


def _encode_integers(ids: np.ndarray, offsets: np.ndarray, rare: Rare | None) -> Corpus:
    bounds = np.append(offsets, ids.size).astype(np.int64)
    if bounds[0] != 0 or (np.diff(bounds) < 0).any():
        raise ValueError(
            f"offsets must start at 0 and rise to at most the number of ids ({ids.size}); "
            "if the two arrays are two sentences, put them in a list instead of a tuple"
        )
    collector, step = Collector(None, rare), max((1 << 18) * len(ids) // max(ids.size, 1), 1)
    for start in range(0, len(ids), step):
        values = np.ascontiguousarray(ids[start : start + step], np.int64).ravel()
        if values.min(initial=0) < 0:
            raise ValueError(
                f"ids must be from 0 to 2**63 - 1, but one is {values.min()}; "
                "if that is padding, leave it out and pass (ids, offsets)"
            )
        collector.encoder.add_integers(values)
        tokens, done = collector.encoder.take(), collector.spool.size
        tokens[bounds[slice(*bounds.searchsorted([done, done + len(tokens)], side="right"))] - done - 1] |= END
        collector.collect(tokens)
    return collector.corpus()


def encode(
    source: Any, threads: int, encoder: Encoder | None = None, rare: Rare | None = None, pruning: Rare | None = None
) -> Corpus:
    rare = rare or pruning
    if isinstance(source, Corpus):
        return source
    if encodes_itself(source):
        return source.encode(threads, rare)
    if isinstance(source, np.ma.MaskedArray):
        source = (row.compressed() for row in source)
    elif _is_integers(source, 2):
        return _encode_integers(source, np.arange(len(source)) * source.shape[1], rare)
    elif is_ids_and_offsets(source):
        return _encode_integers(source[0], source[1], rare)
    elif is_path(source):
        raise TypeError(f"the corpus is the string {source!r:.60}; pass token lists, or name a file with corpus_file=")
    if not isinstance(source, Iterable) and not hasattr(source, "__getitem__"):
        raise TypeError(f"the corpus must be an iterable of token lists, not {source!r:.60}")
    collector = Collector(encoder, rare)
    return collector.corpus(collector.encoder.add_sentences(source, None, collector.collect))


def may_restart(source: object) -> bool:
    """True for an iterator whose class has an `__iter__` of its own, written in Python, which may start it afresh.

    Only trying can tell: it is iterated again for each pass, and its last pass serves if that yields nothing.
    """
    if not isinstance(source, Iterator):
        return False
    restart = type(source).__iter__
    return inspect.isfunction(restart) and restart is not Iterator.__iter__


def is_one_shot(source: object) -> bool:
    """True for a generator, a file or any other iterator that one pass certainly uses up."""
    return isinstance(source, Iterator) and not may_restart(source)


def may_vary(source: object, with_callbacks: bool) -> bool:
    """Whether a second pass could give other sentences. A callback may, for example, shuffle a list."""
    if encodes_itself(source):
        return source.may_vary(with_callbacks)
    if isinstance(source, Corpus) or is_one_shot(source):
        return False
    return with_callbacks or not (type(source) in (list, tuple) or isinstance(source, np.ndarray))


def inner_may_vary(source: object, with_callbacks: bool) -> bool:
    """`may_vary` for a corpus inside a source, which reads any iterator just once."""
    return not isinstance(source, Iterator) and may_vary(source, with_callbacks)


def fingerprint_of(source: object) -> object:
    """`Source.fingerprint` for any corpus. An iterator is its own."""
    if encodes_itself(source):
        return source.fingerprint()
    return source if isinstance(source, Iterator) else None


class LastRead:
    """Carries a corpus from `build_vocab` to `train` where reading it again would be wasteful or impossible."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._fingerprint: object = None
        self._corpus: Corpus | None = None

    def read(self, source: Any, threads: int, rare: Rare | None = None) -> Corpus:
        fingerprint = fingerprint_of(source)
        if self._corpus is not None and fingerprint is not None and fingerprint == self._fingerprint:
            if may_restart(source):
                again = encode(source, threads, rare=rare)
                if len(again.tokens):
                    self._corpus = again
            return self._corpus
        self.forget()
        corpus = encode(source, threads, rare=rare)
        if fingerprint is not None:
            self._fingerprint, self._corpus = fingerprint, corpus
        return corpus

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return LastRead, ()
