"""Figures for papers: what all of them need from Matplotlib, and the curves of losses."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from w2v.extras import require
from w2v.files import PathLike, suffix_of, writing
from w2v.formats.facts import visible
from w2v.models.base import Model
from w2v.plots.fonts import Fonts, fonts_for, using
from w2v.plots.styles import Style, style_of
from w2v.training.trainable import Trainable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.path import Path

FORMATS = (".png", ".svg", ".pdf")
DOTS_PER_INCH = 300
MOST_PIXELS_WIDE = 5000
LOSS_FIGURE_INCHES = (6.4, 4.2)
LOSS_MARK_SIZE = 5


def check_format(path: PathLike | None) -> None:
    """Raise ValueError unless a figure can be saved under this name."""
    if path is not None and suffix_of(path) not in FORMATS:
        raise ValueError(f"{path} must end in {', '.join(FORMATS)} or, for a map, .html")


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


def new_figure(inches: tuple[float, float], layout: str) -> "Figure":
    """Return an empty figure. pyplot knows nothing of it, so no window opens."""
    figure = require("matplotlib.figure", "plot").Figure(inches, layout=layout)
    require("matplotlib.backends.backend_agg", "plot").FigureCanvasAgg(figure)
    return figure


def save_figure(figure: "Figure", path: PathLike) -> None:
    """Write a figure in the format that the path's suffix names."""
    dots_per_inch = min(DOTS_PER_INCH, MOST_PIXELS_WIDE // figure.get_figwidth())
    with writing(path) as stream:
        figure.savefig(stream, format=suffix_of(path).removeprefix("."), dpi=dots_per_inch)


def plot_loss(
    models: Model | Trainable | Mapping[str, Model | Trainable], path: PathLike | None = None, title: str = ""
) -> "Figure":
    """Draw the loss of each epoch, and any held-out loss. This needs the plot extra.

    Parameters
    ----------
    models : model, or dict of models by name
        Trained models. Their vectors alone have no history.
    path : path, optional
        A .png, .svg or .pdf file to write.
    title : str, optional
        The text above the figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which a notebook shows.

    Raises
    ------
    ValueError
        If a model has no history of losses, or the path has another suffix.

    Examples
    --------
    >>> w2v.plot_loss({"CBOW": cbow, "skip-gram": skipgram}, "loss.png")
    """
    check_format(path)
    named_models = models if isinstance(models, Mapping) else {"": models}
    for name, model in named_models.items():
        if not isinstance(model, Model | Trainable) or not _has_history(model):
            raise ValueError(
                f"{name or 'this'} has no history of losses; that needs a whole trained model, as in a .w2v file"
            )
    fonts, drawable = lettering([visible(title), *map(visible, named_models)], path)
    with using(fonts):
        figure = new_figure(LOSS_FIGURE_INCHES, "constrained")
        axes = figure.subplots()
        lines = []
        line_names = []
        for number, (name, model) in enumerate(named_models.items()):
            for kind, line in _draw_losses(axes, model, style_of(number)).items():
                lines.append(line)
                line_names.append(f"{drawable(visible(name))} {kind}".strip())
        axes.set(title=drawable(visible(title)), xlabel="Epoch", ylabel="Mean loss")
        axes.locator_params(axis="x", integer=True)
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(lines, line_names, frameon=False, loc="outside lower center", ncols=2)
        if path is not None:
            save_figure(figure, path)
    return figure


def _draw_losses(axes: "Axes", model: Model | Trainable, style: Style) -> dict[str, "Line2D"]:
    """Draw a line for each kind of loss that was measured, and return them by their kinds."""
    training = {record["epoch"]: record.get("loss") for record in model.history}
    held_out = {record["epoch"]: record.get("validation_loss") for record in model.history}
    lines = {}
    for losses, kind, dashes in ((training, "training", "-"), (held_out, "held out", "--")):
        measured = {epoch: loss for epoch, loss in losses.items() if loss is not None}
        if measured:
            (line,) = axes.plot(list(measured), list(measured.values()), dashes, color=style.colour)
            line.set(marker=marker_of(style), markersize=LOSS_MARK_SIZE, markeredgewidth=0)
            lines[kind] = line
    return lines


def _has_history(model: Model | Trainable) -> bool:
    try:
        return bool(model.history)
    except AttributeError:  # a classifier has the attribute only once it is fitted
        return False
