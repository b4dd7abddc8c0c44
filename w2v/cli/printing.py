"""Tables and JSON, as the commands print them."""

import math
import unicodedata
from collections.abc import Iterable, Sequence

import click


def _cell_text(cell: object) -> str:
    from w2v.formats.facts import visible

    if isinstance(cell, float):
        return "-" if math.isnan(cell) else f"{cell:.3f}"
    if type(cell) is int:
        return f"{cell:,}"
    return visible(cell)


def _display_width(text: str) -> int:
    """The columns of a terminal that the text takes."""
    if text.isascii():
        return len(text)
    width = 0
    for character in text:
        if unicodedata.combining(character):
            continue
        is_wide = unicodedata.east_asian_width(character) in ("W", "F")
        width += 2 if is_wide else 1
    return width


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], err: bool = False) -> None:
    """Print aligned columns, to standard error if `err`.

    Numbers go to the right of their columns. Control characters in text are shown as escapes.
    """
    columns = []
    for cells in zip(header, *rows, strict=True):
        is_numeric = any(isinstance(cell, int | float) for cell in cells)
        columns.append(_padded([_cell_text(cell) for cell in cells], to_the_right=is_numeric))
    lines = ["  ".join(texts).rstrip() for texts in zip(*columns, strict=True)]
    click.echo("\n".join(lines), err=err)


def _padded(texts: list[str], to_the_right: bool) -> list[str]:
    widths = [_display_width(text) for text in texts]
    room = max(widths)
    padded = []
    for text, width in zip(texts, widths, strict=True):
        gap = " " * (room - width)
        padded.append(gap + text if to_the_right else text + gap)
    return padded


def print_json(value: object) -> None:
    """Print one line of JSON. That has no NaN, so null stands for it."""
    import json

    without_nan = json.loads(json.dumps(value, default=str), parse_constant=lambda _name: None)
    line = json.dumps(without_nan, ensure_ascii=False)
    click.echo(line.encode(errors="backslashreplace").decode())  # which writes a lone surrogate as JSON does
