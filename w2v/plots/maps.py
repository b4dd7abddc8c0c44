"""Choosing the words of a map and laying them out."""

import html
import json
from collections.abc import Hashable, Iterable, Mapping
from importlib import resources
from typing import IO, Any

import numpy as np

from w2v.extras import require
from w2v.files import PathLike, is_path, suffix_of, writing
from w2v.plots import figures
from w2v.text.words import visible
from w2v.vectors import search
from w2v.vectors.keyed import KeyedVectors
from w2v.vectors.spelling import not_known

PAGE_WORDS, FIGURE_WORDS, MOST_WORDS, FEWEST_FOR_TSNE, NEIGHBOURS = 2000, 150, 50_000, 60, 10


def layout(vectors: np.ndarray, method: str, seed: int) -> np.ndarray:
    """Two coordinates for each row. t-SNE keeps neighbours together; PCA keeps directions, as arrows need."""
    if method not in ("tsne", "pca"):
        raise ValueError(f"the method is tsne or pca, not {method!r}")
    unit = search.unit(np.asarray(vectors, np.float32))
    if len(unit) < 2 or not np.isfinite(unit).all():
        raise ValueError("a map needs two vectors or more, all finite")
    centred = np.pad(unit - unit.mean(axis=0), ((0, 0), (0, 1)))
    flat = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    if method == "pca" or not flat.any():
        return flat
    options = {"perplexity": min(30, len(unit) / 4), "init": flat * 1e-4 / flat.std(), "random_state": seed}
    return require("sklearn.manifold", "plot").TSNE(**options, max_iter=750, n_jobs=-1).fit_transform(centred)


def _as_key(wv: KeyedVectors, word: Hashable) -> Hashable:
    """So that "King" and "king" are one point, if the vectors' preparation folds the case."""
    key = wv.prepared_key(word)
    return key if key in wv.key_to_index else word


def plot(
    vectors: Any,
    path: PathLike | IO[bytes] | None = None,
    words: Iterable[Any] | None = None,
    *,
    top: int | None = None,
    groups: Mapping[Any, Any] | None = None,
    arrows: Iterable[tuple[Any, Any]] = (),
    method: str | None = None,
    title: str = "",
    seed: int = 1,
) -> Any:
    """Map the `words` and those of the `arrows`, or else the `top` most frequent. `groups` gives words their colours.

    An .html path or a stream gets a page to explore. Otherwise this returns a Matplotlib figure, and saves it.
    """
    wv = getattr(vectors, "wv", vectors).settled()
    arrows = [(_as_key(wv, start), _as_key(wv, end)) for start, end in arrows]
    groups = {_as_key(wv, word): group for word, group in (groups or {}).items()}
    is_page = path is not None and (not is_path(path) or suffix_of(path) in (".html", ".htm"))  # type: ignore[arg-type]
    if not is_page:
        figures.check_format(path)
    if isinstance(words, str):
        raise TypeError(f"words is a list, not the string {words!r:.60}")
    keys = [] if words is None else [_as_key(wv, word) for word in words]
    keys += [key for arrow in arrows for key in arrow]
    keys = list(
        dict.fromkeys(keys + wv.index_to_key[: top or (0 if keys else PAGE_WORDS if is_page else FIGURE_WORDS)])
    )
    for key in [key for key in [*keys, *groups] if key not in wv][:1]:
        raise ValueError(not_known(wv, key))
    if len(keys) > MOST_WORDS:
        raise ValueError(f"a map can have at most {MOST_WORDS:,} words, not {len(keys):,}")
    points = layout(wv[keys], method or ("pca" if arrows or len(keys) < FEWEST_FOR_TSNE else "tsne"), seed)
    names, places = list(dict.fromkeys(groups.values())), {key: i for i, key in enumerate(keys)}
    drawing = figures.Drawing(
        visible(title),
        [visible(key) for key in keys],
        points,
        [names.index(groups[key]) if key in groups else -1 for key in keys],
        [visible(name) for name in names],
        [(places[a], places[b]) for a, b in arrows],
    )
    if not is_page:
        return figures.saved(figures.draw_map(drawing), path)
    near = [
        [[visible(key), round(cosine, 3), places.get(key, -1)] for key, cosine in found]
        for found in wv.most_similar_batch(keys, NEIGHBOURS)
    ]
    with writing(path) as stream:  # type: ignore[arg-type]
        stream.write(_page(drawing, near).encode())
    return None


def _page(drawing: figures.Drawing, neighbours: list[Any]) -> str:
    """The data is JSON without a `<`, so that no word can end its element. The script only ever sets it as text."""
    points = (drawing.points - drawing.points.mean(axis=0)) / (np.ptp(drawing.points, axis=0).max() or 1)
    data = vars(drawing) | {
        "points": points.astype(float).round(5).tolist(),
        "neighbours": neighbours,
        "colours": figures.COLOURS,
    }
    start, middle, end = resources.files("w2v.plots").joinpath("page.html").read_text("utf-8").split("{{}}")
    title = html.escape(drawing.title or "Word map")
    return start + title + middle + json.dumps(data, separators=(",", ":")).replace("<", "\\u003c") + end
