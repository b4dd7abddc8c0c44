"""TRANSITIONAL: use model.describe() and w2v.formats.facts.as_text."""

from w2v.formats.facts import as_text
from w2v.formats.saveable import Saveable

__all__ = ["as_text", "summary"]


def summary(model: Saveable) -> dict[str, object]:
    return model.describe()
