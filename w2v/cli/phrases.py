"""`w2v phrases`, and the flags for phrases that it shares with `w2v train`."""

from typing import TYPE_CHECKING

import click

from w2v.cli import options
from w2v.cli.paths import check_token_output, expand_wildcards

if TYPE_CHECKING:
    from w2v.records import Reading

_NAMES = "scoring", "threshold", "min_count", "delimiter", "connectors", "passes"
_PARAMETERS = tuple(f"phrase_{name}" for name in _NAMES)


def _flags(prefix: str) -> options.Decorator:
    """Declare a flag for each of the `PhraseOptions`."""
    return options.combined(
        click.option(
            f"{prefix}scoring",
            "phrase_scoring",
            type=click.Choice(["content", "default", "npmi", "plain"]),
            default="content",
            help="How to score a pair of words. npmi is normalised pointwise mutual information, and content is the "
            "same without function words. default is gensim's formula, and plain is that of word2vec's paper.",
        ),
        click.option(
            f"{prefix}threshold",
            "phrase_threshold",
            type=float,
            help="Join pairs that score over this. One of 1 or more implies gensim's scoring.  [default: 0.5; for "
            "gensim's 10]",
        ),
        click.option(
            f"{prefix}min-count",
            "phrase_min_count",
            type=options.POSITIVE,
            default=5,
            help="Join only pairs that occur at least this often.",
        ),
        click.option(
            f"{prefix}delimiter", "phrase_delimiter", default="_", help="What stands between the words of a phrase."
        ),
        click.option(
            f"{prefix}connectors",
            "phrase_connectors",
            default="",
            help="Words allowed inside a phrase, separated by commas; or 'english'.",
        ),
        click.option(
            f"{prefix}passes",
            "phrase_passes",
            type=click.IntRange(1, 10),
            default=1,
            help="The number of passes; each can double a phrase's length.",
        ),
    )


def _given_options(**given: object) -> options.Arguments:
    return {name.removeprefix("phrase_"): value for name, value in given.items()}


def _phrase_choice(phrases: bool = False, **given: object) -> bool | options.Arguments:
    return _given_options(**given) or phrases


training_options = options.combined(
    click.option(
        "--phrases", is_flag=True, help="First join phrases, such as new_york. Any --phrase- flag implies it."
    ),
    _flags("--phrase-"),
    options.gathered("phrases", ("phrases", *_PARAMETERS), _phrase_choice),
)
"""The command gets `phrases`, as `w2v.train` takes it."""


@click.command()
@click.argument("corpus", nargs=-1, required=True, callback=expand_wildcards)
@options.output_option
@_flags("--")
@options.gathered("given", _PARAMETERS, _given_options)
@options.reading_options("--cell-delimiter")
@options.quiet_option
def phrases(corpus: tuple[str, ...], output: str, given: options.Arguments, reading: "Reading", quiet: bool) -> None:
    """Join a corpus's phrases into single tokens, such as new_york.

    The output is UTF-8, with a line for each record. `w2v train --phrases` does the same before it trains.

    \b
    Example:
      w2v phrases tokens.txt -o joined.txt
    """
    from w2v.files import writing
    from w2v.records import list_files
    from w2v.workflows.phrase_files import join_phrases
    from w2v.workflows.phrase_finding import PhraseOptions

    try:
        chosen = PhraseOptions(**given)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    files = list_files(corpus)
    target = check_token_output(output, files)

    text, found = join_phrases(files, reading, chosen)
    if not quiet:
        for number, n_phrases in enumerate(found, 1):
            click.echo(f"Pass {number} found {n_phrases:,} phrases.", err=True)
    with writing(target) as stream:
        for block in text:
            stream.write(block)
