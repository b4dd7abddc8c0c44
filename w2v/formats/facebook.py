"""fastText's `.bin` and `.ftz` files, which are one format. The layout is in docs/formats.md."""

import struct
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

import numpy as np

from w2v.files import FormatError, PathLike, TruncatedError, writing
from w2v.formats._floats import parse_entries
from w2v.formats.native import Saved

MAGIC, VERSION = 793712314, 12
LOSSES = {1: "hs", 2: "ns", 3: "softmax", 4: "ova"}
MODELS = {1: "cbow", 2: "sg", 3: "sup"}
LABEL_PREFIX = "__label__"  # files do not record theirs
BLOCK_ROWS = 8192
_ARGUMENTS = struct.Struct("<12id")
_ENTRY = struct.Struct("<qb")


class Arguments(NamedTuple):
    """Under fastText's names."""

    dim: int
    ws: int
    epoch: int
    minCount: int
    neg: int
    wordNgrams: int
    loss: str
    model: str
    bucket: int
    minn: int
    maxn: int
    lrUpdateRate: int
    t: float


@dataclass
class File:
    """A matrix is anything with a shape that gives floats for an array of row numbers, or a Saved `Quantized`."""

    args: Arguments
    words: list[str]
    labels: list[str]
    counts: np.ndarray
    """Of the words, then of the labels."""
    n_tokens: int
    buckets: np.ndarray | None
    """In a pruned model, the bucket of each input row after the words'."""
    inputs: Any
    outputs: Any
    encoding: str = "utf-8"
    prepared: bool = False
    """Whether this classifier prepares its texts, which a file cannot record."""


def recognises(start: bytes) -> bool:
    if len(start) >= _ARGUMENTS.size and start[:4] != struct.pack("<i", MAGIC):  # the oldest files have no magic
        oldest = _ARGUMENTS.unpack_from(start)
        return 0 < oldest[0] < 100_000 and oldest[6] in LOSSES and oldest[7] in MODELS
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

    def entries(self, count: int, encoding: str) -> tuple[list[str], np.ndarray]:
        keys, counts, used = parse_entries(self.content[self.at :], count)
        self.at += used
        if len(counts) < 8 * count:
            self.take(-1, f"word {len(counts) // 8 + 1:,}")
        return keys.decode(encoding, "surrogateescape").split("\0")[:-1], np.frombuffer(counts, "<i8")

    def damaged(self, problem: str) -> FormatError:
        return FormatError(f"{self.name} is damaged before byte {self.at:,}: {problem}")

    def floats(self, count: int, what: str) -> np.ndarray:
        """The file does not align them, which costs little, so they stay where they are."""
        return self.take(4 * count, what).view("<f4")

    def centroids(self, dim: int, what: str) -> np.ndarray:
        found, parts, width, last = self.unpack("<iiii", what)
        if found != dim or min(parts, last) < 1 or last > width or (parts - 1) * width + last != dim:
            raise self.damaged(f"the slices of {what} do not add up to its rows")
        flat, width = self.floats(256 * dim, what), min(width, dim)
        centroids = np.zeros((parts, 256, width), np.float32)
        centroids[:-1] = flat[: 256 * (dim - last)].reshape(-1, 256, width)
        centroids[-1, :, :last] = flat[256 * (dim - last) :].reshape(256, last)
        return centroids

    def matrix(self, rows: int, dim: int, quantised: bool, what: str) -> Any:
        with_norms = quantised and self.unpack("?", what)[0]
        if (found := self.unpack("<qq", what)) != (rows, dim):
            raise self.damaged(f"{what} has the shape {found}, but should have {(rows, dim)}")
        if not quantised:
            return self.floats(rows * dim, what).reshape(rows, dim)
        codes, centroids = self.take(self.unpack("<i", what)[0], what), self.centroids(dim, what)
        if len(codes) != rows * len(centroids):
            raise self.damaged(f"{what} has {len(codes):,} codes for {rows:,} rows of {len(centroids)} slices")
        state = {"dim": dim, "codes": np.asarray(codes).reshape(rows, len(centroids)), "centroids": centroids}
        if with_norms:
            state |= {"norm_codes": np.asarray(self.take(rows, what)), "norms": self.centroids(1, what).ravel()}
        return Saved("Quantized", state)

    def pruning(self, count: int, n_buckets: int) -> np.ndarray:
        buckets, places = self.take(8 * count, "the pruned buckets").view("<i4").reshape(count, 2).T
        if not np.array_equal(np.sort(places), np.arange(count)) or (
            np.diff(np.sort(buckets), prepend=-1, append=n_buckets).min() <= 0 < count
        ):
            raise self.damaged("a pruned bucket is out of range or listed twice")
        return np.array(buckets[np.argsort(places)])


def parse(content: np.ndarray, name: str, encoding: str = "utf-8") -> File:
    """Its dense matrices are views of `content`, so a mapped file stays mapped."""
    if not recognises(content[:64].tobytes()):
        raise FormatError(f"{name} is not a fastText .bin or .ftz model; for a file of vectors use w2v.load")
    cursor, modern, version = _Cursor(content, name), content[:4].tobytes() == struct.pack("<i", MAGIC), 0
    if modern and (version := cursor.unpack("<ii", "the header")[1]) > VERSION:
        raise FormatError(f"{name} has fastText's format version {version}; the newest known is {VERSION}")
    numbers = cursor.unpack(_ARGUMENTS.format, "the header")
    args = Arguments._make([*numbers[:6], LOSSES.get(numbers[6]), MODELS.get(numbers[7]), *numbers[8:]])
    size, n_words, n_labels, n_tokens = cursor.unpack("<iiiq", "the header")
    pruned = cursor.unpack("<q", "the header")[0] if modern else -1
    if size != n_words + n_labels or min(n_words, n_labels, args.bucket, args.dim - 1) < 0 or None in args:
        raise cursor.damaged("the header's sizes and settings do not agree")
    if args.model == "sup" and version == 11:  # compatibility quirk: these classifiers never used character n-grams
        args = args._replace(maxn=0)
    keys, counts = cursor.entries(size, encoding)
    buckets = cursor.pruning(pruned, args.bucket) if pruned >= 0 else None
    quantised = modern and cursor.unpack("?", "the input matrix")[0]
    inputs = cursor.matrix(n_words + (args.bucket if pruned < 0 else pruned), args.dim, quantised, "the input matrix")
    quantised &= modern and cursor.unpack("?", "the output matrix")[0]
    outputs = cursor.matrix(n_labels if args.model == "sup" else n_words, args.dim, quantised, "the output matrix")
    return File(args, keys[:n_words], keys[n_words:], counts, n_tokens, buckets, inputs, outputs,
                encoding)  # fmt: skip


def select(matrix: Any, rows: Any) -> Any:
    """Some rows of a dense or quantised matrix."""
    if not isinstance(matrix, Saved):
        return matrix[rows]
    return Saved(
        matrix.kind, {k: v[rows] if k.endswith("codes") and v is not None else v for k, v in matrix.state.items()}
    )


def reverse_nodes(rows: Any) -> Any:
    """Between our order of a tree's nodes, from the root, and fastText's or gensim's. The last row is unused."""
    n = len(rows.state["codes"] if isinstance(rows, Saved) else rows)
    return select(rows, np.roll(np.arange(n)[::-1], -1))


def as_sample(threshold: float) -> float:
    """For fastText a threshold of 1 or more keeps every word, where for gensim it is a count. So does one under 0."""
    return threshold if 0 < threshold < 1 else 0


def model_state(file: File) -> Saved:
    """The file as the state of a FastText model or a Classifier."""
    args, n = file.args, len(file.words)
    outputs = reverse_nodes(file.outputs) if args.loss == "hs" else file.outputs
    hashing = {"min_n": args.minn, "max_n": args.maxn, "bucket": args.bucket}
    common = {"epochs": args.epoch, "min_count": args.minCount, "negative": args.neg}
    if args.model == "sup":
        prefix = LABEL_PREFIX * all(label.startswith(LABEL_PREFIX) for label in file.labels)
        hashing["word_ngrams"] = args.wordNgrams
        state = {"dim": args.dim, "loss": args.loss, "label_prefix": prefix, **common, **hashing}
        state |= {"words_": file.words, "labels_": [label.removeprefix(prefix) for label in file.labels]}
        state |= {"word_counts_": file.counts[:n], "label_counts_": file.counts[n:], "n_tokens_": file.n_tokens}
        state |= {"inputs_": file.inputs, "outputs_": outputs, "buckets_": file.buckets}
        state |= {"pruned_": file.buckets is not None, "fitted_": hashing | {"loss": args.loss, "label_prefix": prefix}}
        state["unused_arguments"] = {"ws": args.ws, "lrUpdateRate": args.lrUpdateRate, "t": args.t}
        return Saved("Classifier", state)
    vectors = {"vector_size": args.dim, "index_to_key": file.words, "expandos": {"count": file.counts[:n]}, **hashing}
    vectors |= {"vectors_vocab": select(file.inputs, slice(n)), "ngram_encoding": file.encoding}
    vectors["stored_ngrams"] = select(
        file.inputs, slice(n, None) if file.buckets is None else n + file.buckets.argsort()
    )
    if file.buckets is not None:
        vectors |= {"stored_buckets": np.sort(file.buckets), "pruned": True}
    state = {"wv": Saved("FastTextKeyedVectors", vectors), "vector_size": args.dim, "window": args.ws, **common}
    state |= {
        "sg": int(args.model == "sg"),
        "hs": int(args.loss == "hs"),
        "sample": as_sample(args.t),
        "ns_exponent": 0.5,
    }
    state |= {"corpus_total_words": file.n_tokens, "syn1" if args.loss == "hs" else "syn1neg": outputs}
    return Saved("FastText", state | ({"negative": 0} if args.loss == "hs" else {}))


def _write_floats(stream: IO[bytes], values: Any) -> None:
    if not np.isfinite(values).all():
        raise ValueError("cannot save a model that is not finite; if training diverged, lower the rate")
    stream.write(np.ascontiguousarray(values, "<f4").ravel().view(np.uint8).data)


def _write_centroids(stream: IO[bytes], centroids: np.ndarray, dim: int) -> None:
    parts, _, width = centroids.shape
    stream.write(struct.pack("<iiii", dim, parts, width, last := dim - (parts - 1) * width))
    _write_floats(stream, centroids[:-1])
    _write_floats(stream, centroids[-1, :, :last])


def _write_matrix(stream: IO[bytes], matrix: Any) -> None:
    if not isinstance(matrix, Saved):
        stream.write(struct.pack("<?qq", False, *matrix.shape))
        for start in range(0, matrix.shape[0], BLOCK_ROWS):
            _write_floats(stream, matrix[np.arange(start, min(start + BLOCK_ROWS, matrix.shape[0]))])
        return
    codes, dim, norms = matrix.state["codes"], matrix.state["dim"], matrix.state.get("norms")
    if codes.size >= 2**31:
        raise ValueError("fastText's format holds under 2 GiB of codes; quantise with a cutoff or a larger dsub")
    stream.write(struct.pack("<??qqi", True, norms is not None, len(codes), dim, codes.size) + codes.tobytes())
    _write_centroids(stream, matrix.state["centroids"], dim)
    if norms is not None:
        stream.write(matrix.state["norm_codes"].tobytes())
        _write_centroids(stream, norms.reshape(1, -1, 1), 1)


def _shape(matrix: Any) -> tuple[int, ...]:
    return (len(matrix.state["codes"]), matrix.state["dim"]) if isinstance(matrix, Saved) else tuple(matrix.shape)


def write(target: PathLike | IO[bytes], file: File) -> None:
    entries = [key.encode(file.encoding, "surrogateescape") for key in file.words + file.labels]
    if bad := [entry for entry in entries if b"\0" in entry]:
        raise ValueError(f"the key {bad[0]!r} cannot be written to a fastText file, where a zero byte ends a key")
    if file.buckets is not None and not isinstance(file.inputs, Saved):
        raise ValueError("fastText opens a pruned model only if it is quantised; quantise it, or save it as .w2v")
    if file.prepared:
        raise ValueError(
            "fastText's files cannot hold the preparation that this classifier applies to its texts; "
            "save it as .w2v, or set its preparation to None and prepare the texts yourself"
        )
    if isinstance(file.outputs, Saved) and not isinstance(file.inputs, Saved):
        raise ValueError("fastText's files have quantised output rows only with quantised input rows; save as .w2v")
    n_inputs = len(file.words) + (file.args.bucket if file.buckets is None else len(file.buckets))
    n_outputs = len(file.labels if file.args.model == "sup" else file.words)
    shapes = _shape(file.inputs), _shape(file.outputs)
    if shapes != ((n_inputs, file.args.dim), (n_outputs, file.args.dim)) or len(file.counts) != len(entries):
        raise ValueError(f"matrices of the shapes {shapes} do not fit the model's words, counts, buckets and labels")
    numbers: dict[Any, Any] = {name: number for table in (LOSSES, MODELS) for number, name in table.items()}
    n, pruned = len(file.words), -1 if file.buckets is None else len(file.buckets)
    with writing(target) as stream:
        stream.write(struct.pack("<ii", MAGIC, VERSION) + _ARGUMENTS.pack(*(numbers.get(a, a) for a in file.args)))
        stream.write(struct.pack("<iiiqq", len(entries), n, len(file.labels), file.n_tokens, pruned))
        counted = enumerate(zip(entries, file.counts.astype(np.int64).tolist(), strict=True))
        stream.write(b"".join(entry + b"\0" + _ENTRY.pack(count, i >= n) for i, (entry, count) in counted))
        if file.buckets is not None:
            stream.write(np.column_stack([file.buckets, np.arange(pruned)]).astype("<i4").tobytes())
        _write_matrix(stream, file.inputs)
        _write_matrix(stream, file.outputs)
