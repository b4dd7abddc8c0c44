"""Very fast word2vec and fastText, with gensim's interface."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from w2v.models import FastText, FrozenPhrases, KeyedVectors, LineSentence, Phrases, TextFiles, Word2Vec, load

__version__ = "0.1.0"
__all__ = ["FastText", "FrozenPhrases", "KeyedVectors", "LineSentence", "Phrases", "TextFiles", "Word2Vec", "load"]


def __getattr__(name: str) -> Any:
    """Names are imported on first use, so that `w2v --help` does not wait for NumPy."""
    if name in __all__:
        return getattr(importlib.import_module("w2v.models"), name)
    if name in ("models", "utils"):
        return importlib.import_module(f"w2v.{name}")
    raise AttributeError(f"module 'w2v' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__", "models", "utils"]
