"""JSON Lines, and JSON files that hold one list of objects."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from w2v.records.batches import BATCH_RECORDS, Batch, as_text, column_remedy, number_of, places_named
from w2v.records.errors import RecordError, Remedy
from w2v.records.options import Column

_ANOTHER_FORMAT = Remedy("if the file has another format", "input_format")


def _parse(text: str, name: str, line: int) -> object:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        line += error.lineno - 1
        reason = error.msg
    except (ValueError, RecursionError):
        reason = "it is nested too deeply, or holds a huge number"
    raise RecordError(f"{name}, line {line}: not JSON ({reason}); each line must be one object", _ANOTHER_FORMAT)


def _key(role: str, column: Column, record: object, where: str) -> str:
    """Return the field that has this name or, failing that, this number."""
    if isinstance(record, dict):
        keys = list(record)
        places = places_named(column, keys)
        number = number_of(column)
        if len(places) == 1:
            return keys[places[0]]
        if number is not None and 1 <= number <= len(keys):
            return keys[number - 1]
        found = f"the fields {keys!r:.200}"
    else:
        found = f"{record!r:.60}"
    expected = "a string" if role == "text" else "the field"
    problem = f"{where}: expected an object with {expected} {column!r}, but found {found}"
    raise RecordError(problem, column_remedy(role), _ANOTHER_FORMAT)


class _Fields:
    """Turns parsed objects into batches."""

    def __init__(self, name: str, unit: str, wanted: Mapping[str, Column], others: bool) -> None:
        self.name = name
        self.unit = unit
        self.others = others
        self.keys = dict(wanted)
        """The field for each role. After the first record it is a name, since fields may come in any order."""

    def _value(self, role: str, record: object, line: int) -> object:
        if not isinstance(record, dict) or self.keys[role] not in record:
            self.keys[role] = _key(role, self.keys[role], record, f"{self.name}, {self.unit} {line}")
        return record[self.keys[role]]  # type: ignore[index]  # _key refuses all but an object

    def batch(self, lines: Sequence[int], records: Sequence[object]) -> Batch:
        batch = Batch(self.name, lines, [], unit=self.unit)
        for index, record in enumerate(records):
            value = self._value("text", record, lines[index])
            text = as_text(value)
            if text is None:
                problem = f"{batch.place(index)}: expected a string in {self.keys['text']!r}, but found {value!r:.60}"
                raise RecordError(problem, column_remedy("text"))
            batch.texts.append(text.encode(errors="replace").decode())  # JSON can spell half of a surrogate pair
            if "label" in self.keys:
                batch.labels.append(self._value("label", record, lines[index]))
        batch.text_name = str(self.keys["text"])
        if self.others:
            objects = [record for record in records if isinstance(record, dict)]
            for key in dict.fromkeys(chain.from_iterable(objects)):
                if key not in self.keys.values():
                    batch.others[key] = [record.get(key) for record in objects]
        return batch


def object_batches(
    blocks: Iterable[list[str]], name: str, wanted: Mapping[str, Column], others: bool
) -> Iterator[Batch]:
    """Yield a batch for each block of lines. A blank line is no record."""
    fields = _Fields(name, "line", wanted, others)
    blocks = iter(blocks)
    first_line = 1
    started = False
    for lines in blocks:
        filled = {number: line for number, line in enumerate(lines, first_line) if line.strip()}
        if filled and not started:
            started = True
            opening = next(iter(filled.values())).strip()
            if opening == "{" or opening.startswith("["):
                whole = _parse("\n".join(chain(lines, *blocks)), name, first_line)
                yield from _list_batches(whole, _Fields(name, "row", wanted, others))
                return
        yield fields.batch(list(filled), [_parse(line, name, number) for number, line in filled.items()])
        first_line += len(lines)


def _list_batches(whole: object, fields: _Fields) -> Iterator[Batch]:
    records = whole if isinstance(whole, list) else [whole]
    for start in range(0, len(records), BATCH_RECORDS):
        part = records[start : start + BATCH_RECORDS]
        yield fields.batch(range(start + 1, start + 1 + len(part)), part)
