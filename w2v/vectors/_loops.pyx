"""Per-element loops behind search and subword vectors."""

import numpy as np

from libc.stdint cimport int32_t, int64_t

cdef enum:
    STRIDE = 128    # scores tested together


cdef inline bint is_worse(float score, int64_t row, float other_score, int64_t other_row) noexcept nogil:
    return score < other_score or score == other_score and row > other_row


cdef void replace_worst(float* scores, int64_t* rows, Py_ssize_t size, float score, int64_t row) noexcept nogil:
    cdef Py_ssize_t at = 0, child = 1
    while child < size:
        if child + 1 < size and is_worse(scores[child + 1], rows[child + 1], scores[child], rows[child]):
            child += 1
        if not is_worse(scores[child], rows[child], score, row):
            break
        scores[at], rows[at] = scores[child], rows[child]
        at, child = child, 2 * child + 1
    scores[at], rows[at] = score, row


cdef void offer(const float* scores, Py_ssize_t n, int64_t first_row, float* best, int64_t* rows,
                Py_ssize_t size) noexcept nogil:
    """To a heap whose worst is first. Of equal scores, the earlier row wins."""
    cdef Py_ssize_t block, i
    cdef float worst
    cdef int better
    for block in range((n + STRIDE - 1) // STRIDE):
        worst, better = best[0], (block + 1) * STRIDE > n
        if not better:
            for i in range(STRIDE):
                better |= -(scores[block * STRIDE + i] > worst)
        for i in range(block * STRIDE, min((block + 1) * STRIDE, n) if better else 0):
            if scores[i] > best[0]:
                replace_worst(best, rows, size, scores[i], first_row + i)


cdef check_heaps(Py_ssize_t queries, float[:, ::1] best, int64_t[:, ::1] rows):
    if not queries == best.shape[0] == rows.shape[0] or not 0 < best.shape[1] == rows.shape[1]:
        raise ValueError("each query needs one heap")


def keep_best(const float[:, ::1] scores, int64_t first_row, float[:, ::1] best, int64_t[:, ::1] rows):
    """Offer each query's scores to its heap."""
    cdef Py_ssize_t query
    check_heaps(scores.shape[0], best, rows)
    with nogil:
        for query in range(scores.shape[0] if scores.shape[1] else 0):
            offer(&scores[query, 0], scores.shape[1], first_row, &best[query, 0], &rows[query, 0], best.shape[1])


def keep_best_analogies(const float[:, ::1] cosines, const int64_t[:, ::1] triples, bint multiply, int64_t first_row,
                        float[:, ::1] best, int64_t[:, ::1] rows):
    """Each question's scores combine three rows of `cosines`."""
    cdef Py_ssize_t query, i, n = cosines.shape[1]
    cdef float[::1] room = np.empty(n + 1, np.float32)
    cdef float* scores = &room[0]
    cdef const float* a
    cdef const float* b
    cdef const float* c
    cdef float one = 1, guard = 4e-6
    check_heaps(triples.shape[0], best, rows)
    if triples.shape[1] != 3 or not 0 <= np.min(triples) <= np.max(triples) < cosines.shape[0]:
        raise ValueError("each question needs three rows of cosines")
    with nogil:
        for query in range(triples.shape[0] if n else 0):
            a, b, c = &cosines[triples[query, 0], 0], &cosines[triples[query, 1], 0], &cosines[triples[query, 2], 0]
            if multiply:
                for i in range(n):
                    scores[i] = (one + b[i]) * (one + c[i]) / (2 * (one + a[i]) + guard)
            else:
                for i in range(n):
                    scores[i] = b[i] - a[i] + c[i]
            offer(scores, n, first_row, &best[query, 0], &rows[query, 0], best.shape[1])


def add_bags(const float[:, :] table, const int32_t[::1] rows, const int64_t[::1] offsets, float[:, ::1] sums):
    """Add to sums[i] the table's rows that are listed in rows[offsets[i]:offsets[i + 1]]."""
    cdef Py_ssize_t bag, i, k, dim = sums.shape[1]
    cdef const float* row
    cdef float* total
    if offsets.shape[0] != sums.shape[0] + 1 or table.shape[1] != dim or dim > 1 and table.strides[1] != 4:
        raise ValueError("the table, the offsets and the sums do not fit")
    with nogil:
        for bag in range(sums.shape[0]):
            for i in range(offsets[bag], offsets[bag + 1]):
                if not (0 <= i < rows.shape[0] and 0 <= rows[i] < table.shape[0]):
                    with gil:
                        raise IndexError(f"bag {bag} lists a row that the table does not have")
                row, total = &table[rows[i], 0], &sums[bag, 0]
                for k in range(dim):
                    total[k] += row[k]
