"""Stand-ins for fastText's distributions, for libraries such as datatrove that look for one by name."""

import os
import sys
from collections.abc import Iterator
from importlib.metadata import Distribution, DistributionFinder
from pathlib import Path

NAMES = ("fasttext", "fasttext-numpy2-wheel", "fasttext-wheel")
VERSION = "0.9.3"
"""The release whose interface `w2v.fasttext` has."""


class _StandIn(Distribution):
    """A distribution with a name, a version and no files."""

    def __init__(self, name: str) -> None:
        self.description = f"Metadata-Version: 2.1\nName: {name}\nVersion: {VERSION}\nSummary: Supplied by w2v\n"

    def read_text(self, filename: str) -> str | None:
        return self.description if filename == "METADATA" else None

    def locate_file(self, path: str | os.PathLike[str]) -> Path:
        return Path(__file__).parent / path


def stand_ins(context: DistributionFinder.Context) -> Iterator[Distribution]:
    """Yield those that a search asks for. An installer such as pip searches folders of its choice, and gets none."""
    if context.path is not sys.path:
        return
    for name in NAMES:
        if context.name is None or context.name.lower().replace("_", "-") == name:
            yield _StandIn(name)
