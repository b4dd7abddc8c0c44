# Compatibility quirk: the order in which fastText gives labels that are equally likely.
#
# It ranks the rounded logarithms of the probabilities in one of the C++ library's heaps, with the worst first. Which
# of two equal labels comes out first follows from how that heap moves its entries, so these functions move them alike.

cdef double SAME_LOGARITHM = 1 - 2e-6  # probabilities with a ratio under this have logarithms that differ as floats


cdef inline bint may_tie(const float* falling, Py_ssize_t size, double bonus) noexcept nogil:
    """Whether two neighbours are so close that fastText may take them for equal."""
    cdef Py_ssize_t i
    for i in range(1, size):
        if falling[i] + bonus >= (falling[i - 1] + bonus) * SAME_LOGARITHM:
            return True
    return False


cdef inline void rise(Ranking* heap, Py_ssize_t hole, float score, int64_t label) noexcept nogil:
    """Put an entry into the hole, or above it if it is worse than the entries there."""
    cdef Py_ssize_t parent
    while hole > 0:
        parent = (hole - 1) // 2
        if not heap.best[parent] > score:
            break
        heap.best[hole] = heap.best[parent]
        heap.best_labels[hole] = heap.best_labels[parent]
        hole = parent
    heap.best[hole] = score
    heap.best_labels[hole] = label


cdef void move_worst_to(Ranking* heap, Py_ssize_t last) noexcept nogil:
    """The hole that the worst leaves sinks to the bottom, and the entry that was last rises from there."""
    cdef float score = heap.best[last]
    cdef int64_t label = heap.best_labels[last]
    cdef Py_ssize_t hole = 0
    cdef Py_ssize_t child = 1
    heap.best[last] = heap.best[0]
    heap.best_labels[last] = heap.best_labels[0]
    while child < last:
        if child + 1 < last and not heap.best[child + 1] > heap.best[child]:
            child += 1
        heap.best[hole] = heap.best[child]
        heap.best_labels[hole] = heap.best_labels[child]
        hole = child
        child = 2 * child + 1
    rise(heap, hole, score, label)


cdef Py_ssize_t rank_as_fasttext(Ranking* heap, const int64_t* order, Py_ssize_t n_labels, Py_ssize_t k, float least,
                                 double bonus) noexcept nogil:
    """Leave the k likeliest labels and their probabilities in the heap, from the best. Return how many there are."""
    cdef Py_ssize_t size = 0
    cdef Py_ssize_t i
    cdef float probability, score
    cdef double hopeless = 0  # a probability under this is worse than a full heap's worst, and needs no logarithm
    for i in range(n_labels):
        probability = heap.probabilities[order[i]]
        if not probability >= least or probability + bonus < hopeless:
            continue
        score = log(probability + bonus)
        if size == k and score < heap.best[0]:
            continue
        rise(heap, size, score, order[i])
        if size == k:
            move_worst_to(heap, size)
            hopeless = (heap.probabilities[heap.best_labels[0]] + bonus) * SAME_LOGARITHM
        else:
            size += 1
    for i in range(size - 1, 0, -1):
        move_worst_to(heap, i)
    for i in range(size):
        heap.best[i] = heap.probabilities[heap.best_labels[i]]
    return size
