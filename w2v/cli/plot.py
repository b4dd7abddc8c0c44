"""w2v plot"""

from functools import partial
from typing import TYPE_CHECKING

import click

from w2v.cli import options
from w2v.cli.document_flags import open_words_or_documents, own_documents_option
from w2v.cli.given import refuse_flags
from w2v.cli.paths import check_output, has_key, mapping, with_wildcards_expanded

if TYPE_CHECKING:
    from w2v.records import Reading
    from w2v.vectors import Key, KeyedVectors

FOR_MAPS_ONLY = ("top", "arrows", "groups", "method", "off_map", "caption", "noun", "of_documents", "seed")


def _read_groups(wv: "KeyedVectors", path: str, reading: "Reading") -> dict["Key", str]:
    from w2v.records.lists import read_groups
    from w2v.vectors.spelling import typed_key

    groups = read_groups(path, reading, partial(has_key, wv))
    return {typed_key(wv, word): group for word, group in groups.items()}


@click.command()
@options.model_argument
@click.argument("words", nargs=-1)
@options.output_option
@click.option(
    "--top",
    type=click.IntRange(min=0),
    help="Add this many of the most frequent words.  [default: 2000; figures 150, without function words]",
)
@click.option("--arrow", "arrows", nargs=2, multiple=True, metavar="FROM TO", help="Draw an arrow between two words.")
@click.option(
    "--groups", metavar="FILE", help="Show groups in colour. FILE is a table, or lines of a word and its group."
)
@click.option(
    "--method",
    type=click.Choice(["tsne", "pca"]),
    help="How to reach two dimensions.  [default: tsne; pca for arrows or few words]",
)
@click.option(
    "--off-map/--no-off-map",
    default=None,
    help="Whether a page also holds neighbours that are off its map.  [default: yes, unless you name every word]",
)
@click.option("--caption/--no-caption", default=True, help="Whether a picture says what it shows.  [default: yes]")
@click.option("--noun", metavar="PLURAL", help="What to call the points.  [default: words, items or documents]")
@own_documents_option
@click.option("--loss", is_flag=True, help="Draw the loss of each epoch instead. Any WORDS are more models.")
@click.option("--title", default="", help="The heading of the picture.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=1, help="The seed of t-SNE's random numbers.")
@click.option("-q", "--quiet", is_flag=True, help="Print only warnings and errors.")
@options.reading_options(labels=True)
def plot(
    source: str,
    words: tuple[str, ...],
    output: str,
    top: int | None,
    arrows: tuple[tuple[str, str], ...],
    groups: str | None,
    method: str | None,
    off_map: bool | None,
    caption: bool,
    noun: str | None,
    of_documents: bool,
    loss: bool,
    title: str,
    seed: int,
    quiet: bool,
    reading: "Reading",
) -> None:
    """Map WORDS, or frequent words. OUT is an offline .html page, or a .png, .svg or .pdf figure."""
    from w2v import plots
    from w2v.models import load
    from w2v.vectors.spelling import typed_key

    if not groups:
        refuse_flags([*options.TABLE, "label_column"], "describes the file of --groups")
    if loss:
        refuse_flags(FOR_MAPS_ONLY, "applies to a map")
        paths = with_wildcards_expanded([source, *words])
        check_output(output, paths)
        plots.plot_loss({path: load(path, mapping(path)) for path in paths}, output, title)
        return

    target = check_output(output, [source, groups])
    wv = open_words_or_documents(source, of_documents)
    if of_documents and not noun:
        noun = "documents"
    plots.plot(
        wv,
        target,
        [typed_key(wv, word) for word in words],
        top=top,
        groups=_read_groups(wv, groups, reading) if groups else None,
        arrows=[(typed_key(wv, start), typed_key(wv, end)) for start, end in arrows],
        method=method,
        title=title,
        seed=seed,
        off_map=off_map,
        caption=caption,
        noun=noun,
        verbose=not quiet,
    )
