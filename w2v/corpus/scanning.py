"""Moved here."""

from w2v.corpus.sources import scan  # noqa: F401  # TRANSITIONAL
