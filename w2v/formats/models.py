"""Telling the kinds of model file apart, by their first bytes."""

import os
from typing import IO

import numpy as np

from w2v.files import FormatError, PathLike, TruncatedError, is_plain_file, name_of, open_existing, reading
from w2v.formats import facebook, gensim_pickle, native
from w2v.formats.native import Saved
from w2v.formats.shared_copies import shared_content
from w2v.hub import fetched, is_on_hub
from w2v.kernels.matrices import ALIGNMENT
from w2v.threads import in_parts

SIGNATURE_BYTES = 64
PIECE_BYTES = 1 << 20
BYTES_PER_THREAD = 1 << 24
MAP_MODES = ("r", "r+", "c")


def is_model(start: bytes) -> bool:
    """Return whether a file that starts with these bytes is a whole model, and not a file of vectors."""
    return native.recognises(start) or gensim_pickle.recognises(start) or facebook.recognises(start)


def _read_whole(path: str) -> np.ndarray:
    """On several threads, since most of the time goes into clearing and filling fresh pages."""
    content = np.empty(os.path.getsize(path), np.uint8)

    def read(part: slice) -> None:
        with open(path, "rb") as file:
            file.seek(part.start)
            if file.readinto(content[part].data) != part.stop - part.start:
                raise TruncatedError(f"{path} shrank while it was being read")

    in_parts(read, len(content), len(content) // BYTES_PER_THREAD)
    return content


def read_content(source: PathLike | IO[bytes], mmap: str | None = None) -> np.ndarray:
    """Return a file's bytes, mapped if asked."""
    if mmap is not None and mmap not in MAP_MODES:
        raise ValueError(f"mmap is None, 'r', 'r+' or 'c', not {mmap!r}")
    if mmap == "r+" and is_on_hub(source):
        raise ValueError(f"mmap='r+' would write into the cached copy of {source}; use 'c'")
    source = fetched(source)
    if isinstance(source, str | os.PathLike) and is_plain_file(source):
        path = os.path.expanduser(source)
        if mmap and os.path.getsize(path):
            with open_existing(path, "r+b" if mmap == "r+" else "rb") as file:
                return np.memmap(file, np.uint8, mmap)  # type: ignore[call-overload]
        if os.path.getsize(path):
            return _read_whole(path)
    with reading(source) as stream:
        content = bytearray()
        while piece := stream.read(PIECE_BYTES):
            content += piece
    if mmap and content:
        raise OSError(f"{name_of(source)} cannot be mapped, as only a local, uncompressed file can; leave out mmap")
    return np.frombuffer(content, np.uint8)


def read_model(source: PathLike | IO[bytes], mmap: str | None = None) -> Saved:
    """Return the plain data of a model that w2v, gensim or fastText saved."""
    return _parse_model(read_content(source, mmap), name_of(source), mmap)


def read_shared_model(path: PathLike) -> Saved:
    """Do what `read_model` does. Processes that read the same large file hold one copy of its arrays between them."""
    content = shared_content(fetched(path), _padding_for)
    if content is None:
        return read_model(path)
    return _parse_model(content, name_of(path), mmap=None)


def _padding_for(start: bytes, size: int) -> int:
    """fastText's files align nothing. This padding aligns their input rows, which are read at random."""
    if not facebook.recognises(start):
        return 0
    return (facebook.BYTES_BETWEEN_MATRICES - size) % ALIGNMENT


def _parse_model(content: np.ndarray, name: str, mmap: str | None) -> Saved:
    start = content[:SIGNATURE_BYTES].tobytes()
    if native.recognises(start):
        return native.parse(content, name)
    if gensim_pickle.recognises(start):
        return gensim_pickle.parse(content, name, mmap)
    if facebook.recognises(start):
        return facebook.model_state(facebook.parse(content, name))
    raise FormatError(f"{name} is not a model saved by w2v, gensim or fastText; for a file of vectors use w2v.load")
