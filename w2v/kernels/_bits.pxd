from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy


cdef inline uint64_t mix(uint64_t x) noexcept nogil:
    """The output function of SplitMix64 (Steele et al. 2014): a counter goes in, random bits come out."""
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL
    return x ^ (x >> 31)


cdef inline uint64_t random_at(uint64_t key, uint64_t counter) noexcept nogil:
    return mix(key + counter * 0x9E3779B97F4A7C15ULL)


cdef inline uint32_t below(uint32_t bits, uint32_t n) noexcept nogil:
    return (<uint64_t>bits * n) >> 32


cdef inline int lowest_bit(uint64_t x) noexcept nogil:
    """The place of the lowest bit that is set. As a double, that bit alone has it as its exponent."""
    cdef double alone = <double>(x & -x)
    memcpy(&x, &alone, 8)
    return <int>(x >> 52) - 1023


# A token is an id with this bit set if it is the last of its sentence.
cdef inline uint32_t end_bit() noexcept nogil:
    return 0x80000000U


cdef inline uint32_t id_of(uint32_t token) noexcept nogil:
    return token & 0x7FFFFFFFU
