from libc.stdint cimport int64_t, uint32_t


cdef inline uint32_t advance(uint32_t value, uint32_t wanted, uint32_t half) noexcept nogil:
    """`half` if the value is at most `wanted`, and else 0. A comparison would become a branch, and be mispredicted."""
    return half & ~((<int64_t>wanted - <int64_t>value) >> 63)


cdef inline int64_t last_at_most(const uint32_t* values, int64_t start, int64_t size, uint32_t wanted) noexcept nogil:
    """The last place in a rising stretch whose value is at most `wanted`, or else its first. It must not be empty."""
    cdef int64_t half
    while size > 1:
        half = size >> 1
        start += advance(values[start + half], wanted, half)
        size -= half
    return start


cdef inline int64_t slot_of(
    const int64_t* offsets, const uint32_t* neighbours, uint32_t source, uint32_t target
) noexcept nogil:
    """Where the edge is among the neighbours, or -1."""
    cdef int64_t degree = offsets[source + 1] - offsets[source]
    if not degree:
        return -1
    cdef int64_t slot = last_at_most(neighbours, offsets[source], degree, target)
    return slot if neighbours[slot] == target else -1
