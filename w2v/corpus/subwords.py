"""Words as bags of hashed pieces: character n-grams (Bojanowski et al. 2017), or whatever a user's splitter gives."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator

import numpy as np

from w2v.corpus._ngrams import hash_ngrams, hash_pieces

END_OF_LINE = "</s>"  # fastText's word for a line break, which has no n-grams
Splitter = Callable[[str], Iterable[str]]
# In text that is not UTF-8, fastText counts stray continuation bytes as part of the character before them.
_CHARACTER = re.compile(r".[\udc80-\udcbf]*", re.DOTALL)


def character_ngrams(word: str, min_n: int, max_n: int) -> list[str]:
    """Return the n-grams that `ngram_buckets` hashes, in its order."""
    if word == END_OF_LINE:
        return []
    characters = _CHARACTER.findall(f"<{word}>")
    ngrams = []
    for start in range(len(characters)):
        is_bracket = start in (0, len(characters) - 1)
        shortest = max(min_n, 2 if is_bracket else 1)
        longest = min(max_n, len(characters) - start)
        for n in range(shortest, longest + 1):
            ngrams.append("".join(characters[start : start + n]))
    return ngrams


def _strings(words: Iterable[Hashable]) -> Iterator[str]:
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"subwords need tokens that are strings, not {word!r:.60}; train without subwords")
        yield word


def _pieces(splitter: Splitter, word: str, encoding: str) -> list[bytes]:
    pieces = splitter(word)
    if not isinstance(pieces, str):
        pieces = list(pieces)
    if isinstance(pieces, str) or not all(isinstance(piece, str) for piece in pieces):
        raise TypeError(f"the splitter must return a list of strings, but for {word!r} it gave {pieces!r:.60}")
    return [piece.encode(encoding, "surrogateescape") for piece in pieces]


def ngram_buckets(
    words: Iterable[Hashable],
    min_n: int,
    max_n: int,
    buckets: int,
    encoding: str = "utf-8",
    splitter: Splitter | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the buckets of all the words' pieces, and the offsets at which each word's start."""
    if splitter:
        pieces: list[bytes] = []
        ends = [0]
        for word in _strings(words):
            if buckets and word != END_OF_LINE:
                pieces += _pieces(splitter, word, encoding)
            ends.append(len(pieces))
        hashes = hash_pieces(pieces)
        offsets = np.array(ends, np.int64)
    else:
        wrapped = []
        for word in _strings(words):
            if buckets and word != END_OF_LINE:
                wrapped.append(f"<{word}>".encode(encoding, "surrogateescape"))
            else:
                wrapped.append(b"")
        hashes, offsets = hash_ngrams(wrapped, min_n, max_n)
    return (hashes % max(buckets, 1)).astype(np.int32), offsets
