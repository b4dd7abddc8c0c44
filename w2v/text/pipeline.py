"""Moved here."""

from w2v.text.opening import as_documents, prepared_keys, with_preparation  # noqa: F401  # TRANSITIONAL
