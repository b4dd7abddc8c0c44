# Where rows live: in the shared matrix, or in a worker's replica whose change is merged into it.

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove, memset

cdef enum:
    MERGE_AHEAD = 8

# A weight matrix as one worker sees it. Workers have replicas of the most used rows, and share the rest without
# locks. For a result that timing cannot change, they claim a replica of each other row that they use, for one round.
#
# The shared rows are the user's own array, so they lie `dim` floats apart, and whole vectors would run past the end of
# the last few. While the workers run, those lie in a copy that has room after it. Replicas are whole vectors apart.
cdef struct Table:
    vec mask                    # as in a Tile
    vec* replicas
    size_t array, end_copy      # the address that row 0 has in the array, and would have in the copy of its end
    size_t stride               # the bytes from one row to the next in both
    size_t replica_stride
    int32_t end_place           # the place of the first row in that copy
    int32_t* places             # for each row: its replica's number, or ~row
    int32_t* hot_rows           # for each replica: its row
    const float* locks          # NULL, or for each row the share of its change that it takes
    int n_hot, n_pulled
    int n_lasting               # the first replicas, which are not claimed but kept for the whole run
    bint claiming
    int width, dim
    const int32_t* due          # due[level] replicas are merged after every 2^level rounds
    float agreement             # how many workers' changes count, where they all agree
    # Running freely:
    int n_averaged              # the first replicas, which publish half of their change
    int n_steadied              # the first replicas, whose swings are stilled
    vec* merged                 # each replica as it was after its last merge; NULL for a worker that is alone
    vec* earlier                # the change that it then had, for the first `n_steadied`


cdef inline vec* row_at(const Table* table, int32_t place) noexcept nogil:
    cdef size_t among_replicas = <size_t>table.replicas + <size_t>place * table.replica_stride
    cdef size_t in_array = table.array + <size_t>~place * table.stride
    if seldom(place <= table.end_place):
        return <vec*>(table.end_copy + <size_t>~place * table.stride)
    return <vec*>(among_replicas ^ (among_replicas ^ in_array) & <size_t>(place >> 31))  # no branch could foresee it


cdef inline vec* row_of(const Table* table, Py_ssize_t row) noexcept nogil:
    return row_at(table, table.places[row])


cdef inline vec* shared_row(const Table* table, Py_ssize_t replica) noexcept nogil:
    return row_at(table, ~table.hot_rows[replica])


cdef inline void copy_row(vec* target, const vec* source, int width) noexcept nogil:
    cdef int k
    for k in range(width):
        target[k] = in_register(source[k])


cdef inline void store_row(vec* target, const vec* source, const Table* table) noexcept nogil:
    """Write a shared row and nothing past it, since another thread may be writing the next."""
    cdef Py_ssize_t last = table.dim - LANES
    if last < 0:
        memcpy(target, source, table.dim * sizeof(float))
    else:
        copy_row(target, source, table.width - 1)
        (<vec*>(<float*>target + last))[0] = (<const vec*>(<const float*>source + last))[0]


cdef inline bint claim(Table* table, int32_t row) noexcept nogil:
    """Give the row a replica, to be filled by `pull`, unless it has one."""
    if table.places[row] >= 0:
        return False
    table.places[row], table.hot_rows[table.n_hot] = table.n_hot, row
    table.n_hot += 1
    return True


cdef void release(Table* table) noexcept nogil:
    cdef int replica
    for replica in range(table.n_lasting, table.n_hot):
        table.places[table.hot_rows[replica]] = ~table.hot_rows[replica]
    table.n_hot = table.n_pulled = table.n_lasting


cdef void copy_in(Table* table, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t replica, ahead, width = table.width
    for replica in range(first, stop):
        ahead = min(replica + MERGE_AHEAD, stop - 1)
        fetch(shared_row(table, ahead), width)
        copy_row(table.replicas + replica * width, shared_row(table, replica), width)
        if table.merged:
            copy_row(table.merged + replica * width, table.replicas + replica * width, width)


cdef inline void pull(Table* table) noexcept nogil:
    """Fill the replicas that are new."""
    copy_in(table, table.n_pulled, table.n_hot)
    table.n_pulled = table.n_hot


cdef inline void steady(vec* own, const vec* merged, vec* earlier, int width) noexcept nogil:
    """Both workers correct the same error, so a much used row swings to and fro.

    Halving the part of a change that undoes the one before it stills that, and leaves all other learning as it is.
    """
    cdef vec agreement = splat(0), length = splat(1e-30), undone, change
    cdef int k
    for k in range(width):
        agreement += (own[k] - merged[k]) * earlier[k]
        length += earlier[k] * earlier[k]
    undone = splat(min(lane_sum(agreement), 0) / (2 * lane_sum(length)))
    for k in range(width):
        change = own[k] - merged[k]
        own[k], earlier[k] = own[k] - undone * earlier[k], change


cdef void publish(Table* table, int count) noexcept nogil:
    """A worker that is alone overwrites the shared rows with its first `count` replicas."""
    cdef Py_ssize_t replica
    for replica in range(count):
        fetch_row(shared_row(table, min(replica + MERGE_AHEAD, count - 1)), table.width, True)
        store_row(shared_row(table, replica), table.replicas + replica * table.width, table)


cdef void merge(Table* table, int count) noexcept nogil:
    """Publish the changes to the first `count` replicas, and take in those of the other worker."""
    cdef vec* own = table.replicas
    cdef vec* merged = table.merged
    cdef vec* shared
    cdef vec share
    cdef int replica, k, width = table.width
    if not merged:
        publish(table, count)
        return
    for replica in range(count):
        fetch(shared_row(table, min(replica + MERGE_AHEAD, count - 1)), width)
        shared = shared_row(table, replica)
        share = splat(0.5 if replica < table.n_averaged else 1)
        if table.n_averaged <= replica < table.n_steadied:
            steady(own, merged, table.earlier + replica * width, width)
        for k in range(width):
            shared[k] = merged[k] = own[k] = shared[k] + share * (own[k] - merged[k])
        own += width
        merged += width


cdef inline void combine(const vec* row, vec* total, float squares, float agreement, int width) noexcept nogil:
    """Apply changes that were made unaware of each other, given their total and the sum of their squared lengths.

    The new row takes the place of the total.

    Changes at right angles are added. Where they agree, each may have corrected the same error, so they count as only
    `agreement` of them.
    """
    cdef vec length = splat(1e-30), share
    cdef int k
    for k in range(width):
        length += total[k] * total[k]
    share = splat(min(agreement * squares / lane_sum(length), 1))
    for k in range(width):
        total[k] = row[k] + share * total[k]


cdef inline void settle_row(Table** tables, int workers, int32_t row, vec* total) noexcept nogil:
    """Combine the changes to all the replicas that the row has."""
    cdef int width = tables[0].width, worker, k
    cdef vec* shared = row_at(tables[0], ~row)
    cdef vec* changed
    cdef vec squares = splat(0)
    cdef vec change
    memset(total, 0, width * sizeof(vec))
    for worker in range(workers):
        if tables[worker].places[row] >= 0:
            changed = row_of(tables[worker], row)
            for k in range(width):
                change = changed[k] - shared[k]
                if k == width - 1:
                    change = masked(change, tables[0].mask)
                total[k] += change
                squares += change * change
    combine(shared, total, lane_sum(squares), tables[0].agreement, width)
    store_row(shared, total, tables[0])


cdef void settle_due(Table** tables, int workers, int me, int due, vec* total) noexcept nogil:
    """End a round for this worker's share of the first `due` replicas, which all workers have."""
    cdef int replica, worker, stop = <int64_t>due * (me + 1) // workers, width = tables[me].width
    for replica in range(<int64_t>due * me // workers, stop):
        if replica + 1 < stop:
            for worker in range(workers):
                fetch(tables[worker].replicas + <Py_ssize_t>(replica + 1) * width, width)
        settle_row(tables, workers, tables[me].hot_rows[replica], total)


cdef void settle_claims(Table** tables, int workers, int me, vec* total) noexcept nogil:
    """End a round. Of the workers that claimed a row, the first from number `row` on combines all their changes."""
    cdef Table* table = tables[me]
    cdef int width = table.width, replica, users, worker
    cdef int32_t row, ahead
    for replica in range(table.n_lasting, table.n_hot):
        row, ahead, users = table.hot_rows[replica], table.hot_rows[min(replica + 2 * MERGE_AHEAD, table.n_hot - 1)], 0
        for worker in range(workers):
            prefetch(&tables[worker].places[ahead])
            users += tables[worker].places[row] >= 0
        fetch_row(shared_row(table, min(replica + MERGE_AHEAD, table.n_hot - 1)), width, True)
        if users == 1:
            store_row(shared_row(table, replica), table.replicas + <Py_ssize_t>replica * width, table)
            continue
        worker = row % workers
        while tables[worker].places[row] < 0:
            worker = (worker + 1) % workers
        if worker == me:
            settle_row(tables, workers, row, total)


def combine_rows(float[:, ::1] rows, const float[:, ::1] totals, const float[::1] squares, float agreement):
    """`combine`, in place, for rows whose changes were added up elsewhere."""
    cdef Py_ssize_t i, dim = rows.shape[1], width = (dim + LANES - 1) // LANES
    cdef float[:, ::1] padded = np.zeros((2, width * LANES), np.float32)
    if np.shape(rows) != np.shape(totals) or rows.shape[0] != squares.shape[0] or not dim:
        raise ValueError("the rows, their changes and the lengths do not fit")
    with nogil:
        for i in range(rows.shape[0]):
            memcpy(&padded[0, 0], &rows[i, 0], dim * sizeof(float))
            memcpy(&padded[1, 0], &totals[i, 0], dim * sizeof(float))
            combine(<vec*>&padded[0, 0], <vec*>&padded[1, 0], squares[i], agreement, width)
            memcpy(&rows[i, 0], &padded[1, 0], dim * sizeof(float))
