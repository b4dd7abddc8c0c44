"""Names for documents that lead back to their files and lines."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from w2v.files import name_of
from w2v.records import whole_lines
from w2v.records.lines import FileInFolder

DOCUMENT_SUFFIXES = (".txt", ".text", ".md", ".rst", ".tex", ".html", ".htm", ".xml")


def short_names(files: Sequence[str]) -> list[str]:
    """Return a name for each file, which has no suffix unless two files would then have the same.

    macOS often stores "é" as "e" and an accent. The name has the one character that a keyboard or a table gives.
    """
    names = [unicodedata.normalize("NFC", _name_without_suffix(file)) for file in files]
    n_with_name = Counter(names)
    for number, file in enumerate(files):
        if n_with_name[names[number]] > 1:
            names[number] = file.short_name if isinstance(file, FileInFolder) else name_of(file)
    return names


def _name_without_suffix(file: str) -> str:
    """A file that was found in a folder has its path within that. Its dot may be no suffix, as in `os.getcwd`."""
    if file == "-":
        return name_of(file)
    path = Path(file)
    if not isinstance(file, FileInFolder):
        return path.stem
    if path.suffix.lower() in DOCUMENT_SUFFIXES:
        return file.short_name.removesuffix(path.suffix)
    return file.short_name


def document_name(file_name: str, line: int) -> str:
    """Return the name of the document that starts on this line, from 1. The line 0 stands for the whole file."""
    return f"{file_name}:{line}" if line else file_name


def naming_lines(blocks: Iterable[bytes], file_name: str, names: list[str]) -> Iterator[bytes]:
    """Yield the blocks of one file, and append to `names` that of each line that has a token."""
    next_line = 1
    for block in whole_lines(blocks):
        lines = block.splitlines()
        for number, line in enumerate(lines, next_line):
            if line and not line.isspace():
                names.append(document_name(file_name, number))
        next_line += len(lines)
        yield block
