"""Moved here."""

from w2v.corpus.sources import Source  # noqa: F401  # TRANSITIONAL
