# Exact cosines in one pass over unpadded rows. Norms are never stored, so they can never be stale.

cdef enum:
    FLOATS_AHEAD = 2048


cdef inline void block_cosines(const float** rows, const float* query, const float* tail, const float* tail_mask,
                               Py_ssize_t dim, float* out) noexcept nogil:
    """LANES rows. Their last, partial vector is read to the row's end, overlapping the one before, and masked."""
    cdef vec dots[LANES]
    cdef vec squares[LANES]
    cdef vec some_dots[ROWS]
    cdef vec some_squares[ROWS]
    cdef vec dot, square, x
    cdef Py_ssize_t group, r, k
    for group in range(LANES // ROWS):
        for r in range(ROWS):
            prefetch(rows[r] + dim - LANES + FLOATS_AHEAD)
            x = (<vec*>(rows[r] + dim - LANES))[0]
            some_dots[r], some_squares[r] = x * (<vec*>tail)[0], x * x * (<vec*>tail_mask)[0]
        for k in range((dim - 1) // LANES):
            for r in range(ROWS):
                prefetch(rows[r] + k * LANES + FLOATS_AHEAD)
                x = in_register((<vec*>rows[r])[k])
                some_dots[r] += x * (<vec*>query)[k]
                some_squares[r] += x * x
        for r in range(ROWS):
            dots[group * ROWS + r], squares[group * ROWS + r] = some_dots[r], some_squares[r]
        rows += ROWS
    dot, square = totals(dots), greater(totals(squares), splat(1e-37))
    for r in range(LANES):
        out[r] = (<float*>&dot)[r] / sqrtf((<float*>&square)[r])


def cosines(const float[:, ::1] rows, const float[::1] unit_query, float[::1] out):
    """The dimension must be at least `lanes`. A row of zeros scores 0."""
    cdef Py_ssize_t n = rows.shape[0], dim = rows.shape[1], block, r
    cdef const float* block_rows[LANES]
    cdef float tail[LANES]
    cdef float tail_mask[LANES]
    cdef float found[LANES]
    if dim < LANES or unit_query.shape[0] != dim or out.shape[0] != n:
        raise ValueError("the shapes of the rows, the query and the result do not fit")
    for r in range(LANES):
        tail_mask[r] = dim - LANES + r >= (dim - 1) // LANES * LANES
        tail[r] = tail_mask[r] * unit_query[dim - LANES + r]
    with nogil:
        for block in range((n + LANES - 1) // LANES):
            for r in range(LANES):
                block_rows[r] = &rows[min(block * LANES + r, n - 1), 0]
            block_cosines(block_rows, &unit_query[0], tail, tail_mask, dim, found)
            memcpy(&out[block * LANES], found, 4 * min(LANES, n - block * LANES))
