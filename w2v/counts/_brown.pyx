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
    TABULATED = 1 << 18     # x log x is looked up for counts under this
    STRIDE = 32             # pairs that are tested together
    SPARSE_RATIO = 8        # a row with fewer than one count in this many slots is worth testing for zeros
    NO_SLOT = -1


cdef inline double x_log_x(const double* table, int64_t x) noexcept nogil:
    return table[x] if x < TABULATED else x * log(x)


@cython.final
cdef class Clusters:
    """Slots for clusters. Of a table with a cell for each pair of slots, only the cells [low, high] are used."""

    cdef Py_ssize_t n_slots
    cdef int64_t[:, ::1] bigrams, transposed
    cdef int64_t[::1] row_nonzeros, column_nonzeros
    cdef double[:, ::1] gains
    cdef double[:, ::1] joint_logs      # the logarithm of the two sizes' sum
    cdef double[::1] sizes              # 0 for an empty slot
    cdef double[::1] links              # each cluster's bigrams, in and out
    cdef double[::1] costs              # links times the logarithm of the size
    cdef double[::1] table

    def __init__(self, Py_ssize_t slots):
        self.n_slots = slots
        self.bigrams = np.zeros((slots, slots), np.int64)
        self.transposed = np.zeros((slots, slots), np.int64)
        self.row_nonzeros = np.zeros(slots, np.int64)
        self.column_nonzeros = np.zeros(slots, np.int64)
        self.gains = np.zeros((slots, slots))
        self.joint_logs = np.zeros((slots, slots))
        self.sizes = np.zeros(slots)
        self.links = np.zeros(slots)
        self.costs = np.zeros(slots)
        counts = np.arange(TABULATED)
        self.table = counts * np.log(counts.clip(1))

    cdef inline double pooling_gain(self, int64_t x, int64_t y) noexcept nogil:
        """What the first sum gains when two counts become one."""
        cdef const double* table = &self.table[0]
        return x_log_x(table, x + y) - x_log_x(table, x) - x_log_x(table, y)

    cdef inline double* gain(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        return &self.gains[min(a, b), max(a, b)]

    cdef void update_gains(self, Py_ssize_t a, int64_t old, int64_t new, const int64_t* others,
                           int64_t nonzeros) noexcept nogil:
        """One of a's counts changes. `others` holds the matching count of each slot, of which `nonzeros` are not 0."""
        cdef Py_ssize_t b
        cdef Py_ssize_t n = self.n_slots
        # In local variables, the compiler need not load these again after each store.
        cdef const double* table = &self.table[0]
        cdef double* gains = &self.gains[0, 0]
        cdef double alone = x_log_x(table, new) - x_log_x(table, old)
        cdef bint skip_zeros = SPARSE_RATIO * nonzeros < n
        cdef double change
        for b in range(n):
            if skip_zeros and not others[b]:
                continue
            change = x_log_x(table, new + others[b]) - x_log_x(table, old + others[b]) - alone
            gains[min(a, b) * n + max(a, b)] += change

    cdef void add(self, Py_ssize_t a, Py_ssize_t b, int64_t count, Py_ssize_t emptied) noexcept nogil:
        """Change the count of the bigram (a, b). The gains of the slot `emptied` no longer matter."""
        cdef int64_t old = self.bigrams[a, b]
        cdef int64_t new = old + count
        if not count:
            return
        if a != emptied:
            self.update_gains(a, old, new, &self.transposed[b, 0], self.column_nonzeros[b])
        if b != emptied:
            self.update_gains(b, old, new, &self.bigrams[a, 0], self.row_nonzeros[a])
        self.bigrams[a, b] = new
        self.transposed[b, a] = new
        if old == 0:
            self.row_nonzeros[a] += 1
            self.column_nonzeros[b] += 1
        elif new == 0:
            self.row_nonzeros[a] -= 1
            self.column_nonzeros[b] -= 1
        self.links[a] += count
        self.links[b] += count

    cdef void correct_gains(self, Py_ssize_t a, double sign) noexcept nogil:
        """`update_gains` pairs up the four counts among a and b as it does all others, but a merge makes them one."""
        cdef Py_ssize_t b
        cdef int64_t aa = self.bigrams[a, a]
        cdef int64_t ab, ba, bb
        cdef double correction
        for b in range(self.n_slots):
            ab = self.bigrams[a, b]
            ba = self.transposed[a, b]
            bb = self.bigrams[b, b]
            correction = self.pooling_gain(aa + ab, ba + bb) - self.pooling_gain(aa, ba) - self.pooling_gain(ab, bb)
            self.gain(a, b)[0] += sign * correction

    cdef void resize(self, Py_ssize_t a, double size) noexcept nogil:
        cdef Py_ssize_t b
        self.sizes[a] = size
        for b in range(self.n_slots):
            self.joint_logs[min(a, b), max(a, b)] = log(size + self.sizes[b])

    cdef inline int64_t nonzeros(self, Py_ssize_t a) noexcept nogil:
        return self.row_nonzeros[a] + self.column_nonzeros[a]

    def insert(self, Py_ssize_t slot, double size, const int64_t[::1] following, const int64_t[::1] preceding):
        """Put a word in an empty slot, given how often each slot follows and precedes it."""
        cdef Py_ssize_t b
        if not 0 <= slot < self.n_slots or self.sizes[slot] or not size > 0:
            raise ValueError("a word needs an empty slot and a size")
        if following.shape[0] != self.n_slots or preceding.shape[0] != self.n_slots:
            raise ValueError("a word needs two counts for each slot")
        if min(np.min(following), np.min(preceding)) < 0:
            raise ValueError("counts cannot be negative")
        with nogil:
            for b in range(self.n_slots):
                self.gain(slot, b)[0] = 0
            for b in range(self.n_slots):
                self.add(slot, b, following[b], NO_SLOT)
                if b != slot:   # a word that follows itself is in both lists
                    self.add(b, slot, preceding[b], NO_SLOT)
            self.correct_gains(slot, 1)
            self.resize(slot, size)

    def merge_best(self):
        """Merge the two clusters that lose the least. Returns the slot that holds them, and the one now empty."""
        cdef Py_ssize_t kept, emptied
        cdef int32_t pair[2]
        if np.count_nonzero(self.sizes) < 2:
            raise ValueError("a merge needs two clusters")
        with nogil:
            self.find_best(pair)
            # Moving the cluster that has fewer counts is less work.
            if self.nonzeros(pair[0]) < self.nonzeros(pair[1]):
                kept = pair[1]
                emptied = pair[0]
            else:
                kept = pair[0]
                emptied = pair[1]
            self.merge(kept, emptied)
        return kept, emptied

    cdef void merge(self, Py_ssize_t kept, Py_ssize_t emptied) noexcept nogil:
        cdef Py_ssize_t b
        cdef int64_t count
        cdef double size = self.sizes[kept] + self.sizes[emptied]
        self.correct_gains(kept, -1)
        for b in range(self.n_slots):
            count = self.bigrams[emptied, b]
            self.add(emptied, b, -count, emptied)
            self.add(kept, kept if b == emptied else b, count, emptied)
        for b in range(self.n_slots):
            count = self.transposed[emptied, b]
            self.add(b, emptied, -count, emptied)
            self.add(b, kept, count, emptied)
        self.correct_gains(kept, 1)
        self.sizes[emptied] = 0
        self.resize(kept, size)

    cdef void find_best(self, int32_t* pair) noexcept nogil:
        cdef Py_ssize_t a, b, block, start, stop
        cdef Py_ssize_t n = self.n_slots
        cdef double best_loss = INFINITY
        cdef double loss, own_links, to_beat
        cdef double any_better      # a double, so that the compiler can test a block with vector instructions
        cdef const double* links = &self.links[0]
        cdef double* costs = &self.costs[0]
        cdef const double* gains
        cdef const double* logs
        for a in range(n):
            costs[a] = links[a] * log(self.sizes[a]) if self.sizes[a] else -INFINITY
        for a in range(n):
            if not self.sizes[a]:
                continue
            gains = &self.gains[a, 0]
            logs = &self.joint_logs[a, 0]
            own_links = links[a]
            for block in range((n - a - 2 + STRIDE) // STRIDE):
                start = a + 1 + block * STRIDE
                stop = min(start + STRIDE, n)
                to_beat = best_loss + costs[a]
                any_better = 0
                for b in range(start, stop):
                    if (own_links + links[b]) * logs[b] - costs[b] - gains[b] < to_beat:
                        any_better = 1
                if not any_better:
                    continue
                for b in range(start, stop):
                    loss = (own_links + links[b]) * logs[b] - costs[b] - gains[b] - costs[a]
                    if loss < best_loss:
                        best_loss = loss
                        pair[0] = a
                        pair[1] = b
