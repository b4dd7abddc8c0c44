"""fastText's `.bin` file, for dense models of word vectors. The layout is in docs/formats.md."""

import struct
from collections.abc import Iterable, Sequence
from typing import IO, Any, NamedTuple

import numpy as np

from w2v.files import FormatError, PathLike, TruncatedError, writing
from w2v.formats.native import Saved

MAGIC, VERSION = 793712314, 12
HIERARCHICAL, NEGATIVE = 1, 2
CBOW, SKIPGRAM, SUPERVISED = 1, 2, 3
_ARGUMENTS = struct.Struct("<12id")
_ENTRY = struct.Struct("<qb")


class Arguments(NamedTuple):
    dim: int
    window: int
    epochs: int
    min_count: int
    negative: int
    word_ngrams: int
    loss: int
    model: int
    bucket: int
    min_n: int
    max_n: int
    lr_update_rate: int
    sample: float


def recognises(start: bytes) -> bool:
    if len(start) >= _ARGUMENTS.size and start[:4] != struct.pack("<i", MAGIC):  # the oldest files have no magic
        oldest = Arguments(*_ARGUMENTS.unpack_from(start))
        return 0 < oldest.dim < 100_000 and 1 <= oldest.loss <= 4 and 1 <= oldest.model <= 3
    return start[:4] == struct.pack("<i", MAGIC)


class _Cursor:
    def __init__(self, content: np.ndarray, name: str) -> None:
        self.content, self.name, self.at = content, name, 0

    def take(self, size: int, what: str) -> np.ndarray:
        if not 0 <= size <= len(self.content) - self.at:
            raise TruncatedError(f"{self.name} is cut off or damaged: {what}, at byte {self.at:,}, runs past its end")
        self.at += size
        return self.content[self.at - size : self.at]

    def unpack(self, layout: str, what: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout), what).tobytes())

    def entries(self, count: int) -> tuple[list[bytes], list[int]]:
        words, counts, window, at = list[bytes](), list[int](), b"", 0
        while len(words) < count:
            end = window.find(b"\0", at)
            if end < 0 or end + _ENTRY.size >= len(window):
                more = max(min(1 << 20, len(self.content) - self.at), 1)
                window, at = window[at:] + self.take(more, f"word {len(words) + 1:,}").tobytes(), 0
                continue
            words.append(window[at:end])
            counts.append(_ENTRY.unpack_from(window, end + 1)[0])
            at = end + 1 + _ENTRY.size
        self.at -= len(window) - at
        return words, counts

    def matrix(self, shape: tuple[int, int], what: str) -> np.ndarray:
        if (found := self.unpack("<qq", what)) != shape:
            raise FormatError(f"{self.name} is damaged: {what} has the shape {found}, but should have {shape}")
        data, start = self.take(4 * shape[0] * shape[1], what), self.at - 4 * shape[0] * shape[1]
        if shift := data.ctypes.data % 4:  # the file does not align its floats
            if isinstance(data, np.memmap):
                return np.array(data).view("<f4").reshape(shape)
            self.content[start - shift : self.at - shift] = data
            data = self.content[start - shift : self.at - shift]
        return data.view("<f4").reshape(shape)


def parse(content: np.ndarray, name: str, encoding: str = "utf-8") -> Saved:
    """The file as the state of a FastText model. Takes `content` over, and moves bytes within it."""
    if not recognises(content[:64].tobytes()):
        raise FormatError(f"{name} is not a fastText .bin model; for a file of vectors use w2v.load")
    cursor, modern = _Cursor(content, name), content[:4].tobytes() == struct.pack("<i", MAGIC)
    if modern and (version := cursor.unpack("<ii", "the header")[1]) > VERSION:
        raise FormatError(f"{name} has fastText's format version {version}; the newest known is {VERSION}")
    args = Arguments(*cursor.unpack(_ARGUMENTS.format, "the header"))
    size, n_words, n_labels, n_tokens = cursor.unpack("<iiiq", "the header")
    pruned = cursor.unpack("<q", "the header")[0] if modern else -1
    if args.model == SUPERVISED or n_labels or args.loss not in (HIERARCHICAL, NEGATIVE):
        raise FormatError(f"{name} has labels or a classifier's loss; w2v opens fastText's models of word vectors only")
    if size != n_words or min(size, args.bucket) < 0 or args.dim < 1:
        raise FormatError(f"{name} is damaged: its header's sizes do not agree")
    words, counts = cursor.entries(size)
    if pruned > 0 or (modern and cursor.unpack("?", "the input matrix")[0]):
        raise FormatError(f"{name} is quantised; w2v opens dense .bin models only")
    inputs = cursor.matrix((n_words + args.bucket, args.dim), "the input matrix")
    cursor.take(modern, "the output matrix")
    outputs = cursor.matrix((n_words, args.dim), "the output matrix")
    return _state(args, [word.decode(encoding, "surrogateescape") for word in words], counts, inputs, outputs, n_tokens,
                  encoding)  # fmt: skip


def _state(
    args: Arguments, keys: list[str], counts: list[int], inputs: np.ndarray, outputs: np.ndarray, total: int, code: str
) -> Saved:
    vectors = {
        "vector_size": args.dim,
        "index_to_key": keys,
        "expandos": {"count": np.array(counts, np.int64)},
        "vectors_vocab": inputs[: len(keys)],
        "stored_ngrams": inputs[len(keys) :],
        "ngram_encoding": code,
        **{name: getattr(args, name) for name in ("min_n", "max_n", "bucket")},
    }
    model = {
        "wv": Saved("FastTextKeyedVectors", vectors),
        "vector_size": args.dim,
        "sg": int(args.model == SKIPGRAM),
        "hs": int(args.loss == HIERARCHICAL),
        "ns_exponent": 0.5,
        "corpus_total_words": total,
        **{name: getattr(args, name) for name in ("window", "epochs", "min_count", "negative", "sample")},
    }
    model["syn1" if model["hs"] else "syn1neg"] = reverse_nodes(outputs) if model["hs"] else outputs
    return Saved("FastText", model)


def reverse_nodes(rows: np.ndarray) -> np.ndarray:
    """Between our order of a tree's nodes, from the root, and fastText's or gensim's. The last row is unused."""
    return np.concatenate([rows[-2::-1], rows[-1:]])


def write(
    target: PathLike | IO[bytes],
    args: Arguments,
    words: Sequence[bytes],
    counts: Sequence[int],
    n_tokens: int,
    input_blocks: Iterable[np.ndarray],
    outputs: np.ndarray,
) -> None:
    """`input_blocks` are the words' rows, then all the buckets'."""
    if bad := [word for word in words if b"\0" in word]:
        raise ValueError(f"the key {bad[0]!r} cannot be written to a fastText file, where a zero byte ends a key")
    with writing(target) as stream:
        stream.write(struct.pack("<ii", MAGIC, VERSION) + _ARGUMENTS.pack(*args))
        stream.write(struct.pack("<iiiqq", len(words), len(words), 0, n_tokens, -1))
        stream.write(b"".join(word + b"\0" + _ENTRY.pack(count, 0) for word, count in zip(words, counts, strict=True)))
        for rows, blocks in (len(words) + args.bucket, input_blocks), (len(words), [outputs]):
            stream.write(struct.pack("<?qq", False, rows, args.dim))
            for block in blocks:
                stream.write(np.ascontiguousarray(block, "<f4").ravel().view(np.uint8).data)
