"""Putting corpora, documents and keys through the preparation that a model remembers."""

import os
from collections.abc import Container, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from w2v.corpus.aliases import AnyCorpus, Key
from w2v.corpus.protocol import Source, TextSteps, encodes_itself
from w2v.records import Reading, column_values, is_column, is_frame, read_records
from w2v.text.phrased import Phrased
from w2v.text.preparation import Preparation, preparation_of
from w2v.text.raw_documents import is_raw_text
from w2v.text.raw_options import prepare_files, prepare_texts
from w2v.text.same_tokens import check_same_tokens


def with_preparation(source: AnyCorpus, preparation: Preparation | None, *, fresh: bool = False) -> AnyCorpus:
    """Return a corpus as a model with this preparation must read it. The caller's source is never changed.

    Text goes through every step. Token lists are tokens already, and only have their phrases joined. A corpus that
    has been through some of the steps goes through the rest, so a second call changes nothing.

    Parameters
    ----------
    source : corpus
        Any corpus but a path.
    preparation : Preparation or None
        The model's. A model without one had its text split at white space, and so a table's text is too, unless the
        user asked for it to be prepared.
    fresh : bool, default False
        True if the model has no words yet or is about to forget them, so that the corpus's own preparation stands.

    Raises
    ------
    ValueError
        If the corpus was prepared in a way that spells words otherwise.
    """
    if fresh and (preparation is None or preparation_of(source) is not None):
        return source
    return _ModelSteps(preparation).prepare(source)


@dataclass(frozen=True)
class _ModelSteps:
    """The `Preparer` for one model's preparation."""

    preparation: Preparation | None

    def with_steps(self, steps: TextSteps) -> "_ModelSteps":
        return _ModelSteps(cast(Preparation, steps))

    def prepare(self, corpus: AnyCorpus) -> AnyCorpus:
        if preparation_of(corpus) == self.preparation:
            return corpus
        if encodes_itself(corpus):
            return corpus.prepared_by(self)
        return self.prepare_tokens(corpus)

    def prepare_files(self, source: Source, files: list[str], encoding: str, input_format: str | None) -> AnyCorpus:
        if self.preparation is None or not self.preparation.tokenize:
            return self.prepare_tokens(source)
        if input_format is None and not is_raw_text(None, files):
            input_format = "text"  # tokens between tabs must not be taken for a table
        return prepare_files(files, self.preparation, encoding=encoding, input_format=input_format)

    def prepare_lines(self, source: Source) -> AnyCorpus:
        if self.preparation is None or not self.preparation.tokenize:
            return self.prepare_tokens(source)
        return prepare_texts(_Lines(source), self.preparation)

    def prepare_tokens(self, corpus: AnyCorpus) -> AnyCorpus:
        wanted = self.preparation
        if wanted is None:
            return corpus
        own = preparation_of(corpus) or Preparation(tokenize=False)
        if own.tokenize and wanted.tokenize:
            check_same_tokens(own, wanted)
        elif own.tokenize:
            wanted = replace(own, phrases=wanted.phrases)
        if not wanted.starts_with_phrases_of(own):
            return Phrased(corpus, (), replace(wanted, phrases=own.phrases))
        if not wanted.phrases:
            return corpus
        return Phrased(corpus, wanted.joiners[len(own.phrases) :], wanted)


class _Lines:
    """The sentences of one of gensim's readers, as text again."""

    def __init__(self, reader: Source) -> None:
        self.reader = reader

    def __iter__(self) -> Iterator[str]:
        return map(" ".join, self.reader)


def as_documents(documents: AnyCorpus, preparation: Preparation | None) -> AnyCorpus:
    """Return each string, token list or record of a file as one token list, after a model's preparation.

    No document is split into sentences, or dropped by a filter.
    """
    if isinstance(documents, np.ndarray) and documents.dtype.kind in "iu":
        return documents
    if isinstance(documents, Source):
        if preparation is not None:
            preparation = replace(preparation, sentences=False, min_words=1, max_words=None, unique=False, scripts=())
        return with_preparation(documents, preparation)
    texts = _texts_or_lists(documents)
    if preparation is None:
        return (text.split() if isinstance(text, str) else text for text in texts)
    return (preparation(text) if isinstance(text, str) else preparation.join(text) for text in texts)


def _texts_or_lists(documents: AnyCorpus) -> Iterable[str | list[Key]]:
    if isinstance(documents, str | os.PathLike):
        input_format = None if is_raw_text(None, [os.fspath(documents)]) else "text"
        return _cells(documents, Reading(input_format=input_format))
    if is_frame(documents):
        return _cells(documents, Reading())
    if is_column(documents):
        return ["" if value is None else value for value in column_values(documents)]
    return cast(Iterable[str | list[Key]], documents)


def _cells(source: object, reading: Reading) -> Iterator[str | list[Key]]:
    for batch in read_records(source, reading):
        for index, text in enumerate(batch.texts):
            yield batch.token_lists.get(index, text)


def prepared_keys(keys: Iterable[Hashable], preparation: Preparation | None, known: Container[Key]) -> list[Key]:
    """Return the model's key for each word that a user lists, such as `lady_grey` for "Lady Grey".

    A key in `known` stays as it is, and so does a text that the preparation does not turn into one token.
    """
    found = []
    for key in keys:
        if preparation is not None and isinstance(key, str) and key not in known:
            tokens = preparation(key)
            if len(tokens) == 1:
                key = tokens[0]
        found.append(key)
    return found
