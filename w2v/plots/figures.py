"""What all figures need from Matplotlib."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from w2v.extras import require
from w2v.files import PathLike, suffix_of, writing
from w2v.formats.facts import visible
from w2v.plots.fonts import Fonts, fonts_for
from w2v.plots.styles import Style

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.figure import Figure
    from matplotlib.legend import Legend
    from matplotlib.path import Path

FORMATS = (".png", ".svg", ".pdf")
DOTS_PER_INCH = 300
MOST_PIXELS_WIDE = 5000


def check_format(path: PathLike | None) -> None:
    """Raise ValueError unless a figure can be saved under this name."""
    if path is not None and suffix_of(path) not in FORMATS:
        raise ValueError(f"{path} must end in {', '.join(FORMATS)} or, for a map, .html")


def title_text(title: str) -> str:
    """Return a title on one line. Unlike in a key, the kind of a space does not matter, so it needs no escape."""
    return visible(" ".join(title.split()))


def lettering(texts: list[str], path: PathLike | None) -> tuple[Fonts, Callable[[str], str]]:
    """Return the fonts for a figure's texts, and a function that gives a text as it is to be drawn."""
    fonts = fonts_for(texts)
    if path is not None and suffix_of(path) == ".svg":  # its viewer may have more fonts than this machine
        return fonts, str
    fonts.warn_of_missing()
    return fonts, fonts.drawable


def marker_of(style: Style) -> "Path":
    """Return a style's mark, as Matplotlib takes it."""
    if style.numeral:
        outline = require("matplotlib.textpath", "plot").TextPath((0, 0), style.numeral)
        centre = outline.get_extents().get_points().mean(axis=0)
        return require("matplotlib.path", "plot").Path(outline.vertices - centre, outline.codes)
    return require("matplotlib.path", "plot").Path([*style.corners, style.corners[0]], closed=True)


def _as_png(figure: "Figure") -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def new_figure(inches: tuple[float, float], layout: str) -> "Figure":
    """Return an empty figure. pyplot knows nothing of it, so no window opens."""
    figure = require("matplotlib.figure", "plot").Figure(inches, layout=layout)
    require("matplotlib.backends.backend_agg", "plot").FigureCanvasAgg(figure)
    # Until pyplot has made a figure of its own, a notebook shows only those that have this method.
    figure._repr_png_ = partial(_as_png, figure)
    return figure


def add_legend(figure: "Figure", samples: Sequence["Artist"], names: Sequence[str], **look: object) -> "Legend":
    """Add a legend without a frame. Before version 3.10, Matplotlib would drop a name such as `__label__good`."""
    stand_ins = [f" {name}" for name in names]
    legend = figure.legend(samples, stand_ins, frameon=False, **look)  # type: ignore[call-overload]
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)
    return legend


def save_figure(figure: "Figure", path: PathLike) -> None:
    """Write a figure in the format that the path's suffix names."""
    dots_per_inch = min(DOTS_PER_INCH, MOST_PIXELS_WIDE // figure.get_figwidth())
    with writing(path) as stream:
        figure.savefig(stream, format=suffix_of(path).removeprefix("."), dpi=dots_per_inch)
