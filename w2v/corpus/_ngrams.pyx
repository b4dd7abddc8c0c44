"""fastText's character n-grams and their hash."""

import numpy as np

from libc.stdint cimport int8_t, int64_t, uint8_t, uint32_t


cdef Py_ssize_t hash_word(const uint8_t* word, Py_ssize_t size, int min_n, int max_n, uint32_t* out) noexcept nogil:
    """Hash each n-gram of a word that is already wrapped in < and >. Without `out`, only count them."""
    cdef Py_ssize_t start, end, count = 0
    cdef uint32_t value
    cdef int n
    for start in range(size):
        if word[start] & 0xC0 == 0x80:  # the rest of a character
            continue
        value, end, n = 2166136261U, start, 0
        while end < size and n < max_n:
            # Compatibility quirk: fastText's FNV-1a sign-extends each byte.
            value = (value ^ <uint32_t><int8_t>word[end]) * 16777619U
            end += 1
            if end < size and word[end] & 0xC0 == 0x80:
                continue
            n += 1
            if n >= min_n and not (n == 1 and (start == 0 or end == size)):
                if out:
                    out[count] = value
                count += 1
    return count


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
