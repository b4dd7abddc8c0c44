"""w2v run"""

import os
import shutil
import signal
import sys
from typing import NoReturn

import click

from w2v.cli.signals import STOPPING_SIGNALS

STATUS_NOT_FOUND = 127  # as in a shell


def _run_on_windows(arguments: list[str]) -> NoReturn:
    """Wait for a program and leave with its status, since `exec` would return to the shell at once."""
    import subprocess

    for stopping_signal in STOPPING_SIGNALS:
        signal.signal(stopping_signal, lambda *_: None)  # the program gets Ctrl-C too, and decides
    # Windows would look beside this Python before it looks on the PATH, and would not find a .bat or .cmd file.
    program = shutil.which(arguments[0]) or arguments[0]
    status = subprocess.call([program, *arguments[1:]])
    if status >= 2**31:  # as after a crash; `exit` takes the same 32 bits only as a negative number
        status -= 2**32
    sys.exit(status)


def _is_script(name: str) -> bool:
    """True for a Python file that the system cannot start by itself, as Windows never can."""
    if not name.lower().endswith(".py"):
        return False
    return sys.platform == "win32" or shutil.which(name) is None


def _become(arguments: list[str]) -> NoReturn:
    """Run a program in place of this one, so that signals, the terminal and the exit status are its own."""
    if sys.platform == "win32":
        _run_on_windows(arguments)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp(arguments[0], arguments)


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--keep",
    metavar="NAME",
    multiple=True,
    help="Leave alone a class such as Word2Vec, a package that needs gensim's own classes, or gensim or fasttext.",
)
@click.option("-q", "--quiet", is_flag=True, help="Do not say what was replaced.")
@click.argument("command", metavar="COMMAND...", nargs=-1, required=True)
def run(keep: tuple[str, ...], quiet: bool, command: tuple[str, ...]) -> None:
    """Run a program that imports gensim or fasttext on w2v, unchanged: w2v run python train.py"""
    from w2v.patching.environment import pass_to_children
    from w2v.patching.replaced import Kept

    kept = Kept(keep)
    kept.check()
    arguments = list(command)
    if _is_script(command[0]):
        arguments.insert(0, sys.executable)
    elif shutil.which(command[0]) is None:
        error = click.ClickException(f"{command[0]}: no such program; an example is w2v run python train.py")
        error.exit_code = STATUS_NOT_FOUND  # type: ignore[misc]
        raise error
    pass_to_children(kept, quiet)
    _become(arguments)
