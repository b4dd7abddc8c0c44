"""The per-token loops behind sparse counts. `words` are tokens whose ids are rows of the vocabulary."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from w2v.kernels._bits cimport end_bit, id_of, lowest_bit, random_at
from w2v.kernels._simd cimport prefetch

cdef enum:
    AHEAD = 8


@cython.final
cdef class Rows:
    """Builds sparse rows, one at a time. Each is added up densely, and then its columns are read off in order."""

    cdef double[::1] sums, values
    cdef int32_t[::1] touched, columns
    cdef uint64_t[::1] marks, marked    # a bit for each column, and a bit for each 64 of those
    cdef int64_t[::1] bounds
    cdef Py_ssize_t n_touched, n_rows

    def __init__(self, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t most_cells):
        self.sums, self.touched = np.zeros(columns + 1), np.empty(columns + 2, np.int32)
        self.marks, self.marked = np.zeros(columns // 64 + 1, np.uint64), np.zeros(columns // 4096 + 1, np.uint64)
        self.values, self.columns = np.empty(most_cells), np.empty(most_cells, np.int32)
        self.bounds = np.zeros(rows + 1, np.int64)

    cdef inline void add(self, int32_t column, double value) noexcept nogil:
        """The value must be positive."""
        self.touched[self.n_touched] = column
        self.n_touched += self.sums[column] == 0
        self.sums[column] += value

    cdef void end_row(self, Py_ssize_t left_out) noexcept nogil:
        cdef Py_ssize_t i, group, column, size = self.bounds[self.n_rows]
        for i in range(self.n_touched):
            column = self.touched[i]
            self.marks[column >> 6] |= 1ULL << (column & 63)
            self.marked[column >> 12] |= 1ULL << (column >> 6 & 63)
        for i in range(self.marked.shape[0]):
            while self.marked[i]:
                group = 64 * i + lowest_bit(self.marked[i])
                self.marked[i] &= self.marked[i] - 1
                while self.marks[group]:
                    column = 64 * group + lowest_bit(self.marks[group])
                    self.marks[group] &= self.marks[group] - 1
                    if column != left_out:
                        self.columns[size], self.values[size] = column, self.sums[column]
                        size += 1
                    self.sums[column] = 0
        self.n_touched, self.n_rows = 0, self.n_rows + 1
        self.bounds[self.n_rows] = size

    cdef tuple arrays(self):
        size = self.bounds[self.n_rows]
        return np.asarray(self.values)[:size], np.asarray(self.columns)[:size], np.asarray(self.bounds)


cdef check_bounds(const int64_t[::1] bounds, Py_ssize_t size):
    if not bounds.shape[0] or (np.diff(bounds, prepend=0, append=size) < 0).any():
        raise ValueError("the bounds do not fit the tokens")


def count_documents(const uint32_t[::1] tokens, const int64_t[::1] bounds, const int32_t[::1] lookup, int32_t n_words):
    """The values, columns and bounds of a row for each document. `lookup` has each id's word, or `n_words`."""
    cdef Py_ssize_t document, at, n = bounds.shape[0] - 1
    cdef uint32_t last = lookup.shape[0] - 1
    check_bounds(bounds, tokens.shape[0])
    cdef Rows rows = Rows(n, n_words, min(bounds[n] - bounds[0], n * n_words))
    with nogil:
        for document in range(n if lookup.shape[0] else 0):
            for at in range(bounds[document], bounds[document + 1]):
                rows.add(min(<uint32_t>lookup[min(id_of(tokens[at]), last)], <uint32_t>n_words), 1)
            rows.end_row(n_words)
    return rows.arrays()


def keep_words(const uint32_t[::1] tokens, const int32_t[:, ::1] lookup, uint64_t key):
    """Whole sentences as words. `lookup` has each id's word, and the chance to keep it out of 2^31, less one."""
    cdef uint32_t[::1] words = np.empty(tokens.shape[0] + 1, np.uint32)
    cdef Py_ssize_t at, number, size = 1
    if lookup.shape[1] != 2 or not lookup.shape[0]:
        raise ValueError("the table needs a word and a chance for each id")
    with nogil:
        for at in range(tokens.shape[0]):
            number = min(<Py_ssize_t>id_of(tokens[at]), lookup.shape[0] - 1)
            words[size] = lookup[number, 0]
            size += <int32_t>(random_at(key, at) >> 33) <= lookup[number, 1]
            words[size - 1] |= tokens[at] & end_bit()
    return np.asarray(words)[1:size]


def find_positions(const uint32_t[::1] words, uint32_t first, const int64_t[::1] bounds):
    """Where the words from `first` on occur: word `first + i` at the positions [bounds[i], bounds[i + 1])."""
    cdef Py_ssize_t at, n = bounds.shape[0] - 1
    cdef uint32_t word
    cdef int64_t[::1] positions = np.zeros(bounds[n], np.int64), cursors = np.array(bounds)
    check_bounds(bounds, positions.shape[0])
    with nogil:
        for at in range(words.shape[0]):
            word = id_of(words[at]) - first
            if word < n and cursors[word] < bounds[word + 1]:
                positions[cursors[word]] = at
                cursors[word] += 1
    return np.asarray(positions)


def count_neighbours(const uint32_t[::1] words, const int64_t[::1] positions, const int64_t[::1] bounds,
                     const double[::1] before, const double[::1] after, uint32_t n_words, Py_ssize_t first):
    """A row for each stretch of `positions`. A neighbour at distance d + 1 adds before[d] or after[d].

    Unless `first` is negative, row i leaves out the column `first + i`.
    """
    cdef Py_ssize_t row, i, at, ahead, d, n = bounds.shape[0] - 1, size = words.shape[0]
    check_bounds(bounds, positions.shape[0])
    if not (np.concatenate([before, after]) > 0).all():
        raise ValueError("the weights must be positive")
    cdef Rows rows = Rows(n, n_words, np.minimum(np.diff(bounds) * (len(before) + len(after)), n_words).sum())
    with nogil:
        for row in range(n if size and n_words else 0):
            for i in range(bounds[row], bounds[row + 1]):
                at, ahead = min(<size_t>positions[i], <size_t>size - 1), positions[min(i + AHEAD, bounds[n] - 1)]
                prefetch(&words[0] + ahead - before.shape[0])
                prefetch(&words[0] + ahead)
                prefetch(&words[0] + ahead + after.shape[0])
                for d in range(min(before.shape[0], at)):
                    if words[at - d - 1] & end_bit():
                        break
                    rows.add(min(words[at - d - 1], n_words - 1), before[d])
                for d in range(min(after.shape[0], size - at - 1)):
                    if words[at + d] & end_bit():
                        break
                    rows.add(min(id_of(words[at + d + 1]), n_words - 1), after[d])
            rows.end_row(first + row if first >= 0 else -1)
    return rows.arrays()
