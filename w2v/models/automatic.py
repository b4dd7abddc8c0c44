"""The settings that `w2v train` chooses for a corpus."""

from dataclasses import dataclass
from typing import Any

from w2v.corpus.vocabulary import Vocabulary


@dataclass(frozen=True)
class Recipe:
    model: str
    settings: dict[str, Any]

    def finish(self, model: Any) -> None:
        pass


def choose(words: Vocabulary, given: dict[str, Any]) -> Recipe:
    return Recipe("skipgram", given)
