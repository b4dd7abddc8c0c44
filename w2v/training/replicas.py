"""Which rows each free-running worker keeps a private replica of, and how often it merges them.

Cores that write to the same row keep taking it from each other's caches, and frequent words make up most of a corpus.
A merge adds up the workers' changes, so that each counts in full. Two workers can at worst correct an error twice,
which does not make it grow. With more it does grow, and scaling the changes down costs quality, so they share all rows.
"""

from dataclasses import dataclass

import numpy as np

USES_PER_MERGE = 0.25, 8  # the fewest and the most
MERGES = 1000
LEAST_USES = 32  # a row used less would not repay being copied in and out
BUDGET_BYTES = 24 << 20  # for one worker's replicas, and their copies as last merged
LEVELS = 12  # a replica is merged after every 1, 2, 4, ... 2 ** (LEVELS - 1) chunks
ROUNDS = 4000  # workers in step take chunks that are short enough for a run to have this many


@dataclass(frozen=True)
class Placement:
    places: np.ndarray
    """For each row: its replica's number, or ~row if it has none."""
    hot_rows: np.ndarray
    """For each replica, from the most used: its row."""
    due: np.ndarray
    """How many replicas are merged after every 2 ** level chunks."""


def typical(uses: np.ndarray) -> float:
    """Half of all uses are of words that are used more than this."""
    ranked = np.sort(uses)
    return float(ranked[np.searchsorted(np.cumsum(ranked), ranked.sum() / 2)])


def pace(uses: np.ndarray, size: int, epochs: int) -> tuple[float, float]:
    """The uses between a row's merges, and the longest chunk that allows it, given each word's uses in an epoch.

    A worker learns of the other's progress late, which must be a small part of a typical word's whole training.
    """
    middle = max(typical(uses), 1)
    uses_per_merge = float(np.clip(middle * epochs / MERGES, *USES_PER_MERGE))
    return uses_per_merge, uses_per_merge / 2 * size / middle


def schedule(uses: np.ndarray, turns: float, uses_per_merge: float, levels: int = LEVELS) -> np.ndarray:
    """How many of these rows, which come by falling use, are due after every 2 ** level turns."""
    due = np.searchsorted(-uses, -uses_per_merge * turns / 2.0 ** np.arange(levels), side="right")
    due[-1] = len(uses)
    return due.astype(np.int32)


def place_rows(
    uses: list[np.ndarray], turns: float, uses_per_merge: float, legs: int, workers: int, row_bytes: int
) -> list[Placement]:
    """Share out the budget among several matrices, given how often an epoch uses each of their rows."""
    least = np.inf
    if workers == 2:
        least = LEAST_USES * legs
        room, every = BUDGET_BYTES // (2 * row_bytes), np.concatenate(uses)
        if room < len(every):
            least = max(least, np.partition(every, -room - 1)[-room - 1])
    return [_place(row_uses, least, turns, uses_per_merge) for row_uses in uses]


def _place(uses: np.ndarray, least: float, turns: float, uses_per_merge: float) -> Placement:
    hot_rows = np.flatnonzero(uses > least)
    hot_rows = hot_rows[np.argsort(-uses[hot_rows], kind="stable")].astype(np.int32)
    places = ~np.arange(len(uses), dtype=np.int32)
    places[hot_rows] = np.arange(len(hot_rows))
    return Placement(places, hot_rows, schedule(uses[hot_rows], turns, uses_per_merge))
