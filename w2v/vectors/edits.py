"""Keeping the arrays that have a row for each key in step with the keys."""

from w2v.vectors.layout import KeyOrder, take_rows

__all__ = ["KeyOrder", "take_rows"]
