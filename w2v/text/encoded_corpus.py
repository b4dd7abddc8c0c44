"""Moved here."""

from w2v.text.opening import EncodedCorpus  # noqa: F401  # TRANSITIONAL
