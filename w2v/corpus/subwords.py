"""Words as bags of hashed pieces: character n-grams (Bojanowski et al. 2017), or whatever a user's splitter gives."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from w2v.corpus._ngrams import hash_ngrams, hash_pieces

END_OF_LINE = "</s>"  # fastText's word for a line break, which has no n-grams
Splitter = Callable[[str], Iterable[str]]
# In text that is not UTF-8, fastText counts stray continuation bytes as part of the character before them.
_CHARACTER = re.compile(r".[\udc80-\udcbf]*", re.DOTALL)


def character_ngrams(word: str, min_n: int, max_n: int) -> list[str]:
    """The n-grams that `ngram_buckets` hashes, in its order."""
    if word == END_OF_LINE:
        return []
    characters = _CHARACTER.findall(f"<{word}>")
    return [
        "".join(characters[start : start + n])
        for start in range(len(characters))
        for n in range(max(min_n, 1), min(max_n, len(characters) - start) + 1)
        if n > 1 or 0 < start < len(characters) - 1
    ]


def _pieces(splitter: Splitter, word: str, encoding: str) -> list[bytes]:
    pieces = splitter(word)
    pieces = pieces if isinstance(pieces, str) else list(pieces)
    if isinstance(pieces, str) or not all(isinstance(piece, str) for piece in pieces):
        raise TypeError(f"the splitter must return a list of strings, but for {word!r} it gave {pieces!r:.60}")
    return [piece.encode(encoding, "surrogateescape") for piece in pieces]


def ngram_buckets(
    words: Iterable[Any],
    min_n: int,
    max_n: int,
    buckets: int,
    encoding: str = "utf-8",
    splitter: Splitter | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The buckets of all the words' pieces, and the offsets at which each word's start."""
    parts: list[Any] = []
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"subwords need tokens that are strings, not {word!r:.60}; train without subwords")
        if not buckets or word == END_OF_LINE:
            parts.append(b"")
        else:
            parts.append(
                _pieces(splitter, word, encoding) if splitter else f"<{word}>".encode(encoding, "surrogateescape")
            )
    if splitter:
        hashes, offsets = hash_pieces([piece for part in parts for piece in part]), np.cumsum([0, *map(len, parts)])
    else:
        hashes, offsets = hash_ngrams(parts, min_n, max_n)
    return (hashes % max(buckets, 1)).astype(np.int32), offsets
