# The models that learn from listed examples: the classifier, and explicit (item, context) pairs.
# Examples are visited in long strides, so that a file sorted by label trains as well as a shuffled one.

cdef enum:
    LONG_EXAMPLE = WANTED   # rows: more than a step could fetch for the next, so they are fetched as they are listed
    PLACES_AHEAD = 32
    CACHE_LINE_FLOATS = 16


cdef inline int64_t next_example(const Examples* examples, int64_t example) noexcept nogil:
    example += examples.stride
    return example - examples.size if example >= examples.size else example


cdef inline int32_t chosen_label(State* s, int64_t example) noexcept nogil:
    """As in fastText, a loss that predicts one word takes one of the example's labels each time."""
    cdef int64_t first = s.examples.label_bounds[example], count = s.examples.label_bounds[example + 1] - first
    return s.examples.labels[first + (below(random_at(s.corpus.key, example) >> 32, count) if count > 1 else 0)]


cdef void claim_examples(State* s, int64_t example, int count) noexcept nogil:
    cdef int64_t i, _
    if s.examples.every_output:
        for i in range(s.negatives.n_words):
            claim(&s.negatives.table, i)
    for _ in range(count):
        for i in range(s.examples.row_bounds[example], s.examples.row_bounds[example + 1]):
            claim(&s.inputs[WORDS], s.examples.rows[i])
        if s.negatives.per_target:
            claim(&s.negatives.table, chosen_label(s, example))
        if s.hierarchical:
            claim_path(&s.tree, chosen_label(s, example))
        example = next_example(&s.examples, example)


cdef void list_long_example(Bag* bag, Table table, const int32_t* rows) noexcept nogil:
    """Each row is two misses of the cache, its place and then its numbers, and none of them waits for another."""
    cdef vec** listed = bag.rows
    cdef vec* row
    cdef int i, last = bag.size - 1
    for i in range(last + 1):
        prefetch(&table.places[rows[min(i + PLACES_AHEAD, last)]])
        row = row_of(&table, rows[i])
        listed[i] = row
        if table.dim <= CACHE_LINE_FLOATS:
            prefetch_to_write(row)
        else:
            fetch_row(row, table.width, True)


cdef inline void open_example(State* s, int lane, int64_t example) noexcept nogil:
    cdef Bag* bag = s.bags[lane]
    cdef const Table* table = &s.inputs[WORDS]
    cdef const int32_t* rows = s.examples.rows + s.examples.row_bounds[example]
    cdef int i
    bag.size = bag.skip = s.examples.row_bounds[example + 1] - s.examples.row_bounds[example]
    if bag.size == 1 and not table.locks:
        s.tile.inputs[lane], bag.size = row_of(table, rows[0]), 0
        return
    if bag.size > LONG_EXAMPLE:
        list_long_example(bag, table[0], rows)
    else:
        for i in range(bag.size):
            bag.rows[i] = row_of(table, rows[i])
    if table.locks:
        for i in range(bag.size):
            (<float*>bag.locks)[i] = table.locks[rows[i]]
    else:
        bag.locks = s.ones
    bag.scale_in = bag.scale_out = <float>1 / max(bag.size, 1)
    compose(bag)
    s.tile.inputs[lane] = bag.pooled


cdef inline void want_examples(State* s, int64_t example) noexcept nogil:
    """The rows of the next tile, the lists of the tile after it, and where those of the one after that lie."""
    cdef Examples* examples = &s.examples
    cdef int64_t i, first, stop, _
    for _ in range(ROWS):
        first = examples.row_bounds[example]
        stop = examples.row_bounds[example + 1]
        if stop - first <= LONG_EXAMPLE:
            for i in range(first, stop):
                want(&s.tile, row_of(&s.inputs[WORDS], examples.rows[i]))
        if s.negatives.per_target:
            want(&s.tile, row_of(&s.negatives.table, chosen_label(s, example)))
        example = next_example(examples, example)
    for _ in range(ROWS):
        prefetch(examples.rows + examples.row_bounds[example])
        prefetch(examples.labels + examples.label_bounds[example])
        example = next_example(examples, example)
    for _ in range(ROWS):
        prefetch(&examples.row_bounds[example])
        prefetch(&examples.label_bounds[example])
        example = next_example(examples, example)


cdef void score_every_label(State* s, const int64_t* chosen, int count) noexcept nogil:
    """One-vs-all wants each of an example's labels in full. Softmax wants one of them."""
    cdef Examples* examples = &s.examples
    cdef quad going = between(count, make_quad(1, 2, 3, 4), same(ROWS))
    cdef int64_t i, first, stop
    cdef int r, n = s.negatives.n_words
    if examples.listed != count:
        for i in range(n):
            add_output(&s.tile, row_of(&s.negatives.table, i), same(0), going)
        if n % 2:
            add_output(&s.tile, s.spare_row, same(0), same(0))
    s.tile.most_error = 0
    examples.listed, s.tile.n_outputs = count, n + n % 2
    for r in range(count):
        first, stop = examples.label_bounds[chosen[r]], examples.label_bounds[chosen[r] + 1]
        if not s.tile.softmax:  # hundreds of labels that are all wrong at once would throw the input far past them
            s.tile.most_error = max(s.tile.most_error, 8 + 2 * (stop - first))
            for i in range(first, stop):
                s.tile.target[examples.labels[i]] += only(r)
        else:
            s.tile.target[chosen_label(s, chosen[r])] += only(r)
    step(&s.tile)
    for r in range(count):
        for i in range(examples.label_bounds[chosen[r]], examples.label_bounds[chosen[r] + 1]):
            s.tile.target[examples.labels[i]] = same(0)


cdef void train_examples(State* s, int64_t example, int left) noexcept nogil:
    cdef int64_t chosen[ROWS]
    cdef int32_t labels[ROWS]
    cdef vec* rows[ROWS]
    cdef int r, count
    s.examples.listed = 0
    while left > 0 and not s.stop[0]:
        count = min(left, ROWS)
        for r in range(ROWS):
            s.tile.inputs[r] = rows[r] = s.spare_row
            labels[r], s.band[r], s.bags[r].size = 0, same(0), 0
        for r in range(count):
            open_example(s, r, example)
            if not s.examples.every_output:
                labels[r], s.band[r] = chosen_label(s, example), only(r)
            if s.negatives.per_target:
                rows[r] = row_of(&s.negatives.table, labels[r])
            chosen[r], example = example, next_example(&s.examples, example)
        want_examples(s, example)
        if s.examples.every_output:
            score_every_label(s, chosen, count)
        else:
            predict(s, Targets(&labels[0], &rows[0], s.band, ROWS, True))
        for r in range(count):
            if s.bags[r].size and s.tile.rate:
                scatter(s.bags[r])
        s.pairs += count
        left -= count
