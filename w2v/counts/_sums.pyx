"""The per-token loops behind sparse counts. `words` are tokens whose ids are rows of the vocabulary.

Indices that come from the caller's arrays are clamped, so that wrong ones cannot reach outside a table.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from w2v.kernels._bits cimport end_bit, id_of, lowest_bit, random_at
from w2v.kernels._simd cimport prefetch

cdef enum:
    PREFETCH_AHEAD = 8      # positions
    GROUP_BITS = 6
    GROUP = 64              # the columns that one integer marks
    NO_COLUMN = -1


@cython.final
cdef class Rows:
    """Builds sparse rows, one at a time. Each is added up densely, and then its columns are read off in order."""

    # The row being added up.
    cdef double[::1] sums
    cdef int32_t[::1] touched
    cdef Py_ssize_t n_touched
    cdef uint64_t[::1] column_marks     # a bit for each column
    cdef uint64_t[::1] group_marks      # a bit for each GROUP of those

    # The finished rows.
    cdef double[::1] values
    cdef int32_t[::1] columns
    cdef int64_t[::1] bounds
    cdef Py_ssize_t n_rows

    def __init__(self, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t most_cells):
        self.sums = np.zeros(columns + 1)
        self.touched = np.empty(columns + 2, np.int32)
        self.column_marks = np.zeros(columns // GROUP + 1, np.uint64)
        self.group_marks = np.zeros(columns // (GROUP * GROUP) + 1, np.uint64)
        self.values = np.empty(most_cells)
        self.columns = np.empty(most_cells, np.int32)
        self.bounds = np.zeros(rows + 1, np.int64)

    cdef inline void add(self, int32_t column, double value) noexcept nogil:
        """The value must be positive."""
        cdef bint is_new = self.sums[column] == 0
        self.touched[self.n_touched] = column
        self.n_touched += is_new    # a branch here would be mispredicted half the time
        self.sums[column] += value

    cdef void end_row(self, Py_ssize_t left_out) noexcept nogil:
        cdef Py_ssize_t i, group, column
        cdef Py_ssize_t size = self.bounds[self.n_rows]
        for i in range(self.n_touched):
            column = self.touched[i]
            group = column >> GROUP_BITS
            self.column_marks[group] |= 1ULL << (column & (GROUP - 1))
            self.group_marks[group >> GROUP_BITS] |= 1ULL << (group & (GROUP - 1))
        for i in range(self.group_marks.shape[0]):
            while self.group_marks[i]:
                group = GROUP * i + take_lowest_bit(&self.group_marks[i])
                while self.column_marks[group]:
                    column = GROUP * group + take_lowest_bit(&self.column_marks[group])
                    if column != left_out:
                        self.columns[size] = column
                        self.values[size] = self.sums[column]
                        size += 1
                    self.sums[column] = 0
        self.n_touched = 0
        self.n_rows += 1
        self.bounds[self.n_rows] = size

    cdef tuple arrays(self):
        size = self.bounds[self.n_rows]
        return np.asarray(self.values)[:size], np.asarray(self.columns)[:size], np.asarray(self.bounds)


cdef inline Py_ssize_t take_lowest_bit(uint64_t* marks) noexcept nogil:
    """Clear the lowest bit that is set, and return its number."""
    cdef Py_ssize_t bit = lowest_bit(marks[0])
    marks[0] &= marks[0] - 1
    return bit


cdef check_bounds(const int64_t[::1] bounds, Py_ssize_t size):
    if not bounds.shape[0] or (np.diff(bounds, prepend=0, append=size) < 0).any():
        raise ValueError("the bounds do not fit the tokens")


def count_documents(const uint32_t[::1] tokens, const int64_t[::1] bounds, const int32_t[::1] lookup, int32_t n_words):
    """The values, columns and bounds of a row for each document. `lookup` has each id's word, or `n_words`."""
    cdef Py_ssize_t document, position
    cdef Py_ssize_t n_documents = bounds.shape[0] - 1
    cdef uint32_t last_id = lookup.shape[0] - 1
    cdef uint32_t word
    check_bounds(bounds, tokens.shape[0])
    cdef Py_ssize_t most_cells = min(bounds[n_documents] - bounds[0], n_documents * n_words)
    cdef Rows rows = Rows(n_documents, n_words, most_cells)
    if not lookup.shape[0]:
        return rows.arrays()
    with nogil:
        for document in range(n_documents):
            for position in range(bounds[document], bounds[document + 1]):
                word = lookup[min(id_of(tokens[position]), last_id)]
                rows.add(min(word, <uint32_t>n_words), 1)
            rows.end_row(n_words)
    return rows.arrays()


def keep_words(const uint32_t[::1] tokens, const int32_t[:, ::1] lookup, uint64_t key):
    """Whole sentences as words. `lookup` has each id's word, and the chance to keep it out of 2^31, less one."""
    # The first cell takes the end mark of a sentence that lost all its words before any word was kept.
    cdef uint32_t[::1] words = np.empty(tokens.shape[0] + 1, np.uint32)
    cdef Py_ssize_t size = 1
    cdef Py_ssize_t position, token_id
    cdef bint is_kept
    if lookup.shape[1] != 2 or not lookup.shape[0]:
        raise ValueError("the table needs a word and a chance for each id")
    with nogil:
        for position in range(tokens.shape[0]):
            token_id = min(<Py_ssize_t>id_of(tokens[position]), lookup.shape[0] - 1)
            is_kept = <int32_t>(random_at(key, position) >> 33) <= lookup[token_id, 1]
            words[size] = lookup[token_id, 0]
            size += is_kept     # a branch on a random draw cannot be predicted
            words[size - 1] |= tokens[position] & end_bit()
    return np.asarray(words)[1:size]


def find_positions(const uint32_t[::1] words, uint32_t first, const int64_t[::1] bounds):
    """Where the words from `first` on occur: word `first + i` at the positions [bounds[i], bounds[i + 1])."""
    cdef Py_ssize_t position
    cdef Py_ssize_t n_wanted = bounds.shape[0] - 1
    cdef uint32_t word
    cdef int64_t[::1] positions = np.zeros(bounds[n_wanted], np.int64)
    cdef int64_t[::1] cursors = np.array(bounds)
    check_bounds(bounds, positions.shape[0])
    with nogil:
        for position in range(words.shape[0]):
            word = id_of(words[position]) - first   # an earlier word wraps round, past all that are wanted
            if word < n_wanted and cursors[word] < bounds[word + 1]:
                positions[cursors[word]] = position
                cursors[word] += 1
    return np.asarray(positions)


def count_neighbours(const uint32_t[::1] words, const int64_t[::1] positions, const int64_t[::1] bounds,
                     const double[::1] before, const double[::1] after, uint32_t n_words, Py_ssize_t first):
    """A row for each stretch of `positions`. A neighbour with `gap` words between adds before[gap] or after[gap].

    Unless `first` is negative, row i leaves out the column `first + i`.
    """
    cdef Py_ssize_t row, i, position, upcoming, gap
    cdef Py_ssize_t n_rows = bounds.shape[0] - 1
    cdef Py_ssize_t size = words.shape[0]
    check_bounds(bounds, positions.shape[0])
    if not (np.concatenate([before, after]) > 0).all():
        raise ValueError("the weights must be positive")
    neighbours = np.diff(bounds) * (len(before) + len(after))
    cdef Rows rows = Rows(n_rows, n_words, np.minimum(neighbours, n_words).sum())
    if not size or not n_words:
        return rows.arrays()
    with nogil:
        for row in range(n_rows):
            for i in range(bounds[row], bounds[row + 1]):
                position = min(<size_t>positions[i], <size_t>size - 1)
                upcoming = positions[min(i + PREFETCH_AHEAD, bounds[n_rows] - 1)]
                prefetch(&words[0] + upcoming - before.shape[0])
                prefetch(&words[0] + upcoming)
                prefetch(&words[0] + upcoming + after.shape[0])
                for gap in range(min(before.shape[0], position)):
                    if words[position - gap - 1] & end_bit():
                        break
                    rows.add(min(words[position - gap - 1], n_words - 1), before[gap])
                for gap in range(min(after.shape[0], size - position - 1)):
                    if words[position + gap] & end_bit():
                        break
                    rows.add(min(id_of(words[position + gap + 1]), n_words - 1), after[gap])
            rows.end_row(first + row if first >= 0 else NO_COLUMN)
    return rows.arrays()
