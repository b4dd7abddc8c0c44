# A classifier's answers, from the string to the labels. The three .pyx files differ only in compiler flags.

import numpy as np

from w2v.corpus.fasttext_lines import as_bytes
from w2v.kernels.matrices import aligned_zeros, new_matrix, padded_width
from w2v.records import annotation

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.object cimport PyObject
from libc.float cimport FLT_MAX
from libc.math cimport NAN, expf, fabsf, log
from libc.stdint cimport INT32_MAX, INT32_MIN, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memchr, memcmp, memcpy, memmove, memset

from w2v.corpus._encoder cimport Encoder
from w2v.corpus._ngrams cimport hash_whole, hash_word
from w2v.corpus._tokens cimport (END_OF_LINE_SIZE, Modulus, extend_word_ngram, find_edges, has_prefix, is_end_of_line,
                                 is_space, modulus_of, reduced, start_word_ngram, trailing_zeros)
from w2v.kernels._bits cimport mix
from w2v.kernels._heap_sort cimport sort_heap
from w2v.kernels._heaps cimport replace_worst
from w2v.kernels._simd cimport (LANES, fetch_add, greater, in_spans, lesser, load_acquire, make_quad, prefetch,
                                quad, seldom, shift_exponent, splat, vec)


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)
    int PyUnicode_KIND(object text)
    void* PyUnicode_DATA(object text)

cdef extern from * nogil:
    int count_bits "__builtin_popcount"(uint32_t x)
    int ACQUIRE "__ATOMIC_ACQUIRE"
    int RELEASE "__ATOMIC_RELEASE"
    uint32_t atomic_load "__atomic_load_n"(uint32_t* value, int order)
    void atomic_store "__atomic_store_n"(uint32_t* target, uint32_t value, int order)

cdef enum:
    QUAD = 4
    LINE_FEED = 10
    SPACE = 32
    WINDOW_BYTES = 1024
    WINDOW_TOKENS = WINDOW_BYTES // 2 + 2
    FIRST_CAPACITY = 8192       # of a cache, in tokens
    LONGEST_WORD = 1 << 30
    MOST_KEPT_BYTES = 1 << 20   # a session's buffers are not kept for the next call if they grew past this

# How a text ends.
cdef enum:
    AT_ITS_END          # line feeds are spaces, and </s> follows
    AS_ONE_LINE         # the same, but a line feed is an error
    AT_LINE_FEED        # as for fastText's compiled object: the first one is </s>, and there may be none


cdef inline void* address_of(array) except? NULL:
    """Of a contiguous array or other buffer, which the caller keeps alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef void* address = view.buf
    PyBuffer_Release(&view)
    return address


include "rows.pxi"
include "cache.pxi"
include "reader.pxi"
include "outputs.pxi"
include "ties.pxi"
include "utf8.pxi"


cdef void* zeros(size_t count, size_t size) except NULL:
    cdef void* memory = calloc(count + 1, size)
    if not memory:
        raise MemoryError("not enough memory to classify the texts")
    return memory


@cython.final
cdef class Session:
    """The memory that one thread works in during one call, and the cache that it uses meanwhile."""

    cdef Work work
    cdef Ranking ranking
    cdef TokenCache cache

    def __cinit__(self, Reader reader, Py_ssize_t n_labels):
        self.work.total = <float*>zeros(reader.rows.width, sizeof(float))
        self.work.decoded = <float*>zeros(reader.rows.n_slices * reader.rows.slice_width, sizeof(float))
        self.ranking.probabilities = <float*>zeros(n_labels + PANEL_LABELS, sizeof(float))
        self.ranking.best = <float*>zeros(n_labels + 1, sizeof(float))
        self.ranking.best_labels = <int64_t*>zeros(n_labels + 1, sizeof(int64_t))
        self.ranking.stack = <int32_t*>zeros(n_labels + 1, sizeof(int32_t))
        self.ranking.stack_probabilities = <float*>zeros(n_labels + 1, sizeof(float))

    cdef inline void use(self, TokenCache cache) noexcept:
        if self.cache is not None:
            self.cache.n_users -= 1
        if cache is not None:
            cache.n_users += 1
        self.cache = cache

    def __dealloc__(self):
        free(self.work.total)
        free(self.work.decoded)
        free(self.work.word_hashes.data)
        free(self.work.ids.data)
        free(self.work.kept_before.data)
        free(self.work.places.data)
        free(self.work.wrapped.data)
        free(self.ranking.probabilities)
        free(self.ranking.best)
        free(self.ranking.best_labels)
        free(self.ranking.stack)
        free(self.ranking.stack_probabilities)


@cython.final
cdef class Batch:
    """Texts that can be read without the GIL."""

    cdef Text* texts
    cdef Py_ssize_t size
    cdef object owner  # of their bytes

    def __cinit__(self, Py_ssize_t size):
        self.texts = <Text*>zeros(size, sizeof(Text))
        self.size = size

    def __dealloc__(self):
        free(self.texts)


cdef bytes as_lines(const Text* texts, Py_ssize_t n_texts):
    """The texts as one block of lines. A line feed inside a text becomes a space."""
    cdef Py_ssize_t size = n_texts
    cdef Py_ssize_t i, at
    cdef Text text
    for i in range(n_texts):
        size += texts[i].size
    cdef bytes lines = PyBytes_FromStringAndSize(NULL, size)
    cdef uint8_t* out = <uint8_t*>PyBytes_AS_STRING(lines)
    for i in range(n_texts):
        text = texts[i]
        for at in range(text.size):
            out[at] = SPACE if text.data[at] == LINE_FEED else text.data[at]
        out[text.size] = LINE_FEED
        out += text.size + 1
    return lines


cdef int view_lines(Text* texts, Py_ssize_t n_texts, bytes lines) except -1:
    """Point each text at its line of the block."""
    cdef const uint8_t* start = lines
    cdef const uint8_t* end = start + len(lines)
    cdef const uint8_t* line_feed
    cdef Py_ssize_t i
    for i in range(n_texts):
        line_feed = <const uint8_t*>memchr(start, LINE_FEED, end - start)
        if not line_feed:
            raise ValueError(f"preparing {n_texts:,} texts gave only {i:,} lines")
        texts[i].data = start
        texts[i].size = line_feed - start
        texts[i].is_closed = True
        start = line_feed + 1
    return 0


@cython.final
cdef class Scorer:
    """Answers for texts. Any number of threads may share it, and it works without the GIL.

    `prepare` is None, or a function from a block of lines and `like_fasttext` to the lines that are read instead.
    In the methods, `texts` is a list of strings or bytes, or a `Packed`. `like_fasttext` brings the original's stepped
    sigmoid, its bonus and its order for ties; then the token </s> ends a text, and one without rows gets no label.
    """

    cdef Reader reader
    cdef Outputs outputs
    cdef object prepare
    cdef list idle_sessions

    def __cinit__(self, Reader reader not None, Outputs outputs, prepare):
        self.reader = reader
        self.outputs = outputs
        self.prepare = prepare
        self.idle_sessions = []

    cdef inline Session open_session(self):
        cdef Session session
        if self.idle_sessions:
            session = self.idle_sessions.pop()
        else:
            session = Session(self.reader, 0 if self.outputs is None else self.outputs.n_labels)
        session.use(self.reader.cache)
        return session

    cdef inline close_session(self, Session session):
        session.use(None)
        if session.work.ids.capacity + session.work.wrapped.capacity <= MOST_KEPT_BYTES:
            self.idle_sessions.append(session)

    cdef inline int find_end(self, Text* text, int ending, bint like_fasttext) except -1:
        cdef const uint8_t* line_feed = NULL
        if ending != AT_ITS_END:
            line_feed = <const uint8_t*>memchr(text.data, LINE_FEED, text.size)
        if line_feed and ending == AS_ONE_LINE:
            raise ValueError("predict processes one line at a time (remove '\\n')")
        if line_feed:
            text.size = line_feed - text.data
        text.is_closed = ending != AT_LINE_FEED or line_feed != NULL
        text.ends_at_token = like_fasttext
        return 0

    cdef inline object prepared(self, Text* texts, Py_ssize_t n_texts, owner, bint like_fasttext):
        """Prepare the texts, whose bytes `owner` holds. Return the object that holds them now."""
        if self.prepare is None:
            return owner
        lines = self.prepare(as_lines(texts, n_texts), like_fasttext)
        view_lines(texts, n_texts, lines)
        return lines

    cdef Batch batch_of(self, texts, int ending, bint like_fasttext):
        if not isinstance(texts, list):
            return self.batch_of_packed(texts.data, np.ascontiguousarray(texts.offsets, np.int64), like_fasttext)
        cdef tuple fixed = tuple(texts)
        cdef Batch batch = Batch(len(fixed))
        cdef Py_ssize_t i
        cdef list owners = []
        for i in range(batch.size):
            owners.append(view_text(batch.texts + i, fixed[i]))
            self.find_end(batch.texts + i, ending, like_fasttext)
        batch.owner = self.prepared(batch.texts, batch.size, owners, like_fasttext)
        return batch

    cdef Batch batch_of_packed(self, data, const int64_t[::1] offsets, bint like_fasttext):
        view = memoryview(data)  # which keeps the memory in its place
        cdef const uint8_t* start = <const uint8_t*>address_of(view)
        cdef Py_ssize_t n_bytes = view.nbytes
        cdef Batch batch = Batch(max(len(offsets) - 1, 0))
        cdef Py_ssize_t i
        for i in range(batch.size):
            if not 0 <= offsets[i] <= offsets[i + 1] <= n_bytes:
                raise ValueError(f"the offsets of text {i:,} fall, or lie outside the {n_bytes:,} bytes")
            batch.texts[i].data = start + offsets[i]
            batch.texts[i].size = offsets[i + 1] - offsets[i]
            self.find_end(batch.texts + i, AT_ITS_END, like_fasttext)
        batch.owner = self.prepared(batch.texts, batch.size, view, like_fasttext)
        return batch

    cdef inline Question question_of(self, Py_ssize_t k, float threshold, bint like_fasttext) except *:
        if k < 1 and k != -1:
            raise ValueError(f"k needs to be 1 or higher, or -1 for all labels, not {k}")
        if k == -1 or k > self.outputs.n_labels:
            k = self.outputs.n_labels
        return Question(k, threshold, like_fasttext)

    cdef inline Py_ssize_t rank_text(self, Session session, Text text, Question question) except -1 nogil:
        """Leave the text's likeliest labels in the session, and return how many there are."""
        self.reader.read(&session.work, session, text)
        if question.like_fasttext and session.work.n_rows == 0:
            return 0
        return self.outputs.rank(session.work.total, &session.ranking, question)

    cdef tuple rank_batch(self, Batch batch, Question question, Py_ssize_t label):
        label_array = np.full((batch.size, question.k), NO_LABEL, np.int32)
        probability_array = np.zeros((batch.size, question.k), np.float32)
        of_label_array = np.zeros(batch.size if label >= 0 else 0, np.float32)
        cdef int32_t* labels = <int32_t*>address_of(label_array)
        cdef float* probabilities = <float*>address_of(probability_array)
        cdef float* of_label = <float*>address_of(of_label_array)
        cdef Session session = self.open_session()
        cdef Py_ssize_t i, place, n_found
        with nogil:
            for i in range(batch.size):
                n_found = self.rank_text(session, batch.texts[i], question)
                for place in range(n_found):
                    labels[i * question.k + place] = session.ranking.best_labels[place]
                    probabilities[i * question.k + place] = session.ranking.best[place]
                if label >= 0 and n_found:
                    of_label[i] = self.outputs.probability_after_rank(session.work.total, &session.ranking, question,
                                                                      label)
        self.close_session(session)
        return label_array, probability_array, of_label_array

    def rank(self, texts, Py_ssize_t k, float threshold, bint like_fasttext, label=None):
        """Return each text's k likeliest labels, with -1 for none, their probabilities, and that of `label`."""
        if label is not None and not 0 <= label < self.outputs.n_labels:
            raise ValueError(f"there are {self.outputs.n_labels:,} labels, so none has the number {label}")
        cdef Question question = self.question_of(k, threshold, like_fasttext)
        cdef Batch batch = self.batch_of(texts, AT_ITS_END, like_fasttext)
        return self.rank_batch(batch, question, NO_LABEL if label is None else label)

    def probabilities(self, texts, bint like_fasttext):
        """Return the probability of every label for each text."""
        cdef Batch batch = self.batch_of(texts, AT_ITS_END, like_fasttext)
        cdef Py_ssize_t n_labels = self.outputs.n_labels
        cdef double bonus = self.outputs.last_bonus(like_fasttext)
        result = np.empty((batch.size, n_labels), np.float32)
        cdef float* probabilities = <float*>address_of(result)
        cdef Session session = self.open_session()
        cdef Py_ssize_t i, label
        with nogil:
            for i in range(batch.size):
                self.reader.read(&session.work, session, batch.texts[i])
                self.outputs.find_probabilities(session.work.total, &session.ranking, like_fasttext)
                for label in range(n_labels):
                    probabilities[i * n_labels + label] = session.ranking.probabilities[label] + bonus
        self.close_session(session)
        return result

    def means(self, texts, bint like_fasttext, bint raw=False):
        """Return the mean of each text's rows, and their number. A `raw` text ends at its first line feed."""
        cdef Batch batch = self.batch_of(texts, AT_LINE_FEED if raw else AT_ITS_END, like_fasttext)
        cdef Py_ssize_t width = self.reader.rows.width
        mean_array = np.empty((batch.size, width), np.float32)
        count_array = np.empty(batch.size, np.int64)
        cdef float* means = <float*>address_of(mean_array)
        cdef int64_t* counts = <int64_t*>address_of(count_array)
        cdef Session session = self.open_session()
        cdef Py_ssize_t i
        with nogil:
            for i in range(batch.size):
                self.reader.read(&session.work, session, batch.texts[i])
                memcpy(means + i * width, session.work.total, width * sizeof(float))
                counts[i] = session.work.n_rows
        self.close_session(session)
        return mean_array, count_array


include "answers.pxi"
