"""Analogy and word-similarity benchmarks, and the Word Mover's Distance."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from w2v.corpus.text import read_lines
from w2v.files import FormatError, PathLike, name_of
from w2v.vectors import search

logger = logging.getLogger(__name__)


def _lines(path: PathLike, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(read_lines(path, encoding), 1) if line.strip())


def _folded(keys: Sequence[Any], case_insensitive: bool) -> tuple[list[str], dict[str, int]]:
    """The keys as compared, and the first row of each. Upper case is what gensim reports."""
    names = [str(key).upper() if case_insensitive else str(key) for key in keys]
    return names, dict(zip(names[::-1], range(len(names) - 1, -1, -1), strict=True))


def _answers(vectors: np.ndarray, names: list[str], asked: np.ndarray, by_cosmul: bool) -> list[str | None]:
    """For rows a, b, c: the word nearest to b - a + c that is none of the three in any of its spellings."""
    k = 1 + sum(count for _, count in Counter(names).most_common(3))
    found = search.analogies(vectors, asked, k, by_cosmul).tolist()
    return [
        next((names[row] for row in rows if row >= 0 and names[row] not in (names[a], names[b], names[c])), None)
        for rows, (a, b, c) in zip(found, asked.tolist(), strict=True)
    ]


def analogies(
    keys: Sequence[Any], vectors: np.ndarray, path: PathLike, case_insensitive: bool, count_unknown: bool, cosmul: bool
) -> tuple[float, list[dict[str, Any]]]:
    """The accuracy, and the right and wrong questions of each section, then of all."""
    names, rows = _folded(keys, case_insensitive)
    sections: list[dict[str, Any]] = []
    questions = []
    for number, line in _lines(path):
        words = tuple((line.upper() if case_insensitive else line).split())
        if line.startswith(": "):
            sections.append({"section": line[2:].strip(), "correct": [], "incorrect": []})
        elif not sections or len(words) != 4:
            expected = "four words" if sections else "a section such as ': capitals'"
            raise FormatError(f"{name_of(path)}, line {number}: expected {expected}, but found {line[:60]!r}")
        else:
            questions.append((sections[-1], words, all(word in rows for word in words)))
    asked = np.array([[rows[word] for word in words[:3]] for _, words, known in questions if known], np.int64)
    answers = iter(_answers(vectors, names, asked.reshape(-1, 3), cosmul))
    for section, words, known in questions:
        if known or count_unknown:
            section["correct" if known and next(answers) == words[3] else "incorrect"].append(words)
    total = {kind: [words for section in sections for words in section[kind]] for kind in ("correct", "incorrect")}
    accuracy = len(total["correct"]) / max(len(total["correct"]) + len(total["incorrect"]), 1)
    logger.info("%s: %.1f%% right; %d of %d questions known", name_of(path), 100 * accuracy, len(asked), len(questions))
    return accuracy, [*sections, {"section": "Total accuracy", **total}]


def word_pairs(
    keys: Sequence[Any],
    vectors: np.ndarray,
    path: PathLike,
    delimiter: str,
    encoding: str,
    case_insensitive: bool,
    count_unknown: bool,
) -> tuple[Any, Any, float]:
    """Pearson's and Spearman's correlations with their p-values, and the percentage of pairs with an unknown word."""
    from scipy import stats

    _, rows = _folded(keys, case_insensitive)
    gold, found, unknown, total = [], [], 0, 0
    for number, line in _lines(path, encoding):
        if line.startswith("#"):
            continue
        try:
            a, b, rating = map(str.strip, (line.upper() if case_insensitive else line).strip().split(delimiter))
            score = float(rating)
        except ValueError:
            if not total:  # a title or a row of column names
                continue
            problem = f"expected two words and a number, separated by {delimiter!r}, but found {line[:60]!r}"
            raise FormatError(f"{name_of(path)}, line {number}: {problem}") from None
        known = a in rows and b in rows
        total, unknown = total + 1, unknown + (not known)
        if known or count_unknown:
            gold.append(score)
            found.append(float(search.unit(vectors[rows[a]]) @ search.unit(vectors[rows[b]])) if known else 0.0)
    if len(gold) < 2:
        raise ValueError(f"{name_of(path)}: {len(gold)} of {total} pairs can be scored; check delimiter={delimiter!r}")
    return stats.pearsonr(gold, found), stats.spearmanr(gold, found), 100 * unknown / total


def movers_distance(a: np.ndarray, a_counts: Sequence[int], b: np.ndarray, b_counts: Sequence[int]) -> float:
    """The least cost of moving one document's words onto another's (Kusner et al. 2015), by linear programming."""
    from scipy import optimize, sparse, spatial

    sources, sinks = sparse.eye(len(a)), sparse.eye(len(b))
    totals = sparse.vstack([sparse.kron(sources, np.ones((1, len(b)))), sparse.kron(np.ones((1, len(a))), sinks)])
    masses = np.concatenate([np.divide(a_counts, sum(a_counts)), np.divide(b_counts, sum(b_counts))])
    return float(optimize.linprog(spatial.distance.cdist(a, b).ravel(), A_eq=totals, b_eq=masses).fun)
