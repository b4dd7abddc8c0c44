"""Checking the bytes of a USearch graph, whose sizes and links USearch itself believes without a look.

The layout, little-endian and without padding:

- the number of vectors and the bytes of each, as uint32, and then the vectors in the order of their slots;
- a head of 64 bytes: "usearch", its version, the kinds of metric and number, and the sizes again;
- the number of nodes, the most neighbours above level 0 and at level 0, the top level and the entry slot, as uint64;
- each node's level, as int16;
- each node: a uint64 key, its level again, and for each level from 0 a uint32 count and room for the most neighbours.
"""

import struct

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

CONNECTIVITY = 16
BASE_CONNECTIVITY = 2 * CONNECTIVITY
MAX_LEVEL = 64  # a node reaches each further level with a chance of 1 in 16
MAX_SQUARED_LENGTH = 1.01  # unit vectors, after rounding
BLOCK_NODES = 1 << 16

_MATRIX = struct.Struct("<II")
_HEAD = struct.Struct("<7sHHH4sQQQ?22x")
_GRAPH = struct.Struct("<QQQQQ")
_KINDS = bytes([ord("i"), 11, 14, 15])  # inner product; float32 vectors, uint64 keys, uint32 slots
_NODE = np.dtype([("key", "<u8"), ("level", "<i2")])
_BASE_BYTES = 4 * (1 + BASE_CONNECTIVITY)
_UPPER_BYTES = 4 * (1 + CONNECTIVITY)


def _require(holds: bool | np.bool_, problem: str) -> None:
    if not holds:
        raise ValueError(f"its graph is damaged: {problem}")


def _records(graph: np.ndarray, offsets: np.ndarray, size: int) -> np.ndarray:
    """A row of `size` bytes from each offset."""
    return sliding_window_view(graph, size)[offsets]


def _check_links(graph: np.ndarray, offsets: np.ndarray, level: int, levels: np.ndarray) -> None:
    """The lists of neighbours at one level must name nodes that exist and reach that level."""
    list_bytes = _UPPER_BYTES if level else _BASE_BYTES
    for start in range(0, len(offsets), BLOCK_NODES):
        lists = _records(graph, offsets[start : start + BLOCK_NODES], list_bytes).view("<u4")
        counts = lists[:, :1]
        places = lists[:, 1:]
        _require(counts.max() <= places.shape[1], "a node has too many neighbours")
        neighbours = places[np.arange(places.shape[1]) < counts]
        _require((neighbours < len(levels)).all(), "a neighbour does not exist")
        if level:
            _require((levels[neighbours] >= level).all(), "a neighbour lacks the level at which it is linked")


def check_graph(graph: np.ndarray, n_keys: int) -> tuple[np.ndarray, np.ndarray]:
    """Raise ValueError unless the bytes are a graph as w2v builds them, over the keys from 0 to `n_keys` - 1.

    Returns a view of its vectors, and the key of each.
    """
    _require(len(graph) >= _MATRIX.size, "it is cut off")
    n, row_bytes = _MATRIX.unpack_from(graph.data)
    _require(n == n_keys > 0, "it does not fit the keys")
    head_start = _MATRIX.size + n * row_bytes
    levels_start = head_start + _HEAD.size + _GRAPH.size
    nodes_start = levels_start + 2 * n
    _require(nodes_start <= len(graph), "it is cut off")

    magic, major, minor, _, kinds, present, deleted, dim, multi = _HEAD.unpack_from(graph.data, head_start)
    # Before 2.10 the kinds had other numbers, and USearch translates those of a file that claims such a version.
    _require(magic == b"usearch" and major == 2 and minor >= 10, "it is not of USearch 2.10 or a later 2.x")
    _require(kinds == _KINDS and not multi, "it is of another kind than w2v builds")
    _require(present == n and deleted == 0 and 0 < 4 * dim == row_bytes, "its sizes disagree")
    size, connectivity, base_connectivity, top_level, entry = _GRAPH.unpack_from(graph.data, head_start + _HEAD.size)
    _require((size, connectivity, base_connectivity) == (n, CONNECTIVITY, BASE_CONNECTIVITY), "its sizes disagree")

    levels = graph[levels_start:nodes_start].view("<i2").astype(np.int64)
    _require(levels.min() >= 0 and levels.max() <= MAX_LEVEL, "a level is out of range")
    _require(entry < n and int(levels[entry]) == top_level, "its entry point is not at its top level")
    node_bytes = _NODE.itemsize + _BASE_BYTES + levels * _UPPER_BYTES
    _require(nodes_start + node_bytes.sum() == len(graph), "its length does not fit its nodes")

    offsets = nodes_start + np.cumsum(node_bytes) - node_bytes
    nodes = _records(graph, offsets, _NODE.itemsize).view(_NODE).ravel()
    _require(np.array_equal(nodes["level"], levels), "the levels of a node disagree")
    _require(np.array_equal(np.sort(nodes["key"]), np.arange(n, dtype=np.uint64)), "it does not have each key once")
    _check_links(graph, offsets + _NODE.itemsize, 0, levels)
    for level in range(1, int(levels.max()) + 1):
        lists_start = _NODE.itemsize + _BASE_BYTES + (level - 1) * _UPPER_BYTES
        _check_links(graph, offsets[levels >= level] + lists_start, level, levels)

    vectors = graph[_MATRIX.size : head_start].view("<f4").reshape(n, dim)
    with np.errstate(over="ignore", invalid="ignore"):
        squares = np.einsum("ij,ij->i", vectors, vectors)
    _require((squares < MAX_SQUARED_LENGTH).all(), "a vector is longer than 1, or not finite")
    return vectors, nodes["key"].astype(np.int64)
