# How fastText's classifier splits a text into tokens, and hashes runs of them.

from libc.stdint cimport UINT64_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset


cdef extern from * nogil:
    ctypedef unsigned long long uint128_t "unsigned __int128"
    int trailing_zeros "__builtin_ctzll"(uint64_t x)

cdef enum:
    BLOCK_BYTES = 64      # searched for spaces together: one for each bit of a mask
    END_OF_LINE_SIZE = 4  # of </s>


cdef struct Modulus:
    uint64_t divisor
    uint64_t reciprocal  # times 2^64, rounded down


cdef inline bint is_space(uint8_t byte) noexcept nogil:
    """A space, a zero byte, or anything from the tab to the carriage return."""
    return (byte == 32) | (byte == 0) | (<uint8_t>(byte - 9) < 5)


cdef inline bint is_end_of_line(const uint8_t* token, Py_ssize_t size) noexcept nogil:
    return size == END_OF_LINE_SIZE and memcmp(token, b"</s>", END_OF_LINE_SIZE) == 0


cdef inline bint has_prefix(const uint8_t* token, Py_ssize_t size, const char* prefix,
                            Py_ssize_t prefix_size) noexcept nogil:
    """An empty prefix marks nothing."""
    return 0 < prefix_size <= size and token[0] == <uint8_t>prefix[0] and memcmp(token, prefix, prefix_size) == 0


cdef inline uint64_t space_mask(const uint8_t* block) noexcept nogil:
    """Bit i is set if byte i of the block is a space."""
    cdef uint8_t flags[BLOCK_BYTES]
    cdef uint64_t eight_flags
    cdef uint64_t mask = 0
    cdef int i
    for i in range(BLOCK_BYTES):
        flags[i] = is_space(block[i])
    for i in range(0, BLOCK_BYTES, 8):
        memcpy(&eight_flags, flags + i, 8)
        mask |= (eight_flags * 0x0102040810204080ULL) >> 56 << i  # the product has the eight bits in its top byte
    return mask


cdef inline Py_ssize_t find_edges(const uint8_t* text, Py_ssize_t size, int32_t* edges) noexcept nogil:
    """Return the number of tokens, of which token i is text[edges[2i]:edges[2i + 1]]. There may be size + 1 edges."""
    cdef uint8_t last_block[BLOCK_BYTES]
    cdef const uint8_t* block
    cdef uint64_t spaces, changes
    cdef uint64_t follows_space = 1
    cdef Py_ssize_t number, start
    cdef Py_ssize_t n_edges = 0
    for number in range(size // BLOCK_BYTES + 1):
        start = number * BLOCK_BYTES
        block = text + start
        if size - start < BLOCK_BYTES:
            memset(last_block, 0, BLOCK_BYTES)
            block = <const uint8_t*>memcpy(last_block, block, size - start)
        spaces = space_mask(block)
        changes = spaces ^ (spaces << 1 | follows_space)
        follows_space = spaces >> 63
        while changes:
            edges[n_edges] = start + trailing_zeros(changes)
            n_edges += 1
            changes &= changes - 1
    return n_edges // 2


cdef inline uint64_t start_word_ngram(uint32_t word_hash) noexcept nogil:
    """Compatibility quirk: a word's hash is sign-extended."""
    return <uint64_t><int64_t><int32_t>word_hash


cdef inline uint64_t extend_word_ngram(uint64_t value, uint32_t word_hash) noexcept nogil:
    return value * 116049371ULL + start_word_ngram(word_hash)


cdef inline Modulus modulus_of(uint32_t divisor) noexcept nogil:
    """The divisor must not be 0."""
    return Modulus(divisor, UINT64_MAX // divisor)


cdef inline uint32_t reduced(uint64_t value, Modulus modulus) noexcept nogil:
    """The remainder, by Barrett's method, which needs no division. Its quotient is too small by at most 1."""
    cdef uint64_t quotient = (<uint128_t>value * modulus.reciprocal) >> 64
    cdef uint64_t remainder = value - quotient * modulus.divisor
    return min(remainder, remainder - modulus.divisor)  # a difference under 0 wraps round
