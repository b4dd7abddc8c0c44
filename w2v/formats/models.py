"""Telling the kinds of model file apart, by their first bytes."""

import os
from typing import IO, Any

import numpy as np

from w2v.files import FormatError, PathLike, is_plain_file, name_of, reading
from w2v.formats import facebook, gensim_pickle, native
from w2v.formats.native import Saved

SIGNATURE_BYTES = 64


def is_model(start: bytes) -> bool:
    return native.recognises(start) or gensim_pickle.recognises(start) or facebook.recognises(start)


def read_content(source: Any, mmap: str | None = None) -> np.ndarray:
    """A file's bytes, mapped if asked."""
    if mmap not in (None, "r", "r+", "c"):
        raise ValueError(f"mmap is None, 'r', 'r+' or 'c', not {mmap!r}")
    if is_plain_file(source) and os.path.getsize(path := os.path.expanduser(source)):
        return np.memmap(path, np.uint8, mmap) if mmap else np.fromfile(path, np.uint8)  # type: ignore[call-overload]
    with reading(source) as stream:
        content = bytearray()
        while piece := stream.read(1 << 20):
            content += piece
    if mmap and content:
        raise OSError(f"{name_of(source)} cannot be mapped, as only a local, uncompressed file can; leave out mmap")
    return np.frombuffer(content, np.uint8)


def read_model(source: PathLike | IO[bytes], mmap: str | None = None) -> Saved:
    content, name = read_content(source, mmap), name_of(source)
    start = content[:SIGNATURE_BYTES].tobytes()
    if native.recognises(start):
        return native.parse(content, name)
    if gensim_pickle.recognises(start):
        return gensim_pickle.parse(content, name, mmap)
    if facebook.recognises(start):
        return facebook.parse(content, name)
    raise FormatError(f"{name} is not a model saved by w2v, gensim or fastText; for a file of vectors use w2v.load")
