# The models that learn from windows of text. Each is a way of listing inputs and the words they predict.

cdef inline int next_radius(State* s) noexcept nogil:
    """Radii go round in strides from a random start: uniform at each position, and easy on the branch predictor."""
    s.phase += s.stride - (s.window if s.phase + s.stride >= s.window else 0)
    return min(1 + s.phase if s.shrink_windows else s.window, s.chunk.reach)


cdef inline vec* ngram_row(const State* s, int64_t i) noexcept nogil:
    cdef const Table* table = &s.inputs[NGRAMS]
    return row_at(table, s.ngram_places[i] if s.ngram_places else table.places[s.ngram_rows[i]])


cdef inline void want_position(State* s, int input_at, int target_at) noexcept nogil:
    cdef int64_t i
    cdef int32_t word = s.chunk.words[input_at]
    if s.pooled:
        want(&s.tile, row_of(&s.inputs[WORDS], word))
        for i in range(s.ngram_offsets[word], s.ngram_offsets[word + 1]):
            want(&s.tile, ngram_row(s, i))
        word = s.chunk.words[input_at + AHEAD]
        for i in range(3):
            prefetch((s.ngram_places if s.ngram_places else s.ngram_rows) + s.ngram_offsets[word] + 16 * i)
        prefetch(&s.inputs[WORDS].places[word])
        prefetch(&s.ngram_offsets[s.chunk.words[input_at + 2 * AHEAD]])
    else:
        want(&s.tile, s.input_rows[0][input_at])
    if s.negatives.per_target:
        want(&s.tile, s.output_rows[target_at])
    if s.hierarchical:
        want_path(&s.tile, &s.tree, s.chunk.words[target_at])


cdef void open_input(State* s, int lane, int position) noexcept nogil:
    cdef Bag* bag = &s.bags[lane][position % s.ring]
    cdef float* locks = <float*>bag.locks
    cdef const Table* own = &s.inputs[WORDS]
    cdef const Table* ngrams = &s.inputs[NGRAMS]
    cdef int32_t word = s.chunk.words[position]
    cdef int64_t first = s.ngram_offsets[word], i
    bag.size = bag.skip = 1 + <int>(s.ngram_offsets[word + 1] - first)
    bag.rows[0], locks[0] = row_of(own, word), own.locks[word] if own.locks else 1
    for i in range(bag.size - 1):
        bag.rows[1 + i] = ngram_row(s, first + i)
        locks[1 + i] = ngrams.locks[s.ngram_rows[first + i]] if ngrams.locks else 1
    bag.scale_in, s.shares[position], s.input_rows[lane][position] = <float>1 / bag.size, bag.size, bag.pooled
    compose(bag)


cdef inline void close_input(State* s, int lane, int position) noexcept nogil:
    if s.tile.rate:
        scatter(&s.bags[lane][position % s.ring])


cdef void skipgram_tile(State* s, int at, int count) noexcept nogil:
    """`count` neighbouring words, from position `at`, predict the band of words around them."""
    cdef int radius = next_radius(s), r, position, steps, pairs = 0
    cdef int low[ROWS]
    cdef int high[ROWS]
    cdef Targets targets
    for r in range(ROWS):
        if r < count:
            low[r], high[r] = max(at + r - radius, s.chunk.first[at + r]), min(at + r + radius, s.chunk.last[at + r])
            s.tile.inputs[r] = s.input_rows[0][at + r]
        else:
            low[r] = high[r] = at + r
            s.tile.inputs[r] = s.spare_row
        pairs += high[r] - low[r]
    if not pairs:
        return
    s.pairs += pairs

    cdef quad lows = make_quad(low[0], low[1], low[2], low[3]), highs = make_quad(high[0], high[1], high[2], high[3])
    cdef quad centres = same(at) + make_quad(0, 1, 2, 3)
    cdef int start = low[0], stop = high[count - 1] + 1
    for steps in range((stop - start + s.targets_per_step - 1) // s.targets_per_step, 0, -1):
        targets = Targets(s.chunk.words + start, s.output_rows + start, s.band, (stop - start) // steps, False)
        for position in range(start, start + targets.size):
            s.band[position - start] = between(position, lows, highs) - between(position, centres, centres)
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


cdef void cbow_tile(State* s, const int* centres, const int* stops) noexcept nogil:
    """In each lane, the window around a position predicts its word."""
    cdef Bag windows[ROWS]
    cdef Bag* bag
    cdef int32_t words[ROWS]
    cdef vec* rows[ROWS]
    cdef int radius = next_radius(s), r, at, low, high, position, pairs = 0
    cdef float total
    cdef Targets targets = Targets(&words[0], &rows[0], s.band, ROWS, True)
    for r in range(ROWS):
        bag, at = &windows[r], centres[r]
        bag.size, words[r], s.band[r] = 0, 0, same(0)
        s.tile.inputs[r] = rows[r] = s.spare_row
        if at >= stops[r] or s.chunk.first[at] == s.chunk.last[at]:
            continue
        low, high = max(at - radius, s.chunk.first[at]), min(at + radius, s.chunk.last[at])
        total = high - low
        if s.pooled:
            total = -s.shares[at]
            for position in range(low, high + 1):
                total += s.shares[position]
        # As in word2vec, each row of a mean takes the whole change; the rows of a sum divide it.
        bag[0] = Bag(s.input_rows[r] + low, s.shares + low, s.ones, high - low, at - low,
                     1 / total if s.mean else 1, 1 if s.mean else 1 / total,
                     s.hidden + 2 * r * s.tile.width, s.tile.width, NULL, s.position_rate)
        if s.position_rows:
            bag.factors = s.position_rows + (low - at)
        compose(bag)
        s.tile.inputs[r], words[r], rows[r] = bag.pooled, s.chunk.words[at], s.output_rows[at]
        s.band[r] = only(r)
        pairs += 1
    if not pairs:
        return
    s.pairs += pairs
    predict(s, targets)
    for r in range(ROWS):
        if windows[r].size and s.tile.rate:
            scatter(&windows[r])


cdef void cbow(State* s) noexcept nogil:
    """A tile takes its windows from far-apart lanes, so that each window sees the update of the one before it."""
    cdef int length = (s.chunk.stop - s.chunk.start + ROWS - 1) // ROWS, reach = s.chunk.reach, end = s.chunk.size
    cdef int ahead = 1 if s.pooled else AHEAD // ROWS, r, _
    cdef int centres[ROWS]
    cdef int stops[ROWS]
    cdef int closed[ROWS]   # a lane's open inputs are [closed, opened)
    cdef int opened[ROWS]
    for r in range(ROWS):
        centres[r] = s.chunk.start + r * length
        stops[r] = min(centres[r] + length, s.chunk.stop)
        closed[r] = opened[r] = max(centres[r] - reach, 0)
    for _ in range(length):
        if s.stop[0]:
            break
        for r in range(ROWS):
            want_position(s, min(centres[r] + reach + ahead, end), centres[r] + ahead)
            if s.pooled and centres[r] < stops[r]:
                if closed[r] < centres[r] - reach:
                    close_input(s, r, closed[r])
                    closed[r] += 1
                while opened[r] < min(centres[r] + reach + 1, end):
                    open_input(s, r, opened[r])
                    opened[r] += 1
        cbow_tile(s, centres, stops)
        for r in range(ROWS):
            centres[r] += 1
    for r in range(ROWS):
        while closed[r] < opened[r]:
            close_input(s, r, closed[r])
            closed[r] += 1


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


cdef void claim_chunk(State* s) noexcept nogil:
    cdef int32_t word
    cdef int64_t position, i
    for position in range(s.chunk.size):
        word = s.chunk.words[position]
        if claim(&s.inputs[WORDS], word):
            for i in range(s.ngram_offsets[word], s.ngram_offsets[word + 1]):
                claim(&s.inputs[NGRAMS], s.ngram_rows[i])
            if s.negatives.per_target:
                for i in range(s.negatives.spread):
                    claim(&s.negatives.table, word * s.negatives.spread + i)
            if s.hierarchical:
                claim_path(&s.tree, word)
    if s.position_rows:
        for i in range(2 * s.window + 1):
            claim(&s.positions, i)


cdef inline void find_rows(Table table, const int32_t* words, int count, int spread, vec** rows) noexcept nogil:
    cdef int position
    for position in range(count):
        prefetch(&table.places[words[position + SLACK]])
        rows[position] = row_of(&table, words[position] * spread)


cdef void train_chunk(State* s) noexcept nogil:
    cdef int position
    if not s.pooled:
        find_rows(s.inputs[WORDS], s.chunk.words, s.chunk.size + SLACK, 1, s.input_rows[0])
    if s.negatives.per_target:
        find_rows(s.negatives.table, s.chunk.words, s.chunk.size + SLACK, s.negatives.spread, s.output_rows)
    if s.position_rows:
        for position in range(2 * s.window + 1):
            s.position_rows[position - s.window] = row_of(&s.positions, position)
    if s.architecture == CBOW:
        cbow(s)
    else:
        skipgram(s)
    if s.position_rows and s.tile.rate:
        level_positions(s)
