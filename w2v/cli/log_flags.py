"""The flags that make a table a log of sessions, for every command that reads one."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import click

from w2v.cli import options, preparing
from w2v.cli.given import flag_of, refuse_flags

if TYPE_CHECKING:
    from w2v.corpus.protocol import Source
    from w2v.corpus.sessions import Sessions
    from w2v.records import Reading


class LogFlags(NamedTuple):
    """What the user said about the log and the items' features."""

    by: str | None = None
    item: str | None = None
    order: str | None = None
    gap: str | None = None
    day_first: bool | None = None
    before: str | None = None
    features: str | None = None
    feature_item: str | None = None
    tags: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    feature_encoding: str | None = None
    remember: bool = False

    @property
    def is_given(self) -> bool:
        """Whether any of the flags was."""
        return self != LogFlags()

    def with_dates_as(self, day_first: bool | None) -> "LogFlags":
        """Return these flags with the order of day and month that a model's log had, unless the user gave one."""
        if self.day_first is not None or not self.is_given:
            return self
        return self._replace(day_first=day_first)

    def without_features(self) -> "LogFlags":
        """Return only the flags that say how to read the sessions."""
        return LogFlags(self.by, self.item, self.order, self.gap, self.day_first)

    def open(self, paths: Sequence[str], reading: "Reading") -> "Sessions":
        """Read the log from these files and folders."""
        from w2v.corpus.sessions import Sessions

        if self.by is None or self.item is None:
            raise click.UsageError("a log needs --by and --item: the column of the users or orders, and of the items")
        sessions = Sessions(
            list(paths),
            by=self.by,
            item=self.item,
            order=self.order,
            gap=self.gap,
            day_first=self.day_first,
            remember=self.remember,
            **self._feature_arguments(paths, reading),
            **_file_arguments(reading),
        )
        if self.before is None:
            return sessions
        past, _ = sessions.split(self.before)
        return past

    def _feature_arguments(self, paths: Sequence[str], reading: "Reading") -> options.Arguments:
        from w2v.records.errors import RecordError, Remedy
        from w2v.records.logs import read_features

        if not self.tags and not self.words:
            if self.features or self.feature_item or self.feature_encoding:
                raise click.UsageError("name the columns of --features with --feature-tags or --feature-words")
            return {}
        item = self.feature_item or self.item
        assert item is not None
        if self.features is None:
            if item != self.item or self.feature_encoding:
                raise click.UsageError("--feature-item and --feature-encoding describe the file of --features")
            return {"tags": self.tags, "words": self.words}
        if item == self.item and [os.path.realpath(self.features)] == list(map(os.path.realpath, paths)):
            return {"tags": self.tags, "words": self.words}
        encoding = self.feature_encoding or reading.encoding
        try:
            features = read_features(self.features, item=item, tags=self.tags, words=self.words, encoding=encoding)
        except RecordError as error:
            own_remedies = {  # the flags that the error would name describe the log
                "encoding": Remedy("to name its encoding, such as cp1252", "feature_encoding"),
                "item": Remedy("to name its column of items", "feature_item"),
            }
            remedies = [own_remedies[remedy.option] for remedy in error.remedies if remedy.option in own_remedies]
            if remedies:
                raise RecordError(error.problem, *remedies) from None
            raise
        return {"features": features}


def _file_arguments(reading: "Reading") -> options.Arguments:
    return {
        "encoding": reading.encoding,
        "input_format": reading.input_format,
        "delimiter": reading.delimiter,
        "header": reading.header,
        "quoted": reading.quoted,
    }


_COLUMN_FLAGS = options.combined(
    click.option("--by", metavar="NAME|N", help="The column that groups rows into sessions: a user, visit or order."),
    click.option("--item", metavar="NAME|N", help="The column of items, such as products or pages."),
    click.option("--order", metavar="NAME|N", help="The column of times or numbers that puts the rows in order."),
    click.option("--gap", metavar="TIME", help="A longer pause, such as 30m, ends a session."),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024, if no date shows it."),
)
COLUMN_PARAMETERS = ("by", "item", "order", "gap", "day_first")

log_options = options.combined(_COLUMN_FLAGS, options.gathered("log", COLUMN_PARAMETERS, LogFlags))
"""For a command that only asks about a log. It gets `log`, a `LogFlags`."""

training_log_options = options.combined(
    _COLUMN_FLAGS,
    click.option("--before", metavar="TIME", help="Use only the log's rows before this, and keep the rest for a test."),
    click.option("--features", metavar="FILE", help="A table of the items' features.  [default: the log]"),
    click.option("--feature-item", metavar="NAME|N", help="The column of items in --features.  [default: as --item]"),
    click.option("--feature-encoding", metavar="NAME", help="The encoding of --features.  [default: as --encoding]"),
    click.option(
        "--feature-tags",
        "tags",
        metavar="NAME|N",
        multiple=True,
        help="A column of --features that holds tags, such as brands.",
    ),
    click.option(
        "--feature-words",
        "words",
        metavar="NAME|N",
        multiple=True,
        help="A column of --features that holds text, such as titles.",
    ),
    click.option(
        "--remember",
        is_flag=True,
        help="Keep real sessions in the model for later updates. Such a model must stay private.",
    ),
    options.gathered("log", LogFlags._fields, LogFlags),
)
"""For a command that learns from a log. It gets `log`, a `LogFlags`."""


def open_log(paths: Sequence[str], log: LogFlags, text: preparing.TextFlags) -> tuple["Sessions", list[str | None]]:
    """Return the log that a command's corpus is, and all the files that go into it."""
    from w2v.records import list_files

    for name in text.arguments:
        if name == "text_column" or name not in options.TABLE:
            raise click.UsageError(f"{flag_of(name)} is for text, and not for a log")
    refuse_flags(["prepare"], "is for text")
    files = list_files(paths)
    sessions = log.open(files, options.as_reading(encoding=text.encoding, **text.arguments))
    return sessions, [*files, log.features]


def open_corpus(
    paths: tuple[str, ...], log: LogFlags, text: preparing.TextFlags, keep_documents: bool = False
) -> tuple["Source", list[str | None]]:
    """Return a command's corpus, which is a log or text, and all the files that go into it."""
    if log.is_given:
        return open_log(paths, log, text)
    return preparing.open_text(paths, text, keep_documents)
