"""The colours and shapes that tell groups apart, the same in figures and in the page."""

import math
from typing import NamedTuple

Corners = list[tuple[float, float]]

COLOURS = [
    ("#0072b2", "#00609a"),
    ("#d55e00", "#ad4a00"),
    ("#009e73", "#007354"),
    ("#cc79a7", "#a1437a"),
    ("#e69f00", "#8a6000"),
    ("#56b4e9", "#22709e"),
    ("#6b4c1e", "#6b4c1e"),
    ("#882255", "#882255"),
    ("#999933", "#6b6b14"),
    ("#332288", "#332288"),
    ("#000000", "#000000"),
]
"""Each colour of a mark, with one for its label that is dark enough to read on white.

The first six are Okabe and Ito's, which people with colour blindness can tell apart. The shapes tell the rest apart.
"""


def _polygon(n_corners: int, radii: list[float], first_degrees: float) -> Corners:
    """Return corners at equal angles, which take the radii in turn."""
    corners = []
    for number in range(n_corners):
        angle = math.radians(first_degrees + 360 * number / n_corners)
        radius = radii[number % len(radii)]
        corners.append((round(radius * math.cos(angle), 3), round(radius * math.sin(angle), 3)))
    return corners


def _cross(first_degrees: float) -> Corners:
    """Return the twelve corners of a cross with square ends."""
    arm_starts = _polygon(4, [1.35], first_degrees - 17)
    arm_ends = _polygon(4, [1.35], first_degrees + 17)
    hollows = _polygon(4, [0.56], first_degrees + 45)
    return [corner for arm in zip(arm_starts, arm_ends, hollows, strict=True) for corner in arm]


CIRCLE = _polygon(20, [1], 0)
SHAPES = [
    CIRCLE,
    _polygon(4, [1.25], 45),  # square
    _polygon(3, [1.45], 90),  # triangle
    _polygon(4, [1.3], 0),  # diamond
    _polygon(3, [1.45], 270),  # triangle, pointing down
    _cross(0),
    _cross(45),
    _polygon(10, [1.6, 0.7], 90),  # star
]
"""Each has about the area of a circle of radius 1. No number divides both this list's length and the colours', so
every pair of a colour and a shape comes up in turn.
"""


class Style(NamedTuple):
    """How the points of one group look."""

    colour: str
    text_colour: str
    corners: Corners
    """The outline of its mark, with y upwards."""
    numeral: str = ""
    """If not empty, this is written instead of the mark."""


UNGROUPED = Style("#444444", "#222222", CIRCLE)
BESIDE_GROUPS = Style("#949494", "#6e6e6e", CIRCLE)
"""For points without a group that are only the background of a map with groups."""


def style_of(number: int) -> Style:
    """Return the style of the group or the model with this number, counted from 0. No two are the same."""
    colour, text_colour = COLOURS[number % len(COLOURS)]
    has_own_shape = number < len(COLOURS) * len(SHAPES)
    numeral = "" if has_own_shape else str(number + 1)
    return Style(colour, text_colour, SHAPES[number % len(SHAPES)], numeral)
