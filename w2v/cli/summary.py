"""The summary of a run that the training commands print for other programs."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import click

from w2v.cli.paths import STANDARD_STREAM
from w2v.cli.printing import print_json

if TYPE_CHECKING:
    from w2v.progress import EpochRecord

SECONDS_DECIMALS = 3

summary_option = click.option(
    "--json", "as_json", is_flag=True, help="When done, print a summary of the run as JSON on standard output."
)


def check_stdout_is_free(as_json: bool, output: str) -> None:
    """Fail now if both the summary and the model would go to standard output."""
    if as_json and output == STANDARD_STREAM:
        raise click.UsageError("--json prints to standard output, and so does -o -; name a file for the model")


def print_summary(
    model: str,
    *,
    settings: Mapping[str, object],
    sizes: Mapping[str, int],
    history: Sequence["EpochRecord"],
    seconds: float,
    files: Mapping[str, str | None],
    more: Mapping[str, object],
) -> None:
    """Print one line of JSON about a finished run.

    Parameters
    ----------
    model : str
        The model's name.
    settings : mapping
        Its settings, under the names that Python takes them by.
    sizes : mapping
        Counts of what was read and learnt.
    history : sequence of EpochRecord
        The model's record of each epoch, whose last gives the losses.
    seconds : float
        The time of the whole command.
    files : mapping
        The path of each file that was written, by its role, such as "output". Those that are None are left out.
    more : mapping
        The fields that only this command has.
    """
    loss = None
    validation_loss = None
    if history:
        loss = history[-1]["loss"]
        validation_loss = history[-1].get("validation_loss")
    print_json(
        {
            "model": model,
            **more,
            "settings": settings,
            "sizes": sizes,
            "seconds": round(seconds, SECONDS_DECIMALS),
            "loss": loss,
            "validation_loss": validation_loss,
            "history": history,
            "files": {role: _describe_file(path) for role, path in files.items() if path},
        }
    )


def _describe_file(path: str) -> dict[str, object]:
    return {"path": path, "bytes": os.path.getsize(os.path.expanduser(path))}
