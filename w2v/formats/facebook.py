"""fastText's `.bin` and `.ftz` files, which are one format. The layout is in docs/reference/formats.md."""

from w2v.formats.facebook_layout import (
    BLOCK_ROWS,
    BYTES_BETWEEN_MATRICES,
    Arguments,
    File,
    FileMatrix,
    reverse_nodes,
    select,
)
from w2v.formats.facebook_models import as_sample, model_state
from w2v.formats.facebook_reader import parse, recognises
from w2v.formats.facebook_writer import write

__all__ = [
    "BLOCK_ROWS",
    "BYTES_BETWEEN_MATRICES",
    "Arguments",
    "File",
    "FileMatrix",
    "as_sample",
    "model_state",
    "parse",
    "recognises",
    "reverse_nodes",
    "select",
    "write",
]
