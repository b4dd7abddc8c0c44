"""Comparing two spaces: orthogonal Procrustes (as in Hamilton et al. 2016), and the overlap of neighbours."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2v.vectors import search
from w2v.vectors.keyed import KeyedVectors


@dataclass(frozen=True)
class Shift:
    word: Any
    distance: float
    """1 - the cosine between its two vectors, once aligned."""
    overlap: float
    """The share of its neighbours that both spaces have."""
    noise_distance: float | None = None
    noise_overlap: float | None = None
    """The same, between runs that differ only in their seed."""


def _vectors_of(model: Any) -> KeyedVectors:
    return getattr(model, "wv", model).settled()


def shared_keys(models: Iterable[Any], first: int | None = None) -> list[Any]:
    """The keys that all have, by their worst rank in any."""
    one, *others = (_vectors_of(model).key_to_index for model in models)
    shared = [key for key in one if all(key in other for other in others)]
    if len(shared) < 2:
        raise ValueError(f"the models have {len(shared)} keys in common; were they trained on text prepared alike?")
    return sorted(shared, key=lambda key: max(ranks[key] for ranks in (one, *others)))[:first]


def _rotation(source: KeyedVectors, target: KeyedVectors, anchors: Sequence[Any]) -> np.ndarray:
    if source.vector_size != target.vector_size:
        raise ValueError(f"spaces of {source.vector_size} and {target.vector_size} dimensions cannot be aligned")
    if len(anchors) <= source.vector_size:
        raise ValueError(
            f"{len(anchors)} shared words would fit anything in {source.vector_size} dimensions; more are needed"
        )
    left, _, right = np.linalg.svd(search.unit(source[anchors]).T.astype(np.float64) @ search.unit(target[anchors]))
    return (left @ right).astype(np.float32)


def align(source: Any, target: Any, anchors: Iterable[Any] | None = None, first: int | None = 10_000) -> KeyedVectors:
    """All of `source`'s vectors, rotated so that the anchors lie closest to `target`'s.

    By default the anchors are the `first` most frequent words that the two share.
    """
    source = _vectors_of(source).snapshot()
    target = _vectors_of(target).snapshot()
    rotation = _rotation(source, target, shared_keys([source, target], first) if anchors is None else list(anchors))
    expandos = {name: values.copy() for name, values in source.expandos.items()}
    return source._derived(list(source.index_to_key), np.asarray(source.vectors, np.float32) @ rotation, expandos)


def _overlaps(a: np.ndarray, b: np.ndarray, k: int) -> np.ndarray:
    both = np.sort(np.hstack([search.neighbour_graph(vectors, k)[0] for vectors in (a, b)]))
    return ((both[:, 1:] == both[:, :-1]) & (both[:, 1:] >= 0)).sum(axis=1) / (both.shape[1] // 2)


def neighbour_overlap(a: Any, b: Any, k: int = 10, first: int | None = 10_000) -> dict[Any, float]:
    """For each of the `first` shared words, the share of its k neighbours among them that both spaces agree on."""
    keys, a, b = shared_keys([a, b], first), getattr(a, "wv", a), getattr(b, "wv", b)
    return dict(zip(keys, _overlaps(a[keys], b[keys], k).tolist(), strict=True))


def shifts(old: Any, new: Any, reruns: Iterable[Any] = (), k: int = 10, first: int | None = 10_000) -> list[Shift]:
    """The `first` shared words, from the one that moved most.

    `reruns` are models of `old`'s corpus with other seeds. What a word moves between those is noise, and is subtracted.
    """
    old, *others = (_vectors_of(model) for model in (old, new, *reruns))
    keys, measures = shared_keys([old, *others], first), []
    for other in others:
        moved = search.unit(old[keys] @ _rotation(old, other, keys))
        measures.append(
            [1 - np.einsum("ij,ij->i", moved, search.unit(other[keys])), _overlaps(old[keys], other[keys], k)]
        )
    columns = np.concatenate([measures[0], np.mean(measures[1:], axis=0)]) if measures[1:] else np.array(measures[0])
    order = np.argsort((columns[2] if measures[1:] else 0) - columns[0], kind="stable")
    return [Shift(keys[i], *columns[:, i].tolist()) for i in order]
