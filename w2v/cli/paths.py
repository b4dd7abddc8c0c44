"""The files that commands are given to read and write."""

import glob
import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, BinaryIO, Literal

import click

if TYPE_CHECKING:
    from w2v.corpus.encoded import Corpus
    from w2v.records import Reading
    from w2v.vectors import KeyedVectors

STANDARD_STREAM = "-"
END_OF_INPUT = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"


def _matching_files(pattern: str) -> list[str]:
    """Return the sorted paths that * and ? stand for, or else the pattern. Brackets are parts of ordinary names."""
    if "*" not in pattern and "?" not in pattern:
        return [pattern]
    matches = glob.glob(os.path.expanduser(pattern).replace("[", "[[]"))
    return sorted(matches) or [pattern]


def with_wildcards_expanded(paths: Iterable[str]) -> tuple[str, ...]:
    """Do for a list of files what the shells of Windows leave to each program."""
    if sys.platform != "win32":
        return tuple(paths)
    return tuple(path for pattern in paths for path in _matching_files(pattern))


def expand_wildcards(_context: click.Context, _parameter: click.Parameter, paths: Iterable[str]) -> tuple[str, ...]:
    """Return `with_wildcards_expanded(paths)`. This is a callback for click."""
    return with_wildcards_expanded(paths)


def note_terminal_input() -> None:
    """Say why a command that reads standard input seems to hang."""
    if sys.stdin.isatty():
        click.echo(f"Reading standard input; end it with {END_OF_INPUT}.", err=True)


def text_batches(paths: Iterable[str], reading: "Reading") -> Iterator[list[str]]:
    """Yield the text of every record of these files and folders, in batches of what has arrived."""
    from w2v.records import list_files, read_records

    for path in list_files(paths):
        if path == STANDARD_STREAM:
            note_terminal_input()
        for batch in read_records(path, reading):
            yield batch.texts


def mapping(path: str) -> Literal["r"] | None:
    """Return the `mmap` argument for a command that only reads a model."""
    from w2v.files import is_plain_file
    from w2v.hub import fetched

    return "r" if is_plain_file(fetched(path)) else None


def open_vectors(path: str) -> "KeyedVectors":
    """Open the vectors of any model or file, for reading only."""
    from w2v.vectors.loading import load_vectors

    return load_vectors(path, mapping(path))


def has_key(wv: "KeyedVectors", typed: str) -> bool:
    """True if what a user typed names a key of these vectors."""
    from w2v.vectors.spelling import typed_key

    return wv.has_index_for(typed_key(wv, typed))


def require_text(corpus: "Corpus", paths: Iterable[str]) -> None:
    """Fail if the corpus that was read from these paths is empty."""
    if len(corpus.tokens) == 0:
        raise click.ClickException(f"the corpus is empty: there are no words in {', '.join(paths)}")


def _comparable(path: str) -> str:
    """The disks of macOS and Windows take names that differ only in case, or in how accents are stored, for one."""
    real_path = os.path.realpath(path)
    if sys.platform in ("darwin", "win32"):
        return unicodedata.normalize("NFC", real_path).casefold()
    return real_path


def _is_same_file(source: str, target: str) -> bool:
    """True if writing to `target` would replace `source`, which need not exist yet."""
    if not os.path.exists(target):
        return _comparable(source) == _comparable(target)
    if not os.path.isfile(target):
        return False
    if source == STANDARD_STREAM:
        return sys.stdin is sys.__stdin__ and os.path.samestat(os.fstat(0), os.stat(target))
    return os.path.exists(source) and os.path.samefile(source, target)


def check_token_output(output: str, inputs: Iterable[str | None]) -> str | BinaryIO:
    """Do what `check_output` does, for lines of tokens. Those are also a table of one column."""
    from w2v.formats.names import DELIMITED_SUFFIXES, refuse_misleading_name

    refuse_misleading_name(output, "lines of tokens", "end the name with .txt", DELIMITED_SUFFIXES)
    return check_output(output, inputs)


def check_native_output(output: str, inputs: Iterable[str | None]) -> str | BinaryIO:
    """Do what `check_output` does, for something that only w2v's own format can hold."""
    from w2v.formats.names import refuse_misleading_name

    refuse_misleading_name(output, "w2v's own format", "end the name with .w2v")
    return check_output(output, inputs)


def check_output(output: str, inputs: Iterable[str | None]) -> str | BinaryIO:
    """Fail now if the output cannot be written or is one of the inputs. Returns what to write to."""
    from w2v.files import check_writable

    if output == STANDARD_STREAM:
        return sys.stdout.buffer
    for path in inputs:
        if path and _is_same_file(os.path.expanduser(path), os.path.expanduser(output)):
            raise click.UsageError(f"{output} is also an input or the checkpoint; choose another output")
    check_writable(output)
    return output
