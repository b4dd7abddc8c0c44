"""Finding the keys for the words that a user names for a map."""

import logging
from collections.abc import Hashable, Iterable, Mapping

from w2v.vectors import Key, KeyedVectors
from w2v.vectors.spelling import not_known

logger = logging.getLogger(__name__)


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


def warn_of_unseen(wv: KeyedVectors, keys: list[Key]) -> None:
    """Say which points have only a vector that was made from subwords, since a typo would look like any other word."""
    unseen = [key for key in keys if not wv.has_index_for(key)]
    if unseen:
        logger.warning(
            "%d of the words on the map are placed by their spelling alone; %s", len(unseen), not_known(wv, unseen[0])
        )
