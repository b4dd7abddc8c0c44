# Where rows live, and how they are pooled.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove, memset

cdef enum:
    MERGE_AHEAD = 4

# A weight matrix as one worker sees it: the most used rows are private replicas, the rest are shared without locks.
cdef struct Table:
    vec* homes[2]               # the replicas, then the shared rows
    vec* merged                 # each replica as it was after its last merge
    const int32_t* places       # for each row: its replica's number, or ~row
    const int32_t* hot_rows     # for each replica: its row
    const int32_t* due          # due[level] replicas are merged after every 2^level chunks
    const float* locks          # NULL, or for each row the share of its change that it takes
    int n_hot
    int width


cdef inline vec* row_at(const Table* table, int32_t place) noexcept nogil:
    return table.homes[place < 0] + <Py_ssize_t>(place ^ (place >> 31)) * table.width


cdef inline vec* row_of(const Table* table, Py_ssize_t row) noexcept nogil:
    return row_at(table, table.places[row])


cdef inline vec* shared_row(const Table* table, Py_ssize_t replica) noexcept nogil:
    return table.homes[1] + <Py_ssize_t>table.hot_rows[replica] * table.width


cdef void pull(Table* table) noexcept nogil:
    cdef Py_ssize_t replica, width = table.width
    for replica in range(table.n_hot):
        memcpy(table.homes[0] + replica * width, shared_row(table, replica), width * sizeof(vec))
    if table.n_hot:
        memcpy(table.merged, table.homes[0], table.n_hot * width * sizeof(vec))


cdef void merge(Table* table, int count) noexcept nogil:
    """Publish the changes to the first `count` replicas, and take in those of the other worker."""
    cdef vec* own = table.homes[0]
    cdef vec* merged = table.merged
    cdef vec* shared
    cdef int replica, k, width = table.width
    for replica in range(count):
        fetch(shared_row(table, min(replica + MERGE_AHEAD, count - 1)), width)
        shared = shared_row(table, replica)
        for k in range(width):
            shared[k] = merged[k] = own[k] = shared[k] + (own[k] - merged[k])
        own += width
        merged += width


# Some rows and the scratch row that stands in for them: compose it, train it, then scatter its change.
cdef struct Bag:
    vec** rows
    const float* shares     # how often each row counts when composing
    const float* locks      # how much of the change each row takes
    int size
    int skip                # a gap at this index of the three arrays; `size` if there is none
    float scale_in
    float scale_out
    vec* pooled             # followed by a copy of it as composed
    int width


cdef inline void compose_span(void* data, int first, int span) noexcept nogil:
    cdef Bag* bag = <Bag*>data
    cdef vec sums[16]
    cdef vec share
    cdef vec* row
    cdef int i, at, k
    for k in range(span):
        sums[k] = splat(0)
    for i in range(bag.size):
        at = i + (i >= bag.skip)
        row, share = from_offset(bag.rows[at], first), splat(bag.shares[at])
        for k in range(span):
            sums[k] += share * row[k]
    row, share, at = from_offset(bag.pooled, first), splat(bag.scale_in), bag.width
    for k in range(span):
        row[k] = row[at + k] = sums[k] * share


cdef inline void scatter_span(void* data, int first, int span) noexcept nogil:
    cdef Bag bag = (<Bag*>data)[0]
    cdef vec change[16]
    cdef vec lock
    cdef vec* row = from_offset(bag.pooled, first)
    cdef int i, at, k
    for k in range(span):
        change[k] = row[k] - row[bag.width + k]
    for i in range(bag.size):
        at = i + (i >= bag.skip)
        row, lock = from_offset(bag.rows[at], first), splat(bag.scale_out * bag.locks[at])
        for k in range(span):
            row[k] += lock * change[k]


cdef void compose(Bag* bag) noexcept nogil:
    in_spans(compose_span, bag, bag.width)


cdef void scatter(Bag* bag) noexcept nogil:
    in_spans(scatter_span, bag, bag.width)
