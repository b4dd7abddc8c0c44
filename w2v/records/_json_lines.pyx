"""Finding the text of each line of JSON Lines, and adding fields to a line, without building its object.

The grammar is that of `json.loads(line, strict=False)`, which allows NaN, Infinity and control characters in strings.
Every line ends with a line feed, which no rule of the grammar accepts. So a loop over a line needs no other bound.
"""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memchr, memcpy, memcmp, strlen

import numpy as np

ctypedef const uint8_t* Cursor  # a function that reads returns the place after what it read, or NULL if that is no JSON

cdef enum:
    MAX_DEPTH = 200          # of lists and objects, so that the stack of a small thread holds the recursion
    DECIMALS = 8             # as many as tell float32 numbers apart near 1
    DECIMAL_UNITS = 100000000
    MAX_NUMBER_BYTES = 10    # "0.12345678"
    UTF8_STRIDE = 128
    FIRST_HIGH_SURROGATE = 0xD800
    FIRST_LOW_SURROGATE = 0xDC00
    LAST_SURROGATE = 0xDFFF
    NOT_HEX = 0x10000        # more than any four digits

# The columns of the table that `find_texts` returns, which has a row for each record.
cpdef enum Place:
    LINE = 0    # from 0, within the block
    START = 1
    BRACE = 2   # the one that closes the object, or -1 if the line is not JSON
    END = 3     # after the line feed
    KIND = 4
    COLUMNS = 5

cpdef enum Kind:
    PLAIN = 0        # its text is a string or null
    OTHER_TEXT = 1   # it has another kind of text, or none
    NAME_TAKEN = 2   # it has a field with the name of one that is to be added
    MALFORMED = 3

cdef struct Bytes:
    Cursor data
    Py_ssize_t size

cdef struct Line:
    Cursor end          # its line feed
    uint8_t* text       # where its text goes
    uint8_t* free       # the end of its text. Other strings are decoded to here, and then forgotten.
    Bytes* text_path    # the names that lead from the record to its text
    int text_depth      # how many they are
    int n_followed      # of those names, to the object that is being read
    Bytes label_name
    Bytes probability_name
    bint has_text
    bint name_is_taken

cdef Cursor NULL_WORD = b"null"
cdef uint32_t HEX_VALUES[256]
cdef uint8_t ESCAPED[256]
for _byte in range(256):
    HEX_VALUES[_byte] = int(chr(_byte), 16) if chr(_byte) in "0123456789abcdefABCDEF" else NOT_HEX
for _letter, _byte in zip(b'"\\/bfnrt', b'"\\/\b\f\n\r\t'):
    ESCAPED[_letter] = _byte


cdef inline Bytes view_of(bytes data):
    return Bytes(<Cursor>PyBytes_AS_STRING(data), len(data))


cdef inline Cursor find(Cursor start, Cursor end, uint8_t byte) noexcept nogil:
    return <Cursor>memchr(start, byte, end - start)


cdef inline uint8_t* put(uint8_t* out, Cursor data, Py_ssize_t size) noexcept nogil:
    memcpy(out, data, size)
    return out + size


cdef inline Cursor skip_spaces(Cursor at) noexcept nogil:
    while at[0] == c' ' or at[0] == c'\t' or at[0] == c'\r':
        at += 1
    return at


cdef inline Cursor skip_word(Cursor at, Cursor end, const char* word) noexcept nogil:
    cdef Py_ssize_t size = strlen(word)
    if end - at >= size and memcmp(at, word, size) == 0:
        return at + size
    return NULL


cdef inline Cursor skip_digits(Cursor at) noexcept nogil:
    if not c'0' <= at[0] <= c'9':
        return NULL
    while c'0' <= at[0] <= c'9':
        at += 1
    return at


cdef inline Cursor skip_number(Cursor at, Cursor end) noexcept nogil:
    if at[0] == c'-':
        at += 1
    if at[0] == c'I':
        return skip_word(at, end, "Infinity")
    at = at + 1 if at[0] == c'0' else skip_digits(at)
    if at != NULL and at[0] == c'.':
        at = skip_digits(at + 1)
    if at != NULL and (at[0] == c'e' or at[0] == c'E'):
        at += 1
        if at[0] == c'+' or at[0] == c'-':
            at += 1
        at = skip_digits(at)
    return at


cdef inline uint32_t escaped_unit(Cursor at, Cursor end) noexcept nogil:
    """The number in an escape of four hexadecimal digits, or at least NOT_HEX if there is no such escape here."""
    if end - at < 6 or at[0] != c'\\' or at[1] != c'u':
        return NOT_HEX
    return HEX_VALUES[at[2]] << 12 | HEX_VALUES[at[3]] << 8 | HEX_VALUES[at[4]] << 4 | HEX_VALUES[at[5]]


cdef inline uint8_t* put_character(uint8_t* out, uint32_t code) noexcept nogil:
    """Write a code point as UTF-8."""
    if code < 0x80:
        out[0] = code
        return out + 1
    if code < 0x800:
        out[0] = 0xC0 | code >> 6
        out[1] = 0x80 | code & 0x3F
        return out + 2
    if code < 0x10000:
        out[0] = 0xE0 | code >> 12
        out[1] = 0x80 | code >> 6 & 0x3F
        out[2] = 0x80 | code & 0x3F
        return out + 3
    out[0] = 0xF0 | code >> 18
    out[1] = 0x80 | code >> 12 & 0x3F
    out[2] = 0x80 | code >> 6 & 0x3F
    out[3] = 0x80 | code & 0x3F
    return out + 4


cdef inline Cursor read_escape(Cursor at, Cursor end, uint32_t* code) noexcept nogil:
    """Read what starts with a backslash. Half of a surrogate pair is a question mark, as in the reader of records."""
    cdef uint32_t unit, low
    if at[1] != c'u':
        code[0] = ESCAPED[at[1]]
        return at + 2 if code[0] else NULL
    unit = escaped_unit(at, end)
    if unit >= NOT_HEX:
        return NULL
    code[0] = unit
    if FIRST_HIGH_SURROGATE <= unit <= LAST_SURROGATE:
        low = escaped_unit(at + 6, end)
        if unit < FIRST_LOW_SURROGATE <= low <= LAST_SURROGATE:
            code[0] = 0x10000 + ((unit - FIRST_HIGH_SURROGATE) << 10) + (low - FIRST_LOW_SURROGATE)
            return at + 12
        code[0] = c'?'
    return at + 6


cdef Cursor read_string(Cursor at, Line* line, uint8_t** decoded_end) noexcept nogil:
    """Decode a string to `line.free`. The C library searches and copies the stretches between escapes."""
    cdef Cursor end = line.end
    cdef Cursor quote = at
    cdef Cursor backslash
    cdef uint8_t* out = line.free
    cdef uint32_t code = 0
    if at[0] != c'"':
        return NULL
    at += 1
    while True:
        if quote < at:
            quote = find(at, end, c'"')
            if quote == NULL:
                return NULL
        backslash = find(at, quote, c'\\')
        if backslash == NULL:
            decoded_end[0] = put(out, at, quote - at)
            return quote + 1
        out = put(out, at, backslash - at)
        at = backslash
        while at[0] == c'\\':
            at = read_escape(at, end, &code)
            if at == NULL:
                return NULL
            out = put_character(out, code)
            if at[0] == c' ':  # which is all that stands between the escaped words of most scripts
                out[0] = c' '
                out += 1
                at += 1


cdef inline bint is_named(Cursor start, Cursor end, Bytes name) noexcept nogil:
    return end - start == name.size and memcmp(start, name.data, name.size) == 0


cdef Cursor read_text(Cursor at, Line* line, int depth) noexcept nogil:
    """Read the value of a field on the text's path. Of two such fields the last counts, as in Python."""
    line.free = line.text
    if depth < line.text_depth:
        line.has_text = False
        line.n_followed += 1
        at = skip_value(at, line, depth)
        line.n_followed -= 1
        return at
    line.has_text = at[0] == c'"' or at[0] == c'n'
    if at[0] == c'"':
        return read_string(at, line, &line.free)
    return skip_value(at, line, depth)


cdef Cursor read_field(Cursor at, Line* line, int depth) noexcept nogil:
    cdef uint8_t* name_end = NULL
    at = read_string(at, line, &name_end)
    if at == NULL:
        return NULL
    at = skip_spaces(at)
    if at[0] != c':':
        return NULL
    at = skip_spaces(at + 1)
    if depth == 1:
        if is_named(line.free, name_end, line.label_name) or is_named(line.free, name_end, line.probability_name):
            line.name_is_taken = True
    if depth == line.n_followed + 1 and is_named(line.free, name_end, line.text_path[line.n_followed]):
        return read_text(at, line, depth)
    return skip_value(at, line, depth)


cdef Cursor read_members(Cursor at, Line* line, int depth) noexcept nogil:
    """Read an object or a list, from its opening bracket."""
    cdef bint is_object = at[0] == c'{'
    cdef uint8_t closing = c'}' if is_object else c']'
    if depth > MAX_DEPTH:
        return NULL
    at = skip_spaces(at + 1)
    if at[0] == closing:
        return at + 1
    while True:
        at = read_field(at, line, depth) if is_object else skip_value(at, line, depth)
        if at == NULL:
            return NULL
        at = skip_spaces(at)
        if at[0] == closing:
            return at + 1
        if at[0] != c',':
            return NULL
        at = skip_spaces(at + 1)


cdef Cursor skip_value(Cursor at, Line* line, int depth) noexcept nogil:
    cdef uint8_t* decoded_end = NULL
    if at[0] == c'"':
        return read_string(at, line, &decoded_end)
    if at[0] == c'{' or at[0] == c'[':
        return read_members(at, line, depth + 1)
    if at[0] == c't':
        return skip_word(at, line.end, "true")
    if at[0] == c'f':
        return skip_word(at, line.end, "false")
    if at[0] == c'n':
        return skip_word(at, line.end, "null")
    if at[0] == c'N':
        return skip_word(at, line.end, "NaN")
    return skip_number(at, line.end)


cdef Kind read_record(Cursor at, Line* line, Cursor* brace) noexcept nogil:
    line.text = line.free
    line.has_text = False
    line.name_is_taken = False
    if at[0] != c'{':
        return MALFORMED
    at = read_members(at, line, 1)
    if at == NULL or skip_spaces(at) != line.end:
        return MALFORMED
    brace[0] = at - 1
    if line.name_is_taken:
        return NAME_TAKEN
    return PLAIN if line.has_text else OTHER_TEXT


def count_lines(bytes block):
    """Return the number of line feeds. Where lines are long, this is many times as fast as `bytes.count`."""
    cdef Bytes whole = view_of(block)
    cdef Cursor end = whole.data + whole.size
    cdef Cursor at
    cdef Py_ssize_t count = 0
    with nogil:
        at = find(whole.data, end, c'\n')
        while at != NULL:
            count += 1
            at = find(at + 1, end, c'\n')
    return count


def find_texts(bytes block, Py_ssize_t n_lines, tuple text_path, bytes label_name, bytes probability_name):
    """Check the first lines of a block, and decode their texts. A blank line is no record.

    `text_path` has the names, as bytes, that lead from a record to its text: one, unless the text is nested.

    Returns the texts end to end, the offsets between them, a table whose columns are those of `Place`, and a list of
    the records that are not plain.
    """
    cdef Bytes whole = view_of(block)
    text_array = np.empty(whole.size, np.uint8)  # decoding never makes a string longer
    offset_array = np.zeros(n_lines + 1, np.int64)
    place_array = np.empty((n_lines, COLUMNS), np.int64)
    cdef uint8_t[::1] texts = text_array
    cdef int64_t[::1] offsets = offset_array
    cdef int64_t[:, ::1] places = place_array

    cdef Line line
    line.free = &texts[0]
    cdef Bytes path_names[MAX_DEPTH]
    if not 1 <= len(text_path) <= MAX_DEPTH:
        raise ValueError(f"the text's path needs from 1 to {MAX_DEPTH} names")
    for depth, name in enumerate(text_path):
        path_names[depth] = view_of(name)
    line.text_path = path_names
    line.text_depth = len(text_path)
    line.n_followed = 0
    line.label_name = view_of(label_name)
    line.probability_name = view_of(probability_name)
    cdef Cursor start = whole.data
    cdef Cursor opening, after_mark, brace
    cdef Py_ssize_t number
    cdef Py_ssize_t n_records = 0
    with nogil:
        for number in range(n_lines):
            line.end = find(start, whole.data + whole.size, c'\n')
            if line.end == NULL:
                break
            after_mark = skip_word(start, line.end, b"\xef\xbb\xbf")  # joined files have byte order marks inside
            if after_mark != NULL:
                start = after_mark
            opening = skip_spaces(start)
            if opening != line.end:
                brace = NULL
                places[n_records, <int>KIND] = read_record(opening, &line, &brace)
                places[n_records, <int>LINE] = number
                places[n_records, <int>START] = start - whole.data
                places[n_records, <int>BRACE] = -1 if brace == NULL else brace - whole.data
                places[n_records, <int>END] = line.end + 1 - whole.data
                n_records += 1
                offsets[n_records] = line.free - &texts[0]
            start = line.end + 1
    unusual = [number for number in range(n_records) if places[number, <int>KIND] != <int>PLAIN]
    return text_array, offset_array[:n_records + 1], place_array[:n_records], unusual


cdef inline uint8_t utf8_fault(uint8_t third_last, uint8_t second_last, uint8_t last, uint8_t byte) noexcept nogil:
    """Whether a byte cannot follow these three. The tests are joined without branches, so that they vectorise."""
    cdef uint8_t must_continue = (last >= 0xC0) | (second_last >= 0xE0) | (third_last >= 0xF0)
    cdef uint8_t continues = (byte & 0xC0) == 0x80
    cdef uint8_t is_never_used = ((byte & 0xFE) == 0xC0) | (byte > 0xF4)
    cdef uint8_t is_overlong = ((last == 0xE0) & (byte < 0xA0)) | ((last == 0xF0) & (byte < 0x90))
    cdef uint8_t is_no_character = ((last == 0xED) & (byte >= 0xA0)) | ((last == 0xF4) & (byte >= 0x90))
    return (must_continue ^ continues) | is_never_used | is_overlong | is_no_character


cdef inline uint8_t stride_fault(Cursor at) noexcept nogil:
    """Whether there is a fault in the UTF8_STRIDE bytes that come after the three at `at`."""
    cdef uint8_t bits = at[0] | at[1] | at[2]
    cdef uint8_t fault = 0
    cdef Py_ssize_t i
    for i in range(UTF8_STRIDE):
        bits |= at[i + 3]
    if bits < 0x80:
        return 0
    for i in range(UTF8_STRIDE):
        fault |= utf8_fault(at[i], at[i + 1], at[i + 2], at[i + 3])
    return fault


cdef inline uint8_t fault_at(Cursor data, Py_ssize_t place) noexcept nogil:
    cdef uint8_t third_last = data[place - 3] if place >= 3 else 0
    cdef uint8_t second_last = data[place - 2] if place >= 2 else 0
    cdef uint8_t last = data[place - 1] if place >= 1 else 0
    return utf8_fault(third_last, second_last, last, data[place])


def is_text(bytes block):
    """Return whether a block of whole lines is valid UTF-8 without a zero byte."""
    cdef Bytes whole = view_of(block)
    cdef uint8_t fault = 0
    cdef Py_ssize_t place = 0
    with nogil:
        while place < whole.size:
            if place >= 3 and place + UTF8_STRIDE <= whole.size:
                fault |= stride_fault(whole.data + place - 3)
                place += UTF8_STRIDE
            else:
                fault |= fault_at(whole.data, place)
                place += 1
        if find(whole.data, whole.data + whole.size, 0) != NULL:
            fault = 1
    return not fault


cdef inline uint8_t* put_probability(uint8_t* out, float probability) noexcept nogil:
    """Write a number from 0 to 1 with up to DECIMALS decimals, and with at least one, so that it is read as a float."""
    cdef uint32_t units = <uint32_t>(<double>probability * <int>DECIMAL_UNITS + 0.5)
    cdef int place
    for place in range(DECIMALS + 1, 1, -1):
        out[place] = c'0' + units % 10
        units //= 10
    out[0] = c'0' + units
    out[1] = c'.'
    place = DECIMALS + 1
    while place > 2 and out[place] == c'0':
        place -= 1
    return out + place + 1


cdef class Splicer:
    """Writes the fields of answers into lines of JSON.

    Parameters
    ----------
    label_name, probability_name : bytes
        The names of the fields, as JSON.
    labels : list of bytes
        Each label, as JSON.
    as_lists : bool
        Whether a record gets a list of each, and not one value or null.
    """

    cdef bytes label_opening, probability_opening, joined_labels
    cdef Bytes before_label, before_probability, spellings
    cdef int64_t[::1] label_offsets
    cdef Py_ssize_t longest_label
    cdef bint as_lists

    def __init__(self, bytes label_name, bytes probability_name, list labels, bint as_lists):
        self.label_opening = b"," + label_name + b":"
        self.probability_opening = b"," + probability_name + b":"
        self.joined_labels = b"".join(labels)
        self.before_label = view_of(self.label_opening)
        self.before_probability = view_of(self.probability_opening)
        self.spellings = view_of(self.joined_labels)
        self.label_offsets = np.cumsum([0, *map(len, labels)], dtype=np.int64)
        self.longest_label = max(map(len, labels))
        self.as_lists = as_lists

    cdef uint8_t* put_values(
        self, uint8_t* out, const int32_t* labels, const float* probabilities, Py_ssize_t k
    ) noexcept nogil:
        """Write a record's probabilities or, if those are NULL, its labels."""
        cdef Py_ssize_t rank
        cdef int64_t start
        if self.as_lists:
            out = put_character(out, c'[')
        elif labels[0] < 0:
            return put(out, NULL_WORD, 4)
        for rank in range(k):
            if labels[rank] < 0:
                break
            if rank:
                out = put_character(out, c',')
            if probabilities == NULL:
                start = self.label_offsets[labels[rank]]
                out = put(out, self.spellings.data + start, self.label_offsets[labels[rank] + 1] - start)
            else:
                out = put_probability(out, probabilities[rank])
        if self.as_lists:
            out = put_character(out, c']')
        return out

    def splice(
        self, bytes block, const int64_t[:, ::1] places, const int32_t[:, ::1] labels, const float[:, ::1] probabilities
    ):
        """Return the records at these places, each with its row of the answers before its closing brace."""
        cdef Cursor data = view_of(block).data
        cdef Py_ssize_t k = labels.shape[1]
        cdef Py_ssize_t most_for_values = k * (self.longest_label + MAX_NUMBER_BYTES + 2) + len(b"nullnull")
        cdef Py_ssize_t most_added = self.before_label.size + self.before_probability.size + most_for_values
        cdef bytes spliced = PyBytes_FromStringAndSize(NULL, len(block) + places.shape[0] * most_added)
        cdef uint8_t* first = <uint8_t*>PyBytes_AS_STRING(spliced)
        cdef uint8_t* out = first
        cdef const int64_t* place
        cdef Py_ssize_t record
        with nogil:
            for record in range(places.shape[0]):
                place = &places[record, 0]
                out = put(out, data + place[<int>START], place[<int>BRACE] - place[<int>START])
                out = put(out, self.before_label.data, self.before_label.size)
                out = self.put_values(out, &labels[record, 0], NULL, k)
                out = put(out, self.before_probability.data, self.before_probability.size)
                out = self.put_values(out, &labels[record, 0], &probabilities[record, 0], k)
                out = put(out, data + place[<int>BRACE], place[<int>END] - place[<int>BRACE])
        return memoryview(spliced)[:out - first]
