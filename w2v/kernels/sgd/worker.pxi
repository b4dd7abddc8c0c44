# A worker's memory, and the two ways for workers to go through an epoch: freely, or in rounds.

cdef enum:
    CURSOR = 0          # places in the shared `control` array, two cache lines apart: the next chunk,
    STOP = 16           # a request to stop at once,
    PAUSE = 17          # a request to stop between chunks,
    PAUSED = 18         # the decision to do so,
    ARRIVALS = 32       # and the count behind the barrier

cdef double RUNAWAY_SQUARES = 1e24  # a chunk's scores, squared and added up, reach this only if training has diverged
cdef double LOSS_GRAINS = 65536     # a loss is added up in whole 65,536ths, so that the total is exact in any order
cdef double LARGEST_LOSS = 1e13     # of a chunk, so that those parts fit in 64 bits

TABLE_NAMES = "words", "ngrams", "outputs", "nodes", "positions", "documents"  # the order of a worker's `tables`
cursor_at, stop_at, pause_at, control_size = CURSOR, STOP, PAUSE, ARRIVALS + 16

# As in training/plan.py. A chunk's training depends on no earlier chunk's, but through the weights.
cdef struct ChunkRange:
    const int64_t* order
    int64_t* control
    int64_t n_chunks, stop
    uint64_t key
    double first_rate, last_rate


cdef void* address(array, dtype) except? NULL:
    """The type is checked, since NumPy's default integers have 32 bits on some systems."""
    if array is None:
        return NULL
    if array.dtype != dtype:
        raise TypeError(f"the kernel needs an array of {np.dtype(dtype)}, not of {array.dtype}")
    return <void*><size_t>array.ctypes.data


cdef ChunkRange read_range(chunks):
    return ChunkRange(order=<int64_t*>address(chunks.order, np.int64),
                      control=<int64_t*>address(chunks.control, np.int64),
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
    cdef double chunks_at_one_rate
    cdef int64_t kept
    cdef double predictions, measured, loss
    cdef readonly bint diverged

    cdef void* allocate(self, Py_ssize_t count, Py_ssize_t size) except NULL:
        self.memory.append(aligned_zeros(count * size + 64, np.uint8))
        return address(self.memory[len(self.memory) - 1], np.uint8)

    def __init__(self, plan):
        self.plan = plan
        self.memory = []
        self.levels = plan.levels
        self.step_load = plan.step_load
        self.chunks_at_one_rate = plan.chunks_at_one_rate
        self.chunk_size = plan.pace.chunk_size
        self.measure_every = plan.measure_every

        cdef State* s = <State*>self.allocate(1, sizeof(State))
        self.s = s
        s.tile.width = plan.width // LANES
        s.tile.mask = tail_mask(plan.settings.hidden_size)
        self.read_loss(plan.settings)
        self.tables[:] = [&s.inputs[WORDS], &s.inputs[NGRAMS], &s.negatives.table, &s.tree.table, &s.positions,
                          &s.documents.table]
        for name, table in plan.tables.items():
            self.attach(self.tables[TABLE_NAMES.index(name)], table)
        self.allocate_tile()
        if plan.data.lists_examples:
            self.read_examples(plan.data)
        else:
            self.read_windows(plan.data, plan.settings)
        if "documents" in plan.tables:
            self.read_documents(plan.data, plan.settings)

    cdef read_loss(self, settings):
        cdef State* s = self.s
        s.tile.softmax = settings.every_output == "softmax"
        s.examples.every_output = bool(settings.every_output)
        if settings.every_output:  # among n labels, the right one starts out wrong by log n
            s.tile.leeway = logf(self.plan.n_targets)

        s.negatives.per_target = settings.negative
        s.negatives.spread = settings.spread
        s.negatives.turnover = 1 / self.plan.reuse
        s.negatives.density = self.plan.density
        s.negatives.n_words = self.plan.n_targets
        s.negatives.alias = <uint32_t*>address(self.plan.alias, np.uint32)

        s.hierarchical = settings.hs
        if self.plan.paths is not None:
            s.tree.starts = <int64_t*>address(self.plan.paths.starts, np.int64)
            s.tree.links = <int32_t*>address(self.plan.paths.links, np.int32)
            s.tree.codes = <uint64_t*>address(self.plan.paths.codes, np.uint64)

    cdef attach(self, Table* table, source):
        """Tell the table where its matrix lies, and give it replicas."""
        table.dim = source.rows.shape[1]
        table.width = (table.dim + LANES - 1) // LANES
        table.mask = tail_mask(table.dim)
        table.stride = table.dim * sizeof(float)
        table.array = <size_t>address(source.rows, np.float32)
        table.end_place = ~source.end.first_row
        table.end_copy = <size_t>address(source.end.copy, np.float32) - <size_t>source.end.first_row * table.stride
        table.locks = <float*>address(source.locks, np.float32)
        self.allocate_replicas(table, source.placement)

        table.due = <int32_t*>address(source.placement.due, np.int32)
        table.agreement = source.agreement
        table.n_averaged = source.placement.busy if source.damped else 0
        if self.plan.merging:
            table.merged = <vec*>self.allocate(table.n_hot, table.replica_stride)
            table.n_steadied = min(table.n_hot, source.steadied)
            table.earlier = <vec*>self.allocate(table.n_steadied, table.replica_stride)

    cdef allocate_replicas(self, Table* table, placement):
        places, hot_rows = placement.places, placement.hot_rows
        table.n_hot = table.n_lasting = len(hot_rows)
        table.claiming = self.plan.claiming
        if table.claiming:  # any row may get a replica, but the system supplies only the pages that get used
            places = places.copy()
            hot_rows = np.zeros(len(places), np.int32)
            hot_rows[:table.n_hot] = placement.hot_rows
            self.memory += [places, hot_rows]
        table.places = <int32_t*>address(places, np.int32)
        table.hot_rows = <int32_t*>address(hot_rows, np.int32)
        table.replica_stride = table.width * sizeof(vec)
        table.replicas = <vec*>self.allocate(len(hot_rows), table.replica_stride)

    cdef allocate_tile(self):
        cdef State* s = self.s
        cdef Py_ssize_t nodes = MAX_NODES + BLOCK + (self.plan.paths.deepest if s.hierarchical else 0)
        cdef Py_ssize_t outputs = nodes + MAX_TARGETS * (1 + s.negatives.per_target) + BLOCK
        outputs += s.negatives.n_words if s.examples.every_output else 0
        s.tile.outputs = <vec**>self.allocate(outputs, sizeof(vec*))
        s.tile.own = <vec**>self.allocate(nodes * ROWS, sizeof(vec*))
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
        s.corpus.lookup = <int32_t*>address(data.lookup, np.int32)
        s.mean, s.window, s.shrink_windows = settings.cbow_mean, settings.window, settings.shrink_windows
        s.chunk.left, s.chunk.right = settings.context != "right", settings.context != "left"
        s.chunk.reach, s.stride = data.reach, data.stride
        s.ngram_offsets = <int64_t*>address(data.ngram_offsets, np.int64)
        s.ngram_rows = <int32_t*>address(data.ngram_rows, np.int32)
        s.ngram_places = <int32_t*>address(self.plan.ngram_places, np.int32)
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
        s.windows.gradient = <quad*>self.allocate(2 * s.chunk.reach + ROWS, sizeof(quad))
        open_inputs = 2 * s.chunk.reach + ROWS if s.architecture == CBOW else ROWS
        s.ring_mask = (1 << int(open_inputs - 1).bit_length()) - 1
        for i in range(ROWS):
            s.input_rows[i] = <vec**>self.allocate(positions, sizeof(vec*)) if s.pooled or not i else s.input_rows[0]
            if s.pooled:
                s.bags[i] = self.allocate_bags(s.ring_mask + 1, data.largest_bag)
        if s.pooled:
            s.n_cached, s.patience = len(self.plan.patience), <uint8_t*>address(self.plan.patience, np.uint8)
            s.cached_rows = <vec*>self.allocate(s.n_cached, 2 * s.tile.width * sizeof(vec))
            s.uses_left = <uint8_t*>self.allocate(s.n_cached, 1)
            s.cached_bag = self.allocate_bags(1, data.largest_bag)

    cdef read_documents(self, data, settings):
        cdef Documents* documents = &self.s.documents
        documents.model = DBOW if settings.sg else POOLED
        if settings.dm_concat:
            documents.model, documents.padding = CONCATENATED, data.padding
        documents.with_words = settings.dbow_words
        documents.turnover = self.s.negatives.turnover
        documents.runs = <Run*>self.allocate(self.chunk_size, sizeof(Run))
        self.s.chunk.piece_ends = <int32_t*>self.allocate(self.chunk_size, sizeof(int32_t))
        cdef Py_ssize_t most_sources = data.most_tags + 2 * self.s.chunk.reach + ROWS
        documents.sources = <vec**>self.allocate(most_sources, sizeof(vec*))
        self.s.windows.gradient = <quad*>self.allocate(most_sources, sizeof(quad))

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
            s.examples.rows = <int32_t*>address(part.rows, np.int32)
            s.examples.row_bounds = <int64_t*>address(part.row_bounds, np.int64)
            s.examples.labels = <int32_t*>address(part.labels, np.int32)
            s.examples.label_bounds = <int64_t*>address(part.label_bounds, np.int64)
        elif s.documents.model != NO_DOCUMENTS:
            s.corpus.tokens, s.corpus.size = <uint32_t*>address(part.tokens, np.uint32), len(part.tokens)
            s.documents.bounds = <int64_t*>address(part.bounds, np.int64)
            s.documents.n_sentences = len(part.bounds) - 1
            s.documents.tags = <int32_t*>address(part.tags, np.int32)
            s.documents.tag_bounds = <int64_t*>address(part.tag_bounds, np.int64)
        else:
            s.corpus.tokens, s.corpus.size = <uint32_t*>address(part, np.uint32), len(part)

    cdef allocate_ones(self, Py_ssize_t count):
        self.memory.append(np.ones(count + 1, np.float32))
        self.s.ones = <float*>address(self.memory[len(self.memory) - 1], np.float32)

    cdef Bag* allocate_bags(self, Py_ssize_t count, Py_ssize_t size) except NULL:
        cdef int width = self.s.tile.width
        cdef Bag* bags = <Bag*>self.allocate(count, sizeof(Bag))
        cdef vec** rows = <vec**>self.allocate(count * size, sizeof(vec*))
        cdef float* locks = <float*>self.allocate(count * size, sizeof(float))
        cdef vec* pooled = <vec*>self.allocate(count, 2 * width * sizeof(vec))
        cdef Py_ssize_t i
        for i in range(count):
            bags[i] = Bag(rows=rows + i * size, shares=self.s.ones, locks=locks + i * size, size=0, skip=0, scale_in=1,
                          scale_out=1, pooled=pooled + 2 * i * width, width=width, factors=NULL, factor_rate=0)
        return bags

    cdef void pull_tables(self) noexcept nogil:
        cdef int i
        for i in range(TABLES):
            pull(self.tables[i])

    cdef void train_at(self, const ChunkRange* chunks, int64_t turn) noexcept nogil:
        """Train the chunk that has this turn in the shuffled order."""
        cdef State* s = self.s
        cdef int64_t start = chunks.order[turn] * self.chunk_size, example
        cdef int count
        s.stop = &chunks.control[STOP]
        s.corpus.key = chunks.key
        s.pairs = 0
        cdef double done = turn + 0.5  # fastText's classifier lowers the rate all the time, as that of the middle does
        if s.architecture != LABELLED:
            done = <int64_t>(turn / self.chunks_at_one_rate) * self.chunks_at_one_rate
        s.tile.rate = chunks.first_rate + (chunks.last_rate - chunks.first_rate) * done / chunks.n_chunks
        s.tile.track_loss = turn % self.measure_every == self.measure_every // 2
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
            if s.documents.model != NO_DOCUMENTS:
                s.documents.first_sentence = sentence_at(&s.documents, start)
            if s.inputs[WORDS].claiming:
                claim_chunk(s)
                if s.documents.model != NO_DOCUMENTS:
                    claim_tags(s)
                self.pull_tables()
            if s.documents.model != NO_DOCUMENTS:
                train_documents(s)
            else:
                train_chunk(s)
            count = s.chunk.stop - s.chunk.start
        self.kept += count
        self.count_loss()

    cdef void count_loss(self) noexcept nogil:
        """Add the last chunk to the totals, or stop all workers if its scores ran away."""
        cdef State* s = self.s
        self.predictions += s.pairs
        if s.tile.track_loss:
            self.measured += s.pairs
        if lane_sum(s.tile.squared_scores) < RUNAWAY_SQUARES:
            self.loss += <int64_t>(LOSS_GRAINS * min(lane_sum(s.tile.loss), LARGEST_LOSS)) / LOSS_GRAINS
        else:
            self.diverged = True
            s.stop[0] = True
        s.tile.loss = s.tile.squared_scores = splat(0)

    def run_freely(self, given):
        """Take the next chunk, until the range is over or someone stops it."""
        cdef ChunkRange chunks = read_range(given)
        cdef int64_t turn, done = 0
        cdef int i
        with nogil:
            self.pull_tables()
            while not load_acquire(&chunks.control[STOP]) and not load_acquire(&chunks.control[PAUSE]):
                turn = fetch_add(&chunks.control[CURSOR], 1)
                if turn >= chunks.stop:
                    break
                self.train_at(&chunks, turn)
                done += 1
                for i in range(TABLES):
                    if self.tables[i].n_hot:
                        merge(self.tables[i], self.tables[i].due[level_of(done, self.levels)])
            release_cached(self.s)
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
            if table.n_lasting:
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
    cdef int64_t turn = fetch_add(&chunks.control[CURSOR], 1)
    while turn < stop:
        (<Worker>meeting.workers[own_worker(meeting, number % meeting.n_own)]).train_at(chunks, turn)
        number += 1
        turn = fetch_add(&chunks.control[CURSOR], 1)


cdef void settle_round(const Meeting* meeting, int level, vec* scratch) noexcept nogil:
    cdef int number, worker, kind
    cdef Table** tables
    for number in range(meeting.n_own):
        worker = own_worker(meeting, number)
        for kind in range(TABLES):
            tables = tables_of_kind(meeting, kind)
            if meeting.claiming:
                settle_claims(tables, meeting.n_workers, worker, scratch)
            if tables[worker].n_lasting:
                settle_due(tables, meeting.n_workers, worker, tables[worker].due[level], scratch)


def run_in_rounds(list workers, given, int thread, int n_threads):
    """Have this thread's workers train chunks on their replicas, and after each round merge with all the others."""
    cdef ChunkRange chunks = read_range(given)
    cdef Worker worker = workers[thread]
    cdef vec* scratch = worker.s.hidden
    cdef int top_level = worker.levels - 1
    cdef int64_t round_length = len(workers) * worker.plan.pace.chunks_per_round
    cdef int64_t start = given.start, stop, arrivals = 0, rounds = start // round_length
    cdef bint pauses_any_time = not (worker.plan.claiming and worker.plan.pace.least_uses < np.inf)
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
            refresh_replicas(&meeting, level)
            if meeting.claiming:
                train_claiming(&meeting, &chunks, start, stop)
            else:
                train_as_they_come(&meeting, &chunks, stop)
            if thread == 0:  # all must agree on pausing, so one decides
                chunks.control[PAUSED] = load_acquire(&chunks.control[PAUSE])
            arrivals += n_threads
            if not meet(&chunks, arrivals):
                break

            # A pause merges every replica. A reproducible run pauses only where it would have done that anyway.
            level = level_of(rounds, top_level + 1)
            is_last = stop == chunks.stop or chunks.control[PAUSED] and (pauses_any_time or level == top_level)
            if is_last:
                level = top_level
            settle_round(&meeting, level, scratch)
            start = stop
            if thread == 0:
                chunks.control[CURSOR] = start
            arrivals += n_threads
            if not meet(&chunks, arrivals):
                break
