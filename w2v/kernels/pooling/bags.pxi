# Pooling rows, and scattering the change of a pooled row.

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
                           bint greatest, int ahead) noexcept nogil:
    """The weighted sum, or the greatest, of `span` vectors of the bag's rows. Fetches the row `ahead`, if not 0."""
    cdef vec share, value
    cdef vec* row
    cdef int i, at, k
    for k in range(span):
        folded[k] = vector_at(bag.rows[0] + first, k, span, overlap)[0] if greatest else splat(0)
    for i in range(bag.size):
        at = i + (i >= bag.skip)
        row, share = from_offset(bag.rows[at], first), splat(bag.shares[at])
        if ahead:
            prefetch(<float*>(bag.rows[at + ahead] + first + span) - overlap - 1)
        for k in range(span):
            if ahead:
                prefetch(bag.rows[at + ahead] + first + k)
            value = vector_at(row, k, span, overlap)[0]
            if factored:
                value *= bag.factors[at][first + k]
            folded[k] = greater(folded[k], value) if greatest else folded[k] + share * value


cdef inline void compose_rows(Bag* bag, int first, int span, bint factored) noexcept nogil:
    cdef vec sums[16]
    fold_rows(bag, sums, first, span, 0, factored, False, 0)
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


cdef void compose_any(Bag* bag) noexcept nogil:
    if bag.factors:
        in_spans(compose_factored_span, bag, bag.width)
    else:
        in_spans(compose_span, bag, bag.width)


cdef void scatter_any(Bag* bag) noexcept nogil:
    if bag.factors:
        in_spans(scatter_factored_span, bag, bag.width)
    else:
        in_spans(scatter_span, bag, bag.width)


cdef inline bint is_usual(const Bag* bag) noexcept nogil:
    """A bag of a few rows costs little more than a call, so the usual kind is done in place."""
    return DEFAULT_WIDTH <= 13 and bag.width == DEFAULT_WIDTH and not bag.factors


cdef inline void compose(Bag* bag) noexcept nogil:
    if is_usual(bag):
        compose_rows(bag, 0, DEFAULT_WIDTH, False)
    else:
        compose_any(bag)


cdef inline void scatter(Bag* bag) noexcept nogil:
    if is_usual(bag):
        scatter_rows(bag[0], 0, DEFAULT_WIDTH, False)
    else:
        scatter_any(bag)
