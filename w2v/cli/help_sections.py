"""Help in sections, for the lists of commands and options that are too long to read as one."""

from collections.abc import Mapping, Sequence

import click

SECTION_STARTS = {
    "--analogies": "The tests to score on",
    "--model": "The model",
    "--dim": "Training",
    "--min-count": "Vocabulary and subwords",
    "--dm": "Settings of the other models",
    "--p": "Graphs",
    "--phrases": "Phrases",
    "--weights": "Starting, watching and resuming a run",
    "--by": "Logs of orders or visits",
    "--prepare": "Preparing raw text",
    "--input-format": "Reading the input",
    "--json": "What is printed",
    "--quiet": "What is printed",
}
"""The title of the section that each of these flags starts. The options that follow it belong there too."""
LONGEST_SUMMARY = 200
"""A command's first sentence is wrapped, where click would cut it off at the end of the line."""


def in_sections(options: Sequence[click.Option]) -> dict[str, list[click.Option]]:
    """Return a command's options under their titles, in the order of their declaration."""
    sections: dict[str, list[click.Option]] = {}
    title = "Options"
    for option in options:
        title = SECTION_STARTS.get(option.opts[-1], title)
        sections.setdefault(title, []).append(option)
    return sections


class LongCommand(click.Command):
    """A command that has so many options that its help lists them in sections."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        for title, section in in_sections(options).items():
            rows = [option.get_help_record(ctx) for option in section]
            with formatter.section(title):
                formatter.write_dl([row for row in rows if row is not None])


class WholeSummaries(click.Group):
    """A group that lists each of its commands with all of its first sentence."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_commands({"Commands": [self.commands[name] for name in self.list_commands(ctx)]}, formatter)


def write_commands(sections: Mapping[str, Sequence[click.Command]], formatter: click.HelpFormatter) -> None:
    """List commands under their titles, each with its first sentence."""
    for title, commands in sections.items():
        rows = [(str(command.name), command.get_short_help_str(LONGEST_SUMMARY)) for command in commands]
        with formatter.section(title):
            formatter.write_dl(rows)
