"""The rows of sentences' words, and their factors."""

import numpy as np

cimport cython
from cpython.dict cimport PyDict_Next
from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport PyObject
from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t

from w2v.kernels._simd cimport prefetch


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)
    void* PyUnicode_DATA(object text)
    bint Py_UNICODE_ISALNUM(Py_UCS4 character)

cdef enum:
    MOST_ID_DIGITS = 19     # of a 64-bit integer
    ITEMS_AHEAD = 8         # how far ahead the rows are fetched from memory
    LINE_FLOATS = 16        # in a line of the cache
    NO_ROW = -1


cdef inline bint is_plain(str chunk):
    """True for a chunk of the letters a to z, which splitting and case folding leave as it is."""
    cdef const char* letters = <const char*>PyUnicode_DATA(chunk)
    cdef Py_ssize_t at
    if not PyUnicode_IS_ASCII(chunk):
        return False
    for at in range(len(chunk)):
        if not c"a" <= letters[at] <= c"z":
            return False
    return True


cdef dict as_dict(known):
    return <dict>known if isinstance(known, dict) else dict(known)


@cython.final
cdef class DictRecord:
    """What a dict held. Comparing takes a few nanoseconds for each key, since no key is read."""

    cdef list keys
    cdef list values

    def __cinit__(self, known):
        self.keys = list(known)
        self.values = list(known.values())

    def matches(self, known):
        """Whether the dict has the very same objects in the same order."""
        cdef dict entries = as_dict(known)
        cdef Py_ssize_t position = 0
        cdef Py_ssize_t at = 0
        cdef PyObject* key
        cdef PyObject* value
        if not len(entries) == len(self.keys) == len(self.values):
            return False
        while PyDict_Next(entries, &position, &key, &value):
            if key != PyList_GET_ITEM(self.keys, at) or value != PyList_GET_ITEM(self.values, at):
                return False
            at += 1
        return True


@cython.final
cdef class Lookup:
    """Collects the words that have a vector. With `keeps_unknown` any string has one, and the row -1.

    It is used once, by one of the methods that take a list. They return the words, their rows, and where the words
    of each item of the list start and the last item's end.
    """

    cdef dict known
    cdef bint keeps_unknown
    cdef list words
    cdef list rows

    def __cinit__(self, known, bint keeps_unknown):
        self.known = as_dict(known)
        self.keeps_unknown = keeps_unknown
        self.words = []
        self.rows = []

    cdef inline bint add_if_known(self, word) except -1:
        row = self.known.get(word)
        if row is None:
            return False
        self.words.append(word)
        self.rows.append(row)
        return True

    cdef inline int add(self, word) except -1:
        if not self.add_if_known(word) and self.keeps_unknown and isinstance(word, str):
            self.words.append(word)
            self.rows.append(NO_ROW)
        return 0

    cdef bint add_if_whole(self, str chunk) except -1:
        """Add a chunk that need not be split, since it is a key, an integer key or plain. False for any other."""
        if self.add_if_known(chunk):
            return True
        if len(chunk) <= MOST_ID_DIGITS and chunk.isdecimal() and self.add_if_known(int(chunk)):
            return True
        if is_plain(chunk):
            self.add(chunk)
            return True
        return False

    cdef int add_pieces(self, str pieces) except -1:
        cdef str piece
        for piece in pieces.split():
            if not self.add_if_known(piece) and Py_UNICODE_ISALNUM(piece[0]):
                self.add(piece.lower())
        return 0

    cdef tuple found(self, bounds):
        rows = np.empty(len(self.rows), np.int32)
        cdef int32_t[::1] out = rows
        cdef Py_ssize_t at
        for at in range(out.shape[0]):
            out[at] = self.rows[at]
        return self.words, rows, bounds

    def tokens(self, list tokens not None):
        """Look up tokens as they are."""
        bounds = np.zeros(len(tokens) + 1, np.int64)
        cdef int64_t[::1] ends = bounds
        cdef Py_ssize_t at
        for at in range(ends.shape[0] - 1):
            self.add(tokens[at])
            ends[at + 1] = len(self.words)
        return self.found(bounds)

    def guesses(self, list chunks not None, dict pieces not None, split):
        """Guess the words of chunks, which are what `str.split` makes of a text.

        A chunk is tried whole and as an integer first. Then each of its pieces is tried as it is and, unless it is a
        mark, in lower case. `split` gives each of a list of chunks with spaces between its pieces, and `pieces`
        remembers those strings. A list of pieces for each chunk would keep the garbage collector busy.
        """
        bounds = np.zeros(len(chunks) + 1, np.int64)
        cdef int64_t[::1] ends = bounds
        cdef Py_ssize_t at
        cdef str chunk
        cdef list unseen = [chunk for chunk in chunks if not is_plain(chunk) and chunk not in pieces]
        if unseen:
            pieces.update(zip(unseen, split(unseen)))
        for at in range(ends.shape[0] - 1):
            chunk = chunks[at]
            if not self.add_if_whole(chunk):
                self.add_pieces(pieces[chunk])
            ends[at + 1] = len(self.words)
        return self.found(bounds)


cdef inline float squared_length(const float* row, Py_ssize_t dim) noexcept nogil:
    cdef float sums[LINE_FLOATS]    # apart, so that the compiler can add them side by side
    cdef float total = 0
    cdef Py_ssize_t line, at
    for at in range(LINE_FLOATS):
        sums[at] = 0
    for line in range(dim // LINE_FLOATS):
        for at in range(LINE_FLOATS):
            sums[at] += row[line * LINE_FLOATS + at] * row[line * LINE_FLOATS + at]
    for at in range(dim - dim % LINE_FLOATS, dim):
        total += row[at] * row[at]
    for at in range(LINE_FLOATS // 4):
        total += (sums[at] + sums[at + 4]) + (sums[at + 8] + sums[at + 12])
    return total


def unit_mean_factors(
    const float[:, ::1] table,
    const int32_t[::1] rows,
    const double[::1] weights,
    const int32_t[::1] ids,
    const int64_t[::1] bounds,
):
    """A factor for each id, with which the sum of a sentence's rows is the weighted mean of their unit vectors.

    Word i has `table[rows[i]]` and `weights[i]`. `ids` and `bounds` list each sentence's words. Zeros are left out.
    """
    cdef Py_ssize_t n_words = rows.shape[0]
    cdef Py_ssize_t dim = table.shape[1]
    cdef Py_ssize_t word, sentence, at
    cdef float length, total
    factors = np.empty(ids.shape[0], np.float32)
    cdef float[::1] out = factors
    cdef float[:, ::1] of_words = np.zeros((n_words, 2), np.float32)    # the weight, and that over the length
    for word in range(n_words):
        if not 0 <= rows[word] < table.shape[0]:
            raise IndexError(f"a key has the row {rows[word]}, but there are {table.shape[0]} vectors")
    with nogil:
        for word in range(n_words):
            if word + ITEMS_AHEAD < n_words:
                for at in range(dim // LINE_FLOATS + 1):
                    prefetch(&table[rows[word + ITEMS_AHEAD], 0] + at * LINE_FLOATS)
            length = sqrtf(squared_length(&table[rows[word], 0], dim))
            if length:
                of_words[word, 0] = weights[word]
                of_words[word, 1] = weights[word] / length
        for sentence in range(bounds.shape[0] - 1):
            total = 0
            for at in range(bounds[sentence], bounds[sentence + 1]):
                total += of_words[ids[at], 0]
            if not total:
                total = 1
            for at in range(bounds[sentence], bounds[sentence + 1]):
                out[at] = of_words[ids[at], 1] / total
    return factors
