"""Adding a label and its probability to records: what all formats share."""

import logging
import threading
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import IO, NamedTuple, Protocol, TypeVar

import numpy as np

from w2v.files import compress_block
from w2v.records.errors import RecordError, Remedy
from w2v.records.reading_options import Reading

Piece = TypeVar("Piece")
Result = TypeVar("Result")
LabelValue = str | int | float | bool

NO_LABEL = -1
"""Stands for the number of a label that is not given."""
PIECE_BYTES = 1 << 20
"""About how much of a file one thread works on at a time: so much that Python's part in it hardly counts."""
MOST_BAD_AT_START = 100
"""A file that starts with more bad records is being read in the wrong way."""
SKIPPING = Remedy("to leave out such records", "skip_bad_records", True)

logger = logging.getLogger(__name__)


class NameTakenError(RecordError):
    """A record has a field with the name of a new one. That is no fault of the record, so it is never skipped."""


class BadRecords:
    """Stops at the first record of a file that cannot be read, or else reports and counts each of them.

    Attributes
    ----------
    are_skipped : bool
        Whether to go on.
    count : int
        How many were left out so far.
    """

    def __init__(self, are_skipped: bool) -> None:
        self.are_skipped = are_skipped
        self.count = 0
        self._has_good_record = False
        self._at_start: list[RecordError] = []
        self._lock = threading.Lock()

    def reject(self, error: RecordError) -> None:
        """Raise the error of one record, unless that record is to be left out."""
        if isinstance(error, NameTakenError):
            raise error
        if not self.are_skipped:
            raise RecordError(error.problem, *error.remedies, SKIPPING) from None
        if not self._has_good_record:
            self._at_start.append(error)
            if len(self._at_start) > MOST_BAD_AT_START:
                raise self._at_start[0]
            return
        logger.warning("left out a record: %s", error.problem)
        with self._lock:
            self.count += 1

    def note_good_record(self) -> None:
        """Note that the file can be read, so that the bad records at its start are at fault, and not the options."""
        self._has_good_record = True
        while self._at_start:
            self.reject(self._at_start.pop(0))

    def check_not_all(self) -> None:
        """At the end of the file, raise its first error if it had only bad records."""
        if self._at_start:
            raise self._at_start[0]


class Answers(NamedTuple):
    """A row for each text, from its likeliest label: the labels' numbers or NO_LABEL, and their probabilities."""

    labels: np.ndarray
    probabilities: np.ndarray

    def select(self, records: np.ndarray) -> "Answers":
        """Return the rows for which a mask is true."""
        return Answers(self.labels[records], self.probabilities[records])


class Tally(NamedTuple):
    """How many records were read, and how many of them were written."""

    records: int
    kept: int


Tallies = Generator[Tally, None, None]
"""The copying of a file, which yields the tally of each piece once it is written."""


@dataclass(frozen=True)
class Annotation:
    """What to add to each record, and which records to keep.

    Attributes
    ----------
    answer
        Answers texts that are given as bytes of UTF-8 and the offsets between them. Several threads call it at once.
    labels
        The label that each number stands for.
    label_field, probability_field
        The names of the new fields.
    as_lists
        Whether each field holds a list, and not one value or null.
    filters
        Whether records that get no label are left out.
    """

    answer: Callable[[np.ndarray, np.ndarray], Answers]
    labels: Sequence[LabelValue]
    label_field: str
    probability_field: str
    as_lists: bool
    filters: bool

    def kept(self, answers: Answers) -> np.ndarray:
        """Return a mask of the records to write."""
        if self.filters:
            return answers.labels[:, 0] >= 0
        return np.ones(len(answers.labels), bool)

    def check_names(self, names: Collection[object], where: str) -> None:
        """Raise a RecordError if a new field would replace or hide one that has one of these names."""
        new_fields = {"label": self.label_field, "probability": self.probability_field}
        taken = {role: name for role, name in new_fields.items() if name in names}
        if taken:
            listed = " and ".join(map(repr, taken.values()))
            remedies = [Remedy(f"to give the predicted {role} another name", f"{role}_field") for role in taken]
            raise NameTakenError(f"{where}: there is already a field named {listed}", *remedies)


class Mapper(Protocol):
    """Like `map`, perhaps on other threads."""

    def __call__(self, function: Callable[[Piece], Result], pieces: Iterable[Piece]) -> Iterator[Result]:
        """Yield the result for each piece, in order."""


@dataclass(frozen=True)
class Copying:
    """One file on its way to its annotated copy.

    Attributes
    ----------
    source, source_name
        The bytes to read, already unpacked, and what messages call them.
    reading
        How to read them.
    target, target_name
        Where to write. The stream does not compress, though the name may ask for that.
    annotation
        What to add.
    map
        Shares out the work on the pieces of the file.
    bad_records
        What becomes of records that cannot be read.
    """

    source: IO[bytes]
    source_name: str
    reading: Reading
    target: IO[bytes]
    target_name: str
    annotation: Annotation
    map: Mapper
    bad_records: BadRecords

    def write_pieces(
        self, annotate: Callable[[Piece], tuple[bytes | memoryview, Tally]], pieces: Iterable[Piece]
    ) -> Tallies:
        """Annotate, compress and write the pieces of a file of text, and yield the tally of each."""

        def annotate_and_compress(piece: Piece) -> tuple[bytes | memoryview, Tally]:
            data, tally = annotate(piece)
            return compress_block(data, self.target_name) if data else data, tally

        is_empty = True
        for data, tally in self.map(annotate_and_compress, pieces):
            if data:
                self.target.write(data)
                is_empty = False
            yield tally
        self.bad_records.check_not_all()
        if is_empty:  # a file of no bytes is not a valid compressed one
            self.target.write(compress_block(b"", self.target_name))


def pack(texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return texts as the arguments of `Annotation.answer`."""
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.fromiter(accumulate(map(len, encoded), initial=0), np.int64)
    return np.frombuffer(b"".join(encoded), np.uint8), offsets
