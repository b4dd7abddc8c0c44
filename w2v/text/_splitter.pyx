"""Splitting text into lines of tokens, by a table of what each character does. Python fills the table as needed."""

import numpy as np

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_Substring
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport calloc, free, malloc, realloc
from libc.string cimport memcpy


cdef extern from "Python.h":
    Py_ssize_t PyUnicode_GetLength(object text) except -1
    Py_ssize_t PyUnicode_FindChar(object text, uint32_t code, Py_ssize_t start, Py_ssize_t stop, int step) except -2
    uint32_t PyUnicode_ReadChar(object text, Py_ssize_t index) except? 0xFFFFFFFF
    int PyUnicode_KIND(object text)
    void* PyUnicode_DATA(object text)
    uint32_t PyUnicode_READ(int kind, const void* data, Py_ssize_t index) nogil

cpdef enum:
    LETTER = 1          # starts or continues a word
    DIGIT = 2
    JOINS_LETTERS = 4   # is part of a word when it stands between two letters
    JOINS_DIGITS = 8
    KEPT_MARK = 16      # outside a word, it is a token of its own
    REMOVED_MARK = 32
    FOLDED = 64         # case folding changed its spelling
    MAY_END = 128       # a sentence may end at it
    OTHER_SPACE = 256   # white space, but not the space itself
    UNDECIDED = 512     # the table cannot say what it does
    IRREGULAR = 2048    # Python prepares the chunk between white space that holds it
    BINDS = 4096        # the same, if a letter follows it
    MOST_BYTES = 4      # of a character's spelling

cpdef enum:  # what a text needs
    NOTHING = 0
    SEGMENTING = 1
    SPACING_AND_SEGMENTING = 2
    FALLBACK = 3
    SETTLING = 4        # added to any of the first three, if the text has irregular chunks

cdef enum:
    LEARNED = 1024
    CODE_POINTS = 0x110000
    LF = 10
    SPACE = 32

cdef struct Character:
    char[MOST_BYTES] spelling
    uint16_t size
    uint16_t flags

cdef struct Piece:
    const void* data
    Py_ssize_t length
    int kind            # bytes for each character, or 0 for finished lines in UTF-8

cdef struct Tally:
    int64_t lines
    int64_t tokens
    int64_t folded
    int64_t removed

ctypedef fused Unit:
    uint8_t
    uint16_t
    uint32_t


cdef inline int flags_of(const Character* table, const Unit* text, Py_ssize_t length) noexcept nogil:
    """The flags of any of the characters, but LEARNED only if they all have it, and BINDS only before a letter.

    MAY_END is ignored from the last token on, since a final full stop splits nothing.
    """
    cdef int of_any = 0
    cdef int of_all = LEARNED
    cdef int binds = 0
    cdef int flags
    cdef Py_ssize_t at
    while length > 0 and not of_any & (LETTER | KEPT_MARK | IRREGULAR):
        length -= 1
        flags = table[text[length]].flags
        of_any |= flags & ~MAY_END
        of_all &= flags
    for at in range(length):
        flags = table[text[at]].flags
        of_any |= flags
        of_all &= flags
        if flags & BINDS and table[text[at + 1]].flags & LETTER:
            binds = BINDS
    return of_any & ~(LEARNED | BINDS) | of_all | binds


cdef inline bint has_extra_spaces(const Unit* text, Py_ssize_t length) noexcept nogil:
    cdef int found = text[0] == SPACE or text[length - 1] == SPACE
    cdef Py_ssize_t at
    for at in range(1, length):
        found |= (text[at - 1] == SPACE) & (text[at] == SPACE)
    return found


cdef inline int need_of(const Character* table, const Unit* text, Py_ssize_t length) noexcept nogil:
    """What the text needs, or -1 if it has a character that has yet to be learned."""
    cdef int flags = flags_of(table, text, length)
    if flags & UNDECIDED:
        return FALLBACK
    if not flags & LEARNED:
        return -1
    cdef int settling = SETTLING if flags & (IRREGULAR | BINDS) else 0
    if not flags & MAY_END:
        return NOTHING + settling
    if flags & OTHER_SPACE or has_extra_spaces(text, length):
        return SPACING_AND_SEGMENTING + settling
    return SEGMENTING + settling


cdef inline char* spell(const Character* character, char* out) noexcept nogil:
    cdef size_t size = character.size
    memcpy(out, character.spelling, MOST_BYTES)
    return out + size


cdef inline bint joins(const Character* table, const Unit* place) noexcept nogil:
    """Whether a character that follows a letter is inside the word."""
    cdef int flags = table[place[0]].flags
    if flags & JOINS_LETTERS:
        return table[place[1]].flags & LETTER
    if flags & JOINS_DIGITS:
        return table[(place - 1)[0]].flags & table[place[1]].flags & DIGIT
    return False


cdef inline char* write_tokens(
    const Character* table, const Unit* text, Py_ssize_t length, char* out, Tally* tally
) noexcept nogil:
    """Write the lines of tokens. A zero ends a sentence, and so does the one that follows every Python string."""
    cdef const Unit* end = text + length
    cdef Tally own = tally[0]
    cdef int flags
    cdef char* line = out
    while text <= end:
        flags = table[text[0]].flags
        if flags & LETTER:
            while True:
                flags |= table[text[0]].flags
                out = spell(&table[text[0]], out)
                text += 1
                if not (table[text[0]].flags & LETTER or joins(table, text)):
                    break
            own.folded += flags & FOLDED != 0
            text += text[0] == SPACE
        elif flags & KEPT_MARK:
            out = spell(&table[text[0]], out)
            text += 1
        else:
            own.removed += flags & REMOVED_MARK != 0
            if text[0] == 0 and out != line:
                (out - 1)[0] = LF
                line = out
                own.lines += 1
            text += 1
            continue
        out[0] = SPACE
        out += 1
        own.tokens += 1
    tally[0] = own
    return out


cdef int64_t count_of(char byte, const Piece* piece) noexcept nogil:
    cdef int64_t count = 0
    cdef Py_ssize_t at
    for at in range(piece.length):
        count += (<const char*>piece.data)[at] == byte
    return count


cdef char* write_document(const Character* table, const Piece* piece, char* out, Tally* tally) noexcept nogil:
    if piece.kind == 0:
        tally.lines = count_of(LF, piece)
        tally.tokens = tally.lines + count_of(SPACE, piece)
        return <char*>memcpy(out, piece.data, piece.length) + piece.length
    if piece.kind == 1:
        return write_tokens(table, <const uint8_t*>piece.data, piece.length, out, tally)
    if piece.kind == 2:
        return write_tokens(table, <const uint16_t*>piece.data, piece.length, out, tally)
    return write_tokens(table, <const uint32_t*>piece.data, piece.length, out, tally)


cdef inline Py_ssize_t room_of(Py_ssize_t n_characters) noexcept nogil:
    return (MOST_BYTES + 1) * n_characters + 1


cdef Py_ssize_t describe_piece(text, Piece* piece) except -1:
    """Point the piece at a string or at bytes, and return the most room that its output takes."""
    if type(text) is bytes:
        piece.data = <const char*>text
        piece.length = len(text)
        piece.kind = 0
        return piece.length + 1
    piece.length = PyUnicode_GetLength(text)
    piece.data = PyUnicode_DATA(text)
    piece.kind = PyUnicode_KIND(text)
    return room_of(piece.length)


cdef inline bint holds(text, part) except -1:
    """Whether one string is in another. Its first character is quicker to find, and is seldom there."""
    cdef Py_ssize_t length = PyUnicode_GetLength(text)
    return PyUnicode_FindChar(text, PyUnicode_ReadChar(part, 0), 0, length, 1) >= 0 and part in text


cdef inline bint ends_chunk(const Character* table, uint32_t code) noexcept nogil:
    return code == SPACE or code == 0 or table[code].flags & OTHER_SPACE


cdef Py_ssize_t find_irregular(const Character* table, const Piece* piece, Py_ssize_t at) noexcept nogil:
    """Where the sentence's next irregular chunk starts or, if it has none, where the zero after the sentence is."""
    cdef Py_ssize_t chunk = at
    cdef int previous = 0
    cdef int flags
    cdef uint32_t code = PyUnicode_READ(piece.kind, piece.data, at)
    while code != 0:
        flags = table[code].flags
        if flags & IRREGULAR or (previous & BINDS and flags & LETTER):
            return chunk
        previous = flags
        at += 1
        if ends_chunk(table, code):
            chunk = at
        code = PyUnicode_READ(piece.kind, piece.data, at)
    return at


cdef class Output:
    """A buffer that grows."""

    cdef char* start
    cdef Py_ssize_t size
    cdef Py_ssize_t capacity

    def __dealloc__(self):
        free(self.start)

    cdef char* room_for(self, Py_ssize_t n_bytes) except NULL:
        cdef char* larger
        if self.size + n_bytes >= self.capacity:
            larger = <char*>realloc(self.start, 2 * (self.size + n_bytes) + 1)
            if not larger:
                raise MemoryError()
            self.start = larger
            self.capacity = 2 * (self.size + n_bytes) + 1
        return self.start + self.size


cdef bytes settled_lines(const Character* table, text, chunks, list seen, Output output, Tally* tally):
    """A text's lines of tokens. Those of an irregular chunk come from `chunks`, and it is added to any list `seen`."""
    cdef Piece piece, regular
    cdef Py_ssize_t at = 0
    cdef Py_ssize_t line = 0
    cdef Py_ssize_t stop, n_bytes
    cdef const char* tokens
    describe_piece(text, &piece)
    output.size = 0
    while at <= piece.length:
        stop = find_irregular(table, &piece, at)
        # The length leaves out one character, since `write_tokens` also reads the one after the end.
        regular = Piece(<const char*>piece.data + at * piece.kind, stop - at - 1, piece.kind)
        output.size = write_document(table, &regular, output.room_for(room_of(stop - at)), tally) - output.start
        at = stop
        while not ends_chunk(table, PyUnicode_READ(piece.kind, piece.data, at)):
            at += 1
        if at > stop:
            chunk = PyUnicode_Substring(text, stop, at)
            if seen is not None:
                seen.append(chunk)
            prepared = chunks[chunk]
            tokens = PyUnicode_AsUTF8AndSize(prepared, &n_bytes)
            memcpy(output.room_for(n_bytes), tokens, n_bytes)
            output.size += n_bytes
            continue
        if output.size > line:
            output.start[output.size - 1] = LF
            line = output.size
        at += 1
    return PyBytes_FromStringAndSize(output.start, output.size)


@cython.final
cdef class Splitter:
    """`describe` gives a character's flags and its spelling in UTF-8. Any number of threads may use a splitter."""

    cdef Character* table
    cdef object describe

    def __cinit__(self, describe):
        self.describe = describe
        self.table = <Character*>calloc(CODE_POINTS, sizeof(Character))  # few of its pages are ever touched
        if not self.table:
            raise MemoryError()
        self.table[0].flags = LEARNED | UNDECIDED

    def __dealloc__(self):
        free(self.table)

    cdef int learn(self, const Piece* piece) except -1:
        cdef Py_ssize_t at
        cdef uint32_t code
        cdef bytes spelling
        for at in range(piece.length):
            code = PyUnicode_READ(piece.kind, piece.data, at)
            if self.table[code].flags:
                continue
            flags, spelling = self.describe(chr(code))
            if len(spelling) > MOST_BYTES:
                flags = UNDECIDED
            else:
                memcpy(self.table[code].spelling, <const char*>spelling, len(spelling))
                self.table[code].size = len(spelling)
            self.table[code].flags = flags | LEARNED
        return 0

    cdef int need(self, const Piece* piece) noexcept nogil:
        if piece.kind == 1:
            return need_of(self.table, <const uint8_t*>piece.data, piece.length)
        if piece.kind == 2:
            return need_of(self.table, <const uint16_t*>piece.data, piece.length)
        return need_of(self.table, <const uint32_t*>piece.data, piece.length)

    cdef int need_of_text(self, text, label_prefix) except -1:
        """What a text needs, once its characters are learned. One that holds the label prefix needs the fallback."""
        cdef Piece piece
        PyUnicode_GetLength(text)  # raises unless it is a string
        describe_piece(text, &piece)
        cdef int need = self.need(&piece)
        if need < 0:
            self.learn(&piece)
            need = self.need(&piece)
        if label_prefix and holds(text, label_prefix):
            return FALLBACK
        return need

    def needs(self, list texts not None, label_prefix=None):
        """What each text needs before `lines` can take it."""
        cdef uint8_t[::1] needs = np.empty(len(texts), np.uint8)
        cdef Py_ssize_t index
        for index in range(needs.shape[0]):
            needs[index] = self.need_of_text(texts[index], label_prefix)
        return np.asarray(needs)

    def settle(self, list texts not None, chunks):
        """Turn texts that need settling into the bytes that `lines` takes. A zero stands between their sentences.

        `chunks` maps any chunk between white space to its tokens, each followed by a space. Returns the bytes of each
        text, the chunks that were looked up, and the words folded and marks removed outside those.
        """
        cdef Tally tally = Tally(0, 0, 0, 0)
        cdef Output output = Output()
        cdef list settled = []
        cdef list seen = []
        for text in texts:
            settled.append(settled_lines(self.table, text, chunks, seen, output, &tally))
        return settled, seen, tally.folded, tally.removed

    def lines(self, list documents not None, bint keep_empty=False):
        """Write a line of tokens for each sentence that has any, without the GIL.

        A document is a string that `needs` has seen, with a zero between its sentences, or bytes that are lines
        already. With `keep_empty`, one without tokens gives an empty line.

        Returns the lines, each document's numbers of lines and of tokens, and the words folded and marks removed.
        """
        cdef tuple held = tuple(documents)
        cdef int64_t[::1] line_counts = np.empty(len(held), np.int64)
        cdef int64_t[::1] token_counts = np.empty(len(held), np.int64)
        cdef Tally tally = Tally(0, 0, 0, 0)
        block = self.write(held, keep_empty, line_counts, token_counts, &tally)
        return block, np.asarray(line_counts), np.asarray(token_counts), tally.folded, tally.removed

    def line_for_each(self, list texts not None, label_prefix, chunks, fallback):
        """Do all the steps above for texts of one sentence, and return just a block with a line for each.

        `fallback` gives the line of a text that needs it. A call costs little, so it may be for one short text.
        """
        cdef Tally tally = Tally(0, 0, 0, 0)
        cdef Output output = Output()
        cdef list documents = []
        cdef int need
        for text in texts:
            need = self.need_of_text(text, label_prefix)
            if need == FALLBACK:
                documents.append(<bytes?>fallback(text))
            elif need >= SETTLING:
                documents.append(settled_lines(self.table, text, chunks, None, output, &tally))
            else:
                documents.append(text)
        return self.write(tuple(documents), True, None, None, &tally)

    cdef bytes write(
        self, tuple documents, bint keep_empty, int64_t[::1] line_counts, int64_t[::1] token_counts, Tally* tally
    ):
        """The lines of the documents. Their counts are noted, unless both arrays are None."""
        cdef Py_ssize_t n_documents = len(documents)
        cdef Py_ssize_t room = 1
        cdef Py_ssize_t index
        cdef char* start = NULL
        cdef char* out
        cdef Piece* pieces = <Piece*>malloc((n_documents + 1) * sizeof(Piece))
        if not pieces:
            raise MemoryError()
        try:
            for index in range(n_documents):
                room += describe_piece(documents[index], &pieces[index])
            start = <char*>malloc(room)
            if not start:
                raise MemoryError()
            out = start
            with nogil:
                for index in range(n_documents):
                    tally.lines = 0
                    tally.tokens = 0
                    out = write_document(self.table, &pieces[index], out, tally)
                    if line_counts is not None:
                        line_counts[index] = tally.lines
                        token_counts[index] = tally.tokens
                    if keep_empty and not tally.lines:
                        out[0] = LF
                        out += 1
            return PyBytes_FromStringAndSize(start, out - start)
        finally:
            free(pieces)
            free(start)


def expand(const int32_t[::1] ids, const int64_t[::1] bounds, const int32_t[::1] parts, const int64_t[::1] part_bounds):
    """Replace each id of some texts by its stretch of `parts`, and return the new ids and the texts' new bounds."""
    cdef Py_ssize_t size = 0
    cdef Py_ssize_t text, at, part, first, stop
    for at in range(ids.shape[0]):
        if not 0 <= ids[at] < part_bounds.shape[0] - 1:
            raise IndexError(f"the id {ids[at]} has no parts")
        size += part_bounds[ids[at] + 1] - part_bounds[ids[at]]
    new_ids = np.empty(size + 1, np.int32)
    new_bounds = np.zeros(bounds.shape[0], np.int64)
    if not size:
        return new_ids[:0], new_bounds
    cdef int32_t[::1] out = new_ids
    cdef int64_t[::1] ends = new_bounds
    cdef Py_ssize_t last_part = parts.shape[0] - 1
    size = 0
    with nogil:
        for text in range(1, bounds.shape[0]):
            for at in range(bounds[text - 1], bounds[text]):
                first = part_bounds[ids[at]]
                stop = part_bounds[ids[at] + 1]
                out[size] = parts[min(first, last_part)]  # even if there is none, which saves a mispredicted branch
                for part in range(first + 1, stop):
                    out[size + part - first] = parts[part]
                size += stop - first
            ends[text] = size
    return new_ids[:size], new_bounds
