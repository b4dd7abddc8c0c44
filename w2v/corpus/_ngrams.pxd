from libc.stdint cimport int8_t, uint8_t, uint32_t


cdef inline uint32_t empty_hash() noexcept nogil:
    """FNV's offset basis."""
    return 2166136261U


cdef inline bint continues_character(uint8_t byte) noexcept nogil:
    return (byte & 0xC0) == 0x80


cdef inline uint32_t hash_byte(uint32_t value, uint8_t byte) noexcept nogil:
    """Compatibility quirk: fastText's FNV-1a sign-extends each byte."""
    return (value ^ <uint32_t><int8_t>byte) * 16777619U


cdef inline uint32_t hash_whole(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    cdef uint32_t value = empty_hash()
    cdef Py_ssize_t i
    for i in range(size):
        value = hash_byte(value, text[i])
    return value


cdef inline Py_ssize_t hash_word(const uint8_t* word, Py_ssize_t size, int min_n, int max_n,
                                 uint32_t* out) noexcept nogil:
    """Hash each n-gram of a word that is already wrapped in < and >. Without `out`, only count them."""
    cdef Py_ssize_t start, end, count = 0
    cdef uint32_t value
    cdef int n
    cdef bint is_lone_bracket
    for start in range(size):
        if continues_character(word[start]):
            continue
        value = empty_hash()
        end = start
        n = 0
        while end < size and n < max_n:
            value = hash_byte(value, word[end])
            end += 1
            if end < size and continues_character(word[end]):
                continue
            n += 1
            is_lone_bracket = n == 1 and (start == 0 or end == size)
            if n >= min_n and not is_lone_bracket:
                if out:
                    out[count] = value
                count += 1
    return count
