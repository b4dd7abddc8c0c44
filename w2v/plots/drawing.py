"""A map that is laid out, ready to become a figure or a page."""

from dataclasses import dataclass

import numpy as np

from w2v.plots.styles import BESIDE_GROUPS, UNGROUPED, Style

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
    """The ends of arrows come first, then the other named points, the grouped ones, and the rest by merit."""
    n_named: int
    """The user named this many of the first points."""
    points: np.ndarray
    groups: list[int]
    """For each point, its place in `group_names`, or NO_GROUP."""
    group_names: list[str]
    group_styles: list[Style]
    arrows: list[tuple[int, int]]
    """The numbers of the points at which each starts and ends."""

    def styles(self) -> list[Style]:
        """Return each group's style and, last, that of the other points, so that NO_GROUP is its index."""
        has_background = self.n_named < len(self.labels)
        ungrouped = BESIDE_GROUPS if self.group_names and has_background else UNGROUPED
        return [*self.group_styles, ungrouped]
