"""Scanning the lines of an edge list that need no thought. Python reads any block that has another line."""

import numpy as np

from libc.stdint cimport int32_t
from libc.stdlib cimport strtod

from w2v.corpus._encoder cimport Encoder

cdef enum:
    TAB = 9
    LF = 10
    SPACE = 32
    QUOTE = 34
    HASH = 35
    PERCENT = 37
    NAMES_AT_ONCE = 256


cdef struct Columns:
    char delimiter          # SPACE stands for any run of spaces and tabs
    int width
    int source
    int target
    int weight              # -1 if there is none


cdef inline bint is_blank(char byte, char delimiter) noexcept nogil:
    return byte == SPACE or (byte == TAB and delimiter != TAB)


cdef Py_ssize_t scan_line(
    const char* text, Py_ssize_t at, const Columns* columns, int32_t* spans, double* weight
) noexcept nogil:
    """Note where the two names start and stop. Returns where the next line starts, or -1 for an unusual line."""
    cdef char delimiter = columns.delimiter
    cdef char other_delimiter = TAB if delimiter == SPACE else delimiter
    cdef Py_ssize_t start, stop
    cdef char* after_number
    cdef int column, name
    for column in range(columns.width):
        if column:
            if text[at] == LF:
                return -1
            at += 1
        while is_blank(text[at], delimiter):
            at += 1
        start = at
        if text[start] == QUOTE or (not column and (text[start] == HASH or text[start] == PERCENT)):
            return -1
        while text[at] != delimiter and text[at] != other_delimiter and text[at] != LF:
            at += 1
        stop = at
        while stop > start and is_blank(text[stop - 1], delimiter):
            stop -= 1

        if column == columns.source or column == columns.target:
            if stop == start:
                return -1
            name = 0 if column == columns.source else 1
            spans[2 * name] = start
            spans[2 * name + 1] = stop
        elif column == columns.weight:
            weight[0] = strtod(text + start, &after_number)
            if stop == start or after_number != text + stop:
                return -1
        elif stop == start and delimiter == SPACE:
            return -1
    while is_blank(text[at], delimiter):
        at += 1
    return at + 1 if text[at] == LF else -1


def scan_edges(bytes block, Encoder encoder, char delimiter, int width, int source, int target, int weight):
    """Return the ids of each line's two nodes and its weight, or None if some line is unusual.

    The block must end with a line feed, and be shorter than 2 GiB. The encoder gains the new names.
    """
    cdef Py_ssize_t n_lines = block.count(b"\n")
    cdef bytes padded = block + bytes(8)  # the encoder reads eight bytes at a time
    cdef const char* text = padded
    cdef Columns columns = Columns(delimiter, width, source, target, weight)
    cdef int32_t[::1] spans = np.empty(4 * n_lines, np.int32)
    cdef int32_t[::1] ids = np.empty(2 * n_lines, np.int32)
    cdef double[::1] weights = np.empty(n_lines)
    cdef Py_ssize_t at = 0
    cdef Py_ssize_t first = 0
    cdef Py_ssize_t line, count, i
    with nogil:
        for line in range(n_lines):
            at = scan_line(text, at, &columns, &spans[4 * line], &weights[line])
            if at < 0:
                break
        while at >= 0 and first < ids.shape[0]:
            count = min(NAMES_AT_ONCE, ids.shape[0] - first)
            encoder.find_tokens(text, &spans[2 * first], count, &ids[first])
            for i in range(first, first + count):
                if ids[i] < 0:
                    ids[i] = encoder.add_text_id(text + spans[2 * i], spans[2 * i + 1] - spans[2 * i])
            first += count
    if at < 0:
        return None
    return np.asarray(ids).reshape(-1, 2), np.asarray(weights)
