# Doc2Vec (Le and Mikolov 2014): a document's tags predict its words, alone or together with each word's window.
#
# A chunk is cut into runs, which are a few neighbouring words of one document. Runs are taken in turn from far-apart
# lanes of the chunk, so that a shared or reused negative meets other tags.

cdef enum:
    DBOW_LANES = 4 * ROWS
    LONGEST_RUN = 4     # of PV-DBOW. Its words share their negatives
    ALL_PIECES = -1


cdef int64_t sentence_at(const Documents* documents, int64_t token) noexcept nogil:
    cdef int64_t low = 0, high = documents.n_sentences, middle
    while high - low > 1:
        middle = (low + high) // 2
        if documents.bounds[middle] <= token:
            low = middle
        else:
            high = middle
    return low


cdef inline const int32_t* tags_of(const State* s, int piece) noexcept nogil:
    return s.documents.tags + s.documents.tag_bounds[s.documents.first_sentence + piece]


cdef inline int count_tags(const State* s, int piece) noexcept nogil:
    return tags_of(s, piece + 1) - tags_of(s, piece)


cdef inline float lock_of(const Table* table, int32_t row) noexcept nogil:
    return table.locks[row] if table.locks else 1


cdef void claim_tags(State* s) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(tags_of(s, s.chunk.n_pieces) - tags_of(s, 0)):
        claim(&s.documents.table, tags_of(s, 0)[i])
    if s.documents.model == CONCATENATED:
        claim(&s.inputs[WORDS], s.documents.padding)


cdef int list_runs(State* s, int length, int nth) noexcept nogil:
    """Cut up the pieces that have an nth tag, counted from 0, or ALL_PIECES. Returns the number of runs."""
    cdef int n_runs = 0, at = s.chunk.start, piece, stop
    for piece in range(s.chunk.n_pieces):
        stop = s.chunk.piece_ends[piece]
        if nth < count_tags(s, piece):
            while at < stop:
                s.documents.runs[n_runs] = Run(at, min(length, stop - at), piece)
                n_runs += 1
                at += length
        at = stop
    return n_runs


cdef int count_different_tags(const State* s, int nth) noexcept nogil:
    """How many different nth tags the chunk has. Rows that are 64 apart count as one, which errs safely."""
    cdef uint64_t seen = 0, bit
    cdef int count = 0, piece
    for piece in range(s.chunk.n_pieces):
        if nth < count_tags(s, piece):
            fetch(row_of(&s.documents.table, tags_of(s, piece)[nth]), s.documents.table.width)
            bit = <uint64_t>1 << (tags_of(s, piece)[nth] % 64)
            if not seen & bit:
                count += 1
            seen |= bit
    return count


cdef inline void want_targets(State* s, int at, int count) noexcept nogil:
    cdef int position
    for position in range(at, at + count):
        if s.negatives.per_target:
            want(&s.tile, s.output_rows[position])
        if s.hierarchical:
            want_path(&s.tile, &s.tree, s.chunk.words + position)


cdef inline void pass_through_locks(State* s, const float* locks) noexcept nogil:
    """Train copies of the tile's inputs, whose changes reach the rows themselves only in these shares."""
    cdef int r
    for r in range(ROWS):
        s.documents.sources[r] = s.tile.inputs[r]
        s.windows.gradient[r] = only(r) * same(locks[r])
        s.tile.inputs[r] = s.hidden + 2 * r * s.tile.width
        copy_row(s.tile.inputs[r], s.documents.sources[r], s.tile.width)
    s.windows.outputs, s.windows.n_outputs = s.documents.sources, ROWS
    s.tile.sources = &s.windows


cdef void dbow_tile(State* s, const Run* runs, int length, int nth) noexcept nogil:
    """For each of ROWS runs, one of its document's tags predicts its words. A run may be empty."""
    cdef int32_t words[MAX_TARGETS]
    cdef vec* rows[MAX_TARGETS]
    cdef float locks[ROWS]
    cdef int r, k, i
    cdef int32_t tag
    for r in range(ROWS):
        s.tile.inputs[r], locks[r] = s.spare_row, 0
        if runs[r].count:
            tag = tags_of(s, runs[r].piece)[nth]
            s.tile.inputs[r], locks[r] = row_of(&s.documents.table, tag), lock_of(&s.documents.table, tag)
            want_targets(s, runs[r].at + runs[r].count, length)
            s.pairs += runs[r].count
        for k in range(length):
            i = k * ROWS + r
            if k < runs[r].count:
                words[i], rows[i], s.band[i] = s.chunk.words[runs[r].at + k], s.output_rows[runs[r].at + k], only(r)
            else:
                words[i], rows[i], s.band[i] = 0, s.spare_row, same(0)
    if s.documents.table.locks:
        pass_through_locks(s, locks)
    predict(s, Targets(&words[0], &rows[0], s.band, length * ROWS, True))


cdef void dbow_for_nth_tag(State* s, int nth, int n_different) noexcept nogil:
    """A row that is in several lanes takes each negative's pull from them all. So few tags get shorter runs."""
    cdef Documents* documents = &s.documents
    cdef Run runs[ROWS]
    # With fewer different tags than ROWS, a tag fills several rows of a tile, so each row bears that share of a step.
    cdef int bearable = s.targets_per_step * min(n_different, ROWS) // ROWS
    cdef int length = 1 if s.hierarchical else max(min(n_different, bearable, LONGEST_RUN), 1)
    s.negatives.turnover = 1  # a tag is in too many of the next tiles to meet the same negative again

    cdef int n_runs = list_runs(s, length, nth), n_listed = 0, turn, lane
    cdef int lane_size = (n_runs + DBOW_LANES - 1) // DBOW_LANES
    for turn in range(lane_size):
        if s.stop[0]:
            return
        for lane in range(DBOW_LANES):
            if lane * lane_size + turn < n_runs:
                runs[n_listed] = documents.runs[lane * lane_size + turn]
                n_listed += 1
            if n_listed == ROWS:
                dbow_tile(s, runs, length, nth)
                n_listed = 0
    if n_listed:
        memset(&runs[n_listed], 0, (ROWS - n_listed) * sizeof(Run))
        dbow_tile(s, runs, length, nth)


cdef void dbow(State* s) noexcept nogil:
    """PV-DBOW: each tag predicts each word. All the documents' first tags go first, and then their second."""
    cdef int nth = 0, n_different = count_different_tags(s, 0)
    while n_different:
        dbow_for_nth_tag(s, nth, n_different)
        nth += 1
        n_different = count_different_tags(s, nth)


cdef inline void predict_run(State* s, Run run) noexcept nogil:
    """Each of the hidden rows predicts one word of the run."""
    cdef vec* rows[ROWS]
    cdef int r
    for r in range(ROWS):
        s.tile.inputs[r] = s.hidden + 2 * r * s.tile.width
        rows[r], s.band[r] = s.spare_row, same(0)
        if r < run.count:
            rows[r], s.band[r] = s.output_rows[run.at + r], only(r)
    s.pairs += run.count
    predict(s, Targets(s.chunk.words + run.at, &rows[0], s.band, ROWS, True))


cdef inline void list_sources(State* s, Run run, const Band* band, quad shares) noexcept nogil:
    """Make `windows` the run's tags and then the band's words. Each is in a window with that window's share."""
    cdef vec** sources = s.documents.sources
    cdef quad* members = s.windows.gradient
    cdef const int32_t* tags = tags_of(s, run.piece)
    cdef int n_tags = count_tags(s, run.piece), n_words = band.stop - band.start, i
    for i in range(n_tags):
        sources[i], members[i] = row_of(&s.documents.table, tags[i]), shares
    for i in range(n_words):
        sources[n_tags + i] = s.input_rows[0][band.start + i]
        members[n_tags + i] = band_of(band, band.start + i) * shares
    s.windows.outputs, s.windows.n_outputs = sources, n_tags + n_words


cdef inline void pool_whole_band(State* s, Run run, const Band* band) noexcept nogil:
    """Slide the window as CBOW does, and then add the tags to each."""
    cdef vec scale = splat((<float*>&s.window_scales)[0]), part
    cdef vec* hidden = s.hidden
    cdef const vec* tag
    cdef Py_ssize_t width = s.tile.width, i, k, r
    s.windows.outputs, s.windows.n_outputs = s.input_rows[0] + band.start, band.stop - band.start
    in_spans(pool_sliding_span, s, width)
    for i in range(count_tags(s, run.piece)):
        tag = row_of(&s.documents.table, tags_of(s, run.piece)[i])
        for k in range(width):
            part = tag[k] * scale
            for r in range(ROWS):
                hidden[2 * r * width + k] += part


cdef inline void lock_sources(State* s, Run run, const Band* band) noexcept nogil:
    cdef int n_tags = count_tags(s, run.piece), i
    for i in range(n_tags):
        s.windows.gradient[i] *= same(lock_of(&s.documents.table, tags_of(s, run.piece)[i]))
    for i in range(band.stop - band.start):
        s.windows.gradient[n_tags + i] *= same(lock_of(&s.inputs[WORDS], s.chunk.words[band.start + i]))


cdef void pooled_tile(State* s, Run run) noexcept nogil:
    """PV-DM: as in CBOW, but the document's tags are in every window."""
    cdef Band band
    find_band(s, &band, run.at, run.count)
    cdef quad sizes = band.highs - band.lows + same(count_tags(s, run.piece))
    # An empty window counts as 1, so that nothing divides by 0: `between` is 1 only in a lane whose size is 0.
    sizes += between(0, sizes, sizes)
    s.window_scales = same(1) / sizes if s.mean else same(1)
    if band.is_whole:
        pool_whole_band(s, run, &band)
    else:
        list_sources(s, run, &band, same(1))
        pool_band(s, s.tile.width)

    # As in word2vec, each row of a mean takes the whole change; the rows of a sum divide it.
    cdef quad share_of_change = same(1) if s.mean else same(1) / sizes
    if s.tile.learner:
        s.tile.learner.shares = share_of_change
    else:
        list_sources(s, run, &band, share_of_change)
        if s.documents.table.locks or s.inputs[WORDS].locks:
            lock_sources(s, run, &band)
        s.tile.sources = &s.windows
    predict_run(s, run)


cdef inline float* row_in_slot(State* s, int piece, int position, int slot, float* lock) noexcept nogil:
    """A concatenation has the tags, and then the window from left to right, padded where the document ends."""
    cdef int n_tags = count_tags(s, piece)
    cdef int32_t row
    if slot < n_tags:
        row = tags_of(s, piece)[slot]
        lock[0] = lock_of(&s.documents.table, row)
        return <float*>row_of(&s.documents.table, row)
    cdef int neighbour = position - s.window + slot - n_tags
    if neighbour >= position:
        neighbour += 1
    row = s.documents.padding
    if s.chunk.first[position] <= neighbour <= s.chunk.last[position]:
        row = s.chunk.words[neighbour]
    lock[0] = lock_of(&s.inputs[WORDS], row)
    return <float*>row_of(&s.inputs[WORDS], row)


cdef void concatenated_tile(State* s, Run run) noexcept nogil:
    """PV-DM with the rows side by side. Each hidden row is followed by a copy, which shows what the step changed."""
    cdef Py_ssize_t dim = s.documents.table.dim, width = s.tile.width, r, slot, k
    cdef int n_slots = count_tags(s, run.piece) + 2 * s.window
    cdef float* hidden
    cdef float* row
    cdef float lock
    for r in range(run.count):
        hidden = <float*>(s.hidden + 2 * r * width)
        for slot in range(n_slots):
            memcpy(hidden + slot * dim, row_in_slot(s, run.piece, run.at + r, slot, &lock), dim * sizeof(float))
        copy_row(<vec*>hidden + width, <vec*>hidden, width)
    for r in range(run.count, ROWS):
        memset(s.hidden + 2 * r * width, 0, width * sizeof(vec))
    predict_run(s, run)
    if s.tile.learner or not s.tile.rate:
        return
    for r in range(run.count):
        for slot in range(n_slots):
            hidden = <float*>(s.hidden + 2 * r * width) + slot * dim
            row = row_in_slot(s, run.piece, run.at + r, slot, &lock)
            for k in range(dim):
                row[k] += lock * (hidden[k] - hidden[k + width * LANES])


cdef void distributed_memory(State* s) noexcept nogil:
    cdef int length = <int>min(max(WINDOWS_RATE / (s.tile.rate + 1e-9), 1), ROWS)
    cdef int n_runs = list_runs(s, length, ALL_PIECES), lane_size = (n_runs + ROWS - 1) // ROWS, turn, lane, position
    cdef Run run
    s.negatives.turnover = max(s.documents.turnover, <float>1 / max(count_different_tags(s, 0), 1))
    for turn in range(lane_size):
        if s.stop[0]:
            return
        for lane in range(ROWS):
            if lane * lane_size + turn >= n_runs:
                break
            run = s.documents.runs[lane * lane_size + turn]
            want_targets(s, run.at + run.count, length)
            if s.documents.model == CONCATENATED:
                concatenated_tile(s, run)
                continue
            for position in range(run.at + run.count, run.at + run.count + length):
                want(&s.tile, s.input_rows[0][min(position + s.chunk.reach, s.chunk.size)])
            pooled_tile(s, run)


cdef void train_documents(State* s) noexcept nogil:
    s.tile.sources = NULL
    s.negatives.turnover = s.documents.turnover
    if s.documents.with_words:
        train_chunk(s)
    elif s.negatives.per_target:
        find_rows(s.negatives.table, s.chunk.words, s.chunk.size + SLACK, 1, s.output_rows)
    if s.documents.model == DBOW:
        dbow(s)
    else:
        find_rows(s.inputs[WORDS], s.chunk.words, s.chunk.size + SLACK, 1, s.input_rows[0])
        distributed_memory(s)
