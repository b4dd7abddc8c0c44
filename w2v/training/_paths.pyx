"""Writing out the paths through a Huffman tree, whose layout `w2v.training.huffman` describes."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint64_t


def write_paths(const int32_t[::1] tree):
    """The `starts`, `links` and `codes` of `Paths`, for a tree that `is_tree` has accepted."""
    cdef Py_ssize_t n_words = (tree.shape[0] + 1) // 2
    cdef Py_ssize_t node, word
    cdef int64_t place
    cdef int32_t link
    cdef uint64_t code
    cdef int32_t[::1] node_depths = np.zeros(n_words, np.int32)
    cdef int64_t[::1] starts = np.zeros(n_words + 1, np.int64)
    for node in range(n_words - 1):  # a parent comes before its children
        link = tree[n_words + node]
        if link >= 0:
            node_depths[node] = node_depths[link >> 1] + 1
    for word in range(n_words):
        starts[word + 1] = starts[word]
        if tree[word] >= 0:
            starts[word + 1] += node_depths[tree[word] >> 1] + 1

    cdef int32_t[::1] links = np.empty(starts[n_words], np.int32)
    cdef uint64_t[::1] codes = np.empty(n_words, np.uint64)
    for word in range(n_words):
        link = tree[word]
        code = 0
        for place in range(starts[word + 1] - 1, starts[word] - 1, -1):
            links[place] = link
            code = code >> 1 | <uint64_t>(link & 1) << 63
            link = tree[n_words + (link >> 1)]
        codes[word] = code
    return np.asarray(starts), np.asarray(links), np.asarray(codes)
