"""Per-element loops behind search and prediction."""

import numpy as np

from libc.math cimport expf
from libc.stdint cimport int32_t, int64_t, uint8_t

from w2v.kernels._heaps cimport replace_worst

cdef enum:
    STRIDE = 128    # scores tested together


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


cdef void sort_heap(float* scores, int64_t* rows, Py_ssize_t size) noexcept nogil:
    cdef float score
    cdef int64_t row
    for size in range(size - 1, 0, -1):
        score, row = scores[size], rows[size]
        scores[size], rows[size] = scores[0], rows[0]
        replace_worst(scores, rows, size, score, row)


def sort_best(float[:, ::1] best, int64_t[:, ::1] rows):
    """Turn each heap into a list, best first."""
    cdef Py_ssize_t query
    check_heaps(best.shape[0], best, rows)
    with nogil:
        for query in range(best.shape[0]):
            sort_heap(&best[query, 0], &rows[query, 0], best.shape[1])


def best_leaves(const float[:, ::1] hidden, const float[:, ::1] nodes, const int32_t[:, ::1] children, float least,
                float bonus, float[:, ::1] best, int64_t[:, ::1] rows):
    """Offer each query's heap the leaves of a Huffman tree whose probability is at least `least`.

    A child is a later node, or ~leaf. `bonus` is added to each branch's probability. Hopeless branches are not entered.
    """
    cdef Py_ssize_t query, k, top, n = children.shape[0], dim = hidden.shape[1]
    cdef int32_t[::1] waiting = np.empty(n + 2, np.int32)
    cdef float[::1] chances = np.empty(n + 2, np.float32)
    cdef int32_t node
    cdef float chance, score
    cdef float sums[8]
    cdef int likely, branch, lane
    check_heaps(hidden.shape[0], best, rows)
    if nodes.shape[0] < n or nodes.shape[1] != dim or children.shape[1] != 2:
        raise ValueError("the nodes do not fit the tree")
    with nogil:
        for query in range(hidden.shape[0]):
            top, waiting[0], chances[0] = 1, 0 if n else -1, 1
            while top:
                top -= 1
                node, chance = waiting[top], chances[top]
                if chance < least or not chance > best[query, 0] or node >= n:
                    continue
                if node < 0:
                    replace_worst(&best[query, 0], &rows[query, 0], best.shape[1], chance, ~node)
                    continue
                for lane in range(8):
                    sums[lane] = 0
                for k in range(dim // 8):
                    for lane in range(8):
                        sums[lane] += hidden[query, 8 * k + lane] * nodes[node, 8 * k + lane]
                for k in range(dim // 8 * 8, dim):
                    sums[0] += hidden[query, k] * nodes[node, k]
                score = sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7]
                likely = score > 0
                for k in range(2):  # the likelier branch comes off the stack first
                    branch = likely if k else 1 - likely
                    if children[node, branch] < 0 or children[node, branch] > node:
                        waiting[top] = children[node, branch]
                        chances[top] = chance * (1 / (1 + expf(-score if branch else score)) + bonus)
                        top += 1


def decode(const uint8_t[:, :] codes, const float[:, :, ::1] centroids, float[:, ::1] rows):
    """Each row is its slices' centroids, one after another. The last may be cut short."""
    cdef Py_ssize_t i, part, k, width = centroids.shape[2], dim = rows.shape[1], parts = codes.shape[1]
    cdef const float* centroid
    if (codes.shape[0] != rows.shape[0] or centroids.shape[0] != parts or centroids.shape[1] != 256
            or not (parts - 1) * width < dim <= parts * width):
        raise ValueError("the codes and the centroids do not fit")
    with nogil:
        for i in range(rows.shape[0]):
            for part in range(parts):
                centroid = &centroids[part, codes[i, part], 0]
                if width == 2 and 2 * part + 1 < dim:
                    rows[i, 2 * part], rows[i, 2 * part + 1] = centroid[0], centroid[1]
                else:
                    for k in range(min(width, dim - part * width)):
                        rows[i, part * width + k] = centroid[k]
