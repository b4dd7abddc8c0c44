"""The ids that a table gives its documents."""

from w2v.records.batches import Batch, column_remedy
from w2v.records.errors import RecordError
from w2v.records.ids import id_text

DocumentId = str | int


def _document_id(value: object) -> DocumentId | None:
    """Return the id that a cell holds, or None if it has none. Text stays text, and a whole number is an integer."""
    if isinstance(value, str):
        return value.strip() or None
    if type(value) is int:
        return value
    text = id_text(value)
    if text is not None and isinstance(value, float) and value.is_integer():  # as pandas stores integers beside a gap
        return int(text)
    return text


class DocumentIds:
    """Checks, through one pass over a corpus, that each document has an id of its own."""

    def __init__(self) -> None:
        self._places: dict[str, tuple[str, int]] = {}
        """Where each id was seen. 7 and "7" count as one, since most files cannot tell them apart."""

    def of(self, records: Batch) -> list[DocumentId]:
        """Return the id of each record. A record without text is no document, and so its id is never looked at."""
        table = f"{records.source}, {records.unit}"
        ids: list[DocumentId] = []
        for line, text, cell in zip(records.lines, records.texts, records.others["id"], strict=True):
            if text and not text.isspace():
                ids.append(self._checked(cell, table, line))
            else:
                ids.append("")
        return ids

    def _checked(self, cell: object, table: str, line: int) -> DocumentId:
        try:
            document_id = _document_id(cell)
        except ValueError as error:
            raise RecordError(f"{table} {line}: {error}") from None
        if document_id is None:
            raise RecordError(f"{table} {line}: this document has no id; give it one", column_remedy("id"))
        spelling = str(document_id)
        if spelling in self._places:
            first_table, first_line = self._places[spelling]
            problem = f"{table} {line}: the id {document_id!r:.80} is also that of {first_table} {first_line}"
            raise RecordError(f"{problem}; give each document its own", column_remedy("id"))
        self._places[spelling] = (table, line)
        return document_id
