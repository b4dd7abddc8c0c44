"""The `w2v` command. Each subcommand imports the library only when it runs."""

import atexit
import gc
import io
import logging
import os
import signal
import struct
import sys
from typing import NoReturn

import click

from w2v import __version__, windows
from w2v.cli import signals
from w2v.cli.classify import classify
from w2v.cli.comparing import change, interval
from w2v.cli.completion import COMPLETION_VARIABLE, complete_paths, completion
from w2v.cli.convert import convert, export, info
from w2v.cli.demo import demo
from w2v.cli.download import download
from w2v.cli.embed import embed
from w2v.cli.fasttext import fasttext
from w2v.cli.given import Group
from w2v.cli.graph_flags import split_edges
from w2v.cli.help_sections import write_commands
from w2v.cli.neighbours import analogy, index, similar
from w2v.cli.phrases import phrases
from w2v.cli.plot import plot
from w2v.cli.preparing import encode, prepare
from w2v.cli.quantize import quantize
from w2v.cli.recommend import recommend, update
from w2v.cli.run import run
from w2v.cli.scoring import align, evaluate, tune
from w2v.cli.train import train
from w2v.cli.word2vec import word2vec

OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Commands(Group):
    """Lists the commands by job, makes click's versions agree, and keeps our errors from its own handling."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """A group that is called alone prints its help, which click 8.2 and later take for an error."""
        name, command, rest = super().resolve_command(ctx, args)
        if isinstance(command, click.Group) and not rest and not ctx.resilient_parsing:
            rest = ["--help"]
        return name, command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_commands(COMMANDS, formatter)

    def invoke(self, ctx: click.Context) -> object:
        try:
            status = super().invoke(ctx)
        except EOFError as error:  # click would take a file that ends too soon for Ctrl-D at a prompt
            raise click.ClickException(str(error) or "the input ends too soon") from error
        sys.stdout.flush()  # here a closed pipe or a full disk is still reported properly
        return status


COMMANDS: dict[str, list[click.Command]] = {
    "Train vectors": [demo, train, update, tune],
    "Prepare the data": [prepare, phrases, encode, split_edges],
    "Use vectors": [similar, analogy, embed, recommend, plot, evaluate, align, index],
    "Test what the vectors say": [change, interval],
    "Classify texts": [classify],
    "Work with files of vectors and models": [info, download, convert, export, quantize],
    "Take the place of another program": [run, fasttext, word2vec],
    "Set up the shell": [completion],
}
"""The commands under the titles that `w2v --help` gives them."""


@click.group(
    cls=_Commands,
    commands=[command for section in COMMANDS.values() for command in section],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110},
)
@click.version_option(__version__, prog_name="w2v")
@click.pass_context
def cli(context: click.Context) -> None:
    """Train, query and convert word vectors and text classifiers.

    \b
    To train on a text and look up a word:
      w2v train novel.txt -o novel.w2v
      w2v similar novel.w2v house

    `w2v COMMAND --help` explains a command and its options.
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())
    elif context.invoked_subcommand != "run":  # whose program would inherit these
        # OpenBLAS's idle threads would otherwise spin on the cores that the scanner needs.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
        signals.stop_promptly()


def _exit(status: int | str | None) -> NoReturn:
    """An MPI rank that fails takes the others with it, which would otherwise wait for it for ever."""
    mpi = sys.modules.get("mpi4py.MPI")
    if status and mpi is not None and mpi.COMM_WORLD.size > 1:
        mpi.COMM_WORLD.Abort(status)
    sys.exit(status)


def _flush_or_discard_output() -> None:
    """Python would try again on leaving to write what it could not, and print a second error."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _replace_closed_streams() -> None:
    """A service may start a program without some of its standard streams, which Python then sets to None."""
    if sys.stdin is None:
        sys.stdin = open(os.devnull)  # noqa: SIM115
    if sys.stdout is None:
        sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115


def _write_as_on_other_systems() -> None:
    """Windows gives pipes and files a code page that lacks most letters, and that w2v itself would not read."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors, newline="\n")


def _fail(message: object, status: int = 1) -> NoReturn:
    _flush_or_discard_output()
    lines = [line.strip() for line in str(message).splitlines()]  # spaces within a line may belong to a key or a path
    one_line = " ".join(filter(None, lines))
    click.echo(f"w2v: error: {one_line}", err=True)
    _exit(status)


def main() -> None:
    """Run the command on `sys.argv`, and leave the process with its status. An error is printed as one line."""
    # Importing makes many lasting objects and no garbage, and what is left at the end goes with the process.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    _replace_closed_streams()
    if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ:
        _write_as_on_other_systems()
    logging.basicConfig(format="w2v: warning: %(message)s", level=logging.WARNING)
    if COMPLETION_VARIABLE in os.environ:
        complete_paths(cli)
    try:
        # On Windows click would take every argument for a pattern of files, even a word such as `*` or `%PATH%`.
        sys.exit(cli(prog_name="w2v", standalone_mode=False, windows_expand_args=False))
    except SystemExit as stop:
        _exit(stop.code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _exit(signals.exit_status(signal.SIGINT))
    except (OverflowError, struct.error) as error:
        _fail(f"a number is too large ({error})")
    except OSError as error:
        if sys.platform == "win32" and windows.is_broken_pipe(error):  # elsewhere click ends as quietly
            _flush_or_discard_output()
            _exit(1)
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error)
    except (ValueError, FloatingPointError, MemoryError, ImportError, NotImplementedError) as error:
        _fail(str(error) or type(error).__name__)
