"""Numbering the tokens in blocks of lines, with a table that is kept between calls."""

import numpy as np

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.list cimport PyList_GET_ITEM
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memchr, memcpy, memset

from w2v.corpus._encoder cimport Encoder
from w2v.corpus._tokens cimport find_edges
from w2v.kernels._simd cimport prefetch


cdef extern from "Python.h":
    Py_ssize_t PyUnicode_GetLength(object text) except -1
    bint PyUnicode_IS_ASCII(object text)
    int PyUnicode_KIND(object text)
    void* PyUnicode_DATA(object text)
    uint32_t PyUnicode_READ(int kind, const void* data, Py_ssize_t index) nogil
    bint Py_UNICODE_ISSPACE(uint32_t code) nogil

cdef enum:
    LF = 10
    FILE_SEPARATOR = 28  # from here to the space, all is white space to Python
    SPACE = 32
    ZERO = 0xFF          # stands for the character 0, which `find_edges` would take for a space. UTF-8 never has it
    FIRST_CAPACITY = 8192
    PADDING = 8          # bytes that may be read past the last token


cdef inline uint8_t ascii_byte(uint8_t code) noexcept nogil:
    code = SPACE if code == LF or FILE_SEPARATOR <= code < SPACE else code
    return code if code else ZERO


cdef inline uint8_t* write_character(uint32_t code, uint8_t* out) noexcept nogil:
    """In UTF-8, but white space becomes ASCII's. A surrogate is written like any other character."""
    cdef int size, place
    if code < 0x80:
        out[0] = ascii_byte(code)
        return out + 1
    if Py_UNICODE_ISSPACE(code):
        out[0] = SPACE
        return out + 1
    if code < 0x800:
        size = 2
    elif code < 0x10000:
        size = 3
    else:
        size = 4
    for place in range(size - 1, 0, -1):
        out[place] = 0x80 | code & 0x3F
        code >>= 6
    out[0] = <uint8_t>(0xFF00 >> size) | code  # it starts with a set bit for each byte
    return out + size


cdef inline uint8_t* write_line(text, uint8_t* out) except NULL:
    cdef Py_ssize_t length = PyUnicode_GetLength(text)
    cdef const void* data = PyUnicode_DATA(text)
    cdef int kind = PyUnicode_KIND(text)
    cdef Py_ssize_t at
    if PyUnicode_IS_ASCII(text):
        for at in range(length):
            out[at] = ascii_byte((<const uint8_t*>data)[at])
        out += length
    else:
        for at in range(length):
            out = write_character(PyUnicode_READ(kind, data, at), out)
    out[0] = LF
    return out + 1


def lines_of_chunks(list texts not None):
    """Return a line for each text, whose tokens are what `str.split` makes of it. Any string can be written so."""
    cdef Py_ssize_t room = 0
    cdef Py_ssize_t length
    for text in texts:
        length = PyUnicode_GetLength(text)
        room += 1 + (length if PyUnicode_IS_ASCII(text) else length * min(PyUnicode_KIND(text) + 1, 4))
    cdef uint8_t* start = <uint8_t*>PyMem_Malloc(room)
    cdef uint8_t* out = start
    if not start:
        raise MemoryError()
    try:
        for text in texts:
            out = write_line(text, out)
        return PyBytes_FromStringAndSize(<char*>start, out - start)
    finally:
        PyMem_Free(start)


def in_batches(list texts not None, Py_ssize_t size):
    """Cut the texts into lists of about `size` characters. There is at least one, though it may be empty."""
    cdef list batches = []
    cdef Py_ssize_t start = 0
    cdef Py_ssize_t n_characters = 0
    cdef Py_ssize_t index
    for index in range(len(texts)):
        if n_characters >= size:
            batches.append(texts[start:index])
            start = index
            n_characters = 0
        n_characters += 1 + PyUnicode_GetLength(texts[index])
    batches.append(texts[start:])
    return batches


cdef str decoded(const char* token, Py_ssize_t size):
    if memchr(token, ZERO, size):
        return token[:size].replace(b"\xff", b"\0").decode("utf-8", "surrogatepass")
    return PyUnicode_DecodeUTF8(token, size, "surrogatepass")


@cython.final
cdef class ScannedLines:
    """A block of lines, each ended by LF, with the places and the ids of its tokens. `TokenTable.scan` makes one."""

    cdef readonly Py_ssize_t n_lines
    cdef Py_ssize_t n_tokens
    cdef Py_ssize_t size
    cdef uint8_t* block
    cdef int32_t* edges     # where each token starts and ends in the block
    cdef int32_t* ids       # -1 for a token that the table lacked
    cdef int32_t* ends      # for each line, the tokens up to its end

    def __cinit__(self, bytes lines not None):
        self.size = len(lines)
        if self.size >= INT32_MAX - PADDING:
            raise ValueError("a text of over 2 GB is too long to be one sentence; split it")
        self.block = <uint8_t*>PyMem_Malloc(self.size + PADDING)
        self.edges = <int32_t*>PyMem_Malloc((self.size + 1) * sizeof(int32_t))
        self.ids = <int32_t*>PyMem_Malloc((self.size // 2 + 1) * sizeof(int32_t))
        self.ends = <int32_t*>PyMem_Malloc(self.size * sizeof(int32_t))
        if not (self.block and self.edges and self.ids and self.ends):
            raise MemoryError()
        memcpy(self.block, <const char*>lines, self.size)
        memset(self.block + self.size, SPACE, PADDING)

    def __dealloc__(self):
        PyMem_Free(self.block)
        PyMem_Free(self.edges)
        PyMem_Free(self.ids)
        PyMem_Free(self.ends)

    cdef void split(self) noexcept nogil:
        cdef const uint8_t* end = self.block + self.size
        cdef const uint8_t* line_end = <const uint8_t*>memchr(self.block, LF, self.size)
        cdef Py_ssize_t token = 0
        self.n_tokens = find_edges(self.block, self.size, self.edges)
        while line_end:
            while token < self.n_tokens and self.edges[2 * token] < line_end - self.block:
                token += 1
            self.ends[self.n_lines] = token
            self.n_lines += 1
            line_end = <const uint8_t*>memchr(line_end + 1, LF, end - line_end - 1)


@cython.final
cdef class TokenTable:
    """The tokens seen so far, so that each is decoded and hashed by Python only once.

    Several threads may `scan` at once. Nothing else may run beside any other call.
    """

    cdef Encoder encoder
    cdef readonly list tokens       # by their ids
    cdef int32_t[::1] places        # for each id, its place in `distinct_ids` plus 1, or 0
    cdef int32_t[::1] distinct_ids  # of the tokens that were numbered since they were last taken
    cdef readonly int32_t n_distinct

    def __cinit__(self):
        self.encoder = Encoder()
        self.tokens = []
        self.places = np.zeros(FIRST_CAPACITY, np.int32)
        self.distinct_ids = np.zeros(FIRST_CAPACITY, np.int32)

    def scan(self, bytes block not None):
        """Split a block of lines into tokens and look them up, without the GIL."""
        cdef ScannedLines lines = ScannedLines(block)
        with nogil:
            lines.split()
            self.encoder.find_tokens(<const char*>lines.block, lines.edges, lines.n_tokens, lines.ids)
        return lines

    cdef int32_t add(self, ScannedLines lines, Py_ssize_t at) except -1:
        cdef const char* text = <const char*>lines.block + lines.edges[2 * at]
        cdef Py_ssize_t size = lines.edges[2 * at + 1] - lines.edges[2 * at]
        cdef int32_t token_id = self.encoder.add_text_id(text, size)
        if token_id == len(self.tokens):
            self.tokens.append(decoded(text, size))
        if len(self.tokens) == self.places.shape[0]:
            self.places = np.pad(self.places, (0, len(self.tokens)))
            self.distinct_ids = np.pad(self.distinct_ids, (0, len(self.tokens)))
        return token_id

    def number(self, ScannedLines lines not None, int64_t[::1] bounds not None, Py_ssize_t first_line):
        """Return the places of the lines' tokens among the distinct ones.

        `bounds[first_line]` must hold the number of tokens before these lines. Their ends are written after it.
        """
        numbers = np.empty(lines.n_tokens, np.int32)
        cdef int32_t[::1] out = numbers
        cdef int32_t n_distinct = self.n_distinct
        cdef int32_t* places
        cdef int32_t* distinct_ids
        cdef int32_t token_id, place
        cdef Py_ssize_t at
        if not 0 <= first_line < bounds.shape[0] - lines.n_lines:
            raise ValueError("there must be a bound for each line, and one more")
        for at in range(lines.n_tokens):
            if lines.ids[at] < 0:
                lines.ids[at] = self.add(lines, at)
        places = &self.places[0]
        distinct_ids = &self.distinct_ids[0]
        for at in range(lines.n_tokens):
            token_id = lines.ids[at]
            place = places[token_id]
            # Selections and not a branch, which would be mispredicted for every new token.
            distinct_ids[n_distinct] = token_id
            n_distinct += 0 if place else 1
            place = place if place else n_distinct
            places[token_id] = place
            out[at] = place - 1
        self.n_distinct = n_distinct
        for at in range(lines.n_lines):
            bounds[first_line + at + 1] = bounds[first_line] + lines.ends[at]
        return numbers

    def take_distinct(self):
        """Hand over the ids of the distinct tokens, and start numbering from 0 again."""
        ids = np.empty(self.n_distinct, np.int32)
        cdef int32_t[::1] out = ids
        cdef Py_ssize_t at
        for at in range(self.n_distinct):
            out[at] = self.distinct_ids[at]
            self.places[out[at]] = 0
        self.n_distinct = 0
        return ids

    def take_distinct_tokens(self):
        """Hand over the distinct tokens themselves, and start numbering from 0 again."""
        cdef Py_ssize_t at
        for at in range(self.n_distinct):
            self.places[self.distinct_ids[at]] = 0
            prefetch(PyList_GET_ITEM(self.tokens, self.distinct_ids[at]))
        distinct = [self.tokens[self.distinct_ids[at]] for at in range(self.n_distinct)]
        self.n_distinct = 0
        return distinct
