"""Finding a place for each label of a figure. All lengths are in typographic points."""

import math
from typing import NamedTuple

import numpy as np

NEAR_GAP = 3.5
"""Between the middle of a point's mark and its label. A label that is farther away needs a line to its point."""
CORNER_GAP = 2.5
RIVAL_GAP = 3
"""A label without a line keeps this far from other marks, so that it cannot be taken for theirs."""
FAR_GAPS = (10, 17, 26)
FARTHEST_GAPS = (36, 48, 62, 80, 100)
MARK_RADIUS = 1.5
"""Less than a mark's true radius, since boxes are rounded outwards to whole cells."""
CROSSING_COST = 3
"""A line may be this much longer to avoid one cell of a label, or a label to avoid one cell of a line."""
SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
FAR_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
FAR_DIRECTIONS = np.column_stack([np.cos(FAR_ANGLES), np.sin(FAR_ANGLES)])


class Place(NamedTuple):
    """Where a label goes."""

    centre: np.ndarray
    leader_end: np.ndarray | None
    """Where the line from its point ends, if it is too far from it to do without one."""


class _FarPlace(NamedTuple):
    cost: float
    cells: tuple[slice, slice]
    centre: np.ndarray
    leader_end: np.ndarray


class LabelPlacer:
    """Hands out room in a frame, so that no two labels overlap. It keeps a cell for each square point."""

    def __init__(self, width: float, height: float) -> None:
        self._is_taken = np.zeros((math.floor(width), math.floor(height)), bool)
        self._marks = np.zeros((0, 2))
        self._has_line = np.zeros_like(self._is_taken)

    def _cells(self, centre: np.ndarray, half_size: np.ndarray) -> tuple[slice, slice] | None:
        """Return the cells under a box, or None if it sticks out of the frame."""
        left, bottom = (centre - half_size).tolist()
        right, top = (centre + half_size).tolist()
        width, height = self._is_taken.shape
        if left < 0 or bottom < 0 or right > width or top > height:
            return None
        return slice(math.floor(left), math.ceil(right)), slice(math.floor(bottom), math.ceil(top))

    def _cells_along(self, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n_steps = math.ceil(math.dist(start, end)) + 1
        cells = np.linspace(start, end, n_steps).astype(int)
        xs, ys = np.clip(cells, 0, np.array(self._is_taken.shape) - 1).T
        return xs, ys

    def keep_clear(self, points: np.ndarray) -> None:
        """Let no label cover the marks at these points."""
        self._marks = points
        for point in points:
            cells = self._cells(point, np.full(2, MARK_RADIUS))
            if cells is not None:
                self._is_taken[cells] = True

    def avoid_line(self, start: np.ndarray, end: np.ndarray) -> None:
        """Let a label cover this line only if it has no other place."""
        self._has_line[self._cells_along(start, end)] = True

    def _has_rival(self, point: np.ndarray, centre: np.ndarray, size: np.ndarray) -> bool:
        """Whether another mark is as close to this box as its own, and not so close to that one as to share it."""
        is_near_box = (np.abs(self._marks - centre) < size / 2 + RIVAL_GAP).all(axis=1)
        return bool((np.abs(self._marks[is_near_box] - point) > 2 * NEAR_GAP).any())

    def place_beside(self, point: np.ndarray, size: np.ndarray) -> Place | None:
        """Take the first free place that touches the point, if there is one."""
        for side in SIDES:
            gap = CORNER_GAP if side.all() else NEAR_GAP
            centre = point + side * (size / 2 + gap)
            cells = self._cells(centre, size / 2)
            if cells is None or self._is_taken[cells].any() or self._has_line[cells].any():
                continue
            if not self._has_rival(point, centre, size):
                self._is_taken[cells] = True
                return Place(centre, None)
        return None

    def place_over(self, point: np.ndarray, size: np.ndarray) -> Place | None:
        """Take the place right on top of the point, if it is free."""
        cells = self._cells(point, size / 2)
        if cells is None or self._is_taken[cells].any():
            return None
        self._is_taken[cells] = True
        return Place(point, None)

    def _free_places_at(self, point: np.ndarray, size: np.ndarray, gap: float) -> list[_FarPlace]:
        places = []
        for direction in FAR_DIRECTIONS:
            leader_end = point + gap * direction
            centre = leader_end + direction / np.abs(direction).max() * size / 2
            cells = self._cells(centre, size / 2)
            if cells is None or self._is_taken[cells].any():
                continue
            n_crossed = self._is_taken[self._cells_along(point, leader_end)].sum() + self._has_line[cells].sum()
            places.append(_FarPlace(gap + CROSSING_COST * n_crossed, cells, centre, leader_end))
        return places

    def place_apart(self, point: np.ndarray, size: np.ndarray) -> Place | None:
        """Take a free place at some distance, whose line to the point crosses as little as possible."""
        places = [place for gap in FAR_GAPS for place in self._free_places_at(point, size, gap)]
        for gap in FARTHEST_GAPS:
            places = places or self._free_places_at(point, size, gap)
        if not places:
            return None
        best = min(places, key=lambda place: place.cost)
        self._is_taken[best.cells] = True
        self.avoid_line(point, best.leader_end)
        return Place(best.centre, best.leader_end)
