# A worker's memory, and the two ways for workers to go through an epoch: freely, or in rounds.

cdef enum:
    CURSOR = 0          # places in the shared `control` array, two cache lines apart: the next chunk,
    STOP = 16           # a request to stop at once,
    PAUSE = 17          # a request to stop between chunks,
    PAUSED = 18         # the decision to do so,
    ARRIVALS = 32       # and the count behind the barrier

TABLE_NAMES = "words", "ngrams", "outputs", "nodes", "positions"  # in the order of a worker's `tables`
cursor_at, stop_at, pause_at, control_size = CURSOR, STOP, PAUSE, ARRIVALS + 16

# As in training/plan.py. A chunk's training depends on no earlier chunk's, but through the weights.
cdef struct ChunkRange:
    const int64_t* order
    int64_t* control
    int64_t n_chunks, stop
    uint64_t key
    double first_rate, last_rate


cdef void* address(array) except? NULL:
    return <void*><size_t>array.ctypes.data if array is not None else NULL


cdef ChunkRange read_range(chunks):
    return ChunkRange(order=<int64_t*>address(chunks.order), control=<int64_t*>address(chunks.control),
                      n_chunks=len(chunks.order), stop=chunks.stop, key=mix(chunks.key),
                      first_rate=chunks.first_rate, last_rate=chunks.last_rate)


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
    cdef int64_t kept
    cdef double predictions, measured, loss
    cdef readonly bint diverged

    cdef void* allocate(self, Py_ssize_t count, Py_ssize_t size) except NULL:
        self.memory.append(aligned_zeros(count * size + 64, np.uint8))
        return address(self.memory[len(self.memory) - 1])

    def __init__(self, plan):
        self.plan, self.memory = plan, []
        cdef State* s = <State*>self.allocate(1, sizeof(State))
        settings = plan.settings
        self.s, self.levels, self.step_load = s, plan.levels, plan.step_load
        self.chunk_size, self.measure_every = plan.pace.chunk_size, plan.measure_every
        s.tile.width, s.tile.softmax = plan.width // LANES, settings.every_output == "softmax"
        s.tile.mask = tail_mask(settings.vector_size)
        s.hierarchical, s.negatives.spread = settings.hs, settings.spread
        s.negatives.per_target, s.negatives.turnover = settings.negative, 1 / plan.reuse
        s.negatives.density, s.examples.every_output = plan.density, bool(settings.every_output)
        s.negatives.n_words = s.tree.n_words = plan.n_targets
        s.negatives.alias, s.tree.links = <uint32_t*>address(plan.alias), <int32_t*>address(plan.links)
        self.tables[:] = [&s.inputs[WORDS], &s.inputs[NGRAMS], &s.negatives.table, &s.tree.table, &s.positions]
        for name, table in plan.tables.items():
            self.attach(self.tables[TABLE_NAMES.index(name)], table)
        self.allocate_tile()
        if plan.data.lists_examples:
            self.read_examples(plan.data)
        else:
            self.read_windows(plan.data, settings)

    cdef attach(self, Table* table, source):
        places = source.placement.places
        hot_rows = source.placement.hot_rows
        room = len(hot_rows)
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
        if self.plan.merging:
            table.merged = <vec*>self.allocate(table.n_hot, table.width * sizeof(vec))
            table.n_steadied = min(table.n_hot, source.steadied)
            table.earlier = <vec*>self.allocate(table.n_steadied, table.width * sizeof(vec))
        table.locks = <float*>address(source.locks)
        table.places, table.hot_rows = <int32_t*>address(places), <int32_t*>address(hot_rows)
        table.due, table.damped = <int32_t*>address(source.placement.due), source.damped
        table.n_averaged = source.placement.busy if source.damped else 0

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

    cdef read_examples(self, data):
        cdef State* s = self.s
        s.architecture = LABELLED
        self.allocate_ones(data.largest_bag)
        for i in range(ROWS):
            s.bags[i] = self.allocate_bags(1, data.largest_bag)

    cdef read_windows(self, data, settings):
        cdef State* s = self.s
        s.architecture = STRUCTURED if settings.structured else SKIPGRAM if settings.sg else CBOW
        s.corpus.lookup = <int32_t*>address(data.lookup)
        s.mean, s.window, s.shrink_windows = settings.cbow_mean, settings.window, settings.shrink_windows
        s.chunk.left, s.chunk.right = settings.context != "right", settings.context != "left"
        s.chunk.reach, s.stride = data.reach, data.stride
        s.ngram_offsets, s.ngram_rows = <int64_t*>address(data.ngram_offsets), <int32_t*>address(data.ngram_rows)
        s.ngram_places = <int32_t*>address(self.plan.ngram_places)
        s.pooled = data.largest_bag > 1 or s.inputs[WORDS].locks != NULL
        if s.positions.width:
            s.position_rate = self.plan.position_rate
            s.position_rows = <vec**>self.allocate(2 * s.window + 1, sizeof(vec*)) + s.window

        cdef Py_ssize_t positions = self.chunk_size + 2 * s.chunk.reach + 2 * SLACK, i
        s.chunk.words = <int32_t*>self.allocate(positions, sizeof(int32_t))
        s.chunk.first = <int32_t*>self.allocate(positions, sizeof(int32_t))
        s.chunk.last = <int32_t*>self.allocate(positions, sizeof(int32_t))
        s.output_rows = <vec**>self.allocate(positions, sizeof(vec*))
        self.allocate_ones(positions + data.largest_bag)
        s.shares = <float*>self.allocate(positions, sizeof(float)) if s.pooled else s.ones
        s.ring = 2 * s.chunk.reach + 1 if s.architecture == CBOW else ROWS
        for i in range(ROWS):
            s.input_rows[i] = <vec**>self.allocate(positions, sizeof(vec*)) if s.pooled or not i else s.input_rows[0]
            if s.pooled:
                s.bags[i] = self.allocate_bags(s.ring, data.largest_bag)

    def take_totals(self):
        """The fields of a `Totals`, counted since the last call."""
        totals = self.kept, self.predictions, self.measured, self.loss
        self.kept = 0
        self.predictions = self.measured = self.loss = 0
        return totals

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

    cdef void train_at(self, const ChunkRange* chunks, int64_t place) noexcept nogil:
        cdef State* s = self.s
        cdef int64_t start = chunks.order[place] * self.chunk_size, example
        cdef int count
        s.stop, s.pairs, s.corpus.key = &chunks.control[STOP], 0, chunks.key
        # gensim gives a batch the rate of its start. fastText lowers it all the time, as the rate of the middle does.
        cdef double done = place + (0.5 if s.architecture == LABELLED else 0)
        s.tile.rate = chunks.first_rate + (chunks.last_rate - chunks.first_rate) * done / chunks.n_chunks
        s.tile.track_loss = place % self.measure_every == self.measure_every // 2
        # A step is a small batch, so the higher the rate, the less it may hold.
        s.targets_per_step = <int>min(max(self.step_load / (s.tile.rate + 1e-9), 1), MAX_TARGETS)
        s.negatives.key, s.negatives.counter = random_at(~chunks.key, ~start), 0
        s.negatives.start = s.negatives.fetched = s.negatives.end = 0
        if s.architecture == LABELLED:
            count, example = min(self.chunk_size, s.examples.size - start), start * s.examples.stride % s.examples.size
            if s.inputs[WORDS].claiming:
                claim_examples(s, example, count)
                self.pull_tables()
            train_examples(s, example, count)
        else:
            s.phase = below(random_at(~chunks.key, start) >> 32, s.window)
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
        """Take the next chunk, until the range is over or someone stops it."""
        cdef ChunkRange chunks = read_range(given)
        cdef int64_t place, done = 0
        cdef int i
        with nogil:
            self.pull_tables()
            while not load_acquire(&chunks.control[STOP]) and not load_acquire(&chunks.control[PAUSE]):
                place = fetch_add(&chunks.control[CURSOR], 1)
                if place >= chunks.stop:
                    break
                self.train_at(&chunks, place)
                done += 1
                for i in range(TABLES):
                    if self.tables[i].n_hot:
                        merge(self.tables[i], self.tables[i].due[level_of(done, self.levels)])
            for i in range(TABLES):
                merge(self.tables[i], self.tables[i].n_hot)
                self.tables[i].n_pulled = 0


cdef bint meet(ChunkRange* chunks, int64_t arrivals) noexcept nogil:
    """Wait until the threads have arrived here that often in all. False if they were stopped instead."""
    cdef int spins = 0
    fetch_add(&chunks.control[ARRIVALS], 1)
    while load_acquire(&chunks.control[ARRIVALS]) < arrivals and not load_acquire(&chunks.control[STOP]):
        if spins < 2000:
            spins += 1
        else:
            give_way()
    return not load_acquire(&chunks.control[STOP])


# The workers that meet after each round, as one of the threads sees them. It runs workers[thread::n_threads].
cdef struct Meeting:
    void** workers
    Table** tables          # for each of the TABLES, that of each worker
    int n_workers
    int n_own
    int thread, n_threads
    bint claiming


cdef inline int own_worker(const Meeting* meeting, int number) noexcept nogil:
    return meeting.thread + number * meeting.n_threads


cdef inline Table** tables_of_kind(const Meeting* meeting, int kind) noexcept nogil:
    return meeting.tables + kind * meeting.n_workers


cdef void refresh_replicas(const Meeting* meeting, int level) noexcept nogil:
    """Copy in the shared rows that are due at this level."""
    cdef int number, kind
    cdef Table* table
    for number in range(meeting.n_own):
        for kind in range(TABLES):
            table = tables_of_kind(meeting, kind)[own_worker(meeting, number)]
            if table.n_hot:
                copy_in(table, 0, table.due[level])


cdef void train_claiming(const Meeting* meeting, ChunkRange* chunks, int64_t start, int64_t stop) noexcept nogil:
    """Worker i trains chunk i of the round."""
    cdef int number, worker, kind
    for number in range(meeting.n_own):
        worker = own_worker(meeting, number)
        for kind in range(TABLES):
            release(tables_of_kind(meeting, kind)[worker])
        if start + worker < stop:
            (<Worker>meeting.workers[worker]).train_at(chunks, start + worker)


cdef void train_as_they_come(const Meeting* meeting, ChunkRange* chunks, int64_t stop) noexcept nogil:
    cdef int number = 0
    cdef int64_t place = fetch_add(&chunks.control[CURSOR], 1)
    while place < stop:
        (<Worker>meeting.workers[own_worker(meeting, number % meeting.n_own)]).train_at(chunks, place)
        number += 1
        place = fetch_add(&chunks.control[CURSOR], 1)


cdef void settle_round(const Meeting* meeting, int level, vec* scratch) noexcept nogil:
    cdef int number, worker, kind
    cdef Table** tables
    for number in range(meeting.n_own):
        worker = own_worker(meeting, number)
        for kind in range(TABLES):
            tables = tables_of_kind(meeting, kind)
            if meeting.claiming:
                settle_claims(tables, meeting.n_workers, worker, scratch)
            elif tables[worker].n_hot:
                settle_due(tables, meeting.n_workers, worker, tables[worker].due[level], scratch)


def run_in_rounds(list workers, given, int thread, int n_threads):
    """Have this thread's workers train chunks on their replicas, and after each round merge with all the others."""
    cdef ChunkRange chunks = read_range(given)
    cdef Worker worker = workers[thread]
    cdef vec* scratch = worker.s.hidden
    cdef int top_level = worker.levels - 1
    cdef int64_t round_length = len(workers) * worker.plan.pace.chunks_per_round
    cdef int64_t start = given.start, stop, arrivals = 0, rounds = 0
    cdef int number, kind, level
    cdef bint is_last = False
    cdef Meeting meeting = Meeting(
        workers=<void**>worker.allocate(len(workers), sizeof(void*)),
        tables=<Table**>worker.allocate(TABLES * len(workers), sizeof(Table*)),
        n_workers=len(workers),
        n_own=len(workers[thread::n_threads]),
        thread=thread,
        n_threads=n_threads,
        claiming=worker.plan.claiming,
    )
    for number, worker in enumerate(workers):
        meeting.workers[number] = <void*>worker
        for kind in range(TABLES):
            tables_of_kind(&meeting, kind)[number] = worker.tables[kind]

    with nogil:
        level = top_level
        while not is_last:
            stop = min(start + round_length, chunks.stop)
            rounds += 1
            if meeting.claiming:
                train_claiming(&meeting, &chunks, start, stop)
            else:
                refresh_replicas(&meeting, level)
                train_as_they_come(&meeting, &chunks, stop)
            if thread == 0:  # all must agree on pausing, so one decides
                chunks.control[PAUSED] = load_acquire(&chunks.control[PAUSE])
            arrivals += n_threads
            if not meet(&chunks, arrivals):
                break

            is_last = stop == chunks.stop or chunks.control[PAUSED]
            level = top_level if is_last else level_of(rounds, top_level + 1)
            settle_round(&meeting, level, scratch)
            start = stop
            if thread == 0:
                chunks.control[CURSOR] = start
            arrivals += n_threads
            if not meet(&chunks, arrivals):
                break
