"""w2v phrases"""

from typing import TYPE_CHECKING

import click

from w2v.cli import options
from w2v.cli.paths import check_output

if TYPE_CHECKING:
    from w2v.records import Reading

THRESHOLDS = {"default": 10.0, "npmi": 0.5}


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@options.output_option
@click.option(
    "--scoring",
    type=click.Choice(["default", "npmi", "plain"]),
    default="default",
    help="Score pairs as gensim does, by normalised PMI, or as word2vec's paper does.",
)
@click.option("--threshold", type=float, help="Join pairs that score over this.  [default: 10; npmi 0.5]")
@click.option("--min-count", type=options.POSITIVE, default=5, help="Rarer pairs are never joined.")
@click.option("--delimiter", "joint", default="_", help="What stands between the words of a phrase.")
@click.option("--connectors", default="", help="Words allowed inside a phrase, separated by commas; or 'english'.")
@click.option("--passes", type=click.IntRange(1, 10), default=1, help="Each pass can double a phrase's length.")
@options.reading_options("--cell-delimiter")
@options.quiet_option
def phrases(
    corpus: tuple[str, ...],
    output: str,
    scoring: str,
    threshold: float | None,
    min_count: int,
    joint: str,
    connectors: str,
    passes: int,
    reading: "Reading",
    quiet: bool,
) -> None:
    """Rewrite a corpus with its frequent pairs joined, as in new_york. The output is UTF-8, a line a record."""
    from w2v.files import writing
    from w2v.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases
    from w2v.records import list_files
    from w2v.workflows.phrase_files import join_phrases

    if threshold is None:
        if scoring not in THRESHOLDS:
            raise click.UsageError("--scoring plain needs a --threshold, which depends on the corpus's size; try 1e-6")
        threshold = THRESHOLDS[scoring]
    if any(map(str.isspace, joint)):
        raise click.UsageError("--delimiter cannot hold white space, or phrases would still be separate words")
    connector_words = ENGLISH_CONNECTOR_WORDS if connectors == "english" else connectors.replace(",", " ").split()
    models = [
        Phrases(None, min_count, threshold, delimiter=joint, scoring=scoring, connector_words=connector_words)
        for _ in range(passes)
    ]
    files = list_files(corpus)
    target = check_output(output, files)

    text, found = join_phrases(files, reading, models)
    if not quiet:
        for number, n_phrases in enumerate(found, 1):
            click.echo(f"Pass {number} found {n_phrases:,} phrases.", err=True)
    with writing(target) as stream:
        for block in text:
            stream.write(block)
