"""Which keys a map shows, and which of them get their labels first."""

from dataclasses import dataclass

import numpy as np

from w2v.plots.layout import FEWEST_FOR_TSNE
from w2v.vectors import Key, KeyedVectors, search
from w2v.workflows.sentence_means import Frequencies

PAGE_KEYS = 2000
FIGURE_KEYS = 150
FIGURE_CHARACTERS = 1500
"""By default a figure has no more than this in its labels, so that it can be read when it is printed on a page."""
MOST_KEYS = 50_000

KEYS_INSPECTED = 100
LEAST_SKEW_OF_WORDS = 3
"""Even in a short text, the commonest word is this many times as frequent as the median one."""
LEAST_SHARE_OF_COMMONEST_WORD = 0.01
"""In running text the commonest word makes up 3 to 7% of the tokens. A shop's best seller has far less."""
MOST_SHARE_OF_FUNCTION_WORDS = 0.1
"""If half of the tokens take more of the vocabulary than this, the keys are not the words of running text."""
LONGEST_SLIGHT_WORD = 2
CANDIDATES = 1500
CLOSE_NEIGHBOURS = 5
CLOSE_FUNCTION_WORDS = 3


@dataclass(frozen=True)
class Choice:
    """The keys of a map."""

    keys: list[Key]
    """Those that deserve a label most come first."""
    n_named: int
    """The user named this many of the first keys."""
    description: str
    """Which keys these are, such as "The 2,000 most frequent of the model's 68,285 words"."""


def _rows_by_frequency(wv: KeyedVectors) -> np.ndarray:
    """The rows of a graph's nodes, or of words that were added later, are not in this order."""
    counts = wv.expandos.get("count")
    if counts is None:
        return np.arange(len(wv))
    return np.argsort(-counts.astype(np.float64), kind="stable")


def _has_frequencies(wv: KeyedVectors) -> bool:
    counts = wv.expandos.get("count")
    return counts is not None and len(counts) > 0 and counts.min() < counts.max()


def keys_are_words(wv: KeyedVectors) -> bool:
    """Return whether the keys look like words, and not like ids, numbered nodes or the names of documents."""
    if wv.keys_are_ids or not _has_frequencies(wv):
        return False
    first_keys = wv.index_to_key[:KEYS_INSPECTED]
    numbered = [key for key in first_keys if not isinstance(key, str) or any(map(str.isdigit, key))]
    if 2 * len(numbered) > len(first_keys):
        return False
    counts = wv.expandos["count"]
    return Frequencies.of(wv).by_rank or bool(counts.max() >= LEAST_SKEW_OF_WORDS * np.median(counts))


def _count_function_words(wv: KeyedVectors, rows: np.ndarray) -> int:
    """Return how many of the commonest words make up half of the text, or 0 for keys that are not such words.

    In any language these are mostly function words, such as "the" and "not". A model keeps no text to tell more from.
    """
    if not keys_are_words(wv):
        return 0
    frequencies = Frequencies.of(wv)
    counts = 1 / (rows + 1) if frequencies.by_rank else wv.expandos["count"][rows]
    shares = counts / frequencies.total
    n_commonest = int(np.searchsorted(np.cumsum(shares), 0.5)) + 1
    if shares[0] < LEAST_SHARE_OF_COMMONEST_WORD or n_commonest > MOST_SHARE_OF_FUNCTION_WORDS * len(wv):
        return 0
    return n_commonest


def _is_slight(key: Key) -> bool:
    """Whether a key is a number, punctuation or a letter or two. Chinese characters, which have no case, are words."""
    letters = "".join(filter(str.isalpha, str(key)))
    has_case = letters.lower() != letters.upper()
    return not letters or (has_case and len(letters) <= LONGEST_SLIGHT_WORD)


def _telling_first(wv: KeyedVectors, rows: np.ndarray, n_function_words: int) -> np.ndarray:
    """Reorder rows that come by frequency: first the frequent words that say most, and the function words last.

    A word says much if it has close neighbours, as "carbon" and "march" have, and is unlike the function words.
    """
    function_rows, candidate_rows, rare_rows = np.split(rows, [n_function_words, n_function_words + CANDIDATES])
    if not n_function_words or len(candidate_rows) <= CLOSE_NEIGHBOURS:
        return rows
    candidates = wv.vectors_at(candidate_rows.tolist())
    _, to_neighbours = search.neighbour_graph(candidates, CLOSE_NEIGHBOURS)
    _, to_function_words = search.nearest(wv.vectors_at(function_rows.tolist()), candidates, CLOSE_FUNCTION_WORDS)
    with np.errstate(invalid="ignore"):  # the layout refuses vectors that are not finite
        scores = to_neighbours.mean(axis=1) - to_function_words.mean(axis=1)
    scores[[_is_slight(wv.index_to_key[row]) for row in candidate_rows]] = -np.inf
    return np.concatenate([candidate_rows[np.argsort(-scores, kind="stable")], rare_rows, function_rows])


def _count_that_fits(keys: list[Key]) -> int:
    """Return how many of these keys a figure takes by default. Long ones, such as products' names, make it fewer."""
    n_characters = np.cumsum([len(str(key)) for key in keys])
    return max(int(np.searchsorted(n_characters, FIGURE_CHARACTERS, "right")), FEWEST_FOR_TSNE)


def _frequent_keys(wv: KeyedVectors, count: int, noun: str, for_default_figure: bool) -> tuple[list[Key], str]:
    """Return `count` frequent keys, and how they were chosen."""
    rows = _rows_by_frequency(wv)
    n_function_words = _count_function_words(wv, rows)
    of_all = f"the model's {len(wv):,} {noun}"
    if for_default_figure and len(wv) > count:
        count = _count_that_fits([wv.index_to_key[row] for row in rows[n_function_words:][:count]])
    if for_default_figure and n_function_words and len(wv) > count:
        rows = _telling_first(wv, rows, n_function_words)[:count]
        how = f"{count:,} of {of_all}: frequent ones that have close neighbours, without function words"
    else:
        rows = _telling_first(wv, rows[:count], n_function_words)
        if count >= len(wv):
            how = f"all of {of_all}"
        elif _has_frequencies(wv):
            how = f"the {count:,} most frequent of {of_all}"
        else:
            how = f"the first {count:,} of {of_all}"
    return [wv.index_to_key[row] for row in rows], how


def _adds_grouped_keys(n_grouped: int, has_words: bool, top: int | None) -> bool:
    """A list of groups may cover the whole vocabulary. It must not swamp the words or the number that were given."""
    if top:
        return n_grouped <= max(top, FIGURE_KEYS)
    return not has_words and n_grouped <= MOST_KEYS


def choose(
    wv: KeyedVectors,
    words: list[Key],
    arrow_ends: list[Key],
    grouped: list[Key],
    *,
    top: int | None,
    for_page: bool,
    noun: str,
) -> Choice:
    """Return the keys of a map: those that the user named in any way, and then frequent ones."""
    named = arrow_ends + words
    is_grouped_added = _adds_grouped_keys(len(grouped), bool(words), top)
    wants_only_groups = top == 0 and bool(grouped) and is_grouped_added
    takes_default = not (named or top or wants_only_groups)
    if is_grouped_added:
        named += grouped
    named = list(dict.fromkeys(named))

    if takes_default:
        top = PAGE_KEYS if for_page else FIGURE_KEYS
    frequent: list[Key] = []
    how = ""
    if top:
        frequent, how = _frequent_keys(wv, top, noun, for_default_figure=takes_default and not for_page)
    grouped_keys = set(grouped)
    frequent_grouped = [key for key in frequent if key in grouped_keys]
    keys = list(dict.fromkeys(named + frequent_grouped + frequent))
    if len(keys) < 2:
        raise ValueError(f"a map needs two {noun} or more, not {len(keys)}; name more, or add frequent ones with --top")
    if len(keys) > MOST_KEYS:
        raise ValueError(f"a map can have at most {MOST_KEYS:,} words, not {len(keys):,}")

    if len(keys) == len(frequent):
        description = how
    elif len(keys) == len(named):
        description = f"{len(named):,} chosen {noun}"
    else:
        description = f"{len(named):,} chosen {noun}, with {how}"
    return Choice(keys, len(named), description[:1].upper() + description[1:])
