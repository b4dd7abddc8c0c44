"""Labelled records as `__label__x text` lines, which a preparation leaves whole."""

from collections.abc import Iterator
from dataclasses import dataclass

from w2v.records import Batch, Reading, RecordError, read_records
from w2v.records.batches import places_named


@dataclass(frozen=True)
class LabelledLines:
    """The text of every record of some files, after its labels if it has any.

    Parameters
    ----------
    files
        The files to read.
    reading
        How to read them. Without a `label_column`, a column named "label" is used if there is one.
    prefix
        What to put before each label.
    separator
        What stands between the label and the text, if the files are lines of those.
    split_labels
        What stands between the labels of a text that has several.
    use_column
        False leaves a column of labels out.
    """

    files: list[str]
    reading: Reading
    prefix: str
    separator: str | None = None
    split_labels: str | None = None
    use_column: bool = True

    def __iter__(self) -> Iterator[str]:
        is_named = self.reading.label_column is not None
        for file in self.files:
            for batch in read_records(file, self.reading, labelled=is_named, others=not is_named):
                for labels, text in self._labelled_texts(batch):
                    yield " ".join([*self._tokens(labels), text])

    def _labelled_texts(self, batch: Batch) -> Iterator[tuple[object, str]]:
        if self.separator:
            yield from self._separated(batch, self.separator)
            return
        labels = batch.labels
        if not labels and self.use_column:
            names = list(batch.others)
            for place in places_named("label", names)[:1]:
                labels = batch.others[names[place]]
        yield from zip(labels or [None] * len(batch), batch.texts, strict=True)

    def _separated(self, batch: Batch, separator: str) -> Iterator[tuple[str, str]]:
        for index, line in enumerate(batch.texts):
            label, found, text = line.partition(separator.strip(" ") or separator)
            if not found and line.strip():
                expected = f"expected a label, {separator!r} and the text"
                raise RecordError(f"{batch.place(index)}: {expected}, but found {line[:40]!r}")
            yield label, text

    def _tokens(self, cell: object) -> list[str]:
        """A token for each label. A token cannot hold white space, so that becomes an underscore."""
        if cell is None:
            return []
        if isinstance(cell, list):
            labels = [str(label) for label in cell]
        elif self.split_labels:
            labels = str(cell).split(self.split_labels)
        else:
            labels = [str(cell)]
        return [self.prefix + "_".join(label.split()).removeprefix(self.prefix) for label in labels if label.strip()]
