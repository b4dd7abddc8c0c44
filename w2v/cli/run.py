"""w2v run"""

import os
import shutil
import signal
import sys
from typing import NoReturn

import click

STATUS_NOT_FOUND = 127  # as in a shell


def _become(arguments: list[str]) -> NoReturn:
    """Run a program in place of this one, so that signals, the terminal and the exit status are its own."""
    if sys.platform == "win32":  # where `exec` would return to the shell at once
        import subprocess

        signal.signal(signal.SIGINT, lambda *_: None)  # the program gets Ctrl-C too, and decides
        sys.exit(subprocess.call(arguments))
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
    if shutil.which(command[0]) is None:
        if not command[0].endswith(".py"):
            error = click.ClickException(f"{command[0]}: no such program; an example is w2v run python train.py")
            error.exit_code = STATUS_NOT_FOUND  # type: ignore[misc]
            raise error
        arguments.insert(0, sys.executable)
    pass_to_children(kept, quiet)
    _become(arguments)
