# Hierarchical softmax: a word's outputs are the nodes on its path through the Huffman tree.

cdef enum:
    MAX_NODES = 96          # a step takes no further path once it has this many nodes
    TOP_LEVELS = 11         # of the tree, which are always in the cache
    CODE_BITS = 64
    NUMBER_MASK = MAX_TARGETS - 1


cdef struct Tree:
    Table table
    const int64_t* starts   # word w's path, from the root to its leaf, is links[starts[w]:starts[w + 1]]
    const int32_t* links    # 2 x a node + the branch taken there
    const uint64_t* codes   # for each word, its first branches, from the highest bit


cdef inline void want_path(Tile* tile, const Tree* tree, const int32_t* words) noexcept nogil:
    """The nodes of words[0], and for later calls the path of words[AHEAD] and the bounds of one after it."""
    cdef int64_t i
    for i in range(tree.starts[words[0]] + TOP_LEVELS, tree.starts[words[0] + 1]):
        want(tile, row_of(&tree.table, tree.links[i] >> 1))
    prefetch(tree.links + tree.starts[words[AHEAD]])
    prefetch(tree.links + tree.starts[words[AHEAD] + 1] - 1)
    prefetch(&tree.codes[words[AHEAD]])
    prefetch(&tree.starts[words[2 * AHEAD]])


cdef void claim_path(Tree* tree, int32_t word) noexcept nogil:
    cdef int64_t i
    for i in range(tree.starts[word + 1] - 1, tree.starts[word] - 1, -1):
        if not claim(&tree.table, tree.links[i] >> 1):
            break


cdef inline void list_paths_apart(Tile* tile, const Tree* tree, Targets targets, vec* spare_row) noexcept nogil:
    """Each output is one level of all the paths."""
    cdef Table table = tree.table
    cdef vec** own = tile.own
    cdef float* target = <float*>tile.target
    cdef const int32_t* path
    cdef Py_ssize_t r, level, deepest = 0
    for r in range(ROWS):
        tile.own_counts[r] = tree.starts[targets.words[r] + 1] - tree.starts[targets.words[r]]
        if not (<float*>&targets.weights[r])[r]:
            tile.own_counts[r] = 0
        deepest = max(deepest, tile.own_counts[r])
    deepest += -deepest & (BLOCK - 1)
    cdef quad depths = make_quad(tile.own_counts[0], tile.own_counts[1], tile.own_counts[2], tile.own_counts[3])
    for level in range(deepest):
        for r in range(ROWS):
            own[level * ROWS + r] = spare_row
        tile.target[level], tile.weight[level] = same(0), between(level + 1, same(0), depths)
    for r in range(ROWS):
        path = tree.links + tree.starts[targets.words[r]]
        for level in range(tile.own_counts[r]):
            own[level * ROWS + r] = row_of(&table, path[level] >> 1)
            target[level * ROWS + r] = path[level] & 1
    tile.n_outputs = tile.n_own = deepest


cdef inline void finish_paths(Tile* tile, int n_nodes, vec* spare_row) noexcept nogil:
    tile.n_outputs = n_nodes
    if n_nodes % 2:
        add_output(tile, spare_row, same(0), same(0))
    step(tile)


cdef inline void follow_shared_paths(Tile* tile, const Tree* tree, Targets targets, vec* spare_row) noexcept nogil:
    """A node on several paths is listed once, with their weights added up.

    Paths share nodes only from the root down, as far as their codes agree.
    """
    cdef Table table = tree.table
    cdef vec** outputs = tile.outputs
    cdef quad* target = tile.target
    cdef quad* weight = tile.weight
    cdef uint64_t codes[MAX_TARGETS]
    cdef uint8_t listed_at[MAX_TARGETS][CODE_BITS]  # for each path and level, the node's place among the outputs
    cdef quad by_branch[2]
    cdef const int32_t* path
    cdef uint64_t nearest
    cdef Py_ssize_t i, j, level, depth, n_shared, at, first = 0, n_nodes = 0
    by_branch[0] = same(0)
    for i in range(targets.size):
        if n_nodes >= MAX_NODES:
            finish_paths(tile, n_nodes, spare_row)
            first, n_nodes = i, 0
        by_branch[1], codes[i] = targets.weights[i], tree.codes[targets.words[i]]
        path = tree.links + tree.starts[targets.words[i]]
        depth = tree.starts[targets.words[i] + 1] - tree.starts[targets.words[i]]

        n_shared = 0
        if i > first:
            # Find the earlier path with the longest common start. Its number rides in the lowest of the bits in which
            # the codes differ, so that one `min` finds both. Paths that agree on k branches share k + 1 nodes.
            nearest = ~<uint64_t>0
            for j in range(first, i):
                nearest = min(nearest, (codes[i] ^ codes[j]) & ~<uint64_t>NUMBER_MASK | j)
            n_shared = min(depth, leading_zeros(nearest | (NUMBER_MASK + 1)) + 1)
            for level in range(n_shared):
                at = listed_at[i][level] = listed_at[nearest & NUMBER_MASK][level]
                target[at] += by_branch[path[level] & 1]
                weight[at] += by_branch[1]
        for level in range(n_shared, depth):
            listed_at[i][min(level, CODE_BITS - 1)] = n_nodes
            outputs[n_nodes] = row_of(&table, path[level] >> 1)
            target[n_nodes], weight[n_nodes] = by_branch[path[level] & 1], by_branch[1]
            n_nodes += 1
    finish_paths(tile, n_nodes, spare_row)


cdef void follow_paths(Tile* tile, const Tree* tree, Targets targets, vec* spare_row) noexcept nogil:
    if targets.apart:
        list_paths_apart(tile, tree, targets, spare_row)
        tile.only_own = True
        step(tile)
        tile.only_own = False
    else:
        follow_shared_paths(tile, tree, targets, spare_row)
