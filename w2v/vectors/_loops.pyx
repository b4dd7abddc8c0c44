"""Per-element loops behind search and quantised rows.

A query's best rows so far are kept in a heap, whose worst is first.
"""

import numpy as np

from libc.stdint cimport int64_t, uint8_t

from w2v.kernels._heap_sort cimport sort_heap
from w2v.kernels._heaps cimport replace_worst

cdef enum:
    STRIDE = 128     # scores tested together
    CENTROIDS = 256


cdef void offer(const float* scores, Py_ssize_t n_scores, int64_t first_row, float* best, int64_t* rows,
                Py_ssize_t size) noexcept nogil:
    """Put the scores that are good enough into a heap. Of equal scores, the earlier row wins."""
    cdef Py_ssize_t block, start, end, i
    cdef float worst
    cdef int any_better
    for block in range((n_scores + STRIDE - 1) // STRIDE):
        start = block * STRIDE
        end = min(start + STRIDE, n_scores)
        if end - start == STRIDE:
            # Most blocks hold nothing better. Without a branch, and with all bits set for true, this is vectorised.
            worst = best[0]
            any_better = 0
            for i in range(STRIDE):
                any_better |= -(scores[start + i] > worst)
            if not any_better:
                continue
        for i in range(start, end):
            if scores[i] > best[0]:
                replace_worst(best, rows, size, scores[i], first_row + i)


cdef check_heaps(Py_ssize_t n_queries, float[:, ::1] best, int64_t[:, ::1] rows):
    if not n_queries == best.shape[0] == rows.shape[0] or not 0 < best.shape[1] == rows.shape[1]:
        raise ValueError("each query needs one heap")


def keep_best(const float[:, ::1] scores, int64_t first_row, float[:, ::1] best, int64_t[:, ::1] rows):
    """Offer each query's scores to its heap."""
    cdef Py_ssize_t query
    check_heaps(scores.shape[0], best, rows)
    if not scores.shape[1]:
        return
    with nogil:
        for query in range(scores.shape[0]):
            offer(&scores[query, 0], scores.shape[1], first_row, &best[query, 0], &rows[query, 0], best.shape[1])


def keep_best_analogies(const float[:, ::1] cosines, const int64_t[:, ::1] triples, bint multiply, int64_t first_row,
                        float[:, ::1] best, int64_t[:, ::1] rows):
    """Offer each question's heap the scores of "a is to b as c is to what?", from three rows of `cosines`."""
    cdef Py_ssize_t query, i
    cdef Py_ssize_t n_scores = cosines.shape[1]
    cdef const float* a
    cdef const float* b
    cdef const float* c
    cdef float one = 1       # a literal would make the arithmetic double
    cdef float guard = 4e-6  # search.COSMUL_GUARD, for cosines that are shifted but not halved
    check_heaps(triples.shape[0], best, rows)
    if triples.shape[1] != 3 or not 0 <= np.min(triples) <= np.max(triples) < cosines.shape[0]:
        raise ValueError("each question needs three rows of cosines")
    if not n_scores:
        return
    cdef float[::1] score_array = np.empty(n_scores, np.float32)
    cdef float* scores = &score_array[0]
    with nogil:
        for query in range(triples.shape[0]):
            a = &cosines[triples[query, 0], 0]
            b = &cosines[triples[query, 1], 0]
            c = &cosines[triples[query, 2], 0]
            if multiply:
                for i in range(n_scores):
                    scores[i] = (one + b[i]) * (one + c[i]) / (2 * (one + a[i]) + guard)
            else:
                for i in range(n_scores):
                    scores[i] = b[i] - a[i] + c[i]
            offer(scores, n_scores, first_row, &best[query, 0], &rows[query, 0], best.shape[1])


def sort_best(float[:, ::1] best, int64_t[:, ::1] rows):
    """Turn each heap into a list, best first."""
    cdef Py_ssize_t query
    check_heaps(best.shape[0], best, rows)
    with nogil:
        for query in range(best.shape[0]):
            sort_heap(&best[query, 0], &rows[query, 0], best.shape[1])


def decode(const uint8_t[:, :] codes, const float[:, :, ::1] centroids, float[:, ::1] rows):
    """Fill each row with its slices' centroids, one after another. The last may be cut short."""
    cdef Py_ssize_t width = centroids.shape[2]
    cdef Py_ssize_t dim = rows.shape[1]
    cdef Py_ssize_t n_slices = codes.shape[1]
    cdef Py_ssize_t row, part, k
    cdef const float* centroid
    if (codes.shape[0] != rows.shape[0] or centroids.shape[0] != n_slices or centroids.shape[1] != CENTROIDS
            or not (n_slices - 1) * width < dim <= n_slices * width):
        raise ValueError("the codes and the centroids do not fit")
    with nogil:
        for row in range(rows.shape[0]):
            for part in range(n_slices):
                centroid = &centroids[part, codes[row, part], 0]
                if width == 2 and 2 * part + 1 < dim:  # the usual width, without a loop
                    rows[row, 2 * part] = centroid[0]
                    rows[row, 2 * part + 1] = centroid[1]
                else:
                    for k in range(min(width, dim - part * width)):
                        rows[row, part * width + k] = centroid[k]
