"""Opening any file that w2v can read."""

import codecs
import io
from typing import IO, Any, TypeAlias, cast

from w2v.files import FormatError, PathLike, is_plain_file, name_of, reading
from w2v.formats import facebook, models
from w2v.formats.saveable import Saveable, restore
from w2v.hub import fetched, is_on_hub
from w2v.vectors.keyed import KeyedVectors, require_trained_words, vectors_in

Loaded: TypeAlias = Any
"""Only the file tells which class this is. `Word2Vec.load` and its like give a type checker one to go by."""


class _Rewound(io.RawIOBase):
    """A stream with the bytes that were already read put back, since a pipe cannot be opened twice."""

    def __init__(self, start: bytes, stream: IO[bytes], name: str) -> None:
        self.start = start
        self.stream = stream
        self.name = name

    def read(self, size: int = -1) -> bytes:
        start = self.start
        self.start = b""
        return start + self.stream.read(size)


def load(
    path: PathLike,
    mmap: str | None = None,
    *,
    limit: int | None = None,
    encoding: str = "utf-8",
    unicode_errors: str = "strict",
) -> Loaded:
    """Open a file of w2v, gensim 4, fastText, word2vec or GloVe. Its content tells which it is.

    Parameters
    ----------
    path : path
        The file, which may be a URL or, with the `hub` extra, `hf://owner/repo/file`.
    mmap : {None, "r", "r+", "c"}
        How to map a model's weights. word2vec and GloVe files have to be parsed, and are read in any case.
    limit : int, optional
        Read only this many first vectors of a word2vec or GloVe file.
    encoding : str, default "utf-8"
        Of the words in a word2vec, GloVe or fastText file.
    unicode_errors : str, default "strict"
        What to do with a key of a word2vec or GloVe file that is not valid in the encoding, as in `bytes.decode`.

    Returns
    -------
    object
        What the file holds: KeyedVectors, a model, phrases, an index or an encoded corpus.

    Raises
    ------
    FormatError
        If the file is none of these, or is damaged.
    ValueError
        If an argument does not apply to this kind of file.

    Examples
    --------
    >>> wv = load("cc.en.300.vec.gz", limit=100_000)
    >>> model = load("model.w2v", mmap="r")
    """
    name = name_of(path)
    with reading(fetched(path)) as stream:
        start = stream.read(models.SIGNATURE_BYTES)
        can_be_opened_again = is_plain_file(path) or is_on_hub(path)
        source = path if can_be_opened_again else cast(IO[bytes], _Rewound(start, stream, name))
        if not models.is_model(start):
            return KeyedVectors.load_word2vec_format(
                source, binary=None, no_header=None, encoding=encoding, unicode_errors=unicode_errors, limit=limit
            )
        if limit:
            raise ValueError(f"{name} is a whole model, and limit applies only to files of vectors")
        if unicode_errors not in ("strict", "surrogateescape"):
            raise ValueError(f"{name} is a whole model, whose words are kept; leave out unicode_errors")
        if codecs.lookup(encoding).name == "utf-8":
            return Saveable.load(source, mmap)
        if not facebook.recognises(start):
            raise ValueError(f"the words of {name} are already text; leave out the encoding")
        file = facebook.parse(models.read_content(source, mmap), name, encoding)
        return restore(facebook.model_state(file), name)


def load_vectors(path: PathLike, mmap: str | None = None) -> KeyedVectors:
    """Return the vectors of any file that `load` opens, or raise FormatError if it has none."""
    return vectors_of_file(load(path, mmap), path)


def vectors_of_file(loaded: Loaded, path: PathLike) -> KeyedVectors:
    """Return the vectors of what `load` gave for this path, or raise FormatError if it has none."""
    wv = vectors_in(loaded)
    if wv is None:
        raise FormatError(f"{name_of(path)} holds {type(loaded).__name__}, which has no vectors")
    require_trained_words(loaded)
    return wv
