"""Moved here."""

from w2v.corpus.sources import TextFiles  # noqa: F401  # TRANSITIONAL
