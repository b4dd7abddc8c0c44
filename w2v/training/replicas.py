"""Which rows each worker has a private replica of, and when each is due to be merged."""

from dataclasses import dataclass

import numpy as np

BUDGET_BYTES = 24 << 20  # for one worker's replicas, and their copies as last merged
LEVELS = 12  # a replica is merged after every 1, 2, 4, ... 2 ** (LEVELS - 1) chunks or rounds

BUSY_USES = 24
STEADIED = 256


@dataclass(frozen=True)
class Placement:
    places: np.ndarray
    """For each row: its replica's number, or ~row if it has none."""
    hot_rows: np.ndarray
    """For each replica, from the most used: its row."""
    due: np.ndarray
    """How many replicas are merged after every 2 ** level chunks."""
    busy: int
    """How many are used BUSY_USES times in each chunk."""


def schedule(uses: np.ndarray, turns: float, uses_per_merge: float, levels: int = LEVELS) -> np.ndarray:
    """How many of these rows, which come by falling use, are due after every 2 ** level turns."""
    due = np.searchsorted(-uses, -uses_per_merge * turns / 2.0 ** np.arange(levels), side="right")
    due[-1] = len(uses)
    return due.astype(np.int32)


def place_rows(
    uses: list[np.ndarray], rounds: float, uses_per_merge: float, least: float, room: int
) -> list[Placement]:
    """Share out room for that many replicas among several matrices, given how often an epoch uses their rows."""
    if room < len(every := np.concatenate(uses)) and least < np.inf:
        least = max(least, np.partition(every, -room - 1)[-room - 1])
    return [_place(row_uses, least, rounds, uses_per_merge) for row_uses in uses]


def _place(uses: np.ndarray, least: float, turns: float, uses_per_merge: float) -> Placement:
    hot_rows = np.flatnonzero(uses > least)
    hot_rows = hot_rows[np.argsort(-uses[hot_rows], kind="stable")].astype(np.int32)
    places = ~np.arange(len(uses), dtype=np.int32)
    places[hot_rows] = np.arange(len(hot_rows))
    busy = int(np.count_nonzero(uses[hot_rows] >= BUSY_USES * turns))
    return Placement(places, hot_rows, schedule(uses[hot_rows], turns, uses_per_merge), busy)
