"""Moved here."""

from w2v.corpus.sources import LastRead, is_one_shot, may_vary  # noqa: F401  # TRANSITIONAL
