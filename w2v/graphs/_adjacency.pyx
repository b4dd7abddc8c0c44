"""Turning edges into sorted lists of neighbours, in the memory that the edges already take.

The neighbours of node u are neighbours[offsets[u]:offsets[u + 1]]. A place in that array is a slot.
"""

import numpy as np

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memmove

from w2v.graphs._slots cimport slot_of
from w2v.kernels._simd cimport prefetch_to_write

cdef enum:
    SLOTS_AHEAD = 16


def list_neighbours(uint64_t[::1] codes, Py_ssize_t n_nodes, bint directed):
    """Overwrite sorted edges, each `source << 32 | target`, with the uint32 neighbours, and return the offsets.

    Repeated edges count once. An undirected edge must have its lower node as the source, and is listed for both.
    """
    cdef int64_t[::1] offsets = np.zeros(n_nodes + 1, np.int64)
    if not codes.shape[0]:
        return np.asarray(offsets)
    cdef uint32_t* neighbours = <uint32_t*>&codes[0]
    cdef uint64_t code
    cdef uint64_t last = ~codes[0]
    cdef Py_ssize_t n_slots = 0
    cdef Py_ssize_t i
    with nogil:
        for i in range(codes.shape[0]):
            code = codes[i]
            if code != last:
                offsets[(code >> 32) + 1] += 1
                neighbours[n_slots] = <uint32_t>code
                n_slots += 1
            last = code
        for i in range(n_nodes):
            offsets[i + 1] += offsets[i]
    if not directed:
        add_reversed(neighbours, offsets)
    return np.asarray(offsets)


cdef add_reversed(uint32_t* neighbours, int64_t[::1] offsets):
    """Give each node its lower neighbours, in front of the higher ones that it has."""
    cdef Py_ssize_t n_nodes = offsets.shape[0] - 1
    cdef uint32_t[::1] n_lower = np.zeros(n_nodes, np.uint32)
    cdef int64_t[::1] next_slots = np.empty(n_nodes, np.int64)
    cdef int64_t shift = 0
    cdef int64_t slot, start, stop
    cdef Py_ssize_t node
    cdef uint32_t other
    with nogil:
        for node in range(n_nodes):
            for slot in range(offsets[node], offsets[node + 1]):
                if neighbours[slot] != node:
                    n_lower[neighbours[slot]] += 1
                    shift += 1

        # Every list moves towards the end, so going backwards overwrites none.
        for node in range(n_nodes - 1, -1, -1):
            start = offsets[node]
            stop = offsets[node + 1]
            memmove(neighbours + start + shift, neighbours + start, (stop - start) * sizeof(uint32_t))
            offsets[node + 1] = stop + shift
            shift -= n_lower[node]
            next_slots[node] = start + shift

        for node in range(n_nodes):
            stop = offsets[node + 1]
            for slot in range(offsets[node] + n_lower[node], stop):
                if slot + SLOTS_AHEAD < stop:
                    prefetch_to_write(&next_slots[neighbours[slot + SLOTS_AHEAD]])
                other = neighbours[slot]
                if other != node:
                    neighbours[next_slots[other]] = node
                    next_slots[other] += 1


def find_slots(const int64_t[::1] offsets, const uint32_t[::1] neighbours, const uint32_t[:, :] pairs):
    """The slot of the edge from each row's first node to its second, or -1."""
    cdef int64_t[::1] slots = np.full(pairs.shape[0], -1, np.int64)
    cdef Py_ssize_t i
    if neighbours.shape[0]:
        with nogil:
            for i in range(pairs.shape[0]):
                slots[i] = slot_of(&offsets[0], &neighbours[0], pairs[i, 0], pairs[i, 1])
    return np.asarray(slots)


def join_directions(const int64_t[::1] offsets, const uint32_t[::1] neighbours, float[::1] weights):
    """Give both slots of each undirected edge the sum of their weights.

    If all edges already weigh the same both ways, the graph was listed in full, and nothing changes.
    """
    cdef int64_t[::1] next_slots = np.array(offsets)
    cdef bint is_symmetric = True
    cdef Py_ssize_t node
    cdef int64_t slot, reverse
    cdef uint32_t other
    with nogil:
        for node in range(offsets.shape[0] - 1):
            for slot in range(offsets[node], offsets[node + 1]):
                other = neighbours[slot]
                if other > node:
                    reverse = next_slots[other]
                    next_slots[other] += 1
                    is_symmetric = is_symmetric and weights[slot] == weights[reverse]
                    weights[slot] += weights[reverse]
                    weights[reverse] = weights[slot]
        if is_symmetric:
            for node in range(offsets.shape[0] - 1):
                for slot in range(offsets[node], offsets[node + 1]):
                    if neighbours[slot] != node:
                        weights[slot] /= 2
