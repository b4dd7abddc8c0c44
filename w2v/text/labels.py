"""Labelled records as `__label__x text` lines, which is what `w2v prepare` writes for a classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from w2v.records import Batch, Reading, RecordError, read_records
from w2v.records.batches import places_named
from w2v.text.preparation import LABEL_PREFIX
from w2v.text.prepared import PreparedText
from w2v.text.raw_documents import DocumentBatch, RawDocuments
from w2v.text.raw_options import prepare_files


def prepare_records(
    files: list[str],
    *,
    label_prefix: str = LABEL_PREFIX,
    label_column: str | int | None = None,
    label_separator: str | None = None,
    split_labels: str | None = None,
    use_column: bool = True,
    **options: object,
) -> PreparedText:
    """Prepare files, with each record's labels before its text if the records are kept whole.

    Parameters
    ----------
    files : list of str
        The files to read.
    label_prefix : str, default "__label__"
        What to put before each label.
    label_column : str or int, optional
        The column of labels. By default it is the one named "label", if there is one.
    label_separator : str, optional
        What stands between the label and the text, if the files are lines of those.
    split_labels : str, optional
        What stands between the labels of a text that has several. This and the two above keep records whole.
    use_column : bool, default True
        False leaves a column of labels out.
    **options
        Those of `w2v.text.prepare`.
    """
    if label_column or label_separator or split_labels:
        options["sentences"] = False
    if label_separator:
        options.setdefault("input_format", "text")
    source = prepare_files(files, None, label_prefix=label_prefix, **options)
    if options.get("sentences", True):
        return source
    reading = replace(source.reading, label_column=label_column)
    source.documents = _LabelledDocuments(files, reading, label_prefix, label_separator, split_labels, use_column)
    return source


class _LabelledDocuments(RawDocuments):
    """Every record of some files, blank lines too, with its labels."""

    def __init__(
        self,
        files: list[str],
        reading: Reading,
        prefix: str,
        separator: str | None,
        split_labels: str | None,
        use_column: bool,
    ) -> None:
        super().__init__(files, reading)
        self.prefix = prefix
        self.separator = separator
        self.split_labels = split_labels
        self.use_column = use_column

    def _records(self, file: str, is_table: bool) -> Iterator[Batch]:
        is_named = self.reading.label_column is not None
        return read_records(file, self.reading, labelled=is_named, others=not is_named)

    def _documents(self, records: Batch, is_table: bool) -> DocumentBatch:
        if self.separator:
            return self._separated(records, self.separator)
        documents = super()._documents(records, is_table)
        cells = self._label_cells(records)
        if cells:
            documents.labels = [self._as_tokens(cell) for cell in cells]
        return documents

    def _label_cells(self, records: Batch) -> Sequence[object]:
        if records.labels or not self.use_column:
            return records.labels
        names = list(records.others)
        places = places_named("label", names)
        return records.others[names[places[0]]] if places else []

    def _separated(self, records: Batch, separator: str) -> DocumentBatch:
        texts = []
        labels = []
        for index, line in enumerate(records.texts):
            label, found, text = line.partition(separator.strip(" ") or separator)
            if not found and line.strip():
                expected = f"expected a label, {separator!r} and the text"
                raise RecordError(f"{records.place(index)}: {expected}, but found {line[:40]!r}")
            texts.append(text)
            labels.append(self._as_tokens(label))
        return DocumentBatch([], texts, labels)

    def _as_tokens(self, cell: object) -> str:
        """Return a token and a space for each label. White space inside a label becomes an underscore."""
        if cell is None:
            return ""
        if isinstance(cell, list):
            labels = [str(label) for label in cell]
        elif self.split_labels:
            labels = str(cell).split(self.split_labels)
        else:
            labels = [str(cell)]
        names = ["_".join(label.split()).removeprefix(self.prefix) for label in labels if label.strip()]
        return "".join(f"{self.prefix}{name} " for name in names)
