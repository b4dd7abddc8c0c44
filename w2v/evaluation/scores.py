"""Scores with their uncertainty and their coverage."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from w2v.files import FormatError, PathLike, is_path, name_of
from w2v.records import Reading
from w2v.records.lists import read_sessions
from w2v.vectors import word_benchmarks as evaluation
from w2v.vectors.keyed import KeyedVectors
from w2v.vectors.spelling import typed_key

Z = 1.96
Judge = Callable[[Any], float]


@dataclass(frozen=True)
class Score:
    """`low` to `high` is a 95% interval. All three are NaN if too few items are known."""

    task: str
    section: str
    """Of an analogy file; empty for a whole task."""
    value: float
    low: float
    high: float
    known: int
    total: int

    @property
    def coverage(self) -> float:
        return self.known / max(self.total, 1)


def _rate(hits: int, n: int) -> tuple[float, float, float]:
    """With Wilson's interval."""
    if not n:
        return math.nan, math.nan, math.nan
    centre, spread = hits + Z * Z / 2, Z * math.sqrt(hits * (n - hits) / n + Z * Z / 4)
    return hits / n, max(centre - spread, 0) / (n + Z * Z), min((centre + spread) / (n + Z * Z), 1)


def _correlation(a: list[float], b: list[float]) -> tuple[float, float, float]:
    """Spearman's, with the interval of Bonett and Wright (2000)."""
    if len(a) < 4 or len(set(a)) == 1 or len(set(b)) == 1:
        return math.nan, math.nan, math.nan
    rho = float(np.corrcoef(_ranks(a), _ranks(b))[0, 1])
    centre, spread = math.atanh(rho * (1 - 1e-12)), Z * math.sqrt((1 + rho * rho / 2) / (len(a) - 3))
    return rho, math.tanh(centre - spread), math.tanh(centre + spread)


def _ranks(values: list[float]) -> np.ndarray:
    """Importing scipy.stats for this would take longer than the evaluation."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[places]


def _analogies(wv: KeyedVectors, path: PathLike, first: int, encoding: str | None) -> Iterator[Score]:
    keys, name = wv.index_to_key[:first], Path(name_of(path)).stem
    prepare = cache(wv.prepared_key) if wv.preparation else str
    sections = evaluation.analogy_sections(keys, wv.vectors[:first], path, True, False, encoding, prepare)
    sizes = np.array([[len(part) for part in section[1:]] for section in sections])
    if not sizes.any():
        raise FormatError(f"{name_of(path)} has no questions")
    titles = ["", *(section.title for section in sections)]
    for title, (right, wrong, missed) in zip(titles, [sizes.sum(axis=0).tolist(), *sizes.tolist()], strict=True):
        yield Score(name, title, *_rate(right, right + wrong), right + wrong, right + missed)


def _similarity(wv: KeyedVectors, path: PathLike, rating_column: str | int | None, encoding: str | None) -> Score:
    pairs = evaluation.rated_pairs(
        wv.index_to_key, wv.vectors, path, None, encoding, True, rating_column, wv.prepared_key
    )
    if not pairs:
        raise FormatError(f"{name_of(path)} has no line of two words and a number")
    known = [(rating, cosine) for rating, cosine in pairs if cosine is not None]
    return Score(
        Path(name_of(path)).stem,
        "",
        *_correlation([a for a, _ in known], [b for _, b in known]),
        len(known),
        len(pairs),
    )


def _next_item(wv: KeyedVectors, sessions: Any, k: int, reading: Reading, encoding: str | None) -> Score:
    """Each session's last item is sought among the neighbours of the one before. An unknown item is a miss."""
    name = Path(name_of(sessions)).stem if is_path(sessions) else "next item"
    if is_path(sessions):
        listed = read_sessions(sessions, reading, encoding, wv.key_to_index.__contains__)
        sessions = ([typed_key(wv, item) for item in items[-2:]] for items in listed)
    ends = [tuple(session[-2:]) for session in sessions if len(session) > 1 and session[-1] != session[-2]]
    if not ends or (isinstance(sessions, list) and isinstance(sessions[0], str)):
        raise ValueError(f"{name}: expected sessions, each a line or a list that ends with two different items")
    known = [(last, wanted) for last, wanted in ends if last in wv.key_to_index and wanted in wv.key_to_index]
    asked = list(dict.fromkeys(last for last, _ in known))
    near = dict(zip(asked, map(dict, wv.most_similar_batch(asked, k)), strict=True))
    return Score(
        f"{name}@{k}", "", *_rate(sum(wanted in near[last] for last, wanted in known), len(ends)), len(known), len(ends)
    )


def _paths(given: PathLike | Iterable[PathLike]) -> list[Any]:
    return [given] if is_path(given) else list(given)  # type: ignore[arg-type]


def evaluate(
    vectors: Any,
    analogies: PathLike | Iterable[PathLike] = (),
    similarity: PathLike | Iterable[PathLike] = (),
    next_item: Any = None,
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

    Parameters
    ----------
    vectors
        A model, or its KeyedVectors.
    analogies
        Files with lines of four words, under lines such as `: capitals`.
    similarity
        Files with two words and a rating in each row.
    next_item
        Held-out sessions: lists of items, or a file with a session in each record.
    k
        How many items are recommended for each session.
    first
        How many of the most frequent words are searched for an analogy's answer.
    rating_column
        The name of the ratings' column, or its number from 1, for files in which several could be meant.
    encoding
        The files' encoding, if it is not UTF-8.
    input_format, text_column, delimiter, header, quoted
        How to read `next_item` if it is a table; see `w2v.records.Reading`.

    Returns
    -------
    list of Score
        One for each task, and one for each section of an analogy file.
    """
    reading = Reading(
        "line", text_column, delimiter, quoted, encoding or "utf-8", header=header, input_format=input_format
    )
    wv = getattr(vectors, "wv", vectors).settled()
    if k < 1 or first < 1:
        raise ValueError("k and first must be at least 1")
    scores = [score for path in _paths(analogies) for score in _analogies(wv, path, first, encoding)]
    scores += [_similarity(wv, path, rating_column, encoding) for path in _paths(similarity)]
    scores += [] if next_item is None else [_next_item(wv, next_item, k, reading, encoding)]
    if not scores:
        raise ValueError("there is nothing to score on: give analogies, similarity or next-item data")
    return scores


def mean_score(scores: Iterable[Score]) -> float:
    """Over whole tasks."""
    return float(np.mean([score.value for score in scores if not score.section]))
