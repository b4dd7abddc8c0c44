"""w2v plot and export"""

import os
from functools import partial
from typing import Any

import click

from w2v.cli import common


@click.command()
@click.argument("source", metavar="MODEL")
@click.argument("words", nargs=-1)
@common.output_option
@click.option("--top", type=click.IntRange(min=2), help="Add the most frequent words.  [default: 2000; figures 150]")
@click.option("--arrow", "arrows", nargs=2, multiple=True, metavar="FROM TO", help="Draw an arrow between two words.")
@click.option("--groups", metavar="FILE", help="Colours: lines of a word and its group, or a table.")
@click.option("--method", type=click.Choice(["tsne", "pca"]), help="[default: tsne; pca for arrows or few words]")
@click.option("--documents", is_flag=True, help="Map an LSA model's documents instead of its words.")
@click.option("--loss", is_flag=True, help="Draw the loss of each epoch instead. Any WORDS are more models.")
@click.option("--title", default="")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=1)
@common.table_options
@common.label_column_option
@common.encoding_option
def plot(source: str, words: tuple[str, ...], output: str, documents: bool, loss: bool, **flags: Any) -> None:
    """Map WORDS, or the most frequent. OUT is an offline .html page, or a .png, .svg or .pdf figure."""
    from w2v import plots
    from w2v.models import load
    from w2v.records import Reading
    from w2v.records.lists import read_groups
    from w2v.vectors.spelling import typed_key

    if not flags["groups"]:
        common.refuse_flags([*common.TABLE, "label_column"], "describes the file of --groups")
    reading = Reading(**common.take_flags(flags, [*common.TABLE, "label_column", "encoding"]))
    target = common.check_output(output, [source, flags["groups"], *words * loss])
    if loss:
        plots.plot_loss({path: load(path, common.mapping(path)) for path in (source, *words)}, output, flags["title"])
        return
    wv = getattr(load(source), "dv", None) if documents else common.open_vectors(source)
    if wv is None:
        raise click.UsageError("--documents needs a whole LSA model, saved as .w2v")
    flags["arrows"] = [(typed_key(wv, start), typed_key(wv, end)) for start, end in flags["arrows"]]
    if flags["groups"]:
        groups = read_groups(flags["groups"], reading, partial(common.has_key, wv))
        flags["groups"] = {typed_key(wv, word): group for word, group in groups.items()}
    plots.plot(wv, target, [typed_key(wv, word) for word in words], **flags)


@click.command()
@click.argument("source", metavar="MODEL")
@common.output_option
@click.option("--to", "consumer", type=click.Choice(["projector", "spacy", "numpy", "pandas"]), required=True)
@click.option("--first", type=click.IntRange(min=1), metavar="N", help="Only the most frequent words.")
def export(source: str, output: str, consumer: str, first: int | None) -> None:
    """Hand vectors to another program.

    OUT is a folder for `tensorboard --logdir`, a text file for `spacy init vectors`, an .npz file for numpy.load, or a
    Parquet file for pandas.read_parquet.
    """
    from w2v.formats.exports import PROJECTOR_FILES
    from w2v.models import KeyedVectors

    if consumer == "projector" and os.path.isdir(output):
        for name in PROJECTOR_FILES:
            common.check_output(os.path.join(output, name), [source])
    target = output if consumer == "projector" else common.check_output(output, [source])
    wv = common.open_vectors(source)
    (KeyedVectors.prune(wv, first) if first else wv).export(target, consumer)
