"""w2v phrases"""

import os
from collections.abc import Iterable

import click

from w2v.cli import common

THRESHOLDS = {"default": 10.0, "npmi": 0.5}


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@common.output_option
@click.option("--scoring", type=click.Choice(["default", "npmi", "plain"]), default="default")
@click.option("--threshold", type=float, help="Join pairs that score over this.  [default: 10; npmi 0.5]")
@click.option("--min-count", type=click.IntRange(min=1), default=5, help="Rarer pairs are never joined.")
@click.option("--delimiter", default="_")
@click.option("--connectors", default="", help="Words allowed inside a phrase, separated by commas; or 'english'.")
@click.option("--passes", type=click.IntRange(1, 10), default=1, help="Each pass can double a phrase's length.")
@common.encoding_option
@common.quiet_option
def phrases(
    corpus: tuple[str, ...],
    output: str,
    scoring: str,
    threshold: float | None,
    min_count: int,
    delimiter: str,
    connectors: str,
    passes: int,
    encoding: str,
    quiet: bool,
) -> None:
    """Rewrite a corpus with its frequent pairs joined, as in new_york. The output is UTF-8."""
    from w2v.files import writing
    from w2v.models import Phrases, TextFiles
    from w2v.models.corpora import encode
    from w2v.models.phrases import ENGLISH_CONNECTOR_WORDS

    if threshold is None and scoring not in THRESHOLDS:
        raise click.UsageError("--scoring plain needs a --threshold, which depends on the corpus's size; try 1e-6")
    if any(map(str.isspace, delimiter)):
        raise click.UsageError("--delimiter cannot hold white space, or phrases would still be separate words")
    words = ENGLISH_CONNECTOR_WORDS if connectors == "english" else connectors.replace(",", " ").split()
    limit = THRESHOLDS[scoring] if threshold is None else threshold
    models = [Phrases(None, min_count, limit, delimiter=delimiter, scoring=scoring, connector_words=words)
              for _ in range(passes)]  # fmt: skip
    files = TextFiles(corpus, encoding)
    target = common.check_output(output, files.files)
    if not all(map(os.path.isfile, files.files)):
        files.hold()

    encoded = common.require_text(encode(files).corpus, corpus)
    blocks: Iterable[bytes] = files.blocks()
    for number, model in enumerate(models, 1):
        model.add_vocab(encoded)
        blocks = model.joiner().text(blocks)
        encoded = model[encoded].encode(1) if number < passes else None
        if not quiet:
            click.echo(f"Pass {number} found {len(model.joiner().scores):,} phrases.", err=True)
    with writing(target) as stream:
        for block in blocks:
            stream.write(block)
