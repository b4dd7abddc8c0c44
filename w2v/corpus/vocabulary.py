"""Which tokens become words, and in what order. Every model chooses through `choose_vocabulary`."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from w2v.corpus._encoder import Encoder
from w2v.corpus.aliases import Key
from w2v.corpus.encoded import RARE, Corpus, check_floor

RULE_DEFAULT = 0
RULE_DISCARD = 1
RULE_KEEP = 2
TrimRule = Callable[[Key, int, int], int]
WordOrder = Literal["gensim", "fasttext", "appearance"]


class NothingToLearnError(RuntimeError, ValueError):
    """The corpus leaves a model no words, or no words that meet. gensim raises RuntimeError for this."""


class TokenCounts(NamedTuple):
    """Counts that are not simply those of one corpus, such as the sums over MPI ranks."""

    counts: np.ndarray
    """The count of each of the encoder's ids."""
    encoder: Encoder
    floor: float = 0
    """Tokens rarer than this may be missing."""
    keeps_all: bool = False
    """Whether every token becomes a word, whatever the minimum count."""


@dataclass(frozen=True)
class Vocabulary:
    """The words of a model, in the order of its rows."""

    keys: list[Key]
    counts: np.ndarray
    min_count: float
    """The threshold in force once the size limit is applied."""


def choose_vocabulary(
    tokens: Corpus | TokenCounts,
    min_count: float,
    *,
    max_size: int | None = None,
    trim_rule: TrimRule | None = None,
    keep: Sequence[Hashable] = (),
    order: WordOrder = "gensim",
    keep_zero_counts: bool = False,
    allow_empty: bool = False,
) -> Vocabulary:
    """Choose a model's words among the counted tokens.

    Parameters
    ----------
    tokens : Corpus or TokenCounts
        The tokens, numbered by first appearance.
    min_count : float
        How often a word must occur.
    max_size : int, optional
        The most words to keep. As in gensim this raises the threshold, so equally frequent words stay or go together.
    trim_rule : callable, optional
        Given a token, its count and the threshold, returns RULE_KEEP, RULE_DISCARD or RULE_DEFAULT.
    keep : sequence of keys, default ()
        Tokens that need no minimum count. Those that were never seen are not added.
    order : {"gensim", "fasttext", "appearance"}, default "gensim"
        The first two put the most frequent first. Among equals, "gensim" starts with the one first seen latest, and
        "fasttext" with the earliest.
    keep_zero_counts : bool, default False
        Whether a `min_count` of 0 admits tokens whose count is 0, as it does in gensim.
    allow_empty : bool, default False
        Whether to return a vocabulary without words instead of raising.

    Raises
    ------
    NothingToLearnError
        If no word is left.
    ValueError
        If tokens that could have become words were dropped while the corpus was encoded.
    """
    counts = tokens.counts
    if tokens.keeps_all:
        min_count = min(min_count, 1)
    check_floor(tokens.floor, min_count if trim_rule is None else min(min_count, 1))

    if max_size is not None and len(counts) > max_size:
        first_too_many = np.partition(counts, -max_size - 1)[-max_size - 1]
        min_count = max(min_count, int(first_too_many) + 1)
    is_word = counts >= min_count
    if not keep_zero_counts:
        is_word &= counts > 0
    kept_ids = tokens.encoder.find(keep)
    is_word[kept_ids[kept_ids >= 0]] = True
    if trim_rule is not None:
        verdicts = _verdicts(trim_rule, tokens, min_count)
        is_word = (verdicts == RULE_KEEP) | (is_word & (verdicts != RULE_DISCARD))
    rare_id = tokens.encoder.find([RARE])[0]
    if 0 <= rare_id < len(counts):
        is_word[rare_id] = False

    ids = _in_order(np.flatnonzero(is_word), counts, order)
    if not allow_empty:
        require_words(len(ids), min_count, counts)
    return Vocabulary(tokens.encoder.keys(ids), counts[ids], min_count)


def _verdicts(trim_rule: Callable[..., int], tokens: Corpus | TokenCounts, min_count: float) -> np.ndarray:
    keys = tokens.encoder.keys(np.arange(len(tokens.counts)))
    counted = zip(keys, tokens.counts.tolist(), strict=True)
    return np.array([trim_rule(key, count, min_count) for key, count in counted], object)


def _in_order(ids: np.ndarray, counts: np.ndarray, order: WordOrder) -> np.ndarray:
    if order == "gensim":
        return ids[np.argsort(counts[ids], kind="stable")[::-1]]
    if order == "fasttext":
        return ids[np.argsort(-counts[ids], kind="stable")]
    return ids


def require_words(n_words: int, min_count: float, counts: np.ndarray) -> None:
    """Raise NothingToLearnError, with the reason, if no word was chosen from tokens with these counts."""
    if not counts.any():
        raise NothingToLearnError("the corpus is empty: it has no words")
    if n_words == 0:
        raise NothingToLearnError(
            f"the vocabulary is empty: no word occurs at least {min_count} times (the most frequent occurs "
            f"{counts.max()}); lower the minimum count, or raise the size limit"
        )
