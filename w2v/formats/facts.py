"""Showing keys, and the facts that `describe` gives, in a terminal or a notebook."""

import html
from collections.abc import Mapping

_JOINERS = "\u200c\u200d"  # invisible, but part of the spelling in several scripts


def visible(key: object) -> str:
    """Return a key as text on one line, with escapes for its control characters."""
    text = str(key)
    if text.isprintable():
        return text
    shown = []
    for character in text:
        if character.isprintable() or character in _JOINERS:
            shown.append(character)
        else:
            shown.append(ascii(character)[1:-1])
    return "".join(shown)


def as_text(fact: object) -> str:
    """Return one fact as a line of text."""
    if isinstance(fact, list):
        return ", ".join(map(visible, fact))
    if type(fact) is int:
        return f"{fact:,}"
    return visible(fact)


def as_html(facts: Mapping[str, object]) -> str:
    """Return a table of facts. They are set as code, since notebooks typeset other text between dollar signs."""
    rows = []
    for name, fact in facts.items():
        rows.append(f"<tr><th>{html.escape(name)}</th><td><code>{html.escape(as_text(fact))}</code></td></tr>")
    return f"<table>{''.join(rows)}</table>"
