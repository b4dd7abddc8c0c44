"""Numbering the chunks of texts on all cores, for a caller that comes again and again."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from w2v.text._chunks import Batch, ChunkTable
from w2v.threads import in_parts

BATCH_BYTES = 1 << 16
BATCHES_AT_ONCE = 32


def number_in_table(texts: list[str], table: ChunkTable) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number what `str.split` makes of each text, and add the new chunks to the table.

    Returns the ids in the table of the distinct chunks, and the `ids` and `bounds` that `Numbered` has for such keys.
    """
    ids = [np.zeros(0, np.int32)]
    bounds = np.zeros(len(texts) + 1, np.int64)
    all_batches = _batches(texts)
    while batches := list(islice(all_batches, BATCHES_AT_ONCE)):
        in_parts(partial(_scan, table, batches), len(batches), len(batches))
        ids += [table.number(batch, bounds) for batch in batches]
    return table.take_distinct(), np.concatenate(ids), bounds


def _batches(texts: list[str]) -> Iterator[Batch]:
    start = 0
    while start < len(texts):
        batch = Batch(texts, start, BATCH_BYTES)
        yield batch
        start = batch.stop


def _scan(table: ChunkTable, batches: list[Batch], part: slice) -> None:
    for batch in batches[part]:
        table.scan(batch)
