"""w2v completion"""

import click

COMPLETION_VARIABLE = "_W2V_COMPLETE"
PATH_NAMES = {
    "FILE",
    "[FILE]...",
    "[SENTENCE|FILE]...",
    "OUT",
    "IN",
    "MODEL",
    "MODEL...",
    "OLD",
    "NEW",
    "CORPUS",
    "FOLDER",
}


def complete_paths(command: click.Command) -> None:
    """Paths are plain strings to click, since they may be URLs or `-`. The shell should offer files for them."""
    for parameter in command.params:
        shown_as = parameter.metavar or str(parameter.name).upper()
        if parameter.type is click.STRING and shown_as in PATH_NAMES:
            parameter.type = click.Path(readable=False)
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            complete_paths(subcommand)


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a script that makes the Tab key complete w2v's commands.

    \b
    Example:
      eval "$(w2v completion bash)"
    """
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "w2v", COMPLETION_VARIABLE, f"{shell}_source")
