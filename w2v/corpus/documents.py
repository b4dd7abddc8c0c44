"""A corpus whose sentences must keep their numbers, though the encoded corpus leaves out the empty ones."""

from collections.abc import Iterable, Iterator, Sized
from typing import cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus
from w2v.corpus.encoded import Corpus
from w2v.corpus.integers import is_ids_and_offsets
from w2v.corpus.protocol import encodes_itself
from w2v.corpus.sources import encode


def encode_documents(source: AnyCorpus, threads: int) -> tuple[Corpus, np.ndarray]:
    """Return the encoded corpus, and bounds such that document i is tokens[bounds[i]:bounds[i + 1]].

    An empty token list is a document, but a blank line is not.
    """
    if encodes_itself(source):
        return source.encode_documents(threads)
    if is_ids_and_offsets(source):
        ids, offsets = source
        return encode(source, threads), np.append(offsets, len(ids)).astype(np.int64)
    is_rectangle = type(source) is np.ndarray and source.ndim == 2
    if is_rectangle or isinstance(source, Corpus | str) or not isinstance(source, Iterable):
        corpus = encode(source, threads)
        return corpus, corpus.bounds()
    lengths = [0]
    corpus = encode(_measuring(source, lengths), threads)
    return corpus, np.cumsum(lengths, dtype=np.int64)


def _measuring(documents: Iterable[object], lengths: list[int]) -> Iterator[object]:
    """Yield the documents, and append the length of each once the encoder has accepted it."""
    for document in documents:
        if isinstance(document, np.ma.MaskedArray):
            document = document.compressed()
        elif isinstance(document, Iterator):
            document = list(document)
        yield document
        lengths.append(len(cast(Sized, document)))


def encode_records(source: AnyCorpus, threads: int) -> tuple[Corpus, np.ndarray]:
    """Return the encoded corpus, and how many of its sentences came from each line, row or token list."""
    if encodes_itself(source):
        return source.encode_records(threads)
    corpus, bounds = encode_documents(source, threads)
    return corpus, np.minimum(np.diff(bounds), 1)
