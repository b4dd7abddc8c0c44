"""A map as a Matplotlib figure. Lengths are in typographic points."""

import logging
import math
import textwrap
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from w2v.extras import require
from w2v.files import PathLike
from w2v.plots.drawing import NO_GROUP, Drawing
from w2v.plots.figures import add_legend, lettering, marker_of, new_figure, save_figure
from w2v.plots.fonts import using
from w2v.plots.label_places import LabelPlacer, Place

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.legend import Legend
    from matplotlib.text import Text

logger = logging.getLogger(__name__)

POINTS_PER_INCH = 72
NARROWEST_MAP = 6.5 * POINTS_PER_INCH
"""The width of a page's text, so that a small map is printed at its own size."""
WIDEST_MAP = 24 * POINTS_PER_INCH
ASPECT = 4 / 3
FLATTEST_ASPECT = 2.5
AREA_PER_LABEL_AREA = 8.5
MARGIN = 8

MOST_LABELLED_IN_FULL = 1000
"""A map of more points is crowded: it has small marks, and a few labels on top of them."""
LABELS_TRIED_WHEN_CROWDED = 2000
LABELS_EXPECTED_WHEN_CROWDED = 200
CROWDED_LABEL_SPACING = 10
LONGEST_LABEL = 60

TITLE_SIZE = 12
LABEL_SIZE = 8
CAPTION_SIZE = 7.5
LABEL_PADDING = np.array([2.0, 1.0])
LEGEND_ENTRY_PADDING = 4 * LABEL_SIZE
MARK_RADIUS = 2.0
GROUP_MARK_RADIUS = 2.6
CROWDED_MARK_SCALE = 0.55
CROWDED_MARK_OPACITY = 0.4
NUMERAL_RADIUS = 5
CAPTION_COLOUR = "#555555"
LEADER_COLOUR = "#a0a0a0"
ARROW_COLOUR = "#555555"
WHITE_PAPER = {
    "figure.facecolor": "white",
    "savefig.facecolor": "auto",
    "text.color": "black",
    "axes.titlecolor": "auto",
    "legend.labelcolor": "black",
}
"""These settings replace those of a dark style, in which the marks and the labels would vanish."""


def _is_crowded(drawing: Drawing) -> bool:
    return len(drawing.labels) > MOST_LABELLED_IN_FULL


def _count_owed_labels(drawing: Drawing) -> int:
    """Return how many of the first points must have labels: the named and the grouped, unless those are too many."""
    n_other_grouped = sum(group != NO_GROUP for group in drawing.groups[drawing.n_named :])
    for count in (drawing.n_named + n_other_grouped, drawing.n_named):
        if count <= MOST_LABELLED_IN_FULL:
            return count
    return len({end for arrow in drawing.arrows for end in arrow})


def _labels_to_place(drawing: Drawing) -> list[str]:
    if not _is_crowded(drawing):
        return drawing.labels
    n_grouped = len(drawing.groups) - drawing.groups.count(NO_GROUP)
    if n_grouped > MOST_LABELLED_IN_FULL:  # more labels would hide the colours, which are what such a map is about
        return drawing.labels[: _count_owed_labels(drawing)]
    return drawing.labels[: max(_count_owed_labels(drawing), LABELS_TRIED_WHEN_CROWDED)]


def _shortened(label: str) -> str:
    """Cut out the middle of a long label, since paths and addresses often differ only at the end."""
    if len(label) <= LONGEST_LABEL:
        return label
    half = (LONGEST_LABEL - 1) // 2
    return f"{label[:half]}…{label[-half:]}"


def _size_of(figure: "Figure", artist: "Artist") -> np.ndarray:
    return np.array(artist.get_window_extent().size) * POINTS_PER_INCH / figure.dpi


def _text_sizes(figure: "Figure", texts: list[str]) -> np.ndarray:
    """Return the width and the height that each text takes as a label."""
    probe = figure.text(0, 0, "", fontsize=LABEL_SIZE)
    sizes = np.empty((len(texts), 2))
    for number, text in enumerate(texts):
        probe.set_text(text)
        sizes[number] = _size_of(figure, probe) + LABEL_PADDING
    probe.remove()
    return sizes


def _fit(points: np.ndarray, label_sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the size of a map that has room for its labels, and the points' places in it. Both axes get one scale."""
    wanted_area = AREA_PER_LABEL_AREA * label_sizes.prod(axis=1).sum()
    wanted_side = min(math.sqrt(wanted_area), WIDEST_MAP)
    width = max(wanted_side, NARROWEST_MAP)
    most_height = max(wanted_side, NARROWEST_MAP / ASPECT)
    widest_label = label_sizes[:, 0].max(initial=0)
    border = np.array([min(widest_label / 2, width / 8), LABEL_SIZE]) + 2 * MARGIN
    extent = np.maximum(np.ptp(points, axis=0), np.finfo(np.float32).tiny).astype(np.float64)
    scale = ((np.array([width, most_height]) - 2 * border) / extent).min()
    height = max(extent[1] * scale + 2 * border[1], width / FLATTEST_ASPECT)
    size = np.array([width, height])
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    return size, size / 2 + (points - middle) * scale


def _draw_marks(axes: "Axes", drawing: Drawing) -> list["Artist"]:
    """Draw every point, those without a group at the back. Return a sample of each group's mark for the legend."""
    line_class = require("matplotlib.lines", "plot").Line2D
    styles = drawing.styles()
    groups = np.array(drawing.groups)
    is_in_crowd = np.zeros(len(groups), bool)
    if _is_crowded(drawing):
        is_in_crowd[_count_owed_labels(drawing) :] = True
    samples = []
    for group in range(NO_GROUP, len(drawing.group_names)):
        style = styles[group]
        radius = MARK_RADIUS if group == NO_GROUP else GROUP_MARK_RADIUS
        # Matplotlib makes every mark equally wide, which would leave a star smaller than a square.
        diameter = 2 * NUMERAL_RADIUS if style.numeral else 2 * radius * np.abs(style.corners).max()
        look = {"marker": marker_of(style), "color": style.colour, "linestyle": "none", "markeredgewidth": 0}
        if group != NO_GROUP:
            samples.append(line_class([], [], markersize=diameter, **look))
        opacity = CROWDED_MARK_OPACITY if group == NO_GROUP else 1
        small_points = drawing.points[(groups == group) & is_in_crowd]
        axes.add_line(line_class(*small_points.T, markersize=CROWDED_MARK_SCALE * diameter, alpha=opacity, **look))
        axes.add_line(line_class(*drawing.points[(groups == group) & ~is_in_crowd].T, markersize=diameter, **look))
    return samples


def _find_places(drawing: Drawing, size: np.ndarray, label_sizes: np.ndarray) -> dict[int, Place]:
    """Return the places of the labels that find one, by the numbers of their points."""
    points = drawing.points
    owed = range(_count_owed_labels(drawing))
    others = range(len(owed), len(label_sizes))
    placer = LabelPlacer(*size)
    placer.keep_clear(points[: len(owed)] if _is_crowded(drawing) else points)
    for start, end in drawing.arrows:
        placer.avoid_line(points[start], points[end])

    def place_near(numbers: range) -> dict[int, Place | None]:
        """All get their chance of a place beside their points before any takes one farther off."""
        beside = {number: placer.place_beside(points[number], label_sizes[number]) for number in numbers}
        return {number: beside[number] or placer.place_apart(points[number], label_sizes[number]) for number in numbers}

    places = place_near(owed)
    if _is_crowded(drawing):
        for number in others:
            places[number] = placer.place_over(points[number], label_sizes[number] + CROWDED_LABEL_SPACING)
    else:
        places |= place_near(others)
    return {number: place for number, place in places.items() if place is not None}


def _draw_labels(axes: "Axes", drawing: Drawing, places: dict[int, Place]) -> None:
    styles = drawing.styles()
    backing = {"boxstyle": "square,pad=0.05", "facecolor": "white", "alpha": 0.75, "linewidth": 0}
    for number, place in places.items():
        colour = styles[drawing.groups[number]].text_colour
        x, y = place.centre
        text = axes.text(x, y, drawing.labels[number], fontsize=LABEL_SIZE, ha="center", va="center")
        text.set(color=colour, bbox=backing if _is_crowded(drawing) else None)
        if place.leader_end is not None:
            xs, ys = np.transpose([drawing.points[number], place.leader_end])
            axes.plot(xs, ys, color=LEADER_COLOUR, linewidth=0.4, zorder=1)


def _wrap(figure: "Figure", text: "Text", width: float) -> None:
    """Break a text into lines that fit a width. Matplotlib's own wrapping breaks only at spaces."""
    one_line = text.get_text()
    n_characters = len(one_line)
    while n_characters > 1 and (excess := _size_of(figure, text)[0] / width) > 1:
        n_characters = max(int(n_characters / excess), 1)
        text.set_text(textwrap.fill(one_line, n_characters, break_on_hyphens=False))


def _add_fitting_legend(figure: "Figure", samples: list["Artist"], names: list[str], width: float) -> "Legend":
    entry_width = _text_sizes(figure, names)[:, 0].max() + LEGEND_ENTRY_PADDING
    n_rows = math.ceil(len(names) / max(width // entry_width, 1))
    spacing = {"handlelength": 1, "handletextpad": 0.5, "columnspacing": 2, "borderaxespad": 0, "borderpad": 0}
    n_columns = math.ceil(len(names) / n_rows)
    return add_legend(figure, samples, names, loc="lower center", ncols=n_columns, fontsize=LABEL_SIZE, **spacing)


def _arrange(figure: "Figure", axes: "Axes", drawing: Drawing, size: np.ndarray, samples: list["Artist"]) -> None:
    """Stack the caption, the legend, the map and the title from the bottom up, and size the figure to hold them."""
    width, map_height = size
    in_points = require("matplotlib.transforms", "plot").Affine2D().scale(1 / POINTS_PER_INCH) + figure.dpi_scale_trans
    figure.set_figwidth(width / POINTS_PER_INCH)
    height = float(MARGIN)
    if drawing.has_caption:
        caption = figure.text(MARGIN, height, drawing.description, transform=in_points, va="bottom")
        caption.set(fontsize=CAPTION_SIZE, color=CAPTION_COLOUR, linespacing=1.3)
        _wrap(figure, caption, width - 2 * MARGIN)
        height += _size_of(figure, caption)[1] + MARGIN
    if samples:
        legend = _add_fitting_legend(figure, samples, drawing.group_names, width - 2 * MARGIN)
        legend.set_bbox_to_anchor((width / 2, height), in_points)
        height += _size_of(figure, legend)[1] + MARGIN
    map_bottom = height
    height += map_height
    if drawing.title:
        axes.set_title(drawing.title, fontsize=TITLE_SIZE, pad=MARGIN / 2)
        _wrap(figure, axes.title, width - 2 * MARGIN)
        height += _size_of(figure, axes.title)[1] + 2 * MARGIN
    figure.set_figheight(height / POINTS_PER_INCH)
    axes.set_position((0, map_bottom / height, 1, map_height / height))


def _draw(drawing: Drawing) -> "Figure":
    figure = new_figure((1, 1), "none")
    label_sizes = _text_sizes(figure, _labels_to_place(drawing))
    n_expected = len(label_sizes)
    if _is_crowded(drawing):
        n_expected = max(_count_owed_labels(drawing), LABELS_EXPECTED_WHEN_CROWDED)
    size, points = _fit(drawing.points, label_sizes[:n_expected])
    drawing = replace(drawing, points=points)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, size[0]), ylim=(0, size[1]))
    axes.set_axis_off()
    for start, end in drawing.arrows:
        look = {"arrowstyle": "-|>", "color": ARROW_COLOUR, "linewidth": 0.8, "shrinkA": 3, "shrinkB": 3}
        axes.annotate("", points[end], points[start], arrowprops=look, fontsize=LABEL_SIZE)
    samples = _draw_marks(axes, drawing)
    places = _find_places(drawing, size, label_sizes)
    _draw_labels(axes, drawing, places)

    unlabelled = [number for number in range(_count_owed_labels(drawing)) if number not in places]
    if unlabelled:
        logger.warning(
            "the figure has no room for the labels of %d of the chosen %s, such as %r; an .html page can show them all",
            len(unlabelled),
            drawing.noun,
            drawing.labels[unlabelled[0]],
        )
    if 0 < len(places) < len(points):
        drawing = replace(drawing, description=f"{drawing.description} There is room to label {len(places):,}.")
    _arrange(figure, axes, drawing, size, samples)
    return figure


def as_figure(drawing: Drawing, path: PathLike | None) -> "Figure":
    """Return a figure of the map, in which no two labels overlap, and save it if there is a path."""
    texts = [drawing.title, drawing.description, *drawing.group_names, *_labels_to_place(drawing)]
    fonts, drawable = lettering(texts, path)
    drawing = replace(
        drawing,
        title=drawable(drawing.title),
        description=drawable(drawing.description),
        labels=[drawable(_shortened(label)) for label in drawing.labels],
        group_names=[drawable(_shortened(name)) for name in drawing.group_names],
    )
    with using(fonts), require("matplotlib", "plot").rc_context(WHITE_PAPER):
        figure = _draw(drawing)
        if path is not None:
            save_figure(figure, path)
    return figure
