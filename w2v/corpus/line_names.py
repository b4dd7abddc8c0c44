"""Names for documents that lead back to their files and lines."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from w2v.files import name_of
from w2v.records import whole_lines
from w2v.records.lines import FileInFolder


def short_names(files: Sequence[str]) -> list[str]:
    """Return a name for each file. One that was found in a folder has its path within that folder.

    One that was given by itself has its stem, or its path if another such file has the same stem.
    """
    n_with_stem = Counter(Path(file).stem for file in files if not isinstance(file, FileInFolder))
    names = []
    for file in files:
        if isinstance(file, FileInFolder):
            names.append(file.short_name)
        elif file != "-" and n_with_stem[Path(file).stem] == 1:
            names.append(Path(file).stem)
        else:
            names.append(name_of(file))
    return names


def document_name(file_name: str, line: int) -> str:
    """Return the name of the document that starts on this line, from 1. The line 0 stands for the whole file."""
    return f"{file_name}:{line}" if line else file_name


def naming_lines(blocks: Iterable[bytes], file_name: str, names: list[str]) -> Iterator[bytes]:
    """Yield the blocks of one file, and append to `names` that of each line that has a token."""
    next_line = 1
    follows_return = False
    for block in whole_lines(blocks):
        lines = block.splitlines()
        if follows_return and block.startswith(b"\n"):  # a CRLF that was cut in two
            del lines[0]
        follows_return = block.endswith(b"\r")
        for number, line in enumerate(lines, next_line):
            if line and not line.isspace():
                names.append(document_name(file_name, number))
        next_line += len(lines)
        yield block
