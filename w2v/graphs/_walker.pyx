"""Exact DeepWalk and node2vec walks.

A step from `node`, having come from `previous`, goes to a neighbour in proportion to the edge's weight times a bias:
1/p for the way back, 1 for a common neighbour of the two, and 1/q for a far one. A trial proposes a neighbour by
weight alone and accepts it by its bias, so nothing is stored for pairs of edges (KnightKing, Yang et al. 2019).

Many walks go on side by side, each in a lane. Every stage of a trial fetches what the next needs for all lanes, so
that the waits for memory overlap (ThunderRW, Sun et al. 2021). A walk has its own random numbers, and so does not
depend on its lane or thread.
"""

import numpy as np

cimport cython
from libc.stdint cimport UINT32_MAX, int64_t, uint32_t, uint64_t
from libc.string cimport memmove

from w2v.graphs._slots cimport advance, last_at_most, slot_of
from w2v.kernels._bits cimport below, end_bit, mix, random_at
from w2v.kernels._simd cimport prefetch

cdef enum:
    LANES = 64
    SLOTS_PER_WORD = 12     # of the filter, in an undirected graph: about ten bits for each edge
    MOST_WORDS = 3_000_000  # a fuller filter leaves more pairs to search for, which costs little beside training
    LEAST_TRIALS = 16       # before a step is worked out in full
    SLOTS_PER_TRIAL = 4     # the neighbours that working it out gets through in the time of one trial

cdef double TO_UNIT = 1.0 / 9007199254740992.0  # 2^-53


cdef struct Lane:
    uint64_t random
    uint32_t* next_token
    uint32_t* stop
    int64_t first_slot      # of `node`
    int64_t slot            # the one that is proposed
    double height           # the least bias that this trial accepts
    uint32_t degree
    uint32_t previous_degree
    uint32_t node
    uint32_t previous
    uint32_t proposed
    uint32_t trials         # that have failed at this step
    bint has_previous
    bint accepted


cdef inline uint64_t next_bits(Lane* lane) noexcept nogil:
    lane.random += 1
    return random_at(0, lane.random)


cdef inline double next_fraction(Lane* lane) noexcept nogil:
    return <int64_t>(next_bits(lane) >> 11) * TO_UNIT


cdef inline uint64_t filter_bits(uint64_t code) noexcept nogil:
    return 1ULL << (code & 63) | 1ULL << (code >> 6 & 63) | 1ULL << (code >> 12 & 63)


@cython.final
cdef class Walker:
    """Walks on one graph with one p and q. Several threads may use it at once."""

    cdef object arrays
    cdef const int64_t* offsets
    cdef const uint32_t* neighbours
    cdef const float* weights       # NULL if all are equal
    cdef uint32_t* thresholds       # for each slot, the share of its node's weight that lies before it, out of 2^32
    cdef double* totals             # each node's weight
    cdef uint64_t* edge_filter      # a Bloom filter, which rules out most pairs that are no edge in one read
    cdef uint32_t filter_words
    cdef bint directed, is_biased
    cdef double back_bias, far_bias
    cdef double ceiling             # of the biases, less the way back, whose excess is a case of its own
    cdef double floor

    def __init__(self, const int64_t[::1] offsets, const uint32_t[::1] neighbours, weights, directed, p, q):
        """The graph must have an edge."""
        self.arrays = [offsets, neighbours]
        self.offsets = &offsets[0]
        self.neighbours = &neighbours[0]
        self.directed = directed
        self.is_biased = p != 1 or q != 1
        self.back_bias = 1.0 / p
        self.far_bias = 1.0 / q
        self.ceiling = max(self.far_bias, 1.0)
        self.floor = min(self.far_bias, 1.0)
        if weights is not None:
            self.set_weights(weights, offsets.shape[0] - 1)
        if q != 1:
            self.fill_filter(offsets.shape[0] - 1)

    cdef set_weights(self, const float[::1] weights, Py_ssize_t n_nodes):
        cdef uint32_t[::1] thresholds = np.empty(weights.shape[0], np.uint32)
        cdef double[::1] totals = np.zeros(n_nodes)
        cdef Py_ssize_t node
        cdef int64_t slot
        cdef double before
        self.arrays += [weights, thresholds, totals]
        self.weights = &weights[0]
        self.thresholds = &thresholds[0]
        self.totals = &totals[0]
        with nogil:
            for node in range(n_nodes):
                for slot in range(self.offsets[node], self.offsets[node + 1]):
                    totals[node] += weights[slot]
                before = 0
                for slot in range(self.offsets[node], self.offsets[node + 1]):
                    thresholds[slot] = <uint32_t>(before / totals[node] * UINT32_MAX)
                    before += weights[slot]

    cdef fill_filter(self, Py_ssize_t n_nodes):
        cdef int64_t n_slots = self.offsets[n_nodes] * (2 if self.directed else 1)
        cdef uint64_t[::1] words = np.zeros(min(n_slots // SLOTS_PER_WORD + 1, MOST_WORDS), np.uint64)
        cdef Py_ssize_t node
        cdef int64_t slot
        cdef uint64_t code
        self.arrays.append(words)
        self.edge_filter = &words[0]
        self.filter_words = words.shape[0]
        with nogil:
            for node in range(n_nodes):
                for slot in range(self.offsets[node], self.offsets[node + 1]):
                    if self.directed or self.neighbours[slot] >= node:
                        code = self.edge_code(node, self.neighbours[slot])
                        self.filter_word(code)[0] |= filter_bits(code)

    cdef inline uint64_t edge_code(self, uint32_t source, uint32_t target) noexcept nogil:
        if self.directed:
            return mix(<uint64_t>source << 32 | target)
        return mix(<uint64_t>min(source, target) << 32 | max(source, target))

    cdef inline uint64_t* filter_word(self, uint64_t code) noexcept nogil:
        return &self.edge_filter[below(code >> 32, self.filter_words)]

    cdef inline double weight_at(self, int64_t slot) noexcept nogil:
        return self.weights[slot] if self.weights else 1.0

    cdef inline double total_weight(self, Lane* lane) noexcept nogil:
        return self.totals[lane.node] if self.weights else lane.degree

    cdef inline double weight_back(self, Lane* lane) noexcept nogil:
        if not self.directed and not self.weights:
            return 1
        cdef int64_t slot = slot_of(self.offsets, self.neighbours, lane.node, lane.previous)
        return self.weight_at(slot) if slot >= 0 else 0

    cdef inline int64_t slot_by_weight(self, Lane* lane) noexcept nogil:
        cdef uint32_t bits = next_bits(lane) >> 32
        if self.weights:
            return last_at_most(self.thresholds, lane.first_slot, lane.degree, bits)
        return lane.first_slot + below(bits, lane.degree)

    cdef inline bint is_far(self, Lane* lane, uint32_t node) noexcept nogil:
        return node != lane.previous and slot_of(self.offsets, self.neighbours, lane.previous, node) < 0

    cdef double sum_common(self, Lane* lane, double limit, uint32_t* last) noexcept nogil:
        """Add up the weights of the steps to common neighbours until they pass `limit`, and note the last of those.

        It goes through the shorter of the two lists, so a hub costs little to a walk that comes from a leaf.
        """
        cdef bint has_fewer = lane.degree <= lane.previous_degree
        cdef uint32_t lister = lane.node if has_fewer else lane.previous
        cdef uint32_t other = lane.previous if has_fewer else lane.node
        cdef double total = 0
        cdef int64_t slot, found
        for slot in range(self.offsets[lister], self.offsets[lister + 1]):
            found = slot_of(self.offsets, self.neighbours, other, self.neighbours[slot])
            if found >= 0 and self.neighbours[slot] != lane.previous:
                total += self.weight_at(slot if has_fewer else found)
                last[0] = self.neighbours[slot]
                if total > limit:
                    break
        return total

    cdef double sum_far(self, Lane* lane, double limit, uint32_t* last) noexcept nogil:
        """Like `sum_common`, for far neighbours."""
        cdef double total = 0
        cdef int64_t slot
        for slot in range(lane.first_slot, lane.first_slot + lane.degree):
            if self.is_far(lane, self.neighbours[slot]):
                total += self.weight_at(slot)
                last[0] = self.neighbours[slot]
                if total > limit:
                    break
        return total

    cdef uint32_t step_in_full(self, Lane* lane) noexcept nogil:
        """Choose among the three kinds of step by their whole weights, and then within the kind.

        This has the distribution that trials have, so it can take over when an extreme p or q makes those fail.
        """
        cdef uint32_t chosen = lane.previous
        cdef double total = self.total_weight(lane)
        cdef double back = self.weight_back(lane)
        cdef double common = self.sum_common(lane, 2 * total, &chosen)
        cdef double far = total - back - common
        cdef bint far_is_rare = far * LEAST_TRIALS < total
        if far_is_rare:  # the difference may be mere rounding
            far = self.sum_far(lane, 2 * total, &chosen)

        cdef double not_far = back * self.back_bias + common
        cdef double drawn = next_fraction(lane) * (not_far + far * self.far_bias)
        if drawn < common:
            self.sum_common(lane, drawn, &chosen)
            return chosen
        if drawn < not_far:
            return lane.previous
        if far_is_rare:
            self.sum_far(lane, next_fraction(lane) * far, &chosen)
            return chosen
        while True:
            chosen = self.neighbours[self.slot_by_weight(lane)]
            if self.is_far(lane, chosen):
                return chosen

    cdef inline void propose(self, Lane* lane) noexcept nogil:
        """Draw a slot, and the height that its bias must reach. A slot of -1 means that the step is settled."""
        cdef double top = self.ceiling
        lane.slot = self.slot_by_weight(lane)
        prefetch(&self.neighbours[lane.slot])
        lane.height = 0
        if not (self.is_biased and lane.has_previous):
            return
        if lane.trials > LEAST_TRIALS + min(lane.degree, lane.previous_degree) // SLOTS_PER_TRIAL:
            lane.proposed = self.step_in_full(lane)
            lane.slot = -1
            return
        if self.back_bias > self.ceiling:
            top += (self.back_bias - self.ceiling) * self.weight_back(lane) / self.total_weight(lane)
        lane.height = next_fraction(lane) * top
        if lane.height > self.ceiling:
            lane.proposed = lane.previous
            lane.slot = -1

    cdef inline bint read_proposal(self, Lane* lane) noexcept nogil:
        """Accept or reject the proposed node if that is easy. Returns whether it depends on the node being far."""
        lane.accepted = True
        if lane.slot < 0:
            return False
        lane.proposed = self.neighbours[lane.slot]
        prefetch(&self.offsets[lane.proposed])
        if lane.proposed == lane.previous:
            lane.accepted = lane.height <= self.back_bias
            return False
        return lane.height > self.floor

    cdef inline void settle_by_distance(self, Lane** lanes, int count) noexcept nogil:
        """Accept the proposals of the favoured kind, far or common. The lanes' searches take their steps in turn."""
        cdef bint favours_far = self.far_bias > 1
        cdef uint64_t codes[LANES]
        cdef const uint32_t* places[LANES]
        cdef uint32_t sizes[LANES]
        cdef uint32_t wanted[LANES]
        cdef uint64_t bits
        cdef uint32_t half
        cdef uint32_t longest = 0
        cdef int n_searching = 0
        cdef int i
        cdef Lane* lane
        for i in range(count):
            codes[i] = self.edge_code(lanes[i].previous, lanes[i].proposed)
            prefetch(self.filter_word(codes[i]))
        for i in range(count):
            lane = lanes[i]
            lane.accepted = favours_far
            bits = filter_bits(codes[i])
            lanes[n_searching] = lane
            n_searching += 1 if self.filter_word(codes[i])[0] & bits == bits else 0
        for i in range(n_searching):
            places[i] = self.neighbours + self.offsets[lanes[i].previous]
            sizes[i] = lanes[i].previous_degree
            wanted[i] = lanes[i].proposed
            longest = max(longest, sizes[i])
        while longest > 1:
            longest -= longest >> 1
            for i in range(n_searching):
                half = sizes[i] >> 1
                places[i] += advance(places[i][half], wanted[i], half)
                sizes[i] -= half
        for i in range(n_searching):
            lanes[i].accepted = (places[i][0] == wanted[i]) != favours_far

    cdef inline bint arrive(self, Lane* lane, uint32_t node) noexcept nogil:
        """Add a node to the walk. Returns whether the walk goes on."""
        lane.previous = lane.node
        lane.previous_degree = lane.degree
        lane.node = node
        lane.first_slot = self.offsets[node]
        lane.degree = self.offsets[node + 1] - lane.first_slot
        lane.trials = 0
        lane.next_token[0] = node
        lane.next_token += 1
        if lane.degree and lane.next_token < lane.stop:
            return True
        (lane.next_token - 1)[0] |= end_bit()
        return False

    cdef inline int try_steps(self, Lane* lanes, int n_lanes) noexcept nogil:
        """Make one trial in each lane. Returns how many walks go on; those are in the first lanes."""
        cdef Lane* unsettled[LANES]
        cdef int n_unsettled = 0
        cdef int i
        for i in range(n_lanes):
            self.propose(&lanes[i])
        for i in range(n_lanes):
            unsettled[n_unsettled] = &lanes[i]
            n_unsettled += 1 if self.read_proposal(&lanes[i]) else 0
        self.settle_by_distance(unsettled, n_unsettled)
        for i in range(n_lanes - 1, -1, -1):
            if not lanes[i].accepted:
                lanes[i].trials += 1
                continue
            lanes[i].has_previous = True
            if not self.arrive(&lanes[i], lanes[i].proposed):
                n_lanes -= 1
                lanes[i] = lanes[n_lanes]
        return n_lanes

    def walk(self, const uint32_t[::1] starts, uint64_t key, int64_t first_number, uint32_t[:, ::1] rows):
        """Fill a row with the walk from each start, up to its last token, which has the end bit.

        A walk depends on just its start, the `key` and its number, which counts from `first_number`.
        """
        cdef Lane lanes[LANES]
        cdef Lane* lane
        cdef int n_lanes = 0
        cdef Py_ssize_t row = 0
        with nogil:
            while n_lanes or row < rows.shape[0]:
                while n_lanes < LANES and row < rows.shape[0]:
                    lane = &lanes[n_lanes]
                    lane.random = random_at(key, first_number + row)
                    lane.next_token = &rows[row, 0]
                    lane.stop = lane.next_token + rows.shape[1]
                    lane.has_previous = False
                    lane.node = starts[row]
                    lane.degree = 0
                    if self.arrive(lane, starts[row]):
                        n_lanes += 1
                    row += 1
                n_lanes = self.try_steps(lanes, n_lanes)


def close_gaps(uint32_t[:, ::1] rows):
    """Move the walks up against each other, where some have ended early. Returns their number of tokens."""
    cdef Py_ssize_t size = 0
    cdef Py_ssize_t row, length
    with nogil:
        for row in range(rows.shape[0]):
            length = 1
            while rows[row, length - 1] < end_bit():
                length += 1
            memmove(&rows[0, 0] + size, &rows[row, 0], length * sizeof(uint32_t))
            size += length
    return size
