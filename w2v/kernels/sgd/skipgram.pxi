# Skip-gram: each word predicts those around it.


cdef void skipgram_tile(State* s, int at, int count) noexcept nogil:
    """`count` neighbouring words, from position `at`, predict the band of words around them."""
    cdef Band band
    cdef Targets targets
    cdef int r, position, steps, pairs = 0
    find_band(s, &band, at, count)
    for r in range(ROWS):
        s.tile.inputs[r] = s.input_rows[0][at + r] if r < count else s.spare_row
        pairs += band.high[r] - band.low[r]
    if not pairs:
        return
    s.pairs += pairs
    cdef int start = band.start
    for steps in range((band.stop - start + s.targets_per_step - 1) // s.targets_per_step, 0, -1):
        targets = Targets(s.chunk.words + start, s.output_rows + start, s.band, (band.stop - start) // steps, False)
        for position in range(start, start + targets.size):
            s.band[position - start] = band_of(&band, position)
        predict(s, targets)
        start += targets.size


cdef void structured_tile(State* s, int at, int count) noexcept nogil:
    """Each word predicts those around it, with an output row for each word and offset (Ling et al. 2015)."""
    cdef int32_t contexts[MAX_TARGETS]
    cdef vec* rows[MAX_TARGETS]
    cdef Targets targets = Targets(&contexts[0], &rows[0], s.band, 0, True)
    cdef int spread = s.negatives.spread, before = s.window * s.chunk.left, slot, r, position, i
    cdef int most = min(s.targets_per_step * ROWS, MAX_TARGETS)
    cdef double pairs = s.pairs
    for r in range(ROWS):
        s.tile.inputs[r] = s.input_rows[0][at + r] if r < count else s.spare_row
    for slot in range(spread):
        for r in range(ROWS):
            position, i = at + r + slot - before + (slot >= before), targets.size + r
            contexts[i], rows[i], s.band[i] = -1, s.spare_row, same(0)
            if r < count and s.chunk.first[at + r] <= position <= s.chunk.last[at + r]:
                contexts[i] = s.chunk.words[position] * spread + slot
                rows[i], s.band[i] = row_of(&s.negatives.table, contexts[i]), only(r)
                s.pairs += 1
            if position >= 0 and position + ROWS < s.chunk.size:
                want(&s.tile, row_of(&s.negatives.table, s.chunk.words[position + ROWS] * spread + slot))
        targets.size += ROWS
        if targets.size == most or slot == spread - 1:
            if s.pairs > pairs:
                predict(s, targets)
            targets.size, pairs = 0, s.pairs


cdef void skipgram(State* s) noexcept nogil:
    cdef int at = s.chunk.start, count, position, end = s.chunk.size
    cdef int ahead = ROWS if s.pooled else AHEAD
    while at < s.chunk.stop and not s.stop[0]:
        count = min(ROWS, s.chunk.stop - at)
        for position in range(at, at + count):
            want_position(s, position + ahead, min(position + ahead + s.chunk.reach, end))
            if s.pooled:
                open_input(s, 0, position)
        if s.architecture == STRUCTURED:
            structured_tile(s, at, count)
        else:
            skipgram_tile(s, at, count)
        if s.pooled:
            for position in range(at, at + count):
                close_input(s, 0, position)
        at += count
