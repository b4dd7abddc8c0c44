"""Raw text to tokens."""

from w2v.text.preparation import Preparation
from w2v.text.prepared import PreparedText
from w2v.text.raw_options import prepare
from w2v.text.words import split_words

__all__ = ["Preparation", "PreparedText", "prepare", "split_words"]
