"""Many short texts as numbered tokens, so that whatever follows is done once for each distinct token."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from w2v.corpus._encoder import Encoder, from_keys
from w2v.corpus.documents import encode_documents
from w2v.corpus.encoded import END, Corpus
from w2v.corpus.joining import Joiner
from w2v.text._splitter import expand
from w2v.text._token_table import ScannedLines, TokenTable, in_batches, lines_of_chunks
from w2v.threads import in_parts

BATCH_CHARACTERS = 1 << 15
BATCHES_AT_ONCE = 64

LineWriter: TypeAlias = Callable[[list[str]], bytes]
"""Turns texts into a block with a line of tokens for each."""


class Numbered(NamedTuple):
    """The tokens of some texts."""

    keys: list[Hashable]
    """The distinct tokens."""
    ids: np.ndarray
    """All the texts' tokens in order, as int32 positions in `keys`."""
    bounds: np.ndarray
    """Text i has the ids from `bounds[i]` up to `bounds[i + 1]`."""


def number_texts(texts: list[str], write_lines: LineWriter, table: TokenTable) -> tuple[np.ndarray, np.ndarray]:
    """Number the tokens that `write_lines` makes of each text, on all cores, and add the new ones to the table.

    Returns the `ids` and `bounds` of `Numbered`. Its keys are the table's distinct tokens, which the caller must take.
    """
    bounds = np.zeros(len(texts) + 1, np.int64)
    batches = in_batches(texts, BATCH_CHARACTERS)
    if len(batches) == 1:
        return table.number(table.scan(write_lines(texts)), bounds, 0), bounds
    ids = []
    first_line = 0
    for start in range(0, len(batches), BATCHES_AT_ONCE):
        for lines in _scan_side_by_side(batches[start : start + BATCHES_AT_ONCE], write_lines, table):
            ids.append(table.number(lines, bounds, first_line))
            first_line += lines.n_lines
    return np.concatenate(ids), bounds


def number_afresh(texts: list[str], write_lines: LineWriter) -> Numbered:
    """Do as `number_texts`, with a table that is not kept."""
    table = TokenTable()
    ids, bounds = number_texts(texts, write_lines, table)
    return Numbered(table.take_distinct_tokens(), ids, bounds)


def number_by_chunks(texts: list[str], write_lines: LineWriter) -> Numbered:
    """Do as `number_afresh`, but give `write_lines` each distinct chunk between white space, as a text of its own."""
    chunks = number_afresh(texts, lines_of_chunks)
    of_chunks = number_afresh(cast(list[str], chunks.keys), write_lines)
    ids, bounds = expand(chunks.ids, chunks.bounds, of_chunks.ids, of_chunks.bounds)
    return Numbered(of_chunks.keys, ids, bounds)


def _scan_side_by_side(batches: list[list[str]], write_lines: LineWriter, table: TokenTable) -> list[ScannedLines]:
    scanned = {}

    def scan(part: slice) -> None:
        for index in range(part.start, part.stop):
            scanned[index] = table.scan(write_lines(batches[index]))

    in_parts(scan, len(batches), len(batches))
    return [scanned[index] for index in range(len(batches))]


def number_tokens(sentences: Iterable[Sequence[Hashable]]) -> Numbered:
    """Number the tokens of token lists."""
    corpus, bounds = encode_documents(sentences, 1)
    return _numbered(corpus.encoder, corpus.tokens, bounds)


def with_phrases(words: Numbered, joiners: Iterable[Joiner]) -> Numbered:
    """Return the texts with the phrases of each pass joined."""
    tokens = words.ids.astype(np.uint32)
    last_words = words.bounds[words.bounds > 0] - 1
    tokens[last_words] |= END
    corpus = Corpus.of(tokens, from_keys(words.keys), len(words.bounds) - 1)
    sentences_before = corpus.bounds().searchsorted(words.bounds)
    for joiner in joiners:
        corpus = joiner.corpus(corpus)
    return _numbered(corpus.encoder, corpus.tokens, corpus.bounds()[sentences_before])


def _numbered(encoder: Encoder, tokens: np.ndarray, bounds: np.ndarray) -> Numbered:
    return Numbered(encoder.keys(np.arange(len(encoder))), (tokens & ~END).view(np.int32), bounds)
