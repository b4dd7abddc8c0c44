"""Scores of word vectors, with their uncertainty and their coverage."""

import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from w2v.evaluation import intervals
from w2v.evaluation.standard_sets import fetch_standard_sets
from w2v.files import FormatError, PathLike, name_of
from w2v.records import Reading
from w2v.records.lists import read_sessions, split_session
from w2v.text.preparation import Preparation
from w2v.vectors import Key, KeyedVectors, VectorsLike, as_vectors
from w2v.vectors.spelling import typed_key, typed_words
from w2v.vectors.word_benchmarks import Section, analogy_sections, rated_pairs

Judge = Callable[[Any], float]
"""A function that scores a model, higher being better. It may be declared for any class of model."""
Sessions = PathLike | Iterable[Sequence[Key]]


class NothingCoveredWarning(UserWarning):
    """The vectors know too few of a task's items for it to have a score."""


@dataclass(frozen=True)
class Score:
    """How well vectors did on one task, or on one section of it.

    Attributes
    ----------
    task : str
        The file's name without its suffix.
    section : str
        The title of a section of an analogy file; empty for a whole task.
    value : float
        The fraction of right answers, or for rated pairs Spearman's correlation. NaN if too few items are known.
    low, high : float
        The ends of the value's 95% confidence interval.
    known : int
        The number of items whose words all have vectors.
    total : int
        The number of items.
    """

    task: str
    section: str
    value: float
    low: float
    high: float
    known: int
    total: int

    @property
    def coverage(self) -> float:
        """The fraction of the items whose words all have vectors."""
        return self.known / max(self.total, 1)


def _task_name(path: PathLike) -> str:
    return Path(name_of(path)).stem


def _accuracy(task: str, title: str, sections: list[Section]) -> Score:
    right = sum(len(section.right) for section in sections)
    wrong = sum(len(section.wrong) for section in sections)
    wrong_or_unknown = sum(len(section.missed) for section in sections)
    known = right + wrong
    return Score(task, title, *intervals.rate(right, known), known=known, total=right + wrong_or_unknown)


def _analogies(wv: KeyedVectors, path: PathLike, first: int, encoding: str | None) -> list[Score]:
    sections = analogy_sections(
        wv.index_to_key[:first],
        wv.vectors[:first],
        path,
        case_insensitive=True,
        cosmul=False,
        encoding=encoding,
        prepare=cache(wv.prepared_key) if wv.preparation else str,
        split=partial(typed_words, wv),
    )
    task = _task_name(path)
    whole = _accuracy(task, "", sections)
    if not whole.total:
        raise FormatError(f"{name_of(path)} has no questions")
    return [whole, *(_accuracy(task, section.title, [section]) for section in sections)]


def _similarity(wv: KeyedVectors, path: PathLike, rating_column: str | int | None, encoding: str | None) -> Score:
    pairs = rated_pairs(
        wv.index_to_key,
        wv.vectors,
        path,
        delimiter=None,
        encoding=encoding,
        case_insensitive=True,
        rating_column=rating_column,
        prepare=wv.prepared_key,
    )
    if not pairs:
        raise FormatError(f"{name_of(path)} has no line of two words and a number")
    ratings = []
    cosines = []
    for rating, cosine in pairs:
        if cosine is not None:
            ratings.append(rating)
            cosines.append(cosine)
    return Score(_task_name(path), "", *intervals.correlation(ratings, cosines), known=len(ratings), total=len(pairs))


def _sessions_in(wv: KeyedVectors, path: PathLike, reading: Reading, encoding: str | None) -> Iterator[list[Key]]:
    """Yield the keys of each session in a file, split as the vectors' own corpus was. Phrases are not joined yet."""
    preparation = wv.preparation or Preparation(tokenize=False)
    is_split_by_preparation = preparation.splits_words or preparation.item_separator is not None
    for session in read_sessions(path, reading, encoding, preparation.item_separator or " "):
        if not isinstance(session, str):
            yield [typed_key(wv, item) for item in session]
        elif is_split_by_preparation:
            yield list(preparation.words(session))
        else:
            yield [typed_key(wv, item) for item in split_session(session, wv.key_to_index.__contains__)]


def _last_steps(sessions: Iterable[Sequence[Key]], preparation: Preparation | None, task: str) -> list[tuple[Key, Key]]:
    """Return the last two items of each session, once its phrases are joined, if they differ."""
    problem = f"{task}: expected sessions, each a line or a list that ends with two different items"
    if preparation is not None and preparation.item_separator is not None:
        problem += f"; the model splits a line at {preparation.item_separator!r}"
    steps = []
    for session in sessions:
        if isinstance(session, str):
            raise ValueError(problem)
        if preparation is not None and preparation.phrases:
            session = preparation.join(list(session))
        if len(session) > 1 and session[-1] != session[-2]:
            steps.append((session[-2], session[-1]))
    if not steps:
        raise ValueError(problem)
    return steps


def _next_item(wv: KeyedVectors, sessions: Sessions, k: int, reading: Reading, encoding: str | None) -> Score:
    """Each session's last item is sought among the neighbours of the one before. An unknown item is a miss."""
    rows = wv.key_to_index
    task = "next item"
    if isinstance(sessions, str | os.PathLike):
        task = _task_name(sessions)
        sessions = _sessions_in(wv, sessions, reading, encoding)
    steps = _last_steps(sessions, wv.preparation, task)
    known = [(seen, wanted) for seen, wanted in steps if seen in rows and wanted in rows]

    queries = list(dict.fromkeys(seen for seen, _ in known))
    recommended = {}
    for query, neighbours in zip(queries, wv.most_similar_batch(queries, k), strict=True):
        recommended[query] = {key for key, _ in neighbours}
    hits = sum(1 for seen, wanted in known if wanted in recommended[seen])
    return Score(f"{task}@{k}", "", *intervals.rate(hits, len(steps)), known=len(known), total=len(steps))


def _paths(given: PathLike | Iterable[PathLike] | None) -> list[PathLike]:
    if given is None:
        return []
    if isinstance(given, str | os.PathLike):
        return [given]
    return list(given)


def evaluate(
    vectors: VectorsLike,
    analogies: PathLike | Iterable[PathLike] | None = None,
    similarity: PathLike | Iterable[PathLike] | None = None,
    next_item: Sessions | None = None,
    k: int = 10,
    first: int = 30_000,
    *,
    rating_column: str | int | None = None,
    encoding: str | None = None,
    input_format: str | None = None,
    text_column: str | int | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    quoted: bool | None = None,
) -> list[Score]:
    """Score word vectors on analogies, rated pairs and held-out sessions.

    Given none of these, it downloads and uses three English sets: Google's analogies (Mikolov et al. 2013),
    WordSim-353 (Finkelstein et al. 2002) and SimLex-999 (Hill et al. 2015).

    Parameters
    ----------
    vectors : model or KeyedVectors
        What is scored.
    analogies : path or paths, optional
        Files with lines of four words, under lines such as `: capitals`.
    similarity : path or paths, optional
        Files with two words and a rating in each row.
    next_item : path or iterable of lists, optional
        Held-out sessions: lists of items, or a file with a session in each record. A file's text goes through the
        vectors' `preparation`, and so is split at their item separator if they have one.
    k : int, default 10
        How many items are recommended for each session.
    first : int, default 30,000
        How many of the most frequent words are searched for an analogy's answer.
    rating_column : str or int, optional
        The name of the ratings' column, or its number from 1, for files in which several could be meant.
    encoding : str, optional
        The files' encoding, if it is not UTF-8.
    input_format, text_column, delimiter, header, quoted : optional
        If `next_item` is a table: its format, the column of its sessions, what stands between its cells, whether its
        first row names the columns, and whether quotes enclose cells. Each is worked out if it is not given.

    Returns
    -------
    list of Score
        One for each task, and one for each section of an analogy file.

    Raises
    ------
    ValueError
        If the lists of files are empty, or a file has no items of the kind expected.

    Warns
    -----
    NothingCoveredWarning
        If the vectors know none of a task's items. Under `tune` this is an error.

    Examples
    --------
    >>> for score in w2v.evaluate(model, analogies="questions-words.txt", similarity="simlex999.txt"):
    ...     print(score.task, score.section, score.value, score.coverage)
    """
    reading = Reading(
        documents="line",
        text_column=text_column,
        delimiter=delimiter,
        quoted=quoted,
        encoding=encoding or "utf-8",
        header=header,
        input_format=input_format,
    )
    wv = as_vectors(vectors).settled()
    if k < 1 or first < 1:
        raise ValueError("k and first must be at least 1")
    if analogies is None and similarity is None and next_item is None:
        analogies, similarity = fetch_standard_sets()
    scores = []
    for path in _paths(analogies):
        scores += _analogies(wv, path, first, encoding)
    for path in _paths(similarity):
        scores.append(_similarity(wv, path, rating_column, encoding))
    if next_item is not None:
        scores.append(_next_item(wv, next_item, k, reading, encoding))
    if not scores:
        raise ValueError("there is nothing to score on: give analogies, similarity or next-item data")
    for score in scores:
        problem = _lack_of_coverage(score)
        if problem is not None:
            advice = "check that they are spelt and separated as in the corpus"
            warnings.warn(f"{problem}; {advice}", NothingCoveredWarning, stacklevel=2)
    return scores


def _lack_of_coverage(score: Score) -> str | None:
    """Say why too little of a whole task is known to score it, or return None if enough is."""
    if score.section:
        return None
    if not score.known:
        return f"{score.task} is 0% covered: each of its {score.total:,} cases has a word that the vectors lack"
    if math.isnan(score.value) and score.known < intervals.FEWEST_PAIRS:
        return (
            f"{score.task} has no score, which takes {intervals.FEWEST_PAIRS} pairs: "
            f"the vectors have both words of only {score.known} of its {score.total:,}"
        )
    return None


def mean_score(scores: Iterable[Score]) -> float:
    """Average the scores of whole tasks into one number, such as `tune` needs.

    Parameters
    ----------
    scores : iterable of Score
        What `evaluate` returned. The scores of sections are left out.

    Returns
    -------
    float
        The mean, which is NaN if any task had too few known items.
    """
    return float(np.mean([score.value for score in scores if not score.section]))
