"""A corpus whose sentences must keep their numbers, though the encoded corpus leaves out the empty ones."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from w2v.corpus.encoded import Corpus
from w2v.corpus.sources import encode, encodes_itself, is_ids_and_offsets


def encode_documents(source: Any, threads: int) -> tuple[Corpus, np.ndarray]:
    """The corpus, and bounds such that document i is tokens[bounds[i]:bounds[i + 1]]. A blank line is no document."""
    if encodes_itself(source):
        return source.encode_documents(threads)
    lengths = [0]

    def measuring(documents: Iterable[Any]) -> Iterator[Any]:
        for document in documents:
            if isinstance(document, np.ma.MaskedArray):
                document = document.compressed()
            elif isinstance(document, Iterator):
                document = list(document)
            yield document
            lengths.append(len(document))

    if is_ids_and_offsets(source):
        return encode(source, threads), np.append(source[1], len(source[0])).astype(np.int64)
    is_rectangle = type(source) is np.ndarray and source.ndim == 2
    if is_rectangle or isinstance(source, Corpus | str) or not isinstance(source, Iterable):
        corpus = encode(source, threads)
        return corpus, corpus.bounds()
    return encode(measuring(source), threads), np.cumsum(lengths)


def encode_records(source: Any, threads: int) -> tuple[Corpus, np.ndarray]:
    """The corpus, and how many of its sentences came from each line, row or token list that was read."""
    if encodes_itself(source):
        return source.encode_records(threads)
    corpus, bounds = encode_documents(source, threads)
    return corpus, np.minimum(np.diff(bounds), 1)
