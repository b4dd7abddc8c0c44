"""Telling from its first lines whether a file holds a graph."""

import re
from enum import IntEnum
from statistics import fmean

from w2v.files import is_local_file, reading, suffix_of
from w2v.graphs.edge_columns import MOST_GUESSED_COLUMNS, is_labelled_matrix, named_ends
from w2v.graphs.edge_files import COMMENT_MARKS, DELIMITERS, MOST_LINES, split_cells
from w2v.graphs.graph_reader import is_matrix_market
from w2v.records.headers import SAMPLE_LINES
from w2v.records.signatures import from_utf16

GRAPH_SUFFIXES = (".edges", ".edgelist", ".mtx", ".ncol")
SAMPLE_BYTES = 1 << 16
FEWEST_EDGES = 10
"""So many lines of two numbers, or of two tokens, are hardly a text."""
MOST_WORDS_IN_A_NAME = 3
"""On average. Longer cells are sentences."""
_PLAIN_EDGE = re.compile(r"\d+[ \t,;]+\d+([ \t,;]+\d*\.\d+)?|\S+ \S+ \{('.*)?\}")
"""Two whole numbers and perhaps a fraction, or what NetworkX writes."""


class Look(IntEnum):
    """How much a file is like a graph."""

    TEXT = 0
    PAIRS = 1
    """Lines of two words, and perhaps numbers or a label. Read as text, they lose only the rare nodes."""
    TABLE = 2
    """A table that may hold edges. Read as text, it may lose any node."""
    GRAPH = 3


def look_of(path: str) -> Look:
    """Return how much a file is like a graph. A pipe or an address is judged by its name alone."""
    if suffix_of(path) in GRAPH_SUFFIXES:
        return Look.GRAPH
    if path == "-" or not is_local_file(path):
        return Look.TEXT
    with reading(path) as stream:
        sample = stream.read(SAMPLE_BYTES)
    start = from_utf16(sample)
    if is_matrix_market(start):
        return Look.GRAPH
    if suffix_of(path) == ".adjlist":
        return Look.TABLE
    if b"\0" in start or start.lstrip().startswith((b"{", b"[")):  # binary, or JSON
        return Look.TEXT
    lines = start.decode("utf-8-sig", errors="ignore").splitlines()
    if len(sample) == SAMPLE_BYTES:
        del lines[-1:]  # it may be cut short
    lines = [line.strip() for line in lines]
    lines = [line for line in lines if line and not line.startswith(COMMENT_MARKS)][:SAMPLE_LINES]
    if len(lines) < 2:
        return Look.TEXT
    are_plain_edges = all(map(_PLAIN_EDGE.fullmatch, lines[1:]))
    if are_plain_edges and len(lines) >= FEWEST_EDGES:
        return Look.GRAPH

    for delimiter in DELIMITERS:
        first, *rest = (split_cells(line, delimiter) for line in lines)
        rows = [row for row in rest if len(row) == len(first)]
        if len(first) > 1 and len(rows) >= MOST_LINES * len(rest):
            return _look_of_table(first, rows)
    return Look.PAIRS if are_plain_edges or _are_pairs([line.split() for line in lines[1:]]) else Look.TEXT


def _are_pairs(rows: list[list[str]]) -> bool:
    if len(rows) >= FEWEST_EDGES and all(len(row) == 3 for row in rows):
        return True
    return all(len(row) > 1 and not any(word[0].isalpha() for word in row[2:]) for row in rows)


def _look_of_table(first: list[str], rows: list[list[str]]) -> Look:
    names = [name.lower() for name in first]
    if "text" in names:
        return Look.TEXT
    if is_labelled_matrix(first, rows):
        return Look.GRAPH
    ends = named_ends(names)
    words_in_a_name = max(fmean(len(row[place].split()) for row in rows) for place in ends or (0, 1))
    has_names = words_in_a_name <= MOST_WORDS_IN_A_NAME
    if ends is None:
        return Look.TABLE if has_names and len(names) <= MOST_GUESSED_COLUMNS else Look.TEXT
    others = [row[place] for row in rows for place in range(len(names)) if place not in ends]
    has_sentences = any(len(cell.split()) > MOST_WORDS_IN_A_NAME for cell in others)
    is_narrow = sum(name not in ("", "weight") for name in names) <= 3
    return Look.GRAPH if has_names and is_narrow and not has_sentences else Look.TABLE
