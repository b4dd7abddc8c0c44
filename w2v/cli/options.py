"""The flags that several commands have.

A group of flags reaches its command as one parameter: `reading_options` as `reading`, a `Reading`, for example.
"""

from collections.abc import Callable, Collection, Mapping
from contextlib import nullcontext
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypedDict

import click

from w2v.cli.given import given_flags
from w2v.settings import STOPPING, Choice, Setting

if TYPE_CHECKING:
    from w2v.records import Reading

Command: TypeAlias = Callable[..., object]
Decorator: TypeAlias = Callable[[Command], Command]
Arguments: TypeAlias = dict[str, Any]
"""The values of flags of all types, which are passed on to the library by name."""

OUTPUT_FORMATS = ("text", "binary", "glove", "w2v", "fasttext", "paths")
INPUT_FORMATS = ("text", "csv", "tsv", "jsonl", "parquet", "arrow")
DOCUMENT_UNITS = ("line", "paragraph", "file")
POSITIVE = click.IntRange(min=1)


def combined(*decorators: Decorator) -> Decorator:
    """Return several options as one decorator."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def gathered(parameter: str, names: Collection[str], build: Command) -> Decorator:
    """Return a decorator that hands a command one parameter in the place of several flags.

    Parameters
    ----------
    parameter : str
        The parameter that the command gets.
    names : collection of str
        The flags' own parameters.
    build : callable
        Gets the values of those that the user gave, by name, and returns the value of `parameter`.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathering(**parameters: object) -> object:
            values = {name: parameters.pop(name) for name in names}
            parameters[parameter] = build(**{name: values[name] for name in given_flags(names)})
            return command(**parameters)

        return gathering

    return decorate


def off_switch(flag: str, name: str, help: str) -> Decorator:
    """Declare a flag that sets a parameter to False, which otherwise is True.

    click's own way, `flag_value=False` with `default=True`, is always on in its versions 8.3.0 to 8.3.2.
    """
    return click.option(flag, name, is_flag=True, callback=lambda _context, _option, given: not given, help=help)


def _zero_if_given(_context: click.Context, _option: click.Parameter, given: bool) -> int:
    return 0 if given else 1


def _parse_window(context: click.Context, option: click.Parameter, typed: str | None) -> int | str | None:
    if typed is None or typed == "all":
        return typed
    integer: click.ParamType = click.INT
    return int(integer.convert(typed, option, context))


def setting_option(setting: Setting, show_default: bool = True) -> Decorator:
    """Declare the flag of one setting. The library checks its range."""
    help = setting.flag_help or setting.help
    default = setting.default if show_default else None
    if setting.type is bool and setting.default:
        return click.option(setting.flag, setting.name, is_flag=True, callback=_zero_if_given, help=help)
    if setting.type is bool:
        return click.option(setting.flag, setting.name, is_flag=True, help=help)
    if setting.name == "window":
        return click.option(setting.flag, setting.name, metavar="N|all", callback=_parse_window, help=help)
    kind = click.Choice(setting.values.words) if isinstance(setting.values, Choice) else setting.type
    return click.option(setting.flag, setting.name, type=kind, default=default, help=help)


def setting_options(
    settings: Mapping[str, Setting], show_defaults: bool = True, others: Collection[str] = ()
) -> Decorator:
    """Declare the flags of a table of settings. The command gets those that the user gave, as the dict `settings`.

    `others` names parameters of the command's own flags, which join them there.
    """
    flagged = {name: setting for name, setting in settings.items() if setting.flag}
    flags = [setting_option(setting, show_defaults) for setting in flagged.values()]
    return combined(*flags, gathered("settings", [*others, *flagged], dict))


def quiet_option(command: Command) -> Command:
    """Declare --quiet, which also keeps the library from advising. The command gets `quiet`."""

    @wraps(command)
    def heeding_quiet(quiet: bool, **parameters: object) -> object:
        from w2v.text.advice import without_advice

        with without_advice() if quiet else nullcontext():
            return command(quiet=quiet, **parameters)

    return click.option("-q", "--quiet", is_flag=True, help="Print only warnings and errors.")(heeding_quiet)


def memory_option(command: Command) -> Command:
    """Declare --memory, and run the command within that budget."""

    @wraps(command)
    def within_budget(memory: int | None, **parameters: object) -> object:
        from w2v.corpus.memory import memory_limit

        with memory_limit(memory):
            return command(**parameters)

    help = "The memory for the encoded corpus; a larger one goes to disk.  [default: W2V_MEMORY_MB, or 256]"
    return click.option("--memory", type=POSITIVE, metavar="MB", help=help)(within_budget)


class Search(NamedTuple):
    """The flags that say which words or documents may be answers, and how to find and print them."""

    topn: int = 10
    only: str | None = None
    exclude: str | None = None
    first: int | None = None
    index_file: str | None = None
    as_json: bool = False


class RunFlags(TypedDict, total=False):
    """The flags of `run_options` that the user gave. The model that is passed them makes its `RunOptions`."""

    validation: str
    patience: int
    checkpoint: str
    resume: bool


run_options = combined(
    click.option("--validation", metavar="FILE", help="Report the loss on this held-out data after each epoch."),
    setting_option(STOPPING["patience"]),
    click.option("--checkpoint", metavar="FILE", help="Save the run to this file now and then, for --resume."),
    click.option("--resume", is_flag=True, help="Go on from --checkpoint, if it exists."),
    gathered("run", ("validation", "patience", "checkpoint", "resume"), RunFlags),
)


def _check_encoding(_context: click.Context, _option: click.Parameter, name: str) -> str:
    try:
        " ".encode(name)
    except LookupError:
        raise click.BadParameter(f"{name!r} is not a text encoding; try utf-8, utf-16 or cp1252") from None
    return name


def _parse_delimiter(_context: click.Context, _option: click.Parameter, typed: str | None) -> str | None:
    return "\t" if typed in ("tab", "\\t") else typed


model_argument = click.argument("source", metavar="MODEL")
output_option = click.option("-o", "--output", required=True, metavar="OUT", help="The file to write, or - for stdout.")
format_option = click.option(
    "--format",
    "file_format",
    type=click.Choice(OUTPUT_FORMATS),
    help="The format of OUT. By default its suffix decides: w2v (the whole model) for .w2v, binary for .bin, "
    "fasttext for .ftz, and otherwise text.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
ranking_options = combined(
    click.option("-k", default=1, help="The labels to give each text; -1 is all."),
    click.option("--threshold", default=0.0, help="Leave out labels with a lower probability."),
)
encoding_option = click.option(
    "--encoding", default="utf-8", callback=_check_encoding, help="The text encoding of the input."
)
label_column_option = click.option(
    "--label-column", metavar="NAME|N", help="The column or field of labels, counted from 1.  [default: label]"
)
label_options = combined(
    click.option(
        "--label-separator", metavar="TEXT", help="The text that stands between the label and the rest of each line."
    ),
    label_column_option,
    click.option("--split-labels", metavar="TEXT", help="What stands between the labels of a text that has several."),
)
LABEL_PLACES = ("label_separator", "label_column", "split_labels")
"""The parameters of `label_options`."""
documents_option = click.option(
    "--documents", type=click.Choice(DOCUMENT_UNITS), default="line", help="What counts as a document in a text file."
)


class TableArguments(TypedDict, total=False):
    """The parameters of `table_flags`."""

    input_format: str | None
    text_column: str | int | None
    delimiter: str | None
    header: bool | None
    quoted: bool | None


TABLE = tuple(TableArguments.__annotations__)


def table_flags(delimiter_flag: str = "--delimiter") -> Decorator:
    """Declare the flags that say how to read a table, each as a parameter of its own."""
    return combined(
        click.option(
            "--input-format",
            type=click.Choice(INPUT_FORMATS),
            help="The kind of input. By default its suffix or its content says.",
        ),
        click.option(
            "--text-column", metavar="NAME|N", help="The column or field of text, counted from 1.  [default: text]"
        ),
        delimiter_options(delimiter_flag),
    )


def delimiter_options(delimiter_flag: str = "--delimiter") -> Decorator:
    """Declare the flags for a table's delimiter, header and quotes."""
    return combined(
        click.option(
            delimiter_flag,
            "delimiter",
            callback=_parse_delimiter,
            help="What stands between a table's cells.  [default: , ; tab or |]",
        ),
        click.option("--header/--no-header", default=None, help="Whether a row of the table names its columns."),
        click.option("--quotes/--no-quotes", "quoted", default=None, help="Whether quotes enclose cells or are text."),
    )


def table_arguments(reading: "Reading") -> TableArguments:
    """Return what the table flags say, for a function that takes them one by one."""
    return TableArguments(
        input_format=reading.input_format,
        text_column=reading.text_column,
        delimiter=reading.delimiter,
        header=reading.header,
        quoted=reading.quoted,
    )


def as_reading(**given: Any) -> "Reading":
    """Return the `Reading` that these flags describe."""
    from w2v.records import Reading

    return Reading(**given)


def _reading_of_records(**given: object) -> "Reading":
    return as_reading(line_ends="auto", **given)


def reading_options(delimiter_flag: str = "--delimiter", labels: bool = False) -> Decorator:
    """Declare the table flags and --encoding, with --label-column if asked. The command gets `reading`."""
    flags = [table_flags(delimiter_flag)]
    names = [*TABLE, "encoding"]
    if labels:
        flags.append(label_column_option)
        names.append("label_column")
    return combined(*flags, encoding_option, gathered("reading", names, as_reading))


record_options = combined(
    table_flags(),
    documents_option,
    encoding_option,
    gathered("reading", (*TABLE, "documents", "encoding"), _reading_of_records),
)
"""For a command that answers each record of its input. It gets `reading`."""
