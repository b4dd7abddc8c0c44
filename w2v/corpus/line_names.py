"""Names for documents that lead back to their files and lines."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from w2v.files import name_of
from w2v.records import whole_lines


def short_names(files: Sequence[str]) -> list[str]:
    """Return a name for each file: its stem if no other has the same, and otherwise its path."""
    stems = [Path(file).stem for file in files]
    n_with_stem = Counter(stems)
    pairs = zip(files, stems, strict=True)
    return [stem if n_with_stem[stem] == 1 and file != "-" else name_of(file) for file, stem in pairs]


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
