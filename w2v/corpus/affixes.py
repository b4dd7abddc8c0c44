"""Pairs of words whose spelling suggests that one is made from the other. Nothing here knows any language."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

SHORTEST_STEM = 3
LONGEST_DROPPED_ENDING = 2
LONGEST_SUFFIX = 5
SHORTEST_PART = 4
"""Of a compound, and of the base that follows a prefix."""
SHORTEST_PREFIX = 2
LONGEST_PREFIX = 6
LONGEST_WORD = 40
MOST_BASES_OF_A_STEM = 20
"""The commonest are kept. Without a limit, codes that differ only at the end would all be paired with each other."""
FEWEST_LINKS_OF_A_RULE = 10

Rule = tuple[str, str, str]
"""The kind of change, the letters that the base loses, and those that it gains."""
LAST_PART: Rule = ("last part of a compound", "", "")
FIRST_PART: Rule = ("first part of a compound", "", "")


class Links(NamedTuple):
    """For each link, the row of a derived word, the row of its base, and the number of the rule that joins them.

    The links of one rule are next to each other, and the rules are in rising order.
    """

    derived: np.ndarray
    bases: np.ndarray
    rules: np.ndarray

    def chosen(self, is_chosen: np.ndarray) -> "Links":
        """Return the links for which this array is true."""
        return Links(self.derived[is_chosen], self.bases[is_chosen], self.rules[is_chosen])


def spelling_links(keys: Sequence[Hashable]) -> Links:
    """Return the links of every rule that joins enough pairs of these keys, such as "y becomes ies".

    Many are accidents, such as "corn" and "corner". Keys with digits, and very long ones, get no links.
    """
    rows = {key: row for row, key in enumerate(keys) if isinstance(key, str) and _may_have_affixes(key)}
    pairs_by_rule: dict[Rule, list[tuple[int, int]]] = defaultdict(list)
    for find in (_suffixed, _prefixed, _compounded):
        for rule, derived, base in find(rows):
            pairs_by_rule[rule].append((derived, base))

    productive = [pairs for pairs in pairs_by_rule.values() if len(pairs) >= FEWEST_LINKS_OF_A_RULE]
    linked = np.array([pair for pairs in productive for pair in pairs], np.int64).reshape(-1, 2)
    sizes = np.array([len(pairs) for pairs in productive], np.int64)
    return Links(linked[:, 0], linked[:, 1], np.repeat(np.arange(len(sizes)), sizes))


def _may_have_affixes(word: str) -> bool:
    return len(word) <= LONGEST_WORD and not any(map(str.isdigit, word))


def _bases_by_stem(rows: Mapping[str, int]) -> dict[str, list[tuple[str, int]]]:
    """For each stem, the ending and the row of the words that are at most a short ending longer."""
    bases: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for word, row in rows.items():
        for cut in range(max(SHORTEST_STEM, len(word) - LONGEST_DROPPED_ENDING), len(word) + 1):
            of_stem = bases[word[:cut]]
            if len(of_stem) < MOST_BASES_OF_A_STEM or cut == len(word):
                of_stem.append((word[cut:], row))
    return bases


def _suffixed(rows: Mapping[str, int]) -> Iterator[tuple[Rule, int, int]]:
    bases = _bases_by_stem(rows)
    for word, row in rows.items():
        for cut in range(max(SHORTEST_STEM, len(word) - LONGEST_SUFFIX), len(word)):
            suffix = word[cut:]
            for ending, base in bases.get(word[:cut], ()):
                # Each pair comes once: at its longest stem, and with the shorter ending as the base's.
                if ending[:1] != suffix[0] and (len(ending), ending) < (len(suffix), suffix):
                    yield ("suffix", ending, suffix), row, base


def _prefixed(rows: Mapping[str, int]) -> Iterator[tuple[Rule, int, int]]:
    for word, row in rows.items():
        for cut in range(SHORTEST_PREFIX, min(LONGEST_PREFIX, len(word) - SHORTEST_PART) + 1):
            base = rows.get(word[cut:])
            if base is not None:
                yield ("prefix", "", word[:cut]), row, base


def _compounded(rows: Mapping[str, int]) -> Iterator[tuple[Rule, int, int]]:
    """One letter may join the parts, as in "Liebesbrief" and "new_york". The longest last part counts."""
    for word, row in rows.items():
        for cut in range(SHORTEST_PART, len(word) - SHORTEST_PART + 1):
            last = rows.get(word[cut:])
            if last is None:
                continue
            first = rows.get(word[:cut], rows.get(word[: cut - 1]))
            if first is not None:
                yield LAST_PART, row, last
                yield FIRST_PART, row, first
                break
