cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t


cdef enum:
    BATCH = 64              # keys whose slots are fetched from memory together

cdef struct Slot:
    uint64_t head           # the first eight bytes, which settle most comparisons
    uint32_t length
    uint32_t number         # id + 1, or 0 if the slot is free

cdef struct Entry:
    uint64_t head
    uint64_t start          # of its bytes in the arena
    uint32_t length

cdef struct Key:
    const char* text
    uint64_t head
    uint64_t hash
    uint32_t length
    uint32_t flag           # the end-of-sentence bit of its token


@cython.final
cdef class Encoder:
    cdef Slot* slots
    cdef Entry* entries
    cdef char* arena
    cdef size_t mask, n_keys, arena_size, arena_capacity
    cdef Key batch[BATCH]
    cdef int batched
    cdef bytearray buffer
    cdef uint32_t* tokens
    cdef Py_ssize_t n_tokens
    cdef readonly bint ends_earlier  # a line ended before the first token, so the end belongs to an earlier block
    cdef list objects
    cdef dict object_numbers
    cdef int64_t generation     # how often it was cleared; for a scanner, the generation that its translation is for
    cdef object translation     # for a scanner: the ids that its own have in the encoder that absorbs it
    cdef dict escaped           # the bytes of strings with surrogate escapes, which waiting keys point into

    cdef inline Key key_of(self, size_t number) noexcept nogil
    cdef int rehash(self, size_t capacity) except -1 nogil
    cdef inline Slot* probe(self, const Key* key) noexcept nogil
    cdef int64_t insert(self, const Key* key) except -1 nogil
    cdef inline int64_t intern(self, const Key* key) except -1 nogil
    cdef int flush(self) except -1 nogil
    cdef inline int push(self, Key key) except -1 nogil
    cdef inline void end_sentence(self) noexcept nogil
    cdef int reserve(self, Py_ssize_t more) except -1
    cdef Key describe_escaped(self, token, bint remember) except *
    cdef Key describe_object(self, token, bint remember) except *
    cdef inline Key describe(self, token, bint remember) except *
    cdef int push_strings(self, list words) except -1
    cdef int find_batch(self, list keys, Py_ssize_t start, int64_t* ids) except -1
    cdef int64_t text_id(self, const char* text, uint32_t length) noexcept nogil
    cdef int64_t add_text_id(self, const char* text, uint32_t length) except -1 nogil
    cdef void find_tokens(self, const char* text, const int32_t* edges, Py_ssize_t count, int32_t* ids) noexcept nogil
    cdef void expect_integer(self, int64_t value) noexcept nogil
    cdef int64_t integer_id(self, int64_t value, bint add) except -2 nogil


cdef tuple as_tuple(sentence, Py_ssize_t number)
