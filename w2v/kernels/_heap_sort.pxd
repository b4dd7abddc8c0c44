from libc.stdint cimport int64_t

from w2v.kernels._heaps cimport replace_worst


cdef inline void sort_heap(float* scores, int64_t* rows, Py_ssize_t size) noexcept nogil:
    """Move the worst to the end, again and again."""
    cdef Py_ssize_t last
    cdef float score
    cdef int64_t row
    for last in range(size - 1, 0, -1):
        score = scores[last]
        row = rows[last]
        scores[last] = scores[0]
        rows[last] = rows[0]
        replace_worst(scores, rows, last, score, row)
