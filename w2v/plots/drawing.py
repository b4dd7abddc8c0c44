"""A map that is laid out, drawn as a figure or as a page to explore."""

import html
import json
from dataclasses import dataclass
from importlib import resources
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from w2v.plots.figures import COLOURS, add_legend, colour_of, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

NO_GROUP = -1
UNGROUPED_COLOUR = "#333333"
LEADER_COLOUR = "#bbbbbb"
MOST_LEGEND_COLUMNS = 6
SHORTEST_SIDE_INCHES = 6.5
LONGEST_SIDE_INCHES = 20
INCHES_PER_LABEL = 0.95
ASPECT = 1.25

# These sizes are in typographic points.
POINTS_PER_INCH = 72
LABEL_SIZE = 9
LABEL_PADDING = 0.5
DOT_RADIUS = 2
GAPS = (4, 16, 32)
SIDES = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]

PageNeighbour = tuple[str, float, int]
"""A neighbour's label, its cosine, and the number of its point or -1."""


@dataclass(frozen=True)
class Drawing:
    """What a map shows."""

    title: str
    labels: list[str]
    points: np.ndarray
    groups: list[int]
    """For each point, its place in `group_names`, or NO_GROUP."""
    group_names: list[str]
    arrows: list[tuple[int, int]]
    """The numbers of the points at which each starts and ends."""


def _is_free(low: np.ndarray, high: np.ndarray, frame: np.ndarray, taken: np.ndarray) -> bool:
    """Whether the box between two corners is inside the frame and clear of the boxes (x0, y0, x1, y1) in `taken`."""
    if not ((low > frame[:2]).all() and (high < frame[2:]).all()):
        return False
    overlapping = ((taken[:, :2] < high) & (taken[:, 2:] > low)).all(axis=1)
    return not overlapping.any()


def _place_labels(figure: "Figure", axes: "Axes", drawing: Drawing, colours: list[str]) -> None:
    """In order, each takes the nearest free place around its point. One that finds none is left out."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    pixels = axes.transData.transform(drawing.points)
    pixels_per_point = figure.dpi / POINTS_PER_INCH
    frame = np.array(axes.get_window_extent().extents)
    dot_radius = DOT_RADIUS * pixels_per_point
    taken = np.hstack([pixels - dot_radius, pixels + dot_radius])

    for label, point, pixel, colour in zip(drawing.labels, drawing.points, pixels, colours, strict=True):
        text = axes.annotate(label, point, (0, 0), textcoords="offset points")
        text.set(fontsize=LABEL_SIZE, color=colour, ha="center", va="center", parse_math=False, usetex=False)
        half_size = np.array(text.get_window_extent().size) / 2 + LABEL_PADDING * pixels_per_point
        for gap, side in product(GAPS, np.array(SIDES)):
            centre = pixel + side * (half_size + gap * pixels_per_point)
            if _is_free(centre - half_size, centre + half_size, frame, taken):
                break
        else:
            text.remove()
            continue
        text.set_position((centre - pixel) / pixels_per_point)
        taken = np.vstack([taken, [*(centre - half_size), *(centre + half_size)]])
        if gap > GAPS[0]:  # a line shows which point a distant label belongs to
            label_edge = axes.transData.inverted().transform(centre - side * half_size)
            xs, ys = np.transpose([point, label_edge])
            axes.plot(xs, ys, color=LEADER_COLOUR, linewidth=0.6, zorder=0, scalex=False, scaley=False)


def as_figure(drawing: Drawing) -> "Figure":
    """Return a Matplotlib figure of the map, in which no two labels overlap."""
    wanted_side = INCHES_PER_LABEL * len(drawing.labels) ** 0.5
    side = float(np.clip(wanted_side, SHORTEST_SIDE_INCHES, LONGEST_SIDE_INCHES))
    figure, axes = new_figure((ASPECT * side, side), drawing.title)
    colours = [UNGROUPED_COLOUR if group == NO_GROUP else colour_of(group) for group in drawing.groups]
    axes.scatter(drawing.points[:, 0], drawing.points[:, 1], s=14, c=colours, linewidths=0)
    for start, end in drawing.arrows:
        style = {"arrowstyle": "->", "color": COLOURS[0]}
        axes.annotate("", drawing.points[end], drawing.points[start], arrowprops=style)
    if drawing.group_names:
        n_groups = len(drawing.group_names)
        dots = [axes.scatter([], [], c=colour_of(group)) for group in range(n_groups)]
        add_legend(figure, dots, drawing.group_names, columns=min(n_groups, MOST_LEGEND_COLUMNS))
    axes.margins(0.1)
    axes.set_axis_off()
    _place_labels(figure, axes, drawing, colours)
    return figure


def as_page(drawing: Drawing, neighbours: list[list[PageNeighbour]]) -> str:
    """Return the map as one HTML page, which shows each point's `neighbours` when it is chosen."""
    extent = np.ptp(drawing.points, axis=0).max() or 1
    points = (drawing.points - drawing.points.mean(axis=0)) / extent
    content = {
        "title": drawing.title,
        "labels": drawing.labels,
        "points": points.astype(float).round(5).tolist(),
        "groups": drawing.groups,
        "group_names": drawing.group_names,
        "arrows": drawing.arrows,
        "neighbours": neighbours,
        "colours": COLOURS,
    }
    # Without a `<`, no word can end the script's element. The script only ever sets the words as text.
    data = json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")
    title = html.escape(drawing.title or "Word map")
    template = resources.files("w2v.plots").joinpath("page.html").read_text("utf-8")
    before_title, before_data, end = template.split("{{}}")
    return before_title + title + before_data + data + end
