"""w2v convert, export and info"""

import os
from typing import BinaryIO

import click

from w2v.cli import options
from w2v.cli.document_flags import documents_of, open_words_or_documents, own_documents_option
from w2v.cli.paths import check_output, mapping
from w2v.cli.printing import print_json, print_table


@click.command()
@click.argument("source", metavar="IN")
@click.argument("output", metavar="OUT")
@options.format_option
@click.option("--limit", type=options.POSITIVE, help="Keep only this many vectors, from the start of the file.")
@click.option(
    "--precision",
    type=click.Choice(["16", "8"]),
    help="Store each number in this many bits. OUT is then a .w2v file of the vectors alone.",
)
@own_documents_option
@options.encoding_option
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
    of_documents: bool,
    encoding: str,
    unicode_errors: str,
) -> None:
    """Convert vectors or a model to another format.

    IN is word2vec text or binary, GloVe text, a .w2v file, a gensim 4 model or a fastText .bin. The name of OUT chooses
    its format, unless you give --format.

    \b
    Example:
      w2v convert model.w2v vectors.vec
    """
    from w2v.formats.saveable import Saveable
    from w2v.models import load
    from w2v.vectors import vectors_in
    from w2v.workflows.output_formats import choose_format, save_as

    target = check_output(output, [source])
    try:
        model: Saveable = load(source, limit=limit, encoding=encoding, unicode_errors=unicode_errors)
    except UnicodeDecodeError as error:
        problem, _, _advice_for_python = error.reason.rpartition(";")
        raise click.ClickException(f"{problem}; use --encoding or --unicode-errors") from None
    if of_documents:
        model = documents_of(model)
    file_format = choose_format(model, output, file_format)
    if precision:
        wv = vectors_in(model)
        if wv is None or file_format != "w2v":
            raise click.UsageError("--precision needs vectors, and a .w2v output")
        save_as(wv.with_precision(int(precision)), target, file_format)
    else:
        save_as(model, target, file_format)


def _export_target(output: str, source: str, consumer: str) -> str | BinaryIO:
    from w2v.formats.exports import PROJECTOR_FILES

    if consumer != "projector":
        return check_output(output, [source])
    if os.path.isdir(output):
        for name in PROJECTOR_FILES:
            check_output(os.path.join(output, name), [source])
    return output


@click.command()
@options.model_argument
@options.output_option
@click.option(
    "--to",
    "consumer",
    type=click.Choice(["csv", "projector", "spacy", "numpy", "pandas"]),
    required=True,
    help="The program that will read the vectors.",
)
@click.option("--first", type=options.POSITIVE, metavar="N", help="Export only the most frequent words.")
@own_documents_option
def export(source: str, output: str, consumer: str, first: int | None, of_documents: bool) -> None:
    """Write vectors for a spreadsheet, R, TensorBoard, spaCy, NumPy or pandas.

    OUT is a CSV table, a folder for `tensorboard --logdir`, a text file for `spacy init vectors`, an .npz file for
    numpy.load, or a Parquet file for pandas.read_parquet.

    \b
    Example:
      w2v export model.w2v --to csv -o vectors.csv
    """
    from w2v.vectors import KeyedVectors

    target = _export_target(output, source, consumer)
    wv = open_words_or_documents(source, of_documents)
    if first:
        wv = KeyedVectors.prune(wv, first)  # with subwords, its own method would count n-grams among the rows
    wv.export(target, consumer)


@click.command()
@options.model_argument
@options.json_option
def info(source: str, as_json: bool) -> None:
    """Describe a model or any other file that w2v opens."""
    from w2v.formats.facts import as_text
    from w2v.models import load

    facts = load(source, mapping(source)).describe()
    if as_json:
        print_json(facts)
    else:
        print_table(["file", source], [(name, as_text(fact)) for name, fact in facts.items()])
