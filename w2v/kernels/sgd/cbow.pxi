# CBOW: the words around a position, pooled, predict its word.
#
# The windows of ROWS neighbouring positions hold mostly the same rows. So they are pooled in one sweep over those rows,
# as a second tile whose "gradient" says which window has which row. The step adds their changes straight to those rows.

# Those rows take all the windows' changes at once, which overshoots at a high rate. A step then holds fewer windows.
cdef double WINDOWS_RATE = 0.4  # the most that the rate times the windows of a step may be


cdef inline void pool_sliding_span(void* data, int first, int span) noexcept nogil:
    """Away from the edges of a sentence, each window is the one before it moved on by a row."""
    cdef State* s = <State*>data
    cdef vec** rows = s.windows.outputs
    cdef vec sums[16]
    cdef vec scale = splat((<float*>&s.window_scales)[0])
    cdef vec* pooled = s.hidden + first
    cdef vec* row
    cdef vec* leaving
    cdef Py_ssize_t i, k, r, width = s.tile.width, length = s.windows.n_outputs - (ROWS - 1)
    for k in range(span):
        sums[k] = splat(0)
    for i in range(length):
        row = from_offset(rows[i], first)
        for k in range(span):
            sums[k] += row[k]
    for r in range(ROWS):
        row = from_offset(rows[r + length // 2], first)
        for k in range(span):
            pooled[k] = (sums[k] - row[k]) * scale
        pooled += 2 * width
        if r + 1 < ROWS:
            leaving, row = from_offset(rows[r], first), from_offset(rows[r + length], first)
            for k in range(span):
                sums[k] += row[k] - leaving[k]


cdef inline void pool_band_span(State* s, int width, int first, int span) noexcept nogil:
    cdef vec sums[ROWS * SPAN]
    cdef vec* row
    cdef vec scale
    cdef Py_ssize_t k, r
    for k in range(ROWS * SPAN):
        sums[k] = splat(0)
    sweep(&s.windows, first, span, sums, NULL, True, False)
    for r in range(ROWS):
        row, scale = from_offset(s.hidden, 2 * r * width + first), splat((<float*>&s.window_scales)[r])
        for k in range(span):
            row[k] = sums[r * SPAN + k] * scale


cdef inline void pool_band(State* s, int width) noexcept nogil:
    cdef int first = 0
    while takes_whole_span(width - first):
        pool_band_span(s, width, first, SPAN)
        first += SPAN
    while width - first >= 2:
        pool_band_span(s, width, first, 2)
        first += 2
    if first < width:
        pool_band_span(s, width, first, 1)


cdef inline void predict_from_windows(State* s, vec** rows, const Band* band, Targets targets) noexcept nogil:
    cdef quad* members = s.windows.gradient
    cdef quad sizes = same(0)
    cdef int i, count = band.stop - band.start
    s.windows.outputs, s.windows.n_outputs = rows + band.start, count
    if band.is_whole and not s.pooled:
        sizes = same(count - ROWS)
        s.window_scales = same(1) / sizes if s.mean else same(1)
        in_spans(pool_sliding_span, s, s.tile.width)
    else:
        for i in range(count):
            members[i] = band_of(band, band.start + i) * same(s.shares[band.start + i])
            sizes += members[i]
        sizes += between(0, sizes, sizes)  # an empty window counts as 1, so that nothing divides by 0
        s.window_scales = same(1) / sizes if s.mean else same(1)
        pool_band(s, s.tile.width)

    # As in word2vec, each row of a mean takes the whole change; the rows of a sum divide it.
    cdef quad share_of_change = same(1) if s.mean else same(1) / sizes
    for i in range(count):
        members[i] = band_of(band, band.start + i) * share_of_change
    s.tile.sources = &s.windows
    predict(s, targets)


cdef void predict_with_position_weights(State* s, vec** rows, const Band* band, int at, Targets targets) noexcept nogil:
    """Each window multiplies its rows by other factors, so each is a bag of its own."""
    cdef Bag windows[ROWS]
    cdef int r, low, high, position
    cdef float total
    for r in range(ROWS):
        low, high = band.low[r], band.high[r]
        windows[r].size = high - low
        if high == low:
            s.tile.inputs[r] = s.spare_row
            continue
        total = -s.shares[at + r]
        for position in range(low, high + 1):
            total += s.shares[position]
        windows[r] = Bag(rows=rows + low, shares=s.shares + low, locks=s.ones, size=high - low, skip=at + r - low,
                         scale_in=1 / total if s.mean else 1, scale_out=1 if s.mean else 1 / total,
                         pooled=s.tile.inputs[r], width=s.tile.width, factors=s.position_rows + (low - at - r),
                         factor_rate=s.position_rate)
        compose(&windows[r])
    predict(s, targets)
    for r in range(ROWS):
        if windows[r].size and s.tile.rate:
            scatter(&windows[r])


cdef inline void cbow_tile(State* s, int lane, int at, int count) noexcept nogil:
    """The windows around `count` neighbouring positions, from `at`, predict their words."""
    cdef Band band
    cdef vec* rows[ROWS]
    cdef int r, predictions = 0
    cdef Targets targets = Targets(s.chunk.words + at, &rows[0], s.band, ROWS, True)
    find_band(s, &band, at, count)
    for r in range(ROWS):
        s.tile.inputs[r] = s.hidden + 2 * r * s.tile.width
        rows[r], s.band[r] = s.spare_row, same(0)
        if band.high[r] > band.low[r]:
            rows[r], s.band[r] = s.output_rows[at + r], only(r)
            predictions += 1
    if not predictions:
        return
    s.pairs += predictions
    if s.position_rows:
        predict_with_position_weights(s, s.input_rows[lane], &band, at, targets)
    else:
        predict_from_windows(s, s.input_rows[lane], &band, targets)


cdef void cbow(State* s) noexcept nogil:
    """Tiles come from ROWS far-apart lanes of the chunk in turn, so that a negative is not reused on the same rows."""
    cdef int n_tiles = (s.chunk.stop - s.chunk.start + ROWS * ROWS - 1) // (ROWS * ROWS)
    cdef int reach = s.chunk.reach, end = s.chunk.size, tile, lane, at, count, position, next_tile_at
    cdef int windows_per_step = <int>min(max(WINDOWS_RATE / (s.tile.rate + 1e-9), 1), ROWS)
    cdef int closed[ROWS]   # a lane's open inputs are [closed, opened)
    cdef int opened[ROWS]
    for lane in range(ROWS):
        closed[lane] = opened[lane] = max(s.chunk.start + lane * n_tiles * ROWS - reach, 0)
    for tile in range(n_tiles):
        if s.stop[0]:
            break
        for lane in range(ROWS):
            at = s.chunk.start + (lane * n_tiles + tile) * ROWS
            count = min(ROWS, s.chunk.stop - at)
            if count <= 0:
                break
            # The next tile is in the next lane or, after the last, further along the first. Pooled inputs have many
            # rows, so only that tile's are fetched. Plain ones are fetched a whole turn of the lanes ahead.
            next_tile_at = at + n_tiles * ROWS if lane + 1 < ROWS else at - (ROWS - 1) * n_tiles * ROWS + ROWS
            for position in range(ROWS):
                if s.pooled:
                    want_position(s, min(next_tile_at + position + reach, end), min(next_tile_at + position, end))
                else:
                    want_position(s, min(at + ROWS + position + reach, end), at + ROWS + position)
            if s.pooled:
                while closed[lane] < at - reach:
                    close_input(s, lane, closed[lane])
                    closed[lane] += 1
                while opened[lane] < min(at + count + reach, end):
                    open_input(s, lane, opened[lane])
                    opened[lane] += 1
            position = at
            while position < at + count:
                cbow_tile(s, lane, position, min(windows_per_step, at + count - position))
                position += windows_per_step
    for lane in range(ROWS):
        while closed[lane] < opened[lane]:
            close_input(s, lane, closed[lane])
            closed[lane] += 1


cdef void level_positions(State* s) noexcept nogil:
    """Give each dimension's factors a root mean square of 1.

    Otherwise they can shrink while that dimension grows in the words' rows, until it decides every cosine.
    """
    cdef int k, offset, first = -s.window * s.chunk.left, stop = s.window * s.chunk.right + 1
    cdef float squares, factor
    for k in range(s.positions.dim):
        squares = 0
        for offset in range(first, stop):
            factor = (<float*>s.position_rows[offset])[k] * (offset != 0)
            squares += factor * factor
        if squares:
            for offset in range(first, stop):
                (<float*>s.position_rows[offset])[k] *= sqrtf((stop - first - 1) / squares) if offset else 1
