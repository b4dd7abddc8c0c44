# Finding the vectors of new documents: training in which nothing changes but one row of the worker's own.

cdef enum:
    NEVER = 0x7FFFFFFF


cdef class Inferrer(Worker):
    """A worker that only reads the weights of its plan. It serves one thread at a time."""

    cdef ChunkRange chunks
    cdef int64_t bounds[2]
    cdef int64_t tag_bounds[2]
    cdef int32_t zero
    cdef float density

    def __init__(self, plan):
        Worker.__init__(self, plan)
        cdef Documents* documents = &self.s.documents
        self.measure_every = NEVER
        self.chunks.control = <int64_t*>self.allocate(control_size, sizeof(int64_t))

        # The corpus is one sentence, whose one tag is row 0, which lies in replica 0.
        self.tag_bounds[1] = 1
        documents.n_sentences, documents.bounds = 1, self.bounds
        documents.tags, documents.tag_bounds = &self.zero, self.tag_bounds
        documents.table.places, documents.table.locks = &self.zero, NULL
        documents.table.replicas = <vec*>self.allocate(1, documents.table.replica_stride)

        cdef Learner* learner = <Learner*>self.allocate(1, sizeof(Learner))
        learner.row, learner.width, learner.mask = documents.table.replicas, documents.table.width, documents.table.mask
        learner.shares = same(1)
        self.s.tile.learner = learner
        self.density = self.s.negatives.density

    def infer(self, const int64_t[::1] words, const int64_t[::1] bounds, float[:, ::1] vectors, uint64_t seed,
              double first_rate, double last_rate, int epochs):
        """Fill in a vector for each words[bounds[i]:bounds[i + 1]]. Words are rows, and -1 is an unknown one."""
        cdef uint32_t[::1] tokens = np.empty(words.shape[0] + 1, np.uint32)
        cdef int64_t[::1] order = np.arange(words.shape[0] // self.chunk_size + 1, dtype=np.int64)
        cdef Py_ssize_t document, i, size
        cdef uint64_t key
        self.s.corpus.tokens = &tokens[0]
        self.chunks.order = &order[0]
        with nogil:
            for document in range(vectors.shape[0]):
                size, key = 0, mix(seed)
                for i in range(bounds[document], bounds[document + 1]):
                    if words[i] >= 0:
                        tokens[size] = words[i]
                        size += 1
                        key = random_at(key, words[i] + 1)
                if size:
                    tokens[size - 1] |= end_bit()
                self.s.corpus.size = self.bounds[1] = size
                self.fit_row(key, first_rate, last_rate, epochs)
                memcpy(&vectors[document, 0], self.s.documents.table.replicas, vectors.shape[1] * sizeof(float))

    cdef void fit_row(self, uint64_t key, double first_rate, double last_rate, int epochs) noexcept nogil:
        """The key decides every draw. As in gensim, the rate stays the same within an epoch."""
        cdef ChunkRange* chunks = &self.chunks
        cdef Table* table = &self.s.documents.table
        cdef int64_t turn
        cdef int k, epoch
        for k in range(table.dim):
            (<float*>table.replicas)[k] = <int32_t>(random_at(~key, k) >> 32) * 2.0 ** -31 / table.dim
        chunks.n_chunks = (self.s.corpus.size + self.chunk_size - 1) // self.chunk_size
        for epoch in range(epochs):
            chunks.key = random_at(key, epoch)
            chunks.first_rate = chunks.last_rate = first_rate + (last_rate - first_rate) * epoch / max(epochs - 1, 1)
            # The noise of shared negatives falls with the rate, so the later epochs need fewer.
            self.s.negatives.density = self.density * chunks.first_rate / max(first_rate, last_rate)
            for turn in range(chunks.n_chunks):
                self.train_at(chunks, turn)
