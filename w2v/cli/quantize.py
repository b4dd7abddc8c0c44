"""w2v quantize"""

import os
from typing import TYPE_CHECKING

import click

from w2v.cli import options
from w2v.cli.given import flag_of, given_flags, refuse_flags
from w2v.cli.paths import STANDARD_STREAM, check_output
from w2v.settings import QUANTISING

if TYPE_CHECKING:
    from w2v.corpus.protocol import Source
    from w2v.records import Reading


def _open_text(path: str, reading: "Reading") -> "Source":
    from w2v.text.opening import open_corpus

    table = options.table_arguments(reading)
    given: options.Arguments = {name: value for name, value in table.items() if value is not None}
    return open_corpus(path, reading.encoding, **given)


def _say_size(output: str) -> None:
    if output == STANDARD_STREAM:
        return
    path = os.path.expanduser(output)
    size = f", which takes {os.path.getsize(path) / 1e6:,.2f} MB" if os.path.isfile(path) else ""
    click.echo(f"Wrote {output}{size}.", err=True)


@click.command()
@options.model_argument
@options.output_option
@options.setting_option(QUANTISING["dsub"])
@options.setting_option(QUANTISING["cutoff"])
@click.option(
    "--retrain", metavar="FILE", help="After --cutoff, train again on this text, which the flags below describe."
)
@click.option("--norms/--no-norms", default=True, help="Code each row's length apart from its direction.")
@click.option("--outputs", is_flag=True, help="Quantise a classifier's output rows too.")
@options.label_options
@click.option("--weight-column", metavar="NAME", help="The column that says how much each text counts.")
@options.reading_options()
def quantize(
    source: str,
    output: str,
    dsub: int,
    cutoff: int,
    retrain: str | None,
    norms: bool,
    outputs: bool,
    label_separator: str | None,
    label_column: str | None,
    split_labels: str | None,
    weight_column: str | None,
    reading: "Reading",
) -> None:
    """Make a classifier or word vectors smaller.

    It uses product quantisation, which stores each short run of numbers as one byte. OUT is a .w2v file, or fastText's
    .ftz or .bin.

    \b
    Example:
      w2v quantize reviews.w2v -o small.ftz --cutoff 50000
    """
    from w2v.corpus.labelled_texts import LABEL_PREFIX, read_labelled
    from w2v.models import Classifier, Word2Vec, load
    from w2v.vectors import vectors_in
    from w2v.workflows.output_formats import choose_format, save_as

    if not retrain:
        refuse_flags(
            [*options.LABEL_PLACES, *options.TABLE, "weight_column", "encoding"], "describes the file of --retrain"
        )
    target = check_output(output, [source, retrain])
    model = load(source)
    file_format = choose_format(model, output, default="w2v")

    if isinstance(model, Classifier):
        labelled = None
        if retrain:
            labelled = read_labelled(
                retrain,
                label_prefix=model.label_prefix or LABEL_PREFIX,
                label_separator=label_separator,
                label_column=label_column,
                split_labels=split_labels,
                weight_column=weight_column,
                encoding=reading.encoding,
                **options.table_arguments(reading),
            )
        save_as(model.quantize(dsub, cutoff, norms, labelled, outputs), target, file_format)
        _say_size(output)
        return

    for_classifiers = given_flags(["outputs", "weight_column", *options.LABEL_PLACES])
    if for_classifiers:
        raise click.UsageError(f"{flag_of(for_classifiers[0])} needs a classifier")
    wv = vectors_in(model)
    if isinstance(model, Word2Vec):
        small = model.quantize(dsub, cutoff, norms, _open_text(retrain, reading) if retrain else None)
    elif wv is not None and not retrain:
        small = wv.quantize(dsub, cutoff, norms)
    else:
        raise click.UsageError(f"{source} has no vectors, or is not a whole model that --retrain could train")
    save_as(small, target, file_format)
    _say_size(output)
