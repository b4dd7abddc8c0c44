"""The walk over a corpus that both counts and finds phrases.

A candidate is two words with only connector words between them. Its code is (left << 32) | last word's id, where
`left` is the first word's id or, after a connector, the id of the code so far. In the encoder that holds these ids,
the connectors come first.
"""

import numpy as np

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

from w2v.kernels._bits cimport end_bit, id_of
from w2v.corpus._encoder cimport BATCH, Encoder, as_tuple

cdef struct Walk:
    int64_t connectors
    int64_t left    # -1 if no candidate is open
    int64_t start   # the position of its first word


cdef inline int64_t advance(Walk* walk, Encoder table, int64_t word, bint learning) except -2 nogil:
    """Take in the next word, or -1 for an unknown one. Returns the code of the candidate that it completes, or -1."""
    cdef int64_t code = -1
    if walk.left >= 0 and word >= 0:
        code = (walk.left << 32) | word
    if 0 <= word < walk.connectors:
        walk.left = table.integer_id(code, learning) if code >= 0 else -1
        return -1
    walk.left = word
    return code


cdef inline int64_t word_at(const uint32_t[::1] tokens, Py_ssize_t at, const int64_t[::1] ids) except -2 nogil:
    if id_of(tokens[at]) >= ids.shape[0]:
        with gil:
            raise IndexError("a token's id is out of range")
    return ids[id_of(tokens[at])]


def candidates(const uint32_t[::1] tokens, const int64_t[::1] ids, Encoder table not None, int64_t connectors):
    """The code of every candidate in whole sentences. `ids` translates the tokens' ids to the table's."""
    cdef int64_t[::1] codes = np.empty(tokens.shape[0] + 1, np.int64)
    cdef Walk walk = Walk(connectors, -1, 0)
    cdef Py_ssize_t at, count = 0
    with nogil:
        for at in range(tokens.shape[0]):
            codes[count] = advance(&walk, table, word_at(tokens, at, ids), True)
            if codes[count] >= 0:
                count += 1
            if tokens[at] & end_bit():
                walk.left = -1
    return np.asarray(codes[:count])


@cython.final
cdef class Matcher:
    """Finds known phrases, greedily from the left. `table` holds their words and codes; `names` is indexed by id."""

    cdef readonly Encoder table
    cdef readonly list names
    cdef int64_t connectors

    def __init__(self, Encoder table not None, int64_t connectors, list names not None):
        if len(names) != len(table):
            raise ValueError("each id needs a name")
        self.table = table
        self.connectors = connectors
        self.names = names

    cdef inline int64_t match(self, Walk* walk, int64_t word, int64_t at) except -2 nogil:
        """The id of the phrase that ends here, or -1."""
        cdef int64_t code = advance(walk, self.table, word, False)
        cdef int64_t phrase = self.table.integer_id(code, False) if code >= 0 else -1
        if phrase >= 0:
            walk.left = -1
        elif word >= self.connectors:
            walk.start = at
        return phrase

    def spans(self, const uint32_t[::1] tokens, const int64_t[::1] ids):
        """A row of (first position, last position, id) for each phrase in whole sentences."""
        cdef int64_t[:, ::1] found = np.empty((tokens.shape[0] // 2 + 1, 3), np.int64)
        cdef Walk walk = Walk(self.connectors, -1, 0)
        cdef Py_ssize_t at, count = 0
        cdef int64_t phrase
        with nogil:
            for at in range(tokens.shape[0]):
                phrase = self.match(&walk, word_at(tokens, at, ids), at)
                if phrase >= 0:
                    found[count, 0] = walk.start
                    found[count, 1] = at
                    found[count, 2] = phrase
                    count += 1
                if tokens[at] & end_bit():
                    walk.left = -1
        return np.asarray(found)[:count]

    def join(self, sentence, Py_ssize_t number=1, list found=None):
        """The sentence with its phrases joined. `found` gets each one's (place in the result, id)."""
        cdef list joined = list(sentence if type(sentence) is list else as_tuple(sentence, number))
        cdef Walk walk = Walk(self.connectors, -1, 0)
        cdef Py_ssize_t count = 0
        cdef Py_ssize_t done = 0
        cdef Py_ssize_t size, i
        cdef int64_t ids[BATCH]
        cdef int64_t phrase
        while done < len(joined):  # which is rewritten behind this place
            size = self.table.find_batch(joined, done, ids)
            for i in range(1, size):
                self.table.expect_integer(<uint64_t>ids[i - 1] << 32 | ids[i])
            for i in range(size):
                word = joined[done + i]
                phrase = self.match(&walk, ids[i] if isinstance(word, str) else -1, count)
                if phrase >= 0:
                    count = walk.start
                    word = self.names[phrase]
                    if found is not None:
                        found.append((count, phrase))
                joined[count] = word
                count += 1
            done += size
        del joined[count:]
        return joined
