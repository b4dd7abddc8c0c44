"""What a fastText file holds, and the layout of its fixed parts."""

import struct
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from w2v.formats.native import Saved

MAGIC = 793712314
VERSION = 12
LOSSES = {1: "hs", 2: "ns", 3: "softmax", 4: "ova"}
MODELS = {1: "cbow", 2: "sg", 3: "sup"}
CENTROIDS = 256
NOT_PRUNED = -1
BLOCK_ROWS = 8192

SIGNATURE = struct.Struct("<ii")  # the magic number and the version
ARGUMENTS = struct.Struct("<12id")
DICTIONARY = struct.Struct("<iiiq")  # entries, words, labels and tokens
PRUNED_COUNT = struct.Struct("<q")
ENTRY = struct.Struct("<qb")  # after a key: its count, and whether it is a label
FLAG = struct.Struct("?")
SHAPE = struct.Struct("<qq")
CODE_COUNT = struct.Struct("<i")
SLICES = struct.Struct("<iiii")  # the dimension, the number of slices, their width, and the width of the last
BYTES_BETWEEN_MATRICES = FLAG.size + SHAPE.size  # if they are dense

FileMatrix = Any
"""An array; or a Saved `Quantized`; or, for writing, anything with a shape that gives floats for an array of rows."""


class Arguments(NamedTuple):
    """A model's settings, under fastText's names and in the file's order."""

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
    """The content of a fastText file."""

    args: Arguments
    words: list[str]
    labels: list[str]
    counts: np.ndarray
    """Of the words, then of the labels."""
    n_tokens: int
    buckets: np.ndarray | None
    """In a pruned model, the bucket of each input row after the words'."""
    inputs: FileMatrix
    outputs: FileMatrix
    encoding: str = "utf-8"
    prepared: bool = False
    """Whether this classifier prepares its texts, which a file cannot record."""


def shape_of(matrix: FileMatrix) -> tuple[int, ...]:
    """Return the shape of a dense or quantised matrix."""
    if isinstance(matrix, Saved):
        return len(matrix.state["codes"]), matrix.state["dim"]
    return tuple(matrix.shape)


def select(matrix: FileMatrix, rows: slice | np.ndarray) -> FileMatrix:
    """Return some rows of a dense or quantised matrix."""
    if not isinstance(matrix, Saved):
        return matrix[rows]
    state = dict(matrix.state)
    state["codes"] = state["codes"][rows]
    if state.get("norm_codes") is not None:
        state["norm_codes"] = state["norm_codes"][rows]
    return Saved(matrix.kind, state)


def reverse_nodes(rows: FileMatrix) -> FileMatrix:
    """Convert between our order of a tree's nodes, from the root, and fastText's or gensim's, from the leaves.

    The last row belongs to no node, and stays last.
    """
    backwards = np.arange(shape_of(rows)[0])[::-1]
    return select(rows, np.roll(backwards, -1))
