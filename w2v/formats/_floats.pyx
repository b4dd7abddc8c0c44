"""Printing and parsing rows of decimal numbers.

Signs and lengths of numbers are as good as random, so where they decide, a comparison is used as 0 or 1 in place of a
branch. Digits are handled eight at a time, as the bytes of one integer.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_FromStringAndSize
from libc.math cimport copysign, fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcpy

cdef enum:
    MAX_POWER = 64
    GROUP = 128
    LINE_FEED = 10
    SPACE = 32
    PLUS = 43
    MINUS = 45
    ZERO = 48
    LOWER_CASE_BIT = 32
    MAX_EXACT_DIGITS = 19   # as many as always fit 64 bits
    ENTRY_BYTES = 10        # after a key in fastText's dictionary: a zero byte, a count and a type
    MAX_NUMBER_BYTES = 16   # " -0.000123456789"

cdef double TENS[2 * MAX_POWER + 1]
for _power in range(-MAX_POWER, MAX_POWER + 1):
    TENS[MAX_POWER + _power] = float(f"1e{_power}")
cdef uint64_t ONES = 0x0101010101010101ULL

cdef uint32_t QUARTETS[10000]           # the four digits of each number, the first in the lowest byte
cdef uint8_t QUARTET_LENGTHS[10000]     # how many there are up to the last that is not zero


cdef void list_quartets() noexcept:
    cdef int number, place, rest
    for number in range(10000):
        rest = number
        for place in range(3, -1, -1):
            QUARTETS[number] |= <uint32_t>(ZERO + rest % 10) << 8 * place
            if rest % 10 and not QUARTET_LENGTHS[number]:
                QUARTET_LENGTHS[number] = place + 1
            rest //= 10


list_quartets()


cdef inline double ten_to(int power) noexcept nogil:
    return TENS[MAX_POWER + power]


cdef inline double round_if_close(double scaled, double unit, double slack, double otherwise) noexcept nogil:
    """The nearest multiple of `unit`, if it is within `slack`. Without a comparison, compilers vectorise this."""
    cdef double rounded = <double><int32_t>(scaled * (1 / unit) + 0.5) * unit
    cdef double one_if_close = 0.5 - copysign(0.5, (rounded - scaled) * (rounded - scaled) - slack * slack)
    return otherwise + one_if_close * (rounded - otherwise)


cdef inline void find_digits(const float* values, int count, int32_t* numbers, int* exponents) noexcept nogil:
    """For up to GROUP finite floats, the nine digits to print and the power of ten of the first.

    Each float needs a long chain of steps. Taking a group through one stage at a time lets those chains overlap.
    """
    cdef double scaled[GROUP]
    cdef double slack[GROUP]
    cdef double size, number
    cdef uint64_t half_gap
    cdef uint32_t bits
    cdef int i, exponent
    # Scale to nine digits, which always suffice, then round off as many as half the gap to the next float allows.
    for i in range(count):
        bits = (<const uint32_t*>values)[i]
        size = fabs(values[i]) if bits << 1 else 1  # the digits of a zero are not used
        exponent = (<int>((<uint64_t*>&size)[0] >> 52) - 1023) * 78913 >> 18
        exponent += size >= ten_to(exponent + 1)
        half_gap = <uint64_t>(max(<int>(bits >> 23 & 255), 1) + 872 - (bits & 0x7FFFFF == 0)) << 52
        scaled[i] = size * ten_to(8 - exponent)
        slack[i] = (<double*>&half_gap)[0] * ten_to(8 - exponent) - 1e-6
        exponents[i] = exponent
    for i in range(count):
        number = <int32_t>(scaled[i] + 0.5)
        number = round_if_close(scaled[i], 10, slack[i], number)
        number = round_if_close(scaled[i], 100, slack[i], number)
        number = round_if_close(scaled[i], 1000, slack[i], number)
        numbers[i] = <int32_t>number


cdef inline char* print_float(char* out, float value, uint32_t number, int exponent) noexcept nogil:
    """A finite number, in just enough digits to come back as the same float. May scribble 16 bytes further."""
    out[0] = b"-"
    out += (<uint32_t*>&value)[0] >> 31
    if value == 0:
        memcpy(out, b"0.0", 3)
        return out + 3
    if number >= 1000000000:
        number = 100000000
        exponent += 1

    cdef char first = ZERO + number // 100000000
    cdef uint32_t high = number % 100000000 // 10000
    cdef uint32_t low = number % 10000
    cdef uint64_t rest = QUARTETS[high] | <uint64_t>QUARTETS[low] << 32
    cdef int length = 4 + QUARTET_LENGTHS[low] if low else QUARTET_LENGTHS[high]
    cdef int small = exponent < 0
    if -4 <= exponent <= 0:  # 0.00ddd and d.ddd, without a branch between them
        memcpy(out, b"0.000", 5)
        out += small - exponent
        out[0] = first
        memcpy(out + 2 - small, &rest, 8)
        return out + 2 - small + max(length, 1 - small)
    out[0] = first
    if 0 < exponent < 8:
        memcpy(out + 1, &rest, 8)
        out[1 + exponent] = b"."
        rest >>= 8 * exponent
        memcpy(out + 2 + exponent, &rest, 8)
        return out + 2 + max(length, exponent + 1)
    out[1] = b"."
    memcpy(out + 2, &rest, 8)
    out += 1 + length + (length > 0)
    out[0] = b"e"
    out[1] = PLUS
    if small:
        out[1] = MINUS
        exponent = -exponent
    out[2] = ZERO + exponent // 10
    out[3] = ZERO + exponent % 10
    return out + 4


cdef inline char* print_group(char* out, const float* values, int count) noexcept nogil:
    """Up to GROUP numbers, each after a space."""
    cdef int32_t numbers[GROUP]
    cdef int exponents[GROUP]
    cdef int i
    find_digits(values, count, numbers, exponents)
    for i in range(count):
        out[0] = b" "
        out = print_float(out + 1, values[i], numbers[i], exponents[i])
    return out


def write_records(bytes keys not None, const float[:, ::1] rows, bint binary, bint line_ends):
    """A record for each row. `keys` has a line for each, and the numbers are finite."""
    cdef Py_ssize_t i, k
    cdef Py_ssize_t dim = rows.shape[1]
    cdef const char* key = keys
    cdef const char* keys_end = key + len(keys)
    cdef const char* key_end
    if keys.count(b"\n") != rows.shape[0]:
        raise ValueError("each row needs one key")
    cdef Py_ssize_t room = len(keys) + rows.shape[0] * dim * (5 if binary else MAX_NUMBER_BYTES) + 32
    buffer = PyByteArray_FromStringAndSize(NULL, room)  # not cleared, since only what is written is returned
    cdef char* start = PyByteArray_AS_STRING(buffer)
    cdef char* out = start
    with nogil:
        for i in range(rows.shape[0]):
            key_end = <const char*>memchr(key, LINE_FEED, keys_end - key)
            memcpy(out, key, key_end - key)
            out += key_end - key
            key = key_end + 1
            if binary:
                out[0] = b" "
                memcpy(out + 1, &rows[i, 0], 4 * dim)
                out += 1 + 4 * dim
            else:
                k = 0
                while k < dim:
                    out = print_group(out, &rows[i, k], min(dim - k, <Py_ssize_t>GROUP))
                    k += GROUP
            if line_ends:
                out[0] = b"\n"
                out += 1
    return memoryview(buffer)[:out - start]


cdef inline bint is_digit(char byte) noexcept nogil:
    return <uint8_t>(byte - ZERO) < 10


cdef inline uint64_t gather_digits(uint64_t digits) noexcept nogil:
    """The number whose eight digits are in these bytes, the first in the lowest."""
    digits = digits * 2561 >> 8 & 0x00FF00FF00FF00FFULL
    digits = digits * 6553601 >> 16 & 0x0000FFFF0000FFFFULL
    return digits * 42949672960001ULL >> 32


cdef inline const char* parse_digits(const char* at, const char* end, uint64_t* number) noexcept nogil:
    cdef uint64_t digits, stops
    cdef int length
    if at + 8 < end:
        memcpy(&digits, at, 8)
        digits ^= ZERO * ONES
        stops = ((digits + 118 * ONES) | digits) & 128 * ONES
        length = ((((stops & -stops) >> 7) - 1) & ONES) * ONES >> 56
        number[0] = number[0] * <int64_t>ten_to(length) + gather_digits(digits << 32 - 4 * length << 32 - 4 * length)
        at += length
    while is_digit(at[0]):
        number[0] = number[0] * 10 + (at[0] - ZERO)
        at += 1
    return at


cdef inline const char* parse_number(const char* at, const char* end, cython.floating* out) noexcept nogil:
    """Returns the end of the number, or NULL if it is not a plain one that is sure to be rounded right."""
    cdef bint negative = at[0] == b"-"
    cdef uint64_t number = 0
    cdef int64_t exponent = 0
    cdef int64_t power = 0
    cdef const char* start = at + negative
    cdef const char* point
    cdef char sign
    at = start
    while is_digit(at[0]):
        number = number * 10 + (at[0] - ZERO)
        at += 1
    if at == start:
        return NULL
    if at[0] == b".":
        point = at + 1
        at = parse_digits(point, end, &number)
        exponent = point - at
    if at - start > MAX_EXACT_DIGITS:
        while start[0] == b"0" or start[0] == b".":
            start += 1
        if at - start > MAX_EXACT_DIGITS:
            return NULL
    if at[0] | LOWER_CASE_BIT == b"e":
        at += 1
        sign = at[0]
        if sign == b"-" or sign == b"+":
            at += 1
        if not is_digit(at[0]):
            return NULL
        while is_digit(at[0]) and power < 1000:
            power = power * 10 + (at[0] - ZERO)
            at += 1
        exponent += -power if sign == b"-" else power
    if not -22 <= exponent <= 18:
        return NULL
    # With both operands exact, one operation rounds correctly (Clinger 1990). A longer mantissa is off by a bit or
    # two of the double, which changes the float only next to a tie.
    cdef double value = <double>number / ten_to(-exponent) if exponent < 0 else <double>number * ten_to(exponent)
    if number >> 53 and (cython.floating is double or ((<uint64_t*>&value)[0] + 0x10000004) & 0x1FFFFFFF < 8):
        return NULL
    out[0] = value * (1 - 2 * negative)
    return at


def parse_lines(bytes block not None, cython.floating[:, ::1] rows):
    """Read one line into each row. The block ends with a line break.

    Returns the keys, a line each, and (row, line) for each line that is not simply a key and the right number of
    plain numbers with single spaces between. The caller decides about those; their keys are left empty.
    """
    cdef const char* at = block
    cdef const char* end = at + len(block)
    cdef const char* line
    cdef const char* line_end
    cdef const char* key_end
    cdef Py_ssize_t i, k
    if not block.endswith(b"\n"):
        raise ValueError("the block must end with a line break")
    keys = bytearray(len(block))
    odd = []
    cdef char* keys_start = PyByteArray_AS_STRING(keys)
    cdef char* out = keys_start
    with nogil:
        for i in range(rows.shape[0]):
            line = at
            line_end = <const char*>memchr(at, LINE_FEED, end - at)
            if not line_end:
                with gil:
                    raise ValueError("the block has fewer lines than there are rows")
            key_end = <const char*>memchr(line, SPACE, line_end - line)
            at = key_end
            for k in range(rows.shape[1]):
                at = parse_number(at + 1, end, &rows[i, k]) if at and at[0] == b" " else NULL
            while at and (at[0] == b" " or at[0] == b"\r"):
                at += 1
            if at == line_end:
                memcpy(out, line, key_end - line)
                out += key_end - line
            else:
                with gil:
                    odd.append((i, line[:line_end - line]))
            out[0] = b"\n"
            out += 1
            at = line_end + 1
    return keys[:out - keys_start], odd


def parse_binary(const uint8_t[::1] block, float[:, ::1] rows):
    """Read whole records into rows. Returns how many, the bytes used, and the keys with a space after each."""
    cdef Py_ssize_t count = 0
    cdef Py_ssize_t used = 0
    cdef Py_ssize_t start
    cdef Py_ssize_t size = block.shape[0]
    cdef Py_ssize_t row_bytes = 4 * rows.shape[1]
    cdef const uint8_t* key_end
    keys = bytearray()
    while count < rows.shape[0]:
        start = used
        while start < size and block[start] == LINE_FEED:  # word2vec ends a record with one, and gensim does not
            start += 1
        key_end = <const uint8_t*>memchr(&block[start], SPACE, size - start) if start < size else NULL
        if not key_end or key_end + 1 - &block[0] + row_bytes > size:
            break
        keys += (<const char*>&block[start])[:key_end + 1 - &block[start]]
        memcpy(&rows[count, 0], key_end + 1, row_bytes)
        count += 1
        used = key_end + 1 - &block[0] + row_bytes
    return count, used, keys


def parse_entries(const unsigned char[::1] content, Py_ssize_t count):
    """Up to `count` of fastText's entries: a key, a zero byte, a count and a type. Returns the bytes used too."""
    cdef Py_ssize_t at = 0
    cdef Py_ssize_t end
    cdef Py_ssize_t size = content.shape[0]
    keys = bytearray()
    counts = bytearray()
    for _ in range(count):
        end = at
        while end < size and content[end]:
            end += 1
        if end + ENTRY_BYTES > size:
            break
        keys += (<const char*>&content[at])[:end + 1 - at]
        counts += (<const char*>&content[end + 1])[:8]
        at = end + ENTRY_BYTES
    return keys, counts, at
