"""Which rows each worker keeps a private replica of, and how often it merges them.

Cores that write to the same row keep taking it from each other's caches, and frequent words make up most of a corpus.
A merge adds up the workers' changes, so that each counts in full. Two workers can at worst correct an error twice,
which does not make it grow. With more it does grow, and damping the changes costs quality, so they share every row.
"""

from dataclasses import dataclass

import numpy as np

USES_PER_MERGE = 8
CHUNK_SIZES = 128, 4096  # the fewest and the most corpus tokens that a worker takes at a time
BUDGET_BYTES = 48 << 20  # for the replicas of both workers together
LEVELS = 12  # a replica is merged after every 1, 2, 4, ... 2 ** (LEVELS - 1) chunks


@dataclass(frozen=True)
class Placement:
    places: np.ndarray
    """For each row: its replica's number, or ~row if it has none."""
    hot_rows: np.ndarray
    """For each replica, from the most used: its row."""
    due: np.ndarray
    """How many replicas are merged after every 2 ** level chunks."""


def chunk_size(word_uses: np.ndarray, tokens: int, workers: int) -> int:
    """Replicas are merged between chunks, so with few distinct words chunks must be short."""
    if workers != 2:
        return CHUNK_SIZES[1]
    ranked = np.sort(word_uses)
    typical = ranked[np.searchsorted(np.cumsum(ranked), ranked.sum() / 2)]  # half of all uses are of commoner words
    return int(np.clip(USES_PER_MERGE / 2 * tokens / max(typical, 1), *CHUNK_SIZES))


def place_rows(uses: list[np.ndarray], chunks: float, workers: int, row_bytes: int) -> list[Placement]:
    """Share out the budget among several matrices, given how often an epoch of `chunks` uses each of their rows."""
    least = np.inf
    if workers == 2:
        least = 4 * USES_PER_MERGE  # a row used less would not repay being copied in and out
        room, every = BUDGET_BYTES // (2 * row_bytes * workers), np.concatenate(uses)
        if room < len(every):
            least = max(least, np.partition(every, -room - 1)[-room - 1])
    return [_place(row_uses, least, chunks) for row_uses in uses]


def _place(uses: np.ndarray, least: float, chunks: float) -> Placement:
    hot_rows = np.flatnonzero(uses > least)
    hot_rows = hot_rows[np.argsort(-uses[hot_rows], kind="stable")].astype(np.int32)
    places = ~np.arange(len(uses), dtype=np.int32)
    places[hot_rows] = np.arange(len(hot_rows))
    due = np.searchsorted(-uses[hot_rows], -USES_PER_MERGE * chunks / 2.0 ** np.arange(LEVELS), side="right")
    due[-1] = len(hot_rows)
    return Placement(places, hot_rows, due.astype(np.int32))
