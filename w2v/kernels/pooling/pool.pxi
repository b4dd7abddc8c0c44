# Pooling listed rows of any table: for embedding bags, sentence vectors, prediction and sparse products.

from libc.stdlib cimport free, malloc

cdef enum:
    POOL_AHEAD = 64     # rows on their way from memory; a quarter as many if they are wide
    POOL_BAGS = 32      # taken at a time

cdef struct Pooling:
    Bag bag
    int overlap
    bint greatest, mean
    const char* table
    Py_ssize_t n_rows, row_bytes, dim
    const void* ids
    bint wide
    Py_ssize_t n_ids
    int64_t padding
    const float* weights
    vec** rows          # scratch, for the ids of POOL_BAGS bags
    float* shares
    vec* narrow         # a row of less than one vector is pooled from a copy that is a whole one


cdef inline void pool_span(void* data, int first, int span) noexcept nogil:
    cdef Pooling* job = <Pooling*>data
    cdef vec folded[16]
    cdef int k, overlap = job.overlap if first + span == job.bag.width else 0
    cdef int ahead = POOL_AHEAD if job.dim <= 128 else POOL_AHEAD // 4
    if job.greatest:
        fold_rows(&job.bag, folded, first, span, overlap, False, True, ahead)
    else:
        fold_rows(&job.bag, folded, first, span, overlap, False, False, ahead)
    for k in range(span):
        vector_at(job.bag.pooled + first, k, span, overlap)[0] = folded[k] * splat(job.bag.scale_in)


cdef inline int64_t id_at(const Pooling* job, Py_ssize_t at) noexcept nogil:
    return (<const int64_t*>job.ids)[at] if job.wide else (<const int32_t*>job.ids)[at]


cdef bint list_rows(Pooling job, const int64_t* bounds, int count, Py_ssize_t* ends) noexcept nogil:
    """The rows of some bags, and a few more to fetch. False if an id is out of range."""
    cdef Py_ssize_t bag, at, size = 0
    cdef int64_t row
    for bag in range(count):
        for at in range(bounds[bag], bounds[bag + 1]):
            row = id_at(&job, at)
            prefetch(<const char*>job.ids + at * (8 if job.wide else 4) + 4096)
            if <uint64_t>row >= <uint64_t>job.n_rows and row != job.padding:
                return False
            job.rows[size] = <vec*>(<size_t>job.table + <size_t>row * job.row_bytes)
            if job.weights:
                job.shares[size] = job.weights[at]
            size += row != job.padding
        ends[bag] = size
    if job.dim < LANES:
        for at in range(size):
            job.narrow[1 + at] = splat(0)
            job.rows[at] = <vec*>memcpy(job.narrow + 1 + at, job.rows[at], 4 * job.dim)
    if size:
        for at in range(POOL_AHEAD):
            row = id_at(&job, min(bounds[count] + at, job.n_ids - 1))
            job.rows[size + at] = <vec*>(<size_t>job.table + <size_t>row * job.row_bytes)
    return True


cdef bint pool_bags(Pooling* job, const int64_t* bounds, int count, float* out) noexcept nogil:
    cdef Py_ssize_t ends[POOL_BAGS]
    cdef Py_ssize_t bag, start = 0, size
    if not list_rows(job[0], bounds, count, ends):
        return False
    for bag in range(count):
        size = job.bag.size = job.bag.skip = ends[bag] - start
        if size:
            job.bag.rows, job.bag.shares = job.rows + start, job.shares + start
            job.bag.scale_in = <float>1 / (size if job.mean else 1)
            job.bag.pooled = <vec*>out if job.dim >= LANES else job.narrow
            in_spans(pool_span, job, job.bag.width)
            if job.dim < LANES:
                memcpy(out, job.narrow, 4 * job.dim)
        else:
            memset(out, 0, 4 * job.dim)
        start, out = ends[bag], out + job.dim
    return True


cdef Py_ssize_t most_ids(const int64_t[::1] bounds, Py_ssize_t n_ids) except -1:
    cdef Py_ssize_t bag, most = 0
    for bag in range(bounds.shape[0] - 1):
        if not 0 <= bounds[bag] <= bounds[bag + 1] <= min(n_ids, bounds[bag] + 0x7FFFFF00):
            raise ValueError(f"offsets must rise from 0 to at most the number of ids, {n_ids}")
        most = max(most, bounds[bag + 1] - bounds[bag - bag % POOL_BAGS])
    return most


def pool(const float[:, :] table, ids, const int64_t[::1] bounds, const float[::1] weights, str mode, int64_t padding,
         float[:, ::1] out, int64_t[::1] tally, bint wait):
    """Pool the rows ids[bounds[i]:bounds[i + 1]] into out[i].

    The mode is sum, mean or max, which leave out the `padding` id.
    Threads share the work through `tally`: the bags taken, the bags done, and the times that an id was out of range.
    """
    cdef Py_ssize_t dim = out.shape[1], n = out.shape[0], first, count
    cdef Pooling job
    job.wide, job.n_ids, job.n_rows, job.dim, job.padding = ids.itemsize == 8, len(ids), table.shape[0], dim, padding
    cdef const int64_t[::1] wide_ids = ids if job.wide else None
    cdef const int32_t[::1] narrow_ids = None if job.wide else ids
    if table.shape[1] != dim or bounds.shape[0] != n + 1 or weights is not None and weights.shape[0] != job.n_ids:
        raise ValueError("the table, the bags and the result do not fit")
    if job.n_rows and dim > 1 and table.strides[1] != 4 or tally.shape[0] != 3:
        raise ValueError("the table's rows must be contiguous")
    job.ids = job.table = job.weights = NULL
    if job.n_ids:
        job.ids = <const void*>&wide_ids[0] if job.wide else <const void*>&narrow_ids[0]
        if weights is not None:
            job.weights = &weights[0]
    if job.n_rows * dim:
        job.table, job.row_bytes = <const char*>&table[0, 0], table.strides[0]
    job.greatest = mode == "max"
    job.mean = mode == "mean"
    job.bag.width = (dim + LANES - 1) // LANES
    job.overlap = job.bag.width * LANES - dim if dim >= LANES else 0
    count = most_ids(bounds, job.n_ids) + POOL_AHEAD + 1
    job.narrow = <vec*>malloc(count * (sizeof(vec*) + sizeof(float) + (dim < LANES) * sizeof(vec)))
    if not job.narrow:
        raise MemoryError("a bag is too large")
    job.rows = <vec**>(job.narrow + count * (dim < LANES))
    job.shares = <float*>(job.rows + count)
    with nogil:
        for first in range(count):
            job.shares[first] = 1
        first = fetch_add(&tally[0], POOL_BAGS)
        while first < n * (dim > 0):
            count = min(POOL_BAGS, n - first)
            if not pool_bags(&job, &bounds[first], count, &out[first, 0]):
                fetch_add(&tally[2], 1)
            fetch_add(&tally[1], count)
            first = fetch_add(&tally[0], POOL_BAGS)
        while wait and dim and load_acquire(&tally[1]) < n:
            give_way()
    free(job.narrow)
