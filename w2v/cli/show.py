"""w2v plot and export"""

import os
from typing import Any

import click

from w2v.cli import common


@click.command()
@click.argument("source", metavar="MODEL")
@click.argument("words", nargs=-1)
@common.output_option
@click.option("--top", type=click.IntRange(min=2), help="Add the most frequent words.  [default: 2000; figures 150]")
@click.option("--arrow", "arrows", nargs=2, multiple=True, metavar="FROM TO", help="Draw an arrow between two words.")
@click.option("--groups", metavar="FILE", help="Colours: lines of a word and its group.")
@click.option("--method", type=click.Choice(["tsne", "pca"]), help="[default: tsne; pca for arrows or few words]")
@click.option("--documents", is_flag=True, help="Map an LSA model's documents instead of its words.")
@click.option("--loss", is_flag=True, help="Draw the loss of each epoch instead. Any WORDS are more models.")
@click.option("--title", default="")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=1)
@common.encoding_option
def plot(
    source: str, words: tuple[str, ...], output: str, documents: bool, loss: bool, encoding: str, **flags: Any
) -> None:
    """Map WORDS, or the most frequent. OUT is an offline .html page, or a .png, .svg or .pdf figure."""
    from w2v import plots
    from w2v.models import load
    from w2v.vectors.spelling import typed_key

    target = common.check_output(output, [source, flags["groups"], *words * loss])
    if loss:
        plots.plot_loss({path: load(path, common.mapping(path)) for path in (source, *words)}, output, flags["title"])
        return
    wv = getattr(load(source), "dv", None) if documents else common.open_vectors(source)
    if wv is None:
        raise click.UsageError("--documents needs a whole LSA model, saved as .w2v")
    flags["arrows"] = [(typed_key(wv, start), typed_key(wv, end)) for start, end in flags["arrows"]]
    flags["groups"] = flags["groups"] and {
        typed_key(wv, word): group for word, group in _groups(flags["groups"], encoding)
    }
    plots.plot(wv, target, [typed_key(wv, word) for word in words], **flags)


def _groups(path: str, encoding: str) -> list[list[str]]:
    from w2v.corpus.text import read_lines

    rows = [line.strip().split("\t" if "\t" in line.strip() else None, 1) for line in read_lines(path, encoding)]
    for number in (number for number, row in enumerate(rows, 1) if len(row) == 1):
        raise click.ClickException(f"{path}, line {number}: expected a word, a space or a tab, and its group")
    return [[cell.strip() for cell in row] for row in rows if row]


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
