# Many queries against many rows. Scores are tested while still in registers, and nearly all are never stored.

from libc.math cimport INFINITY

from w2v.kernels._heaps cimport replace_worst

cdef enum:
    QUERIES = 6
    WIDE = REGISTERS // 8
    PANEL = WIDE * LANES

# For each query, `size` scores and their rows, with the worst first.
cdef struct Heaps:
    float* scores
    int64_t* rows
    Py_ssize_t size
    int64_t first       # the number of the first row that is offered to them


cdef inline void offer_score(Heaps* heaps, Py_ssize_t query, float score, Py_ssize_t row) noexcept nogil:
    if score > heaps.scores[query * heaps.size]:
        replace_worst(heaps.scores + query * heaps.size, heaps.rows + query * heaps.size, heaps.size, score,
                      heaps.first + row)


cdef void fill_panel(float* panel, const float* rows, Py_ssize_t count, Py_ssize_t dim) noexcept nogil:
    """The rows as columns of length 1."""
    cdef Py_ssize_t r, k
    cdef vec squares[WIDE]
    cdef vec* columns = <vec*>panel
    for r in range(PANEL):
        for k in range(dim):
            panel[k * PANEL + r] = rows[min(r, count - 1) * dim + k]
    for r in range(WIDE):
        squares[r] = splat(1e-37)
        for k in range(dim):
            squares[r] += columns[k * WIDE + r] * columns[k * WIDE + r]
    for r in range(PANEL):
        (<float*>squares)[r] = 1 / sqrtf((<float*>squares)[r])
    for k in range(dim * WIDE):
        columns[k] *= squares[k % WIDE]


cdef inline void score_panel(vec* scores, const vec* panel, const float** queries, Py_ssize_t dim) noexcept nogil:
    cdef vec sums[QUERIES * WIDE]
    cdef vec values[WIDE]
    cdef vec factor
    cdef Py_ssize_t k, q, w
    for q in range(QUERIES * WIDE):
        sums[q] = splat(0)
    for k in range(dim):
        for w in range(WIDE):
            values[w] = in_register(panel[k * WIDE + w])
        for q in range(QUERIES):
            factor = in_register(splat(queries[q][k]))
            for w in range(WIDE):
                sums[q * WIDE + w] += factor * values[w]
    for q in range(QUERIES * WIDE):
        scores[q] = sums[q]


cdef inline vec lead(const vec* scores, const vec* bars, float bar) noexcept nogil:
    """Over 0 in each lane where a score passes its column's bar or the query's."""
    cdef vec most = splat(0)
    cdef int w
    for w in range(WIDE):
        most = greater(scores[w] - lesser(bars[w], splat(bar)), most)
    return most


cdef void scan_panel(const float* panel, Py_ssize_t start, Py_ssize_t count, const float* queries, Py_ssize_t n,
                     Py_ssize_t dim, Heaps* heaps, Heaps* mirror) noexcept nogil:
    cdef vec scores[QUERIES * WIDE]
    cdef vec bars[WIDE]
    cdef vec leads[QUERIES]
    cdef vec total
    cdef const float* group[QUERIES]
    cdef Py_ssize_t block, first, q, r
    for r in range(PANEL):
        (<float*>bars)[r] = mirror.scores[(start + r) * mirror.size] if mirror.size and r < count else INFINITY
    for block in range((n + QUERIES - 1) // QUERIES):
        first, total = block * QUERIES, splat(0)
        for q in range(QUERIES):
            group[q] = queries + min(first + q, n - 1) * dim
        score_panel(scores, <const vec*>panel, group, dim)
        for q in range(QUERIES):
            leads[q] = lead(scores + q * WIDE, bars, heaps.scores[min(first + q, n - 1) * heaps.size])
            total += leads[q]
        if lane_sum(total):
            for q in range(min(QUERIES, n - first)):
                if lane_sum(leads[q]):
                    for r in range(count):
                        offer_score(heaps, first + q, (<float*>scores)[q * PANEL + r], start + r)
                        if (<float*>scores)[q * PANEL + r] > (<float*>bars)[r]:
                            offer_score(mirror, start + r, (<float*>scores)[q * PANEL + r], first + q)
                            (<float*>bars)[r] = mirror.scores[(start + r) * mirror.size]


cdef Heaps read_heaps(tuple given, Py_ssize_t queries) except *:
    cdef float[:, ::1] scores = given[0]
    cdef int64_t[:, ::1] rows = given[1]
    if np.shape(scores) != np.shape(rows) or scores.shape[0] != queries or not queries * scores.shape[1]:
        raise ValueError("each query needs one heap")
    return Heaps(&scores[0, 0], &rows[0, 0], scores.shape[1], given[2])


def offer_cosines(const float[:, ::1] unit_queries, const float[:, ::1] rows, tuple best, tuple mirrored=None):
    """`best` is the queries' heaps of scores and rows, and the first row's number. `mirrored` is the reverse."""
    cdef Py_ssize_t i, n = rows.shape[0], dim = rows.shape[1], count
    cdef Heaps heaps = read_heaps(best, unit_queries.shape[0])
    cdef Heaps mirror = read_heaps(mirrored, n) if mirrored else Heaps(NULL, NULL, 0, 0)
    if unit_queries.shape[1] != dim or not dim:
        raise ValueError(f"the queries have {unit_queries.shape[1]} dimensions, but the vectors have {dim}")
    cdef float[::1] panel = aligned_zeros(PANEL * dim, np.float32)
    with nogil:
        for i in range((n + PANEL - 1) // PANEL):
            count = min(PANEL, n - i * PANEL)
            fill_panel(&panel[0], &rows[i * PANEL, 0], count, dim)
            scan_panel(&panel[0], i * PANEL, count, &unit_queries[0, 0], unit_queries.shape[0], dim, &heaps, &mirror)
