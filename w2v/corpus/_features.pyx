"""Lines of text as the input rows of fastText's classifier."""

import numpy as np

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memchr, memcpy

from w2v.corpus._encoder cimport Encoder
from w2v.corpus._ngrams cimport hash_whole, hash_word
from w2v.corpus._tokens cimport (END_OF_LINE_SIZE, Modulus, extend_word_ngram, find_edges, has_prefix, is_end_of_line,
                                 is_space, modulus_of, reduced, start_word_ngram)
from w2v.kernels._simd cimport prefetch

# These are looked up once, since a call may be for one short text.
cdef object INT32 = np.dtype(np.int32)
cdef object INT64 = np.dtype(np.int64)
cdef object frombuffer = np.frombuffer

cdef enum:
    LINE_FEED = 10
    LEAST_CAPACITY = 256
    PIECE_BYTES = 1 << 14
    LONGEST_TOKEN = 1 << 30


cdef struct Buffer:
    char* data
    size_t size  # in bytes
    size_t capacity


cdef inline char* reserve(Buffer* buffer, size_t more) except NULL nogil:
    """Make room for more bytes, and return where they go."""
    cdef size_t capacity
    cdef char* grown
    if buffer.size + more >= buffer.capacity:
        capacity = 2 * (buffer.size + more) + LEAST_CAPACITY
        grown = <char*>realloc(buffer.data, capacity)
        if not grown:
            with gil:
                raise MemoryError("not enough memory for the texts' features")
        buffer.data = grown
        buffer.capacity = capacity
    return buffer.data + buffer.size


cdef inline int append_int32(Buffer* buffer, int32_t value) except -1 nogil:
    (<int32_t*>reserve(buffer, sizeof(int32_t)))[0] = value
    buffer.size += sizeof(int32_t)
    return 0


cdef inline int append_int64(Buffer* buffer, int64_t value) except -1 nogil:
    (<int64_t*>reserve(buffer, sizeof(int64_t)))[0] = value
    buffer.size += sizeof(int64_t)
    return 0


cdef inline Py_ssize_t count_int32(const Buffer* buffer) noexcept nogil:
    return buffer.size // sizeof(int32_t)


cdef object as_array(Buffer* buffer, dtype):
    if buffer.size == 0:
        return frombuffer(bytearray(), dtype)
    return frombuffer(bytearray(buffer.data[:buffer.size]), dtype)


cdef struct Scratch:
    Buffer ids  # of all lines so far: a word's row, or ~bucket until the line ends
    Buffer word_hashes  # of this line
    Buffer wrapped_word  # between < and >
    Buffer edges  # of the tokens of a piece of a line


@cython.final
cdef class Features:
    """Finds the rows of each line's words and n-grams. It changes nothing once made, so threads can share it.

    `dictionary` numbers the words, and after them any labels. `bucket_rows` holds 1 + the row of each bucket, or 0 if
    it has none: then it is left out if the model is `pruned`, and otherwise gets the id -1. Without `bucket_rows`,
    the buckets follow the words.
    """

    cdef Encoder dictionary
    cdef const int32_t[::1] bucket_rows
    cdef bytes prefix  # keeps prefix_text alive
    cdef const char* prefix_text
    cdef Py_ssize_t prefix_size
    cdef int n_words, min_n, max_n, word_ngrams
    cdef Modulus buckets
    cdef bint has_bucket_rows, pruned

    def __init__(self, Encoder dictionary not None, int n_words, bytes prefix not None, int min_n, int max_n,
                 int word_ngrams, int buckets, const int32_t[::1] bucket_rows, bint pruned):
        if buckets < 0 or <int64_t>n_words + buckets > INT32_MAX:
            raise ValueError("the words and the buckets together must be at most 2,147,483,647")
        if bucket_rows is not None and bucket_rows.shape[0] != buckets:
            raise ValueError("bucket_rows needs an entry for each bucket")
        if buckets == 0:
            max_n = 0
            word_ngrams = 1
        self.dictionary = dictionary
        self.n_words = n_words
        self.prefix = prefix
        self.prefix_text = prefix
        self.prefix_size = len(prefix)
        self.min_n = min_n
        self.max_n = max_n
        self.word_ngrams = word_ngrams
        self.buckets = modulus_of(max(buckets, 1))
        self.bucket_rows = bucket_rows
        self.has_bucket_rows = bucket_rows is not None
        self.pruned = pruned

    cdef inline int32_t pending_bucket(self, uint32_t bucket) noexcept nogil:
        """Stand in for a bucket's row, which is looked up at the line's end, when it has reached the cache."""
        if self.has_bucket_rows:
            prefetch(&self.bucket_rows[bucket])
        return ~<int32_t>bucket

    cdef inline int32_t row_of_bucket(self, int32_t bucket) noexcept nogil:
        if self.has_bucket_rows:
            return self.bucket_rows[bucket] - 1
        return self.n_words + bucket

    cdef inline bint is_label(self, int64_t word_id, const uint8_t* token, Py_ssize_t size) noexcept nogil:
        if word_id >= 0:
            return word_id >= self.n_words
        return has_prefix(token, size, self.prefix_text, self.prefix_size)

    cdef inline int add_character_ngrams(self, Scratch* scratch, const uint8_t* token, Py_ssize_t size) except -1 nogil:
        cdef Py_ssize_t wrapped_size = size + 2
        cdef uint8_t* wrapped = <uint8_t*>reserve(&scratch.wrapped_word, wrapped_size)
        wrapped[0] = ord("<")
        memcpy(wrapped + 1, token, size)
        wrapped[wrapped_size - 1] = ord(">")

        cdef Py_ssize_t most_ngrams = wrapped_size * min(self.max_n, wrapped_size)
        cdef uint32_t* hashes = <uint32_t*>reserve(&scratch.ids, sizeof(uint32_t) * most_ngrams)
        cdef Py_ssize_t n_ngrams = hash_word(wrapped, wrapped_size, self.min_n, self.max_n, hashes)
        cdef Py_ssize_t i
        for i in range(n_ngrams):
            hashes[i] = self.pending_bucket(reduced(hashes[i], self.buckets))
        scratch.ids.size += sizeof(uint32_t) * n_ngrams
        return 0

    cdef int add_token(self, Scratch* scratch, const uint8_t* token, Py_ssize_t size) except -1 nogil:
        cdef int64_t word_id = self.dictionary.text_id(<const char*>token, size)
        if self.is_label(word_id, token, size):
            return 0
        if word_id >= 0:
            append_int32(&scratch.ids, word_id)
        if self.word_ngrams > 1:
            append_int32(&scratch.word_hashes, hash_whole(token, size))
        if self.max_n > 0 and not is_end_of_line(token, size):
            self.add_character_ngrams(scratch, token, size)
        return 0

    cdef int add_tokens(self, Scratch* scratch, const uint8_t* text, Py_ssize_t size) except -1 nogil:
        """Add those of a line, a piece at a time. A piece ends between tokens, unless one is absurdly long."""
        cdef Py_ssize_t piece_size, i
        cdef int32_t* edges
        while size > 0:
            piece_size = min(size, PIECE_BYTES)
            while piece_size < min(size, LONGEST_TOKEN) and not is_space(text[piece_size]):
                piece_size += 1
            edges = <int32_t*>reserve(&scratch.edges, sizeof(int32_t) * (piece_size + 1))
            for i in range(find_edges(text, piece_size, edges)):
                self.add_token(scratch, text + edges[2 * i], edges[2 * i + 1] - edges[2 * i])
            text += piece_size
            size -= piece_size
        return 0

    cdef inline int add_word_ngrams(self, Scratch* scratch) except -1 nogil:
        cdef uint32_t* hashes = <uint32_t*>scratch.word_hashes.data
        cdef Py_ssize_t n_words = count_int32(&scratch.word_hashes)
        cdef Py_ssize_t first, last
        cdef uint64_t value
        for first in range(n_words):
            value = start_word_ngram(hashes[first])
            for last in range(first + 1, min(first + self.word_ngrams, n_words)):
                value = extend_word_ngram(value, hashes[last])
                append_int32(&scratch.ids, self.pending_bucket(reduced(value, self.buckets)))
        scratch.word_hashes.size = 0
        return 0

    cdef int end_line(self, Scratch* scratch, Py_ssize_t first_id) except -1 nogil:
        """Add the line's word n-grams, and turn its pending buckets into rows."""
        self.add_word_ngrams(scratch)
        cdef int32_t* ids = <int32_t*>scratch.ids.data
        cdef Py_ssize_t n_kept = first_id
        cdef Py_ssize_t i
        cdef int32_t row
        cdef bint is_kept
        for i in range(first_id, count_int32(&scratch.ids)):
            row = ids[i]
            if row < 0:
                row = self.row_of_bucket(~row)
            ids[n_kept] = row
            is_kept = row >= 0 or not self.pruned
            n_kept += is_kept  # with no branch, since nothing predicts which buckets were pruned
        scratch.ids.size = sizeof(int32_t) * n_kept
        return 0

    def of(self, bytes lines not None):
        """Return the ids of all the lines, and the bounds of each line's.

        Each LF is the word </s>. The last line may lack one.
        """
        cdef const uint8_t* text = lines
        cdef Py_ssize_t size = len(lines)
        cdef Py_ssize_t position = 0
        cdef Py_ssize_t line_size
        cdef Py_ssize_t first_id = 0  # of the present line
        cdef const uint8_t* line_feed
        cdef Buffer empty = Buffer(NULL, 0, 0)
        cdef Scratch scratch = Scratch(empty, empty, empty, empty)
        cdef Buffer bounds = empty
        if self.dictionary is None:
            raise ValueError("these features have no dictionary")
        try:
            with nogil:
                append_int64(&bounds, 0)
                while position < size:
                    line_feed = <const uint8_t*>memchr(text + position, LINE_FEED, size - position)
                    line_size = line_feed - text - position if line_feed else size - position
                    self.add_tokens(&scratch, text + position, line_size)
                    if line_feed:
                        self.add_token(&scratch, <const uint8_t*>b"</s>", END_OF_LINE_SIZE)
                    self.end_line(&scratch, first_id)
                    first_id = count_int32(&scratch.ids)
                    append_int64(&bounds, first_id)
                    position += line_size + 1
            return as_array(&scratch.ids, INT32), as_array(&bounds, INT64)
        finally:
            free(scratch.ids.data)
            free(scratch.word_hashes.data)
            free(scratch.wrapped_word.data)
            free(scratch.edges.data)
            free(bounds.data)
