"""Figures for papers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2v.extras import require
from w2v.files import PathLike, suffix_of, writing
from w2v.text.words import visible

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c6d31"]
FORMATS = ".png", ".svg", ".pdf"
PLAIN = {"parse_math": False, "usetex": False}
LABEL_POINTS, GAP = 9, 4
SIDES = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]


@dataclass(frozen=True)
class Drawing:
    title: str
    labels: list[str]
    points: np.ndarray
    groups: list[int]
    """For each point, its place in `group_names`, or -1."""
    group_names: list[str]
    arrows: list[tuple[int, int]]


def check_format(path: Any) -> None:
    if path is not None and suffix_of(path) not in FORMATS:
        raise ValueError(f"{path} must end in {', '.join(FORMATS)} or, for a map, .html")


def _new_axes(size: tuple[float, float], title: str) -> Any:
    figure = require("matplotlib.figure", "plot").Figure(size, layout="constrained")
    require("matplotlib.backends.backend_agg", "plot").FigureCanvasAgg(figure)
    axes = figure.subplots()
    axes.set_title(title, **PLAIN)
    return axes


def _legend(axes: Any, handles: list[Any], names: list[str], **options: Any) -> None:
    for text in axes.figure.legend(handles, names, frameon=False, **options).get_texts():
        text.set(**PLAIN)


def saved(figure: Any, path: Any) -> Any:
    if path is not None:
        with (
            writing(path) as stream,
            require("matplotlib", "plot").rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}),
        ):
            figure.savefig(stream, format=suffix_of(path)[1:], dpi=200)
    return figure


def _place_labels(axes: Any, drawing: Drawing, colours: list[str]) -> None:
    """In order, each takes the nearest free place around its point. One that finds none is left out."""
    axes.figure.draw_without_rendering()
    axes.figure.set_layout_engine("none")
    pixels, scale, frame = (
        axes.transData.transform(drawing.points),
        axes.figure.dpi / 72,
        axes.get_window_extent().extents,
    )
    taken = np.hstack([pixels - 2 * scale, pixels + 2 * scale])
    for label, point, pixel, colour in zip(drawing.labels, drawing.points, pixels, colours, strict=True):
        style = {"fontsize": LABEL_POINTS, "color": colour, "ha": "center", "va": "center", **PLAIN}
        text = axes.annotate(label, point, (0, 0), textcoords="offset points", **style)
        half = text.get_window_extent().size / 2 + 0.5 * scale
        for gap, side in ((gap, side) for gap in (GAP, 4 * GAP, 8 * GAP) for side in SIDES):
            centre = pixel + np.array(side) * (half + gap * scale)
            low, high = centre - half, centre + half
            if (
                (low > frame[:2]).all()
                and (high < frame[2:]).all()
                and not ((taken[:, :2] < high) & (taken[:, 2:] > low)).all(axis=1).any()
            ):
                text.set_position((centre - pixel) / scale)
                taken = np.vstack([taken, [*low, *high]])
                if gap > GAP:
                    line = np.transpose([point, axes.transData.inverted().transform(centre - np.array(side) * half)])
                    axes.plot(*line, color="#bbbbbb", linewidth=0.6, zorder=0, scalex=False, scaley=False)
                break
        else:
            text.remove()


def draw_map(drawing: Drawing) -> Any:
    side = float(np.clip(len(drawing.labels) ** 0.5 * 0.95, 6.5, 20))
    axes = _new_axes((1.25 * side, side), drawing.title)
    colours = [COLOURS[group % len(COLOURS)] if group >= 0 else "#333333" for group in drawing.groups]
    axes.scatter(*drawing.points.T, s=14, c=colours, linewidths=0)
    for start, end in drawing.arrows:
        axes.annotate(
            "", drawing.points[end], drawing.points[start], arrowprops={"arrowstyle": "->", "color": COLOURS[0]}
        )
    if names := drawing.group_names:
        dots = [axes.scatter([], [], c=COLOURS[i % len(COLOURS)]) for i in range(len(names))]
        _legend(axes, dots, names, loc="outside lower center", ncols=min(len(names), 6))
    axes.margins(0.1)
    axes.set_axis_off()
    _place_labels(axes, drawing, colours)
    return axes.figure


def plot_loss(models: Any, path: PathLike | None = None, title: str = "") -> Any:
    """Each epoch's loss, and any held-out loss, of a model or of a dict of named models. Returns the figure."""
    check_format(path)
    axes, lines, names = _new_axes((6.4, 4.2), visible(title)), [], []
    for number, (name, model) in enumerate(models.items() if isinstance(models, Mapping) else [("", models)]):
        if not getattr(model, "history", None):
            raise ValueError(
                f"{name or 'this'} has no history of losses; that needs a whole trained model, as in a .w2v file"
            )
        for field, kind, style in ("loss", "training", "-"), ("validation_loss", "held out", "--"):
            if points := [(row["epoch"], row[field]) for row in model.history if row.get(field) is not None]:
                lines += axes.plot(*np.transpose(points), style, marker=".", color=COLOURS[number % len(COLOURS)])
                names.append(f"{visible(name)} {kind}".strip())
    axes.set(xlabel="Epoch", ylabel="Mean loss")
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    _legend(axes, lines, names, loc="outside lower center", ncols=2)
    return saved(axes.figure, path)
