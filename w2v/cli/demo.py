"""w2v demo"""

import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import click

_DOCSTRING = re.compile(r'^\s*r?"""(.*?)"""', re.DOTALL | re.MULTILINE)
_NOT_DOCUMENTATION = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings"}


def _paragraphs() -> Iterator[str]:
    """The prose in the documentation strings of Python's own library."""
    library = Path(sysconfig.get_path("stdlib"))
    for path in sorted(library.rglob("*.py")):
        if not _NOT_DOCUMENTATION.intersection(path.relative_to(library).parts):
            for docstring in _DOCSTRING.findall(path.read_text("utf-8", "replace")):
                yield from (paragraph for paragraph in docstring.split("\n\n") if ">>>" not in paragraph)


@click.command()
@click.argument("words", nargs=-1)
def demo(words: tuple[str, ...]) -> None:
    """Train on the documentation of Python's library, and print the neighbours of some WORDS."""
    from w2v.models.recipes import train
    from w2v.utils import simple_preprocess

    model = train(map(simple_preprocess, _paragraphs()), "skipgram", vector_size=64, epochs=30)
    for word in words or ("file", "socket", "integer", "thread", "exception", "directory"):
        near = (
            [other for other, _ in model.wv.most_similar(word, topn=6)] if word in model.wv else ["(not in the text)"]
        )
        click.echo(f"{word:>12}: {', '.join(near)}")
