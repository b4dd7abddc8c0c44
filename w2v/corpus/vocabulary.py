"""Which tokens become words, and in what order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = 0, 1, 2
TrimRule = Callable[[Any, int, int], int]


@dataclass(frozen=True)
class Vocabulary:
    keys: list[Any]
    counts: np.ndarray
    min_count: int
    """The threshold in force once the size cap is applied."""


def select_words(
    counts: np.ndarray,
    keys_of: Callable[[np.ndarray], list[Any]],
    min_count: int,
    max_size: int | None = None,
    trim_rule: TrimRule | None = None,
    sort: bool = True,
    always: np.ndarray | None = None,
) -> Vocabulary:
    """Choose among tokens that are numbered by first appearance. Those in `always` need no minimum count.

    As in gensim, the size cap raises the threshold, so equally frequent words stay or go together,
    and among them the word first seen later comes first.
    """
    if max_size is not None and len(counts) > max_size:
        min_count = max(min_count, int(np.partition(counts, -max_size - 1)[-max_size - 1]) + 1)
    kept = counts >= min_count
    if always is not None:
        kept[always] = True
    if trim_rule is not None:
        every = zip(keys_of(np.arange(len(counts))), counts.tolist(), strict=True)
        verdicts = np.array([trim_rule(key, count, min_count) for key, count in every], object)
        kept = (verdicts == RULE_KEEP) | (kept & (verdicts != RULE_DISCARD))
    ids = np.flatnonzero(kept)
    if sort:
        ids = ids[np.argsort(counts[ids], kind="stable")[::-1]]
    return Vocabulary(keys_of(ids), counts[ids], min_count)
