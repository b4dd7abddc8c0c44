"""w2v demo"""

import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import click

_DOCSTRING = re.compile(r'^\s*r?"""(.*?)"""', re.DOTALL | re.MULTILINE)
_NOT_DOCUMENTATION = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings"}
_LABELS = {"asyncio", "email", "http", "importlib", "logging", "unittest", "urllib", "xml"}


def _paragraphs() -> Iterator[tuple[str, str]]:
    """The prose in the documentation strings of Python's own library, with the package that each is from."""
    library = Path(sysconfig.get_path("stdlib"))
    for path in sorted(library.rglob("*.py")):
        if not _NOT_DOCUMENTATION.intersection(parts := path.relative_to(library).parts):
            for docstring in _DOCSTRING.findall(path.read_text("utf-8", "replace")):
                yield from ((parts[0], " ".join(text.split())) for text in docstring.split("\n\n") if ">>>" not in text)


def _save(folder: str) -> None:
    from w2v.utils import simple_preprocess

    found = [(package, text) for package, text in _paragraphs() if text]
    tokens = [(package, " ".join(simple_preprocess(text))) for package, text in found]
    labelled = [f"__label__{package} {text}" for package, text in tokens if package in _LABELS and text]
    files = {"raw.txt": [text for _, text in found], "corpus.txt": [text for _, text in tokens if text]}
    files |= {"train.txt": [line for i, line in enumerate(labelled) if i % 5], "test.txt": labelled[::5]}
    if taken := [name for name in files if Path(folder, name).exists()]:
        raise click.UsageError(f"{Path(folder, taken[0])} exists; choose another folder")
    Path(folder).mkdir(exist_ok=True)
    for name, lines in files.items():
        with Path(folder, name).open("x", encoding="utf-8") as file:
            file.writelines(line + "\n" for line in lines)
    click.echo(f"Wrote {', '.join(files)}.", err=True)


@click.command()
@click.argument("words", nargs=-1)
@click.option("--save", metavar="FOLDER", help="Only write that text: raw, tokenised, and labelled by package.")
def demo(words: tuple[str, ...], save: str | None) -> None:
    """Train on the documentation of Python's library, and print the neighbours of some WORDS."""
    from w2v.utils import simple_preprocess
    from w2v.workflows.train import train

    if save:
        _save(save)
        return
    model = train((simple_preprocess(text) for _, text in _paragraphs()), "skipgram", vector_size=64, epochs=30)
    for word in words or ("file", "socket", "integer", "thread", "exception", "directory"):
        near = (
            [other for other, _ in model.wv.most_similar(word, topn=6)] if word in model.wv else ["(not in the text)"]
        )
        click.echo(f"{word:>12}: {', '.join(near)}")
