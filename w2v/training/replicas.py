"""Which rows each worker has a private replica of, and when each is due to be merged."""

import math
from dataclasses import dataclass

import numpy as np

from w2v.training.network import TableName
from w2v.training.sharing import Pace

BUDGET_BYTES = 24 << 20  # for one worker's replicas, and their copies as last merged
LEVELS = 12  # a replica is merged after every 1, 2, 4, ... 2 ** (LEVELS - 1) chunks or rounds
BUSY_USES = 24
TOKENS_PER_COPY = 32  # all replicas are due once there have been this many tokens or examples for each


@dataclass(frozen=True)
class Placement:
    """Where the rows of one matrix lie."""

    places: np.ndarray
    """For each row: its replica's number, or ~row if it has none."""
    hot_rows: np.ndarray
    """For each replica, from the most used: its row."""
    due: np.ndarray
    """How many replicas are merged after every 2 ** level chunks."""
    busy: int
    """How many are used BUSY_USES times in each chunk."""

    def places_of(self, rows: np.ndarray) -> np.ndarray:
        """The `places` of these rows."""
        if len(self.hot_rows) == 0:
            return ~rows.astype(np.int32, copy=False)
        return self.places[rows]


def schedule(uses: np.ndarray, rounds: float, uses_per_merge: float, levels: int = LEVELS) -> np.ndarray:
    """How many rows are due after every 2 ** level rounds, given their falling uses in an epoch of so many rounds."""
    least_uses = uses_per_merge * max(rounds, 1e-9) / 2.0 ** np.arange(levels)
    due = np.searchsorted(-uses, -least_uses, side="right")
    due[-1] = len(uses)
    return due.astype(np.int32)


def place_rows(uses: dict[TableName, np.ndarray], rounds: float, pace: Pace, width: int) -> dict[TableName, Placement]:
    """Share out the room for replicas among several matrices.

    Parameters
    ----------
    uses : dict
        For each matrix, how often an epoch uses each row.
    rounds : float
        The chunks or rounds of an epoch, after each of which replicas may be merged.
    pace : Pace
        Says which rows deserve a replica, and how often it is merged.
    width : int
        The floats in a replica.
    """
    room = BUDGET_BYTES // (8 * width)
    least_uses = pace.least_uses
    all_uses = np.concatenate(list(uses.values()))
    if room < len(all_uses) and least_uses < math.inf:
        least_uses = max(least_uses, np.partition(all_uses, -room - 1)[-room - 1])
    return {name: _place(row_uses, least_uses, rounds, pace) for name, row_uses in uses.items()}


def without_replicas(n_rows: int) -> Placement:
    """The placement that leaves every row where it is."""
    places = np.arange(~0, ~n_rows, -1, dtype=np.int32)
    return Placement(places, np.zeros(0, np.int32), np.zeros(LEVELS, np.int32), busy=0)


def _place(uses: np.ndarray, least_uses: float, rounds: float, pace: Pace) -> Placement:
    hot_rows = np.flatnonzero(uses > least_uses)
    hot_rows = hot_rows[np.argsort(-uses[hot_rows], kind="stable")].astype(np.int32)
    places = ~np.arange(len(uses), dtype=np.int32)
    places[hot_rows] = np.arange(len(hot_rows))
    busy = int(np.count_nonzero(uses[hot_rows] >= BUSY_USES * rounds))
    due = schedule(uses[hot_rows], rounds, pace.uses_per_merge)
    if pace.uses_per_merge == math.inf:
        due[pace.chunk_size * 2 ** np.arange(LEVELS) >= TOKENS_PER_COPY * len(hot_rows)] = len(hot_rows)
    return Placement(places, hot_rows, due, busy)
