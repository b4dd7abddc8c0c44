"""Noticing text in a language without spaces, whose clauses are about to be taken for words."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from w2v.corpus.encoded import END, Corpus
from w2v.records import RecordError, Remedy
from w2v.text.guessing import SAMPLE_CHARACTERS, Language, unspaced_language
from w2v.text.raw_documents import DocumentBatch

SAMPLE_TOKENS = 1000


def unspaced_error(language: Language, *other_remedies: Remedy) -> RecordError:
    """Return the error that refuses raw text in this language."""
    problem = f"the text seems to be raw {language.name}, which has no spaces between its words"
    return RecordError(problem, Remedy("to find the words", "language", language.code), *other_remedies)


def find_unspaced(corpus: Corpus) -> Language | None:
    """Return the language of a corpus whose first tokens are whole clauses, or None if they are words."""
    keys = corpus.encoder.keys((corpus.tokens[:SAMPLE_TOKENS] & ~END).astype(np.int64))
    return unspaced_language(" ".join(key for key in keys if isinstance(key, str))[:SAMPLE_CHARACTERS])


def refusing_unspaced(batches: Iterator[DocumentBatch]) -> Iterator[DocumentBatch]:
    """Yield the batches, unless the first is in a language that needs a segmenter."""
    for first in islice(batches, 1):
        language = unspaced_language("\n".join(first.texts)[:SAMPLE_CHARACTERS])
        if language is not None:
            raise unspaced_error(language)
        yield first
    yield from batches
