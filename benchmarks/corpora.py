"""Making a smaller or differently cut corpus from a text file, without holding it in memory."""

import random
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

SHORTEST_LINE = 5
LONGEST_LINE = 20
LINE_LENGTH_SEED = 0

Line = list[bytes]


def read_lines(path: Path) -> Iterator[Line]:
    """Yield the tokens of each line."""
    with open(path, "rb") as file:
        for line in file:
            yield line.split()


def write_lines(lines: Iterable[Line], path: Path) -> None:
    """Write lines of tokens."""
    with open(path, "wb") as file:
        for tokens in lines:
            file.write(b" ".join(tokens) + b"\n")


def first_tokens(lines: Iterable[Line], count: int) -> Iterator[Line]:
    """Yield the lines that hold the first `count` tokens. The last may be cut short."""
    remaining = count
    for tokens in lines:
        yield tokens[:remaining]
        remaining -= len(tokens)
        if remaining <= 0:
            return


def in_short_lines(lines: Iterable[Line]) -> Iterator[Line]:
    """Yield the same tokens in lines of 5 to 20, whose lengths are random but the same in every call."""
    lengths = random.Random(LINE_LENGTH_SEED)
    tokens = chain.from_iterable(lines)
    while True:
        line = list(islice(tokens, lengths.randint(SHORTEST_LINE, LONGEST_LINE)))
        if not line:
            return
        yield line


def count_tokens(path: Path) -> int:
    """Count the tokens of a file."""
    return sum(map(len, read_lines(path)))
