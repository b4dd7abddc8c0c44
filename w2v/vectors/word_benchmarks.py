"""Analogy and word-similarity benchmarks, and the Word Mover's Distance."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from w2v.files import FormatError, PathLike, name_of
from w2v.records import read_lines
from w2v.records.ratings import read_rated_pairs
from w2v.vectors import search

Prepare = Callable[[str], str]
"""Turns a word as it is written into the key to look for, as `KeyedVectors.prepared_key` does."""
logger = logging.getLogger(__name__)


class Section(NamedTuple):
    """Analogy questions, by their outcome."""

    title: str
    right: list[tuple[str, ...]]
    wrong: list[tuple[str, ...]]
    missed: list[tuple[str, ...]]
    """Those that are wrong, and those with an unknown word."""


def _lines(path: PathLike, encoding: str | None) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(read_lines(path, encoding), 1) if line.strip())


def _fold(text: str, case_insensitive: bool) -> str:
    return unicodedata.normalize("NFC", text.upper()) if case_insensitive else text


def _folded(keys: Sequence[Any], case_insensitive: bool) -> tuple[list[str], dict[str, int]]:
    """The keys as compared, and the first row of each. Upper case is what gensim reports."""
    names = [_fold(str(key), case_insensitive) for key in keys]
    return names, dict(zip(names[::-1], range(len(names) - 1, -1, -1), strict=True))


def _answers(vectors: np.ndarray, names: list[str], asked: np.ndarray, by_cosmul: bool) -> list[str | None]:
    """For rows a, b, c: the word nearest to b - a + c that is none of the three in any of its spellings."""
    k = 1 + sum(count for _, count in Counter(names).most_common(3))
    found = search.analogies(vectors, asked, k, by_cosmul).tolist()
    return [
        next((names[row] for row in rows if row >= 0 and names[row] not in (names[a], names[b], names[c])), None)
        for rows, (a, b, c) in zip(found, asked.tolist(), strict=True)
    ]


def _question(line: str, case_insensitive: bool, prepare: Prepare) -> tuple[str, ...]:
    """Return the words of an analogy as keys, unless preparing would make one of two, as stemming can."""
    written = tuple(_fold(line, case_insensitive).split())
    if prepare is str:
        return written
    prepared = tuple(_fold(prepare(word), case_insensitive) for word in line.split())
    return prepared if len(set(prepared)) == len(set(written)) else written


def analogy_sections(
    keys: Sequence[Any],
    vectors: np.ndarray,
    path: PathLike,
    case_insensitive: bool,
    cosmul: bool,
    encoding: str | None = None,
    prepare: Prepare = str,
) -> list[Section]:
    names, rows = _folded(keys, case_insensitive)
    sections, questions = list[Section](), []
    for number, line in _lines(path, encoding):
        words = _question(line, case_insensitive, prepare)
        if line.lstrip().startswith((": ", ":\t")):
            sections.append(Section(line.lstrip()[2:].strip(), [], [], []))
        elif not sections or len(words) != 4:
            expected = "four words" if sections else "a section such as ': capitals'"
            raise FormatError(f"{name_of(path)}, line {number}: expected {expected}, but found {line[:60]!r}")
        else:
            questions.append((sections[-1], words, all(word in rows for word in words)))
    asked = np.array([[rows[word] for word in words[:3]] for _, words, known in questions if known], np.int64)
    answers = iter(_answers(vectors, names, asked.reshape(-1, 3), cosmul))
    for section, words, known in questions:
        if known and next(answers) == words[3]:
            section.right.append(words)
        else:
            section.missed.append(words)
            section.wrong.extend([words] * known)
    return sections


def analogies(
    keys: Sequence[Any],
    vectors: np.ndarray,
    path: PathLike,
    case_insensitive: bool,
    count_unknown: bool,
    cosmul: bool,
    prepare: Prepare = str,
) -> tuple[float, list[dict[str, Any]]]:
    """As gensim reports them: the accuracy, and the right and wrong questions of each section, then of all."""
    sections: list[dict[str, Any]] = [
        {"section": title, "correct": right, "incorrect": missed if count_unknown else wrong}
        for title, right, wrong, missed in analogy_sections(
            keys, vectors, path, case_insensitive, cosmul, None, prepare
        )
    ]
    total = {kind: [words for section in sections for words in section[kind]] for kind in ("correct", "incorrect")}
    accuracy = len(total["correct"]) / max(len(total["correct"]) + len(total["incorrect"]), 1)
    logger.info("%s: %.1f%% right", name_of(path), 100 * accuracy)
    return accuracy, [*sections, {"section": "Total accuracy", **total}]


def rated_pairs(
    keys: Sequence[Any],
    vectors: np.ndarray,
    path: PathLike,
    delimiter: str | None,
    encoding: str | None,
    case_insensitive: bool,
    rating_column: str | int | None = None,
    prepare: Prepare = str,
) -> list[tuple[float, float | None]]:
    """Return each pair's rating, and its cosine if both words are known. `read_rated_pairs` reads the file."""
    _, rows = _folded(keys, case_insensitive)
    rated = read_rated_pairs(path, delimiter, encoding, rating_column)
    ratings = [pair.rating for pair in rated]
    pairs = [[rows.get(_fold(prepare(word), case_insensitive), -1) for word in pair[:2]] for pair in rated]
    sides = (
        search.unit(vectors[np.array(pairs, np.int64).reshape(-1, 2)]) if len(keys) else np.zeros((len(pairs), 2, 1))
    )
    cosines = np.einsum("ij,ij->i", sides[:, 0], sides[:, 1]).tolist()
    return [
        (rating, cosine if min(pair) >= 0 else None)
        for rating, cosine, pair in zip(ratings, cosines, pairs, strict=True)
    ]


def word_pairs(pairs: list[tuple[float, float | None]], count_unknown: bool, name: str) -> tuple[Any, Any, float]:
    """Pearson's and Spearman's correlations with their p-values, and the percentage of pairs with an unknown word."""
    from scipy import stats

    scored = [(rating, cosine or 0.0) for rating, cosine in pairs if cosine is not None or count_unknown]
    if len(scored) < 2:
        raise ValueError(f"{name}: {len(scored)} of {len(pairs)} pairs can be scored; check the delimiter")
    unknown = sum(cosine is None for _, cosine in pairs)
    return stats.pearsonr(*np.transpose(scored)), stats.spearmanr(*np.transpose(scored)), 100 * unknown / len(pairs)


def movers_distance(a: np.ndarray, a_counts: Sequence[int], b: np.ndarray, b_counts: Sequence[int]) -> float:
    """The least cost of moving one document's words onto another's (Kusner et al. 2015), by linear programming."""
    from scipy import optimize, sparse, spatial

    sources, sinks = sparse.eye(len(a)), sparse.eye(len(b))
    totals = sparse.vstack([sparse.kron(sources, np.ones((1, len(b)))), sparse.kron(np.ones((1, len(a))), sinks)])
    masses = np.concatenate([np.divide(a_counts, sum(a_counts)), np.divide(b_counts, sum(b_counts))])
    return float(optimize.linprog(spatial.distance.cdist(a, b).ravel(), A_eq=totals, b_eq=masses).fun)
