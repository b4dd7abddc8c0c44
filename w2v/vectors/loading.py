"""Opening any file that w2v can read."""

import codecs
import io
from typing import IO, Any

from w2v.files import FormatError, PathLike, is_plain_file, name_of, reading
from w2v.formats import facebook, models
from w2v.formats.saveable import Saveable
from w2v.vectors.keyed import KeyedVectors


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

    Parameters
    ----------
    path : path
        The file.
    mmap : {None, "r", "r+", "c"}
        How to map a model's weights. word2vec and GloVe files have to be parsed, and are read in any case.
    limit : int, optional
        Read only this many first vectors of a word2vec or GloVe file.
    encoding : str, default "utf-8"
        Of the words in a word2vec, GloVe or fastText file.
    unicode_errors : str, default "strict"
        What to do with a key of a word2vec or GloVe file that is not valid in the encoding, as in `bytes.decode`.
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
        if unicode_errors not in ("strict", "surrogateescape"):
            raise ValueError(f"{name_of(path)} is a whole model, whose words are kept; leave out unicode_errors")
        if codecs.lookup(encoding).name == "utf-8":
            return Saveable.load(source, mmap)
        if not facebook.recognises(start):
            raise ValueError(f"the words of {name_of(path)} are already text; leave out the encoding")
        file = facebook.parse(models.read_content(source, mmap), name_of(path), encoding)
        return Saveable._restore(facebook.model_state(file), name_of(path))


def load_vectors(path: PathLike, mmap: str | None = None) -> KeyedVectors:
    """The vectors of any file that has some."""
    loaded = load(path, mmap)
    if not isinstance(vectors := getattr(loaded, "wv", loaded), KeyedVectors):
        raise FormatError(f"{name_of(path)} holds {type(loaded).__name__}, which has no vectors")
    return vectors
