"""Lines of text as the input rows of fastText's classifier."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcmp, memcpy

from w2v.kernels._simd cimport prefetch
from w2v.corpus._encoder cimport Encoder
from w2v.corpus._ngrams cimport hash_whole, hash_word

cdef object INT32 = np.dtype(np.int32), INT64 = np.dtype(np.int64)
cdef object frombuffer = np.frombuffer  # looked up once, since a call may be for one short text

cdef struct Pile:
    char* data
    size_t size, room   # in bytes


cdef inline char* room_for(Pile* pile, size_t more) except NULL nogil:
    cdef char* grown
    if pile.size + more >= pile.room:
        grown = <char*>realloc(pile.data, 2 * (pile.size + more) + 256)
        if not grown:
            with gil:
                raise MemoryError("not enough memory for the texts' features")
        pile.data, pile.room = grown, 2 * (pile.size + more) + 256
    return pile.data + pile.size


cdef inline int push(Pile* pile, int32_t value) except -1 nogil:
    (<int32_t*>room_for(pile, 4))[0] = value
    pile.size += 4
    return 0


cdef object as_array(Pile* pile, dtype):
    return frombuffer(bytearray(pile.data[:pile.size]) if pile.size else bytearray(), dtype)


cdef inline bint is_space(uint8_t byte) noexcept nogil:
    return byte == 32 or 9 <= byte <= 13 or byte == 0


cdef struct Line:
    Pile ids        # of all lines so far: a word's row, or ~bucket until the line ends
    Pile hashes     # of this line's words
    Pile wrapped


cdef class Features:
    """Changes nothing once made, so threads can share it.

    `dictionary` numbers the words, and after them any labels. `bucket_rows` holds 1 + the row of each bucket, or 0 if
    it has none: then it is left out if the model is `pruned`, and otherwise gets the id -1. Without `bucket_rows`,
    the buckets follow the words.
    """

    cdef Encoder dictionary
    cdef const int32_t[::1] bucket_rows
    cdef bytes prefix
    cdef const char* prefix_text
    cdef Py_ssize_t prefix_size
    cdef int n_words, min_n, max_n, word_ngrams
    cdef uint32_t buckets
    cdef bint mapped, pruned

    def __init__(self, Encoder dictionary not None, int n_words, bytes prefix not None, int min_n, int max_n,
                 int word_ngrams, int buckets, const int32_t[::1] bucket_rows, bint pruned):
        self.dictionary, self.n_words, self.buckets, self.pruned = dictionary, n_words, buckets, pruned
        self.prefix, self.prefix_text, self.prefix_size = prefix, prefix, len(prefix)
        self.min_n, self.max_n, self.word_ngrams = min_n, max_n * (buckets > 0), word_ngrams if buckets > 0 else 1
        self.bucket_rows, self.mapped = bucket_rows, bucket_rows is not None
        if buckets < 0 or <int64_t>n_words + buckets > 0x7FFFFFFF or self.mapped and bucket_rows.shape[0] != buckets:
            raise ValueError("the words and the buckets together must be at most 2,147,483,647")

    cdef inline int32_t bucket_id(self, uint32_t bucket) noexcept nogil:
        if self.mapped:
            prefetch(&self.bucket_rows[bucket])
        return ~<int32_t>bucket

    cdef int add_token(self, Line* line, const uint8_t* text, Py_ssize_t size) except -1 nogil:
        cdef int64_t word = self.dictionary.text_id(<const char*>text, size)
        cdef Py_ssize_t i, count
        cdef uint8_t* wrapped
        cdef uint32_t* hashes
        if word >= self.n_words or word < 0 and 0 < self.prefix_size <= size and (
                not memcmp(text, self.prefix_text, self.prefix_size)):
            return 0
        if word >= 0:
            push(&line.ids, word)
        if self.word_ngrams > 1:
            push(&line.hashes, hash_whole(text, size))
        if self.max_n > 0 and (size != 4 or memcmp(text, b"</s>", 4)):
            wrapped = <uint8_t*>room_for(&line.wrapped, size + 2)
            wrapped[0], wrapped[size + 1] = ord("<"), ord(">")
            memcpy(wrapped + 1, text, size)
            hashes = <uint32_t*>room_for(&line.ids, 4 * (size + 2) * min(self.max_n, size + 2))
            count = hash_word(wrapped, size + 2, self.min_n, self.max_n, hashes)
            for i in range(count):
                hashes[i] = self.bucket_id(hashes[i] % self.buckets)
            line.ids.size += 4 * count
        return 0

    cdef int end_line(self, Line* line, Py_ssize_t start) except -1 nogil:
        cdef int32_t* hashes = <int32_t*>line.hashes.data
        cdef Py_ssize_t i, j, count = line.hashes.size // 4
        cdef uint64_t value
        for i in range(count):
            value = <int64_t>hashes[i]  # compatibility quirk: the hashes are sign-extended
            for j in range(i + 1, min(i + self.word_ngrams, count)):
                value = value * 116049371ULL + <uint64_t><int64_t>hashes[j]
                push(&line.ids, self.bucket_id(value % self.buckets))
        cdef int32_t* ids = <int32_t*>line.ids.data
        cdef int32_t row
        j = start
        for i in range(start, <Py_ssize_t>line.ids.size // 4):
            row = ids[i] if ids[i] >= 0 else self.bucket_rows[~ids[i]] - 1 if self.mapped else self.n_words + ~ids[i]
            ids[j] = row
            j += row >= 0 or not self.pruned
        line.hashes.size, line.ids.size = 0, 4 * j
        return 0

    def of(self, bytes lines not None):
        """The ids of all the lines, and the bounds of each line's. Each LF is the word </s>; the last may be absent."""
        cdef const uint8_t* text = lines
        cdef Py_ssize_t at = 0, start, size = len(lines), opening = 0
        cdef Line line = Line(Pile(NULL, 0, 0), Pile(NULL, 0, 0), Pile(NULL, 0, 0))
        cdef bint line_feed
        cdef Pile bounds = Pile(NULL, 0, 0)
        if self.dictionary is None:
            raise ValueError("these features have no dictionary")
        try:
            with nogil:
                (<int64_t*>room_for(&bounds, 8))[0], bounds.size = 0, 8
                while at < size:
                    start = at
                    while at < size and not is_space(text[at]):
                        at += 1
                    if at > start:
                        self.add_token(&line, text + start, min(at - start, 1 << 30))
                    line_feed = at < size and text[at] == 10
                    if line_feed:
                        self.add_token(&line, <const uint8_t*>b"</s>", 4)
                    if line_feed or at + 1 >= size:
                        self.end_line(&line, opening)
                        opening = line.ids.size // 4
                        (<int64_t*>room_for(&bounds, 8))[0] = opening
                        bounds.size += 8
                    at += 1
            line.ids.size = 4 * opening
            return as_array(&line.ids, INT32), as_array(&bounds, INT64)
        finally:
            free(line.ids.data)
            free(line.hashes.data)
            free(line.wrapped.data)
            free(bounds.data)
