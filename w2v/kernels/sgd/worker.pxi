# A worker's memory, and the two ways for workers to go through an epoch: freely, or in rounds.

cdef enum:
    CURSOR = 0          # places in the shared `control` array, two cache lines apart: the next turn,
    STOP = 16           # a request to stop at once,
    PAUSE = 17          # a request to stop between turns,
    PAUSED = 18         # the decision to do so,
    ARRIVALS = 32       # and the count behind the barrier

cursor_at, stop_at, pause_at, control_size = CURSOR, STOP, PAUSE, ARRIVALS + 16

# A stretch of one epoch. Each turn trains the chunk that `order` names, and depends on no earlier turn but by weights.
cdef struct Leg:
    const int64_t* order
    int64_t* control
    int64_t turns, end
    uint64_t key
    double first_rate, last_rate


cdef void* address(array) except? NULL:
    return <void*><size_t>array.ctypes.data if array is not None else NULL


cdef Leg read_leg(leg):
    return Leg(<int64_t*>address(leg.order), <int64_t*>address(leg.control), len(leg.order), leg.end, mix(leg.key),
               leg.first_rate, leg.last_rate)


cdef inline int level_of(int64_t rounds, int levels) noexcept nogil:
    return min(lowest_bit(rounds), levels - 1)


cdef class Worker:
    """One thread's share of the training. Trusts its plan: the trainer checks every shape and range."""

    cdef State* s
    cdef Table* tables[TABLES]
    cdef object plan, part
    cdef list memory
    cdef int levels, chunk_size, measure_every
    cdef float step_load
    cdef public int64_t kept
    cdef public double predictions, measured, loss  # totals, which the trainer empties
    cdef readonly bint diverged

    cdef void* allocate(self, Py_ssize_t count, Py_ssize_t size) except NULL:
        self.memory.append(aligned_zeros(count * size + 64, np.uint8))
        return address(self.memory[len(self.memory) - 1])

    def __init__(self, plan):
        self.plan, self.memory = plan, []
        cdef State* s = <State*>self.allocate(1, sizeof(State))
        settings = plan.settings
        self.s, self.levels, self.step_load = s, plan.levels, plan.step_load
        self.chunk_size, self.measure_every = plan.chunk_size, plan.measure_every
        s.tile.width, s.tile.softmax = plan.width // LANES, settings.every_output == "softmax"
        s.tile.mask = tail_mask(settings.vector_size)
        s.hierarchical, s.negatives.spread = settings.hs, settings.spread
        s.negatives.per_target, s.negatives.turnover = settings.negative, 1 / plan.reuse
        s.negatives.density, s.examples.every_output = plan.density, bool(settings.every_output)
        s.negatives.n_words = s.tree.n_words = plan.n_targets
        s.negatives.alias, s.tree.links = <uint32_t*>address(plan.alias), <int32_t*>address(plan.links)
        self.tables[:] = [&s.inputs[WORDS], &s.inputs[NGRAMS], &s.negatives.table, &s.tree.table, &s.positions]
        for i, table in enumerate(plan.tables):
            if table is not None:
                self.attach(self.tables[i], table)
        self.allocate_tile()
        if plan.feed.labelled:
            self.read_examples(plan.feed)
        else:
            self.read_windows(plan.feed, settings)

    cdef attach(self, Table* table, source):
        places, hot_rows, room = source.places, source.hot_rows, len(source.hot_rows)
        table.width, table.n_hot, table.claiming = self.s.tile.width, room, self.plan.claiming
        if table.claiming:  # the system supplies only the pages that get used
            places, hot_rows, room = places.copy(), np.zeros(len(places), np.int32), len(places)
            self.memory += [places, hot_rows]
        table.mask, table.dim = self.s.tile.mask, source.rows.shape[1]
        table.replicas = <vec*>self.allocate(room, table.width * sizeof(vec))
        table.homes[0], table.strides[0] = <size_t>table.replicas, table.width * sizeof(vec)
        table.homes[1], table.strides[1] = <size_t>address(source.rows), table.dim * sizeof(float)
        table.homes[2] = <size_t>address(source.end.copy) - <size_t>source.end.first_row * table.strides[1]
        table.strides[2], table.end_place = table.strides[1], ~source.end.first_row
        if not self.plan.turns_per_round and self.plan.workers > 1:
            table.merged = <vec*>self.allocate(table.n_hot, table.width * sizeof(vec))
            table.n_steadied = min(table.n_hot, source.steadied)
            table.earlier = <vec*>self.allocate(table.n_steadied, table.width * sizeof(vec))
        table.locks = <float*>address(source.locks)
        table.places, table.hot_rows = <int32_t*>address(places), <int32_t*>address(hot_rows)
        table.due, table.damped = <int32_t*>address(source.due), source.damped
        table.n_averaged = source.busy if source.damped else 0

    cdef allocate_tile(self):
        cdef State* s = self.s
        cdef Py_ssize_t outputs = MAX_NODES + MAX_TARGETS * (1 + s.negatives.per_target) + BLOCK
        outputs += s.negatives.n_words if s.examples.every_output else 0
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

    cdef read_examples(self, feed):
        cdef State* s = self.s
        s.architecture = LABELLED
        self.allocate_ones(feed.largest_bag)
        for i in range(ROWS):
            s.bags[i] = self.allocate_bags(1, feed.largest_bag)

    cdef read_windows(self, feed, settings):
        cdef State* s = self.s
        s.architecture = STRUCTURED if settings.structured else SKIPGRAM if settings.sg else CBOW
        s.corpus.lookup = <int32_t*>address(feed.lookup)
        s.mean, s.window, s.shrink_windows = settings.cbow_mean, settings.window, settings.shrink_windows
        s.chunk.left, s.chunk.right = settings.context != "right", settings.context != "left"
        s.chunk.reach, s.stride = feed.reach, feed.stride
        s.ngram_offsets, s.ngram_rows = <int64_t*>address(feed.ngram_offsets), <int32_t*>address(feed.ngram_rows)
        s.ngram_places = <int32_t*>address(self.plan.ngram_places)
        s.pooled = feed.largest_bag > 1 or s.inputs[WORDS].locks != NULL
        if s.positions.width:
            s.position_rate = self.plan.position_rate
            s.position_rows = <vec**>self.allocate(2 * s.window + 1, sizeof(vec*)) + s.window

        cdef Py_ssize_t positions = self.chunk_size + 2 * s.chunk.reach + 2 * SLACK, i
        s.chunk.words = <int32_t*>self.allocate(positions, sizeof(int32_t))
        s.chunk.first = <int32_t*>self.allocate(positions, sizeof(int32_t))
        s.chunk.last = <int32_t*>self.allocate(positions, sizeof(int32_t))
        s.output_rows = <vec**>self.allocate(positions, sizeof(vec*))
        self.allocate_ones(positions + feed.largest_bag)
        s.shares = <float*>self.allocate(positions, sizeof(float)) if s.pooled else s.ones
        s.ring = 2 * s.chunk.reach + 1 if s.architecture == CBOW else ROWS
        for i in range(ROWS):
            s.input_rows[i] = <vec**>self.allocate(positions, sizeof(vec*)) if s.pooled or not i else s.input_rows[0]
            if s.pooled:
                s.bags[i] = self.allocate_bags(s.ring, feed.largest_bag)

    def take_part(self, part):
        """Train on these tokens or examples from now on."""
        cdef State* s = self.s
        self.part = part
        if s.architecture == LABELLED:
            s.examples.size, s.examples.stride = len(part), part.stride
            s.examples.rows, s.examples.row_bounds = <int32_t*>address(part.rows), <int64_t*>address(part.row_bounds)
            s.examples.labels = <int32_t*>address(part.labels)
            s.examples.label_bounds = <int64_t*>address(part.label_bounds)
        else:
            s.corpus.tokens, s.corpus.size = <uint32_t*>address(part), len(part)

    cdef allocate_ones(self, Py_ssize_t count):
        self.memory.append(np.ones(count + 1, np.float32))
        self.s.ones = <float*>address(self.memory[len(self.memory) - 1])

    cdef Bag* allocate_bags(self, Py_ssize_t count, Py_ssize_t size) except NULL:
        cdef int width = self.s.tile.width
        cdef Bag* bags = <Bag*>self.allocate(count, sizeof(Bag))
        cdef vec** rows = <vec**>self.allocate(count * size, sizeof(vec*))
        cdef float* locks = <float*>self.allocate(count * size, sizeof(float))
        cdef vec* pooled = <vec*>self.allocate(count, 2 * width * sizeof(vec))
        cdef Py_ssize_t i
        for i in range(count):
            bags[i] = Bag(rows + i * size, self.s.ones, locks + i * size, 0, 0, 1, 1, pooled + 2 * i * width, width,
                          NULL, 0)
        return bags

    cdef void pull_tables(self) noexcept nogil:
        cdef int i
        for i in range(TABLES):
            pull(self.tables[i])

    cdef void take_turn(self, const Leg* leg, int64_t turn) noexcept nogil:
        cdef State* s = self.s
        cdef int64_t start = leg.order[turn] * self.chunk_size, example
        cdef int count
        s.stop, s.pairs, s.corpus.key = &leg.control[STOP], 0, leg.key
        s.tile.rate = leg.first_rate + (leg.last_rate - leg.first_rate) * (turn + 0.5) / leg.turns
        s.tile.track_loss = turn % self.measure_every == self.measure_every // 2
        # A step is a small batch, so the higher the rate, the less it may hold.
        s.targets_per_step = <int>min(max(self.step_load / (s.tile.rate + 1e-9), 1), MAX_TARGETS)
        s.negatives.key, s.negatives.counter = random_at(~leg.key, ~start), 0
        s.negatives.start = s.negatives.fetched = s.negatives.end = 0
        if s.architecture == LABELLED:
            count, example = min(self.chunk_size, s.examples.size - start), start * s.examples.stride % s.examples.size
            if s.inputs[WORDS].claiming:
                claim_examples(s, example, count)
                self.pull_tables()
            train_examples(s, example, count)
        else:
            s.phase = below(random_at(~leg.key, start) >> 32, s.window)
            read_chunk(&s.chunk, s.corpus, start, min(start + self.chunk_size, s.corpus.size))
            if s.inputs[WORDS].claiming:
                claim_chunk(s)
                self.pull_tables()
            train_chunk(s)
            count = s.chunk.stop - s.chunk.start
        self.kept += count
        self.predictions += s.pairs
        self.measured += s.pairs * s.tile.track_loss
        if lane_sum(s.tile.squared_scores) < 1e24:  # in whole 65,536ths, so that the total is exact in any order
            self.loss += <int64_t>(65536.0 * min(lane_sum(s.tile.loss), 1e13)) / 65536.0
        else:
            self.diverged = s.stop[0] = True
        s.tile.loss = s.tile.squared_scores = splat(0)

    def run_freely(self, given):
        """Take the next turn, until the leg is over or someone stops it."""
        cdef Leg leg = read_leg(given)
        cdef int64_t turn, done = 0
        cdef int i
        with nogil:
            self.pull_tables()
            while not load_acquire(&leg.control[STOP]) and not load_acquire(&leg.control[PAUSE]):
                turn = fetch_add(&leg.control[CURSOR], 1)
                if turn >= leg.end:
                    break
                self.take_turn(&leg, turn)
                done += 1
                for i in range(TABLES):
                    if self.tables[i].n_hot:
                        merge(self.tables[i], self.tables[i].due[level_of(done, self.levels)])
            for i in range(TABLES):
                merge(self.tables[i], self.tables[i].n_hot)
                self.tables[i].n_pulled = 0


cdef bint meet(Leg* leg, int64_t arrivals) noexcept nogil:
    """Wait until the threads have arrived here that often in all. False if they were stopped instead."""
    cdef int spins = 0
    fetch_add(&leg.control[ARRIVALS], 1)
    while load_acquire(&leg.control[ARRIVALS]) < arrivals and not load_acquire(&leg.control[STOP]):
        if spins < 2000:
            spins += 1
        else:
            give_way()
    return not load_acquire(&leg.control[STOP])


def run_in_rounds(list workers, given, int thread, int threads):
    """The workers take turns on their replicas, and then all merge. This thread runs workers[thread::threads].

    Workers that claim their rows take one turn each, in order. Others share out the round's turns as they come.
    """
    cdef Leg leg = read_leg(given)
    cdef int count = len(workers), mine = (count - thread + threads - 1) // threads, i, k, me, level
    cdef Worker worker = workers[thread]
    cdef void** crew = <void**>worker.allocate(count, sizeof(void*))
    cdef Table** tables = <Table**>worker.allocate(TABLES * count, sizeof(Table*))
    cdef Table** table
    cdef bint claiming = worker.tables[WORDS].claiming, last = False
    cdef int64_t start = given.start, stop, turn, arrivals = 0, rounds = 0, length = count * worker.plan.turns_per_round
    cdef vec* total = worker.s.hidden
    for i, worker in enumerate(workers):
        crew[i] = <void*>worker
        for k in range(TABLES):
            tables[k * count + i] = worker.tables[k]
    with nogil:
        for i in range(0 if claiming else mine * TABLES):
            table = &tables[i % TABLES * count + thread + i // TABLES * threads]
            copy_in(table[0], 0, table[0].n_hot)
        while not last:
            stop, rounds, i = min(start + length, leg.end), rounds + 1, 0
            while i < mine or not claiming:
                me, i = thread + i % mine * threads, i + 1
                for k in range(TABLES if claiming else 0):
                    release(tables[k * count + me])
                turn = start + me if claiming else fetch_add(&leg.control[CURSOR], 1)
                if turn < stop:
                    (<Worker>crew[me]).take_turn(&leg, turn)
                elif not claiming:
                    break
            if not thread:  # all must agree on pausing, so one decides
                leg.control[PAUSED] = load_acquire(&leg.control[PAUSE])
            if not meet(&leg, arrivals + threads):
                break
            last = stop == leg.end or leg.control[PAUSED]
            level = worker.levels - 1 if last else level_of(rounds, worker.levels)
            for i in range(mine * TABLES):
                me, table = thread + i // TABLES * threads, tables + i % TABLES * count
                if claiming:
                    settle_claims(table, count, me, total)
                elif table[me].n_hot:
                    settle_due(table, count, me, table[me].due[level], total)
            start, arrivals = stop, arrivals + 2 * threads
            if not thread:
                leg.control[CURSOR] = start
            if not meet(&leg, arrivals):
                break
            for i in range(0 if claiming or last else mine * TABLES):
                table = &tables[i % TABLES * count + thread + i // TABLES * threads]
                copy_in(table[0], 0, table[0].due[level] if table[0].n_hot else 0)
