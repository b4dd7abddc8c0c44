"""Benchmarks of word analogies and word similarity."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from w2v.files import FormatError, PathLike, name_of
from w2v.records import read_lines
from w2v.records.ratings import read_rated_pairs
from w2v.vectors import search
from w2v.vectors.correlation import ranks
from w2v.vectors.keys import Key, first_rows_by_key
from w2v.vectors.quantized import Matrix

logger = logging.getLogger(__name__)

Prepare = Callable[[str], str]
"""Turns a word as it is written into the key to look for, as `KeyedVectors.prepared_key` does."""
Split = Callable[[str], list[str]]
"""Turns a line into the words that it lists."""
Question = tuple[str, ...]
"""The four words of "a is to b as c is to d"."""

QUESTION_WORDS = 4
SECTION_MARKS = (": ", ":\t")


class Section(NamedTuple):
    """Analogy questions, by their outcome."""

    title: str
    right: list[Question]
    wrong: list[Question]
    missed: list[Question]
    """Those that are wrong, and those with an unknown word."""


class SectionReport(TypedDict):
    """A section as gensim reports it."""

    section: str
    correct: list[Question]
    incorrect: list[Question]


class Correlation(NamedTuple):
    """A correlation coefficient, under the names that SciPy's results have."""

    statistic: float
    pvalue: float

    @property
    def correlation(self) -> float:
        """Another name for `statistic`."""
        return self.statistic


def _fold(text: str, case_insensitive: bool) -> str:
    """Upper case is what gensim reports."""
    if case_insensitive:
        return unicodedata.normalize("NFC", text.upper())
    return text


def _folded_keys(keys: Sequence[Key], case_insensitive: bool) -> list[str]:
    return [_fold(str(key), case_insensitive) for key in keys]


def _answers(vectors: Matrix, names: list[str], asked: np.ndarray, by_cosmul: bool) -> Iterator[str | None]:
    """For rows a, b, c, yield the word nearest to b - a + c that is none of the three in any of its spellings."""
    most_spellings = sum(count for _, count in Counter(names).most_common(3))
    found = search.analogies(vectors, asked, most_spellings + 1, by_cosmul)
    for found_rows, asked_rows in zip(found.tolist(), asked.tolist(), strict=True):
        asked_names = [names[row] for row in asked_rows]
        answers = (names[row] for row in found_rows if row >= 0 and names[row] not in asked_names)
        yield next(answers, None)


def _question(line: str, case_insensitive: bool, prepare: Prepare, split: Split) -> Question:
    """Return the words of an analogy as keys, unless preparing would make one of two, as stemming can."""
    written = tuple(_fold(word, case_insensitive) for word in split(line))
    if prepare is str:
        return written
    prepared = tuple(_fold(prepare(word), case_insensitive) for word in split(line))
    if len(set(prepared)) == len(set(written)):
        return prepared
    return written


def _read_questions(
    path: PathLike, encoding: str | None, case_insensitive: bool, prepare: Prepare, split: Split
) -> tuple[list[Section], list[tuple[Section, Question]]]:
    """Return the file's sections, still empty, and each question with its section."""
    sections: list[Section] = []
    questions = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        text = line.lstrip()
        if not text:
            continue
        if text.startswith(SECTION_MARKS):
            sections.append(Section(text[2:].strip(), [], [], []))
            continue
        words = _question(line, case_insensitive, prepare, split)
        if not sections or len(words) != QUESTION_WORDS:
            expected = "four words" if sections else "a section such as ': capitals'"
            raise FormatError(f"{name_of(path)}, line {number}: expected {expected}, but found {line[:60]!r}")
        questions.append((sections[-1], words))
    return sections, questions


def analogy_sections(
    keys: Sequence[Key],
    vectors: Matrix,
    path: PathLike,
    case_insensitive: bool,
    cosmul: bool,
    encoding: str | None = None,
    prepare: Prepare = str,
    split: Split = str.split,
) -> list[Section]:
    """Answer the questions of a file in Google's format, by adding vectors or, with `cosmul`, multiplying cosines."""
    names = _folded_keys(keys, case_insensitive)
    rows = first_rows_by_key(names)
    sections, questions = _read_questions(path, encoding, case_insensitive, prepare, split)
    are_known = [all(word in rows for word in words) for _, words in questions]
    asked = []
    for (_, words), is_known in zip(questions, are_known, strict=True):
        if is_known:
            asked.append([rows[word] for word in words[:3]])
    answers = _answers(vectors, names, np.array(asked, np.int64).reshape(-1, 3), cosmul)
    for (section, words), is_known in zip(questions, are_known, strict=True):
        if not is_known:
            section.missed.append(words)
        elif next(answers) == words[3]:
            section.right.append(words)
        else:
            section.missed.append(words)
            section.wrong.append(words)
    return sections


def analogy_report(sections: list[Section], count_unknown: bool, name: str) -> tuple[float, list[SectionReport]]:
    """Return what gensim does: the accuracy, and the right and wrong questions of each section, then of all."""
    reports = []
    total = SectionReport(section="Total accuracy", correct=[], incorrect=[])
    for section in sections:
        incorrect = section.missed if count_unknown else section.wrong
        reports.append(SectionReport(section=section.title, correct=section.right, incorrect=incorrect))
        total["correct"] += section.right
        total["incorrect"] += incorrect
    n_questions = len(total["correct"]) + len(total["incorrect"])
    accuracy = len(total["correct"]) / max(n_questions, 1)
    logger.info("%s: %.1f%% right", name, 100 * accuracy)
    return accuracy, [*reports, total]


def rated_pairs(
    keys: Sequence[Key],
    vectors: Matrix,
    path: PathLike,
    delimiter: str | None,
    encoding: str | None,
    case_insensitive: bool,
    rating_column: str | int | None = None,
    prepare: Prepare = str,
) -> list[tuple[float, float | None]]:
    """Return each pair's rating, and its cosine if both words are known. `read_rated_pairs` reads the file."""
    rows = first_rows_by_key(_folded_keys(keys, case_insensitive))
    pairs = read_rated_pairs(path, delimiter, encoding, rating_column)

    def row_of(word: str) -> int:
        return rows.get(_fold(prepare(word), case_insensitive), -1)

    first_rows = np.array([row_of(pair[0]) for pair in pairs], np.int64)
    second_rows = np.array([row_of(pair[1]) for pair in pairs], np.int64)
    known = np.flatnonzero((first_rows >= 0) & (second_rows >= 0))
    first_vectors = search.unit(vectors[first_rows[known]])
    second_vectors = search.unit(vectors[second_rows[known]])
    cosines = np.einsum("ij,ij->i", first_vectors, second_vectors)
    cosine_at = dict(zip(known.tolist(), cosines.tolist(), strict=True))
    return [(pair.rating, cosine_at.get(place)) for place, pair in enumerate(pairs)]


def word_pair_report(
    pairs: list[tuple[float, float | None]], count_unknown: bool, name: str
) -> tuple[Correlation, Correlation, float]:
    """Return what gensim does: Pearson's and Spearman's correlations, and the percentage of unknown pairs."""
    from scipy import stats

    scored = [pair for pair in pairs if pair[1] is not None or count_unknown]
    if len(scored) < 2:
        raise ValueError(f"{name}: {len(scored)} of {len(pairs)} pairs can be scored; check the delimiter")
    ratings = [rating for rating, _ in scored]
    cosines = [cosine or 0.0 for _, cosine in scored]
    pearson = stats.pearsonr(ratings, cosines)
    spearman = Correlation(*stats.pearsonr(ranks(ratings), ranks(cosines)))
    n_unknown = len([cosine for _, cosine in pairs if cosine is None])
    return pearson, spearman, 100 * n_unknown / len(pairs)
