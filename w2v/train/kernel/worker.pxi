# The kernel's Python face. baseline.pyx, avx2.pyx and avx512.pyx include this file and differ only in compiler flags.

import numpy as np

from w2v.train.weights import aligned_zeros

include "step.pxi"
include "rows.pxi"
include "losses.pxi"
include "chunk.pxi"
include "examples.pxi"
include "cosines.pxi"

cdef enum:
    CURSOR = 0          # places in the shared `control` array, a cache line apart
    STOP = 16

lanes = LANES
cursor_at = CURSOR
stop_at = STOP


cdef void* address(array) except? NULL:
    return <void*><size_t>array.ctypes.data if array is not None else NULL


cdef class Worker:
    """One thread's share of the training. Trusts its plan: the trainer checks every shape and range."""

    cdef State* s
    cdef Table* tables[4]
    cdef object plan
    cdef list memory
    cdef int levels, chunk_size
    cdef float step_load
    cdef double loss
    cdef int64_t kept
    cdef bint diverged

    cdef void* allocate(self, Py_ssize_t count, Py_ssize_t size) except NULL:
        self.memory.append(aligned_zeros(count * size + 64, np.uint8))
        return address(self.memory[len(self.memory) - 1])

    def __init__(self, plan):
        self.plan, self.memory = plan, []
        cdef State* s = <State*>self.allocate(1, sizeof(State))
        settings = plan.settings
        self.s, self.levels, self.step_load = s, plan.levels, plan.step_load
        self.chunk_size = plan.chunk_size
        s.tile.width, s.tile.track_loss = plan.width // LANES, settings.compute_loss
        s.cbow, s.mean, s.hierarchical = not settings.sg, settings.cbow_mean, settings.hs
        s.window, s.shrink_windows, s.chunk.reach = settings.window, settings.shrink_windows, plan.reach
        s.negatives.per_target, s.negatives.turnover = settings.negative, 1 / plan.reuse
        s.negatives.density, s.stride = settings.negative / plan.negative_weight, plan.stride
        s.negatives.n_words = s.tree.n_words = len(plan.tables[0].places)
        s.negatives.alias, s.tree.links = <uint32_t*>address(plan.alias), <int32_t*>address(plan.links)
        s.ngram_offsets, s.ngram_rows = <int64_t*>address(plan.ngram_offsets), <int32_t*>address(plan.ngram_rows)
        s.ngram_places = <int32_t*>address(plan.ngram_places)
        s.pooled = plan.largest_bag > 1 or plan.tables[0].locks is not None

        self.tables[:] = [&s.inputs[WORDS], &s.inputs[NGRAMS], &s.negatives.table, &s.tree.table]
        for i, table in enumerate(plan.tables):
            if table is not None:
                self.attach(self.tables[i], table)
        self.allocate_tile()
        self.allocate_chunk(plan.largest_bag)

    cdef attach(self, Table* table, source):
        table.width, table.n_hot = self.s.tile.width, len(source.hot_rows)
        table.homes[0] = <vec*>self.allocate(table.n_hot, table.width * sizeof(vec))
        table.merged = <vec*>self.allocate(table.n_hot, table.width * sizeof(vec))
        table.homes[1], table.locks = <vec*>address(source.rows), <float*>address(source.locks)
        table.places, table.hot_rows = <int32_t*>address(source.places), <int32_t*>address(source.hot_rows)
        table.due = <int32_t*>address(source.due)

    cdef allocate_tile(self):
        cdef State* s = self.s
        cdef Py_ssize_t outputs = MAX_NODES + MAX_TARGETS * (1 + s.negatives.per_target) + BLOCK
        s.tile.outputs = <vec**>self.allocate(outputs, sizeof(vec*))
        s.tile.own = <vec**>self.allocate(MAX_NODES * ROWS, sizeof(vec*))
        s.tile.target = <quad*>self.allocate(outputs, sizeof(quad))
        s.tile.weight = <quad*>self.allocate(outputs, sizeof(quad))
        s.tile.gradient = <quad*>self.allocate(outputs, sizeof(quad))
        s.negatives.words = <int32_t*>self.allocate(2 * outputs + NEGATIVES_AHEAD + DRAWS, sizeof(int32_t))
        s.negatives.rows = <vec**>self.allocate(2 * outputs + NEGATIVES_AHEAD + DRAWS, sizeof(vec*))
        s.band = <quad*>self.allocate(MAX_TARGETS, sizeof(quad))
        s.hidden = <vec*>self.allocate(2 * ROWS, s.tile.width * sizeof(vec))
        s.spare_row = <vec*>self.allocate(1, s.tile.width * sizeof(vec))

    cdef allocate_chunk(self, Py_ssize_t largest_bag):
        cdef State* s = self.s
        cdef Py_ssize_t positions = self.chunk_size + 2 * s.chunk.reach + 2 * SLACK, i
        s.chunk.words = <int32_t*>self.allocate(positions, sizeof(int32_t))
        s.chunk.first = <int32_t*>self.allocate(positions, sizeof(int32_t))
        s.chunk.last = <int32_t*>self.allocate(positions, sizeof(int32_t))
        s.output_rows = <vec**>self.allocate(positions, sizeof(vec*))
        s.ones = <float*>self.allocate(positions + largest_bag, sizeof(float))
        for i in range(positions + largest_bag):
            s.ones[i] = 1
        s.shares = <float*>self.allocate(positions, sizeof(float)) if s.pooled else s.ones
        s.ring = 2 * s.chunk.reach + 1 if s.cbow else ROWS
        for i in range(ROWS):
            s.input_rows[i] = <vec**>self.allocate(positions, sizeof(vec*)) if s.pooled or not i else s.input_rows[0]
            if s.pooled:
                s.bags[i] = self.allocate_bags(s.ring, largest_bag)

    cdef Bag* allocate_bags(self, Py_ssize_t count, Py_ssize_t size) except NULL:
        cdef int width = self.s.tile.width
        cdef Bag* bags = <Bag*>self.allocate(count, sizeof(Bag))
        cdef vec** rows = <vec**>self.allocate(count * size, sizeof(vec*))
        cdef float* locks = <float*>self.allocate(count * size, sizeof(float))
        cdef vec* pooled = <vec*>self.allocate(count, 2 * width * sizeof(vec))
        cdef Py_ssize_t i
        for i in range(count):
            bags[i] = Bag(rows + i * size, self.s.ones, locks + i * size, 0, 0, 1, 1, pooled + 2 * i * width, width)
        return bags

    cdef void set_rate(self, float rate) noexcept nogil:
        """A step is a small batch, so the higher the rate, the less it may hold."""
        cdef State* s = self.s
        s.tile.rate = rate
        s.targets_per_step = <int>min(max(self.step_load / (rate + 1e-9), 1), MAX_TARGETS)

    cdef void finish_chunk(self, int64_t done) noexcept nogil:
        cdef State* s = self.s
        cdef int i, level = 0
        self.kept += s.chunk.stop - s.chunk.start
        self.loss += lane_sum(s.tile.loss)
        if not lane_sum(s.tile.squared_scores) < 1e24:
            self.diverged = s.stop[0] = True
        s.tile.loss = s.tile.squared_scores = splat(0)
        while level + 1 < self.levels and not done >> level & 1:
            level += 1
        for i in range(4):
            if self.tables[i].n_hot:
                merge(self.tables[i], self.tables[i].due[level])

    def run(self, const uint32_t[::1] tokens, const int32_t[:, ::1] lookup, const int64_t[::1] order,
            int64_t[::1] control, uint64_t key, int number, double first_rate, double last_rate):
        """Claim the next chunk of `order` until the epoch is over or someone stops it. `number` names this worker.

        Returns the tokens kept, the predictions made, the total loss, and whether the scores overflowed.
        """
        cdef State* s = self.s
        key = mix(key)
        cdef Corpus corpus = Corpus(&tokens[0], &lookup[0, 0], tokens.shape[0], key)
        cdef int64_t start, turn, done = 0
        cdef int i
        s.stop, s.pairs, self.loss, self.kept, self.diverged = &control[STOP], 0, 0, 0, False
        s.negatives.key, s.negatives.counter = random_at(~key, ~<uint64_t>number), 0
        s.negatives.start = s.negatives.fetched = s.negatives.end = 0
        with nogil:
            for i in range(4):
                pull(self.tables[i])
            while not s.stop[0]:
                turn = fetch_add(&control[CURSOR], 1)
                if turn >= order.shape[0]:
                    break
                start = <int64_t>order[turn] * self.chunk_size
                s.phase = below(random_at(~key, start) >> 32, s.window)
                self.set_rate(first_rate + (last_rate - first_rate) * turn / order.shape[0])
                read_chunk(&s.chunk, corpus, start, min(start + self.chunk_size, corpus.size))
                train_chunk(s)
                done += 1
                self.finish_chunk(done)
            for i in range(4):
                merge(self.tables[i], self.tables[i].n_hot)
        return self.kept, s.pairs, self.loss, self.diverged


def step_once(float[:, ::1] inputs, float[:, ::1] outputs, float[:, ::1] target, float[:, ::1] weight, float rate,
              int n_own):
    """The step alone, for checking its maths. Each of the first `n_own` outputs is ROWS rows. Returns the loss."""
    cdef Py_ssize_t n = target.shape[0], width = inputs.shape[1], i
    cdef vec* shared[MAX_NODES]
    cdef vec* own[MAX_NODES * ROWS]
    cdef quad gradient[MAX_NODES]
    cdef Tile tile
    shapes = [np.shape(inputs), np.shape(outputs), np.shape(target), np.shape(weight)]
    if (shapes != [(ROWS, width), (n + (ROWS - 1) * n_own, width), (n, ROWS), (n, ROWS)]
            or not 0 <= n_own <= n <= MAX_NODES or n % BLOCK or width % LANES or not width):
        raise ValueError("these arrays are not a tile")
    memset(&tile, 0, sizeof(tile))
    for i in range(ROWS):
        tile.inputs[i] = <vec*>&inputs[i, 0]
    for i in range(n_own * ROWS):
        own[i] = <vec*>&outputs[i, 0]
    for i in range(n_own, n):
        shared[i] = <vec*>&outputs[i + (ROWS - 1) * n_own, 0]
    tile.outputs, tile.own, tile.gradient = shared, own, gradient
    tile.target, tile.weight = <quad*>&target[0, 0], <quad*>&weight[0, 0]
    tile.n_outputs, tile.n_own, tile.width, tile.rate, tile.track_loss = n, n_own, width // LANES, rate, True
    step(&tile)
    return lane_sum(tile.loss)
