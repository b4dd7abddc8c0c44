"""The English sets that vectors are scored on when no files are given. They are fetched from gensim's repository."""

from pathlib import Path
from typing import NamedTuple

from w2v.downloads import Published, fetch

_FOLDER = "https://raw.githubusercontent.com/piskvorky/gensim/4.3.2/gensim/test/test_data"

CREDITS = "questions-words (Mikolov et al. 2013), wordsim353 (Finkelstein et al. 2002) and simlex999 (Hill et al. 2015)"
ANALOGIES = [
    Published(
        f"{_FOLDER}/questions-words.txt",
        603_955,
        "sha256:8c29b3332afc46f3fb8be04cb5297bf96f39aa7131272dff57869b4485b22a36",
    ),
]
SIMILARITY = [
    Published(
        f"{_FOLDER}/wordsim353.tsv", 7_186, "sha256:f92a022fc2537793a15bc3a8c162ebcd74990e033a228bb6388cb71e4c0b1e1d"
    ),
    Published(
        f"{_FOLDER}/simlex999.txt", 18_126, "sha256:d5e0501971478a511430ee880bd0121e94ac701ba86d90544d83e6d2ba3db05d"
    ),
]


class StandardSets(NamedTuple):
    """The paths of the sets, by the kind of task."""

    analogies: list[Path]
    similarity: list[Path]


def fetch_standard_sets() -> StandardSets:
    """Return the paths of the sets in the cache. They are too small to need a progress bar."""
    analogies = [fetch(file, quiet=True) for file in ANALOGIES]
    similarity = [fetch(file, quiet=True) for file in SIMILARITY]
    return StandardSets(analogies, similarity)
