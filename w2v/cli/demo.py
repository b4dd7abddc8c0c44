"""w2v demo"""

import click

EXAMPLE_WORDS = ("file", "socket", "integer", "thread", "exception", "directory")
NEIGHBOURS_SHOWN = 6


@click.command()
@click.argument("words", nargs=-1)
@click.option(
    "--save",
    metavar="FOLDER",
    help="Do not train; write that text to this folder, raw, tokenised, and labelled by package.",
)
def demo(words: tuple[str, ...], save: str | None) -> None:
    """Try w2v on a small text that comes with Python.

    It trains on the documentation of Python's library, and prints the nearest neighbours of some WORDS.
    """
    from w2v.workflows import demo_text

    if save:
        try:
            names = demo_text.write_files(save)
        except FileExistsError as error:
            raise click.UsageError(f"{error.filename} exists; choose another folder") from None
        click.echo(f"Wrote {', '.join(names)}.", err=True)
        return

    from w2v.workflows.train import train

    sentences = (paragraph.tokens for paragraph in demo_text.paragraphs())
    wv = train(sentences, "skipgram", vector_size=64, epochs=30).wv
    for word in words or EXAMPLE_WORDS:
        if word in wv:
            neighbours = ", ".join(other for other, _ in wv.most_similar(word, topn=NEIGHBOURS_SHOWN))
        else:
            neighbours = "(not in the text)"
        click.echo(f"{word:>12}: {neighbours}")
