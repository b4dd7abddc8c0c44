"""Choosing the words of a map and laying them out."""

import os
from collections.abc import Hashable, Iterable, Mapping
from typing import IO, TYPE_CHECKING

import numpy as np

from w2v.extras import require
from w2v.files import PathLike, suffix_of, writing
from w2v.formats.facts import visible
from w2v.plots.drawing import NO_GROUP, Drawing, PageNeighbour, as_figure, as_page
from w2v.plots.figures import check_format, save_figure
from w2v.vectors import Key, KeyedVectors, VectorsLike, as_vectors, search
from w2v.vectors.spelling import not_known

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAGE_SUFFIXES = (".html", ".htm")
PAGE_WORDS = 2000
FIGURE_WORDS = 150
MOST_WORDS = 50_000
NEIGHBOURS = 10
FEWEST_FOR_TSNE = 60
TSNE_PERPLEXITY = 30
TSNE_ITERATIONS = 750
TSNE_FIRST_SPREAD = 1e-4


def layout(vectors: np.ndarray, method: str, seed: int) -> np.ndarray:
    """Return two coordinates for each row. t-SNE keeps neighbours together; PCA keeps directions, as arrows need."""
    if method not in ("tsne", "pca"):
        raise ValueError(f"the method is tsne or pca, not {method!r}")
    unit = search.unit(np.asarray(vectors, np.float32))
    if len(unit) < 2 or not np.isfinite(unit).all():
        raise ValueError("a map needs two vectors or more, all finite")
    # A column of zeros gives even vectors of one dimension a second component.
    centred = np.pad(unit - unit.mean(axis=0), ((0, 0), (0, 1)))
    _, components = np.linalg.eigh(centred.T @ centred)  # from the least variance to the most
    flat = centred @ components[:, ::-1][:, :2]
    if method == "pca" or not flat.any():
        return flat
    tsne = require("sklearn.manifold", "plot").TSNE(
        perplexity=min(TSNE_PERPLEXITY, len(unit) / 4),
        init=flat * TSNE_FIRST_SPREAD / flat.std(),
        max_iter=TSNE_ITERATIONS,
        random_state=seed,
        n_jobs=-1,
    )
    return tsne.fit_transform(centred)


def _as_key(wv: KeyedVectors, word: Key) -> Key:
    """So that "King" and "king" are one point, if the vectors' preparation folds the case."""
    key = wv.prepared_key(word)
    if key in wv.key_to_index:
        return key
    if word not in wv:
        raise ValueError(not_known(wv, word))
    return word


def _page_neighbours(wv: KeyedVectors, places: dict[Key, int]) -> list[list[PageNeighbour]]:
    neighbours = []
    for found in wv.most_similar_batch(list(places), NEIGHBOURS):
        neighbours.append([(visible(key), round(cosine, 3), places.get(key, -1)) for key, cosine in found])
    return neighbours


def plot(
    vectors: VectorsLike,
    path: PathLike | IO[bytes] | None = None,
    words: Iterable[Key] | None = None,
    *,
    top: int | None = None,
    groups: Mapping[Key, Hashable] | None = None,
    arrows: Iterable[tuple[Key, Key]] = (),
    method: str | None = None,
    title: str = "",
    seed: int = 1,
) -> "Figure | None":
    """Draw a map of words in two dimensions, as a figure or as a page to explore. This needs the plot extra.

    Parameters
    ----------
    vectors : model or KeyedVectors
        The words' vectors.
    path : path or binary stream, optional
        An .html file or a stream gets a page, which works offline. A .png, .svg or .pdf file gets a figure.
    words : iterable of keys, optional
        The words to show.
    top : int, optional
        Add this many of the most frequent words. If no word is named, that is 2,000 for a page and 150 for a figure.
    groups : dict, optional
        Each word's group, which gives it a colour.
    arrows : iterable of pairs of keys, optional
        Draw an arrow from the first word of each pair to the second. These words are shown too.
    method : {"tsne", "pca"}, optional
        t-SNE keeps neighbours together, and PCA keeps directions. The default is PCA for arrows or under 60 words.
    title : str, optional
        The text above the map.
    seed : int, default 1
        The seed of t-SNE.

    Returns
    -------
    matplotlib.figure.Figure or None
        The figure, or None for a page.

    Raises
    ------
    ValueError
        If a word has no vector, there are under 2 or over 50,000 words, or the path has another suffix.

    Examples
    --------
    >>> w2v.plot(model, "map.html")
    >>> w2v.plot(model, "royals.svg", arrows=[("man", "woman"), ("king", "queen")])
    """
    wv = as_vectors(vectors).settled()
    page_target = path
    figure_path = None
    if isinstance(path, str | os.PathLike) and suffix_of(path) not in PAGE_SUFFIXES:
        check_format(path)
        page_target = None
        figure_path = path
    if isinstance(words, str):
        raise TypeError(f"words is a list, not the string {words!r:.60}")

    keys = [] if words is None else [_as_key(wv, word) for word in words]
    arrow_keys = [(_as_key(wv, start), _as_key(wv, end)) for start, end in arrows]
    for arrow in arrow_keys:
        keys += arrow
    if not top and not keys:
        top = FIGURE_WORDS if page_target is None else PAGE_WORDS
    if top:
        keys += wv.index_to_key[:top]
    keys = list(dict.fromkeys(keys))
    if len(keys) > MOST_WORDS:
        raise ValueError(f"a map can have at most {MOST_WORDS:,} words, not {len(keys):,}")

    group_of = {_as_key(wv, word): group for word, group in (groups or {}).items()}
    group_names = list(dict.fromkeys(group_of.values()))
    places = {key: place for place, key in enumerate(keys)}
    if not method:
        method = "pca" if arrow_keys or len(keys) < FEWEST_FOR_TSNE else "tsne"
    drawing = Drawing(
        title=visible(title),
        labels=[visible(key) for key in keys],
        points=layout(wv[keys], method, seed),
        groups=[group_names.index(group_of[key]) if key in group_of else NO_GROUP for key in keys],
        group_names=[visible(name) for name in group_names],
        arrows=[(places[start], places[end]) for start, end in arrow_keys],
    )

    if page_target is not None:
        page = as_page(drawing, _page_neighbours(wv, places))
        with writing(page_target) as stream:
            stream.write(page.encode())
        return None
    figure = as_figure(drawing)
    if figure_path is not None:
        save_figure(figure, figure_path)
    return figure
