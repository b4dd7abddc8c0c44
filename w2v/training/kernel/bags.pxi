# Pooling rows: for training, and for `pool`, which serves embedding bags, sentence vectors and prediction.

from libc.stdlib cimport free, malloc

cdef enum:
    POOL_AHEAD = 12

# Some rows and the scratch row that stands in for them: compose it, train it, then scatter its change.
cdef struct Bag:
    vec** rows
    const float* shares     # how often each row counts when composing
    const float* locks      # how much of the change each row takes
    int size
    int skip                # a gap at this index of the arrays; `size` if there is none
    float scale_in
    float scale_out
    vec* pooled             # followed by a copy of it as composed
    int width
    vec** factors           # NULL, or for each row a learned row that multiplies it
    float factor_rate       # their learning rate, relative to the rows'


cdef inline vec* vector_at(vec* row, int k, int span, int overlap) noexcept nogil:
    """An unpadded row's last vector is moved back by `overlap` floats, to end where the row does."""
    return <vec*>(<float*>(row + k) - overlap) if k == span - 1 else row + k


cdef inline void fold_rows(Bag* bag, vec* folded, int first, int span, int overlap, bint factored,
                           bint greatest) noexcept nogil:
    """The weighted sum, or the greatest, of `span` vectors of the bag's rows."""
    cdef vec share, value
    cdef vec* row
    cdef int i, at, k
    for k in range(span):
        folded[k] = vector_at(bag.rows[0] + first, k, span, overlap)[0] if greatest else splat(0)
    for i in range(bag.size):
        at = i + (i >= bag.skip)
        row, share = from_offset(bag.rows[at], first), splat(bag.shares[at])
        for k in range(span):
            value = vector_at(row, k, span, overlap)[0]
            if factored:
                value *= bag.factors[at][first + k]
            folded[k] = greater(folded[k], value) if greatest else folded[k] + share * value


cdef inline void compose_rows(Bag* bag, int first, int span, bint factored) noexcept nogil:
    cdef vec sums[16]
    fold_rows(bag, sums, first, span, 0, factored, False)
    cdef vec* row = from_offset(bag.pooled, first)
    cdef vec scale = splat(bag.scale_in)
    cdef int k, width = bag.width
    for k in range(span):
        row[k] = row[width + k] = sums[k] * scale


cdef inline void scatter_rows(Bag bag, int first, int span, bint factored) noexcept nogil:
    cdef vec change[16]
    cdef vec lock, share, value
    cdef vec* row = from_offset(bag.pooled, first)
    cdef vec* factors
    cdef int i, at, k
    for k in range(span):
        change[k] = row[k] - row[bag.width + k]
    for i in range(bag.size):
        at = i + (i >= bag.skip)
        row, lock = from_offset(bag.rows[at], first), splat(bag.scale_out * bag.locks[at])
        if factored:
            factors, share = from_offset(bag.factors[at], first), splat(bag.factor_rate * bag.scale_in * bag.shares[at])
            for k in range(span):
                value = row[k]
                row[k] = value + lock * (change[k] * factors[k])
                factors[k] += share * (change[k] * value)
        else:
            for k in range(span):
                row[k] += lock * change[k]


cdef inline void compose_span(void* bag, int first, int span) noexcept nogil:
    compose_rows(<Bag*>bag, first, span, False)


cdef inline void compose_factored_span(void* bag, int first, int span) noexcept nogil:
    compose_rows(<Bag*>bag, first, span, True)


cdef inline void scatter_span(void* bag, int first, int span) noexcept nogil:
    scatter_rows((<Bag*>bag)[0], first, span, False)


cdef inline void scatter_factored_span(void* bag, int first, int span) noexcept nogil:
    scatter_rows((<Bag*>bag)[0], first, span, True)


cdef void compose(Bag* bag) noexcept nogil:
    if bag.factors:
        in_spans(compose_factored_span, bag, bag.width)
    else:
        in_spans(compose_span, bag, bag.width)


cdef void scatter(Bag* bag) noexcept nogil:
    if bag.factors:
        in_spans(scatter_factored_span, bag, bag.width)
    else:
        in_spans(scatter_span, bag, bag.width)


cdef struct Pooling:
    Bag bag
    int overlap
    bint greatest


cdef inline int64_t id_at(const void* ids, bint wide, Py_ssize_t at) noexcept nogil:
    return (<const int64_t*>ids)[at] if wide else (<const int32_t*>ids)[at]


cdef inline void pool_span(void* data, int first, int span) noexcept nogil:
    cdef Pooling* job = <Pooling*>data
    cdef vec folded[16]
    cdef int k, overlap = job.overlap if first + span == job.bag.width else 0
    if job.greatest:
        fold_rows(&job.bag, folded, first, span, overlap, False, True)
    else:
        fold_rows(&job.bag, folded, first, span, overlap, False, False)
    for k in range(span):
        vector_at(job.bag.pooled + first, k, span, overlap)[0] = folded[k] * splat(job.bag.scale_in)


cdef void pool_bag(Pooling* job) noexcept nogil:
    in_spans(pool_span, job, job.bag.width)


def pool(const float[:, :] table, ids, const int64_t[::1] bounds, const float[::1] weights, str mode, int64_t padding,
         float[:, ::1] out):
    """Pool the rows ids[bounds[i]:bounds[i + 1]] into out[i]. Returns the place of an id that is out of range, or -1.

    The mode is sum, mean or max, which leave out the `padding` id; or "mean of all", in which it counts as zeros.
    """
    cdef Py_ssize_t dim = out.shape[1], n_rows = table.shape[0], longest = 0, at, bag, bad = -1
    cdef Py_ssize_t row_bytes = table.strides[0], n_ids = len(ids)
    cdef bint wide = ids.itemsize == 8
    cdef const int64_t[::1] wide_ids = ids if wide else None
    cdef const int32_t[::1] narrow_ids = None if wide else ids
    cdef const void* numbers = NULL
    cdef int64_t row
    if n_ids:
        numbers = <const void*>&wide_ids[0] if wide else <const void*>&narrow_ids[0]
    cdef const char* start = <const char*>&table[0, 0] if n_rows else NULL
    cdef bint mean = mode == "mean", of_all = mode == "mean of all", weighted = weights is not None
    cdef bint far = n_rows * dim > 1 << 17
    if table.shape[1] != dim or bounds.shape[0] != out.shape[0] + 1 or weighted and weights.shape[0] != n_ids:
        raise ValueError("the table, the bags and the result do not fit")
    if n_rows and dim > 1 and table.strides[1] != 4:
        raise ValueError("the table's rows must be contiguous")
    for bag in range(out.shape[0]):
        if not 0 <= bounds[bag] <= bounds[bag + 1] <= min(n_ids, bounds[bag] + 0x7FFFFFFF):
            raise ValueError(f"offsets must rise from 0 to at most the number of ids, {n_ids}")
        longest = max(longest, bounds[bag + 1] - bounds[bag])
    # A row of less than one vector is pooled from a copy that is a whole one.
    cdef vec* narrow = <vec*>malloc((1 + longest) * (sizeof(vec*) + sizeof(float) + (dim < LANES) * sizeof(vec)))
    if not narrow:
        raise MemoryError("a bag is too large")
    cdef vec** rows = <vec**>(narrow + (1 + longest) * (dim < LANES))
    cdef float* shares = <float*>(rows + longest)
    cdef int size, width = (dim + LANES - 1) // LANES
    cdef Pooling job = Pooling(Bag(rows, shares, NULL, 0, 0, 1, 1, NULL, width, NULL, 0),
                               width * LANES - dim if dim >= LANES else 0, mode == "max")
    with nogil:
        for bag in range(out.shape[0] if dim else 0):
            size = 0
            for at in range(bounds[bag], bounds[bag + 1]):
                if far:
                    fetch(<vec*>(start + <size_t>id_at(numbers, wide, min(at + POOL_AHEAD, n_ids - 1)) * row_bytes), width)
                row = id_at(numbers, wide, at)
                if row != padding:
                    if not 0 <= row < n_rows:
                        bad = at
                        break
                    rows[size], shares[size] = <vec*>(start + row * row_bytes), weights[at] if weighted else 1
                    size += 1
            if bad >= 0:
                break
            if not size:
                memset(&out[bag, 0], 0, 4 * dim)
                continue
            job.bag.size = job.bag.skip = size
            job.bag.scale_in = <float>1 / (bounds[bag + 1] - bounds[bag] if of_all else size if mean else 1)
            job.bag.pooled = <vec*>&out[bag, 0] if dim >= LANES else narrow + size
            for at in range(size if dim < LANES else 0):
                narrow[at] = splat(0)
                rows[at] = <vec*>memcpy(narrow + at, rows[at], 4 * dim)
            pool_bag(&job)
            if dim < LANES:
                memcpy(&out[bag, 0], narrow + size, 4 * dim)
    free(narrow)
    return bad
