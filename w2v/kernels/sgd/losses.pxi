# A loss turns the words that a tile's inputs should predict into output rows, targets and weights.

from w2v.kernels._bits cimport below, end_bit, id_of, lowest_bit, mix, random_at

cdef enum:
    DRAWS = 128             # negatives drawn at a time
    NEGATIVES_AHEAD = 6    # how many unused negatives are on their way from memory
    MARKS = 2048            # slots of the small hash tables that find a row listed twice
    MAX_TARGETS = 32        # words in one step
    MAX_NODES = 64          # tree nodes in one step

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

cdef struct Tree:
    Table table
    const int32_t* links    # for each word, then each node: 2 x parent node + the branch taken; -1 at the root
    int32_t n_words
    int32_t listed[MARKS]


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


cdef inline void want_path(Tile* tile, const Tree* tree, int32_t word) noexcept nogil:
    cdef int32_t link = tree.links[word]
    while link >= 2 * 256:  # the top of the tree is always in the cache
        want(tile, row_of(&tree.table, link >> 1))
        link = tree.links[tree.n_words + (link >> 1)]


cdef void claim_path(Tree* tree, int32_t word) noexcept nogil:
    cdef int32_t link = tree.links[word]
    while link >= 0 and tree.table.places[link >> 1] < 0:
        claim(&tree.table, link >> 1)
        link = tree.links[tree.n_words + (link >> 1)]


cdef inline void list_paths_apart(Tile* tile, Tree* tree, Targets targets, vec* spare_row) noexcept nogil:
    """Each output is one level of all the paths, counted from their words."""
    cdef int32_t links[ROWS]
    cdef vec* rows[ROWS]
    cdef float branches[ROWS]
    cdef float going[ROWS]
    cdef int r
    for r in range(ROWS):
        links[r] = tree.links[targets.words[r]] if (<float*>&targets.weights[r])[r] else -1
    while (links[0] & links[1] & links[2] & links[3]) >= 0:
        for r in range(ROWS):
            rows[r], going[r], branches[r] = spare_row, 0, 0
            if links[r] >= 0:
                rows[r], going[r], branches[r] = row_of(&tree.table, links[r] >> 1), 1, links[r] & 1
                links[r] = tree.links[tree.n_words + (links[r] >> 1)]
        if tile.n_outputs == MAX_NODES:
            step(tile)
        add_own_output(tile, rows, make_quad(branches[0], branches[1], branches[2], branches[3]),
                       make_quad(going[0], going[1], going[2], going[3]))


cdef inline void list_paths(Tile* tile, Tree* tree, Targets targets) noexcept nogil:
    """A node on several paths is listed once, with their weights added up."""
    cdef int i, at
    cdef int32_t link, node
    cdef quad weight, target
    cdef vec* row
    for i in range(targets.size):
        weight, link = targets.weights[i], tree.links[targets.words[i]]
        while link >= 0:
            node, target = link >> 1, weight * same(link & 1)
            row, at = row_of(&tree.table, node), tree.listed[node & (MARKS - 1)]
            if at < tile.n_outputs and tile.outputs[at] == row:
                tile.target[at] += target
                tile.weight[at] += weight
            else:
                if tile.n_outputs == MAX_NODES:
                    step(tile)
                tree.listed[node & (MARKS - 1)] = tile.n_outputs
                add_output(tile, row, target, weight)
            link = tree.links[tree.n_words + node]


cdef void follow_paths(Tile* tile, Tree* tree, Targets targets, vec* spare_row) noexcept nogil:
    """Hierarchical softmax."""
    if targets.apart:
        list_paths_apart(tile, tree, targets, spare_row)
    else:
        list_paths(tile, tree, targets)
    if tile.n_outputs % 2:
        add_output(tile, spare_row, same(0), same(0))
    step(tile)
