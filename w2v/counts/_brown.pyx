"""The inner loops of Brown clustering.

With f(x) = x log x, the clusters' quality is the sum of f over their bigram counts, less for each cluster its
bigrams (in and out) times the logarithm of its size. Merging a and b changes the first sum by `gains[a, b]`, which is
kept up to date as single counts change. A count of 0 takes no part in it, so a rare word costs little.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t

cdef enum:
    TABULATED = 1 << 18
    STRIDE = 32     # pairs tested together


@cython.final
cdef class Clusters:
    """Slots for clusters. Of a table with a cell for each pair of slots, only the cells [low, high] are used."""

    cdef int64_t[:, ::1] bigrams, transposed
    cdef double[:, ::1] gains, joint_logs
    cdef double[::1] sizes, links, costs, table
    cdef int64_t[:, ::1] filled     # how many counts are not 0 in each row, and in each column
    cdef Py_ssize_t n

    def __init__(self, Py_ssize_t slots):
        self.n, self.filled = slots, np.zeros((2, slots), np.int64)
        self.bigrams, self.transposed = np.zeros((2, slots, slots), np.int64)
        self.gains, self.joint_logs = np.zeros((2, slots, slots))
        self.sizes, self.links, self.costs = np.zeros((3, slots))
        self.table = np.arange(TABULATED) * np.log(np.arange(TABULATED).clip(1))

    cdef inline double f(self, int64_t x) noexcept nogil:
        return self.table[x] if x < TABULATED else x * log(x)

    cdef inline double g(self, int64_t x, int64_t y) noexcept nogil:
        return self.f(x + y) - self.f(x) - self.f(y)

    cdef inline double* gain(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        return &self.gains[min(a, b), max(a, b)]

    cdef void shift(self, Py_ssize_t a, int64_t old, int64_t new, const int64_t* others, bint sparse) noexcept nogil:
        """One of a's counts changes. `others` holds the matching count of each slot."""
        cdef Py_ssize_t b
        cdef double alone = self.f(new) - self.f(old)
        if sparse:
            for b in range(self.n):
                if others[b]:
                    self.gain(a, b)[0] += self.f(new + others[b]) - self.f(old + others[b]) - alone
        else:
            for b in range(self.n):
                self.gain(a, b)[0] += self.f(new + others[b]) - self.f(old + others[b]) - alone

    cdef void add(self, Py_ssize_t a, Py_ssize_t b, int64_t count, Py_ssize_t dying) noexcept nogil:
        """Change the count of the bigram (a, b). The gains of the slot `dying` no longer matter."""
        cdef int64_t old = self.bigrams[a, b], new = old + count
        if not count:
            return
        if a != dying:
            self.shift(a, old, new, &self.transposed[b, 0], 8 * self.filled[1, b] < self.n)
        if b != dying:
            self.shift(b, old, new, &self.bigrams[a, 0], 8 * self.filled[0, a] < self.n)
        self.bigrams[a, b] = self.transposed[b, a] = new
        self.filled[0, a] += (new > 0) - (old > 0)
        self.filled[1, b] += (new > 0) - (old > 0)
        self.links[a] += count
        self.links[b] += count

    cdef void correct(self, Py_ssize_t a, double sign) noexcept nogil:
        """`shift` pairs up the four counts among a and b as it does all others, but a merge makes them one."""
        cdef Py_ssize_t b
        cdef int64_t aa = self.bigrams[a, a], ab, ba, bb
        for b in range(self.n):
            ab, ba, bb = self.bigrams[a, b], self.transposed[a, b], self.bigrams[b, b]
            self.gain(a, b)[0] += sign * (self.g(aa + ab, ba + bb) - self.g(aa, ba) - self.g(ab, bb))

    cdef void resize(self, Py_ssize_t a, double size) noexcept nogil:
        cdef Py_ssize_t b
        self.sizes[a] = size
        for b in range(self.n):
            self.joint_logs[min(a, b), max(a, b)] = log(size + self.sizes[b] or 1)

    def insert(self, Py_ssize_t slot, double size, const int64_t[::1] following, const int64_t[::1] preceding):
        """Put a word in an empty slot, given how often each slot follows and precedes it."""
        cdef Py_ssize_t b
        if not 0 <= slot < self.n == following.shape[0] == preceding.shape[0] or self.sizes[slot] or not size > 0:
            raise ValueError("a word needs an empty slot, a size, and two counts for each slot")
        if min(np.min(following), np.min(preceding)) < 0:
            raise ValueError("counts cannot be negative")
        with nogil:
            for b in range(self.n):
                self.gain(slot, b)[0] = 0
            for b in range(self.n):
                self.add(slot, b, following[b], -1)
                self.add(b, slot, preceding[b] * (b != slot), -1)
            self.correct(slot, 1)
            self.resize(slot, size)

    def merge_best(self):
        """Merge the two clusters that lose the least. Returns the slot that holds them, and the one now empty."""
        cdef Py_ssize_t kept, gone, b
        cdef int64_t count
        cdef int32_t pair[2]
        if np.count_nonzero(self.sizes) < 2:
            raise ValueError("a merge needs two clusters")
        with nogil:
            self.find_best(pair)
            kept, gone = pair[0], pair[1]
            if self.filled[0, kept] + self.filled[1, kept] < self.filled[0, gone] + self.filled[1, gone]:
                kept, gone = gone, kept
            self.correct(kept, -1)
            for b in range(self.n):
                count = self.bigrams[gone, b]
                self.add(gone, b, -count, gone)
                self.add(kept, kept if b == gone else b, count, gone)
            for b in range(self.n):
                count = self.transposed[gone, b]
                self.add(b, gone, -count, gone)
                self.add(b, kept, count, gone)
            self.correct(kept, 1)
            count, self.sizes[gone] = <int64_t>self.sizes[gone], 0
            self.resize(kept, self.sizes[kept] + count)
        return kept, gone

    cdef void find_best(self, int32_t* pair) noexcept nogil:
        cdef Py_ssize_t a, b, block, start, stop, n = self.n
        cdef double best = INFINITY, loss, own, bar
        cdef const double* links = &self.links[0]
        cdef double* costs = &self.costs[0]
        cdef const double* gains
        cdef const double* logs
        cdef double hits
        for a in range(n):
            costs[a] = links[a] * log(self.sizes[a]) if self.sizes[a] else -INFINITY
        for a in range(n):
            gains, logs, own = &self.gains[a, 0], &self.joint_logs[a, 0], links[a]
            for block in range((n - a - 2 + STRIDE) // STRIDE if self.sizes[a] else 0):
                start, bar, hits = a + 1 + block * STRIDE, best + costs[a], 0
                stop = min(start + STRIDE, n)
                for b in range(start, stop):
                    if (own + links[b]) * logs[b] - costs[b] - gains[b] < bar:
                        hits = 1
                for b in range(start, stop if hits else start):
                    loss = (own + links[b]) * logs[b] - costs[b] - gains[b] - costs[a]
                    if loss < best:
                        best, pair[0], pair[1] = loss, a, b
