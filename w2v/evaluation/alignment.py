"""Comparing two spaces: orthogonal Procrustes (as in Hamilton et al. 2016), and the overlap of neighbours."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from w2v.vectors import Key, KeyedVectors, VectorsLike, as_vectors, search
from w2v.vectors.real_counts import real_counts


@dataclass(frozen=True)
class Shift:
    """How far one word moved between two sets of vectors.

    Attributes
    ----------
    word : key
        The word.
    distance : float
        1 - the cosine between its two vectors, once they are aligned.
    overlap : float
        The fraction of its neighbours that both sets have.
    noise_distance, noise_overlap : float or None
        The same between runs that differ only in their seed, if such runs were given. Another sample of text would
        move the word much further than that.
    old_count, new_count : int or None
        How often it occurred in each corpus, if the vectors say. Rare words move most, even if nothing has changed.
    """

    word: Key
    distance: float
    overlap: float
    noise_distance: float | None = None
    noise_overlap: float | None = None
    old_count: int | None = None
    new_count: int | None = None


def shared_keys(models: Iterable[VectorsLike], first: int | None = None) -> list[Key]:
    """Return the `first` keys that all the models have, ordered by their worst rank in any."""
    rankings = [as_vectors(model).settled().key_to_index for model in models]
    shared = list(rankings[0])
    for ranks in rankings[1:]:
        shared = [key for key in shared if key in ranks]
    if len(shared) < 2:
        raise ValueError(f"the models have {len(shared)} keys in common; were they trained on text prepared alike?")
    shared.sort(key=lambda key: max(ranks[key] for ranks in rankings))
    return shared[:first]


def _rotation(source: KeyedVectors, target: KeyedVectors, anchors: list[Key]) -> np.ndarray:
    if source.vector_size != target.vector_size:
        raise ValueError(f"spaces of {source.vector_size} and {target.vector_size} dimensions cannot be aligned")
    if len(anchors) <= source.vector_size:
        raise ValueError(
            f"{len(anchors)} shared words would fit anything in {source.vector_size} dimensions; more are needed"
        )
    source_rows = search.unit(source[anchors]).astype(np.float64)
    target_rows = search.unit(target[anchors])
    left, _, right = np.linalg.svd(source_rows.T @ target_rows)
    return (left @ right).astype(np.float32)


def align(
    source: VectorsLike, target: VectorsLike, anchors: Iterable[Key] | None = None, first: int | None = 10_000
) -> KeyedVectors:
    """Rotate one set of vectors onto another, so that vectors of the two can be compared.

    Parameters
    ----------
    source : model or KeyedVectors
        The vectors to rotate. They are not changed.
    target : model or KeyedVectors
        The vectors onto which they are rotated.
    anchors : iterable of keys, optional
        The words that should come to lie closest. By default they are the most frequent words that the two share.
    first : int or None, default 10,000
        How many of those are the anchors, or None for all.

    Returns
    -------
    KeyedVectors
        All of `source`'s vectors, rotated. The cosines among them stay as they were.

    Raises
    ------
    ValueError
        If the dimensions differ, or there are no more anchors than dimensions.

    Examples
    --------
    >>> rotated = w2v.align(old, new)
    >>> new.wv.most_similar(rotated["mouse"])
    """
    source_vectors = as_vectors(source).snapshot()
    target_vectors = as_vectors(target).snapshot()
    if anchors is None:
        anchors = shared_keys([source_vectors, target_vectors], first)
    rotation = _rotation(source_vectors, target_vectors, list(anchors))
    rotated = np.asarray(source_vectors.vectors, np.float32) @ rotation
    expandos = {name: values.copy() for name, values in source_vectors.expandos.items()}
    return source_vectors.derived(list(source_vectors.index_to_key), rotated, expandos)


def _overlaps(first_rows: np.ndarray, second_rows: np.ndarray, k: int) -> np.ndarray:
    """Return for each row the fraction of its k neighbours that it has in both matrices."""
    first_neighbours, _ = search.neighbour_graph(first_rows, k)
    second_neighbours, _ = search.neighbour_graph(second_rows, k)
    # Once both lists are sorted together, a neighbour that is in both stands next to itself. -1 is no neighbour.
    merged = np.sort(np.hstack([first_neighbours, second_neighbours]))
    in_both = (merged[:, 1:] == merged[:, :-1]) & (merged[:, 1:] >= 0)
    return np.count_nonzero(in_both, axis=1) / first_neighbours.shape[1]


def neighbour_overlap(a: VectorsLike, b: VectorsLike, k: int = 10, first: int | None = 10_000) -> dict[Key, float]:
    """Measure how far two sets of vectors agree on each word's nearest neighbours.

    Parameters
    ----------
    a, b : model or KeyedVectors
        The two sets. Their dimensions may differ.
    k : int, default 10
        How many neighbours are compared.
    first : int or None, default 10,000
        How many of the most frequent shared words are compared, and searched for neighbours. None is all.

    Returns
    -------
    dict
        For each of those words, the fraction of its neighbours that both sets have.

    Raises
    ------
    ValueError
        If the two have fewer than two keys in common.
    """
    keys = shared_keys([a, b], first)
    overlaps = _overlaps(as_vectors(a)[keys], as_vectors(b)[keys], k)
    return dict(zip(keys, overlaps.tolist(), strict=True))


def _movement(old: KeyedVectors, new: KeyedVectors, keys: list[Key], k: int) -> np.ndarray:
    """Return two rows: each key's distance, and its overlap."""
    old_rows = old[keys]
    new_rows = new[keys]
    rotated = search.unit(old_rows @ _rotation(old, new, keys))
    cosines = np.einsum("ij,ij->i", rotated, search.unit(new_rows))
    return np.array([1 - cosines, _overlaps(old_rows, new_rows, k)])


def _counts(vectors: KeyedVectors, keys: list[Key]) -> list[int | None]:
    counts = real_counts(vectors)
    if counts is None or not counts.any():
        return [None for _ in keys]
    return [round(float(counts[vectors.key_to_index[key]])) for key in keys]


def shifts(
    old: VectorsLike, new: VectorsLike, reruns: Iterable[VectorsLike] = (), k: int = 10, first: int | None = 10_000
) -> list[Shift]:
    """List words by how far they moved between two sets of vectors, such as those of two periods.

    This describes the vectors, and is no evidence that a meaning has changed: words move as far between two random
    halves of one corpus. `w2v.change` takes the corpora themselves, and tests that.

    Parameters
    ----------
    old, new : model or KeyedVectors
        The two sets.
    reruns : iterable of models or KeyedVectors, optional
        Models of `old`'s corpus with other seeds. What a word moves between those is subtracted from its distance when
        the words are ordered. That allows for the randomness of training, but not for that of the text.
    k : int, default 10
        How many neighbours are compared.
    first : int or None, default 10,000
        How many of the most frequent shared words are compared. None is all.

    Returns
    -------
    list of Shift
        One for each word, from the one that moved most.

    Raises
    ------
    ValueError
        If the dimensions differ, or there are no more shared words than dimensions.

    Examples
    --------
    >>> [shift.word for shift in w2v.shifts(old, new)[:20]]
    """
    old_vectors = as_vectors(old).settled()
    new_vectors = as_vectors(new).settled()
    rerun_vectors = [as_vectors(rerun).settled() for rerun in reruns]
    keys = shared_keys([old_vectors, new_vectors, *rerun_vectors], first)

    measures = _movement(old_vectors, new_vectors, keys, k)
    moved = measures[0]
    if rerun_vectors:
        noise = np.mean([_movement(old_vectors, rerun, keys, k) for rerun in rerun_vectors], axis=0)
        moved = moved - noise[0]
        measures = np.concatenate([measures, noise])
    old_counts = _counts(old_vectors, keys)
    new_counts = _counts(new_vectors, keys)
    listed = []
    for place in np.argsort(-moved, kind="stable"):
        shift = Shift(keys[place], *measures[:, place].tolist())
        listed.append(replace(shift, old_count=old_counts[place], new_count=new_counts[place]))
    return listed
