"""The keys that a page holds, on its map and off it, and the nearest of each."""

from dataclasses import dataclass

import numpy as np

from w2v.vectors import Key, KeyedVectors, search

NEIGHBOURS = 10


@dataclass(frozen=True)
class Neighbours:
    """Lists of neighbours that lead only to keys with a list of their own. The map's keys are numbered first."""

    off_map_keys: list[Key]
    """The neighbours of the map's keys that are not on the map themselves."""
    anchors: np.ndarray
    """For each of those, the number of the nearest key on the map."""
    numbers: np.ndarray
    """For each key, the numbers of its nearest, best first. An empty place has -1."""
    cosines: np.ndarray
    are_of_whole_model: bool
    """Whether the lists of the map's keys are the model's own. All other lists are chosen among the page's keys."""


def _nearest_others(vectors: np.ndarray, first_query: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the nearest other rows, and their cosines, for the rows from `first_query` on."""
    rows, cosines = search.nearest(vectors, vectors[first_query:], NEIGHBOURS + 1)
    is_itself = rows == np.arange(first_query, len(vectors))[:, None]
    others = np.argsort(is_itself, axis=1, kind="stable")[:, :-1]
    return np.take_along_axis(rows, others, 1), np.take_along_axis(cosines, others, 1)


def among_themselves(wv: KeyedVectors, keys: list[Key]) -> Neighbours:
    """Return the nearest of each key among these keys alone."""
    numbers, cosines = search.neighbour_graph(wv[keys], NEIGHBOURS)
    is_whole_model = len(keys) == len(wv) and all(key in wv.key_to_index for key in keys)
    return Neighbours([], np.zeros(0, int), numbers, cosines, is_whole_model)


def in_whole_model(wv: KeyedVectors, keys: list[Key]) -> Neighbours:
    """Return the model's nearest of each key. Their own nearest would bring in ever more keys, so they add none."""
    lists = wv.most_similar_batch([[key] for key in keys], NEIGHBOURS)
    number_of = {key: number for number, key in enumerate(keys)}
    for neighbours in lists:
        for key, _ in neighbours:
            number_of.setdefault(key, len(number_of))
    held_keys = list(number_of)

    numbers = np.full((len(held_keys), NEIGHBOURS), -1)
    cosines = np.zeros(numbers.shape, np.float32)
    for number, neighbours in enumerate(lists):
        numbers[number, : len(neighbours)] = [number_of[key] for key, _ in neighbours]
        cosines[number, : len(neighbours)] = [cosine for _, cosine in neighbours]

    n_mapped = len(keys)
    vectors = wv[held_keys]
    off_map_numbers, off_map_cosines = _nearest_others(vectors, n_mapped)
    n_found = off_map_numbers.shape[1]
    numbers[n_mapped:, :n_found] = off_map_numbers
    cosines[n_mapped:, :n_found] = off_map_cosines
    anchors, _ = search.nearest(vectors[:n_mapped], vectors[n_mapped:], 1)
    return Neighbours(held_keys[n_mapped:], anchors[:, 0], numbers, cosines, are_of_whole_model=True)
