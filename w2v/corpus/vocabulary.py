"""Which tokens become words, and in what order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2v.corpus.encoded import RARE

RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = 0, 1, 2
TrimRule = Callable[[Any, int, int], int]


class NothingToLearnError(RuntimeError, ValueError):
    """The corpus leaves a model no words, or no words that meet. gensim raises RuntimeError for this."""


def require_words(kept: int, min_count: float, counts: np.ndarray) -> None:
    if not counts.any():
        raise NothingToLearnError("the corpus is empty: it has no words")
    if not kept:
        raise NothingToLearnError(
            f"the vocabulary is empty: no word occurs at least {min_count} times (the most frequent occurs "
            f"{counts.max()}); lower the minimum count, or raise the size limit"
        )


@dataclass(frozen=True)
class Vocabulary:
    keys: list[Any]
    counts: np.ndarray
    min_count: float
    """The threshold in force once the size cap is applied."""


def select_words(
    counts: np.ndarray,
    keys_of: Callable[[np.ndarray], list[Any]],
    min_count: Any,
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
    keys = keys_of(ids)
    if RARE in keys:
        ids = np.delete(ids, keys.index(RARE))
        keys.remove(RARE)
    return Vocabulary(keys, counts[ids], min_count)
