"""Telling the kinds of model file apart, by their first bytes."""

import os
from typing import IO, Any

import numpy as np

from w2v.files import FormatError, PathLike, TruncatedError, is_plain_file, name_of, reading
from w2v.formats import facebook, gensim_pickle, native
from w2v.formats.native import Saved
from w2v.threads import in_parts

SIGNATURE_BYTES = 64


def is_model(start: bytes) -> bool:
    return native.recognises(start) or gensim_pickle.recognises(start) or facebook.recognises(start)


def _read_whole(path: str) -> np.ndarray:
    """On several threads, since most of the time goes into clearing and filling fresh pages."""
    content = np.empty(os.path.getsize(path), np.uint8)

    def read(part: slice) -> None:
        with open(path, "rb") as file:
            file.seek(part.start)
            if file.readinto(content[part].data) != part.stop - part.start:
                raise TruncatedError(f"{path} shrank while it was being read")

    in_parts(read, len(content), len(content) >> 24)
    return content


def read_content(source: Any, mmap: str | None = None) -> np.ndarray:
    """A file's bytes, mapped if asked."""
    if mmap not in (None, "r", "r+", "c"):
        raise ValueError(f"mmap is None, 'r', 'r+' or 'c', not {mmap!r}")
    if is_plain_file(source) and os.path.getsize(path := os.path.expanduser(source)):
        return np.memmap(path, np.uint8, mmap) if mmap else _read_whole(path)  # type: ignore[call-overload]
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
        return facebook.model_state(facebook.parse(content, name))
    raise FormatError(f"{name} is not a model saved by w2v, gensim or fastText; for a file of vectors use w2v.load")
