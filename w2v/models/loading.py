"""Opening any file that w2v can read."""

import io
from typing import IO, Any

from w2v.files import FormatError, PathLike, is_plain_file, name_of, reading
from w2v.formats import models
from w2v.vectors.keyed import KeyedVectors
from w2v.vectors.saveable import Saveable


class _Rewound(io.RawIOBase):
    """A stream with the bytes that were already read put back, since a pipe cannot be opened twice."""

    def __init__(self, start: bytes, stream: IO[bytes], name: str) -> None:
        self.start, self.stream, self.name = start, stream, name

    def read(self, size: int = -1) -> bytes:
        start, self.start = self.start, b""
        return start + self.stream.read(size)


def load(
    path: PathLike,
    mmap: str | None = None,
    *,
    limit: int | None = None,
    encoding: str = "utf-8",
    unicode_errors: str = "strict",
) -> Any:
    """Whatever the file holds, told from its content: a model, phrases, or KeyedVectors.

    `mmap` applies to models, and the other arguments to word2vec and GloVe files.
    """
    with reading(path) as stream:
        start = stream.read(models.SIGNATURE_BYTES)
        source: Any = path if is_plain_file(path) else _Rewound(start, stream, name_of(path))
        if not models.is_model(start):
            return KeyedVectors.load_word2vec_format(
                source, binary=None, no_header=None, encoding=encoding, unicode_errors=unicode_errors, limit=limit
            )
        if limit:
            raise ValueError(f"{name_of(path)} is a whole model, and limit applies only to files of vectors")
        return Saveable.load(source, mmap)


def load_vectors(path: PathLike, mmap: str | None = None) -> KeyedVectors:
    """The vectors of any file that has some."""
    loaded = load(path, mmap)
    if not isinstance(vectors := getattr(loaded, "wv", loaded), KeyedVectors):
        raise FormatError(f"{name_of(path)} holds {type(loaded).__name__}, which has no vectors")
    return vectors
