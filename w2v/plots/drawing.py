"""A map that is laid out, ready to become a figure or a page."""

from dataclasses import dataclass

import numpy as np

from w2v.plots.styles import BESIDE_GROUPS, UNGROUPED, Style, style_of

NO_GROUP = -1


@dataclass(frozen=True)
class Drawing:
    """What a map shows."""

    title: str
    description: str
    """What the map shows and how to read it."""
    has_caption: bool
    """Whether pictures have the description under them."""
    noun: str
    """What the points are, in the plural."""
    labels: list[str]
    """Those that deserve a place most come first, beginning with the ends of arrows."""
    n_named: int
    """The user named this many of the first points."""
    points: np.ndarray
    groups: list[int]
    """For each point, its place in `group_names`, or NO_GROUP."""
    group_names: list[str]
    arrows: list[tuple[int, int]]
    """The numbers of the points at which each starts and ends."""

    def styles(self) -> list[Style]:
        """Return each group's style and, last, that of the other points, so that NO_GROUP is its index."""
        has_background = self.n_named < len(self.labels)
        ungrouped = BESIDE_GROUPS if self.group_names and has_background else UNGROUPED
        return [*map(style_of, range(len(self.group_names))), ungrouped]
