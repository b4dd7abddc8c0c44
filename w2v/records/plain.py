"""The records of plain text: lines, paragraphs or the whole file."""

from collections.abc import Iterable, Iterator
from itertools import chain

from w2v.records.batches import Batch, in_batches


def _paragraphs(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield each paragraph, after the number of its first line."""
    paragraph: list[str] = []
    for number, line in enumerate(chain(lines, [""]), 1):
        if line.strip():
            paragraph.append(line)
        elif paragraph:
            yield number - len(paragraph), "\n".join(paragraph)
            paragraph = []


def text_batches(blocks: Iterable[list[str]], name: str, documents: str) -> Iterator[Batch]:
    """Yield the records of blocks of lines. Lines are handed on as they come, since a pipe may await answers."""
    if documents == "file":
        yield Batch(name, [0], ["\n".join(chain.from_iterable(blocks))])
    elif documents == "paragraph":
        for paragraphs in in_batches(_paragraphs(chain.from_iterable(blocks))):
            yield Batch(name, [line for line, _ in paragraphs], [text for _, text in paragraphs])
    else:
        first_line = 1
        for lines in blocks:
            yield Batch(name, range(first_line, first_line + len(lines)), lines)
            first_line += len(lines)
