"""How workers go through an epoch: which rows each has a private replica of, and how often they are merged.

Cores that write to the same row keep taking it from each other's caches, and frequent words make up most of a corpus.
Two workers add their changes whenever they are due: at worst they correct an error twice, which does not make it grow.
With more it would, so they meet in rounds, where changes that agree can be told from those that should add up.
"""

from dataclasses import dataclass

import numpy as np

BUDGET_BYTES = 24 << 20  # for one worker's replicas, and their copies as last merged
LEVELS = 12  # a replica is merged after every 1, 2, 4, ... 2 ** (LEVELS - 1) chunks or rounds

# Two workers.
USES_PER_MERGE = 0.25, 8  # the fewest and the most
MERGES = 1000
LEAST_USES = 32  # a row used less would not repay being copied in and out
BUSY_USES = 24

# More workers. Combining their changes slows a row's learning, which only a much used row can afford.
USES_PER_ROUND = 24
LEAST_MERGES = 100
TURNS_PER_ROUND = 2
ROUNDS, CLAIMING_ROUNDS = 1300, 4000  # chunks are short enough for a run to have this many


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
