"""The `w2v` command. Each subcommand imports the library only when it runs."""

import logging
import os
import signal
import sys
from typing import NoReturn

import click

from w2v import __version__
from w2v.cli.convert import convert
from w2v.cli.demo import demo
from w2v.cli.phrases import phrases
from w2v.cli.train import train
from w2v.cli.word2vec import word2vec


@click.group(
    commands=[train, phrases, convert, word2vec, demo],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110},
)
@click.version_option(__version__, prog_name="w2v")
@click.pass_context
def cli(context: click.Context) -> None:
    """Train and convert word vectors."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def _fail(message: object, status: int = 1) -> NoReturn:
    click.echo(f"w2v: error: {' '.join(str(message).split())}", err=True)
    sys.exit(status)


def _stop(number: int, _frame: object) -> NoReturn:
    """Unwind, so that unfinished files are removed. Python may drop an exception raised here, so it is repeated."""
    signal.signal(signal.SIGALRM, lambda _, frame: _stop(number, frame))
    signal.alarm(2)
    sys.exit(128 + number)


def main() -> None:
    # OpenBLAS's idle threads would otherwise spin on the cores that the scanner needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    logging.basicConfig(format="w2v: warning: %(message)s", level=logging.WARNING)
    for number in signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    try:
        sys.exit(cli(prog_name="w2v", standalone_mode=False))
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error)
    except (ValueError, FloatingPointError, MemoryError, ImportError, NotImplementedError) as error:
        _fail(str(error) or type(error).__name__)
