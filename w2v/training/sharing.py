"""The ways in which workers share the weights, and the one place that chooses among them.

Cores that write to the same row keep taking it from each other's caches, and frequent words make up most of a corpus.
So workers keep replicas of the most used rows. Two workers add their changes whenever they are due: at worst they
correct an error twice, which does not make it grow. With more it would, so they meet in rounds, where changes that
agree can be told from those that should add up.
"""

import enum
import math
from dataclasses import dataclass

import numpy as np

from w2v.settings import Settings
from w2v.threads import thread_count
from w2v.training.epoch_data import EpochData

TOKENS_PER_THREAD = 1 << 15  # a smaller corpus trains sooner on one thread, and then repeats exactly
EXAMPLES_PER_MERGE = 64  # where each example uses every output row
LEAST_USES = 32  # a row used less would not repay being copied in and out

# Two workers.
FEWEST_USES_PER_MERGE = 0.25
MOST_USES_PER_MERGE = 8
MERGES_OF_A_TYPICAL_WORD = 1000

# More workers. Combining their changes slows a row's learning, which only a much used row can afford.
USES_PER_ROUND = 24
LEAST_MERGES = 100
CHUNKS_PER_ROUND = 2
ROUNDS = 1300  # chunks are short enough for a run to have this many
CLAIMING_ROUNDS = 4000


class Sharing(enum.Enum):
    """How the workers of a run use the weights."""

    READING = enum.auto()
    """They only measure the loss, and write nothing."""
    ALONE = enum.auto()
    """One worker. Its replicas are just aligned copies, which it writes back now and then for readers to see."""
    MERGING = enum.auto()
    """Two workers. Each adds its change to a replicated row when that is due, without waiting."""
    ROUNDS = enum.auto()
    """More workers. All meet after a round of chunks, and combine their changes to the few replicated rows."""
    HOGWILD = enum.auto()
    """More workers of a classifier, whose changes may not be damped. They share every row without locks."""
    CLAIMING = enum.auto()
    """A reproducible run. Each worker takes a replica of every row that its chunk uses, and all meet after each."""


@dataclass(frozen=True)
class Pace:
    """How much the workers do between merges."""

    chunk_size: int
    """The tokens or examples that a worker takes at a time."""
    chunks_per_round: int = 0
    """For each worker, between meetings of all; 0 if they never meet."""
    least_uses: float = math.inf
    """A row has replicas if an epoch uses it more often than this."""
    uses_per_merge: float = math.inf
    """A replica is due for merging after about this many uses; if infinite, only now and then for readers to see."""


def count_workers(settings: Settings, data: EpochData) -> int:
    """How many workers the data can keep busy, up to the number asked for.

    A reproducible run does not look at the cores: its workers take turns on them if they must.
    """
    workers = thread_count(settings.workers)
    if settings.reproducible and settings.workers > 0:
        workers = settings.workers

    scores = data.size * len(data.target_uses) if settings.every_output else 0
    # A classifier's changes may not be damped, which only two workers can do without. More must share the output
    # rows, and gain nothing if most of the work is on those.
    if data.is_classifier and (settings.reproducible or scores > 4 * data.n_tokens):
        workers = min(workers, 2)
    worthwhile = math.ceil((data.n_tokens + scores) / TOKENS_PER_THREAD)
    return max(min(workers, worthwhile), 1)


def choose_sharing(settings: Settings, data: EpochData, workers: int) -> Sharing:
    """The way for this many workers to train. Whether the loss is measured plays no part."""
    if workers == 1:
        return Sharing.ALONE
    if settings.reproducible:
        return Sharing.CLAIMING
    if workers == 2:
        return Sharing.MERGING
    if data.is_classifier:
        return Sharing.HOGWILD
    return Sharing.ROUNDS


def _typical(uses: np.ndarray) -> float:
    """Half of all uses are of words that are used more than this."""
    ranked = np.sort(uses)
    return max(float(ranked[np.searchsorted(np.cumsum(ranked), ranked.sum() / 2)]), 1)


def _uses_per_merge(typical_uses: float, epochs: int) -> float:
    """A worker learns of the other's progress late, which must be a small part of a typical word's whole training."""
    uses = typical_uses * epochs / MERGES_OF_A_TYPICAL_WORD
    return min(max(uses, FEWEST_USES_PER_MERGE), MOST_USES_PER_MERGE)


def choose_pace(sharing: Sharing, settings: Settings, data: EpochData, workers: int, restarts: int) -> Pace:
    """The size of a chunk, and which rows are merged how often.

    Parameters
    ----------
    sharing : Sharing
        The way in which the workers share the rows.
    settings : Settings
        Those of the run.
    data : EpochData
        The data of an epoch.
    workers : int
        How many there are.
    restarts : int
        How often they are stopped and started in an epoch, which copies all their replicas.
    """
    fewest, most = data.chunk_sizes
    if sharing is Sharing.READING:
        return Pace(most)

    largest_chunk = float(EXAMPLES_PER_MERGE if settings.every_output else most)
    if restarts > 1:
        largest_chunk = min(largest_chunk, data.size / (4 * workers * restarts))

    def chunk_within(limit: float) -> int:
        return max(int(min(largest_chunk, limit)), fewest)

    if sharing is Sharing.ALONE:
        return Pace(chunk_within(math.inf), least_uses=LEAST_USES * restarts)
    if sharing is Sharing.HOGWILD:
        return Pace(chunk_within(math.inf))

    work_of_a_worker = data.size * settings.epochs / workers
    if sharing is Sharing.ROUNDS:
        chunk_size = chunk_within(min(largest_chunk, work_of_a_worker / ROUNDS) / CHUNKS_PER_ROUND)
        uses_per_round = USES_PER_ROUND * workers
        least_uses = uses_per_round * max(LEAST_MERGES / settings.epochs, restarts)
        return Pace(chunk_size, CHUNKS_PER_ROUND, least_uses, uses_per_round)

    typical_uses = _typical(data.target_uses)
    uses_per_merge = _uses_per_merge(typical_uses, settings.epochs)
    timely_chunk = math.inf
    if not settings.every_output:
        timely_chunk = uses_per_merge / 2 * data.size / typical_uses / data.use_weight
    if sharing is Sharing.CLAIMING:
        return Pace(chunk_within(min(timely_chunk, work_of_a_worker / CLAIMING_ROUNDS)), chunks_per_round=1)
    if data.is_classifier:  # a classifier's words are used far less than its labels
        typical_input_uses = data.use_weight * _typical(data.input_uses)
        uses_per_merge = min(uses_per_merge, _uses_per_merge(typical_input_uses, settings.epochs))
    return Pace(chunk_within(timely_chunk), least_uses=LEAST_USES * restarts, uses_per_merge=uses_per_merge)
