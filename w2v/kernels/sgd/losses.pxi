# A loss turns the words that a tile's inputs should predict into output rows, targets and weights.
# This is negative sampling; tree.pxi has hierarchical softmax.

from w2v.kernels._bits cimport below, end_bit, id_of, lowest_bit, mix, random_at

cdef enum:
    AHEAD = 8               # positions whose rows are on their way from memory
    DRAWS = 128             # negatives drawn at a time
    NEGATIVES_AHEAD = 6    # how many unused negatives are on their way from memory
    MARKS = 2048            # slots of the small hash table that finds a negative that is also a target
    MAX_TARGETS = 32        # words in one step

cdef struct Targets:
    const int32_t* words
    vec** rows              # their output rows
    const quad* weights     # how much each input should predict each word
    int size
    bint apart              # the words come in groups of ROWS, and word r of each is for input r alone

cdef struct Negatives:
    Table table
    const uint32_t* alias   # for each word: the threshold below which it is kept, and its substitute
    uint32_t n_words
    uint32_t spread         # output rows for each word
    int per_target
    float density           # shared negatives for each unit of an input's positive weight
    float turnover          # the share of them that each step replaces
    uint64_t key
    uint64_t counter
    int32_t* words          # a queue of draws: [start, fetched) are in the cache, [fetched, end) are not yet
    vec** rows
    int start, fetched, end
    uint8_t marks[MARKS]
    uint8_t steps

cdef void draw_negatives(Negatives* pool, int needed) noexcept nogil:
    cdef int i, left = pool.end - pool.start
    cdef uint64_t bits
    cdef uint32_t choices[2]
    memmove(pool.words, pool.words + pool.start, left * sizeof(int32_t))
    memmove(pool.rows, pool.rows + pool.start, left * sizeof(vec*))
    pool.start, pool.fetched, pool.end = 0, pool.fetched - pool.start, needed + DRAWS
    for i in range(left, pool.end):
        prefetch(&pool.alias[2 * <size_t>below(random_at(pool.key, pool.counter + i) >> 32, pool.n_words)])
    for i in range(left, pool.end):
        bits = random_at(pool.key, pool.counter + i)
        choices[0] = below(bits >> 32, pool.n_words)
        choices[1] = pool.alias[2 * <size_t>choices[0] + 1]
        pool.words[i] = choices[<uint32_t>bits >= pool.alias[2 * <size_t>choices[0]]]
        if pool.spread > 1:
            pool.words[i] = pool.words[i] * pool.spread + below(mix(bits), pool.spread)
        prefetch(&pool.table.places[pool.words[i]])
    if pool.table.claiming:
        for i in range(left, pool.end):
            claim(&pool.table, pool.words[i])
        pull(&pool.table)
    for i in range(left, pool.end):
        pool.rows[i] = row_of(&pool.table, pool.words[i])
    pool.counter += pool.end


cdef void sample_negatives(Tile* tile, Negatives* pool, Targets targets) noexcept nogil:
    """Negative sampling. The inputs share their negatives, weighted so that the expected gradient is word2vec's."""
    cdef quad positives = same(0), weight, scale
    cdef float* lanes = <float*>&positives
    cdef int i, j, count
    cdef int32_t word
    pool.steps += 1
    for i in range(targets.size):
        if not targets.apart:
            add_output(tile, targets.rows[i], targets.weights[i], targets.weights[i])
        positives += targets.weights[i]
        pool.marks[targets.words[i] & (MARKS - 1)] = pool.steps
    if targets.apart:
        for i in range(targets.size // ROWS):
            j = i * ROWS
            weight = targets.weights[j] + targets.weights[j + 1] + targets.weights[j + 2] + targets.weights[j + 3]
            add_own_output(tile, targets.rows + j, weight, weight)

    cdef float most = max(max(lanes[0], lanes[1]), max(lanes[2], lanes[3]))
    count = max(<int>(most * pool.density + <float>0.5), pool.per_target)
    count += (count + tile.n_outputs) & 1
    cdef int used_up = <int>(count * pool.turnover + <float>0.99), needed = count + used_up + NEGATIVES_AHEAD
    if pool.start + needed > pool.end:
        draw_negatives(pool, needed)
    while pool.fetched < pool.start + needed:
        want(tile, pool.rows[pool.fetched])
        pool.fetched += 1

    scale = same(<float>pool.per_target / count)
    for i in range(pool.start, pool.start + count):
        word, weight = pool.words[i], positives
        if pool.marks[word & (MARKS - 1)] == pool.steps:
            for j in range(targets.size):
                if targets.words[j] == word:  # a word is never a negative for itself
                    weight -= targets.weights[j]
        add_output(tile, pool.rows[i], same(0), weight * scale)
    pool.start += used_up
    step(tile)
