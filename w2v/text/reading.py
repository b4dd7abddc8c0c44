"""Earlier pickles of a prepared corpus look for `Reading` here."""

from w2v.records import Reading

__all__ = ["Reading"]
