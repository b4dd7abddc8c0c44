"""JSON Lines, and JSON files that hold one list of objects."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from w2v.records.batches import Batch, column_path, column_remedy, further_roles, in_batches, number_of, places_named
from w2v.records.errors import ANOTHER_FORMAT, RecordError
from w2v.records.reading_options import Column


def parse_line(text: str, name: str, line: int) -> object:
    """Return the value of some JSON that starts on this line of the named file."""
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        line += error.lineno - 1
        reason = error.msg.removesuffix(" at").removesuffix(" starting")  # Python would go on with the position
    except (ValueError, RecursionError):
        reason = "it is nested too deeply, or holds a huge number"
    raise RecordError(f"{name}, line {line}: not JSON ({reason}); each line must be one object", ANOTHER_FORMAT)


def _not_found(role: str, column: Column, found: str, where: str) -> RecordError:
    expected = "a string" if role == "text" else "the field"
    problem = f"{where}: expected an object with {expected} {column!r}, but found {found}"
    return RecordError(problem, column_remedy(role), ANOTHER_FORMAT)


def _find_key(role: str, column: Column, keys: list[str], where: str) -> str:
    """Return the field that has this name or, failing that, this number."""
    places = places_named(column, keys)
    if len(places) == 1:
        return keys[places[0]]
    number = number_of(column)
    if number is not None and 1 <= number <= len(keys):
        return keys[number - 1]
    raise _not_found(role, column, f"the fields {keys!r:.200}", where)


def _nested_value(role: str, column: Column, outer_value: object, names: Sequence[str], where: str) -> object:
    """Return what these names lead to. Within null, every field is null."""
    value = outer_value
    for name in names:
        if value is None:
            return None
        if not isinstance(value, dict) or name not in value:
            raise _not_found(role, column, f"no {name!r} in {value!r:.60}", where)
        value = value[name]
    return value


class ObjectFields:
    """Turns parsed objects into batches."""

    def __init__(self, name: str, unit: str, wanted: Mapping[str, Column], others: bool) -> None:
        self.name = name
        self.unit = unit
        self.others = others
        self.keys = dict(wanted)
        """The field for each role. After the first record it is a name, since fields may come in any order."""

    def _value(self, role: str, record: object, line: int) -> object:
        if isinstance(record, dict) and self.keys[role] in record:
            return record[self.keys[role]]
        where = f"{self.name}, {self.unit} {line}"
        if not isinstance(record, dict):
            raise _not_found(role, self.keys[role], f"{record!r:.60}", where)
        outer, inner = column_path(self.keys[role], list(record))
        if inner:
            return _nested_value(role, self.keys[role], record[outer], inner, where)
        self.keys[role] = _find_key(role, self.keys[role], list(record), where)
        return record[self.keys[role]]

    def _column(self, role: str, lines: Sequence[int], records: Sequence[object]) -> list[object]:
        return [self._value(role, record, line) for line, record in zip(lines, records, strict=True)]

    def batch(self, lines: Sequence[int], records: Sequence[object]) -> Batch:
        """Return the batch of the records that start on these lines."""
        values = self._column("text", lines, records)
        batch = Batch(self.name, lines, [], unit=self.unit, text_name=str(self.keys["text"]))
        batch.set_texts(values)
        # JSON can spell half of a surrogate pair.
        batch.texts = [text.encode(errors="replace").decode() for text in batch.texts]
        if "label" in self.keys:
            batch.labels = self._column("label", lines, records)
        for role in further_roles(self.keys):
            batch.others[role] = self._column(role, lines, records)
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
    fields = ObjectFields(name, "line", wanted, others)
    blocks = iter(blocks)
    first_line = 1
    started = False
    for lines in blocks:
        filled = {number: line for number, line in enumerate(lines, first_line) if line.strip()}
        if filled and not started:
            started = True
            opening = next(iter(filled.values())).strip()
            if opening == "{" or opening.startswith("["):
                whole = parse_line("\n".join(chain(lines, *blocks)), name, first_line)
                yield from _list_batches(whole, ObjectFields(name, "row", wanted, others))
                return
        records = [parse_line(line, name, number) for number, line in filled.items()]
        yield fields.batch(list(filled), records)
        first_line += len(lines)


def _list_batches(whole: object, fields: ObjectFields) -> Iterator[Batch]:
    records = whole if isinstance(whole, list) else [whole]
    first_row = 1
    for part in in_batches(records):
        yield fields.batch(range(first_row, first_row + len(part)), part)
        first_row += len(part)
