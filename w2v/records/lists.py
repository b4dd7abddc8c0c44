"""Lists of keys, of keys with their groups, and of sessions, as plain text or in a table."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from w2v.files import PathLike, is_special, name_of
from w2v.records.batches import number_of, places_named
from w2v.records.errors import RecordError, Remedy
from w2v.records.formats import format_of
from w2v.records.layout import HEADER, MAX_TITLE_LINES, NO_HEADER
from w2v.records.lines import read_lines
from w2v.records.options import Reading
from w2v.records.reader import read_records, read_texts

IsKey = Callable[[str], bool]
"""Says whether the model has a key."""
_KEY_NAMES = ("word", "words", "key", "keys", "item", "items", "token", "tokens", "term", "terms", "text", "name", "id")
_GROUP_NAMES = ("group", "label", "category", "class", "cluster", "colour", "color", "type")
_SEPARATORS = re.compile(r'[,;"]+')


def options_for(path: PathLike, options: Reading) -> Reading:
    """Return the options for a file that goes with a command's input: those for tables apply only if it is one."""
    own_format = format_of(path)
    if own_format == "text":
        return Reading(encoding=options.encoding, line_ends=options.line_ends)
    if options.input_format == "text":
        return options
    return replace(options, input_format=own_format, documents="line")


def _is_header(place: str, key: str, group: str, is_key: IsKey) -> bool:
    """Return whether a table's first row names its columns."""
    if not is_key(key) or (key.lower() in _KEY_NAMES and group.lower() in _GROUP_NAMES):
        return True
    if key.lower() in _KEY_NAMES:
        raise RecordError(f"{place}: {key!r} could be a word of the model or a column's name", HEADER, NO_HEADER)
    return False


def _table_cells(path: PathLike, options: Reading, labelled: bool, is_key: IsKey) -> Iterator[tuple[str, str, str]]:
    """Yield each record's place, key and group. In CSV and TSV they are by default the first two columns."""
    header_unknown = False
    if format_of(path, options) in ("csv", "tsv"):
        key_column = options.text_column or 1
        group_column = options.label_column or 2
        header_unknown = options.header is None and None not in (number_of(key_column), number_of(group_column))
        header = False if header_unknown else options.header
        options = replace(options, text_column=key_column, label_column=group_column, header=header)
    for batch in read_records(path, options, labelled=labelled, keep_empty=False):
        for index, text in enumerate(batch.texts):
            label = batch.labels[index] if labelled else None
            row = (batch.place(index), text.strip(), "" if label is None else str(label).strip())
            if not (header_unknown and _is_header(*row, is_key)):
                yield row
            header_unknown = False


def read_keys(path: PathLike, options: Reading, is_key: IsKey) -> list[str]:
    """Return the keys that a file lists, one on each line or in a column."""
    if format_of(path, options) == "text":
        return [line.strip() for line in read_lines(path, options.encoding) if line.strip()]
    return [key for _, key, _ in _table_cells(path, options, False, is_key)]


def read_groups(path: PathLike, options: Reading, is_key: IsKey) -> dict[str, str]:
    """Return each key's group, from lines of a key and its group, or from two columns."""
    groups = {}
    if format_of(path, options) != "text":
        for place, key, group in _table_cells(path, options, True, is_key):
            if not key or not group:
                raise RecordError(f"{place}: expected a word and its group, but one of them is empty")
            groups[key] = group
        return groups
    for number, line in enumerate(map(str.strip, read_lines(path, options.encoding)), 1):
        cells = line.split("\t" if "\t" in line else None, 1)
        if len(cells) == 1:
            problem = f"{name_of(path)}, line {number}: expected a word, a space or a tab, and its group"
            raise RecordError(problem, Remedy("if something else stands between them", "delimiter"))
        if cells:
            groups[cells[0].strip()] = cells[1].strip()
    return groups


def _has_text_column(path: PathLike, options: Reading, encoding: str | None) -> bool:
    file_format = format_of(path, options)
    if file_format not in ("csv", "tsv"):
        return file_format != "text"
    if options.text_column is not None or path == "-" or is_special(path):  # a pipe cannot be looked at first
        return options.text_column is not None
    first_lines = islice(read_lines(path, encoding), MAX_TITLE_LINES)
    return any(places_named("text", re.split('[,;\t|"]', line)) for line in first_lines)


def read_sessions(path: PathLike, options: Reading, encoding: str | None, is_key: IsKey) -> Iterator[list[str]]:
    """Yield the items of each line, or of each record's text.

    White space separates items. So do commas and semicolons, except in a token for which `is_key` is true.
    """
    if _has_text_column(path, options, encoding):
        lines = read_texts(path, options)
    else:
        lines = (line.replace(options.delimiter or " ", " ") for line in read_lines(path, encoding))
    for line in lines:
        items: list[str] = []
        for token in line.split():
            if _SEPARATORS.search(token) and not is_key(token):
                items += filter(None, _SEPARATORS.split(token))
            else:
                items.append(token)
        yield items
