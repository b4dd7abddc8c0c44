"""What holds for the flags of every command."""

import click
import pytest

from w2v.cli import cli, options
from w2v.settings import CLASSIFIER, WORD_MODELS
from w2v.workflows import output_formats


def commands_of(group):
    for command in group.commands.values():
        yield command
        if isinstance(command, click.Group):
            yield from commands_of(command)


def test_every_flag_has_a_sentence_of_help():
    unexplained = []
    for command in commands_of(cli):
        for option in command.params:
            if not isinstance(option, click.Option):
                continue
            sentence = (option.help or "").partition("[default:")[0].strip()
            if not sentence.endswith("."):
                unexplained.append(f"{command.name} {option.opts[0]}")
    assert unexplained == []


@pytest.mark.parametrize(
    ("command", "settings"),
    [
        (cli.commands["train"], WORD_MODELS),
        (cli.commands["tune"], WORD_MODELS),
        (cli.commands["classify"].commands["train"], CLASSIFIER),
    ],
)
def test_every_declared_flag_is_offered(command, settings):
    offered = {option.opts[0]: option.name for option in command.params}
    for name, setting in settings.items():
        if setting.flag:
            assert offered[setting.flag] == name


def test_the_choices_are_the_librarys():
    """The command lists them itself, since importing the library would slow `--help`."""
    assert options.OUTPUT_FORMATS == output_formats.FORMATS


def test_the_list_of_commands_has_each_first_sentence_whole(run):
    listed = " ".join(run("--help").split())
    for name, command in cli.commands.items():
        first_words = " ".join(command.help.split()).partition(".")[0].partition("?")[0]
        assert f"{name} {first_words}" in listed


@pytest.mark.parametrize("name", ["train", "tune", "update", "encode"])
def test_a_long_help_lists_every_option_once_in_sections(run, name):
    lines = run(name, "--help").splitlines()
    assert "Preparing raw text:" in lines
    flags = [line.split()[0].rstrip(",") for line in lines if line.startswith("  -")]
    for option in cli.commands[name].params:
        if isinstance(option, click.Option):
            assert flags.count(option.opts[0]) == 1
