"""Scoring recommendations on a split by time, beside two baselines that need no training."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from w2v.corpus.encoded import END, Corpus
from w2v.corpus.sessions import Sessions
from w2v.evaluation import intervals
from w2v.evaluation.scores import NothingCoveredWarning
from w2v.models.recommending_model import RecommendingModel, as_recommender
from w2v.records.times import Moment, moment_text
from w2v.training.replay import keys_of
from w2v.vectors import Key
from w2v.vectors.recommending import DECAY, UnknownHistoryWarning, item_rows, recency_weights

if TYPE_CHECKING:
    from scipy import sparse

COUNTING_WINDOW = 5
LATEST_ITEMS = 20
"""The earlier items of a history weigh next to nothing in the counts."""


@dataclass(frozen=True)
class RecommendationScore:
    """How well one method foretold the last item of each later session from the items before it.

    Attributes
    ----------
    method : str
        "model", "co-occurrence" or "popularity".
    hit_rate : float
        The fraction of the sessions whose last item was among the k recommended. An unknown item is a miss.
    low, high : float
        The ends of the hit rate's 95% confidence interval.
    ndcg : float
        The mean of 1 / log2(1 + rank), which is 0 for a miss.
    coverage : float
        The fraction of the earlier sessions' items that were recommended at least once.
    sessions : int
        The number of later sessions, less those with only one item.
    """

    method: str
    hit_rate: float
    low: float
    high: float
    ndcg: float
    coverage: float
    sessions: int


class HeldOut:
    """The questions that later sessions ask: the last item that is new to each, given those before it."""

    def __init__(self, past: Sessions, future: Sessions, k: int) -> None:
        if k < 1:
            raise ValueError(f"k must be at least 1, not {k}")
        self.k = k
        self.past = past.encode(1)
        self.items = keys_of(self.past)
        self.histories: list[list[Key]] = []
        self.targets: list[Key] = []
        for session in future:
            distinct = list(dict.fromkeys(session))
            if len(distinct) > 1:
                self.targets.append(distinct[-1])
                self.histories.append(session[: session.index(distinct[-1])])
        if not self.targets:
            raise ValueError("no session after the split has two different items; split earlier, or widen the gap")

    def score(self, method: str, recommended: Sequence[list[Key]]) -> RecommendationScore:
        """Score a method by its list for each history."""
        pairs = zip(recommended, self.targets, strict=True)
        ranks = [1 + items.index(target) for items, target in pairs if target in items]
        n_sessions = len(self.targets)
        ndcg = sum(1 / math.log2(1 + rank) for rank in ranks) / n_sessions
        shown = {item for items in recommended for item in items}
        coverage = len(shown.intersection(self.items)) / len(self.items)
        return RecommendationScore(method, *intervals.rate(len(ranks), n_sessions), ndcg, coverage, n_sessions)

    def score_model(self, model: RecommendingModel) -> RecommendationScore:
        """Score a model, which the caller has made sure knows nothing of the later sessions."""
        if not item_rows(model.wv, self.targets):
            problem = f"the model knows none of the items that end the later sessions, such as {self.targets[0]!r:.60}"
            warnings.warn(problem, NothingCoveredWarning, stacklevel=3)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UnknownHistoryWarning)
            answers = model.recommend_batch(self.histories, self.k)
        return self.score("model", [[str(key) for key, _ in answer] for answer in answers])

    def score_baselines(self) -> list[RecommendationScore]:
        """Score the items that were most often near the history's, and those that were most frequent."""
        near = _shares_of_neighbours(self.past)
        popular = np.argsort(-self.past.counts, kind="stable")
        by_counts = []
        by_popularity = []
        for history in self.histories:
            ids = self.past.encoder.find(history)
            ids = ids[ids >= 0]
            n_candidates = self.k + len(ids)
            neighbours = _best_neighbours(near, ids[-LATEST_ITEMS:])[:n_candidates]
            by_counts.append(self._first_unseen(np.append(neighbours, popular[:n_candidates]), ids))
            by_popularity.append(self._first_unseen(popular[:n_candidates], ids))
        return [self.score("co-occurrence", by_counts), self.score("popularity", by_popularity)]

    def _first_unseen(self, candidates: np.ndarray, seen: np.ndarray) -> list[Key]:
        left_out = set(seen.tolist())
        unseen = [item for item in dict.fromkeys(candidates.tolist()) if item not in left_out]
        return [self.items[item] for item in unseen[: self.k]]


def _shares_of_neighbours(corpus: Corpus) -> sparse.csr_array:
    """For each item, the share of each other among its neighbours, which count by the inverse of their distance."""
    from scipy import sparse

    ids = (corpus.tokens & ~END).astype(np.int64)
    sessions = np.repeat(np.arange(corpus.n_sentences), np.diff(corpus.bounds()))
    shape = (len(corpus.counts), len(corpus.counts))
    counts = sparse.csr_array(shape)
    for distance in range(1, COUNTING_WINDOW + 1):
        places = np.flatnonzero(sessions[:-distance] == sessions[distance:])
        weights = np.full(len(places), 1 / distance)
        counts += sparse.csr_array((weights, (ids[places], ids[places + distance])), shape=shape)
    counts = sparse.csr_array(counts + counts.T)
    counts.data /= np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    return counts


def _best_neighbours(near: sparse.csr_array, ids: np.ndarray) -> np.ndarray:
    rows = near[ids]
    weights = np.repeat(recency_weights(len(ids), DECAY), np.diff(rows.indptr))
    neighbours, places = np.unique(rows.indices, return_inverse=True)
    scores = np.bincount(places, weights * rows.data)
    return neighbours[np.argsort(-scores, kind="stable")]


def _split_for(model: RecommendingModel, log: Sessions, split: Moment | None) -> tuple[Sessions, Sessions]:
    """The earlier and the later rows, once it is sure that the model has not trained on the later."""
    if log.period is None:
        raise ValueError("scoring needs the log's order: the column of times")
    trained_until = model.trained_until
    if split is not None:
        past, future = log.split(split)
    elif model.has_undated_rows:
        raise ValueError(
            "the model has also trained on rows without times, which may be the very rows of the test; give a time "
            "after all that it has seen as the split, or test a model that has seen only Sessions with an order"
        )
    elif trained_until is not None:
        past = log.until(trained_until)
        future = log.after(trained_until)
    else:
        raise ValueError("the model does not know when its corpus ends, so give that time as the split")
    if trained_until is not None and (future.period is None or future.period[0] <= trained_until):
        raise ValueError(
            f"the model has trained on rows up to {moment_text(trained_until)}, and only later rows can test it; "
            "train it on the first part of `Sessions.split`, or with --before"
        )
    if past.period is None:
        raise ValueError("the baselines need the rows that the model trained on, so give the whole log")
    if model.has_undated_rows:
        warnings.warn(
            "the model has also trained on rows without times; if any came after the split, its scores are too high",
            stacklevel=3,
        )
    return past, future


def evaluate_recommendations(
    model: object, log: Sessions, split: Moment | None = None, k: int = 10
) -> list[RecommendationScore]:
    """Score a model's recommendations on the part of a log that came after its training, beside two baselines.

    Each later session with two or more items is a question: the last item that is new to it, given those before.
    The baselines count only the earlier rows. "popularity" offers the most frequent items, and "co-occurrence" those
    that most often stood near the history's latest items. No method offers an item of the history.

    Parameters
    ----------
    model : Word2Vec or FastText
        It must not have trained on the later rows.
    log : Sessions
        The whole log, with its order.
    split : str, date, datetime or float, optional
        When the later rows start. By default they are all those after the last row that the model trained on.
    k : int, default 10
        How many items are recommended for each session.

    Returns
    -------
    list of RecommendationScore
        The model's, then those of co-occurrence and of popularity.

    Raises
    ------
    ValueError
        If the model has trained on later rows, or there are no earlier or no later ones.

    Examples
    --------
    >>> past, _ = log.split("2011-11-20")  # doctest: +SKIP
    >>> ours, counted, popular = w2v.evaluate_recommendations(w2v.train(past), log)  # doctest: +SKIP
    """
    recommender = as_recommender(model)
    if not isinstance(log, Sessions):
        raise TypeError(f"the log must be a w2v.Sessions, not {type(log).__name__}")
    held_out = HeldOut(*_split_for(recommender, log, split), k)
    return [held_out.score_model(recommender), *held_out.score_baselines()]
