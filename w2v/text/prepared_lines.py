"""Preparing texts into one line of tokens each, with the compiled splitter wherever that is possible."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from w2v.corpus.fasttext_lines import as_bytes
from w2v.corpus.text_lines import without_labels
from w2v.records import split_lines
from w2v.text._splitter import FALLBACK
from w2v.text.characters import asking_splitter
from w2v.text.compiled import only_splits_and_folds, splitter_of_texts
from w2v.text.preparation import Preparation

SAMPLED_TEXTS = 32
SAMPLED_CHARACTERS = 100

LinesFunction: TypeAlias = Callable[[bytes], bytes]


@dataclass(frozen=True)
class LineSteps:
    """What turns each line into the tokens that calling the preparation gives.

    Tokens that start with `prefix` are labels. They are removed first, or they would be prepared into words.
    """

    preparation: Preparation
    prefix: str

    @property
    def is_compiled(self) -> bool:
        """Whether the compiled splitter finds the words, and not a segmenter or the user's own tokeniser."""
        return self.preparation.splits_words and self.preparation.splits_at_spaces

    def __call__(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield each block of lines, prepared."""
        return map(self.new_function(), blocks)

    def new_function(self) -> LinesFunction:
        """Return a function that prepares a block of lines, each ended by LF. Threads may share it."""
        if self.is_compiled:
            return partial(_prepare_compiled, WordLines(self.preparation, _as_line), self.prefix)
        return partial(_prepare_in_python, self.preparation, self.prefix)


class WordLines:
    """Writes what a preparation's `words` makes of texts, for one that splits words at spaces. Threads may share it.

    It holds the splitter and the cache, since finding them takes longer than a short text does. `as_line` writes the
    words of a text that has a zero or a surrogate in it, or that may have a label. UTF-8 lines cannot hold those two,
    so the caller chooses a way that suits whatever reads the lines.
    """

    def __init__(self, preparation: Preparation, as_line: Callable[[list[str]], bytes]) -> None:
        self.preparation = preparation
        self._as_line = as_line
        self._splitter = splitter_of_texts(preparation) if only_splits_and_folds(preparation) else asking_splitter()
        self._cache = preparation.chunk_cache()

    def write(self, texts: list[str]) -> bytes:
        """Return a line of words for each text."""
        if self._cache.is_full:
            self._cache = self.preparation.chunk_cache()
        return self._splitter.line_for_each(texts, self.preparation.label_prefix, self._cache, self._line_in_python)

    def mostly_need_python(self, texts: list[str]) -> bool:
        """Return whether most of a sample of the texts have chunks for Python, as with stems or combining marks."""
        step = max(len(texts) // SAMPLED_TEXTS, 1)
        sample = [text[:SAMPLED_CHARACTERS] for text in texts[::step]]
        n_for_python = np.count_nonzero(self._splitter.needs(sample) >= FALLBACK)
        return bool(2 * n_for_python > len(sample))

    def _line_in_python(self, text: str) -> bytes:
        return self._as_line(self.preparation.words(text))


def _prepare_compiled(word_lines: WordLines, prefix: str, lines: bytes) -> bytes:
    preparation = word_lines.preparation
    words = word_lines.write(_texts(lines, prefix))
    if not preparation.phrases:
        return words
    return b"".join([_as_line(preparation.join(line.split())) for line in split_lines(words)])


def _prepare_in_python(preparation: Preparation, prefix: str, lines: bytes) -> bytes:
    return b"".join([_as_line(preparation(text)) for text in _texts(lines, prefix)])


def _texts(lines: bytes, prefix: str) -> list[str]:
    """As in a file to train on, a zero byte and a CR are spaces."""
    spaced = lines.replace(b"\0", b" ").replace(b"\r", b" ")
    return split_lines(without_labels(spaced, prefix))


def _as_line(tokens: list[str]) -> bytes:
    return as_bytes(" ".join(tokens) + "\n")
