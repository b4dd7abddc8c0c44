"""The ways in which workers share the weights, and the one place that chooses among them.

Cores that write to the same row keep taking it from each other's caches, and frequent words make up most of a corpus.
So workers keep replicas of the most used rows. Two workers add their changes whenever they are due: at worst they
correct an error twice, which does not make it grow. With more it would, so they meet in rounds, where changes that
agree can be told from those that should add up.
"""

import enum
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from w2v.settings import Settings
from w2v.threads import thread_count
from w2v.training.epoch_data import EpochData

TOKENS_PER_THREAD = 1 << 15  # a smaller corpus trains sooner on one thread, and then repeats exactly
EXAMPLES_PER_MERGE = 64  # where each example uses every output row
LEAST_USES = 32  # a row used less would not repay being copied in and out


class MergeLimits(NamedTuple):
    """How often two workers merge their replicas of a row."""

    fewest_uses: float
    most_uses: float
    """The range of the uses between two merges."""
    merges_of_a_typical_word: float
    """A worker learns of the other's progress late, which must be a small part of a typical word's whole training."""

    def uses_per_merge(self, typical_uses: float, epochs: int) -> float:
        """The uses between two merges, if an epoch uses a typical word this often."""
        uses = typical_uses * epochs / self.merges_of_a_typical_word
        return min(max(uses, self.fewest_uses), self.most_uses)


# Two workers. A merge costs more than a use of the shared row, so a replica pays only if it serves several.
USUAL_MERGES = MergeLimits(4, 16, 250)
PROMPT_MERGES = MergeLimits(0.25, 8, 1000)  # for a classifier, and for a run that must repeat its result
UNMERGED_RATE = 0.45  # the most that the rates of the uses between two merges may add up to
VERY_LONG_TEXT_ROWS = 1000  # past this, merging costs a classifier a point of accuracy even after every few texts
LEAST_USES_IN_A_RUN = 400  # a row used less would be merged too seldom, and so stays shared

# More workers. Combining their changes slows a row's learning, which only a much used row can afford.
USES_PER_ROUND = 24
LEAST_MERGES = 100
CHUNKS_PER_ROUND = 2
ROUNDS = 1300  # chunks are short enough for a run to have this many
CLASSIFIER_ROUNDS = 2600  # the same for a classifier, which loses accuracy with fewer
CLAIMING_ROUNDS = 4000
SCORES_PER_TOKEN = 4  # above this, most of a classifier's work is on its output rows

# How many workers' changes to a row count where they all agree.
TWO_CHANGES = 2
DAMPED_CHANGES = 1.3

# Words that keep their pooled row for a few uses.
MOST_PATIENCE = 8
WAITING_RATE = 0.36  # the most that the rates of those uses may add up to
LEAST_RENEWALS = 250  # of each such row in a run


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
    """A classifier whose work is mostly on its input rows, with more workers or very long texts. They share every
    row without locks."""
    CLAIMING = enum.auto()
    """A reproducible run. Each worker takes a replica of every row that its chunk uses, and all meet after each.
    Two workers keep their replicas of frequent rows, and merge those only when they are due."""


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

    if data.is_classifier and settings.reproducible:
        workers = min(workers, 2)
    elif _is_mostly_scoring(settings, data):
        # Past two, the workers meet in rounds, which cost accuracy unless each is a tiny part of the run.
        affordable = data.size * settings.epochs // (CLASSIFIER_ROUNDS * EXAMPLES_PER_MERGE)
        workers = min(workers, max(affordable, 2))
    worthwhile = math.ceil((data.n_tokens + _count_scores(settings, data)) / TOKENS_PER_THREAD)
    return max(min(workers, worthwhile), 1)


def _count_scores(settings: Settings, data: EpochData) -> int:
    """How many scores an epoch computes, for a loss that scores every label."""
    return data.size * len(data.target_uses) if settings.every_output else 0


def _is_mostly_scoring(settings: Settings, data: EpochData) -> bool:
    """Whether this is a classifier whose workers would mostly fight over the output rows if they shared them."""
    return data.is_classifier and _count_scores(settings, data) > SCORES_PER_TOKEN * data.n_tokens


def choose_sharing(settings: Settings, data: EpochData, workers: int) -> Sharing:
    """The way for this many workers to train. Whether the loss is measured plays no part."""
    if workers == 1:
        return Sharing.ALONE
    if settings.reproducible:
        return Sharing.CLAIMING
    if data.is_classifier and not _is_mostly_scoring(settings, data):
        has_very_long_texts = data.n_tokens > VERY_LONG_TEXT_ROWS * data.size
        if workers > 2 or has_very_long_texts:
            return Sharing.HOGWILD
    if workers == 2:
        return Sharing.MERGING
    return Sharing.ROUNDS


def choose_agreement(workers: int, damped: bool, is_classifier: bool = False) -> float:
    """How many workers' changes to a row count where they all agree.

    Correcting an error twice does not make it grow, so two workers' changes are added. Among more, or in a `damped`
    table, the rows of words would swing. A classifier loses more accuracy to the damping than to the swings.
    """
    if is_classifier or (workers <= 2 and not damped):
        return TWO_CHANGES
    return DAMPED_CHANGES


def _typical(uses: np.ndarray) -> float:
    """Half of all uses are of words that are used more than this."""
    ranked = np.sort(uses)
    return max(float(ranked[np.searchsorted(np.cumsum(ranked), ranked.sum() / 2)]), 1)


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
    if sharing is Sharing.READING:
        return Pace(data.chunk_sizes[1])

    largest_chunk = float(data.chunk_sizes[1])
    if settings.every_output and sharing is not Sharing.ROUNDS:
        largest_chunk = min(largest_chunk, EXAMPLES_PER_MERGE)
    if restarts > 1:
        largest_chunk = min(largest_chunk, data.size / (4 * workers * restarts))

    if sharing is Sharing.ALONE:
        return Pace(_chunk_within(data, largest_chunk), least_uses=LEAST_USES * restarts)
    if sharing is Sharing.HOGWILD:
        return Pace(_chunk_within(data, largest_chunk))
    if sharing is Sharing.ROUNDS:
        return _pace_of_rounds(settings, data, workers, restarts, largest_chunk)
    if sharing is Sharing.CLAIMING:
        return _pace_of_claiming(settings, data, workers, restarts, largest_chunk)
    return _pace_of_merging(settings, data, restarts, largest_chunk)


def _chunk_within(data: EpochData, *limits: float) -> int:
    return max(int(min(limits)), data.chunk_sizes[0])


def _timely_chunk(settings: Settings, data: EpochData) -> float:
    """The longest chunk in which a typical word gets only half of the uses that lie between prompt merges."""
    if settings.every_output:
        return math.inf
    typical_uses = _typical(data.target_uses)
    uses_per_merge = PROMPT_MERGES.uses_per_merge(typical_uses, settings.epochs)
    return uses_per_merge / 2 * data.size / typical_uses / data.use_weight


def _pace_of_rounds(settings: Settings, data: EpochData, workers: int, restarts: int, largest_chunk: float) -> Pace:
    work_of_a_worker = data.size * settings.epochs / workers
    rounds = CLASSIFIER_ROUNDS if data.is_classifier else ROUNDS
    chunk_size = _chunk_within(data, min(largest_chunk, work_of_a_worker / rounds) / CHUNKS_PER_ROUND)
    uses_per_round = USES_PER_ROUND * workers
    least_uses = uses_per_round * max(LEAST_MERGES / settings.epochs, restarts)
    return Pace(chunk_size, CHUNKS_PER_ROUND, least_uses, uses_per_round)


def _pace_of_claiming(settings: Settings, data: EpochData, workers: int, restarts: int, largest_chunk: float) -> Pace:
    work_of_a_worker = data.size * settings.epochs / workers
    chunk_size = _chunk_within(data, largest_chunk, _timely_chunk(settings, data), work_of_a_worker / CLAIMING_ROUNDS)
    if workers > 2 or data.lists_examples:
        return Pace(chunk_size, chunks_per_round=1)
    uses_per_merge = PROMPT_MERGES.uses_per_merge(_typical(data.target_uses), settings.epochs)
    return Pace(chunk_size, chunks_per_round=1, least_uses=LEAST_USES * restarts, uses_per_merge=uses_per_merge)


def _pace_of_merging(settings: Settings, data: EpochData, restarts: int, largest_chunk: float) -> Pace:
    chunk_size = _chunk_within(data, largest_chunk, _timely_chunk(settings, data))
    least_uses: float = LEAST_USES * restarts
    typical_uses = _typical(data.target_uses)
    if data.is_classifier:  # its words are used far less than its labels
        typical_uses = min(typical_uses, data.use_weight * _typical(data.input_uses))
        uses_per_merge = PROMPT_MERGES.uses_per_merge(typical_uses, settings.epochs)
    else:
        uses_per_merge = USUAL_MERGES.uses_per_merge(typical_uses, settings.epochs)
        # A short run, which merges sooner, depends on its rarer rows too. So it leaves more of them shared.
        least_uses_in_the_run = USUAL_MERGES.most_uses / uses_per_merge * LEAST_USES_IN_A_RUN
        least_uses = max(least_uses, least_uses_in_the_run / settings.epochs)
        uses_per_merge = min(uses_per_merge, UNMERGED_RATE / settings.highest_rate)
    return Pace(chunk_size, least_uses=least_uses, uses_per_merge=uses_per_merge)


def choose_patience(sharing: Sharing, settings: Settings, data: EpochData) -> np.ndarray:
    """For each of the first words, the uses for which it keeps its pooled row before its n-grams learn of them.

    Words that share n-grams correct the same error while they wait, so the wait shortens as the rate rises. Only two
    merging workers wait: a pause would change the result of a run that must repeat, and more workers would overshoot.
    """
    if sharing is not Sharing.MERGING or data.lists_examples or data.largest_bag == 1:
        return np.zeros(0, np.uint8)
    most = min(WAITING_RATE / settings.highest_rate, MOST_PATIENCE)
    patience = np.minimum(data.input_uses * settings.epochs / LEAST_RENEWALS, most).round()
    n_patient = np.count_nonzero(patience >= 2)  # words come by falling count, unless the user has sorted them
    return np.maximum(patience[:n_patient], 1).astype(np.uint8)
