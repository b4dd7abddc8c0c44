"""Which flags the user gave, and the library's errors in terms of flags."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

import click

from w2v.settings import SettingError

if TYPE_CHECKING:
    from w2v.records import Remedy


def _long_flag(option: click.Parameter) -> str:
    return max(option.opts, key=len)


def _option_named(command: click.Command, name: str) -> click.Option | None:
    for option in command.params:
        if isinstance(option, click.Option) and option.name == name:
            return option
    return None


def flag_of(name: str) -> str:
    """Return the running command's flag for a parameter, or the name itself if it has none."""
    option = _option_named(click.get_current_context().command, name)
    return name if option is None else _long_flag(option)


def given_flags(names: Iterable[str]) -> list[str]:
    """Return those of the running command's parameters whose flags the user typed."""
    context = click.get_current_context()
    return [name for name in names if context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE]


def refuse_flags(names: Iterable[str], purpose: str) -> None:
    """Fail if the user typed one of these flags, which has nothing to act on."""
    given = given_flags(names)
    if given:
        raise click.UsageError(f"{flag_of(given[0])} {purpose}, but there is none")


def _remedy_as_flag(command: click.Command, remedy: "Remedy") -> str | None:
    """Spell a remedy as the command's flag, or return None if it has none for it."""
    option = _option_named(command, remedy.option)
    if option is None:
        return None
    if remedy.value is False and option.secondary_opts:
        return option.secondary_opts[0]
    if isinstance(remedy.value, str):
        return f"{_long_flag(option)} {remedy.value}"
    return _long_flag(option)


def _in_terms_of_flags(error: ValueError, command: click.Command) -> click.ClickException | None:
    """Return the error as a user of this command should read it, or None if it names no setting or option."""
    from w2v.records import RecordError

    if isinstance(error, RecordError):
        return click.ClickException(error.advising(partial(_remedy_as_flag, command)))
    if isinstance(error, SettingError):
        option = _option_named(command, error.name)
        if option is not None:
            return click.UsageError(f"{_long_flag(option)} {error.problem}")
    return None


class Group(click.Group):
    """A group whose commands' errors name their flags, where the library names its own parameters."""

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except ValueError as error:
            if ctx.invoked_subcommand is None:
                raise
            reworded = _in_terms_of_flags(error, self.commands[ctx.invoked_subcommand])
            if reworded is None:
                raise
            raise reworded from None
