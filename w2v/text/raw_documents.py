"""The documents of files, tables and lists of strings, before they are prepared."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import cast

from w2v.corpus.aliases import AnyCorpus, Key
from w2v.corpus.line_names import document_name, short_names
from w2v.records import (
    Batch,
    Reading,
    RecordError,
    Remedy,
    column_values,
    format_of,
    is_column,
    is_frame,
    is_structured,
    read_records,
)
from w2v.records.document_ids import DocumentIds

BATCH_CHARACTERS = 1 << 20
CHARACTERS_PER_DOCUMENT = 16
"""Added to each document's length, so that a batch of empty ones ends too."""
FORMATS_WITH_LISTS = "jsonl", "parquet", "arrow"


def is_raw_text(source: object, files: Iterable[str] = ()) -> bool:
    """Return whether a corpus is prepared even if nobody asks for that. This is the one place that decides.

    Tables, files of records and columns of strings are. Text files and everything else hold tokens. Give either an
    object in memory, or None and the files. A table may still turn out to hold lists, which stay as they are.
    """
    if is_column(source):
        return any(isinstance(value, str) for value in column_values(source))
    return is_frame(source) or any(map(is_structured, files))


def require_one_kind(files: list[str]) -> None:
    """Raise if some of the files hold raw text and others tokens, since one preparation would have to serve both."""
    raw = [file for file in files if is_raw_text(None, [file])]
    if 0 < len(raw) < len(files):
        plain = min(set(files) - set(raw))
        raise RecordError(
            f"{raw[0]} holds records, whose text is split into words and case-folded, but {plain} is lines of tokens, "
            "which stay as they are; name the files of one kind only",
            Remedy("to prepare the text of them all", "prepare", True),
            Remedy("to read them all as lines of tokens", "input_format", "text"),
        )


@dataclass(frozen=True)
class _NamesOfRecords:
    """The names of a file's records, which are made only when they are asked for."""

    file: str
    lines: Sequence[int]

    def __getitem__(self, index: int) -> Key:
        return document_name(self.file, self.lines[index])


@dataclass
class DocumentBatch:
    """Consecutive documents."""

    names: list[Key] | _NamesOfRecords = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    labels: list[str] | None = None
    """Each document's labels, as tokens with a space after each. None if labels may stand among the words."""
    token_lists: Mapping[int, list[Key]] = field(default_factory=dict)
    """For the documents that are stored as lists: each list, by its document's place in the batch."""

    def first_is_list(self) -> bool | None:
        """Return whether the first document with any content is a list, or None if there is no such document."""
        for index, text in enumerate(self.texts):
            if text.strip():
                return index in self.token_lists
        return None


class RawDocuments:
    """Texts in memory, and then the records of files.

    Without a column of ids, a text in memory is named by its number, a file by its stem if that is enough, and a part
    of one by its line too.
    """

    def __init__(self, files: list[str], reading: Reading, texts: AnyCorpus = ()) -> None:
        self.files = files
        self.reading = reading
        self.texts = texts
        """Strings, or a column or table of them."""
        self._holds_lists: bool | None = None
        self._started: Iterator[DocumentBatch] | None = None

    def holds_lists(self) -> bool:
        """Return whether the documents are stored as lists of tokens. This may read the first of them."""
        if self._holds_lists is None:
            self._holds_lists = self._could_hold_lists() and self._starts_with_list()
        return self._holds_lists

    def _could_hold_lists(self) -> bool:
        if not self.files:
            return is_frame(self.texts) or is_column(self.texts)
        file_format = format_of(self.files[0], self.reading)
        # The format of a pipe shows only when it is read.
        return file_format in FORMATS_WITH_LISTS or (file_format != "text" and not os.path.isfile(self.files[0]))

    def _starts_with_list(self) -> bool:
        batches = self.batches()
        seen = []
        is_list = None
        for batch in batches:
            seen.append(batch)
            is_list = batch.first_is_list()
            if is_list is not None:
                break
        self._put_back(seen, batches)
        return bool(is_list)

    def start(self, n_characters: int) -> str:
        """Return the text of the first documents, up to this length. They are still to come from `batches`."""
        batches = self.batches()
        seen = []
        text = ""
        for batch in batches:
            seen.append(batch)
            text += "\n".join(batch.texts) + "\n"
            if len(text) >= n_characters:
                break
        self._put_back(seen, batches)
        return text[:n_characters]

    def _put_back(self, seen: list[DocumentBatch], rest: Iterator[DocumentBatch]) -> None:
        """Keep what was read for the next pass, if it may have come from a pipe or a generator."""
        texts_stay = isinstance(self.texts, Sequence) or is_frame(self.texts) or is_column(self.texts)
        if not (texts_stay and all(map(os.path.isfile, self.files))):
            self._started = chain(seen, rest)

    def batches(self) -> Iterator[DocumentBatch]:
        """Yield all the documents, in order."""
        if self._started is None:
            return chain(self._batches_in_memory(), self._batches_of_files())
        started = self._started
        self._started = None
        return started

    def _batches_in_memory(self) -> Iterator[DocumentBatch]:
        if is_frame(self.texts) or is_column(self.texts):
            ids = DocumentIds()
            for records in read_records(self.texts, self.reading):
                documents = self._documents(records, is_table=True)
                if self.reading.id_column is None:
                    documents.names = [row - 1 for row in records.lines]
                else:
                    documents.names = list(ids.of(records))
                yield documents
            return
        names: list[Key] = []
        batch = DocumentBatch(names)
        size = 0
        for number, text in enumerate(cast(Iterable[object], self.texts)):
            if not isinstance(text, str):
                raise TypeError(f"document {number + 1} is {text!r:.60}, not a string")
            names.append(number)
            batch.texts.append(text)
            size += len(text) + CHARACTERS_PER_DOCUMENT
            if size >= BATCH_CHARACTERS:
                yield batch
                names = []
                batch = DocumentBatch(names)
                size = 0
        if batch.texts:
            yield batch

    def _batches_of_files(self) -> Iterator[DocumentBatch]:
        ids = DocumentIds()
        for file, name in zip(self.files, short_names(self.files), strict=True):
            is_table = format_of(file, self.reading) != "text"
            for records in self._records(file, is_table):
                documents = self._documents(records, is_table)
                if self.reading.id_column is None:
                    documents.names = _NamesOfRecords(name, records.lines)
                else:
                    documents.names = list(ids.of(records))
                yield documents

    def _records(self, file: str, is_table: bool) -> Iterator[Batch]:
        # A blank line is no document, but a table's row is one even without a text, and so takes a weight.
        return read_records(file, self.reading, keep_empty=is_table)

    def _documents(self, records: Batch, is_table: bool) -> DocumentBatch:
        """Return the records as documents, still without names. A table's text holds no labels."""
        labels = ["" for _ in records.texts] if is_table else None
        return DocumentBatch([], records.texts, labels, records.token_lists)


def evened(batches: Iterable[DocumentBatch]) -> Iterator[DocumentBatch]:
    """Regroup documents that are texts into batches of about equal size, which are worth sending to a process."""
    names: list[Key] = []
    pending = DocumentBatch()
    size = 0
    for batch in batches:
        if pending.texts and (pending.labels is None) != (batch.labels is None):
            yield pending
            size = 0
        for index, text in enumerate(batch.texts):
            if size == 0:
                names = []
                pending = DocumentBatch(names, labels=None if batch.labels is None else [])
            names.append(batch.names[index])
            pending.texts.append(text)
            if pending.labels is not None and batch.labels is not None:
                pending.labels.append(batch.labels[index])
            size += len(text) + CHARACTERS_PER_DOCUMENT
            if size >= BATCH_CHARACTERS:
                yield pending
                pending = DocumentBatch()
                size = 0
    if size > 0:
        yield pending
