"""Preparing a classifier's texts, as blocks of lines, with the compiled splitter wherever that is possible."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from w2v.corpus.fasttext_lines import as_bytes
from w2v.corpus.text_lines import without_labels
from w2v.records import split_lines
from w2v.text.characters import asking_splitter
from w2v.text.compiled import only_splits_and_folds, splitter_of_texts
from w2v.text.preparation import Preparation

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
            return _CompiledLines(self.preparation, self.prefix).prepare
        return partial(_prepare_in_python, self.preparation, self.prefix)


class _CompiledLines:
    """Holds the splitter and the cache of a preparation, since finding them takes longer than a short text does."""

    def __init__(self, preparation: Preparation, prefix: str) -> None:
        self.preparation = preparation
        self.prefix = prefix
        self.splitter = splitter_of_texts(preparation) if only_splits_and_folds(preparation) else asking_splitter()
        self.cache = preparation.chunk_cache()

    def prepare(self, lines: bytes) -> bytes:
        """Return the lines' tokens."""
        preparation = self.preparation
        if self.cache.is_full:
            self.cache = preparation.chunk_cache()
        texts = _texts(lines, self.prefix)
        words = self.splitter.line_for_each(texts, preparation.label_prefix, self.cache, self._words_in_python)
        if not preparation.phrases:
            return words
        return b"".join([_as_line(preparation.join(line.split())) for line in split_lines(words)])

    def _words_in_python(self, text: str) -> bytes:
        return _as_line(self.preparation.words(text))


def _prepare_in_python(preparation: Preparation, prefix: str, lines: bytes) -> bytes:
    return b"".join([_as_line(preparation(text)) for text in _texts(lines, prefix)])


def _texts(lines: bytes, prefix: str) -> list[str]:
    """As in a file to train on, a zero byte and a CR are spaces."""
    spaced = lines.replace(b"\0", b" ").replace(b"\r", b" ")
    return split_lines(without_labels(spaced, prefix))


def _as_line(tokens: list[str]) -> bytes:
    return as_bytes(" ".join(tokens) + "\n")
