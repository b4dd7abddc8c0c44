"""Reading fastText's files."""

import struct

import numpy as np

from w2v.files import FormatError, TruncatedError
from w2v.formats import facebook_layout as layout
from w2v.formats._floats import parse_entries
from w2v.formats.facebook_layout import CENTROIDS, Arguments, File
from w2v.formats.native import Saved

MAX_OLDEST_DIM = 100_000
LAST_VERSION_WITHOUT_CLASSIFIER_NGRAMS = 11
_MAGIC_BYTES = struct.pack("<i", layout.MAGIC)


def _arguments_in(content: bytes) -> Arguments | None:
    """Return None if the loss or the model is not one of fastText's."""
    named = dict(zip(Arguments._fields, layout.ARGUMENTS.unpack_from(content), strict=True))
    if named["loss"] not in layout.LOSSES or named["model"] not in layout.MODELS:
        return None
    named["loss"] = layout.LOSSES[named["loss"]]
    named["model"] = layout.MODELS[named["model"]]
    return Arguments(**named)


def recognises(start: bytes) -> bool:
    """Return whether a file that starts with these bytes is one of fastText's."""
    if start.startswith(_MAGIC_BYTES):
        return True
    if len(start) < layout.ARGUMENTS.size:
        return False
    args = _arguments_in(start)  # the oldest files have no magic number
    return args is not None and 0 < args.dim < MAX_OLDEST_DIM


class _Cursor:
    """Takes a file's parts in turn. `what` names a part in messages."""

    def __init__(self, content: np.ndarray, name: str) -> None:
        self.content = content
        self.name = name
        self.position = 0

    def damaged(self, problem: str) -> FormatError:
        return FormatError(f"{self.name} is damaged before byte {self.position:,}: {problem}")

    def cut_off(self, what: str) -> TruncatedError:
        return TruncatedError(
            f"{self.name} is cut off or damaged: {what}, at byte {self.position:,}, runs past its end"
        )

    def take(self, size: int, what: str) -> np.ndarray:
        start = self.position
        if not 0 <= size <= len(self.content) - start:
            raise self.cut_off(what)
        self.position += size
        return self.content[start : self.position]

    def integers(self, part: struct.Struct, what: str) -> tuple[int, ...]:
        return part.unpack(self.take(part.size, what).tobytes())

    def flag(self, what: str) -> bool:
        return bool(self.take(layout.FLAG.size, what)[0])

    def floats(self, count: int, what: str) -> np.ndarray:
        """The file does not align them, which costs little, so they stay where they are."""
        return self.take(4 * count, what).view("<f4")

    def entries(self, count: int, encoding: str) -> tuple[list[str], np.ndarray]:
        """Return the dictionary's keys and their counts."""
        keys, count_bytes, used = parse_entries(self.content[self.position :], count)
        self.position += used
        counts = np.frombuffer(count_bytes, "<i8")
        if len(counts) < count:
            raise self.cut_off(f"word {len(counts) + 1:,}")
        return keys.decode(encoding, "surrogateescape").split("\0")[:-1], counts

    def pruned_buckets(self, count: int, n_buckets: int) -> np.ndarray:
        """Return the bucket of each row. The file lists (bucket, row) pairs in any order."""
        pairs = self.take(8 * count, "the pruned buckets").view("<i4").reshape(count, 2)
        buckets = pairs[:, 0]
        rows = pairs[:, 1]
        each_row_once = np.array_equal(np.sort(rows), np.arange(count))
        gaps = np.diff(np.sort(buckets), prepend=-1, append=n_buckets)
        if not each_row_once or gaps.min() <= 0:
            raise self.damaged("a pruned bucket is out of range or listed twice")
        return np.array(buckets[np.argsort(rows)])

    def centroids(self, dim: int, what: str) -> np.ndarray:
        """Return an array of (slice, code, number). A narrower last slice is padded with zeros."""
        found_dim, n_slices, width, last_width = self.integers(layout.SLICES, what)
        adds_up = (n_slices - 1) * width + last_width == dim
        if found_dim != dim or n_slices < 1 or not 1 <= last_width <= width or not adds_up:
            raise self.damaged(f"the slices of {what} do not add up to its rows")
        flat = self.floats(CENTROIDS * dim, what)
        width = min(width, dim)
        last_start = CENTROIDS * (dim - last_width)
        centroids = np.zeros((n_slices, CENTROIDS, width), np.float32)
        centroids[:-1] = flat[:last_start].reshape(-1, CENTROIDS, width)
        centroids[-1, :, :last_width] = flat[last_start:].reshape(CENTROIDS, last_width)
        return centroids

    def matrix(self, n_rows: int, dim: int, quantised: bool, what: str) -> np.ndarray | Saved:
        with_norms = False
        if quantised:
            with_norms = self.flag(what)
        shape = self.integers(layout.SHAPE, what)
        if shape != (n_rows, dim):
            raise self.damaged(f"{what} has the shape {shape}, but should have {(n_rows, dim)}")
        if not quantised:
            return self.floats(n_rows * dim, what).reshape(n_rows, dim)

        (n_codes,) = self.integers(layout.CODE_COUNT, what)
        codes = np.asarray(self.take(n_codes, what))
        centroids = self.centroids(dim, what)
        n_slices = len(centroids)
        if n_codes != n_rows * n_slices:
            raise self.damaged(f"{what} has {n_codes:,} codes for {n_rows:,} rows of {n_slices} slices")
        state = {"dim": dim, "codes": codes.reshape(n_rows, n_slices), "centroids": centroids}
        if with_norms:
            state["norm_codes"] = np.asarray(self.take(n_rows, what))
            state["norms"] = self.centroids(1, what).ravel()
        return Saved("Quantized", state)


def parse(content: np.ndarray, name: str, encoding: str = "utf-8") -> File:
    """Return what a file's bytes hold. Its dense matrices are views of them, so a mapped file stays mapped."""
    start = content[: layout.ARGUMENTS.size].tobytes()
    if not recognises(start):
        raise FormatError(f"{name} is not a fastText .bin or .ftz model; for a file of vectors use w2v.load")
    cursor = _Cursor(content, name)
    # The files from before the magic number also know nothing of pruning and quantising.
    has_magic = start.startswith(_MAGIC_BYTES)
    version = 0
    if has_magic:
        _, version = cursor.integers(layout.SIGNATURE, "the header")
    if version > layout.VERSION:
        raise FormatError(f"{name} has fastText's format version {version}; the newest known is {layout.VERSION}")

    args = _arguments_in(cursor.take(layout.ARGUMENTS.size, "the header").tobytes())
    n_entries, n_words, n_labels, n_tokens = cursor.integers(layout.DICTIONARY, "the header")
    n_kept_buckets = layout.NOT_PRUNED
    if has_magic:
        (n_kept_buckets,) = cursor.integers(layout.PRUNED_COUNT, "the header")
    if args is None or args.dim < 1 or min(n_words, n_labels, args.bucket) < 0 or n_entries != n_words + n_labels:
        raise cursor.damaged("the header's sizes and settings do not agree")
    if args.model == "sup" and version == LAST_VERSION_WITHOUT_CLASSIFIER_NGRAMS:
        args = args._replace(maxn=0)  # compatibility quirk: these classifiers never used character n-grams

    keys, counts = cursor.entries(n_entries, encoding)
    buckets = None
    n_inputs = n_words + args.bucket
    if n_kept_buckets >= 0:
        buckets = cursor.pruned_buckets(n_kept_buckets, args.bucket)
        n_inputs = n_words + n_kept_buckets

    inputs_quantised = False
    if has_magic:
        inputs_quantised = cursor.flag("the input matrix")
    inputs = cursor.matrix(n_inputs, args.dim, inputs_quantised, "the input matrix")
    outputs_quantised = False
    if has_magic:
        outputs_quantised = cursor.flag("the output matrix") and inputs_quantised
    n_outputs = n_labels if args.model == "sup" else n_words
    outputs = cursor.matrix(n_outputs, args.dim, outputs_quantised, "the output matrix")
    return File(args, keys[:n_words], keys[n_words:], counts, n_tokens, buckets, inputs, outputs, encoding)
