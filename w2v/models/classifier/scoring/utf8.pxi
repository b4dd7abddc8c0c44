# Strings as UTF-8. Python's encoder takes a branch for each character, which costs a third as much as classifying it.

cdef enum:
    BLOCK_CHARACTERS = 32
    MOST_CHARACTER_BYTES = 4

ctypedef fused Character:
    uint8_t
    uint16_t
    uint32_t


cdef inline uint32_t continuation(uint32_t code, int shift) noexcept nogil:
    return 0x80 | code >> shift & 0x3F


cdef inline uint8_t* encode_block(const Character* codes, uint8_t* out) noexcept nogil:
    """Return the end of the bytes, or NULL if there is a surrogate. Only the last loop is not vectorised."""
    cdef uint32_t encoded[BLOCK_CHARACTERS]
    cdef uint32_t sizes[BLOCK_CHARACTERS]
    cdef uint8_t narrowed[BLOCK_CHARACTERS]
    cdef Character all_bits = 0
    cdef uint32_t any_surrogate = 0
    cdef uint32_t code, two, three, four, value, size
    cdef int i
    for i in range(BLOCK_CHARACTERS):
        all_bits |= codes[i]
    if all_bits < 0x80:
        for i in range(BLOCK_CHARACTERS):
            narrowed[i] = codes[i]
        memcpy(out, narrowed, BLOCK_CHARACTERS)
        return out + BLOCK_CHARACTERS
    for i in range(BLOCK_CHARACTERS):
        code = codes[i]
        two = 0xC0 | code >> 6 | continuation(code, 0) << 8
        three = 0xE0 | code >> 12 | continuation(code, 6) << 8 | continuation(code, 0) << 16
        four = 0xF0 | code >> 18 | continuation(code, 12) << 8 | (three & 0xFFFF00) << 8
        value = two if code >= 0x80 else code
        value = three if code >= 0x800 else value
        encoded[i] = four if code >= 0x10000 else value
        size = 2 if code >= 0x80 else 1
        size = 3 if code >= 0x800 else size
        sizes[i] = 4 if code >= 0x10000 else size
        any_surrogate |= code >> 11 == 0xD800 >> 11
    for i in range(BLOCK_CHARACTERS):
        memcpy(out, encoded + i, MOST_CHARACTER_BYTES)
        out += sizes[i]
    return NULL if any_surrogate else out


cdef uint8_t* encode_characters(const Character* codes, Py_ssize_t length, uint8_t* out) noexcept nogil:
    cdef Character last_block[BLOCK_CHARACTERS]
    cdef Py_ssize_t n_last = length % BLOCK_CHARACTERS
    for _ in range(length // BLOCK_CHARACTERS):
        out = encode_block(codes, out)
        if not out:
            return NULL
        codes += BLOCK_CHARACTERS
    memset(last_block, 0, sizeof(last_block))
    memcpy(last_block, codes, n_last * sizeof(Character))
    out = encode_block(<const Character*>last_block, out)
    if not out:
        return NULL
    return out - (BLOCK_CHARACTERS - n_last)  # each zero became one byte


cdef object view_text(Text* text, given):
    """Point at the UTF-8 of a string or of bytes, and return the object that holds it."""
    if isinstance(given, bytes):
        text.data = <const uint8_t*>PyBytes_AS_STRING(given)
        text.size = PyBytes_GET_SIZE(given)
        return given
    if not isinstance(given, str):
        raise TypeError(f"a text is a string or bytes, not {given!r:.60}")
    cdef Py_ssize_t length = len(<str>given)
    cdef const void* codes = PyUnicode_DATA(given)
    if PyUnicode_IS_ASCII(given):
        text.data = <const uint8_t*>codes
        text.size = length
        return given

    cdef int kind = PyUnicode_KIND(given)  # the bytes that Python keeps for a character; UTF-8 needs at most one more
    room = PyBytes_FromStringAndSize(NULL, (length + BLOCK_CHARACTERS) * min(kind + 1, MOST_CHARACTER_BYTES))
    cdef uint8_t* start = <uint8_t*>PyBytes_AS_STRING(room)
    cdef uint8_t* end
    if kind == 1:
        end = encode_characters(<const uint8_t*>codes, length, start)
    elif kind == 2:
        end = encode_characters(<const uint16_t*>codes, length, start)
    else:
        end = encode_characters(<const uint32_t*>codes, length, start)
    if not end:
        return view_text(text, as_bytes(given))
    text.data = start
    text.size = end - start
    return room
