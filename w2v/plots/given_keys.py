"""Finding the keys for the words that a user names for a map."""

import logging
from collections.abc import Hashable, Iterable, Mapping

from w2v.formats.facts import visible
from w2v.vectors import Key, KeyedVectors
from w2v.vectors.spelling import not_known

logger = logging.getLogger(__name__)

MOST_UNSEEN_NAMED = 10


def _has_vector(wv: KeyedVectors, word: Key) -> bool:
    """Vectors with subwords take any word, but give zeros for one in which they know no part."""
    return wv.has_index_for(word) or (word in wv and bool(wv[word].any()))


def as_key(wv: KeyedVectors, word: Key) -> Key:
    """Return a word's key, so that "King" and "king" are one point if the vectors' preparation folds the case."""
    if not _has_vector(wv, word):
        raise ValueError(not_known(wv, word))
    if wv.has_index_for(word):
        return wv.index_to_key[wv.get_index(word)]
    return word


def arrows_by_key(wv: KeyedVectors, arrows: Iterable[tuple[Key, Key]]) -> list[tuple[Key, Key]]:
    """Return the keys at which each arrow starts and ends."""
    pairs = []
    for arrow in arrows:
        try:
            start, end = arrow
        except (TypeError, ValueError):
            raise ValueError(
                f'arrows is a list of pairs, such as [("man", "woman")], but holds {arrow!r:.60}'
            ) from None
        pairs.append((as_key(wv, start), as_key(wv, end)))
    return pairs


def groups_by_key(wv: KeyedVectors, groups: Mapping[Key, Hashable]) -> dict[Key, Hashable]:
    """Return each key's group. Words without a vector are only left off, since nearly every lexicon has some."""
    group_of = {}
    unknown = []
    for word, group in groups.items():
        if isinstance(group, list | set):
            raise TypeError(
                f'groups gives each word its group, as in {{"king": "royals"}}, but {word!r:.60} has a list'
            )
        if _has_vector(wv, word):
            group_of[as_key(wv, word)] = group
        else:
            unknown.append(word)
    if unknown and not group_of:
        raise ValueError(f"none of the grouped words has a vector; {not_known(wv, unknown[0])}")
    if unknown:
        logger.warning(
            "%d of the %d grouped words have no vector, and are left off; %s",
            len(unknown),
            len(groups),
            not_known(wv, unknown[0]),
        )
    return group_of


def report_unseen(wv: KeyedVectors, keys: list[Key]) -> str:
    """Warn of keys whose vectors are only made from subwords, and return a caption's sentence about them, if any.

    A typo, or a word that the corpus lacks, would otherwise look like any other point.
    """
    unseen = [key for key in keys if not wv.has_index_for(key)]
    if not unseen:
        return ""
    logger.warning("the map places %d of its words by spelling alone; %s", len(unseen), not_known(wv, unseen[0]))
    named = ", ".join(map(visible, unseen[:MOST_UNSEEN_NAMED]))
    if len(unseen) > MOST_UNSEEN_NAMED:
        named += f" and {len(unseen) - MOST_UNSEEN_NAMED:,} more"
    return f"Not in the vocabulary, and so placed by spelling alone: {named}."
