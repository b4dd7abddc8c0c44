"""w2v convert"""

import click

from w2v.cli import common


@click.command()
@click.argument("source", metavar="IN")
@click.argument("output", metavar="OUT")
@common.format_option
@click.option("--limit", type=click.IntRange(min=1), help="Keep only this many first vectors.")
@click.option(
    "--precision", type=click.Choice(["16", "8"]), help="Bits for each number; keeps just the vectors, as .w2v."
)
@common.encoding_option
@click.option(
    "--unicode-errors",
    type=click.Choice(["strict", "replace", "ignore", "surrogateescape"]),
    default="strict",
    help="What to do with a key that is not valid in the encoding; surrogateescape keeps its bytes.",
)
def convert(
    source: str,
    output: str,
    file_format: str | None,
    limit: int | None,
    precision: str | None,
    encoding: str,
    unicode_errors: str,
) -> None:
    """Convert between vector and model formats.

    IN is word2vec text or binary, GloVe text, a .w2v file, a gensim 4 model or a fastText .bin.
    """
    from w2v.models import load
    from w2v.workflows import output_formats as saving

    target = common.check_output(output, [source])
    try:
        model = load(source, limit=limit, encoding=encoding, unicode_errors=unicode_errors)
    except UnicodeDecodeError as error:
        raise click.ClickException(f"{error.reason.rpartition(';')[0]}; use --encoding or --unicode-errors") from None
    file_format = saving.choose_format(model, output, file_format)
    if precision:
        if file_format != "w2v" or not hasattr(wv := getattr(model, "wv", model), "with_precision"):
            raise click.UsageError("--precision needs vectors, and a .w2v output")
        model = wv.with_precision(int(precision))
    saving.save_as(model, target, file_format)
