"""Lists of keys, of keys with their groups, and of sessions, as plain text or in a table."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from w2v.files import PathLike, is_special, name_of
from w2v.records.batches import number_of, places_named
from w2v.records.errors import RecordError, Remedy
from w2v.records.headers import SAMPLE_LINES, possible_headers, starts_list_with_header
from w2v.records.lines import read_lines
from w2v.records.reader import read_records
from w2v.records.reading_options import Reading
from w2v.records.recognition import format_of

IsKey = Callable[[str], bool]
"""Says whether the model has a key."""
_SEPARATORS = re.compile(r'[,;"]+')


def options_for(path: PathLike, options: Reading) -> Reading:
    """Return the options for a file that goes with a command's input: those for tables apply only if it is one."""
    own_format = format_of(path)
    if own_format == "text":
        return Reading(encoding=options.encoding, line_ends=options.line_ends)
    if options.input_format == "text":
        return options
    return replace(options, input_format=own_format, documents="line")


class _Entry(NamedTuple):
    place: str
    key: str
    group: str


def _entries(path: PathLike, options: Reading, with_groups: bool) -> Iterator[_Entry]:
    for batch in read_records(path, options, labelled=with_groups, keep_empty=False):
        for index, text in enumerate(batch.texts):
            label = batch.labels[index] if with_groups else None
            group = "" if label is None else str(label).strip()
            yield _Entry(batch.place(index), text.strip(), group)


def _table_entries(path: PathLike, options: Reading, with_groups: bool, is_key: IsKey) -> list[_Entry]:
    """Return each record's key and group. In CSV and TSV they are by default the first two columns."""
    if format_of(path, options) not in ("csv", "tsv"):
        return list(_entries(path, options, with_groups))
    key_column = options.text_column or 1
    group_column = options.label_column or 2
    options = replace(options, text_column=key_column, label_column=group_column)
    by_numbers = number_of(key_column) is not None and number_of(group_column) is not None
    if options.header is not None or not by_numbers:
        return list(_entries(path, options, with_groups))
    entries = list(_entries(path, replace(options, header=False), with_groups))
    if entries and starts_list_with_header(entries[0].key, entries[0].group, is_key, entries[0].place):
        return entries[1:]
    return entries


def read_keys(path: PathLike, options: Reading, is_key: IsKey) -> list[str]:
    """Return the keys that a file lists, one on each line or in a column."""
    if format_of(path, options) == "text":
        return [line.strip() for line in read_lines(path, options.encoding) if line.strip()]
    return [entry.key for entry in _table_entries(path, options, with_groups=False, is_key=is_key)]


def read_groups(path: PathLike, options: Reading, is_key: IsKey) -> dict[str, str]:
    """Return each key's group, from lines of a key and its group, or from two columns."""
    groups = {}
    if format_of(path, options) != "text":
        for place, key, group in _table_entries(path, options, with_groups=True, is_key=is_key):
            if not key or not group:
                raise RecordError(f"{place}: expected a word and its group, but one of them is empty")
            groups[key] = group
        return groups
    for number, line in enumerate(map(str.strip, read_lines(path, options.encoding)), 1):
        separator = "\t" if "\t" in line else None
        cells = line.split(separator, maxsplit=1)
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
    if options.text_column is not None:
        return True
    if path == "-" or is_special(path):  # a pipe cannot be looked at first
        return False
    first_lines = list(islice(read_lines(path, encoding), SAMPLE_LINES))
    return any(places_named("text", row.cells) for row in possible_headers(first_lines))


def read_sessions(
    path: PathLike, options: Reading, encoding: str | None, separator: str = " "
) -> Iterator[str | list[str]]:
    """Yield each line, or each record's text or list of items.

    In a line, the `delimiter` of the options is replaced by `separator`, at which the caller will split it.
    """
    if not _has_text_column(path, options, encoding):
        for line in read_lines(path, encoding):
            yield line.replace(options.delimiter, separator) if options.delimiter else line
        return
    for batch in read_records(path, options):
        for index, text in enumerate(batch.texts):
            listed = batch.token_lists.get(index)
            yield text if listed is None else [str(item) for item in listed]


def split_session(text: str, is_key: IsKey) -> list[str]:
    """Return the items of a session, for a model that does not say how its text was split.

    White space separates items. So do commas and semicolons, except in a token for which `is_key` is true.
    """
    items: list[str] = []
    for token in text.split():
        if _SEPARATORS.search(token) and not is_key(token):
            items += filter(None, _SEPARATORS.split(token))
        else:
            items.append(token)
    return items
