"""Options, checks and printing that commands share."""

import logging
import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from w2v.records import Reading, Remedy

FORMATS = ("text", "binary", "glove", "w2v", "fasttext", "paths")


def _known_encoding(_context: click.Context, _option: click.Parameter, name: str) -> str:
    try:
        " ".encode(name)
    except LookupError:
        raise click.BadParameter(f"{name!r} is not a text encoding; try utf-8, utf-16 or cp1252") from None
    return name


output_option = click.option("-o", "--output", required=True, metavar="OUT", help="The file to write, or - for stdout.")
format_option = click.option(
    "--format",
    "file_format",
    type=click.Choice(FORMATS),
    help="By default w2v (the whole model) for .w2v, binary for .bin, fasttext for .ftz, and otherwise text.",
)
encoding_option = click.option("--encoding", default="utf-8", callback=_known_encoding, help="Of the input.")


def _silence(_context: click.Context, _option: click.Parameter, quiet: bool) -> bool:
    logging.getLogger("w2v.text.advice").disabled = quiet
    return quiet


quiet_option = click.option("-q", "--quiet", is_flag=True, callback=_silence, help="Print only warnings and errors.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def options(*decorators: Any) -> Any:
    """Several options as one decorator."""
    return lambda command: reduce(lambda inner, decorator: decorator(inner), reversed(decorators), command)


def _set_budget(_context: click.Context, _option: click.Parameter, megabytes: int | None) -> None:
    if megabytes:
        os.environ["W2V_MEMORY_MB"] = str(megabytes)


memory_option = click.option(
    "--memory",
    type=click.IntRange(min=1),
    metavar="MB",
    callback=_set_budget,
    expose_value=False,
    help="Past this, the encoded corpus goes to a temporary file.  [default: 256]",
)


def off_switch(flag: str, name: str, **settings: Any) -> Any:
    """Declare a flag that sets a parameter to False, which otherwise is True.

    click's own way, `flag_value=False` with `default=True`, is always on in its versions 8.3.0 to 8.3.2.
    """
    return click.option(flag, name, is_flag=True, callback=lambda _context, _option, given: not given, **settings)


def _delimiter(_context: click.Context, _option: click.Parameter, typed: str | None) -> str | None:
    return "\t" if typed in ("tab", "\\t") else typed


def table_flags(delimiter_flag: str = "--delimiter") -> Any:
    """Declare the flags that say how to read records. Their parameters are those that TABLE names."""
    return options(
        click.option(
            "--input-format",
            type=click.Choice(["text", "csv", "tsv", "jsonl", "parquet", "arrow"]),
            help="By default the suffix or the content says.",
        ),
        click.option("--text-column", metavar="NAME|N", help="Of a table or JSON Lines, from 1.  [default: text]"),
        click.option(
            delimiter_flag, "delimiter", callback=_delimiter, help="Between a table's cells.  [default: , ; tab or |]"
        ),
        click.option("--header/--no-header", default=None, help="Whether a row of the table names its columns."),
        click.option("--quotes/--no-quotes", "quoted", default=None, help="Whether quotes enclose cells or are text."),
    )


TABLE = ("input_format", "text_column", "delimiter", "header", "quoted")
table_options = table_flags()
record_options = options(
    table_options,
    click.option(
        "--documents", type=click.Choice(["line", "paragraph", "file"]), default="line", help="Of a text file."
    ),
    encoding_option,
)
label_column_option = click.option(
    "--label-column", metavar="NAME|N", help="Of a table or JSON Lines, from 1.  [default: label]"
)
oversight_options = options(
    click.option("--validation", metavar="FILE", help="Report the loss on this held-out data after each epoch."),
    click.option("--patience", type=int, help="Stop after this many epochs without a lower one, and keep the best."),
    click.option("--checkpoint", metavar="FILE", help="Save the run here now and then."),
    click.option("--resume", is_flag=True, help="Go on from --checkpoint, if it exists."),
    click.option("--reproducible", is_flag=True, help="The same bytes each time, on many threads too."),
)


class Group(click.Group):
    """A group whose commands' errors about their input advise only flags that the running command has."""

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except ValueError as error:
            from w2v.records import RecordError

            if not isinstance(error, RecordError) or context.invoked_subcommand is None:
                raise
            command = self.commands[context.invoked_subcommand]
            raise click.ClickException(error.advising(partial(_as_flag, command))) from None


def _as_flag(command: click.Command, remedy: "Remedy") -> str | None:
    """Spell a remedy as the command's flag, or return None if it has none for it."""
    for option in command.params:
        if isinstance(option, click.Option) and option.name == remedy.option:
            if remedy.value is False and option.secondary_opts:
                return option.secondary_opts[0]
            flag = max(option.opts, key=len)
            return f"{flag} {remedy.value}" if isinstance(remedy.value, str) else flag
    return None


def flag_names() -> dict[str, str]:
    """The current command's flag for each parameter."""
    return {option.name or "": max(option.opts, key=len) for option in click.get_current_context().command.params}


def given_flags(names: Iterable[str]) -> list[str]:
    """Those that the user typed."""
    context = click.get_current_context()
    return [name for name in names if context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE]


def refuse_flags(names: Iterable[str], purpose: str) -> None:
    """Fail if the user typed one of these flags, which has nothing to act on."""
    given = given_flags(names)
    if given:
        raise click.UsageError(f"{flag_names()[given[0]]} {purpose}, but there is none")


def take_flags(flags: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Remove these parameters from the flags, and return those that have a value."""
    taken = {name: flags.pop(name) for name in names}
    return {name: value for name, value in taken.items() if value is not None}


def reading_of(flags: dict[str, Any]) -> "Reading":
    """Take `record_options` out of the flags, for a command that answers each record."""
    from w2v.records import Reading

    return Reading(line_ends="auto", **take_flags(flags, [*TABLE, "documents", "encoding"]))


def note_terminal_input() -> None:
    """Say why a command that reads standard input seems to hang."""
    if sys.stdin.isatty():
        click.echo("Reading standard input; end it with Ctrl-D.", err=True)


def text_batches(paths: Iterable[str], reading: "Reading") -> Iterator[list[str]]:
    """Yield the text of every record of these files and folders, in batches of what has arrived."""
    from w2v.records import list_files, read_records

    for path in list_files(paths):
        if path == "-":
            note_terminal_input()
        for batch in read_records(path, reading):
            yield batch.texts


def mapping(path: str) -> str | None:
    """The `mmap` argument for a command that only reads a model."""
    from w2v.files import is_plain_file

    return "r" if is_plain_file(path) else None


def open_vectors(path: str) -> Any:
    from w2v.vectors.loading import load_vectors

    return load_vectors(path, mapping(path))


def has_key(wv: Any, typed: str) -> bool:
    """Return whether what a user typed names a key of these vectors."""
    from w2v.vectors.spelling import typed_key

    return bool(wv.has_index_for(typed_key(wv, typed)))


def read_keys(wv: Any, path: str, reading: "Reading") -> list[Any]:
    """Return the keys that a file lists, one on each line or in a column."""
    from w2v.records import lists
    from w2v.vectors.spelling import typed_key

    keys = [typed_key(wv, key) for key in lists.read_keys(path, reading, partial(has_key, wv))]
    if keys and not any(map(wv.has_index_for, keys)):
        raise click.ClickException(
            f"no line of {path} is a word of the model, such as {keys[0]!r:.60}; put one on each line"
        )
    return keys


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], err: bool = False) -> None:
    """Numbers go to the right of their columns. Control characters in text are shown as escapes."""

    from w2v.text.words import visible

    def show(cell: Any) -> str:
        if isinstance(cell, float):
            return f"{cell:.3f}" if cell == cell else "-"
        return f"{cell:,}" if type(cell) is int else visible(cell)

    def width(text: str) -> int:
        if text.isascii():
            return len(text)
        return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)

    rows = list(rows)
    lines = [list(map(show, row)) for row in [header, *rows]]
    widths = [max(map(width, column)) for column in zip(*lines, strict=True)]
    numeric = [any(isinstance(row[i], int | float) for row in rows) for i in range(len(header))]
    for line in lines:
        gaps = [" " * (room - width(cell)) for cell, room in zip(line, widths, strict=True)]
        cells = (gap + cell if right else cell + gap for cell, gap, right in zip(line, gaps, numeric, strict=True))
        click.echo("  ".join(cells).rstrip(), err=err)


def print_json(value: Any) -> None:
    """One line. JSON has no NaN, so that is null."""
    import json

    plain = json.loads(json.dumps(value, default=str), parse_constant=lambda _: None)
    line = json.dumps(plain, ensure_ascii=False)
    click.echo(line.encode(errors="backslashreplace").decode())  # which writes a lone surrogate as JSON does


def check_output(output: str, inputs: Iterable[str | None]) -> Any:
    """Fail now if the output cannot or must not be written. Returns what to write to."""
    from w2v.files import check_writable

    if output == "-":
        return sys.stdout.buffer
    target = os.path.expanduser(output)
    for path in map(os.path.expanduser, filter(None, inputs)):
        if path == "-":
            same = (
                os.path.isfile(target) and sys.stdin is sys.__stdin__ and os.path.samestat(os.fstat(0), os.stat(target))
            )
        else:
            same = os.path.samefile(path, target) if os.path.isfile(target) and os.path.exists(path) else False
        if same or (not os.path.exists(target) and os.path.realpath(path) == os.path.realpath(target)):
            raise click.UsageError(f"{output} is also an input or the checkpoint; choose another output")
    check_writable(output)
    return output


@contextmanager
def naming_flags() -> Iterator[None]:
    """Report a bad setting under the name of its flag."""
    from w2v.settings import SettingError

    try:
        yield
    except SettingError as error:
        raise click.UsageError(f"{flag_names().get(error.name, error.name)} {error.problem}") from None


def require_text(corpus: Any, paths: Iterable[str]) -> Any:
    if not len(corpus.tokens):
        raise click.ClickException(f"the corpus is empty: there are no words in {', '.join(paths)}")
    return corpus
