"""Errors whose advice fits the caller: flags at a command line, and arguments in Python."""

from collections.abc import Callable
from typing import NamedTuple

from w2v.files import FormatError


class Remedy(NamedTuple):
    """An option that would solve a problem.

    Attributes
    ----------
    purpose
        The start of the advice, such as "if quotes are just text in this file".
    option
        The name of the Python argument, which is also the name of the command's parameter.
    value
        What to set it to, or None if only the user knows.
    """

    purpose: str
    option: str
    value: str | bool | None = None


AS_PLAIN_TEXT = Remedy("to read each line as one text", "input_format", "text")
ANOTHER_FORMAT = Remedy("if the file has another format", "input_format")
ANOTHER_ENCODING = Remedy(
    "if the whole file has another encoding, such as cp1252 from Windows in Western Europe", "encoding"
)


def as_argument(remedy: Remedy) -> str:
    """Spell a remedy as a Python keyword argument."""
    value = "..." if remedy.value is None else repr(remedy.value)
    return f"{remedy.option}={value}"


class RecordError(FormatError):
    """Input cannot be read as it is, or could be read in more than one way.

    Parameters
    ----------
    problem
        Where the problem is and what it is. It names no flag or argument.
    *remedies
        The options that could solve it. The message names them as Python arguments; a command calls `advising`.
    """

    def __init__(self, problem: str, *remedies: Remedy) -> None:
        self.problem = problem
        self.remedies = remedies
        super().__init__(self.advising(as_argument))

    def advising(self, spell: Callable[[Remedy], str | None]) -> str:
        """Return the message with each remedy as `spell` writes it, less those for which it returns None."""
        parts = [self.problem]
        for remedy in self.remedies:
            spelling = spell(remedy)
            if spelling:
                parts.append(f"{remedy.purpose}, pass {spelling}")
        return "; ".join(parts)
