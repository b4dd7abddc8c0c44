"""A map as one HTML page that works offline. Its markup, style and scripts are in the folder `web`."""

import html
import json
import math
from collections import Counter
from importlib import resources
from string import Template

import numpy as np

from w2v.formats.facts import visible
from w2v.plots.drawing import Drawing
from w2v.plots.page_neighbours import Neighbours

SCRIPTS = ["atlas", "search", "view", "labels", "pens", "scene", "address", "gestures", "panel", "saving", "main"]
"""They are joined into one script in this order. Each uses only those before it."""
COORDINATE_DECIMALS = 5
COSINE_UNITS = 1000
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
OFF_MAP_STEP = 0.25
"""How far a key that is off the map lies from its anchor, as a share of the mean distance between points."""
LONGEST_OFF_MAP_STEP = 0.02


def _read(name: str) -> str:
    return resources.files("w2v.plots").joinpath("web").joinpath(name).read_text("utf-8")


def _page_points(drawing: Drawing, anchors: np.ndarray) -> np.ndarray:
    """Return the map's points around 0 with a longer side of 1, and then the other keys in spirals around theirs."""
    low = drawing.points.min(axis=0).astype(np.float64)
    high = drawing.points.max(axis=0).astype(np.float64)
    points = (drawing.points - (low + high) / 2) / ((high - low).max() or 1)

    n_around: Counter[int] = Counter()
    turns = np.empty(len(anchors))
    for number, anchor in enumerate(anchors.tolist()):
        n_around[anchor] += 1
        turns[number] = n_around[anchor]
    step = min(OFF_MAP_STEP / math.sqrt(len(points)), LONGEST_OFF_MAP_STEP)
    angles = GOLDEN_ANGLE * turns
    offsets = step * np.sqrt(turns)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.vstack([points, points[anchors] + offsets])


def contents_of(drawing: Drawing, neighbours: Neighbours) -> str:
    """Return sentences that say which keys anyone with the page can read."""
    n_mapped = len(drawing.labels)
    n_off_map = len(neighbours.off_map_keys)
    if n_off_map:
        keys = (
            f"{n_mapped + n_off_map:,} {drawing.noun}: the {n_mapped:,} on the map, "
            f"and {n_off_map:,} of their nearest neighbours that are off it"
        )
    else:
        keys = f"only the {n_mapped:,} {drawing.noun} on the map"
    return f"The page holds {keys}. It has no vectors, counts or training text."


def as_page(drawing: Drawing, neighbours: Neighbours) -> str:
    """Return the page. `web/atlas.js` describes its data."""
    points = _page_points(drawing, neighbours.anchors).round(COORDINATE_DECIMALS)
    cosines = np.where(neighbours.numbers >= 0, neighbours.cosines, 0)
    content = {
        "title": drawing.title,
        "description": drawing.description,
        "hasCaption": drawing.has_caption,
        "contents": contents_of(drawing, neighbours),
        "noun": drawing.noun,
        "labels": drawing.labels + [visible(key) for key in neighbours.off_map_keys],
        "namedCount": drawing.n_named,
        "xs": points[:, 0].tolist(),
        "ys": points[:, 1].tolist(),
        "groups": drawing.groups,
        "groupNames": drawing.group_names,
        "styles": drawing.styles(),
        "arrows": drawing.arrows,
        "anchors": neighbours.anchors.tolist(),
        "neighbours": neighbours.numbers.tolist(),
        "thousandths": np.rint(COSINE_UNITS * cosines).astype(np.int64).tolist(),
        "listsAreOfModel": neighbours.are_of_whole_model,
    }
    # Without a `<`, no word can end the script's element. The scripts only ever set the words as text.
    data = json.dumps(content, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c")
    return Template(_read("page.html")).substitute(
        title=html.escape(drawing.title or f"A map of {drawing.noun}"),
        style=_read("page.css"),
        data=data,
        script="\n".join(_read(f"{name}.js") for name in SCRIPTS),
    )
