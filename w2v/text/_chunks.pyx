"""Numbering chunks, which are what `str.split` makes of a text, in a table that is kept between calls."""

import numpy as np

cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memchr, memset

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
    ASCII = 0            # in place of a string's kind, which is its bytes for each character
    FILE_SEPARATOR = 28  # from here to the space, all is white space to Python
    SPACE = 32
    ZERO = 0xFF          # stands for the character 0, which `find_edges` would take for a space. UTF-8 never has it
    PADDING = 8          # bytes that may be read past the last chunk

cdef struct Text:
    const void* data
    Py_ssize_t length
    int kind


cdef inline uint8_t ascii_byte(uint8_t code) noexcept nogil:
    code = SPACE if FILE_SEPARATOR <= code < SPACE else code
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


cdef inline uint8_t* write_text(Text text, uint8_t* out) noexcept nogil:
    """Write the text and a space."""
    cdef Py_ssize_t at
    if text.kind == ASCII:
        for at in range(text.length):
            out[at] = ascii_byte((<const uint8_t*>text.data)[at])
        out += text.length
    else:
        for at in range(text.length):
            out = write_character(PyUnicode_READ(text.kind, text.data, at), out)
    out[0] = SPACE
    return out + 1


cdef str decoded(const char* chunk, Py_ssize_t size):
    if memchr(chunk, ZERO, size):
        return chunk[:size].replace(b"\xff", b"\0").decode("utf-8", "surrogatepass")
    return PyUnicode_DecodeUTF8(chunk, size, "surrogatepass")


@cython.final
cdef class Batch:
    """Some neighbouring texts: as many from `start` on as make about `size` bytes, and at least one."""

    cdef readonly Py_ssize_t start, stop
    cdef list strings       # keeps alive what `texts` points into
    cdef Text* texts
    cdef Py_ssize_t room    # the most bytes that they can take
    cdef uint8_t* block
    cdef int32_t* edges     # where each chunk starts and ends in the block
    cdef int32_t* ids
    cdef int32_t* ends      # for each text, the chunks up to its end
    cdef Py_ssize_t n_chunks

    def __cinit__(self, list texts not None, Py_ssize_t start, Py_ssize_t size):
        cdef Py_ssize_t index, length
        self.start = start
        self.stop = start
        while self.stop < len(texts) and self.room < size:
            text = texts[self.stop]
            length = PyUnicode_GetLength(text)
            self.room += 1 + (length if PyUnicode_IS_ASCII(text) else length * min(PyUnicode_KIND(text) + 1, 4))
            self.stop += 1
        if self.room >= INT32_MAX - PADDING:
            raise ValueError(f"text {self.stop} is too long to be one sentence; split it")
        self.strings = texts[start:self.stop]
        self.texts = <Text*>PyMem_Malloc(len(self.strings) * sizeof(Text))
        self.ends = <int32_t*>PyMem_Malloc(len(self.strings) * sizeof(int32_t))
        self.block = <uint8_t*>PyMem_Malloc(self.room + PADDING)
        self.edges = <int32_t*>PyMem_Malloc((self.room + 1) * sizeof(int32_t))
        self.ids = <int32_t*>PyMem_Malloc((self.room // 2 + 1) * sizeof(int32_t))
        if not (self.texts and self.ends and self.block and self.edges and self.ids):
            raise MemoryError()
        for index, text in enumerate(self.strings):
            self.texts[index].data = PyUnicode_DATA(text)
            self.texts[index].length = PyUnicode_GetLength(text)
            self.texts[index].kind = ASCII if PyUnicode_IS_ASCII(text) else PyUnicode_KIND(text)

    def __dealloc__(self):
        PyMem_Free(self.texts)
        PyMem_Free(self.ends)
        PyMem_Free(self.block)
        PyMem_Free(self.edges)
        PyMem_Free(self.ids)

    cdef void split(self) noexcept nogil:
        cdef uint8_t* out = self.block
        cdef Py_ssize_t index
        cdef Py_ssize_t chunk = 0
        for index in range(self.stop - self.start):
            out = write_text(self.texts[index], out)
            self.ends[index] = out - self.block
        memset(out, SPACE, PADDING)
        self.n_chunks = find_edges(self.block, out - self.block, self.edges)
        for index in range(self.stop - self.start):
            while chunk < self.n_chunks and self.edges[2 * chunk] < self.ends[index]:
                chunk += 1
            self.ends[index] = chunk


@cython.final
cdef class ChunkTable:
    """The chunks seen so far. A chunk's id is its place in `chunks`.

    Several threads may `scan` at once. Nothing else may run beside any other call.
    """

    cdef Encoder encoder
    cdef readonly list chunks
    cdef int32_t[::1] places        # for each chunk, its place in `distinct_ids` plus 1, or 0
    cdef int32_t[::1] distinct_ids  # the chunks of the batches that were numbered since `take_distinct`
    cdef int32_t n_distinct

    def __cinit__(self, expected):
        """`expected` has keys that are likely to be chunks."""
        cdef const char* text
        self.encoder = Encoder()
        self.chunks = []
        for key in expected:
            if type(key) is str and PyUnicode_IS_ASCII(key):
                text = <const char*>PyUnicode_DATA(key)
                if self.encoder.add_text_id(text, len(key)) == len(self.chunks):
                    self.chunks.append(key)
        self.places = np.zeros(len(self.chunks) + 1, np.int32)
        self.distinct_ids = np.zeros(len(self.chunks) + 1, np.int32)

    def scan(self, Batch batch not None):
        """Split the batch's texts and look their chunks up, without the GIL."""
        with nogil:
            batch.split()
            self.encoder.find_tokens(<const char*>batch.block, batch.edges, batch.n_chunks, batch.ids)

    cdef int32_t add(self, Batch batch, Py_ssize_t at) except -1:
        cdef const char* text = <const char*>batch.block + batch.edges[2 * at]
        cdef Py_ssize_t size = batch.edges[2 * at + 1] - batch.edges[2 * at]
        cdef int32_t chunk_id = self.encoder.add_text_id(text, size)
        if chunk_id == len(self.chunks):
            self.chunks.append(decoded(text, size))
        if len(self.chunks) == self.places.shape[0]:
            self.places = np.pad(self.places, (0, len(self.chunks)))
            self.distinct_ids = np.pad(self.distinct_ids, (0, len(self.chunks)))
        return chunk_id

    def number(self, Batch batch not None, int64_t[::1] bounds not None):
        """Return the places of a scanned batch's chunks among the distinct ones, and fill in its texts' `bounds`."""
        numbers = np.empty(batch.n_chunks, np.int32)
        cdef int32_t[::1] out = numbers
        cdef int32_t n_distinct = self.n_distinct
        cdef int32_t* places
        cdef int32_t* distinct_ids
        cdef int32_t chunk_id, place
        cdef Py_ssize_t at
        if batch.stop >= bounds.shape[0]:
            raise ValueError("there must be a bound for each text, and one more")
        for at in range(batch.n_chunks):
            if batch.ids[at] < 0:
                batch.ids[at] = self.add(batch, at)
        places = &self.places[0]
        distinct_ids = &self.distinct_ids[0]
        for at in range(batch.n_chunks):
            chunk_id = batch.ids[at]
            place = places[chunk_id]
            # Selections and not a branch, which would be mispredicted for every new chunk.
            distinct_ids[n_distinct] = chunk_id
            n_distinct += 0 if place else 1
            place = place if place else n_distinct
            places[chunk_id] = place
            out[at] = place - 1
        self.n_distinct = n_distinct
        for at in range(batch.stop - batch.start):
            bounds[batch.start + at + 1] = bounds[batch.start] + batch.ends[at]
        return numbers

    def take_distinct(self):
        """Hand over the ids of the distinct chunks, and start numbering from 0 again."""
        cdef Py_ssize_t at
        ids = np.array(self.distinct_ids.base[:self.n_distinct])
        for at in range(self.n_distinct):
            self.places[self.distinct_ids[at]] = 0
        self.n_distinct = 0
        return ids

    def chunks_at(self, const int32_t[::1] ids not None):
        """The chunks with these ids."""
        cdef Py_ssize_t at
        for at in range(ids.shape[0]):
            if not 0 <= ids[at] < len(self.chunks):
                raise IndexError(f"no chunk has the id {ids[at]}")
            prefetch(PyList_GET_ITEM(self.chunks, ids[at]))
        return [self.chunks[ids[at]] for at in range(ids.shape[0])]
