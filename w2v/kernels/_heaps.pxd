from libc.stdint cimport int64_t


cdef inline bint is_worse(float score, int64_t row, float other_score, int64_t other_row) noexcept nogil:
    return score < other_score or score == other_score and row > other_row


cdef inline void replace_worst(float* scores, int64_t* rows, Py_ssize_t size, float score, int64_t row) noexcept nogil:
    """In a heap whose worst is first."""
    cdef Py_ssize_t at = 0, child = 1
    while child < size:
        if child + 1 < size and is_worse(scores[child + 1], rows[child + 1], scores[child], rows[child]):
            child += 1
        if not is_worse(scores[child], rows[child], score, row):
            break
        scores[at], rows[at] = scores[child], rows[child]
        at, child = child, 2 * child + 1
    scores[at], rows[at] = score, row
