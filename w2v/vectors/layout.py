"""TRANSITIONAL: use wv.earlier_rows and w2v.vectors.edits."""

import numpy as np

from w2v.vectors.edits import take_rows

__all__ = ["source_rows", "take_rows"]


def source_rows(old_keys: list, new_keys: list) -> np.ndarray:
    old_rows = {key: row for row, key in enumerate(old_keys) if key is not None}
    rows = np.array([old_rows.get(key, -1) for key in new_keys], np.int64)
    in_place = np.arange(len(rows))
    if ((rows == in_place) | (rows < 0)).all() and len(old_keys) <= len(new_keys):
        rows[: len(old_keys)] = in_place[: len(old_keys)]
    return rows
