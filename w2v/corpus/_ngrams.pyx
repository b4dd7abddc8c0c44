"""fastText's character n-grams and their hash."""

import numpy as np

from libc.stdint cimport int64_t, uint32_t


def hash_ngrams(list wrapped_words, int min_n, int max_n):
    """The 32-bit hashes of all the words' n-grams, and the offsets at which each word's start."""
    cdef int64_t[::1] offsets = np.zeros(len(wrapped_words) + 1, np.int64)
    cdef Py_ssize_t i
    cdef bytes word
    for i, word in enumerate(wrapped_words):
        offsets[i + 1] = offsets[i] + hash_word(word, len(word), min_n, max_n, NULL)
    cdef uint32_t[::1] hashes = np.empty(offsets[len(wrapped_words)] + 1, np.uint32)
    for i, word in enumerate(wrapped_words):
        hash_word(word, len(word), min_n, max_n, &hashes[offsets[i]])
    return np.asarray(hashes[:hashes.shape[0] - 1]), np.asarray(offsets)


def hash_pieces(list pieces):
    """The hash of each whole string of bytes."""
    cdef bytes piece
    return np.array([hash_whole(piece, len(piece)) for piece in pieces], np.uint32)
