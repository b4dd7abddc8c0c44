"""The compiled scorer, which is built once for each instruction set, and the choice of the tables that it keeps."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from w2v import kernels
from w2v.corpus._encoder import Encoder
from w2v.kernels.matrices import new_matrix, padded_width
from w2v.training import huffman
from w2v.vectors.quantized import Matrix, Quantized

if TYPE_CHECKING:
    from w2v.models.classifier.scoring.baseline import Scorer

Prepare = Callable[[bytes, bool], bytes]

LEAST_TABLE_BYTES = 48 << 20
INPUTS_PER_TABLE = 16  # a table may be larger than LEAST_TABLE_BYTES, up to the input rows' size over this
UNPACKED_NUMBERS = 1 << 22  # quantised rows with no more numbers than this are unpacked once, and not for each text
QUAD = 4  # numbers that are added in one step on any CPU
FLOAT_BYTES = 4
LEAST_COARSE_WEIGHTS = 300_000  # fewer output weights stay in a core's own cache, and are quick as they are
GREATEST_COARSE = 32_766  # of 16 bits, with room to round up


class Packed(NamedTuple):
    """Texts as an Arrow column holds them: text i is the UTF-8 in data[offsets[i]:offsets[i + 1]]."""

    data: object
    """Anything with the buffer protocol."""
    offsets: np.ndarray


@dataclass(frozen=True)
class Lexicon:
    """What is needed to find a text's input rows."""

    dictionary: Encoder
    """Numbers the words, and after them any labels that lack the prefix."""
    n_words: int
    prefix: bytes
    min_n: int
    max_n: int
    word_ngrams: int
    n_buckets: int
    buckets: np.ndarray | None
    """Those that have rows, in the order of the rows, or None for all."""
    pruned: bool

    @property
    def n_rows(self) -> int:
        """The number of input rows."""
        return self.n_words + (self.n_buckets if self.buckets is None else len(self.buckets))

    @cached_property
    def bucket_index(self) -> tuple[np.ndarray, np.ndarray]:
        """The tables that lead from `buckets` to their rows."""
        return compiled().index_buckets(np.ascontiguousarray(self.buckets, np.int64), self.n_buckets, self.n_words)


class LabelTree:
    """The Huffman tree of two or more labels with these counts.

    Attributes
    ----------
    links : ndarray
        What `huffman.build_tree` returns.
    children : ndarray
        The two of each node: a later node's number, or ~label.
    leaves : ndarray
        The labels from left to right.
    """

    def __init__(self, label_counts: np.ndarray) -> None:
        n_labels = len(label_counts)
        self.links = huffman.build_tree(label_counts)
        leaves_and_nodes = np.concatenate([~np.arange(n_labels), np.arange(n_labels - 1)])
        has_parent = self.links >= 0
        self.children = np.zeros((n_labels - 1, 2), np.int32)
        self.children.ravel()[self.links[has_parent]] = leaves_and_nodes[has_parent]

        children = self.children.tolist()
        leaves = []
        stack = [0]
        while stack:
            node = stack.pop()
            if node < 0:
                leaves.append(~node)
            else:
                stack += reversed(children[node])
        self.leaves = np.array(leaves, np.int64)


def compiled() -> ModuleType:
    """Return the module for the instruction set of `kernels.build`."""
    _, _, name = kernels.build.__name__.rpartition(".")
    return importlib.import_module(f"{__name__}.{name}")


def table_bytes(inputs: Matrix) -> int:
    """Return the most memory that the folded rows may take in each process. The cache of tokens may take as much."""
    n_rows, dim = inputs.shape
    return max(LEAST_TABLE_BYTES, FLOAT_BYTES * n_rows * dim // INPUTS_PER_TABLE)


def _folding_weights(loss: str, outputs: np.ndarray, inputs: Matrix) -> np.ndarray | None:
    """Return the weights to multiply into each input row, or None if that would not make the rows shorter."""
    n_rows, dim = inputs.shape
    width = len(outputs)
    if loss in ("softmax", "hs"):  # only the differences of a softmax count, and a tree has a node less than leaves
        width = max(width - 1, 1)
    padded = width if width < QUAD - 1 else padded_width(width, QUAD)
    if padded >= dim or FLOAT_BYTES * n_rows * padded > table_bytes(inputs):
        return None
    weights = outputs[:width] - outputs[-1] if loss == "softmax" else outputs[:width]
    return new_matrix(padded, dim, weights)


def coarse_weights(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Return a softmax's weights in 16 bits and each label's scale, or None if that would not be quicker.

    Two neighbours share an int32. The first is all of it over 2^16, and the second is its lower half.
    """
    if weights.size < LEAST_COARSE_WEIGHTS or weights.shape[1] % 2 or not np.isfinite(weights).all():
        return None
    scales = np.maximum(np.abs(weights).max(axis=1) / GREATEST_COARSE, np.finfo(np.float32).tiny)
    steps = weights / scales[:, None]
    lower = np.rint(steps[:, 1::2]).astype(np.int32) & 0xFFFF
    upper = np.rint(steps[:, ::2] - lower / 2**16).astype(np.int32)
    return upper << 16 | lower, scales


def _rows_to_read(inputs: Matrix) -> Matrix:
    n_rows, dim = inputs.shape
    if isinstance(inputs, Quantized) and n_rows * dim <= UNPACKED_NUMBERS:
        return new_matrix(n_rows, dim, np.asarray(inputs))
    return inputs


def new_averager(lexicon: Lexicon, inputs: Matrix, prepare: Prepare | None) -> "Scorer":
    """Return a scorer that gives the means of whole input rows, and no labels."""
    module = compiled()
    return module.Scorer(module.Reader(lexicon, inputs, None, table_bytes(inputs)), None, prepare)


def new_scorer(
    lexicon: Lexicon,
    inputs: Matrix,
    outputs: Matrix,
    loss: str,
    tree: LabelTree | None,
    prepare: Prepare | None,
    is_kept: bool,
) -> "Scorer":
    """Return a scorer of labels. One that is not kept for later calls gets no table of rows."""
    if loss == "hs" and tree is None:  # one label has no node
        loss = "softmax"
    weights = np.asarray(outputs, np.float32)
    n_labels, dim = weights.shape
    folding = None
    coarse = None
    rows = inputs
    if is_kept:
        with np.errstate(all="ignore"):  # weights that are not finite give no labels
            folding = _folding_weights(loss, weights, inputs)
        if folding is None:
            rows = _rows_to_read(inputs)
            coarse = coarse_weights(weights) if loss == "softmax" else None

    module = compiled()
    reader = module.Reader(lexicon, rows, folding, table_bytes(inputs))
    if folding is None:
        return module.Scorer(reader, module.Outputs(loss, n_labels, dim, weights, tree, coarse), prepare)
    return module.Scorer(reader, module.Outputs(loss, n_labels, len(folding), None, tree, None), prepare)
