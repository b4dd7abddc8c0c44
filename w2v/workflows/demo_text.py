"""A small corpus that every installation has: the prose in the docstrings of Python's own library."""

import errno
import os
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from w2v.corpus.labelled_texts import LABEL_PREFIX
from w2v.files import PathLike
from w2v.utils import simple_preprocess

_DOCSTRING = re.compile(r'^[ \t]*r?"""(.*?)"""', re.DOTALL | re.MULTILINE)
_NOT_DOCUMENTATION = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings"}
_LABELLED_PACKAGES = {"asyncio", "email", "http", "importlib", "logging", "unittest", "urllib", "xml"}
_HELD_OUT_EVERY = 5


class Paragraph(NamedTuple):
    """A paragraph of a docstring, on one line, with the package that it is from."""

    package: str
    text: str
    tokens: list[str]


def _documented_modules(library: Path) -> list[Path]:
    modules = []
    for folder, subfolders, names in os.walk(library):
        subfolders[:] = [name for name in subfolders if name not in _NOT_DOCUMENTATION]
        modules += [Path(folder, name) for name in names if name.endswith(".py")]
    return sorted(modules)


def paragraphs() -> Iterator[Paragraph]:
    """Yield the library's paragraphs, except examples of code, in the order of their files' names."""
    library = Path(sysconfig.get_path("stdlib"))
    for path in _documented_modules(library):
        package = path.relative_to(library).parts[0]
        for docstring in _DOCSTRING.findall(path.read_text("utf-8", "replace")):
            for lines in docstring.split("\n\n"):
                if ">>>" not in lines:
                    text = " ".join(lines.split())
                    yield Paragraph(package, text, simple_preprocess(text))


def write_files(folder: PathLike) -> list[str]:
    """Write the text raw, tokenised, and labelled by package for training and testing. Returns the files' names.

    Raises
    ------
    FileExistsError
        If the folder has one of the files already. Then none is written.
    """
    raw = []
    tokenised = []
    labelled = []
    for paragraph in paragraphs():
        if paragraph.text:
            raw.append(paragraph.text)
        if not paragraph.tokens:
            continue
        line = " ".join(paragraph.tokens)
        tokenised.append(line)
        if paragraph.package in _LABELLED_PACKAGES:
            labelled.append(f"{LABEL_PREFIX}{paragraph.package} {line}")
    files = {
        "raw.txt": raw,
        "corpus.txt": tokenised,
        "train.txt": [line for number, line in enumerate(labelled) if number % _HELD_OUT_EVERY != 0],
        "test.txt": labelled[::_HELD_OUT_EVERY],
    }

    for name in files:
        if Path(folder, name).exists():
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(Path(folder, name)))
    Path(folder).mkdir(exist_ok=True)
    for name, lines in files.items():
        with Path(folder, name).open("x", encoding="utf-8") as file:
            file.writelines(line + "\n" for line in lines)
    return list(files)
