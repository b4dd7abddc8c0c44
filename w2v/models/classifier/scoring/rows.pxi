# The input rows, and sums of them.
#
# The classifier is linear, so with few labels the output rows can be multiplied into each input row once. The row is
# then *folded*: it is a few scores in place of a whole vector. Rows are folded when a text first needs them, so that
# the first answer comes at once. When that has happened often, the rest are folded in one sweep, which is far quicker.

cdef enum:
    LINE_FLOATS = 16    # in a cache line
    LINES_AHEAD = 96    # how much of the coming rows is fetched from memory while the present ones are summed
    CENTROIDS = 256
    ROWS_PER_LAZY_FOLD = 16     # the sweep comes once one row in so many has been folded singly
    FOLDED_ZERO = 1     # stands for a first score of 0, which marks a row as not folded yet; as a float it is 1e-45


cdef struct Rows:
    int64_t n_rows
    int dim
    int width                   # of a row as it is summed: `dim`, or the scores of a folded row
    const float* dense          # need not be aligned; NULL for quantised rows
    const uint8_t* codes
    const float* centroids
    int n_slices
    int slice_width
    const uint8_t* norm_codes   # or NULL
    const float* norms
    float* folded               # NULL, or a table with room for all rows
    const float* folding        # `width` rows of `dim` weights
    int64_t n_folded            # singly, so far
    int64_t is_swept


cdef struct Sum:
    const float** rows
    Py_ssize_t n_rows
    float* total


cdef inline float dot(const float* first, const float* second, int dim) noexcept nogil:
    cdef vec vectors = splat(0)
    cdef quad quads = make_quad(0, 0, 0, 0)
    cdef float total = 0
    cdef int k
    for k in range(dim // LANES):
        vectors += (<const vec*>first)[k] * (<const vec*>second)[k]
    for k in range(dim // LANES * (LANES // QUAD), dim // QUAD):
        quads += (<const quad*>first)[k] * (<const quad*>second)[k]
    for k in range(dim // QUAD * QUAD, dim):
        total += first[k] * second[k]
    return total + sum_of_quad(quads + as_quad(vectors))


cdef inline quad as_quad(vec x) noexcept nogil:
    """The sum of a vector's quads."""
    cdef quad total = (<quad*>&x)[0]
    cdef int i
    for i in range(1, LANES // QUAD):
        total += (<quad*>&x)[i]
    return total


cdef inline float sum_of_quad(quad total) noexcept nogil:
    return ((<float*>&total)[0] + (<float*>&total)[2]) + ((<float*>&total)[1] + (<float*>&total)[3])


cdef inline Py_ssize_t rows_ahead(int width) noexcept nogil:
    return max(LINES_AHEAD * LINE_FLOATS // width, 1)


cdef inline void fetch_floats(const float* row, int n_floats) noexcept nogil:
    cdef int k
    for k in range((n_floats + LINE_FLOATS - 1) // LINE_FLOATS):
        prefetch(row + k * LINE_FLOATS)
    prefetch(row + n_floats - 1)


cdef inline void add_span(void* data, int first, int span) noexcept nogil:
    cdef Sum* job = <Sum*>data
    cdef vec sums[16]
    cdef const vec* row
    cdef Py_ssize_t i
    cdef int k
    for k in range(span):
        sums[k] = splat(0)
    for i in range(job.n_rows):
        row = <const vec*>job.rows[i] + first
        for k in range(span):
            sums[k] += row[k]
    for k in range(span):
        (<vec*>job.total)[first + k] += sums[k]


cdef inline float column_sum(const float** rows, Py_ssize_t n_rows, int column) noexcept nogil:
    """In two sums, so that an addition need not wait for the one before."""
    cdef float even = 0
    cdef float odd = 0
    cdef Py_ssize_t i
    for i in range(0, n_rows - 1, 2):
        even += rows[i][column]
        odd += rows[i + 1][column]
    if n_rows % 2:
        even += rows[n_rows - 1][column]
    return even + odd


cdef void add_up(const float** rows, Py_ssize_t n_rows, int width, float* total) noexcept nogil:
    """Add the rows to the total, and read nothing past their ends."""
    cdef Sum job = Sum(rows, n_rows, total)
    cdef quad quad_sum
    cdef Py_ssize_t i
    cdef int column
    in_spans(add_span, &job, width // LANES)
    for column in range(width // LANES * (LANES // QUAD), width // QUAD):
        quad_sum = (<quad*>total)[column]
        for i in range(n_rows):
            quad_sum += (<const quad*>rows[i])[column]
        (<quad*>total)[column] = quad_sum
    for column in range(width // QUAD * QUAD, width):
        total[column] += column_sum(rows, n_rows, column)


cdef void add_up_from_memory(const float** rows, Py_ssize_t n_rows, Py_ssize_t n_known, int width,
                             float* total) noexcept nogil:
    """Do what `add_up` does, for rows that may be far away. Those up to `n_known` are needed next."""
    cdef Py_ssize_t group = rows_ahead(width)
    cdef Py_ssize_t start = 0
    cdef Py_ssize_t end, i
    if width <= LINE_FLOATS:  # they were fetched whole when they were found
        add_up(rows, n_rows, width, total)
        return
    while start < n_rows:
        end = min(start + group, n_rows)
        for i in range(start + group, min(end + group, n_known)):
            fetch_floats(rows[i], width)
        add_up(rows + start, end - start, width, total)
        start = end


cdef void decode_row(const Rows* rows, size_t row, float* values) noexcept nogil:
    """`values` needs room for whole slices."""
    cdef const uint8_t* codes = rows.codes + row * rows.n_slices
    cdef int width = rows.slice_width
    cdef size_t part
    cdef int k
    cdef float norm
    if width == 2:  # the usual width, whose copy is one move
        for part in range(rows.n_slices):
            memcpy(values + 2 * part, rows.centroids + 2 * (part * CENTROIDS + codes[part]), 2 * sizeof(float))
    else:
        for part in range(rows.n_slices):
            for k in range(width):
                values[part * width + k] = rows.centroids[(part * CENTROIDS + codes[part]) * width + k]
    if rows.norm_codes:
        norm = rows.norms[rows.norm_codes[row]]
        for k in range(rows.dim):
            values[k] *= norm


cdef inline void fetch_source(const Rows* rows, size_t row) noexcept nogil:
    if rows.dense:
        fetch_floats(rows.dense + row * rows.dim, rows.dim)
    else:
        prefetch(rows.codes + row * rows.n_slices)


cdef void fold_row(const Rows* rows, size_t row, float* decoded) noexcept nogil:
    """Threads that fold the same row write the same numbers. The first score comes last, and announces the rest."""
    cdef float* scores = rows.folded + row * rows.width
    cdef const float* values = decoded
    cdef float first_score
    cdef uint32_t first_bits
    cdef int column
    if rows.dense:
        values = rows.dense + row * rows.dim
    else:
        decode_row(rows, row, decoded)
    for column in range(1, rows.width):
        scores[column] = dot(values, rows.folding + column * rows.dim, rows.dim)
    first_score = dot(values, rows.folding, rows.dim)
    memcpy(&first_bits, &first_score, sizeof(float))
    atomic_store(<uint32_t*>scores, max(first_bits, FOLDED_ZERO), RELEASE)


cdef inline void locate_rows(Rows* rows, const int32_t* ids, Py_ssize_t n_ids, const float** places,
                             float* decoded) noexcept nogil:
    """Find where the rows lie, start to fetch them, and fold those that need it."""
    cdef const float* table = <const float*>rows.folded if rows.folded else rows.dense
    cdef size_t width = rows.width
    cdef size_t first_line_end = min(rows.width, LINE_FLOATS) - 1
    cdef Py_ssize_t i
    if not table:
        return
    for i in range(n_ids):
        places[i] = table + ids[i] * width
        prefetch(places[i])
        if width > 1:
            prefetch(places[i] + first_line_end)
    if rows.folded and not load_acquire(&rows.is_swept):
        fold_missing(rows, ids, n_ids, places, decoded)


cdef inline bint is_folded(const float* scores) noexcept nogil:
    return atomic_load(<uint32_t*>scores, ACQUIRE) != 0


cdef void sweep(Rows* rows, float* decoded) noexcept nogil:
    """Fold all rows. Other threads go on folding singly meanwhile."""
    cdef int64_t ahead = rows_ahead(rows.dim)
    cdef int64_t row
    for row in range(rows.n_rows):
        fetch_source(rows, min(row + ahead, rows.n_rows - 1))
        fold_row(rows, row, decoded)
    fetch_add(&rows.is_swept, 1)


cdef void fold_missing(Rows* rows, const int32_t* ids, Py_ssize_t n_ids, const float** places,
                       float* decoded) noexcept nogil:
    cdef int32_t missing[256]
    cdef Py_ssize_t group = sizeof(missing) // sizeof(int32_t)
    cdef Py_ssize_t ahead = rows_ahead(rows.dim)
    cdef int64_t enough = rows.n_rows // ROWS_PER_LAZY_FOLD
    cdef int64_t n_before
    cdef Py_ssize_t start = 0
    cdef Py_ssize_t n_missing, i
    while start < n_ids:
        n_missing = 0
        for i in range(start, min(start + group, n_ids)):
            missing[n_missing] = ids[i]
            n_missing += not is_folded(places[i])  # with no branch, since nothing predicts which rows are new
        for i in range(min(ahead, n_missing)):
            fetch_source(rows, missing[i])
        for i in range(n_missing):
            if i + ahead < n_missing:
                fetch_source(rows, missing[i + ahead])
            fold_row(rows, missing[i], decoded)
        n_before = fetch_add(&rows.n_folded, n_missing)
        if n_before <= enough < n_before + n_missing:
            sweep(rows, decoded)
        start += group


cdef inline void add_located(const Rows* rows, const int32_t* ids, const float** places, Py_ssize_t n_ids,
                             Py_ssize_t n_known, float* decoded, float* total) noexcept nogil:
    """Add rows to the total, after `locate_rows`. It has found `n_known` of them, of which the others come next."""
    cdef Py_ssize_t i
    cdef int k
    if rows.folded or rows.dense:
        add_up_from_memory(places, n_ids, n_known, rows.width, total)
        return
    for i in range(n_ids):
        if i + QUAD < n_known:
            fetch_source(rows, ids[i + QUAD])
        decode_row(rows, ids[i], decoded)
        for k in range(rows.dim):
            total[k] += decoded[k]
